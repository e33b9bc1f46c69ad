# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

$(call guest_program,storage/storage_keys,selftests/storage/*.c)

VM_TESTS += $(BUILD)/selftests/storage/storage_keys
# It boots its own pair of guests, and needs modules that the debug kernel lacks.
NATIVE_TESTS += selftests/storage/storage_hosts.sh
