#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The first boot after an upgrade from the last release, which had saved a configuration.

# shellcheck source=selftests/lib/ktap.sh
. selftests/lib/ktap.sh

export KTAP_WAIT=300
SAVED=tools/mrcctl/tests/version-1.conf

test_the_saved_configuration_comes_back() {
	local netdev

	cmp "$SAVED" /etc/mrcctl.conf
	for netdev in d0 d1 'd"2'; do
		ip link add "$netdev" up type dummy
	done
	wait_until systemctl is-active mrcctl
	# That setting is new.
	assert_eq "$(mrcctl save | sed 's/ bursts auto//')" "$(<"$SAVED")"
}

echo '<4>lab: start' >/dev/kmsg
ktap_main
