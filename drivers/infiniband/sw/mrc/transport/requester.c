// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Segments messages into packets and decides which packet to send next. */
#include <linux/gfp.h>
#include <linux/math64.h>
#include <linux/string.h>

#include "burst.h"
#include "envelope.h"
#include "message.h"
#include "recovery.h"
#include "responder.h"

/* A paced requester that was woken late catches up by at most this share of a round trip. */
#define CATCH_UP_DIVISOR	4

/* A signalled message waits at most this many packets for an ACK request, */
#define ACK_REQUEST_SPACING	16
/* or this many if more messages are unsent than in flight. */
#define BACKLOG_SPACING		64
#define KNOWN_GOOD_PROBES	2
/* Well within half the PSN space, so that the responder still sees an old packet as a duplicate. */
#define MAX_UNACKED		BIT(22)

int mrc_requester_init(struct mrc_requester *requester, const struct mrc_requester_config *config,
		       u64 now)
{
	*requester = (struct mrc_requester){
		.config = *config,
		.acked = config->first_psn - 1,
		.psn_window = config->mpr * MRC_PSNS_PER_MPR,
		.cc.packet_size = mrc_full_packet_size(config->mtu),
		.cc.jitter = config->least_wait,
	};
	INIT_LIST_HEAD(&requester->member.node);
	requester->cc.window_limit = requester->psn_window * requester->cc.packet_size;
	mrc_requester_reconfigure(requester, &config->cc, now);
	return mrc_scoreboard_init(&requester->board,
				   config->grows ? MRC_PSNS_PER_MPR : requester->psn_window,
				   config->first_psn);
}

/* Zeroes @requester. Safe to call on one that is already zeroed. */
void mrc_requester_destroy(struct mrc_requester *requester)
{
	mrc_scoreboard_destroy(&requester->board);
	*requester = (struct mrc_requester){};
}

/* Restarts congestion control, as on a new connection. */
void mrc_requester_reconfigure(struct mrc_requester *requester, const struct mrc_cc_config *config,
			       u64 now)
{
	requester->cc.config = *config;
	requester->cc.config.concurrent_flows = config->concurrent_flows ?: 1;
	requester->cc.pacing_rtt = 0;
	config->ops->init(&requester->cc, now);
	/* A controller's settings are for each QP, and are followed exactly. */
	requester->member.takes_part = config->ops == &mrc_cc_nscc &&
				       !memchr_inv(config->settings, 0, sizeof(config->settings));
}

/*
 * The ring must have room, the length must be within MRC_MAX_MESSAGE_SIZE, and
 * a Write with an immediate needs max_immediates above 0.
 */
void mrc_requester_post(struct mrc_requester *requester, const struct mrc_message *message)
{
	*mrc_requester_message(requester, requester->posted++) = *message;
}

static bool mrc_requester_cwnd_allows(const struct mrc_requester *requester)
{
	u32 in_flight = requester->board.in_flight;

	if (in_flight + requester->cc.packet_size <= requester->cc.window)
		return true;
	/*
	 * The window has shrunk, and the packets in flight requested no ACK and
	 * are too few to trigger a SACK. Allow one more, which will request one.
	 */
	return in_flight <= requester->unrequested_bytes && in_flight < MRC_LARGE_WINDOW / 2;
}

static u32 mrc_requester_psn_window(const struct mrc_requester *requester)
{
	return min(requester->psn_window, mrc_scoreboard_capacity(&requester->board));
}

static bool mrc_requester_psn_window_allows(const struct mrc_requester *requester, u32 seq)
{
	return seq - requester->board.cack <=
	       (requester->peer_full ? 1 : mrc_requester_psn_window(requester));
}

static void mrc_requester_grow_if_full(struct mrc_requester *requester)
{
	struct mrc_scoreboard *board = &requester->board;
	u32 capacity = mrc_scoreboard_capacity(board);

	if (board->newest - board->cack == capacity && capacity < requester->psn_window)
		mrc_scoreboard_grow(board, GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN);
}

static bool mrc_requester_may_start(const struct mrc_requester *requester,
				    const struct mrc_message *message)
{
	if (message->fence && requester->unanswered)
		return false;
	if (mrc_message_is_rd_atomic(message))
		return requester->unanswered < requester->config.max_rd_atomic;
	return !mrc_message_is_write_imm(message) ||
	       requester->immediates < requester->config.max_immediates;
}

