// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * State changes. The data path looks at the state before anything else, so each
 * half of a QP is set up, outside the lock, before the state that uses it, and
 * torn down after.
 */
#include "debug.h"
#include "qp.h"

/* A program learns of an error from the first failed send or receive, or else from an event. */
static const struct {
	enum ib_wc_status status;
	enum ib_wc_status receive_status;
	enum ib_event_type event;
} mrc_error_reports[] = {
	[MRC_QP_CAUSE_RETRIES_EXCEEDED].status = IB_WC_RETRY_EXC_ERR,
	[MRC_QP_CAUSE_MTU].status = IB_WC_RETRY_EXC_ERR,
	[MRC_QP_CAUSE_RNR_RETRIES_EXCEEDED].status = IB_WC_RNR_RETRY_EXC_ERR,
	[MRC_QP_CAUSE_REMOTE_INVALID_REQUEST].status = IB_WC_REM_INV_REQ_ERR,
	[MRC_QP_CAUSE_REMOTE_ACCESS].status = IB_WC_REM_ACCESS_ERR,
	[MRC_QP_CAUSE_REMOTE_OPERATION].status = IB_WC_REM_OP_ERR,
	[MRC_QP_CAUSE_BAD_RESPONSE].status = IB_WC_BAD_RESP_ERR,
	[MRC_QP_CAUSE_LOCAL_LENGTH].status = IB_WC_LOC_LEN_ERR,
	[MRC_QP_CAUSE_LOCAL_PROTECTION].status = IB_WC_LOC_PROT_ERR,
	[MRC_QP_CAUSE_LOCAL_OPERATION].status = IB_WC_LOC_QP_OP_ERR,
	[MRC_QP_CAUSE_RECEIVE_LENGTH].receive_status = IB_WC_LOC_LEN_ERR,
	[MRC_QP_CAUSE_RECEIVE_PROTECTION].receive_status = IB_WC_LOC_PROT_ERR,
	[MRC_QP_CAUSE_INVALID_REQUEST].event = IB_EVENT_QP_REQ_ERR,
	[MRC_QP_CAUSE_ACCESS].event = IB_EVENT_QP_ACCESS_ERR,
	[MRC_QP_CAUSE_NO_RECEIVE].event = IB_EVENT_QP_FATAL,
	[MRC_QP_CAUSE_CQ_OVERRUN].event = IB_EVENT_QP_FATAL,
};

/* Sets up all but the queues of a QP that is all zero. */
void mrc_qp_init(struct mrc_qp *qp, const struct mrc_qp_type *type)
{
	qp->type = type;
	mutex_init(&qp->modify_lock);
	spin_lock_init(&qp->lock);
	spin_lock_init(&qp->post_lock);
	rwlock_init(&qp->fill_lock);
	mrc_qp_attr_reset(&qp->attr);
	mrc_qp_paths_init(qp);
	mrc_held_init(&qp->held);
	mrc_sender_init(qp);
	mrc_replies_init(qp);
}

static void mrc_qp_call_handler(struct mrc_qp *qp, enum ib_event_type type)
{
	qp->ib.event_handler(&(struct ib_event){
		.device = qp->ib.device,
		.element.qp = &qp->ib,
		.event = type,
	}, qp->ib.qp_context);
}

/* A kernel client's handler may call any verb, so the worker calls it, with no lock held. */
void mrc_qp_raise_event(struct mrc_qp *qp, enum ib_event_type type)
{
	if (!qp->is_kernel) {
		mrc_qp_call_handler(qp, type);
	} else if (qp->ib.event_handler) {
		set_bit(type, &qp->pending_events);
		mrc_schedule_wake(qp);
	}
}

void mrc_qp_deliver_events(struct mrc_qp *qp)
{
	unsigned long events = READ_ONCE(qp->pending_events) ? xchg(&qp->pending_events, 0) : 0;
	unsigned int type;

	for_each_set_bit(type, &events, BITS_PER_LONG)
		mrc_qp_call_handler(qp, type);
}

/* Moves to the error state. */
void mrc_qp_fail(struct mrc_qp *qp, enum mrc_qp_cause error)
{
	bool entering = qp->state != IB_QPS_ERR;

	lockdep_assert_held(&qp->lock);

	if (entering) {
		mrc_batch_await_copies(qp);
		mrc_sharing_stop(qp);
		qp->state = IB_QPS_ERR;
		qp->error = error;
		if (error == MRC_QP_CAUSE_MTU)
			mrc_count(mrc_nic_port(qp->flow.nic, qp->attr.port), MRC_MTU_FAULTS);
		/* Any other error implies that the QP has a connection. */
		if (error != MRC_QP_CAUSE_REQUESTED && !qp->type->datagram)
			mrc_qp_device(qp)->events->qp_failed(qp);
	}
	if (mrc_error_reports[error].event)
		mrc_qp_raise_event(qp, mrc_error_reports[error].event);

	mrc_held_clear(&qp->held);
	if (qp->responses)
		mrc_held_clear(&qp->responses->held);
	/* The two queues may share a CQ, in which the completion with the cause must come first. */
	if (mrc_error_reports[error].receive_status)
		mrc_rq_flush(qp, mrc_error_reports[error].receive_status);
	mrc_sq_flush(qp, mrc_error_reports[error].status ?: IB_WC_WR_FLUSH_ERR);
	mrc_rq_flush(qp, IB_WC_WR_FLUSH_ERR);
	if (entering && qp->rq.srq)
		mrc_qp_raise_event(qp, IB_EVENT_QP_LAST_WQE_REACHED);
}

