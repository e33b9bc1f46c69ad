/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Parses and checks received packets, and accounts for what becomes of them. */
#ifndef MRC_NET_RECEIVE_H
#define MRC_NET_RECEIVE_H

#include <linux/skbuff.h>

#include "counters.h"
#include "nic.h"
#include "payload.h"
#include "stacking.h"

/*
 * An skb on its way in, and the packet in it that is being handled. It has one packet, or
 * a burst of them behind one IP and one UDP header. Only its softirq sees this.
 */
struct mrc_incoming {
	struct sk_buff *skb;		/* its data starts at the first IP header */
	struct mrc_port *port;		/* where it is counted */
	struct mrc_ingress ingress;
	enum skb_drop_reason drop_reason;

	/* Set by mrc_incoming_parse_envelope(). */
	struct mrc_envelope envelope;
	struct mrc_layout layout;
	const u8 *headers;		/* of the first packet, in @skb or in @copy */
	unsigned int packet_size;	/* from the BTH on; the last may have less */

	/* Set by mrc_incoming_check(), for the next few packets. */
	const u8 *bths[MRC_MAX_BURST];	/* NULL for one that is not in one piece */
	u64 damaged;			/* bit N: packet N has a wrong iCRC */
	unsigned int start;		/* the offset of the first of them */
	u8 count;
	u8 taken;			/* how many have been parsed */
	u8 trim_reason;			/* 0 unless a switch trimmed it */

	/* Set by mrc_incoming_next(). */
	struct mrc_packet packet;
	struct mrc_payload payload;

	u8 copy[MRC_MAX_ENVELOPE + MRC_MAX_HEADERS];
};

enum mrc_verdict mrc_incoming_parse_envelope(struct mrc_incoming *in, struct sk_buff *skb);
bool mrc_incoming_dest_qp(const struct mrc_incoming *in, u32 *qpn);
bool mrc_incoming_check(struct mrc_incoming *in);
bool mrc_incoming_next(struct mrc_incoming *in);
bool mrc_incoming_next_alike(struct mrc_incoming *in);
void mrc_incoming_take_followers(struct mrc_incoming *in, unsigned int most);
void mrc_incoming_count(struct mrc_incoming *in, enum mrc_counter counter);
void mrc_incoming_count_verdict(struct mrc_incoming *in, enum mrc_verdict verdict);
void mrc_incoming_free(struct mrc_incoming *in);

#endif /* MRC_NET_RECEIVE_H */
