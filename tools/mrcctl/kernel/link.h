/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Requests to the mrc netlink family, on one socket that is opened when first needed. */
#ifndef MRCCTL_LINK_H
#define MRCCTL_LINK_H

#include "config/model.h"
#include "netlink/netlink.h"

#define MODULE_NAME "rdma_mrc"

int open_events(struct mrc_nl *events);

/* A request about @device. Every attribute set has the device first. */
void begin(struct mrc_nl_request *request, uint8_t command, const struct device *device);

/* Both record a failure, and return a negative errno. Handlers return 0 or -1. */
int ask(struct mrc_nl_request *request, mrc_nl_handler *handler, void *data);
int dump(struct mrc_nl_request *request, mrc_nl_handler *handler, void *data);
/* 0 or -1 for a result of those, excusing an object that went while it was being listed. */
int unless_gone(int err);

#endif
