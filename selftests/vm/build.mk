# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Tests that run in the guest: every script here, and one program for each
# directory in VERBS_SUITES, which support/ gives its main().

VERBS_SUITES := verbs faults packets isolation capacity
VERBS_CFLAGS = $(USER_CFLAGS) -D_GNU_SOURCE -Iselftests/lib -Iselftests/vm/support \
	       -Ikernel-include/uapi

verbs_out := $(BUILD)/selftests/vm
verbs_programs := $(VERBS_SUITES:%=$(verbs_out)/%)
verbs_sources = selftests/lib/ktap.c $(wildcard $(patsubst %,selftests/vm/%/*.c,support $(1)))
verbs_objects = $(patsubst selftests/%.c,$(verbs_out)/obj/%.o,$(call verbs_sources,$(1)))

TEST_BUILDS += $(verbs_programs)
VM_TESTS += $(filter-out %/capacity,$(verbs_programs)) $(wildcard selftests/vm/*.sh)
TIDY_TARGETS += tidy-verbs-tests

$(verbs_out)/obj/%.o: selftests/%.c
	@mkdir -p $(@D)
	$(CC) $(VERBS_CFLAGS) -MMD -MP -c -o $@ $<

$(foreach suite,$(VERBS_SUITES),$(eval $(verbs_out)/$(suite): $(call verbs_objects,$(suite))))
$(verbs_programs):
	$(CC) $(LDFLAGS) -o $@ $^ -libverbs -lz -pthread

-include $(patsubst %.o,%.d,$(call verbs_objects,$(VERBS_SUITES)))

# Filling a device takes too long for every run.
.PHONY: test-capacity
test-capacity:
	+@$(MAKE) test NATIVE_TESTS= VM_TESTS=$(verbs_out)/capacity TEST_BUILDS= TEST_TIMEOUT=3600 \
		VM_OPTIONS=--fast

tidy-verbs-tests:
	printf '%s\n' $(call verbs_sources,$(VERBS_SUITES)) | \
		xargs -P $$(nproc) -I{} clang-tidy --quiet {} -- $(VERBS_CFLAGS)
