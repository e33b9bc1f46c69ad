/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A remote is a pair of addresses that QPs of the device are connected between. */
#ifndef MRC_CONTROL_REMOTE_H
#define MRC_CONTROL_REMOTE_H

#include "control.h"
#include "net/peer.h"

#define MRC_ALL_PORTS	U32_MAX

struct mrc_remote {
	struct hlist_node node;
	struct mrc_address source;
	struct mrc_address destination;
	/* Under RCU only the first may be read: a QP can move to another list at any time. */
	struct list_head connections;
	u32 usable_ports;		/* the peer's, as last pushed to those QPs */
	/* The peer's latest port status, from the receive path to the worker. */
	u32 heard_ports;
	unsigned long heard_at;
	struct rcu_head rcu;
};

struct mrc_remote *mrc_remote_find(struct mrc_control *control, const struct mrc_address *source,
				   const struct mrc_address *destination);
struct mrc_remote *mrc_remote_get(struct mrc_control *control, const struct mrc_peer *peer);
void mrc_remote_free_if_unused(struct mrc_remote *remote);

#endif /* MRC_CONTROL_REMOTE_H */
