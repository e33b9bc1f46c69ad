# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The conformance suite of mrc.h, and the ways of linking to it. The scripts here run them.

api_out := $(BUILD)/selftests/api
api_old_names := -Dmrc_attr=mrc_device_attr

$(call guest_program,api/conformance,selftests/api/suite/*.c)
$(call guest_program,api/shim,selftests/api/callers/shim.c)
$(foreach name,libmrc lib_mrc libnv_mrc, \
	$(call guest_program,api/linked-$(name),selftests/api/callers/linked.c))

$(call guest_objects,selftests/api/callers/linked.c): GUEST_CFLAGS += $(api_old_names)

# Each name is linked as the programs that use it do.
$(api_out)/linked-libmrc: guest_libmrc := -rdynamic -L$(BUILD)/lib -lmrc
$(api_out)/linked-libnv_mrc: guest_libmrc := -rdynamic -L$(BUILD)/lib -lnv_mrc
$(api_out)/linked-lib_mrc: guest_libmrc := -rdynamic $(BUILD)/lib/lib_mrc.so \
	-Wl,-rpath,$(abspath $(BUILD)/lib)
$(api_out)/shim: guest_libmrc := -rdynamic -ldl
