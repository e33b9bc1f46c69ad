// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands that show connected QPs. The control lock keeps each one connected. */
#include "family.h"
#include "qp/qp.h"

static int mrc_nl_put_peer(struct sk_buff *skb, const struct mrc_qp *qp)
{
	const struct mrc_peer *peer = &qp->flow.peer;
	u32 ports = READ_ONCE(qp->connection.remote->usable_ports);

	return nla_put(skb, MRC_A_QP_SOURCE, sizeof(peer->source), &peer->source) ||
	       nla_put(skb, MRC_A_QP_PEER, sizeof(peer->destination), &peer->destination) ||
	       nla_put_u32(skb, MRC_A_QP_PEER_QPN, qp->attr.dest_qpn) ||
	       nla_put_u32(skb, MRC_A_QP_PEER_PORTS, ports & mrc_nic_port_mask(qp->flow.nic));
}

/* In RESET the two halves are being freed, outside the QP's lock. */
static int mrc_nl_put_totals(struct sk_buff *skb, const struct mrc_qp *qp)
{
	u64 sent = 0, received = 0;

	if (qp->state != IB_QPS_RESET) {
		sent = qp->requester.payload_bytes;
		received = qp->responder.payload_bytes;
		if (qp->responses) {
			sent += qp->responses->sender.payload_bytes;
			received += qp->responses->receiver.payload_bytes;
		}
	}
	return nla_put_u64_64bit(skb, MRC_A_QP_TX_BYTES, sent, MRC_A_QP_PAD) ||
	       nla_put_u64_64bit(skb, MRC_A_QP_RX_BYTES, received, MRC_A_QP_PAD);
}

/*
 * The core holds the task that made the QP until the QP is destroyed. The pid is the one
 * that the reader sees, so an event, which has many readers, cannot carry it. The name is
 * left to /proc, which knows whom to hide it from.
 */
static int mrc_nl_put_creator(struct sk_buff *skb, const struct mrc_qp *qp)
{
	pid_t pid;

	/* The QP's own name would be "rdma_cm" for nearly every client. */
	if (qp->is_kernel)
		return nla_put_string(skb, MRC_A_QP_MODULE, qp->ib.pd->res.kern_name ?: "");
	pid = task_tgid_vnr(qp->ib.res.task);
	return pid && nla_put_u32(skb, MRC_A_QP_PID, pid);
}

static int mrc_nl_put_stall_time(struct sk_buff *skb, const struct mrc_qp *qp)
{
	u64 since = qp->responder.stalled_since;

	if (!mrc_qp_is_connected(qp) || !since)
		return 0;
	return nla_put_u64_64bit(skb, MRC_A_QP_STALL_TIME, ktime_get_ns() - since, MRC_A_QP_PAD);
}

int mrc_nl_fill_locked_qp(struct sk_buff *skb, struct mrc_device *device, const void *object)
{
	const struct mrc_qp *qp = object;
	const struct mrc_abi_qp_settings *settings = &qp->attr.settings;
	const struct mrc_qp_load load = mrc_sender_load(qp);

	return nla_put_u32(skb, MRC_A_QP_QPN, qp->ib.qp_num) ||
	       nla_put_u32(skb, MRC_A_QP_STATE, qp->state) ||
	       (qp->type->rc && nla_put_flag(skb, MRC_A_QP_IN_ORDER)) ||
	       nla_put_u32(skb, MRC_A_QP_CAUSE, qp->error) ||
	       (qp->connection.remote && mrc_nl_put_peer(skb, qp)) ||
	       nla_put_u64_64bit(skb, MRC_A_QP_EV_PROFILE, settings->ev_profile, MRC_A_QP_PAD) ||
	       nla_put_u64_64bit(skb, MRC_A_QP_CC_PROFILE, settings->cc_profile, MRC_A_QP_PAD) ||
	       nla_put_u32(skb, MRC_A_QP_MTU, qp->attr.send_mtu) ||
	       nla_put_u32(skb, MRC_A_QP_WINDOW, load.window) ||
	       nla_put_u32(skb, MRC_A_QP_IN_FLIGHT, load.in_flight) ||
	       nla_put_u32(skb, MRC_A_QP_RTT, load.rtt) ||
	       nla_put_u32(skb, MRC_A_QP_EVS, qp->paths.count) ||
	       nla_put_u32(skb, MRC_A_QP_ACTIVE_EVS, qp->paths.active) ||
	       (qp->type->rc && (nla_put_u32(skb, MRC_A_QP_READS_OUT, load.reads_out) ||
				 nla_put_u32(skb, MRC_A_QP_READS_IN, load.reads_in))) ||
	       (load.rnr_wait && nla_put_flag(skb, MRC_A_QP_RNR_WAIT)) ||
	       mrc_nl_put_totals(skb, qp) || mrc_nl_put_stall_time(skb, qp);
}

