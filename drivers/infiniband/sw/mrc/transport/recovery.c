// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Finds lost packets, by three means of growing patience:
 *
 * - Fast detection. A packet is lost once one sent after it has arrived and it
 *   is older than the slowest path explains. This resends it at most once.
 * - Probes. They go out after a short silence, or when a resend looks lost. The
 *   reply overtakes everything sent before the probe, resends included. If all
 *   has arrived and only the ACK is missing, a duplicate goes instead.
 * - The retry timer, which runs from the last progress and alone can give up.
 */
#include "recovery.h"

#define TIMEOUT_UNIT_NS		1024ULL
/* With half the paths dead most probes vanish, so they multiply before they back off. */
#define MAX_PROBES_AT_ONCE	4
#define PROMPT_PROBES		6
#define MAX_PROBE_BACKOFF	16
#define LEAST_RETRY_WAITS	2

void mrc_recovery_progress(struct mrc_requester *requester, u64 now)
{
	requester->timer_started = now;
	requester->quiet_since = now;
	requester->timeouts = 0;
	requester->probes = 0;
}

void mrc_recovery_lose(struct mrc_requester *requester, u32 seq, enum mrc_loss_cause cause,
		       u64 rtt, u64 now)
{
	struct mrc_scoreboard *board = &requester->board;
	struct mrc_slot *slot = mrc_scoreboard_slot(board, seq);
	const struct mrc_cc_ops *ops = requester->cc.config.ops;

	mrc_scoreboard_move(board, seq, MRC_SLOT_LOST);
	slot->vanished = cause == MRC_LOSS_INFERRED;
	requester->config.paths->evs[slot->ev].losses += !slot->never_left;
	if (ops->on_loss)
		ops->on_loss(&requester->cc, &(struct mrc_cc_loss){
			.now = now,
			.rtt = rtt,
			.size = slot->size,
			.in_flight = board->in_flight,
			.cause = cause,
		});
}

/* When the oldest packet in @state was sent, or MRC_NEVER. */
static u64 oldest_sent_at(const struct mrc_scoreboard *board, enum mrc_slot_state state)
{
	u16 first = board->lists[state].first;

	return first == MRC_NO_INDEX ? MRC_NEVER :
				       mrc_scoreboard_sent_at(board, &board->slots[first]);
}

static u32 oldest_seq(const struct mrc_scoreboard *board, enum mrc_slot_state state)
{
	return mrc_scoreboard_seq(board, board->lists[state].first);
}

/* When the oldest packet in @state will count as lost, on today's evidence. */
static u64 loss_time(const struct mrc_requester *requester, enum mrc_slot_state state)
{
	u64 sent_at = oldest_sent_at(&requester->board, state);
	u64 evidence = requester->answered_probe_sent_at;

	if (state == MRC_SLOT_SENT)
		evidence = max(evidence, requester->overtaker_sent_at);
	return sent_at < evidence ? sent_at + mrc_recovery_reorder_wait(requester) : MRC_NEVER;
}

/* When to ask about a resend that was overtaken and that no answered probe covers. */
static u64 resend_probe_time(const struct mrc_requester *requester)
{
	u64 sent_at = oldest_sent_at(&requester->board, MRC_SLOT_RESENT);

	if (sent_at >= requester->overtaker_sent_at || sent_at < requester->answered_probe_sent_at)
		return MRC_NEVER;
	if (requester->probe_sent_at < sent_at)
		return sent_at + mrc_recovery_reorder_wait(requester);
	/* Once the peer falls silent, the probes for that take over and back off. */
	if (requester->probe_sent_at > requester->timer_started)
		return MRC_NEVER;
	/* A probe voids the last on its EV, so the gaps must grow until a reply fits in one. */
	return requester->probe_sent_at +
	       max(mrc_recovery_reply_wait(requester), (requester->probe_sent_at - sent_at) / 2);
}

static u64 silence_probe_time(const struct mrc_requester *requester)
{
	unsigned int backoff = max_t(u8, requester->probes, PROMPT_PROBES) - PROMPT_PROBES;

	return requester->quiet_since + (mrc_recovery_reply_wait(requester) << backoff);
}

