// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands for the single EVs of a profile. */
#include "ev_health.h"

#define VALUE_POLICY	NLA_POLICY_MAX(NLA_BINARY, MRC_EV_SIZE)

static struct mrc_ev_profile *named_profile(struct mrc_device *device, const struct genl_info *info)
{
	const struct nlattr *id = info->attrs[MRC_A_EV_PROFILE];
	struct mrc_profile *profile;

	if (mrc_lacks(info, MRC_A_EV_PROFILE))
		return NULL;
	profile = mrc_profile_find(device, MRC_EV_PROFILE, nla_get_u64(id));
	if (profile && profile->state != MRC_PROFILE_STATE_INIT)
		return to_mrc_ev_profile(profile);
	NL_SET_ERR_MSG_ATTR(info->extack, id, "the EV profile is neither offline nor online");
	return NULL;
}

/* An EV is known by its value and port. With neither, this is an empty slot. */
static struct mrc_ev_slot read_ev(const struct nlattr *value, const struct nlattr *port)
{
	struct mrc_ev_slot ev = { .port = port ? nla_get_u8(port) : 0 };

	if (value)
		nla_memcpy(&ev.value, value, sizeof(ev.value));
	return ev;
}

static bool is_same_ev(const struct mrc_ev_slot *a, const struct mrc_ev_slot *b)
{
	return a->port == b->port && !memcmp(&a->value, &b->value, sizeof(a->value));
}

static int get(struct mrc_device *device, struct genl_info *info)
{
	const struct mrc_ev_slot ev = read_ev(info->attrs[MRC_A_EV_VALUE],
					      info->attrs[MRC_A_EV_PORT]);
	struct mrc_ev_profile *profile = named_profile(device, info);

	if (!profile)
		return -EINVAL;

	for (u32 i = 0; i < profile->settings.count; i++)
		if (is_same_ev(&profile->slots[i], &ev))
			return mrc_netlink_reply(info, device, mrc_ev_fill, &(struct mrc_ev_view){
				profile, i, mrc_ev_status(profile, i)
			}, 0);
	return mrc_refuse(info, info->attrs[MRC_A_EV_VALUE], ENOENT, "the profile has no such EV");
}

static int dump(struct mrc_device *device, struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mrc_ev_profile *profile = named_profile(device, genl_info_dump(cb));
	struct mrc_dump *dump = mrc_dump_state(cb);

	if (!profile)
		return -EINVAL;

	cb->seq = profile->base.generation;
	for (; dump->next < profile->settings.count; dump->next++) {
		const struct mrc_ev_view view = {
			profile, dump->next, mrc_ev_status(profile, dump->next)
		};

		if (mrc_netlink_dump_one(skb, cb, device, mrc_ev_fill, &view))
			return -EMSGSIZE;
	}
	return 0;
}

static const struct nla_policy get_policy[] = {
	[MRC_A_EV_DEV] = { .type = NLA_U32 },
	[MRC_A_EV_PROFILE] = { .type = NLA_U64 },
	[MRC_A_EV_VALUE] = VALUE_POLICY,
	[MRC_A_EV_PORT] = { .type = NLA_U8 },
};

const struct mrc_command mrc_ev_get = {
	.policy = get_policy,
	.maxattr = ARRAY_SIZE(get_policy) - 1,
	.doit = get,
	.dump = dump,
};

static const struct nla_policy change_policy[] = {
	[MRC_A_EV_CHANGE_OP] = NLA_POLICY_MAX(NLA_U32, MRC_EV_OP_SET_STATUS),
	[MRC_A_EV_CHANGE_VALUE] = VALUE_POLICY,
	[MRC_A_EV_CHANGE_PORT] = { .type = NLA_U8 },
	[MRC_A_EV_CHANGE_NEW_VALUE] = VALUE_POLICY,
	[MRC_A_EV_CHANGE_NEW_PORT] = { .type = NLA_U8 },
	[MRC_A_EV_CHANGE_STATUS] = { .type = NLA_U32 },
	[MRC_A_EV_CHANGE_ALL_COPIES] = { .type = NLA_FLAG },
};

static int check_replacement(struct mrc_device *device, const struct mrc_ev_profile *profile,
			     const struct mrc_ev_slot *new, struct nlattr **attrs,
			     struct genl_info *info)
{
	const struct nlattr *port = attrs[MRC_A_EV_CHANGE_NEW_PORT];

	if (profile->settings.mode != MRC_EV_MODE_EXPLICIT)
		return mrc_refuse(info, attrs[MRC_A_EV_CHANGE_OP], EINVAL,
				  "only explicit EVs can be replaced");
	if (new->port)
		return mrc_netlink_check_port(device, info, port);
	if (profile->table || !is_same_ev(new, &(struct mrc_ev_slot){}))
		return mrc_refuse(info, port ?: attrs[MRC_A_EV_CHANGE_OP], EINVAL,
				  "an EV needs a port; only offline can a slot be emptied");
	return 0;
}

