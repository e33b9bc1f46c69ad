# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The libibverbs to build for, and the source tree that has its private headers.

ifdef VERBS_PREFIX
export PKG_CONFIG_PATH := $(VERBS_PREFIX)/lib/pkgconfig
override CPPFLAGS += -isystem $(VERBS_PREFIX)/include
override LDFLAGS += -L$(VERBS_PREFIX)/lib -Wl,-rpath,$(VERBS_PREFIX)/lib
VERBS_CONFIG_DIR ?= $(VERBS_PREFIX)/etc/libibverbs.d
endif

# The tree is unpacked under BUILD so that "sudo make install" finds it again.
RDMA_CORE ?= $(BUILD)/rdma-core
RDMA_CORE_READY := $(BUILD)/rdma-core$(subst /,-,$(RDMA_CORE:$(BUILD)/rdma-core=)).ready

$(RDMA_CORE_READY):
ifeq ($(RDMA_CORE),$(BUILD)/rdma-core)
	@mk/fetch.sh rdma-core
	@mkdir -p $(RDMA_CORE)
	tar -xf $(SOFT_MRC_CACHE)/rdma-core/source.tar.gz -C $(RDMA_CORE) --strip-components=1
endif
	@mk/check-verbs-abi.sh $(RDMA_CORE)
	@mkdir -p $(@D) && touch $@

newest_verbs := $(SOFT_MRC_CACHE)/rdma-core-newest
PROVIDER_TESTS := abi_c abi_cxx verbs api api_callers example ctl_api cm mrcdv mrcperf

.PHONY: test-newest-verbs
test-newest-verbs:
	@mk/fetch.sh rdma-core-newest
	$(unless_dry)@$(MAKE) test BUILD=$(BUILD)/newest-verbs TESTS='$(or $(TESTS),$(PROVIDER_TESTS))' \
		RDMA_CORE=$(newest_verbs)/source VERBS_PREFIX=$(newest_verbs).env
