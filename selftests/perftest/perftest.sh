#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Debian's unmodified verbs programs, between two namespaces.

# shellcheck source=selftests/lib/ktap.sh
. "${0%/*}/../lib/ktap.sh"
# shellcheck source=selftests/lib/guest/perftest.sh
. "${0%/*}/../lib/guest/perftest.sh"

# counter HOST_NUMBER NAME
counter() {
	echo "$(<"/sys/class/infiniband/mrc$1/ports/1/hw_counters/$2")"
}

# assert_used_family FAMILY: perftest prints each GID byte by byte.
assert_used_family() {
	local -A peer=([4]='00:255:255:10:00:00:02' [6]='253(:00){14}:02')

	assert_match "$report" "GID: [0-9:]*${peer[$1]}"
}

# assert_row BYTES ITERATIONS
assert_row() {
	assert_match "$report" $'\n'" *$1[[:space:]]+$2[[:space:]]"
}

test_ibv_devinfo() {
	local info

	info=$(ip netns exec h1 as-user ibv_devinfo -v -d mrc1)
	assert_match "$info" 'state:[[:space:]]+PORT_ACTIVE'
	assert_match "$info" 'link_layer:[[:space:]]+Ethernet'
	assert_match "$info" 'active_mtu:[[:space:]]+4096'
	assert_match "$info" '::ffff:10.0.0.1, RoCE v2'
	assert_match "$info" 'fd00::1, RoCE v2'
}

every_size() {
	local before size iterations=5 total=0

	before=$(counter 2 rx_data_bytes)
	perftest ib_write_bw "$1" -a -n $iterations
	assert_used_family "$1"
	for ((size = 2; size <= 1 << 23; size *= 2)); do
		assert_row $size $iterations
		total=$((total + size * iterations))
	done
	assert_ge $(($(counter 2 rx_data_bytes) - before)) $total
}

test_ib_write_bw_every_size_ipv4() {
	every_size 4
}

test_ib_write_bw_every_size_ipv6() {
	every_size 6
}

latency() {
	local before

	before=$(counter 1 rx_data_packets)
	perftest ib_write_lat "$1" -s 8 -n 100
	assert_used_family "$1"
	assert_row 8 100
	assert_ge $(($(counter 1 rx_data_packets) - before)) 99
}

test_ib_write_lat_ipv4() {
	latency 4
}

test_ib_write_lat_ipv6() {
	latency 6
}

test_small_writes_both_ways_on_several_qps() {
	perftest ib_write_bw 4 -s 64 -n 1000 -q 4 -b
	assert_row 64 4000
}

sends() {
	local before

	before=$(counter 2 rx_data_bytes)
	perftest ib_send_bw 4 -s 20000 -n 200 "$@"
	assert_row 20000 200
	assert_eq $(($(counter 2 rx_data_bytes) - before)) $((20000 * 200))
}

test_ib_send_bw() {
	sends
}

test_ib_send_bw_with_an_srq() {
	sends --use-srq
}

test_ib_send_lat() {
	perftest ib_send_lat 6 -s 8 -n 100
	assert_row 8 100
}

test_ib_read_bw() {
	local before

	before=$(counter 1 rx_data_bytes)
	perftest ib_read_bw 4 -s 20000 -n 200
	assert_row 20000 200
	assert_eq $(($(counter 1 rx_data_bytes) - before)) $((20000 * 200))
}

test_ib_read_lat() {
	perftest ib_read_lat 6 -s 8 -n 100
	assert_row 8 100
}

# atomics TYPE
atomics() {
	local before

	before=$(counter 1 rx_data_packets)
	perftest ib_atomic_bw 4 -A "$1" -n 200
	assert_row 8 200
	assert_eq $(($(counter 1 rx_data_packets) - before)) 200
}

test_ib_atomic_bw_fetch_and_add() {
	atomics FETCH_AND_ADD
}

test_ib_atomic_bw_compare_and_swap() {
	atomics CMP_AND_SWAP
}

# exec_pingpong HOST_NUMBER PROGRAM OPTION...: it listens on the same port as perftest.
exec_pingpong() {
	exec ip netns exec "h$1" "$2" -d "mrc$1" -g "$(fabric gid "h$1" 4)" -c -s 10000 -n 100 "${@:3}"
}

# pingpong PROGRAM OPTION...
pingpong() {
	local log

	log=$(mktemp)
	defer rm "$log"
	exec_pingpong 2 "$@" >"$log" &
	server=$!
	defer stop_job $server
	wait_until is_listening $server
	report=$(exec_pingpong 1 "$@" 10.0.0.2)
	wait $server
	assert_match "$report" '100 iters in'
	# With -c the server checks its buffer, but succeeds whatever it finds.
	assert_eq "$(grep -c 'invalid data' "$log")" 0
}

test_ibv_rc_pingpong() {
	pingpong ibv_rc_pingpong
}

test_ibv_rc_pingpong_with_events_and_the_wr_api() {
	pingpong ibv_rc_pingpong -e -N
}

test_ibv_srq_pingpong() {
	pingpong ibv_srq_pingpong -q 4
}

test_ibv_ud_pingpong() {
	pingpong ibv_ud_pingpong -s 2000
}

# The first leaf's uplinks carry Writes for the server's QP from 128 ports.
one_qp_on_every_path() {
	local -A bth=([4]='ip[28' [6]='ip6[48') destination=([4]='ip[32' [6]='ip6[52')
	local dir tcpdump packets spine

	[[ -e /run/netns/spine4 ]] || fabric up spines 4
	dir=$(mktemp -d)
	defer rm -r "$dir"
	nsenter --net=/run/netns/leaf1 tcpdump -Z root -i any -s 128 -B 16384 -c 1000 -w "$dir/pcap" \
		"outbound and udp dst port 4971 and ${bth[$1]}] < 0xcc" 2>"$dir/log" &
	tcpdump=$!
	defer stop_job $tcpdump
	wait_until grep -q listening "$dir/log"
	perftest ib_write_bw "$1" -s 65536 -n 100
	wait $tcpdump

	assert_match "$report" 'remote address: LID 0+ QPN (0x[0-9a-f]+)'
	packets=$(fabric exec leaf1 tcpdump -Z root -nqt -r "$dir/pcap" \
		"${destination[$1]}:4] = ${BASH_REMATCH[1]}")
	assert_eq "$(wc -l <<<"$packets")" 1000
	assert_eq "$(awk '!seen[$4]++ { n++ } END { print n }' <<<"$packets")" 128
	for spine in spine{1..4}; do
		assert_ge "$(grep -c "^$spine " <<<"$packets")" 50
	done
}

test_one_qp_on_every_path_ipv4() {
	one_qp_on_every_path 4
}

test_one_qp_on_every_path_ipv6() {
	one_qp_on_every_path 6
}

fabric pair || exit
ktap_main "$@"
