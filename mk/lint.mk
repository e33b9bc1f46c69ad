# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Style and static checks. Each lint-* target can be run alone.

# $(call sources,PATTERNS): files that git tracks or would, and that exist.
sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard -- $(1)))

netlink_generated := kernel-include/uapi/rdma/mrc_netlink.h \
		     $(addprefix drivers/infiniband/sw/mrc/netlink/netlink_gen.,c h)
kernel_c = $(filter-out $(netlink_generated),$(call sources,'drivers/*.[ch]' 'kernel-include/*.h'))
user_c = $(call sources,'*.[ch]' ':!drivers' ':!kernel-include')
# $(call scripts,INTERPRETER,SUFFIX)
scripts = $(sort $(call sources,'*.$(2)') \
	  $(shell awk 'FNR == 1 { if (/^#!.*$(1)/) print FILENAME; nextfile }' $(call sources,.)))
shell_scripts = $(call scripts,sh$$,sh)
python_scripts = $(call scripts,python3,py)

RUFF := $(or $(shell command -v ruff),$(SOFT_MRC_CACHE)/ruff/ruff)
export RUFF_CACHE_DIR := $(BUILD)/lint/ruff

$(SOFT_MRC_CACHE)/ruff/ruff:
	@mk/fetch.sh ruff

LINTS := lint-spdx lint-format lint-shell lint-python lint-lua lint-layers lint-checkpatch \
	 lint-netlink lint-module lint-tidy
.PHONY: lint format netlink $(LINTS)

lint: $(LINTS)

lint-spdx:
	@! grep -L 'SPDX-License-Identifier: .*GPL-2.0.* OR Linux-OpenIB' \
		$(kernel_c) $(user_c) $(call sources,'*.mk' '*.lua' '*Makefile' '*Kbuild') \
		$(shell_scripts) $(python_scripts) | sed 's/$$/: no SPDX line/' | grep .

lint-format:
	@clang-format --dry-run --Werror $(user_c) </dev/null

lint-shell:
	@shellcheck --external-sources --source-path=SCRIPTDIR $(shell_scripts)

lint-python: $(RUFF)
	@$(RUFF) check --quiet $(python_scripts)
	@$(RUFF) format --quiet --diff $(python_scripts)
	@$(if $(python_scripts),mypy --no-error-summary --cache-dir=$(BUILD)/lint/mypy $(python_scripts))

lint-lua:
	@luacheck --formatter plain $(call sources,'*.lua')

# A source root, then its layers from the top down. Commas join the members of a layer.
lint-layers:
	@mk/lint-layers.py drivers/infiniband/sw/mrc main.c netlink 'lifecycle.[ch]' verbs qp \
		device.h control mem net transport 'debug.h,trace.[ch]' compat
	@mk/lint-layers.py rdma-core-provider ctl api verbs netlink 'include,*.h'

# Without a kernel tree checkpatch cannot check licences, which lint-spdx does, nor tell
# the kernel's own CamelCase, such as struct Qdisc, from ours.
lint-checkpatch: $(CHECKPATCH)
	@printf '%s\n' $(kernel_c) | xargs -n 4 -P $$(nproc) $(CHECKPATCH) \
		--no-tree --strict --quiet --terse --show-types --no-summary --ignore CAMELCASE --file

# The generator's output is committed, as in the kernel, so that building needs no generator.
netlink: $(CHECKPATCH)
	@mk/generate-netlink.sh $(KERNEL_SCRIPTS) .

lint-netlink: $(CHECKPATCH)
	@mk/generate-netlink.sh $(KERNEL_SCRIPTS) $(BUILD)/lint/netlink
	@for file in $(netlink_generated); do diff -u $$file $(BUILD)/lint/netlink/$$file || \
		! echo "$$file is out of date: run \"make netlink\"" || exit; done

lint-module: $(LAB_KERNEL_READY)
	$(unless_dry)@$(call kbuild_strictly,$(LAB_KERNEL)/build,$(BUILD)/lint/module,C=2)

lint-tidy: $(TIDY_TARGETS)

format: $(RUFF)
	@clang-format -i $(user_c)
	@$(RUFF) format --quiet $(python_scripts)
