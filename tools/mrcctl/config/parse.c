// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "parse.h"

#include <stdlib.h>
#include <string.h>

int take_device_name(struct words *words, char name[DEVICE_NAME_SIZE])
{
	return take_name(words, "a device name", name, DEVICE_NAME_SIZE);
}

int take_id(struct words *words, uint64_t *id)
{
	return more(words) ? take_u64(words, 0, UINT64_MAX, id) :
			     fail("%s needs a profile's id", words->keyword);
}

static int add_netdev(struct words *words, struct device *device)
{
	struct port port = {};

	if (take_name(words, "a name", port.netdev, sizeof(port.netdev)))
		return -1;
	if (has_netdev(device, port.netdev))
		return fail("netdev %s is given twice", quoted(port.netdev).chars);
	if (device->port_count == MRC_MAX_PORTS)
		return fail("a device has at most %d netdevs", MRC_MAX_PORTS);
	device->ports[device->port_count++] = port;
	return 0;
}

int parse_device(struct words *words, struct device *device)
{
	while (more(words))
		if (match(words, "netdev") ?
			    add_netdev(words, device) :
			    take_setting(words, device_settings, &device->settings))
			return -1;
	return 0;
}

int parse_port(struct words *words, struct port *port)
{
	static const struct names states = { { "down", "up" } };
	uint32_t up;

	if (take_choice(words, &states, &up))
		return -1;
	port->given = true;
	port->enabled = up;
	return expect_end(words);
}

static int take_widths(struct words *words, struct profile *format)
{
	const char *wanted = "up to 32 numbers from 0 to 255 with commas between them";
	const char *word;
	char *end;

	if (take_word(words, wanted, &word))
		return -1;
	do {
		unsigned long width = strtoul(word, &end, 10);

		if (*word < '0' || *word > '9' || width > UINT8_MAX || (*end && *end != ',') ||
		    format->width_count == MRC_MAX_FIELDS)
			return bad_value(words, wanted);
		format->widths[format->width_count++] = width;
		word = end + 1;
	} while (*end);
	return 0;
}

static int take_format_clause(struct words *words, struct profile *format)
{
	if (match(words, "mode"))
		return give_once(words, &format->given, GIVEN_MODE) ?:
			       take_choice(words, &format_modes, &format->mode);
	if (match(words, "widths"))
		return give_once(words, &format->given, GIVEN_WIDTHS) ?: take_widths(words, format);
	return unexpected(words);
}

static int add_field(struct words *words, struct profile *profile)
{
	/* In the order of enum field_part. */
	static const char *const keywords[] = { "init", "min", "max", "mask" };
	uint32_t *given = &profile->field_parts[profile->field_count];
	struct field *field = &profile->fields[profile->field_count++];
	uint32_t *values[] = { &field->init, &field->min, &field->max, &field->mask };

	if (take_u32(words, 0, MAX_FIELD_WIDTH, &field->width))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(keywords);) {
		if (!match(words, keywords[i])) {
			i++;
			continue;
		}
		if (give_once(words, given, BIT(i)) ||
		    take_u32(words, 0, low_bits(field->width), values[i]))
			return -1;
		i = 0;
	}
	return complete_field(field, *given);
}

static int take_format(struct words *words, struct profile *profile)
{
	const char *wanted = "an id, udp, stev or srv6";
	const char *word;

	if (take_word(words, wanted, &word))
		return -1;
	if (value_of(&format_modes, word) > 0)
		profile->format_mode = value_of(&format_modes, word);
	else if (!read_number(word, &profile->format))
		return bad_value(words, wanted);
	return 0;
}

static int add_ev(struct words *words, struct ev_list *list)
{
	if (list->count == MRC_MAX_PROFILE_EVS)
		return fail("a profile has at most %d EVs", MRC_MAX_PROFILE_EVS);
	return take_ev(words, append(list->items, list->count));
}

int add_denial(struct words *words, struct ev_list *list)
{
	if (add_ev(words, list))
		return -1;
	if (match(words, "copies") &&
	    take_u32(words, 1, MRC_MAX_PROFILE_EVS, &list->items[list->count - 1].copies))
		return -1;
	return expect_end(words);
}

static int take_ev_clause(struct words *words, struct profile *profile)
{
	uint32_t *given = &profile->given;

	if (match(words, "ev"))
		return add_ev(words, &profile->evs);
	if (match(words, "field"))
		return profile->field_count == MRC_MAX_FIELDS ?
			       fail("a profile has at most %d fields", MRC_MAX_FIELDS) :
			       add_field(words, profile);
	if (match(words, "mode"))
		return give_once(words, given, GIVEN_MODE) ?:
			       take_choice(words, &ev_modes, &profile->mode);
	if (match(words, "format"))
		return give_once(words, given, GIVEN_FORMAT) ?: take_format(words, profile);
	if (match(words, "count"))
		return give_once(words, given, GIVEN_COUNT) ?:
			       take_u32(words, 1, MRC_MAX_PROFILE_EVS, &profile->count);
	if (match(words, "min-active"))
		return give_once(words, given, GIVEN_MIN_ACTIVE) ?:
			       take_u32(words, 0, MRC_MAX_PROFILE_EVS, &profile->min_active);
	if (match(words, "events"))
		return give_once(words, given, GIVEN_EVENTS) ?:
			       take_choice(words, &event_masks, &profile->events);
	return unexpected(words);
}

static int take_cc_clause(struct words *words, struct profile *profile)
{
	if (match(words, "algorithm"))
		return give_once(words, &profile->given, GIVEN_ALGORITHM) ?:
			       take_choice(words, &algorithms, &profile->algorithm);
	return take_setting(words, nscc_settings, &profile->nscc);
}

static int take_clause(struct words *words, struct profile *profile)
{
	/* Only a file needs to say that a profile does not exist; a command has "del". */
	static const struct names live_states = { { [MRC_PROFILE_STATE_OFFLINE] = "offline",
						    "online" } };

	if (match(words, "state"))
		return give_once(words, &profile->given, GIVEN_STATE) ?:
			       take_choice(words, words->line ? &profile_states : &live_states,
					   &profile->state);
	if (profile->kind == FORMAT)
		return take_format_clause(words, profile);
	if (profile->kind == EV_PROFILE)
		return take_ev_clause(words, profile);
	return take_cc_clause(words, profile);
}

int parse_profile(struct words *words, struct profile *profile)
{
	while (more(words))
		if (take_clause(words, profile))
			return -1;
	return 0;
}
