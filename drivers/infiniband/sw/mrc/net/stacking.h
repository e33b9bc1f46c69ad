/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* How the netdevs that hold addresses are stacked on the ports: VLANs, macvlans, bonds, VRFs. */
#ifndef MRC_NET_STACKING_H
#define MRC_NET_STACKING_H

#include "nic.h"

/* Where an address has its meaning. The same address in another scope is another host's. */
struct mrc_scope {
	u64 net_cookie;
	int vrf;		/* its ifindex, or 0 */
};

/* Where a packet came in. Valid under RCU. */
struct mrc_ingress {
	struct net_device *netdev;	/* in a VRF, the member and not the VRF itself */
	struct mrc_scope scope;
};

static inline bool mrc_scopes_equal(const struct mrc_scope *a, const struct mrc_scope *b)
{
	return a->net_cookie == b->net_cookie && a->vrf == b->vrf;
}

/* A VRF's own netdev is the loopback of that VRF. */
static inline bool mrc_netdev_loops_back(const struct net_device *netdev)
{
	return (netdev->flags & IFF_LOOPBACK) || netif_is_l3_master(netdev);
}

/* All of these need RCU. */
struct mrc_scope mrc_scope_of(const struct mrc_nic *nic, const struct net_device *netdev);
struct net_device *mrc_ingress_netdev(const struct sk_buff *skb);
struct mrc_port *mrc_port_below(struct mrc_nic *nic, struct net_device *netdev);
u16 mrc_netdev_vlan(struct net_device *netdev);
int mrc_port_counterpart(const struct mrc_port *port, const struct ib_gid_attr *gid,
			 struct net_device *holder);

#endif /* MRC_NET_STACKING_H */
