// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The requester's processing of replies. They may be late, duplicated, reordered
 * or forged, so each is checked against what is really outstanding.
 */
#include <linux/math64.h>

#include "burst.h"
#include "recovery.h"
#include "rnr.h"

#define NACKS_TO_PAUSE		8
/* avg_delay is an average over about this many packets. */
#define AVG_DELAY_PACKETS	32

/* Statistics of the packets that one reply newly acknowledges. */
struct arrivals {
	u64 now;
	/* These three cover only packets that were never resent. */
	u64 longest_delay;
	u64 total_delay;
	u32 timed;
	u32 spuriously_lost;	/* bytes that had been declared lost */
	bool original;		/* a SACK triggered by a first copy, not a probe or resend */
	bool any;
};

static u64 mrc_feedback_elapsed(u64 sent_at, u64 now)
{
	/* mrc_scoreboard_stamp() can put a send time slightly ahead of the clock. */
	return now > sent_at ? now - sent_at : 1;
}

/* Load balancing uses the delay of every packet, not only of those that trigger a SACK. */
static void mrc_feedback_record_delay(struct mrc_requester *requester, u16 ev, u64 delay,
				      struct arrivals *arrivals)
{
	u64 average = requester->avg_delay - requester->avg_delay / 32;

	arrivals->longest_delay = max(arrivals->longest_delay, delay);
	arrivals->total_delay += delay;
	arrivals->timed++;
	if (delay < average)
		mrc_paths_early(requester->config.paths, ev, delay, average);
}

static void mrc_feedback_ack_packet(struct mrc_requester *requester, u32 seq,
				    struct arrivals *arrivals)
{
	struct mrc_scoreboard *board = &requester->board;
	struct mrc_slot *slot = mrc_scoreboard_slot(board, seq);

	if (slot->state == MRC_SLOT_ARRIVED)
		return;

	/* A resend triggers its own SACK, so any other SACK reports the original. */
	if (slot->state == MRC_SLOT_LOST || (slot->resends == 1 && arrivals->original))
		arrivals->spuriously_lost += slot->size;

	/* Do not time a resent packet: it is not known here which copy arrived. */
	if (!slot->resends) {
		u64 sent_at = mrc_scoreboard_sent_at(board, slot);
		u64 delay = mrc_feedback_elapsed(sent_at, arrivals->now);

		requester->delivered_sent_at = max(requester->delivered_sent_at, sent_at);
		/* An early packet earns its EV a turn, perhaps a whole burst: count it once. */
		if (arrivals->original && !slot->in_burst)
			mrc_feedback_record_delay(requester, slot->ev, delay, arrivals);
		if (slot->size >= requester->cc.packet_size && !slot->in_burst)
			mrc_paths_carried_full(requester->config.paths, slot->ev);
		if (slot->ack_requested)
			mrc_paths_reply_missed(requester->config.paths, slot->ev,
					       delay > mrc_recovery_reply_wait(requester));
	}
	mrc_scoreboard_move(board, seq, MRC_SLOT_ARRIVED);
	arrivals->any = true;
}

static void mrc_feedback_apply_arrivals(struct mrc_requester *requester,
					const struct arrivals *arrivals)
{
	u64 average = requester->avg_delay;

	mrc_paths_note_arrival(requester->config.paths,
			       max(requester->delivered_sent_at,
				   requester->answered_probe_sent_at));
	if (arrivals->any)
		mrc_recovery_progress(requester, arrivals->now);
	if (!arrivals->timed)
		return;

	/* Include the time that packets wait for a SACK, or it would be taken for loss. */
	mrc_rtt_note_delay(&requester->rtt, arrivals->longest_delay, arrivals->now);
	if (!average || arrivals->timed >= AVG_DELAY_PACKETS)
		requester->avg_delay = div_u64(arrivals->total_delay, arrivals->timed);
	else
		requester->avg_delay =
			(average * (AVG_DELAY_PACKETS - arrivals->timed) + arrivals->total_delay) /
			AVG_DELAY_PACKETS;
}

/*
 * Advance cack only as far as the responder reports it. Bitmaps may imply a later
 * one, but the responder's PSN window starts at its own cack.
 */
