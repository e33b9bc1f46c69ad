// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Drives the responders, and places their payloads. All but setup runs under the QP's lock. */
#include "mem/mr.h"
#include "qp.h"

static struct mrc_qp *mrc_responder_qp(struct mrc_responder *responder)
{
	struct mrc_requester *initiator = responder->config.initiator;

	return initiator ? container_of(initiator, struct mrc_qp, requester) :
			   container_of(responder, struct mrc_qp, responder);
}

static struct mrc_held *mrc_responder_held(struct mrc_responder *responder)
{
	return mrc_qp_held(mrc_responder_qp(responder), responder);
}

static enum mrc_qp_cause mrc_receiver_store(struct mrc_qp *qp, const struct mrc_packet *packet,
					    struct mrc_payload payload)
{
	u32 length = mrc_run_bytes(packet);
	struct mrc_span span;

	if (mrc_op_is_send(packet->opcode))
		return mrc_rq_fill(qp, packet->write.address, length, packet->write.message_length,
				   payload);
	if (mrc_op_is_response(packet->opcode))
		return mrc_responses_store(qp, packet, payload);
	if (mrc_op_is_rd_atomic(packet->opcode))
		return MRC_QP_CAUSE_NONE;

	if (qp->type->rc && !(qp->attr.access & IB_ACCESS_REMOTE_WRITE))
		return MRC_QP_CAUSE_ACCESS;
	/* An empty Write touches no memory, and needs no key. */
	if (!length)
		return MRC_QP_CAUSE_NONE;
	if (!mrc_mr_access(&span, qp->ib.pd, packet->write.rkey, packet->write.address, length,
			   IB_ACCESS_REMOTE_WRITE) ||
	    mrc_span_fill(span, payload, length))
		return MRC_QP_CAUSE_ACCESS;
	return MRC_QP_CAUSE_NONE;
}

static enum mrc_qp_cause mrc_receiver_place(struct mrc_responder *responder,
					    const struct mrc_packet *packet, void *buffer)
{
	const struct mrc_incoming *in = buffer;

	return mrc_receiver_store(mrc_responder_qp(responder), packet, in->payload);
}

static bool mrc_receiver_hold(struct mrc_responder *responder, const struct mrc_packet *packet,
			      void *buffer, u32 seq)
{
	return mrc_held_add(mrc_responder_held(responder), buffer, seq);
}

static enum mrc_qp_cause mrc_receiver_place_held(struct mrc_responder *responder, u32 seq)
{
	struct mrc_held *held = mrc_responder_held(responder);
	struct mrc_held_packet *packet = mrc_held_first(held);
	enum mrc_qp_cause error;

	if (WARN_ON_ONCE(!packet || packet->seq != seq))
		return MRC_QP_CAUSE_INVALID_REQUEST;
	error = mrc_receiver_store(mrc_responder_qp(responder), &packet->header,
				   (struct mrc_payload){ .bytes = packet->payload });
	mrc_held_remove(held, packet);
	return error;
}

static enum mrc_qp_cause mrc_receiver_deliver(struct mrc_responder *responder,
					      const struct mrc_delivery *delivery)
{
	return mrc_rq_deliver(mrc_responder_qp(responder), delivery);
}

/* Packets are held until their turn, so the one after cack is the first. */
static const struct mrc_packet *mrc_receiver_held_header(struct mrc_responder *responder, u32 seq)
{
	return &mrc_held_first(mrc_responder_held(responder))->header;
}

static bool mrc_receiver_claim_receive(struct mrc_responder *responder,
				       const struct mrc_packet *request)
{
	return mrc_rq_claim(&mrc_responder_qp(responder)->rq);
}

static enum mrc_qp_cause mrc_receiver_execute(struct mrc_responder *responder,
					      const struct mrc_packet *request, u64 *found)
{
	return mrc_responses_execute(mrc_responder_qp(responder), request, found);
}

static const struct mrc_responder_ops mrc_receiver_ops = {
	.place = mrc_receiver_place,
	.hold = mrc_receiver_hold,
	.place_held = mrc_receiver_place_held,
	.deliver = mrc_receiver_deliver,
	.held_header = mrc_receiver_held_header,
	.claim_receive = mrc_receiver_claim_receive,
	.execute = mrc_receiver_execute,
};

static enum mrc_qp_cause mrc_receiver_deliver_streaming(struct mrc_responder *responder,
							const struct mrc_delivery *delivery)
{
	return mrc_streaming_deliver(mrc_responder_qp(responder), delivery);
}

static bool mrc_receiver_claim_streaming(struct mrc_responder *responder,
					 const struct mrc_packet *request)
{
	return mrc_streaming_claim(mrc_responder_qp(responder), request);
}

/* A table of their own, so that other QPs never test the receive flags. */
static const struct mrc_responder_ops mrc_receiver_streaming_ops = {
	.place = mrc_receiver_place,
	.hold = mrc_receiver_hold,
	.place_held = mrc_receiver_place_held,
	.deliver = mrc_receiver_deliver_streaming,
	.held_header = mrc_receiver_held_header,
	.claim_receive = mrc_receiver_claim_streaming,
	.execute = mrc_receiver_execute,
};

