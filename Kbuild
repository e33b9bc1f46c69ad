# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
subdir-ccflags-y += -I$(src)/kernel-include

obj-m += drivers/infiniband/sw/mrc/
