#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# mrcctl with verified traffic from h2 to h1, over two spines.

# shellcheck source=tools/mrcctl/tests/lib.sh
. tools/mrcctl/tests/lib.sh

# shows FILTER WORD...: whether the filter is true of what mrcctl prints.
shows() {
	mrcctl -j "${@:2}" | jq -e "$1" >/dev/null
}

start_traffic() {
	mrcctl ev-profile set mrc2 0 format udp min-active 1 "${evs[@]}"
	start_server --clients 1 --events
	start_long_client --verify --size 16K
}

# start_monitor NAME WORD...
start_monitor() {
	: >"$out/$1.err"
	as-user mrcctl "${@:2}" >"$out/$1.out" 2>"$out/$1.err" &
	pids[$1]=$!
	defer stop "$1"
	wait_until has_printed "$1.err" listening
}

test_qp_show_top_and_changes_under_traffic() {
	start_traffic
	wait_until shows 'all(.[0].paths[]; .packets > 0 and .rtt_ns > 0)' qp show mrc2
	as-user mrcctl -j qp | holds 'length == 2, .[0].peer_qpn == .[1].qpn, (.[] | select(.dev == "mrc2") |
		.type == "mrc", .state == "rts", .cause == null, .source == "10.0.0.2", .peer == "10.0.0.1",
		.peer_ports_down == [], .mtu == 4096, .window > 0, .rtt_ns > 0, .evs == 16, .paths[3].ev == "50003")'
	assert_match "$(mrcctl qp show mrc2)" $'\n +INDEX +EV +PORT +STATUS +PACKETS +LOSSES +MARKS +RTT\n +0 +50000 +1 '
	assert_eq "$(mrcctl qp show brief | wc -l)" 2
	assert_fails 'no connected QP 1' mrcctl qp show mrc2 qpn 1

	fabric exec h2 mrcctl save "$out/saved"
	assert_eq "$(grep -c ^dev "$out/saved")" 1
	assert_fails 'another network namespace' fabric exec h1 mrcctl restore "$out/saved"
	assert_fails 'in use by 1 QP' mrcctl ev-profile set mrc2 0 mode auto
	assert_fails 'line 3: udp-port cannot change' fabric exec h2 mrcctl restore - \
		< <(sed s/4971/4972/ "$out/saved")
	mrcctl cc-profile set mrc2 0 max-cwnd 32768
	mrcctl ev-profile set mrc2 0 "${evs[@]/50001/60001}"
	mrcctl ev deny mrc2 50000
	wait_until shows '.qps[0] | .window <= 32768 and .paths[0].packets_per_s == 0 and
		.paths[1].ev == "60001" and .paths[1].packets_per_s > 0' top mrc2 interval 300ms count 1
	assert_match "$(mrcctl top mrc2 interval 100ms count 1)" $'\n +50000 +1 denied +0 +0 +0 +[0-9.mu]+s\n'

	# On a terminal: it draws bars, and leaves when told to.
	: >"$out/screen"
	{ wait_until has_printed screen 'PKT/S.*#' && echo q; } |
		TERM=vt100 timeout 60 script -qefc 'mrcctl top mrc2' "$out/screen" >/dev/null

	fabric exec h2 mrcctl restore "$out/saved"
	assert_eq "$(mrcctl save dev mrc2)" "$(<"$out/saved")"
	wait_until shows '.qps[0].paths[0].packets_per_s > 0' top mrc2 interval 300ms count 1
	kill -INT "${pids[client]}"
	wait "${pids[client]}" || :
	unset 'pids[client]'
	expect_exit server 0
}

# start_perftest PROGRAM OPTION...
start_perftest() {
	local options=(-F -e -u 20 -s 4096 -n 1000000)

	start_job server ip netns exec h1 "$@" "${options[@]}" -d mrc1 -x "$(fabric gid h1 4)"
	wait_until listens_on 18515 -N h1
	start_job client ip netns exec h2 "$@" "${options[@]}" -d mrc2 -x "$(fabric gid h2 4)" $SERVER
}

# line_matches DEVICE REGEX
line_matches() {
	[[ $(mrcctl qp show "$1" brief) =~ $2 ]]
}

test_qp_show_counts_reads() {
	start_perftest ib_read_bw -o 4
	wait_until shows '.[0] | .type == "rc" and .reads_out == 4 and .reads_in == 0 and
		.rnr_wait == false' qp show mrc2 brief
	wait_until line_matches mrc2 'active-evs [0-9]+ reads-out [1-4]$'
	wait_until line_matches mrc1 'in-flight [1-9].* active-evs [0-9]+ reads-in [1-4]$'
}

