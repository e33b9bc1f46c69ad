#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# What the installed mrcctl.service runs. This guest has no systemd; the trial
# reboots one that has.

# shellcheck source=tools/mrcctl/tests/lib.sh
. tools/mrcctl/tests/lib.sh

setting() {
	sed -n "s/^$1=//p" /usr/lib/systemd/system/mrcctl.service | grep .
}

test_start_brings_back_what_was_saved() {
	local file start

	file=$(setting ConditionPathExists)
	start=$(setting ExecStart)
	add_dummies d0 d1
	mrcctl dev add mrc0 netdev d0 netdev d1
	mrcctl ev-profile add mrc0 7 count 32
	defer rm -f "$file"
	mrcctl save "$file"
	wait_until rmmod rdma_mrc

	$start
	assert_match "$(mrcctl save)" 'ev-profile 7 '
	assert_eq "$(mrcctl save)" "$(<"$file")"
}

ktap_main "$@"
