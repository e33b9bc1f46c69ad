// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* EV profiles: their settings, and the order of the steps in a modify. */
#include <assert.h>
#include <string.h>

#include "ev_ops.h"
#include "translate.h"

#define OP_BITS (MRC_CTL_EV_PROFILE_EV_OP | MRC_CTL_EV_PROFILE_EV_FIELDS_OP)
#define KNOWN_BITS \
	(MRC_PROFILE_STATE_BITS | MRC_CTL_EV_PROFILE_MODE | MRC_CTL_EV_PROFILE_FMT_ID | \
	 MRC_CTL_EV_PROFILE_COUNT | MRC_CTL_EV_PROFILE_MIN_ACTIVE | \
	 MRC_CTL_EV_PROFILE_EVENT_MASK | OP_BITS | MRC_CTL_EV_PROFILE_VENDOR_CFG)

static_assert((int)MRC_CTL_EV_GOOD == MRC_EVENT_MASK_GOOD &&
		      (int)MRC_CTL_EV_ASSUMED_BAD == MRC_EVENT_MASK_ASSUMED_BAD,
	      "event masks pass through unchanged");

enum op_kind {
	OP_NONE,
	OP_QUERY,
	OP_CHANGE_FIELDS,
	OP_CHANGE_EVS,
	OP_INVALID
};

static enum op_kind classify_op(const struct mrc_ctl_ev_profile_attr *attr, int mask)
{
	switch (mask & OP_BITS) {
	case 0:
		return OP_NONE;
	case MRC_CTL_EV_PROFILE_EV_OP:
		if (mrc_check_array(attr->ev_op.entries, attr->ev_op.entry_count) ||
		    attr->ev_op.op > MRC_CTL_EV_OP_QUERY_EV_ARRAY)
			break;
		return attr->ev_op.op >= MRC_CTL_EV_OP_QUERY_EV_STATE ? OP_QUERY : OP_CHANGE_EVS;
	case MRC_CTL_EV_PROFILE_EV_FIELDS_OP:
		if (mrc_check_array(attr->ev_fields_op.fields, attr->ev_fields_op.field_count))
			break;
		if (attr->ev_fields_op.op == MRC_CTL_EV_FIELDS_OP_QUERY_FIELDS)
			return OP_QUERY;
		if (attr->ev_fields_op.op == MRC_CTL_EV_FIELDS_OP_MODIFY_FIELDS)
			return OP_CHANGE_FIELDS;
	}
	return OP_INVALID;
}

static int read_fields(const struct nlattr *nest, struct mrc_ctl_ev_profile_attr *attr)
{
	struct mrc_ctl_ev_field *to = attr->ev_fields_op.fields;
	struct mrc_nl_attrs list = {}, field;
	int count = 0;

	if (nest)
		mrc_nl_parse_nest(nest, &list);
	mrc_nl_for_each(entry, &list, MRC_A_FIELDS_FIELD) {
		mrc_nl_parse_nest(entry, &field);
		if (count < attr->ev_fields_op.field_count)
			to[count] = (struct mrc_ctl_ev_field){
				.width = mrc_nl_uint(&field, MRC_A_FIELD_WIDTH),
				.init_val = mrc_nl_uint(&field, MRC_A_FIELD_INIT),
				.min_val = mrc_nl_uint(&field, MRC_A_FIELD_MIN_VALUE),
				.max_val = mrc_nl_uint(&field, MRC_A_FIELD_MAX_VALUE),
				.mask = mrc_nl_uint(&field, MRC_A_FIELD_MASK),
			};
		count++;
	}
	return mrc_report_array_size(to, &attr->ev_fields_op.field_count, count);
}

static int read_profile(const struct mrc_nl_attrs *attrs, void *data)
{
	struct mrc_profile_call *profile = data;
	struct mrc_ctl_ev_profile_attr *attr = profile->attr;
	int mask = profile->mask;
	int err;

	err = mrc_profile_read_states(attrs, mask, &attr->profile_state, &attr->cur_profile_state);
	if (err)
		return err;
	if (mask & MRC_CTL_EV_PROFILE_MODE)
		attr->ev_mode = mrc_from_kernel(&mrc_ev_modes,
						mrc_nl_uint(attrs, MRC_A_EV_PROFILE_MODE));
	if (mask & MRC_CTL_EV_PROFILE_FMT_ID)
		attr->ev_fmt_profile_id = mrc_nl_uint(attrs, MRC_A_EV_PROFILE_FORMAT);
	if (mask & MRC_CTL_EV_PROFILE_COUNT)
		attr->ev_count = mrc_nl_uint(attrs, MRC_A_EV_PROFILE_COUNT);
	if (mask & MRC_CTL_EV_PROFILE_MIN_ACTIVE)
		attr->ev_min_active = mrc_nl_uint(attrs, MRC_A_EV_PROFILE_MIN_ACTIVE);
	if (mask & MRC_CTL_EV_PROFILE_EVENT_MASK)
		attr->ev_event_mask = mrc_nl_uint(attrs, MRC_A_EV_PROFILE_EVENT_MASK);
	if (mask & MRC_CTL_EV_PROFILE_VENDOR_CFG)
		memset(attr->vendor_cfg, 0, sizeof(attr->vendor_cfg));
	if (mask & MRC_CTL_EV_PROFILE_EV_FIELDS_OP)
		return read_fields(attrs->table[MRC_A_EV_PROFILE_FIELDS], attr);
	return mask & MRC_CTL_EV_PROFILE_EV_OP ? mrc_query_evs(profile) : 0;
}

