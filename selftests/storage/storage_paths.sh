#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# NVMe over Fabrics and NFS verify their data, with no error and no reconnection, on two
# planes of two paths each. All four lose and reorder packets, and some die in mid-run.
#
#        +- leaf1 - spine1, spine2 - leaf2 -+
#   h1 --+                                  +-- h2
#        +- leaf3 - spine3, spine4 - leaf4 -+

# shellcheck source=selftests/storage/lib.sh
. "${0%/*}/lib.sh"

BYTES_BEFORE=$((256 << 10))
BYTES_AFTER=$((1 << 20))

verify_disk() {
	fio --name=verify --filename="$disk" --allow_file_create=0 --direct=1 --ioengine=libaio \
		--iodepth=8 --rw=randwrite --bsrange=4k-256k --size=4m --randseed=$RANDOM \
		--verify=crc32c --verify_fatal=1 --verify_state_save=0 --thread
}

# The sizes lead NFS to send inline, and by Read and Write chunks with and without padding.
make_tree() {
	local size

	mkdir -p "$WORK"/tree/{small,large}
	for size in small/{0,1,900,4097} large/{65536,300001,1048577,1500000}; do
		head -c "${size#*/}" /dev/urandom >"$WORK/tree/$size"
	done
	(cd "$WORK/tree" && md5sum -- */*) >"$WORK/sums"
}

verify_tree() {
	local file

	cp -r "$WORK/tree" "$MOUNT"
	(cd "$EXPORT/tree" && md5sum --quiet -c "$WORK/sums")
	# Drop the client's cached pages, so that it must read from the server.
	for file in "$MOUNT"/tree/*/*; do
		dd if="$file" iflag=nocache count=0 status=none
	done
	counter rx_data_bytes
	(cd "$MOUNT/tree" && md5sum --quiet -c "$WORK/sums")
	counter_reaches rx_data_bytes $((REPLY + 2900000))
	rm -r "$MOUNT/tree"
}

# strike fail|cut A B: once data flows. Notes how much payload must arrive in all.
strike() {
	await_payload $BYTES_BEFORE
	fabric "$@"
	counter rx_data_bytes
	echo $((REPLY + BYTES_AFTER)) >"$WORK/enough"
}

# survives WORKLOAD fail|cut A B: repeats the workload until it has run on the broken fabric.
survives() {
	local before resends held striker

	before=$(connections)
	counter tx_resends && resends=$REPLY
	counter rx_held && held=$REPLY
	defer fabric repair "${@:3}"
	strike "${@:2}" &
	striker=$!
	"$1"
	wait $striker
	until counter_reaches rx_data_bytes "$(<"$WORK/enough")"; do
		"$1"
	done
	assert_eq "$(connections)" "$before"
	counter_reaches tx_resends $((resends + 1))
	counter_reaches rx_held $((held + 1))
}

test_nvme_while_a_path_dies() {
	connect_disk
	assert_match "$(mrcctl qp show mrc1 brief)" ' module nvme_rdma source '
	survives verify_disk fail leaf1 spine2
}

test_nfs_while_a_path_dies() {
	mount_share
	survives verify_tree fail leaf1 spine2
}

# The first plane is the one on which RDMA CM made the connection.
test_nvme_while_a_plane_is_cut() {
	connect_disk
	survives verify_disk cut h1 leaf1
}

test_nfs_while_a_plane_is_cut() {
	mount_share
	survives verify_tree cut h2 leaf2
}

set -e
storage_fabric planes 2
for link in 'leaf1 spine'{1,2} 'leaf3 spine'{3,4}; do
	# shellcheck disable=SC2086 # two names
	fabric link $link loss 1% reorder 10%
done
storage_start
make_tree
ktap_main "$@"
