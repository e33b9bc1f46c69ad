/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Memory regions. The data path takes no reference: it finds a region and
 * finishes with it in one RCU section, which deregistration waits out.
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

struct mrc_mr {
	struct ib_mr ib;
	struct mrc_keyed keyed;
	/* The core fills in @ib only after the region is published, so we keep copies. */
	struct ib_pd *pd;
	u64 iova;
	u64 length;
	int access;
	struct ib_umem *umem;		/* NULL in a DMA region, whose addresses are the kernel's */
	struct page *pages[];
};

/*
 * Bytes that have passed mrc_mr_access(). @offset counts from the first of @pages or,
 * without those, is an address in the kernel's direct map.
 */
struct mrc_span {
	struct page *const *pages;
	u64 offset;
};

static inline struct mrc_pd *to_mrc_pd(struct ib_pd *ib)
{
	return container_of(ib, struct mrc_pd, ib);
}

struct mrc_mr *mrc_mr_create(struct ib_pd *pd, struct ib_umem *umem, u64 iova, int access);
struct mrc_mr *mrc_mr_create_dma(struct ib_pd *pd, int access);
void mrc_mr_destroy(struct mrc_mr *mr);
bool mrc_mr_access(struct mrc_span *span, struct ib_pd *pd, u32 key, u64 address,
		   u32 length, int access);
void mrc_span_read(struct mrc_span *span, u8 *to, u32 length);
int mrc_span_fill(struct mrc_span span, struct mrc_payload payload, u32 length);
u64 mrc_span_fetch_add(struct mrc_span span, u64 add);
u64 mrc_span_compare_swap(struct mrc_span span, u64 compare, u64 swap);

#endif /* MRC_MEM_MR_H */
