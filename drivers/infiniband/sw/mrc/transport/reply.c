// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Composes the SACKs, NACKs, ACKs and NAKs that a responder owes. */
#include "responder.h"

static u16 mrc_reply_stamp(const struct mrc_responder *responder, const struct mrc_stamp *stamp,
			   u64 service_ns)
{
	u16 service = 0;

	if (responder->config.report_service_time)
		service = min_t(u64, service_ns >> MRC_STAMP_SHIFT, U16_MAX);
	if (!stamp->valid)
		return service;
	return stamp->private_unit ? stamp->value : stamp->value + service;
}

/* Successive bitmaps move up from the oldest unreported packet to the highest received. */
static u32 mrc_reply_next_bitmap_base(struct mrc_responder *responder)
{
	u32 base = mrc_seq_max(responder->unreported, responder->cack);

	if (!mrc_seq_after(responder->highest, base + MRC_SACK_BITS))
		base = mrc_seq_max(responder->highest - MRC_SACK_BITS, responder->cack);
	responder->unreported = base + MRC_SACK_BITS;
	return base;
}

/* Only the advertised window shrinks. The enforced one cannot: packets in flight may fill it. */
static u8 mrc_reply_advertised_mpr(const struct mrc_responder *responder)
{
	u8 mpr = responder->config.mpr;

	if (!responder->config.dynamic_mpr)
		return 0;
	return mpr - mpr * responder->pressure / (MRC_MAX_PRESSURE + 1);
}

static void mrc_reply_build_sack(struct mrc_responder *responder, const struct mrc_packet *request,
				 const struct mrc_arrival *arrival, struct mrc_packet *reply)
{
	u32 base = mrc_reply_next_bitmap_base(responder), cack = responder->cack;
	struct mrc_sack *sack = &reply->sack;

	reply->opcode = MRC_OP_SACK;
	reply->resend = request->resend;
	*sack = (struct mrc_sack){
		/* cack itself has arrived, though it has no bit of its own. */
		.bitmap = mrc_seq_read64(&responder->arrived, base) | (base == cack),
		.entropy = arrival->entropy,
		.cack = cack & MRC_PSN_MASK,
		.received = ((responder->received_bytes + BIT(MRC_RECEIVED_SHIFT) - 1) >>
			     MRC_RECEIVED_SHIFT) & MRC_PSN_MASK,
		.bitmap_offset = base - cack,
		.out_of_order = responder->out_of_order,
		.mark = arrival->ecn_marked ? MRC_MARK_SKIP_ONCE : MRC_MARK_NONE,
		.mpr = mrc_reply_advertised_mpr(responder),
		.penalty = responder->pressure,
		/* Set in every SACK, since any one may be lost and repeating it is harmless. */
		.restore = responder->had_pressure && !responder->pressure,
		.probe_reply = request->opcode == MRC_OP_PROBE,
	};
	if (sack->probe_reply) {
		sack->probe_id = request->probe.id;
		sack->takes_bursts = mrc_responder_agrees(responder, request);
		reply->psn = 0;
	} else {
		sack->trigger_offset = mrc_diff24(request->psn, cack);
	}
	responder->bytes_since_sack = 0;
	responder->delayed_sacks = 0;
}

static void mrc_reply_build_nack(const struct mrc_packet *request,
				 const struct mrc_arrival *arrival, u8 reason, u32 seq,
				 struct mrc_packet *reply)
{
	reply->opcode = MRC_OP_NACK;
	reply->resend = request->resend;
	reply->psn = seq & MRC_PSN_MASK;
	reply->nack = (struct mrc_nack){
		.entropy = arrival->entropy,
		.psn = reply->psn,
		.reason = reason,
	};
}

static void mrc_reply_build_ack(const struct mrc_responder *responder, u8 syndrome, u32 seq,
				struct mrc_packet *reply)
{
	reply->opcode = MRC_OP_ACK;
	reply->psn = seq & MRC_PSN_MASK;
	reply->ack.syndrome = syndrome;
	reply->ack.msn = responder->messages & MRC_PSN_MASK;
}

