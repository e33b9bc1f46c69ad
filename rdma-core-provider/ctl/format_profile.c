// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Format profiles. */
#include <assert.h>
#include <string.h>

#include "profile.h"
#include "translate.h"

#define KNOWN_BITS \
	(MRC_PROFILE_STATE_BITS | MRC_CTL_EV_FMT_PROFILE_MODE | MRC_CTL_EV_FMT_PROFILE_OP | \
	 MRC_CTL_EV_FMT_VENDOR_CFG)

static_assert(sizeof(struct mrc_ctl_ev_fmt_field) == 1, "fields are the kernel's array of widths");

static int read_widths(const struct mrc_nl_attrs *attrs, void *data)
{
	const struct mrc_profile_call *profile = data;
	struct mrc_ctl_ev_fmt_profile_attr *attr = profile->attr;
	struct mrc_ctl_ev_fmt_field fields[MRC_MAX_FIELDS];
	int count = mrc_nl_bytes(attrs, MRC_A_FORMAT_WIDTHS, fields, sizeof(fields));
	int err;

	err = mrc_report_array_size(attr->ev_fmt_op.fmt_fields, &attr->ev_fmt_op.fmt_field_count,
				    count);
	if (!err && count)
		memcpy(attr->ev_fmt_op.fmt_fields, fields, count);
	return err;
}

static int read_format(const struct mrc_nl_attrs *attrs, void *data)
{
	const struct mrc_profile_call *profile = data;
	struct mrc_ctl_ev_fmt_profile_attr *attr = profile->attr;
	int mask = profile->mask;
	int err;

	err = mrc_profile_read_states(attrs, mask, &attr->profile_state, &attr->cur_profile_state);
	if (err)
		return err;
	if (mask & MRC_CTL_EV_FMT_PROFILE_MODE)
		attr->ev_fmt_mode = mrc_from_kernel(&mrc_format_modes,
						    mrc_nl_uint(attrs, MRC_A_FORMAT_MODE));
	if (mask & MRC_CTL_EV_FMT_VENDOR_CFG)
		memset(attr->vendor_cfg, 0, sizeof(attr->vendor_cfg));
	return mask & MRC_CTL_EV_FMT_PROFILE_OP ? read_widths(attrs, data) : 0;
}

static int query(struct mrc_profile_call *profile)
{
	const struct mrc_ctl_ev_fmt_profile_attr *attr = profile->attr;

	if (profile->mask & MRC_CTL_EV_FMT_PROFILE_OP &&
	    attr->ev_fmt_op.op != MRC_CTL_EV_FMT_OP_QUERY_FIELDS)
		return -EINVAL;
	return mrc_profile_get(profile, MRC_CMD_FORMAT_GET, read_format);
}

static int set(struct mrc_profile_call *profile, int mask)
{
	const struct mrc_ctl_ev_fmt_profile_attr *attr = profile->attr;
	struct mrc_nl_request request;

	mrc_profile_begin(profile, &request, MRC_CMD_FORMAT_SET);
	mrc_profile_put_states(&request, mask, attr->profile_state, attr->cur_profile_state);
	if (mask & MRC_CTL_EV_FMT_PROFILE_MODE)
		mrc_nl_put_u32(&request, MRC_A_FORMAT_MODE,
			       mrc_to_kernel(&mrc_format_modes, attr->ev_fmt_mode));
	if (mask & MRC_CTL_EV_FMT_PROFILE_OP)
		mrc_nl_put(&request, MRC_A_FORMAT_WIDTHS, attr->ev_fmt_op.fmt_fields ?: (void *)"",
			   attr->ev_fmt_op.fmt_field_count);
	return mrc_nl_do(&profile->call.nl, &request, NULL, NULL);
}

static int modify(struct mrc_profile_call *profile)
{
	const struct mrc_ctl_ev_fmt_profile_attr *attr = profile->attr;
	int err;

	if (!(profile->mask & MRC_CTL_EV_FMT_PROFILE_OP))
		return set(profile, profile->mask);
	if (mrc_check_array(attr->ev_fmt_op.fmt_fields, attr->ev_fmt_op.fmt_field_count))
		return -EINVAL;

	switch (attr->ev_fmt_op.op) {
	case MRC_CTL_EV_FMT_OP_MODIFY_FIELDS:
		if (attr->ev_fmt_op.fmt_field_count > MRC_MAX_FIELDS)
			return -E2BIG;
		return set(profile, profile->mask);
	case MRC_CTL_EV_FMT_OP_QUERY_FIELDS:
		err = set(profile, profile->mask & ~MRC_CTL_EV_FMT_PROFILE_OP);
		profile->mask = MRC_CTL_EV_FMT_PROFILE_OP;
		return err ?: query(profile);
	}
	return -EINVAL;
}

int mrc_ctl_modify_ev_fmt_profile(struct mrc_context *mrc_ctx, uint64_t profile_id,
				  struct mrc_ctl_ev_fmt_profile_attr *attr, int attr_mask)
{
	return mrc_profile_run(modify, mrc_ctx, profile_id, attr, attr_mask, KNOWN_BITS);
}

int mrc_ctl_query_ev_fmt_profile(struct mrc_context *mrc_ctx, uint64_t profile_id,
				 struct mrc_ctl_ev_fmt_profile_attr *attr, int attr_mask)
{
	return mrc_profile_run(query, mrc_ctx, profile_id, attr, attr_mask, KNOWN_BITS);
}
