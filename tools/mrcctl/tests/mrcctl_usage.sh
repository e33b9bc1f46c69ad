#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# What mrcctl does before it asks the kernel: help, completion and bad arguments.

# shellcheck source=selftests/lib/ktap.sh
. selftests/lib/ktap.sh
# shellcheck source=tools/mrcctl/completion.sh
. tools/mrcctl/completion.sh

PATH=$BUILD/bin:$PATH
sample=tools/mrcctl/tests/version-1.conf
profiles=({format,ev-profile,cc-profile}\ {show,add,set,del})
commands=(dev\ {show,add,set,del} port\ {show,set} "${profiles[@]}" ev\ {show,deny,allow} 'qp show'
	monitor top metrics probe save restore doctor)

# refused REGEX WORD...
refused() {
	local status=0 output

	output=$(mrcctl "${@:2}" 2>&1) || status=$?
	assert_match "$output" "^mrcctl: .*$1.*Try \"mrcctl .*help\""
	assert_eq "$status" 2
}

# offers LINE WANT: the last word of the line is the one being typed.
offers() {
	read -r -a COMP_WORDS <<<"mrcctl $1"
	[[ $1 && $1 != *' ' ]] || COMP_WORDS+=('')
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	_mrcctl || true
	assert_eq "${COMPREPLY[*]}" "$2"
}

test_help_at_every_level() {
	local command spelling
	local -a words

	for spelling in help -h --help; do
		for command in "${commands[@]}"; do
			read -r -a words <<<"$command"
			assert_match "$(mrcctl "$spelling")" "  ${words[0]}  "
			assert_match "$(mrcctl "${words[0]}" "$spelling")" "mrcctl $command "
			assert_match "$(mrcctl "${words[@]}" "$spelling")" "^Usage: mrcctl $command "
		done
	done
	assert_eq "$(mrcctl)" "$(mrcctl help)"
	assert_match "$(mrcctl -V)" 'file format 1'
}

test_manual_has_every_keyword() {
	local command manual word

	assert_eq "$(groff -man -ww -z tools/mrcctl/mrcctl.{8,conf.5} 2>&1)" ''
	manual=$(sed 's/\\-/-/g; s/\\f.//g' tools/mrcctl/mrcctl.8)
	for command in "${commands[@]}"; do
		# shellcheck disable=SC2086 # an object and a command
		for word in $(mrcctl $command help | grep -oE '\b[a-z][a-z-]+\b'); do
			[[ $manual == *"$word"* ]] || fail "the manual lacks '$word' of $command"
		done
	done
}

test_bad_arguments_are_named() {
	refused 'unknown option -x' -x dev
	refused 'unknown object device' device
	refused 'dev has no command frob' dev frob
	refused 'add needs a device name' dev add
	refused 'needs a netdev' dev add m
	refused 'of 1 to 63 bytes' dev add "$(printf %064d 0)" netdev a
	refused 'at most 8 netdevs' dev add m netdev a netdev b netdev c netdev d netdev e \
		netdev f netdev g netdev h netdev i
	refused 'netdev a is given twice' dev add m netdev a netdev a
	refused 'nothing to set' dev set m
	refused 'netdevs cannot change' dev set m netdev a
	refused 'udp-port needs a number from 1 to 65535, not 65536' dev set m udp-port 65536
	refused 'check-icrc needs off or on, not yes' dev set m check-icrc yes
	refused 'unexpected word extra' dev del m extra
	refused 'needs DEV/PORT' port set m up
	refused 'port needs a number from 1 to 8, not 9' port set m/9 up
	refused 'needs down or up' port set m/1
	refused "needs a profile's id" format add m
	refused 'state needs offline or online, not init' format add m 1 state init
	refused 'count needs a number from 1 to 4096' ev-profile add m 1 count 4097
	refused 'ev needs an EV .*not fcbb::x' ev-profile add m 1 ev fcbb::x
	refused 'unexpected word count' cc-profile add m 1 count 1
	refused 'deny needs an EV' ev deny m profile 1
	refused 'port is given twice' ev deny m 5 port 1 port 2
	refused 'profile is given twice' ev allow m profile 1 5 profile 2
	refused 'qpn needs a device' qp show qpn 1
	refused 'count needs a number' monitor count 0
	refused 'interval needs a time from 10ms' top interval 1
	refused 'unexpected word paths' metrics m paths
	refused 'metrics has no JSON' -j metrics
	refused 'needs an IPv4 or IPv6 address, not host' probe m host
	refused 'dev needs a device name' save file dev
	refused 'restore needs a file' restore
	refused 'unexpected word dry-run' restore file check dry-run
	refused 'unexpected word b' doctor a b
}

test_check_needs_no_module() {
	assert_eq "$(mrcctl restore "$sample" check)" "$(<"$sample")"
	assert_eq "$(mrcctl restore - check <"$sample")" "$(<"$sample")"
	assert_fails '^mrcctl: standard input: line 4: port needs' \
		mrcctl restore - check < <(sed 's/port 1 up/port 1 sideways/' "$sample")
	assert_fails 'absent: No such file' mrcctl restore absent check
	assert_fails 'line 2: .*größe' mrcctl restore - check <<<$'mrcctl-config 1\ngröße\nend'
	assert_fails 'Is a directory' mrcctl restore tools check
	assert_fails 'larger than 64 MiB' mrcctl restore /dev/zero check
	assert_fails 'cannot write the output' bash -c "mrcctl restore $sample check >/dev/full"
}

# shellcheck disable=SC2016 # Markdown's backquotes
test_examples_of_the_manual_are_valid() {
	local page=Documentation/operating.md

	sed -n '/^mrcctl-config/,/^end/p' $page | mrcctl restore - check
	sed -n '/^mrcctl\\-config/,/^end/{s/\\//g; p}' tools/mrcctl/mrcctl.conf.5 | mrcctl restore - check
	assert_eq "$({
		printf '%s\n' 'mrcctl-config 1' 'dev m netdev a netdev b'
		sed -nE '/^\| To get/,/^$/s/.*`((count|format) .*)` \|$/\1/p' $page | nl | sed 's/^/ev-profile/'
		echo end
	} | mrcctl restore - check | grep -o 'count [0-9]*' | xargs)" 'count 256 count 128 count 8 count 2 count 8'
}

test_completion() {
	offers 'd' 'dev doctor'
	offers '--j' '--json'
	offers '-j ev' 'ev-profile ev'
	offers 'dev ' 'show add set del help'
	offers 'dev add ' 'help'
	offers 'dev add m n' 'netdev'
	offers 'dev add m netdev lo' 'lo'
	offers 'dev set m dscp-trimmed' 'dscp-trimmed dscp-trimmed-last-hop'
	offers 'dev set m check-icrc ' 'on off'
	offers 'dev set m udp-port ' ''
	offers 'port set m/1 ' 'down up'
	offers 'ev-profile add m ' ''
	offers 'ev-profile add m 1 format ' 'udp stev srv6'
	offers 'ev-profile add m 1 m' 'mask max min min-active mode'
	offers 'cc-profile set m 1 algorithm u' 'uet-1.0-nscc'
	offers 'ev deny m 5 ' 'port profile'
	offers 'probe m fd00 t' 'timeout'
	offers 'restore tools/mrcctl/tests/v' "$sample"
	offers 'restore file ' 'check dry-run'
	offers 'nonsense ' ''
}

test_completion_quotes_names() {
	local dir

	dir=$(mktemp -d)
	defer rm -rf "$dir"
	touch "$dir/a b;c"
	offers "restore $dir/a" "$dir/a\\ b\\;c"
}

ktap_main "$@"
