// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Admits requests to the PSN window, has them placed, and completes receives in order. */
#include <linux/errno.h>
#include <linux/log2.h>
#include <linux/slab.h>

#include "envelope.h"
#include "rd_atomic.h"
#include "recovery.h"
#include "request.h"

/* Small packets count as this many bytes, so that they too trigger SACKs. */
#define SACK_MIN_CHARGE		1024
/* A SACK is delayed for at most this many packets, so that one bitmap still covers them all. */
#define MAX_DELAYED_SACKS	32

/* Gives @responder empty bitmaps of @bits each, or changes nothing. */
static bool mrc_responder_alloc_bitmaps(struct mrc_responder *responder, u32 bits, gfp_t gfp)
{
	u64 *words = kcalloc(3, bits / 8, gfp);

	if (!words)
		return false;
	responder->arrived = (struct mrc_seq_bits){ words, bits - 1 };
	responder->ends_message = (struct mrc_seq_bits){ words + bits / 64, bits - 1 };
	responder->wants_ack = (struct mrc_seq_bits){ words + 2 * bits / 64, bits - 1 };
	return true;
}

/* Makes the bitmaps reach @seq. Only a window that has been widened can outgrow them. */
static bool mrc_responder_make_room(struct mrc_responder *responder, u32 seq)
{
	const struct mrc_seq_bits old[] = {
		responder->arrived, responder->ends_message, responder->wants_ack
	};

	if (seq - responder->cack - 1 <= responder->arrived.mask)
		return true;
	if (!mrc_responder_alloc_bitmaps(responder, MRC_RC_WINDOW,
					 GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN))
		return false;

	for (seq = responder->cack + 1; !mrc_seq_after(seq, responder->highest); seq++) {
		if (mrc_seq_test(&old[0], seq))
			mrc_seq_set(&responder->arrived, seq);
		if (mrc_seq_test(&old[1], seq))
			mrc_seq_set(&responder->ends_message, seq);
		if (mrc_seq_test(&old[2], seq))
			mrc_seq_set(&responder->wants_ack, seq);
	}
	kfree(old[0].words);
	return true;
}

int mrc_responder_init(struct mrc_responder *responder, const struct mrc_responder_config *config)
{
	u32 stash_size = roundup_pow_of_two(config->max_immediates ?: 1);
	u32 cack = config->first_psn - 1;

	*responder = (struct mrc_responder){
		.config = *config,
		.window = config->mpr * MRC_PSNS_PER_MPR,
		.cack = cack,
		.highest = cack,
		.unreported = cack,
		.stash = kcalloc(stash_size, sizeof(*responder->stash), GFP_KERNEL_ACCOUNT),
		.stash_mask = stash_size - 1,
	};
	if (!responder->stash ||
	    !mrc_responder_alloc_bitmaps(responder, roundup_pow_of_two(responder->window),
					 GFP_KERNEL_ACCOUNT)) {
		mrc_responder_destroy(responder);
		return -ENOMEM;
	}
	return 0;
}

/* Zeroes @responder. Safe to call on one that is already zeroed. */
void mrc_responder_destroy(struct mrc_responder *responder)
{
	kfree(responder->arrived.words);
	kfree(responder->stash);
	*responder = (struct mrc_responder){};
}

/*
 * Asks the peer to slow down. @level runs from 0 (no pressure) to
 * MRC_MAX_PRESSURE. With NSCC any other level soon shrinks the window to one
 * packet, and 0 restores it.
 */
void mrc_responder_set_pressure(struct mrc_responder *responder, u8 level)
{
	responder->pressure = min_t(u8, level, MRC_MAX_PRESSURE);
	responder->had_pressure |= level > 0;
}

static void mrc_responder_owe_error(struct mrc_responder *responder)
{
	responder->owes_error = mrc_responder_failure(responder);
	responder->owes_sack = false;
	responder->owes_rnr_nak = false;
	/* A NAK's MSN says which messages succeeded. A CQ overrun's NACK has none: add an ACK. */
	responder->owes_ack = responder->error == MRC_QP_CAUSE_CQ_OVERRUN;
}

static bool mrc_responder_check_result(struct mrc_responder *responder, enum mrc_qp_cause error,
				       u32 seq)
{
	if (error == MRC_QP_CAUSE_NONE)
		return true;
	responder->error = error;
	responder->error_seq = seq;
	return false;
}

