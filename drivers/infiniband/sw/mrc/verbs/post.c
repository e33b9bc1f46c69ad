// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Posting. A program writes to the rings itself, so its call is only a doorbell. A kernel
 * client may call with interrupts off, so its requests go into the same rings under a
 * lock of their own, and the QP's worker takes them from there.
 */
#include "qp/qp.h"
#include "verbs.h"

static void mrc_post_sges(struct mrc_abi_sge *to, const struct ib_sge *from, int count)
{
	for (int i = 0; i < count; i++)
		to[i] = (struct mrc_abi_sge){ from[i].addr, from[i].length, from[i].lkey };
}

static int mrc_post_one_send(struct mrc_qp *qp, const struct ib_send_wr *wr)
{
	struct mrc_abi_send_wqe *wqe = mrc_ring_next_free(&qp->sq.ring);
	enum ib_qp_state state = READ_ONCE(qp->state);

	if ((state != IB_QPS_RTS && state != IB_QPS_ERR) ||
	    (u32)wr->num_sge > qp->cap.max_send_sge || (wr->send_flags & IB_SEND_INLINE) ||
	    (wr->opcode != IB_WR_SEND && wr->opcode != IB_WR_SEND_WITH_IMM) || !ud_wr(wr)->ah)
		return -EINVAL;
	if (!wqe)
		return -ENOMEM;

	*wqe = (struct mrc_abi_send_wqe){
		.wr_id = wr->wr_id,
		.imm_data = wr->ex.imm_data,
		.opcode = wr->opcode == IB_WR_SEND ? MRC_ABI_SEND_SEND : MRC_ABI_SEND_SEND_IMM,
		.flags = (wr->send_flags & IB_SEND_SIGNALED ? MRC_ABI_SEND_SIGNALED : 0) |
			 (wr->send_flags & IB_SEND_SOLICITED ? MRC_ABI_SEND_SOLICITED : 0),
		.num_sge = wr->num_sge,
		.operands.datagram = {
			.ah = (uintptr_t)ud_wr(wr)->ah,
			.qpn = ud_wr(wr)->remote_qpn,
			.qkey = ud_wr(wr)->remote_qkey,
		},
	};
	mrc_post_sges(wqe->sge, wr->sg_list, wr->num_sge);
	mrc_ring_produce(&qp->sq.ring);
	return 0;
}

static int mrc_post_one_recv(struct mrc_qp *qp, const struct ib_recv_wr *wr)
{
	struct mrc_abi_recv_wqe *wqe = mrc_ring_next_free(&qp->rq.ring);

	if (READ_ONCE(qp->state) == IB_QPS_RESET || (u32)wr->num_sge > qp->cap.max_recv_sge)
		return -EINVAL;
	if (!wqe)
		return -ENOMEM;

	*wqe = (struct mrc_abi_recv_wqe){ .wr_id = wr->wr_id, .num_sge = wr->num_sge };
	mrc_post_sges(wqe->sge, wr->sg_list, wr->num_sge);
	mrc_ring_produce(&qp->rq.ring);
	return 0;
}

/* The other half of the protocol in mrc-abi.h: the worker stands in for the doorbell. */
static void mrc_post_ring_doorbell(struct mrc_qp *qp, const struct mrc_ring *ring)
{
	/* Pairs with mrc_ring_request_doorbell(). */
	smp_mb();
	if (READ_ONCE(ring->shared->flags) & MRC_ABI_RING_DOORBELL)
		mrc_schedule_wake(qp);
}

int mrc_post_send(struct ib_qp *ib, const struct ib_send_wr *wr, const struct ib_send_wr **bad_wr)
{
	struct mrc_qp *qp = to_mrc_qp(ib);
	unsigned long flags;
	int err = 0;

	if (qp->is_kernel) {
		spin_lock_irqsave(&qp->post_lock, flags);
		while (wr && !(err = mrc_post_one_send(qp, wr)))
			wr = wr->next;
		spin_unlock_irqrestore(&qp->post_lock, flags);
		mrc_post_ring_doorbell(qp, &qp->sq.ring);
	} else if (wr) {
		err = mrc_refuse(ib->device, EOPNOTSUPP, "sends must be posted to the ring");
	} else {
		mrc_schedule_doorbell(qp);
	}
	if (err)
		*bad_wr = wr;
	return err;
}

int mrc_post_recv(struct ib_qp *ib, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr)
{
	struct mrc_qp *qp = to_mrc_qp(ib);
	unsigned long flags;
	int err = 0;

	if (qp->is_kernel) {
		spin_lock_irqsave(&qp->post_lock, flags);
		while (wr && !(err = mrc_post_one_recv(qp, wr)))
			wr = wr->next;
		spin_unlock_irqrestore(&qp->post_lock, flags);
		mrc_post_ring_doorbell(qp, &qp->rq.ring);
	} else if (wr) {
		err = mrc_refuse(ib->device, EOPNOTSUPP, "receives must be posted to the ring");
	} else {
		mrc_rq_doorbell(qp);
	}
	if (err)
		*bad_wr = wr;
	return err;
}