struct mrc_responder_config mrc_receiver_config(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	u32 caps = attr->settings.caps;

	return (struct mrc_responder_config){
		.ops = attr->settings.recv_flags ? &mrc_receiver_streaming_ops : &mrc_receiver_ops,
		.paths = &qp->paths,
		.response_sender = qp->responses ? &qp->responses->sender : NULL,
		.local_qpn = qp->ib.qp_num,
		.remote_qpn = attr->dest_qpn,
		.first_psn = attr->rq_psn,
		.sack_threshold = MRC_DEFAULT_SACK_THRESHOLD,
		.pkey = MRC_DEFAULT_PKEY,
		.mtu = ib_mtu_enum_to_int(attr->path_mtu),
		.max_immediates = attr->settings.max_wimm_dest,
		.mpr = attr->settings.mpr_dest,
		.sack_per_burst = true,
		/* A requester asks before it goes idle, so its last Send is ACKed at once. */
		.ack_only_if_asked = qp->is_kernel,
		.place_in_order = qp->type->rc,
		.rc = qp->type->rc,
		.dynamic_mpr = caps & MRC_ABI_QP_DYNAMIC_MPR,
		.nack_trims = !(caps & MRC_ABI_QP_PEER_LACKS_TRIM_NACK),
		.report_service_time = !(caps & MRC_ABI_QP_PEER_LACKS_SERVICE_TIME),
	};
}

int mrc_receiver_start(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	const struct mrc_responder_config config = mrc_receiver_config(qp, attr);

	qp->established = false;
	mrc_held_start(&qp->held, qp->is_kernel);
	return mrc_responder_init(&qp->responder, &config);
}

static void mrc_receiver_count_error(const struct mrc_port *port, enum mrc_qp_cause error)
{
	switch (error) {
	case MRC_QP_CAUSE_INVALID_REQUEST:
	case MRC_QP_CAUSE_RECEIVE_LENGTH:
	case MRC_QP_CAUSE_BAD_RESPONSE:
		mrc_count(port, MRC_RX_INVALID_REQUESTS);
		break;
	case MRC_QP_CAUSE_ACCESS:
	case MRC_QP_CAUSE_RECEIVE_PROTECTION:
		mrc_count(port, MRC_RX_ACCESS_ERRORS);
		break;
	case MRC_QP_CAUSE_NO_RECEIVE:
		mrc_count(port, MRC_RX_NO_RECEIVE);
		break;
	default:
		break;
	}
}

/* Tells a connection manager, whose last message may have been lost, that the peer is ready. */
static void mrc_receiver_establish(struct mrc_qp *qp, const struct mrc_packet *packet)
{
	if (qp->established || !qp->type->rc || !mrc_op_is_data(packet->opcode))
		return;
	qp->established = true;
	mrc_qp_raise_event(qp, IB_EVENT_COMM_EST);
}

/* Whether packets have arrived that must wait for the one after cack, or that never can pass. */
static bool mrc_receiver_is_stalled(const struct mrc_responder *responder, enum mrc_verdict verdict)
{
	return responder->out_of_order || responder->error || verdict == MRC_DROP_OUT_OF_WINDOW ||
	       verdict == MRC_DROP_NO_BUFFER;
}

static void mrc_receiver_take(struct mrc_responder *responder, struct mrc_incoming *in,
			      const struct mrc_arrival *arrival)
{
	bool had_failed = responder->error;
	u32 cack = responder->cack;
	enum mrc_verdict verdict;

	verdict = mrc_responder_receive(responder, &in->packet, arrival);
	if (responder->cack != cack)
		responder->stalled_since = 0;
	if (!responder->stalled_since && mrc_receiver_is_stalled(responder, verdict))
		responder->stalled_since = arrival->time;

	if (arrival->ecn_marked)
		mrc_count_many(in->port, MRC_RX_ECN_MARKED, mrc_run_packets(&in->packet));
	if (responder->error && !had_failed)
		mrc_receiver_count_error(in->port, responder->error);
	else
		mrc_incoming_count_verdict(in, verdict);
}

/*
 * Takes a request, a response or a probe, and the like packets behind it in its burst.
 * It may drop the lock. The caller sends @replies.
 */
void mrc_receiver_receive(struct mrc_qp *qp, struct mrc_incoming *in, struct sk_buff_head *replies)
{
	struct mrc_responder *responder = mrc_qp_responder(qp, in->packet.response_stream);
	const struct mrc_arrival arrival = {
		.buffer = in,
		.time = ktime_get_ns(),
		.entropy = mrc_envelope_entropy(&in->envelope),
		.trim_reason = in->trim_reason,
		.ecn_marked = (in->envelope.tos & MRC_ECN_MASK) == MRC_ECN_CE,
	};
	bool is_burst = skb_is_gso(in->skb);

	if (mrc_owner_awaits_confirmation(qp)) {
		mrc_incoming_count(in, MRC_RX_DROP_UNCONFIRMED);
		if (in->packet.ack_request)
			mrc_replies_build_probe(qp, replies);
		return;
	}

	if (qp->state == IB_QPS_RTR)
		mrc_receiver_establish(qp, &in->packet);
	do {
		unsigned int most = 0;

		if (is_burst)
			most = mrc_responder_max_followers(responder, &in->packet);
		if (most)
			mrc_incoming_take_followers(in, most);
		mrc_receiver_take(responder, in, &arrival);
		if (mrc_responder_owes_prompt_reply(responder))
			mrc_replies_build(qp, responder, in, &arrival, replies);
	} while (is_burst && !responder->error && mrc_incoming_next_alike(in));
	mrc_replies_build(qp, responder, in, &arrival, replies);
	mrc_replies_end(qp, responder, is_burst, replies);

	if ((responder->error || responder->wakes_sender) && qp->state != IB_QPS_ERR) {
		responder->wakes_sender = false;
		mrc_sender_react(qp, arrival.time);
	}
}
