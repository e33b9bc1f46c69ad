// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rules.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_AUTO_EVS 128
#define DEFAULT_MIN_ACTIVE 1

static int complete_format(struct profile *format, const struct profile *old)
{
	if (!(format->given & GIVEN_MODE))
		format->mode = old->mode;
	if (!(format->given & GIVEN_WIDTHS)) {
		memmove(format->widths, old->widths, sizeof(format->widths));
		format->width_count = old->width_count;
	}

	if (!format->mode)
		return fail("it needs a mode");
	if (is_online(format) && !format->width_count)
		return fail("it needs widths to be online");
	if (format_bits(format) > mode_bits(format->mode))
		return fail("the widths add up to %u bits, but %s has %u", format_bits(format),
			    name_of(&format_modes, format->mode), mode_bits(format->mode));
	return 0;
}

static int complete_cc_profile(struct profile *profile, const struct profile *old)
{
	if (!(profile->given & GIVEN_ALGORITHM))
		profile->algorithm = old->algorithm;
	if (profile->algorithm == ALGORITHM_NSCC)
		inherit_settings(&profile->nscc, &old->nscc);
	else if (profile->nscc.given)
		return fail("algorithm none has no settings");
	return 0;
}

/* Of a value and a port. Stops counting once there are too many. */
static uint64_t combinations(const struct device *device, const struct profile *profile)
{
	uint64_t count = device->port_count;

	for_each(field, profile->fields, profile->field_count) {
		count *= field_choices(field);
		if (count > MRC_MAX_PROFILE_EVS)
			break;
	}
	return count;
}

static int count_combinations(const struct device *device, struct profile *profile)
{
	if (combinations(device, profile) > MRC_MAX_PROFILE_EVS)
		return fail("the fields make more than %d EVs, so it needs a count",
			    MRC_MAX_PROFILE_EVS);
	profile->count = combinations(device, profile);
	return 0;
}

/* The count of a profile that stays generated. It was derived if it equals the combinations. */
static int recount(const struct device *device, struct profile *profile, const struct profile *old)
{
	uint64_t before = combinations(device, old), after = combinations(device, profile);

	profile->count = old->count;
	if (old->count > before && old->count < after)
		return fail("its count, %u, would leave out some of the new EVs; give a count",
			    old->count);
	/* The count is fixed while QPs use the profile, and fewer EVs can repeat to fill it. */
	if (old->count != before || (old->users && after <= before))
		return 0;
	return count_combinations(device, profile);
}

static int choose_count(const struct device *device, struct profile *profile,
			const struct profile *old)
{
	bool same_mode = profile->mode == old->mode;

	if (profile->given & GIVEN_COUNT)
		return 0;
	if (profile->mode == MRC_EV_MODE_GENERATED)
		return same_mode ? recount(device, profile, old) :
				   count_combinations(device, profile);
	if (profile->mode == MRC_EV_MODE_AUTO) {
		profile->count = same_mode ? old->count : DEFAULT_AUTO_EVS;
		return 0;
	}

	profile->count = profile->evs.count;
	/* A count that left slots empty was given, and stays for as long as it can. */
	if (same_mode && (!profile->count || (!is_online(profile) && old->count > old->evs.count)))
		profile->count = MAX(profile->count, old->count);
	return profile->count ? 0 : fail("an explicit profile needs EVs");
}

static uint32_t implied_mode(const struct profile *profile, const struct profile *old)
{
	bool has_compact_list = old->mode == MRC_EV_MODE_EXPLICIT && old->field_count;

	if (profile->evs.count)
		return MRC_EV_MODE_EXPLICIT;
	/* The list stays, and the new fields expand it. */
	if (profile->field_count && !(has_compact_list && !(profile->given & GIVEN_FORMAT)))
		return MRC_EV_MODE_GENERATED;
	return old->mode ?: MRC_EV_MODE_AUTO;
}

static bool all_raw(const struct ev_list *evs)
{
	for_each(ev, evs->items, evs->count)
		if (ev->mode)
			return false;
	return true;
}

/* Fields or EVs that come with a format are a new definition, and keep nothing of the old. */
static int inherit_fields(struct profile *profile, const struct profile *old)
{
	bool defines = profile->given & GIVEN_FORMAT &&
		       (profile->field_count || profile->evs.count);

	if (defines || !has_format(profile) || !all_raw(&profile->evs))
		return 0;
	if (!profile->field_count) {
		memcpy(profile->fields, old->fields, sizeof(profile->fields));
		profile->field_count = old->field_count;
		return 0;
	}
	if (profile->field_count < old->field_count)
		return fail("it has %zu fields: give them all (\"field BITS\" alone keeps one), "
			    "or give a format too, to replace them",
			    old->field_count);
	if (profile->field_count > old->field_count)
		return 0;
	for (size_t i = 0; i < profile->field_count; i++)
		if (profile->fields[i].width == old->fields[i].width &&
		    merge_field(&profile->fields[i], profile->field_parts[i], &old->fields[i]))
			return blame("field %zu", i + 1);
	return 0;
}

