#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The commands of mrcctl that configure a device, on dummy netdevs.

# shellcheck source=tools/mrcctl/tests/lib.sh
. tools/mrcctl/tests/lib.sh

sample=tools/mrcctl/tests/version-1.conf
# The sample's second device, and its netdev.
odd_name=$'a "b" #é\\\t\xff'
odd_netdev='d"2'

# two_planes [SPARE_NETDEV]...
two_planes() {
	add_dummies d0 d1 "$@"
	mrcctl dev add m netdev d0 netdev d1
}

# Settings that are newer than the sample keep their defaults.
saves_the_sample() {
	assert_eq "$(mrcctl save)" "$(sed '/^dev /s/$/ bursts auto/' "$sample")"
}

scratch() {
	dir=$(mktemp -d)
	defer rm -rf "$dir"
}

test_two_devices_with_their_own_udp_ports_answer_over_loopback() {
	add_dummies d0 d1
	ip -batch - <<-EOF
		link set lo up
		address add 192.0.2.1/24 dev d0
		address add 198.51.100.1/24 dev d1
	EOF
	mrcctl dev add m netdev d0
	mrcctl dev add n netdev d1 udp-port 5001
	wait_until mrcctl probe m 192.0.2.1 count 1
	wait_until mrcctl probe n 198.51.100.1 count 1
}

test_devices_and_ports() {
	add_dummies d0 d1
	[[ ! -e /sys/module/rdma_mrc ]] || rmmod rdma_mrc
	mrcctl dev add m netdev d0 netdev d1 udp-port 5001 dscp-control 48
	mrcctl dev set m check-icrc off dscp-trimmed 3
	mrcctl -j -p dev | holds '.[] | .dev == "m", .netdevs == ["d0", "d1"], .udp_port == 5001,
		.check_icrc == false, .dscp_control == 48, .dscp_trimmed == 3, .dscp_trimmable == 26,
		.free_evs == 65536 - 128'
	assert_match "$(mrcctl dev list m)" '^dev m index [0-9]+ netdevs d0,d1 udp-port 5001 check-icrc off'

	mrcctl port set m/2 down
	ip link set d0 down
	mrcctl -j port | holds 'map([.port, .netdev, .enabled, .active]) ==
		[[1, "d0", true, false], [2, "d1", false, false]]'
	mrcctl port set m/2 up
	assert_eq "$(mrcctl port show m/2)" 'dev m port 2 netdev d1 enabled on active on'

	assert_fails 'm has no port 3' mrcctl port set m/3 up
	assert_fails 'must differ, but both are 3' mrcctl dev set m dscp-control 3
	assert_fails 'named m exists already' mrcctl dev add m netdev d0
	assert_fails 'd1 belongs to m' mrcctl dev add n netdev d1
	assert_fails 'no netdev d9' mrcctl dev add n netdev d9
	mrcctl dev del m
	assert_fails 'no MRC device m' mrcctl dev del m
	# Only the new device can tell that this clashes with a default.
	assert_fails 'must differ' mrcctl dev add m netdev d0 dscp-trimmed 46
	assert_eq "$(mrcctl -j dev)" '[]'
}

test_one_command_makes_a_usable_profile() {
	two_planes
	mrcctl ev-profile add m 1 count 4
	mrcctl ev-profile add m 2 format udp ev 50000 port 2 ev 0xc001 port 1
	mrcctl ev-profile add m 3 format stev field 16 min 1 max 2 field 16 init 49152
	mrcctl ev-profile set m 0 format srv6 ev FCBB:0:1:: port 1 ev fcbb:1::,fcbb:2:: port 2
	mrcctl -j ev-profile | holds 'map([.id, .mode, .count, .min_active]) == [[0, "explicit", 2, 1],
		[1, "auto", 4, 1], [2, "explicit", 2, 1], [3, "generated", 4, 1]], .[].state == "online",
		.[3].fields[0] == {width: 16, init: 0, min: 1, max: 2, mask: 3},
		.[1].events == ["good", "assumed-bad"]'
	mrcctl -j format | holds 'map([.mode, (.widths | add)]) == [["udp", 16], ["stev", 32], ["srv6", 256]]'
	mrcctl -j ev | holds 'group_by(.profile) | map(map("\(.ev)/\(.port)")) |
		.[0] == ["fcbb:0:1::/1", "fcbb:1::,fcbb:2::/2"], (.[1][] | test("^[4-6][0-9]{4}/[12]$")),
		.[2] == ["50000/2", "49153/1"],
		(.[3] | sort) == ["0x0001c000/1", "0x0001c000/2", "0x0002c000/1", "0x0002c000/2"]'
	assert_eq "$(mrcctl ev show m profile 2)" "$(printf '%s\n' \
		'DEV  PROFILE  INDEX  EV     PORT  STATUS' \
		'm    2        0      50000  2     good' \
		'm    2        1      49153  1     good')"

	mrcctl ev deny m fcbb:1::,fcbb:2::
	mrcctl ev deny m profile 2 50000
	mrcctl ev deny m 0x2c000 profile 3
	mrcctl ev allow m raw=80 profile 3 port 1
	# This takes the profile down and up again.
	mrcctl ev-profile set m 3 min-active 2
	mrcctl -j ev | holds 'map(select(.status == "denied") | "\(.ev)/\(.port)") ==
		["fcbb:1::,fcbb:2::/2", "50000/2", "0x0002c000/2"]'
	assert_fails 'no EV 50000 on that port' mrcctl ev deny m 50000 port 1 profile 2
	assert_fails 'not an IPv6 address' mrcctl ev deny m 50000
}

