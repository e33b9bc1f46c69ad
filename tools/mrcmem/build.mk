# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# mrcmem is a verbs program, and learns through netlink what verbs cannot tell it.

MRCMEM := $(BUILD)/bin/mrcmem

mrcmem_own_sources := $(wildcard tools/mrcmem/*.c)
mrcmem_sources := $(mrcmem_own_sources) tools/mrcperf/util.c rdma-core-provider/netlink/netlink.c
mrcmem_objects := $(mrcmem_sources:%.c=$(BUILD)/tools/mrcmem/%.o)
mrcmem_cflags = $(USER_CFLAGS) -D_GNU_SOURCE -Itools -Irdma-core-provider -Ikernel-include/uapi

$(mrcmem_objects): $(BUILD)/tools/mrcmem/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(mrcmem_cflags) -MMD -MP -c -o $@ $<

-include $(mrcmem_objects:.o=.d)

# libmrc is the provider. With it linked in, libibverbs need not load every other one.
$(MRCMEM): $(mrcmem_objects) $(LIBMRC)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ -Wl,--no-as-needed $^ -libverbs -lmnl

install-mrcmem: $(MRCMEM)
	install -D -t $(DESTDIR)$(PREFIX)/bin $(MRCMEM)
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man8 tools/mrcmem/mrcmem.8

uninstall-mrcmem:
	rm -f $(DESTDIR)$(PREFIX)/bin/mrcmem $(DESTDIR)$(MANDIR)/man8/mrcmem.8

tidy-mrcmem:
	@clang-tidy --quiet $(mrcmem_own_sources) -- $(mrcmem_cflags)

ALL += $(MRCMEM)
INSTALL_TARGETS += install-mrcmem
UNINSTALL_TARGETS += uninstall-mrcmem
TIDY_TARGETS += tidy-mrcmem
