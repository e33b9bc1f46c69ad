# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

mrcperf_tests := $(BUILD)/selftests/mrcperf
mrcperf_test_cflags = $(mrcperf_cflags) -Itools/mrcperf -Iselftests/lib

$(mrcperf_tests)/faults.so: selftests/mrcperf/faults.c
	@mkdir -p $(@D)
	$(CC) $(mrcperf_test_cflags) $(LDFLAGS) -fPIC -shared -o $@ $< -ldl

$(BUILD)/bin/mrcperf_numbers: selftests/mrcperf/numbers.c selftests/lib/ktap.c \
		$(patsubst %,$(BUILD)/tools/mrcperf/%.o,histogram meter pattern util)
	@mkdir -p $(@D)
	$(CC) $(mrcperf_test_cflags) $(LDFLAGS) -o $@ $^

tidy-mrcperf-tests:
	@clang-tidy --quiet $(wildcard selftests/mrcperf/*.c) -- $(mrcperf_test_cflags)

TEST_BUILDS += $(MRCPERF) $(mrcperf_tests)/faults.so $(BUILD)/bin/mrcperf_numbers
NATIVE_TESTS += $(BUILD)/bin/mrcperf_numbers selftests/mrcperf/mrcperf_options.sh
TIDY_TARGETS += tidy-mrcperf-tests
