# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# The sections of the quick start, for the lab's guests and for the trial's.

PAGE=Documentation/quick-start.md
# shellcheck source=selftests/manual/follow.sh
. selftests/manual/follow.sh

test_every_section_is_followed() {
	assert_eq "$(sections_with_commands)" 'Add Send Run Keep'
}

test_add_a_device() {
	follow_for 'ok +port +mrc0' 'Add a device'
}

test_send_verified_data() {
	follow_for 'finished; verified [1-9]' 'Send verified data'
}

test_run_a_verbs_program() {
	follow_for $'\n 65536 +[0-9]+ ' 'Run a verbs program'
}

test_keep_the_device() {
	follow 'Keep the device'
	grep '^dev mrc0 netdev eth0' /etc/mrcctl.conf
}
