// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The RDMA core makes a container's addresses GIDs of the port below. Their packets
 * pass through the container's routes and firewall, so the NIC listens there too.
 *
 * No reference to the namespace is held. Its netdevs go before it does, which removes
 * it here, and its exit waits for the listener.
 */
#include <linux/rtnetlink.h>

#include "containers.h"
#include "listener.h"

struct mrc_container {
	struct hlist_node node;
	struct rcu_head rcu;
	struct net *net;
	u64 cookie;
	struct mrc_listener *listener;
	bool seen;		/* by the update that is under way */
};

/* Serialises changes to every NIC's containers. Readers use RCU. */
static DEFINE_MUTEX(mrc_containers_lock);

static struct mrc_container *mrc_container_find(const struct mrc_nic *nic, u64 cookie)
{
	struct mrc_container *container;

	hash_for_each_possible_rcu(nic->containers, container, node, cookie,
				   lockdep_is_held(&mrc_containers_lock))
		if (container->cookie == cookie)
			return container;
	return NULL;
}

struct net *mrc_container_net(const struct mrc_nic *nic, u64 cookie)
{
	const struct mrc_container *container = mrc_container_find(nic, cookie);

	return container ? container->net : NULL;
}

/* Returns NULL if the namespace is dying, or something else there has the UDP port. */
static struct mrc_listener *mrc_container_listen(struct mrc_nic *nic, struct net *net)
{
	struct mrc_listener *listener;

	if (!maybe_get_net(net))
		return NULL;
	listener = mrc_listener_get(net, READ_ONCE(nic->udp_port));
	if (IS_ERR(listener)) {
		ibdev_dbg(nic->ib, "cannot listen in network namespace %u: %pe\n", net->ns.inum,
			  listener);
		listener = NULL;
	}
	put_net(net);
	return listener;
}

static struct mrc_container *mrc_container_add(struct mrc_nic *nic, struct net *net)
{
	struct mrc_container *container = kzalloc(sizeof(*container), GFP_KERNEL);

	if (!container)
		return NULL;
	container->net = net;
	container->cookie = net->net_cookie;
	container->listener = mrc_container_listen(nic, net);
	if (!container->listener) {
		kfree(container);
		return NULL;
	}
	hash_add_rcu(nic->containers, &container->node, container->cookie);
	return container;
}

/* The last put of a listener waits for a grace period, so readers may still use the namespace. */
static void mrc_container_remove(struct mrc_container *container)
{
	hash_del_rcu(&container->node);
	mrc_listener_put(container->listener);
	kfree_rcu(container, rcu);
}

/* The RTNL keeps the lists of upper netdevs still. The kernel bounds their depth. */
static void mrc_containers_note_uppers(struct mrc_nic *nic, struct net_device *netdev)
{
	struct list_head *position = &netdev->adj_list.upper;
	struct net_device *upper;

	while ((upper = netdev_upper_get_next_dev_rcu(netdev, &position))) {
		struct net *net = dev_net(upper);

		if (upper->reg_state != NETREG_REGISTERED)
			continue;
		if (!net_eq(net, nic->net)) {
			struct mrc_container *container;

			container = mrc_container_find(nic, net->net_cookie) ?:
				    mrc_container_add(nic, net);
			if (container)
				container->seen = true;
		}
		mrc_containers_note_uppers(nic, upper);
	}
}

/* Follows a change of netdevs. A container that cannot be added is tried again the next time. */
void mrc_containers_update(struct mrc_nic *nic)
{
	struct mrc_container *container;
	struct hlist_node *next;
	unsigned int bucket;

	ASSERT_RTNL();
	guard(mutex)(&mrc_containers_lock);

	for (struct mrc_port *port = nic->ports; port < mrc_nic_ports_end(nic); port++)
		mrc_containers_note_uppers(nic, mrc_port_netdev(port));
	hash_for_each_safe(nic->containers, bucket, next, container, node) {
		if (container->seen)
			container->seen = false;
		else
			mrc_container_remove(container);
	}
}

/* A container cannot prevent the change: if the new port is taken there, it is dropped. */
void mrc_containers_follow_udp_port(struct mrc_nic *nic)
{
	struct mrc_container *container;
	struct hlist_node *next;
	unsigned int bucket;

	guard(mutex)(&mrc_containers_lock);

	hash_for_each_safe(nic->containers, bucket, next, container, node) {
		struct mrc_listener *listener = mrc_container_listen(nic, container->net);

		if (!listener) {
			mrc_container_remove(container);
			continue;
		}
		swap(container->listener, listener);
		mrc_listener_put(listener);
	}
}

void mrc_containers_destroy(struct mrc_nic *nic)
{
	struct mrc_container *container;
	struct hlist_node *next;
	unsigned int bucket;

	guard(mutex)(&mrc_containers_lock);

	hash_for_each_safe(nic->containers, bucket, next, container, node)
		mrc_container_remove(container);
}
