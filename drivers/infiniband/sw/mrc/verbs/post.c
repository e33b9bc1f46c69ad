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

/* Returns the ring's opcode, or -EINVAL. */
static int mrc_post_operands(struct mrc_abi_send_wqe *wqe, const struct ib_send_wr *wr)
{
	switch (wr->opcode) {
	case IB_WR_SEND:
		return MRC_ABI_SEND_SEND;
	case IB_WR_SEND_WITH_IMM:
		return MRC_ABI_SEND_SEND_IMM;
	case IB_WR_SEND_WITH_INV:
		return MRC_ABI_SEND_SEND_INV;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		wqe->remote_addr = rdma_wr(wr)->remote_addr;
		wqe->rkey = rdma_wr(wr)->rkey;
		if (wr->opcode == IB_WR_RDMA_READ)
			return MRC_ABI_SEND_READ;
		return wr->opcode == IB_WR_RDMA_WRITE ? MRC_ABI_SEND_WRITE : MRC_ABI_SEND_WRITE_IMM;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		wqe->remote_addr = atomic_wr(wr)->remote_addr;
		wqe->rkey = atomic_wr(wr)->rkey;
		if (wr->opcode == IB_WR_ATOMIC_FETCH_AND_ADD) {
			wqe->operands.atomic.swap_add = atomic_wr(wr)->compare_add;
			return MRC_ABI_SEND_FETCH_ADD;
		}
		wqe->operands.atomic.swap_add = atomic_wr(wr)->swap;
		wqe->operands.atomic.compare = atomic_wr(wr)->compare_add;
		return MRC_ABI_SEND_COMPARE_SWAP;
	case IB_WR_REG_MR:
		if (reg_wr(wr)->mr->length > U32_MAX)
			return -EINVAL;
		wqe->rkey = reg_wr(wr)->key;
		wqe->remote_addr = reg_wr(wr)->mr->iova;
		wqe->operands.registration.length = reg_wr(wr)->mr->length;
		wqe->operands.registration.access = reg_wr(wr)->access;
		return MRC_ABI_SEND_REG_MR;
	case IB_WR_LOCAL_INV:
		wqe->rkey = wr->ex.invalidate_rkey;
		return MRC_ABI_SEND_LOCAL_INV;
	default:
		return -EINVAL;
	}
}

/* Inline data is named by its kernel address, and need not be mapped. */
static int mrc_post_payload(struct mrc_qp *qp, struct mrc_abi_send_wqe *wqe,
			    const struct ib_send_wr *wr)
{
	if (!(wr->send_flags & IB_SEND_INLINE)) {
		if ((u32)wr->num_sge > qp->cap.max_send_sge)
			return -EINVAL;
		wqe->num_sge = wr->num_sge;
		mrc_post_sges(wqe->sge, wr->sg_list, wr->num_sge);
		return 0;
	}

	wqe->flags |= MRC_ABI_SEND_INLINE;
	for (int i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (sge->length > qp->cap.max_inline_data - wqe->inline_length)
			return -EINVAL;
		memcpy((u8 *)wqe->sge + wqe->inline_length, (void *)(uintptr_t)sge->addr,
		       sge->length);
		wqe->inline_length += sge->length;
	}
	return 0;
}

static int mrc_post_one_send(struct mrc_qp *qp, const struct ib_send_wr *wr)
{
	struct mrc_abi_send_wqe *wqe = mrc_ring_next_free(&qp->sq.ring);
	enum ib_qp_state state = READ_ONCE(qp->state);
	int opcode;

	if (state != IB_QPS_RTS && state != IB_QPS_ERR)
		return -EINVAL;
	if (!wqe)
		return -ENOMEM;

	*wqe = (struct mrc_abi_send_wqe){
		.wr_id = wr->wr_id,
		.imm_data = wr->ex.imm_data,
		.flags = (wr->send_flags & IB_SEND_SIGNALED ? MRC_ABI_SEND_SIGNALED : 0) |
			 (wr->send_flags & IB_SEND_SOLICITED ? MRC_ABI_SEND_SOLICITED : 0) |
			 (wr->send_flags & IB_SEND_FENCE ? MRC_ABI_SEND_FENCE : 0),
	};
	opcode = mrc_post_operands(wqe, wr);
	/* The core drains any type of QP with a Write, which is only flushed. */
	if (opcode < 0 || (state == IB_QPS_RTS && !(qp->type->opcodes & BIT(opcode))))
		return -EINVAL;
	wqe->opcode = opcode;

	if (qp->type->datagram && state == IB_QPS_RTS) {
		if (!ud_wr(wr)->ah)
			return -EINVAL;
		wqe->operands.datagram.ah = (uintptr_t)ud_wr(wr)->ah;
		wqe->operands.datagram.qpn = ud_wr(wr)->remote_qpn;
		wqe->operands.datagram.qkey = ud_wr(wr)->remote_qkey;
	}
	/* Clients leave a registration's list of SGEs unset. */
	if (!mrc_sq_opcode_is_local(opcode) && mrc_post_payload(qp, wqe, wr))
		return -EINVAL;
	mrc_ring_produce(&qp->sq.ring);
	return 0;
}

static int mrc_post_one_recv(struct mrc_ring *ring, const struct ib_recv_wr *wr)
{
	struct mrc_abi_recv_wqe *wqe = mrc_ring_next_free(ring);

	if ((u32)wr->num_sge > mrc_receive_max_sge(ring))
		return -EINVAL;
	if (!wqe)
		return -ENOMEM;

	*wqe = (struct mrc_abi_recv_wqe){ .wr_id = wr->wr_id, .num_sge = wr->num_sge };
	mrc_post_sges(wqe->sge, wr->sg_list, wr->num_sge);
	mrc_ring_produce(ring);
	return 0;
}

/* Moves *@wr to the first that is refused, or to NULL. */
static int mrc_post_receives(struct mrc_ring *ring, spinlock_t *lock, const struct ib_recv_wr **wr)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(lock, flags);
	while (*wr && !(err = mrc_post_one_recv(ring, *wr)))
		*wr = (*wr)->next;
	spin_unlock_irqrestore(lock, flags);
	return err;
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
	int err = 0;

	if (qp->is_kernel) {
		err = READ_ONCE(qp->state) == IB_QPS_RESET ?
		      -EINVAL : mrc_post_receives(&qp->rq.ring, &qp->post_lock, &wr);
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

/* The core lets only kernel clients call this. */
int mrc_post_srq_recv(struct ib_srq *ib, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr)
{
	struct mrc_srq *srq = to_mrc_srq(ib);
	int err = mrc_post_receives(&srq->ring, &srq->post_lock, &wr);

	if (err)
		*bad_wr = wr;
	return err;
}
