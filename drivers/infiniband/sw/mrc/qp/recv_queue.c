// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A QP's receives. It claims one, from its own ring or its SRQ, when a message
 * first needs it, and completes it when the message ends. All but setup needs the
 * QP's lock.
 */
#include "mem/cq.h"
#include "qp.h"

static bool mrc_rq_takes_sends(const struct mrc_qp *qp)
{
	return qp->type->opcodes & BIT(MRC_ABI_SEND_SEND);
}

/* Rounds the QP's capability up to what the queue really holds. */
int mrc_rq_init(struct mrc_qp *qp, struct ib_ucontext *context, struct mrc_abi_ring_info *info)
{
	u32 stride = mrc_receive_stride(mrc_rq_takes_sends(qp) ? qp->cap.max_recv_sge : 0);
	int err = mrc_ring_init(&qp->rq.ring, context, qp->cap.max_recv_wr, stride, info);

	qp->cap.max_recv_wr = qp->rq.ring.entries;
	return err;
}

void mrc_rq_reset(struct mrc_qp *qp)
{
	struct mrc_recv_queue *rq = &qp->rq;

	mrc_streaming_stop(qp);
	rq->claimed = false;
	mrc_ring_consume(&rq->ring, mrc_ring_posted(&rq->ring));
	mrc_ring_decline_doorbell(&rq->ring);
}

/* Returns false if no receive is claimed and none is posted. */
bool mrc_rq_claim(struct mrc_recv_queue *rq)
{
	if (!rq->claimed)
		rq->claimed = rq->srq ? mrc_receive_take_shared(&rq->receive, rq->srq) :
					mrc_receive_take(&rq->receive, &rq->ring);
	return rq->claimed;
}

/* Puts part of a message into the claimed receive, as mrc_receive_fill() does. */
enum mrc_qp_cause mrc_rq_fill(struct mrc_qp *qp, u32 offset, u32 length, u32 total,
			      struct mrc_payload payload)
{
	struct mrc_recv_queue *rq = &qp->rq;

	return mrc_receive_fill(&rq->receive, rq->srq ? rq->srq->ib.pd : qp->ib.pd,
				rq->offset + offset, length, rq->offset + total, payload);
}

/* Completes the claimed receive. Returns false if the CQ overran. */
bool mrc_rq_complete(struct mrc_qp *qp, struct ib_wc *wc, bool solicited)
{
	qp->rq.claimed = false;
	wc->wr_id = qp->rq.receive.wr_id;
	wc->qp = &qp->ib;
	wc->port_num = qp->attr.port;
	return mrc_cq_push(to_mrc_cq(qp->ib.recv_cq), wc, solicited);
}

enum mrc_qp_cause mrc_rq_deliver(struct mrc_qp *qp, const struct mrc_delivery *delivery)
{
	struct ib_wc wc = {
		.byte_len = delivery->message_length,
		.src_qp = qp->attr.dest_qpn,
		.opcode = delivery->is_send ? IB_WC_RECV : IB_WC_RECV_RDMA_WITH_IMM,
	};

	if (delivery->has_immediate) {
		wc.ex.imm_data = cpu_to_be32(delivery->immediate);
		wc.wc_flags = IB_WC_WITH_IMM;
	}
	if (!mrc_rq_claim(&qp->rq))
		return MRC_QP_CAUSE_NO_RECEIVE;
	if (delivery->invalidates) {
		if (!mrc_mr_invalidate(qp->ib.pd, delivery->immediate, true))
			return MRC_QP_CAUSE_ACCESS;
		wc.ex.invalidate_rkey = delivery->immediate;
		wc.wc_flags = IB_WC_WITH_INVALIDATE;
	}
	if (!mrc_rq_complete(qp, &wc, delivery->solicited))
		return MRC_QP_CAUSE_CQ_OVERRUN;
	return MRC_QP_CAUSE_NONE;
}

static void mrc_rq_complete_with_error(struct mrc_qp *qp, enum ib_wc_status status)
{
	mrc_rq_complete(qp, &(struct ib_wc){
		.status = status,
		.opcode = mrc_rq_takes_sends(qp) ? IB_WC_RECV : IB_WC_RECV_RDMA_WITH_IMM,
	}, false);
}

/* The claimed receive gets @status, and the QP's own ring is flushed. An SRQ is left alone. */
void mrc_rq_flush(struct mrc_qp *qp, enum ib_wc_status status)
{
	struct mrc_recv_queue *rq = &qp->rq;

	mrc_streaming_stop(qp);
	if (rq->claimed)
		mrc_rq_complete_with_error(qp, status);

	mrc_ring_request_doorbell(&rq->ring);
	for (u32 left = mrc_ring_posted(&rq->ring);
	     left && mrc_receive_take(&rq->receive, &rq->ring); left--)
		mrc_rq_complete_with_error(qp, IB_WC_WR_FLUSH_ERR);
}

/* A doorbell is asked for only when receives must be flushed. Takes the lock itself. */
void mrc_rq_doorbell(struct mrc_qp *qp)
{
	spin_lock_bh(&qp->lock);
	if (qp->state == IB_QPS_ERR)
		mrc_rq_flush(qp, IB_WC_WR_FLUSH_ERR);
	spin_unlock_bh(&qp->lock);
}
