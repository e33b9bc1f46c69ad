# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The kernel module, built under $(BUILD)/module/$(KVER).

running_kver := $(shell uname -r)
ifneq ($(wildcard /lib/modules/$(running_kver)/build/Makefile),)
KVER ?= $(running_kver)
endif

ifndef KVER
KVER = $(LAB_KVER)
kernel_ready := $(LAB_KERNEL_READY)
endif
KDIR ?= $(or $(wildcard /lib/modules/$(KVER)/build), \
	     $(if $(filter $(KVER),$(LAB_KVER)),$(LAB_KERNEL)/build), \
	     $(error No headers for Linux $(KVER): install linux-headers-$(KVER) or set KDIR))

MODULE_SOURCES := $(wildcard Kbuild drivers kernel-include)
MODULE_DIR = $(BUILD)/module/$(KVER)
MODULE_KO = $(MODULE_DIR)/drivers/infiniband/sw/mrc/rdma_mrc.ko
MODULE_DEST = $(DESTDIR)/lib/modules/$(KVER)/updates/rdma_mrc.ko

# $(call kbuild,KERNEL_DIR,OUTPUT_DIR,ARGUMENTS). Kbuild before 6.13 writes
# beside the sources, so it is given a tree of links to them.
# BTF is left out if pahole is.
define kbuild
mkdir -p $(2) && find $(2) -type l -delete && \
cp -rs $(abspath $(MODULE_SOURCES)) $(2) && \
$(MAKE) -C $(1) M=$(abspath $(2)) \
	$(if $(shell command -v pahole),,CONFIG_DEBUG_INFO_BTF_MODULES=) $(3) modules
endef

.PHONY: module install-module uninstall-module

ifneq ($(wildcard Kbuild),)
module: | $(kernel_ready)
	+@$(call kbuild,$(KDIR),$(MODULE_DIR))

install-module: module
	install -D -m 644 $(MODULE_KO) $(MODULE_DEST)
	$(if $(DESTDIR),,depmod $(KVER))
endif

uninstall-module:
	rm -f $(MODULE_DEST)
	$(if $(DESTDIR),,depmod $(KVER))