static void mrc_feedback_advance_cack(struct mrc_requester *requester, u32 cack,
				      struct arrivals *arrivals)
{
	while (mrc_seq_after(cack, requester->board.cack)) {
		mrc_feedback_ack_packet(requester, ++requester->board.cack, arrivals);
		requester->peer_full = false;
		requester->rnr_until = 0;
		requester->rnr_retries = 0;
	}
}

static void mrc_feedback_ack_bitmap(struct mrc_requester *requester, u32 base, u64 bitmap,
				    struct arrivals *arrivals)
{
	struct mrc_scoreboard *board = &requester->board;
	u64 newly_acked = bitmap & mrc_seq_mask64(base, board->newest) &
		   ~mrc_seq_mask64(base, board->cack) & ~mrc_seq_read64(&board->arrived, base);

	for (; newly_acked; newly_acked &= newly_acked - 1)
		mrc_feedback_ack_packet(requester, base + __ffs64(newly_acked), arrivals);
}

/* The round trip of something sent at @sent_at, less the responder's service time. */
static u64 mrc_feedback_sample_rtt(struct mrc_requester *requester, const struct mrc_packet *reply,
				   u64 sent_at, u64 now)
{
	u64 service = (u64)reply->stamp.value << MRC_STAMP_SHIFT;
	u64 elapsed = mrc_feedback_elapsed(sent_at, now);

	/* Timers must allow for the service time; congestion control must not. */
	mrc_rtt_sample(&requester->rtt, elapsed, now);
	if (requester->config.peer_lacks_service_time || elapsed <= service)
		return elapsed;
	return elapsed - service;
}

/* Whether @reply can only have been triggered by the latest copy of the packet. */
static bool mrc_feedback_is_for_latest_copy(const struct mrc_slot *slot,
					    const struct mrc_packet *reply)
{
	return slot->resends == reply->resend;
}

static u64 mrc_feedback_ack_trigger(struct mrc_requester *requester, const struct mrc_packet *reply,
				    u32 seq, u64 now, struct arrivals *arrivals)
{
	struct mrc_scoreboard *board = &requester->board;
	struct mrc_slot *slot = mrc_scoreboard_slot(board, seq);
	bool is_new = slot->state != MRC_SLOT_ARRIVED;
	u64 sent_at;

	if (!mrc_scoreboard_remembers(board, seq))
		return 0;

	sent_at = mrc_scoreboard_sent_at(board, slot);
	slot->ack_requested = false;
	mrc_feedback_ack_packet(requester, seq, arrivals);
	if (!mrc_feedback_is_for_latest_copy(slot, reply)) {
		/* A spurious resend: the original was only slow. Lengthen the reorder wait. */
		if (slot->resends == 1)
			mrc_rtt_note_delay(&requester->rtt,
					   requester->rtt.mean + mrc_feedback_elapsed(sent_at, now),
					   now);
		return 0;
	}

	/* An old slot's send time may have wrapped, or this may be a long-delayed duplicate. */
	if (!is_new && !mrc_requester_busy(requester))
		return 0;
	requester->delivered_sent_at = max(requester->delivered_sent_at, sent_at);
	mrc_paths_answered(requester->config.paths, slot->ev, mrc_feedback_elapsed(sent_at, now));
	mrc_paths_marked(requester->config.paths, slot->ev, reply->sack.mark);
	return mrc_feedback_sample_rtt(requester, reply, sent_at, now);
}

static void mrc_feedback_probe_reply(struct mrc_requester *requester,
				     const struct mrc_packet *reply, u64 now)
{
	u64 sent_at = mrc_paths_probe_answered(requester->config.paths, reply->sack.probe_id,
					       reply->sack.mark, now);

	if (sent_at && requester->burst.may_ask) {
		requester->burst.peer_answered = true;
		requester->burst.peer_takes = reply->sack.takes_bursts;
		if (reply->sack.takes_bursts && requester->config.grows) {
			requester->psn_window = MRC_RC_WINDOW;
			requester->cc.window_limit = MRC_RC_WINDOW * requester->cc.packet_size;
		}
	}
	requester->heard |= !!sent_at;
	if (sent_at <= requester->answered_probe_sent_at)
		return;
	requester->answered_probe_sent_at = sent_at;
	/*
	 * Probes bypass the sender's queue, so use their RTT only if there has
	 * been no other sample since. It is needed then: if the estimate is too
	 * low, every Write is resent before its reply arrives, and so never gives
	 * a sample.
	 */
	if (requester->rtt.sampled_at < sent_at)
		mrc_rtt_raise(&requester->rtt, mrc_feedback_elapsed(sent_at, now), now);
}

