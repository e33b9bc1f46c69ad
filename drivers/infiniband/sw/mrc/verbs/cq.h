/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_VERBS_CQ_H
#define MRC_VERBS_CQ_H

#include "ring.h"

struct mrc_cq {
	struct ib_cq ib;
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

int mrc_create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr,
		  struct uverbs_attr_bundle *attrs);
int mrc_destroy_cq(struct ib_cq *ib, struct ib_udata *udata);
int mrc_req_notify_cq(struct ib_cq *ib, enum ib_cq_notify_flags flags);
bool mrc_cq_is_drained(const struct mrc_cq *cq);
bool mrc_cq_push(struct mrc_cq *cq, const struct mrc_abi_cqe *cqe, bool solicited);

#endif /* MRC_VERBS_CQ_H */
