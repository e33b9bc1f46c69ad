# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# mrcperf sees only libmrc's public headers.

MRCPERF := $(BUILD)/bin/mrcperf

mrcperf_sources := $(wildcard tools/mrcperf/*.c)
mrcperf_objects := $(mrcperf_sources:%.c=$(BUILD)/%.o)
mrcperf_cflags = $(USER_CFLAGS) -D_GNU_SOURCE -pthread -Irdma-core-provider/include \
		 -Ikernel-include/uapi

$(mrcperf_objects): $(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(mrcperf_cflags) -MMD -MP -c -o $@ $<

-include $(mrcperf_objects:.o=.d)

$(MRCPERF): $(mrcperf_objects) $(LIBMRC)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -libverbs -ljson-c -pthread

install-mrcperf: $(MRCPERF)
	install -D -t $(DESTDIR)$(PREFIX)/bin $(MRCPERF)
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man1 tools/mrcperf/mrcperf.1

uninstall-mrcperf:
	rm -f $(DESTDIR)$(PREFIX)/bin/mrcperf $(DESTDIR)$(MANDIR)/man1/mrcperf.1

tidy-mrcperf:
	@clang-tidy --quiet $(mrcperf_sources) -- $(mrcperf_cflags)

ALL += $(MRCPERF)
INSTALL_TARGETS += install-mrcperf
UNINSTALL_TARGETS += uninstall-mrcperf
TIDY_TARGETS += tidy-mrcperf
