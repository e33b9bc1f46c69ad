#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The installed dissector on the module's own packets, MRC's and our extensions.

# shellcheck source=selftests/lib/ktap.sh
. "$(dirname "$0")/../../../selftests/lib/ktap.sh"
# shellcheck source=tools/lab/fabric.sh
. "$LAB/fabric.sh"

MESSAGES=2
MESSAGE_SIZE=32768

# transfer SERVER_ADDRESS. Each NACK spends a retry, and there will be many.
transfer() {
	fabric exec h2 timeout 120 mrcperf server --clients 1 --events &
	fabric exec h1 timeout 120 mrcperf client --retry --verify --events --exp-retries 25 \
		--size $MESSAGE_SIZE --count $MESSAGES "$1"
	wait $!
}

# tcpdump writes in order, so this datagram shows that it has caught up.
has_caught_up() {
	fabric exec h2 bash -c 'echo end-of-capture >/dev/udp/10.0.0.1/9'
	grep -q end-of-capture "$1"
}

# count TABLE AWK_CONDITION
count() {
	awk -F '\t' '{ ip = $1; icrc = $2; original = $3; info = $6 }'" $2 { n++ } END { print n + 0 }" "$1"
}

# start_capture DIRECTORY
start_capture() {
	ip netns exec h2 tcpdump -i eth0 -B 16384 -U -w - udp >"$1/pcap" 2>"$1/log" &
	defer kill $!
	wait_until grep -q listening "$1/log"
}

# end_capture DIRECTORY: makes the table for count().
end_capture() {
	wait_until has_caught_up "$1/pcap"
	tshark -nr "$1/pcap" -Y 'udp.dstport == 4971' -T fields -e ip.version -e mrc.icrc.status \
		-e mrc.original_length -e mrc.bth.psn -e mrc.length -e _ws.col.Info >"$1/table"
	defer head -n 60 "$1/table"
}

test_live_traffic_is_understood() {
	local dir table ip

	dir=$(mktemp -d)
	table=$dir/table
	defer rm -rf "$dir"
	fabric up leaves 1 spines 0
	defer fabric down
	# The queue holds one Write, and takes 65 ms to send it.
	fabric link leaf1 h2 oneway rate 500kbit limit 6kb trim
	fabric link h1 leaf1 delay 10ms
	start_capture "$dir"
	transfer 10.0.0.2
	transfer fd00::2
	end_capture "$dir"

	assert_eq "$(count "$table" 'info ~ /Malformed/ || (icrc == 1) == (info ~ /Trimmed/)')" 0
	for ip in 4 6; do
		assert_ge "$(count "$table" "ip == $ip && info ~ /^SACK /")" 1
		assert_ge "$(count "$table" "ip == $ip && info ~ /^ACK /")" 1
		assert_ge "$(count "$table" "ip == $ip && info ~ /^Write .*Trimmed/ && original > 4096")" 1
		assert_ge "$(count "$table" "ip == $ip && info ~ /^NACK .*LASTHOP/ && original > 4096")" 1
		# Each PSN's payload, counted once, adds up to what was sent.
		assert_eq "$(awk -F '\t' -v ip=$ip '$1 == ip && $5 && !seen[$4]++ { sum += $5 }
			END { print sum }' "$table")" $((MESSAGES * MESSAGE_SIZE))
	done
}

h2_listens() {
	[[ $(ss -N h2 -Htln) ]]
}

# perftest PROGRAM OPTION...
perftest() {
	fabric exec h2 timeout 120 "$@" -F -n 5 -u 20 -d mrc2 -x "$(fabric gid h2 4)" &
	wait_until h2_listens
	fabric exec h1 timeout 120 "$@" -F -n 5 -u 20 -d mrc1 -x "$(fabric gid h1 4)" 10.0.0.2
	wait $!
}

test_live_extensions_are_understood() {
	local dir table pattern

	dir=$(mktemp -d)
	table=$dir/table
	defer rm -rf "$dir"
	fabric pair
	defer fabric down
	start_capture "$dir"
	perftest ib_read_bw -s 9000
	perftest ib_atomic_bw -A FETCH_AND_ADD
	perftest ib_atomic_bw -A CMP_AND_SWAP
	perftest ib_send_bw -c UD -s 100
	end_capture "$dir"

	assert_eq "$(count "$table" 'info ~ /Malformed/ || icrc != 1')" 0
	for pattern in '^Read QP.* Len=9000' '^Read Response First .* Len=4096' \
		'^Read Response Last .* Len=808' '^Fetch Add .* Add=0x1' '^Compare Swap .* Swap=' \
		'^Atomic Response .* Found=' '^UD Send .* QKey=0x11111111 Len=100'; do
		assert_ge "$(count "$table" "info ~ /$pattern/")" 5
	done
	assert_ge "$(count "$table" 'info ~ /^ACK .*\[RS\]/')" 1
}

ktap_main "$@"
