// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A port's link: its state, speed and MTU. */
#include <linux/ethtool.h>

#include "counters.h"
#include "gids.h"
#include "nic.h"

/* Everything in an IP packet but the payload, at its largest without SRv6. */
#define PACKET_OVERHEAD	(MRC_IPV6_SIZE + MRC_UDP_SIZE + MRC_MAX_WRITE_HEADERS + MRC_ICRC_SIZE)

/* A worker, because ethtool takes the netdev's lock, which a notifier's caller may hold. */
static void mrc_port_read_speed(struct work_struct *work)
{
	struct mrc_port *port = container_of(work, struct mrc_port, speed_work);
	struct ethtool_link_ksettings settings;
	struct net_device *netdev;
	bool known;

	rtnl_lock();
	netdev = mrc_port_netdev(port);
	known = netif_running(netdev) && !__ethtool_get_link_ksettings(netdev, &settings) &&
		settings.base.speed != SPEED_UNKNOWN;
	WRITE_ONCE(port->speed, known ? settings.base.speed : 0);
	rtnl_unlock();
}

int mrc_port_init(struct mrc_port *port, struct mrc_nic *nic, u8 number, struct net_device *netdev)
{
	port->nic = nic;
	port->number = number;
	RCU_INIT_POINTER(port->netdev, netdev);
	port->enabled = true;
	INIT_WORK(&port->speed_work, mrc_port_read_speed);
	mrc_gids_init_port(port);
	netdev_hold(netdev, &port->tracker, GFP_KERNEL);

	port->counters = alloc_percpu(struct mrc_counters);
	return port->counters ? 0 : -ENOMEM;
}

/* Accepts a port that is all zero or half set up. */
void mrc_port_destroy(struct mrc_port *port)
{
	if (!port->nic)
		return;
	cancel_work_sync(&port->speed_work);
	cancel_work_sync(&port->gid_work);
	free_percpu(port->counters);
	if (!mrc_port_is_on(port, blackhole_netdev))
		netdev_put(rcu_dereference_protected(port->netdev, true), &port->tracker);
}

/*
 * For a netdev that is being unregistered. A kernel client may hold up the device's removal
 * for minutes, and the port must not pin the netdev meanwhile. As in the kernel's routes, the
 * black hole takes its place. Unregistering waits for a grace period before it frees anything.
 */
void mrc_port_release_netdev(struct mrc_port *port)
{
	netdev_put(rcu_replace_pointer(port->netdev, blackhole_netdev, lockdep_rtnl_is_held()),
		   &port->tracker);
}

static bool mrc_port_has_carrier(const struct mrc_port *port)
{
	const struct net_device *netdev;

	guard(rcu)();

	netdev = mrc_port_netdev(port);
	/* Not netif_running(): that is also true during an open that fails without any event. */
	return netdev != blackhole_netdev && (READ_ONCE(netdev->flags) & IFF_UP) &&
	       netif_carrier_ok(netdev);
}

/* Follows the netdev's carrier. Returns whether @port->active has changed. */
bool mrc_port_update_link(struct mrc_port *port)
{
	bool active = port->enabled && mrc_port_has_carrier(port);

	if (active == port->active)
		return false;
	if (active) {
		/* A QP keeps the speed that it starts with, so unknown is better than stale. */
		WRITE_ONCE(port->speed, 0);
		queue_work(system_dfl_wq, &port->speed_work);
	}
	WRITE_ONCE(port->active, active);
	return true;
}

/* The caller holds neither the RTNL nor mrc_devices_lock. */
void mrc_port_await_speed(struct mrc_port *port)
{
	flush_work(&port->speed_work);
}

/* The largest path MTU that fits, with @outer_size bytes of SRv6 headers. */
enum ib_mtu mrc_port_mtu(const struct mrc_port *port, unsigned int outer_size)
{
	guard(rcu)();

	return ib_mtu_int_to_enum(READ_ONCE(mrc_port_netdev(port)->mtu) - PACKET_OVERHEAD -
				  outer_size);
}
