// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands for the single EVs of a profile. */
#include "family.h"

int mrc_nl_fill_ev(struct sk_buff *skb, struct mrc_device *device, const void *object)
{
	const struct mrc_ev_view *view = object;
	const struct mrc_ev_slot *slot = &view->profile->slots[view->index];
	const struct mrc_ev_table *table = view->profile->table;

	return nla_put_u64_64bit(skb, MRC_A_EV_PROFILE, view->profile->base.id, MRC_A_EV_PAD) ||
	       nla_put_u32(skb, MRC_A_EV_INDEX, view->index) ||
	       nla_put(skb, MRC_A_EV_VALUE, sizeof(slot->value), &slot->value) ||
	       nla_put_u8(skb, MRC_A_EV_PORT, slot->port) ||
	       nla_put_u32(skb, MRC_A_EV_STATUS, view->status) ||
	       (table && (nla_put(skb, MRC_A_EV_WIRE_VALUE, sizeof(slot->value),
				  &table->evs[view->index].value) ||
			  nla_put_u32(skb, MRC_A_EV_FORMAT_MODE, table->mode)));
}

/* @attr may be NULL. The generator has no check for the greatest length of a binary. */
int mrc_nl_read_ev_value(struct mrc_ev_value *value, const struct nlattr *attr,
			 const struct genl_info *info)
{
	if (attr && nla_len(attr) > MRC_EV_SIZE)
		return mrc_nl_refuse(info, attr, ERANGE, "an EV has at most 32 bytes");
	if (attr)
		nla_memcpy(value, attr, sizeof(*value));
	return 0;
}

/* An EV is known by its value and port. With neither, this is an empty slot. */
static int mrc_nl_read_ev(struct mrc_ev_slot *ev, const struct nlattr *value,
			  const struct nlattr *port, const struct genl_info *info)
{
	*ev = (struct mrc_ev_slot){ .port = port ? nla_get_u8(port) : 0 };
	return mrc_nl_read_ev_value(&ev->value, value, info);
}

static struct mrc_ev_profile *mrc_nl_find_ev_profile(struct mrc_device *device,
						     const struct genl_info *info)
{
	const struct nlattr *id = info->attrs[MRC_A_EV_PROFILE];
	struct mrc_profile *profile;

	if (IS_ERR(device))
		return ERR_CAST(device);
	if (mrc_nl_lacks(info, MRC_A_EV_PROFILE))
		return ERR_PTR(-EINVAL);
	profile = mrc_profile_find(&device->control, MRC_EV_PROFILE, nla_get_u64(id));
	if (!profile || profile->state == MRC_PROFILE_STATE_INIT)
		return ERR_PTR(mrc_nl_refuse(info, id, EINVAL,
					     "the EV profile is neither offline nor online"));
	return to_mrc_ev_profile(profile);
}

int mrc_nl_ev_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_device *device __free(mrc_nl_unlock) = mrc_nl_lock_device(info);
	struct mrc_ev_profile *profile = mrc_nl_find_ev_profile(device, info);
	const struct nlattr *value = info->attrs[MRC_A_EV_VALUE];
	struct mrc_ev_slot ev;
	int err;

	if (IS_ERR(profile))
		return PTR_ERR(profile);
	err = mrc_nl_read_ev(&ev, value, info->attrs[MRC_A_EV_PORT], info);
	if (err)
		return err;

	for (u32 i = 0; i < profile->settings.count; i++) {
		const struct mrc_ev_view view = { profile, i, mrc_ev_status(profile, i) };

		if (mrc_ev_slots_match(&profile->slots[i], &ev))
			return mrc_nl_reply(info, device, mrc_nl_fill_ev, &view, 0);
	}
	return mrc_nl_refuse(info, value, ENOENT, "the profile has no such EV");
}

int mrc_nl_ev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct genl_info *info = genl_info_dump(cb);
	struct mrc_device *device __free(mrc_nl_unlock) = mrc_nl_lock_device(info);
	struct mrc_ev_profile *profile = mrc_nl_find_ev_profile(device, info);
	struct mrc_nl_dump *dump = mrc_nl_dump_state(cb);

	if (IS_ERR(profile))
		return PTR_ERR(profile);

	cb->seq = profile->base.generation;
	for (; dump->next < profile->settings.count; dump->next++) {
		const struct mrc_ev_view view = {
			profile, dump->next, mrc_ev_status(profile, dump->next)
		};

		if (mrc_nl_dump_one(skb, cb, device, mrc_nl_fill_ev, &view))
			return compat_dump_result(skb, -EMSGSIZE);
	}
	return 0;
}

