#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# One QP from h2 to h1 on devices with two ports:
#
#	   .- eth0 - leaf1 = spine1, spine2 = leaf2 - eth0 -.
#	h1 :                                                : h2
#	   '- eth1 - leaf3 = spine3, spine4 = leaf4 - eth1 -'

# shellcheck source=selftests/steering/lib.sh
. "${0%/*}/lib.sh"

# expect_idle PORT OTHER_PORT: mrc2 sends on the other alone.
expect_idle() {
	local before

	await_more "mrc2/$2" tx_data_packets
	before=$(counter "mrc2/$1" tx_data_packets)
	await_more "mrc2/$2" tx_data_packets
	assert_eq "$(counter "mrc2/$1" tx_data_packets)" "$before"
}

# await_peer_ports_down LIST: as h2's QP has heard it from h1.
await_peer_ports_down() {
	wait_until json_is "$1" '.[0].peer_ports_down // []' qp show mrc2 brief
}

test_one_qp_sprays_over_every_path_of_both_planes() {
	start_traffic
	assert_eq "$(spines_with_data leaf2 1)" 'spine1 spine2'
	assert_eq "$(spines_with_data leaf4 2)" 'spine3 spine4'
	finish_traffic
}

# Only h1 sees the carrier go, so h2 must learn of it from a port status update.
test_peers_plane_goes_down_and_comes_back() {
	start_traffic
	defer fabric repair h1 leaf3
	fabric cut h1 leaf3
	await_peer_ports_down '[2]'
	expect_idle 2 1

	fabric repair h1 leaf3
	await_peer_ports_down '[]'
	await_more mrc2/2 tx_data_packets
	finish_traffic
}

test_own_plane_goes_down_and_comes_back() {
	start_traffic
	defer fabric repair h2 leaf4
	fabric cut h2 leaf4
	wait_until json_is false '.[0].active' port show mrc2/2
	expect_idle 2 1

	fabric repair h2 leaf4
	await_more mrc2/2 tx_data_packets
	finish_traffic
}

test_disabled_port_is_down_and_carries_nothing() {
	start_traffic
	defer mrcctl port set mrc1/2 up
	mrcctl port set mrc1/2 down
	assert_match "$(rdma link show mrc1/2)" 'state DOWN physical_state DISABLED'
	await_peer_ports_down '[2]'
	expect_idle 2 1

	mrcctl port set mrc1/2 up
	await_more mrc2/2 tx_data_packets
	finish_traffic
}

test_host_reaches_itself_while_port_1_is_disabled() {
	defer mrcctl port set mrc1/1 up
	mrcctl port set mrc1/1 down
	start_server --clients 1 --events
	spawn h1 client client --verify --events --count 100 "$SERVER"
	expect_exit client 0
	expect_exit server 0
}

test_mrcperf_agrees_on_the_smallest_ports_mtu() {
	shrink_mtu h1 eth1 1500
	run_client --verify --events --count 20 --json
	expect_json client '.mtu == 1024'
}

# connect_without DOWN_PORT UP_PORT LEAF_OF_H1 LEAF_OF_H2
connect_without() {
	defer fabric repair h1 "$3"
	defer fabric repair h2 "$4"
	fabric cut h1 "$3"
	fabric cut h2 "$4"
	wait_until json_is false '.[0].active' port show "mrc1/$1"
	wait_until json_is false '.[0].active' port show "mrc2/$1"
	start_traffic
	expect_idle "$1" "$2"

	fabric repair h1 "$3"
	fabric repair h2 "$4"
	await_more "mrc2/$1" tx_data_packets
	finish_traffic
}

test_connects_while_plane_1_is_down() {
	connect_without 1 2 leaf1 leaf2
}

test_connects_while_plane_2_is_down() {
	connect_without 2 1 leaf3 leaf4
}

# Every source port is in use, so hashing them would spread over both uplinks.
test_structured_evs_pick_the_programmed_uplink() {
	local fields=(field 8 init 0 field 16 min 49152 max 49215)

	fabric structured
	mrcctl ev-profile add mrc1 1
	defer mrcctl ev-profile del mrc1 1
	mrcctl ev-profile add mrc2 1 format stev count 128 field 8 init 2 "${fields[@]}"
	defer mrcctl ev-profile del mrc2 1
	start_traffic 1
	assert_eq "$(spines_with_data leaf2 1)" spine2
	assert_eq "$(spines_with_data leaf4 2)" spine4

	mrcctl ev-profile set mrc2 1 field 8 init 1 "${fields[@]}"
	await_more mrc2/1 tx_data_packets
	assert_eq "$(spines_with_data leaf2 1)" spine1
	assert_eq "$(spines_with_data leaf4 2)" spine3

	# The count cannot change under traffic, so the range can shrink but not grow.
	assert_fails 'count would go from 128 to 130.*in use' \
		mrcctl ev-profile set mrc2 1 field 8 field 8 field 16 max 49216
	mrcctl ev-profile set mrc2 1 field 8 field 8 field 16 max 49152
	assert_eq "$(mrcctl -j ev show mrc2 profile 1 | jq -c 'map(.ev) | [length, unique]')" \
		'[128,["0x0100c000"]]'
	finish_traffic
}

rdma_shows_qp() {
	[[ $(rdma -dd resource show qp link mrc2/1) =~ \
		'peer fd00::1 '.*'window '[1-9].*'rtt_ns '[1-9] ]]
}

# perftest HOST ARGUMENT...
perftest() {
	nsenter "--net=/run/netns/$1" ib_write_bw -d "mrc${1#h}" -x "$(fabric gid "$1" 6)" -D 100 \
		"${@:2}" >"$out/$1.err" 2>&1 &
	pids[$1]=$!
	defer stop "$1"
}

is_listening() {
	[[ $(fabric exec h1 ss -Hltn) ]]
}

# An RC QP, because rdma before 6.10 cannot ask for driver QPs.
test_stock_rdma_shows_the_qp_and_its_second_port() {
	perftest h1
	wait_until is_listening
	perftest h2 10.0.0.1
	wait_until rdma_shows_qp
	await_more mrc2/2 tx_data_packets
	assert_match "$(rdma statistic show link mrc2/2)" 'tx_data_packets [1-9].*rx_drop_bad_icrc 0'
}

# has_traced REGEX
has_traced() {
	grep -Eq "$1" /sys/kernel/tracing/trace
}

test_tracepoints_follow_a_failure() {
	local events=/sys/kernel/tracing/events/rdma_mrc

	[[ -d $events ]] || mount -t tracefs none /sys/kernel/tracing
	echo 1 >$events/enable
	defer eval "echo 0 >$events/enable"
	start_traffic
	defer fabric repair leaf1 spine1
	fabric fail leaf1 spine1
	wait_until has_traced 'mrc_ev_state: qpn=[0-9]+ ev=[0-9]+ state=ASSUMED_BAD'
	has_traced 'mrc_resend: qpn=[0-9]+ psn=[0-9]+ ev=[0-9]+'
	has_traced 'mrc_window: qpn=[0-9]+ window=[1-9]'
	fabric repair leaf1 spine1
	finish_traffic

	fabric exec h2 bash -c 'echo runt >/dev/udp/10.0.0.1/4971'
	wait_until has_traced 'mrc_drop: dev=[0-9]+ port=1 reason=rx_drop_truncated'
}

run_tests 'up planes 2' "$@"
