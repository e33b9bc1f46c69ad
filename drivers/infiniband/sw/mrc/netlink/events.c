// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Notifications to the "events" group. */
#include "family.h"
#include "qp/qp.h"

/* Small, so that many fit in a listener's buffer. The largest is a QP's. */
#define EVENT_SIZE		256
#define MAX_QUEUED_EVENTS	1024

struct mrc_nl_ev_event {
	const struct mrc_ev_view *view;
	const u32 *sequence;
};

static struct sk_buff *mrc_nl_build_event(struct mrc_device *device, u8 command,
					  mrc_nl_fill_fn *fill, const void *object, gfp_t gfp)
{
	struct sk_buff *event = genlmsg_new(EVENT_SIZE, gfp);
	struct genl_info info;

	mrc_nl_init_event(&info, command);
	if (event && WARN_ON_ONCE(mrc_nl_put_message(event, &info, 0, device, fill, object))) {
		nlmsg_free(event);
		return NULL;
	}
	return event;
}

static int mrc_nl_fill_ev_event(struct sk_buff *skb, struct mrc_device *device, const void *object)
{
	const struct mrc_nl_ev_event *event = object;

	return mrc_nl_fill_ev(skb, device, event->view) ||
	       (event->sequence && nla_put_u32(skb, MRC_A_EV_SEQUENCE, *event->sequence));
}

static void mrc_nl_ev_changed(struct mrc_control *control, const struct mrc_ev_view *view,
			      const u32 *sequence)
{
	struct mrc_device *device = container_of(control, struct mrc_device, control);
	const struct mrc_nl_ev_event event = { view, sequence };

	mrc_nl_broadcast(device, mrc_nl_build_event(device, MRC_CMD_EV_NTF, mrc_nl_fill_ev_event,
						    &event, GFP_KERNEL));
}

static void mrc_nl_port_changed(struct mrc_device *device, const struct mrc_port *port)
{
	mrc_nl_broadcast(device, mrc_nl_build_event(device, MRC_CMD_PORT_NTF, mrc_nl_fill_port,
						    port, GFP_KERNEL));
}

/* A worker sends it: users can add listeners at will, and this is the data path. */
static void mrc_nl_qp_failed(const struct mrc_qp *qp)
{
	struct mrc_device *device = mrc_qp_device(qp);
	struct sk_buff *event = NULL;

	if (skb_queue_len_lockless(&device->queued_events) < MAX_QUEUED_EVENTS)
		event = mrc_nl_build_event(device, MRC_CMD_QP_NTF, mrc_nl_fill_locked_qp, qp,
					   GFP_ATOMIC);
	if (event)
		skb_queue_tail(&device->queued_events, event);
	else
		atomic_set(&device->lost_events, 1);
	queue_work(system_dfl_wq, &device->event_work);
}

static void mrc_nl_send_queued(struct work_struct *work)
{
	struct mrc_device *device = container_of(work, struct mrc_device, event_work);
	struct sk_buff *event;

	while ((event = skb_dequeue(&device->queued_events))) {
		mrc_nl_broadcast(device, event);
		cond_resched();
	}
	if (atomic_xchg(&device->lost_events, 0))
		mrc_nl_broadcast(device, NULL);
}

const struct mrc_event_ops mrc_nl_events = {
	.ev_changed = mrc_nl_ev_changed,
	.port_changed = mrc_nl_port_changed,
	.qp_failed = mrc_nl_qp_failed,
	.send_queued = mrc_nl_send_queued,
};
