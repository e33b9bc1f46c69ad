// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A kernel client's CQ. Its ring holds struct ib_wc, and the client may poll in any context.
 *
 * Its handlers are called with our locks held, as from a NIC's interrupt. They may poll,
 * arm and post, since none of those takes a lock of the data path.
 */
#include "cq.h"

int mrc_kernel_cq_take(struct mrc_cq *cq, int count, struct ib_wc *wc)
{
	struct mrc_abi_ring *shared = cq->ring.shared;
	unsigned long flags;
	int taken;

	spin_lock_irqsave(&cq->poll_lock, flags);
	/* Pairs with the release that publishes an entry. */
	count = min_t(s64, count, smp_load_acquire(&shared->producer) - shared->consumer);
	for (taken = 0; taken < count; taken++)
		wc[taken] = *(struct ib_wc *)mrc_ring_entry(&cq->ring, shared->consumer + taken);
	/* The entries may be overwritten as soon as this is seen. */
	smp_store_release(&shared->consumer, shared->consumer + taken);
	spin_unlock_irqrestore(&cq->poll_lock, flags);
	return taken;
}
