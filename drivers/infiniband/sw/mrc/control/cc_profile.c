// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Congestion control profiles: an algorithm and its settings. */
#include "cc_profile.h"
#include "connection.h"

/* The attributes that are plain 32-bit members of the settings. */
#define WORD_ATTRS	MRC_A_NSCC_QA_THRESHOLD

static const u8 word_offsets[WORD_ATTRS + 1] = {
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

static const struct netlink_range_validation up_to_one = { .max = MRC_NSCC_ONE };

static const struct nla_policy nscc_policy[] = {
	[MRC_A_NSCC_BASE_RTT ... MRC_A_NSCC_FI_SCALE] = { .type = NLA_U32 },
	[MRC_A_NSCC_GAMMA] = NLA_POLICY_FULL_RANGE(NLA_U32, &up_to_one),
	[MRC_A_NSCC_MAX_MD_JUMP] = NLA_POLICY_FULL_RANGE(NLA_U32, &up_to_one),
	[MRC_A_NSCC_ADJUST_BYTES_THRESHOLD ... MRC_A_NSCC_QA_THRESHOLD] = { .type = NLA_U32 },
	[MRC_A_NSCC_QA_GATE] = NLA_POLICY_MAX(NLA_U32, 31),
	[MRC_A_NSCC_DISABLE_QA] = NLA_POLICY_MAX(NLA_U32, 1),
};

/* Changes only the settings that @nest names. The policy has checked it. */
static void read_nscc(struct mrc_nscc_params *nscc, const struct nlattr *nest)
{
	const struct nlattr *attr;
	int left;

	nla_for_each_nested(attr, nest, left) {
		if (nla_type(attr) == MRC_A_NSCC_QA_GATE)
			nscc->qa_gate = nla_get_u32(attr);
		else if (nla_type(attr) == MRC_A_NSCC_DISABLE_QA)
			nscc->disable_qa = nla_get_u32(attr);
		else
			*(u32 *)((void *)nscc + word_offsets[nla_type(attr)]) = nla_get_u32(attr);
	}
}

static int put_nscc(struct sk_buff *skb, const struct mrc_nscc_params *nscc)
{
	struct nlattr *nest = nla_nest_start(skb, MRC_A_CC_PROFILE_NSCC);

	if (!nest)
		return -EMSGSIZE;
	for (unsigned int type = 1; type <= WORD_ATTRS; type++)
		if (nla_put(skb, type, sizeof(u32), (const void *)nscc + word_offsets[type]))
			return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_NSCC_QA_GATE, nscc->qa_gate) ||
	    nla_put_u32(skb, MRC_A_NSCC_DISABLE_QA, nscc->disable_qa))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static const struct mrc_cc_ops *find_algorithm(const struct nlattr *name)
{
	const struct mrc_cc_ops *const *ops = mrc_cc_algorithms;

	while (*ops && nla_strcmp(name, (*ops)->name))
		ops++;
	return *ops;
}

static int change(struct mrc_device *device, struct mrc_profile *base, enum mrc_profile_state to,
		  struct genl_info *info)
{
	const struct nlattr *name = info->attrs[MRC_A_CC_PROFILE_ALGORITHM];
	const struct nlattr *nscc = info->attrs[MRC_A_CC_PROFILE_NSCC];
	struct mrc_cc_profile *profile = to_mrc_cc_profile(base);
	const struct mrc_cc_ops *algorithm = name ? find_algorithm(name) : profile->algorithm;

	if (name && !algorithm)
		return mrc_refuse(info, name, EINVAL, "no such congestion control algorithm");
	if (mrc_profile_stays_online(base, to) && algorithm != profile->algorithm)
		return mrc_profile_refuse_online(info, name);
	if (to != MRC_PROFILE_STATE_INIT && !algorithm &&
	    mrc_lacks(info, MRC_A_CC_PROFILE_ALGORITHM))
		return -EINVAL;
	if (nscc && algorithm == &mrc_cc_fixed)
		return mrc_refuse(info, nscc, EINVAL, "these settings are for NSCC");
	if (to == MRC_PROFILE_STATE_ONLINE && algorithm == &mrc_cc_nscc && !profile->has_nscc &&
	    mrc_lacks(info, MRC_A_CC_PROFILE_NSCC))
		return -EINVAL;

	profile->algorithm = algorithm;
	if (nscc) {
		profile->has_nscc = true;
		read_nscc(&profile->nscc, nscc);
		mrc_connections_follow_cc(device, profile);
	}
	return 0;
}

static int fill(struct sk_buff *skb, const struct mrc_profile *base)
{
	const struct mrc_cc_profile *profile = to_mrc_cc_profile(base);

	return (profile->algorithm &&
		nla_put_string(skb, MRC_A_CC_PROFILE_ALGORITHM, profile->algorithm->name)) ||
	       (profile->has_nscc && profile->algorithm != &mrc_cc_fixed &&
		put_nscc(skb, &profile->nscc)) ||
	       nla_put_u32(skb, MRC_A_CC_PROFILE_USERS, base->users);
}

const struct mrc_profile_ops mrc_cc_profile_ops = {
	.size = sizeof(struct mrc_cc_profile),
	.change = change,
	.fill = fill,
};

int mrc_cc_profile_add_default(struct mrc_device *device)
{
	struct mrc_profile *base = mrc_profile_create(device, MRC_CC_PROFILE, 0);

	if (IS_ERR(base))
		return PTR_ERR(base);
	to_mrc_cc_profile(base)->algorithm = &mrc_cc_nscc;
	to_mrc_cc_profile(base)->has_nscc = true;
	base->state = MRC_PROFILE_STATE_ONLINE;
	return 0;
}

static const struct nla_policy set_policy[] = {
	MRC_PROFILE_POLICY,
	[MRC_A_CC_PROFILE_ALGORITHM] = { .type = NLA_NUL_STRING },
	[MRC_A_CC_PROFILE_NSCC] = NLA_POLICY_NESTED(nscc_policy),
};

const struct mrc_command mrc_cc_profile_set = {
	.policy = set_policy,
	.maxattr = ARRAY_SIZE(set_policy) - 1,
	.doit = mrc_profile_set,
	.privileged = true,
};