static bool mrc_requester_has_new_packet(const struct mrc_requester *requester)
{
	if (requester->sending == requester->posted ||
	    requester->board.newest - requester->acked >= MAX_UNACKED)
		return false;
	return requester->sending_offset ||
	       mrc_requester_may_start(requester,
				       mrc_requester_message(requester, requester->sending));
}

/* A new burst waits until it fits whole, or bursts would shrink to what each SACK frees. */
static bool mrc_requester_burst_fits(const struct mrc_requester *requester)
{
	const struct mrc_burst *burst = &requester->burst;

	return burst->left || burst->budget < 2 * requester->cc.packet_size ||
	       requester->board.in_flight + burst->budget <= requester->cc.window;
}

static bool mrc_requester_can_send_new(struct mrc_requester *requester)
{
	if (!mrc_requester_has_new_packet(requester))
		return false;
	if (mrc_requester_cwnd_allows(requester) && mrc_requester_burst_fits(requester) &&
	    mrc_requester_psn_window_allows(requester, requester->board.newest + 1))
		return true;
	requester->burst.held_back_at = requester->board.newest;
	return false;
}

/* Whether a packet that the windows allow may start a burst, or go alone, now. */
static bool mrc_requester_is_due(struct mrc_requester *requester, u64 now)
{
	requester->awaits_pace = requester->cc.pacing_rtt && requester->board.in_flight &&
				 requester->paced_until > now;
	if (requester->awaits_pace) {
		requester->burst.held_back_at = requester->board.newest;
		return false;
	}
	if (!mrc_requester_shares(requester) || requester->member.credit > 0)
		return true;
	requester->member.wants_turn = !mrc_share_take_turn(requester, now);
	if (requester->member.wants_turn)
		requester->burst.held_back_at = requester->board.newest;
	return !requester->member.wants_turn;
}

/* The pace is 1.5 windows in the time that congestion control gives, so the window still rules. */
static void mrc_requester_charge(struct mrc_requester *requester, u32 bytes, u64 now)
{
	const struct mrc_cc *cc = &requester->cc;
	u64 slack = 2 * MRC_PACE_STEP_NS;

	/* A busy host's timers fire late. That time is made up, but idle time is not. */
	if (requester->keeps_pace)
		slack = max_t(u64, slack, cc->pacing_rtt / CATCH_UP_DIVISOR);
	if (mrc_requester_shares(requester))
		requester->member.credit -= bytes;
	if (cc->pacing_rtt)
		requester->paced_until = max(requester->paced_until + slack, now) - slack +
					 div_u64((u64)bytes * cc->pacing_rtt, cc->window * 3 / 2);
}

static bool mrc_requester_completion_awaited(const struct mrc_requester *requester)
{
	u32 unsent = requester->posted - requester->sending;
	bool backlog = unsent > requester->sending - requester->done;

	return requester->ack_wanted &&
	       requester->since_ack_request >= (backlog ? BACKLOG_SPACING : ACK_REQUEST_SPACING);
}

/*
 * Request an ACK before going idle, and soon after a message whose completion is
 * awaited. Do not request one whenever the window fills: a busy sender fills it
 * after every SACK, so its bursts would shrink until each packet cost a SACK and
 * an ACK.
 */
static bool mrc_requester_should_request_ack(const struct mrc_requester *requester)
{
	const struct mrc_cc *cc = &requester->cc;

	if (!mrc_requester_has_new_packet(requester) || cc->window < MRC_DEFAULT_SACK_THRESHOLD ||
	    mrc_requester_completion_awaited(requester))
		return true;
	/* Only the very first packet is sure to show the RTT without our own queue. */
	if (requester->member.takes_part && requester->board.newest == requester->config.first_psn)
		return true;
	if (!mrc_requester_psn_window_allows(requester, requester->board.newest + 1))
		return requester->since_ack_request >= mrc_requester_psn_window(requester) / 2;
	if (requester->board.in_flight + cc->packet_size <= cc->window &&
	    mrc_requester_burst_fits(requester))
		return false;
	return cc->window < MRC_LARGE_WINDOW || requester->unrequested_bytes >= cc->window / 2;
}

