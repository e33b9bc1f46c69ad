# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

metrics_programs := $(BUILD)/selftests/metrics/programs

$(call guest_program,metrics/hold_qps,selftests/metrics/hold_qps.c)

# The link dangles, and so is made again, if the cache has been cleared.
$(metrics_programs):
	@mk/unpack-packages.sh promtool prometheus-node-exporter
	@mkdir -p $(@D) && ln -sfn $(SOFT_MRC_CACHE)/programs $@

TEST_BUILDS += $(metrics_programs)
