/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The clauses that commands and files share. The parse_ functions use up the words. */
#ifndef MRCCTL_PARSE_H
#define MRCCTL_PARSE_H

#include "model.h"

int take_device_name(struct words *words, char name[DEVICE_NAME_SIZE]);
int take_id(struct words *words, uint64_t *id);

/* Netdevs and settings. */
int parse_device(struct words *words, struct device *device);
/* "up" or "down". */
int parse_port(struct words *words, struct port *port);
/* Adds to what @profile has, so the settings may come in several lines. */
int parse_profile(struct words *words, struct profile *profile);
/* What follows "deny" in a file. */
int add_denial(struct words *words, struct ev_list *list);

#endif