test_qp_show_marks_an_rnr_wait() {
	start_perftest ib_send_bw -r 16
	wait_until shows '.[0].rtt_ns > 0' qp show mrc2 brief
	kill -STOP "${pids[server]}"
	wait_until line_matches mrc2 'state rts .* active-evs [0-9]+ rnr-wait on$'
	line_matches mrc1 'active-evs [0-9]+$'
}

test_probe_and_monitor_agree_on_dead_paths() {
	local dead

	start_traffic
	start_monitor events -j monitor mrc2
	mrcctl -j probe mrc2 fd00::1 timeout 2s | holds '.source == "fd00::2", .alive == 16, .dead == 0,
		(.paths[] | .result == "alive", .sent >= 3, .rtt_ns > 0)'

	defer fabric repair leaf2 spine1
	fabric fail leaf2 spine1 oneway
	dead=$(exits 3 mrcctl -j probe mrc2 10.0.0.1 attempts 8 | jq -c '[.paths[] | select(.result == "dead").ev]')
	wait_until shows "map(select(.status == \"assumed-bad\").ev) == $dead" ev show mrc2
	mrcctl -j qp show mrc2 | holds "$dead as \$dead | (\$dead | length > 0 and length < 16),
		([.[0].paths[] | select(.ev | IN(\$dead[])).losses] | add > 0)"
	fabric repair leaf2 spine1
	wait_until shows 'all(.status == "good")' ev show mrc2
	wait_until has_printed events.out '"good"'
	jq -s . "$out/events.out" | holds "$dead - map(select(.status == \"assumed-bad\").ev) == [],
		(.[] | .event == \"ev\", .dev == \"mrc2\", (.time | sub(\"[.].*\"; \"Z\") | fromdate - now | fabs < 300))"
}

test_probe_excuses_denied_paths() {
	mrcctl ev-profile add mrc2 1 format udp ev 50000
	defer mrcctl ev-profile del mrc2 1
	assert_fails $'50000 +1 +good +dead +2 +0 +-\n1 of 1 paths are dead' \
		mrcctl probe mrc2 10.0.0.99 profile 1 count 1 attempts 2 timeout 10ms
	mrcctl ev deny mrc2 50000 profile 1
	mrcctl probe mrc2 10.0.0.99 profile 1 timeout 1ms
	assert_fails 'not a GID' mrcctl probe mrc2 10.0.0.1 source 10.0.0.77
}

test_monitor_reports_ports_and_the_cause_of_a_failure() {
	start_monitor port monitor mrc2 count 2
	mrcctl port set mrc1/1 down
	mrcctl port set mrc1/1 up
	mrcctl port set mrc2/1 down
	mrcctl port set mrc2/1 up
	expect_exit port 0
	has_printed port.out $'^time [^ ]+ event port dev mrc2 port 1 netdev eth0 enabled off active off\n.*mrc2.* active on$'

	start_monitor failure monitor mrc2
	start_server --clients 1 --events
	# Not verified: a client that awaits the server's answers may have no Write to time out.
	start_long_client --timeout 15 --exp-retries 4
	defer fabric repair h1 leaf1
	fabric fail h1 leaf1
	wait_until has_printed failure.out 'event qp dev mrc2 qpn [0-9]+ type mrc state error cause retries-exceeded'
}

test_firewall_of_the_manual_admits_only_the_fabric() {
	local rules

	# shellcheck disable=SC2016 # the fences of a code block
	rules=$(sed -n '/^```nft/,/^```$/{/```/!p}' Documentation/operating.md)
	mrcctl ev-profile add mrc2 1 count 1
	mrcctl ev-profile add mrc2 2 format srv6 ev fd00::1
	defer fabric exec h1 nft flush ruleset
	fabric exec h1 nft -f - <<<"$rules"
	mrcctl probe mrc2 10.0.0.1 profile 1
	mrcctl probe mrc2 fd00::1 profile 2
	fabric exec h1 nft -f - <<<"flush ruleset; ${rules//eth0/eth9}"
	exits 3 mrcctl probe mrc2 10.0.0.1 profile 1 attempts 3
	exits 3 mrcctl probe mrc2 fd00::1 profile 2 attempts 3
}

evs=()
for port in {50000..50015}; do
	evs+=(ev "$port")
done
run_tests up "$@"
