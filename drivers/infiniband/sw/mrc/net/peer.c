// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <net/ipv6.h>
#include <net/route.h>
#include <rdma/ib_cache.h>

#include "debug.h"
#include "peer.h"

#define DEFAULT_HOP_LIMIT	64

static bool mrc_address_is_unicast(const struct in6_addr *address)
{
	__be32 ipv4 = address->s6_addr32[3];

	if (ipv6_addr_v4mapped(address))
		return !ipv4_is_zeronet(ipv4) && !ipv4_is_multicast(ipv4) && !ipv4_is_lbcast(ipv4);
	return !ipv6_addr_any(address) && !ipv6_addr_is_multicast(address);
}

static int mrc_gid_ifindex(const struct mrc_nic *nic, const struct ib_gid_attr *gid)
{
	struct net_device *netdev;

	guard(rcu)();

	netdev = rdma_read_gid_attr_ndev_rcu(gid);
	if (IS_ERR(netdev))
		return PTR_ERR(netdev);
	/* The core also lists the addresses of upper devices in other namespaces. */
	return net_eq(dev_net(netdev), nic->net) ? netdev->ifindex : -EADDRNOTAVAIL;
}

/* The core has already required a GRH and looked up the source GID. */
int mrc_peer_resolve(struct mrc_peer *peer, struct mrc_nic *nic,
		     const struct rdma_ah_attr *address)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(address);
	struct in6_addr source, destination;

	*peer = (struct mrc_peer){
		.port = rdma_ah_get_port_num(address),
		.ifindex = mrc_gid_ifindex(nic, grh->sgid_attr),
		.has_dscp = grh->traffic_class >> MRC_DSCP_SHIFT,
		.dscp = grh->traffic_class >> MRC_DSCP_SHIFT,
		.hop_limit = grh->hop_limit ?: DEFAULT_HOP_LIMIT,
	};
	if (peer->ifindex < 0)
		return mrc_refuse(nic->ib, -peer->ifindex,
				  "sgid_index: its netdev is gone, or in another namespace");

	memcpy(&peer->source, &grh->sgid_attr->gid, sizeof(peer->source));
	memcpy(&peer->destination, &grh->dgid, sizeof(peer->destination));
	source = mrc_address_to_in6(&peer->source);
	destination = mrc_address_to_in6(&peer->destination);
	peer->ipv6 = !ipv6_addr_v4mapped(&source);
	if (!mrc_address_is_unicast(&destination) || ipv6_addr_v4mapped(&destination) == peer->ipv6)
		return mrc_refuse(nic->ib, EINVAL, "dgid: not unicast in the source's family");
	if (peer->ipv6) {
		if (!ipv6_mod_enabled())
			return mrc_refuse(nic->ib, EAFNOSUPPORT, "dgid: IPv6 is disabled");
		peer->link_local = ipv6_addr_type(&destination) & IPV6_ADDR_LINKLOCAL;
	}

	if (peer->has_dscp && mrc_nic_trim_reason(nic, grh->traffic_class))
		return mrc_refuse(nic->ib, EINVAL, "traffic_class: its DSCP marks trimmed packets");
	return 0;
}

/* Whether both of a packet's addresses are unicast, so that it may be answered. */
bool mrc_envelope_is_unicast(const struct mrc_envelope *envelope, const struct sk_buff *skb)
{
	struct in6_addr destination = mrc_address_to_in6(&envelope->destination);
	struct in6_addr source = mrc_address_to_in6(&envelope->source);

	if (!envelope->ipv6 &&
	    inet_addr_type(dev_net(skb->dev), destination.s6_addr32[3]) != RTN_LOCAL)
		return false;
	return mrc_address_is_unicast(&source) && mrc_address_is_unicast(&destination);
}

/* Describes the sender of a packet that was counted on @port, in order to answer it. */
void mrc_peer_from_packet(struct mrc_peer *peer, const struct mrc_port *port,
			  const struct mrc_envelope *envelope, const struct sk_buff *skb)
{
	bool came_by_port = mrc_nic_ingress_port(port->nic, skb->dev);

	*peer = (struct mrc_peer){
		.source = envelope->destination,
		.destination = envelope->source,
		.port = port->number,
		.ifindex = came_by_port ? skb->dev->ifindex : port->netdev->ifindex,
		.hop_limit = DEFAULT_HOP_LIMIT,
		.ipv6 = envelope->ipv6,
	};
}

bool mrc_peer_sent(const struct mrc_peer *peer, const struct mrc_envelope *envelope,
		   const struct sk_buff *skb)
{
	/* A link-local address names a different host on every link. */
	if (peer->link_local && skb->skb_iif != peer->ifindex && skb->skb_iif != LOOPBACK_IFINDEX)
		return false;
	return envelope->ipv6 == peer->ipv6 &&
	       !memcmp(&envelope->source, &peer->destination, sizeof(peer->destination)) &&
	       !memcmp(&envelope->destination, &peer->source, sizeof(peer->source));
}

int mrc_flow_init(struct mrc_flow *flow, struct mrc_nic *nic, const struct mrc_peer *peer,
		  const struct mrc_ev_table *table)
{
	*flow = (struct mrc_flow){
		.nic = nic,
		.peer = *peer,
		.table = table,
		.routes = kvcalloc(table->count, sizeof(*flow->routes), GFP_KERNEL_ACCOUNT),
	};
	return flow->routes ? 0 : -ENOMEM;
}

/* Leaves @flow all zero, and accepts one that is. */
void mrc_flow_destroy(struct mrc_flow *flow)
{
	for (unsigned int i = 0; flow->routes && i < flow->table->count; i++)
		mrc_route_forget(&flow->routes[i]);
	kvfree(flow->routes);
	*flow = (struct mrc_flow){};
}
