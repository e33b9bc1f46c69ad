// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Detects lost packets in three ways, from fastest to slowest:
 *
 * - Fast detection. A packet is lost once one sent after it has arrived and it
 *   is older than the slowest path's RTT. This resends a packet at most once.
 * - Probes. They are sent after a short time without replies, or when a resend
 *   looks lost. The reply exposes the loss of anything sent before the probe,
 *   resends included. If every packet has arrived and only the ACK is missing,
 *   a duplicate is sent instead.
 * - The retry timer. It runs from the last progress, and is the only one of the
 *   three that can fail the connection. It also runs while an acknowledged Read
 *   or atomic awaits its response.
 */
#include "burst.h"
#include "recovery.h"
#include "rnr.h"

#define TIMEOUT_UNIT_NS		1024ULL
/* If half the paths are dead most probes are lost, so send more at once before backing off. */
#define MAX_PROBES_AT_ONCE	4
#define BACKOFF_AFTER		6
#define MAX_PROBE_BACKOFF	16
#define MIN_RETRY_WAITS		2
/* On RC, a timeout does not count while the peer answers probes. The waits double up to a limit. */
#define MAX_EXCUSED		12
#define EXCUSED_WAIT_NS		1000000000ULL

void mrc_recovery_progress(struct mrc_requester *requester, u64 now)
{
	requester->timer_started = now;
	requester->last_activity = now;
	requester->timeouts = 0;
	requester->excused = 0;
	requester->heard = false;
	requester->probes = 0;
}

void mrc_recovery_lose(struct mrc_requester *requester, u32 seq, enum mrc_loss_cause cause,
		       u64 rtt, u64 now)
{
	struct mrc_scoreboard *board = &requester->board;
	struct mrc_slot *slot = mrc_scoreboard_slot(board, seq);
	const struct mrc_cc_ops *ops = requester->cc.config.ops;
	struct mrc_cc_loss loss = { .now = now, .rtt = rtt, .size = slot->size, .cause = cause };

	mrc_scoreboard_move(board, seq, MRC_SLOT_LOST);
	slot->loss_inferred = cause == MRC_LOSS_INFERRED;
	requester->config.paths->evs[slot->ev].losses += !slot->host_dropped;
	mrc_burst_note_congestion(requester);
	loss.in_flight = board->in_flight;
	if (ops->on_loss)
		ops->on_loss(&requester->cc, &loss);
	if (mrc_requester_shares(requester))
		mrc_share_on_loss(requester, &loss);
}

/* When the oldest packet in @state was sent, or MRC_NEVER. */
static u64 mrc_recovery_oldest_sent_at(const struct mrc_scoreboard *board,
				       enum mrc_slot_state state)
{
	u16 first = board->lists[state].first;

	return first == MRC_NO_INDEX ? MRC_NEVER :
				       mrc_scoreboard_sent_at(board, &board->slots[first]);
}

static u32 mrc_recovery_oldest_seq(const struct mrc_scoreboard *board, enum mrc_slot_state state)
{
	return mrc_scoreboard_seq(board, board->lists[state].first);
}

/* When the oldest packet in @state will count as lost, if no further reply arrives. */
static u64 mrc_recovery_loss_time(const struct mrc_requester *requester, enum mrc_slot_state state)
{
	u64 sent_at = mrc_recovery_oldest_sent_at(&requester->board, state);
	u64 evidence = requester->answered_probe_sent_at;

	if (state == MRC_SLOT_SENT)
		evidence = max(evidence, requester->delivered_sent_at);
	return sent_at < evidence ? sent_at + mrc_recovery_reorder_wait(requester) : MRC_NEVER;
}

/* When to probe for a resend: a later packet has arrived, but no later probe has been answered. */
static u64 mrc_recovery_resend_probe_time(const struct mrc_requester *requester)
{
	u64 sent_at = mrc_recovery_oldest_sent_at(&requester->board, MRC_SLOT_RESENT);

	if (sent_at >= requester->delivered_sent_at || sent_at < requester->answered_probe_sent_at)
		return MRC_NEVER;
	if (requester->probe_sent_at < sent_at)
		return sent_at + mrc_recovery_reorder_wait(requester);
	/* No progress since the last probe: leave it to the idle probes, which back off. */
	if (requester->probe_sent_at > requester->timer_started)
		return MRC_NEVER;
	/*
	 * A new probe invalidates the previous one on its EV, so the interval must
	 * grow until it exceeds the RTT.
	 */
	return requester->probe_sent_at +
	       max(mrc_recovery_reply_wait(requester), (requester->probe_sent_at - sent_at) / 2);
}

