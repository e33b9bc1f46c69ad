// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Fast-registration regions. A kernel client maps a page list into one, makes it valid
 * with a work request, and has it invalidated by another or by the peer, for each I/O.
 */
#include "mr.h"

/* It is not valid yet. */
struct mrc_mr *mrc_mr_create_fast(struct ib_pd *pd, u32 max_pages)
{
	struct mrc_mr *mr = kzalloc(struct_size(mr, pages, max_pages), GFP_KERNEL);

	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->pd = pd;
	mr->type = MRC_MR_FAST;
	mr->max_pages = max_pages;
	return ERR_PTR(mrc_mr_publish(mr)) ?: mr;
}

static int mrc_mr_add_page(struct ib_mr *ib, u64 address)
{
	struct mrc_mr *mr = to_mrc_mr(ib);

	if (mr->page_count == mr->max_pages)
		return -ENOMEM;
	mr->pages[mr->page_count++].address = address;
	return 0;
}

int mrc_mr_map(struct ib_mr *ib, struct scatterlist *sg, int count, unsigned int *offset)
{
	struct mrc_mr *mr = to_mrc_mr(ib);

	if (mr->type != MRC_MR_FAST || !is_power_of_2(ib->page_size))
		return -EINVAL;
	/* Some clients map first and invalidate later. The old key must not reach the new pages. */
	mrc_mr_stop_access(mr);
	mr->page_shift = ilog2(ib->page_size);
	mr->page_count = 0;
	return ib_sg_to_pages(ib, sg, count, offset, mrc_mr_add_page);
}

/* Makes a mapped region valid under @key. Needs RCU. */
bool mrc_mr_register(struct ib_pd *pd, u32 key, u64 iova, u32 length, int access)
{
	struct mrc_mr *mr = mrc_mr_find(pd, key);

	if (!mr || mr->type != MRC_MR_FAST || (READ_ONCE(mr->generation) & 1) ||
	    (iova & (BIT(mr->page_shift) - 1)) + length > (u64)mr->page_count << mr->page_shift)
		return false;

	WRITE_ONCE(mr->key, key);
	mr->iova = iova;
	mr->length = length;
	mr->access = access;
	/* Pairs with mrc_mr_access(). */
	smp_store_release(&mr->generation, mr->generation + 1);
	return true;
}

/*
 * When this returns true, no byte moves through @key any more. The client may invalidate a
 * region in any state. A peer must have its present key, and some right to it. Needs RCU.
 */
bool mrc_mr_invalidate(struct ib_pd *pd, u32 key, bool by_peer)
{
	const int remote = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC;
	struct mrc_mr *mr = mrc_mr_find(pd, key);

	if (!mr || mr->type != MRC_MR_FAST ||
	    (by_peer && (READ_ONCE(mr->key) != key || !(READ_ONCE(mr->access) & remote))))
		return false;
	mrc_mr_stop_access(mr);
	return true;
}
