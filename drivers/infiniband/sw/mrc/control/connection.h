/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A connection is a QP, from RTR until it is reset, as this layer knows it: a user
 * of two profiles and of a peer's port status. All of this needs the control lock.
 */
#ifndef MRC_CONTROL_CONNECTION_H
#define MRC_CONTROL_CONNECTION_H

#include "cc_profile.h"
#include "ev_profile.h"
#include "remote.h"

struct mrc_connection;

/**
 * struct mrc_connection_ops - how a QP is told of changes
 * @evs_changed: its EV profile has a new table; the old one is freed on return
 * @cc_changed: its CC profile has new settings
 * @ports_changed: mrc_connection_usable_ports() may give another answer
 * @netdev_lost: a port has gone for good, and the device is about to be removed
 * @send: send an endpoint packet on one of its EVs, if it is still a working
 *	connection to @remote; needs the control lock or the remote's
 */
struct mrc_connection_ops {
	void (*evs_changed)(struct mrc_connection *connection);
	void (*cc_changed)(struct mrc_connection *connection);
	void (*ports_changed)(struct mrc_connection *connection);
	void (*netdev_lost)(struct mrc_connection *connection);
	bool (*send)(struct mrc_connection *connection, const struct mrc_remote *remote,
		     const struct mrc_packet *packet);
};

struct mrc_connection {
	const struct mrc_connection_ops *ops;	/* set once, when the QP is made */
	struct mrc_ev_profile *ev_profile;	/* NULL unless it is open */
	struct mrc_cc_profile *cc_profile;
	struct mrc_remote *remote;		/* NULL if the QP has no peer */
	struct list_head remote_node;
	u32 qpn;
};

struct mrc_profile *mrc_connection_find_profile(struct mrc_control *control,
						enum mrc_profile_type type, u64 id);
int mrc_connection_open(struct mrc_control *control, struct mrc_connection *connection, u32 qpn,
			u64 ev_profile, u64 cc_profile, const struct mrc_peer *peer);
void mrc_connection_close(struct mrc_control *control, struct mrc_connection *connection);
u32 mrc_connection_usable_ports(const struct mrc_control *control,
				const struct mrc_connection *connection);
void mrc_connections_follow(struct mrc_control *control, const struct mrc_profile *profile);
void mrc_connections_lose_netdev(struct mrc_control *control);

#endif /* MRC_CONTROL_CONNECTION_H */
