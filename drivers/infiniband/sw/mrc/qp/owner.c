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
 * Neither applies until a second user has made a QP on the device, nor to an
 * owner with CAP_NET_RAW, who could forge the packets anyway.
 */
#include <linux/cred.h>
#include <linux/memcontrol.h>

#include "debug.h"
#include "qp.h"

/* Needs the control lock. */
void mrc_owner_note_user(struct mrc_device *device)
{
	if (!uid_valid(device->first_user))
		device->first_user = current_euid();
	else if (!uid_eq(device->first_user, current_euid()))
		WRITE_ONCE(device->several_users, true);
}

static bool mrc_owner_is_restricted(const struct mrc_qp *qp)
{
	return !qp->owner.privileged && READ_ONCE(mrc_qp_device(qp)->several_users);
}

static bool mrc_remote_qp_is_taken(const struct mrc_qp *qp)
{
	const struct mrc_qp *other;

	list_for_each_entry(other, &qp->connection.remote->connections, connection.remote_node)
		if (other->owner.remote_qpn == qp->owner.remote_qpn &&
		    !uid_eq(other->owner.uid, qp->owner.uid))
			return true;
	return false;
}

/* Makes the caller the owner of a QP that is being connected. Needs the control lock. */
int mrc_owner_claim(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	struct mrc_device *device = mrc_qp_device(qp);

	mrc_owner_note_user(device);
	qp->owner = (struct mrc_owner){
		.memcg = get_mem_cgroup_from_mm(current->mm),
		.uid = current_euid(),
		.remote_qpn = attr->dest_qpn,
		.privileged = ns_capable_noaudit(device->nic.net->user_ns, CAP_NET_RAW),
	};
	if (attr->has_peer && mrc_owner_is_restricted(qp) && mrc_remote_qp_is_taken(qp))
		return mrc_refuse(qp->ib.device, EADDRINUSE,
				  "dest_qp_num: another user's QP is connected to %u",
				  attr->dest_qpn);
	return 0;
}

/* Accepts a QP that has no owner. */
void mrc_owner_release(struct mrc_qp *qp)
{
	mem_cgroup_put(qp->owner.memcg);
	qp->owner = (struct mrc_owner){};
}

/* Takes any packet from the peer's address. Implementations differ on which id is which. */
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
	return !qp->owner.confirmed && mrc_owner_is_restricted(qp);
}
