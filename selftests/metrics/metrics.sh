#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# What monitoring sees of one idle connection: "mrcctl metrics", "qp show" and node_exporter.

# shellcheck source=tools/mrcctl/tests/lib.sh
. tools/mrcctl/tests/lib.sh

PATH=$BUILD/selftests/metrics/programs:$PATH
# Each kind of byte that needs care: a quote, a backslash, a newline, an escape, and no UTF-8.
NAME=$'a"b\\c\nd\e\xffé'
REPLACEMENT=$'\xef\xbf\xbd'
# The payload of hold_qps: a Write and a Send from h1, and a Read's response from h2.
FROM_H1=60400
FROM_H2=20000

# read_samples FILE: fills "samples" by series. None may repeat, which promtool does not check.
read_samples() {
	local line
	local -a lines

	declare -gA samples=()
	mapfile -t lines < <(grep '^[a-z].*} ' "$1")
	for line in "${lines[@]}"; do
		[[ ! ${samples["${line% *}"]-} ]] || fail "repeated: $line"
		samples["${line% *}"]=${line##* }
	done
}

# value NAME LABELS: sets REPLY.
value() {
	REPLY=${samples["$1{$2}"]-}
	[[ $REPLY ]] || fail "there is no $1{$2}"
}

# assert_sample NAME LABELS VALUE
assert_sample() {
	value "$1" "$2"
	assert_eq "$REPLY" "$3"
}

# counter DEVICE NAME
counter() {
	echo "$(<"/sys/class/infiniband/$1/ports/1/hw_counters/$2")"
}

test_qp_show_gives_the_process_and_each_byte_once() {
	as-user mrcctl -j qp show brief | holds "length == 2, .[].pid == $holder, .[].module == null,
		.[].comm == \"a\\\"b\\\\c\\nd\\u001b\\ufffdé\",
		(map([.dev, .tx_bytes, .rx_bytes]) | sort) ==
			[[\"mrc1\", $FROM_H1, $FROM_H2], [\"mrc2\", $FROM_H2, $FROM_H1]]"
	assert_ge "$(counter mrc1 tx_data_bytes)" $((FROM_H1 + 400))
	assert_match "$(mrcctl qp show mrc1 brief)" \
		" pid $holder"' comm "a\\"b\\\\c\\x0ad\\x1b\\xffé" .* '"tx-bytes $FROM_H1 rx-bytes $FROM_H2 "
}

test_qp_show_hides_a_process_outside_its_pid_namespace() {
	assert_match "$(unshare --pid --fork --mount-proc mrcctl qp show mrc1 brief)" 'state rts source '
}

test_qp_show_hides_a_name_that_proc_hides() {
	assert_match "$(unshare --mount sh -c 'mount -t proc -o hidepid=2 proc /proc &&
		exec as-user mrcctl qp show mrc1 brief')" " pid $holder source "
}

# In the outer /proc, process 2 is kthreadd.
test_qp_show_numbers_a_process_as_its_reader_does() {
	local shown

	mkfifo "$out/inner"
	# shellcheck disable=SC2016 # the inner shell expands them
	shown=$(unshare --pid --fork --mount sh -ec '"$1" inner >"$2" & read -r _ <"$2"
		mrcctl qp show mrc1 brief; mount -t proc proc /proc; mrcctl qp show mrc1 brief' \
		sh "$BUILD/selftests/metrics/hold_qps" "$out/inner")
	assert_match "$shown" ' pid 2 source .* pid 2 comm inner source '
}

test_metrics_pass_promtool() {
	local port='dev="mrc1",port="1"' qp
	local used='index="0",ev="50000",port="1"' denied='index="1",ev="50001",port="1"'

	as-user mrcctl metrics >"$out/all"
	promtool check metrics <"$out/all"
	assert_eq "$(grep -cvE '^(# (HELP|TYPE) )?mrc_' "$out/all" || :)" 0
	grep -qF "pid=\"$holder\",comm=\"a\\\"b\\\\c\\nd$REPLACEMENT${REPLACEMENT}é\"," "$out/all"

	read_samples "$out/all"
	assert_sample mrc_device_qps 'dev="mrc1"' 1
	assert_sample mrc_port_info "$port"',netdev="eth0"' 1
	assert_sample mrc_port_active "$port" 1
	assert_sample mrc_port_tx_data_bytes_total "$port" "$(counter mrc1 tx_data_bytes)"
	value mrc_port_rx_drops_total 'dev="mrc2",port="1",reason="not_ready"'
	assert_ge "$REPLY" 1
	assert_sample mrc_path_denied 'dev="mrc1",profile="0",'"$used" 0
	assert_sample mrc_path_denied 'dev="mrc1",profile="0",'"$denied" 1

	qp=$(grep -om1 'dev="mrc1",qpn="[0-9]*"' "$out/all")
	assert_sample mrc_qp_tx_bytes_total "$qp" $FROM_H1
	assert_sample mrc_qp_rx_bytes_total "$qp" $FROM_H2
	value mrc_qp_rtt_seconds "$qp"
	assert_match "$REPLY" '^[0-9]\.[0-9]{9}$'
	assert_sample mrc_qp_path_active "$qp,$used" 1
	assert_sample mrc_qp_path_active "$qp,$denied" 0
	value mrc_qp_path_packets_total "$qp,$used"
	assert_ge "$REPLY" 16
}

test_metrics_of_one_device_in_brief() {
	local text

	rdma dev set mrc2 name 'm"\2'
	defer rdma dev set 'm"\2' name mrc2
	text=$(mrcctl metrics 'm"\2' brief)
	assert_match "$text" 'mrc_qp_failed\{dev="m\\"\\\\2",qpn="[0-9]+"\} 0'
	[[ $text != *mrc1* && $text != *mrc_qp_path* ]] || fail "too much in: $text"
	assert_fails '^mrcctl: there is no MRC device absent$' mrcctl metrics absent
}

scrape() {
	{
		printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3
		cat <&3 >"$out/node"
	} 3<>/dev/tcp/127.0.0.1/9100
}

test_node_exporter_reports_the_devices() {
	wait_until listens_on 9100
	scrape
	read_samples "$out/node"
	assert_sample node_scrape_collector_success 'collector="infiniband"' 1
	assert_sample node_infiniband_info \
		'board_id="Soft-MRC",device="mrc1",firmware_version="",hca_type="rdma_mrc"' 1
	assert_sample node_infiniband_port_data_received_bytes_total 'device="mrc2",port="1"' \
		$(($(counter mrc2 rx_data_bytes) / 4 * 4))
	assert_sample node_infiniband_port_packets_transmitted_total 'device="mrc1",port="1"' \
		"$(counter mrc1 tx_data_packets)"
}

out=$(mktemp -d)
trap 'kill "$exporter" "$holder"; wait; fabric down; rm -r "$out"' EXIT

# It takes seconds to start under emulation, and reads sysfs only when it is scraped.
ip link set lo up
as-user prometheus-node-exporter --web.listen-address=127.0.0.1:9100 --log.level=error \
	--web.disable-exporter-metrics --collector.disable-defaults --collector.infiniband &
exporter=$!

fabric pair || exit
for device in mrc1 mrc2; do
	mrcctl ev-profile set $device 0 format udp min-active 1 ev 50000 ev 50001 || exit
done
mrcctl ev deny mrc1 50001 || exit
mkfifo "$out/holder"
"$BUILD/selftests/metrics/hold_qps" "$NAME" >"$out/holder" &
holder=$!
read -r ready <"$out/holder"
assert_eq "$ready" ready
ktap_main "$@"
