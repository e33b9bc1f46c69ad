// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Versions, device limits and contexts. */
#include <stdlib.h>
#include <unistd.h>

#include <rdma/ib_user_ioctl_cmds.h>

#include "ctl/cc_profile.h"
#include "objects.h"
#include "verbs/device.h"
#include "verbs/fail.h"

static_assert((int)MRC_DEVICE_CAP_TRIM_NACK == MRC_ABI_DEVICE_TRIM_NACK &&
		      (int)MRC_DEVICE_CAP_DYNAMIC_MPR == MRC_ABI_DEVICE_DYNAMIC_MPR &&
		      (int)MRC_DEVICE_CAP_SVC_TIME == MRC_ABI_DEVICE_SERVICE_TIME,
	      "device capabilities pass through unchanged");

void mrc_query_version(uint32_t *current_version, uint32_t *last_supported_version,
		       uint32_t *vendor_current_version, uint32_t *vendor_last_supported_version)
{
	if (current_version)
		*current_version = MRC_API_CURRENT_VERSION;
	if (last_supported_version)
		*last_supported_version = MRC_API_LAST_SUPPORTED_VERSION;
	if (vendor_current_version)
		*vendor_current_version = MRC_VENDOR_API_CURRENT_VERSION;
	if (vendor_last_supported_version)
		*vendor_last_supported_version = MRC_VENDOR_API_LAST_SUPPORTED_VERSION;
}

/* The attributes are the same in every version so far. */
int mrc_query_device(struct ibv_context *context, struct mrc_device_attr *attr, int *supported)
{
	const struct mrc_abi_alloc_context_resp *limits;

	if (!context || !attr || !supported)
		return fail_negative(EINVAL);

	memset(attr, 0, sizeof(*attr));
	limits = mrc_device_limits(context);
	*supported = limits != NULL;
	if (!limits)
		return 0;

	attr->mrc_protocol_version = MRC_PROTOCOL_VERSION_1;
	attr->wimm_attr.max_wimm = limits->max_wimm;
	attr->wimm_attr.max_wimm_dest = limits->max_wimm;
	attr->mpr_attr.max_mpr = limits->max_mpr;
	attr->mpr_attr.mpr_resolution = 1;
	attr->qp_attr.max_qp_hint = MRC_MAX_HINTS;
	attr->cap = limits->caps;
	return 0;
}

int mrc_query_device_ex(struct ibv_context *context, struct mrc_context *mrc_ctx,
			struct mrc_device_attr *attr, int *supported)
{
	if (!context && mrc_ctx)
		context = mrc_ctx->verbs;
	return mrc_query_device(context, attr, supported);
}

/* Values below 1.0.0 count as the newest: callers pass protocol versions. */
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
		return fail_negative(EINVAL);
	if (mrc_ctx->children)
		return fail_negative(EBUSY);

	close(mrc_ctx->event_fd);
	mrc_free_cc_configs(mrc_ctx);
	pthread_mutex_destroy(&mrc_ctx->lock);
	free(mrc_ctx);
	return 0;
}
