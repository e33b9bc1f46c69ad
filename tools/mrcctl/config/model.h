/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The configuration of a device, whether it came from the kernel, a file or a command. */
#ifndef MRCCTL_MODEL_H
#define MRCCTL_MODEL_H

#include <net/if.h>

#include "ev.h"
#include "field.h"
#include "settings.h"

#define DEVICE_NAME_SIZE 64
#define NSCC_NAME "uet-1.0-nscc"

/* In the order in which they can be brought up. */
enum profile_kind {
	FORMAT,
	EV_PROFILE,
	CC_PROFILE,
	PROFILE_KINDS,
};

enum algorithm {
	ALGORITHM_NSCC,
	ALGORITHM_NONE,
};

enum given {
	GIVEN_STATE = BIT(0),
	GIVEN_MODE = BIT(1),
	GIVEN_WIDTHS = BIT(2),
	GIVEN_FORMAT = BIT(3),
	GIVEN_COUNT = BIT(4),
	GIVEN_MIN_ACTIVE = BIT(5),
	GIVEN_EVENTS = BIT(6),
	GIVEN_ALGORITHM = BIT(7),
};

struct profile {
	enum profile_kind kind;
	uint64_t id;
	/* Init means the same as no profile. */
	uint32_t state;
	uint32_t given;
	uint32_t users;
	unsigned int line;
	/* An enum mrc_format_mode or mrc_ev_mode. */
	uint32_t mode;

	uint8_t widths[MRC_MAX_FIELDS];
	size_t width_count;

	uint64_t format;
	/* If set, @format is still to be found or made for this enum mrc_format_mode. */
	uint32_t format_mode;
	uint32_t count, min_active, events;
	struct field fields[MRC_MAX_FIELDS];
	/* For each field, the enum field_part bits that were named. */
	uint32_t field_parts[MRC_MAX_FIELDS];
	size_t field_count;
	/* The filled slots of an explicit profile. */
	struct ev_list evs;
	struct ev_list denied;

	uint32_t algorithm;
	struct settings nscc;
};

struct port {
	char netdev[IF_NAMESIZE];
	uint32_t ifindex;
	bool given, enabled, active;
};

struct device {
	char name[DEVICE_NAME_SIZE];
	uint32_t index, free_evs, abi_version;
	unsigned int line;
	struct settings settings;
	struct port ports[MRC_MAX_PORTS];
	size_t port_count;
	/* Sorted by kind, then id. */
	struct profile *profiles;
	size_t profile_count;
};

struct config {
	struct device *devices;
	size_t count;
};

extern const struct names profile_kinds;
extern const struct names profile_states;
extern const struct names ev_modes;
extern const struct names event_masks;
extern const struct names algorithms;

#define for_each_device(item, config) for_each(item, (config)->devices, (config)->count)
#define for_each_port(item, device) for_each(item, (device)->ports, (device)->port_count)
#define for_each_profile(item, device) for_each(item, (device)->profiles, (device)->profile_count)

static inline unsigned int port_number(const struct device *device, const struct port *port)
{
	return port - device->ports + 1;
}

static inline bool is_online(const struct profile *profile)
{
	return profile && profile->state == MRC_PROFILE_STATE_ONLINE;
}

static inline bool has_format(const struct profile *profile)
{
	return profile->kind == EV_PROFILE && profile->mode != MRC_EV_MODE_AUTO;
}

/* Whether QPs use it unless they name another. */
static inline bool is_default(const struct profile *profile)
{
	return profile->kind != FORMAT && !profile->id;
}

struct device *find_device(const struct config *config, const char *name);
bool has_netdev(const struct device *device, const char *netdev);
/* Also finds a profile in state init. */
struct profile *find_entry(const struct device *device, enum profile_kind kind, uint64_t id);
struct profile *find_profile(const struct device *device, enum profile_kind kind, uint64_t id);
/* Stores a copy, in place of any of the same id. Pointers to other profiles go stale. */
struct profile *put_profile(struct device *device, const struct profile *profile);

unsigned int format_bits(const struct profile *format);
bool same_format(const struct profile *a, const struct profile *b);
bool same_fields(const struct profile *a, const struct profile *b);
/* The enum mrc_format_mode of an EV profile's EVs, or 0 if its format does not exist. */
uint32_t wire_mode(const struct device *device, const struct profile *profile);

void prefix_profile(const struct profile *profile);
/* Puts the profile's line and name before the latest failure, and yields -1. */
#define blame_profile(profile) (prefix_profile(profile), blame_line((profile)->line))

struct device copy_device(const struct device *device);
void free_profile(struct profile *profile);
void free_device(struct device *device);
void free_config(struct config *config);

#endif
