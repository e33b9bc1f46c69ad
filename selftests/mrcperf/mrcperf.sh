#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# mrcperf at work, on a fabric with two paths between the leaves:
#
#	h1, h3 -- leaf1 == spine1, spine2 == leaf2 -- h2, h4

# shellcheck source=selftests/mrcperf/lib.sh
. "${0%/*}/lib.sh"

spoil_fabric() {
	defer fabric link leaf1 spine1
	defer fabric link leaf2 spine2
	fabric link leaf1 spine1 loss 2% duplicate 1% reorder 25% delay 1ms
	fabric link leaf2 spine2 loss 2% delay 2ms jitter 2ms
}

test_verifies_0_bytes_to_64_mib_through_loss_and_reordering() {
	spoil_fabric
	run_client --verify --events --json --size 0:4M,4095,4097,1000003,64M --count 1
	expect_json client '.ok, .verify, .results[0].size == 0, .results[-1].size == 67108864,
		(.results | length == 28), (.results[] | .verified_messages == 1)'
	expect_json server ".ok, .verified_messages == 28,
		.verified_bytes == $((2 ** 23 - 1 + 8192 + 1000003 + (64 << 20)))"
}

test_verifies_several_qps_through_loss_and_reordering() {
	spoil_fabric
	run_client --verify --events --json --size 0,61,5000 --count 150 --qps 4 --depth 16 --wimm 5
	expect_json client '.qps == 4, .wimm == 5, (.results | length == 3), (.results[] |
		.qp_messages == [150, 150, 150, 150], .verified_messages == 600, .bytes == 600 * .size)'
}

test_latency_has_ordered_percentiles_above_the_delay() {
	defer fabric link h2 leaf2
	fabric link h2 leaf2 delay 2ms
	run_client --latency --verify --json --size 0,8,10000 --count 20 --qps 2
	expect_json client '.test == "latency", (.results[] | .messages == 40,
		(.latency_us.mean * 2 * .messages <= .seconds * 1e6 + 1), (.latency_us |
		[2000, .min, .p50, .p90, .p99, .p999, .max] | . == sort))'
}

test_timed_run_has_intervals_that_add_up() {
	run_client --json --time 1 --interval 0.25 --size 16K --depth 8
	expect_json client '.format == 1, .ok, .interrupted == false, .device == "mrc2",
		.local_address == "10.0.0.2", .peer_address == "10.0.0.1", .mtu == 4096, .mpr == 8,
		(.results[0] | .seconds >= 1, .messages > 0, .verified_messages == 0,
		(.start_unix_seconds - now | fabs < 100),
		(.bits_per_second * .seconds / 8 / .bytes - 1 | fabs < 0.001),
		([.intervals[].bytes] | add) == .bytes,
		([.intervals[].longest_pause_seconds] | max) == .longest_pause_seconds,
		[.intervals[:4][].start_seconds] == [0, 0.25, 0.5, 0.75])'
	has_printed client.err '0\.250 s +[0-9.]+ Mb/s +[0-9]+ msg/s +16384 bytes'
}

test_clients_start_together() {
	local host

	start_server --clients 3 --events --json
	for host in h2 h3 h4; do
		# The last is late.
		[[ $host != h4 ]] || { sleep 1 && echo "$EPOCHREALTIME" >"$out/last"; }
		spawn $host $host client --verify --events --json --qps 2 --size 8K --count 50 $SERVER
	done
	for host in h2 h3 h4; do
		expect_exit $host 0
		expect_json $host ".device == \"mrc${host#h}\",
			.results[0].start_unix_seconds > $(<"$out/last")"
	done
	expect_exit server 0
	expect_json server '.ok, .verified_messages == 100'
	assert_eq "$(wc -l <"$out/server.out")" 3
}

test_server_serves_a_client_while_another_runs() {
	start_server --events
	start_long_client --verify
	spawn h3 other client --verify --events --count 3 $SERVER
	expect_exit other 0
	kill -TERM "${pids[client]}"
	expect_exit client 0
	has_printed client.out 'max pause ms +verified'
	wait_until has_printed server.out '10.0.0.3: finished; verified 196608 bytes in 3 messages'
	wait_until has_printed server.out '10.0.0.2: finished'
}

test_ipv6_with_agreed_settings_and_a_late_server() {
	spawn h2 client client --retry --verify --json --count 4 --mpr 4 --mtu 2048 fd00::1
	start_server --clients 1 --mpr 2 --wimm 7 --bind fd00::1
	expect_exit client 0
	expect_exit server 0
	expect_json client '.local_address == "fd00::2", .mtu == 2048, .mpr == 2, .wimm == 7'
}

test_set_up_over_loopback_finds_a_local_gid() {
	start_server --clients 1 --events
	spawn h1 client client --verify --json --count 4 127.0.0.1
	expect_exit client 0
	expect_json client '.device == "mrc1", .local_address == "10.0.0.1"'
}

test_run_ends_cleanly_without_its_tcp_connection() {
	start_server --clients 1 --events
	start_long_client --verify
	defer fabric exec leaf2 ip rule del ipproto tcp blackhole
	fabric exec leaf2 ip rule add ipproto tcp blackhole
	kill -TERM "${pids[client]}"
	expect_exit client 0
	expect_exit server 0
}

test_outage_shows_as_a_pause() {
	start_server --clients 1 --events
	start_client --events --json --time 1000 --interval 0.1 --depth 4 --exp-retries 25
	wait_until has_printed client.err ' [1-9][0-9]* msg/s'
	defer fabric repair h2 leaf2
	fabric fail h2 leaf2
	sleep 0.5
	fabric repair h2 leaf2
	kill -TERM "${pids[client]}"
	expect_exit client 0
	expect_json client '.ok, .interrupted, (.results[0] | .longest_pause_seconds >= 0.4,
		any(.intervals[]; .messages == 0))'
}

test_terminal_shows_progress_on_one_line() {
	local screen

	start_server --clients 1
	screen=$(fabric exec h2 script -qec "mrcperf client --time 1.1 --depth 4 $SERVER" /dev/null)
	assert_match "$screen" $'\r\e\\[K +1\\.000 s +[0-9.]+ Mb/s[^\n]*\r\e\\[K +bytes'
}

run_tests 'up hosts 4' "$@"
