// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "profile.h"

#include <assert.h>

#define ASSERT_SAME(one, two, three) \
	static_assert((int)(one) == (int)(two) && (int)(two) == (int)(three), #one)

ASSERT_SAME(MRC_A_EV_PROFILE_ID, MRC_A_FORMAT_ID, MRC_A_CC_PROFILE_ID);
ASSERT_SAME(MRC_A_EV_PROFILE_STATE, MRC_A_FORMAT_STATE, MRC_A_CC_PROFILE_STATE);
ASSERT_SAME(MRC_A_EV_PROFILE_EXPECTED_STATE, MRC_A_FORMAT_EXPECTED_STATE,
	    MRC_A_CC_PROFILE_EXPECTED_STATE);
ASSERT_SAME(MRC_CTL_EV_PROFILE_STATE, MRC_CTL_EV_FMT_PROFILE_STATE, MRC_CTL_CC_PROFILE_STATE);
ASSERT_SAME(MRC_CTL_EV_PROFILE_CUR_STATE, MRC_CTL_EV_FMT_PROFILE_CUR_STATE,
	    MRC_CTL_CC_PROFILE_CUR_STATE);
static_assert((int)MRC_CTL_PROFILE_INIT == MRC_PROFILE_STATE_INIT &&
		      (int)MRC_CTL_PROFILE_OFFLINE == MRC_PROFILE_STATE_OFFLINE &&
		      (int)MRC_CTL_PROFILE_ONLINE == MRC_PROFILE_STATE_ONLINE,
	      "states pass through unchanged");

int mrc_profile_run(mrc_profile_action *action, struct mrc_context *context, uint64_t id,
		    void *attr, int mask, int known)
{
	struct mrc_profile_call profile = {
		.context = context, .id = id, .mask = mask, .attr = attr
	};
	int err = mrc_call_enter_masked(&profile.call, context, attr, mask, known);

	if (!err && mask)
		err = action(&profile);
	return mrc_call_leave(&profile.call, err);
}

void mrc_profile_begin(const struct mrc_profile_call *profile, struct mrc_nl_request *request,
		       uint8_t command)
{
	mrc_call_begin(&profile->call, request, command);
	mrc_nl_put_u64(request, MRC_A_EV_PROFILE_ID, profile->id);
}

void mrc_profile_put_states(struct mrc_nl_request *request, int mask,
			    enum mrc_ctl_profile_state next, enum mrc_ctl_profile_state current)
{
	if (mask & MRC_CTL_EV_PROFILE_STATE)
		mrc_nl_put_u32(request, MRC_A_EV_PROFILE_STATE, next);
	if (mask & MRC_CTL_EV_PROFILE_CUR_STATE)
		mrc_nl_put_u32(request, MRC_A_EV_PROFILE_EXPECTED_STATE, current);
}

int mrc_profile_get(struct mrc_profile_call *profile, uint8_t command, mrc_nl_handler *handler)
{
	struct mrc_nl_request request;

	mrc_profile_begin(profile, &request, command);
	return mrc_nl_do(&profile->call.nl, &request, handler, profile);
}

int mrc_profile_read_states(const struct mrc_nl_attrs *attrs, int mask,
			    enum mrc_ctl_profile_state *next, enum mrc_ctl_profile_state *current)
{
	enum mrc_ctl_profile_state state = mrc_nl_uint(attrs, MRC_A_EV_PROFILE_STATE);

	if (mask & MRC_PROFILE_STATE_BITS) {
		*next = state;
		*current = state;
	}
	return state == MRC_CTL_PROFILE_INIT && mask & ~MRC_PROFILE_STATE_BITS ? -EINVAL : 0;
}
