# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The stateless sender is built on the scripted peer of packets/.

$(call guest_program,mrcmem/mrcmem,selftests/mrcmem/*.c $(addprefix selftests/packets/,packet.c peer.c))

VM_TESTS += $(BUILD)/selftests/mrcmem/mrcmem
NATIVE_TESTS += selftests/mrcmem/mrcmem_options.sh
