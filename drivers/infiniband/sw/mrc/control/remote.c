// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/jhash.h>

#include "remote.h"

static u32 mrc_remote_hash(const struct mrc_control *control, const struct mrc_address *destination)
{
	return jhash(destination, sizeof(*destination), control->remote_seed);
}

/* Needs RCU or the control lock. */
struct mrc_remote *mrc_remote_find(struct mrc_control *control, const struct mrc_scope *scope,
				   const struct mrc_address *source,
				   const struct mrc_address *destination)
{
	struct mrc_remote *remote;

	hash_for_each_possible_rcu(control->remotes, remote, node,
				   mrc_remote_hash(control, destination),
				   lockdep_is_held(&control->lock))
		if (!memcmp(&remote->destination, destination, sizeof(*destination)) &&
		    !memcmp(&remote->source, source, sizeof(*source)) &&
		    mrc_scopes_equal(&remote->scope, scope))
			return remote;
	return NULL;
}

/* Finds or makes it. The caller adds a connection before it drops the control lock. */
struct mrc_remote *mrc_remote_get(struct mrc_control *control, const struct mrc_peer *peer)
{
	struct mrc_remote *remote = mrc_remote_find(control, &peer->scope, &peer->source,
						    &peer->destination);

	if (remote)
		return remote;
	remote = kzalloc(sizeof(*remote), GFP_KERNEL_ACCOUNT);
	if (!remote)
		return NULL;

	remote->scope = peer->scope;
	remote->source = peer->source;
	remote->destination = peer->destination;
	remote->usable_ports = MRC_ALL_PORTS;
	remote->heard_ports = MRC_ALL_PORTS;
	spin_lock_init(&remote->lock);
	INIT_LIST_HEAD(&remote->connections);
	INIT_LIST_HEAD(&remote->shares);
	hash_add_rcu(control->remotes, &remote->node, mrc_remote_hash(control, &peer->destination));
	return remote;
}

void mrc_remote_free_if_unused(struct mrc_remote *remote)
{
	if (!list_empty(&remote->connections))
		return;
	hash_del_rcu(&remote->node);
	kfree_rcu(remote, rcu);
}
