#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Runs the conformance suite of mrc.h as an ordinary user, on these devices:
#
#	h1			h2
#	mrc1   ---- veth ----	mrc2	MTU 9000
#	small1 ---- veth ----	small2	MTU 1500
#	tap1   -- the suite --	tap2	MTU 9000
#
# and rxe0, which is not MRC.
set -eu

# shellcheck source=tools/lab/fabric.sh
. "$LAB/fabric.sh"

clean_up() {
	printf 'link delete %s\n' rxe0 small{1,2} tap{1,2} | rdma -f -b - || :
	ip link delete plain0 || :
	fabric down
}

# add_devices HOST_NUMBER
add_devices() {
	local peer=$((3 - $1))

	fabric exec "h$1" ip -batch - <<-END
		address add 10.1.0.$1/24 dev small0
		link set small0 up
		tuntap add tap0 mode tap user lab
		link set tap0 address 02:00:00:00:10:0$1 mtu 9000 txqueuelen 4096 up
		address add 10.2.0.$1/24 dev tap0
		neigh add 10.2.0.$peer lladdr 02:00:00:00:10:0$peer dev tap0
	END
	fabric exec "h$1" rdma -b - <<-END
		link add small$1 type mrc netdev small0
		link add tap$1 type mrc netdev tap0
	END
}

trap clean_up EXIT
fabric pair
modprobe -a tun dummy
ip -batch - <<-END
	link add small0 netns h1 type veth peer small0 netns h2
	link add plain0 up type dummy
END
rdma link add rxe0 type rxe netdev plain0
add_devices 1
add_devices 2

# A TAP descriptor belongs to the namespace in which it was opened.
ulimit -l $((256 * 1024))
fabric exec h1 sh -c 'exec "$@" 3<>/dev/net/tun' - \
	nsenter --net=/run/netns/h2 sh -c 'exec "$@" 4<>/dev/net/tun' - \
	nsenter --net=/proc/$$/ns/net as-user "$BUILD/selftests/api/conformance" "$@"
