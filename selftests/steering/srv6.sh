#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# One QP from h2 to h1, steered by SRv6 through two planes of kernel routers:
#
#	   .- eth0 - leaf1 = spine1, spine2, spine3 = leaf2 - eth0 -.
#	h1 :                                                        : h2
#	   '- eth1 - leaf3 = spine4, spine5, spine6 = leaf4 - eth1 -'
#
# No path is programmed through spine3 or spine6.

# shellcheck source=selftests/steering/lib.sh
. "${0%/*}/lib.sh"

VIA1=fcbb:0:102:201:101:301::
VIA2=fcbb:0:102:202:101:301::
VIA4=fcbb:0:104:204:103:301::
VIA5=fcbb:0:104:205:103:301::

# program EV_SETTING...: makes h2's profile 1, and h1's for the replies.
program() {
	fabric srv6
	mrcctl ev-profile add mrc2 1 format srv6 "$@"
	defer mrcctl ev-profile del mrc2 1
	mrcctl ev-profile add mrc1 1 format srv6 \
		ev fcbb:0:101:201:102:302:: port 1 ev fcbb:0:101:202:102:302:: port 1 \
		ev fcbb:0:103:204:104:302:: port 2 ev fcbb:0:103:205:104:302:: port 2
	defer mrcctl ev-profile del mrc1 1
}

start_on_four_paths() {
	program ev $VIA1 port 1 ev $VIA2 port 1 ev $VIA4 port 2 ev $VIA5 port 2
	start_traffic 1
}

test_takes_exactly_the_programmed_paths() {
	start_on_four_paths
	assert_eq "$(spines_with_data leaf2 1)" 'spine1 spine2'
	assert_eq "$(spines_with_data leaf4 2)" 'spine4 spine5'
	assert_match "$(capture h1 eth1 'ip6 proto 41 and greater 4000')" \
		'fd00::2 > fcbb:0:301::.* fd00::2\.4915[45] > fd00::1\.4971'
	assert_match "$(capture h2 eth1 'ip6 proto 41 and src fd00::1')" \
		'fd00::1 > fcbb:0:302::.* fd00::1\.4915[45] > fd00::2\.4971'
	finish_traffic
}

test_denied_ev_carries_nothing_until_allowed() {
	local packets='.[0].paths[1].packets' before

	start_on_four_paths
	mrcctl ev deny mrc2 $VIA2 profile 1
	before=$(mrcctl -j qp show mrc2 | jq "$packets")
	await_more mrc2/1 tx_data_packets
	assert_eq "$(spines_with_data leaf2 1)" spine1
	json_is "$before" "$packets" qp show mrc2

	mrcctl ev allow mrc2 $VIA2 profile 1
	assert_eq "$(spines_with_data leaf2 1)" 'spine1 spine2'
	finish_traffic
}

test_replaced_ev_moves_traffic_at_once() {
	start_on_four_paths
	mrcctl ev-profile set mrc2 1 ev $VIA1 port 1 ev fcbb:0:102:203:101:301:: port 1 \
		ev $VIA4 port 2 ev $VIA5 port 2
	await_more mrc2/1 tx_data_packets
	assert_eq "$(spines_with_data leaf2 1)" 'spine1 spine3'
	finish_traffic
}

# The link is one that no host or leaf can route round, and it carries replies too.
test_cut_spine_link_is_reported_probed_and_repaired() {
	local events='[.[] | select(.event == "ev") | [.ev, .status]]' status=0

	start_on_four_paths
	: >"$out/monitor.err"
	mrcctl -j monitor mrc2 >"$out/monitor.out" 2>"$out/monitor.err" &
	pids[monitor]=$!
	defer stop monitor
	wait_until has_printed monitor.err listening

	defer fabric repair leaf1 spine2
	fabric cut leaf1 spine2
	wait_until has_printed monitor.out assumed-bad
	assert_eq "$(spines_with_data leaf4 2)" 'spine4 spine5'

	mrcctl -j probe mrc2 fd00::1 profile 1 count 1 timeout 100ms >"$out/probe.out" || status=$?
	assert_eq "$status" 3
	expect_json probe "[.paths[] | select(.result == \"dead\").ev] == [\"$VIA2\"]"

	fabric repair leaf1 spine2
	wait_until has_printed monitor.out '"good"'
	assert_eq "$(spines_with_data leaf2 1)" 'spine1 spine2'
	assert_eq "$(jq -sc "$events" "$out/monitor.out")" \
		"[[\"$VIA2\",\"assumed-bad\"],[\"$VIA2\",\"good\"]]"
	finish_traffic
}

test_arrives_already_stripped() {
	program ev fcbb:0:102:202:d01:: port 1
	start_traffic 1
	assert_eq "$(spines_with_data leaf2 1)" spine2
	assert_match "$(capture h1 eth0 'ip6 proto 17 and greater 4000')" \
		'fd00::2\.49152 > fd00::1\.4971'
	finish_traffic
}

test_srh_carries_the_rest_of_the_path() {
	program ev fcbb:0:102:203::,fcbb:0:101:301:: port 1
	start_traffic 1
	assert_eq "$(spines_with_data leaf2 1)" spine3
	assert_match "$(capture h1 eth0 'ip6[6] == 43 and greater 4000')" \
		'fd00::2 > fcbb:0:301::.*segleft=0'
	finish_traffic
}

# The second EV makes the profile send an SRH, for which the first has no segment.
test_short_path_beside_a_long_one_works() {
	program ev $VIA1 port 1 ev fcbb:0:102:203::,fcbb:0:101:301:: port 1
	start_traffic 1
	assert_match "$(capture leaf2 h2 'ip6[6] == 43 and ip6[30:2] == 0x201')" 'segleft=0'
	assert_eq "$(spines_with_data leaf2 1)" 'spine1 spine3'
	finish_traffic
}

test_ecn_mark_on_the_outer_header_counts() {
	program ev $VIA1 port 1
	defer fabric link leaf2 spine1
	fabric link leaf2 spine1 oneway rate 10mbit ecn 1kb 2kb
	start_traffic 1
	await_more mrc1/1 rx_ecn_marked 10
	finish_traffic
}

test_firewall_sees_the_inner_packet() {
	program ev $VIA1 port 1
	fabric exec h1 nft 'table ip6 test { chain in {
		type filter hook input priority 0; udp dport 4971 drop; }; }'
	defer fabric exec h1 nft delete table ip6 test
	start_server --clients 1
	start_client --ev-profile 1 --count 1 --timeout 10
	expect_exit client 1 'peer unreachable'
}

# run_with_small_mtu_on HOST: it fits 4096 bytes only without the outer header.
run_with_small_mtu_on() {
	program ev $VIA1 port 1
	shrink_mtu "$1" eth0 4200
	start_server --clients 1 --events --ev-profile 1
	start_client --ev-profile 1 --verify --events --count 20 --json
	expect_exit client 0
	expect_json client '.mtu == 2048'
}

test_mrcperf_uses_the_mtu_that_the_outer_header_leaves_the_server() {
	run_with_small_mtu_on h1
}

test_mrcperf_uses_the_mtu_that_the_outer_header_leaves_the_client() {
	run_with_small_mtu_on h2
}

test_ipv4_qp_is_refused() {
	program ev $VIA1 port 1
	start_server --clients 1
	SERVER=10.0.0.1 start_client --ev-profile 1 --count 1
	expect_exit client 1 'Address family'
}

run_tests 'up planes 2 spines 3' "$@"
