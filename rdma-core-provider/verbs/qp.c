// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, changing and destroying queue pairs. */
#include "qp.h"

#include <stdlib.h>

#include <rdma/ib_user_ioctl_cmds.h>

#include "ah.h"
#include "fail.h"
#include "post.h"

#define PSN_MASK 0xffffff

/* ibv_cmd_create_qp() cannot send the QP's asynchronous events to @event_fd. */
static int create_in_kernel(struct mrc_base_qp *qp, const struct ibv_qp_init_attr_ex *attr,
			    int event_fd, struct mrc_abi_create_qp_resp *resp)
{
	DECLARE_COMMAND_BUFFER(cmd, UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE, 13);
	struct ibv_qp *ibqp = &qp->verbs.qp;
	struct ib_uverbs_attr *handle;
	int err;

	handle = fill_attr_out_obj(cmd, UVERBS_ATTR_CREATE_QP_HANDLE);
	fill_attr_in_uint64(cmd, UVERBS_ATTR_CREATE_QP_USER_HANDLE, (uintptr_t)ibqp);
	fill_attr_const_in(cmd, UVERBS_ATTR_CREATE_QP_TYPE, attr->qp_type);
	fill_attr_in_obj(cmd, UVERBS_ATTR_CREATE_QP_PD_HANDLE, attr->pd->handle);
	fill_attr_in_obj(cmd, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE, attr->send_cq->handle);
	fill_attr_in_obj(cmd, UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE, attr->recv_cq->handle);
	if (attr->srq)
		fill_attr_in_obj(cmd, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE, attr->srq->handle);
	fill_attr_in_ptr(cmd, UVERBS_ATTR_CREATE_QP_CAP, &attr->cap);
	if (attr->sq_sig_all)
		fill_attr_in_uint32(cmd, UVERBS_ATTR_CREATE_QP_FLAGS,
				    IB_UVERBS_QP_CREATE_SQ_SIG_ALL);
	fill_attr_in_fd(cmd, UVERBS_ATTR_CREATE_QP_EVENT_FD, event_fd);
	fill_attr_out_ptr(cmd, UVERBS_ATTR_CREATE_QP_RESP_CAP, &qp->cap);
	fill_attr_out_ptr(cmd, UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, &ibqp->qp_num);
	fill_attr_out_ptr(cmd, UVERBS_ATTR_UHW_OUT, resp);
	err = execute_ioctl(attr->pd->context, cmd);
	if (err)
		return err;

	ibqp->handle = read_attr_obj(UVERBS_ATTR_CREATE_QP_HANDLE, handle);
	ibqp->context = attr->pd->context;
	ibqp->qp_context = attr->qp_context;
	ibqp->pd = attr->pd;
	ibqp->send_cq = attr->send_cq;
	ibqp->recv_cq = attr->recv_cq;
	ibqp->srq = attr->srq;
	ibqp->qp_type = attr->qp_type;
	ibqp->state = IBV_QPS_RESET;
	pthread_mutex_init(&ibqp->mutex, NULL);
	pthread_cond_init(&ibqp->cond, NULL);
	return 0;
}

int mrc_base_qp_create(struct mrc_base_qp *qp, struct ibv_qp_init_attr_ex *attr, int event_fd,
		       struct mrc_abi_qp_settings *settings)
{
	struct ibv_context *context = attr->pd->context;
	struct mrc_abi_create_qp_resp resp = {};
	int err;

	/* Handles are per context: a foreign one could match an unrelated CQ here. */
	if (!attr->send_cq || attr->send_cq->context != context || !attr->recv_cq ||
	    attr->recv_cq->context != context || (attr->srq && attr->srq->context != context))
		return EINVAL;

	err = create_in_kernel(qp, attr, event_fd, &resp);
	if (err)
		return err;
	err = mrc_ring_map(&qp->sq, context->cmd_fd, &resp.sq);
	if (err)
		goto destroy;
	err = mrc_ring_map(&qp->rq, context->cmd_fd, &resp.rq);
	if (err)
		goto unmap_sq;

	qp->state = IBV_QPS_RESET;
	attr->cap = qp->cap;
	if (settings)
		*settings = resp.settings;
	return 0;

unmap_sq:
	mrc_ring_unmap(&qp->sq);
destroy:
	ibv_cmd_destroy_qp(&qp->verbs.qp);
	return err;
}

int mrc_base_qp_destroy(struct mrc_base_qp *qp)
{
	int err = ibv_cmd_destroy_qp(&qp->verbs.qp);

	if (err)
		return err;

	mrc_ring_unmap(&qp->rq);
	mrc_ring_unmap(&qp->sq);
	return 0;
}

static int modify_with_settings(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
				const struct mrc_abi_modify_qp *change,
				struct mrc_abi_qp_settings *settings)
{
	struct {
		struct ibv_modify_qp_ex core;
		struct mrc_abi_modify_qp driver;
	} cmd = { .driver = *change };
	struct {
		struct ib_uverbs_ex_modify_qp_resp core;
		struct mrc_abi_modify_qp_resp driver;
	} resp = {};
	int err;

