# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The libFuzzer targets of selftests/fuzz. They take their sources and flags from
# other parts' build.mk files, so this is included after those.

FUZZ_SECONDS ?= 60

fuzz_c := $(wildcard selftests/fuzz/*.c)
fuzz_out := $(BUILD)/selftests/fuzz
fuzzers := $(fuzz_c:%.c=$(BUILD)/%)
fuzz_objects = $(patsubst %.c,$(fuzz_out)/objects/%.o,$(1))
fuzz_mrcctl_c := selftests/fuzz/mrcctl_file.c
fuzz_transport_c := $(filter-out $(fuzz_mrcctl_c),$(fuzz_c))
fuzz_mrcctl_objects := $(call fuzz_objects,$(fuzz_mrcctl_c) $(mrcctl_config_sources))

fuzz_cflags = $(native_cflags) $(native_kernel_cflags)
$(fuzz_mrcctl_objects): fuzz_cflags = $(mrcctl_cflags)

$(fuzz_out)/objects/%.o: %.c | $(shim_headers)
	@mkdir -p $(@D)
	clang $(fuzz_cflags) $(native_sanitizers) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(fuzz_transport_c:%.c=$(BUILD)/%): $(BUILD)/%: $(call fuzz_objects,%.c $(transport_c))
$(fuzz_out)/mrcctl_file: $(fuzz_mrcctl_objects)

$(fuzzers):
	clang $(native_sanitizers) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(native_libs)

-include $(shell find $(fuzz_out)/objects -name '*.d' 2>/dev/null)

.PHONY: fuzz
fuzz: $(fuzzers)
	@BUILD=$(BUILD) FUZZ_SECONDS=$(FUZZ_SECONDS) selftests/fuzz/fuzz.sh $(TARGETS)

tidy-fuzz: $(shim_headers)
	@clang-tidy --quiet $(fuzz_transport_c) -- $(native_cflags)
	@clang-tidy --quiet $(fuzz_mrcctl_c) -- $(mrcctl_cflags)

TEST_BUILDS += $(fuzzers)
NATIVE_TESTS += selftests/fuzz/fuzz.sh
TIDY_TARGETS += tidy-fuzz
