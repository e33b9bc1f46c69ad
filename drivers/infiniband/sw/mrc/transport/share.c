// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/container_of.h>

#include "requester.h"

#define WINDOW_LIMIT_PACKETS	16384
/* A turn is this share of the window, since each costs a wake-up and an ACK. */
#define TURNS_PER_WINDOW	8
/* After so many rounds of unanswered probes, a member's packets no longer hold the others up. */
#define SILENT_PROBES		3

void mrc_share_init(struct mrc_share *share, void (*wake)(struct mrc_requester *requester))
{
	share->wake = wake;
	spin_lock_init(&share->lock);
	INIT_LIST_HEAD(&share->newcomers);
	INIT_LIST_HEAD(&share->regulars);
}

static bool mrc_share_is_stalled(const struct mrc_requester *requester)
{
	return requester->error || requester->dormant || requester->rnr_until ||
	       requester->timeouts || requester->probes >= SILENT_PROBES;
}

/* The credit for one turn, or 0 if the window has no room for it. */
static u32 mrc_share_offer(const struct mrc_share *share)
{
	u32 turn = max(share->cc.window / TURNS_PER_WINDOW, share->cc.packet_size);

	return share->in_flight + turn <= share->cc.window ? turn : 0;
}

/* The two lists alternate, so a rare message is prompt and yet bulk is never starved. */
static struct mrc_member *mrc_share_next_member(struct mrc_share *share)
{
	struct list_head *list = &share->regulars;

	if (list_empty(list) || (share->newcomers_next && !list_empty(&share->newcomers)))
		list = &share->newcomers;
	share->newcomers_next = list != &share->newcomers;
	return list_first_entry_or_null(list, struct mrc_member, node);
}

/* @caller, which may be NULL, will look at its own grant and needs no waking. */
static void mrc_share_serve(struct mrc_share *share, const struct mrc_member *caller)
{
	struct mrc_member *member;
	u32 turn;

	while ((turn = mrc_share_offer(share)) && (member = mrc_share_next_member(share))) {
		list_del_init(&member->node);
		member->granted = turn;
		share->granted += turn;
		share->in_flight += turn;
		if (member != caller)
			share->wake(container_of(member, struct mrc_requester, member));
	}
}

static u32 mrc_share_usage(const struct mrc_requester *requester)
{
	if (!mrc_requester_shares(requester) || mrc_share_is_stalled(requester))
		return 0;
	return requester->board.in_flight + max(requester->member.credit, 0);
}

static void mrc_share_recount(struct mrc_share *share, struct mrc_member *member, u32 usage)
{
	share->in_flight += usage - member->counted;
	member->counted = usage;
}

static void mrc_share_stop_waiting(struct mrc_share *share, struct mrc_member *member)
{
	list_del_init(&member->node);
	share->in_flight -= member->granted;
	share->granted -= member->granted;
	member->granted = 0;
	member->is_waiting = false;
}

static void mrc_share_adopt_cc(struct mrc_share *share, const struct mrc_cc *cc)
{
	share->cc = *cc;
	share->cc.window_limit = WINDOW_LIMIT_PACKETS * cc->packet_size;
}

/* Returns whether the requester, which has no credit, now has some. If not, it will be woken. */
bool mrc_share_take_turn(struct mrc_requester *requester, u64 now)
{
	struct mrc_share *share = requester->config.share;
	struct mrc_member *member = &requester->member;

	spin_lock(&share->lock);
	if (!share->cc.window) {
		u32 flows = requester->cc.config.concurrent_flows;

		mrc_share_adopt_cc(share, &requester->cc);
		/* Of the flows that the hints foretell, the members now count as one. */
		share->cc.config.concurrent_flows = flows / READ_ONCE(share->connections) ?: 1;
		share->cc.config.ops->init(&share->cc, now);
	}
	if (!member->is_waiting)
		list_add_tail(&member->node,
			      member->is_regular ? &share->regulars : &share->newcomers);
	member->credit = 0;
	mrc_share_recount(share, member, mrc_share_usage(requester));
	mrc_share_serve(share, member);

	member->is_waiting = !member->granted;
	member->is_regular |= !member->is_waiting;
	member->credit = member->granted;
	member->counted += member->granted;
	share->granted -= member->granted;
	member->granted = 0;
	if (!requester->rtt.mean && share->rtt.mean)
		requester->rtt = share->rtt;
	/* A hint may have made its first window small, but turns allow for the others. */
	if (requester->board.newest + 1 == requester->config.first_psn)
		requester->cc.window = clamp(share->cc.window, requester->cc.window,
					     requester->cc.window_limit);
	spin_unlock(&share->lock);
	return !member->is_waiting;
}