static int query(struct mrc_profile_call *profile)
{
	enum op_kind op = classify_op(profile->attr, profile->mask);

	if (op != OP_NONE && op != OP_QUERY)
		return -EINVAL;
	return mrc_profile_get(profile, MRC_CMD_EV_PROFILE_GET, read_profile);
}

static void put_fields(struct mrc_nl_request *request, const struct mrc_ctl_ev_field *fields,
		       int count)
{
	size_t list = mrc_nl_nest_begin(request, MRC_A_EV_PROFILE_FIELDS);

	for (int i = 0; i < count; i++) {
		size_t entry = mrc_nl_nest_begin(request, MRC_A_FIELDS_FIELD);

		mrc_nl_put_u32(request, MRC_A_FIELD_WIDTH, fields[i].width);
		mrc_nl_put_u32(request, MRC_A_FIELD_INIT, fields[i].init_val);
		mrc_nl_put_u32(request, MRC_A_FIELD_MIN_VALUE, fields[i].min_val);
		mrc_nl_put_u32(request, MRC_A_FIELD_MAX_VALUE, fields[i].max_val);
		mrc_nl_put_u32(request, MRC_A_FIELD_MASK, fields[i].mask);
		mrc_nl_nest_end(request, entry);
	}
	mrc_nl_nest_end(request, list);
}

/* Sends the settings and states that @mask selects, if there are any. */
static int set(struct mrc_profile_call *profile, int mask)
{
	const struct mrc_ctl_ev_profile_attr *attr = profile->attr;
	struct mrc_nl_request request;

	if (!mask)
		return 0;

	mrc_profile_begin(profile, &request, MRC_CMD_EV_PROFILE_SET);
	mrc_profile_put_states(&request, mask, attr->profile_state, attr->cur_profile_state);
	if (mask & MRC_CTL_EV_PROFILE_MODE)
		mrc_nl_put_u32(&request, MRC_A_EV_PROFILE_MODE,
			       mrc_to_kernel(&mrc_ev_modes, attr->ev_mode));
	if (mask & MRC_CTL_EV_PROFILE_FMT_ID)
		mrc_nl_put_u64(&request, MRC_A_EV_PROFILE_FORMAT, attr->ev_fmt_profile_id);
	if (mask & MRC_CTL_EV_PROFILE_COUNT)
		mrc_nl_put_u32(&request, MRC_A_EV_PROFILE_COUNT, attr->ev_count);
	if (mask & MRC_CTL_EV_PROFILE_MIN_ACTIVE)
		mrc_nl_put_u32(&request, MRC_A_EV_PROFILE_MIN_ACTIVE, attr->ev_min_active);
	if (mask & MRC_CTL_EV_PROFILE_EVENT_MASK)
		mrc_nl_put_u32(&request, MRC_A_EV_PROFILE_EVENT_MASK, attr->ev_event_mask);
	if (mask & MRC_CTL_EV_PROFILE_EV_FIELDS_OP)
		put_fields(&request, attr->ev_fields_op.fields, attr->ev_fields_op.field_count);
	return mrc_nl_do(&profile->call.nl, &request, NULL, NULL);
}

/*
 * The settings and a move to OFFLINE create the EV slots, so they go before the EV
 * changes. A move to ONLINE needs the EVs and a move to INIT frees them, so those go after.
 */
static int set_around_ev_changes(struct mrc_profile_call *profile)
{
	const struct mrc_ctl_ev_profile_attr *attr = profile->attr;
	int mask = profile->mask & ~OP_BITS;
	int err;

	if (!(mask & MRC_CTL_EV_PROFILE_STATE) || attr->profile_state == MRC_CTL_PROFILE_OFFLINE)
		return set(profile, mask) ?: mrc_change_evs(profile);
	if (attr->profile_state > MRC_CTL_PROFILE_ONLINE)
		return -EINVAL;

	err = set(profile, mask & ~MRC_CTL_EV_PROFILE_STATE) ?: mrc_change_evs(profile);
	return err ?: set(profile, mask & MRC_PROFILE_STATE_BITS);
}

static int modify(struct mrc_profile_call *profile)
{
	const struct mrc_ctl_ev_profile_attr *attr = profile->attr;
	int err;

	switch (classify_op(attr, profile->mask)) {
	case OP_CHANGE_FIELDS:
		if (attr->ev_fields_op.field_count > MRC_MAX_FIELDS)
			return -E2BIG;
		return set(profile, profile->mask);
	case OP_NONE:
		return set(profile, profile->mask);
	case OP_CHANGE_EVS:
		return set_around_ev_changes(profile);
	case OP_QUERY:
		err = set(profile, profile->mask & ~OP_BITS);
		profile->mask &= OP_BITS;
		return err ?: query(profile);
	case OP_INVALID:
		break;
	}
	return -EINVAL;
}

int mrc_ctl_modify_ev_profile(struct mrc_context *mrc_ctx, uint64_t profile_id,
			      struct mrc_ctl_ev_profile_attr *attr, int attr_mask)
{
	return mrc_profile_run(modify, mrc_ctx, profile_id, attr, attr_mask, KNOWN_BITS);
}

int mrc_ctl_query_ev_profile(struct mrc_context *mrc_ctx, uint64_t profile_id,
			     struct mrc_ctl_ev_profile_attr *attr, int attr_mask)
{
	return mrc_profile_run(query, mrc_ctx, profile_id, attr, attr_mask, KNOWN_BITS);
}