static int inherit_ev_profile(const struct device *device, struct profile *profile,
			      const struct profile *old)
{
	if (!(profile->given & GIVEN_MODE))
		profile->mode = implied_mode(profile, old);
	if (inherit_fields(profile, old) || choose_count(device, profile, old))
		return -1;
	if (profile->mode == old->mode && !profile->evs.count)
		profile->evs = ev_list_copy(&old->evs);
	if (!(profile->given & GIVEN_EVENTS))
		profile->events = old->events;
	/* Kept in a profile that shrinks to it, no EV could ever be assumed bad. */
	if (!(profile->given & GIVEN_MIN_ACTIVE))
		profile->min_active = profile->count == old->count ||
						      profile->count > old->min_active ?
					      old->min_active :
					      DEFAULT_MIN_ACTIVE;

	if (!has_format(profile) || profile->given & GIVEN_FORMAT)
		return 0;
	profile->format = old->format;
	return old->mode && has_format(old) ? 0 : fail("it needs a format");
}

static int check_shape(const struct profile *profile)
{
	if (!has_format(profile) && (profile->given & GIVEN_FORMAT || profile->field_count))
		return fail(
			"an auto profile has no format or fields; ev or field makes another kind");
	if (profile->mode != MRC_EV_MODE_EXPLICIT && profile->evs.count)
		return fail("only an explicit profile lists its EVs");
	if (profile->mode == MRC_EV_MODE_GENERATED && !profile->field_count)
		return fail("a generated profile needs fields");
	if (profile->mode == MRC_EV_MODE_EXPLICIT &&
	    (is_online(profile) ? profile->evs.count != profile->count :
				  profile->evs.count > profile->count))
		return fail("its count is %u, but it lists %zu EVs", profile->count,
			    profile->evs.count);
	if (profile->min_active > profile->count)
		return fail("min-active %u is above the count, %u", profile->min_active,
			    profile->count);
	return 0;
}

static void fit_widths(struct profile *format, const struct profile *profile)
{
	unsigned int bits = MIN(mode_bits(format->mode), 128);

	for_each(field, profile->fields, profile->field_count)
		format->widths[format->width_count++] = field->width;
	if (format->width_count)
		return;
	for_each(ev, profile->evs.items, profile->evs.count)
		if (!value_fits(ev->mode ? ev->wire : ev->raw, 128))
			bits = mode_bits(format->mode);
	for (; bits; bits -= MIN(bits, 32))
		format->widths[format->width_count++] = MIN(bits, 32);
}

/* Whether @format has the widths that mrcctl would choose for @profile. */
static bool is_fitted(const struct profile *format, const struct profile *profile)
{
	struct profile fitted = { .mode = format->mode };

	fit_widths(&fitted, profile);
	return same_format(&fitted, format);
}

/* Fails if @format would drop bits of the profile's EVs. */
static int check_fit(const struct profile *format, const struct profile *profile)
{
	for (size_t i = 0; i < profile->field_count; i++) {
		const struct field *field = &profile->fields[i];

		if (i == format->width_count ||
		    (field->init | field->mask) > low_bits(MIN(format->widths[i], MAX_FIELD_WIDTH)))
			return fail("field %zu does not fit in format %" PRIu64, i + 1, format->id);
	}
	for_each(ev, profile->evs.items, profile->evs.count)
		if (!profile->field_count && !value_fits(ev->raw, format_bits(format)))
			return fail("EV %s is wider than the %u bits of its format",
				    ev_text(ev).chars, format_bits(format));
	return 0;
}

/* If the format was fitted to the old fields or EVs, asks for one that is fitted to the new. */
static int refit_format(const struct device *device, struct profile *profile,
			const struct profile *old)
{
	const struct profile *format = find_profile(device, FORMAT, profile->format);

	if (!old->mode || !has_format(profile) || profile->given & GIVEN_FORMAT ||
	    !is_online(format) || !is_fitted(format, old) || is_fitted(format, profile))
		return 0;
	/* Fields may also be aligned within wider ones, and that gives other EVs. */
	if (profile->field_count && !check_fit(format, profile))
		return fail("the fields' widths are not those of its format: give \"format %" PRIu64
			    "\" to keep that, or \"format %s\" for one that suits them",
			    format->id, name_of(&format_modes, format->mode));
	profile->format_mode = format->mode;
	return 0;
}

