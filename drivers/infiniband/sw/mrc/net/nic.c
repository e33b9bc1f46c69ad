// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/units.h>

#include "containers.h"
#include "listener.h"
#include "nic.h"

/* The NICs that can receive. The lock serialises changes; readers use RCU. */
static DEFINE_SPINLOCK(mrc_nics_lock);
static LIST_HEAD(mrc_nics);

static const u8 mrc_default_dscp[MRC_CLASSES] = {
	[MRC_CLASS_NO_TRIM] = 24,
	[MRC_CLASS_TRIMMABLE] = 26,
	[MRC_CLASS_TRIMMABLE_RESEND] = 27,
	[MRC_CLASS_CONTROL] = 46,
	[MRC_CLASS_TRIMMED] = 47,
	[MRC_CLASS_TRIMMED_LAST_HOP] = 45,
};

/* @nic must be all zero. The caller goes on to set up each port. */
void mrc_nic_init(struct mrc_nic *nic, struct ib_device *ib, struct net *net, u8 port_count)
{
	nic->ib = ib;
	nic->net = net;
	nic->shared = mrc_net(net);
	nic->port_count = port_count;
	nic->check_icrc = true;
	memcpy(nic->dscp, mrc_default_dscp, sizeof(nic->dscp));
	INIT_LIST_HEAD(&nic->node);
}

/* Starts listening on @udp_port and stops on the previous one. A failure changes nothing. */
int mrc_nic_listen(struct mrc_nic *nic, u16 udp_port)
{
	struct mrc_listener *listener = mrc_listener_get(nic->net, udp_port);

	if (IS_ERR(listener))
		return PTR_ERR(listener);
	WRITE_ONCE(nic->udp_port, udp_port);
	swap(nic->listener, listener);
	if (listener)
		mrc_listener_put(listener);
	mrc_containers_follow_udp_port(nic);
	return 0;
}

void mrc_nic_publish(struct mrc_nic *nic)
{
	scoped_guard(spinlock, &mrc_nics_lock)
		list_add_tail_rcu(&nic->node, &mrc_nics);
}

/* When this returns, no packet is being received on the NIC. It need not be published. */
void mrc_nic_unpublish(struct mrc_nic *nic)
{
	scoped_guard(spinlock, &mrc_nics_lock)
		list_del_rcu(&nic->node);
	synchronize_net();
}

void mrc_nic_destroy(struct mrc_nic *nic)
{
	for (struct mrc_port *port = nic->ports; port < mrc_nic_ports_end(nic); port++)
		mrc_port_destroy(port);
	mrc_containers_destroy(nic);
	if (nic->listener)
		mrc_listener_put(nic->listener);
}

/* The sum of the ports' speeds in bits/s, or 0 if any is unknown. */
u64 mrc_nic_rate(struct mrc_nic *nic)
{
	u64 rate = 0;

	for (struct mrc_port *port = nic->ports; port < mrc_nic_ports_end(nic); port++) {
		u32 speed = READ_ONCE(port->speed);

		if (!speed)
			return 0;
		rate += (u64)speed * MEGA;
	}
	return rate;
}

/* The port of any NIC whose own netdev is @netdev, or NULL. Needs RCU. */
struct mrc_port *mrc_nics_port_on(const struct net_device *netdev)
{
	struct mrc_nic *nic;

	list_for_each_entry_rcu(nic, &mrc_nics, node) {
		struct mrc_port *port = mrc_nic_port_on(nic, netdev);

		if (port)
			return port;
	}
	return NULL;
}

/* Walks the NICs that listen on @udp_port in @net, from NULL to NULL. Needs RCU. */
struct mrc_nic *mrc_nics_next(const struct net *net, u16 udp_port, struct mrc_nic *previous)
{
	struct mrc_nic *nic = list_prepare_entry(previous, &mrc_nics, node);

	list_for_each_entry_continue_rcu(nic, &mrc_nics, node)
		if (mrc_nic_serves(nic, net) && READ_ONCE(nic->udp_port) == udp_port)
			return nic;
	return NULL;
}

/*
 * Where to account a packet that belongs to no QP and came by no port: port 1 of a NIC
 * that serves @net, preferably one that listens on @udp_port. Needs RCU.
 */
struct mrc_port *mrc_nics_default_port(const struct net *net, u16 udp_port)
{
	struct mrc_nic *nic = mrc_nics_next(net, udp_port, NULL);

	if (nic)
		return nic->ports;
	list_for_each_entry_rcu(nic, &mrc_nics, node)
		if (mrc_nic_serves(nic, net))
			return nic->ports;
	return NULL;
}
