/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a device is made of. The layers below see only their own part of it. */
#ifndef MRC_DEVICE_H
#define MRC_DEVICE_H

#include <linux/rhashtable-types.h>

#include "control/control.h"

#define MRC_MAX_PD		65536
#define MRC_MAX_MR		262144
#define MRC_MAX_CQ		65536
#define MRC_MAX_QP		65536
#define MRC_MAX_SRQ		65536
#define MRC_MAX_AH		262144
#define MRC_MAX_CQE		1048576
#define MRC_MAX_WR		16384
#define MRC_MAX_SGE		32
#define MRC_MAX_INLINE		512
#define MRC_MAX_FAST_PAGES	512
#define MRC_MAX_WIMM		256
#define MRC_MAX_PACK_SHIFT	12

struct mrc_device;
struct mrc_qp;

/* The kinds of object whose number is limited. Of a kernel client's, only QPs besides QP1 count. */
enum mrc_object {
	MRC_OBJECT_PD,
	MRC_OBJECT_MR,
	MRC_OBJECT_CQ,
	MRC_OBJECT_QP,
	MRC_OBJECT_SRQ,
	MRC_OBJECT_AH,
	MRC_OBJECTS,
};

/**
 * struct mrc_event_ops - how a device tells controllers what happens to it
 * @ev_changed: an EV has a new status
 * @port_changed: a port has come up or gone down
 * @qp_failed: a connected QP has failed; it is locked, so the event is only queued
 * @send_queued: the function of the device's @event_work
 */
struct mrc_event_ops {
	mrc_ev_event_fn *ev_changed;
	void (*port_changed)(struct mrc_device *device, const struct mrc_port *port);
	void (*qp_failed)(const struct mrc_qp *qp);
	work_func_t send_queued;
};

struct mrc_device {
	struct ib_device ib;
	struct mrc_nic nic;
	struct mrc_control control;
	struct rhashtable mrs;
	struct rhashtable ahs;
	struct mrc_qp __rcu *gsi_qps[MRC_MAX_PORTS];	/* each port's QP1 */
	atomic_t objects[MRC_OBJECTS];

	/* The low halves of the QP numbers in use. */
	DECLARE_BITMAP(qp_ids, MRC_MAX_QP);

	const struct mrc_event_ops *events;
	struct sk_buff_head queued_events;
	atomic_t lost_events;
	struct work_struct event_work;

	/* Changed under mrc_devices_lock. */
	struct list_head node;
	bool registered;
	bool lost_netdev;
	struct work_struct removal;
};

static inline struct mrc_device *to_mrc_device(struct ib_device *ib)
{
	return container_of(ib, struct mrc_device, ib);
}

#endif /* MRC_DEVICE_H */
