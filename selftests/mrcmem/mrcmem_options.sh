#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# mrcmem's command line and manual. Nothing here gets as far as a socket or a device.

# shellcheck source=selftests/lib/ktap.sh
. "${0%/*}/../lib/ktap.sh"

PATH=${BUILD:-build}/bin:$PATH
export LD_LIBRARY_PATH=${BUILD:-build}/lib
page=${0%/*}/../../tools/mrcmem/mrcmem.8

# refuses MESSAGE ARGUMENT...
refuses() {
	local output status=0

	output=$(LC_ALL=C mrcmem "${@:2}" 2>&1) || status=$?
	assert_match "$output" "^mrcmem: $1.*Try 'mrcmem --help'"
	assert_eq "$status" 2
}

# accepts OPTION...: it gets as far as missing the device.
accepts() {
	refuses '--device is required' "$@"
}

test_missing_and_unknown_options() {
	refuses '--device is required' --peer 192.0.2.1 --size 1
	refuses '--peer is required' --device none --size 1
	refuses '--size is required' --device none --peer 192.0.2.1
	refuses "unexpected argument 'mrc0'" mrc0
	refuses "unrecognized option '--bogus'" --bogus
	refuses "option '--size' requires an argument" --size
}

test_sizes() {
	local size

	for size in '' 0 0K x K -1 ' 1' 1.5G 1KB 1025T 1125899906842625 18446744073709551616 \
		16777216T; do
		refuses "--size takes a size from 1 to 1024T, not '$size'" --size "$size"
	done
	accepts -s 1 -s 4k -s 16G -s 1024T
}

test_numbers() {
	local option

	for option in qps=0 qps=1025 qps=1K qps= node=-1 node=1024 port=0 port=65536 stall=1s \
		stall=3600001 peer-qpn=2 peer-qpn=16777215; do
		refuses "--${option%=*} takes a number from .*, not '${option#*=}'" "--$option"
	done
	accepts -q 1024 -n 1023 --port 65535 --stall 0 --peer-qpn 3
}

test_the_peer_is_one_host() {
	local peer

	for peer in '' switch 10.1 192.0.2.0/24 0.0.0.0 255.255.255.255 224.0.0.1 :: ff02::1 \
		fe80::1 ::ffff:0.0.0.0; do
		refuses "--peer takes one host's .*, not '$peer'" --peer "$peer"
	done
	accepts -p 192.0.2.1 -p 2001:db8::1
}

test_the_manual_is_sound_and_has_each_option() {
	local help manual

	assert_eq "$(groff -t -man -ww -z "$page" 2>&1)" ''
	help=$(mrcmem --help | grep -oP '^  (-., |    )\K--[a-z-]+')
	manual=$(grep -A1 '^\.TP' "$page" | tr -d '\134' | grep -oP -- '--[a-z-]+')
	assert_match "$help" --stall
	assert_eq "$help" "$manual"
}

ktap_main "$@"