	err = ibv_cmd_modify_qp_ex(ibqp, attr, mask, &cmd.core, sizeof(cmd), &resp.core,
				   sizeof(resp));
	if (!err)
		*settings = resp.driver.settings;
	return err;
}

static int modify_with_address(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask)
{
	struct mrc_abi_modify_qp change = {};
	struct mrc_abi_qp_settings unused;

	mrc_hide_destination(&attr->ah_attr, change.dgid);
	return modify_with_settings(ibqp, attr, mask, &change, &unused);
}

int mrc_base_qp_modify(struct mrc_base_qp *qp, const struct ibv_qp_attr *attr, int mask,
		       const struct mrc_abi_modify_qp *change, struct mrc_abi_qp_settings *settings)
{
	struct ibv_qp *ibqp = &qp->verbs.qp;
	struct ibv_qp_attr wanted = *attr;
	struct ibv_modify_qp cmd = {};
	int err;

	/* The RDMA core would mask the PSNs too, but logs a warning each time. */
	wanted.rq_psn &= PSN_MASK;
	wanted.sq_psn &= PSN_MASK;

	if (change)
		err = modify_with_settings(ibqp, &wanted, mask, change, settings);
	else if (mask & IBV_QP_AV)
		err = modify_with_address(ibqp, &wanted, mask);
	else
		err = ibv_cmd_modify_qp(ibqp, &wanted, mask, &cmd, sizeof(cmd));
	if (!err && mask & IBV_QP_STATE)
		qp->state = attr->qp_state;
	return err;
}

bool mrc_base_qp_in_error(struct mrc_base_qp *qp)
{
	struct ibv_qp_init_attr init_attr;
	struct ibv_qp_attr attr;

	if (mrc_verbs_query_qp(&qp->verbs.qp, &attr, IBV_QP_STATE, &init_attr))
		return false;
	return attr.qp_state == IBV_QPS_ERR;
}

static int check_create_attr(const struct ibv_context *context,
			     const struct ibv_qp_init_attr_ex *attr)
{
	const uint32_t known = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS |
			       IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	bool is_ud = attr->qp_type == IBV_QPT_UD;
	uint32_t given = attr->comp_mask;

	if ((!is_ud && attr->qp_type != IBV_QPT_RC) || !check_comp_mask(given, known))
		return EOPNOTSUPP;
	if (given & IBV_QP_INIT_ATTR_CREATE_FLAGS && attr->create_flags)
		return EOPNOTSUPP;
	if (given & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS &&
	    !check_comp_mask(attr->send_ops_flags, is_ud ? MRC_UD_SEND_OPS : MRC_RC_SEND_OPS))
		return EOPNOTSUPP;
	if (!(given & IBV_QP_INIT_ATTR_PD) || !attr->pd || attr->pd->context != context)
		return EINVAL;
	return 0;
}

/*
 * ibv_qp_to_qp_ex() looks for VERBS_QP_EX just past struct ibv_qp_ex. That
 * struct gained wr_flush after libibverbs 44 with no change of the private
 * ABI's number, so set the flag in both places; nothing here calls wr_flush.
 */
static void mark_extended(struct verbs_qp *qp)
{
	const uint32_t flag = VERBS_QP_EX;
	size_t old_size = offsetof(struct ibv_qp_ex, wr_atomic_write) +
			  sizeof(qp->qp_ex.wr_atomic_write);

	memcpy((char *)qp + old_size, &flag, sizeof(flag));
	qp->comp_mask = flag;
}

struct ibv_qp *mrc_verbs_create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	int err = check_create_attr(context, attr);
	struct mrc_base_qp *qp;

	if (err)
		return fail_null(err);

	qp = calloc(1, sizeof(*qp));
	if (!qp)
		return NULL;

	err = mrc_base_qp_create(qp, attr, context->async_fd, NULL);
	if (err) {
		free(qp);
		return fail_null(err);
	}

	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) {
		mrc_set_wr_ops(&qp->verbs.qp_ex);
		mark_extended(&qp->verbs);
	}
	return &qp->verbs.qp;
}

struct ibv_qp *mrc_verbs_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex attr_ex = {
		.qp_context = attr->qp_context,
		.send_cq = attr->send_cq,
		.recv_cq = attr->recv_cq,
		.srq = attr->srq,
		.cap = attr->cap,
		.qp_type = attr->qp_type,
		.sq_sig_all = attr->sq_sig_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_qp *ibqp = mrc_verbs_create_qp_ex(pd->context, &attr_ex);

	attr->cap = attr_ex.cap;
	return ibqp;
}

int mrc_verbs_destroy_qp(struct ibv_qp *ibqp)
{
	struct mrc_base_qp *qp = to_base_qp(ibqp);
	int err = mrc_base_qp_destroy(qp);

	if (!err)
		free(qp);
	return err;
}

int mrc_verbs_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask)
{
	return mrc_base_qp_modify(to_base_qp(ibqp), attr, mask, NULL, NULL);
}

int mrc_verbs_query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
		       struct ibv_qp_init_attr *init_attr)
{
	struct ibv_query_qp cmd = {};

	return ibv_cmd_query_qp(ibqp, attr, mask, init_attr, &cmd, sizeof(cmd));
}
