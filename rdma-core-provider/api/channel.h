/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_API_CHANNEL_H
#define MRC_API_CHANNEL_H

#include <infiniband/driver.h>

#include "context.h"

struct mrc_comp_channel {
	struct ibv_comp_channel verbs;
	struct mrc_context *context;
};

/* Drops the reference that verbs_init_cq() took for a CQ. */
void mrc_channel_put(struct ibv_comp_channel *channel);

#endif /* MRC_API_CHANNEL_H */