/* The least that any port's route to the peer allows. */
static unsigned int mrc_qp_route_mtu(struct mrc_qp *qp, bool learnt)
{
	const struct mrc_ev_table *table = qp->flow.table;
	unsigned int mtu = MRC_MOST_MTU;
	u32 seen = 0;

	mrc_qp_enter(qp);
	for (u16 ev = 0; ev < table->count; ev++) {
		if (!(seen & BIT(table->evs[ev].port)))
			mtu = min(mtu, mrc_flow_mtu(&qp->flow, ev, learnt));
		seen |= BIT(table->evs[ev].port);
	}
	mrc_qp_leave(qp, NULL);
	return mtu;
}

/* Any packet may take any port, so the smallest MTU rules. */
static int mrc_qp_fit_mtu(struct mrc_qp *qp, struct mrc_qp_attr *attr)
{
	unsigned int outer_size = mrc_encapsulation_size(qp->flow.table->encapsulation);
	struct mrc_nic *nic = &mrc_qp_device(qp)->nic;
	enum ib_mtu most = IB_MTU_4096;

	for (struct mrc_port *port = nic->ports; port < mrc_nic_ports_end(nic); port++)
		most = min(most, mrc_port_mtu(port, outer_size));

	if (attr->path_mtu > most && !qp->type->lowers_mtu)
		return mrc_refuse(qp->ib.device, EINVAL, "path_mtu: %d, but a port carries only %d",
				  ib_mtu_enum_to_int(attr->path_mtu), ib_mtu_enum_to_int(most));
	attr->path_mtu = min_not_zero(attr->path_mtu, most);
	attr->send_mtu = ib_mtu_enum_to_int(attr->path_mtu);
	if (!attr->has_peer)
		return 0;

	/*
	 * An RC peer takes smaller packets. An MRC peer must lower its own MTU alike, as it will
	 * for a route that is set up alike, but not for an ICMP message that only we have had.
	 */
	attr->send_mtu = min_t(u32, attr->send_mtu, mrc_qp_route_mtu(qp, qp->type->rc));
	if (!qp->type->rc)
		attr->path_mtu = ib_mtu_int_to_enum(attr->send_mtu);
	return 0;
}

static void mrc_qp_disconnect(struct mrc_qp *qp)
{
	mrc_sharing_close(qp);
	mrc_qp_paths_close(qp);
	mrc_held_stop(&qp->held);
	mrc_responder_destroy(&qp->responder);
	mrc_responses_destroy(qp);
}

static int mrc_qp_connect(struct mrc_qp *qp, struct mrc_qp_attr *attr)
{
	int err;

	if (qp->type->datagram)
		err = mrc_datagram_start(qp);
	else
		err = mrc_qp_paths_open(qp, attr) ?: mrc_owner_claim(qp, attr) ?:
		      mrc_qp_fit_mtu(qp, attr) ?: mrc_sharing_open(qp, attr) ?:
		      mrc_responses_start_sender(qp, attr) ?: mrc_receiver_start(qp, attr);
	if (err)
		mrc_qp_disconnect(qp);
	return err;
}

/* Moves to RESET from any state. Afterwards no timer or worker of the QP runs. */
void mrc_qp_reset(struct mrc_qp *qp)
{
	spin_lock_bh(&qp->lock);
	mrc_batch_await_copies(qp);
	mrc_sharing_stop(qp);
	qp->state = IB_QPS_RESET;
	qp->error = MRC_QP_CAUSE_NONE;
	mrc_qp_attr_reset(&qp->attr);
	if (qp->gsi)
		qp->attr.port = qp->ib.port;
	mrc_held_clear(&qp->held);
	mrc_sq_reset(&qp->sq);
	mrc_rq_reset(qp);
	spin_unlock_bh(&qp->lock);

	mrc_sender_quiesce(qp);
	mrc_replies_quiesce(qp);
	qp->pending_events = 0;
	mrc_requester_destroy(&qp->requester);
	scoped_guard(mrc_control, &mrc_qp_device(qp)->control)
		mrc_qp_disconnect(qp);
}

/*
 * Makes a valid move to INIT, RTR or RTS, and adopts @attr. Needs the control
 * lock, so that no change to a profile can miss the QP before its new state shows.
 */
int mrc_qp_move(struct mrc_qp *qp, enum ib_qp_state from, enum ib_qp_state to,
		struct mrc_qp_attr *attr)
{
	int err = 0;

	lockdep_assert_held(&mrc_qp_device(qp)->control.lock);

	if (from == IB_QPS_INIT && to == IB_QPS_RTR)
		err = mrc_qp_connect(qp, attr);
	else if (from == IB_QPS_RTR && to == IB_QPS_RTS && !qp->type->datagram)
		err = mrc_sender_start(qp, attr);
	if (err)
		return err;

	spin_lock_bh(&qp->lock);
	if (qp->state != from) {
		/* The move to RESET will free a requester that was just set up. */
		err = mrc_refuse(qp->ib.device, EINVAL, "qp_state: the QP has failed meanwhile");
	} else {
		qp->attr = *attr;
		qp->state = to;
		qp->responder.config.rnr_timer = attr->min_rnr_timer;
		if (to == IB_QPS_RTS && !qp->type->datagram)
			qp->requester.config.retry = qp->type->retry_policy(attr);
	}
	spin_unlock_bh(&qp->lock);
	return err;
}
