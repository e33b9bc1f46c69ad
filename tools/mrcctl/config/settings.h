/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Settings that are one number each, described by tables: those of a device and of NSCC. */
#ifndef MRCCTL_SETTINGS_H
#define MRCCTL_SETTINGS_H

#include <rdma/mrc_netlink.h>

#include "words.h"

/* Above the highest netlink attribute of either table. */
#define SETTING_SLOTS 32
#define MAX_DSCP 63

enum setting_type {
	SETTING_NUMBER,
	SETTING_SWITCH,
	SETTING_TIME,
	SETTING_RATIO,
	SETTING_BURSTS,
};

struct setting {
	/* NULL ends a table. */
	const char *name;
	uint16_t attribute;
	enum setting_type type;
	uint32_t least, most;
};

/* Both are indexed by netlink attribute. */
struct settings {
	uint32_t given;
	uint32_t values[SETTING_SLOTS];
};

extern const struct setting device_settings[];
extern const struct setting nscc_settings[];
extern const struct names switch_names;

#define for_each_setting(item, table) \
	for (const struct setting *(item) = table; (item)->name; (item)++)

static inline bool has_setting(const struct settings *settings, unsigned int attribute)
{
	return settings->given & BIT(attribute);
}

/* Notes that the keyword just taken was given, and fails if it was before. */
int give_once(const struct words *words, uint32_t *given, uint32_t bit);
/* The next word must be a keyword of @table. */
int take_setting(struct words *words, const struct setting *table, struct settings *settings);
/* Fills in from @old whatever @settings does not give. */
void inherit_settings(struct settings *settings, const struct settings *old);
struct text setting_text(const struct setting *setting, uint32_t value);

#endif
