/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_NET_PAYLOAD_H
#define MRC_NET_PAYLOAD_H

#include <linux/skbuff.h>

#include "transport/wire.h"

/* Bytes that have arrived: those from @offset on in whichever of the first three is set. */
struct mrc_payload {
	const u8 *bytes;
	const struct sk_buff *skb;
	const u8 *const *run;	/* the BTH of each packet */
	u32 offset;
	u16 run_length;		/* of each packet's payload; a power of two */
};

/* It must not be a run. */
static inline int mrc_payload_read(const struct mrc_payload *payload, void *to, u32 length)
{
	if (payload->skb)
		return skb_copy_bits(payload->skb, payload->offset, to, length);
	memcpy(to, payload->bytes + payload->offset, length);
	return 0;
}

#endif /* MRC_NET_PAYLOAD_H */
