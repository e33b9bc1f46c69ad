/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_API_CQ_H
#define MRC_API_CQ_H

#include "channel.h"
#include "verbs/cq.h"

struct mrc_cq {
	struct mrc_base_cq base;
	struct mrc_context *context;
	bool holds_ev_events;
};

static inline struct mrc_cq *to_mrc_cq(struct ibv_cq *ibcq)
{
	return container_of(ibcq, struct mrc_cq, base.verbs.cq);
}

/* mrc_create_cq(), with enum mrc_abi_cq_flags. */
struct mrc_cq *mrc_cq_create(struct mrc_context *mrc_ctx, int cqe, void *cq_context,
			     struct mrc_comp_channel *channel, int comp_vector, uint32_t flags);

#endif /* MRC_API_CQ_H */
