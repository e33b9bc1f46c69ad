// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cuts messages into packets and decides which goes next. */
#include "envelope.h"
#include "recovery.h"
#include "responder.h"

/* A signalled message waits at most this many packets for an ACK request. */
#define ACK_REQUEST_SPACING	16
/* Far enough inside the PSN space that an old packet still reads as a duplicate. */
#define MAX_UNACKED		BIT(22)

int mrc_requester_init(struct mrc_requester *requester, const struct mrc_requester_config *config,
		       u64 now)
{
	const struct mrc_packet full = {
		.opcode = MRC_OP_WRITE_MIDDLE,
		.payload_length = config->mtu,
	};

	*requester = (struct mrc_requester){
		.config = *config,
		.acked = config->first_psn - 1,
		.psn_window = config->mpr * MRC_PSNS_PER_MPR,
		.cc = { .config = config->cc, .packet_size = mrc_nominal_size(&full) },
	};
	requester->cc.window_limit = requester->psn_window * requester->cc.packet_size;
	config->cc.ops->init(&requester->cc, now);
	return mrc_scoreboard_init(&requester->board, requester->psn_window, config->first_psn);
}

/* Leaves @requester all zero, and accepts one that is. */
void mrc_requester_destroy(struct mrc_requester *requester)
{
	mrc_scoreboard_destroy(&requester->board);
	*requester = (struct mrc_requester){};
}

/*
 * The ring must have room, the length must be within MRC_MAX_MESSAGE_SIZE, and
 * an immediate needs max_immediates above 0.
 */
void mrc_requester_post(struct mrc_requester *requester, const struct mrc_message *message)
{
	*mrc_requester_message(requester, requester->posted++) = *message;
}

static bool congestion_allows(const struct mrc_requester *requester)
{
	return requester->board.in_flight + requester->cc.packet_size <= requester->cc.window;
}

static bool psn_window_allows(const struct mrc_requester *requester, u32 seq)
{
	return seq - requester->board.cack <= requester->psn_window;
}

static bool can_send_new(const struct mrc_requester *requester)
{
	u32 seq = requester->board.newest + 1;

	if (requester->sending == requester->posted || !congestion_allows(requester) ||
	    !psn_window_allows(requester, seq) || seq - requester->acked > MAX_UNACKED)
		return false;
	return requester->sending_offset ||
	       !mrc_requester_message(requester, requester->sending)->has_immediate ||
	       requester->immediates < requester->config.max_immediates;
}

static u8 write_opcode(const struct mrc_message *message, bool first, bool last)
{
	if (!last)
		return first ? MRC_OP_WRITE_FIRST : MRC_OP_WRITE_MIDDLE;
	if (first)
		return message->has_immediate ? MRC_OP_WRITE_ONLY_IMM : MRC_OP_WRITE_ONLY;
	return message->has_immediate ? MRC_OP_WRITE_LAST_IMM : MRC_OP_WRITE_LAST;
}

static void compose_write(struct mrc_requester *requester, u32 number, u32 seq,
			  struct mrc_transmission *out)
{
	const struct mrc_message *message = mrc_requester_message(requester, number);
	const struct mrc_requester_config *config = &requester->config;
	u32 offset = (seq - message->first_seq) * config->mtu;
	u32 left = message->length - offset;
	bool last = left <= config->mtu;

	out->message = number;
	out->offset = offset;
	out->ev = mrc_paths_pick(config->paths);
	out->packet = (struct mrc_packet){
		.opcode = write_opcode(message, !offset, last),
		.solicited = last && message->has_immediate && message->solicited,
		.pkey = config->pkey,
		.payload_length = last ? left : config->mtu,
		.dest_qp = config->remote_qpn,
		.psn = seq & MRC_PSN_MASK,
		.write = {
			.address = message->remote_address + offset,
			.rkey = message->rkey,
			.message_length = message->length,
			.immediate = message->immediate,
			.rqmsn = message->rqmsn,
			.msn = number + 1,
		},
	};
}

/* Asks before falling idle, and soon after a message whose completion is awaited. */
static bool should_request_ack(struct mrc_requester *requester)
{
	bool is_due = ++requester->since_ack_request >= ACK_REQUEST_SPACING && requester->ack_wanted;

	if (!is_due && can_send_new(requester) &&
	    requester->cc.window >= MRC_DEFAULT_SACK_THRESHOLD)
		return false;
	requester->since_ack_request = 0;
	requester->ack_wanted = false;
	return true;
}

