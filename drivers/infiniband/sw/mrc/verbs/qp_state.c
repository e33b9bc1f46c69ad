// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * State changes. The data path looks at the state before anything else, so each
 * half of a QP is set up outside the lock before the state that uses it, and
 * torn down after.
 */
#include "context.h"
#include "qp.h"

/* @culprit, if it is outstanding, completes with @status; all else is flushed. */
void mrc_qp_fail(struct mrc_qp *qp, u32 culprit, enum ib_wc_status status)
{
	lockdep_assert_held(&qp->lock);

	qp->state = IB_QPS_ERR;
	mrc_receiver_drop_held(qp);
	mrc_sq_flush(qp, culprit, status);
	mrc_receiver_flush(qp);
}

/* For failures that no work request of this QP can report. */
void mrc_qp_fail_with_event(struct mrc_qp *qp, enum ib_event_type type)
{
	struct ib_event event = { .device = qp->ib.device, .element.qp = &qp->ib, .event = type };

	qp->ib.event_handler(&event, qp->ib.qp_context);
	mrc_qp_fail(qp, 0, IB_WC_WR_FLUSH_ERR);
}

static void disconnect(struct mrc_qp *qp)
{
	mrc_responder_destroy(&qp->responder);
	mrc_paths_destroy(&qp->paths);
	mrc_flow_destroy(&qp->flow);
}

static int connect(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	struct mrc_device *device = mrc_qp_device(qp);
	const struct mrc_ev_table *table = device->default_evs;
	int err;

	err = mrc_flow_init(&qp->flow, device, &attr->peer, table) ?:
	      mrc_paths_init(&qp->paths, table->count, table->min_active, get_random_u32()) ?:
	      mrc_receiver_start(qp, attr);
	if (err) {
		disconnect(qp);
		return err;
	}
	qp->flow.trimmable = !(attr->settings.caps & MRC_ABI_QP_PEER_LACKS_TRIM_NACK);
	return 0;
}

/* Moves to RESET from any state. */
void mrc_qp_stop(struct mrc_qp *qp)
{
	spin_lock_bh(&qp->lock);
	qp->state = IB_QPS_RESET;
	mrc_qp_attr_reset(&qp->attr);
	mrc_receiver_drop_held(qp);
	mrc_sq_reset(&qp->sq);
	mrc_ring_consume(&qp->rq, mrc_ring_posted(&qp->rq));
	mrc_ring_set_flag(&qp->rq, MRC_ABI_RING_DOORBELL, false);
	spin_unlock_bh(&qp->lock);

	mrc_sender_quiesce(qp);
	mrc_requester_destroy(&qp->requester);
	disconnect(qp);
}

static int commit(struct mrc_qp *qp, const struct mrc_qp_change *change,
		  const struct mrc_qp_attr *attr)
{
	guard(spinlock_bh)(&qp->lock);

	if (change->to == IB_QPS_ERR) {
		mrc_qp_fail(qp, 0, IB_WC_WR_FLUSH_ERR);
		return 0;
	}
	/* It has failed meanwhile. RESET will free a requester that was just set up. */
	if (qp->state != change->from)
		return -EINVAL;

	qp->attr = *attr;
	qp->state = change->to;
	if (change->to == IB_QPS_RTS)
		qp->requester.config.retry = mrc_qp_attr_retry(attr, change->type);
	return 0;
}

static int apply(struct mrc_qp *qp, const struct mrc_qp_change *change,
		 const struct mrc_qp_attr *attr)
{
	int err = 0;

	if (change->to == IB_QPS_RESET) {
		mrc_qp_stop(qp);
		return 0;
	}
	if (change->from == IB_QPS_INIT && change->to == IB_QPS_RTR)
		err = connect(qp, attr);
	else if (change->from == IB_QPS_RTR && change->to == IB_QPS_RTS)
		err = mrc_sender_start(qp, attr);
	return err ?: commit(qp, change, attr);
}

int mrc_modify_qp(struct ib_qp *ib, struct ib_qp_attr *verbs, int mask, struct ib_udata *udata)
{
	struct mrc_qp *qp = to_mrc_qp(ib);
	struct mrc_qp_change change = {
		.device = mrc_qp_device(qp),
		.type = ib->qp_type,
		.verbs = verbs,
		.verbs_mask = mask,
	};
	struct mrc_abi_modify_qp_resp response;
	struct mrc_qp_attr attr;
	int err;

	err = mrc_udata_read(udata, &change.driver, sizeof(change.driver));
	if (err)
		return err;

	guard(mutex)(&qp->modify_lock);

	scoped_guard(spinlock_bh, &qp->lock) {
		change.from = qp->state;
		attr = qp->attr;
	}
	change.to = mask & IB_QP_STATE ? verbs->qp_state : change.from;
	if ((mask & IB_QP_CUR_STATE) && verbs->cur_qp_state != change.from)
		return -EINVAL;
	err = mrc_qp_attr_change(&attr, &change);
	if (err)
		return err;

	/* Answering first means that a bad buffer cannot fail a change already made. */
	response.settings = attr.settings;
	err = mrc_udata_respond(udata, &response, sizeof(response)) ?: apply(qp, &change, &attr);
	if (!err && change.to == IB_QPS_RESET)
		ib->port = attr.port;
	return err;
}
