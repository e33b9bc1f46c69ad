# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# One non-recursive build: each part of the tree adds to the lists below from
# its own build.mk. Documentation/building.md describes the contract.

BUILD ?= build
PREFIX ?= /usr
# Debian has lib/TRIPLET. Other systems have lib or lib64, and no triplet.
LIBDIR ?= $(abspath $(PREFIX)/lib/$(or $(MULTIARCH),$(shell $(CC) -print-multi-os-directory)))
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/soft-mrc
CFLAGS ?= -O2 -g

MULTIARCH = $(shell $(CC) -print-multiarch)
USER_CFLAGS = -std=gnu11 -Wall -Wextra -Werror $(CPPFLAGS) $(CFLAGS)
LIBMRC := $(BUILD)/lib/libmrc.so.1

export SOFT_MRC_CACHE := $(abspath $(CACHE))

ALL :=
TEST_BUILDS :=
INSTALL_TARGETS :=
UNINSTALL_TARGETS :=
NATIVE_TESTS :=
VM_TESTS :=
DEBUG_TESTS :=
LONG_TESTS :=
TIDY_TARGETS :=

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

include mk/deps.mk
include mk/rdma-core.mk
include mk/module.mk
include selftests/build.mk
include $(wildcard rdma-core-provider/build.mk examples/build.mk \
		   tools/*/build.mk selftests/*/build.mk)
include mk/fuzz.mk
include mk/lint.mk
include mk/debug.mk
include mk/deb.mk
include mk/test.mk

.PHONY: all userspace install install-userspace uninstall clean help
.PHONY: $(INSTALL_TARGETS) $(UNINSTALL_TARGETS) $(TIDY_TARGETS)

all: module userspace
userspace: $(ALL)
install: install-module install-userspace
install-userspace: $(INSTALL_TARGETS)
uninstall: uninstall-module $(UNINSTALL_TARGETS)

clean:
	rm -rf $(BUILD)

define HELP
Targets:
  all        build the module, the provider and the tools (default)
  module     build only the module, for KVER
  module-6.1 check that it builds cleanly for 6.1; also -6.12, -backports, -arm64
  install    install under DESTDIR and PREFIX; uninstall undoes it
  deb        build Debian packages in $(DEB_DIR)
  demo       move verified data over a fabric in a VM while a path fails
  demo-mpi   run Open MPI on four hosts in a VM while a spine dies
  lab        prepare the guest for tools/lab/vm
  shell      open a shell in a VM with a ready fabric
  test       run the native and VM tests; TESTS='name ...' picks some
  test-debug run the VM tests on a kernel with KASAN, lockdep and kmemleak
  test-debug-short  the part of test-debug that CI runs
  coverage   print the share of the module's lines that test-debug ran
  test-capacity  fill a device to each of its limits, in a VM
  test-newest-verbs  run the provider's tests on the newest rdma-core
  soak       run verified traffic through random faults for SOAK_SECONDS
  trial      do as a new user would, on a clean Debian 13; STEPS='name ...' picks some
  fuzz       run each fuzzer for FUZZ_SECONDS; TARGETS='name ...' picks some
  bench      measure against the targets, Soft-RoCE and TCP; CASES='name ...' picks some
  bench-chart draw the last results for Documentation/performance.md
  lint       run every style and static check
  netlink    generate the netlink header, policies and operations from the spec
  format     lay out user-space C and Python as lint expects
  clean      remove $(BUILD)/; downloads stay in $(CACHE)

Variables: BUILD, CACHE, DESTDIR, PREFIX, LIBDIR, KVER, KDIR, LINUX, RDMA_CORE, VERBS_PREFIX
endef

help:
	@: $(info $(HELP))
