# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Built as a user would build it, through pkg-config. Not installed.

example_pkg_config = PKG_CONFIG_PATH=$(dir $(LIBMRC_PC)) pkg-config libmrc

$(BUILD)/bin/hello: examples/hello.c $(LIBMRC) $(LIBMRC_PC) $(libmrc_headers)
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $< $$($(example_pkg_config) --cflags --libs)

$(BUILD)/examples/stream: example_packages := librdmacm

$(BUILD)/examples/%: examples/%.c $(LIBMRC) $(LIBMRC_PC) $(libmrc_headers)
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $< \
		$$($(example_pkg_config) $(example_packages) --cflags --libs)

tidy-examples: $(LIBMRC_PC)
	@clang-tidy --quiet examples/*.c -- $(USER_CFLAGS) $$($(example_pkg_config) --cflags)

ALL += $(BUILD)/bin/hello
# Only for the tests, so that the product builds without librdmacm.
TEST_BUILDS += $(BUILD)/examples/controller $(BUILD)/examples/stream
TIDY_TARGETS += tidy-examples