test_profiles_change_and_go() {
	two_planes
	mrcctl format add m 7 mode stev widths 16,16
	mrcctl ev-profile add m 1 format 7 field 8 max 1
	assert_fails 'exists already' mrcctl format add m 7 mode udp widths 16
	assert_fails 'ev-profile 1: .*needs format 7' mrcctl format del m 7
	# Its user is taken down and brought back.
	mrcctl format set m 7 widths 8
	mrcctl -j ev show m profile 1 | holds 'map(.ev) | unique == ["0x00000000", "0x01000000"]'
	mrcctl ev-profile set m 1 state offline
	mrcctl format del m 7
	assert_match "$(mrcctl ev show m profile 1)" 'raw=80'
	mrcctl ev-profile del m 1
	assert_fails 'm has no ev-profile 1' mrcctl ev-profile show m 1

	mrcctl cc-profile add m 5 target-delay 20us gamma 0.8 disable-qa on
	mrcctl cc-profile set m 5 max-cwnd 65536 disable-qa off
	mrcctl -j cc-profile show m 5 | holds '. == [{dev: "m", id: 5, state: "online", users: 0,
		algorithm: "uet-1.0-nscc", target_delay_ns: 20000, max_cwnd: 65536, gamma: 0.8}]'
	mrcctl cc-profile set m 5 algorithm none
	mrcctl cc-profile del m 0
	assert_eq "$(mrcctl cc-profile)" 'dev m id 5 state online algorithm none users 0'
}

test_a_signal_does_not_leave_a_change_half_made() {
	local pid

	scratch
	two_planes
	printf '%s\n' 'mrcctl-config 1' 'dev m netdev d0 netdev d1 check-icrc off' \
		'ev-profile '{1..255}' count 250'$'\n''deny 1' end >"$dir/file"
	# Each denial draws a warning, so the first line shows that the change has begun.
	mkfifo "$dir/warnings"
	mrcctl restore "$dir/file" 2>"$dir/warnings" &
	pid=$!
	{ read -r && kill "$pid" && cat >/dev/null; } <"$dir/warnings"
	wait "$pid"
	mrcctl -j ev-profile | holds 'length == 256'
}

test_save_reload_restore_gives_the_same_state() {
	local before object

	scratch
	add_dummies d0 d1 "$odd_netdev"
	mrcctl restore "$sample" dry-run
	no_devices
	mrcctl restore "$sample"
	saves_the_sample
	mrcctl -j dev | holds '.[1] | .dev == "a \"b\" #é\\\t\ufffd", .netdevs == ["d\"2"]'
	assert_match "$(mrcctl port show "$odd_name")" '^dev "a \\"b\\" #é\\\\\\x09\\xff" port 1'

	mrcctl ev deny mrc0 "$(mrcctl -j ev show mrc0 profile 0 | jq -r '.[5].ev')"
	before=$(for object in port format ev-profile cc-profile ev; do mrcctl $object; done)
	mrcctl save "$dir/saved"
	rmmod rdma_mrc
	assert_eq "$(mrcctl restore "$dir/saved" 2>&1)" ''
	assert_eq "$(for object in port format ev-profile cc-profile ev; do mrcctl $object; done)" "$before"
	# With nothing to change, it needs no privilege.
	as-user mrcctl restore - <"$dir/saved"

	mrcctl ev-profile add mrc0 9
	mrcctl ev-profile set mrc0 1 ev fcbb:0:101:2:: port 1 ev 5:: port 1 ev 6:: port 2
	mrcctl port set mrc0/2 up
	mrcctl dev set mrc0 udp-port 6000
	mrcctl restore "$sample"
	saves_the_sample
}

