// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The responder's way to memory and to the receive queue, under the QP's lock. */
#include "cq.h"
#include "mr.h"
#include "net/transmit.h"
#include "qp.h"

static struct mrc_qp *responder_qp(struct mrc_responder *responder)
{
	return container_of(responder, struct mrc_qp, responder);
}

static enum mrc_qp_cause place_payload(struct mrc_qp *qp, u32 rkey, u64 address,
				    struct mrc_payload payload, u32 length)
{
	struct mrc_span span;

	/* MRC programs set no access flags, or the wrong ones, and expect Writes to land. */
	if (qp->ib.qp_type == IB_QPT_RC && !(qp->attr.access & IB_ACCESS_REMOTE_WRITE))
		return MRC_QP_CAUSE_ACCESS;
	/* An empty Write touches no memory, and needs no key. */
	if (!length)
		return MRC_QP_CAUSE_NONE;
	if (!mrc_mr_access(&span, qp->ib.pd, rkey, address, length, IB_ACCESS_REMOTE_WRITE) ||
	    mrc_span_fill(span, payload, length))
		return MRC_QP_CAUSE_ACCESS;
	return MRC_QP_CAUSE_NONE;
}

static enum mrc_qp_cause place(struct mrc_responder *responder, const struct mrc_packet *packet,
			    void *buffer)
{
	const struct mrc_incoming *in = buffer;
	const struct mrc_payload payload = { .skb = in->skb, .offset = in->payload_offset };

	return place_payload(responder_qp(responder), packet->write.rkey, packet->write.address,
			     payload, packet->payload_length);
}

static bool hold(struct mrc_responder *responder, const struct mrc_packet *packet, void *buffer,
		 u32 seq)
{
	struct mrc_qp *qp = responder_qp(responder);

	return mrc_held_add(&qp->held, qp->owner.memcg, buffer, seq);
}

static enum mrc_qp_cause place_held(struct mrc_responder *responder, u32 seq)
{
	struct mrc_qp *qp = responder_qp(responder);
	struct mrc_held_packet *packet = mrc_held_first(&qp->held);
	enum mrc_qp_cause fault;

	if (WARN_ON_ONCE(!packet || packet->seq != seq))
		return MRC_QP_CAUSE_INVALID_REQUEST;
	fault = place_payload(qp, packet->rkey, packet->address,
			      (struct mrc_payload){ .bytes = packet->payload }, packet->length);
	mrc_held_remove(&qp->held, packet);
	return fault;
}

/* The queue must not be empty. False if the CQ overran. */
static bool complete_receive(struct mrc_qp *qp, struct mrc_abi_cqe *cqe, bool solicited)
{
	const struct mrc_abi_recv_wqe *wqe = mrc_ring_entry(&qp->rq, qp->rq.index);

	cqe->wr_id = READ_ONCE(wqe->wr_id);
	cqe->qp_num = qp->ib.qp_num;
	cqe->opcode = IB_WC_RECV_RDMA_WITH_IMM;
	mrc_ring_consume(&qp->rq, 1);
	return mrc_cq_push(to_mrc_cq(qp->ib.recv_cq), cqe, solicited);
}

static enum mrc_qp_cause deliver(struct mrc_responder *responder,
			      const struct mrc_immediate *immediate)
{
	struct mrc_qp *qp = responder_qp(responder);
	struct mrc_abi_cqe cqe = {
		.byte_len = immediate->message_length,
		.imm_data = cpu_to_be32(immediate->value),
		.src_qp = qp->attr.dest_qpn,
		.wc_flags = IB_WC_WITH_IMM,
	};

	if (!mrc_ring_posted(&qp->rq))
		return MRC_QP_CAUSE_NO_RECEIVE;
	return complete_receive(qp, &cqe, immediate->solicited) ? MRC_QP_CAUSE_NONE :
								  MRC_QP_CAUSE_CQ_OVERRUN;
}

void mrc_receiver_flush(struct mrc_qp *qp)
{
	mrc_ring_request_doorbell(&qp->rq);
	for (u32 left = mrc_ring_posted(&qp->rq); left; left--)
		complete_receive(qp, &(struct mrc_abi_cqe){ .status = IB_WC_WR_FLUSH_ERR }, false);
}

/* The doorbell, which is asked for only when receives must be flushed. */
int mrc_post_recv(struct ib_qp *ib, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr)
{
	struct mrc_qp *qp = to_mrc_qp(ib);

	if (wr) {
		*bad_wr = wr;
		return -EOPNOTSUPP;
	}

	spin_lock_bh(&qp->lock);
	if (qp->state == IB_QPS_ERR)
		mrc_receiver_flush(qp);
	spin_unlock_bh(&qp->lock);
	return 0;
}

static const struct mrc_responder_ops responder_ops = {
	.place = place,
	.hold = hold,
	.place_held = place_held,
	.deliver = deliver,
};

