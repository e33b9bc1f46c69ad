// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/nsproxy.h>
#include <net/ipv6.h>
#include <rdma/ib_cache.h>

#include "containers.h"
#include "debug.h"
#include "peer.h"

#define DEFAULT_HOP_LIMIT	64
/* By default ARP and neighbour discovery ask three times, a second apart. */
#define RESOLUTION_NS		(3ULL * NSEC_PER_SEC)

static bool mrc_address_is_unicast(const struct in6_addr *address)
{
	__be32 ipv4 = address->s6_addr32[3];

	if (ipv6_addr_v4mapped(address))
		return !ipv4_is_zeronet(ipv4) && !ipv4_is_multicast(ipv4) && !ipv4_is_lbcast(ipv4);
	return !ipv6_addr_any(address) && !ipv6_addr_is_multicast(address);
}

static int mrc_peer_find_netdevs(struct mrc_peer *peer, struct mrc_nic *nic,
				 const struct ib_gid_attr *gid)
{
	struct net_device *netdev;

	guard(rcu)();

	netdev = rdma_read_gid_attr_ndev_rcu(gid);
	if (IS_ERR(netdev))
		return mrc_refuse(nic->ib, ENODEV, "sgid_index: its netdev is gone");
	if (!mrc_nic_serves(nic, dev_net(netdev)))
		return mrc_refuse(nic->ib, EADDRNOTAVAIL,
				  "sgid_index: the UDP port is taken in its namespace");

	peer->scope = mrc_scope_of(nic, netdev);
	for (unsigned int i = 0; i < nic->port_count; i++)
		peer->ifindexes[i] = mrc_port_counterpart(&nic->ports[i], gid, netdev);
	return 0;
}

/*
 * The core has already required a GRH and looked up the source GID. If that has been deleted
 * since, this returns -ENODEV and leaves a @peer for which mrc_peer_ports() is 0.
 */
int mrc_peer_resolve(struct mrc_peer *peer, struct mrc_nic *nic,
		     const struct rdma_ah_attr *address)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(address);
	struct in6_addr source, destination;
	int err;

	*peer = (struct mrc_peer){
		.port = rdma_ah_get_port_num(address),
		.has_dscp = grh->traffic_class >> MRC_DSCP_SHIFT,
		.dscp = grh->traffic_class >> MRC_DSCP_SHIFT,
		.hop_limit = grh->hop_limit ?: DEFAULT_HOP_LIMIT,
	};
	err = mrc_peer_find_netdevs(peer, nic, grh->sgid_attr);
	if (err)
		return err;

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

/**
 * mrc_peer_resolve_user - resolve an address vector that the calling program has given
 * @peer: the result
 * @nic: the device's
 * @address: the vector; it is given @dgid
 * @dgid: from the driver data, and all zero if unused; see struct mrc_abi_create_ah
 *
 * Any program may use the addresses of the device's own namespace. Those of a
 * container are for programs in that container.
 *
 * Return: 0 or a negative errno.
 */
int mrc_peer_resolve_user(struct mrc_peer *peer, struct mrc_nic *nic, struct rdma_ah_attr *address,
			  const u8 *dgid)
{
	bool hidden = memchr_inv(dgid, 0, sizeof(address->grh.dgid));
	int err;

	if (hidden)
		memcpy(&address->grh.dgid, dgid, sizeof(address->grh.dgid));
	err = mrc_peer_resolve(peer, nic, address);
	if (err)
		return err;
	/* The core would have replaced it so, and programs that ask for 1 rely on that. */
	if (hidden)
		peer->hop_limit = 0;

	if (peer->scope.net_cookie != nic->net->net_cookie &&
	    peer->scope.net_cookie != current->nsproxy->net_ns->net_cookie)
		return mrc_refuse(nic->ib, EADDRNOTAVAIL, "sgid_index: it is another container's");
	return 0;
}

/* Whether both of a packet's addresses are unicast, so that it may be answered. */
bool mrc_envelope_is_unicast(const struct mrc_envelope *envelope, const struct sk_buff *skb)
{
	struct in6_addr destination = mrc_address_to_in6(&envelope->destination);
	struct in6_addr source = mrc_address_to_in6(&envelope->source);

	if (!envelope->ipv6 && !mrc_address_is_local(dev_net(skb->dev), skb->dev, &destination))
		return false;
	return mrc_address_is_unicast(&source) && mrc_address_is_unicast(&destination);
}

/* Describes the sender of a packet that was counted on @port, in order to answer it. */
void mrc_peer_from_packet(struct mrc_peer *peer, const struct mrc_port *port,
			  const struct mrc_envelope *envelope, const struct mrc_ingress *ingress)
{
	struct mrc_scope own = mrc_scope_of(port->nic, mrc_port_netdev(port));
	const struct net_device *netdev = ingress->netdev;

	if (!mrc_port_below(port->nic, ingress->netdev) && mrc_scopes_equal(&own, &ingress->scope))
		netdev = mrc_port_netdev(port);

	*peer = (struct mrc_peer){
		.source = envelope->destination,
		.destination = envelope->source,
		.scope = ingress->scope,
		.port = port->number,
		.hop_limit = DEFAULT_HOP_LIMIT,
		.ipv6 = envelope->ipv6,
	};
	peer->ifindexes[port->number - 1] = netdev->ifindex;
}

bool mrc_peer_sent(const struct mrc_peer *peer, const struct mrc_envelope *envelope,
		   const struct mrc_ingress *ingress)
{
	if (!mrc_scopes_equal(&peer->scope, &ingress->scope))
		return false;
	/* A link-local address names a different host on every link. */
	if (peer->link_local && ingress->netdev->ifindex != peer->ifindexes[peer->port - 1] &&
	    !mrc_netdev_loops_back(ingress->netdev))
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

/* Opens a socket for each port. A container's keep it alive, as any of its sockets does. */
int mrc_flow_open_sockets(struct mrc_flow *flow, struct mrc_sockets *sockets)
{
	struct mrc_nic *nic = flow->nic;
	u64 cookie = flow->peer.scope.net_cookie;
	struct net *net;
	int err;

	flow->sockets = sockets;
	flow->net = nic->net;
	/* An MRC QP may have no peer. */
	sockets->hold_net = cookie && cookie != nic->net->net_cookie;
	if (!sockets->hold_net)
		return mrc_sockets_open(sockets, nic->net, nic->port_count, flow->peer.ipv6);

	scoped_guard(rcu) {
		net = mrc_container_net(nic, cookie);
		net = net ? maybe_get_net(net) : NULL;
	}
	if (!net)
		return mrc_refuse(nic->ib, ENODEV, "sgid_index: its container is gone");
	err = mrc_sockets_open(sockets, net, nic->port_count, flow->peer.ipv6);
	if (!err)
		flow->net = net;
	put_net(net);
	return err;
}

/* Whether the peer's silence may be because our packets still wait for a link address. */
bool mrc_flow_awaits_next_hop(const struct mrc_flow *flow, u64 now)
{
	return flow->unresolved_ports && now < flow->unresolved_since + RESOLUTION_NS;
}

/* Leaves @flow all zero, and accepts one that is. */
void mrc_flow_destroy(struct mrc_flow *flow)
{
	for (unsigned int i = 0; flow->routes && i < flow->table->count; i++)
		mrc_route_forget(&flow->routes[i]);
	kvfree(flow->routes);
	*flow = (struct mrc_flow){};
}
