/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Brings a device from the configuration it has to the one wanted, changing only what differs. */
#ifndef MRCCTL_APPLY_H
#define MRCCTL_APPLY_H

#include "link.h"

/* Fails, changing nothing, if @want breaks a rule or would take something from a QP. */
int check_change(const struct device *have, const struct device *want);
int apply_change(const struct device *have, const struct device *want);
/* Goes back to @old after a failure, whose reason it keeps. */
void undo_change(const struct device *old);

/* Looks up the netdevs of a device that is to be created, and checks that they are free. */
int check_new_device(struct device *want, const struct config *present);
/* Takes from @have what @want leaves unsaid: settings, ports and the default profiles. */
void inherit_device(struct device *want, const struct device *have);
/* Creates and configures it, or leaves nothing behind. */
int add_device(struct device *want);
/* Deletes a device after a failure, whose reason it keeps. */
void undo_add(const struct device *device);

#endif
