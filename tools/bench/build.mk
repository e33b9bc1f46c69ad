# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

ROUNDS ?= 3

.PHONY: bench

# The simulator's tables come first, unless cases are named.
bench: $(if $(CASES),,bench-sim)

bench: lab
	@mkdir -p $(BUILD)/bench && rm -f $(BUILD)/bench/results.json
	@$(LAB_VM) --fast --timeout $$(($(ROUNDS) * 900)) --writable $(BUILD)/bench \
		tools/bench/bench --rounds $(ROUNDS) --json $(BUILD)/bench/results.json \
		$(foreach case,$(CASES),'$(case)')
