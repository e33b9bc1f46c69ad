#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# A device, a netdev or the module goes away under NVMe and NFS I/O. The removal ends and
# NVMe's I/O fails. An NFS mount is hard, so its I/O waits, and resumes on a new device.

# shellcheck source=selftests/storage/lib.sh
. "${0%/*}/lib.sh"

# What the clients log at the level of an error when they lose a connection. The block layer
# names a failed request by its status, as in "recoverable transport error, dev nvme0n1".
CLIENT_ERRORS='I/O [Ee]rror|error, dev nvme|\] (nvme|nvmet|rpcrdma|svcrdma|block nvme)'
REMOVAL_SECONDS=90
# Linux 7.3's RDMA CM takes 75 s to give up on a disconnection, and NFS waits for that.
(($(uname -r | cut -d . -f 1) < 7)) || REMOVAL_SECONDS=180

# repeat NAME COMMAND...: in the background, until it fails or the file NAME.stop exists.
repeat() {
	(
		trap - ERR
		status=0
		until [[ -e $WORK/$1.stop ]] || ((status)); do
			"${@:2}" || status=$?
			: >"$WORK/$1.started"
		done
		echo $status >"$WORK/$1.status"
	) &
}

has() {
	[[ -e $WORK/$1 ]]
}

# ends NAME STATUS
ends() {
	wait_until test -s "$WORK/$1.status"
	assert_eq "$(<"$WORK/$1.status")" "$2"
}

# A removal that hangs cannot be killed, so it must not run in the test's own shell.
remove() {
	local KTAP_WAIT=$REMOVAL_SECONDS

	{ "$@" && echo 0 || echo $?; } >"$WORK/removal.status" &
	ends removal 0
}

has_no_controller() {
	! compgen -G '/sys/class/nvme/nvme*' >/dev/null
}

expect_errors() {
	echo "<4>lab: expect errors: $*" >/dev/kmsg
}

# A new fabric would also remove the client's device. If that is there, NFS is reconnecting
# through it, and fails its waiting requests if the removal meets one of those attempts.
replace_what_is_gone() {
	if [[ -e /sys/class/infiniband/mrc1 ]]; then
		rdma link add mrc2 type mrc netdev h2
	else
		storage_fabric leaves 1 spines 0
	fi
}

# under_io DEVICE COMMAND...: the command removes that device.
under_io() {
	local dd=(dd bs=512k count=8 status=none) KTAP_WAIT=$REMOVAL_SECONDS job

	rm -f "$WORK"/*.{stop,started,status}
	defer expect_errors
	# By default it would queue its I/O for ten minutes, and try to reconnect.
	connect_disk --ctrl-loss-tmo=0
	mount_share
	defer touch "$WORK"/{read,write,nfs}.stop
	repeat read "${dd[@]}" if="$disk" of=/dev/null iflag=direct
	repeat write "${dd[@]}" if="$WORK/data" of="$disk" oflag=direct conv=nocreat
	repeat nfs "${dd[@]}" if="$WORK/data" of="$MOUNT/data" oflag=direct
	for job in read write nfs; do
		wait_until has $job.started
	done
	[[ -z $(compgen -G "$WORK/*.status") ]] || fail "I/O failed before the removal"

	expect_errors "$CLIENT_ERRORS"
	remove "${@:2}"
	wait_until test ! -e "/sys/class/infiniband/$1"
	ends read 1
	ends write 1
	wait_until has_no_controller

	replace_what_is_gone
	: >"$WORK/nfs.stop"
	ends nfs 0
	cmp "$WORK/data" "$EXPORT/data"
}

has_no_ipv4_gid() {
	! grep -qs ':ffff:0a00:' /sys/class/infiniband/mrc1/ports/1/gids/?
}

delete_address_and_device() {
	ip address delete 10.0.0.1/32 dev h1 && wait_until has_no_ipv4_gid && rdma link delete mrc1
}

test_client_device_is_deleted() {
	under_io mrc1 rdma link delete mrc1
}

test_server_device_is_deleted() {
	under_io mrc2 rdma link delete mrc2
}

test_client_netdev_is_deleted() {
	under_io mrc1 ip link delete h1
}

# The connections cannot be closed in the usual way, with a message from that address. NVMe
# may wait out an I/O and then its shutdown command, which by default takes 90 s.
test_client_address_and_then_device_are_deleted() {
	local file

	for file in /sys/module/nvme_core/parameters/{io,admin}_timeout; do
		defer sh -c "echo $(<"$file") >$file"
		echo $((10 * ${KTAP_SLOWDOWN:-1})) >"$file"
	done
	under_io mrc1 delete_address_and_device
}

# Devices go in the order in which they came. The client's must go first, or NFS would be
# reconnecting through it by then.
test_module_is_unloaded() {
	rdma link delete mrc2
	rdma link add mrc2 type mrc netdev h2
	fabric gid h2 >/dev/null
	under_io mrc2 rmmod rdma_mrc
}

set -e
storage_fabric leaves 1 spines 0
storage_start
head -c 4M /dev/urandom >"$WORK/data"
ktap_main "$@"
