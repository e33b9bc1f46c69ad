// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mem/sge.h"
#include "receive.h"

/* Copies the ring's next entry and frees it. Returns false if there is none. */
bool mrc_receive_take(struct mrc_receive *receive, struct mrc_ring *ring)
{
	const struct mrc_abi_recv_wqe *wqe;

	if (!mrc_ring_posted(ring))
		return false;

	wqe = mrc_ring_entry(ring, ring->index);
	receive->wr_id = READ_ONCE(wqe->wr_id);
	receive->num_sge = READ_ONCE(wqe->num_sge);
	receive->malformed = receive->num_sge > mrc_receive_max_sge(ring);
	if (!receive->malformed)
		memcpy(receive->sge, wqe->sge, receive->num_sge * sizeof(*wqe->sge));
	mrc_ring_consume(ring, 1);
	return true;
}

/* Bottom halves must be off. */
bool mrc_receive_take_shared(struct mrc_receive *receive, struct mrc_srq *srq)
{
	bool taken, limit_reached;

	spin_lock(&srq->lock);
	taken = mrc_receive_take(receive, &srq->ring);
	limit_reached = taken && mrc_ring_posted(&srq->ring) < srq->limit;
	if (limit_reached)
		srq->limit = 0;
	spin_unlock(&srq->lock);

	if (limit_reached && srq->ib.event_handler)
		srq->ib.event_handler(&(struct ib_event){
			.device = srq->ib.device,
			.element.srq = &srq->ib,
			.event = IB_EVENT_SRQ_LIMIT_REACHED,
		}, srq->ib.srq_context);
	return taken;
}

/*
 * Scatters @length bytes at @offset in a message of @total bytes, which must include
 * them. A message that is too long writes nothing. Needs RCU.
 */
enum mrc_qp_cause mrc_receive_fill(const struct mrc_receive *receive, struct ib_pd *pd, u32 offset,
				   u32 length, u32 total, struct mrc_payload payload)
{
	if (receive->malformed)
		return MRC_QP_CAUSE_RECEIVE_PROTECTION;
	if (total > mrc_receive_size(receive))
		return MRC_QP_CAUSE_RECEIVE_LENGTH;
	if (!mrc_sges_scatter((struct mrc_sge_range){ receive->sge, offset, length }, pd, payload))
		return MRC_QP_CAUSE_RECEIVE_PROTECTION;
	return MRC_QP_CAUSE_NONE;
}
