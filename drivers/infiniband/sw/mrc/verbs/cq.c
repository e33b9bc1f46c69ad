// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "verbs.h"

int mrc_create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr,
		  struct uverbs_attr_bundle *attrs)
{
	struct ib_udata *udata = attrs ? &attrs->driver_udata : NULL;
	struct mrc_abi_create_cq_resp response;
	struct mrc_cq *cq = to_mrc_cq(ib);
	struct mrc_abi_create_cq command;
	bool of_events;
	u32 stride;
	int err;

	if (attr->flags)
		return mrc_refuse(ib->device, EOPNOTSUPP, "CQ flags %#x are not supported",
				  attr->flags);
	if (!attr->cqe || attr->cqe > MRC_MAX_CQE)
		return mrc_refuse(ib->device, EINVAL, "cqe: %u is not from 1 to %u", attr->cqe,
				  MRC_MAX_CQE);
	err = mrc_udata_read(ib->device, udata, &command, sizeof(command));
	if (err)
		return err;
	if ((command.flags & ~MRC_ABI_CQ_EV_EVENTS) || command.reserved)
		return mrc_refuse(ib->device, EOPNOTSUPP, "driver data: an unknown bit is set");
	err = udata ? mrc_object_charge(ib->device, MRC_OBJECT_CQ) : 0;
	if (err)
		return err;

	cq->context = mrc_udata_context(udata);
	of_events = command.flags & MRC_ABI_CQ_EV_EVENTS;
	if (mrc_cq_is_kernel(cq))
		stride = sizeof(struct ib_wc);
	else
		stride = of_events ? sizeof(struct mrc_abi_ev_event) : sizeof(struct mrc_abi_cqe);
	mutex_init(&cq->resize_lock);
	spin_lock_init(&cq->lock);
	spin_lock_init(&cq->poll_lock);
	err = mrc_ring_init(&cq->ring, cq->context, attr->cqe, stride, &response.ring) ?:
	      mrc_udata_respond(udata, &response, sizeof(response));
	ib->cqe = of_events ? attr->cqe : cq->ring.entries;
	if (!err && of_events)
		err = mrc_ev_cq_attach(cq);
	if (err)
		mrc_destroy_cq(ib, udata);
	return err;
}

/* The core has made sure that no QP uses it. */
int mrc_destroy_cq(struct ib_cq *ib, struct ib_udata *udata)
{
	struct mrc_cq *cq = to_mrc_cq(ib);

	if (!mrc_cq_is_kernel(cq))
		mrc_object_uncharge(ib->device, MRC_OBJECT_CQ);
	mrc_ev_cq_detach(cq);
	mrc_ring_destroy(&cq->ring);
	return 0;
}

int mrc_resize_cq(struct ib_cq *ib, unsigned int cqe, struct ib_udata *udata)
{
	struct mrc_abi_resize_cq_resp response = {};
	struct mrc_cq *cq = to_mrc_cq(ib);
	struct mrc_ring spare = {};
	int err;

	if (mrc_cq_is_kernel(cq) || cq->ev_cq)
		return mrc_refuse(ib->device, EOPNOTSUPP, "this kind of CQ cannot be resized");
	err = mrc_check_range(ib->device, cqe, 1, MRC_MAX_CQE) ?:
	      mrc_udata_read(ib->device, udata, NULL, 0);
	if (!err && cqe > READ_ONCE(ib->cqe))
		err = mrc_ring_init(&spare, mrc_udata_context(udata), cqe,
				    sizeof(struct mrc_abi_cqe), &response.ring);
	err = err ?: mrc_udata_respond(udata, &response, sizeof(response));
	/* Senders glance at the ring under RCU. */
	if (!err && mrc_cq_resize(cq, &spare))
		synchronize_rcu_expedited();
	mrc_ring_destroy(&spare);
	return err;
}

/* A program takes its completions from the ring. It calls this only to lend its CPU. */
int mrc_poll_cq(struct ib_cq *ib, int count, struct ib_wc *wc)
{
	struct mrc_cq *cq = to_mrc_cq(ib);

	if (mrc_cq_is_kernel(cq))
		return mrc_kernel_cq_take(cq, count, wc);
	mrc_lenders_lend(to_mrc_context(cq->context)->lenders);
	return 0;
}

int mrc_req_notify_cq(struct ib_cq *ib, enum ib_cq_notify_flags flags)
{
	struct mrc_cq *cq = to_mrc_cq(ib);

	mrc_cq_arm(cq, flags);
	return mrc_cq_is_kernel(cq) && (flags & IB_CQ_REPORT_MISSED_EVENTS) &&
	       !mrc_cq_is_drained(cq);
}
