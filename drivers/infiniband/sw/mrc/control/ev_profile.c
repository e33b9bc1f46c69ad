// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* EV profiles: a set of EVs, and the table that QPs send by while it is online. */
#include <linux/jhash.h>
#include <linux/unaligned.h>

#include "connection.h"
#include "ev_health.h"

static_assert(MRC_MAX_PROFILE_EVS == MRC_MAX_EVS);

#define SRV6_ADDRESS_BITS	128

static const struct nla_policy field_policy[] = {
	[MRC_A_FIELD_WIDTH ... MRC_A_FIELD_MASK] = { .type = NLA_U32 },
};

static const struct nla_policy fields_policy[] = {
	[MRC_A_FIELDS_FIELD] = NLA_POLICY_NESTED(field_policy),
};

/* What a change needs that can be refused or run out, gathered before any of it is made. */
struct plan {
	struct mrc_ev_settings settings;
	struct mrc_format_profile *format;
	struct mrc_ev_slot *new_slots;
	struct mrc_ev_table *table;
	atomic_t *new_doubters;
};

static u32 nested_u32(const struct nlattr *nest, int type)
{
	const struct nlattr *attr = nla_find_nested(nest, type);

	return attr ? nla_get_u32(attr) : 0;
}

static int read_fields(struct mrc_ev_fields *fields, const struct nlattr *nest,
		       struct genl_info *info)
{
	const struct nlattr *attr;
	int left;

	memset(fields, 0, sizeof(*fields));
	nla_for_each_nested(attr, nest, left) {
		const struct mrc_ev_field field = {
			.width = nested_u32(attr, MRC_A_FIELD_WIDTH),
			.init = nested_u32(attr, MRC_A_FIELD_INIT),
			.min = nested_u32(attr, MRC_A_FIELD_MIN_VALUE),
			.max = nested_u32(attr, MRC_A_FIELD_MAX_VALUE),
			.mask = nested_u32(attr, MRC_A_FIELD_MASK),
		};
		const char *fault = mrc_ev_field_error(&field);

		if (fields->count == MRC_MAX_FIELDS)
			return mrc_refuse(info, attr, E2BIG, "a profile has at most 32 fields");
		if (fault) {
			NL_SET_ERR_MSG_ATTR_FMT(info->extack, attr, "%s", fault);
			return -EINVAL;
		}
		fields->field[fields->count++] = field;
	}
	return 0;
}

static int read_settings(struct mrc_ev_settings *settings, struct genl_info *info)
{
	struct nlattr **attrs = info->attrs;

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
		return mrc_refuse(info, attrs[MRC_A_EV_PROFILE_COUNT], E2BIG,
				  "a profile has at most 4096 EVs");
	if (attrs[MRC_A_EV_PROFILE_FIELDS])
		return read_fields(&settings->fields, attrs[MRC_A_EV_PROFILE_FIELDS], info);
	return 0;
}

static int check_online_change(const struct mrc_ev_settings *new, const struct mrc_ev_settings *old,
			       struct genl_info *info)
{
	int type;

	if (new->mode != old->mode)
		type = MRC_A_EV_PROFILE_MODE;
	else if (new->format != old->format)
		type = MRC_A_EV_PROFILE_FORMAT;
	else if (new->count != old->count)
		type = MRC_A_EV_PROFILE_COUNT;
	else if (new->min_active != old->min_active)
		type = MRC_A_EV_PROFILE_MIN_ACTIVE;
	else
		return 0;
	return mrc_profile_refuse_online(info, info->attrs[type]);
}

static u32 held_evs(const struct mrc_ev_profile *profile)
{
	return profile->slots ? profile->settings.count : 0;
}

/* The attribute if the request has it, else the state that needs it. */
static const struct nlattr *blame(const struct genl_info *info, int type)
{
	return info->attrs[type] ?: info->attrs[MRC_A_EV_PROFILE_STATE];
}

