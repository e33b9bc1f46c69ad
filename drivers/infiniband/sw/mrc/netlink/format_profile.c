// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "profile.h"

static int mrc_nl_read_format(void *room, const struct mrc_profile *old, struct genl_info *info)
{
	const struct nlattr *widths = info->attrs[MRC_A_FORMAT_WIDTHS];
	struct mrc_format_settings *settings = room;
	struct mrc_ev_format *format = &settings->format;

	if (old)
		*settings = to_mrc_format_profile(old)->settings;
	if (info->attrs[MRC_A_FORMAT_MODE])
		settings->mode = nla_get_u32(info->attrs[MRC_A_FORMAT_MODE]);
	if (!widths)
		return 0;
	if (nla_len(widths) > MRC_MAX_FIELDS)
		return mrc_nl_refuse(info, widths, E2BIG, "more than 32 fields");
	format->count = nla_memcpy(format->widths, widths, sizeof(format->widths));
	return 0;
}

static int mrc_nl_fill_format(struct sk_buff *skb, const struct mrc_profile *base)
{
	const struct mrc_format_settings *settings = &to_mrc_format_profile(base)->settings;

	return (settings->mode && nla_put_u32(skb, MRC_A_FORMAT_MODE, settings->mode)) ||
	       nla_put(skb, MRC_A_FORMAT_WIDTHS, settings->format.count, settings->format.widths);
}

static const struct mrc_nl_profile_type mrc_nl_formats = {
	.type = MRC_FORMAT_PROFILE,
	.read = mrc_nl_read_format,
	.fill = mrc_nl_fill_format,
};

int mrc_nl_format_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_profile_get(&mrc_nl_formats, info);
}

int mrc_nl_format_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_profile_dump(&mrc_nl_formats, skb, cb);
}

int mrc_nl_format_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_format_settings settings = {};

	return mrc_nl_profile_set(&mrc_nl_formats, info, &settings);
}
