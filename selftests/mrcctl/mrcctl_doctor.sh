#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Each finding of "mrcctl doctor", provoked for real.

# shellcheck source=tools/mrcctl/tests/lib.sh
. tools/mrcctl/tests/lib.sh

provider=$(compgen -G '/usr/lib/*/libibverbs/libmrc-rdmav*.so')

# finds RESULT CHECK REGEX: an ordinary user is told of this and of nothing else, with a fix.
finds() {
	exits "$([[ $1 == fault ]] && echo 3 || echo 0)" as-user mrcctl -j doctor |
		holds "map(select(.result != \"ok\")) | length == 1, (.[] | .result == \"$1\",
			.check == \"$2\", (.message + \"; \" + .fix | test(\"$3\")), (.fix | length > 0))"
}

finds_nothing() {
	as-user mrcctl -j doctor | holds '.[].result == "ok"'
}

# says REGEX: the core adds GIDs from a work queue, so tests wait for this.
says() {
	[[ $(mrcctl doctor) =~ $1 ]]
}

# hidden FILE COMMAND...
hidden() (
	mv "$1" /tmp/hidden
	trap 'mv -f /tmp/hidden "$file"' EXIT
	file=$1
	"${@:2}"
)

# healthy [SETTING...]
healthy() {
	add_dummies d0 d1
	ip address add 10.9.0.1/24 dev d0
	mrcctl dev add m netdev d0 "$@"
	# The guest has no udev to do this.
	mrcctl doctor
	chmod 666 /dev/infiniband/uverbs*
}

test_nothing_installed() {
	local library

	[[ ! -e /sys/module/rdma_mrc ]] || rmmod rdma_mrc
	finds fault module 'installed but not loaded; modprobe rdma_mrc'
	[[ ! -e /sys/module/rdma_mrc ]]

	library=$(realpath "${provider%/*}.so.1")
	mount --bind /dev/null "$library"
	defer umount "$library"
	mount -t tmpfs empty /lib/modules
	defer umount /lib/modules
	exits 3 as-user mrcctl -j doctor | holds 'map(select(.result == "fault") | .message) |
		(.[0] | test("not installed for Linux")), (.[1] | test("libibverbs does not load"))'
	assert_fails 'rdma_mrc cannot be loaded' mrcctl dev add m netdev lo
}

test_no_device_and_a_port_clash() {
	modprobe rdma_mrc
	finds fault device 'no MRC device; mrcctl dev add'
	add_dummies d0
	hold_udp_port 4971
	assert_fails $'fault +udp-port +something else has UDP port 4971\n +fix: stop' as-user mrcctl doctor
}

# stand_in FILE NAME COMMAND...: with FILE as the provider, under that name.
stand_in() {
	ln -s "$1" "$2"
	"${@:3}"
	rm "$2"
}

test_healthy_host_and_provider_faults() {
	healthy
	as-user mrcctl -j doctor m | holds '.[].result == "ok", map(.check) == ["module", "provider",
		"access", "abi", "rdma-cm", "memlock", "port", "gid", "mtu", "profile", "udp-port",
		"rdma-cm", "traffic"]'
	assert_fails 'no MRC device n' mrcctl doctor n

	hidden /etc/libibverbs.d/mrc.driver finds fault provider 'mrc.driver: No such file'
	hidden "$provider" finds fault provider 'there is no libmrc-rdmav'
	hidden "$provider" stand_in ../libmrc.so.1 "${provider%v*}v1.so" \
		finds fault abi 'private ABI [0-9]+, but the provider is .*rdmav1.so'
	hidden "$provider" stand_in /etc/passwd "$provider" finds fault provider 'does not load'
	# A provider that loads, but has no match for the device.
	hidden "$provider" stand_in "${provider/libmrc/librxe}" "$provider" \
		finds fault abi 'does not accept the module.s ABI 2; install both'
	chmod 600 /dev/infiniband/uverbs*
	finds fault access 'Permission denied; chmod 666'
}

test_device_faults() {
	healthy netdev d1
	ip address add 10.9.0.1/24 dev d1
	wait_until says 'ok +plane'
	(ulimit -l 64 && finds warning memlock '64 KiB.*limits.conf')

	# The limits are the driver's own, as its active MTU shows.
	ip link set d1 mtu 4188
	assert_match "$(mrcctl doctor && ibv_devinfo -d m -i 2)" 'ok +mtu.*active_mtu:\s+4096'
	ip link set d1 mtu 4187
	assert_match "$(ibv_devinfo -d m -i 2)" 'active_mtu:\s+2048'
	finds warning mtu 'd1, 4187, .* 2048 bytes.*ip link set d1 mtu'
	ip link set d1 mtu 347
	finds fault mtu 'too small'

	ip link set d1 mtu 9000 down
	finds warning port 'port 2 has no carrier; ip link set d1 up'
	mrcctl port set m/1 down
	assert_fails 'fault +port +m: port 1 is disabled.*mrcctl port set m/1 up' mrcctl doctor
	mrcctl port set m/1 up
	ip link set d1 up

	mrcctl dev set m udp-port 4791
	finds warning udp-port 'RoCE'
	mrcctl dev set m udp-port 4971

	mrcctl cc-profile del m 0
	finds fault profile 'mrcctl cc-profile add m 0 state online'
	mrcctl cc-profile add m 0 state online
	mrcctl ev-profile set m 0 format udp ev 1 port 1
	mrcctl ev deny m 1
	finds fault profile 'every EV .* is denied'
	mrcctl ev allow m 1

	ip address flush dev d0 scope global
	ip address flush dev d1 scope global
	wait_until eval '! mrcctl doctor'
	finds fault gid 'no GID that can be routed; ip address add'
}

