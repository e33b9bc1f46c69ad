// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What a requester learns from replies. They may be late, repeated, reordered
 * or forged, so each is held against what is really outstanding.
 */
#include <linux/math64.h>

#include "recovery.h"

#define NACKS_TO_PAUSE		8
/* The usual delay is an average over about this many packets. */
#define USUAL_DELAY_PACKETS	32

/* What one reply says about the packets that it is the first to acknowledge. */
struct arrivals {
	u64 now;
	/* Over those sent only once. */
	u64 longest_delay;
	u64 total_delay;
	u32 timed;
	u32 found;		/* bytes that had been given up for lost */
	bool prompt;		/* the reply was not drawn by an attempt at recovery */
	bool any;
};

static u64 age(u64 sent_at, u64 now)
{
	/* Send times can run a little ahead of the clock. */
	return now > sent_at ? now - sent_at : 1;
}

/* Every packet's delay says something of its path, not only that of a SACK's trigger. */
static void note_delay(struct mrc_requester *requester, u16 ev, u64 delay,
		       struct arrivals *arrivals)
{
	u64 usual = requester->usual_delay - requester->usual_delay / 32;

	arrivals->longest_delay = max(arrivals->longest_delay, delay);
	arrivals->total_delay += delay;
	arrivals->timed++;
	if (delay < usual)
		mrc_paths_early(requester->config.paths, ev, delay, usual);
}

static void note_arrival(struct mrc_requester *requester, u32 seq, struct arrivals *arrivals)
{
	struct mrc_scoreboard *board = &requester->board;
	struct mrc_slot *slot = mrc_scoreboard_slot(board, seq);

	if (slot->state == MRC_SLOT_ARRIVED)
		return;

	/* A resend draws a SACK of its own, so news from another is of the first copy. */
	if (slot->state == MRC_SLOT_LOST || (slot->resends == 1 && arrivals->prompt))
		arrivals->found += slot->size;

	/* Of a packet sent twice, we cannot tell here which copy arrived. */
	if (!slot->resends) {
		u64 sent_at = mrc_scoreboard_sent_at(board, slot);
		u64 delay = age(sent_at, arrivals->now);

		requester->overtaker_sent_at = max(requester->overtaker_sent_at, sent_at);
		if (arrivals->prompt)
			note_delay(requester, slot->ev, delay, arrivals);
		if (slot->asked)
			mrc_paths_unheard(requester->config.paths, slot->ev,
					  delay > mrc_recovery_reply_wait(requester));
	}
	mrc_scoreboard_move(board, seq, MRC_SLOT_ARRIVED);
	arrivals->any = true;
}

static void sum_up(struct mrc_requester *requester, const struct arrivals *arrivals)
{
	u64 usual = requester->usual_delay;

	requester->config.paths->answered_sent_at = max(requester->overtaker_sent_at,
							requester->answered_probe_sent_at);
	if (arrivals->any)
		mrc_recovery_progress(requester, arrivals->now);
	if (!arrivals->timed)
		return;

	/* Packets wait at the responder for a SACK, and that must not pass for loss. */
	mrc_rtt_note_delay(&requester->rtt, arrivals->longest_delay, arrivals->now);
	if (!usual || arrivals->timed >= USUAL_DELAY_PACKETS)
		requester->usual_delay = div_u64(arrivals->total_delay, arrivals->timed);
	else
		requester->usual_delay = (usual * (USUAL_DELAY_PACKETS - arrivals->timed) +
					  arrivals->total_delay) / USUAL_DELAY_PACKETS;
}

/*
 * Only the responder's own cack moves ours. Bitmaps may show a later one, but
 * the responder's window starts where it says it does.
 */
static void note_cack(struct mrc_requester *requester, u32 cack, struct arrivals *arrivals)
{
	while (mrc_seq_after(cack, requester->board.cack)) {
		note_arrival(requester, ++requester->board.cack, arrivals);
		requester->peer_full = false;
	}
}

