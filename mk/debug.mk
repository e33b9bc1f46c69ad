# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The lab on a kernel built for finding faults. Each target runs its plain
# namesake with that kernel in place of Debian's.

DEBUG_HEADER := tools/lab/checked-string.h
DEBUG_INPUTS := tools/lab/debug.config $(DEBUG_HEADER) tools/lab/quick-stack.h
COVERAGE := $(BUILD)/coverage

# What "make test-debug-short" runs: the cases in which objects go away while in use, input
# is hostile or allocations fail. Two guests take the programs in turn, so the order
# balances them.
SHORT_DEBUG_TESTS := \
	injection \
	$(addprefix faults:,under_traffic under_reads while_stalled survives_a_flap mid_read \
		lost_ack dead_responder) \
	packets \
	isolation \
	$(addprefix ctl_api:,under_traffic removed_device outlive forked_child late_response \
		destroying_waits broken_path srv6_ev) \
	$(addprefix verbs:,bad_request overrun destroyed fork outlives forged scribbles \
		keeps_changing wild_send flushes reset gather_list iova bad_receive scatter_list srq_ \
		bad_rd_atomic bad_datagram resize) \
	cm:removed mrcdv \
	storage_keys storage_removal:client_device \
	ctl_netlink \
	device:namespace

kernel_source := $(SOFT_MRC_CACHE)/kernel-source
# Known only once the source is fetched, so use these in recipes alone.
debug_options_sum = $(firstword $(shell cat $(DEBUG_INPUTS) mk/debug-kernel.sh | cksum))
debug_kernel = $(SOFT_MRC_CACHE)/debug-kernel-$(file <$(kernel_source)/version)-$(debug_options_sum)
debug_make = $(MAKE) LAB_KERNEL=$(debug_kernel) GCOV_PROFILE=y \
	KCFLAGS='-include $(abspath $(DEBUG_HEADER))'

.PHONY: kernel-debug lab-debug shell-debug test-debug test-debug-short coverage

$(kernel_source)/version:
	@mk/fetch.sh kernel-source

kernel-debug: $(kernel_source)/version
	@mk/debug-kernel.sh $(kernel_source) $(DEBUG_INPUTS) $(debug_kernel)

lab-debug shell-debug: %-debug: kernel-debug
	$(unless_dry)@$(debug_make) $*

# KASAN does the work of slub_debug, which --fast turns off. The kernel passes
# KTAP_SLOWDOWN on to the environment, where it stretches the harnesses' deadlines.
test-debug: kernel-debug
	@rm -rf $(COVERAGE) && mkdir -p $(COVERAGE)/counts
	$(unless_dry)@$(debug_make) test NATIVE_TESTS= \
		VM_TESTS='$(VM_TESTS) $(DEBUG_TESTS)' LAST_TESTS=tools/lab/guest/debug-end.sh \
		TEST_BUILDS='$(filter-out $(NATIVE_TESTS) $(fuzzers),$(TEST_BUILDS))' \
		TEST_TIMEOUT=$(if $(filter file,$(origin TEST_TIMEOUT)),1800,$(TEST_TIMEOUT)) \
		VM_OPTIONS='--fast --writable $(COVERAGE) --append KTAP_SLOWDOWN=5'

test-debug-short:
	+@$(MAKE) test-debug TESTS='$(SHORT_DEBUG_TESTS)'

coverage: $(counted_tests)
	@ls $(COVERAGE)/counts/* >/dev/null 2>&1 || ! echo 'soft-mrc: no counts; run "make test-debug"' >&2
	@find $(counted_out) -name '*.gcda' -delete
	@tools/lab/run-tests --log $(COVERAGE)/native-test.log --timeout $(TEST_TIMEOUT) --native $^
	@mk/coverage.sh $(COVERAGE) $(counted_out)