static void mrc_requester_request_ack(struct mrc_requester *requester, struct mrc_packet *newest)
{
	newest->ack_request = true;
	mrc_scoreboard_slot(&requester->board, requester->board.newest)->ack_requested = true;
	requester->since_ack_request = 0;
	requester->unrequested_bytes = 0;
	requester->ack_wanted = false;
}

static void mrc_requester_start_message(struct mrc_requester *requester,
					struct mrc_message *message, u32 seq)
{
	message->first_seq = seq;
	if (requester->config.response_stream)
		return;
	if (mrc_message_is_rd_atomic(message) && !requester->unanswered++)
		requester->oldest_unanswered = requester->sending;
	requester->immediates += mrc_message_is_write_imm(message);
	requester->rqmsn += mrc_message_takes_receive(message);
	message->rqmsn = requester->rqmsn;
}

/* How many more Middle packets of @size can go with the next one, which is a Middle too. */
static u32 mrc_requester_count_followers(const struct mrc_requester *requester,
					 const struct mrc_message *message, u32 size)
{
	const struct mrc_scoreboard *board = &requester->board;
	u32 count = (message->length - requester->sending_offset - 1) / requester->config.mtu;

	if (requester->peer_full || board->in_flight + size > requester->cc.window)
		return 0;
	count = min_t(u32, count, requester->burst.left);
	count = min(count, (requester->cc.window - board->in_flight) / size);
	return min(count, mrc_requester_psn_window(requester) - (board->newest - board->cack)) - 1;
}

/* Gives the new packet in @out its EV and any followers, and records them as sent. */
static void mrc_requester_record_new(struct mrc_requester *requester,
				     const struct mrc_message *message, u64 now,
				     struct mrc_transmission *out)
{
	struct mrc_scoreboard *board = &requester->board;
	struct mrc_burst *burst = &requester->burst;
	u32 size = mrc_nominal_size(&out->packet), count;

	out->joins = burst->left && size <= burst->size;
	if (!out->joins)
		mrc_burst_start(requester, mrc_paths_pick(requester->config.paths), size);
	else if (size < burst->size)
		burst->left = 1;
	out->ev = burst->ev;
	if (burst->left > 1 && mrc_op_is_middle(out->packet.opcode))
		out->packet.followers = mrc_requester_count_followers(requester, message, size);
	count = mrc_run_packets(&out->packet);

	if (!out->joins)
		mrc_scoreboard_sent(board, requester->sending, size, out->ev, now);
	if (out->joins || count > 1)
		mrc_scoreboard_sent_in_burst(board, requester->sending, size, out->ev,
					     count - !out->joins);
	mrc_requester_grow_if_full(requester);
	burst->left -= count;
	requester->config.paths->evs[out->ev].packets += count;
	requester->since_ack_request += count;
	requester->unrequested_bytes += count * size;
	mrc_requester_charge(requester, count * size, now);
}

static bool mrc_requester_loses_turn(struct mrc_requester *requester, u64 now)
{
	return mrc_requester_shares(requester) && requester->member.credit <= 0 &&
	       mrc_requester_can_send_new(requester) && !mrc_requester_is_due(requester, now) &&
	       requester->member.wants_turn;
}

static void mrc_requester_send_new(struct mrc_requester *requester, u64 now,
				   struct mrc_transmission *out)
{
	struct mrc_message *message = mrc_requester_message(requester, requester->sending);
	struct mrc_burst *burst = &requester->burst;
	u32 seq = requester->board.newest + 1;

	if (!mrc_requester_busy(requester))
		mrc_recovery_progress(requester, now);
	requester->last_activity = now;

	if (!requester->sending_offset)
		mrc_requester_start_message(requester, message, seq);
	mrc_message_build_packet(requester, requester->sending, seq, out);
	mrc_requester_record_new(requester, message, now, out);

	requester->sending_offset += mrc_run_bytes(&out->packet);
	requester->payload_bytes += mrc_run_bytes(&out->packet);
	if (mrc_op_ends_message(out->packet.opcode)) {
		/* A Read or an atomic is acknowledged by its response. */
		requester->ack_wanted |= mrc_message_takes_receive(message) ||
					 (message->signaled && !mrc_message_is_rd_atomic(message));
		requester->sending_offset = 0;
		requester->sending++;
	}

