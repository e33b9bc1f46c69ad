/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_API_CQ_H
#define MRC_API_CQ_H

#include "channel.h"
#include "verbs/cq.h"

/* Replaces the kernel's commands for a CQ of EV events, which has no kernel object. */
struct mrc_ev_cq_ops {
	/* Returns 0 or a positive errno. */
	int (*arm)(struct mrc_cq *cq);
	/* Waits until the CQ's events are acked, and frees all but @cq itself. */
	void (*destroy)(struct mrc_cq *cq);
};

struct mrc_cq {
	struct mrc_base_cq base;
	struct mrc_context *context;
	/* Both are NULL in a CQ of completions. */
	const struct mrc_ev_cq_ops *ev_ops;
	struct mrc_event_queue *events;
};

static inline struct mrc_cq *to_mrc_cq(struct ibv_cq *ibcq)
{
	return container_of(ibcq, struct mrc_cq, base.verbs.cq);
}

#endif /* MRC_API_CQ_H */
