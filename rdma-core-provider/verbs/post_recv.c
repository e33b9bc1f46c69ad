// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Posting receives, to a QP or an SRQ. The kernel checks keys and lengths when a Send arrives. */
#include "fail.h"
#include "post.h"
#include "qp.h"
#include "srq.h"

static inline int write_recv_wr(struct mrc_ring *ring, uint32_t index, uint32_t max_sge,
				const struct ibv_recv_wr *wr)
{
	struct mrc_abi_recv_wqe *wqe;

	if (unlikely((uint32_t)wr->num_sge > max_sge))
		return EINVAL;
	if (unlikely(!mrc_ring_has_room(ring, index)))
		return ENOMEM;

	wqe = mrc_ring_entry(ring, index);
	wqe->wr_id = wr->wr_id;
	/* An MRC QP gets no Sends, so its entries have no room for buffers. */
	wqe->num_sge = ring->stride > sizeof(*wqe) ? wr->num_sge : 0;
	mrc_copy_sges(wqe->sge, wr->sg_list, wqe->num_sge);
	return 0;
}

/* Posts the list at *@wr, and moves *@wr to the request that failed, if one does. */
static int post_list(struct mrc_ring *ring, uint32_t max_sge, struct ibv_recv_wr **wr,
		     bool *doorbell)
{
	uint32_t producer;
	int err;

	pthread_spin_lock(&ring->lock);
	err = mrc_ring_dead(ring) ? EIO : 0;
	producer = mrc_ring_producer(ring);
	while (*wr && !err) {
		err = write_recv_wr(ring, producer, max_sge, *wr);
		if (likely(!err)) {
			producer++;
			*wr = (*wr)->next;
		}
	}
	*doorbell = mrc_ring_publish_and_unlock(ring, producer);
	return err;
}

int mrc_verbs_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct mrc_base_qp *qp = to_base_qp(ibqp);
	struct ibv_recv_wr *first = wr, *unused;
	bool doorbell = false;
	int err;

	if (unlikely(qp->state == IBV_QPS_RESET || ibqp->srq))
		err = mrc_ring_dead(&qp->rq) ? EIO : EINVAL;
	else
		err = post_list(&qp->rq, qp->cap.max_recv_sge, &wr, &doorbell);

	if (doorbell && ibv_cmd_post_recv(ibqp, NULL, &unused)) {
		err = EIO;
		wr = first;
	}
	if (likely(!err))
		return 0;

	*bad_wr = wr;
	return fail_errno(err);
}

int mrc_verbs_post_srq_recv(struct ibv_srq *ibsrq, struct ibv_recv_wr *wr,
			    struct ibv_recv_wr **bad_wr)
{
	struct mrc_srq *srq = to_mrc_srq(ibsrq);
	bool doorbell;
	int err = post_list(&srq->ring, srq->max_sge, &wr, &doorbell);

	if (likely(!err))
		return 0;

	*bad_wr = wr;
	return fail_errno(err);
}
