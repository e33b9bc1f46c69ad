// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Drives the responder, and places its payloads. All but setup runs under the QP's lock. */
#include "mem/mr.h"
#include "qp.h"

static struct mrc_qp *mrc_responder_qp(struct mrc_responder *responder)
{
	return container_of(responder, struct mrc_qp, responder);
}

static enum mrc_qp_cause mrc_receiver_store(struct mrc_qp *qp, const struct mrc_packet *packet,
					    struct mrc_payload payload)
{
	u32 length = packet->payload_length;
	struct mrc_span span;

	if (mrc_op_is_send(packet->opcode))
		return mrc_rq_fill(qp, packet, payload);

	if (qp->type->checks_access && !(qp->attr.access & IB_ACCESS_REMOTE_WRITE))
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
	const struct mrc_payload payload = { .skb = in->skb, .offset = in->payload_offset };

	return mrc_receiver_store(mrc_responder_qp(responder), packet, payload);
}

static bool mrc_receiver_hold(struct mrc_responder *responder, const struct mrc_packet *packet,
			      void *buffer, u32 seq)
{
	struct mrc_qp *qp = mrc_responder_qp(responder);

	return mrc_held_add(&qp->held, buffer, seq);
}

static enum mrc_qp_cause mrc_receiver_place_held(struct mrc_responder *responder, u32 seq)
{
	struct mrc_qp *qp = mrc_responder_qp(responder);
	struct mrc_held_packet *packet = mrc_held_first(&qp->held);
	enum mrc_qp_cause error;

	if (WARN_ON_ONCE(!packet || packet->seq != seq))
		return MRC_QP_CAUSE_INVALID_REQUEST;
	error = mrc_receiver_store(qp, &packet->header,
				   (struct mrc_payload){ .bytes = packet->payload });
	mrc_held_remove(&qp->held, packet);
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
	return &mrc_held_first(&mrc_responder_qp(responder)->held)->header;
}

static bool mrc_receiver_claim_receive(struct mrc_responder *responder)
{
	return mrc_rq_claim(&mrc_responder_qp(responder)->rq);
}

static const struct mrc_responder_ops mrc_receiver_ops = {
	.place = mrc_receiver_place,
	.hold = mrc_receiver_hold,
	.place_held = mrc_receiver_place_held,
	.deliver = mrc_receiver_deliver,
	.held_header = mrc_receiver_held_header,
	.claim_receive = mrc_receiver_claim_receive,
};

int mrc_receiver_start(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	u32 caps = attr->settings.caps;
	const struct mrc_responder_config config = {
		.ops = &mrc_receiver_ops,
		.paths = &qp->paths,
		.local_qpn = qp->ib.qp_num,
		.remote_qpn = attr->dest_qpn,
		.first_psn = attr->rq_psn,
		.sack_threshold = MRC_DEFAULT_SACK_THRESHOLD,
		.pkey = MRC_DEFAULT_PKEY,
		.mtu = ib_mtu_enum_to_int(attr->path_mtu),
		.max_immediates = attr->settings.max_wimm_dest,
		.mpr = attr->settings.mpr_dest,
		.sack_per_burst = true,
		.place_in_order = qp->type->rc,
		.rc = qp->type->rc,
		.dynamic_mpr = caps & MRC_ABI_QP_DYNAMIC_MPR,
		.nack_trims = !(caps & MRC_ABI_QP_PEER_LACKS_TRIM_NACK),
		.report_service_time = !(caps & MRC_ABI_QP_PEER_LACKS_SERVICE_TIME),
	};

	mrc_held_start(&qp->held);
	return mrc_responder_init(&qp->responder, &config);
}

static void mrc_receiver_fail(struct mrc_qp *qp, const struct mrc_port *port)
{
	if (qp->responder.error == MRC_QP_CAUSE_INVALID_REQUEST ||
	    qp->responder.error == MRC_QP_CAUSE_RECEIVE_LENGTH)
		mrc_count(port, MRC_RX_INVALID_REQUESTS);
	else if (qp->responder.error == MRC_QP_CAUSE_ACCESS ||
		 qp->responder.error == MRC_QP_CAUSE_RECEIVE_PROTECTION)
		mrc_count(port, MRC_RX_ACCESS_ERRORS);
	else if (qp->responder.error == MRC_QP_CAUSE_NO_RECEIVE)
		mrc_count(port, MRC_RX_NO_RECEIVE);
	mrc_qp_fail(qp, qp->responder.error);
}

/* Takes a request or a probe. The caller sends @replies. */
void mrc_receiver_receive(struct mrc_qp *qp, struct mrc_incoming *in, struct sk_buff_head *replies)
{
	const struct mrc_arrival arrival = {
		.buffer = in,
		.time = ktime_get_ns(),
		.entropy = mrc_envelope_entropy(&in->envelope),
		.trim_reason = in->trim_reason,
		.ecn_marked = (in->envelope.tos & MRC_ECN_MASK) == MRC_ECN_CE,
	};
	enum mrc_verdict verdict;

	if (mrc_owner_awaits_confirmation(qp)) {
		mrc_incoming_count(in, MRC_RX_DROP_UNCONFIRMED);
		if (in->packet.ack_request)
			mrc_replies_build_probe(qp, replies);
		return;
	}

	verdict = mrc_responder_receive(&qp->responder, &in->packet, &arrival);
	if (arrival.ecn_marked)
		mrc_count(in->port, MRC_RX_ECN_MARKED);
	mrc_replies_build(qp, in, &arrival, replies);

	if (qp->responder.error && qp->state != IB_QPS_ERR)
		mrc_receiver_fail(qp, in->port);
	else
		mrc_incoming_count_verdict(in, verdict);
}
