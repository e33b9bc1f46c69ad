#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The programs in examples/, against the installed library. Only the controller runs as root.

# shellcheck source=tools/mrcctl/tests/lib.sh
. tools/mrcctl/tests/lib.sh

stream=(as-user timeout 60 "$BUILD/examples/stream")
controller=("$BUILD/examples/controller" mrc2 10.0.0.2 "$SERVER")

# hello_on HOST_NUMBER FAMILY MESSAGE
hello_on() {
	fabric exec "h$1" as-user timeout 60 hello "mrc$1" "$(fabric gid "h$1" "$2")" "$3"
}

# greet FAMILY: each host's output is the other's input.
greet() {
	local dir

	dir=$(mktemp -d)
	defer rm -rf "$dir"
	defer cat "$dir/h1" "$dir/h2"
	mkfifo "$dir/pipe"
	# shellcheck disable=SC2094 # it is a FIFO
	hello_on 1 "$1" 'from the first' <"$dir/pipe" 2>"$dir/h1" |
		hello_on 2 "$1" 'and from the second' >"$dir/pipe" 2>"$dir/h2"
	assert_eq "$(<"$dir/h1")" 'received: and from the second'
	assert_eq "$(<"$dir/h2")" 'received: from the first'
}

test_messages_cross_over_ipv4() {
	greet 4
}

test_messages_cross_over_ipv6() {
	greet 6
}

test_mistakes_are_explained() {
	assert_fails usage hello
	assert_fails 'no RDMA device is named absent' hello absent 0 text
	assert_fails 'expected the line' hello_on 1 4 text <<<nonsense
}

# start_receiver OUTPUT
start_receiver() {
	modprobe rdma_ucm
	: >"$out/receiver.err"
	nsenter --net=/run/netns/h1 "${stream[@]}" receive $SERVER 7000 >"$1" 2>"$out/receiver.err" &
	pids[receiver]=$!
	defer stop receiver
	wait_until has_printed receiver.err listening
}

send() {
	fabric exec h2 "${stream[@]}" send $SERVER 7000
}

has_pushed_back() {
	(($(</sys/class/infiniband/mrc1/ports/1/hw_counters/tx_rnr_naks) > 0))
}

# Nothing is read at first, so the receiver's buffers and the sender's queue all fill up.
test_stream_reaches_a_reader_that_starts_late() {
	local reader

	head -c 2000001 /dev/urandom >"$out/sent"
	mkfifo "$out/pipe"
	{ wait_until has_pushed_back && cat; } <"$out/pipe" >"$out/received" &
	reader=$!
	start_receiver "$out/pipe"
	{
		dd bs=7 count=500 status=none
		cat
	} <"$out/sent" | send
	expect_exit receiver 0
	wait $reader
	cmp "$out/sent" "$out/received"
}

test_stream_that_breaks_is_not_taken_as_complete() {
	start_receiver /dev/null
	assert_fails 'Is a directory' send </
	expect_exit receiver 1 'the peer has left before the end'
}

# lose_paths SOURCE_PORTS: on the way to h1.
lose_paths() {
	fabric exec h1 nft "flush ruleset; table netdev lossy { chain in {
		type filter hook ingress device eth0 priority -500; udp sport { $1 } drop; }; }"
}

test_controller_denies_a_dead_path_and_reports_events() {
	defer fabric exec h1 nft flush ruleset
	lose_paths 50003
	mkfifo "$out/input"
	exec {input}<>"$out/input"
	: >"$out/controller.err"
	"${controller[@]}" <&"$input" >"$out/controller.err" 2>&1 &
	pids[controller]=$!
	defer stop controller
	wait_until has_printed controller.err 'EV profile 100 is online'
	has_printed controller.err $'^(path 5000[0124567] answers in [0-9]+ us\n){7}path 50003 is dead'
	assert_match "$(mrcctl ev show mrc2 profile 100)" '50002 +1 +good.*50003 +1 +denied.*50004 +1 +good'

	lose_paths 50003,50005
	start_server --clients 1 --events
	start_long_client --ev-profile 100 --size 16K
	wait_until has_printed controller.err 'path 50005 is assumed bad'
	lose_paths 50003
	wait_until has_printed controller.err 'path 50005 is good again'
	stop client

	kill -TERM "${pids[controller]}"
	expect_exit controller 0
	assert_fails 'has no format 100' mrcctl format show mrc2 100
}

test_controller_needs_privilege() {
	assert_fails 'cannot probe: Operation not permitted' as-user "${controller[@]}"
}

run_tests pair "$@"
