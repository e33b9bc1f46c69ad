// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion queues. The kernel only fills them; the provider polls the ring. */
#include "context.h"
#include "cq.h"
#include "device.h"

int mrc_create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr,
		  struct uverbs_attr_bundle *attrs)
{
	struct mrc_device *device = to_mrc_device(ib->device);
	struct ib_udata *udata = attrs ? &attrs->driver_udata : NULL;
	struct mrc_abi_create_cq_resp response;
	struct mrc_cq *cq = to_mrc_cq(ib);
	int err;

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > MRC_MAX_CQE)
		return -EINVAL;
	err = mrc_udata_read(udata, NULL, 0) ?: mrc_device_charge(device, MRC_OBJECT_CQ);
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

/* The core has seen to it that no QP is left to complete on it. */
int mrc_destroy_cq(struct ib_cq *ib, struct ib_udata *udata)
{
	mrc_ring_destroy(&to_mrc_cq(ib)->ring);
	mrc_device_uncharge(to_mrc_device(ib->device), MRC_OBJECT_CQ);
	return 0;
}

int mrc_req_notify_cq(struct ib_cq *ib, enum ib_cq_notify_flags flags)
{
	struct mrc_cq *cq = to_mrc_cq(ib);

	spin_lock_bh(&cq->lock);
	cq->armed |= flags & IB_CQ_SOLICITED_MASK;
	spin_unlock_bh(&cq->lock);
	return 0;
}

/* The poller's index is on a cache line of its own, read only when it matters. */
static bool is_full(struct mrc_cq *cq)
{
	if (cq->ring.index - cq->consumer_seen < cq->ring.entries)
		return false;
	/* Pairs with the provider's release, which follows its reads of the entries. */
	cq->consumer_seen = smp_load_acquire(&cq->ring.shared->consumer);
	return cq->ring.index - cq->consumer_seen >= cq->ring.entries;
}

/* Only a hint: user space can write both of these. */
bool mrc_cq_is_drained(const struct mrc_cq *cq)
{
	return READ_ONCE(cq->ring.shared->consumer) == READ_ONCE(cq->ring.shared->producer);
}

static void overrun(struct mrc_cq *cq)
{
	struct ib_event event = {
		.device = cq->ib.device,
		.element.cq = &cq->ib,
		.event = IB_EVENT_CQ_ERR,
	};

	mrc_ring_change_flags(&cq->ring, 0, MRC_ABI_RING_DEAD);
	cq->ib.event_handler(&event, cq->ib.cq_context);
}

static bool push(struct mrc_cq *cq, const struct mrc_abi_cqe *cqe, bool solicited)
{
	struct mrc_ring *ring = &cq->ring;

	if (ring->flags & MRC_ABI_RING_DEAD)
		return false;
	if (is_full(cq)) {
		overrun(cq);
		return false;
	}

	memcpy(mrc_ring_entry(ring, ring->index), cqe, sizeof(*cqe));
	/* Publishes the entry, and the data and freed queue entries that it reports. */
	smp_store_release(&ring->shared->producer, ++ring->index);

	if ((cq->armed & IB_CQ_NEXT_COMP) || (cq->armed && (solicited || cqe->status))) {
		cq->armed = 0;
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
	}
	return true;
}

/* False if the CQ has overrun, now or before. Bottom halves must be off. */
bool mrc_cq_push(struct mrc_cq *cq, const struct mrc_abi_cqe *cqe, bool solicited)
{
	bool pushed;

	spin_lock(&cq->lock);
	pushed = push(cq, cqe, solicited);
	spin_unlock(&cq->lock);
	return pushed;
}
