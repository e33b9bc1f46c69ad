/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_VERBS_DEVICE_H
#define MRC_VERBS_DEVICE_H

#include <infiniband/driver.h>
#include <rdma/mrc-abi.h>

struct mrc_verbs_context {
	struct verbs_context verbs;
	struct mrc_abi_alloc_context_resp limits;
	struct mrc_abi_lending *lending;
};

static inline struct mrc_verbs_context *to_verbs_context(struct ibv_context *context)
{
	return container_of(context, struct mrc_verbs_context, verbs.context);
}

/* Returns NULL if the context belongs to another provider. */
const struct mrc_abi_alloc_context_resp *mrc_device_limits(struct ibv_context *context);

#endif /* MRC_VERBS_DEVICE_H */