static int mrc_nl_fill_qp(struct sk_buff *skb, struct mrc_device *device, const void *object)
{
	struct mrc_qp *qp = (struct mrc_qp *)object;
	int err;

	spin_lock_bh(&qp->lock);
	err = mrc_nl_fill_locked_qp(skb, device, qp);
	spin_unlock_bh(&qp->lock);
	return err || mrc_nl_put_creator(skb, qp);
}

/* The QP that attribute @type names. */
static struct mrc_qp *mrc_nl_find_qp(struct mrc_device *device, const struct genl_info *info,
				     int type)
{
	struct mrc_connection *connection;

	connection = xa_load(&device->control.connections, nla_get_u32(info->attrs[type]));
	if (!connection)
		return ERR_PTR(mrc_nl_refuse(info, info->attrs[type], ENOENT,
					     "the device has no such connected QP"));
	return mrc_connection_qp(connection);
}

int mrc_nl_qp_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_device *device __free(mrc_nl_unlock) = mrc_nl_lock_device(info);
	struct mrc_qp *qp;

	if (IS_ERR(device))
		return PTR_ERR(device);
	if (mrc_nl_lacks(info, MRC_A_QP_QPN))
		return -EINVAL;
	qp = mrc_nl_find_qp(device, info, MRC_A_QP_QPN);
	return PTR_ERR_OR_ZERO(qp) ?: mrc_nl_reply(info, device, mrc_nl_fill_qp, qp, 0);
}

int mrc_nl_qp_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct genl_info *info = genl_info_dump(cb);
	struct mrc_device *device __free(mrc_nl_unlock) = mrc_nl_lock_device(info);
	struct mrc_nl_dump *dump = mrc_nl_dump_state(cb);
	struct mrc_connection *connection;
	unsigned long qpn;

	if (IS_ERR(device))
		return PTR_ERR(device);
	xa_for_each_start(&device->control.connections, qpn, connection, dump->next) {
		dump->next = qpn;
		if (mrc_nl_dump_one(skb, cb, device, mrc_nl_fill_qp, mrc_connection_qp(connection)))
			return compat_dump_result(skb, -EMSGSIZE);
	}
	return 0;
}

struct mrc_nl_qp_ev {
	struct mrc_ev_view of_profile;
	struct mrc_ev ev;
	u32 qpn;
};

static enum mrc_ev_status mrc_nl_ev_status(const struct mrc_ev *ev)
{
	switch (ev->state) {
	case MRC_EV_GOOD:
		return ev->skips ? MRC_EV_STATUS_SKIP : MRC_EV_STATUS_GOOD;
	case MRC_EV_ASSUMED_BAD:
		return mrc_ev_is_too_small(ev) ? MRC_EV_STATUS_MTU_TOO_SMALL :
						 MRC_EV_STATUS_ASSUMED_BAD;
	case MRC_EV_DENIED:
		return MRC_EV_STATUS_DENIED;
	default:
		return MRC_EV_STATUS_SUSPECT;
	}
}

static int mrc_nl_fill_qp_ev(struct sk_buff *skb, struct mrc_device *device, const void *object)
{
	const struct mrc_nl_qp_ev *view = object;

	return mrc_nl_fill_ev(skb, device, &view->of_profile) ||
	       nla_put_u32(skb, MRC_A_EV_QPN, view->qpn) ||
	       nla_put_u32(skb, MRC_A_EV_PACKETS, view->ev.packets) ||
	       nla_put_u32(skb, MRC_A_EV_LOSSES, view->ev.losses) ||
	       nla_put_u32(skb, MRC_A_EV_MARKS, view->ev.marks) ||
	       nla_put_u32(skb, MRC_A_EV_RTT, view->ev.rtt);
}

int mrc_nl_qp_ev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct genl_info *info = genl_info_dump(cb);
	struct mrc_device *device __free(mrc_nl_unlock) = mrc_nl_lock_device(info);
	struct mrc_nl_dump *dump = mrc_nl_dump_state(cb);
	struct mrc_qp *qp;

	if (IS_ERR(device))
		return PTR_ERR(device);
	if (mrc_nl_lacks(info, MRC_A_EV_QPN))
		return -EINVAL;
	qp = mrc_nl_find_qp(device, info, MRC_A_EV_QPN);
	if (IS_ERR(qp))
		return PTR_ERR(qp);

	for (; dump->next < qp->paths.count; dump->next++) {
		struct mrc_nl_qp_ev view = {
			.of_profile = { qp->connection.ev_profile, dump->next },
			.qpn = qp->ib.qp_num,
		};

		scoped_guard(spinlock_bh, &qp->lock)
			view.ev = qp->paths.evs[dump->next];
		view.of_profile.status = mrc_nl_ev_status(&view.ev);
		if (mrc_nl_dump_one(skb, cb, device, mrc_nl_fill_qp_ev, &view))
			return compat_dump_result(skb, -EMSGSIZE);
	}
	return 0;
}
