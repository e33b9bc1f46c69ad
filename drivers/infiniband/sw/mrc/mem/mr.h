/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Memory regions. The data path finds one under RCU, and then holds its lock for reading
 * during each copy. So taking the lock for writing is enough to stop all access, at once.
 */
#ifndef MRC_MEM_MR_H
#define MRC_MEM_MR_H

#include <rdma/ib_verbs.h>

#include "key_table.h"
#include "net/payload.h"

struct mrc_pd {
	struct ib_pd ib;
	struct rhashtable *mrs;		/* the device's regions, by key */
};

enum mrc_mr_type {
	MRC_MR_USER,
	MRC_MR_DMA,			/* its addresses are the kernel's own */
	MRC_MR_FAST,			/* a kernel client registers it by a work request */
};

struct mrc_mr {
	struct ib_mr ib;
	struct mrc_keyed keyed;		/* by all but the low byte of its key */
	struct rcu_head rcu;
	rwlock_t lock;
	u32 generation;			/* odd while the region is valid */
	/* The core fills in @ib only after the region is published, so we keep copies. */
	struct ib_pd *pd;
	u32 key;
	u64 iova;
	u64 length;
	int access;
	u8 type;			/* enum mrc_mr_type */
	u8 page_shift;
	u32 page_count;			/* of a fast region: how many are mapped, */
	u32 max_pages;			/* and can be */
	struct ib_umem *umem;		/* of a user's region */
	union {
		struct page *page;	/* in a user's region */
		unsigned long address;	/* in a fast one, whose pages may be of any size */
	} pages[];
};

/*
 * Bytes that have passed mrc_mr_access(). @offset counts from the region's first page or,
 * in a DMA region, is an address in the kernel's direct map.
 */
struct mrc_span {
	struct mrc_mr *mr;
	u32 generation;
	u64 offset;
};

static inline struct mrc_pd *to_mrc_pd(struct ib_pd *ib)
{
	return container_of(ib, struct mrc_pd, ib);
}

static inline struct mrc_mr *to_mrc_mr(struct ib_mr *ib)
{
	return container_of(ib, struct mrc_mr, ib);
}

/* fast_mr.c */
struct mrc_mr *mrc_mr_create_fast(struct ib_pd *pd, u32 max_pages);
int mrc_mr_map(struct ib_mr *ib, struct scatterlist *sg, int count, unsigned int *offset);
bool mrc_mr_register(struct ib_pd *pd, u32 key, u64 iova, u32 length, int access);
bool mrc_mr_invalidate(struct ib_pd *pd, u32 key, bool by_peer);

/* mr.c */
struct mrc_mr *mrc_mr_create(struct ib_pd *pd, struct ib_umem *umem, u64 iova, int access);
struct mrc_mr *mrc_mr_create_dma(struct ib_pd *pd, int access);
void mrc_mr_stop_access(struct mrc_mr *mr);
struct mrc_mr *mrc_mr_find(struct ib_pd *pd, u32 key);
int mrc_mr_publish(struct mrc_mr *mr);
void mrc_mr_destroy(struct mrc_mr *mr);
bool mrc_mr_access(struct mrc_span *span, struct ib_pd *pd, u32 key, u64 address,
		   u32 length, int access);

/* Then check mrc_span_is_valid(). Bottom halves must be off. */
static inline void mrc_span_lock(const struct mrc_span *span) __acquires(&span->mr->lock)
{
	read_lock(&span->mr->lock);
}

static inline bool mrc_span_is_valid(const struct mrc_span *span)
{
	return READ_ONCE(span->mr->generation) == span->generation;
}

static inline void mrc_span_unlock(const struct mrc_span *span) __releases(&span->mr->lock)
{
	read_unlock(&span->mr->lock);
}

/* The span must be locked and valid for this one. The others see to that, or fail. */
void mrc_span_read(struct mrc_span *span, u8 *to, u32 length);
int mrc_span_fill(struct mrc_span span, struct mrc_payload payload, u32 length);
bool mrc_span_atomic(struct mrc_span span, u64 operand, const u64 *compare, u64 *found);

#endif /* MRC_MEM_MR_H */