static void send_new(struct mrc_requester *requester, u64 now, struct mrc_transmission *out)
{
	struct mrc_message *message = mrc_requester_message(requester, requester->sending);
	u32 seq = requester->board.newest + 1;

	if (!mrc_requester_busy(requester))
		mrc_recovery_progress(requester, now);
	requester->quiet_since = now;

	if (!requester->sending_offset) {
		message->first_seq = seq;
		requester->immediates += message->has_immediate;
		requester->rqmsn += message->has_immediate;
		message->rqmsn = requester->rqmsn;
	}
	compose_write(requester, requester->sending, seq, out);
	mrc_scoreboard_sent(&requester->board, requester->sending, mrc_nominal_size(&out->packet),
			    out->ev, now);

	requester->sending_offset += out->packet.payload_length;
	if (mrc_op_ends_message(out->packet.opcode)) {
		requester->ack_wanted |= message->signaled || message->has_immediate;
		requester->sending_offset = 0;
		requester->sending++;
	}
	out->packet.ack_request = should_request_ack(requester);
}

static void send_again(struct mrc_requester *requester, u32 number, u32 seq, u64 now,
		       struct mrc_transmission *out)
{
	struct mrc_scoreboard *board = &requester->board;
	bool remembered = mrc_scoreboard_remembers(board, seq);

	compose_write(requester, number, seq, out);
	if (remembered) {
		/* The rotation may have come round to the EV that just failed it. */
		if (out->ev == mrc_scoreboard_slot(board, seq)->ev)
			out->ev = mrc_paths_pick(requester->config.paths);
		mrc_scoreboard_resent(board, seq, out->ev, now);
	}
	out->packet.resend = true;
	out->packet.ack_request = true;
	requester->quiet_since = now;
}

static bool resend_lost(struct mrc_requester *requester, u64 now, struct mrc_transmission *out)
{
	struct mrc_scoreboard *board = &requester->board;
	u16 index = board->lists[MRC_SLOT_LOST].first;

	if (!congestion_allows(requester))
		return false;

	/* The first fits unless the peer has shrunk its window. */
	for (; index != MRC_NO_INDEX; index = board->links[index].next) {
		u32 seq = mrc_scoreboard_seq(board, index);
		u16 messages_ahead = board->slots[index].message - requester->done;

		if (psn_window_allows(requester, seq)) {
			send_again(requester, requester->done + messages_ahead, seq, now, out);
			return true;
		}
	}
	return false;
}

static void send_probe(struct mrc_requester *requester, u16 ev, u64 now,
		       struct mrc_transmission *out)
{
	const struct mrc_requester_config *config = &requester->config;
	u64 sent_at = mrc_scoreboard_stamp(&requester->board, now);

	requester->probe_sent_at = sent_at;
	requester->probe_wanted = false;
	out->ev = ev;
	out->packet = (struct mrc_packet){
		.opcode = MRC_OP_PROBE,
		.pkey = config->pkey,
		.dest_qp = config->remote_qpn,
		.requester_id = config->local_qpn,
		.responder_id = config->remote_qpn,
		.probe.id = mrc_paths_probe_sent(config->paths, ev, sent_at),
	};
}

/* Takes the next packet to send, if any. One that the host then drops is just lost. */
bool mrc_requester_next(struct mrc_requester *requester, u64 now, struct mrc_transmission *out)
{
	struct mrc_paths *paths = requester->config.paths;
	u16 ev;

	if (requester->failure)
		return false;

	if (requester->duplicate_wanted) {
		requester->duplicate_wanted = false;
		send_again(requester, requester->done, requester->acked + 1, now, out);
		return true;
	}
	if (resend_lost(requester, now, out))
		return true;
	if (requester->probe_wanted) {
		send_probe(requester, mrc_paths_pick(paths), now, out);
		return true;
	}
	if (paths->active != paths->count && mrc_requester_busy(requester) &&
	    mrc_paths_probe_due(paths, mrc_recovery_reply_wait(requester), &ev) <= now) {
		send_probe(requester, ev, now, out);
		return true;
	}
	if (!can_send_new(requester))
		return false;
	send_new(requester, now, out);
	return true;
}
