/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_VERBS_DEVICE_H
#define MRC_VERBS_DEVICE_H

#include <infiniband/driver.h>
#include <rdma/mrc-abi.h>

/* Returns NULL if the context belongs to another provider. */
const struct mrc_abi_alloc_context_resp *mrc_device_limits(struct ibv_context *context);

#endif /* MRC_VERBS_DEVICE_H */
