// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * State changes. The data path looks at the state before anything else, so each
 * half of a QP is set up outside the lock before the state that uses it, and
 * torn down after.
 */
#include "context.h"
#include "control/netlink.h"
#include "qp.h"

/* A failure is told by the first failed send or, if the responder failed, by an event. */
static const struct {
	enum ib_wc_status status;
	enum ib_event_type event;
} reports[] = {
	[MRC_QP_CAUSE_RETRIES_EXCEEDED].status = IB_WC_RETRY_EXC_ERR,
	[MRC_QP_CAUSE_REMOTE_INVALID_REQUEST].status = IB_WC_REM_INV_REQ_ERR,
	[MRC_QP_CAUSE_REMOTE_ACCESS].status = IB_WC_REM_ACCESS_ERR,
	[MRC_QP_CAUSE_REMOTE_OPERATION].status = IB_WC_REM_OP_ERR,
	[MRC_QP_CAUSE_LOCAL_LENGTH].status = IB_WC_LOC_LEN_ERR,
	[MRC_QP_CAUSE_LOCAL_PROTECTION].status = IB_WC_LOC_PROT_ERR,
	[MRC_QP_CAUSE_LOCAL_OPERATION].status = IB_WC_LOC_QP_OP_ERR,
	[MRC_QP_CAUSE_INVALID_REQUEST].event = IB_EVENT_QP_REQ_ERR,
	[MRC_QP_CAUSE_ACCESS].event = IB_EVENT_QP_ACCESS_ERR,
	[MRC_QP_CAUSE_NO_RECEIVE].event = IB_EVENT_QP_FATAL,
	[MRC_QP_CAUSE_CQ_OVERRUN].event = IB_EVENT_QP_FATAL,
};

/* Moves to the error state. */
void mrc_qp_fail(struct mrc_qp *qp, enum mrc_qp_cause cause)
{
	lockdep_assert_held(&qp->lock);

	if (qp->state != IB_QPS_ERR) {
		qp->state = IB_QPS_ERR;
		qp->cause = cause;
		/* Only a connected QP can fail unasked. */
		if (cause != MRC_QP_CAUSE_REQUESTED)
			mrc_notify_qp_failure(qp);
	}
	if (reports[cause].event)
		qp->ib.event_handler(&(struct ib_event){
			.device = qp->ib.device,
			.element.qp = &qp->ib,
			.event = reports[cause].event,
		}, qp->ib.qp_context);

	mrc_held_clear(&qp->held);
	mrc_sq_flush(qp, reports[cause].status ?: IB_WC_WR_FLUSH_ERR);
	mrc_receiver_flush(qp);
}

static void disconnect(struct mrc_qp *qp)
{
	mrc_connection_close(qp);
	mrc_sockets_close(&qp->sockets);
	mrc_owner_release(qp);
	mrc_responder_destroy(&qp->responder);
}

static int connect(struct mrc_qp *qp, const struct mrc_qp_change *change, struct mrc_qp_attr *attr)
{
	struct mrc_device *device = change->device;
	int err = mrc_connection_open(qp, attr) ?: mrc_owner_claim(qp, attr) ?:
		  mrc_sockets_open(&qp->sockets, device->net, device->ib.phys_port_cnt,
				   attr->peer.ipv6) ?:
		  mrc_qp_attr_settle_mtu(attr, change,
					 mrc_encapsulation_size(qp->flow.table->encapsulation)) ?:
		  mrc_receiver_start(qp, attr);

	if (err)
		disconnect(qp);
	return err;
}

/* Moves to RESET from any state. */
void mrc_qp_stop(struct mrc_qp *qp)
{
	spin_lock_bh(&qp->lock);
	qp->state = IB_QPS_RESET;
	qp->cause = MRC_QP_CAUSE_NONE;
	mrc_qp_attr_reset(&qp->attr, qp->ib.qp_type);
	mrc_held_clear(&qp->held);
	mrc_sq_reset(&qp->sq);
	mrc_ring_consume(&qp->rq, mrc_ring_posted(&qp->rq));
	mrc_ring_decline_doorbell(&qp->rq);
	spin_unlock_bh(&qp->lock);

	mrc_sender_quiesce(qp);
	mrc_receiver_quiesce(qp);
	mrc_requester_destroy(&qp->requester);
	scoped_guard(mutex, &mrc_qp_device(qp)->control.lock)
		disconnect(qp);
}

static int commit(struct mrc_qp *qp, const struct mrc_qp_change *change,
		  const struct mrc_qp_attr *attr)
{
	if (change->to == IB_QPS_ERR) {
		mrc_qp_fail(qp, MRC_QP_CAUSE_REQUESTED);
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

static int apply(struct mrc_qp *qp, const struct mrc_qp_change *change, struct mrc_qp_attr *attr)
{
	int err;

	if (change->to == IB_QPS_RESET) {
		mrc_qp_stop(qp);
		return 0;
	}

	/* Held until the new state shows, so that no change to a profile misses the QP. */
	guard(mutex)(&change->device->control.lock);

	err = mrc_connection_check_profiles(change->device, &change->driver);
	if (err)
		return err;
	if (change->from == IB_QPS_INIT && change->to == IB_QPS_RTR)
		err = connect(qp, change, attr);
	else if (change->from == IB_QPS_RTR && change->to == IB_QPS_RTS)
		err = mrc_sender_start(qp, attr);
	if (err)
		return err;

	spin_lock_bh(&qp->lock);
	err = commit(qp, change, attr);
	spin_unlock_bh(&qp->lock);
	return err;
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
