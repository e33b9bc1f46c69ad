/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Defaults, and the rules that a configuration must keep. Failures name their line. */
#ifndef MRCCTL_RULES_H
#define MRCCTL_RULES_H

#include "model.h"

/*
 * Fills in what a parsed profile leaves out, from @old or with NULL from the
 * defaults, checks it and stores it in @device, with a format if it needs one.
 */
int define_profile(struct device *device, struct profile *profile, const struct profile *old);

/* The rules that span settings or profiles. */
int check_device(const struct device *device);
/*
 * Fails if an EV profile that changes, or whose format does, would have its EVs
 * cut short or read in another mode. Files are not held to this, since they must
 * restore whatever a controller has made.
 */
int check_paths(const struct device *have, const struct device *want);

#endif