	if (burst->left && !mrc_requester_can_send_new(requester))
		burst->left = 0;
	out->leads = !out->joins && (burst->left || out->packet.followers);
	/* One reply serves a whole burst. A wait for the next turn may be long. */
	if (!burst->left && (mrc_requester_should_request_ack(requester) ||
			     mrc_requester_loses_turn(requester, now)))
		mrc_requester_request_ack(requester, &out->packet);
}

/* Prefer known-good EVs, unless a timeout or unanswered probes show that they may be dead too. */
static u16 mrc_requester_pick_recovery_ev(struct mrc_requester *requester)
{
	if (requester->timeouts || requester->probes > KNOWN_GOOD_PROBES)
		return mrc_paths_pick(requester->config.paths);
	return mrc_paths_pick_known_good(requester->config.paths);
}

static u16 mrc_requester_pick_resend_ev(struct mrc_requester *requester,
					const struct mrc_slot *slot)
{
	struct mrc_paths *paths = requester->config.paths;
	bool was_nacked = slot->state == MRC_SLOT_LOST && !slot->loss_inferred;
	u16 ev = was_nacked ? mrc_paths_pick(paths) : mrc_requester_pick_recovery_ev(requester);

	return ev == slot->ev ? mrc_paths_pick(paths) : ev;
}

static void mrc_requester_resend_packet(struct mrc_requester *requester, u32 number, u32 seq,
					u64 now, struct mrc_transmission *out)
{
	struct mrc_scoreboard *board = &requester->board;
	u16 ev = mrc_requester_pick_resend_ev(requester, mrc_scoreboard_slot(board, seq));

	mrc_message_build_packet(requester, number, seq, out);
	out->ev = ev;
	requester->config.paths->evs[ev].packets++;
	if (mrc_scoreboard_remembers(board, seq))
		mrc_scoreboard_resent(board, seq, out->ev, now);
	out->packet.resend = true;
	out->packet.ack_request = true;
	requester->unrequested_bytes = 0;
	requester->last_activity = now;
}

static bool mrc_requester_resend_lost(struct mrc_requester *requester, u64 now,
				      struct mrc_transmission *out)
{
	struct mrc_scoreboard *board = &requester->board;
	const struct mrc_slot *hole = mrc_scoreboard_slot(board, board->cack + 1);
	u16 index = board->lists[MRC_SLOT_LOST].first;

	if (index == MRC_NO_INDEX || !mrc_requester_cwnd_allows(requester))
		return false;

	/* A responder that is out of buffers accepts only the packet after cack. */
	if (hole->state == MRC_SLOT_LOST)
		index = hole - board->slots;
	else if (requester->peer_full)
		return false;

	/* The first lost packet is within the PSN window unless the peer has shrunk that. */
	for (; index != MRC_NO_INDEX; index = board->links[index].next) {
		u32 seq = mrc_scoreboard_seq(board, index);
		u16 messages_ahead = board->slots[index].message - requester->done;

		if (mrc_requester_psn_window_allows(requester, seq)) {
			mrc_requester_resend_packet(requester, requester->done + messages_ahead,
						    seq, now, out);
			return true;
		}
	}
	return false;
}

static void mrc_requester_send_probe(struct mrc_requester *requester, u16 ev, bool full, u64 now,
				     struct mrc_transmission *out)
{
	const struct mrc_requester_config *config = &requester->config;
	u64 sent_at = mrc_scoreboard_stamp(&requester->board, now);

	mrc_paths_pace_probes(config->paths,
			      max(requester->cc.window / requester->cc.packet_size, 1U));
	requester->probe_sent_at = sent_at;
	out->ev = ev;
	out->packet = (struct mrc_packet){
		.opcode = MRC_OP_PROBE,
		.response_stream = config->response_stream,
		.pkey = config->pkey,
		.dest_qp = config->remote_qpn,
		.requester_id = config->local_qpn,
		.responder_id = config->remote_qpn,
		.payload_length = full ? config->mtu + MRC_FULL_PROBE_EXTRA : 0,
		.probe.vendor = requester->burst.may_ask ? MRC_PROBE_ASKS_BURSTS : 0,
		.probe.id = mrc_paths_probe_sent(config->paths, ev,
						 mrc_recovery_reply_wait(requester), sent_at),
	};
	mrc_paths_note_probe_size(config->paths, ev, full);
}

