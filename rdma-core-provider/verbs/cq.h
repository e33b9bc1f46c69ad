/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_VERBS_CQ_H
#define MRC_VERBS_CQ_H

#include <infiniband/driver.h>

#include "ring.h"

/* The part of a CQ that verbs and the MRC API share. */
struct mrc_base_cq {
	struct verbs_cq verbs;
	struct mrc_ring ring;
	struct mrc_abi_cqe current; /* what ibv_wc_read_*() report */
};

static inline struct mrc_base_cq *to_base_cq(struct ibv_cq *ibcq)
{
	return container_of(ibcq, struct mrc_base_cq, verbs.cq);
}

/* Asynchronous events of the CQ go to @event_fd. @flags are enum mrc_abi_cq_flags. */
int mrc_base_cq_create(struct mrc_base_cq *cq, struct ibv_context *context, int cqe,
		       struct ibv_comp_channel *channel, int comp_vector, int event_fd,
		       uint32_t flags);
int mrc_base_cq_destroy(struct mrc_base_cq *cq);

struct ibv_cq *mrc_verbs_create_cq(struct ibv_context *context, int cqe,
				   struct ibv_comp_channel *channel, int comp_vector);
struct ibv_cq_ex *mrc_verbs_create_cq_ex(struct ibv_context *context,
					 struct ibv_cq_init_attr_ex *attr);
int mrc_verbs_resize_cq(struct ibv_cq *ibcq, int cqe);
int mrc_verbs_destroy_cq(struct ibv_cq *ibcq);

#endif /* MRC_VERBS_CQ_H */
