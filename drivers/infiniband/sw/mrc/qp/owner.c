// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Keeps the users of a host out of each other's connections. A Write names only
 * the QP that it is for, so its receiver cannot tell which QP of the peer's host
 * sent it. That host must see to it, and does so in two ways:
 *
 * - A QP cannot be connected to a remote QP that another user's is connected to.
 * - That leaves remote QPs whose real peer is not connected yet, or is gone. So
 *   a QP sends and takes no Write until the remote QP has confirmed that the two
 *   are connected. Probes, SACKs and NACKs do that: they carry the low halves of
 *   both QP numbers, and no two QPs of a device have the same low half.
 *
 * Neither applies until a second user has made a QP in the network namespace, nor to
 * an owner who could open a raw socket where the QP's address is, and so forge the packets.
 */
#include <linux/cred.h>
#include <linux/nsproxy.h>

#include "debug.h"
#include "net/containers.h"
#include "net/listener.h"
#include "qp.h"

#define KERNEL_CLIENTS	U64_MAX

/* Never 0. A uid in another network namespace, such as a container's root, is another user. */
u64 mrc_owner_caller(void)
{
	return current->nsproxy->net_ns->net_cookie << 32 | (__kuid_val(current_euid()) + 1);
}

static u64 mrc_owner_id(const struct mrc_qp *qp)
{
	return qp->is_kernel ? KERNEL_CLIENTS : mrc_owner_caller();
}

/* A kernel client is not: it connects to whichever QP number its peer has asked for. */
static bool mrc_owner_is_privileged(const struct mrc_qp *qp)
{
	struct net *net = qp->flow.net;

	return !qp->is_kernel && ns_capable_noaudit(net->user_ns, CAP_NET_RAW) &&
	       (net_eq(net, current->nsproxy->net_ns) ||
		ns_capable_noaudit(net->user_ns, CAP_SYS_ADMIN));
}

static void mrc_owner_note_user_in(struct mrc_net *shared, u64 user)
{
	u64 first = atomic64_cmpxchg(&shared->first_user, 0, user);

	if (first && first != user)
		WRITE_ONCE(shared->several_users, true);
}

/* A container may have a device of its own with the same addresses, so it is told too. */
void mrc_owner_note_user(struct mrc_qp *qp)
{
	const struct net *net = current->nsproxy->net_ns;
	struct mrc_nic *nic = &mrc_qp_device(qp)->nic;

	mrc_owner_note_user_in(nic->shared, mrc_owner_id(qp));
	if (mrc_nic_serves(nic, net))
		mrc_owner_note_user_in(mrc_net(net), mrc_owner_id(qp));
}

/* The QP has its flow. */
static bool mrc_owner_has_company(const struct mrc_qp *qp)
{
	return READ_ONCE(mrc_qp_device(qp)->nic.shared->several_users) ||
	       (qp->sockets.hold_net && READ_ONCE(mrc_net(qp->flow.net)->several_users));
}

/* A privileged user has taken over the remote QP, so what it confirmed no longer holds. */
static void mrc_owner_evict(struct mrc_qp *qp)
{
	spin_lock_bh(&qp->lock);
	qp->owner.confirmed = false;
	if (mrc_qp_is_connected(qp))
		mrc_qp_fail(qp, MRC_QP_CAUSE_RETRIES_EXCEEDED);
	spin_unlock_bh(&qp->lock);
}

/* Makes the caller the owner of a QP that is being connected. Needs the control lock. */
int mrc_owner_claim(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	struct mrc_qp *other;

	qp->owner = (struct mrc_owner){
		.id = mrc_owner_id(qp),
		.remote_qpn = attr->dest_qpn,
		.privileged = mrc_owner_is_privileged(qp),
	};
	mrc_owner_note_user(qp);
	if (!attr->has_peer || !mrc_owner_has_company(qp))
		return 0;

	list_for_each_entry(other, &qp->connection.remote->connections, connection.remote_node) {
		if (other->owner.remote_qpn != attr->dest_qpn || other->owner.id == qp->owner.id)
			continue;
		if (!qp->owner.privileged)
			return mrc_refuse(qp->ib.device, EADDRINUSE,
					  "dest_qp_num: another user's QP is connected to %u",
					  attr->dest_qpn);
		if (!other->owner.privileged)
			mrc_owner_evict(other);
	}
	return 0;
}

/* Looks at a packet from the peer's address. Implementations differ on which id is which. */
void mrc_owner_confirm(struct mrc_qp *qp, const struct mrc_packet *packet)
{
	u16 local = qp->ib.qp_num, remote = qp->owner.remote_qpn;

	if (packet->opcode != MRC_OP_PROBE && packet->opcode != MRC_OP_SACK &&
	    packet->opcode != MRC_OP_NACK)
		return;
	if ((packet->requester_id == local && packet->responder_id == remote) ||
	    (packet->requester_id == remote && packet->responder_id == local))
		qp->owner.confirmed = true;
}

bool mrc_owner_awaits_confirmation(const struct mrc_qp *qp)
{
	return !qp->owner.confirmed && !qp->owner.privileged && mrc_owner_has_company(qp);
}
