// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "profile.h"

static u32 mrc_nl_nested_u32(const struct nlattr *nest, int type)
{
	const struct nlattr *attr = nla_find_nested(nest, type);

	return attr ? nla_get_u32(attr) : 0;
}

static int mrc_nl_read_fields(struct mrc_ev_fields *fields, const struct nlattr *nest,
			      struct genl_info *info)
{
	const struct nlattr *attr;
	int left;

	memset(fields, 0, sizeof(*fields));
	nla_for_each_nested(attr, nest, left) {
		const struct mrc_ev_field field = {
			.width = mrc_nl_nested_u32(attr, MRC_A_FIELD_WIDTH),
			.init = mrc_nl_nested_u32(attr, MRC_A_FIELD_INIT),
			.min = mrc_nl_nested_u32(attr, MRC_A_FIELD_MIN_VALUE),
			.max = mrc_nl_nested_u32(attr, MRC_A_FIELD_MAX_VALUE),
			.mask = mrc_nl_nested_u32(attr, MRC_A_FIELD_MASK),
		};
		const char *error = mrc_ev_field_error(&field);

		if (fields->count == MRC_MAX_FIELDS)
			return mrc_nl_refuse(info, attr, E2BIG, "a profile has at most 32 fields");
		if (error) {
			NL_SET_ERR_MSG_ATTR_FMT(info->extack, attr, "%s", error);
			return -EINVAL;
		}
		fields->field[fields->count++] = field;
	}
	return 0;
}

static int mrc_nl_read_ev_profile(void *room, const struct mrc_profile *old, struct genl_info *info)
{
	struct mrc_ev_settings *settings = room;
	struct nlattr **attrs = info->attrs;

	if (old)
		*settings = to_mrc_ev_profile(old)->settings;
	if (attrs[MRC_A_EV_PROFILE_MODE])
		settings->mode = nla_get_u32(attrs[MRC_A_EV_PROFILE_MODE]);
	if (attrs[MRC_A_EV_PROFILE_FORMAT]) {
		settings->has_format = true;
		settings->format = nla_get_u64(attrs[MRC_A_EV_PROFILE_FORMAT]);
	}
	if (attrs[MRC_A_EV_PROFILE_COUNT])
		settings->count = nla_get_u32(attrs[MRC_A_EV_PROFILE_COUNT]);
	if (attrs[MRC_A_EV_PROFILE_MIN_ACTIVE])
		settings->min_active = nla_get_u32(attrs[MRC_A_EV_PROFILE_MIN_ACTIVE]);
	if (attrs[MRC_A_EV_PROFILE_EVENT_MASK])
		settings->event_mask = nla_get_u32(attrs[MRC_A_EV_PROFILE_EVENT_MASK]);

	if (settings->count > MRC_MAX_PROFILE_EVS)
		return mrc_nl_refuse(info, attrs[MRC_A_EV_PROFILE_COUNT], E2BIG,
				     "a profile has at most 4096 EVs");
	if (attrs[MRC_A_EV_PROFILE_FIELDS])
		return mrc_nl_read_fields(&settings->fields, attrs[MRC_A_EV_PROFILE_FIELDS], info);
	return 0;
}

static int mrc_nl_put_fields(struct sk_buff *skb, const struct mrc_ev_fields *fields)
{
	struct nlattr *all = nla_nest_start(skb, MRC_A_EV_PROFILE_FIELDS);

	if (!all)
		return -EMSGSIZE;
	for (unsigned int i = 0; i < fields->count; i++) {
		struct nlattr *one = nla_nest_start(skb, MRC_A_FIELDS_FIELD);
		const struct mrc_ev_field *field = &fields->field[i];

		if (!one || nla_put_u32(skb, MRC_A_FIELD_WIDTH, field->width) ||
		    nla_put_u32(skb, MRC_A_FIELD_INIT, field->init) ||
		    nla_put_u32(skb, MRC_A_FIELD_MIN_VALUE, field->min) ||
		    nla_put_u32(skb, MRC_A_FIELD_MAX_VALUE, field->max) ||
		    nla_put_u32(skb, MRC_A_FIELD_MASK, field->mask))
			return -EMSGSIZE;
		nla_nest_end(skb, one);
	}
	nla_nest_end(skb, all);
	return 0;
}

static int mrc_nl_fill_ev_profile(struct sk_buff *skb, const struct mrc_profile *base)
{
	const struct mrc_ev_settings *settings = &to_mrc_ev_profile(base)->settings;

	return (settings->mode && nla_put_u32(skb, MRC_A_EV_PROFILE_MODE, settings->mode)) ||
	       (settings->has_format && nla_put_u64_64bit(skb, MRC_A_EV_PROFILE_FORMAT,
							  settings->format, MRC_A_PROFILE_PAD)) ||
	       nla_put_u32(skb, MRC_A_EV_PROFILE_COUNT, settings->count) ||
	       nla_put_u32(skb, MRC_A_EV_PROFILE_MIN_ACTIVE, settings->min_active) ||
	       nla_put_u32(skb, MRC_A_EV_PROFILE_EVENT_MASK, settings->event_mask) ||
	       nla_put_u32(skb, MRC_A_EV_PROFILE_USERS, base->users) ||
	       mrc_nl_put_fields(skb, &settings->fields);
}

static const struct mrc_nl_profile_type mrc_nl_ev_profiles = {
	.type = MRC_EV_PROFILE,
	.read = mrc_nl_read_ev_profile,
	.fill = mrc_nl_fill_ev_profile,
};

int mrc_nl_ev_profile_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_profile_get(&mrc_nl_ev_profiles, info);
}

int mrc_nl_ev_profile_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_profile_dump(&mrc_nl_ev_profiles, skb, cb);
}

int mrc_nl_ev_profile_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_ev_settings settings = {};

	return mrc_nl_profile_set(&mrc_nl_ev_profiles, info, &settings);
}
