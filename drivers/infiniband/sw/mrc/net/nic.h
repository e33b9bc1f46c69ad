/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A device as the network sees it: one to eight ports in one namespace, and its wire settings. */
#ifndef MRC_NET_NIC_H
#define MRC_NET_NIC_H

#include <linux/hashtable.h>
#include <uapi/rdma/mrc_netlink.h>

#include "compat/compat.h"
#include "port.h"
#include "transport/envelope.h"

/* Traffic classes. Each has its own DSCP. */
enum mrc_class {
	MRC_CLASS_NO_TRIM,
	MRC_CLASS_TRIMMABLE,
	MRC_CLASS_TRIMMABLE_RESEND,
	MRC_CLASS_CONTROL,
	MRC_CLASS_TRIMMED,
	MRC_CLASS_TRIMMED_LAST_HOP,
	MRC_CLASSES,
};

struct mrc_nic {
	struct ib_device *ib;
	/* Outlives the NIC, because the namespace's exit waits for @listener to be put. */
	struct net *net;
	struct mrc_net *shared;		/* with the other NICs of @net */
	struct mrc_listener *listener;
	struct list_head node;		/* in the list of published NICs, read under RCU */
	DECLARE_HASHTABLE(containers, 6);	/* see containers.c */

	/* Settings: changed under the control lock, read by the data path without it. */
	u16 udp_port;
	u8 dscp[MRC_CLASSES];
	bool check_icrc;
	enum mrc_bursts bursts;

	u8 port_count;
	struct mrc_port ports[MRC_MAX_PORTS];
};

static inline struct mrc_port *mrc_nic_ports_end(struct mrc_nic *nic)
{
	return nic->ports + nic->port_count;
}

/* Ports are numbered from 1. */
static inline struct mrc_port *mrc_nic_port(struct mrc_nic *nic, u32 number)
{
	return &nic->ports[number - 1];
}

/* The port whose own netdev is @netdev, or NULL. */
static inline struct mrc_port *mrc_nic_port_on(struct mrc_nic *nic, const struct net_device *netdev)
{
	for (struct mrc_port *port = nic->ports; port < mrc_nic_ports_end(nic); port++)
		if (mrc_port_is_on(port, netdev))
			return port;
	return NULL;
}

/* Bit N stands for port N. */
static inline u32 mrc_nic_port_mask(const struct mrc_nic *nic)
{
	return GENMASK(nic->port_count, 1);
}

/* A trimmed packet is recognised by its DSCP alone. Returns the NACK reason for it, or 0. */
static inline u8 mrc_nic_trim_reason(const struct mrc_nic *nic, u8 tos)
{
	u8 dscp = tos >> MRC_DSCP_SHIFT;

	if (dscp == READ_ONCE(nic->dscp[MRC_CLASS_TRIMMED]))
		return MRC_NACK_TRIMMED;
	if (dscp == READ_ONCE(nic->dscp[MRC_CLASS_TRIMMED_LAST_HOP]))
		return MRC_NACK_TRIMMED_LAST_HOP;
	return 0;
}

void mrc_nic_init(struct mrc_nic *nic, struct ib_device *ib, struct net *net, u8 port_count);
int mrc_nic_listen(struct mrc_nic *nic, u16 udp_port);
void mrc_nic_publish(struct mrc_nic *nic);
void mrc_nic_unpublish(struct mrc_nic *nic);
void mrc_nic_destroy(struct mrc_nic *nic);
u64 mrc_nic_rate(struct mrc_nic *nic);
struct mrc_port *mrc_nics_port_on(const struct net_device *netdev);
struct mrc_nic *mrc_nics_next(const struct net *net, u16 udp_port, struct mrc_nic *previous);
struct mrc_port *mrc_nics_default_port(const struct net *net, u16 udp_port);

#endif /* MRC_NET_NIC_H */
