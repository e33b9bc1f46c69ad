/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Reads what the kernel has into the model. */
#ifndef MRCCTL_LOAD_H
#define MRCCTL_LOAD_H

#include "link.h"

/* With their settings and ports. An empty @name means all; any other must exist. */
int load_devices(const char *name, struct config *config);
/* Without their EVs. Each default profile gets an entry even if it does not exist. */
int load_profiles(struct device *device);
/* The profiles with their explicit and denied EVs: all that is saved. */
int load_configuration(struct device *device);
/* Every slot, with its status. */
int load_evs(const struct device *device, const struct profile *profile, struct ev_list *evs);

/* Fails if the loaded device has none. */
struct profile *need_profile(const struct device *device, enum profile_kind kind, uint64_t id);

void decode_ev(const struct mrc_nl_attrs *attrs, struct ev *ev);
void decode_port(const struct mrc_nl_attrs *attrs, struct port *port);

#endif
