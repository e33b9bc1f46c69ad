/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Single changes to a device, each one request. */
#ifndef MRCCTL_CHANGE_H
#define MRCCTL_CHANGE_H

#include "link.h"

/* Sets the index of @device, whose ports must have their ifindex. */
int create_device(struct device *device);
int delete_device(const struct device *device);
/* Sends those of the device's settings that are given. */
int set_device(const struct device *device);
int set_port(const struct device *device, unsigned int number, bool enabled);

int set_state(const struct device *device, const struct profile *profile, uint32_t from,
	      uint32_t to);
/* Takes a profile from init to offline, with all its settings. */
int set_up_profile(const struct device *device, const struct profile *profile);
/* Sends what can change while a profile is online. */
int tune_profile(const struct device *device, const struct profile *profile, bool fields);

/* Replaces each of @old, or past its end an empty slot, by the same one of @new. */
int replace_evs(const struct device *device, const struct profile *profile,
		const struct ev_list *old, const struct ev_list *new);
/* Gives each EV the status that it has in @evs: one more copy if @copies is 1, or all if 0. */
int set_statuses(const struct device *device, const struct profile *profile,
		 const struct ev_list *evs);

#endif
