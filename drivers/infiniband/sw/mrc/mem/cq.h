/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Completion queues. A program's provider polls the ring; for a kernel client, kernel_cq.c does. */
#ifndef MRC_MEM_CQ_H
#define MRC_MEM_CQ_H

#include "ring.h"

struct mrc_cq {
	struct ib_cq ib;
	struct mrc_ev_cq *ev_cq;	/* set if it holds EV events instead of completions */
	struct ib_ucontext *context;	/* its program's; NULL for a kernel client */
	/* Protects a kernel client's consumer index. Taken with interrupts off. */
	spinlock_t poll_lock;
	atomic_t armed;			/* enum ib_cq_notify_flags */
	struct mutex resize_lock;
	/* Protects the rest. Taken with bottom halves off. */
	spinlock_t lock;
	struct mrc_ring ring;
	u32 consumer_seen;
	u32 reserved;			/* entries that mrc_cq_reserve() has promised */
};

static inline struct mrc_cq *to_mrc_cq(struct ib_cq *ib)
{
	return container_of(ib, struct mrc_cq, ib);
}

static inline bool mrc_cq_is_kernel(const struct mrc_cq *cq)
{
	return !cq->context;
}

void mrc_cq_arm(struct mrc_cq *cq, enum ib_cq_notify_flags flags);
bool mrc_cq_resize(struct mrc_cq *cq, struct mrc_ring *spare);
bool mrc_cq_is_drained(const struct mrc_cq *cq);
bool mrc_cq_try_push(struct mrc_cq *cq, const void *entry);
bool mrc_cq_push(struct mrc_cq *cq, const struct ib_wc *wc, bool solicited);
bool mrc_cq_reserve(struct mrc_cq *cq);
void mrc_cq_unreserve(struct mrc_cq *cq);
bool mrc_cq_push_reserved(struct mrc_cq *cq, const struct ib_wc *wc, bool solicited);

/* kernel_cq.c */
int mrc_kernel_cq_take(struct mrc_cq *cq, int count, struct ib_wc *wc);

#endif /* MRC_MEM_CQ_H */
