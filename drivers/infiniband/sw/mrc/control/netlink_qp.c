// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands that show connected QPs. The control lock keeps each one connected. */
#include "ev_health.h"
#include "port_status.h"
#include "verbs/qp.h"

static int put_peer(struct sk_buff *skb, const struct mrc_qp *qp)
{
	const struct mrc_peer *peer = &qp->flow.peer;
	u32 ports = READ_ONCE(qp->connection.remote->usable_ports);

	return nla_put(skb, MRC_A_QP_SOURCE, sizeof(peer->source), &peer->source) ||
	       nla_put(skb, MRC_A_QP_PEER, sizeof(peer->destination), &peer->destination) ||
	       nla_put_u32(skb, MRC_A_QP_PEER_QPN, qp->attr.dest_qpn) ||
	       nla_put_u32(skb, MRC_A_QP_PEER_PORTS, ports & mrc_device_port_mask(qp->flow.device));
}

static int fill_locked_qp(struct sk_buff *skb, struct mrc_device *device, const void *object)
{
	const struct mrc_qp *qp = object;
	const struct mrc_abi_qp_settings *settings = &qp->attr.settings;
	const struct mrc_qp_load load = mrc_qp_load(qp);

	return nla_put_u32(skb, MRC_A_QP_QPN, qp->ib.qp_num) ||
	       nla_put_u32(skb, MRC_A_QP_STATE, qp->state) ||
	       (qp->ib.qp_type == IB_QPT_RC && nla_put_flag(skb, MRC_A_QP_IN_ORDER)) ||
	       nla_put_u32(skb, MRC_A_QP_CAUSE, qp->cause) ||
	       (qp->connection.remote && put_peer(skb, qp)) ||
	       nla_put_u64_64bit(skb, MRC_A_QP_EV_PROFILE, settings->ev_profile, MRC_A_QP_PAD) ||
	       nla_put_u64_64bit(skb, MRC_A_QP_CC_PROFILE, settings->cc_profile, MRC_A_QP_PAD) ||
	       nla_put_u32(skb, MRC_A_QP_MTU, qp->responder.config.mtu) ||
	       nla_put_u32(skb, MRC_A_QP_WINDOW, load.window) ||
	       nla_put_u32(skb, MRC_A_QP_IN_FLIGHT, load.in_flight) ||
	       nla_put_u32(skb, MRC_A_QP_RTT, load.rtt) ||
	       nla_put_u32(skb, MRC_A_QP_EVS, qp->paths.count) ||
	       nla_put_u32(skb, MRC_A_QP_ACTIVE_EVS, qp->paths.active);
}

static int fill_qp(struct sk_buff *skb, struct mrc_device *device, const void *object)
{
	struct mrc_qp *qp = (struct mrc_qp *)object;
	int err;

	spin_lock_bh(&qp->lock);
	err = fill_locked_qp(skb, device, qp);
	spin_unlock_bh(&qp->lock);
	return err;
}

/* The QP must be connected, and locked. */
void mrc_notify_qp_failure(const struct mrc_qp *qp)
{
	mrc_netlink_notify_later(mrc_qp_device(qp), MRC_CMD_QP_NTF, fill_locked_qp, qp);
}

static struct mrc_qp *named_qp(struct mrc_device *device, const struct genl_info *info,
			       const struct nlattr *qpn)
{
	return xa_load(&device->control.qps, nla_get_u32(qpn)) ?:
	       ERR_PTR(mrc_refuse(info, qpn, ENOENT, "the device has no such connected QP"));
}

static int get(struct mrc_device *device, struct genl_info *info)
{
	struct mrc_qp *qp;

	if (mrc_lacks(info, MRC_A_QP_QPN))
		return -EINVAL;
	qp = named_qp(device, info, info->attrs[MRC_A_QP_QPN]);
	return PTR_ERR_OR_ZERO(qp) ?: mrc_netlink_reply(info, device, fill_qp, qp, 0);
}

static int dump(struct mrc_device *device, struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mrc_dump *dump = mrc_dump_state(cb);
	unsigned long qpn;
	struct mrc_qp *qp;

	xa_for_each_start(&device->control.qps, qpn, qp, dump->next) {
		dump->next = qpn;
		if (mrc_netlink_dump_one(skb, cb, device, fill_qp, qp))
			return -EMSGSIZE;
	}
	return 0;
}

static const struct nla_policy get_policy[] = {
	[MRC_A_QP_DEV] = { .type = NLA_U32 },
	[MRC_A_QP_QPN] = { .type = NLA_U32 },
};

const struct mrc_command mrc_qp_get = {
	.policy = get_policy,
	.maxattr = ARRAY_SIZE(get_policy) - 1,
	.doit = get,
	.dump = dump,
};

struct qp_ev_view {
	struct mrc_ev_view of_profile;
	struct mrc_ev ev;
	u32 qpn;
};

static enum mrc_ev_status status_of(const struct mrc_ev *ev)
{
	switch (ev->state) {
	case MRC_EV_GOOD:
		return ev->skips ? MRC_EV_STATUS_SKIP : MRC_EV_STATUS_GOOD;
	case MRC_EV_ASSUMED_BAD:
		return MRC_EV_STATUS_ASSUMED_BAD;
	case MRC_EV_DENIED:
		return MRC_EV_STATUS_DENIED;
	default:
		return MRC_EV_STATUS_SUSPECT;
	}
}

static int fill_ev(struct sk_buff *skb, struct mrc_device *device, const void *object)
{
	const struct qp_ev_view *view = object;

	return mrc_ev_fill(skb, device, &view->of_profile) ||
	       nla_put_u32(skb, MRC_A_EV_QPN, view->qpn) ||
	       nla_put_u32(skb, MRC_A_EV_PACKETS, view->ev.packets) ||
	       nla_put_u32(skb, MRC_A_EV_LOSSES, view->ev.losses) ||
	       nla_put_u32(skb, MRC_A_EV_MARKS, view->ev.marks) ||
	       nla_put_u32(skb, MRC_A_EV_RTT, view->ev.rtt);
}

static int dump_evs(struct mrc_device *device, struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct genl_info *info = genl_info_dump(cb);
	struct mrc_dump *dump = mrc_dump_state(cb);
	struct mrc_qp *qp;

	if (mrc_lacks(info, MRC_A_EV_QPN))
		return -EINVAL;
	qp = named_qp(device, info, info->attrs[MRC_A_EV_QPN]);
	if (IS_ERR(qp))
		return PTR_ERR(qp);

	for (; dump->next < qp->paths.count; dump->next++) {
		struct qp_ev_view view = {
			.of_profile = { qp->connection.ev_profile, dump->next },
			.qpn = qp->ib.qp_num,
		};

		scoped_guard(spinlock_bh, &qp->lock)
			view.ev = qp->paths.evs[dump->next];
		view.of_profile.status = status_of(&view.ev);
		if (mrc_netlink_dump_one(skb, cb, device, fill_ev, &view))
			return -EMSGSIZE;
	}
	return 0;
}

static const struct nla_policy ev_get_policy[] = {
	[MRC_A_EV_DEV] = { .type = NLA_U32 },
	[MRC_A_EV_QPN] = { .type = NLA_U32 },
};

const struct mrc_command mrc_qp_ev_get = {
	.policy = ev_get_policy,
	.maxattr = ARRAY_SIZE(ev_get_policy) - 1,
	.dump = dump_evs,
};
