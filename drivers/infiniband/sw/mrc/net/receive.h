/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Parses and checks a received packet, and accounts for what becomes of it. */
#ifndef MRC_NET_RECEIVE_H
#define MRC_NET_RECEIVE_H

#include <linux/skbuff.h>

#include "counters.h"
#include "nic.h"

/* A packet on its way in. Only the softirq that received it sees this. */
struct mrc_incoming {
	struct sk_buff *skb;		/* its data starts at the first IP header */
	struct mrc_port *port;		/* where it is counted */
	enum skb_drop_reason drop_reason;

	/* Set by mrc_incoming_parse_envelope(). */
	struct mrc_envelope envelope;
	struct mrc_layout layout;
	const u8 *headers;		/* in @skb or in @copy */

	/* Set by mrc_incoming_parse_packet(). */
	struct mrc_packet packet;
	unsigned int payload_offset;
	u8 trim_reason;			/* 0 unless a switch trimmed it */

	u8 copy[MRC_MAX_ENVELOPE + MRC_MAX_HEADERS];
};

enum mrc_verdict mrc_incoming_parse_envelope(struct mrc_incoming *in, struct sk_buff *skb);
bool mrc_incoming_dest_qp(const struct mrc_incoming *in, u32 *qpn);
bool mrc_incoming_parse_packet(struct mrc_incoming *in);
void mrc_incoming_count(struct mrc_incoming *in, enum mrc_counter counter);
void mrc_incoming_count_verdict(struct mrc_incoming *in, enum mrc_verdict verdict);
void mrc_incoming_free(struct mrc_incoming *in);

#endif /* MRC_NET_RECEIVE_H */
