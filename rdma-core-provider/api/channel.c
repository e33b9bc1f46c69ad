// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion channels. */
#include "channel.h"

#include <stdlib.h>
#include <unistd.h>

#include <rdma/ib_user_ioctl_cmds.h>

#include "fail.h"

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

	err = open_channel(mrc_ctx->verbs, &created->verbs.fd);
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
		return fail_minus_one(EINVAL);

	*fd = channel->verbs.fd;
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

	close(channel->verbs.fd);
	channel->context->children--;
	free(channel);
	return 0;
}

void mrc_channel_put(struct ibv_comp_channel *channel)
{
	add_channel_users(channel, -1);
}
