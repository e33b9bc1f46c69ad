/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Soft-MRC's direct verbs: extensions of libibverbs' RC QPs, for byte streams and
 * small messages. See mrcdv(7), and the manual page of each call for its errors.
 *
 * Structs grow only at their end, so each call takes the size that its caller knows.
 * Calls return 0, or an error number that is also stored in errno.
 */
#ifndef MRCDV_H
#define MRCDV_H

#include <stdint.h>

#include <infiniband/verbs.h>

#ifdef __cplusplus
extern "C" {
#endif

enum mrcdv_recv_flags {
	/* A Write with an immediate takes no receive. */
	MRCDV_RECV_BARE_IMM = 1 << 0,
	/* A receive takes Sends for as long as they fit. It implies the flag above. */
	MRCDV_RECV_PACKED = 1 << 1
};

struct mrcdv_device_attr {
	uint64_t comp_mask; /* 0 */
	uint32_t recv_flags; /* those of enum mrcdv_recv_flags that it supports */
	uint32_t max_pack_align;
};

/* Fails with EOPNOTSUPP unless the device is Soft-MRC's. */
int mrcdv_query_device(struct ibv_context *context, struct mrcdv_device_attr *attr, uint32_t inlen);

enum mrcdv_qp_attr_mask {
	MRCDV_QP_EV_PROFILE = 1 << 0,
	MRCDV_QP_CC_PROFILE = 1 << 1,
	MRCDV_QP_RECV = 1 << 2 /* recv_flags and pack_align */
};

struct mrcdv_qp_attr {
	uint64_t comp_mask; /* enum mrcdv_qp_attr_mask */
	uint64_t ev_profile;
	uint64_t cc_profile;
	uint32_t recv_flags; /* enum mrcdv_recv_flags */
	uint32_t pack_align; /* of each packed Send's offset: a power of two, or 0 for 1 */
};

/* For an RC QP in INIT, which is where rdma_create_qp() leaves one. */
int mrcdv_modify_qp(struct ibv_qp *qp, const struct mrcdv_qp_attr *attr, uint32_t inlen);

/* The opcodes of the completions that the receive flags bring. */
#define MRCDV_WC_PACKED IBV_WC_DRIVER1 /* a Send is in receive wr_id, which stays in use */
#define MRCDV_WC_RELEASED IBV_WC_DRIVER2 /* receive wr_id takes no more Sends */
#define MRCDV_WC_IMM IBV_WC_DRIVER3 /* a Write with an immediate; there is no wr_id */

/* Where in its receive the Send of an MRCDV_WC_PACKED completion starts. */
static inline uint32_t mrcdv_wc_offset(const struct ibv_wc *wc)
{
	return wc->src_qp;
}

static inline uint32_t mrcdv_wc_read_offset(struct ibv_cq_ex *cq)
{
	return ibv_wc_read_src_qp(cq);
}

/* Free entries. */
struct mrcdv_room {
	uint64_t comp_mask; /* 0 */
	uint32_t send_queue;
	uint32_t recv_queue; /* or the SRQ's */
	uint32_t send_cq;
	uint32_t recv_cq;
};

/* Makes no system call and takes no lock. */
int mrcdv_query_room(struct ibv_qp *qp, struct mrcdv_room *room, uint32_t inlen);

#ifdef __cplusplus
}
#endif

#endif /* MRCDV_H */
