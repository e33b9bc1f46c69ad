/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_QP_H
#define MRC_QP_H

#include <stdatomic.h>

#include <infiniband/driver.h>

#include "ring.h"

#define MRC_SEND_OPS (IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM)

/* Send requests that are written to the ring but not yet published. */
struct mrc_send_batch {
	struct mrc_abi_send_wqe *wqe; /* the newest, or NULL */
	uint32_t producer;
	int err; /* the first failure; later requests are ignored */
};

/* The part of a QP that verbs and the MRC API share. */
struct mrc_uqp {
	struct verbs_qp verbs;
	struct mrc_ring sq;
	struct mrc_ring rq;
	struct mrc_send_batch batch; /* for ibv_wr_*(), under the SQ's lock */
	struct ibv_qp_cap cap;

	/* As last set from here; the kernel may since have moved to ERR. */
	_Atomic enum ibv_qp_state state;
	/* Only a driver QP can reach RTS with either of these. */
	atomic_bool lacks_destination;
	atomic_bool forbids_immediates;
};

static inline struct mrc_uqp *to_uqp(struct ibv_qp *ibqp)
{
	return container_of(ibqp, struct mrc_uqp, verbs.qp);
}

/*
 * Asynchronous events of the QP go to @event_fd. Writes the granted capacities
 * to @attr, and the default settings to @settings unless that is NULL.
 */
int mrc_uqp_create(struct mrc_uqp *qp, struct ibv_qp_init_attr_ex *attr, int event_fd,
		   struct mrc_abi_qp_settings *settings);
int mrc_uqp_destroy(struct mrc_uqp *qp);
/* @change and @settings, which gets the result, are both NULL on an RC QP. */
int mrc_uqp_modify(struct mrc_uqp *qp, const struct ibv_qp_attr *attr, int mask,
		   const struct mrc_abi_modify_qp *change, struct mrc_abi_qp_settings *settings);
/* Asks the kernel. */
bool mrc_uqp_in_error(struct mrc_uqp *qp);

struct ibv_qp *mrc_verbs_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
struct ibv_qp *mrc_verbs_create_qp_ex(struct ibv_context *context,
				      struct ibv_qp_init_attr_ex *attr);
int mrc_verbs_destroy_qp(struct ibv_qp *ibqp);
int mrc_verbs_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask);
int mrc_verbs_query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
		       struct ibv_qp_init_attr *init_attr);

#endif /* MRC_QP_H */
