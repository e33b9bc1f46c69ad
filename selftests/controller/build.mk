# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The controller's tests in the guest: a program for each directory but support/.
# ctl_api sees only the public headers.

controller_dir := selftests/controller
controller_out := $(BUILD)/$(controller_dir)
controller_programs := $(controller_out)/ctl_api $(controller_out)/ctl_netlink
controller_sources := $(wildcard $(controller_dir)/*/*.c)
controller_cflags = $(USER_CFLAGS) -D_GNU_SOURCE -Iselftests/lib -Iselftests/lib/guest \
	-Iselftests/api -I$(controller_dir)/support -Irdma-core-provider/include
controller_netlink_cflags := -Ikernel-include/uapi -Irdma-core-provider/ctl

# $(call controller_objects,DIRECTORY,OTHER_SOURCES)
controller_objects = $(patsubst %.c,$(controller_out)/obj/%.o,selftests/lib/ktap.c $(2) \
	selftests/lib/guest/lab.c selftests/lib/guest/main.c selftests/api/ends.c \
	$(wildcard $(patsubst %,$(controller_dir)/%/*.c,support $(1))))
controller_api_objects := $(call controller_objects,ctl_api)
controller_netlink_objects := $(call controller_objects,ctl_netlink,rdma-core-provider/ctl/netlink.c)

$(filter-out $(controller_api_objects),$(controller_netlink_objects)): \
	controller_cflags += $(controller_netlink_cflags)

$(controller_out)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(controller_cflags) -MMD -MP -c -o $@ $<

-include $(patsubst %.o,%.d,$(controller_api_objects) $(controller_netlink_objects))

$(controller_out)/ctl_api: $(controller_api_objects)
$(controller_out)/ctl_netlink: $(controller_netlink_objects)
$(controller_programs): $(LIBMRC)
	$(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LIBMRC) -libverbs -lmnl -pthread

tidy-controller-tests:
	@printf '%s\n' $(controller_sources) | xargs -P $$(nproc) -I{} \
		clang-tidy --quiet {} -- $(controller_cflags) $(controller_netlink_cflags)

TEST_BUILDS += $(controller_programs)
VM_TESTS += $(controller_programs)
TIDY_TARGETS += tidy-controller-tests