int mrc_receiver_start(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	u32 caps = attr->settings.caps;
	const struct mrc_responder_config config = {
		.ops = &responder_ops,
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
		.place_in_order = qp->ib.qp_type == IB_QPT_RC,
		.dynamic_mpr = caps & MRC_ABI_QP_DYNAMIC_MPR,
		.nack_trims = !(caps & MRC_ABI_QP_PEER_LACKS_TRIM_NACK),
		.report_service_time = !(caps & MRC_ABI_QP_PEER_LACKS_SERVICE_TIME),
	};

	return mrc_responder_init(&qp->responder, &config);
}

static void fail(struct mrc_qp *qp, const struct mrc_port *port)
{
	switch (qp->responder.error) {
	case MRC_QP_CAUSE_INVALID_REQUEST:
		mrc_count(port, MRC_RX_INVALID_REQUESTS);
		mrc_qp_fail(qp, MRC_QP_CAUSE_INVALID_REQUEST);
		break;
	case MRC_QP_CAUSE_ACCESS:
		mrc_count(port, MRC_RX_ACCESS_ERRORS);
		mrc_qp_fail(qp, MRC_QP_CAUSE_ACCESS);
		break;
	case MRC_QP_CAUSE_NO_RECEIVE:
		mrc_count(port, MRC_RX_NO_RECEIVE);
		mrc_qp_fail(qp, MRC_QP_CAUSE_NO_RECEIVE);
		break;
	default:
		mrc_qp_fail(qp, MRC_QP_CAUSE_CQ_OVERRUN);
	}
}

static void build_replies(struct mrc_qp *qp, const struct mrc_incoming *in,
			  const struct mrc_arrival *arrival, struct sk_buff_head *replies)
{
	u16 ev = mrc_paths_pick_reply(&qp->paths, arrival->entropy);
	struct mrc_packet reply __uninitialized;
	u64 now = ktime_get_ns();

	mrc_responder_set_pressure(&qp->responder, mrc_held_pressure(&qp->held));
	while (mrc_responder_reply(&qp->responder, &in->packet, arrival, now, &reply))
		mrc_transmit_control(replies, &qp->flow, ev, &reply,
				     mrc_is_trim_nack(&reply) ? in->envelope.udp_length : 0);
}

/* Runs once the softirq that put off a SACK has taken all the packets that it had. */
static void end_burst(struct work_struct *work)
{
	struct mrc_qp *qp = container_of(work, struct mrc_qp, burst_work);
	struct mrc_packet sack __uninitialized;
	struct sk_buff_head replies;

	__skb_queue_head_init(&replies);
	/* Not every kernel runs this in a softirq. */
	local_bh_disable();
	rcu_read_lock();
	spin_lock(&qp->lock);
	if ((qp->state == IB_QPS_RTR || qp->state == IB_QPS_RTS) && qp->responder.delayed_sacks) {
		mrc_responder_set_pressure(&qp->responder, mrc_held_pressure(&qp->held));
		if (mrc_responder_end_burst(&qp->responder, ktime_get_ns(), &sack))
			mrc_transmit_control(&replies, &qp->flow,
					     mrc_paths_pick_reply(&qp->paths, sack.sack.entropy),
					     &sack, 0);
	}
	spin_unlock(&qp->lock);
	mrc_transmit_batch(&replies);
	rcu_read_unlock();
	local_bh_enable();
}

void mrc_receiver_init(struct mrc_qp *qp)
{
	INIT_WORK(&qp->burst_work, end_burst);
}

/* The QP must be in RESET, so that this cannot start again. */
void mrc_receiver_quiesce(struct mrc_qp *qp)
{
	cancel_work_sync(&qp->burst_work);
}

/* Its reply will confirm the connection, and then the peer's resends are taken. */
static void probe_peer(struct mrc_qp *qp, struct sk_buff_head *replies)
{
	u16 ev = mrc_paths_pick(&qp->paths);

	mrc_transmit_control(replies, &qp->flow, ev, &(struct mrc_packet){
		.opcode = MRC_OP_PROBE,
		.pkey = MRC_DEFAULT_PKEY,
		.dest_qp = qp->attr.dest_qpn,
		.requester_id = qp->ib.qp_num,
		.responder_id = qp->attr.dest_qpn,
		.probe.id = ev,
	}, 0);
}

/* The caller sends @replies. */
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
		mrc_count(in->port, MRC_RX_DROP_UNCONFIRMED);
		if (in->packet.ack_request)
			probe_peer(qp, replies);
		return;
	}

	verdict = mrc_responder_receive(&qp->responder, &in->packet, &arrival);
	if (arrival.ecn_marked)
		mrc_count(in->port, MRC_RX_ECN_MARKED);
	if (mrc_responder_owes_reply(&qp->responder))
		build_replies(qp, in, &arrival, replies);
	if (qp->responder.delayed_sacks == 1)
		queue_work(system_bh_wq, &qp->burst_work);

	if (qp->responder.error && qp->state != IB_QPS_ERR)
		fail(qp, in->port);
	else
		mrc_count_received(in->port, &in->packet, verdict);
}
