// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Format profiles: which header carries an EV, and how it is cut into fields. */
#include "format_profile.h"

static_assert(MRC_EV_FIELDS == MRC_MAX_FIELDS && MRC_EV_BYTES == MRC_EV_SIZE);

static int change(struct mrc_device *device, struct mrc_profile *base, enum mrc_profile_state to,
		  struct genl_info *info)
{
	static const unsigned int mode_bits[] = {
		[MRC_FORMAT_MODE_UDP] = 16,
		[MRC_FORMAT_MODE_STEV] = 32,
		[MRC_FORMAT_MODE_SRV6] = 256,
	};
	const struct nlattr *widths_attr = info->attrs[MRC_A_FORMAT_WIDTHS];
	const struct nlattr *mode_attr = info->attrs[MRC_A_FORMAT_MODE];
	struct mrc_format_profile *profile = to_mrc_format_profile(base);
	enum mrc_format_mode mode = mode_attr ? nla_get_u32(mode_attr) : profile->mode;
	struct mrc_ev_format format = profile->format;

	if (widths_attr) {
		if (nla_len(widths_attr) > MRC_MAX_FIELDS)
			return mrc_refuse(info, widths_attr, E2BIG, "more than 32 fields");
		format.count = nla_memcpy(format.widths, widths_attr, sizeof(format.widths));
	}

	if (mrc_profile_stays_online(base, to)) {
		if (mode != profile->mode)
			return mrc_profile_refuse_online(info, mode_attr);
		if (memcmp(&format, &profile->format, sizeof(format)))
			return mrc_profile_refuse_online(info, widths_attr);
	}
	if (to != MRC_PROFILE_STATE_INIT && !mode && mrc_lacks(info, MRC_A_FORMAT_MODE))
		return -EINVAL;
	if (mode && mrc_ev_format_width(&format) > mode_bits[mode])
		return mrc_refuse(info, widths_attr ?: mode_attr, EINVAL,
				  "too wide: udp holds 16 bits, stev 32 and srv6 256");
	if (to == MRC_PROFILE_STATE_ONLINE && !format.count)
		return mrc_refuse(info, widths_attr ?: info->attrs[MRC_A_FORMAT_STATE], EINVAL,
				  "a format needs fields to go online");

	profile->mode = mode;
	profile->format = format;
	return 0;
}

static int fill(struct sk_buff *skb, const struct mrc_profile *base)
{
	const struct mrc_format_profile *profile = to_mrc_format_profile(base);

	return (profile->mode && nla_put_u32(skb, MRC_A_FORMAT_MODE, profile->mode)) ||
	       nla_put(skb, MRC_A_FORMAT_WIDTHS, profile->format.count, profile->format.widths);
}

const struct mrc_profile_ops mrc_format_ops = {
	.size = sizeof(struct mrc_format_profile),
	.change = change,
	.fill = fill,
};

static const struct nla_policy set_policy[] = {
	MRC_PROFILE_POLICY,
	[MRC_A_FORMAT_MODE] = NLA_POLICY_RANGE(NLA_U32, MRC_FORMAT_MODE_UDP, MRC_FORMAT_MODE_SRV6),
	[MRC_A_FORMAT_WIDTHS] = { .type = NLA_BINARY },
};

const struct mrc_command mrc_format_set = {
	.policy = set_policy,
	.maxattr = ARRAY_SIZE(set_policy) - 1,
	.doit = mrc_profile_set,
	.privileged = true,
};