static void note_bitmap(struct mrc_requester *requester, u32 base, u64 bitmap,
			struct arrivals *arrivals)
{
	struct mrc_scoreboard *board = &requester->board;
	u64 news = bitmap & mrc_seq_mask64(base, board->newest) &
		   ~mrc_seq_mask64(base, board->cack) & ~mrc_seq_read64(&board->arrived, base);

	for (; news; news &= news - 1)
		note_arrival(requester, base + __ffs64(news), arrivals);
}

/* The round trip of something sent at @sent_at, less the responder's service time. */
static u64 sample_rtt(struct mrc_requester *requester, const struct mrc_packet *reply,
		      u64 sent_at, u64 now)
{
	u64 service = (u64)reply->stamp.value << MRC_STAMP_SHIFT;
	u64 elapsed = age(sent_at, now);

	/* Timers must allow for the service time; congestion control must not. */
	mrc_rtt_sample(&requester->rtt, elapsed, now);
	return elapsed > service ? elapsed - service : elapsed;
}

/* Whether @reply can only have been drawn by the latest copy of the packet. */
static bool answers_latest_copy(const struct mrc_slot *slot, const struct mrc_packet *reply)
{
	return slot->resends == reply->resend;
}

static u64 note_trigger(struct mrc_requester *requester, const struct mrc_packet *reply, u32 seq,
			u64 now, struct arrivals *arrivals)
{
	struct mrc_scoreboard *board = &requester->board;
	struct mrc_slot *slot = mrc_scoreboard_slot(board, seq);
	bool is_news = slot->state != MRC_SLOT_ARRIVED;
	u64 sent_at;

	if (!mrc_scoreboard_remembers(board, seq))
		return 0;

	sent_at = mrc_scoreboard_sent_at(board, slot);
	slot->asked = false;
	note_arrival(requester, seq, arrivals);
	if (!answers_latest_copy(slot, reply)) {
		/* The first copy was only slow: it outlasted the wait, and then some. */
		if (slot->resends == 1)
			mrc_rtt_note_delay(&requester->rtt,
					   requester->rtt.mean + age(sent_at, now), now);
		return 0;
	}

	/* An old slot's time may have wrapped, or the network kept a copy for long. */
	if (!is_news && !mrc_requester_busy(requester))
		return 0;
	requester->overtaker_sent_at = max(requester->overtaker_sent_at, sent_at);
	mrc_paths_answered(requester->config.paths, slot->ev, age(sent_at, now));
	mrc_paths_marked(requester->config.paths, slot->ev, reply->sack.mark);
	return sample_rtt(requester, reply, sent_at, now);
}

static void note_probe_reply(struct mrc_requester *requester, const struct mrc_packet *reply,
			     u64 now)
{
	u64 sent_at = mrc_paths_probe_answered(requester->config.paths, reply->sack.probe_id,
					       reply->sack.mark, now);

	if (sent_at <= requester->answered_probe_sent_at)
		return;
	requester->answered_probe_sent_at = sent_at;
	/*
	 * Probes pass through no sender's queue, so they stand in only for want of better.
	 * Under too low an estimate, every Write is resent before its reply can come, and
	 * so none would ever correct it.
	 */
	if (requester->rtt.sampled_at < sent_at)
		mrc_rtt_raise(&requester->rtt, age(sent_at, now), now);
}

static void tell_congestion_control(struct mrc_requester *requester, const struct mrc_sack *sack,
				    u64 rtt, const struct arrivals *arrivals)
{
	const struct mrc_cc_ops *ops = requester->cc.config.ops;
	s32 advance = max(mrc_diff24(sack->received, requester->peer_received), 0);

	requester->peer_received += advance;
	if (ops->on_sack)
		ops->on_sack(&requester->cc, &(struct mrc_cc_sack){
			.now = arrivals->now,
			.rtt = rtt,
			.received = (u32)advance << MRC_RECEIVED_SHIFT,
			.spuriously_lost = arrivals->found,
			.in_flight = requester->board.in_flight,
			.penalty = sack->penalty,
			.restore = sack->restore,
			.marked = sack->mark == MRC_MARK_SKIP_ONCE,
		});
}

