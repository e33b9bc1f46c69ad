/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The header's earlier name. The transport includes it, and cannot include compat.h. */
#include <asm/unaligned.h>
