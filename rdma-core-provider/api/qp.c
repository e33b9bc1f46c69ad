// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating and destroying a QP, and posting to it. Its attributes are in qp_attr.c. */
#include "qp.h"

#include <stdlib.h>

#include "cq.h"
#include "fail.h"
#include "verbs/post.h"

static int check_init_attr(const struct mrc_context *mrc_ctx, const struct mrc_qp_init_attr *attr)
{
	if (!mrc_ctx || !attr || !attr->pd || !attr->send_cq || !attr->recv_cq)
		return EINVAL;
	if (attr->pd->context != mrc_ctx->verbs || attr->send_cq->context != mrc_ctx ||
	    attr->recv_cq->context != mrc_ctx)
		return EINVAL;
	if (!check_comp_mask(attr->protocol_version, MRC_PROTOCOL_VERSION_1))
		return EINVAL;
	if (!check_comp_mask(attr->send_ops_flags, MRC_SEND_OPS))
		return EOPNOTSUPP;
	return 0;
}

static int create_driver_qp(struct mrc_qp *qp, struct mrc_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex verbs_attr = {
		.qp_context = attr->qp_context,
		.send_cq = &attr->send_cq->base.verbs.cq,
		.recv_cq = &attr->recv_cq->base.verbs.cq,
		.cap = attr->cap,
		.qp_type = IBV_QPT_DRIVER,
		.sq_sig_all = attr->sq_sig_all,
		.pd = attr->pd,
	};

	return mrc_base_qp_create(&qp->base, &verbs_attr, qp->context->event_fd, &qp->settings);
}

struct mrc_qp *mrc_create_qp(struct mrc_context *mrc_ctx, struct mrc_qp_init_attr *init_attr)
{
	int err = check_init_attr(mrc_ctx, init_attr);
	struct mrc_qp *qp;

	if (err)
		return fail_null(err);

	qp = calloc(1, sizeof(*qp));
	if (!qp)
		return NULL;

	qp->context = mrc_ctx;
	err = create_driver_qp(qp, init_attr);
	if (err) {
		free(qp);
		return fail_null(err);
	}

	init_attr->cap = qp->base.cap;
	qp->init_attr = *init_attr;
	qp->base.no_destination = true;
	pthread_mutex_init(&qp->lock, NULL);
	mrc_ctx->children++;
	return qp;
}

int mrc_destroy_qp(struct mrc_qp *qp)
{
	int err = qp ? mrc_base_qp_destroy(&qp->base) : EINVAL;

	if (err)
		return fail_errno(err);

	mrc_hint_attach(&qp->hint, NULL);
	pthread_mutex_destroy(&qp->lock);
	qp->context->children--;
	free(qp);
	return 0;
}

int mrc_get_qpn(struct mrc_qp *qp, uint32_t *qpn)
{
	if (!qp || !qpn)
		return fail_minus_one(EINVAL);

	*qpn = qp->base.verbs.qp.qp_num;
	return 0;
}

int mrc_post_send(struct mrc_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	struct ibv_send_wr *unused;

	if (!bad_wr)
		bad_wr = &unused;
	if (likely(qp))
		return mrc_verbs_post_send(&qp->base.verbs.qp, wr, bad_wr);

	*bad_wr = wr;
	return fail_errno(EINVAL);
}

int mrc_post_recv(struct mrc_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct ibv_recv_wr *unused;

	if (!bad_wr)
		bad_wr = &unused;
	if (likely(qp))
		return mrc_verbs_post_recv(&qp->base.verbs.qp, wr, bad_wr);

	*bad_wr = wr;
	return fail_errno(EINVAL);
}