static void mrc_feedback_notify_cc(struct mrc_requester *requester, const struct mrc_sack *sack,
				   u64 rtt, const struct arrivals *arrivals)
{
	const struct mrc_cc_ops *ops = requester->cc.config.ops;
	s32 advance = max(mrc_diff24(sack->received, requester->peer_received), 0);
	const struct mrc_cc_sack news = {
		.now = arrivals->now,
		.rtt = rtt,
		.received = (u32)advance << MRC_RECEIVED_SHIFT,
		.spuriously_lost = arrivals->spuriously_lost,
		.in_flight = requester->board.in_flight,
		.burst = requester->burst.budget >= 2 * requester->cc.packet_size ?
			 requester->burst.budget : 0,
		.penalty = sack->penalty,
		.restore = sack->restore,
		.host_limited = mrc_burst_is_host_limited(requester),
		.marked = sack->mark == MRC_MARK_SKIP_ONCE,
	};

	requester->peer_received += advance;
	if (news.marked)
		mrc_burst_note_congestion(requester);
	if (ops->on_sack)
		ops->on_sack(&requester->cc, &news);
	if (mrc_requester_shares(requester))
		mrc_share_on_sack(requester, &news);
}

static enum mrc_verdict mrc_feedback_receive_sack(struct mrc_requester *requester,
						  const struct mrc_packet *reply, u64 now)
{
	const struct mrc_sack *sack = &reply->sack;
	struct arrivals arrivals = { .now = now, .original = !sack->probe_reply && !reply->resend };
	struct mrc_scoreboard *board = &requester->board;
	u32 cack = mrc_seq_from_psn(sack->cack, board->cack);
	u64 rtt = 0;

	if (mrc_seq_after(cack, board->newest))
		return MRC_DROP_STALE_REPLY;

	if (requester->config.dynamic_mpr && sack->mpr && mrc_seq_after(cack, board->cack))
		requester->psn_window = min(sack->mpr, requester->config.mpr) * MRC_PSNS_PER_MPR;

	mrc_burst_note_sack(requester);
	if (sack->probe_reply)
		mrc_feedback_probe_reply(requester, reply, now);
	else
		rtt = mrc_feedback_ack_trigger(requester, reply, cack + sack->trigger_offset, now,
					       &arrivals);
	mrc_feedback_advance_cack(requester, cack, &arrivals);
	mrc_feedback_ack_bitmap(requester, cack + sack->bitmap_offset, sack->bitmap, &arrivals);
	mrc_feedback_apply_arrivals(requester, &arrivals);

	/*
	 * Only a probe reported the last packets: their SACK was lost, so assume
	 * the ACK was too.
	 */
	if (sack->probe_reply && arrivals.any && board->cack == board->newest)
		requester->duplicate_wanted = true;

	mrc_feedback_notify_cc(requester, sack, rtt, &arrivals);
	mrc_recovery_detect(requester, now);
	return MRC_ACCEPTED;
}

/* @seq must be above @acked and have been sent. */
static u32 mrc_feedback_seq_to_message(const struct mrc_requester *requester, u32 seq)
{
	u32 number = requester->done;

	while (number != requester->sending &&
	       mrc_seq_after(seq, mrc_message_last_seq(mrc_requester_message(requester, number),
						       requester->config.mtu)))
		number++;
	return number;
}

static void mrc_feedback_set_error(struct mrc_requester *requester, enum mrc_qp_cause error,
				   u32 seq)
{
	requester->error = error;
	requester->failed_message = mrc_feedback_seq_to_message(requester, seq);
}

/*
 * A responder reports its error only once the Reads and atomics before it are answered,
 * or it has given up on that. So one that is still unanswered has timed out.
 */
static void mrc_feedback_blame_unanswered(struct mrc_requester *requester)
{
	if (mrc_requester_completed(requester) == requester->done)
		return;
	requester->error = MRC_QP_CAUSE_RETRIES_EXCEEDED;
	requester->failed_message = requester->oldest_unanswered;
}

