/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A port is one plane of the fabric, reached through one netdev. */
#ifndef MRC_NET_PORT_H
#define MRC_NET_PORT_H

#include <linux/netdevice.h>
#include <linux/rtnetlink.h>
#include <rdma/ib_verbs.h>

struct mrc_port {
	struct mrc_nic *nic;
	struct net_device __rcu *netdev;	/* see mrc_port_release_netdev() */
	netdevice_tracker tracker;
	struct mrc_counters __percpu *counters;
	struct work_struct speed_work;
	struct work_struct gid_work;
	u32 speed;		/* Mb/s, or 0 if unknown */
	u8 number;
	/* Changed under mrc_devices_lock. */
	bool enabled;
	bool active;		/* enabled, and its netdev has a carrier */
};

/* Needs RCU or the RTNL. */
static inline struct net_device *mrc_port_netdev(const struct mrc_port *port)
{
	return rcu_dereference_rtnl(port->netdev);
}

static inline bool mrc_port_is_on(const struct mrc_port *port, const struct net_device *netdev)
{
	return rcu_access_pointer(port->netdev) == netdev;
}

int mrc_port_init(struct mrc_port *port, struct mrc_nic *nic, u8 number, struct net_device *netdev);
void mrc_port_destroy(struct mrc_port *port);
void mrc_port_release_netdev(struct mrc_port *port);
bool mrc_port_update_link(struct mrc_port *port);
void mrc_port_await_speed(struct mrc_port *port);
enum ib_mtu mrc_port_mtu(const struct mrc_port *port, unsigned int outer_size);

#endif /* MRC_NET_PORT_H */
