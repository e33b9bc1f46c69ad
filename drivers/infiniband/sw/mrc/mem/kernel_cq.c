// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A kernel client's CQ. Its ring holds struct ib_wc. The client may poll in any
 * context, and may call any verb from its handlers, so they run from a work item.
 */
#include "compat/compat.h"
#include "cq.h"

enum { NOTIFY_COMPLETION, NOTIFY_OVERRUN };

struct mrc_kernel_cq {
	struct mrc_cq *cq;
	struct work_struct work;
	unsigned long pending;		/* NOTIFY_ bits */
	/* Protects the ring's consumer index. Taken with interrupts off. */
	spinlock_t poll_lock;
};

static void mrc_kernel_cq_work(struct work_struct *work)
{
	struct mrc_kernel_cq *kernel = container_of(work, struct mrc_kernel_cq, work);
	struct ib_cq *ib = &kernel->cq->ib;

	/* Handlers expect an interrupt's context, in which the softirqs that they raise run soon. */
	local_bh_disable();
	if (test_and_clear_bit(NOTIFY_COMPLETION, &kernel->pending) && ib->comp_handler)
		ib->comp_handler(ib, ib->cq_context);
	if (test_and_clear_bit(NOTIFY_OVERRUN, &kernel->pending) && ib->event_handler)
		ib->event_handler(&(struct ib_event){
			.device = ib->device,
			.element.cq = ib,
			.event = IB_EVENT_CQ_ERR,
		}, ib->cq_context);
	local_bh_enable();
}

void mrc_kernel_cq_notify(struct mrc_cq *cq, bool overrun)
{
	/* Unlike set_bit(), this orders what came before it, such as the disarming. */
	test_and_set_bit(overrun ? NOTIFY_OVERRUN : NOTIFY_COMPLETION, &cq->kernel->pending);
	queue_work(system_bh_wq, &cq->kernel->work);
}

int mrc_kernel_cq_attach(struct mrc_cq *cq)
{
	cq->kernel = kzalloc(sizeof(*cq->kernel), GFP_KERNEL);
	if (!cq->kernel)
		return -ENOMEM;
	cq->kernel->cq = cq;
	INIT_WORK(&cq->kernel->work, mrc_kernel_cq_work);
	spin_lock_init(&cq->kernel->poll_lock);
	return 0;
}

/*
 * For when a QP has gone. The core stops its own polling before it destroys a CQ, and
 * a handler that ran after that would start it again.
 */
void mrc_kernel_cq_flush(struct mrc_cq *cq)
{
	if (cq->kernel)
		flush_work(&cq->kernel->work);
}

/* No QP uses the CQ any more. It need not have been attached. */
void mrc_kernel_cq_detach(struct mrc_cq *cq)
{
	if (cq->kernel)
		cancel_work_sync(&cq->kernel->work);
	kfree(cq->kernel);
}

int mrc_cq_poll(struct ib_cq *ib, int count, struct ib_wc *wc)
{
	struct mrc_cq *cq = to_mrc_cq(ib);
	struct mrc_abi_ring *shared = cq->ring.shared;
	unsigned long flags;
	int taken;

	if (!cq->kernel)
		return -EOPNOTSUPP;

	spin_lock_irqsave(&cq->kernel->poll_lock, flags);
	/* Pairs with the release that publishes an entry. */
	count = min_t(s64, count, smp_load_acquire(&shared->producer) - shared->consumer);
	for (taken = 0; taken < count; taken++)
		wc[taken] = *(struct ib_wc *)mrc_ring_entry(&cq->ring, shared->consumer + taken);
	/* The entries may be overwritten as soon as this is seen. */
	smp_store_release(&shared->consumer, shared->consumer + taken);
	spin_unlock_irqrestore(&cq->kernel->poll_lock, flags);
	return taken;
}