static int check_offline(struct mrc_device *device, const struct mrc_ev_profile *profile,
			 const struct mrc_ev_settings *settings, struct genl_info *info)
{
	if ((!settings->mode && mrc_lacks(info, MRC_A_EV_PROFILE_MODE)) ||
	    (!settings->count && mrc_lacks(info, MRC_A_EV_PROFILE_COUNT)) ||
	    (settings->mode != MRC_EV_MODE_AUTO && !settings->has_format &&
	     mrc_lacks(info, MRC_A_EV_PROFILE_FORMAT)))
		return -EINVAL;
	if (settings->mode == MRC_EV_MODE_GENERATED && !settings->fields.count)
		return mrc_refuse(info, blame(info, MRC_A_EV_PROFILE_FIELDS), EINVAL,
				  "generated EVs need fields");
	if (settings->min_active > settings->count)
		return mrc_refuse(info, blame(info, MRC_A_EV_PROFILE_MIN_ACTIVE), EINVAL,
				  "min-active is above the count");
	if (device->control.used_evs - held_evs(profile) + settings->count > MRC_MAX_DEVICE_EVS)
		return mrc_refuse(info, blame(info, MRC_A_EV_PROFILE_COUNT), ENOSPC,
				  "the device has too few free EVs");
	return 0;
}

static bool keeps_slots(const struct mrc_ev_profile *profile, const struct mrc_ev_settings *new)
{
	const struct mrc_ev_settings *old = &profile->settings;

	return profile->slots && new->mode == old->mode && new->count == old->count &&
	       (new->mode != MRC_EV_MODE_GENERATED ||
		!memcmp(&new->fields, &old->fields, sizeof(new->fields)));
}

static bool slots_are_filled(const struct mrc_ev_profile *profile)
{
	for (unsigned int i = 0; i < profile->settings.count; i++)
		if (!profile->slots[i].port)
			return false;
	return true;
}

/* An offline profile may name a format that is not ready, but not one that it cannot fit. */
static int check_format(struct mrc_device *device, struct plan *plan, enum mrc_profile_state to,
			struct genl_info *info)
{
	const struct mrc_ev_settings *settings = &plan->settings;
	struct mrc_format_profile *format;
	struct mrc_profile *base;

	base = mrc_profile_find_online(device, MRC_FORMAT_PROFILE, settings->format);
	if (!base)
		return to != MRC_PROFILE_STATE_ONLINE ? 0 :
		       mrc_refuse(info, blame(info, MRC_A_EV_PROFILE_FORMAT), EINVAL,
				  "the format profile is not online");

	format = to_mrc_format_profile(base);
	if (!mrc_ev_fields_fit(&settings->fields, &format->format))
		return mrc_refuse(info, blame(info, MRC_A_EV_PROFILE_FIELDS),
				  settings->fields.count > format->format.count ? E2BIG : EINVAL,
				  "the fields are more or wider than the format's");
	if (to == MRC_PROFILE_STATE_ONLINE)
		plan->format = format;
	return 0;
}

static int check(struct mrc_device *device, const struct mrc_ev_profile *profile, struct plan *plan,
		 enum mrc_profile_state to, struct genl_info *info)
{
	const struct mrc_ev_settings *settings = &plan->settings;
	int err = 0;

	if (mrc_profile_stays_online(&profile->base, to))
		err = check_online_change(settings, &profile->settings, info);
	err = err ?: check_offline(device, profile, settings, info);
	if (!err && settings->mode != MRC_EV_MODE_AUTO)
		err = check_format(device, plan, to, info);
	if (err)
		return err;

	if (to == MRC_PROFILE_STATE_ONLINE && settings->mode == MRC_EV_MODE_EXPLICIT &&
	    !(keeps_slots(profile, settings) && slots_are_filled(profile)))
		return mrc_refuse(info, info->attrs[MRC_A_EV_PROFILE_STATE], EINVAL,
				  "some EV slots are still empty");
	return 0;
}

