// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Routes come from the kernel's tables, looked up as for any UDP flow but held
 * to one interface, since an EV belongs to one plane. Only an address of this
 * host is reached through loopback instead.
 */
#include <net/addrconf.h>
#include <net/ip6_route.h>
#include <net/l3mdev.h>
#include <net/route.h>
#include <net/xfrm.h>

#include "compat/compat.h"
#include "route_cache.h"
#include "stacking.h"

static struct rtable *mrc_route_output_ipv4(struct net *net, const struct sock *sk,
					    const struct mrc_envelope *envelope, int ifindex)
{
	struct flowi4 flow = {
		.saddr = mrc_address_to_in6(&envelope->source).s6_addr32[3],
		.daddr = mrc_address_to_in6(&envelope->destination).s6_addr32[3],
		.flowi4_oif = ifindex,
		.flowi4_uid = sock_net_uid(net, sk),
		.flowi4_proto = IPPROTO_UDP,
		.fl4_sport = htons(envelope->source_port),
		.fl4_dport = htons(envelope->destination_port),
	};
	struct rtable *route;

	compat_flowi4_set_dscp(&flow, inet_dsfield_to_dscp(envelope->tos));
	route = ip_route_output_flow(net, &flow, sk);
	return IS_ERR(route) ? NULL : route;
}

/*
 * With an interface named, IPv4 always takes the first next hop, and guesses
 * that an address without a route is on the link. A second lookup that names only
 * its VRF, if any, restores the host's ECMP within the plane, and finds local addresses.
 */
static struct dst_entry *mrc_route_lookup_ipv4(struct net *net, const struct sock *sk,
					       const struct mrc_envelope *envelope, int ifindex)
{
	struct rtable *bound = mrc_route_output_ipv4(net, sk, envelope, ifindex), *unbound;
	int vrf = l3mdev_master_ifindex_by_index(net, ifindex);

	/* In a VRF nothing is guessed, so the first lookup can miss a local address. */
	if (!bound && !vrf)
		return NULL;

	unbound = mrc_route_output_ipv4(net, sk, envelope, vrf);
	if (unbound && (unbound->rt_type == RTN_LOCAL ||
			(bound && bound->rt_uses_gateway && unbound->dst.dev == bound->dst.dev)))
		swap(bound, unbound);
	if (unbound)
		ip_rt_put(unbound);
	if (!bound)
		return NULL;

	if (bound->rt_type == RTN_UNICAST || bound->rt_type == RTN_LOCAL)
		return &bound->dst;
	ip_rt_put(bound);
	return NULL;
}

static struct dst_entry *mrc_route_lookup_ipv6(struct net *net, const struct sock *sk,
					       const struct mrc_envelope *envelope, int ifindex)
{
	struct flowi6 flow = {
		.saddr = mrc_address_to_in6(&envelope->source),
		.daddr = mrc_address_to_in6(&envelope->destination),
		.flowi6_oif = ifindex,
		.flowi6_uid = sock_net_uid(net, sk),
		.flowi6_proto = IPPROTO_UDP,
		.flowlabel = ip6_make_flowinfo(envelope->tos, htonl(envelope->flow_label)),
		.fl6_sport = htons(envelope->source_port),
		.fl6_dport = htons(envelope->destination_port),
	};
	struct dst_entry *dst;

	if (envelope->encapsulation != MRC_ENCAP_NONE) {
		flow.daddr = mrc_address_to_in6(&envelope->outer_destination);
		flow.flowi6_proto = IPPROTO_IPV6;
		flow.fl6_sport = 0;
		flow.fl6_dport = 0;
	}

	/* Without the flag the interface is only a preference. */
	dst = ip6_route_output_flags(net, sk, &flow, 0);
	if (!dst->error && dst->dev->ifindex != ifindex && !mrc_netdev_loops_back(dst->dev)) {
		dst_release(dst);
		dst = ip6_route_output_flags(net, sk, &flow, RT6_LOOKUP_F_IFACE);
	}
	if (dst->error) {
		dst_release(dst);
		return NULL;
	}
	dst = xfrm_lookup_route(net, dst, flowi6_to_flowi(&flow), sk, 0);
	return IS_ERR(dst) ? NULL : dst;
}

/*
 * Returns a reference to the route, or NULL if there is none. It is cached in @route.
 * Either that or @sk may be NULL.
 *
 * Only routes that the kernel shares among all flows are cached. One that it makes
 * for each lookup, as under IPsec, is memory that no cgroup could be charged for.
 */
struct dst_entry *mrc_route_lookup(struct mrc_route *route, struct net *net, const struct sock *sk,
				   const struct mrc_envelope *envelope, int ifindex)
{
	struct dst_entry *dst;

	if (envelope->ipv6)
		dst = mrc_route_lookup_ipv6(net, sk, envelope, ifindex);
	else
		dst = mrc_route_lookup_ipv4(net, sk, envelope, ifindex);
	if (!route)
		return dst;

	mrc_route_forget(route);
	if (dst && compat_dst_users(dst) > 1) {
		route->dst = dst_clone(dst);
		route->cookie = envelope->ipv6 ? rt6_get_cookie(dst_rt6_info(dst)) : 0;
	}
	return dst;
}

/* The MTU that the host's settings give it, whatever ICMP has said. Needs RCU. */
unsigned int mrc_route_configured_mtu(const struct dst_entry *dst)
{
	const struct dst_entry *path = xfrm_dst_path(dst);
	const struct fib6_info *from;
	const struct rt6_info *rt6;

	if (path->ops->family == AF_INET) {
		if (!container_of(path, struct rtable, dst)->rt_pmtu)
			return dst_mtu(dst);
		return dst_metric_raw(path, RTAX_MTU) ?: READ_ONCE(dst->dev->mtu);
	}
	rt6 = container_of(path, struct rt6_info, dst);
	if (!(rt6->rt6i_flags & RTF_CACHE))
		return dst_mtu(dst);
	from = rcu_dereference(rt6->from);
	return (from ? from->fib6_pmtu : 0) ?: READ_ONCE(dst->dev->mtu);
}

/* Whether @address is one of this host's in the VRF of @netdev, or outside any if that is NULL. */
bool mrc_address_is_local(struct net *net, const struct net_device *netdev,
			  const struct in6_addr *address)
{
	if (ipv6_addr_v4mapped(address))
		return inet_addr_type_dev_table(net, netdev, address->s6_addr32[3]) == RTN_LOCAL;
	return ipv6_chk_addr_and_flags(net, address, netdev, true, false, IFA_F_TENTATIVE);
}

u8 mrc_route_hop_limit(struct dst_entry *dst, bool ipv6)
{
	return ipv6 ? ip6_dst_hoplimit(dst) : ip4_dst_hoplimit(dst);
}

/* Whether the next hop's link address is known, so that a packet will not wait for it. */
bool mrc_route_is_resolved(const struct dst_entry *dst, const void *destination)
{
	struct neighbour *neighbour;
	bool resolved;

	/* A tunnel route picks the real next hop later. */
	if (dst->lwtstate)
		return true;
	neighbour = dst_neigh_lookup(dst, destination);
	if (!neighbour)
		return false;
	resolved = READ_ONCE(neighbour->nud_state) & NUD_VALID;
	neigh_release(neighbour);
	return resolved;
}
