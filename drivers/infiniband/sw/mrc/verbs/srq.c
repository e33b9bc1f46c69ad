// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "qp/receive.h"
#include "verbs.h"

int mrc_create_srq(struct ib_srq *ib, struct ib_srq_init_attr *init, struct ib_udata *udata)
{
	struct mrc_abi_create_srq_resp response;
	struct mrc_srq *srq = to_mrc_srq(ib);
	struct ib_srq_attr *attr = &init->attr;
	int err;

	if (init->srq_type != IB_SRQT_BASIC)
		return mrc_refuse(ib->device, EOPNOTSUPP, "srq_type: %d is not supported",
				  init->srq_type);
	err = mrc_check_range(ib->device, attr->max_wr, 1, MRC_MAX_WR) ?:
	      mrc_check_range(ib->device, attr->max_sge, 0, MRC_MAX_SGE) ?:
	      mrc_udata_read(ib->device, udata, NULL, 0) ?:
	      (udata ? mrc_object_charge(ib->device, MRC_OBJECT_SRQ) : 0);
	if (err)
		return err;

	srq->is_kernel = !udata;
	mutex_init(&srq->modify_lock);
	spin_lock_init(&srq->post_lock);
	spin_lock_init(&srq->lock);
	attr->max_sge = attr->max_sge ?: 1;
	err = mrc_ring_init(&srq->ring, mrc_udata_context(udata), attr->max_wr,
			    mrc_receive_stride(attr->max_sge), &response.ring) ?:
	      mrc_udata_respond(udata, &response, sizeof(response));
	if (err) {
		mrc_destroy_srq(ib, udata);
		return err;
	}
	attr->max_wr = srq->ring.entries;
	return 0;
}

/* The core has made sure that no QP uses it. */
int mrc_destroy_srq(struct ib_srq *ib, struct ib_udata *udata)
{
	mrc_ring_destroy(&to_mrc_srq(ib)->ring);
	if (!to_mrc_srq(ib)->is_kernel)
		mrc_object_uncharge(ib->device, MRC_OBJECT_SRQ);
	return 0;
}

/* Makes @spare the ring that is to replace the SRQ's, if that is too small, and tells where. */
static int mrc_srq_prepare_resize(struct mrc_srq *srq, u32 max_wr, struct mrc_ring *spare,
				  struct ib_udata *udata, void __user *reply)
{
	int err = mrc_check_range(srq->ib.device, max_wr, 1, MRC_MAX_WR);
	struct mrc_abi_ring_info info = {};

	if (!err && max_wr > srq->ring.entries)
		err = mrc_ring_init(spare, mrc_udata_context(udata), max_wr, srq->ring.stride,
				    &info);
	return err ?: copy_to_user(reply, &info, sizeof(info)) ? -EFAULT : 0;
}

/* User space is not posting, so the entries can be copied while QPs go on taking them. */
static void mrc_srq_resize(struct mrc_srq *srq, struct mrc_ring *spare)
{
	struct mrc_ring *ring = &srq->ring;
	u32 first, end;

	scoped_guard(spinlock_bh, &srq->lock) {
		first = ring->index;
		end = first + mrc_ring_posted(ring);
	}
	mrc_ring_copy(spare, ring, first, end);
	scoped_guard(spinlock_bh, &srq->lock)
		mrc_ring_replace(ring, spare, ring->index, end);
}

int mrc_modify_srq(struct ib_srq *ib, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		   struct ib_udata *udata)
{
	struct mrc_srq *srq = to_mrc_srq(ib);
	struct mrc_abi_modify_srq command;
	struct mrc_ring spare = {};
	int err;

	if (mask & ~(IB_SRQ_LIMIT | IB_SRQ_MAX_WR))
		return mrc_refuse(ib->device, EOPNOTSUPP, "attr_mask: %#x has unknown bits", mask);
	if (srq->is_kernel && (mask & IB_SRQ_MAX_WR))
		return mrc_refuse(ib->device, EOPNOTSUPP,
				  "a kernel client's SRQ cannot be resized");

	guard(mutex)(&srq->modify_lock);

	err = mrc_udata_read(ib->device, udata, &command, sizeof(command));
	if (!err && (mask & IB_SRQ_MAX_WR))
		err = mrc_srq_prepare_resize(srq, attr->max_wr, &spare, udata,
					     u64_to_user_ptr(command.ring_info));
	if (!err && (mask & IB_SRQ_LIMIT))
		err = mrc_check_range(ib->device, attr->srq_limit, 0,
				      max(srq->ring.entries, spare.entries));
	if (!err && spare.entries)
		mrc_srq_resize(srq, &spare);
	if (!err && (mask & IB_SRQ_LIMIT)) {
		spin_lock_bh(&srq->lock);
		srq->limit = attr->srq_limit;
		spin_unlock_bh(&srq->lock);
	}
	mrc_ring_destroy(&spare);
	return err;
}

int mrc_query_srq(struct ib_srq *ib, struct ib_srq_attr *attr)
{
	struct mrc_srq *srq = to_mrc_srq(ib);

	spin_lock_bh(&srq->lock);
	attr->max_wr = srq->ring.entries;
	attr->max_sge = mrc_receive_max_sge(&srq->ring);
	attr->srq_limit = srq->limit;
	spin_unlock_bh(&srq->lock);
	return 0;
}
