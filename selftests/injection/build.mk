# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The test that makes the kernel's allocations fail, which needs the debug kernel.

injection := $(BUILD)/selftests/injection/injection
injection_sources := $(wildcard selftests/injection/*.c)
injection_support := selftests/lib/ktap.c selftests/lib/guest/lab.c selftests/lib/guest/main.c \
	selftests/lib/guest/counters.c selftests/api/ends.c rdma-core-provider/ctl/netlink.c \
	selftests/controller/support/controller.c
injection_objects := $(patsubst %.c,$(dir $(injection))obj/%.o, \
	$(injection_sources) $(injection_support))
injection_cflags = $(USER_CFLAGS) -D_GNU_SOURCE -Iselftests/lib -Iselftests/lib/guest \
	-Iselftests/api -Iselftests/controller/support -Irdma-core-provider/include \
	-Ikernel-include/uapi -Irdma-core-provider/ctl

$(dir $(injection))obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(injection_cflags) -MMD -MP -c -o $@ $<

-include $(injection_objects:.o=.d)

$(injection): $(injection_objects) $(LIBMRC)
	$(CC) $(LDFLAGS) -o $@ $^ -libverbs -lmnl -pthread

tidy-injection:
	@printf '%s\n' $(injection_sources) | xargs -P $$(nproc) -I{} \
		clang-tidy --quiet {} -- $(injection_cflags)

DEBUG_TESTS += $(injection)
TIDY_TARGETS += tidy-injection