/* Returns whether the members take turns at the pace of the CPUs. If so it fills in @crowd. */
bool mrc_share_is_host_limited(const struct mrc_requester *requester, struct mrc_crowd *crowd)
{
	struct mrc_share *share = requester->config.share;

	if (!mrc_requester_shares(requester) || !READ_ONCE(share->host_limited))
		return false;
	spin_lock(&share->lock);
	*crowd = (struct mrc_crowd){ share->cc.window, share->in_flight, share->takes_bursts };
	spin_unlock(&share->lock);
	return true;
}

/* The requester has stopped sending for now. Gives back its credit, and any room it has freed. */
void mrc_share_settle(struct mrc_requester *requester)
{
	struct mrc_share *share = requester->config.share;
	struct mrc_member *member = &requester->member;
	bool gives_up_place;

	if (!share)
		return;
	member->credit = 0;
	member->is_regular &= requester->done != requester->posted;
	gives_up_place = member->is_waiting && !member->wants_turn;
	if (!gives_up_place && member->counted == mrc_share_usage(requester))
		return;

	spin_lock(&share->lock);
	if (gives_up_place)
		mrc_share_stop_waiting(share, member);
	mrc_share_recount(share, member, mrc_share_usage(requester));
	mrc_share_serve(share, NULL);
	spin_unlock(&share->lock);
}

/* Call this once the requester will send no more. Afterwards it is not woken. */
void mrc_share_leave(struct mrc_requester *requester)
{
	struct mrc_share *share = requester->config.share;

	if (!share)
		return;
	spin_lock(&share->lock);
	mrc_share_stop_waiting(share, &requester->member);
	mrc_share_recount(share, &requester->member, 0);
	mrc_share_serve(share, NULL);
	share->has_learnt &= READ_ONCE(share->connections) > 2;
	spin_unlock(&share->lock);
	requester->config.share = NULL;
}

void mrc_share_on_sack(struct mrc_requester *requester, const struct mrc_cc_sack *sack)
{
	struct mrc_share *share = requester->config.share;
	struct mrc_cc_sack shared = *sack;

	/* A responder's flow control is about its own QP. */
	shared.penalty = 0;
	shared.restore = false;

	spin_lock(&share->lock);
	/* A connection that was alone until now may have found a larger window. */
	if (!share->cc.window || (!share->has_learnt && requester->cc.window > share->cc.window))
		mrc_share_adopt_cc(share, &requester->cc);
	share->has_learnt = true;
	share->rtt = requester->rtt;
	mrc_share_recount(share, &requester->member, mrc_share_usage(requester));
	shared.in_flight = share->in_flight;
	share->takes_bursts |= requester->burst.peer_takes;
	WRITE_ONCE(share->host_limited, share->granted >= share->cc.window / 2);
	shared.host_limited |= share->host_limited;
	share->cc.config.ops->on_sack(&share->cc, &shared);
	mrc_share_serve(share, NULL);
	spin_unlock(&share->lock);
}

void mrc_share_on_loss(struct mrc_requester *requester, const struct mrc_cc_loss *loss)
{
	struct mrc_share *share = requester->config.share;
	struct mrc_cc_loss shared = *loss;

	/* A timeout may mean only that the remote QP is gone. */
	if (requester->timeouts)
		return;
	spin_lock(&share->lock);
	shared.in_flight = share->in_flight;
	if (share->cc.window)
		share->cc.config.ops->on_loss(&share->cc, &shared);
	spin_unlock(&share->lock);
}
