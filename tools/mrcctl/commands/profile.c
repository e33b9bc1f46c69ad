// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The format, ev-profile and cc-profile commands. Each edits a copy of the device, and commits it. */
#include "commands.h"
#include "config/rules.h"
#include "kernel/apply.h"

typedef int editor(struct device *want, struct profile *change);

static int add(struct device *want, struct profile *change)
{
	if (!find_profile(want, change->kind, change->id))
		return define_profile(want, change, NULL);
	set_failure("it exists already; \"set\" changes it");
	return blame_profile(change);
}

static int set(struct device *want, struct profile *change)
{
	const struct profile *found = need_profile(want, change->kind, change->id);
	struct profile old;

	if (!found)
		return -1;
	/* Adding a format moves the device's profiles. */
	old = *found;
	return define_profile(want, change, &old);
}

static int delete (struct device *want, struct profile *change)
{
	if (!need_profile(want, change->kind, change->id))
		return -1;
	put_profile(want, change);
	return 0;
}

static int commit(const struct device *have, const struct device *want)
{
	if (check_change(have, want) || check_paths(have, want))
		return -1;
	if (!apply_change(have, want))
		return 0;
	undo_change(have);
	return -1;
}

static int parse_change(struct words *words, editor *edit, char *name, struct profile *change)
{
	if (take_device_name(words, name) || take_id(words, &change->id))
		return -1;
	if (edit == set && !more(words))
		return fail("there is nothing to set");
	return edit == delete ? expect_end(words) : parse_profile(words, change);
}

static int edit_profile(struct call *call, editor *edit)
{
	struct profile change = { .kind = call->kind };
	char name[DEVICE_NAME_SIZE];
	struct device want;
	int err;

	if (parse_change(&call->words, edit, name, &change))
		err = STATUS_USAGE;
	else
		err = load_devices(name, &call->config) ?: load_configuration(call->config.devices);
	if (!err) {
		want = copy_device(call->config.devices);
		err = edit(&want, &change) ?: commit(call->config.devices, &want);
		free_device(&want);
	}
	free_profile(&change);
	return err;
}

int profile_add(struct call *call)
{
	return edit_profile(call, add);
}

int profile_set(struct call *call)
{
	return edit_profile(call, set);
}

int profile_del(struct call *call)
{
	return edit_profile(call, delete);
}

static void put_format(json_object *record, const struct profile *format)
{
	json_object *widths;

	put_text(record, "mode", name_of(&format_modes, format->mode));
	widths = put_array(record, "widths");
	for_each(width, format->widths, format->width_count)
		push(widths, json_object_new_int(*width));
}

static void put_ev_profile(json_object *record, const struct profile *profile)
{
	json_object *list;

	put_text(record, "mode", name_of(&ev_modes, profile->mode));
	if (has_format(profile))
		put_number(record, "format", profile->format);
	put_number(record, "count", profile->count);
	put_number(record, "min_active", profile->min_active);
	list = put_array(record, "events");
	for (uint32_t bit = 1; bit <= profile->events; bit <<= 1)
		if (profile->events & bit)
			push(list, new_text(name_of(&event_masks, bit)));
	put_number(record, "users", profile->users);

	list = put_array(record, "fields");
	for_each(field, profile->fields, profile->field_count) {
		json_object *row = new_object();

		put_number(row, "width", field->width);
		put_bits(row, "init", field->init);
		put_number(row, "min", field->min);
		put_number(row, "max", field->max);
		put_bits(row, "mask", field->mask);
		push(list, row);
	}
}

static void put_cc_profile(json_object *record, const struct profile *profile)
{
	put_text(record, "algorithm", name_of(&algorithms, profile->algorithm));
	put_number(record, "users", profile->users);
	for_each_setting(setting, nscc_settings)
		if (profile->nscc.values[setting->attribute])
			put_setting(record, setting, profile->nscc.values[setting->attribute]);
}

static json_object *describe(const struct device *device, const struct profile *profile)
{
	json_object *record = new_record(device);

	put_number(record, "id", profile->id);
	put_text(record, "state", name_of(&profile_states, profile->state));
	if (profile->kind == FORMAT)
		put_format(record, profile);
	else if (profile->kind == EV_PROFILE)
		put_ev_profile(record, profile);
	else
		put_cc_profile(record, profile);
	return record;
}

int select_profiles(struct call *call, const char *name, const uint64_t *id, profile_visitor *visit)
{
	if (load_devices(name, &call->config))
		return -1;
	for_each_device(device, &call->config) {
		if (load_profiles(device) || (id && !need_profile(device, call->kind, *id)))
			return -1;
		for_each_profile(profile, device)
			if (profile->kind == call->kind &&
			    profile->state != MRC_PROFILE_STATE_INIT &&
			    (!id || profile->id == *id) && visit(call, device, profile))
				return -1;
	}
	return 0;
}

static int show(struct call *call, const struct device *device, const struct profile *profile)
{
	push(call->rows, describe(device, profile));
	return 0;
}

int profile_show(struct call *call)
{
	struct words *words = &call->words;
	char name[DEVICE_NAME_SIZE];
	uint64_t id = 0;
	bool one;

	if (take_optional_device(words, NULL, name))
		return STATUS_USAGE;
	one = more(words);
	if (one && (take_id(words, &id) || expect_end(words)))
		return STATUS_USAGE;
	return select_profiles(call, name, one ? &id : NULL, show);
}