static enum mrc_verdict receive_sack(struct mrc_requester *requester,
				     const struct mrc_packet *reply, u64 now)
{
	const struct mrc_sack *sack = &reply->sack;
	struct arrivals arrivals = { .now = now, .prompt = !sack->probe_reply && !reply->resend };
	struct mrc_scoreboard *board = &requester->board;
	u32 cack = mrc_seq_from_psn(sack->cack, board->cack);
	u64 rtt = 0;

	if (mrc_seq_after(cack, board->newest))
		return MRC_DROP_STALE_REPLY;

	if (requester->config.dynamic_mpr && sack->mpr && mrc_seq_after(cack, board->cack))
		requester->psn_window = min(sack->mpr, requester->config.mpr) * MRC_PSNS_PER_MPR;

	if (sack->probe_reply)
		note_probe_reply(requester, reply, now);
	else
		rtt = note_trigger(requester, reply, cack + sack->trigger_offset, now, &arrivals);
	note_cack(requester, cack, &arrivals);
	note_bitmap(requester, cack + sack->bitmap_offset, sack->bitmap, &arrivals);
	sum_up(requester, &arrivals);

	/* A probe brought the last news, so the ACK went missing with the SACK. */
	if (sack->probe_reply && arrivals.any && board->cack == board->newest)
		requester->duplicate_wanted = true;

	tell_congestion_control(requester, sack, rtt, &arrivals);
	mrc_recovery_detect(requester, now);
	return MRC_ACCEPTED;
}

/* @seq must be above @acked and have been sent. */
static u32 message_holding(const struct mrc_requester *requester, u32 seq)
{
	u32 number = requester->done;

	while (number != requester->sending &&
	       mrc_seq_after(seq, mrc_message_last_seq(mrc_requester_message(requester, number),
						       requester->config.mtu)))
		number++;
	return number;
}

static void fail(struct mrc_requester *requester, enum mrc_qp_cause error, u32 seq)
{
	requester->error = error;
	requester->failed_message = message_holding(requester, seq);
}

static enum mrc_verdict receive_nack(struct mrc_requester *requester,
				     const struct mrc_packet *reply, u64 now)
{
	const struct mrc_retry_policy *retry = &requester->config.retry;
	struct mrc_scoreboard *board = &requester->board;
	u32 seq = mrc_seq_from_psn(reply->nack.psn, board->cack);
	struct mrc_slot *slot = mrc_scoreboard_slot(board, seq);
	u64 sent_at, rtt = 0;

	switch (reply->nack.reason) {
	case MRC_NACK_UNEXPECTED_EVENT:
		if (!mrc_seq_within(seq, requester->acked, board->newest))
			return MRC_DROP_STALE_REPLY;
		fail(requester, MRC_QP_CAUSE_REMOTE_OPERATION, seq);
		return MRC_ACCEPTED;
	case MRC_NACK_TRIMMED:
	case MRC_NACK_TRIMMED_LAST_HOP:
	case MRC_NACK_NO_BITMAP:
	case MRC_NACK_NO_PACKET_BUFFER:
	case MRC_NACK_NO_RESOURCE:
	case MRC_NACK_OUT_OF_WINDOW:
		break;
	default:
		return MRC_DROP_STALE_REPLY;
	}

	if (!mrc_seq_within(seq, board->cack, board->newest) ||
	    slot->state != (reply->resend ? MRC_SLOT_RESENT : MRC_SLOT_SENT))
		return MRC_DROP_STALE_REPLY;

	/* Resends all look alike, so a repeated NACK could keep two of them going round. */
	sent_at = mrc_scoreboard_sent_at(board, slot);
	if (answers_latest_copy(slot, reply) || slot->vanished)
		mrc_rtt_note_least(&requester->rtt, age(sent_at, now));
	else if (age(sent_at, now) < requester->rtt.least / 2)
		return MRC_DROP_STALE_REPLY;

	if (!retry->nacks_are_free && mrc_retries_spent(retry, slot->nacks)) {
		fail(requester, MRC_QP_CAUSE_RETRIES_EXCEEDED, seq);
		return MRC_ACCEPTED;
	}
	/*
	 * Copies and their NACKs can keep a slow link or a CPU too busy for anything
	 * else. So now and then the resend is left to the timers, which back off.
	 */
	if (!(++slot->nacks % NACKS_TO_PAUSE))
		return MRC_ACCEPTED;

	if (reply->nack.reason == MRC_NACK_NO_PACKET_BUFFER && reply->resend)
		requester->peer_full = true;
	if (reply->nack.reason == MRC_NACK_TRIMMED)
		mrc_paths_marked(requester->config.paths, slot->ev, MRC_MARK_SKIP_ONCE);
	/* A trimmed packet jumps the queues, so its trip says nothing of other packets'. */
	if (answers_latest_copy(slot, reply))
		rtt = age(sent_at, now);
	/* NACKs restart the timers, so they must also expose the packets that drew none. */
	requester->overtaker_sent_at = max(requester->overtaker_sent_at, sent_at);
	mrc_recovery_lose(requester, seq,
			  mrc_is_trim_nack(reply) ? MRC_LOSS_TRIMMED : MRC_LOSS_REFUSED, rtt, now);
	mrc_recovery_progress(requester, now);
	mrc_recovery_detect(requester, now);
	return MRC_ACCEPTED;
}

