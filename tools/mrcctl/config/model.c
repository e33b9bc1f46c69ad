// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "model.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const struct names profile_kinds = { { "format", "ev-profile", "cc-profile" } };
const struct names profile_states = { { "init", "offline", "online" } };
const struct names ev_modes = { { [MRC_EV_MODE_AUTO] = "auto", "explicit", "generated" } };
const struct names event_masks = { { "none", "good", "assumed-bad", "good,assumed-bad" } };
const struct names algorithms = { { [ALGORITHM_NSCC] = NSCC_NAME, [ALGORITHM_NONE] = "none" } };

struct device *find_device(const struct config *config, const char *name)
{
	for_each_device(device, config)
		if (!strcmp(device->name, name))
			return device;
	return NULL;
}

bool has_netdev(const struct device *device, const char *netdev)
{
	for_each_port(port, device)
		if (!strcmp(port->netdev, netdev))
			return true;
	return false;
}

struct profile *find_entry(const struct device *device, enum profile_kind kind, uint64_t id)
{
	for_each_profile(profile, device)
		if (profile->kind == kind && profile->id == id)
			return profile;
	return NULL;
}

struct profile *find_profile(const struct device *device, enum profile_kind kind, uint64_t id)
{
	struct profile *profile = find_entry(device, kind, id);

	return profile && profile->state != MRC_PROFILE_STATE_INIT ? profile : NULL;
}

static bool comes_before(const struct profile *a, const struct profile *b)
{
	return a->kind != b->kind ? a->kind < b->kind : a->id < b->id;
}

struct profile *put_profile(struct device *device, const struct profile *profile)
{
	struct profile *slot = find_entry(device, profile->kind, profile->id);
	struct profile copy = *profile;

	copy.evs = ev_list_copy(&profile->evs);
	copy.denied = ev_list_copy(&profile->denied);
	if (slot) {
		free_profile(slot);
	} else {
		slot = append(device->profiles, device->profile_count);
		for (; slot > device->profiles && comes_before(&copy, slot - 1); slot--)
			*slot = slot[-1];
	}
	*slot = copy;
	return slot;
}

unsigned int format_bits(const struct profile *format)
{
	unsigned int bits = 0;

	for_each(width, format->widths, format->width_count)
		bits += *width;
	return bits;
}

bool same_format(const struct profile *a, const struct profile *b)
{
	return a->mode == b->mode && a->width_count == b->width_count &&
	       !memcmp(a->widths, b->widths, a->width_count);
}

bool same_fields(const struct profile *a, const struct profile *b)
{
	return a->field_count == b->field_count &&
	       !memcmp(a->fields, b->fields, a->field_count * sizeof(*a->fields));
}

uint32_t wire_mode(const struct device *device, const struct profile *profile)
{
	const struct profile *format = find_profile(device, FORMAT, profile->format);

	if (!has_format(profile))
		return MRC_FORMAT_MODE_UDP;
	return format ? format->mode : 0;
}

void prefix_profile(const struct profile *profile)
{
	prefix_failure("%s %" PRIu64, name_of(&profile_kinds, profile->kind), profile->id);
}

struct device copy_device(const struct device *device)
{
	struct device copy = *device;

	copy.profiles = NULL;
	copy.profile_count = 0;
	for_each_profile(profile, device)
		put_profile(&copy, profile);
	return copy;
}

void free_profile(struct profile *profile)
{
	ev_list_clear(&profile->evs);
	ev_list_clear(&profile->denied);
}

void free_device(struct device *device)
{
	for_each_profile(profile, device)
		free_profile(profile);
	free(device->profiles);
	device->profiles = NULL;
	device->profile_count = 0;
}

void free_config(struct config *config)
{
	for_each_device(device, config)
		free_device(device);
	free(config->devices);
	*config = (struct config){};
}