test_unusable_planes() {
	healthy netdev d1
	finds warning plane 'plane 2 may be unusable: it lacks 10.9.0.1.*ip address add 10.9.0.1 dev d1'
	ip address add 10.8.0.1/32 dev d1
	wait_until says 'plane 2 is unusable: it has 10.8.0.1 but not 10.9.0.1'
	ip address add 10.9.0.1/32 dev d1
	wait_until says 'plane 2 is unusable: no IPv4 route leaves by d1'
	ip route add 10.7.0.0/24 nexthop via 10.9.0.2 dev d0 nexthop via 10.8.0.2 dev d1 onlink
	finds_nothing
	sysctl -qw net.ipv4.conf.d1.rp_filter=1
	finds warning plane 'plane 2 .*strict rp_filter.*d1/rp_filter=2'
}

test_rdma_cm_is_out_of_reach() {
	healthy
	chmod 600 /dev/infiniband/rdma_cm
	finds warning rdma-cm 'Permission denied.*librdmacm.*chmod 666 /dev/infiniband/rdma_cm'

	# That it is not loaded is no fault, since the kernel loads it on demand.
	rmmod rdma_ucm
	finds_nothing
	rmmod rdma_ucm
	mount -t tmpfs empty /lib/modules
	defer umount /lib/modules
	finds warning rdma-cm 'rdma_ucm cannot be loaded.*modprobe rdma_ucm'
	assert_fails 'event channel' rping -s
}

# counted COUNTER LEAST
counted() {
	(($(<"/sys/class/infiniband/m/ports/1/hw_counters/$1") >= $2))
}

# perftest_to_self PROGRAM OPTION...: starts both ends on the device.
perftest_to_self() {
	start_job server "$@" -d m -F -e -s 64 -n 1000000
	wait_until listens_on 18515
	start_job client "$@" -d m -F -e -s 64 -n 1000000 10.9.0.1
}

test_traffic_that_nobody_answers() {
	healthy
	nft 'add table ip wall; add chain ip wall in { type filter hook input priority 0; }
		add rule ip wall in udp dport 4971 drop'
	defer nft delete table ip wall
	perftest_to_self ib_send_bw -c UD
	wait_until counted tx_datagrams 100
	stop client
	stop server
	finds_nothing

	perftest_to_self ib_send_bw
	wait_until counted timeouts 1
	finds warning traffic 'no peer has ever answered; mrcctl probe m PEER'
}

test_traffic_that_finds_no_receive() {
	healthy
	perftest_to_self ib_send_bw -r 16 -u 20
	wait_until counted rx_data_packets 1
	kill -STOP "${pids[server]}"
	wait_until counted rx_rnr_naks 100
	stop client
	mrcctl -j doctor | holds 'map(select(.result != "ok").message) | length == 2,
		(.[0] | test("has sent [0-9]+ RNR NAKs")), (.[1] | test("has had [0-9]+ RNR NAKs"))'
}

test_datagrams_that_find_no_receive() {
	healthy
	perftest_to_self ib_send_bw -r 16 -c UD
	wait_until counted rx_datagrams 1
	kill -STOP "${pids[server]}"
	wait_until counted rx_drop_not_ready 1000
	stop client
	finds warning traffic 'no receive was posted: [0-9]{4,} or more;.*UD QPs'
}

test_datagram_with_a_wrong_qkey() {
	healthy check-icrc off
	# A BTH for QP1, a DETH with Q_Key 0, and the start of a MAD for the CM.
	printf %b '\x64\0\xff\xff\0\0\0\01\0\0\0\0' '\0\0\0\0\0\0\0\01' '\01\07\02\03' >"$out/packet"
	truncate -s $((12 + 8 + 256 + 4)) "$out/packet"
	cat "$out/packet" >/dev/udp/10.9.0.1/4971
	wait_until counted rx_drop_bad_qkey 1
	finds warning traffic 'wrong Q_Key: 1;'
}

has_listener() {
	[[ $(rdma resource show cm_id) == *LISTEN* ]]
}

# cm_picks DEVICE: what the kernel really does.
cm_picks() {
	start_job listener rping -s -a 10.9.0.1
	wait_until has_listener
	assert_match "$(rdma resource show cm_id)" "^link $1/1 "
	stop listener
}

test_rdma_cm_picks_the_device_that_came_first() {
	modprobe rdma_rxe
	defer rmmod rdma_rxe
	healthy
	# The same address on another netdev is no rival.
	ip address add 10.9.0.1/32 dev d1
	rdma link add apart type rxe netdev d1
	mrcctl -j doctor | holds 'any(.message == "no other RDMA device has its addresses")'
	ip address flush dev d1

	rdma link add roce type rxe netdev d0
	cm_picks m
	mrcctl -j doctor | holds '.[].result == "ok", any(.message | test("picks it for 10.9.0.1, and not roce"))'

	mrcctl dev del m
	mrcctl dev add m netdev d0
	chmod 666 /dev/infiniband/uverbs*
	cm_picks roce
	finds warning rdma-cm 'picks roce for 10.9.0.1.*; rdma link delete roce'
	rdma link delete roce
	cm_picks m
	finds_nothing
}

declare -A pids=()
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT
ulimit -l $((256 * 1024))
ktap_main "$@"
