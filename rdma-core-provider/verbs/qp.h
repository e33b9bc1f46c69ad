/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_VERBS_QP_H
#define MRC_VERBS_QP_H

#include <stdatomic.h>

#include <infiniband/driver.h>

#include "ring.h"

#define MRC_SEND_OPS (IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM)
#define MRC_UD_SEND_OPS (IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM)
#define MRC_RC_SEND_OPS \
	(MRC_SEND_OPS | MRC_UD_SEND_OPS | IBV_QP_EX_WITH_SEND_WITH_INV | \
	 IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | \
	 IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD)

/* Send requests that are written to the ring but not yet published. */
struct mrc_send_batch {
	struct mrc_abi_send_wqe *wqe; /* the latest request, or NULL */
	bool has_data; /* it has been given its data */
	uint32_t producer;
	int err; /* the first error; later requests are ignored */
};

/* The part of a QP that verbs and the MRC API share. */
struct mrc_base_qp {
	struct verbs_qp verbs;
	struct mrc_ring sq;
	struct mrc_ring rq;
	struct mrc_send_batch batch; /* for ibv_wr_*(), under the SQ's lock */
	struct ibv_qp_cap cap;

	/* As last set by the program. The kernel may since have moved the QP to ERR. */
	_Atomic enum ibv_qp_state state;
	/* An MRC QP can reach RTS with no destination, or with max_wimm 0. An RC QP cannot. */
	atomic_bool no_destination;
	atomic_bool no_immediates;
};

static inline struct mrc_base_qp *to_base_qp(struct ibv_qp *ibqp)
{
	return container_of(ibqp, struct mrc_base_qp, verbs.qp);
}

/*
 * Asynchronous events of the QP go to @event_fd. Writes the granted capacities
 * to @attr, and the default settings to @settings unless that is NULL.
 */
int mrc_base_qp_create(struct mrc_base_qp *qp, struct ibv_qp_init_attr_ex *attr, int event_fd,
		       struct mrc_abi_qp_settings *settings);
int mrc_base_qp_destroy(struct mrc_base_qp *qp);
/* @change and @settings, which gets the result, are both NULL for a call of libibverbs. */
int mrc_base_qp_modify(struct mrc_base_qp *qp, const struct ibv_qp_attr *attr, int mask,
		       const struct mrc_abi_modify_qp *change,
		       struct mrc_abi_qp_settings *settings);
/* Queries the kernel, so it costs a system call. */
bool mrc_base_qp_in_error(struct mrc_base_qp *qp);

struct ibv_qp *mrc_verbs_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
struct ibv_qp *mrc_verbs_create_qp_ex(struct ibv_context *context,
				      struct ibv_qp_init_attr_ex *attr);
int mrc_verbs_destroy_qp(struct ibv_qp *ibqp);
int mrc_verbs_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask);
int mrc_verbs_query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
		       struct ibv_qp_init_attr *init_attr);

#endif /* MRC_VERBS_QP_H */