static void complete_before(struct mrc_requester *requester, u32 end)
{
	for (; requester->done != end; requester->done++)
		requester->immediates -= mrc_requester_message(requester,
							       requester->done)->has_immediate;
}

static enum mrc_verdict receive_nak(struct mrc_requester *requester, const struct mrc_ack *nak,
				    u32 seq)
{
	u32 succeeded = (nak->msn - requester->done) & MRC_PSN_MASK;

	switch (nak->syndrome) {
	case MRC_SYNDROME_INVALID_REQUEST:
		fail(requester, MRC_QP_CAUSE_REMOTE_INVALID_REQUEST, seq);
		break;
	case MRC_SYNDROME_ACCESS:
		fail(requester, MRC_QP_CAUSE_REMOTE_ACCESS, seq);
		break;
	case MRC_SYNDROME_OPERATION:
		fail(requester, MRC_QP_CAUSE_REMOTE_OPERATION, seq);
		break;
	default:
		return MRC_DROP_STALE_REPLY;
	}

	/* The PSN may lie above a hole, so only the MSN vouches for earlier messages. */
	if (succeeded <= requester->failed_message - requester->done)
		complete_before(requester, requester->done + succeeded);
	return MRC_ACCEPTED;
}

static enum mrc_verdict receive_ack(struct mrc_requester *requester,
				    const struct mrc_packet *reply, u64 now)
{
	struct arrivals arrivals = { .now = now };
	u32 seq = mrc_seq_from_psn(reply->psn, requester->acked);
	/* The low five bits are RC's credit count, which MRC has no use for. */
	bool is_ack = reply->ack.syndrome <= MRC_SYNDROME_ACK;

	if (!mrc_seq_within(seq, requester->acked, requester->board.newest))
		return is_ack && !mrc_seq_after(seq, requester->acked) ? MRC_ACCEPTED :
									 MRC_DROP_STALE_REPLY;
	if (!is_ack)
		return receive_nak(requester, &reply->ack, seq);

	note_cack(requester, seq, &arrivals);
	sum_up(requester, &arrivals);
	requester->acked = seq;
	requester->duplicate_wanted = false;
	complete_before(requester, message_holding(requester, seq + 1));
	mrc_recovery_progress(requester, now);
	return MRC_ACCEPTED;
}

/* Takes a SACK, NACK, ACK or NAK that passed the host's checks. */
enum mrc_verdict mrc_requester_receive(struct mrc_requester *requester,
				       const struct mrc_packet *reply, u64 now)
{
	if (requester->error)
		return MRC_DROP_QP_STATE;

	switch (reply->opcode) {
	case MRC_OP_SACK:
		return receive_sack(requester, reply, now);
	case MRC_OP_NACK:
		return receive_nack(requester, reply, now);
	default:
		return receive_ack(requester, reply, now);
	}
}