static int provide_format(struct device *device, struct profile *profile)
{
	struct profile format = {
		.kind = FORMAT,
		.id = 1,
		.state = MRC_PROFILE_STATE_ONLINE,
		.given = GIVEN_MODE | GIVEN_WIDTHS,
		.line = profile->line,
		.mode = profile->format_mode,
	};

	fit_widths(&format, profile);
	if (complete_format(&format, &format))
		return -1;
	profile->format_mode = 0;
	for_each_profile(other, device) {
		if (other->kind == FORMAT && is_online(other) && same_format(other, &format)) {
			profile->format = other->id;
			return 0;
		}
	}
	while (find_entry(device, FORMAT, format.id))
		format.id++;
	profile->format = put_profile(device, &format)->id;
	return 0;
}

/* Gives a value its meaning, now that the format is known. */
static int resolve(const struct device *device, const struct profile *profile, struct ev *ev)
{
	const struct profile *format = find_profile(device, FORMAT, profile->format);

	if (ev->port > device->port_count)
		return fail("the device has no port %u", ev->port);
	if (!ev->mode)
		return 0;
	if (!wire_mode(device, profile))
		return fail("format %" PRIu64 " does not exist", profile->format);
	if (ev_resolve(ev, wire_mode(device, profile)))
		return -1;
	if (profile->field_count)
		return profile->mode == MRC_EV_MODE_GENERATED && is_online(profile) ?
			       0 :
			       fail("EV %s must be raw=HEX, the compact value of the fields",
				    ev_text(ev).chars);
	if (has_format(profile) && !value_fits(ev->wire, format_bits(format)))
		return fail("EV %s is wider than the %u bits of its format", ev_text(ev).chars,
			    format_bits(format));
	memcpy(ev->raw, ev->wire, MRC_EV_SIZE);
	ev->has_raw = true;
	return 0;
}

static int resolve_listed(const struct device *device, const struct profile *profile, struct ev *ev)
{
	if (resolve(device, profile, ev))
		return -1;
	if (!ev->port && device->port_count > 1)
		return fail("EV %s needs a port, since the device has %zu", ev_text(ev).chars,
			    device->port_count);
	ev->port = ev->port ?: 1;
	return 0;
}

static int resolve_denied(const struct device *device, const struct profile *profile, struct ev *ev)
{
	if (resolve(device, profile, ev))
		return -1;
	if (profile->mode == MRC_EV_MODE_EXPLICIT && !ev_list_has(&profile->evs, ev))
		return fail("there is no EV %s to deny", ev_text(ev).chars);
	return 0;
}

/*
 * Makes @ev, a denial of @old, name the same path in @profile. Returns false if it
 * cannot. A compact value names another path once the fields change, except in a
 * list, where it is the name that the user gave to the EV.
 */
static bool carry_denial(const struct device *device, const struct profile *profile,
			 const struct profile *old, struct ev *ev)
{
	bool listed = profile->mode == MRC_EV_MODE_EXPLICIT && old->mode == MRC_EV_MODE_EXPLICIT &&
		      profile->field_count && old->field_count;

	if (wire_mode(device, profile) && ev_resolve(ev, wire_mode(device, profile)))
		return false;
	if (listed || same_fields(profile, old))
		return true;
	/* The kernel expands the new fields only while the profile is online. */
	if (ev->mode && (is_online(profile) || !profile->field_count)) {
		ev->has_raw = false;
		return true;
	}
	ev->mode = 0;
	return profile->field_count == old->field_count &&
	       translate_compact(ev->raw, old->fields, profile->fields, profile->field_count);
}

static int complete_ev_profile(struct device *device, struct profile *profile,
			       const struct profile *old)
{
	if (inherit_ev_profile(device, profile, old) || check_shape(profile) ||
	    refit_format(device, profile, old) ||
	    (profile->format_mode && provide_format(device, profile)))
		return blame_profile(profile);
	for_each(ev, profile->evs.items, profile->evs.count)
		if (resolve_listed(device, profile, ev))
			return blame_line(ev->line);
	for_each(ev, profile->denied.items, profile->denied.count)
		if (resolve_denied(device, profile, ev))
			return blame_line(ev->line);
	/* A denial that is inherited lapses quietly with its EV. */
	for_each(ev, old->denied.items, old->denied.count) {
		struct ev denial = *ev;

		if (carry_denial(device, profile, old, &denial))
			ev_list_add(&profile->denied, &denial);
	}
	return 0;
}

