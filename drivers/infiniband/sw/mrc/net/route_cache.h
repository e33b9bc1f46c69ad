/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One EV's cached route. Its owner serialises the calls. */
#ifndef MRC_NET_ROUTE_CACHE_H
#define MRC_NET_ROUTE_CACHE_H

#include <linux/in6.h>
#include <net/dst.h>

#include "transport/envelope.h"

struct mrc_route {
	struct dst_entry *dst;
	u32 cookie;
};

static inline struct in6_addr mrc_address_to_in6(const struct mrc_address *address)
{
	struct in6_addr in6;

	memcpy(&in6, address, sizeof(in6));
	return in6;
}

struct dst_entry *mrc_route_lookup(struct mrc_route *route, struct net *net, const struct sock *sk,
				   const struct mrc_envelope *envelope, int ifindex);
unsigned int mrc_route_configured_mtu(const struct dst_entry *dst);
bool mrc_address_is_local(struct net *net, const struct net_device *netdev,
			  const struct in6_addr *address);
u8 mrc_route_hop_limit(struct dst_entry *dst, bool ipv6);
bool mrc_route_is_resolved(const struct dst_entry *dst, const void *destination);

static inline struct dst_entry *mrc_route_cached(const struct mrc_route *route)
{
	return route && route->dst ? dst_check(route->dst, route->cookie) : NULL;
}

static inline void mrc_route_forget(struct mrc_route *route)
{
	dst_release(route->dst);
	*route = (struct mrc_route){};
}

#endif /* MRC_NET_ROUTE_CACHE_H */
