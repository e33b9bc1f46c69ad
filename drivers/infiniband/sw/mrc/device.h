/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An MRC device: one to eight netdevs of one network namespace. */
#ifndef MRC_DEVICE_H
#define MRC_DEVICE_H

#include <linux/rhashtable-types.h>
#include <rdma/ib_verbs.h>
#include <uapi/rdma/mrc_netlink.h>

#include "compat/compat.h"
#include "control/control.h"
#include "net/port.h"
#include "transport/envelope.h"

#define MRC_MAX_PD		65536
#define MRC_MAX_MR		262144
#define MRC_MAX_CQ		65536
#define MRC_MAX_QP		65536
#define MRC_MAX_CQE		1048576
#define MRC_MAX_WR		16384
#define MRC_MAX_SGE		16
#define MRC_MAX_INLINE		512
#define MRC_MAX_WIMM		256

/* Each has its own DSCP. */
enum mrc_class {
	MRC_CLASS_NO_TRIM,
	MRC_CLASS_TRIMMABLE,
	MRC_CLASS_TRIMMABLE_RESEND,
	MRC_CLASS_CONTROL,
	MRC_CLASS_TRIMMED,
	MRC_CLASS_TRIMMED_LAST_HOP,
	MRC_CLASSES,
};

/* The kinds of object whose number is limited. */
enum mrc_object {
	MRC_OBJECT_PD,
	MRC_OBJECT_MR,
	MRC_OBJECT_CQ,
	MRC_OBJECT_QP,
	MRC_OBJECTS,
};

struct mrc_device {
	struct ib_device ib;

	/* Outlives the device, since it waits for @listener to be put. */
	struct net *net;
	struct mrc_listener *listener;
	/* Settings: changed under the control lock, read by the data path without it. */
	u16 udp_port;
	u8 dscp[MRC_CLASSES];
	bool check_icrc;

	struct rhashtable mrs;
	struct mrc_port ports[MRC_MAX_PORTS];

	/* Changed under mrc_devices_lock; the list is also read under RCU. */
	struct list_head node;
	bool registered;
	bool lost_netdev;
	struct work_struct removal;

	struct mrc_control control;
	atomic_t objects[MRC_OBJECTS];
	/* The low halves of the QP numbers in use. */
	DECLARE_BITMAP(qp_ids, MRC_MAX_QP);
	/* Changed under the control lock. */
	kuid_t first_user;
	bool several_users;	/* have made QPs on it; never cleared */
};

struct mrc_device_request {
	const char *name;
	struct net_device *netdevs[MRC_MAX_PORTS];	/* distinct, and held by the caller */
	unsigned int count;
	u16 udp_port;
	struct netlink_ext_ack *extack;			/* if NULL, refusals are logged */
};

static inline struct mrc_device *to_mrc_device(struct ib_device *ib)
{
	return container_of(ib, struct mrc_device, ib);
}

/* Ports are numbered from 1. */
static inline struct mrc_port *mrc_device_port(struct mrc_device *device, u32 number)
{
	return &device->ports[number - 1];
}

/* Bit N stands for port N. */
static inline u32 mrc_device_port_mask(const struct mrc_device *device)
{
	return GENMASK(device->ib.phys_port_cnt, 1);
}

static inline struct mrc_port *mrc_ports_end(struct mrc_device *device)
{
	return device->ports + device->ib.phys_port_cnt;
}

/* A trimmed packet is known by its DSCP alone. Gives the NACK for it, or 0. */
static inline u8 mrc_device_trim_reason(const struct mrc_device *device, u8 tos)
{
	u8 dscp = tos >> MRC_DSCP_SHIFT;

	if (dscp == READ_ONCE(device->dscp[MRC_CLASS_TRIMMED]))
		return MRC_NACK_TRIMMED;
	if (dscp == READ_ONCE(device->dscp[MRC_CLASS_TRIMMED_LAST_HOP]))
		return MRC_NACK_TRIMMED_LAST_HOP;
	return 0;
}

int mrc_devices_init(void);
void mrc_devices_exit(void);
struct mrc_device *mrc_device_create(const struct mrc_device_request *request);
struct mrc_device *mrc_device_get(const struct net *net, u32 first_index, u32 last_index);
void mrc_device_release(struct ib_device *ib);
void mrc_device_enable_port(struct mrc_port *port, bool enabled);
struct mrc_port *mrc_device_find_ingress(const struct net_device *netdev, u16 udp_port);
int mrc_device_charge(struct mrc_device *device, enum mrc_object kind);
void mrc_device_uncharge(struct mrc_device *device, enum mrc_object kind);

#endif /* MRC_DEVICE_H */
