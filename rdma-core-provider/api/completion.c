// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion channels and completion queues. */
#include <stdlib.h>

#include <rdma/ib_user_ioctl_cmds.h>

#include "ctl/channel.h"
#include "ctl/event_cq.h"
#include "objects.h"
#include "verbs/fail.h"

static int open_channel(struct ibv_context *context, int *fd)
{
	DECLARE_COMMAND_BUFFER(cmd, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE, 3);
	struct ib_uverbs_create_comp_channel_resp resp = {};
	struct ib_uverbs_create_comp_channel req = {};
	int err;

	fill_attr_const_in(cmd, UVERBS_ATTR_WRITE_CMD, IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL);
	fill_attr_in_ptr(cmd, UVERBS_ATTR_CORE_IN, &req);
	fill_attr_out_ptr(cmd, UVERBS_ATTR_CORE_OUT, &resp);
	err = execute_ioctl(context, cmd);
	if (!err)
		*fd = (int)resp.fd;
	return err;
}

int mrc_create_comp_channel(struct mrc_context *mrc_ctx, struct mrc_comp_channel **channel)
{
	struct mrc_comp_channel *created;
	int err;

	if (!mrc_ctx || !channel)
		return fail_errno(EINVAL);

	created = calloc(1, sizeof(*created));
	if (!created)
		return ENOMEM;

	err = open_channel(mrc_ctx->verbs, &created->verbs.fd) ?: mrc_channel_init(created);
	if (err) {
		free(created);
		return fail_errno(err);
	}

	created->verbs.context = mrc_ctx->verbs;
	created->context = mrc_ctx;
	mrc_ctx->children++;
	*channel = created;
	return 0;
}

int mrc_get_comp_channel_fd(struct mrc_comp_channel *channel, int *fd)
{
	if (!channel || !fd)
		return fail_negative(EINVAL);

	*fd = channel->fd;
	return 0;
}

/* verbs_init_cq() counts a channel's CQs under the verbs context's mutex. */
static int add_channel_users(struct ibv_comp_channel *channel, int change)
{
	int users;

	pthread_mutex_lock(&channel->context->mutex);
	channel->refcnt += change;
	users = channel->refcnt;
	pthread_mutex_unlock(&channel->context->mutex);
	return users;
}

int mrc_destroy_comp_channel(struct mrc_comp_channel *channel)
{
	if (!channel)
		return fail_errno(EINVAL);
	if (add_channel_users(&channel->verbs, 0))
		return fail_errno(EBUSY);

	mrc_channel_close(channel);
	channel->context->children--;
	free(channel);
	return 0;
}

struct mrc_cq *mrc_create_cq(struct mrc_context *mrc_ctx, int cqe, void *cq_context,
			     struct mrc_comp_channel *channel, int comp_vector)
{
	struct ibv_comp_channel *ibchannel = channel ? &channel->verbs : NULL;
	struct mrc_cq *cq;
	int err;

	if (!mrc_ctx || (channel && channel->context != mrc_ctx))
		return fail_null(EINVAL);

	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return NULL;

	err = mrc_ucq_create(&cq->base, mrc_ctx->verbs, cqe, ibchannel, comp_vector,
			     mrc_ctx->event_fd);
	if (err) {
		free(cq);
		return fail_null(err);
	}

	verbs_init_cq(&cq->base.verbs.cq, mrc_ctx->verbs, ibchannel, cq_context);
	cq->context = mrc_ctx;
	mrc_ctx->children++;
	return cq;
}

int mrc_destroy_cq(struct mrc_cq *cq)
{
	int err = EINVAL;

	if (cq)
		err = cq->events ? mrc_event_cq_destroy(cq) : mrc_ucq_destroy(&cq->base);
	if (err)
		return fail_errno(err);

	if (cq->base.verbs.cq.channel)
		add_channel_users(cq->base.verbs.cq.channel, -1);
	cq->context->children--;
	free(cq);
	return 0;
}

int mrc_poll_cq(struct mrc_cq *cq, int num_entries, struct ibv_wc *wc)
{
	if (unlikely(!cq || cq->events || num_entries < 0 || (num_entries && !wc)))
		return fail_negative(EINVAL);
	return mrc_verbs_poll_cq(&cq->base.verbs.cq, num_entries, wc);
}

int mrc_req_notify_cq(struct mrc_cq *cq, int solicited_only)
{
	int err = EINVAL;

	if (cq && cq->events)
		err = mrc_event_cq_arm(cq);
	else if (cq)
		err = ibv_cmd_req_notify_cq(&cq->base.verbs.cq, solicited_only);
	return err ? fail_errno(err) : 0;
}
