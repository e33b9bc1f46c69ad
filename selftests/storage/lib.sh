# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# The kernel's NVMe target and NFS server on h2, and their clients on h1. The NVMe drivers
# use only the initial network namespace, so the fabric is flat.

# shellcheck source=selftests/lib/ktap.sh
. "${0%/*}/../lib/ktap.sh"
# shellcheck source=tools/lab/fabric.sh
. "$LAB/fabric.sh"
# shellcheck source=selftests/storage/nfs_server.sh
. "${0%/*}/nfs_server.sh"

NVMET=/sys/kernel/config/nvmet
WORK=/run/storage
EXPORT=$WORK/export
MOUNT=$WORK/mount

# storage_fabric OPTION...: as for "fabric up".
storage_fabric() {
	fabric up flat "$@"
	fabric gid h1 >/dev/null
	fabric gid h2 >/dev/null
}

# A client that names no source address would reach h2 by loopback. This sends it from h1, or
# nowhere while h1 is gone.
route_clients() {
	ip -batch - <<-END
		rule $1 pref 25 iif lo to 10.0.0.2 lookup 1001
		rule $1 pref 26 iif lo to 10.0.0.2 unreachable
	END
}

storage_start() {
	modprobe -a configfs nvmet-rdma nvme-rdma rpcrdma nfsv4 &&
		mkdir -p "$EXPORT" "$MOUNT" && route_clients add || return
	trap storage_stop EXIT
	[[ -d $NVMET ]] || mount -t configfs none "${NVMET%/*}" || return
	mount -t tmpfs export "$EXPORT" && nfs_server_start &&
		exportfs -o rw,fsid=0,no_root_squash "10.0.0.1:$EXPORT" &&
		echo rdma 20049 >/proc/fs/nfsd/portlist
}

storage_stop() {
	nfs_server_stop
	umount "$EXPORT"
	rm -r "$WORK"
	route_clients del
}

# counter NAME: leaves the sum for all ports in REPLY, without starting a process.
counter() {
	local path value

	REPLY=0
	for path in /sys/class/infiniband/mrc[12]/ports/*/hw_counters/"$1"; do
		read -r value <"$path"
		REPLY=$((REPLY + value))
	done
}

# counter_reaches NAME VALUE
counter_reaches() {
	counter "$1"
	((REPLY >= $2))
}

# await_payload BYTES: until the devices have received so much more.
await_payload() {
	counter rx_data_bytes
	wait_until counter_reaches rx_data_bytes $((REPLY + $1))
}

remove_target() {
	rm "$NVMET/ports/1/subsystems/disk"
	rmdir "$NVMET"/{ports/1,subsystems/disk/namespaces/1,subsystems/disk}
	rm "$WORK/disk"
}

add_target() {
	local subsystem=$NVMET/subsystems/disk port=$NVMET/ports/1

	truncate -s 16M "$WORK/disk"
	mkdir "$subsystem" "$subsystem/namespaces/1" "$port"
	defer remove_target
	echo 1 >"$subsystem/attr_allow_any_host"
	echo 1 >"$subsystem/namespaces/1/buffered_io"
	echo "$WORK/disk" >"$subsystem/namespaces/1/device_path"
	echo 1 >"$subsystem/namespaces/1/enable"
	echo rdma >"$port/addr_trtype"
	echo ipv4 >"$port/addr_adrfam"
	echo 10.0.0.2 >"$port/addr_traddr"
	echo 4420 >"$port/addr_trsvcid"
	ln -s "$subsystem" "$port/subsystems"
}

find_disk() {
	local paths=(/dev/nvme*n1)

	disk=${paths[0]}
	[[ -b $disk ]] && : <"$disk"
}

# connect_disk [OPTION]...: sets "disk" to the block device of a new namespace.
# shellcheck disable=SC2120
connect_disk() {
	add_target
	# An emulated guest can stall for longer than the default keep-alive of 5 s.
	nvme connect -t rdma -a 10.0.0.2 -s 4420 -n disk --keep-alive-tmo=120 --queue-size=16 "$@"
	defer nvme disconnect -n disk
	wait_until find_disk
}

mount_share() {
	mount -t nfs -o proto=rdma 10.0.0.2:/ "$MOUNT"
	defer umount "$MOUNT"
}

# The numbers of all RC QPs. They are random, so a reconnection changes them.
connections() {
	rdma resource show qp type RC | grep -o 'lqpn [0-9]*' | sort
}
