// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "load.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void decode_settings(const struct mrc_nl_attrs *attrs, const struct setting *table,
			    struct settings *settings)
{
	for_each_setting(setting, table) {
		settings->given |= BIT(setting->attribute);
		settings->values[setting->attribute] = mrc_nl_uint(attrs, setting->attribute);
	}
}

void decode_port(const struct mrc_nl_attrs *attrs, struct port *port)
{
	snprintf(port->netdev, sizeof(port->netdev), "%s", mrc_nl_string(attrs, MRC_A_PORT_IFNAME));
	port->ifindex = mrc_nl_uint(attrs, MRC_A_PORT_IFINDEX);
	port->given = true;
	port->enabled = mrc_nl_uint(attrs, MRC_A_PORT_ENABLED);
	port->active = mrc_nl_uint(attrs, MRC_A_PORT_ACTIVE);
}

static int add_port(const struct mrc_nl_attrs *attrs, void *data)
{
	struct device *device = data;

	if (device->port_count == MRC_MAX_PORTS)
		return fail("a device has more ports than this mrcctl knows of");
	decode_port(attrs, &device->ports[device->port_count++]);
	return 0;
}

struct device_search {
	const char *name;
	struct config *config;
};

static int list_device(const struct mrc_nl_attrs *attrs, void *data)
{
	const struct device_search *search = data;
	struct mrc_nl_request request;
	struct device device = {
		.index = mrc_nl_uint(attrs, MRC_A_DEV_INDEX),
		.free_evs = mrc_nl_uint(attrs, MRC_A_DEV_FREE_EVS),
		.abi_version = mrc_nl_uint(attrs, MRC_A_DEV_ABI_VERSION),
	};
	int err;

	snprintf(device.name, sizeof(device.name), "%s", mrc_nl_string(attrs, MRC_A_DEV_NAME));
	if (*search->name && strcmp(search->name, device.name) != 0)
		return 0;
	decode_settings(attrs, device_settings, &device.settings);
	begin(&request, MRC_CMD_PORT_GET, &device);
	err = dump(&request, add_port, &device);
	if (!err)
		*append(search->config->devices, search->config->count) = device;
	/* It may have been deleted since it was listed. */
	return err && err != -ENODEV ? -1 : 0;
}

int load_devices(const char *name, struct config *config)
{
	struct mrc_nl_request request;

	*config = (struct config){};
	mrc_nl_begin(&request, MRC_CMD_DEV_GET);
	if (dump(&request, list_device, &(struct device_search){ name, config }))
		return -1;
	if (*name && !config->count)
		return fail("there is no MRC device %s", quoted(name).chars);
	return 0;
}

static int add_format(const struct mrc_nl_attrs *attrs, void *device)
{
	struct profile format = {
		.kind = FORMAT,
		.id = mrc_nl_uint(attrs, MRC_A_FORMAT_ID),
		.state = mrc_nl_uint(attrs, MRC_A_FORMAT_STATE),
		.mode = mrc_nl_uint(attrs, MRC_A_FORMAT_MODE),
	};

	format.width_count = mrc_nl_bytes(attrs, MRC_A_FORMAT_WIDTHS, format.widths,
					  MRC_MAX_FIELDS);
	put_profile(device, &format);
	return 0;
}

static void decode_fields(const struct nlattr *nest, struct profile *profile)
{
	struct mrc_nl_attrs fields, field;

	mrc_nl_parse_nest(nest, &fields);
	mrc_nl_for_each(attr, &fields, MRC_A_FIELDS_FIELD) {
		if (profile->field_count == MRC_MAX_FIELDS)
			break;
		mrc_nl_parse_nest(attr, &field);
		profile->fields[profile->field_count++] = (struct field){
			.width = mrc_nl_uint(&field, MRC_A_FIELD_WIDTH),
			.init = mrc_nl_uint(&field, MRC_A_FIELD_INIT),
			.min = mrc_nl_uint(&field, MRC_A_FIELD_MIN_VALUE),
			.max = mrc_nl_uint(&field, MRC_A_FIELD_MAX_VALUE),
			.mask = mrc_nl_uint(&field, MRC_A_FIELD_MASK),
		};
	}
}

static int add_ev_profile(const struct mrc_nl_attrs *attrs, void *device)
{
	struct profile profile = {
		.kind = EV_PROFILE,
		.id = mrc_nl_uint(attrs, MRC_A_EV_PROFILE_ID),
		.state = mrc_nl_uint(attrs, MRC_A_EV_PROFILE_STATE),
		.users = mrc_nl_uint(attrs, MRC_A_EV_PROFILE_USERS),
		.mode = mrc_nl_uint(attrs, MRC_A_EV_PROFILE_MODE),
		.count = mrc_nl_uint(attrs, MRC_A_EV_PROFILE_COUNT),
		.min_active = mrc_nl_uint(attrs, MRC_A_EV_PROFILE_MIN_ACTIVE),
		.events = mrc_nl_uint(attrs, MRC_A_EV_PROFILE_EVENT_MASK),
	};

	/* An auto profile may hold these from an earlier mode, to no effect. */
	if (has_format(&profile)) {
		profile.format = mrc_nl_uint(attrs, MRC_A_EV_PROFILE_FORMAT);
		if (mrc_nl_has(attrs, MRC_A_EV_PROFILE_FIELDS))
			decode_fields(attrs->table[MRC_A_EV_PROFILE_FIELDS], &profile);
	}
	put_profile(device, &profile);
	return 0;
}

