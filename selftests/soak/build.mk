# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

SOAK_SECONDS ?= 1200

$(call guest_program,soak/rc_flow,selftests/soak/rc_flow.c selftests/soak/flow.c)
$(call guest_program,soak/ud_flow,selftests/soak/ud_flow.c selftests/soak/flow.c)

.PHONY: soak
soak: lab $(BUILD)/selftests/soak/rc_flow $(BUILD)/selftests/soak/ud_flow
	@$(LAB_VM) --timeout $$(($(SOAK_SECONDS) + 900)) \
		bash selftests/soak/soak.sh $(SOAK_SECONDS) $(SOAK_SEED)

LONG_TESTS += selftests/soak/soak.sh
