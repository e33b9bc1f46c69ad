// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Queries of the API's versions and of a device's limits. */
#include "fail.h"
#include "hint.h"
#include "verbs/device.h"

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
		return fail_minus_one(EINVAL);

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