static void mrc_reply_build_error(struct mrc_responder *responder, const struct mrc_packet *request,
				  const struct mrc_arrival *arrival, struct mrc_packet *reply)
{
	u32 seq = responder->error_seq;

	switch (responder->error) {
	case MRC_QP_CAUSE_CQ_OVERRUN:
		mrc_reply_build_nack(request, arrival, MRC_NACK_UNEXPECTED_EVENT, seq, reply);
		break;
	case MRC_QP_CAUSE_INVALID_REQUEST:
	case MRC_QP_CAUSE_RECEIVE_LENGTH:
		mrc_reply_build_ack(responder, MRC_SYNDROME_INVALID_REQUEST, seq, reply);
		break;
	case MRC_QP_CAUSE_ACCESS:
	case MRC_QP_CAUSE_REMOTE_ACCESS:
		mrc_reply_build_ack(responder, MRC_SYNDROME_ACCESS, seq, reply);
		break;
	default:
		mrc_reply_build_ack(responder, MRC_SYNDROME_OPERATION, seq, reply);
	}
}

/**
 * mrc_responder_reply - get the next reply owed for the latest request
 * @responder: the connection's receiving half
 * @request: as given to mrc_responder_receive()
 * @arrival: likewise
 * @now: the time, in ns
 * @reply: the result
 *
 * The host sends a trim NACK with the trimmed packet's UDP length.
 *
 * Return: false when nothing more is owed.
 */
bool mrc_responder_reply(struct mrc_responder *responder, const struct mrc_packet *request,
			 const struct mrc_arrival *arrival, u64 now, struct mrc_packet *reply)
{
	const struct mrc_responder_config *config = &responder->config;

	if (!mrc_responder_owes_reply(responder))
		return false;

	*reply = (struct mrc_packet){
		.response_stream = config->initiator,
		.pkey = config->pkey,
		.dest_qp = config->remote_qpn,
		.psn = responder->cack & MRC_PSN_MASK,
		.requester_id = config->remote_qpn,
		.responder_id = config->local_qpn,
		.stamp.value = mrc_reply_stamp(responder, &request->stamp, now - arrival->time),
	};

	if (responder->owed_nack_reason) {
		mrc_reply_build_nack(request, arrival, responder->owed_nack_reason, request->psn,
				     reply);
		responder->owed_nack_reason = 0;
	} else if (responder->owes_sack) {
		mrc_reply_build_sack(responder, request, arrival, reply);
		responder->owes_sack = false;
	} else if (responder->owes_ack) {
		mrc_reply_build_ack(responder, MRC_SYNDROME_ACK, responder->cack, reply);
		responder->owes_ack = false;
	} else if (responder->owes_rnr_nak) {
		mrc_reply_build_ack(responder, MRC_SYNDROME_RNR | config->rnr_timer,
				    responder->cack + 1, reply);
		reply->resend = request->resend && request->psn == reply->psn;
		responder->owes_rnr_nak = false;
	} else {
		mrc_reply_build_error(responder, request, arrival, reply);
		responder->owes_error = false;
	}
	return true;
}

/* Gets the delayed SACK, unless another SACK has been sent since. */
bool mrc_responder_end_burst(struct mrc_responder *responder, u64 now, struct mrc_packet *reply)
{
	const struct mrc_packet request = {
		.opcode = MRC_OP_WRITE_MIDDLE,
		.psn = responder->trigger.psn,
		.stamp = responder->trigger.stamp,
	};
	const struct mrc_arrival arrival = {
		.time = responder->trigger.time,
		.entropy = responder->trigger.entropy,
	};

	responder->owes_sack = responder->delayed_sacks && !responder->error;
	return mrc_responder_reply(responder, &request, &arrival, now, reply);
}
