// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "profile.h"

static_assert((int)MRC_A_EV_PROFILE_PAD == (int)MRC_A_PROFILE_PAD &&
	      (int)MRC_A_CC_PROFILE_PAD == (int)MRC_A_PROFILE_PAD);

static const struct mrc_profile_ops *const ops_of[MRC_PROFILE_TYPES] = {
	[MRC_FORMAT_PROFILE] = &mrc_format_ops,
	[MRC_EV_PROFILE] = &mrc_ev_profile_ops,
	[MRC_CC_PROFILE] = &mrc_cc_profile_ops,
};

static enum mrc_profile_type type_of(const struct genl_info *info)
{
	switch (info->genlhdr->cmd) {
	case MRC_CMD_FORMAT_GET:
	case MRC_CMD_FORMAT_SET:
		return MRC_FORMAT_PROFILE;
	case MRC_CMD_EV_PROFILE_GET:
	case MRC_CMD_EV_PROFILE_SET:
		return MRC_EV_PROFILE;
	default:
		return MRC_CC_PROFILE;
	}
}

struct mrc_profile *mrc_profile_find(struct mrc_device *device, enum mrc_profile_type type, u64 id)
{
	struct mrc_profile *profile;

	lockdep_assert_held(&device->control.lock);

	list_for_each_entry(profile, &device->control.profiles[type], node)
		if (profile->id == id)
			return profile;
	return NULL;
}

struct mrc_profile *mrc_profile_find_online(struct mrc_device *device, enum mrc_profile_type type,
					    u64 id)
{
	struct mrc_profile *profile = mrc_profile_find(device, type, id);

	return profile && profile->state == MRC_PROFILE_STATE_ONLINE ? profile : NULL;
}

void mrc_profile_touch(struct mrc_device *device, struct mrc_profile *profile)
{
	/* 0 would tell netlink not to check. */
	device->control.generation = device->control.generation + 1 ?: 1;
	profile->generation = device->control.generation;
}

/* @id must be unused. */
struct mrc_profile *mrc_profile_create(struct mrc_device *device, enum mrc_profile_type type,
				       u64 id)
{
	struct list_head *profiles = &device->control.profiles[type];
	struct mrc_profile *profile, *next;

	if (list_count_nodes(profiles) == MRC_MAX_PROFILES)
		return ERR_PTR(-ENOSPC);
	profile = kzalloc(ops_of[type]->size, GFP_KERNEL);
	if (!profile)
		return ERR_PTR(-ENOMEM);

	profile->ops = ops_of[type];
	profile->id = id;
	mrc_profile_touch(device, profile);
	list_for_each_entry(next, profiles, node)
		if (next->id > id)
			break;
	list_add_tail(&profile->node, &next->node);
	return profile;
}

static void destroy(struct mrc_device *device, struct mrc_profile *profile)
{
	if (profile->ops->release)
		profile->ops->release(device, profile);
	mrc_profile_touch(device, profile);
	list_del(&profile->node);
	kfree(profile);
}

/* EV profiles go before the formats that they use. */
void mrc_profiles_destroy(struct mrc_device *device)
{
	struct mrc_profile *profile, *next;

	for (int type = MRC_PROFILE_TYPES - 1; type >= 0; type--)
		list_for_each_entry_safe(profile, next, &device->control.profiles[type], node)
			destroy(device, profile);
}

static int check_move(const struct mrc_profile *profile, enum mrc_profile_state to,
		      struct genl_info *info)
{
	const struct nlattr *expected = info->attrs[MRC_A_PROFILE_EXPECTED_STATE];
	const struct nlattr *state = info->attrs[MRC_A_PROFILE_STATE];

	if (expected && nla_get_u32(expected) != profile->state)
		return mrc_refuse(info, expected, EINVAL, "the profile is in another state");
	if (abs((int)to - (int)profile->state) > 1)
		return mrc_refuse(info, state, EINVAL, "offline lies between init and online");
	if (profile->users && to != MRC_PROFILE_STATE_ONLINE)
		return mrc_refuse(info, state, EBUSY, "the profile is in use");
	return 0;
}

int mrc_profile_set(struct mrc_device *device, struct genl_info *info)
{
	const struct nlattr *state = info->attrs[MRC_A_PROFILE_STATE];
	const struct nlattr *id = info->attrs[MRC_A_PROFILE_ID];
	struct mrc_profile *profile, *existing;
	enum mrc_profile_state to;
	int err;

	if (mrc_lacks(info, MRC_A_PROFILE_ID))
		return -EINVAL;

	existing = mrc_profile_find(device, type_of(info), nla_get_u64(id));
	to = state ? nla_get_u32(state) : existing ? existing->state : MRC_PROFILE_STATE_INIT;
	err = check_move(existing ?: &(struct mrc_profile){}, to, info);
	if (err)
		return err;

	if (state && to == MRC_PROFILE_STATE_INIT) {
		if (existing)
			destroy(device, existing);
		return 0;
	}

	profile = existing ?: mrc_profile_create(device, type_of(info), nla_get_u64(id));
	if (IS_ERR(profile))
		return mrc_refuse(info, id, -PTR_ERR(profile), "no room for another profile");

	err = profile->ops->change(device, profile, to, info);
	if (!err) {
		profile->state = to;
		mrc_profile_touch(device, profile);
	} else if (!existing) {
		destroy(device, profile);
	}
	return err;
}

static int fill(struct sk_buff *skb, struct mrc_device *device, const void *object)
{
	const struct mrc_profile *profile = object;

	return nla_put_u64_64bit(skb, MRC_A_PROFILE_ID, profile->id, MRC_A_PROFILE_PAD) ||
	       nla_put_u32(skb, MRC_A_PROFILE_STATE, profile->state) ||
	       (profile->ops && profile->ops->fill(skb, profile));
}

static int get(struct mrc_device *device, struct genl_info *info)
{
	struct mrc_profile unknown = {}, *profile;

	if (mrc_lacks(info, MRC_A_PROFILE_ID))
		return -EINVAL;
	unknown.id = nla_get_u64(info->attrs[MRC_A_PROFILE_ID]);
	profile = mrc_profile_find(device, type_of(info), unknown.id);
	return mrc_netlink_reply(info, device, fill, profile ?: &unknown, 0);
}

static int dump(struct mrc_device *device, struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mrc_dump *dump = mrc_dump_state(cb);
	struct mrc_profile *profile;

	cb->seq = device->control.generation;
	list_for_each_entry(profile, &device->control.profiles[type_of(genl_info_dump(cb))], node) {
		if (profile->id < dump->next)
			continue;
		dump->next = profile->id;
		if (mrc_netlink_dump_one(skb, cb, device, fill, profile))
			return -EMSGSIZE;
	}
	return 0;
}

static const struct nla_policy get_policy[] = {
	[MRC_A_DEVICE] = { .type = NLA_U32 },
	[MRC_A_PROFILE_ID] = { .type = NLA_U64 },
};

const struct mrc_command mrc_profile_get = {
	.policy = get_policy,
	.maxattr = ARRAY_SIZE(get_policy) - 1,
	.doit = get,
	.dump = dump,
};
