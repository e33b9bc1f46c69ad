// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/if_arp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <rdma/ib_cache.h>

#include "gids.h"

static bool mrc_gid_passes(const struct mrc_port *port, const struct ib_gid_attr *gid,
			   mrc_gid_filter *filter, const void *data)
{
	struct net_device *netdev;

	guard(rcu)();

	netdev = rdma_read_gid_attr_ndev_rcu(gid);
	return !IS_ERR(netdev) && filter(port->nic, netdev, data);
}

/*
 * Containers and VRFs may have the same address, so @filter picks among its GIDs.
 * Returns NULL, or a GID for rdma_put_gid_attr(). It does not sleep.
 */
const struct ib_gid_attr *mrc_gid_find(const struct mrc_port *port, const void *address,
				       mrc_gid_filter *filter, const void *data)
{
	struct ib_device *ib = port->nic->ib;
	const struct ib_gid_attr *gid;
	int index;

	gid = rdma_find_gid_by_port(ib, address, IB_GID_TYPE_ROCE_UDP_ENCAP, port->number, NULL);
	if (IS_ERR(gid))
		return NULL;

	/* That was the first with the address, and is mostly the only one. */
	for (index = gid->index; index < MRC_GID_TABLE_SIZE;
	     gid = rdma_get_gid_attr(ib, port->number, ++index)) {
		if (IS_ERR(gid))
			continue;
		if (!memcmp(&gid->gid, address, sizeof(gid->gid)) &&
		    mrc_gid_passes(port, gid, filter, data))
			return gid;
		rdma_put_gid_attr(gid);
	}
	return NULL;
}

static bool mrc_gid_is_on(const struct mrc_nic *nic, struct net_device *netdev, const void *wanted)
{
	return netdev == wanted;
}

/* Whether a GID holds a reference to @netdev that the core will not drop when that goes away. */
bool mrc_gids_pin_netdev(struct mrc_nic *nic, const struct net_device *netdev)
{
	bool found = false;

	if (netdev->type == ARPHRD_ETHER || !ib_device_try_get(nic->ib))
		return false;
	for (struct mrc_port *port = nic->ports; port < mrc_nic_ports_end(nic); port++) {
		for (int index = 0; index < MRC_GID_TABLE_SIZE; index++) {
			const struct ib_gid_attr *gid;

			gid = rdma_get_gid_attr(nic->ib, port->number, index);
			if (IS_ERR(gid))
				continue;
			found |= mrc_gid_passes(port, gid, mrc_gid_is_on, netdev);
			rdma_put_gid_attr(gid);
		}
	}
	ib_device_put(nic->ib);
	return found;
}

static void mrc_gids_rescan_work(struct work_struct *work)
{
	struct ib_device *ib = container_of(work, struct mrc_port, gid_work)->nic->ib;

	if (!ib_device_try_get(ib))
		return;
	rdma_roce_rescan_device(ib);
	ib_device_put(ib);
}

void mrc_gids_init_port(struct mrc_port *port)
{
	INIT_WORK(&port->gid_work, mrc_gids_rescan_work);
}

/*
 * The core follows only Ethernet netdevs. It reads the addresses of any other when
 * it is asked to, which adds the new ones but removes none.
 */
void mrc_gids_rescan(struct mrc_port *port)
{
	guard(rcu)();

	if (mrc_port_netdev(port)->type != ARPHRD_ETHER)
		queue_work(system_dfl_wq, &port->gid_work);
}

static int mrc_gids_address_event(unsigned long event, const struct net_device *netdev)
{
	struct mrc_port *port;

	guard(rcu)();

	port = mrc_nics_port_on(netdev);
	if (port && event == NETDEV_UP)
		mrc_gids_rescan(port);
	return NOTIFY_DONE;
}

static int mrc_gids_ipv4_event(struct notifier_block *block, unsigned long event, void *address)
{
	return mrc_gids_address_event(event, ((struct in_ifaddr *)address)->ifa_dev->dev);
}

static int mrc_gids_ipv6_event(struct notifier_block *block, unsigned long event, void *address)
{
	return mrc_gids_address_event(event, ((struct inet6_ifaddr *)address)->idev->dev);
}

static struct notifier_block mrc_ipv4_notifier = { .notifier_call = mrc_gids_ipv4_event };
static struct notifier_block mrc_ipv6_notifier = { .notifier_call = mrc_gids_ipv6_event };

int mrc_gids_init(void)
{
	int err = register_inetaddr_notifier(&mrc_ipv4_notifier);

	if (err)
		return err;
	err = register_inet6addr_notifier(&mrc_ipv6_notifier);
	if (err)
		unregister_inetaddr_notifier(&mrc_ipv4_notifier);
	return err;
}

void mrc_gids_exit(void)
{
	unregister_inet6addr_notifier(&mrc_ipv6_notifier);
	unregister_inetaddr_notifier(&mrc_ipv4_notifier);
}
