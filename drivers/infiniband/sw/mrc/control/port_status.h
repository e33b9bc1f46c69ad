/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Keeps QPs off the planes that are down at either end. */
#ifndef MRC_CONTROL_PORT_STATUS_H
#define MRC_CONTROL_PORT_STATUS_H

#include "device.h"

struct mrc_qp;

/* A pair of addresses that QPs of the device are connected between. */
struct mrc_remote {
	struct hlist_node node;
	struct mrc_address source;
	struct mrc_address destination;
	/* Under RCU only the first may be read, as a QP can move to another list at once. */
	struct list_head qps;
	u32 usable_ports;		/* as those QPs know it */
	/* Written by the receive path, for the worker. */
	u32 heard_ports;
	unsigned long heard_at;
	struct rcu_head rcu;
};

int mrc_remote_join(struct mrc_qp *qp);
void mrc_remote_leave(struct mrc_qp *qp);
struct mrc_remote *mrc_remote_find(struct mrc_device *device, const struct mrc_address *source,
				   const struct mrc_address *destination);
bool mrc_remote_send_any(struct mrc_remote *remote, const struct mrc_packet *packet);
void mrc_port_status_heard(struct mrc_device *device, struct mrc_remote *remote, u32 ports);
void mrc_port_status_changed(struct mrc_device *device);
void mrc_port_status_work(struct work_struct *work);

#endif /* MRC_CONTROL_PORT_STATUS_H */