static struct mrc_delivery mrc_responder_delivery(const struct mrc_packet *request, u32 seq)
{
	return (struct mrc_delivery){
		.seq = seq,
		.immediate = request->invalidates ? request->write.rkey : request->write.immediate,
		.message_length = request->write.message_length,
		.is_send = mrc_op_is_send(request->opcode),
		.has_immediate = mrc_op_has_immediate(request->opcode),
		.invalidates = request->invalidates,
		.solicited = request->solicited,
	};
}

static struct mrc_delivery *mrc_responder_stash_entry(struct mrc_responder *responder,
						      unsigned int position)
{
	return &responder->stash[(responder->stash_first + position) & responder->stash_mask];
}

static void mrc_responder_stash_insert(struct mrc_responder *responder,
				       struct mrc_delivery immediate)
{
	unsigned int position = responder->stash_count++;

	for (; position; position--) {
		struct mrc_delivery *previous = mrc_responder_stash_entry(responder, position - 1);

		if (!mrc_seq_after(previous->seq, immediate.seq))
			break;
		*mrc_responder_stash_entry(responder, position) = *previous;
	}
	*mrc_responder_stash_entry(responder, position) = immediate;
}

/* The entry stays readable until the next insertion. */
static const struct mrc_delivery *mrc_responder_stash_take(struct mrc_responder *responder,
							   u32 seq)
{
	const struct mrc_delivery *first = mrc_responder_stash_entry(responder, 0);

	if (!responder->stash_count || first->seq != seq)
		return NULL;
	responder->stash_first++;
	responder->stash_count--;
	return first;
}

static enum mrc_qp_cause mrc_responder_check_request(const struct mrc_responder *responder,
						     const struct mrc_packet *request, bool is_next)
{
	/* An in-order packet's immediate is delivered at once and needs no stash entry. */
	u16 stashed = is_next ? 0 : responder->stash_count;

	if (!mrc_request_is_valid(request, &responder->config) ||
	    (mrc_op_is_write_imm(request->opcode) && stashed >= responder->config.max_immediates))
		return responder->config.initiator ? MRC_QP_CAUSE_BAD_RESPONSE :
						     MRC_QP_CAUSE_INVALID_REQUEST;
	return MRC_QP_CAUSE_NONE;
}

/* Moves cack over the next packet, which has been placed. */
static bool mrc_responder_advance(struct mrc_responder *responder, bool ends_message,
				  const struct mrc_delivery *delivery)
{
	if (delivery) {
		enum mrc_qp_cause error = responder->config.ops->deliver(responder, delivery);

		if (!mrc_responder_check_result(responder, error, delivery->seq))
			return false;
		/* ACK now: the program may destroy the QP as soon as it sees the completion. */
		responder->owes_ack |= !responder->config.ack_only_if_asked;
	}
	responder->cack++;
	responder->messages += ends_message;
	if (ends_message && responder->config.initiator)
		mrc_rd_atomic_answered(responder);
	return true;
}

/* Moves cack over the next packet, which arrived early. Returns false if cack must stay. */
static bool mrc_responder_take_early(struct mrc_responder *responder, u32 seq)
{
	const struct mrc_responder_config *config = &responder->config;
	const struct mrc_delivery *delivery = NULL;
	struct mrc_delivery send;

	if (config->rc) {
		const struct mrc_packet *request = config->ops->held_header(responder, seq);

		if (!mrc_request_begin(responder, request))
			return false;
		send = mrc_responder_delivery(request, seq);
		if (send.is_send && mrc_op_ends_message(request->opcode))
			delivery = &send;
	}
	mrc_seq_test_and_clear(&responder->arrived, seq);
	responder->out_of_order--;

	if (config->place_in_order &&
	    !mrc_responder_check_result(responder, config->ops->place_held(responder, seq), seq))
		return false;
	return mrc_responder_advance(responder,
				     mrc_seq_test_and_clear(&responder->ends_message, seq),
				     delivery ?: mrc_responder_stash_take(responder, seq));
}

/* Moves cack over the packets that were waiting for a hole to fill. */
static void mrc_responder_drain_out_of_order(struct mrc_responder *responder)
{
	while (responder->out_of_order) {
		u32 seq = responder->cack + 1;

		if (!mrc_seq_test(&responder->arrived, seq) ||
		    !mrc_responder_take_early(responder, seq))
			return;
		if (mrc_seq_test_and_clear(&responder->wants_ack, seq)) {
			responder->owes_sack = true;
			responder->owes_ack = true;
		}
	}
}