static u64 retry_time(const struct mrc_requester *requester)
{
	const struct mrc_retry_policy *retry = &requester->config.retry;
	unsigned int doublings = max(requester->timeouts, retry->linear) - retry->linear;
	u64 wait = TIMEOUT_UNIT_NS << min_t(u32, retry->timeout + doublings, MRC_MAX_TIMEOUT);

	/* A timeout meant for hardware may be shorter than a round trip in software. */
	return requester->timer_started +
	       max(wait, LEAST_RETRY_WAITS * mrc_recovery_reply_wait(requester));
}

void mrc_recovery_detect(struct mrc_requester *requester, u64 now)
{
	struct mrc_scoreboard *board = &requester->board;
	enum mrc_slot_state state;

	for (state = MRC_SLOT_SENT; state <= MRC_SLOT_RESENT; state++) {
		while (loss_time(requester, state) <= now) {
			u32 seq = oldest_seq(board, state);
			const struct mrc_slot *slot = mrc_scoreboard_slot(board, seq);

			if (!slot->never_left)
				mrc_paths_lost(requester->config.paths, slot->ev);
			mrc_recovery_lose(requester, seq, MRC_LOSS_INFERRED, 0, now);
		}
	}
	if (resend_probe_time(requester) <= now)
		requester->probes_wanted = requester->probes_wanted ?: 1;
}

static bool all_arrived(const struct mrc_requester *requester)
{
	return requester->board.cack == requester->board.newest;
}

static void break_silence(struct mrc_requester *requester, u64 now)
{
	if (all_arrived(requester) && !requester->probes_only)
		requester->duplicate_wanted = true;
	else
		requester->probes_wanted = min(requester->probes + 1, MAX_PROBES_AT_ONCE);
	requester->quiet_since = now;
	if (requester->probes < PROMPT_PROBES + MAX_PROBE_BACKOFF)
		requester->probes++;
}

static void retry_or_give_up(struct mrc_requester *requester, u64 now)
{
	struct mrc_scoreboard *board = &requester->board;
	enum mrc_slot_state state;

	if (mrc_retries_spent(&requester->config.retry, requester->timeouts)) {
		requester->error = MRC_QP_CAUSE_RETRIES_EXCEEDED;
		requester->failed_message = requester->done;
		return;
	}
	if (requester->timeouts < U8_MAX)
		requester->timeouts++;
	requester->timer_started = now;

	if (requester->probes_only)
		requester->probes_wanted = 1;
	/* What arrived may lack only its ACK, and must not be blamed if we give up. */
	if (requester->acked != board->cack)
		requester->duplicate_wanted = true;
	for (state = MRC_SLOT_SENT; state <= MRC_SLOT_RESENT; state++)
		while (!mrc_list_empty(&board->lists[state]))
			mrc_recovery_lose(requester, oldest_seq(board, state), MRC_LOSS_INFERRED, 0,
					  now);
}

/* When mrc_requester_expire() has work, or MRC_NEVER. Calling it early is harmless. */
u64 mrc_requester_deadline(const struct mrc_requester *requester)
{
	u64 deadline;
	u16 ev;

	if (requester->error || !mrc_requester_busy(requester))
		return MRC_NEVER;

	deadline = min(retry_time(requester), loss_time(requester, MRC_SLOT_SENT));
	deadline = min(deadline, loss_time(requester, MRC_SLOT_RESENT));
	/* No probe could be sent, and the silence is the host's own doing. */
	if (mrc_paths_blocked(requester->config.paths))
		return deadline;

	deadline = min(deadline, silence_probe_time(requester));
	deadline = min(deadline, resend_probe_time(requester));
	return min(deadline, mrc_paths_probe_due(requester->config.paths,
						 mrc_recovery_reply_wait(requester), &ev));
}

/* Returns whether the retry timer ran out. */
bool mrc_requester_expire(struct mrc_requester *requester, u64 now)
{
	if (requester->error || !mrc_requester_busy(requester))
		return false;

	mrc_recovery_detect(requester, now);
	if (retry_time(requester) <= now) {
		retry_or_give_up(requester, now);
		return true;
	}
	if (silence_probe_time(requester) <= now && !mrc_paths_blocked(requester->config.paths))
		break_silence(requester, now);
	return false;
}
