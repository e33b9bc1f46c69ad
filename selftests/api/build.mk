# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The conformance suite of mrc.h, which sees only the public headers.

api_out := $(BUILD)/selftests/api
api_cflags = $(USER_CFLAGS) -D_GNU_SOURCE -pthread -Dmrc_attr=mrc_device_attr \
	-Irdma-core-provider/include -Iselftests/lib -Iselftests/api
api_sources := $(wildcard selftests/api/*.c selftests/api/*/*.c)
api_objects := $(api_sources:%.c=$(BUILD)/%.o)
api_common := $(api_out)/ends.o $(api_out)/ktap.o
api_linked := $(addprefix $(api_out)/linked-,libmrc lib_mrc libnv_mrc)
api_link = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) -libverbs -pthread

$(api_objects): $(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(api_cflags) -MMD -MP -c -o $@ $<

-include $(api_objects:.o=.d)

$(api_out)/ktap.o: selftests/lib/ktap.c selftests/lib/ktap.h
	@mkdir -p $(@D)
	$(CC) $(api_cflags) -c -o $@ $<

$(api_out)/conformance: $(filter $(api_out)/suite/%,$(api_objects)) $(api_common) $(LIBMRC)
	$(api_link) $(LIBMRC)

# Each name is linked as the programs that use it do.
api_names_libmrc := -L$(BUILD)/lib -lmrc
api_names_lib_mrc := $(BUILD)/lib/lib_mrc.so -Wl,-rpath,$(abspath $(BUILD)/lib)
api_names_libnv_mrc := -L$(BUILD)/lib -lnv_mrc

$(api_linked): $(api_out)/linked-%: $(api_out)/callers/linked.o $(api_common) $(LIBMRC)
	$(api_link) -rdynamic $(api_names_$*)

$(api_out)/shim: $(api_out)/callers/shim.o $(api_common)
	$(api_link) -rdynamic -ldl

tidy-api:
	@clang-tidy --quiet $(api_sources) -- $(api_cflags)

TEST_BUILDS += $(api_out)/conformance $(api_linked) $(api_out)/shim
TIDY_TARGETS += tidy-api
