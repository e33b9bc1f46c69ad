// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Queries of the controller API's versions and of a device's limits. */
#include <limits.h>

#include "call.h"
#include "cc_profile.h"
#include "verbs/device.h"
#include "fail.h"

static_assert(MRC_CTL_EV_MAX_BYTES == MRC_EV_SIZE, "EVs pass through unchanged");

static const char *algorithms[] = { MRC_NSCC_NAME, NULL };

static const struct mrc_ctl_device_attr fixed_limits = {
	.mrc_ctl_protocol_version = MRC_CTL_PROTOCOL_VERSION_1,
	.ev.ev_max_fmt_profiles = MRC_MAX_PROFILES,
	.ev.ev_max_profiles = MRC_MAX_PROFILES,
	.ev.ev_max_count = MRC_MAX_DEVICE_EVS,
	.ev.ev_max_count_profile = MRC_MAX_PROFILE_EVS,
	.ev.ev_count_align = 1,
	.ev.ev_max_width = MRC_EV_SIZE * CHAR_BIT,
	.ev.ev_fmt_mode_mask = MRC_CTL_EV_FMT_MODE_STEV | MRC_CTL_EV_FMT_MODE_SRV6 |
			       MRC_CTL_EV_FMT_MODE_UDP,
	.ev.ev_mode_mask = MRC_CTL_EV_MODE_AUTO | MRC_CTL_EV_MODE_EXP | MRC_CTL_EV_MODE_GEN,
	.cc.cc_max_profiles = MRC_MAX_PROFILES,
	.cc.algorithms = algorithms,
	.opt_attr = MRC_CTL_OPT_CAP_EV_PROFILE_MODIFY_ONLINE |
		    MRC_CTL_OPT_CAP_CC_PROFILE_MODIFY_ONLINE | MRC_CTL_OPT_CAP_EV_EVENT |
		    MRC_CTL_OPT_CAP_EV_EVENT_PRECISE_DROP_CNT | MRC_CTL_OPT_CAP_EP_OP_EV_PROBE,
};

void mrc_ctl_query_version(uint32_t *current_version, uint32_t *last_supported_version,
			   uint32_t *vendor_current_version,
			   uint32_t *vendor_last_supported_version)
{
	if (current_version)
		*current_version = MRC_CTL_API_CURRENT_VERSION;
	if (last_supported_version)
		*last_supported_version = MRC_CTL_API_LAST_SUPPORTED_VERSION;
	if (vendor_current_version)
		*vendor_current_version = MRC_CTL_VENDOR_API_CURRENT_VERSION;
	if (vendor_last_supported_version)
		*vendor_last_supported_version = MRC_CTL_VENDOR_API_LAST_SUPPORTED_VERSION;
}

static int read_device(const struct mrc_nl_attrs *attrs, void *data)
{
	struct mrc_ctl_device_attr *attr = data;

	*attr = fixed_limits;
	attr->ev.ev_free_count = mrc_nl_uint(attrs, MRC_A_DEV_FREE_EVS);
	attr->phy_port_mask = ((1U << mrc_nl_uint(attrs, MRC_A_DEV_PORTS)) - 1) << 1;
	return 0;
}

static int query_device(struct mrc_call *call, struct mrc_ctl_device_attr *attr)
{
	struct mrc_nl_request request;

	mrc_call_begin(call, &request, MRC_CMD_DEV_GET);
	return mrc_nl_do(&call->nl, &request, read_device, attr);
}

int mrc_ctl_query_device(struct ibv_context *context, struct mrc_ctl_device_attr *attr)
{
	struct mrc_call call;
	int err;

	if (!context || !attr)
		return fail_minus_one(EINVAL);
	if (!mrc_device_limits(context))
		return fail_minus_one(EOPNOTSUPP);

	err = mrc_call_enter_unprivileged(&call, context);
	return mrc_call_leave(&call, err ?: query_device(&call, attr));
}

int mrc_ctl_query_device_ex(struct ibv_context *context, struct mrc_context *mrc_ctx,
			    struct mrc_ctl_device_attr *attr, int *supported)
{
	if (!context && mrc_ctx)
		context = mrc_ctx->verbs;
	if (!context || !attr || !supported)
		return fail_minus_one(EINVAL);

	memset(attr, 0, sizeof(*attr));
	*supported = mrc_device_limits(context) != NULL;
	return *supported ? mrc_ctl_query_device(context, attr) : 0;
}
