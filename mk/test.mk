# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Included last, when every part has named its tests.

TEST_TIMEOUT ?= 600
GUESTS ?= $(if $(filter 1,$(shell nproc)),1,2)

VM_TESTS += $(filter-out $(NATIVE_TESTS) $(DEBUG_TESTS) $(LONG_TESTS),$(GUEST_TESTS))

.PHONY: test test-builds

# After lab, whose own make would otherwise build the same files at once.
test: lab
	@$(MAKE) -s test-builds
	@BUILD=$(abspath $(BUILD)) PYTHONUNBUFFERED=1 tools/lab/run-tests --log $(BUILD)/test.log \
		--timeout $(TEST_TIMEOUT) $(if $(V),--verbose) --vm-options='$(VM_OPTIONS)' \
		--native $(NATIVE_TESTS) --vm $(VM_TESTS) --last $(LAST_TESTS) --guests $(GUESTS) \
		--only $(TESTS)

test-builds: $(TEST_BUILDS) $(NATIVE_TESTS) $(VM_TESTS)
