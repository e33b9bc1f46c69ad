// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "connection.h"
#include "ev_choice.h"
#include "ev_health.h"

static_assert(MRC_MAX_PROFILE_EVS == MRC_MAX_EVS);

#define SRV6_ADDRESS_BITS	128

/* All that a change needs, gathered first so that it cannot fail half way. */
struct mrc_ev_plan {
	const struct mrc_ev_settings *settings;
	struct mrc_format_profile *format;
	struct mrc_ev_slot *new_slots;
	struct mrc_ev_table *table;
	atomic_t *new_counts;
};

static int mrc_ev_profile_check_online(const struct mrc_ev_settings *new,
				       const struct mrc_ev_settings *old,
				       struct mrc_profile_error *error)
{
	if (new->mode != old->mode)
		return mrc_profile_refuse_online(error, MRC_A_EV_PROFILE_MODE);
	if (new->format != old->format)
		return mrc_profile_refuse_online(error, MRC_A_EV_PROFILE_FORMAT);
	if (new->count != old->count)
		return mrc_profile_refuse_online(error, MRC_A_EV_PROFILE_COUNT);
	if (new->min_active != old->min_active)
		return mrc_profile_refuse_online(error, MRC_A_EV_PROFILE_MIN_ACTIVE);
	return 0;
}

/* How many of the device's EVs the profile has taken. */
static u32 mrc_ev_profile_used(const struct mrc_ev_profile *profile)
{
	return profile->slots ? profile->settings.count : 0;
}

static int mrc_ev_profile_check_complete(struct mrc_control *control,
					 const struct mrc_ev_profile *profile,
					 const struct mrc_ev_settings *new,
					 struct mrc_profile_error *error)
{
	if (!new->mode)
		return mrc_profile_refuse_missing(error, MRC_A_EV_PROFILE_MODE);
	if (!new->count)
		return mrc_profile_refuse_missing(error, MRC_A_EV_PROFILE_COUNT);
	if (new->mode != MRC_EV_MODE_AUTO && !new->has_format)
		return mrc_profile_refuse_missing(error, MRC_A_EV_PROFILE_FORMAT);
	if (new->mode == MRC_EV_MODE_GENERATED && !new->fields.count)
		return mrc_profile_refuse(error, EINVAL, MRC_A_EV_PROFILE_FIELDS,
					  "generated EVs need fields");
	if (new->min_active > new->count)
		return mrc_profile_refuse(error, EINVAL, MRC_A_EV_PROFILE_MIN_ACTIVE,
					  "min-active is above the count");
	if (control->used_evs - mrc_ev_profile_used(profile) + new->count > MRC_MAX_DEVICE_EVS)
		return mrc_profile_refuse(error, ENOSPC, MRC_A_EV_PROFILE_COUNT,
					  "the device has too few free EVs");
	return 0;
}

static bool mrc_ev_profile_keeps_slots(const struct mrc_ev_profile *profile,
				       const struct mrc_ev_settings *new)
{
	const struct mrc_ev_settings *old = &profile->settings;

	return profile->slots && new->mode == old->mode && new->count == old->count &&
	       (new->mode != MRC_EV_MODE_GENERATED ||
		!memcmp(&new->fields, &old->fields, sizeof(new->fields)));
}

static bool mrc_ev_profile_is_filled(const struct mrc_ev_profile *profile)
{
	for (unsigned int i = 0; i < profile->settings.count; i++)
		if (!profile->slots[i].port)
			return false;
	return true;
}

/* An offline profile may name a format that is not online yet, but not one that it cannot fit. */
static int mrc_ev_profile_check_format(struct mrc_control *control, struct mrc_ev_plan *plan,
				       bool online, struct mrc_profile_error *error)
{
	const struct mrc_ev_fields *fields = &plan->settings->fields;
	const struct mrc_ev_format *format;
	struct mrc_profile *base;

	base = mrc_profile_find_online(control, MRC_FORMAT_PROFILE, plan->settings->format);
	if (!base && online)
		return mrc_profile_refuse(error, EINVAL, MRC_A_EV_PROFILE_FORMAT,
					  "the format profile is not online");
	if (!base)
		return 0;

	format = &to_mrc_format_profile(base)->settings.format;
	if (!mrc_ev_fields_fit(fields, format))
		return mrc_profile_refuse(error, fields->count > format->count ? E2BIG : EINVAL,
					  MRC_A_EV_PROFILE_FIELDS,
					  "the fields are more or wider than the format's");
	if (online)
		plan->format = to_mrc_format_profile(base);
	return 0;
}

static int mrc_ev_profile_check(struct mrc_control *control, const struct mrc_ev_profile *profile,
				struct mrc_ev_plan *plan, bool online,
				struct mrc_profile_error *error)
{
	const struct mrc_ev_settings *new = plan->settings;
	int err = 0;

