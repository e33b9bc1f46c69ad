// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/ethtool.h>
#include <linux/if_vlan.h>
#include <linux/rtnetlink.h>
#include <linux/units.h>

#include "control/netlink.h"
#include "control/port_status.h"
#include "port.h"
#include "trace.h"

/* Everything in an IP packet but the payload, at its largest without SRv6. */
#define PACKET_OVERHEAD	(MRC_IPV6_SIZE + MRC_UDP_SIZE + MRC_MAX_WRITE_HEADERS + MRC_ICRC_SIZE)

/* Asking takes the netdev's own lock, which some callers of a notifier hold. */
static void read_speed(struct work_struct *work)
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

int mrc_port_init(struct mrc_device *device, u8 number, struct net_device *netdev)
{
	struct mrc_port *port = mrc_device_port(device, number);

	port->device = device;
	port->number = number;
	port->netdev = netdev;
	port->enabled = true;
	INIT_WORK(&port->speed_work, read_speed);
	netdev_hold(netdev, &port->tracker, GFP_KERNEL);

	port->counters = alloc_percpu(struct mrc_counters);
	return port->counters ? 0 : -ENOMEM;
}

/* Accepts a port that is all zero or half set up. */
void mrc_port_destroy(struct mrc_port *port)
{
	if (!port->device)
		return;
	cancel_work_sync(&port->speed_work);
	free_percpu(port->counters);
	netdev_put(port->netdev, &port->tracker);
}

/* Follows the netdev's carrier. Calls are serialised by the devices' lock. */
void mrc_port_refresh(struct mrc_port *port)
{
	/* netif_running() also holds during an open that fails, which nobody announces. */
	bool active = port->enabled && (READ_ONCE(port->netdev->flags) & IFF_UP) &&
		      netif_carrier_ok(port->netdev);
	struct ib_device *ib = &port->device->ib;

	if (active == port->active)
		return;
	if (active) {
		/* A QP keeps the speed that it starts with, and none is better than a stale one. */
		WRITE_ONCE(port->speed, 0);
		queue_work(system_dfl_wq, &port->speed_work);
	}
	WRITE_ONCE(port->active, active);
	mrc_port_status_changed(port->device);

	if (!ib_device_try_get(ib))
		return;
	mrc_notify_port(port);
	ib_dispatch_event(&(struct ib_event){
		.device = ib,
		.element.port_num = port->number,
		.event = active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
	});
	ib_device_put(ib);
}

/* The caller holds neither the RTNL nor the devices' lock. */
void mrc_port_await_speed(struct mrc_port *port)
{
	flush_work(&port->speed_work);
}

/* In bits/s, or 0 if any port's speed is unknown. */
u64 mrc_ports_rate(struct mrc_device *device)
{
	u64 rate = 0;

	for (struct mrc_port *port = device->ports; port < mrc_ports_end(device); port++) {
		u32 speed = READ_ONCE(port->speed);

		if (!speed)
			return 0;
		rate += (u64)speed * MEGA;
	}
	return rate;
}

enum ib_mtu mrc_port_mtu(const struct mrc_port *port, unsigned int outer_size)
{
	return ib_mtu_int_to_enum(READ_ONCE(port->netdev->mtu) - PACKET_OVERHEAD - outer_size);
}

struct mrc_port *mrc_port_find_ingress(struct mrc_device *device, const struct net_device *netdev)
{
	if (is_vlan_dev(netdev))
		netdev = vlan_dev_real_dev(netdev);
	for (struct mrc_port *port = device->ports; port < mrc_ports_end(device); port++)
		if (port->netdev == netdev)
			return port;
	return NULL;
}

void mrc_port_trace_drop(const struct mrc_port *port, enum mrc_counter counter)
{
	trace_mrc_drop(port->device->ib.index, port->number, counter);
}

static void count_data(const struct mrc_port *port, const struct mrc_packet *packet,
		       enum mrc_counter packets, enum mrc_counter bytes)
{
	mrc_count(port, packets);
	this_cpu_add(port->counters->values[bytes], packet->payload_length);
}

static void count_control(const struct mrc_port *port, const struct mrc_packet *packet, bool sent)
{
	switch (packet->opcode) {
	case MRC_OP_PROBE:
		mrc_count(port, sent ? MRC_TX_PROBES : MRC_RX_PROBES);
		break;
	case MRC_OP_SACK:
		mrc_count(port, sent ? MRC_TX_SACKS : MRC_RX_SACKS);
		break;
	case MRC_OP_NACK:
		mrc_count(port, sent ? MRC_TX_NACKS : MRC_RX_NACKS);
		break;
	case MRC_OP_ENDPOINT_REQUEST:
		mrc_count(port, sent ? MRC_TX_ENDPOINT_REQUESTS : MRC_RX_ENDPOINT_REQUESTS);
		break;
	case MRC_OP_ENDPOINT_RESPONSE:
		mrc_count(port, sent ? MRC_TX_ENDPOINT_RESPONSES : MRC_RX_ENDPOINT_RESPONSES);
		break;
	case MRC_OP_ACK:
		if (packet->ack.syndrome <= MRC_SYNDROME_ACK)
			mrc_count(port, sent ? MRC_TX_ACKS : MRC_RX_ACKS);
		else
			mrc_count(port, sent ? MRC_TX_NAKS : MRC_RX_NAKS);
		break;
	}
}

void mrc_count_sent(const struct mrc_port *port, const struct mrc_packet *packet)
{
	if (!mrc_op_is_write(packet->opcode)) {
		count_control(port, packet, true);
		return;
	}
	count_data(port, packet, MRC_TX_DATA_PACKETS, MRC_TX_DATA_BYTES);
	if (packet->resend)
		mrc_count(port, MRC_TX_RESENDS);
}

/* @packet is read only if it was accepted or held. */
void mrc_count_received(const struct mrc_port *port, const struct mrc_packet *packet,
			enum mrc_verdict verdict)
{
	static const u8 counters[] = {
		[MRC_DUPLICATE] = MRC_RX_DUPLICATES,
		[MRC_HELD] = MRC_RX_HELD,
		[MRC_TRIMMED] = MRC_RX_TRIMMED,
		[MRC_DROP_TRUNCATED] = MRC_RX_DROP_TRUNCATED,
		[MRC_DROP_BAD_VERSION] = MRC_RX_DROP_BAD_VERSION,
		[MRC_DROP_BAD_OPCODE] = MRC_RX_DROP_BAD_OPCODE,
		[MRC_DROP_BAD_LENGTH] = MRC_RX_DROP_BAD_LENGTH,
		[MRC_DROP_OUT_OF_WINDOW] = MRC_RX_DROP_OUT_OF_WINDOW,
		[MRC_DROP_NO_BUFFER] = MRC_RX_DROP_NO_BUFFER,
		[MRC_DROP_STALE_REPLY] = MRC_RX_DROP_STALE_REPLY,
		[MRC_DROP_QP_STATE] = MRC_RX_DROP_QP_STATE,
	};

	if (verdict != MRC_ACCEPTED) {
		mrc_count(port, counters[verdict]);
		if (verdict != MRC_HELD)
			return;
	}
	if (mrc_op_is_write(packet->opcode))
		count_data(port, packet, MRC_RX_DATA_PACKETS, MRC_RX_DATA_BYTES);
	else
		count_control(port, packet, false);
}
