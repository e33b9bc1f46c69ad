/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The connections to one peer share one more congestion window, which bounds what they
 * have in flight together. So they load the network as one flow does, however many they
 * are. When it is full they take turns, and each may get far less than a packet a round trip.
 *
 * Only new packets wait for a turn. A resend replaces one that has left the network.
 */
#ifndef MRC_TRANSPORT_SHARE_H
#define MRC_TRANSPORT_SHARE_H

#include <linux/list.h>
#include <linux/spinlock.h>

#include "cc/congestion.h"
#include "rtt.h"

struct mrc_requester;

/* The host zeroes it and calls mrc_share_init(). */
struct mrc_share {
	/* Asks for mrc_requester_next() to be called soon. The share's lock is held. */
	void (*wake)(struct mrc_requester *requester);
	unsigned int connections;	/* kept by the host; with only one, nothing is shared */

	/* Protects the rest, and each member's @node and @granted. Nests inside their locks. */
	spinlock_t lock;
	struct mrc_cc cc;
	struct mrc_rtt rtt;		/* the latest member's, for those that have none yet */
	u32 in_flight;			/* with all credit that members hold */
	u32 granted;		/* the part of that which they have not yet collected */
	bool host_limited;	/* members have turns, and wait for a CPU to take them on */
	bool takes_bursts;	/* the peer has told a member so */
	bool has_learnt;		/* @cc has had feedback since it had one connection */
	bool newcomers_next;
	/* Members that await their first turn since they were idle, and the others. */
	struct list_head newcomers;
	struct list_head regulars;
};

/* A requester's part. */
struct mrc_member {
	struct list_head node;
	s32 credit;		/* bytes that it may send; a burst may overdraw */
	u32 granted;		/* credit that it has not yet collected */
	u32 counted;		/* its part of the share's @in_flight, without @granted */
	bool is_waiting;	/* as far as it knows; so it may be on a list, or have @granted */
	bool wants_turn;	/* nothing else kept it from sending when it last tried */
	bool is_regular;
	bool takes_part;	/* its congestion control is the default */
};

/* What the members do together. */
struct mrc_crowd {
	u32 window;
	u32 in_flight;
	bool takes_bursts;
};

void mrc_share_init(struct mrc_share *share, void (*wake)(struct mrc_requester *requester));
void mrc_share_leave(struct mrc_requester *requester);

/* For the other parts of the requester. */
bool mrc_share_take_turn(struct mrc_requester *requester, u64 now);
bool mrc_share_is_host_limited(const struct mrc_requester *requester, struct mrc_crowd *crowd);
void mrc_share_settle(struct mrc_requester *requester);
void mrc_share_on_sack(struct mrc_requester *requester, const struct mrc_cc_sack *sack);
void mrc_share_on_loss(struct mrc_requester *requester, const struct mrc_cc_loss *loss);

#endif /* MRC_TRANSPORT_SHARE_H */
