# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# mrcctl links neither libmrc nor libibverbs, so that "doctor" runs without them.

MRCCTL := $(BUILD)/bin/mrcctl
COMPLETION_DIR ?= $(PREFIX)/share/bash-completion/completions
SYSTEMD_UNIT_DIR ?= $(PREFIX)/lib/systemd/system

mrcctl_dir := tools/mrcctl
mrcctl_out := $(BUILD)/$(mrcctl_dir)
mrcctl_test_sources := $(wildcard $(mrcctl_dir)/tests/*.c)
mrcctl_own_sources := $(filter-out $(mrcctl_test_sources),$(wildcard $(mrcctl_dir)/*.c $(mrcctl_dir)/*/*.c))
mrcctl_sources := $(mrcctl_own_sources) tools/mrcperf/util.c rdma-core-provider/netlink/netlink.c
# The file format: no netlink and no I/O.
mrcctl_config_sources := $(wildcard $(mrcctl_dir)/config/*.c) tools/mrcperf/util.c

mrcctl_cflags = $(USER_CFLAGS) -D_GNU_SOURCE -I$(mrcctl_dir) -Itools -Irdma-core-provider \
	-Ikernel-include/uapi -Iselftests/lib
mrcctl_sanitizers := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
mrcctl_libs = -lmnl -ljson-c $(shell pkg-config --libs ncursesw) -ldl

$(mrcctl_out)/plain/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(mrcctl_cflags) -MMD -MP -c -o $@ $<

$(mrcctl_out)/checked/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(mrcctl_cflags) $(mrcctl_sanitizers) -MMD -MP -c -o $@ $<

-include $(shell find $(mrcctl_out) -name '*.d' 2>/dev/null)

$(MRCCTL): $(mrcctl_sources:%.c=$(mrcctl_out)/plain/%.o)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(mrcctl_libs)

$(mrcctl_out)/mrcctl_file_test: $(patsubst %.c,$(mrcctl_out)/checked/%.o, \
		$(mrcctl_config_sources) $(mrcctl_test_sources) selftests/lib/ktap.c)
	$(CC) $(mrcctl_sanitizers) $(LDFLAGS) -o $@ $^

install-mrcctl: $(MRCCTL)
	install -D -t $(DESTDIR)$(PREFIX)/bin $(MRCCTL)
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man8 $(mrcctl_dir)/mrcctl.8
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man5 $(mrcctl_dir)/mrcctl.conf.5
	install -D -m 644 $(mrcctl_dir)/completion.sh $(DESTDIR)$(COMPLETION_DIR)/mrcctl
	sed 's|@BINDIR@|$(PREFIX)/bin|' $(mrcctl_dir)/mrcctl.service.in | \
		install -D -m 644 /dev/stdin $(DESTDIR)$(SYSTEMD_UNIT_DIR)/mrcctl.service

uninstall-mrcctl:
	rm -f $(DESTDIR)$(PREFIX)/bin/mrcctl $(DESTDIR)$(COMPLETION_DIR)/mrcctl \
		$(DESTDIR)$(MANDIR)/man8/mrcctl.8 $(DESTDIR)$(MANDIR)/man5/mrcctl.conf.5 \
		$(DESTDIR)$(SYSTEMD_UNIT_DIR)/mrcctl.service \
		$(DESTDIR)/etc/systemd/system/multi-user.target.wants/mrcctl.service

tidy-mrcctl:
	@printf '%s\n' $(mrcctl_own_sources) $(mrcctl_test_sources) | \
		xargs -P $$(nproc) -I {} clang-tidy --quiet {} -- $(mrcctl_cflags)

ALL += $(MRCCTL)
INSTALL_TARGETS += install-mrcctl
UNINSTALL_TARGETS += uninstall-mrcctl
NATIVE_TESTS += $(mrcctl_out)/mrcctl_file_test $(mrcctl_dir)/tests/mrcctl_usage.sh
TIDY_TARGETS += tidy-mrcctl
