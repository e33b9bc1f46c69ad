/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Receive work requests, and the shared receive queues (SRQs) that can supply them. */
#ifndef MRC_QP_RECEIVE_H
#define MRC_QP_RECEIVE_H

#include "device.h"
#include "mem/mr.h"
#include "mem/ring.h"

/* A private copy of a ring's entry. */
struct mrc_receive {
	u64 wr_id;
	u32 num_sge;
	bool malformed;
	struct mrc_abi_sge sge[MRC_MAX_SGE];
};

struct mrc_srq {
	struct ib_srq ib;
	bool is_kernel;
	/* Serialises resizes. */
	struct mutex modify_lock;
	/* Serialises a kernel client's posts. Taken with interrupts off. */
	spinlock_t post_lock;
	/* Protects the rest. Taken with bottom halves off, inside a QP's lock. */
	spinlock_t lock;
	struct mrc_ring ring;
	u32 limit;		/* send an event when fewer receives remain; 0 if not armed */
};

static inline struct mrc_srq *to_mrc_srq(struct ib_srq *ib)
{
	return container_of(ib, struct mrc_srq, ib);
}

static inline u32 mrc_receive_stride(u32 max_sge)
{
	return sizeof(struct mrc_abi_recv_wqe) + max_sge * sizeof(struct mrc_abi_sge);
}

static inline u32 mrc_receive_max_sge(const struct mrc_ring *ring)
{
	return (ring->stride - sizeof(struct mrc_abi_recv_wqe)) / sizeof(struct mrc_abi_sge);
}

/* It must not be malformed. */
static inline u64 mrc_receive_size(const struct mrc_receive *receive)
{
	u64 size = 0;

	for (u32 i = 0; i < receive->num_sge; i++)
		size += receive->sge[i].length;
	return size;
}

bool mrc_receive_take(struct mrc_receive *receive, struct mrc_ring *ring);
bool mrc_receive_take_shared(struct mrc_receive *receive, struct mrc_srq *srq);
enum mrc_qp_cause mrc_receive_fill(const struct mrc_receive *receive, struct ib_pd *pd, u32 offset,
				   u32 length, u32 total, struct mrc_payload payload);

#endif /* MRC_QP_RECEIVE_H */
