/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A QP's attributes, and what differs between the types of QP. */
#ifndef MRC_QP_ATTR_H
#define MRC_QP_ATTR_H

#include <uapi/rdma/mrc-abi.h>

#include "net/peer.h"
#include "transport/requester.h"

struct mrc_qp_change;

struct mrc_qp_attr {
	struct mrc_abi_qp_settings settings;
	struct mrc_peer peer;
	bool has_peer;
	u8 port;
	enum ib_mtu path_mtu;		/* 0 until it is set or defaults */
	u16 send_mtu;			/* bytes, from RTR on; an RC QP's may be below @path_mtu */
	u32 dest_qpn;
	u32 rq_psn;
	u32 sq_psn;
	int access;
	u32 qkey;			/* UD only */
	/* Only RC QPs have these. */
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
	/* As given, for queries. It holds no reference to the source GID. */
	struct rdma_ah_attr address;
};

/**
 * struct mrc_qp_type - RC QPs, UD QPs, or the driver QPs of the MRC API
 * @check_change: whether a state change, with these attributes, is allowed
 * @retry_policy: the transport's form of the timeout and retry counts
 * @opcodes: bit N is set if it can send enum mrc_abi_send_opcode N
 * @rc: place packets in order, heed the QP's access flags, and add Sends, RNR NAKs,
 *	Reads and atomics to MRC
 * @datagram: it has no connection, and does not use the transport
 * @lowers_mtu: reduce a path MTU that the ports cannot carry, rather than refuse it
 */
struct mrc_qp_type {
	int (*check_change)(const struct mrc_qp_change *change);
	struct mrc_retry_policy (*retry_policy)(const struct mrc_qp_attr *attr);
	u16 opcodes;
	bool rc;
	bool datagram;
	bool lowers_mtu;
};

#define MRC_DEFAULT_MPR	8

static inline void mrc_qp_attr_reset(struct mrc_qp_attr *attr)
{
	*attr = (struct mrc_qp_attr){
		.port = 1,
		.settings = {
			.max_wimm = 128,
			.max_wimm_dest = 128,
			.mpr = MRC_DEFAULT_MPR,
			.mpr_dest = MRC_DEFAULT_MPR,
			/* 67 ms at first, and 9 s in all. */
			.timeout = 16,
			.linear_retries = 7,
			.exp_retries = 6,
		},
	};
}

#endif /* MRC_QP_ATTR_H */
