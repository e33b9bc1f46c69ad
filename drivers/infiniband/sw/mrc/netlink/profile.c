// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "profile.h"

static_assert((int)MRC_A_EV_PROFILE_PAD == (int)MRC_A_PROFILE_PAD &&
	      (int)MRC_A_CC_PROFILE_PAD == (int)MRC_A_PROFILE_PAD);

struct mrc_nl_profile_view {
	const struct mrc_nl_profile_type *type;
	const struct mrc_profile *profile;	/* NULL if the id is unused */
	u64 id;
};

static int mrc_nl_fill_profile(struct sk_buff *skb, struct mrc_device *device, const void *object)
{
	const struct mrc_nl_profile_view *view = object;
	const struct mrc_profile *profile = view->profile;

	return nla_put_u64_64bit(skb, MRC_A_PROFILE_ID, view->id, MRC_A_PROFILE_PAD) ||
	       nla_put_u32(skb, MRC_A_PROFILE_STATE,
			   profile ? profile->state : MRC_PROFILE_STATE_INIT) ||
	       (profile && view->type->fill(skb, profile));
}

int mrc_nl_profile_get(const struct mrc_nl_profile_type *type, struct genl_info *info)
{
	struct mrc_device *device __free(mrc_nl_unlock) = mrc_nl_lock_device(info);
	struct mrc_nl_profile_view view = { type };

	if (IS_ERR(device))
		return PTR_ERR(device);
	if (mrc_nl_lacks(info, MRC_A_PROFILE_ID))
		return -EINVAL;
	view.id = nla_get_u64(info->attrs[MRC_A_PROFILE_ID]);
	view.profile = mrc_profile_find(&device->control, type->type, view.id);
	return mrc_nl_reply(info, device, mrc_nl_fill_profile, &view, 0);
}

int mrc_nl_profile_dump(const struct mrc_nl_profile_type *type, struct sk_buff *skb,
			struct netlink_callback *cb)
{
	const struct genl_info *info = genl_info_dump(cb);
	struct mrc_device *device __free(mrc_nl_unlock) = mrc_nl_lock_device(info);
	struct mrc_nl_dump *dump = mrc_nl_dump_state(cb);
	struct mrc_profile *profile;

	if (IS_ERR(device))
		return PTR_ERR(device);
	cb->seq = device->control.generation;
	list_for_each_entry(profile, &device->control.profiles[type->type], node) {
		const struct mrc_nl_profile_view view = { type, profile, profile->id };

		if (profile->id < dump->next)
			continue;
		dump->next = profile->id;
		if (mrc_nl_dump_one(skb, cb, device, mrc_nl_fill_profile, &view))
			return compat_dump_result(skb, -EMSGSIZE);
	}
	return 0;
}

/* A setting that the request does not name is wrong only for the state that it asks for. */
static void mrc_nl_profile_explain(struct genl_info *info, const struct mrc_profile_error *error)
{
	struct nlattr **attrs = info->attrs;

	if (error->missing) {
		NL_SET_ERR_ATTR_MISS(info->extack, NULL, error->setting);
		NL_SET_ERR_MSG_FMT(info->extack, "%s", error->reason);
	} else {
		NL_SET_ERR_MSG_ATTR_FMT(info->extack,
					attrs[error->setting] ?: attrs[MRC_A_PROFILE_STATE], "%s",
					error->reason);
	}
}

/* @settings is room for the type's settings, all zero. */
int mrc_nl_profile_set(const struct mrc_nl_profile_type *type, struct genl_info *info,
		       void *settings)
{
	const struct nlattr *expected = info->attrs[MRC_A_PROFILE_EXPECTED_STATE];
	const struct nlattr *state = info->attrs[MRC_A_PROFILE_STATE];
	struct mrc_device *device __free(mrc_nl_unlock) = mrc_nl_lock_device(info);
	struct mrc_profile_change change = {
		.type = type->type,
		.has_state = state,
		.state = state ? nla_get_u32(state) : 0,
		.has_expected_state = expected,
		.expected_state = expected ? nla_get_u32(expected) : 0,
		.settings = settings,
	};
	struct mrc_profile_error error = {};
	struct mrc_profile *old;
	int err;

	if (IS_ERR(device))
		return PTR_ERR(device);
	if (mrc_nl_lacks(info, MRC_A_PROFILE_ID))
		return -EINVAL;
	change.id = nla_get_u64(info->attrs[MRC_A_PROFILE_ID]);

	old = mrc_profile_find(&device->control, type->type, change.id);
	err = type->read(settings, old, info) ?: mrc_profile_set(&device->control, &change, &error);
	if (error.reason)
		mrc_nl_profile_explain(info, &error);
	return err;
}
