# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

BENCH_TOOLS := $(addprefix $(BUILD)/bench/,idle-qps many-regions small-sends write-lists)

TIDY_TARGETS += tidy-bench

bench_cflags = $(USER_CFLAGS) -Irdma-core-provider/include

$(BUILD)/bench/idle-qps: tools/bench/idle_qps.c
$(BUILD)/bench/many-regions: tools/bench/many_regions.c
$(BUILD)/bench/small-sends: tools/bench/small_sends.c $(LIBMRC) $(libmrc_headers)
$(BUILD)/bench/write-lists: tools/bench/write_lists.c
$(BENCH_TOOLS): tools/bench/rc_pair.c tools/bench/rc_pair.h
	@mkdir -p $(@D)
	$(CC) $(bench_cflags) $(LDFLAGS) -o $@ $(filter %.c $(LIBMRC),$^) -libverbs

tidy-bench:
	@clang-tidy --quiet tools/bench/*.c -- $(bench_cflags)

.PHONY: bench bench-chart

bench: lab $(BENCH_TOOLS) $(BUILD)/bin/mrcsim
	@tools/bench/bench --build $(BUILD) $(ROUNDS:%=--rounds %) $(CASES:%='%')

bench-chart:
	@tools/bench/chart $(BUILD)/bench/results.json Documentation/performance.svg
