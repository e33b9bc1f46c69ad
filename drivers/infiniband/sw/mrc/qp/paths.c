// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Builds a QP's EVs, routes and sockets from its profiles, and follows changes to those. */
#include "control/ev_health.h"
#include "qp.h"
#include "trace.h"

static void mrc_qp_assume_bad(struct mrc_qp *qp, u16 ev, bool bad)
{
	mrc_ev_health_assume_bad(&mrc_qp_device(qp)->control, qp->connection.ev_profile, ev, bad);
}

static void mrc_qp_health_changed(struct mrc_paths *paths, u16 ev, bool bad)
{
	struct mrc_qp *qp = container_of(paths, struct mrc_qp, paths);

	trace_mrc_ev_state(qp->ib.qp_num, ev, bad);
	mrc_qp_assume_bad(qp, ev, bad);
}

static void mrc_qp_found_too_small(struct mrc_paths *paths, u16 ev)
{
	struct mrc_qp *qp = container_of(paths, struct mrc_qp, paths);

	mrc_count(mrc_nic_port(qp->flow.nic, paths->evs[ev].port), MRC_MTU_FAULTS);
}

/* A QP that stops using an EV no longer counts among those that assume it bad. */
static void mrc_qp_stop_judging(struct mrc_qp *qp, u16 ev)
{
	if (qp->paths.evs[ev].state == MRC_EV_ASSUMED_BAD)
		mrc_qp_assume_bad(qp, ev, false);
}

static void mrc_qp_apply_denials(struct mrc_qp *qp)
{
	u32 ports = mrc_connection_usable_ports(&mrc_qp_device(qp)->control, &qp->connection);
	u32 reachable = mrc_peer_ports(&qp->flow.peer);
	const struct mrc_ev_table *table = qp->flow.table;

	lockdep_assert_held(&qp->lock);

	ports = ports & reachable ?: ports;
	for (u16 i = 0; i < table->count; i++) {
		bool denied = table->evs[i].denied || !(ports & BIT(table->evs[i].port));

		if (denied)
			mrc_qp_stop_judging(qp, i);
		mrc_paths_deny(&qp->paths, i, denied);
	}
}

static void mrc_qp_ports_changed(struct mrc_connection *connection)
{
	struct mrc_qp *qp = mrc_connection_qp(connection);

	scoped_guard(spinlock_bh, &qp->lock)
		mrc_qp_apply_denials(qp);
}

static void mrc_qp_evs_changed(struct mrc_connection *connection)
{
	const struct mrc_ev_table *table = connection->ev_profile->table;
	struct mrc_qp *qp = mrc_connection_qp(connection);

	spin_lock_bh(&qp->lock);
	qp->flow.table = table;
	for (u16 i = 0; i < table->count; i++) {
		if (!table->evs[i].changed)
			continue;
		mrc_route_forget(&qp->flow.routes[i]);
		mrc_paths_reset(&qp->paths, i);
		mrc_paths_set_port(&qp->paths, i, table->evs[i].port);
	}
	mrc_qp_apply_denials(qp);
	spin_unlock_bh(&qp->lock);
}

static void mrc_qp_restart_cc(struct mrc_qp *qp, struct mrc_requester *requester)
{
	struct mrc_cc_config config = requester->cc.config;

	mrc_cc_profile_configure(qp->connection.cc_profile, &config);
	mrc_requester_reconfigure(requester, &config, ktime_get_ns());
}

static void mrc_qp_cc_changed(struct mrc_connection *connection)
{
	struct mrc_qp *qp = mrc_connection_qp(connection);

	spin_lock_bh(&qp->lock);
	qp->flow_control = mrc_cc_profile_has_flow_control(connection->cc_profile);
	if (qp->state == IB_QPS_RTS)
		mrc_qp_restart_cc(qp, &qp->requester);
	if (mrc_qp_is_connected(qp) && qp->responses)
		mrc_qp_restart_cc(qp, &qp->responses->sender);
	spin_unlock_bh(&qp->lock);
}

