// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Finds the congestion state that a QP shares with others; see transport/share.h. QPs share
 * it if they have one peer and one owner, and their packets look alike to the network.
 */
#include "qp.h"

struct mrc_sharing {
	struct list_head node;		/* in the remote's list */
	const struct mrc_ev_profile *ev_profile;
	u64 owner;
	u16 mtu;
	u8 dscp;
	struct mrc_share share;
	u32 found_dead[];		/* for each EV */
};

static void mrc_sharing_wake(struct mrc_requester *requester)
{
	mrc_schedule_wake(requester->config.owner);
}

static struct mrc_sharing *mrc_sharing_get(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	struct mrc_connection *connection = &qp->connection;
	struct mrc_sharing *sharing;

	list_for_each_entry(sharing, &connection->remote->shares, node)
		if (sharing->ev_profile == connection->ev_profile &&
		    sharing->owner == qp->owner.id && sharing->mtu == attr->send_mtu &&
		    sharing->dscp == attr->peer.dscp)
			return sharing;

	sharing = kzalloc(struct_size(sharing, found_dead, qp->paths.count), GFP_KERNEL_ACCOUNT);
	if (!sharing)
		return NULL;
	sharing->ev_profile = connection->ev_profile;
	sharing->owner = qp->owner.id;
	sharing->mtu = attr->send_mtu;
	sharing->dscp = attr->peer.dscp;
	mrc_share_init(&sharing->share, mrc_sharing_wake);
	list_add(&sharing->node, &connection->remote->shares);
	return sharing;
}

/* For a QP that is going to RTR, and has its paths and its owner. Needs the control lock. */
int mrc_sharing_open(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	struct mrc_sharing *sharing;

	if (!attr->has_peer)
		return 0;
	sharing = mrc_sharing_get(qp, attr);
	if (!sharing)
		return -ENOMEM;

	WRITE_ONCE(sharing->share.connections, sharing->share.connections + 1);
	scoped_guard(spinlock_bh, &qp->lock)
		qp->paths.found_dead = sharing->found_dead;
	qp->sharing = sharing;
	return 0;
}

struct mrc_share *mrc_sharing_share(struct mrc_qp *qp)
{
	return qp->sharing ? &qp->sharing->share : NULL;
}

/* The QP is locked, and about to go to ERR or RESET. After this no other QP wakes it. */
void mrc_sharing_stop(struct mrc_qp *qp)
{
	for (unsigned int stream = 0; stream < 2; stream++) {
		struct mrc_requester *requester = mrc_qp_requester(qp, stream);

		if (requester)
			mrc_share_leave(requester);
	}
}

/* Needs the control lock. It need not be open. */
void mrc_sharing_close(struct mrc_qp *qp)
{
	struct mrc_sharing *sharing = qp->sharing;

	if (!sharing)
		return;
	qp->sharing = NULL;
	qp->paths.found_dead = NULL;
	WRITE_ONCE(sharing->share.connections, sharing->share.connections - 1);
	if (sharing->share.connections)
		return;
	list_del(&sharing->node);
	kfree(sharing);
}
