#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Links and routes with a smaller MTU than the hosts' own. Traffic goes from h2 to h1.

# shellcheck source=tools/mrcctl/tests/lib.sh
. tools/mrcctl/tests/lib.sh

# drop_silently SPINE: leaf1 takes nothing longer than 1500 bytes from it.
drop_silently() {
	fabric exec leaf1 ip link set "$1" mtu 1500
}

# drop_with_icmp SPINE
drop_with_icmp() {
	fabric exec "$1" ip link set leaf1 mtu 1500
}

some_evs_are_too_small() {
	mrcctl -j qp show mrc2 | jq -e '[.[0].paths[].status] | index("MTU-too-small") and index("good")'
}

# costs_only_its_paths FAULT
costs_only_its_paths() {
	fabric up spines 2
	start_server --clients 1 --events
	start_long_client --verify --size 16K
	"$1" spine2
	wait_until some_evs_are_too_small
	: >"$out/client.out"
	wait_until grep -qaE ' [1-9][0-9]* msg/s' "$out/client.out"
	assert_match "$(fabric exec h2 mrcctl doctor)" "a link's MTU is too small"
	stop client
	stop server
}

test_silent_link_costs_only_its_paths() {
	costs_only_its_paths drop_silently
	assert_fails "[1-9][0-9] of 128 paths drop full-size packets: a link's MTU" \
		fabric exec h2 mrcctl probe mrc2 $SERVER count 1 attempts 3
}

test_icmp_about_one_path_leaves_the_others_open() {
	costs_only_its_paths drop_with_icmp
	assert_match "$(fabric exec h2 ip route show cache)" 'mtu 1500'
	run_client --verify --count 20
}

test_mrcperf_names_the_mtu_when_no_path_carries_it() {
	fabric up spines 1
	drop_silently spine1
	start_server --clients 1 --events
	start_client --count 1 --size 8K
	expect_exit client 1 'MTU too small'
}

test_mtu_of_a_route_is_honoured() {
	fabric pair
	fabric exec h1 ip route add 10.0.0.2 dev eth0 mtu 1500
	fabric exec h2 ip route add 10.0.0.1 dev eth0 mtu 1500
	run_client --verify --count 20
	assert_match "$(<"$out/client.out")" 'MTU 1024'
}

test_peer_that_ignores_padding_is_not_blamed() {
	fabric pair
	fabric exec h1 nft 'table ip t { chain in { type filter hook input priority -10;
		udp dport 4971 udp length > 40 drop; }; }'
	assert_match "$(fabric exec h2 mrcctl probe mrc2 $SERVER count 1)" 'MTU was not tested'
}

run_tests pair "$@"
