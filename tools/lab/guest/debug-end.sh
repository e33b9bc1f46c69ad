#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Ends "make test-debug" with what the debug kernel tells only when asked.

# shellcheck source=selftests/lib/ktap.sh
. "$LAB/../../selftests/lib/ktap.sh"

KMEMLEAK=/sys/kernel/debug/kmemleak
KMEMLEAK_MIN_AGE=5

# An object is reported only when it is old enough, and unchanged since an earlier scan.
assert_no_leaks() {
	echo scan >$KMEMLEAK
	sleep $KMEMLEAK_MIN_AGE
	echo scan >$KMEMLEAK
	assert_eq "$(<$KMEMLEAK)" ''
}

# Its addresses have names only while the module is loaded.
test_nothing_leaked() {
	modprobe rdma_mrc
	assert_no_leaks
	echo clear >$KMEMLEAK
}

test_unloading_leaks_nothing() {
	modprobe rdma_mrc
	wait_until rmmod rdma_mrc
	assert_no_leaks
}

# It stops at its first report, or when one of its tables is full.
test_lockdep_watched_to_the_end() {
	assert_match "$(</proc/lockdep_stats)" 'debug_locks: +1'
}

# Without checked-string.h, KASAN would see no copy that the module makes.
test_copies_were_checked() {
	local imports

	imports=$(nm --undefined-only "$(modinfo -n rdma_mrc)")
	assert_match "$imports" ' __asan_memcpy'
	[[ ! $imports =~ \ mem(cpy|move|set) ]] || fail "the module calls${BASH_REMATCH[0]} unchecked"
}

# The counts of every load add up, and outlast the module.
test_coverage_is_saved() {
	local counts=$BUILD/coverage/counts/$SRANDOM

	cp -R "/sys/kernel/debug/gcov$BUILD/module/$(uname -r)" "$counts"
	assert_match "$(find "$counts" -name 'main.gcda' -size +0)" gcda
}

ktap_main "$@"