struct mrc_ev_table *mrc_ev_profile_alloc_table(u32 count)
{
	struct mrc_ev_table *table = kvzalloc(struct_size(table, evs, count), GFP_KERNEL);

	if (table)
		table->count = count;
	return table;
}

static int allocate(const struct mrc_ev_profile *profile, struct plan *plan, bool online)
{
	bool needs_slots = !keeps_slots(profile, &plan->settings);
	bool needs_doubters = online && !profile->doubters;
	u32 count = plan->settings.count;

	if (needs_slots)
		plan->new_slots = kvcalloc(count, sizeof(*plan->new_slots), GFP_KERNEL);
	if (needs_doubters)
		plan->new_doubters = kvcalloc(count, sizeof(*plan->new_doubters), GFP_KERNEL);
	if (online)
		plan->table = mrc_ev_profile_alloc_table(count);
	if (needs_slots == !!plan->new_slots && needs_doubters == !!plan->new_doubters &&
	    online == !!plan->table)
		return 0;

	kvfree(plan->new_slots);
	kvfree(plan->new_doubters);
	kvfree(plan->table);
	return -ENOMEM;
}

/*
 * Distinct source ports. They follow from the MAC address and the profile, so
 * that hosts differ and yet a saved denial names the same EV after a reboot.
 */
static void choose_source_port(const struct mrc_device *device, u64 id, u32 count, u32 index,
			       struct mrc_ev_value *value)
{
	u32 seed = jhash(&device->ib.node_guid, sizeof(device->ib.node_guid), id);
	u32 slice = MRC_DYNAMIC_PORTS / count;
	u32 offset = index * slice + jhash_1word(index, seed) % slice;

	put_unaligned_be16(MRC_FIRST_DYNAMIC_PORT + offset, value->bytes);
}

static void choose_evs(const struct mrc_device *device, u64 id, const struct plan *plan)
{
	const struct mrc_ev_settings *settings = &plan->settings;
	u32 ports = device->ib.phys_port_cnt;

	for (unsigned int i = 0; i < settings->count; i++) {
		struct mrc_ev_slot *slot = &plan->new_slots[i];

		if (settings->mode == MRC_EV_MODE_AUTO)
			choose_source_port(device, id, settings->count, i, &slot->value);
		else
			mrc_ev_generate(&slot->value, &settings->fields, i / ports);
		slot->port = 1 + i % ports;
	}
}

/* What @value is on the wire. Until the format is online, the fields' own widths stand in. */
static struct mrc_ev_value wire_value(struct mrc_device *device,
				      const struct mrc_ev_settings *settings,
				      const struct mrc_ev_value *value)
{
	struct mrc_ev_format format = { .count = settings->fields.count };
	struct mrc_profile *base;
	struct mrc_ev_value wire;

	if (settings->mode == MRC_EV_MODE_AUTO)
		return *value;

	for (unsigned int i = 0; i < format.count; i++)
		format.widths[i] = settings->fields.field[i].width;
	base = mrc_profile_find_online(device, MRC_FORMAT_PROFILE, settings->format);
	if (base && mrc_ev_fields_fit(&settings->fields, &to_mrc_format_profile(base)->format))
		format = to_mrc_format_profile(base)->format;
	mrc_ev_expand(&wire, value, &settings->fields, &format);
	return wire;
}

/*
 * A denial belongs to a path, which new fields or a new count can move to another
 * slot. Copies of a path are paired in order, and extra ones follow the last old
 * copy. This overwrites the values in @profile's slots, which are about to be freed.
 */
