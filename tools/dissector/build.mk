# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

WIRESHARK_PLUGINS ?= $(LIBDIR)/wireshark/plugins

install-dissector:
	install -D -m 644 -t $(DESTDIR)$(WIRESHARK_PLUGINS) tools/dissector/mrc.lua

uninstall-dissector:
	rm -f $(DESTDIR)$(WIRESHARK_PLUGINS)/mrc.lua

INSTALL_TARGETS += install-dissector
UNINSTALL_TARGETS += uninstall-dissector
NATIVE_TESTS += tools/dissector/tests/dissector.py
VM_TESTS += tools/dissector/tests/capture.sh
