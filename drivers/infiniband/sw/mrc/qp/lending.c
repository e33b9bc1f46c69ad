// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Programs often spin on their CQs with a thread on every CPU, which leaves the workers
 * little time to send what those threads are waiting for. So a QP that has fallen behind
 * sets a flag in a page that all of its user's contexts map. One spinning thread takes the
 * flag, and sends a batch for that QP. A QP's user is here whoever opened its context.
 */
#include <linux/mm.h>

#include "lending.h"
#include "qp.h"

/* Protects the list, and each entry's count of contexts. */
static DEFINE_MUTEX(mrc_lenders_lock);
static LIST_HEAD(mrc_all_lenders);

static struct mrc_lenders *mrc_lenders_find_or_add(u64 user)
{
	struct mrc_lenders *lenders;

	list_for_each_entry(lenders, &mrc_all_lenders, node)
		if (lenders->user == user)
			return lenders;

	lenders = kzalloc(sizeof(*lenders), GFP_KERNEL_ACCOUNT);
	if (!lenders)
		return NULL;
	lenders->page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	if (!lenders->page) {
		kfree(lenders);
		return NULL;
	}
	lenders->user = user;
	list_add(&lenders->node, &mrc_all_lenders);
	return lenders;
}

/* Adds a context of the calling user. Returns NULL if memory is short. */
struct mrc_lenders *mrc_lenders_join(void)
{
	struct mrc_lenders *lenders;

	guard(mutex)(&mrc_lenders_lock);

	lenders = mrc_lenders_find_or_add(mrc_owner_caller());
	if (lenders)
		lenders->contexts++;
	return lenders;
}

/* The context's QPs must have been destroyed. */
void mrc_lenders_leave(struct mrc_lenders *lenders)
{
	guard(mutex)(&mrc_lenders_lock);

	if (--lenders->contexts)
		return;
	list_del(&lenders->node);
	put_page(lenders->page);
	kfree(lenders);
}

/* Needs the QP's lock. */
void mrc_lenders_ask(struct mrc_qp *qp)
{
	struct mrc_lenders *lenders = qp->schedule.lenders;
	struct mrc_abi_lending *shared;

	if (!lenders)
		return;

	WRITE_ONCE(lenders->qpn, qp->ib.qp_num);
	shared = page_address(lenders->page);
	/* Spinning threads read this cache line, so do not dirty it for nothing. */
	if (!READ_ONCE(shared->wanted))
		WRITE_ONCE(shared->wanted, 1);
}

/* Sends a batch for the QP that asked last. */
void mrc_lenders_lend(struct mrc_lenders *lenders)
{
	struct mrc_qp *qp;

	/* The caller has changed its uid since, or was passed the context. */
	if (mrc_owner_caller() != lenders->user)
		return;

	rcu_read_lock();
	qp = mrc_qp_get(READ_ONCE(lenders->qpn));
	/* That QP may be gone, and its number another user's. */
	if (qp && qp->schedule.lenders == lenders)
		mrc_schedule_borrow(qp);
	mrc_qp_put(qp);
	rcu_read_unlock();
}
