// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "profile.h"

static const struct mrc_profile_ops *const mrc_profile_types[MRC_PROFILE_TYPES] = {
	[MRC_FORMAT_PROFILE] = &mrc_format_profile_ops,
	[MRC_EV_PROFILE] = &mrc_ev_profile_ops,
	[MRC_CC_PROFILE] = &mrc_cc_profile_ops,
};

struct mrc_profile *mrc_profile_find(struct mrc_control *control, enum mrc_profile_type type,
				     u64 id)
{
	struct mrc_profile *profile;

	lockdep_assert_held(&control->lock);

	list_for_each_entry(profile, &control->profiles[type], node)
		if (profile->id == id)
			return profile;
	return NULL;
}

struct mrc_profile *mrc_profile_find_online(struct mrc_control *control, enum mrc_profile_type type,
					    u64 id)
{
	struct mrc_profile *profile = mrc_profile_find(control, type, id);

	return profile && profile->state == MRC_PROFILE_STATE_ONLINE ? profile : NULL;
}

void mrc_profile_touch(struct mrc_control *control, struct mrc_profile *profile)
{
	/* 0 would tell netlink not to check. */
	control->generation = control->generation + 1 ?: 1;
	profile->generation = control->generation;
}

/* @id must be unused. */
struct mrc_profile *mrc_profile_create(struct mrc_control *control, enum mrc_profile_type type,
				       u64 id)
{
	struct list_head *profiles = &control->profiles[type];
	struct mrc_profile *profile, *next;

	if (list_count_nodes(profiles) == MRC_MAX_PROFILES)
		return ERR_PTR(-ENOSPC);
	profile = kzalloc(mrc_profile_types[type]->size, GFP_KERNEL);
	if (!profile)
		return ERR_PTR(-ENOMEM);

	profile->ops = mrc_profile_types[type];
	profile->id = id;
	mrc_profile_touch(control, profile);
	list_for_each_entry(next, profiles, node)
		if (next->id > id)
			break;
	list_add_tail(&profile->node, &next->node);
	return profile;
}

static void mrc_profile_destroy(struct mrc_control *control, struct mrc_profile *profile)
{
	if (profile->ops->release)
		profile->ops->release(control, profile);
	mrc_profile_touch(control, profile);
	list_del(&profile->node);
	kfree(profile);
}

/* EV profiles go before the formats that they use. */
void mrc_profiles_destroy(struct mrc_control *control)
{
	struct mrc_profile *profile, *next;

	for (int type = MRC_PROFILE_TYPES - 1; type >= 0; type--)
		list_for_each_entry_safe(profile, next, &control->profiles[type], node)
			mrc_profile_destroy(control, profile);
}

static int mrc_profile_check_move(const struct mrc_profile *profile,
				  const struct mrc_profile_change *change,
				  enum mrc_profile_state to, struct mrc_profile_error *error)
{
	enum mrc_profile_state from = profile ? profile->state : MRC_PROFILE_STATE_INIT;

	if (change->has_expected_state && change->expected_state != from)
		return mrc_profile_refuse(error, EINVAL, MRC_A_PROFILE_EXPECTED_STATE,
					  "the profile is in another state");
	if (abs((int)to - (int)from) > 1)
		return mrc_profile_refuse(error, EINVAL, MRC_A_PROFILE_STATE,
					  "offline lies between init and online");
	if (profile && profile->users && to != MRC_PROFILE_STATE_ONLINE)
		return mrc_profile_refuse(error, EBUSY, MRC_A_PROFILE_STATE,
					  "the profile is in use");
	return 0;
}

/* Makes the whole change or none of it. @error is set for all failures but a lack of memory. */
int mrc_profile_set(struct mrc_control *control, const struct mrc_profile_change *change,
		    struct mrc_profile_error *error)
{
	struct mrc_profile *existing = mrc_profile_find(control, change->type, change->id);
	enum mrc_profile_state to = existing ? existing->state : MRC_PROFILE_STATE_INIT;
	struct mrc_profile *profile;
	int err;

	if (change->has_state)
		to = change->state;
	err = mrc_profile_check_move(existing, change, to, error);
	if (err)
		return err;

	if (change->has_state && to == MRC_PROFILE_STATE_INIT) {
		if (existing)
			mrc_profile_destroy(control, existing);
		return 0;
	}

	profile = existing ?: mrc_profile_create(control, change->type, change->id);
	if (IS_ERR(profile))
		return mrc_profile_refuse(error, -PTR_ERR(profile), MRC_A_PROFILE_ID,
					  "no room for another profile");

	err = profile->ops->change(control, profile, to, change->settings, error);
	if (!err) {
		profile->state = to;
		mrc_profile_touch(control, profile);
	} else if (!existing) {
		mrc_profile_destroy(control, profile);
	}
	return err;
}