static bool mrc_requester_resend(struct mrc_requester *requester, u64 now,
				 struct mrc_transmission *out)
{
	if (!requester->duplicate_wanted)
		return mrc_requester_resend_lost(requester, now, out);
	requester->duplicate_wanted = false;
	mrc_requester_resend_packet(requester, requester->done, requester->acked + 1, now, out);
	return true;
}

/* Start the timers for a Write that @probes_only blocks, so that it fails if the peer is dead. */
static void mrc_requester_block_writes(struct mrc_requester *requester, u64 now)
{
	if (requester->write_blocked || !mrc_requester_has_new_packet(requester))
		return;
	requester->write_blocked = true;
	requester->probes_wanted = 1;
	mrc_recovery_progress(requester, now);
}

static bool mrc_requester_probe(struct mrc_requester *requester, u64 now,
				struct mrc_transmission *out)
{
	struct mrc_paths *paths = requester->config.paths;
	bool full = false;
	u16 ev;

	if (mrc_burst_should_ask(requester))
		requester->probes_wanted = requester->probes_wanted ?: 1;

	if (requester->probes_wanted) {
		requester->probes_wanted--;
		ev = mrc_requester_pick_recovery_ev(requester);
	} else if (requester->full_probe_wanted) {
		requester->full_probe_wanted = false;
		ev = mrc_requester_pick_recovery_ev(requester);
		full = true;
	} else if (mrc_paths_need_probes(paths) && mrc_requester_busy(requester) &&
		   mrc_paths_probe_due(paths, mrc_recovery_reply_wait(requester), &ev) <= now) {
		full = mrc_paths_needs_full_probe(paths, ev);
	} else {
		return false;
	}
	mrc_requester_send_probe(requester, ev, full, now, out);
	return true;
}

static bool mrc_requester_choose(struct mrc_requester *requester, u64 now,
				 struct mrc_transmission *out)
{
	if (requester->error || requester->dormant || requester->rnr_until)
		return false;
	if (mrc_paths_blocked(requester->config.paths)) {
		requester->burst.held_back_at = requester->board.newest;
		return false;
	}

	if (requester->probes_only) {
		mrc_requester_block_writes(requester, now);
	} else {
		requester->write_blocked = false;
		if (mrc_requester_resend(requester, now, out))
			return true;
	}
	if (mrc_requester_probe(requester, now, out))
		return true;
	if (requester->probes_only || !mrc_requester_can_send_new(requester) ||
	    !mrc_requester_is_due(requester, now))
		return false;
	mrc_requester_send_new(requester, now, out);
	return true;
}

/* Gets the next packet or run, if any. If the host then drops it, it is recovered as a loss. */
bool mrc_requester_next(struct mrc_requester *requester, u64 now, struct mrc_transmission *out)
{
	if (requester->burst.left) {
		mrc_requester_send_new(requester, now, out);
		return true;
	}

	out->joins = false;
	out->leads = false;
	requester->awaits_pace = false;
	requester->member.wants_turn = false;
	requester->config.paths->now = now;
	if (mrc_requester_choose(requester, now, out))
		return true;
	requester->keeps_pace = requester->awaits_pace;
	mrc_share_settle(requester);
	return false;
}

/*
 * The host's queues are full, and @last is the last packet that it will send for a
 * while. Make @last request an ACK, or the lack of replies would be taken for
 * loss.
 */
void mrc_requester_pause(struct mrc_requester *requester, struct mrc_transmission *last)
{
	/* Resends and probes always trigger a reply. */
	if (mrc_op_is_data(last->packet.opcode) && !last->packet.resend)
		mrc_requester_request_ack(requester, &last->packet);
}

/*
 * A full queue on this host dropped the packet. It is resent as usual, but its EV
 * is not suspected.
 */
void mrc_requester_host_dropped(struct mrc_requester *requester, u32 psn)
{
	struct mrc_scoreboard *board = &requester->board;
	u32 seq = mrc_seq_from_psn(psn, board->cack);

	if (mrc_seq_within(seq, board->cack, board->newest))
		mrc_scoreboard_slot(board, seq)->host_dropped = true;
}
