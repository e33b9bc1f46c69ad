// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "cc_profile.h"
#include "ev_health.h"
#include "port_status.h"
#include "trace.h"
#include "verbs/qp.h"

/* Lets a program hear of a wrong id from the call that gives it. */
int mrc_connection_check_profiles(struct mrc_device *device, const struct mrc_abi_modify_qp *change)
{
	if ((change->mask & MRC_ABI_SET_EV_PROFILE) &&
	    !mrc_profile_find_online(device, MRC_EV_PROFILE, change->settings.ev_profile))
		return -ENOENT;
	if ((change->mask & MRC_ABI_SET_CC_PROFILE) &&
	    !mrc_profile_find_online(device, MRC_CC_PROFILE, change->settings.cc_profile))
		return -ENOENT;
	return 0;
}

static void health_changed(struct mrc_paths *paths, u16 ev, bool bad)
{
	struct mrc_qp *qp = container_of(paths, struct mrc_qp, paths);

	trace_mrc_ev_state(qp->ib.qp_num, ev, bad);
	mrc_ev_health_doubt(mrc_qp_device(qp), qp->connection.ev_profile, ev, bad);
}

/* For when the QP stops judging an EV, rather than finding it good. */
static void withdraw_doubt(struct mrc_qp *qp, u16 ev)
{
	if (qp->paths.evs[ev].state == MRC_EV_ASSUMED_BAD)
		mrc_ev_health_doubt(mrc_qp_device(qp), qp->connection.ev_profile, ev, false);
}

static u32 usable_ports(const struct mrc_qp *qp)
{
	const struct mrc_remote *remote = qp->connection.remote;
	u32 own = mrc_qp_device(qp)->control.usable_ports;

	/* A peer that rules out every port of ours may just number them differently. */
	return (remote ? own & remote->usable_ports : 0) ?: own;
}

static void apply_denials(struct mrc_qp *qp)
{
	const struct mrc_ev_table *table = qp->flow.table;
	u32 ports = usable_ports(qp);

	lockdep_assert_held(&qp->lock);

	for (u16 i = 0; i < table->count; i++) {
		bool denied = table->evs[i].denied || !(ports & BIT(table->evs[i].port));

		if (denied)
			withdraw_doubt(qp, i);
		mrc_paths_deny(&qp->paths, i, denied);
	}
}

void mrc_connection_follow_ports(struct mrc_qp *qp)
{
	scoped_guard(spinlock_bh, &qp->lock)
		apply_denials(qp);
	cond_resched();
}

/* On failure the caller closes the connection. */
int mrc_connection_open(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	struct mrc_connection *connection = &qp->connection;
	struct mrc_device *device = mrc_qp_device(qp);
	const struct mrc_ev_table *table;
	struct mrc_profile *evs, *cc;
	int err;

	evs = mrc_profile_find_online(device, MRC_EV_PROFILE, attr->settings.ev_profile);
	cc = mrc_profile_find_online(device, MRC_CC_PROFILE, attr->settings.cc_profile);
	if (!evs || !cc)
		return -ENOENT;

	table = to_mrc_ev_profile(evs)->table;
	/* An outer IPv6 header needs an IPv6 source. */
	if (table->encapsulation != MRC_ENCAP_NONE && attr->has_peer && !attr->peer.ipv6)
		return -EAFNOSUPPORT;

	connection->ev_profile = to_mrc_ev_profile(evs);
	connection->cc_profile = to_mrc_cc_profile(cc);
	evs->users++;
	cc->users++;

	err = mrc_flow_init(&qp->flow, device, &attr->peer, table) ?:
	      mrc_paths_init(&qp->paths, table->count, table->min_active, get_random_u32()) ?:
	      (attr->has_peer ? mrc_remote_join(qp) : 0);
	if (err)
		return err;

	for (u16 i = 0; i < table->count; i++)
		mrc_paths_set_port(&qp->paths, i, table->evs[i].port);
	qp->flow.paths = &qp->paths;
	qp->flow.sockets = &qp->sockets;
	qp->flow.trimmable = !(attr->settings.caps & MRC_ABI_QP_PEER_LACKS_TRIM_NACK);
	qp->paths.health_changed = health_changed;
	mrc_connection_follow_ports(qp);
	return xa_insert(&device->control.qps, qp->ib.qp_num, qp, GFP_KERNEL);
}

/* The QP must be in a state in which the data path leaves its flow and paths alone. */
void mrc_connection_close(struct mrc_qp *qp)
{
	struct mrc_connection *connection = &qp->connection;

	lockdep_assert_held(&mrc_qp_device(qp)->control.lock);

	if (!connection->ev_profile)
		return;

	xa_erase(&mrc_qp_device(qp)->control.qps, qp->ib.qp_num);
	if (connection->remote)
		mrc_remote_leave(qp);
	for (u16 i = 0; i < qp->paths.count; i++)
		withdraw_doubt(qp, i);
	mrc_paths_destroy(&qp->paths);
	mrc_flow_destroy(&qp->flow);

	connection->ev_profile->base.users--;
	connection->cc_profile->base.users--;
	connection->ev_profile = NULL;
	connection->cc_profile = NULL;
}

/* Sets the part of @config that the profile decides. */
void mrc_connection_cc_config(const struct mrc_qp *qp, struct mrc_cc_config *config)
{
	config->ops = qp->connection.cc_profile->algorithm;
	if (config->ops == &mrc_cc_nscc)
		mrc_nscc_configure(config, &qp->connection.cc_profile->nscc);
}

static void follow_evs(struct mrc_qp *qp, const struct mrc_ev_table *table)
{
	spin_lock_bh(&qp->lock);
	qp->flow.table = table;
	for (u16 i = 0; i < table->count; i++) {
		if (table->evs[i].renewed) {
			mrc_route_forget(&qp->flow.routes[i]);
			mrc_paths_reset(&qp->paths, i);
			mrc_paths_set_port(&qp->paths, i, table->evs[i].port);
		}
	}
	apply_denials(qp);
	spin_unlock_bh(&qp->lock);
}

/* When this returns, no QP is looking at the profile's former table. */
void mrc_connections_follow_evs(struct mrc_device *device, const struct mrc_ev_profile *profile)
{
	unsigned long qpn;
	struct mrc_qp *qp;

	xa_for_each(&device->control.qps, qpn, qp) {
		if (qp->connection.ev_profile == profile)
			follow_evs(qp, profile->table);
		cond_resched();
	}
}

static void follow_cc(struct mrc_qp *qp)
{
	struct mrc_cc_config config;

	spin_lock_bh(&qp->lock);
	if (qp->state == IB_QPS_RTS) {
		config = qp->requester.cc.config;
		mrc_connection_cc_config(qp, &config);
		mrc_requester_reconfigure(&qp->requester, &config, ktime_get_ns());
	}
	spin_unlock_bh(&qp->lock);
}

void mrc_connections_follow_cc(struct mrc_device *device, const struct mrc_cc_profile *profile)
{
	unsigned long qpn;
	struct mrc_qp *qp;

	xa_for_each(&device->control.qps, qpn, qp) {
		if (qp->connection.cc_profile == profile)
			follow_cc(qp);
		cond_resched();
	}
}
