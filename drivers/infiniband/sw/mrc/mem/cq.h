/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Completion queues. The kernel only fills them; the provider polls the ring. */
#ifndef MRC_MEM_CQ_H
#define MRC_MEM_CQ_H

#include "ring.h"

struct mrc_cq {
	struct ib_cq ib;
	struct mrc_ev_cq *ev_cq;	/* set if it holds EV events instead of completions */
	/* Protects the rest. */
	spinlock_t lock;
	struct mrc_ring ring;
	u32 consumer_seen;
	enum ib_cq_notify_flags armed;
};

static inline struct mrc_cq *to_mrc_cq(struct ib_cq *ib)
{
	return container_of(ib, struct mrc_cq, ib);
}

void mrc_cq_arm(struct mrc_cq *cq, enum ib_cq_notify_flags flags);
bool mrc_cq_is_drained(const struct mrc_cq *cq);
bool mrc_cq_try_push(struct mrc_cq *cq, const void *entry);
bool mrc_cq_push(struct mrc_cq *cq, const struct mrc_abi_cqe *cqe, bool solicited);

#endif /* MRC_MEM_CQ_H */