static noinline_for_stack void
inherit_denials(struct mrc_device *device, struct mrc_ev_profile *profile, const struct plan *plan)
{
	const struct mrc_ev_settings *settings = &profile->settings;
	DECLARE_BITMAP(paired, MRC_MAX_PROFILE_EVS) = {};
	struct mrc_ev_slot *old = profile->slots;
	bool any_denied = false;

	for (unsigned int i = 0; i < settings->count; i++)
		any_denied |= old[i].denied;
	if (!any_denied)
		return;

	for (unsigned int i = 0; i < settings->count; i++)
		old[i].value = wire_value(device, settings, &old[i].value);
	for (unsigned int i = 0; i < plan->settings.count; i++) {
		struct mrc_ev_slot *slot = &plan->new_slots[i];
		struct mrc_ev_value wire = wire_value(device, &plan->settings, &slot->value);

		for (unsigned int j = 0; j < settings->count; j++) {
			if (old[j].port != slot->port || memcmp(&old[j].value, &wire, sizeof(wire)))
				continue;
			slot->denied = old[j].denied;
			if (!__test_and_set_bit(j, paired))
				break;
		}
		cond_resched();
	}
}

/* Gives @profile the plan's new slots, filled as the plan's settings say. */
static void replace_slots(struct mrc_device *device, struct mrc_ev_profile *profile,
			  const struct plan *plan)
{
	const struct mrc_ev_settings *settings = &plan->settings;

	if (settings->mode != MRC_EV_MODE_EXPLICIT) {
		choose_evs(device, profile->base.id, plan);
		if (profile->slots && profile->settings.mode == settings->mode)
			inherit_denials(device, profile, plan);
	}
	/* A profile that stays online keeps its count, and its events go by slot. */
	for (unsigned int i = 0; profile->table && i < settings->count; i++)
		plan->new_slots[i].reported = profile->slots[i].reported;

	kvfree(profile->slots);
	profile->slots = plan->new_slots;
}

static void describe_format(struct mrc_ev_table *table, const struct mrc_format_profile *format)
{
	table->mode = format ? format->mode : MRC_FORMAT_MODE_UDP;
	if (table->mode == MRC_FORMAT_MODE_SRV6)
		table->encapsulation = mrc_ev_format_width(&format->format) > SRV6_ADDRESS_BITS ?
				       MRC_ENCAP_SRV6_SRH : MRC_ENCAP_SRV6;
}

/* Fills the new @table from the slots and moves the profile's QPs to it. */
void mrc_ev_profile_publish(struct mrc_device *device, struct mrc_ev_profile *profile,
			    struct mrc_ev_table *table)
{
	struct mrc_ev_table *old = profile->table;

	table->min_active = profile->settings.min_active;
	describe_format(table, profile->format);
	for (unsigned int i = 0; i < table->count; i++) {
		struct mrc_ev_slot *slot = &profile->slots[i];
		struct mrc_wire_ev *ev = &table->evs[i];

		ev->port = slot->port;
		ev->denied = slot->denied;
		ev->value = slot->value;
		if (profile->format)
			mrc_ev_expand(&ev->value, &slot->value, &profile->settings.fields,
				      &profile->format->format);

		if (old)
			ev->renewed = slot->revived || ev->port != old->evs[i].port ||
				      memcmp(&ev->value, &old->evs[i].value, sizeof(ev->value));
		else
			slot->reported = mrc_ev_status(profile, i);
		slot->revived = false;
	}

	profile->table = table;
	mrc_connections_follow_evs(device, profile);
	kvfree(old);
	mrc_ev_health_report(device, profile);
}

static void take_offline(struct mrc_ev_profile *profile)
{
	if (profile->format)
		profile->format->base.users--;
	kvfree(profile->table);
	kvfree(profile->doubters);
	profile->format = NULL;
	profile->table = NULL;
	profile->doubters = NULL;
}

static int carry_out(struct mrc_device *device, struct mrc_ev_profile *profile, struct plan *plan,
		     bool online)
{
	int err = allocate(profile, plan, online);

	if (err)
		return err;

	if (!online)
		take_offline(profile);
	device->control.used_evs += plan->settings.count - held_evs(profile);
	if (plan->new_slots)
		replace_slots(device, profile, plan);
	profile->settings = plan->settings;
	if (!online)
		return 0;

	if (plan->new_doubters) {
		profile->doubters = plan->new_doubters;
		profile->format = plan->format;
		if (profile->format)
			profile->format->base.users++;
	}
	mrc_ev_profile_publish(device, profile, plan->table);
	return 0;
}

