/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A container is another network namespace that has a netdev stacked on one of a NIC's ports. */
#ifndef MRC_NET_CONTAINERS_H
#define MRC_NET_CONTAINERS_H

#include "nic.h"

void mrc_containers_update(struct mrc_nic *nic);
void mrc_containers_follow_udp_port(struct mrc_nic *nic);
void mrc_containers_destroy(struct mrc_nic *nic);
struct net *mrc_container_net(const struct mrc_nic *nic, u64 cookie);

/* The NIC's own namespace or a container's, or NULL. Needs RCU, and is valid under it. */
static inline struct net *mrc_nic_net(const struct mrc_nic *nic, u64 cookie)
{
	return cookie == nic->net->net_cookie ? nic->net : mrc_container_net(nic, cookie);
}

/* Whether the NIC sends and receives in @net. */
static inline bool mrc_nic_serves(const struct mrc_nic *nic, const struct net *net)
{
	guard(rcu)();

	return mrc_nic_net(nic, net->net_cookie);
}

#endif /* MRC_NET_CONTAINERS_H */