static u64 mrc_recovery_idle_probe_time(const struct mrc_requester *requester)
{
	unsigned int backoff = max_t(u8, requester->probes, BACKOFF_AFTER) - BACKOFF_AFTER;

	return requester->last_activity + (mrc_recovery_reply_wait(requester) << backoff);
}

static u64 mrc_recovery_retry_time(const struct mrc_requester *requester)
{
	const struct mrc_retry_policy *retry = &requester->config.retry;
	unsigned int doublings = max(requester->timeouts, retry->linear) - retry->linear;
	u64 wait = TIMEOUT_UNIT_NS << min_t(u32, retry->timeout + doublings, MRC_MAX_TIMEOUT);

	if (requester->excused)
		wait = max(wait, min(wait << requester->excused, EXCUSED_WAIT_NS));
	/* A timeout meant for hardware may be shorter than a round trip in software. */
	return requester->timer_started +
	       max(wait, MIN_RETRY_WAITS * mrc_recovery_reply_wait(requester));
}

static bool mrc_recovery_is_large(const struct mrc_requester *requester,
				  const struct mrc_slot *slot)
{
	return slot->size > requester->cc.packet_size / 4;
}

static void mrc_recovery_blame_path(struct mrc_requester *requester, const struct mrc_slot *slot)
{
	struct mrc_paths *paths = requester->config.paths;

	/* The packets of a burst are lost together, which is one sign and not many. */
	if (mrc_recovery_is_large(requester, slot) && (!slot->in_burst || slot->resends))
		requester->full_probe_wanted |= mrc_paths_lost_large(paths, slot->ev);
	mrc_paths_lost(paths, slot->ev, slot->in_burst);
}

void mrc_recovery_detect(struct mrc_requester *requester, u64 now)
{
	struct mrc_scoreboard *board = &requester->board;
	enum mrc_slot_state state;

	for (state = MRC_SLOT_SENT; state <= MRC_SLOT_RESENT; state++) {
		while (mrc_recovery_loss_time(requester, state) <= now) {
			u32 seq = mrc_recovery_oldest_seq(board, state);
			const struct mrc_slot *slot = mrc_scoreboard_slot(board, seq);

			if (!slot->host_dropped)
				mrc_recovery_blame_path(requester, slot);
			mrc_recovery_lose(requester, seq, MRC_LOSS_INFERRED, 0, now);
		}
	}
	if (mrc_recovery_resend_probe_time(requester) <= now)
		requester->probes_wanted = requester->probes_wanted ?: 1;
}

static bool mrc_recovery_all_arrived(const struct mrc_requester *requester)
{
	return requester->board.cack == requester->board.newest;
}

/* Whether the packet after cack has arrived, and yet the responder has not taken it. */
static bool mrc_recovery_next_is_held(const struct mrc_scoreboard *board)
{
	return board->cack != board->newest &&
	       mrc_scoreboard_slot(board, board->cack + 1)->state == MRC_SLOT_ARRIVED;
}

static void mrc_recovery_idle_probe(struct mrc_requester *requester, u64 now)
{
	/* Only a Write that was sent, and lacks just its ACK, can be repeated to draw one. */
	if (mrc_recovery_all_arrived(requester) && requester->acked != requester->board.newest &&
	    !requester->probes_only)
		requester->duplicate_wanted = true;
	else
		requester->probes_wanted = min(requester->probes + 1, MAX_PROBES_AT_ONCE);
	requester->last_activity = now;
	if (requester->probes < BACKOFF_AFTER + MAX_PROBE_BACKOFF)
		requester->probes++;
}

/* Whether small packets get through, and large ones do not. */
static bool mrc_recovery_large_is_stuck(const struct mrc_requester *requester)
{
	const struct mrc_scoreboard *board = &requester->board;

	return requester->heard && board->cack != board->newest &&
	       !mrc_recovery_next_is_held(board) &&
	       mrc_recovery_is_large(requester, mrc_scoreboard_slot(board, board->cack + 1));
}

static bool mrc_recovery_blames_mtu(const struct mrc_requester *requester)
{
	return mrc_recovery_large_is_stuck(requester) &&
	       mrc_paths_drop_full_probes(requester->config.paths);
}

/*
 * RC's usual retries last half a second, which a crowded queue can outlast. So while
 * the peer is known to be there, they are not spent.
 */
