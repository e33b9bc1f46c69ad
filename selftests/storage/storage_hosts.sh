#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The manual's page on storage, on the lab's two guests, and what else needs a client with
# its own kernel and memory. Each case builds on those before it.

PAGE=Documentation/storage.md
# shellcheck source=selftests/manual/follow.sh
. selftests/manual/follow.sh

SPARE_MIB=32
DIRTY_MIB=40

payload() {
	cat /sys/class/infiniband/mrc0/ports/1/hw_counters/rx_data_bytes
}

# keeps_data DIRECTORY: a file comes back intact, and over the device.
keeps_data() {
	local before

	head -c 1M /dev/urandom >/run/data
	dd if=/run/data of="$1/data" bs=1M conv=fsync
	dd if="$1/data" iflag=nocache count=0
	before=$(payload)
	cmp /run/data "$1/data"
	assert_ge $(($(payload) - before)) $((1 << 20))
}

# statistic FILE NAME
statistic() {
	awk -v name="$2" '$1 == name { print $2 }' "$1"
}

# writes_back DIRECTORY: dirties more pages than the client has memory for.
writes_back() {
	local available reclaimed

	available=$(statistic /proc/meminfo MemAvailable:)
	defer rm /dev/shm/hog
	mount -o remount,size=100% /dev/shm
	fallocate -l $((available - (SPARE_MIB << 10)))K /dev/shm/hog
	# The kernel lowers its limit on dirty pages only slowly when memory shrinks. Until then
	# they could fill all that is left, and it would kill a process if the server paused.
	echo $(((SPARE_MIB / 4) << 20)) >/proc/sys/vm/dirty_bytes
	reclaimed=$(statistic /proc/vmstat pgsteal_file)
	dd if=/dev/zero of="$1/large" bs=1M count=$DIRTY_MIB conv=fsync
	assert_ge $(($(statistic /proc/vmstat pgsteal_file) - reclaimed)) 1024
	assert_eq "$(stat -c %s "$1/large")" $((DIRTY_MIB << 20))
	rm "$1/large"
}

test_every_section_is_followed() {
	assert_eq "$(sections_with_commands)" 'Add NVMe NFS Unmount'
}

test_add_a_device() {
	# What systemd would have done. The guest's root is an overlay, which NFS cannot export.
	on-peer bash -ec '
		. selftests/storage/nfs_server.sh
		modprobe configfs
		mount -t configfs none /sys/kernel/config
		mount -t tmpfs srv /srv
		nfs_server_start >/run/nfs.log 2>&1'
	follow 'Add a device'
}

test_nvme_over_fabrics() {
	# The target's file is on tmpfs, which cannot zero a range. The client then writes zeros.
	echo '<4>lab: expect errors: Cmd\(0x8\).* sc 0x1\)|not supported.*WRITE_ZEROES' >/dev/kmsg
	follow 'NVMe over Fabrics'
	keeps_data /mnt/disk
}

test_nfs() {
	follow NFS
	assert_match "$(grep /mnt/share /proc/mounts)" proto=rdma
	keeps_data /mnt/share
}

test_nvme_writes_back_when_memory_is_short() {
	writes_back /mnt/disk
}

test_nfs_writes_back_when_memory_is_short() {
	writes_back /mnt/share
}

test_unmount() {
	follow Unmount
}

# Each is offered every RDMA device: one that was there first, and one that comes later.
test_other_kernel_clients_load_quietly() {
	dmesg --clear
	modprobe -a rds_rdma ib_ipoib ib_srp
	# Debian's Linux 7.3 is built without SMC.
	if grep -F /smc.ko "/lib/modules/$(uname -r)/modules.order"; then
		modprobe smc
	fi
	rdma link delete mrc0
	rdma link add mrc0 type mrc netdev eth0
	on-peer mrcperf server --clients 1 &
	mrcperf client --retry --verify --time 1 10.0.0.2
	wait $!
	rmmod rdma_mrc
	dmesg
	# SMC announces every device at the level of a warning.
	assert_eq "$(dmesg --level emerg,alert,crit,err,warn |
		grep -Ev 'hrtimer: |smc: +(adding |removing )?ib device mrc0')" ''
}

enter_pair 384 "$@"
ktap_main "$@"
