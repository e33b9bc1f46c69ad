// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "compat/compat.h"
#include "cq.h"

/* A kernel client may call this in any context. */
void mrc_cq_arm(struct mrc_cq *cq, enum ib_cq_notify_flags flags)
{
	if (mrc_cq_is_kernel(cq)) {
		atomic_or(flags & IB_CQ_SOLICITED_MASK, &cq->armed);
		/* Pairs with mrc_cq_append(): it sees this, or the client's next poll sees it. */
		smp_mb__after_atomic();
		return;
	}
	scoped_guard(spinlock_bh, &cq->lock)
		atomic_or(flags & IB_CQ_SOLICITED_MASK, &cq->armed);
}

/* Exchanges the ring for @spare, unless that is no larger. */
bool mrc_cq_resize(struct mrc_cq *cq, struct mrc_ring *spare)
{
	u32 consumer, copied;

	guard(mutex)(&cq->resize_lock);

	if (spare->entries <= cq->ring.entries)
		return false;

	/* Only what arrives during the long copy is copied with bottom halves off. */
	scoped_guard(spinlock_bh, &cq->lock)
		copied = cq->ring.index;
	consumer = READ_ONCE(cq->ring.shared->consumer);
	mrc_ring_copy(spare, &cq->ring, consumer, copied);

	spin_lock_bh(&cq->lock);
	mrc_ring_copy(spare, &cq->ring, copied, cq->ring.index);
	mrc_ring_replace(&cq->ring, spare, consumer, cq->ring.index);
	cq->ib.cqe = cq->ring.entries;
	spin_unlock_bh(&cq->lock);
	return true;
}

/* The consumer's index is in a cache line of the poller's, so it is read only if needed. */
static bool mrc_cq_holds_at_least(struct mrc_cq *cq, u32 count)
{
	if (cq->ring.index - cq->consumer_seen < count)
		return false;
	/* Pairs with the provider's release, which follows its reads of the entries. */
	cq->consumer_seen = smp_load_acquire(&cq->ring.shared->consumer);
	return cq->ring.index - cq->consumer_seen >= count;
}

static bool mrc_cq_is_full(struct mrc_cq *cq)
{
	return mrc_cq_holds_at_least(cq, cq->ib.cqe);
}

/* For a program's CQ this needs RCU, and is only a hint: user space can write both indices. */
bool mrc_cq_is_drained(const struct mrc_cq *cq)
{
	const struct mrc_abi_ring *shared = READ_ONCE(cq->ring.shared);

	return READ_ONCE(shared->consumer) == READ_ONCE(shared->producer);
}

static void mrc_cq_overrun(struct mrc_cq *cq)
{
	struct ib_event event = {
		.device = cq->ib.device,
		.element.cq = &cq->ib,
		.event = IB_EVENT_CQ_ERR,
	};

	mrc_ring_change_flags(&cq->ring, 0, MRC_ABI_RING_DEAD);
	if (cq->ib.event_handler)
		cq->ib.event_handler(&event, cq->ib.cq_context);
}

/* Appends an entry, and sends a completion event if the CQ is armed for it. */
static void mrc_cq_append(struct mrc_cq *cq, const void *entry, size_t size, bool solicited)
{
	struct mrc_ring *ring = &cq->ring;
	int armed;

	memcpy(mrc_ring_entry(ring, ring->index), entry, size);
	/* Publishes the entry, and the data and freed queue entries that it reports. */
	smp_store_release(&ring->shared->producer, ++ring->index);

	if (mrc_cq_is_kernel(cq))
		smp_mb(); /* pairs with mrc_cq_arm() */
	armed = atomic_read(&cq->armed);
	if (!(armed & IB_CQ_NEXT_COMP) && !(armed && solicited))
		return;

	/* Fully ordered, so that an arming that this overwrites is served by the call below. */
	atomic_xchg(&cq->armed, 0);
	if (cq->ib.comp_handler)
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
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

static __always_inline void mrc_cq_append_for_user(struct mrc_cq *cq, const struct ib_wc *wc,
						   bool solicited)
{
	struct mrc_abi_cqe cqe = {
		.wr_id = wc->wr_id,
		.byte_len = wc->byte_len,
		.imm_data = wc->ex.imm_data,
		.qp_num = wc->qp->qp_num,
		.src_qp = wc->src_qp,
		.status = wc->status,
		.vendor_err = wc->vendor_err,
		.opcode = wc->opcode,
		.wc_flags = wc->wc_flags & (IB_WC_GRH | IB_WC_WITH_IMM),
	};

	if (wc->wc_flags & IB_WC_GRH)
		cqe.sl = wc->network_hdr_type == RDMA_NETWORK_IPV4 ? 2 : 1;
	mrc_cq_append(cq, &cqe, sizeof(cqe), solicited);
}

static __always_inline bool mrc_cq_push_locked(struct mrc_cq *cq, const struct ib_wc *wc,
					       bool solicited)
{
	if (cq->ring.flags & MRC_ABI_RING_DEAD)
		return false;
	if (mrc_cq_is_full(cq)) {
		mrc_cq_overrun(cq);
		return false;
	}
	if (mrc_cq_is_kernel(cq))
		mrc_cq_append(cq, wc, sizeof(*wc), solicited || wc->status);
	else
		mrc_cq_append_for_user(cq, wc, solicited || wc->status);
	return true;
}

/* False if the CQ has overrun, now or before. Bottom halves must be off. */
bool mrc_cq_push(struct mrc_cq *cq, const struct ib_wc *wc, bool solicited)
{
	bool pushed;

	spin_lock(&cq->lock);
	pushed = mrc_cq_push_locked(cq, wc, solicited);
	spin_unlock(&cq->lock);
	return pushed;
}

/*
 * Promises an entry to a completion that no work request stands for, or returns false if it
 * must wait. A peer decides how many of those there are, so they may fill only half of the
 * CQ, and cannot crowd out those that the program has sized the other half for. A CQ that
 * has overrun makes nothing wait: the push will fail. Bottom halves must be off.
 */
bool mrc_cq_reserve(struct mrc_cq *cq)
{
	bool reserved;
	u32 half;

	spin_lock(&cq->lock);
	/* A CQ never shrinks, and so never has more than this reserved unless it is dead. */
	half = DIV_ROUND_UP(cq->ib.cqe, 2);
	reserved = (cq->ring.flags & MRC_ABI_RING_DEAD) ||
		   !mrc_cq_holds_at_least(cq, half - cq->reserved);
	cq->reserved += reserved;
	spin_unlock(&cq->lock);
	return reserved;
}

/* Bottom halves must be off. */
void mrc_cq_unreserve(struct mrc_cq *cq)
{
	spin_lock(&cq->lock);
	cq->reserved--;
	spin_unlock(&cq->lock);
}

/* As mrc_cq_push(), and uses up a reservation whether or not it succeeds. */
bool mrc_cq_push_reserved(struct mrc_cq *cq, const struct ib_wc *wc, bool solicited)
{
	bool pushed;

	spin_lock(&cq->lock);
	cq->reserved--;
	pushed = mrc_cq_push_locked(cq, wc, solicited);
	spin_unlock(&cq->lock);
	return pushed;
}
