# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# libmrc: the libibverbs provider and the MRC API in one shared object.

INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
# Where the installed libibverbs looks, whatever PREFIX is.
VERBS_PROVIDER_DIR ?= $(shell pkg-config --variable=libdir libibverbs)/libibverbs
VERBS_CONFIG_DIR ?= /etc/libibverbs.d

libmrc_dir := rdma-core-provider
libmrc_out := $(BUILD)/$(libmrc_dir)
libmrc_sources := $(wildcard $(libmrc_dir)/*/*.c)
libmrc_objects := $(libmrc_sources:%.c=$(BUILD)/%.o)
libmrc_headers := $(wildcard $(libmrc_dir)/include/*.h)
libmrc_pages := $(wildcard $(libmrc_dir)/man/*.[37])
# The names that programs written for MRC NICs link against.
libmrc_aliases := libmrc.so lib_mrc.so libnv_mrc.so

# Known only once the tree is unpacked, so use these in recipes alone.
verbs_abi = $(shell sed -n 's/^set(IBVERBS_PABI_VERSION "\(.*\)")/\1/p' $(RDMA_CORE)/CMakeLists.txt)
libmrc_provider = libmrc-rdmav$(verbs_abi).so

# rdma-core's headers, laid out as its own build would publish them.
verbs_include := $(libmrc_out)/verbs-include
libmrc_cflags = $(USER_CFLAGS) -D_GNU_SOURCE -DIBVERBS_PABI_VERSION=$(verbs_abi) \
	-I$(libmrc_dir) -I$(libmrc_dir)/include -Ikernel-include/uapi -isystem $(verbs_include)

$(verbs_include)/ready: $(RDMA_CORE_READY)
	@rm -rf $(@D) && mkdir -p $(@D)/infiniband $(@D)/kernel-abi
	@cp -r $(addprefix $(RDMA_CORE)/,ccan util kernel-headers/rdma) $(@D)
	@cp $(RDMA_CORE)/libibverbs/*.h $(@D)/rdma/ib_user_ioctl_verbs.h $(@D)/infiniband
	python3 $(RDMA_CORE)/buildlib/make_abi_structs.py \
		$(@D)/rdma/ib_user_verbs.h $(@D)/kernel-abi/ib_user_verbs.h
	@touch $@

$(libmrc_objects): $(BUILD)/%.o: %.c $(verbs_include)/ready
	@mkdir -p $(@D)
	$(CC) $(libmrc_cflags) -fPIC -fno-semantic-interposition -MMD -MP -c -o $@ $<

-include $(libmrc_objects:.o=.d)

# nodelete: libibverbs keeps pointers into a provider and has no way to drop one.
$(LIBMRC): $(libmrc_objects) $(libmrc_dir)/libmrc.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(libmrc_objects) -libverbs -lmnl -pthread \
		-Wl,-soname,$(@F),--version-script=$(libmrc_dir)/libmrc.map,-z,defs,-z,nodelete
	@for name in $(libmrc_aliases) $(libmrc_provider); do ln -sf $(@F) $(@D)/$$name; done

# $(call libmrc_pc,LIBDIR,INCLUDEDIR)
libmrc_pc = sed -e 's|@LIBDIR@|$(1)|' -e 's|@INCLUDEDIR@|$(2)|' $(libmrc_dir)/libmrc.pc.in

# For building against the library where it lies, without installing it.
LIBMRC_PC := $(BUILD)/lib/pkgconfig/libmrc.pc

$(LIBMRC_PC): $(libmrc_dir)/libmrc.pc.in
	@mkdir -p $(@D)
	@$(call libmrc_pc,$(abspath $(BUILD)/lib),$(abspath $(libmrc_dir)/include)) >$@

# $(call libmrc_page_dir,PAGE)
libmrc_page_dir = $(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $(1)))
libmrc_ldconfig = $(if $(DESTDIR),,ldconfig)

install-libmrc: $(LIBMRC)
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(LIBMRC)
	for name in $(libmrc_aliases); do ln -sf $(notdir $(LIBMRC)) $(DESTDIR)$(LIBDIR)/$$name; done
	install -d $(DESTDIR)$(VERBS_PROVIDER_DIR) $(DESTDIR)$(LIBDIR)/pkgconfig
	ln -sfr $(DESTDIR)$(LIBDIR)/$(notdir $(LIBMRC)) $(DESTDIR)$(VERBS_PROVIDER_DIR)/$(libmrc_provider)
	install -D -m 644 -t $(DESTDIR)$(VERBS_CONFIG_DIR) $(libmrc_dir)/mrc.driver
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR) $(libmrc_headers)
	$(call libmrc_pc,$(LIBDIR),$(INCLUDEDIR)) | \
		install -m 644 /dev/stdin $(DESTDIR)$(LIBDIR)/pkgconfig/libmrc.pc
	@$(foreach page,$(libmrc_pages),install -D -m 644 -t $(call libmrc_page_dir,$(page)) $(page) &&) :
	$(libmrc_ldconfig)

uninstall-libmrc:
	rm -f $(addprefix $(DESTDIR)$(LIBDIR)/,$(notdir $(LIBMRC)) $(libmrc_aliases) pkgconfig/libmrc.pc)
	rm -f $(DESTDIR)$(VERBS_PROVIDER_DIR)/libmrc-rdmav*.so $(DESTDIR)$(VERBS_CONFIG_DIR)/mrc.driver
	rm -f $(addprefix $(DESTDIR)$(INCLUDEDIR)/,$(notdir $(libmrc_headers)))
	@rm -f $(foreach page,$(libmrc_pages),$(call libmrc_page_dir,$(page))/$(notdir $(page)))
	$(libmrc_ldconfig)

tidy-libmrc: $(verbs_include)/ready
	@clang-tidy --quiet $(libmrc_sources) -- $(libmrc_cflags)

ALL += $(LIBMRC) $(LIBMRC_PC)
INSTALL_TARGETS += install-libmrc
UNINSTALL_TARGETS += uninstall-libmrc
TIDY_TARGETS += tidy-libmrc