/* Returns whether to resend the packet now. If it has no retries left, the requester stops. */
static bool mrc_feedback_count_nack(struct mrc_requester *requester, const struct mrc_nack *nack,
				    u32 seq)
{
	struct mrc_slot *slot = mrc_scoreboard_slot(&requester->board, seq);
	const struct mrc_retry_policy *retry = &requester->config.retry;

	/* An early packet is refused for every RNR wait ahead of it, and taken when it is next. */
	if (requester->config.rc && nack->reason == MRC_NACK_NO_PACKET_BUFFER &&
	    seq != requester->board.cack + 1)
		return true;
	if (!retry->nacks_are_free && mrc_retries_spent(retry, slot->nacks)) {
		mrc_feedback_set_error(requester, MRC_QP_CAUSE_RETRIES_EXCEEDED, seq);
		return false;
	}
	/*
	 * Resends and their NACKs can saturate a slow link or a CPU. So leave
	 * every NACKS_TO_PAUSE-th resend of a packet to the timers, which back
	 * off.
	 */
	return ++slot->nacks % NACKS_TO_PAUSE;
}

static enum mrc_verdict mrc_feedback_receive_nack(struct mrc_requester *requester,
						  const struct mrc_packet *reply, u64 now)
{
	struct mrc_scoreboard *board = &requester->board;
	u32 seq = mrc_seq_from_psn(reply->nack.psn, board->cack);
	struct mrc_slot *slot = mrc_scoreboard_slot(board, seq);
	u64 sent_at, rtt = 0;

	switch (reply->nack.reason) {
	case MRC_NACK_UNEXPECTED_EVENT:
		if (!mrc_seq_within(seq, requester->acked, board->newest))
			return MRC_DROP_STALE_REPLY;
		mrc_feedback_set_error(requester, MRC_QP_CAUSE_REMOTE_OPERATION, seq);
		mrc_feedback_blame_unanswered(requester);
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

	/*
	 * A NACK does not say which resend it is for, so a duplicated NACK could
	 * keep two copies circulating. Drop one that comes too soon to be for the
	 * latest.
	 */
	sent_at = mrc_scoreboard_sent_at(board, slot);
	if (mrc_feedback_is_for_latest_copy(slot, reply) || slot->loss_inferred)
		mrc_rtt_note_least(&requester->rtt, mrc_feedback_elapsed(sent_at, now));
	else if (mrc_feedback_elapsed(sent_at, now) < requester->rtt.least / 2)
		return MRC_DROP_STALE_REPLY;

	if (!mrc_feedback_count_nack(requester, &reply->nack, seq))
		return MRC_ACCEPTED;

	if (reply->nack.reason == MRC_NACK_NO_PACKET_BUFFER && reply->resend)
		requester->peer_full = true;
	if (reply->nack.reason == MRC_NACK_TRIMMED)
		mrc_paths_marked(requester->config.paths, slot->ev, MRC_MARK_SKIP_ONCE);
	/* A trimmed packet bypasses the queues, so keep this RTT out of the timers' mean. */
	if (mrc_feedback_is_for_latest_copy(slot, reply))
		rtt = mrc_feedback_elapsed(sent_at, now);
	/* A NACK restarts the timers, so it must also expose earlier packets that got no reply. */
	requester->delivered_sent_at = max(requester->delivered_sent_at, sent_at);
	mrc_recovery_lose(requester, seq,
			  mrc_is_trim_nack(reply) ? MRC_LOSS_TRIMMED : MRC_LOSS_REFUSED, rtt, now);
	mrc_recovery_progress(requester, now);
	mrc_recovery_detect(requester, now);
	return MRC_ACCEPTED;
}

static void mrc_feedback_complete_before(struct mrc_requester *requester, u32 end)
{
	for (; requester->done != end; requester->done++)
		requester->immediates -=
			mrc_message_is_write_imm(mrc_requester_message(requester, requester->done));
}

static enum mrc_verdict mrc_feedback_receive_nak(struct mrc_requester *requester,
						 const struct mrc_ack *nak, u32 seq)
{
	u32 succeeded = (nak->msn - requester->done) & MRC_PSN_MASK;

	switch (nak->syndrome) {
	case MRC_SYNDROME_INVALID_REQUEST:
		mrc_feedback_set_error(requester, MRC_QP_CAUSE_REMOTE_INVALID_REQUEST, seq);
		break;
	case MRC_SYNDROME_ACCESS:
		mrc_feedback_set_error(requester, MRC_QP_CAUSE_REMOTE_ACCESS, seq);
		break;
	case MRC_SYNDROME_OPERATION:
		mrc_feedback_set_error(requester, MRC_QP_CAUSE_REMOTE_OPERATION, seq);
		break;
	default:
		return MRC_DROP_STALE_REPLY;
	}

	/* Packets before the NAK's PSN may be missing, so only the MSN shows what succeeded. */
	if (succeeded <= requester->failed_message - requester->done)
		mrc_feedback_complete_before(requester, requester->done + succeeded);
	mrc_feedback_blame_unanswered(requester);
	return MRC_ACCEPTED;
}

/* Takes a transport ACK for @seq. It has no effect unless @seq has been sent and awaits one. */
void mrc_requester_ack_through(struct mrc_requester *requester, u32 seq, u64 now)
{
	struct arrivals arrivals = { .now = now };

	if (!mrc_seq_within(seq, requester->acked, requester->board.newest))
		return;

	mrc_feedback_advance_cack(requester, seq, &arrivals);
	mrc_feedback_apply_arrivals(requester, &arrivals);
	requester->acked = seq;
	requester->duplicate_wanted = false;
	mrc_feedback_complete_before(requester, mrc_feedback_seq_to_message(requester, seq + 1));
	mrc_recovery_progress(requester, now);
	mrc_share_settle(requester);
}

/* An RNR NAK also acknowledges everything before its packet. */
static enum mrc_verdict mrc_feedback_receive_rnr_nak(struct mrc_requester *requester,
						     const struct mrc_packet *nak, u32 seq, u64 now)
{
	if (!requester->config.rc || !mrc_seq_after(seq, requester->board.cack))
		return MRC_DROP_STALE_REPLY;
	mrc_requester_ack_through(requester, seq - 1, now);
	mrc_rnr_start_wait(requester, nak, now);
	return MRC_ACCEPTED;
}

/* A NAK may carry cack instead of the bad packet's PSN. That matters if cack ends a message. */
static bool mrc_feedback_nak_names_cack(const struct mrc_requester *requester,
					const struct mrc_ack *nak, u32 seq)
{
	u32 next;

	if (seq == requester->acked)
		return nak->msn == (requester->done & MRC_PSN_MASK);
	if (!mrc_seq_within(seq, requester->acked, requester->board.newest) ||
	    seq == requester->board.newest)
		return false;
	next = mrc_feedback_seq_to_message(requester, seq + 1);
	return next != mrc_feedback_seq_to_message(requester, seq) &&
	       nak->msn == (next & MRC_PSN_MASK);
}

static enum mrc_verdict mrc_feedback_receive_ack(struct mrc_requester *requester,
						 const struct mrc_packet *reply, u64 now)
{
	u32 seq = mrc_seq_from_psn(reply->psn, requester->acked);
	/* The low five bits are RC's credit count, which MRC has no use for. */
	bool is_ack = reply->ack.syndrome <= MRC_SYNDROME_ACK;

	if (reply->ack.syndrome >= MRC_SYNDROME_INVALID_REQUEST)
		seq += mrc_feedback_nak_names_cack(requester, &reply->ack, seq);
	if (!mrc_seq_within(seq, requester->acked, requester->board.newest))
		return is_ack && !mrc_seq_after(seq, requester->acked) ? MRC_ACCEPTED :
									 MRC_DROP_STALE_REPLY;
	if (mrc_syndrome_is_rnr(reply->ack.syndrome))
		return mrc_feedback_receive_rnr_nak(requester, reply, seq, now);
	if (!is_ack)
		return mrc_feedback_receive_nak(requester, &reply->ack, seq);

	mrc_requester_ack_through(requester, seq, now);
	return MRC_ACCEPTED;
}

/* Processes a SACK, NACK, ACK or NAK that has passed the host's checks. */
enum mrc_verdict mrc_requester_receive(struct mrc_requester *requester,
				       const struct mrc_packet *reply, u64 now)
{
	if (requester->error)
		return MRC_DROP_QP_STATE;
	mrc_recovery_wake(requester, now);

	switch (reply->opcode) {
	case MRC_OP_SACK:
		return mrc_feedback_receive_sack(requester, reply, now);
	case MRC_OP_NACK:
		return mrc_feedback_receive_nack(requester, reply, now);
	default:
		return mrc_feedback_receive_ack(requester, reply, now);
	}
}
