# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

IDLE_QPS := $(BUILD)/bench/idle-qps

TIDY_TARGETS += tidy-bench

$(IDLE_QPS): tools/bench/idle_qps.c
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $< -libverbs

tidy-bench:
	@clang-tidy --quiet tools/bench/idle_qps.c -- $(USER_CFLAGS)

.PHONY: bench bench-chart

bench: lab $(IDLE_QPS) $(BUILD)/bin/mrcsim
	@tools/bench/bench --build $(BUILD) $(ROUNDS:%=--rounds %) $(CASES:%='%')

bench-chart:
	@tools/bench/chart $(BUILD)/bench/results.json Documentation/performance.svg
