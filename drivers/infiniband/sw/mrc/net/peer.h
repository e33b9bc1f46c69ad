/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The addresses of a peer, and the routes that lead to it. */
#ifndef MRC_NET_PEER_H
#define MRC_NET_PEER_H

#include "ev_table.h"
#include "nic.h"
#include "route_cache.h"
#include "socket.h"
#include "stacking.h"

/* A verbs address vector, checked and resolved. */
struct mrc_peer {
	struct mrc_address source;
	struct mrc_address destination;
	struct mrc_scope scope;
	/* For each port, the netdev to send by, such as a VLAN of it. 0 if it has none. */
	int ifindexes[MRC_MAX_PORTS];
	u8 port;		/* the source GID's */
	bool has_dscp;
	u8 dscp;		/* replaces that of the data classes */
	u8 hop_limit;		/* 0 for the route's */
	bool ipv6;
	bool link_local;
};

/* Everything that is needed to send to a peer. Its user serialises the calls. */
struct mrc_flow {
	struct mrc_nic *nic;
	struct mrc_peer peer;
	const struct mrc_ev_table *table;
	struct mrc_route *routes;	/* one for each EV; NULL if it is used for one packet */
	/* Optional. */
	const struct mrc_paths *paths;	/* knows which EVs are denied */
	struct mrc_sockets *sockets;
	struct net *net;		/* the peer's; if NULL, looked up for each packet */
	bool trimmable;
	/* Since the peer's last reply: where packets wait for a next hop, and since when. */
	u16 unresolved_ports;
	u64 unresolved_since;
};

/* The ports that the source address can use. Bit N is port N. */
static inline u32 mrc_peer_ports(const struct mrc_peer *peer)
{
	u32 ports = 0;

	for (unsigned int i = 0; i < MRC_MAX_PORTS; i++)
		if (peer->ifindexes[i])
			ports |= BIT(i + 1);
	return ports;
}

static inline void mrc_flow_note_reply(struct mrc_flow *flow)
{
	flow->unresolved_ports = 0;
	flow->unresolved_since = 0;
}

int mrc_peer_resolve(struct mrc_peer *peer, struct mrc_nic *nic,
		     const struct rdma_ah_attr *address);
int mrc_peer_resolve_user(struct mrc_peer *peer, struct mrc_nic *nic, struct rdma_ah_attr *address,
			  const u8 *dgid);
bool mrc_envelope_is_unicast(const struct mrc_envelope *envelope, const struct sk_buff *skb);
void mrc_peer_from_packet(struct mrc_peer *peer, const struct mrc_port *port,
			  const struct mrc_envelope *envelope, const struct mrc_ingress *ingress);
bool mrc_peer_sent(const struct mrc_peer *peer, const struct mrc_envelope *envelope,
		   const struct mrc_ingress *ingress);
int mrc_flow_init(struct mrc_flow *flow, struct mrc_nic *nic, const struct mrc_peer *peer,
		  const struct mrc_ev_table *table);
int mrc_flow_open_sockets(struct mrc_flow *flow, struct mrc_sockets *sockets);
bool mrc_flow_awaits_next_hop(const struct mrc_flow *flow, u64 now);
void mrc_flow_destroy(struct mrc_flow *flow);

#endif /* MRC_NET_PEER_H */
