# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

.PHONY: trial

trial:
	@tools/trial/trial $(abspath $(BUILD))/trial $(LINUX) $(STEPS)
