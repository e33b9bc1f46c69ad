/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_LIFECYCLE_H
#define MRC_LIFECYCLE_H

#include "device.h"

struct mrc_device_request {
	const char *name;
	struct net_device *netdevs[MRC_MAX_PORTS];	/* distinct, and held by the caller */
	unsigned int count;
	u16 udp_port;
	const struct mrc_event_ops *events;
	struct netlink_ext_ack *extack;			/* if NULL, refusals are logged */
};

int mrc_devices_init(void);
void mrc_devices_exit(void);
struct mrc_device *mrc_device_create(const struct mrc_device_request *request);
struct mrc_device *mrc_device_get(const struct net *net, u32 first_index, u32 last_index);
void mrc_device_enable_port(struct mrc_device *device, struct mrc_port *port, bool enabled);

#endif /* MRC_LIFECYCLE_H */
