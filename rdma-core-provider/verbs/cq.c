// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, resizing and destroying completion queues. */
#include "cq.h"

#include <stdlib.h>

#include <rdma/ib_user_ioctl_cmds.h>

#include "fail.h"
#include "poll_cq.h"

/* ibv_cmd_create_cq() cannot send the CQ's asynchronous events to @event_fd. */
int mrc_base_cq_create(struct mrc_base_cq *cq, struct ibv_context *context, int cqe,
		       struct ibv_comp_channel *channel, int comp_vector, int event_fd,
		       uint32_t flags)
{
	DECLARE_COMMAND_BUFFER(cmd, UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE, 9);
	struct mrc_abi_create_cq req = { .flags = flags };
	struct mrc_abi_create_cq_resp resp = {};
	struct ibv_cq *ibcq = &cq->verbs.cq;
	struct ib_uverbs_attr *handle;
	int err;

	if (cqe < 1)
		return EINVAL;

	handle = fill_attr_out_obj(cmd, UVERBS_ATTR_CREATE_CQ_HANDLE);
	fill_attr_in_uint64(cmd, UVERBS_ATTR_CREATE_CQ_USER_HANDLE, (uintptr_t)ibcq);
	fill_attr_in_uint32(cmd, UVERBS_ATTR_CREATE_CQ_CQE, cqe);
	fill_attr_in_uint32(cmd, UVERBS_ATTR_CREATE_CQ_COMP_VECTOR, comp_vector);
	if (channel)
		fill_attr_in_fd(cmd, UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL, channel->fd);
	fill_attr_in_fd(cmd, UVERBS_ATTR_CREATE_CQ_EVENT_FD, event_fd);
	fill_attr_out_ptr(cmd, UVERBS_ATTR_CREATE_CQ_RESP_CQE, &ibcq->cqe);
	fill_attr_in_ptr(cmd, UVERBS_ATTR_UHW_IN, &req);
	fill_attr_out_ptr(cmd, UVERBS_ATTR_UHW_OUT, &resp);
	err = execute_ioctl(context, cmd);
	if (err)
		return err;

	ibcq->context = context;
	ibcq->handle = read_attr_obj(UVERBS_ATTR_CREATE_CQ_HANDLE, handle);

	err = mrc_ring_map(&cq->ring, context->cmd_fd, &resp.ring);
	if (err)
		ibv_cmd_destroy_cq(ibcq);
	return err;
}

int mrc_base_cq_destroy(struct mrc_base_cq *cq)
{
	int err = ibv_cmd_destroy_cq(&cq->verbs.cq);

	if (!err)
		mrc_ring_unmap(&cq->ring);
	return err;
}

struct ibv_cq *mrc_verbs_create_cq(struct ibv_context *context, int cqe,
				   struct ibv_comp_channel *channel, int comp_vector)
{
	struct mrc_base_cq *cq = calloc(1, sizeof(*cq));
	int err;

	if (!cq)
		return NULL;

	err = mrc_base_cq_create(cq, context, cqe, channel, comp_vector, context->async_fd, 0);
	if (err) {
		free(cq);
		return fail_null(err);
	}
	return &cq->verbs.cq;
}

struct ibv_cq_ex *mrc_verbs_create_cq_ex(struct ibv_context *context,
					 struct ibv_cq_init_attr_ex *attr)
{
	struct ibv_cq_ex *ibcq_ex;
	struct ibv_cq *ibcq;

	if (!check_comp_mask(attr->wc_flags, IBV_WC_STANDARD_FLAGS) ||
	    !check_comp_mask(attr->comp_mask, IBV_CQ_INIT_ATTR_MASK_FLAGS))
		return fail_null(EOPNOTSUPP);
	if (attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS &&
	    !check_comp_mask(attr->flags, IBV_CREATE_CQ_ATTR_SINGLE_THREADED))
		return fail_null(EOPNOTSUPP);

	ibcq = mrc_verbs_create_cq(context, (int)attr->cqe, attr->channel, (int)attr->comp_vector);
	if (!ibcq)
		return NULL;

	ibcq_ex = &to_base_cq(ibcq)->verbs.cq_ex;
	mrc_set_poll_ops(ibcq_ex);
	return ibcq_ex;
}

int mrc_verbs_resize_cq(struct ibv_cq *ibcq, int cqe)
{
	struct mrc_ring *ring = &to_base_cq(ibcq)->ring;
	struct {
		struct ib_uverbs_resize_cq_resp core;
		struct mrc_abi_resize_cq_resp driver;
	} resp = {};
	struct ibv_resize_cq cmd = {};
	int err = EINVAL;

	pthread_spin_lock(&ring->lock);
	if (cqe > 0 && (uint32_t)cqe >= mrc_ring_producer(ring) - mrc_ring_consumer(ring))
		err = ibv_cmd_resize_cq(ibcq, cqe, &cmd, sizeof(cmd), &resp.core, sizeof(resp));
	if (!err)
		err = mrc_ring_follow(ring, ibcq->context->cmd_fd, &resp.driver.ring);
	pthread_spin_unlock(&ring->lock);
	return err ? fail_errno(err) : 0;
}

int mrc_verbs_destroy_cq(struct ibv_cq *ibcq)
{
	struct mrc_base_cq *cq = to_base_cq(ibcq);
	int err = mrc_base_cq_destroy(cq);

	if (!err)
		free(cq);
	return err;
}
