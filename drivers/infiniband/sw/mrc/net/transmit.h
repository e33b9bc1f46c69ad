/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Packets are built under the QP's lock, then filled, sealed and sent outside it.
 * All of that must lie in one RCU section with bottom halves off, as the skbs
 * may hold no reference to their routes.
 */
#ifndef MRC_NET_TRANSMIT_H
#define MRC_NET_TRANSMIT_H

#include <linux/skbuff.h>

#include "peer.h"
#include "transport/requester.h"

/* Where the payloads of @count packets go, @stride bytes apart. If they are lost, it is NULL. */
struct mrc_room {
	u8 *payload;
	u32 stride;
	u32 count;
};

/* Consecutive requests or responses that a full queue on this host has dropped. */
struct mrc_dropped {
	u32 psn;
	u8 count;
	bool response_stream;
};

unsigned int mrc_flow_mtu(struct mrc_flow *flow, u16 ev, bool learnt);
struct mrc_room mrc_transmit_reserve(struct sk_buff_head *batch, struct mrc_flow *flow,
				     const struct mrc_transmission *run);
void mrc_transmit_control(struct sk_buff_head *batch, struct mrc_flow *flow, u16 ev,
			  const struct mrc_packet *packet, u16 udp_length);
struct mrc_dropped mrc_transmit_one(struct sk_buff *skb);
void mrc_transmit_batch(struct sk_buff_head *batch);

#endif /* MRC_NET_TRANSMIT_H */
