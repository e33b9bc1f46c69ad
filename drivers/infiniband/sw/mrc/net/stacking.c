// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/if_vlan.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/ip.h>
#include <net/l3mdev.h>

#include "stacking.h"

/* The VRFs that hold the ports themselves count as one, so each plane may have its own. */
struct mrc_scope mrc_scope_of(const struct mrc_nic *nic, const struct net_device *netdev)
{
	struct mrc_scope scope = {
		.net_cookie = dev_net(netdev)->net_cookie,
		.vrf = l3mdev_master_ifindex_rcu(netdev),
	};

	if (!net_eq(dev_net(netdev), nic->net))
		return scope;
	for (unsigned int i = 1; i < nic->port_count; i++) {
		if (l3mdev_master_ifindex_rcu(mrc_port_netdev(&nic->ports[i])) == scope.vrf) {
			scope.vrf = l3mdev_master_ifindex_rcu(mrc_port_netdev(&nic->ports[0]));
			break;
		}
	}
	return scope;
}

/* @skb is in IP's local input, where a VRF has made itself the skb's netdev. */
struct net_device *mrc_ingress_netdev(const struct sk_buff *skb)
{
	int member;

	if (!netif_is_l3_master(skb->dev))
		return skb->dev;
	member = skb->protocol == htons(ETH_P_IP) ? inet_sdif(skb) : inet6_sdif(skb);
	return dev_get_by_index_rcu(dev_net(skb->dev), member) ?: skb->dev;
}

struct mrc_port_search {
	struct mrc_nic *nic;
	struct mrc_port *found;
};

static int mrc_port_search_visit(struct net_device *netdev, struct netdev_nested_priv *priv)
{
	struct mrc_port_search *search = priv->data;

	search->found = search->nic ? mrc_nic_port_on(search->nic, netdev) :
				      mrc_nics_port_on(netdev);
	return !!search->found;
}

/* The nearest port that @netdev is or is stacked on, or NULL. A @nic of NULL means any. */
struct mrc_port *mrc_port_below(struct mrc_nic *nic, struct net_device *netdev)
{
	struct mrc_port_search search = { .nic = nic };
	struct netdev_nested_priv priv = { .data = &search };

	if (!mrc_port_search_visit(netdev, &priv) && !mrc_netdev_loops_back(netdev))
		netdev_walk_all_lower_dev_rcu(netdev, mrc_port_search_visit, &priv);
	return search.found;
}

static int mrc_vlan_visit(struct net_device *netdev, struct netdev_nested_priv *priv)
{
	if (!is_vlan_dev(netdev))
		return 0;
	*(u16 *)priv->data = vlan_dev_vlan_id(netdev);
	return 1;
}

/* The VLAN that @netdev is or is stacked on, or VLAN_N_VID. */
u16 mrc_netdev_vlan(struct net_device *netdev)
{
	u16 vlan = VLAN_N_VID;
	struct netdev_nested_priv priv = { .data = &vlan };

	if (!mrc_vlan_visit(netdev, &priv))
		netdev_walk_all_lower_dev_rcu(netdev, mrc_vlan_visit, &priv);
	return vlan;
}

static bool mrc_netdev_has_address(struct net_device *netdev, const struct in6_addr *address)
{
	const struct in_device *ipv4 = __in_dev_get_rcu(netdev);
	const struct in_ifaddr *entry;

	if (!ipv6_addr_v4mapped(address))
		return ipv6_mod_enabled() && ipv6_chk_addr(dev_net(netdev), address, netdev, true);
	if (ipv4) {
		in_dev_for_each_ifa_rcu(entry, ipv4)
			if (entry->ifa_local == address->s6_addr32[3])
				return true;
	}
	return false;
}

/* How well a netdev can stand in for the one that holds a GID. These add up. */
enum {
	FIT_STACKED_ALIKE = 1,
	FIT_HAS_ADDRESS = 2,
	FIT_IS_HOLDER = 4,
};

struct mrc_counterpart_search {
	const struct mrc_port *port;
	struct net_device *holder;
	struct mrc_scope scope;
	struct in6_addr address;
	unsigned int best_fit;
	int ifindex;
};

static bool mrc_is_stacked_alike(const struct mrc_counterpart_search *search,
				 struct net_device *netdev)
{
	struct net_device *holder = search->holder;

	if (mrc_nic_port_on(search->port->nic, holder))
		return mrc_port_is_on(search->port, netdev);
	if (netif_is_l3_master(holder))
		return netif_is_l3_slave(netdev);
	return !mrc_port_is_on(search->port, netdev) &&
	       netdev->rtnl_link_ops == holder->rtnl_link_ops &&
	       mrc_netdev_vlan(netdev) == mrc_netdev_vlan(holder);
}

static int mrc_counterpart_visit(struct net_device *netdev, struct netdev_nested_priv *priv)
{
	struct mrc_counterpart_search *search = priv->data;
	struct mrc_scope scope = mrc_scope_of(search->port->nic, netdev);
	unsigned int fit;

	/* Sending by a VRF's own netdev would leave the choice of a plane to its routes. */
	if (!mrc_scopes_equal(&scope, &search->scope) ||
	    (netif_is_l3_master(netdev) && !mrc_port_is_on(search->port, netdev)))
		return 0;

	fit = (netdev == search->holder ? FIT_IS_HOLDER : 0) |
	      (mrc_netdev_has_address(netdev, &search->address) ? FIT_HAS_ADDRESS : 0) |
	      (mrc_is_stacked_alike(search, netdev) ? FIT_STACKED_ALIKE : 0);
	if (fit > search->best_fit) {
		search->best_fit = fit;
		search->ifindex = netdev->ifindex;
	}
	return fit >= FIT_IS_HOLDER;
}

/**
 * mrc_port_counterpart - find the netdev by which a source address is sent on a port
 * @port: any port of the GID's device
 * @gid: the address
 * @holder: the GID's netdev
 *
 * It is the port's netdev or one above it, in the scope of @holder. It has the address
 * too or, failing that, is stacked as @holder is.
 *
 * Return: its ifindex, or 0 if the address cannot use this port.
 */
int mrc_port_counterpart(const struct mrc_port *port, const struct ib_gid_attr *gid,
			 struct net_device *holder)
{
	struct mrc_counterpart_search search = {
		.port = port,
		.holder = holder,
		.scope = mrc_scope_of(port->nic, holder),
	};
	struct netdev_nested_priv priv = { .data = &search };
	struct net_device *own = mrc_port_netdev(port);

	memcpy(&search.address, &gid->gid, sizeof(search.address));
	if (!mrc_counterpart_visit(own, &priv))
		netdev_walk_all_upper_dev_rcu(own, mrc_counterpart_visit, &priv);
	return search.ifindex;
}
