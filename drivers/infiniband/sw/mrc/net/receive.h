/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_NET_RECEIVE_H
#define MRC_NET_RECEIVE_H

#include <linux/skbuff.h>

#include "port.h"
#include "transport/envelope.h"

/* A packet that is whole and well formed, or a trimmed one. */
struct mrc_incoming {
	struct sk_buff *skb;	/* its data starts at the first IP header */
	struct mrc_port *port;
	struct mrc_envelope envelope;
	struct mrc_packet packet;
	unsigned int payload_offset;
	u8 trim_reason;
};

void mrc_receive(struct sk_buff *skb);

#endif /* MRC_NET_RECEIVE_H */
