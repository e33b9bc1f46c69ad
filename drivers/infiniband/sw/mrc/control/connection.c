// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "connection.h"
#include "debug.h"

/* An EV or CC profile that a QP asks for. NULL, after a debug line, unless it is online. */
struct mrc_profile *mrc_connection_find_profile(struct mrc_control *control,
						enum mrc_profile_type type, u64 id)
{
	struct mrc_profile *profile = mrc_profile_find_online(control, type, id);

	if (!profile)
		ibdev_dbg(control->nic->ib, "%s: %llu is not online\n",
			  type == MRC_EV_PROFILE ? "ev_profile" : "cc_profile", id);
	return profile;
}

/* @peer may be NULL. On failure the caller closes the connection. */
int mrc_connection_open(struct mrc_control *control, struct mrc_connection *connection, u32 qpn,
			u64 ev_profile, u64 cc_profile, const struct mrc_peer *peer)
{
	struct mrc_profile *evs = mrc_connection_find_profile(control, MRC_EV_PROFILE, ev_profile);
	struct mrc_profile *cc = mrc_connection_find_profile(control, MRC_CC_PROFILE, cc_profile);

	if (!evs || !cc)
		return -ENOENT;
	if (to_mrc_ev_profile(evs)->table->encapsulation != MRC_ENCAP_NONE && peer && !peer->ipv6)
		return mrc_refuse(control->nic->ib, EAFNOSUPPORT,
				  "ev_profile: %llu is SRv6, which needs IPv6 GIDs", ev_profile);

	connection->qpn = qpn;
	connection->ev_profile = to_mrc_ev_profile(evs);
	connection->cc_profile = to_mrc_cc_profile(cc);
	evs->users++;
	cc->users++;

	if (peer) {
		struct mrc_remote *remote = mrc_remote_get(control, peer);

		if (!remote)
			return -ENOMEM;
		connection->remote = remote;
		scoped_guard(spinlock_bh, &remote->lock)
			list_add(&connection->remote_node, &remote->connections);
	}
	return xa_insert(&control->connections, qpn, connection, GFP_KERNEL);
}

/* Accepts a connection that is not open, or half open. */
void mrc_connection_close(struct mrc_control *control, struct mrc_connection *connection)
{
	struct mrc_remote *remote = connection->remote;

	lockdep_assert_held(&control->lock);

	if (!connection->ev_profile)
		return;

	xa_erase(&control->connections, connection->qpn);
	if (remote) {
		scoped_guard(spinlock_bh, &remote->lock)
			list_del(&connection->remote_node);
		connection->remote = NULL;
		mrc_remote_free_if_unused(remote);
	}
	connection->ev_profile->base.users--;
	connection->cc_profile->base.users--;
	connection->ev_profile = NULL;
	connection->cc_profile = NULL;
}

/* The ports that are up at both ends. Bit N is port N. */
u32 mrc_connection_usable_ports(const struct mrc_control *control,
				const struct mrc_connection *connection)
{
	const struct mrc_remote *remote = connection->remote;
	u32 own = control->usable_ports;

	/* A peer that rules out every port of ours may just number them differently. */
	return (remote ? own & remote->usable_ports : 0) ?: own;
}

/* Tells every QP that uses @profile that it has changed. */
void mrc_connections_follow(struct mrc_control *control, const struct mrc_profile *profile)
{
	struct mrc_connection *connection;
	unsigned long qpn;

	xa_for_each(&control->connections, qpn, connection) {
		if (&connection->ev_profile->base == profile)
			connection->ops->evs_changed(connection);
		else if (&connection->cc_profile->base == profile)
			connection->ops->cc_changed(connection);
		cond_resched();
	}
}

/* Takes the control lock itself. */
void mrc_connections_lose_netdev(struct mrc_control *control)
{
	struct mrc_connection *connection;
	unsigned long qpn;

	guard(mrc_control)(control);

	xa_for_each(&control->connections, qpn, connection) {
		connection->ops->netdev_lost(connection);
		cond_resched();
	}
}
