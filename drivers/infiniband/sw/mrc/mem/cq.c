// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "cq.h"

void mrc_cq_arm(struct mrc_cq *cq, enum ib_cq_notify_flags flags)
{
	spin_lock_bh(&cq->lock);
	cq->armed |= flags & IB_CQ_SOLICITED_MASK;
	spin_unlock_bh(&cq->lock);
}

/* The consumer's index is in a cache line of the poller's, so it is read only if needed. */
static bool mrc_cq_is_full(struct mrc_cq *cq)
{
	if (cq->ring.index - cq->consumer_seen < cq->ib.cqe)
		return false;
	/* Pairs with the provider's release, which follows its reads of the entries. */
	cq->consumer_seen = smp_load_acquire(&cq->ring.shared->consumer);
	return cq->ring.index - cq->consumer_seen >= cq->ib.cqe;
}

/* Only a hint: user space can write both of these. */
bool mrc_cq_is_drained(const struct mrc_cq *cq)
{
	return READ_ONCE(cq->ring.shared->consumer) == READ_ONCE(cq->ring.shared->producer);
}

static void mrc_cq_overrun(struct mrc_cq *cq)
{
	struct ib_event event = {
		.device = cq->ib.device,
		.element.cq = &cq->ib,
		.event = IB_EVENT_CQ_ERR,
	};

	mrc_ring_change_flags(&cq->ring, 0, MRC_ABI_RING_DEAD);
	cq->ib.event_handler(&event, cq->ib.cq_context);
}

/* Appends an entry, and sends a completion event if the CQ is armed for it. */
static void mrc_cq_append(struct mrc_cq *cq, const void *entry, size_t size, bool solicited)
{
	struct mrc_ring *ring = &cq->ring;

	memcpy(mrc_ring_entry(ring, ring->index), entry, size);
	/* Publishes the entry, and the data and freed queue entries that it reports. */
	smp_store_release(&ring->shared->producer, ++ring->index);

	if ((cq->armed & IB_CQ_NEXT_COMP) || (cq->armed && solicited)) {
		cq->armed = 0;
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
	}
}

/* Appends a solicited entry of the ring's stride. A full CQ refuses it, and does not overrun. */
bool mrc_cq_try_push(struct mrc_cq *cq, const void *entry)
{
	bool pushed;

	spin_lock_bh(&cq->lock);
	pushed = !mrc_cq_is_full(cq);
	if (pushed)
		mrc_cq_append(cq, entry, cq->ring.stride, true);
	spin_unlock_bh(&cq->lock);
	return pushed;
}

static bool mrc_cq_push_locked(struct mrc_cq *cq, const struct mrc_abi_cqe *cqe, bool solicited)
{
	if (cq->ring.flags & MRC_ABI_RING_DEAD)
		return false;
	if (mrc_cq_is_full(cq)) {
		mrc_cq_overrun(cq);
		return false;
	}
	mrc_cq_append(cq, cqe, sizeof(*cqe), solicited || cqe->status);
	return true;
}

/* False if the CQ has overrun, now or before. Bottom halves must be off. */
bool mrc_cq_push(struct mrc_cq *cq, const struct mrc_abi_cqe *cqe, bool solicited)
{
	bool pushed;

	spin_lock(&cq->lock);
	pushed = mrc_cq_push_locked(cq, cqe, solicited);
	spin_unlock(&cq->lock);
	return pushed;
}
