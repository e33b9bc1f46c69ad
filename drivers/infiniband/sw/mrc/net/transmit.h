/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Packets are built under the QP's lock, then get their iCRC and are sent outside it.
 * Both steps must lie in one RCU section with bottom halves off, as the skbs
 * may hold no reference to their routes.
 */
#ifndef MRC_NET_TRANSMIT_H
#define MRC_NET_TRANSMIT_H

#include <linux/skbuff.h>

#include "peer.h"

#define MRC_NO_PSN		U32_MAX
/* Added to the PSN of a response. */
#define MRC_RESPONSE_PSN	BIT(24)

struct sk_buff *mrc_transmit_begin(struct mrc_flow *flow, u16 ev, const struct mrc_packet *packet,
				   u16 udp_length);
void mrc_transmit_end(struct sk_buff_head *batch, struct sk_buff *skb,
		      const struct mrc_packet *packet);
void mrc_transmit_control(struct sk_buff_head *batch, struct mrc_flow *flow, u16 ev,
			  const struct mrc_packet *packet, u16 udp_length);
u32 mrc_transmit_one(struct sk_buff *skb);
void mrc_transmit_batch(struct sk_buff_head *batch);

#endif /* MRC_NET_TRANSMIT_H */
