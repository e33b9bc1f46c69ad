# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# ctl_api uses only the public headers. ctl_netlink borrows libmrc's netlink code.

guest_netlink_c := rdma-core-provider/netlink/netlink.c
guest_netlink_cflags := -I$(dir $(guest_netlink_c))

$(call guest_program,controller/ctl_api,selftests/controller/ctl_api/*.c)
$(call guest_program,controller/ctl_netlink,selftests/controller/ctl_netlink/*.c $(guest_netlink_c))

$(call guest_objects,selftests/controller/ctl_netlink/*.c): GUEST_CFLAGS += $(guest_netlink_cflags)

VM_TESTS += $(addprefix $(BUILD)/selftests/controller/,ctl_api ctl_netlink)
