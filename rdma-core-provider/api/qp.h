/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_API_QP_H
#define MRC_API_QP_H

#include "hint.h"
#include "verbs/qp.h"

struct mrc_qp {
	struct mrc_base_qp base;
	struct mrc_context *context;
	struct mrc_qp_init_attr init_attr;

	pthread_mutex_t lock; /* protects the fields below */
	struct mrc_abi_qp_settings settings; /* as the kernel last reported them */
	struct mrc_qp_hint *hint;
	int verbs_attrs_set; /* enum ibv_qp_attr_mask: all that were set since RESET */
	uint8_t port; /* the RDMA core's port for this QP, or 0 */
	uint8_t vendor_cfg[MRC_MAX_VENDOR_CFG_SIZE];
};

static inline struct mrc_qp *to_mrc_qp(struct ibv_qp *ibqp)
{
	return container_of(ibqp, struct mrc_qp, base.verbs.qp);
}

#endif /* MRC_API_QP_H */
