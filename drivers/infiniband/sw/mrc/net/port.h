/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A port is one plane of the fabric, reached through one netdev. */
#ifndef MRC_NET_PORT_H
#define MRC_NET_PORT_H

#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>

#include "counters.h"
#include "transport/wire.h"

struct mrc_port {
	struct mrc_device *device;
	struct net_device *netdev;
	netdevice_tracker tracker;
	struct mrc_counters __percpu *counters;
	struct work_struct speed_work;
	u32 speed;		/* Mb/s, or 0 if unknown */
	u8 number;
	/* Changed under the devices' lock. */
	bool enabled;
	bool active;		/* enabled, and with a carrier */
};

int mrc_port_init(struct mrc_device *device, u8 number, struct net_device *netdev);
void mrc_port_destroy(struct mrc_port *port);
void mrc_port_refresh(struct mrc_port *port);
void mrc_port_await_speed(struct mrc_port *port);
u64 mrc_ports_rate(struct mrc_device *device);
enum ib_mtu mrc_port_mtu(const struct mrc_port *port, unsigned int outer_size);
struct mrc_port *mrc_port_find_ingress(struct mrc_device *device, const struct net_device *netdev);

void mrc_port_trace_drop(const struct mrc_port *port, enum mrc_counter counter);

static inline void mrc_count(const struct mrc_port *port, enum mrc_counter counter)
{
	if (mrc_counter_is_drop(counter))
		mrc_port_trace_drop(port, counter);
	this_cpu_inc(port->counters->values[counter]);
}

void mrc_count_sent(const struct mrc_port *port, const struct mrc_packet *packet);
void mrc_count_received(const struct mrc_port *port, const struct mrc_packet *packet,
			enum mrc_verdict verdict);

#endif /* MRC_NET_PORT_H */
