/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A QP's attributes, and which of them may change when. */
#ifndef MRC_VERBS_QP_ATTR_H
#define MRC_VERBS_QP_ATTR_H

#include <uapi/rdma/mrc-abi.h>

#include "net/peer.h"
#include "transport/requester.h"

struct mrc_qp_attr {
	struct mrc_abi_qp_settings settings;
	struct mrc_peer peer;
	bool has_peer;
	u8 port;
	enum ib_mtu path_mtu;		/* 0 until it is set or defaults */
	u32 dest_qpn;
	u32 rq_psn;
	u32 sq_psn;
	int access;
	/* RC's own; all but @timeout and the retry counts are only stored. */
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
	/* As given, for queries. It holds no reference to the source GID. */
	struct rdma_ah_attr address;
};

/* One call to modify a QP. */
struct mrc_qp_change {
	struct mrc_device *device;
	enum ib_qp_type type;
	enum ib_qp_state from;
	enum ib_qp_state to;
	const struct ib_qp_attr *verbs;
	int verbs_mask;
	struct mrc_abi_modify_qp driver;
};

void mrc_qp_attr_reset(struct mrc_qp_attr *attr, enum ib_qp_type type);
int mrc_qp_attr_change(struct mrc_qp_attr *attr, const struct mrc_qp_change *change);
int mrc_qp_attr_settle_mtu(struct mrc_qp_attr *attr, const struct mrc_qp_change *change,
			   unsigned int outer_size);
void mrc_qp_attr_report(const struct mrc_qp_attr *attr, struct ib_qp_attr *verbs);
struct mrc_retry_policy mrc_qp_attr_retry(const struct mrc_qp_attr *attr, enum ib_qp_type type);

#endif /* MRC_VERBS_QP_ATTR_H */