static bool mrc_recovery_is_excused(const struct mrc_requester *requester)
{
	return requester->config.rc && requester->heard && requester->excused < MAX_EXCUSED;
}

/* As in RC, only the side that made a request can time out. The other merely falls silent. */
static void mrc_recovery_give_up(struct mrc_requester *requester)
{
	if (requester->config.response_stream) {
		requester->dormant = true;
		return;
	}
	requester->error = mrc_recovery_blames_mtu(requester) ? MRC_QP_CAUSE_MTU :
								MRC_QP_CAUSE_RETRIES_EXCEEDED;
	requester->failed_message = mrc_requester_completed(requester);
}

static void mrc_recovery_retry_timeout(struct mrc_requester *requester, u64 now)
{
	struct mrc_scoreboard *board = &requester->board;
	enum mrc_slot_state state;

	if (mrc_recovery_is_excused(requester)) {
		requester->excused++;
	} else if (mrc_retries_spent(&requester->config.retry, requester->timeouts)) {
		mrc_recovery_give_up(requester);
		return;
	} else if (requester->timeouts < U8_MAX) {
		requester->timeouts++;
	}
	requester->full_probe_wanted |= mrc_recovery_large_is_stuck(requester);
	requester->heard = false;
	requester->timer_started = now;

	/*
	 * If only a response is missing, a probe wakes a response stream that has given up.
	 * If the MTU is in doubt, it shows that small packets still get through.
	 */
	if (requester->probes_only || !mrc_requester_busy(requester) ||
	    requester->full_probe_wanted || requester->config.paths->full_unanswered)
		requester->probes_wanted = 1;
	/*
	 * Packets up to cack may lack only their ACK. Send a duplicate to get one,
	 * so that their messages are not reported as failed if the retries run
	 * out. A packet that is held for lack of a receive needs one too.
	 */
	if (requester->acked != board->cack || mrc_recovery_next_is_held(board))
		requester->duplicate_wanted = true;
	for (state = MRC_SLOT_SENT; state <= MRC_SLOT_RESENT; state++)
		while (!mrc_list_empty(&board->lists[state]))
			mrc_recovery_lose(requester, mrc_recovery_oldest_seq(board, state),
					  MRC_LOSS_INFERRED, 0, now);
}

static bool mrc_recovery_timers_run(const struct mrc_requester *requester)
{
	return !requester->error && !requester->dormant &&
	       (mrc_requester_busy(requester) || requester->unanswered);
}

/* When to call mrc_requester_expire(), or MRC_NEVER. Calling it early is harmless. */
u64 mrc_requester_deadline(const struct mrc_requester *requester)
{
	u64 deadline;
	u16 ev;

	if (!mrc_recovery_timers_run(requester))
		return MRC_NEVER;
	if (!mrc_requester_busy(requester))
		return mrc_recovery_retry_time(requester);
	if (requester->rnr_until)
		return requester->rnr_until;

	deadline = min(mrc_recovery_retry_time(requester),
		       mrc_recovery_loss_time(requester, MRC_SLOT_SENT));
	deadline = min(deadline, mrc_recovery_loss_time(requester, MRC_SLOT_RESENT));
	/* The host's queues are full: that explains the lack of replies, and blocks probes. */
	if (mrc_paths_blocked(requester->config.paths))
		return deadline;

	if (requester->awaits_pace)
		deadline = min(deadline, requester->paced_until + MRC_PACE_STEP_NS);
	deadline = min(deadline, mrc_recovery_idle_probe_time(requester));
	deadline = min(deadline, mrc_recovery_resend_probe_time(requester));
	return min(deadline, mrc_paths_probe_due(requester->config.paths,
						 mrc_recovery_reply_wait(requester), &ev));
}

/* Returns whether the retry timer expired. */
bool mrc_requester_expire(struct mrc_requester *requester, u64 now)
{
	if (!mrc_recovery_timers_run(requester))
		return false;
	if (requester->rnr_until) {
		if (now < requester->rnr_until)
			return false;
		mrc_rnr_end_wait(requester);
		mrc_recovery_progress(requester, now);
	}

	mrc_recovery_detect(requester, now);
	if (mrc_recovery_retry_time(requester) <= now) {
		mrc_recovery_retry_timeout(requester, now);
		return true;
	}
	if (mrc_recovery_idle_probe_time(requester) <= now && mrc_requester_busy(requester) &&
	    !mrc_paths_blocked(requester->config.paths))
		mrc_recovery_idle_probe(requester, now);
	return false;
}