	if (online && profile->base.state == MRC_PROFILE_STATE_ONLINE)
		err = mrc_ev_profile_check_online(new, &profile->settings, error);
	err = err ?: mrc_ev_profile_check_complete(control, profile, new, error);
	if (!err && new->mode != MRC_EV_MODE_AUTO)
		err = mrc_ev_profile_check_format(control, plan, online, error);
	if (err)
		return err;

	if (online && new->mode == MRC_EV_MODE_EXPLICIT &&
	    !(mrc_ev_profile_keeps_slots(profile, new) && mrc_ev_profile_is_filled(profile)))
		return mrc_profile_refuse(error, EINVAL, MRC_A_EV_PROFILE_STATE,
					  "some EV slots are still empty");
	return 0;
}

static struct mrc_ev_table *mrc_ev_table_alloc(u32 count)
{
	struct mrc_ev_table *table = kvzalloc(struct_size(table, evs, count), GFP_KERNEL);

	if (table)
		table->count = count;
	return table;
}

static int mrc_ev_plan_alloc(struct mrc_ev_plan *plan, const struct mrc_ev_profile *profile,
			     bool online)
{
	bool needs_slots = !mrc_ev_profile_keeps_slots(profile, plan->settings);
	bool needs_counts = online && !profile->qps_assuming_bad;
	u32 count = plan->settings->count;

	if (needs_slots)
		plan->new_slots = kvcalloc(count, sizeof(*plan->new_slots), GFP_KERNEL);
	if (needs_counts)
		plan->new_counts = kvcalloc(count, sizeof(*plan->new_counts), GFP_KERNEL);
	if (online)
		plan->table = mrc_ev_table_alloc(count);
	if (needs_slots == !!plan->new_slots && needs_counts == !!plan->new_counts &&
	    online == !!plan->table)
		return 0;

	kvfree(plan->new_slots);
	kvfree(plan->new_counts);
	kvfree(plan->table);
	return -ENOMEM;
}

static void mrc_ev_profile_replace_slots(struct mrc_control *control,
					 struct mrc_ev_profile *profile,
					 const struct mrc_ev_plan *plan)
{
	if (plan->settings->mode != MRC_EV_MODE_EXPLICIT)
		mrc_evs_choose(control, profile, plan->settings, plan->new_slots);
	/* A profile that stays online keeps its count, and its events go by slot. */
	for (unsigned int i = 0; profile->table && i < plan->settings->count; i++)
		plan->new_slots[i].reported = profile->slots[i].reported;

	kvfree(profile->slots);
	profile->slots = plan->new_slots;
}

/* Fills the new @table from the slots and moves the profile's QPs to it. */
static void mrc_ev_profile_publish(struct mrc_control *control, struct mrc_ev_profile *profile,
				   struct mrc_ev_table *table)
{
	const struct mrc_format_settings *format = profile->format ? &profile->format->settings :
								     NULL;
	struct mrc_ev_table *old = profile->table;

	table->min_active = profile->settings.min_active;
	table->mode = format ? format->mode : MRC_FORMAT_MODE_UDP;
	if (table->mode == MRC_FORMAT_MODE_SRV6)
		table->encapsulation = mrc_ev_format_width(&format->format) > SRV6_ADDRESS_BITS ?
				       MRC_ENCAP_SRV6_SRH : MRC_ENCAP_SRV6;

	for (unsigned int i = 0; i < table->count; i++) {
		struct mrc_ev_slot *slot = &profile->slots[i];
		struct mrc_wire_ev *ev = &table->evs[i];

		ev->port = slot->port;
		ev->denied = slot->denied;
		ev->value = slot->value;
		if (format)
			mrc_ev_expand(&ev->value, &slot->value, &profile->settings.fields,
				      &format->format);

		if (old)
			ev->changed = slot->revived || ev->port != old->evs[i].port ||
				      memcmp(&ev->value, &old->evs[i].value, sizeof(ev->value));
		else
			slot->reported = mrc_ev_status(profile, i);
		slot->revived = false;
	}

	/* Pairs with mrc_datagram_path_pick(). */
	smp_store_release(&profile->table, table);
	if (!profile->base.id)
		rcu_assign_pointer(control->datagram_evs, profile);
	mrc_connections_follow(control, &profile->base);
	if (old)
		kvfree_rcu(old, rcu);
	mrc_ev_health_report(control, profile);
}

static void mrc_ev_profile_take_offline(struct mrc_control *control, struct mrc_ev_profile *profile)
{
	if (rcu_access_pointer(control->datagram_evs) == profile) {
		RCU_INIT_POINTER(control->datagram_evs, NULL);
		synchronize_net();
	}
	if (profile->format)
		profile->format->base.users--;
	kvfree(profile->table);
	kvfree(profile->qps_assuming_bad);
	profile->format = NULL;
	profile->table = NULL;
	profile->qps_assuming_bad = NULL;
}

