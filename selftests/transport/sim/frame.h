/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Whole packets in flat buffers, from the first IP header to the iCRC. */
#ifndef SIM_FRAME_H
#define SIM_FRAME_H

#include "envelope.h"

#define FRAME_MAX (MRC_MAX_ENVELOPE + MRC_MAX_HEADERS + 4096 + MRC_ICRC_SIZE)

/* Returns the size. */
unsigned int frame_encode(u8 *frame, const struct mrc_envelope *envelope,
			  const struct mrc_packet *packet, const u8 *payload);

/* Returns whether it parses and, unless @trimmed, has the right iCRC. */
bool frame_decode(const u8 *frame, unsigned int size, bool trimmed, struct mrc_packet *packet,
		  const u8 **payload);

#endif /* SIM_FRAME_H */
