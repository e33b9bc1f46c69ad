// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "context.h"

#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include <rdma/ib_user_ioctl_cmds.h>

#include "fail.h"
#include "verbs/device.h"

/* Some programs pass a protocol version, such as 1. Values below 1.0.0 select the newest. */
static bool version_supported(uint32_t version)
{
	return version <= MRC_API_CURRENT_VERSION || version == UINT32_MAX;
}

static int open_event_queue(struct ibv_context *context, int *fd)
{
	DECLARE_COMMAND_BUFFER(cmd, UVERBS_OBJECT_ASYNC_EVENT, UVERBS_METHOD_ASYNC_EVENT_ALLOC, 1);
	const uint16_t id = UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE;
	struct ib_uverbs_attr *handle = fill_attr_out_fd(cmd, id, 0);
	int err = execute_ioctl(context, cmd);

	if (!err)
		*fd = read_attr_fd(id, handle);
	return err;
}

struct mrc_context *mrc_create_context(struct ibv_context *context, struct mrc_context_attr *attr)
{
	struct mrc_context *mrc_ctx;
	int err;

	if (!context || (attr && !version_supported(attr->mrc_api_version_used)))
		return fail_null(EINVAL);
	if (!mrc_device_limits(context))
		return fail_null(EOPNOTSUPP);

	mrc_ctx = calloc(1, sizeof(*mrc_ctx));
	if (!mrc_ctx)
		return NULL;

	err = open_event_queue(context, &mrc_ctx->event_fd);
	if (err) {
		free(mrc_ctx);
		return fail_null(err);
	}

	mrc_ctx->verbs = context;
	mrc_ctx->api_version = attr ? attr->mrc_api_version_used : 0;
	pthread_mutex_init(&mrc_ctx->lock, NULL);
	return mrc_ctx;
}

int mrc_destroy_context(struct mrc_context *mrc_ctx)
{
	if (!mrc_ctx)
		return fail_minus_one(EINVAL);
	if (mrc_ctx->children)
		return fail_minus_one(EBUSY);

	close(mrc_ctx->event_fd);
	tdestroy(mrc_ctx->cc_configs, free);
	pthread_mutex_destroy(&mrc_ctx->lock);
	free(mrc_ctx);
	return 0;
}