static bool mrc_qp_send_endpoint(struct mrc_connection *connection, const struct mrc_remote *remote,
				 const struct mrc_packet *packet)
{
	struct mrc_qp *qp = mrc_connection_qp(connection);
	struct sk_buff_head batch;
	bool usable;

	__skb_queue_head_init(&batch);
	mrc_qp_enter(qp);
	usable = mrc_qp_is_connected(qp) && connection->remote == remote && qp->paths.active;
	if (usable)
		mrc_transmit_control(&batch, &qp->flow, mrc_paths_pick(&qp->paths), packet, 0);
	mrc_qp_leave(qp, &batch);
	return usable;
}

/* A kernel client would otherwise hold up the device's removal until its requests time out. */
static void mrc_qp_netdev_lost(struct mrc_connection *connection)
{
	struct mrc_qp *qp = mrc_connection_qp(connection);

	spin_lock_bh(&qp->lock);
	if (qp->is_kernel && mrc_qp_is_connected(qp))
		mrc_qp_fail(qp, MRC_QP_CAUSE_RETRIES_EXCEEDED);
	spin_unlock_bh(&qp->lock);
}

static const struct mrc_connection_ops mrc_qp_connection_ops = {
	.evs_changed = mrc_qp_evs_changed,
	.cc_changed = mrc_qp_cc_changed,
	.ports_changed = mrc_qp_ports_changed,
	.netdev_lost = mrc_qp_netdev_lost,
	.send = mrc_qp_send_endpoint,
};

void mrc_qp_paths_init(struct mrc_qp *qp)
{
	qp->connection.ops = &mrc_qp_connection_ops;
}

/* Needs the control lock. On failure the caller closes the paths. */
int mrc_qp_paths_open(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	struct mrc_device *device = mrc_qp_device(qp);
	struct mrc_nic *nic = &device->nic;
	const struct mrc_ev_table *table;
	int err;

	err = mrc_connection_open(&device->control, &qp->connection, qp->ib.qp_num,
				  attr->settings.ev_profile, attr->settings.cc_profile,
				  attr->has_peer ? &attr->peer : NULL);
	if (err)
		return err;

	table = qp->connection.ev_profile->table;
	err = mrc_flow_init(&qp->flow, nic, &attr->peer, table) ?:
	      mrc_paths_init(&qp->paths, table->count, table->min_active, get_random_u32()) ?:
	      mrc_flow_open_sockets(&qp->flow, &qp->sockets);
	if (err)
		return err;

	for (u16 i = 0; i < table->count; i++)
		mrc_paths_set_port(&qp->paths, i, table->evs[i].port);
	if (qp->is_kernel)
		mrc_sockets_use_reserves(&qp->sockets);
	qp->paths.health_changed = mrc_qp_health_changed;
	qp->paths.found_too_small = mrc_qp_found_too_small;
	qp->flow_control = mrc_cc_profile_has_flow_control(qp->connection.cc_profile);
	qp->flow.paths = &qp->paths;
	WRITE_ONCE(qp->net_cookie, attr->peer.scope.net_cookie);
	qp->flow.trimmable = !(attr->settings.caps & MRC_ABI_QP_PEER_LACKS_TRIM_NACK);
	mrc_qp_ports_changed(&qp->connection);
	return 0;
}

/* Needs the control lock. The QP is in RESET or INIT, so the data path leaves all this alone. */
void mrc_qp_paths_close(struct mrc_qp *qp)
{
	for (u16 i = 0; i < qp->paths.count; i++)
		mrc_qp_stop_judging(qp, i);
	mrc_paths_destroy(&qp->paths);
	mrc_flow_destroy(&qp->flow);
	/* After the routes, whose namespace they may be keeping alive. */
	mrc_sockets_close(&qp->sockets);
	mrc_connection_close(&mrc_qp_device(qp)->control, &qp->connection);
}
