// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mem/cq.h"
#include "verbs.h"

int mrc_create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr,
		  struct uverbs_attr_bundle *attrs)
{
	struct ib_udata *udata = attrs ? &attrs->driver_udata : NULL;
	struct mrc_abi_create_cq_resp response;
	struct mrc_cq *cq = to_mrc_cq(ib);
	int err;

	if (attr->flags)
		return mrc_refuse(ib->device, EOPNOTSUPP, "CQ flags %#x are not supported",
				  attr->flags);
	if (!attr->cqe || attr->cqe > MRC_MAX_CQE)
		return mrc_refuse(ib->device, EINVAL, "cqe: %u is not from 1 to %u", attr->cqe,
				  MRC_MAX_CQE);
	err = mrc_udata_read(ib->device, udata, NULL, 0) ?:
	      mrc_object_charge(ib->device, MRC_OBJECT_CQ);
	if (err)
		return err;

	spin_lock_init(&cq->lock);
	err = mrc_ring_init(&cq->ring, mrc_udata_context(udata), attr->cqe,
			    sizeof(struct mrc_abi_cqe), &response.ring) ?:
	      mrc_udata_respond(udata, &response, sizeof(response));
	if (err) {
		mrc_destroy_cq(ib, udata);
		return err;
	}
	ib->cqe = cq->ring.entries;
	return 0;
}

/* The core has made sure that no QP uses it. */
int mrc_destroy_cq(struct ib_cq *ib, struct ib_udata *udata)
{
	mrc_ring_destroy(&to_mrc_cq(ib)->ring);
	mrc_object_uncharge(ib->device, MRC_OBJECT_CQ);
	return 0;
}

int mrc_req_notify_cq(struct ib_cq *ib, enum ib_cq_notify_flags flags)
{
	mrc_cq_arm(to_mrc_cq(ib), flags);
	return 0;
}