int define_profile(struct device *device, struct profile *profile, const struct profile *old)
{
	static const struct profile defaults = {
		.state = MRC_PROFILE_STATE_ONLINE,
		.min_active = DEFAULT_MIN_ACTIVE,
		.events = MRC_EVENT_MASK_GOOD | MRC_EVENT_MASK_ASSUMED_BAD,
		.algorithm = ALGORITHM_NSCC,
	};

	old = old ?: &defaults;
	if (!(profile->given & GIVEN_STATE))
		profile->state = old->state;

	if (profile->state == MRC_PROFILE_STATE_INIT) {
		if (profile->given != GIVEN_STATE || profile->nscc.given || profile->field_count ||
		    profile->evs.count || profile->denied.count)
			return set_failure("state init goes with no settings"),
			       blame_profile(profile);
	} else if (profile->kind == EV_PROFILE) {
		if (complete_ev_profile(device, profile, old))
			return -1;
	} else if (profile->kind == FORMAT ? complete_format(profile, old) :
					     complete_cc_profile(profile, old)) {
		return blame_profile(profile);
	}
	put_profile(device, profile);
	return 0;
}

static int check_against_format(const struct device *device, const struct profile *profile)
{
	const struct profile *format = find_profile(device, FORMAT, profile->format);
	unsigned int bits = 0;

	if (!is_online(format))
		return fail("it is online, so it needs format %" PRIu64 " to exist and be online",
			    profile->format);
	for_each(field, profile->fields, profile->field_count)
		bits += field->width;
	if (profile->field_count > format->width_count || bits > format_bits(format))
		return fail("its %zu fields of %u bits do not fit the %zu of %u in format %" PRIu64,
			    profile->field_count, bits, format->width_count, format_bits(format),
			    format->id);
	return 0;
}

/* A receiver tells a trimmed packet by its DSCP. */
static int check_dscp(const struct settings *settings)
{
	for_each_setting(trimmed, device_settings) {
		for_each_setting(whole, device_settings) {
			unsigned int a = trimmed->attribute, b = whole->attribute;

			if (a >= MRC_A_DEV_DSCP_TRIMMED && a <= MRC_A_DEV_DSCP_TRIMMED_LAST_HOP &&
			    b >= MRC_A_DEV_DSCP_NO_TRIM && b <= MRC_A_DEV_DSCP_CONTROL &&
			    has_setting(settings, a) && has_setting(settings, b) &&
			    settings->values[a] == settings->values[b])
				return fail("%s and %s must differ, but both are %u", trimmed->name,
					    whole->name, settings->values[a]);
		}
	}
	return 0;
}

int check_device(const struct device *device)
{
	size_t counts[PROFILE_KINDS] = {}, evs = 0;

	if (check_dscp(&device->settings))
		return blame_line(device->line);
	for_each_profile(profile, device) {
		if (profile->state == MRC_PROFILE_STATE_INIT)
			continue;
		evs += profile->count;
		if (++counts[profile->kind] > MRC_MAX_PROFILES)
			set_failure("a device has at most %d of this kind", MRC_MAX_PROFILES);
		else if (evs > MRC_MAX_DEVICE_EVS)
			set_failure("a device has at most %d EVs in all", MRC_MAX_DEVICE_EVS);
		else if (!is_online(profile) || !has_format(profile) ||
			 !check_against_format(device, profile))
			continue;
		return blame_profile(profile);
	}
	return 0;
}

static bool same_evs(const struct ev_list *a, const struct ev_list *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (memcmp(a->items[i].raw, b->items[i].raw, MRC_EV_SIZE) != 0)
			return false;
	return a->count == b->count;
}

static int check_paths_of(const struct device *have, const struct device *want,
			  const struct profile *profile)
{
	const struct profile *format = find_profile(want, FORMAT, profile->format);
	const struct profile *old_format = find_profile(have, FORMAT, profile->format);
	const struct profile *old = find_profile(have, EV_PROFILE, profile->id);

	if (!format || !format->width_count)
		return 0;
	if (old && old_format && old->format == profile->format &&
	    same_format(old_format, format) && same_fields(old, profile) &&
	    same_evs(&old->evs, &profile->evs))
		return 0;
	for_each(ev, profile->evs.items, profile->evs.count)
		if (ev->mode && ev->mode != format->mode)
			return fail("its EVs are %s, so format %" PRIu64 " cannot be %s",
				    name_of(&format_modes, ev->mode), format->id,
				    name_of(&format_modes, format->mode));
	return check_fit(format, profile);
}

int check_paths(const struct device *have, const struct device *want)
{
	for_each_profile(profile, want)
		if (profile->state != MRC_PROFILE_STATE_INIT && has_format(profile) &&
		    check_paths_of(have, want, profile))
			return blame_profile(profile);
	return 0;
}
