#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# When mrcperf fails it says why, on both ends.

# shellcheck source=selftests/mrcperf/lib.sh
. "${0%/*}/lib.sh"

FAULTS=LD_PRELOAD=$BUILD/selftests/mrcperf/faults.so

# client_fails REGEX ARGUMENT...
client_fails() {
	start_client "${@:2}"
	expect_exit client 1 "$1"
}

test_verify_notices_each_kind_of_fault() {
	local fault
	local -A reasons=(
		[first-byte]='byte 0 of 9003 in message 4 on QP 0'
		[middle-byte]='byte 4501 of 9003 in message 4'
		[last-byte]='byte 9002 of 9003 in message 4'
		[stale-data]='byte [0-7] of 9003 in message 4'
		[short]='message 4 on QP 0 has 9002 bytes, not 9003'
		[repeated-immediate]='message 4 on QP 0 has immediate 0x00000003'
		[lost-immediate]='message 4 on QP 0 has immediate 0x00000005'
	)

	start_server --events --clients ${#reasons[@]}
	for fault in "${!reasons[@]}"; do
		wrapper=(env "$FAULTS" "MRCPERF_FAULT=$fault")
		spawn h2 "$fault" client --verify --events --size 9003 --count 8 $SERVER
	done
	for fault in "${!reasons[@]}"; do
		expect_exit "$fault" 1 "the server says: verification failed: ${reasons[$fault]}"
	done
	expect_exit server 1 '10.0.0.2: verification failed'
}

test_verify_notices_a_bad_reply() {
	wrapper=(env "$FAULTS" MRCPERF_FAULT=last-byte)
	start_server --clients 1 --events
	wrapper=()
	client_fails 'mrcperf: verification failed: byte 99 of 100' --verify --latency --size 100
	expect_exit server 1 'the client says: verification failed'
}

test_no_server() {
	client_fails "cannot reach $SERVER on TCP port 9: Connection refused; is 'mrcperf server'" \
		--port 9 --json
	expect_json client '.ok == false, (.error | test("cannot reach")), .results == []'
	SERVER=10.9.9.9 client_fails 'cannot reach 10.9.9.9 .*unreachable'
}

test_odd_text_stays_text_in_json() {
	start_server
	client_fails 'no RDMA device is named' --json --device $'é"\\\n\xff'
	expect_json client '.error | contains("é\"\\??")'
}

test_mrc_packets_are_blocked() {
	start_server --clients 1
	defer fabric exec h1 nft delete table ip block
	fabric exec h1 nft 'table ip block {
		chain in { type filter hook prerouting priority -500; ip protocol udp drop; }
	}'
	client_fails "peer unreachable: $SERVER stopped acknowledging" --timeout 12 --exp-retries 2
	expect_exit server 1 'the client says: peer unreachable'
}

test_memlock_limit_on_either_end() {
	wrapper=(prlimit --memlock=$((1 << 20)))
	start_server
	client_fails 'mrcperf: cannot register 2048 KiB: the memlock limit is 1024 KiB' --size 2M
	wrapper=()
	client_fails 'the server says: cannot register 2048 KiB: the memlock limit' --size 2M
}

test_settings_that_the_device_or_server_refuses() {
	start_server --max-memory 1M
	client_fails 'no such profile: mrc2 has no EV profile 77' --ev-profile 77
	client_fails 'no such profile: mrc2 has no CC profile 78' --cc-profile 78
	client_fails "--mpr 33 is more than the device's limit of 32" --mpr 33
	client_fails 'cannot create QP 0 .* 513 bytes inline' --inline 513
	client_fails 'GID index 9 holds no usable address' --gid-index 9
	client_fails 'no MRC device named mrc1 has an address of this network namespace' -d mrc1
	client_fails 'the server says: a buffer of 2048 KiB would exceed --max-memory' --size 2M
	start_client --count 1 --size 1M
	expect_exit client 0
}

test_port_is_taken() {
	start_server
	spawn h1 second server
	expect_exit second 1 'cannot listen on :: port 18520: Address already in use'
}

test_peer_dies_or_stalls() {
	start_server --events
	start_long_client
	stop client
	wait_until has_printed server.err 'the client closed the connection'

	start_long_client --verify --wait 2
	kill -STOP "${pids[server]}"
	expect_exit client 1 'the server has the data, but did not answer within 2 s'
	client_fails 'the server did not answer within 0.2 s' --wait 0.2
	kill -CONT "${pids[server]}"

	start_long_client --exp-retries 25
	stop server
	expect_exit client 1 'the server closed the connection'
}

# tell_server BYTES REGEX: as for printf %b; the server's log then matches.
tell_server() {
	# shellcheck disable=SC2016 # for the inner shell
	fabric exec h2 bash -c 'printf %b "$1" >"/dev/tcp/$0/18520"' $SERVER "$1"
	wait_until has_printed server.err "$2"
}

test_server_survives_strangers() {
	local empty_plan

	printf -v empty_plan '\\0%.0s' {1..552}
	start_server
	tell_server 'GET / HTTP/1.0\r\n\r\n' 'the client is not mrcperf'
	tell_server 'MRCPERF\0\0\x09\0\x02\0\0\0\0' 'speaks set-up protocol 9, not 1'
	tell_server 'MRCPERF\0\0\x01\0\x02\xff\xff\xff\xff' 'unexpected set-up message'
	tell_server 'MRCPERF\0\0\x01\0\x02\0\0\x02\x28'"$empty_plan" 'a run that is out of range'
	tell_server 'MRCPERF\0\0\x01\0\x01\0\0\0\x04\e[2J' 'the client says: \?\[2J'
	start_client --count 1
	expect_exit client 0
}

test_client_past_the_group_is_refused() {
	start_server --clients 1 --events
	start_long_client
	spawn h2 extra client $SERVER
	expect_exit extra 1 'the server says: all of --clients 1 have joined already'
}

test_device_nodes_are_missing() {
	assert_fails 'libibverbs cannot use; /dev/infiniband is missing' unshare --mount \
		sh -c 'mount -t tmpfs none /dev/infiniband && exec mrcperf server'
}

# Last, as it removes the devices.
test_devices_are_removed() {
	start_server --events
	start_long_client
	rdma link delete mrc2
	expect_exit client 1 'was the device removed|error state|Input/output error'
	spawn h2 second server
	expect_exit second 1 'no MRC device has an address of this network namespace'

	rdma link delete mrc1
	defer rdma link delete rxe0
	rdma link add rxe0 type rxe netdev lo
	assert_fails 'rxe0 is not an MRC device' mrcperf server --device rxe0
	assert_fails "no MRC device: add one with 'rdma link add" mrcperf server
}

run_tests pair "$@"
