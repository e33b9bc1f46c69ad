// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <inttypes.h>

#include "commands.h"
#include "kernel/change.h"

static int show(struct call *call, const struct device *device, const struct profile *profile)
{
	struct ev_list evs;

	if (load_evs(device, profile, &evs))
		return -1;
	for_each(ev, evs.items, evs.count) {
		json_object *row = new_record(device);

		put_number(row, "profile", profile->id);
		put_ev(row, ev);
		if (profile->field_count)
			put_text(row, "raw", raw_text(ev->raw).chars);
		push(call->rows, row);
	}
	ev_list_clear(&evs);
	return 0;
}

int ev_show(struct call *call)
{
	struct words *words = &call->words;
	char name[DEVICE_NAME_SIZE];
	uint64_t id = 0;
	bool one;

	if (take_optional_device(words, NULL, name))
		return STATUS_USAGE;
	one = match(words, "profile");
	if ((one && take_id(words, &id)) || expect_end(words))
		return STATUS_USAGE;
	return select_profiles(call, name, one ? &id : NULL, show);
}

const struct profile *load_ev_profile(struct call *call, const char *name, uint64_t id)
{
	if (load_devices(name, &call->config) || load_profiles(call->config.devices))
		return NULL;
	return need_profile(call->config.devices, EV_PROFILE, id);
}

static int parse_ev_name(struct words *words, uint64_t *id, struct ev *name)
{
	enum {
		PROFILE = BIT(0),
		PORT = BIT(1),
	};
	const char *verb = words->keyword;
	uint32_t given = match(words, "profile") ? PROFILE : 0;

	if (given && take_id(words, id))
		return -1;
	words->keyword = verb;
	if (take_ev(words, name))
		return -1;
	if (name->port)
		given |= PORT;
	while (more(words)) {
		if (match(words, "profile")) {
			if (give_once(words, &given, PROFILE) || take_id(words, id))
				return -1;
		} else if (!match(words, "port")) {
			return unexpected(words);
		} else if (give_once(words, &given, PORT) ||
			   take_u32(words, 1, MRC_MAX_PORTS, &name->port)) {
			return -1;
		}
	}
	return 0;
}

static int set_status(struct call *call, uint32_t status)
{
	struct ev_list evs, changes = {};
	char device_name[DEVICE_NAME_SIZE];
	const struct profile *profile;
	const struct device *device;
	uint64_t id = 0;
	struct ev name;
	int err;

	if (take_device_name(&call->words, device_name) || parse_ev_name(&call->words, &id, &name))
		return STATUS_USAGE;
	profile = load_ev_profile(call, device_name, id);
	device = call->config.devices;
	if (!profile ||
	    (wire_mode(device, profile) && ev_resolve(&name, wire_mode(device, profile))) ||
	    load_evs(device, profile, &evs))
		return -1;

	for_each(ev, evs.items, evs.count) {
		ev->status = status;
		if (ev_matches(ev, &name))
			ev_list_add(&changes, ev);
	}
	if (changes.count)
		err = set_statuses(device, profile, &changes);
	else
		err = fail("ev-profile %" PRIu64 " has no EV %s%s", id, ev_text(&name).chars,
			   name.port ? " on that port" : "");
	ev_list_clear(&changes);
	ev_list_clear(&evs);
	return err;
}

int ev_deny(struct call *call)
{
	return set_status(call, MRC_EV_STATUS_DENIED);
}

int ev_allow(struct call *call)
{
	return set_status(call, MRC_EV_STATUS_GOOD);
}