static int add_cc_profile(const struct mrc_nl_attrs *attrs, void *device)
{
	int algorithm = value_of(&algorithms, mrc_nl_string(attrs, MRC_A_CC_PROFILE_ALGORITHM));
	struct mrc_nl_attrs nscc;
	struct profile profile = {
		.kind = CC_PROFILE,
		.id = mrc_nl_uint(attrs, MRC_A_CC_PROFILE_ID),
		.state = mrc_nl_uint(attrs, MRC_A_CC_PROFILE_STATE),
		.users = mrc_nl_uint(attrs, MRC_A_CC_PROFILE_USERS),
		.algorithm = algorithm,
	};

	if (algorithm == ALGORITHM_NSCC && mrc_nl_has(attrs, MRC_A_CC_PROFILE_NSCC)) {
		mrc_nl_parse_nest(attrs->table[MRC_A_CC_PROFILE_NSCC], &nscc);
		decode_settings(&nscc, nscc_settings, &profile.nscc);
	}
	put_profile(device, &profile);
	return 0;
}

int load_profiles(struct device *device)
{
	static const struct {
		uint8_t command;
		mrc_nl_handler *add;
	} kinds[] = {
		{ MRC_CMD_FORMAT_GET, add_format },
		{ MRC_CMD_EV_PROFILE_GET, add_ev_profile },
		{ MRC_CMD_CC_PROFILE_GET, add_cc_profile },
	};
	struct mrc_nl_request request;

	put_profile(device, &(struct profile){ .kind = EV_PROFILE });
	put_profile(device, &(struct profile){ .kind = CC_PROFILE });
	for_each(kind, kinds, ARRAY_SIZE(kinds)) {
		begin(&request, kind->command, device);
		if (dump(&request, kind->add, device))
			return -1;
	}
	return 0;
}

struct profile *need_profile(const struct device *device, enum profile_kind kind, uint64_t id)
{
	struct profile *profile = find_profile(device, kind, id);

	if (!profile)
		set_failure("%s has no %s %" PRIu64, quoted(device->name).chars,
			    name_of(&profile_kinds, kind), id);
	return profile;
}

void decode_ev(const struct mrc_nl_attrs *attrs, struct ev *ev)
{
	*ev = (struct ev){
		.mode = mrc_nl_uint(attrs, MRC_A_EV_FORMAT_MODE),
		.has_raw = true,
		.port = mrc_nl_uint(attrs, MRC_A_EV_PORT),
		.index = mrc_nl_uint(attrs, MRC_A_EV_INDEX),
		.status = mrc_nl_uint(attrs, MRC_A_EV_STATUS),
	};
	mrc_nl_bytes(attrs, MRC_A_EV_VALUE, ev->raw, MRC_EV_SIZE);
	mrc_nl_bytes(attrs, MRC_A_EV_WIRE_VALUE, ev->wire, MRC_EV_SIZE);
}

static int add_ev_slot(const struct mrc_nl_attrs *attrs, void *data)
{
	struct ev_list *evs = data;

	decode_ev(attrs, append(evs->items, evs->count));
	return 0;
}

/* Whether the raw value is just what goes on the wire. */
static bool is_literal(const struct device *device, const struct profile *profile,
		       const struct ev *ev)
{
	const struct profile *format = find_profile(device, FORMAT, profile->format);

	if (!has_format(profile))
		return true;
	return format && !profile->field_count && value_fits(ev->raw, format_bits(format));
}

int load_evs(const struct device *device, const struct profile *profile, struct ev_list *evs)
{
	struct mrc_nl_request request;

	*evs = (struct ev_list){};
	begin(&request, MRC_CMD_EV_GET, device);
	mrc_nl_put_u64(&request, MRC_A_EV_PROFILE, profile->id);
	if (dump(&request, add_ev_slot, evs))
		return -1;
	/* The kernel gives wire values only while the profile is online. */
	for_each(ev, evs->items, evs->count) {
		if (!ev->mode && is_literal(device, profile, ev)) {
			ev->mode = wire_mode(device, profile);
			memcpy(ev->wire, ev->raw, MRC_EV_SIZE);
		}
	}
	return 0;
}

/* The denial of @ev, one of @evs. It has a number of copies only if some are not denied. */
static struct ev denial_of(const struct ev *ev, const struct ev_list *evs)
{
	struct ev denial = *ev;
	uint32_t copies = 0, denied = 0;

	for_each(other, evs->items, evs->count) {
		if (ev_matches(other, ev)) {
			copies++;
			denied += other->status == MRC_EV_STATUS_DENIED;
		}
	}
	denial.copies = denied < copies ? denied : 0;
	return denial;
}

static int load_ev_lists(const struct device *device, struct profile *profile)
{
	struct ev_list evs;

	if (load_evs(device, profile, &evs))
		return -1;
	for_each(ev, evs.items, evs.count) {
		if (!ev->port)
			continue;
		if (profile->mode == MRC_EV_MODE_EXPLICIT) {
			if (!is_literal(device, profile, ev))
				ev->mode = 0;
			ev_list_add(&profile->evs, ev);
		}
		if (ev->status == MRC_EV_STATUS_DENIED && !ev_is_named(ev, &profile->denied))
			*append(profile->denied.items, profile->denied.count) = denial_of(ev, &evs);
	}
	ev_list_clear(&evs);
	return 0;
}

int load_configuration(struct device *device)
{
	if (load_profiles(device))
		return -1;
	for_each_profile(profile, device)
		if (profile->kind == EV_PROFILE && profile->state != MRC_PROFILE_STATE_INIT &&
		    load_ev_lists(device, profile))
			return -1;
	return 0;
}
