#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Ends every test run: nothing that the tests did may still hold the module.

# shellcheck source=selftests/lib/ktap.sh
. "$LAB/../../selftests/lib/ktap.sh"

test_module_unloads() {
	modprobe rdma_mrc
	# Devices of dead namespaces go in the background.
	wait_until rmmod rdma_mrc
}

ktap_main "$@"
