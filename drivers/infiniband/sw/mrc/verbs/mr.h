/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Memory regions. The data path takes no reference: it finds a region and
 * finishes with it in one RCU section, which deregistration waits out.
 */
#ifndef MRC_VERBS_MR_H
#define MRC_VERBS_MR_H

#include <linux/skbuff.h>

#include "device.h"
#include "key_table.h"

struct mrc_mr {
	struct ib_mr ib;
	struct mrc_keyed keyed;
	/* The core fills in @ib only after the region is published, so these are ours. */
	const struct ib_pd *pd;
	u64 iova;
	u64 length;
	int access;
	struct ib_umem *umem;
	struct page *pages[];
};

/* Bytes that have passed mrc_mr_access(): @offset counts from the first page. */
struct mrc_span {
	struct page *const *pages;
	u64 offset;
};

/* Bytes that have arrived: at @offset in @skb or, without one, in @bytes. */
struct mrc_payload {
	const struct sk_buff *skb;
	const u8 *bytes;
	u32 offset;
};

int mrc_mr_table_init(struct mrc_device *device);
void mrc_mr_table_destroy(struct mrc_device *device);
struct ib_mr *mrc_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
			      struct ib_dmah *dmah, struct ib_udata *udata);
int mrc_dereg_mr(struct ib_mr *ib, struct ib_udata *udata);

bool mrc_mr_access(struct mrc_span *span, const struct ib_pd *pd, u32 key, u64 address,
		   u32 length, int access);
void mrc_span_copy_to_skb(struct mrc_span span, struct sk_buff *skb, u32 length);
int mrc_span_fill(struct mrc_span span, struct mrc_payload payload, u32 length);

#endif /* MRC_VERBS_MR_H */
