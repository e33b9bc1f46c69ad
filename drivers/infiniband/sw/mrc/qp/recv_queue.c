// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The receive queue. Only immediates consume receives. All but setup needs the QP's lock. */
#include "mem/cq.h"
#include "qp.h"

/* Rounds the QP's capability up to what the queue really holds. */
int mrc_rq_init(struct mrc_qp *qp, struct ib_ucontext *context, struct mrc_abi_ring_info *info)
{
	int err = mrc_ring_init(&qp->rq, context, qp->cap.max_recv_wr,
				sizeof(struct mrc_abi_recv_wqe), info);

	qp->cap.max_recv_wr = qp->rq.entries;
	return err;
}

void mrc_rq_reset(struct mrc_qp *qp)
{
	mrc_ring_consume(&qp->rq, mrc_ring_posted(&qp->rq));
	mrc_ring_decline_doorbell(&qp->rq);
}

/* The queue must not be empty. Returns false if the CQ overran. */
static bool mrc_rq_complete(struct mrc_qp *qp, struct mrc_abi_cqe *cqe, bool solicited)
{
	const struct mrc_abi_recv_wqe *wqe = mrc_ring_entry(&qp->rq, qp->rq.index);

	cqe->wr_id = READ_ONCE(wqe->wr_id);
	cqe->qp_num = qp->ib.qp_num;
	cqe->opcode = IB_WC_RECV_RDMA_WITH_IMM;
	mrc_ring_consume(&qp->rq, 1);
	return mrc_cq_push(to_mrc_cq(qp->ib.recv_cq), cqe, solicited);
}

enum mrc_qp_cause mrc_rq_deliver(struct mrc_qp *qp, const struct mrc_immediate *immediate)
{
	struct mrc_abi_cqe cqe = {
		.byte_len = immediate->message_length,
		.imm_data = cpu_to_be32(immediate->value),
		.src_qp = qp->attr.dest_qpn,
		.wc_flags = IB_WC_WITH_IMM,
	};

	if (!mrc_ring_posted(&qp->rq))
		return MRC_QP_CAUSE_NO_RECEIVE;
	if (!mrc_rq_complete(qp, &cqe, immediate->solicited))
		return MRC_QP_CAUSE_CQ_OVERRUN;
	return MRC_QP_CAUSE_NONE;
}

void mrc_rq_flush(struct mrc_qp *qp)
{
	mrc_ring_request_doorbell(&qp->rq);
	for (u32 left = mrc_ring_posted(&qp->rq); left; left--)
		mrc_rq_complete(qp, &(struct mrc_abi_cqe){ .status = IB_WC_WR_FLUSH_ERR }, false);
}

/* A doorbell is asked for only when receives must be flushed. Takes the lock itself. */
void mrc_rq_doorbell(struct mrc_qp *qp)
{
	spin_lock_bh(&qp->lock);
	if (qp->state == IB_QPS_ERR)
		mrc_rq_flush(qp);
	spin_unlock_bh(&qp->lock);
}