static int mrc_ev_profile_apply(struct mrc_control *control, struct mrc_ev_profile *profile,
				struct mrc_ev_plan *plan, bool online)
{
	int err = mrc_ev_plan_alloc(plan, profile, online);

	if (err)
		return err;

	if (!online)
		mrc_ev_profile_take_offline(control, profile);
	control->used_evs += plan->settings->count - mrc_ev_profile_used(profile);
	if (plan->new_slots)
		mrc_ev_profile_replace_slots(control, profile, plan);
	profile->settings = *plan->settings;
	if (!online)
		return 0;

	if (plan->new_counts) {
		profile->qps_assuming_bad = plan->new_counts;
		profile->format = plan->format;
		if (profile->format)
			profile->format->base.users++;
	}
	mrc_ev_profile_publish(control, profile, plan->table);
	return 0;
}

static int mrc_ev_profile_change(struct mrc_control *control, struct mrc_profile *base,
				 enum mrc_profile_state to, const void *settings,
				 struct mrc_profile_error *error)
{
	struct mrc_ev_profile *profile = to_mrc_ev_profile(base);
	struct mrc_ev_plan plan = { .settings = settings };
	bool online = to == MRC_PROFILE_STATE_ONLINE;

	if (to == MRC_PROFILE_STATE_INIT) {
		profile->settings = *plan.settings;
		return 0;
	}
	return mrc_ev_profile_check(control, profile, &plan, online, error) ?:
	       mrc_ev_profile_apply(control, profile, &plan, online);
}

static void mrc_ev_profile_release(struct mrc_control *control, struct mrc_profile *base)
{
	struct mrc_ev_profile *profile = to_mrc_ev_profile(base);

	mrc_ev_profile_take_offline(control, profile);
	control->used_evs -= mrc_ev_profile_used(profile);
	kvfree(profile->slots);
}

const struct mrc_profile_ops mrc_ev_profile_ops = {
	.size = sizeof(struct mrc_ev_profile),
	.change = mrc_ev_profile_change,
	.release = mrc_ev_profile_release,
};

int mrc_ev_profile_add_default(struct mrc_control *control)
{
	static const struct mrc_ev_settings settings = {
		.mode = MRC_EV_MODE_AUTO,
		.count = MRC_DEFAULT_EVS,
		.min_active = MRC_DEFAULT_MIN_ACTIVE,
	};
	struct mrc_profile *base = mrc_profile_create(control, MRC_EV_PROFILE, 0);
	struct mrc_ev_plan plan = { .settings = &settings };

	if (IS_ERR(base))
		return PTR_ERR(base);
	base->state = MRC_PROFILE_STATE_ONLINE;
	return mrc_ev_profile_apply(control, to_mrc_ev_profile(base), &plan, true);
}

/* Returns false if the profile has no such EV. */
static bool mrc_ev_profile_change_ev(struct mrc_ev_profile *profile,
				     const struct mrc_ev_change *change)
{
	enum mrc_ev_status wanted = change->new.denied ? MRC_EV_STATUS_DENIED : MRC_EV_STATUS_GOOD;
	bool found = false;

	for (u32 i = 0; i < profile->settings.count; i++) {
		struct mrc_ev_slot *slot = &profile->slots[i];
		enum mrc_ev_status status = mrc_ev_status(profile, i);

		if (!mrc_ev_slots_match(slot, &change->old))
			continue;
		found = true;
		/* So repeating the change of one copy goes on to the next copy. */
		if (!change->replace && status == wanted)
			continue;

		slot->value = change->new.value;
		slot->port = change->new.port;
		slot->denied = change->new.denied;
		slot->revived |= status == MRC_EV_STATUS_ASSUMED_BAD && !slot->denied;
		if (!change->all_copies)
			break;
	}
	return found;
}

/* Makes all of @changes in order, or none. With -ENOENT, change number *@failed names no EV. */
int mrc_ev_profile_change_evs(struct mrc_control *control, struct mrc_ev_profile *profile,
			      const struct mrc_ev_change *changes, unsigned int count,
			      unsigned int *failed)
{
	size_t size = array_size(profile->settings.count, sizeof(*profile->slots));
	struct mrc_ev_slot *backup __free(kvfree) = kvmalloc(size, GFP_KERNEL);
	struct mrc_ev_table *table __free(kvfree) = NULL;

	if (profile->table)
		table = mrc_ev_table_alloc(profile->settings.count);
	if (!backup || (profile->table && !table))
		return -ENOMEM;

	memcpy(backup, profile->slots, size);
	for (unsigned int i = 0; i < count; i++) {
		if (!mrc_ev_profile_change_ev(profile, &changes[i])) {
			memcpy(profile->slots, backup, size);
			*failed = i;
			return -ENOENT;
		}
		cond_resched();
	}

	mrc_profile_touch(control, &profile->base);
	if (table)
		mrc_ev_profile_publish(control, profile, no_free_ptr(table));
	return 0;
}
