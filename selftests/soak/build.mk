# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

SOAK_SECONDS ?= 1200

soak_flow := $(BUILD)/selftests/soak/rc_flow
soak_sources := selftests/soak/rc_flow.c selftests/lib/ktap.c \
	$(patsubst %,selftests/lib/guest/%.c,lab endpoint traffic)

$(soak_flow): $(soak_sources) $(wildcard selftests/lib/*.h selftests/lib/guest/*.h)
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) $(LDFLAGS) -o $@ $(soak_sources) -libverbs

.PHONY: soak
soak: lab $(soak_flow)
	@$(LAB_VM) --timeout $$(($(SOAK_SECONDS) + 900)) \
		bash selftests/soak/soak.sh $(SOAK_SECONDS) $(SOAK_SEED)

tidy-soak:
	@clang-tidy --quiet selftests/soak/rc_flow.c -- $(GUEST_CFLAGS)

LONG_TESTS += selftests/soak/soak.sh
TEST_BUILDS += $(soak_flow)
TIDY_TARGETS += tidy-soak
