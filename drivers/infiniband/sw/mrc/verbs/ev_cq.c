// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A CQ of EV events, for controllers. They wait on it through an ordinary completion channel. */
#include "control/ev_health.h"
#include "verbs.h"

/* The control lock protects this. */
struct mrc_ev_cq {
	struct mrc_ev_listener listener;
	struct mrc_cq *cq;
	u32 dropped;		/* events since the last one that fitted */
};

static void mrc_ev_cq_notify(struct mrc_ev_listener *listener, const struct mrc_ev_view *view)
{
	struct mrc_ev_cq *ev_cq = container_of(listener, struct mrc_ev_cq, listener);
	const struct mrc_ev_slot *slot = &view->profile->slots[view->index];
	struct mrc_abi_ev_event event = {
		.profile = view->profile->base.id,
		.drop_count = ev_cq->dropped,
		.port = slot->port,
		.status = view->status,
	};

	BUILD_BUG_ON(sizeof(event.value) != sizeof(slot->value));
	memcpy(event.value, &slot->value, sizeof(event.value));
	ev_cq->dropped = mrc_cq_try_push(ev_cq->cq, &event) ? 0 : ev_cq->dropped + 1;
}

/* Events flow into @cq from now on, so it must be wholly set up. */
int mrc_ev_cq_attach(struct mrc_cq *cq)
{
	struct mrc_control *control = &to_mrc_device(cq->ib.device)->control;

	cq->ev_cq = kzalloc(sizeof(*cq->ev_cq), GFP_KERNEL_ACCOUNT);
	if (!cq->ev_cq)
		return -ENOMEM;
	cq->ev_cq->cq = cq;
	cq->ev_cq->listener.notify = mrc_ev_cq_notify;
	scoped_guard(mrc_control, control)
		list_add_tail(&cq->ev_cq->listener.node, &control->ev_listeners);
	return 0;
}

/* Accepts any CQ. */
void mrc_ev_cq_detach(struct mrc_cq *cq)
{
	if (!cq->ev_cq)
		return;
	scoped_guard(mrc_control, &to_mrc_device(cq->ib.device)->control)
		list_del(&cq->ev_cq->listener.node);
	kfree(cq->ev_cq);
}
