/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The addresses of a peer, and the routes that lead to it. */
#ifndef MRC_NET_PEER_H
#define MRC_NET_PEER_H

#include "ev_table.h"
#include "nic.h"
#include "route_cache.h"
#include "socket.h"

/* A verbs address vector, checked and resolved. */
struct mrc_peer {
	struct mrc_address source;
	struct mrc_address destination;
	/* The source GID's port, and its interface there, which may be a VLAN. */
	u8 port;
	int ifindex;
	bool has_dscp;
	u8 dscp;		/* replaces that of the data classes */
	u8 hop_limit;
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
	bool trimmable;
};

int mrc_peer_resolve(struct mrc_peer *peer, struct mrc_nic *nic,
		     const struct rdma_ah_attr *address);
bool mrc_envelope_is_unicast(const struct mrc_envelope *envelope, const struct sk_buff *skb);
void mrc_peer_from_packet(struct mrc_peer *peer, const struct mrc_port *port,
			  const struct mrc_envelope *envelope, const struct sk_buff *skb);
bool mrc_peer_sent(const struct mrc_peer *peer, const struct mrc_envelope *envelope,
		   const struct sk_buff *skb);
int mrc_flow_init(struct mrc_flow *flow, struct mrc_nic *nic, const struct mrc_peer *peer,
		  const struct mrc_ev_table *table);
void mrc_flow_destroy(struct mrc_flow *flow);

#endif /* MRC_NET_PEER_H */
