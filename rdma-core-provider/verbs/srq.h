/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_VERBS_SRQ_H
#define MRC_VERBS_SRQ_H

#include <infiniband/driver.h>

#include "ring.h"

struct mrc_srq {
	struct ibv_srq ib;
	struct mrc_ring ring;
	uint32_t max_sge;
};

static inline struct mrc_srq *to_mrc_srq(struct ibv_srq *ibsrq)
{
	return container_of(ibsrq, struct mrc_srq, ib);
}

struct ibv_srq *mrc_verbs_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr);
int mrc_verbs_destroy_srq(struct ibv_srq *ibsrq);
int mrc_verbs_modify_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr, int mask);
int mrc_verbs_query_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr);

#endif /* MRC_VERBS_SRQ_H */
