/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The objects behind the opaque types of mrc.h.
 *
 * The API is built on the provider's own functions and on libibverbs' private
 * commands. It calls no public ibv_ function: shims that redirect verbs
 * programs to MRC define those themselves, and would be called back.
 *
 * Lock order: a QP's lock, then its context's.
 */
#ifndef MRC_OBJECTS_H
#define MRC_OBJECTS_H

#include <mrc.h>

#include "verbs/cq.h"
#include "verbs/qp.h"

#define MRC_MAX_HINTS 65536

struct mrc_context {
	struct ibv_context *verbs;
	int event_fd; /* its own queue of asynchronous events */
	atomic_uint children; /* channels, CQs, QPs and hints */
	uint32_t api_version; /* as the caller gave it */
	pthread_mutex_t lock; /* the rest, and the contents of each hint */
	unsigned int hints;
	struct mrc_cc_config *cc_configs;
};

struct mrc_comp_channel {
	struct ibv_comp_channel verbs;
	struct mrc_context *context;
	int fd; /* the one that its user sees */
	pthread_mutex_t lock; /* @event_queues */
	struct list_head event_queues;
};

struct mrc_cq {
	struct mrc_ucq base;
	struct mrc_context *context;
	/* Set only in a CQ of EV events, which has no CQ in the kernel. */
	struct mrc_event_queue *events;
};

struct mrc_qp_hint {
	struct mrc_context *context;
	struct mrc_qp_hint_attr attr;
	atomic_uint users; /* QPs that it is attached to */
};

struct mrc_qp {
	struct mrc_uqp base;
	struct mrc_context *context;
	struct mrc_qp_init_attr init_attr;

	pthread_mutex_t lock; /* the rest */
	struct mrc_abi_qp_settings settings; /* as the kernel last gave them */
	struct mrc_qp_hint *hint;
	int verbs_attrs_set; /* enum ibv_qp_attr_mask, since RESET */
	uint8_t port; /* what the RDMA core has on record */
	uint8_t vendor_cfg[MRC_MAX_VENDOR_CFG_SIZE];
};

static inline struct mrc_cq *to_mrc_cq(struct ibv_cq *ibcq)
{
	return container_of(ibcq, struct mrc_cq, base.verbs.cq);
}

static inline struct mrc_qp *to_mrc_qp(struct ibv_qp *ibqp)
{
	return container_of(ibqp, struct mrc_qp, base.verbs.qp);
}

/* Writes the hint's present advice, or none if it is NULL, to @settings. */
void mrc_hint_to_settings(const struct mrc_qp_hint *hint, struct mrc_abi_qp_settings *settings);
/* Moves @qp from its present hint to @hint. Either may be NULL. */
void mrc_hint_attach(struct mrc_qp *qp, struct mrc_qp_hint *hint);

#endif /* MRC_OBJECTS_H */