static int change(struct mrc_device *device, struct mrc_profile *base, enum mrc_profile_state to,
		  struct genl_info *info)
{
	struct mrc_ev_profile *profile = to_mrc_ev_profile(base);
	struct plan plan = { .settings = profile->settings };
	int err = read_settings(&plan.settings, info);

	if (err)
		return err;
	if (to == MRC_PROFILE_STATE_INIT) {
		profile->settings = plan.settings;
		return 0;
	}
	return check(device, profile, &plan, to, info) ?:
	       carry_out(device, profile, &plan, to == MRC_PROFILE_STATE_ONLINE);
}

static int put_fields(struct sk_buff *skb, const struct mrc_ev_fields *fields)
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

static int fill(struct sk_buff *skb, const struct mrc_profile *base)
{
	const struct mrc_ev_settings *settings = &to_mrc_ev_profile(base)->settings;

	return (settings->mode && nla_put_u32(skb, MRC_A_EV_PROFILE_MODE, settings->mode)) ||
	       (settings->has_format && nla_put_u64_64bit(skb, MRC_A_EV_PROFILE_FORMAT,
							  settings->format, MRC_A_PROFILE_PAD)) ||
	       nla_put_u32(skb, MRC_A_EV_PROFILE_COUNT, settings->count) ||
	       nla_put_u32(skb, MRC_A_EV_PROFILE_MIN_ACTIVE, settings->min_active) ||
	       nla_put_u32(skb, MRC_A_EV_PROFILE_EVENT_MASK, settings->event_mask) ||
	       nla_put_u32(skb, MRC_A_EV_PROFILE_USERS, base->users) ||
	       put_fields(skb, &settings->fields);
}

static void release(struct mrc_device *device, struct mrc_profile *base)
{
	struct mrc_ev_profile *profile = to_mrc_ev_profile(base);

	take_offline(profile);
	device->control.used_evs -= held_evs(profile);
	kvfree(profile->slots);
}

const struct mrc_profile_ops mrc_ev_profile_ops = {
	.size = sizeof(struct mrc_ev_profile),
	.change = change,
	.fill = fill,
	.release = release,
};

int mrc_ev_profile_add_default(struct mrc_device *device)
{
	struct mrc_profile *base = mrc_profile_create(device, MRC_EV_PROFILE, 0);
	struct plan plan = {
		.settings = {
			.mode = MRC_EV_MODE_AUTO,
			.count = MRC_DEFAULT_EVS,
			.min_active = MRC_DEFAULT_MIN_ACTIVE,
		},
	};

	if (IS_ERR(base))
		return PTR_ERR(base);
	base->state = MRC_PROFILE_STATE_ONLINE;
	return carry_out(device, to_mrc_ev_profile(base), &plan, true);
}

static const struct nla_policy set_policy[] = {
	MRC_PROFILE_POLICY,
	[MRC_A_EV_PROFILE_MODE] =
		NLA_POLICY_RANGE(NLA_U32, MRC_EV_MODE_AUTO, MRC_EV_MODE_GENERATED),
	[MRC_A_EV_PROFILE_FORMAT] = { .type = NLA_U64 },
	[MRC_A_EV_PROFILE_COUNT] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_EV_PROFILE_MIN_ACTIVE] = { .type = NLA_U32 },
	[MRC_A_EV_PROFILE_EVENT_MASK] =
		NLA_POLICY_MASK(NLA_U32, MRC_EVENT_MASK_GOOD | MRC_EVENT_MASK_ASSUMED_BAD),
	[MRC_A_EV_PROFILE_FIELDS] = NLA_POLICY_NESTED(fields_policy),
};

const struct mrc_command mrc_ev_profile_set = {
	.policy = set_policy,
	.maxattr = ARRAY_SIZE(set_policy) - 1,
	.doit = mrc_profile_set,
	.privileged = true,
};