static int mrc_nl_read_replacement(struct mrc_ev_slot *new, struct mrc_device *device,
				   const struct mrc_ev_profile *profile, struct nlattr **attrs,
				   struct genl_info *info)
{
	const struct nlattr *port = attrs[MRC_A_EV_CHANGE_NEW_PORT];
	int err = mrc_nl_read_ev(new, attrs[MRC_A_EV_CHANGE_NEW_VALUE], port, info);

	if (err)
		return err;
	if (profile->settings.mode != MRC_EV_MODE_EXPLICIT)
		return mrc_nl_refuse(info, attrs[MRC_A_EV_CHANGE_OP], EINVAL,
				     "only explicit EVs can be replaced");
	if (new->port)
		return mrc_nl_check_port(device, info, port);
	if (profile->table || !mrc_ev_slots_match(new, &(struct mrc_ev_slot){}))
		return mrc_nl_refuse(info, port ?: attrs[MRC_A_EV_CHANGE_OP], EINVAL,
				     "an EV needs a port; only offline can a slot be emptied");
	return 0;
}

static int mrc_nl_read_ev_change(struct mrc_ev_change *change, struct mrc_device *device,
				 const struct mrc_ev_profile *profile, const struct nlattr *nest,
				 struct genl_info *info)
{
	struct nlattr *attrs[ARRAY_SIZE(mrc_ev_change_nl_policy)];
	enum mrc_ev_status status = MRC_EV_STATUS_GOOD;
	int err;

	err = nla_parse_nested(attrs, ARRAY_SIZE(attrs) - 1, nest, mrc_ev_change_nl_policy,
			       info->extack);
	if (err || mrc_nl_lacks_nested(info, nest, attrs, MRC_A_EV_CHANGE_OP))
		return err ?: -EINVAL;

	if (attrs[MRC_A_EV_CHANGE_STATUS])
		status = nla_get_u32(attrs[MRC_A_EV_CHANGE_STATUS]);
	if (status != MRC_EV_STATUS_GOOD && status != MRC_EV_STATUS_DENIED)
		return mrc_nl_refuse(info, attrs[MRC_A_EV_CHANGE_STATUS], EINVAL,
				     "a controller can only set good or denied");

	change->replace = nla_get_u32(attrs[MRC_A_EV_CHANGE_OP]) == MRC_EV_OP_REPLACE;
	change->all_copies = attrs[MRC_A_EV_CHANGE_ALL_COPIES];
	err = mrc_nl_read_ev(&change->old, attrs[MRC_A_EV_CHANGE_VALUE],
			     attrs[MRC_A_EV_CHANGE_PORT], info);
	change->new = change->old;
	if (!err && change->replace)
		err = mrc_nl_read_replacement(&change->new, device, profile, attrs, info);
	change->new.denied = status == MRC_EV_STATUS_DENIED;
	return err;
}

int mrc_nl_ev_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_device *device __free(mrc_nl_unlock) = mrc_nl_lock_device(info);
	struct mrc_ev_profile *profile = mrc_nl_find_ev_profile(device, info);
	struct mrc_ev_change *changes __free(kvfree) = NULL;
	const struct nlattr *attr = NULL;
	unsigned int failed;
	int count, err = 0;

	if (IS_ERR(profile))
		return PTR_ERR(profile);
	count = mrc_nl_count_batch(info, MRC_A_EV_CHANGE);
	if (count < 0)
		return count;
	changes = kvcalloc(count, sizeof(*changes), GFP_KERNEL);
	if (!changes)
		return -ENOMEM;

	for (int i = 0; !err && i < count; i++) {
		attr = mrc_nl_next_attr(info, MRC_A_EV_CHANGE, attr);
		err = mrc_nl_read_ev_change(&changes[i], device, profile, attr, info);
	}
	err = err ?: mrc_ev_profile_change_evs(&device->control, profile, changes, count, &failed);
	if (err != -ENOENT)
		return err;

	attr = NULL;
	for (unsigned int i = 0; i <= failed; i++)
		attr = mrc_nl_next_attr(info, MRC_A_EV_CHANGE, attr);
	return mrc_nl_refuse(info, attr, ENOENT, "the profile has no such EV");
}