/*
 * A held packet that found no receive stays held, as a SACK may have reported it.
 * The requester asks again with a duplicate or, if it missed the RNR NAK, a probe.
 */
static void mrc_responder_retry_refused(struct mrc_responder *responder)
{
	mrc_responder_drain_out_of_order(responder);
	if (responder->error)
		mrc_responder_owe_error(responder);
}

static void mrc_responder_accept_in_order(struct mrc_responder *responder,
					  const struct mrc_packet *request, u32 seq)
{
	struct mrc_delivery delivery = mrc_responder_delivery(request, seq);
	bool ends_message = mrc_op_ends_message(request->opcode);
	bool delivers = ends_message && (delivery.is_send || delivery.has_immediate);

	responder->cack += request->followers;
	if (mrc_responder_advance(responder, ends_message, delivers ? &delivery : NULL))
		mrc_responder_drain_out_of_order(responder);
}

static void mrc_responder_accept_out_of_order(struct mrc_responder *responder,
					      const struct mrc_packet *request, u32 seq)
{
	mrc_seq_set(&responder->arrived, seq);
	responder->out_of_order++;
	if (mrc_op_ends_message(request->opcode))
		mrc_seq_set(&responder->ends_message, seq);
	if (request->ack_request)
		mrc_seq_set(&responder->wants_ack, seq);
	if (mrc_op_is_write_imm(request->opcode))
		mrc_responder_stash_insert(responder, mrc_responder_delivery(request, seq));
}

/* Tries to delay a SACK that only the byte threshold requires until the end of the burst. */
static bool mrc_responder_delay_sack(struct mrc_responder *responder,
				     const struct mrc_packet *request,
				     const struct mrc_arrival *arrival)
{
	if (!responder->config.sack_per_burst || responder->delayed_sacks == MAX_DELAYED_SACKS)
		return false;
	responder->delayed_sacks++;
	responder->trigger.time = arrival->time;
	responder->trigger.entropy = arrival->entropy;
	responder->trigger.psn = request->psn;
	responder->trigger.stamp = request->stamp;
	return true;
}

static void mrc_responder_account_new(struct mrc_responder *responder,
				      const struct mrc_packet *request,
				      const struct mrc_arrival *arrival, u32 seq, bool moved_cack)
{
	unsigned int count = mrc_run_packets(request);

	responder->highest = mrc_seq_max(responder->highest, seq + request->followers);
	responder->received_bytes += count * mrc_nominal_size(request);
	responder->payload_bytes += mrc_run_bytes(request);
	responder->bytes_since_sack += count * max_t(u32, request->payload_length, SACK_MIN_CHARGE);

	responder->owes_ack |= request->ack_request;
	responder->owes_sack |= request->ack_request || request->resend || arrival->ecn_marked ||
				(responder->bytes_since_sack > responder->config.sack_threshold &&
				 !mrc_responder_delay_sack(responder, request, arrival));
	if (responder->owes_sack)
		return;

	if (moved_cack)
		responder->unreported = mrc_seq_max(responder->unreported, responder->cack);
	else
		responder->unreported = mrc_seq_min(responder->unreported, seq);
}

static enum mrc_verdict mrc_responder_receive_new(struct mrc_responder *responder,
						  const struct mrc_packet *request,
						  const struct mrc_arrival *arrival, u32 seq)
{
	const struct mrc_responder_ops *ops = responder->config.ops;
	bool is_next = seq == responder->cack + 1;
	bool must_wait = !is_next && responder->config.place_in_order;
	enum mrc_qp_cause error;

	if (responder->config.initiator && !mrc_rd_atomic_expects_response(responder))
		return MRC_DROP_STALE_REPLY;

	error = mrc_responder_check_request(responder, request, is_next);
	if (!mrc_responder_check_result(responder, error, seq))
		return MRC_ACCEPTED;
	if (is_next && responder->config.rc && !mrc_request_begin(responder, request))
		return responder->error ? MRC_ACCEPTED : MRC_DROP_NOT_READY;

	if (must_wait) {
		if (!mrc_responder_make_room(responder, seq) ||
		    !ops->hold(responder, request, arrival->buffer, seq)) {
			responder->owed_nack_reason = MRC_NACK_NO_PACKET_BUFFER;
			return MRC_DROP_NO_BUFFER;
		}
	} else {
		error = ops->place(responder, request, arrival->buffer);
		if (!mrc_responder_check_result(responder, error, seq))
			return MRC_ACCEPTED;
	}

	if (is_next)
		mrc_responder_accept_in_order(responder, request, seq);
	else
		mrc_responder_accept_out_of_order(responder, request, seq);
	mrc_responder_account_new(responder, request, arrival, seq, is_next);
	return must_wait ? MRC_HELD : MRC_ACCEPTED;
}

