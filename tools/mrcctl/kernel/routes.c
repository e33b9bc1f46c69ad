// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "routes.h"

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/in.h>

#include "rdma.h"

struct route_search {
	int ifindex;
	int family;
	bool found;
};

static bool has_hop_by(const struct nlattr *multipath, int ifindex)
{
	int left = mnl_attr_get_payload_len(multipath);

	for (struct rtnexthop *hop = mnl_attr_get_payload(multipath);
	     left >= (int)sizeof(*hop) && RTNH_OK(hop, left); hop = RTNH_NEXT(hop)) {
		if (hop->rtnh_ifindex == ifindex)
			return true;
		left -= RTNH_ALIGN(hop->rtnh_len);
	}
	return false;
}

static int take_route(const struct nlmsghdr *message, void *data)
{
	const struct rtmsg *route = mnl_nlmsg_get_payload(message);
	bool by_netdev = false, leads_out = true;
	struct route_search *search = data;
	const struct nlattr *attr;

	if (route->rtm_family != search->family || route->rtm_type != RTN_UNICAST)
		return MNL_CB_OK;
	mnl_attr_for_each(attr, message, sizeof(*route)) {
		uint16_t type = mnl_attr_get_type(attr);

		if (type == RTA_OIF)
			by_netdev |= (int)mnl_attr_get_u32(attr) == search->ifindex;
		else if (type == RTA_MULTIPATH)
			by_netdev |= has_hop_by(attr, search->ifindex);
		else if (type == RTA_DST && route->rtm_family == AF_INET6)
			leads_out &= !IN6_IS_ADDR_LINKLOCAL(mnl_attr_get_payload(attr));
	}
	/* The kernel adds such a route for an IPv6 address that has no subnet. */
	if (route->rtm_protocol == RTPROT_KERNEL && route->rtm_dst_len == 128)
		leads_out = false;
	search->found |= by_netdev && leads_out;
	return MNL_CB_OK;
}

bool lacks_routes(const char *netdev, int family)
{
	struct route_search search = { .ifindex = if_nametoindex(netdev), .family = family };
	const struct {
		struct nlmsghdr header;
		struct rtmsg route;
	} request = {
		.header = { sizeof(request), RTM_GETROUTE, NLM_F_REQUEST | NLM_F_DUMP, 0, 0 },
		.route.rtm_family = family,
	};

	return search.ifindex && ask_netlink(NETLINK_ROUTE, &request.header, take_route, &search) &&
	       !search.found;
}
