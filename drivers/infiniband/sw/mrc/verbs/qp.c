// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "qp_types.h"
#include "verbs.h"

/* NULL if the caller cannot have a QP of this type. */
static const struct mrc_qp_type *mrc_qp_type_for(enum ib_qp_type type, bool is_kernel)
{
	switch (type) {
	case IB_QPT_RC:
		return &mrc_rc_qp_type;
	case IB_QPT_DRIVER:
		return is_kernel ? NULL : &mrc_driver_qp_type;
	case IB_QPT_UD:
		return &mrc_ud_qp_type;
	case IB_QPT_GSI:
		return is_kernel ? &mrc_ud_qp_type : NULL;
	default:
		return NULL;
	}
}

static int mrc_qp_check_init_attr(struct ib_device *ib, const struct ib_qp_init_attr *init)
{
	const struct ib_qp_cap *cap = &init->cap;

	if (init->create_flags)
		return mrc_refuse(ib, EOPNOTSUPP, "create_flags: %#x are not supported",
				  init->create_flags);
	if (init->rwq_ind_tbl)
		return mrc_refuse(ib, EOPNOTSUPP, "rwq_ind_tbl is not supported");
	if (init->srq && init->qp_type == IB_QPT_DRIVER)
		return mrc_refuse(ib, EOPNOTSUPP, "srq: an MRC QP can have none");
	if (!init->send_cq || !init->recv_cq)
		return mrc_refuse(ib, EINVAL, "send_cq and recv_cq are both needed");
	if (to_mrc_cq(init->send_cq)->ev_cq || to_mrc_cq(init->recv_cq)->ev_cq)
		return mrc_refuse(ib, EINVAL, "send_cq or recv_cq is a CQ of EV events");

	return mrc_check_range(ib, cap->max_send_wr, 0, MRC_MAX_WR) ?:
	       mrc_check_range(ib, cap->max_recv_wr, 0, MRC_MAX_WR) ?:
	       mrc_check_range(ib, cap->max_send_sge, 0, MRC_MAX_SGE) ?:
	       mrc_check_range(ib, cap->max_recv_sge, 0, MRC_MAX_SGE) ?:
	       mrc_check_range(ib, cap->max_inline_data, 0, MRC_MAX_INLINE);
}

static void mrc_qp_free(struct mrc_qp *qp)
{
	mrc_ring_destroy(&qp->rq.ring);
	mrc_sq_destroy(&qp->sq);
	kfree(qp->gsi);
	if (qp->ib.qp_type != IB_QPT_GSI)
		mrc_object_uncharge(qp->ib.device, MRC_OBJECT_QP);
}

int mrc_create_qp(struct ib_qp *ib, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	const struct mrc_qp_type *type = mrc_qp_type_for(init->qp_type, !udata);
	struct ib_ucontext *context = mrc_udata_context(udata);
	bool is_gsi = init->qp_type == IB_QPT_GSI;
	struct mrc_abi_create_qp_resp response;
	struct mrc_qp *qp = to_mrc_qp(ib);
	int err;

	if (!type)
		return mrc_refuse(ib->device, EOPNOTSUPP, "qp_type: %d is not supported",
				  init->qp_type);

	/* With an SRQ, verbs says that these are ignored. */
	if (init->srq) {
		init->cap.max_recv_wr = 0;
		init->cap.max_recv_sge = 0;
		qp->rq.srq = to_mrc_srq(init->srq);
	}
	err = mrc_qp_check_init_attr(ib->device, init) ?:
	      mrc_udata_read(ib->device, udata, NULL, 0) ?:
	      (is_gsi ? 0 : mrc_object_charge(ib->device, MRC_OBJECT_QP));
	if (err)
		return err;

	if (udata)
		mrc_owner_note_user(qp);
	mrc_qp_init(qp, type);
	qp->is_kernel = !udata;
	qp->schedule.lenders = context ? to_mrc_context(context)->lenders : NULL;
	qp->cap = init->cap;
	qp->sq.signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	response.settings = qp->attr.settings;

	err = mrc_sq_init(qp, context, &response.sq) ?: mrc_rq_init(qp, context, &response.rq) ?:
	      mrc_udata_respond(udata, &response, sizeof(response)) ?:
	      (is_gsi ? mrc_gsi_publish(qp) : mrc_qp_table_insert(qp));
	if (err) {
		mrc_qp_free(qp);
		return err;
	}

	init->cap = qp->cap;
	if (is_gsi)
		ib->qp_num = MRC_GSI_QPN;
	/* The core checks an address vector's port against this. MRC programs may not set it. */
	ib->port = qp->attr.port;
	return 0;
}

/*
 * The core calls no other verb on the QP from here on. In RESET nothing arms its
 * timer, queues its work or touches its rings. That leaves CPUs that found it
 * earlier: they hold a reference or, for QP1, are under RCU.
 */
int mrc_destroy_qp(struct ib_qp *ib, struct ib_udata *udata)
{
	struct mrc_qp *qp = to_mrc_qp(ib);

	mrc_qp_reset(qp);
	if (qp->gsi) {
		mrc_gsi_unpublish(qp);
		synchronize_rcu_expedited();
	} else {
		mrc_qp_table_remove(qp);
	}
	mrc_qp_free(qp);
	return 0;
}

static void mrc_qp_attr_report(const struct mrc_qp_attr *attr, struct ib_qp_attr *verbs)
{
	*verbs = (struct ib_qp_attr){
		.path_mtu = attr->path_mtu,
		.qkey = attr->qkey,
		.rq_psn = attr->rq_psn,
		.sq_psn = attr->sq_psn,
		.dest_qp_num = attr->dest_qpn,
		.qp_access_flags = attr->access,
		.ah_attr = attr->address,
		.max_rd_atomic = attr->max_rd_atomic,
		.max_dest_rd_atomic = attr->max_dest_rd_atomic,
		.min_rnr_timer = attr->min_rnr_timer,
		.port_num = attr->port,
		.timeout = attr->timeout,
		.retry_cnt = attr->retry_cnt,
		.rnr_retry = attr->rnr_retry,
	};
}

/* "rdma resource" can call this during mrc_destroy_qp(), so it follows no pointer. */
int mrc_query_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_qp_init_attr *init)
{
	struct mrc_qp *qp = to_mrc_qp(ib);

	spin_lock_bh(&qp->lock);
	mrc_qp_attr_report(&qp->attr, attr);
	attr->qp_state = qp->state;
	spin_unlock_bh(&qp->lock);
	attr->cur_qp_state = attr->qp_state;
	attr->cap = qp->cap;

	*init = (struct ib_qp_init_attr){
		.event_handler = ib->event_handler,
		.qp_context = ib->qp_context,
		.send_cq = ib->send_cq,
		.recv_cq = ib->recv_cq,
		.srq = ib->srq,
		.cap = qp->cap,
		.sq_sig_type = qp->sq.signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ib->qp_type,
	};
	return 0;
}
