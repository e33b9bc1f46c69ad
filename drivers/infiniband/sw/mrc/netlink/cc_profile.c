// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "control/cc_profile.h"
#include "profile.h"

/* The attributes that are plain 32-bit members of the settings. */
#define WORD_ATTRS	MRC_A_NSCC_QA_THRESHOLD

static const u8 mrc_nscc_offsets[WORD_ATTRS + 1] = {
	[MRC_A_NSCC_BASE_RTT] = offsetof(struct mrc_nscc_params, base_rtt),
	[MRC_A_NSCC_TARGET_DELAY] = offsetof(struct mrc_nscc_params, target_delay),
	[MRC_A_NSCC_MAX_CWND] = offsetof(struct mrc_nscc_params, max_cwnd),
	[MRC_A_NSCC_FI] = offsetof(struct mrc_nscc_params, fi),
	[MRC_A_NSCC_ETA] = offsetof(struct mrc_nscc_params, eta),
	[MRC_A_NSCC_FI_SCALE] = offsetof(struct mrc_nscc_params, fi_scale),
	[MRC_A_NSCC_GAMMA] = offsetof(struct mrc_nscc_params, gamma),
	[MRC_A_NSCC_MAX_MD_JUMP] = offsetof(struct mrc_nscc_params, max_md_jump),
	[MRC_A_NSCC_ADJUST_BYTES_THRESHOLD] =
		offsetof(struct mrc_nscc_params, adjust_bytes_threshold),
	[MRC_A_NSCC_ADJUST_PERIOD_THRESHOLD] =
		offsetof(struct mrc_nscc_params, adjust_period_threshold),
	[MRC_A_NSCC_QA_THRESHOLD] = offsetof(struct mrc_nscc_params, qa_threshold),
};

/* Changes only the settings that @nest names. The policy has checked it. */
static void mrc_nl_read_nscc(struct mrc_nscc_params *nscc, const struct nlattr *nest)
{
	const struct nlattr *attr;
	int left;

	nla_for_each_nested(attr, nest, left) {
		int type = nla_type(attr);

		if (type == MRC_A_NSCC_QA_GATE)
			nscc->qa_gate = nla_get_u32(attr);
		else if (type == MRC_A_NSCC_DISABLE_QA)
			nscc->disable_qa = nla_get_u32(attr);
		else if (type == MRC_A_NSCC_DISABLE_FLOW_CONTROL)
			nscc->disable_flow_control = nla_get_u32(attr);
		else
			*(u32 *)((void *)nscc + mrc_nscc_offsets[type]) = nla_get_u32(attr);
	}
}

static int mrc_nl_put_nscc(struct sk_buff *skb, const struct mrc_nscc_params *nscc)
{
	struct nlattr *nest = nla_nest_start(skb, MRC_A_CC_PROFILE_NSCC);

	if (!nest)
		return -EMSGSIZE;
	for (unsigned int type = 1; type <= WORD_ATTRS; type++)
		if (nla_put(skb, type, sizeof(u32), (const void *)nscc + mrc_nscc_offsets[type]))
			return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_NSCC_QA_GATE, nscc->qa_gate) ||
	    nla_put_u32(skb, MRC_A_NSCC_DISABLE_QA, nscc->disable_qa) ||
	    nla_put_u32(skb, MRC_A_NSCC_DISABLE_FLOW_CONTROL, nscc->disable_flow_control))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static const struct mrc_cc_ops *mrc_nl_find_algorithm(const struct nlattr *name)
{
	const struct mrc_cc_ops *const *ops = mrc_cc_algorithms;

	while (*ops && nla_strcmp(name, (*ops)->name))
		ops++;
	return *ops;
}

static int mrc_nl_read_cc_profile(void *room, const struct mrc_profile *old, struct genl_info *info)
{
	const struct nlattr *name = info->attrs[MRC_A_CC_PROFILE_ALGORITHM];
	const struct nlattr *nscc = info->attrs[MRC_A_CC_PROFILE_NSCC];
	struct mrc_cc_settings *settings = room;

	if (old)
		*settings = to_mrc_cc_profile(old)->settings;
	if (name) {
		settings->algorithm = mrc_nl_find_algorithm(name);
		if (!settings->algorithm)
			return mrc_nl_refuse(info, name, EINVAL,
					     "no such congestion control algorithm");
	}
	settings->sets_nscc = nscc;
	if (nscc) {
		settings->has_nscc = true;
		mrc_nl_read_nscc(&settings->nscc, nscc);
	}
	return 0;
}

static int mrc_nl_fill_cc_profile(struct sk_buff *skb, const struct mrc_profile *base)
{
	const struct mrc_cc_settings *settings = &to_mrc_cc_profile(base)->settings;
	const struct mrc_cc_ops *algorithm = settings->algorithm;

	return (algorithm && nla_put_string(skb, MRC_A_CC_PROFILE_ALGORITHM, algorithm->name)) ||
	       (settings->has_nscc && (!algorithm || algorithm == &mrc_cc_nscc) &&
		mrc_nl_put_nscc(skb, &settings->nscc)) ||
	       nla_put_u32(skb, MRC_A_CC_PROFILE_USERS, base->users);
}

static const struct mrc_nl_profile_type mrc_nl_cc_profiles = {
	.type = MRC_CC_PROFILE,
	.read = mrc_nl_read_cc_profile,
	.fill = mrc_nl_fill_cc_profile,
};

int mrc_nl_cc_profile_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_profile_get(&mrc_nl_cc_profiles, info);
}

int mrc_nl_cc_profile_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_profile_dump(&mrc_nl_cc_profiles, skb, cb);
}

int mrc_nl_cc_profile_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_cc_settings settings = {};

	return mrc_nl_profile_set(&mrc_nl_cc_profiles, info, &settings);
}
