# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The module's transport, compiled for user space: under sanitizers for the
# tests, optimised for the simulator, and with counters for "make coverage".

native := selftests/transport
native_out := $(BUILD)/$(native)
transport := drivers/infiniband/sw/mrc/transport

transport_c := $(wildcard $(transport)/*.c $(transport)/cc/*.c)
sim_c := $(wildcard $(native)/sim/*.c)
mrcsim_c := $(wildcard $(native)/mrcsim/*.c)
native_test_c := $(wildcard $(native)/*_test.c)
native_helper_c := $(filter-out $(native_test_c),$(wildcard $(native)/*.c))

shim_headers := $(addprefix $(native_out)/include/,$(sort $(shell \
	sed -n 's/^.include <\(linux\/.*\)>/\1/p' $(transport)/*.[ch] $(transport)/cc/*.[ch])))
native_cflags = $(USER_CFLAGS) -fno-strict-aliasing -Ikernel-include \
	-I$(native_out)/include -I$(native) -I$(transport) \
	-Iselftests/lib -DEV_EXPANSIONS='"$(abspath $(native)/ev-expansion.tsv)"' \
	-DWIRE_VECTORS='"$(abspath $(native)/wire-vectors.tsv)"' \
	-DEXTENSION_VECTORS='"$(abspath $(native)/extension-vectors.tsv)"'
# The kernel builds with these warnings off.
native_kernel_cflags = $(if $(filter $(transport)/%,$<),-Wno-unused-parameter -Wno-sign-compare)
native_sanitizers := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
native_libs := -lz -lm

native_checked = $(patsubst %.c,$(native_out)/checked/%.o,$(1))
native_fast = $(patsubst %.c,$(native_out)/fast/%.o,$(1))
native_tests := $(patsubst %.c,$(BUILD)/%,$(native_test_c))
counted_out := $(native_out)/counted
counted_tests := $(patsubst $(native)/%.c,$(counted_out)/%,$(native_test_c))
MRCSIM := $(BUILD)/bin/mrcsim

$(shim_headers):
	@mkdir -p $(@D) && echo '#include "shim/kernel.h"' >$@

$(native_out)/checked/%.o: %.c | $(shim_headers)
	@mkdir -p $(@D)
	$(CC) $(native_cflags) $(native_kernel_cflags) $(native_sanitizers) -MMD -MP -c -o $@ $<

$(native_out)/fast/%.o: %.c | $(shim_headers)
	@mkdir -p $(@D)
	$(CC) $(native_cflags) $(native_kernel_cflags) -O2 -MMD -MP -c -o $@ $<

$(counted_out)/%.o: %.c | $(shim_headers)
	@mkdir -p $(@D)
	$(CC) $(native_cflags) $(native_kernel_cflags) -O1 --coverage -MMD -MP -c -o $@ $<

$(counted_tests): $(counted_out)/%: $(native_out)/fast/$(native)/%.o \
		$(transport_c:%.c=$(counted_out)/%.o) \
		$(call native_fast,$(sim_c) $(native_helper_c) selftests/lib/ktap.c)
	$(CC) --coverage $(LDFLAGS) -o $@ $^ $(native_libs)

$(native_tests): $(BUILD)/%: $(native_out)/checked/%.o \
		$(call native_checked,$(transport_c) $(sim_c) $(native_helper_c) selftests/lib/ktap.c)
	$(CC) $(native_sanitizers) $(LDFLAGS) -o $@ $^ $(native_libs)

$(MRCSIM): $(call native_fast,$(transport_c) $(sim_c) $(mrcsim_c))
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(native_libs)

-include $(shell find $(native_out) -name '*.d' 2>/dev/null)

tidy-native: $(shim_headers)
	@printf '%s\n' $(sim_c) $(mrcsim_c) $(native_test_c) $(native_helper_c) | \
		xargs -P $$(nproc) -I {} clang-tidy --quiet {} -- $(native_cflags)

TEST_BUILDS += $(native_tests) $(MRCSIM)
NATIVE_TESTS += $(native_tests)
TIDY_TARGETS += tidy-native
