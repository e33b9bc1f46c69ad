# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The tests that run in the guest. Two kinds need no listing:
#
# - The C files of a folder without a build.mk are one program, named after the folder.
# - A script that starts with "#!" runs in the guest, unless it is in NATIVE_TESTS,
#   DEBUG_TESTS or LONG_TESTS.
#
# Each program takes what it needs from lib/guest/, main() included.

GUEST_CFLAGS = $(USER_CFLAGS) -D_GNU_SOURCE -pthread -Iselftests/lib -Iselftests/lib/guest \
	       -Irdma-core-provider/include -Ikernel-include/uapi
GUEST_LIB := $(BUILD)/selftests/libguest.a

guest_objects = $(patsubst %.c,$(BUILD)/selftests/obj/%.o,$(wildcard $(1)))
guest_lib_c := selftests/lib/ktap.c $(wildcard selftests/lib/guest/*.c)
guest_c := $(guest_lib_c)
guest_libmrc := $(LIBMRC)

$(BUILD)/selftests/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) -MMD -MP -c -o $@ $<

-include $(shell find $(BUILD)/selftests/obj -name '*.d' 2>/dev/null)

$(GUEST_LIB): $(call guest_objects,$(guest_lib_c))
	@rm -f $@
	$(AR) rcs $@ $^

# $(call guest_program,PROGRAM,SOURCES) builds $(BUILD)/selftests/PROGRAM. With --as-needed,
# a program that calls only verbs meets the provider as any other does: through libibverbs.
guest_program = $(eval $(guest_program_rules))
define guest_program_rules
$(BUILD)/selftests/$(1): $(call guest_objects,$(2)) $(GUEST_LIB) $(LIBMRC)
	@mkdir -p $$(@D)
	$$(CC) $$(LDFLAGS) -o $$@ $$(filter %.o %.a,$$^) -Wl,--as-needed $$(guest_libmrc) \
		-lrdmacm -libverbs -lmnl -lz -pthread
guest_c += $(filter selftests/%,$(wildcard $(2)))
TEST_BUILDS += $(BUILD)/selftests/$(1)
endef

# mk/fuzz.mk builds the fuzzers.
guest_suites := $(patsubst selftests/%/,%,$(filter-out selftests/lib/ selftests/fuzz/ \
	$(dir $(wildcard selftests/*/build.mk)),$(sort $(dir $(wildcard selftests/*/*.c)))))
$(foreach suite,$(guest_suites),$(call guest_program,$(suite)/$(suite),selftests/$(suite)/*.c))

GUEST_TESTS := $(foreach suite,$(guest_suites),$(BUILD)/selftests/$(suite)/$(suite)) \
	$(shell awk 'FNR == 1 { if (/^.!/) print FILENAME; nextfile }' selftests/*/*.sh)

capacity := $(BUILD)/selftests/capacity/capacity

.PHONY: test-capacity
test-capacity:
	+@$(MAKE) test NATIVE_TESTS= VM_TESTS=$(capacity) TEST_BUILDS= TEST_TIMEOUT=3600 \
		VM_OPTIONS=--fast

tidy-guest-tests:
	@printf '%s\n' $(sort $(guest_c)) | xargs -P $$(nproc) -I{} \
		clang-tidy --quiet {} -- $(GUEST_CFLAGS) $(guest_netlink_cflags) $(api_old_names)

LONG_TESTS += $(capacity)
TIDY_TARGETS += tidy-guest-tests