static int change(struct mrc_device *device, struct mrc_ev_profile *profile,
		  const struct nlattr *nest, struct genl_info *info)
{
	struct nlattr *attrs[ARRAY_SIZE(change_policy)];
	enum mrc_ev_status status = MRC_EV_STATUS_GOOD;
	struct mrc_ev_slot old, new;
	bool replace, found = false;
	int err;

	err = nla_parse_nested(attrs, ARRAY_SIZE(attrs) - 1, nest, change_policy, info->extack);
	if (err || mrc_lacks_nested(info, nest, attrs, MRC_A_EV_CHANGE_OP))
		return err ?: -EINVAL;

	if (attrs[MRC_A_EV_CHANGE_STATUS])
		status = nla_get_u32(attrs[MRC_A_EV_CHANGE_STATUS]);
	if (status != MRC_EV_STATUS_GOOD && status != MRC_EV_STATUS_DENIED)
		return mrc_refuse(info, attrs[MRC_A_EV_CHANGE_STATUS], EINVAL,
				  "a controller can only set good or denied");

	replace = nla_get_u32(attrs[MRC_A_EV_CHANGE_OP]) == MRC_EV_OP_REPLACE;
	old = read_ev(attrs[MRC_A_EV_CHANGE_VALUE], attrs[MRC_A_EV_CHANGE_PORT]);
	new = replace ? read_ev(attrs[MRC_A_EV_CHANGE_NEW_VALUE], attrs[MRC_A_EV_CHANGE_NEW_PORT]) :
			old;
	err = replace ? check_replacement(device, profile, &new, attrs, info) : 0;
	if (err)
		return err;

	for (u32 i = 0; i < profile->settings.count; i++) {
		struct mrc_ev_slot *slot = &profile->slots[i];
		enum mrc_ev_status was = mrc_ev_status(profile, i);

		if (!is_same_ev(slot, &old))
			continue;
		found = true;
		/* Repeating a change of one copy goes on to the next. */
		if (!replace && was == status)
			continue;

		slot->value = new.value;
		slot->port = new.port;
		slot->denied = status == MRC_EV_STATUS_DENIED;
		slot->revived |= was == MRC_EV_STATUS_ASSUMED_BAD && !slot->denied;
		if (!attrs[MRC_A_EV_CHANGE_ALL_COPIES])
			break;
	}
	return found ? 0 : mrc_refuse(info, nest, ENOENT, "the profile has no such EV");
}

/* Makes all of the request's changes to the slots, or none. */
static int change_slots(struct mrc_device *device, struct mrc_ev_profile *profile,
			struct genl_info *info)
{
	size_t size = array_size(profile->settings.count, sizeof(*profile->slots));
	struct mrc_ev_slot *backup = kvmalloc(size, GFP_KERNEL);
	const struct nlattr *attr = NULL;
	int err = 0;

	if (!backup)
		return -ENOMEM;
	memcpy(backup, profile->slots, size);

	while (!err && (attr = mrc_next_attr(info, MRC_A_EV_CHANGE, attr))) {
		err = change(device, profile, attr, info);
		cond_resched();
	}
	if (err)
		memcpy(profile->slots, backup, size);
	kvfree(backup);
	return err;
}

static int set(struct mrc_device *device, struct genl_info *info)
{
	struct mrc_ev_profile *profile = named_profile(device, info);
	struct mrc_ev_table *table = NULL;
	int err;

	if (!profile)
		return -EINVAL;
	err = mrc_netlink_count_batch(info, MRC_A_EV_CHANGE);
	if (err < 0)
		return err;

	if (profile->table) {
		table = mrc_ev_profile_alloc_table(profile->settings.count);
		if (!table)
			return -ENOMEM;
	}

	err = change_slots(device, profile, info);
	if (err) {
		kvfree(table);
		return err;
	}
	mrc_profile_touch(device, &profile->base);
	if (table)
		mrc_ev_profile_publish(device, profile, table);
	return 0;
}

static const struct nla_policy set_policy[] = {
	[MRC_A_EV_DEV] = { .type = NLA_U32 },
	[MRC_A_EV_PROFILE] = { .type = NLA_U64 },
	[MRC_A_EV_CHANGE] = NLA_POLICY_NESTED(change_policy),
};

const struct mrc_command mrc_ev_set = {
	.policy = set_policy,
	.maxattr = ARRAY_SIZE(set_policy) - 1,
	.doit = set,
	.privileged = true,
};
