/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A remote is a pair of addresses that QPs of the device are connected between. */
#ifndef MRC_CONTROL_REMOTE_H
#define MRC_CONTROL_REMOTE_H

#include "control.h"
#include "net/peer.h"

#define MRC_ALL_PORTS	U32_MAX

struct mrc_remote {
	struct hlist_node node;
	struct mrc_scope scope;
	struct mrc_address source;
	struct mrc_address destination;
	/* Changed under both this lock and the control lock. QPs' locks nest inside. */
	spinlock_t lock;
	struct list_head connections;
	struct list_head shares;	/* of congestion state; under the control lock */
	u32 usable_ports;		/* the peer's, as last pushed to those QPs */
	/* The peer's latest port status, from the receive path to the worker. */
	u32 heard_ports;
	unsigned long heard_at;
	bool counts_from_0;		/* it puts port 1 in bit 0 of a port status */
	struct rcu_head rcu;
};

struct mrc_remote *mrc_remote_find(struct mrc_control *control, const struct mrc_scope *scope,
				   const struct mrc_address *source,
				   const struct mrc_address *destination);
struct mrc_remote *mrc_remote_get(struct mrc_control *control, const struct mrc_peer *peer);
void mrc_remote_free_if_unused(struct mrc_remote *remote);

#endif /* MRC_CONTROL_REMOTE_H */
