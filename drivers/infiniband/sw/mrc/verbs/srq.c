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
	      mrc_object_charge(ib->device, MRC_OBJECT_SRQ);
	if (err)
		return err;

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
	mrc_object_uncharge(ib->device, MRC_OBJECT_SRQ);
	return 0;
}

int mrc_modify_srq(struct ib_srq *ib, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		   struct ib_udata *udata)
{
	struct mrc_srq *srq = to_mrc_srq(ib);
	int err;

	if (mask & ~IB_SRQ_LIMIT)
		return mrc_refuse(ib->device, EOPNOTSUPP, "attr_mask: only srq_limit can change");
	err = mrc_udata_read(ib->device, udata, NULL, 0);
	if (err || !mask)
		return err;
	err = mrc_check_range(ib->device, attr->srq_limit, 0, srq->ring.entries);
	if (err)
		return err;

	scoped_guard(spinlock_bh, &srq->lock)
		srq->limit = attr->srq_limit;
	return 0;
}

int mrc_query_srq(struct ib_srq *ib, struct ib_srq_attr *attr)
{
	struct mrc_srq *srq = to_mrc_srq(ib);

	attr->max_wr = srq->ring.entries;
	attr->max_sge = mrc_receive_max_sge(&srq->ring);
	scoped_guard(spinlock_bh, &srq->lock)
		attr->srq_limit = srq->limit;
	return 0;
}