test_the_burst_setting_is_saved_and_restored() {
	local mode

	scratch
	two_planes
	mrcctl -j dev | holds '.[].bursts == "auto"'
	for mode in auto off always; do
		mrcctl dev set m bursts $mode
		mrcctl save "$dir/$mode"
	done
	for mode in auto always off; do
		mrcctl restore "$dir/$mode"
		mrcctl -j dev | holds ".[].bursts == \"$mode\""
	done
	assert_fails 'bursts needs auto, off or always' mrcctl dev set m bursts on
}

test_largest_profile_is_restored() {
	local text

	two_planes
	text=$(echo 'mrcctl-config 1'$'\n''dev m netdev d0 netdev d1'$'\n''ev-profile 1 format srv6'
		printf 'ev fcbb:%d::,1:: port 2\n' {1..4096}
		echo 'deny fcbb:4096::,1::'$'\n''end')
	mrcctl restore - <<<"$text"
	mrcctl restore - <<<"${text/fcbb:1::/fcbb::}"
	text=$(mrcctl save)
	assert_eq "$(grep -c 'ev fcbb' <<<"$text")" 4096
	assert_match "$text" $'ev fcbb::,1:: port 2\n\t\tev fcbb:2::.*deny fcbb:4096::,1:: port 2'
}

test_failed_restore_changes_nothing() {
	local before start=$'mrcctl-config 1\ndev m netdev d0 netdev d1 check-icrc off\nport 1 down\nev-profile 0 count 9\n'

	two_planes d2 d3
	mrcctl cc-profile add m 3 eta 7
	before=$(mrcctl save)
	assert_fails 'line 5: unexpected word oops' mrcctl restore - <<<"${start}oops"
	assert_fails 'line 5: there is no netdev d9' mrcctl restore - <<<"${start}dev n netdev d9"$'\nend'
	assert_fails 'line 2: m exists on other netdevs' mrcctl restore - <<<"${start/d1/d2}end"
	# No check foresees this one, so the first two devices have to be undone.
	hold_udp_port 7000
	assert_fails '^mrcctl: standard input: line 6: .*in use' mrcctl restore - \
		<<<"${start}dev n netdev d2"$'\ndev o netdev d3 udp-port 7000\nend'
	assert_eq "$(mrcctl save)" "$before"

	assert_match "$(mrcctl restore - 2>&1 <<<"${start}deny 1"$'\nend')" 'warning: line 5: there is no EV 1'
}

test_save_never_spoils_the_old_file() {
	scratch
	mount -t tmpfs -o size=4k small "$dir"
	defer umount "$dir"
	echo old >"$dir/file"
	chmod 640 "$dir/file"
	ln -s file "$dir/link"
	assert_fails 'no MRC device to save' mrcctl save "$dir/link"
	two_planes
	assert_fails 'no MRC device n' mrcctl save "$dir/link" dev m dev n
	assert_fails 'No space left' mrcctl save "$dir/link"
	assert_eq "$(<"$dir/file") $(ls "$dir")" $'old file\nlink'

	mount -o remount,size=64k "$dir"
	mrcctl save "$dir/link" dev m
	assert_eq "$(<"$dir/file")" "$(mrcctl save /dev/stdout)"
	assert_eq "$(stat -c '%a %F' "$dir"/*)" $'640 regular file\n777 symbolic link'
}

test_ordinary_user_may_look_but_not_change() {
	local before change

	two_planes d2
	ip address add 10.9.0.1/24 dev d0
	mrcctl format add m 1 mode udp widths 16
	mrcctl ev-profile add m 1 format udp ev 1 port 1 ev 2 port 1
	mrcctl format add m 2 mode udp widths 8
	mrcctl ev deny m 2 profile 1
	before=$(mrcctl save)
	for change in 'dev add n netdev d2' 'dev set m check-icrc off' 'dev del m' 'port set m/1 down' \
		'format add m 3 mode udp widths 1' 'format set m 2 widths 9' 'format del m 2' \
		'ev-profile add m 2' 'ev-profile set m 1 events none' 'ev-profile del m 1' \
		'cc-profile add m 1' 'cc-profile set m 0 fi 1' 'cc-profile del m 0' \
		'ev deny m 1 profile 1' 'ev allow m 2 profile 1' 'probe m 10.9.0.2' 'restore -'; do
		# shellcheck disable=SC2086 # several words
		assert_fails $'^mrcctl: [^\n]*CAP_NET_ADMIN$' as-user mrcctl $change <<<"${before/1 up/1 down}"
	done
	assert_eq "$(as-user mrcctl save)" "$before"
}

ktap_main "$@"
