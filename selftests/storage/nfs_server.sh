# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# What nfs-server.service does, for NFSv4 alone. The guest has no systemd.

nfs_server_start() {
	modprobe nfsd && mount -t nfsd nfsd /proc/fs/nfsd || return
	mkdir -p /run/rpc_pipefs && mount -t rpc_pipefs sunrpc /run/rpc_pipefs || return
	# With a record that there were no clients, the server skips its grace period.
	mount -t tmpfs state /var/lib/nfs && : >/var/lib/nfs/etab || return
	nfsdcld --pipefsdir /run/rpc_pipefs && rpc.mountd --no-nfs-version 3 &&
		rpc.nfsd --no-nfs-version 3 4
}

nfs_server_stop() {
	rpc.nfsd 0
	exportfs -au
	exportfs -f
	# The daemons keep these open until the test's processes are ended.
	umount --lazy /var/lib/nfs /run/rpc_pipefs /proc/fs/nfsd
}
