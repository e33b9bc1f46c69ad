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
		count *= field->max ? field->max - field->min + 1ULL :
				      1ULL << __builtin_popcount(field->mask);
		if (count > MRC_MAX_PROFILE_EVS)
			break;
	}
	return count;
}

static int choose_count(const struct device *device, struct profile *profile,
			const struct profile *old)
{
	if (profile->given & GIVEN_COUNT)
		return 0;
	if (profile->evs.count)
		profile->count = profile->evs.count;
	else if (profile->mode == old->mode)
		profile->count = old->count;
	else if (profile->mode == MRC_EV_MODE_AUTO)
		profile->count = DEFAULT_AUTO_EVS;
	else if (profile->mode == MRC_EV_MODE_EXPLICIT)
		return fail("an explicit profile needs EVs");
	else if (combinations(device, profile) <= MRC_MAX_PROFILE_EVS)
		profile->count = combinations(device, profile);
	else
		return fail("the fields make more than %d EVs, so it needs a count",
			    MRC_MAX_PROFILE_EVS);
	return 0;
}

static int inherit_ev_profile(const struct device *device, struct profile *profile,
			      const struct profile *old)
{
	if (!(profile->given & GIVEN_MODE))
		profile->mode = profile->evs.count   ? MRC_EV_MODE_EXPLICIT :
				profile->field_count ? MRC_EV_MODE_GENERATED :
						       (old->mode ?: MRC_EV_MODE_AUTO);
	if (choose_count(device, profile, old))
		return -1;
	if (profile->mode == old->mode && !profile->evs.count) {
		profile->evs = ev_list_copy(&old->evs);
		if (!profile->field_count) {
			memcpy(profile->fields, old->fields, sizeof(profile->fields));
			profile->field_count = old->field_count;
		}
	}
	if (!profile->denied.count)
		profile->denied = ev_list_copy(&old->denied);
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

static int complete_ev_profile(struct device *device, struct profile *profile,
			       const struct profile *old)
{
	if (inherit_ev_profile(device, profile, old) || check_shape(profile) ||
	    (profile->format_mode && provide_format(device, profile)))
		return blame_profile(profile);
	for_each(ev, profile->evs.items, profile->evs.count)
		if (resolve_listed(device, profile, ev))
			return blame_line(ev->line);
	/* One that is only inherited lapses quietly with its EV. */
	for_each(ev, profile->denied.items, profile->denied.count)
		if (ev->line && resolve_denied(device, profile, ev))
			return blame_line(ev->line);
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

			if (a >= MRC_A_DEV_DSCP_TRIMMED && b >= MRC_A_DEV_DSCP_NO_TRIM &&
			    b <= MRC_A_DEV_DSCP_CONTROL && has_setting(settings, a) &&
			    has_setting(settings, b) && settings->values[a] == settings->values[b])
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
