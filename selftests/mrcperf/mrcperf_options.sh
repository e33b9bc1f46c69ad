#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# mrcperf's command line. Nothing here gets as far as a socket or a device.

# shellcheck source=selftests/lib/ktap.sh
. "${0%/*}/../lib/ktap.sh"

BUILD=${BUILD:-build}

mrcperf() {
	LD_LIBRARY_PATH=$BUILD/lib "$BUILD/bin/mrcperf" "$@"
}

# refuses MESSAGE ARGUMENT...: with no host, a client that accepted them would still stop.
refuses() {
	local output status=0

	output=$(mrcperf "${@:2}" 2>&1) || status=$?
	assert_match "$output" "^mrcperf: $1"
	assert_eq "$status" 2
}

test_bad_commands() {
	refuses "the first argument must be"
	refuses "the first argument must be" --verify client
	refuses "the client needs the server's" client
	refuses "unexpected argument 'b'" client a b
	refuses "unknown option '--bogus'" client --bogus
	refuses "unknown option '-Z'" client -Zj
	refuses "unknown option '--json=1'" client --json=1
	refuses "--size needs a value" client --size
	refuses "--verify is for the client" server --verify extra
	refuses "--clients is for the server" client --clients 2
}

test_bad_sizes() {
	local sizes

	for sizes in '' x -1 ' 1' 1.5K 1KB 2G 1073741825 8:4 1: :1 '1,' 1,,2 1:2:4 \
		18446744073709551616 17179869184G; do
		refuses "--size takes sizes from 0 to 1G" client --size "$sizes"
	done
	refuses "--size takes at most 63 sizes" client --size 0:1G,0:1G
	refuses "the client needs the server's" client --size 0:1G,1:1g
}

test_bad_numbers() {
	local option

	for option in count=0 qps=0 qps=4097 qps=2x depth=8193 port=0 port=65536 mpr=0 wimm=0 \
		timeout=25 linear-retries=8 exp-retries=26 mtu=128 mtu=1500 gid-index=256 \
		ev-profile=-1 time=0 time=nan time=inf time=1s time= interval=-1 wait=0; do
		refuses "--${option%=*} takes .*, not '${option#*=}'" client "--$option"
	done
}

test_contradictions() {
	refuses "--count and --time exclude" client --count 1 --time 1 ''
	refuses "--latency and --depth exclude" client --latency --depth 2 ''
}

test_help_and_manual_list_the_same_options() {
	local page=${0%/*}/../../tools/mrcperf/mrcperf.1 help manual

	help=$(mrcperf --help | grep -oP '^  (-., |    )\K--[a-z-]+' | sort)
	manual=$(grep -A1 '^\.T[PQ]' "$page" | tr -d '\134' | grep -oP -- '--[a-z-]+' | sort)
	assert_match "$help" --verify
	assert_eq "$help" "$manual"
}

ktap_main "$@"