/* How many followers the host may give @request. A run must be in order, and all new. */
unsigned int mrc_responder_max_followers(const struct mrc_responder *responder,
					 const struct mrc_packet *request)
{
	u32 seq = responder->cack + 1;
	u64 arrived;

	if (!mrc_op_is_middle(request->opcode) || request->psn != (seq & MRC_PSN_MASK) ||
	    !mrc_request_fills_packet(request, &responder->config) || request->ack_request ||
	    request->resend || request->stamp.valid || responder->error)
		return 0;
	arrived = mrc_seq_read64(&responder->arrived, seq);
	return arrived ? max_t(unsigned int, __ffs64(arrived), 1) - 1 : MRC_MAX_BURST - 1;
}

/**
 * mrc_responder_receive - process a request or probe that passed the host's checks
 * @responder: the connection's receiving half
 * @request: the decoded packet, or run
 * @arrival: what the host knows about it beyond its MRC headers
 *
 * Return: the verdict. With MRC_HELD the hold operation has kept the
 * buffer. A request that ends the connection is MRC_ACCEPTED and sets @error.
 */
enum mrc_verdict mrc_responder_receive(struct mrc_responder *responder,
				       const struct mrc_packet *request,
				       const struct mrc_arrival *arrival)
{
	u32 distance = (request->psn - responder->cack - 1) & MRC_PSN_MASK;
	u32 seq = responder->cack + 1 + distance;
	struct mrc_paths *paths = responder->config.paths;
	bool is_old = distance > BIT(23);
	enum mrc_verdict verdict;

	if (request->opcode != MRC_OP_PROBE &&
	    mrc_op_is_response(request->opcode) != !!responder->config.initiator)
		return MRC_DROP_BAD_OPCODE;

	responder->arrived_at = arrival->time;
	/* A failed responder does not wake it, or the peer's probes would put off the NAK. */
	if (responder->config.response_sender && !responder->error)
		responder->wakes_sender |= mrc_recovery_wake(responder->config.response_sender,
							     arrival->time);
	if (paths && request->opcode == MRC_OP_PROBE)
		mrc_paths_peer_probed(paths, arrival->entropy);
	else if (paths && paths->probed_routes)
		mrc_paths_peer_wrote(paths, arrival->entropy);

	if (responder->error) {
		/*
		 * The NAK may have been lost. Repeat it, so that the peer reports the
		 * real error.
		 */
		if (request->resend || request->opcode == MRC_OP_PROBE)
			mrc_responder_owe_error(responder);
		return MRC_DROP_QP_STATE;
	}

	if (request->opcode == MRC_OP_PROBE) {
		if (mrc_responder_agrees(responder, request))
			responder->window = MRC_RC_WINDOW;
		responder->owes_sack = true;
		mrc_responder_retry_refused(responder);
		return MRC_ACCEPTED;
	}

	if (!is_old && distance >= responder->window)
		return MRC_DROP_OUT_OF_WINDOW;

	if (arrival->trim_reason) {
		if (!mrc_op_is_write(request->opcode) && !responder->config.rc)
			return MRC_DROP_BAD_OPCODE;
		if (responder->config.nack_trims)
			responder->owed_nack_reason = arrival->trim_reason;
		return MRC_TRIMMED;
	}

	if (is_old || (responder->out_of_order && distance <= responder->arrived.mask &&
		       mrc_seq_test(&responder->arrived, seq))) {
		mrc_responder_retry_refused(responder);
		if (responder->error)
			return MRC_DUPLICATE;
		/*
		 * A SACK gives its trigger as a 16-bit offset from cack; send none if
		 * that overflows.
		 */
		responder->owes_sack = mrc_diff24(request->psn, responder->cack) >= S16_MIN;
		responder->owes_ack = true;
		return MRC_DUPLICATE;
	}

	verdict = mrc_responder_receive_new(responder, request, arrival, seq);
	if (responder->error)
		mrc_responder_owe_error(responder);
	return verdict;
}
