/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An entropy value on a port, as people write it and as the kernel reports it. */
#ifndef MRCCTL_EV_H
#define MRCCTL_EV_H

#include <rdma/mrc_netlink.h>

#include "words.h"

struct ev {
	/* The enum mrc_format_mode of @wire, or 0 if only @raw is known. */
	uint32_t mode;
	uint8_t wire[MRC_EV_SIZE];
	/* What the kernel calls the value: compact if the profile has fields. */
	bool has_raw;
	uint8_t raw[MRC_EV_SIZE];
	/* 0 if none was given, or in an empty slot. */
	uint32_t port;
	uint32_t index;
	uint32_t status;
	/* In a denial, how many copies of the EV it covers, or 0 for all. */
	uint32_t copies;
	unsigned int line;
};

struct ev_list {
	struct ev *items;
	size_t count;
};

extern const struct names format_modes;
extern const struct names ev_statuses;

/* A number counts as a structured EV until ev_resolve() learns the format. */
int take_ev(struct words *words, struct ev *ev);
int ev_resolve(struct ev *ev, uint32_t mode);

struct text ev_text(const struct ev *ev);
struct text raw_text(const uint8_t *raw);

unsigned int mode_bits(uint32_t mode);
/* Whether all but the first @bits bits of a value are zero. */
bool value_fits(const uint8_t *value, unsigned int bits);

/* A @name with no port matches on every port. */
bool ev_matches(const struct ev *ev, const struct ev *name);
bool ev_is_named(const struct ev *ev, const struct ev_list *names);
bool ev_list_has(const struct ev_list *evs, const struct ev *name);
/* Sets the status of each of @evs: denied if one of @denials covers it, otherwise good. */
void ev_list_deny(struct ev_list *evs, const struct ev_list *denials);

void ev_list_add(struct ev_list *list, const struct ev *ev);
struct ev_list ev_list_copy(const struct ev_list *list);
void ev_list_clear(struct ev_list *list);

#endif
