# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Guest tests that need no listing. Included after each subject's own build.mk.
#
# - The C files of a folder without a build.mk are one program, named after the
#   folder and linked with lib/guest/, which has main().
# - A script that starts with "#!" runs in the guest, unless it is in
#   NATIVE_TESTS or LONG_TESTS.

GUEST_CFLAGS = $(USER_CFLAGS) -D_GNU_SOURCE -Iselftests/lib -Iselftests/lib/guest \
	       -Ikernel-include/uapi

guest_out := $(BUILD)/selftests
guest_suites := $(notdir $(patsubst %/,%,$(filter-out selftests/lib/ selftests/fuzz/ \
	$(dir $(wildcard selftests/*/build.mk)),$(sort $(dir $(wildcard selftests/*/*.c))))))
guest_programs := $(foreach suite,$(guest_suites),$(guest_out)/$(suite)/$(suite))
guest_scripts := $(shell awk 'FNR == 1 { if (/^.!/) print FILENAME; nextfile }' selftests/*/*.sh)
guest_sources = selftests/lib/ktap.c $(wildcard $(patsubst %,selftests/%/*.c,lib/guest $(1)))
guest_objects = $(patsubst selftests/%.c,$(guest_out)/obj/%.o,$(call guest_sources,$(1)))

LONG_TESTS += $(guest_out)/capacity/capacity
TEST_BUILDS += $(guest_programs)
VM_TESTS += $(filter-out $(NATIVE_TESTS) $(LONG_TESTS),$(guest_programs) $(guest_scripts))
TIDY_TARGETS += tidy-guest-tests

$(guest_out)/obj/%.o: selftests/%.c
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) -MMD -MP -c -o $@ $<

$(foreach suite,$(guest_suites),$(eval $(guest_out)/$(suite)/$(suite): $(call guest_objects,$(suite))))
$(guest_programs):
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ -libverbs -lz -pthread

-include $(patsubst %.o,%.d,$(call guest_objects,$(guest_suites)))

.PHONY: test-capacity
test-capacity:
	+@$(MAKE) test NATIVE_TESTS= VM_TESTS=$(guest_out)/capacity/capacity TEST_BUILDS= \
		TEST_TIMEOUT=3600 VM_OPTIONS=--fast

tidy-guest-tests:
	@printf '%s\n' $(call guest_sources,$(guest_suites)) | \
		xargs -P $$(nproc) -I{} clang-tidy --quiet {} -- $(GUEST_CFLAGS)
