#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# What "mrcctl ev-profile set" keeps, derives again and refuses, and which EVs stay denied.

# shellcheck source=tools/mrcctl/tests/lib.sh
. tools/mrcctl/tests/lib.sh

two_planes() {
	add_dummies d0 d1
	mrcctl dev add m netdev d0 netdev d1
}

# evs ID [STATUS]: the EVs of a profile of m on port 1, sorted.
evs() {
	mrcctl -j ev show m profile "$1" | jq -r --arg status "${2-}" \
		'map(select(.port == 1 and ($status == "" or .status == $status)).ev) | sort | join(" ")'
}

# set_gives 'EV...' ID SETTING...
set_gives() {
	mrcctl ev-profile set m "${@:2}"
	assert_eq "$(evs "$2")" "$1"
}

# refuses PATTERN WORD...: mrcctl fails, and changes nothing.
refuses() {
	local before

	before=$(mrcctl save)
	assert_fails "$1" mrcctl "${@:2}"
	assert_eq "$(mrcctl save)" "$before"
}

test_set_keeps_the_parts_of_a_field_that_it_does_not_name() {
	two_planes
	mrcctl ev-profile add m 1 format srv6 field 32 init 0xfcbb0000 \
		field 16 init 0x200 min 1 max 4 field 16 init 0x102
	set_gives "$(echo fcbb:0:20{1..8}:102::)" 1 field 32 field 16 max 8 field 16
	set_gives "$(echo fcbb:0:30{7,8}:103::)" 1 field 32 field 16 init 0x300 min 7 field 16 init 0x103
	set_gives fcbb:0:305:103:: 1 field 32 field 16 init 0x305 field 16
	refuses 'it has 3 fields' ev-profile set m 1 field 16 init 0x200 min 1 max 4
	# With a format, the fields are a new definition.
	set_gives '1:: 2::' 1 format srv6 field 16 min 1 max 2

	mrcctl ev-profile add m 2 format udp field 16 min 50000 max 50003
	set_gives "$(echo 5000{0..7})" 2 field 16 max 50007
	refuses 'field 1: min 50000 is above max 9' ev-profile set m 2 field 16 max 9

	# A mask that was given stays, and the maximum that came from it follows it.
	mrcctl ev-profile add m 3 format udp field 16 init 0xc000 mask 0x10
	set_gives '49152 49168 49184 49200' 3 field 16 mask 0x30
	set_gives '49152 49168 49184' 3 field 16 max 2
	refuses 'max 4 needs more bits' ev-profile set m 3 field 16 max 4
	set_gives 49152 3 field 16 max 0
}

test_set_keeps_a_count_that_was_given() {
	two_planes
	mrcctl ev-profile add m 1 format udp count 12 min-active 3 field 16 min 1 max 2
	set_gives '1 1 2 2 3 3' 1 field 16 max 3
	refuses 'its count, 12, would leave out' ev-profile set m 1 field 16 max 7
	mrcctl ev-profile add m 2 format udp state offline count 4 ev 1 port 1
	set_gives '2 3' 2 ev 2 port 1 ev 3 port 1
	mrcctl -j ev-profile | holds 'map([.count, .min_active])[1:] == [[12, 3], [4, 1]]'
}

test_set_keeps_a_list_and_its_fields() {
	two_planes
	mrcctl ev-profile add m 1 format udp field 16 init 0xc000 mask 0xff ev raw=01 port 1
	set_gives '49154 49155' 1 ev raw=02 port 1 ev raw=03 port 1
	mrcctl ev deny m 49155 profile 1
	set_gives '53250 53251' 1 field 16 init 0xd000
	assert_eq "$(evs 1 denied)" 53251
	set_gives '53251 7' 1 ev 53251 port 1 ev 7 port 1
}

test_set_never_cuts_an_ev_to_fit_its_format() {
	two_planes
	mrcctl ev-profile add m 1 format srv6 ev 1:: port 1
	set_gives 1::,2:: 1 ev 1::,2:: port 1
	set_gives 3:: 1 ev 3:: port 1
	mrcctl -j ev-profile show m 1 | holds '.[0].format == 1'
	refuses 'give "format 1" to keep that' ev-profile set m 1 field 16 init 1 field 16 init 2
	set_gives 1:2:: 1 format srv6 field 16 init 1 field 16 init 2
	set_gives 5:6:2:: 1 field 32 init 0x50006 field 16

	mrcctl format add m 7 mode stev widths 8,24
	mrcctl ev-profile add m 2 format 7 field 8 init 0xab field 16 init 0xc000
	refuses 'field 1 does not fit' ev-profile set m 2 field 16 init 0x1ab field 16
	refuses 'field 1 does not fit' format set m 7 widths 4,28
	mrcctl format add m 8 mode udp widths 16
	mrcctl ev-profile add m 3 format 8 ev 50001 port 1
	refuses 'EV 50001 is wider' format set m 8 widths 8
	refuses 'its EVs are udp' format set m 8 mode stev
}

test_a_denial_follows_its_path() {
	two_planes
	mrcctl ev-profile add m 1 format udp field 16 init 0x100 min 1 max 3
	mrcctl ev deny m 258 profile 1
	mrcctl ev-profile set m 1 field 16 max 5
	assert_eq "$(evs 1 denied)" 258
	# Offline, EVs have only compact values, and each of these masks changes them.
	mrcctl ev-profile set m 1 state offline field 16 max 9
	mrcctl ev-profile set m 1 field 16 max 3
	mrcctl ev-profile set m 1 state online
	assert_eq "$(evs 1 denied)" 258
	mrcctl ev-profile set m 1 state offline field 16 init 0x200
	set_gives '513 514 515' 1 state online
	assert_eq "$(evs 1 denied)" ''
}

test_only_the_copies_that_were_denied_are_restored_so() {
	local copies text

	two_planes
	text=$'mrcctl-config 1\ndev m netdev d0 netdev d1
		ev-profile 1 format udp ev 5 port 1 ev 6 port 1 ev 5 port 1 ev 5 port 1\ndeny 5 port 1 COPIES
		ev-profile 2 format udp count 12 field 16 min 5 max 6\ndeny 5 port 1 COPIES\nend'
	for copies in 'copies 1/5' '/5 5 5' 'copies 2/5 5'; do
		mrcctl restore - <<<"${text//COPIES/${copies%/*}}"
		assert_eq "$(evs 1 denied), $(evs 2 denied)" "${copies#*/}, ${copies#*/}"
	done

	text=$(mrcctl save)
	mrcctl dev del m
	mrcctl restore - <<<"$text"
	mrcctl ev-profile set m 1 events none
	mrcctl ev-profile set m 2 min-active 2
	assert_eq "$(evs 1 denied), $(evs 2 denied)" '5 5, 5 5'
}

ktap_main "$@"
