#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The quick start between two guests that have only the packages, and then
# reboots of the second. This runs in the first.

# shellcheck source=selftests/manual/quick_start_cases.sh
. selftests/manual/quick_start_cases.sh

export KTAP_WAIT=300
BOOT_ID=/proc/sys/kernel/random/boot_id

# A peer that goes down leaves the connection hanging.
ask_peer() {
	timeout 20 on-peer "$@" 2>/dev/null
}

peer_booted_since() {
	local id

	id=$(ask_peer cat "$BOOT_ID") && [[ $id != "$1" ]]
}

reboot_peer() {
	local id

	id=$(on-peer cat "$BOOT_ID")
	ask_peer systemctl reboot || true
	wait_until peer_booted_since "$id"
}

service_has_retried() {
	[[ $(ask_peer systemctl show --value --property NRestarts mrcctl) == [1-9]* ]]
}

# Like the others, it follows the quick start's tests, which left a device on each guest.
test_with_a_reboot_comes_back_what_was_saved() {
	local saved

	on-peer mrcctl ev-profile add mrc0 7 count 32
	follow 'Keep the device'
	saved=$(on-peer mrcctl save)
	assert_match "$saved" 'ev-profile 7 '
	reboot_peer
	wait_until ask_peer systemctl is-active mrcctl
	assert_eq "$(on-peer mrcctl save)" "$saved"
	test_send_verified_data
}

test_with_a_reboot_a_late_netdev_is_awaited() {
	local saved

	on-peer ip link add late type dummy
	on-peer mrcctl dev add mrc1 netdev late
	follow 'Keep the device'
	saved=$(on-peer mrcctl save)
	reboot_peer
	wait_until service_has_retried
	on-peer ip link add late type dummy
	wait_until ask_peer systemctl is-active mrcctl
	assert_eq "$(on-peer mrcctl save)" "$saved"
}

echo '<4>lab: start' >/dev/kmsg
wait_until ask_peer true
ktap_main
