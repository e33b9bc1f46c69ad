# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# What the build needs from outside the tree.

# The lab's kernel: 6.1, 6.12 or backports.
LINUX := 6.12

# Packages are installed while make parses, because build.mk files may run
# pkg-config and the compiler as they are read.
goals := $(or $(MAKECMDGOALS),all)
working_goals := $(filter-out clean help uninstall,$(goals))
debug_goals := %-debug test-debug-short
package_groups := build \
		  $(if $(filter lab trial test test-capacity test-newest-verbs soak fuzz demo demo-mpi bench shell $(debug_goals),$(goals)),lab) \
		  $(if $(filter 6.1 module-6.1,$(LINUX) $(goals)),linux-6.1) \
		  $(if $(filter module-arm64,$(goals)),arm64) \
		  $(filter deb trial,$(goals)) \
		  $(if $(filter bench,$(goals)),bench) \
		  $(if $(filter lint% format netlink,$(goals)),lint) \
		  $(if $(filter $(debug_goals),$(goals)),debug) \
		  $(if $(filter ci-packages,$(goals)),lab linux-6.1 arm64 debug lint)

# -n, -q and -t all ask make to run no recipe.
short_options := $(filter-out -%,$(firstword $(MAKEFLAGS)))
dry_run := $(strip $(foreach option,n q t,$(findstring $(option),$(short_options))))
# In place of "+" before a make that needs a fetched kernel, which a dry run may not have.
unless_dry := $(if $(dry_run),,+)

ifeq ($(dry_run)$(MAKELEVEL)$(if $(working_goals),,idle),0)
$(shell SOFT_MRC_CACHE='$(SOFT_MRC_CACHE)' mk/install-packages.sh $(package_groups) >&2)
ifneq ($(.SHELLSTATUS),0)
$(error Cannot install the packages listed above)
endif
endif

# For .ci/run, whose makes would otherwise run apt at the same time.
.PHONY: ci-packages
ci-packages:
	@:

LAB_KERNEL := $(SOFT_MRC_CACHE)/linux-$(LINUX)
LAB_KERNEL_READY := $(LAB_KERNEL)/version
# Known only once the kernel is fetched, so use it in recipes alone.
LAB_KVER = $(shell cat $(LAB_KERNEL_READY) 2>/dev/null)
KERNEL_SCRIPTS := $(SOFT_MRC_CACHE)/kernel-scripts
CHECKPATCH := $(KERNEL_SCRIPTS)/scripts/checkpatch.pl

.PRECIOUS: $(SOFT_MRC_CACHE)/linux-%/version
$(SOFT_MRC_CACHE)/linux-%/version:
	@mk/fetch.sh linux-$*

$(CHECKPATCH): | $(LAB_KERNEL_READY)
	@mk/fetch.sh kernel-source
	@mk/fetch.sh kernel-scripts
