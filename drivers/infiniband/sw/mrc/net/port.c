// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A port's link: its state, speed and MTU. */
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>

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
	bool known;

	rtnl_lock();
	known = netif_running(port->netdev) &&
		!__ethtool_get_link_ksettings(port->netdev, &settings) &&
		settings.base.speed != SPEED_UNKNOWN;
	WRITE_ONCE(port->speed, known ? settings.base.speed : 0);
	rtnl_unlock();
}

int mrc_port_init(struct mrc_port *port, struct mrc_nic *nic, u8 number, struct net_device *netdev)
{
	port->nic = nic;
	port->number = number;
	port->netdev = netdev;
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
	netdev_put(port->netdev, &port->tracker);
}

/* Follows the netdev's carrier. Returns whether @port->active has changed. */
bool mrc_port_update_link(struct mrc_port *port)
{
	/* Not netif_running(): that is also true during an open that fails without any event. */
	bool active = port->enabled && (READ_ONCE(port->netdev->flags) & IFF_UP) &&
		      netif_carrier_ok(port->netdev);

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
	return ib_mtu_int_to_enum(READ_ONCE(port->netdev->mtu) - PACKET_OVERHEAD - outer_size);
}
