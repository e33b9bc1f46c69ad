# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The kernel module, built under $(BUILD)/module/$(KVER).

running_kver := $(shell uname -r)
ifneq ($(wildcard /lib/modules/$(running_kver)/build/Makefile),)
KVER ?= $(running_kver)
endif

# Installing on this machine a module for the lab's kernel would help nobody.
ifeq ($(DESTDIR)$(if $(filter install% uninstall%,$(goals)),,building),)
KVER ?= $(running_kver)
endif

ifndef KVER
KVER = $(LAB_KVER)
kernel_ready := $(LAB_KERNEL_READY)
endif
KDIR ?= $(or $(wildcard /lib/modules/$(KVER)/build), \
	     $(if $(kernel_ready)$(filter $(KVER),$(LAB_KVER)),$(LAB_KERNEL)/build), \
	     $(error No headers for Linux $(KVER): install linux-headers-$(KVER) or set KDIR))

MODULE_SOURCES := Kbuild drivers kernel-include
MODULE_DIR = $(BUILD)/module/$(KVER)
MODULE_KO = $(MODULE_DIR)/drivers/infiniband/sw/mrc/rdma_mrc.ko
MODULE_DEST = $(DESTDIR)/lib/modules/$(KVER)/updates/rdma_mrc.ko

# Newer kernels warn of another pahole than theirs even when they will not run it.
without_btf := CONFIG_DEBUG_INFO_BTF_MODULES= PAHOLE_VERSION=0 CONFIG_PAHOLE_VERSION=0

# $(call kbuild,KERNEL_DIR,OUTPUT_DIR,ARGUMENTS). Kbuild before 6.13 writes
# beside the sources, so it is given a tree of links to them.
# BTF is left out if pahole is.
define kbuild
mkdir -p $(2) && find $(2) -type l -delete && \
cp -rs $(abspath $(MODULE_SOURCES)) $(2) && \
$(MAKE) -C $(1) M=$(abspath $(2)) $(if $(shell command -v pahole),,$(without_btf)) $(3) modules
endef

# $(call kbuild_strictly,...): the same, but any output fails. Kbuild only warns
# of kernel-doc faults and of a skipped sparse.
kbuild_strictly = ! { $(call kbuild,$(1),$(2),-s W=1 KCFLAGS=-Werror $(without_btf) $(3)) || \
		  echo "The module does not build"; } 2>&1 | grep .

# Only to see that it builds. Debian's headers choose the compiler.
module-6.1 module-6.12 module-backports module-arm64: module-%: $(SOFT_MRC_CACHE)/linux-%/version
	$(unless_dry)@$(call kbuild_strictly,$(<D)/build,$(BUILD)/lint/$@,$(module_cross_$*))

module_cross_arm64 := ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-

.PHONY: module-6.1 module-6.12 module-backports module-arm64
.PHONY: module install-module uninstall-module

module: | $(kernel_ready)
	$(unless_dry)@$(call kbuild,$(KDIR),$(MODULE_DIR))

install-module: module
	install -D -m 644 $(MODULE_KO) $(MODULE_DEST)
	$(if $(DESTDIR),,depmod $(KVER))

uninstall-module:
	rm -f $(MODULE_DEST)
	$(if $(DESTDIR),,depmod $(KVER))
