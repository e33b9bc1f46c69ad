/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_VERBS_OPS_H
#define MRC_VERBS_OPS_H

#include "device.h"

void mrc_verbs_attach(struct mrc_device *device, const struct net_device *netdev);

#endif /* MRC_VERBS_OPS_H */
