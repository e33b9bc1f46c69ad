# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The test that makes the kernel's allocations fail, which needs the debug kernel.

$(call guest_program,injection/injection,selftests/injection/*.c $(guest_netlink_c))

$(call guest_objects,selftests/injection/*.c): GUEST_CFLAGS += $(guest_netlink_cflags)

DEBUG_TESTS += $(BUILD)/selftests/injection/injection
