# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

abi_out := $(BUILD)/selftests/abi
abi_rows := $(abi_out)/opaque-rows.h $(abi_out)/checked-rows.h
abi_inputs := selftests/abi/abi.c $(abi_out)/ktap.o $(abi_rows) $(libmrc_headers) $(LIBMRC)
abi_includes := -Irdma-core-provider/include -Iselftests/lib -I$(abi_out)
abi_libs := $(abi_out)/ktap.o $(LIBMRC) -Wl,-rpath,$(abspath $(dir $(LIBMRC)))

$(abi_out)/rows: selftests/abi/rows.awk selftests/abi/api-abi.tsv selftests/abi/build.mk
	@mkdir -p $(@D)
	awk -f $< selftests/abi/api-abi.tsv >$@

$(abi_out)/opaque-rows.h: $(abi_out)/rows
	@grep ^OPAQUE $< >$@

$(abi_out)/checked-rows.h: $(abi_out)/rows
	@grep -v ^OPAQUE $< >$@

$(abi_out)/ktap.o: selftests/lib/ktap.c selftests/lib/ktap.h
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) -c -o $@ $<

$(BUILD)/bin/abi_c: $(abi_inputs)
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) -D_GNU_SOURCE $(abi_includes) $(LDFLAGS) -o $@ $< $(abi_libs)

$(BUILD)/bin/abi_cxx: $(abi_inputs)
	@mkdir -p $(@D)
	$(CXX) $(filter-out -std=%,$(USER_CFLAGS)) $(abi_includes) $(LDFLAGS) -o $@ \
		-xc++ $< -xnone $(abi_libs)

tidy-abi: $(abi_rows)
	@clang-tidy --quiet selftests/abi/abi.c -- $(USER_CFLAGS) -D_GNU_SOURCE $(abi_includes)

TEST_BUILDS += $(BUILD)/bin/abi_c $(BUILD)/bin/abi_cxx
NATIVE_TESTS += $(BUILD)/bin/abi_c $(BUILD)/bin/abi_cxx selftests/abi/libmrc.sh
TIDY_TARGETS += tidy-abi
