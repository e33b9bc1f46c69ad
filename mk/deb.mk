# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Debian packages. debhelper writes into the tree that it builds, so it gets a copy.

DEB_DIR := $(BUILD)/deb

deb_sources := CHANGELOG.md Makefile Kbuild Documentation debian drivers examples kernel-include \
	       mk rdma-core-provider selftests tools

.PHONY: deb

deb: $(RDMA_CORE_READY)
	@rm -rf $(DEB_DIR) && mkdir -p $(DEB_DIR)/source
	@cp -r $(deb_sources) $(DEB_DIR)/source
	cd $(DEB_DIR)/source && env -u MAKEFLAGS -u BUILD -u DESTDIR -u LIBDIR \
		RDMA_CORE=$(abspath $(RDMA_CORE)) DEB_BUILD_OPTIONS="noautodbgsym $$DEB_BUILD_OPTIONS" \
		dpkg-buildpackage --build=binary --no-sign
	@rm -r $(DEB_DIR)/source
	@ls $(DEB_DIR)/*.deb
