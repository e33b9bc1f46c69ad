// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/highmem.h>
#include <linux/unaligned.h>
#include <rdma/ib_umem.h>

#include "compat/compat.h"
#include "mr.h"

/*
 * Programs poll on a field of a small Write, or on the end of a large one, and
 * then trust what lies before it. memcpy() promises no order.
 */
#define ORDERED_UP_TO	512
#define ORDERED_TAIL	64

/* On success the region owns @umem. */
struct mrc_mr *mrc_mr_create(struct ib_pd *pd, struct ib_umem *umem, u64 iova, int access)
{
	struct mrc_mr *mr = kvzalloc(struct_size(mr, pages, ib_umem_num_pages(umem)),
				     GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	struct sg_page_iter iter;
	size_t count = 0;
	int err;

	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->pd = pd;
	mr->iova = iova;
	mr->length = umem->length;
	mr->access = access;
	mr->umem = umem;
	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		mr->pages[count++] = sg_page_iter_page(&iter);

	/* Programs use 0 and ~0 to mean "no key". */
	err = mrc_key_insert(to_mrc_pd(pd)->mrs, &mr->keyed, 1, U32_MAX - 1);
	if (err) {
		kvfree(mr);
		return ERR_PTR(err);
	}
	mr->ib.lkey = mr->keyed.key;
	mr->ib.rkey = mr->keyed.key;
	return mr;
}

/* When this returns, the data path has finished with the region's pages. */
void mrc_mr_destroy(struct mrc_mr *mr)
{
	mrc_key_remove(to_mrc_pd(mr->pd)->mrs, &mr->keyed);
	/* Expedited, because programs deregister thousands of regions in a row. */
	synchronize_rcu_expedited();
	ib_umem_release(mr->umem);
	kvfree(mr);
}

/* Checks a key, its rights and a range. @span is valid until the RCU section ends. */
bool mrc_mr_access(struct mrc_span *span, struct ib_pd *pd, u32 key, u64 address,
		   u32 length, int access)
{
	struct mrc_keyed *keyed = mrc_key_find(to_mrc_pd(pd)->mrs, key);
	const struct mrc_mr *mr;
	u64 offset;

	if (!keyed)
		return false;

	mr = container_of(keyed, struct mrc_mr, keyed);
	/* An address below the region wraps to an offset beyond it. */
	offset = address - mr->iova;
	if (mr->pd != pd || (access & ~mr->access) || offset > mr->length ||
	    length > mr->length - offset)
		return false;

	span->pages = mr->pages;
	span->offset = offset + offset_in_page(mr->iova);
	return true;
}

struct mrc_piece {
	struct page *page;
	u32 offset;
	u32 length;
};

/* Takes as much of @length as lies in the span's current page. */
static struct mrc_piece mrc_span_next(struct mrc_span *span, u32 *length)
{
	struct mrc_piece piece = {
		.page = span->pages[span->offset >> PAGE_SHIFT],
		.offset = offset_in_page(span->offset),
	};

	piece.length = min_t(u32, *length, PAGE_SIZE - piece.offset);
	span->offset += piece.length;
	*length -= piece.length;
	return piece;
}

void mrc_span_copy_to_skb(struct mrc_span span, struct sk_buff *skb, u32 length)
{
	while (length) {
		struct mrc_piece piece = mrc_span_next(&span, &length);

		memcpy_from_page(skb_put(skb, piece.length), piece.page, piece.offset,
				 piece.length);
	}
}

/* Stores whole aligned fields, each only after all that come before it. */
static void mrc_copy_in_order(u8 *to, const u8 *from, u32 length)
{
	u32 size;

	for (; length; to += size, from += size, length -= size) {
		/* Pairs with the barrier of a program that polls on these bytes. */
		smp_wmb();
		if (length >= sizeof(long) && IS_ALIGNED((uintptr_t)to, sizeof(long))) {
			WRITE_ONCE(*(long *)to, get_unaligned((const long *)from));
			size = sizeof(long);
		} else if (length >= sizeof(u32) && IS_ALIGNED((uintptr_t)to, sizeof(u32))) {
			WRITE_ONCE(*(u32 *)to, get_unaligned((const u32 *)from));
			size = sizeof(u32);
		} else {
			WRITE_ONCE(*to, *from);
			size = 1;
		}
	}
}

static int mrc_payload_read(const struct mrc_payload *payload, void *to, u32 length)
{
	if (payload->skb)
		return skb_copy_bits(payload->skb, payload->offset, to, length);
	memcpy(to, payload->bytes + payload->offset, length);
	return 0;
}

static int mrc_payload_read_in_order(const struct mrc_payload *payload, void *to, u32 length)
{
	u8 copy[ORDERED_UP_TO] __uninitialized;
	const u8 *bytes;

	bytes = payload->skb ? skb_header_pointer(payload->skb, payload->offset, length, copy) :
			       payload->bytes + payload->offset;
	if (!bytes)
		return -EFAULT;
	mrc_copy_in_order(to, bytes, length);
	return 0;
}

static int mrc_span_fill_part(struct mrc_span *span, struct mrc_payload *payload, u32 length,
			      bool in_order)
{
	int err = 0;

	while (length && !err) {
		struct mrc_piece piece = mrc_span_next(span, &length);
		u8 *to = kmap_local_page(piece.page) + piece.offset;

		err = in_order ? mrc_payload_read_in_order(payload, to, piece.length) :
				 mrc_payload_read(payload, to, piece.length);
		kunmap_local(to);
		flush_dcache_page(piece.page);
		payload->offset += piece.length;
	}
	return err;
}

int mrc_span_fill(struct mrc_span span, struct mrc_payload payload, u32 length)
{
	u32 bulk = length > ORDERED_UP_TO ? length - ORDERED_TAIL : 0;

	/* An earlier Write to the same QP must be seen first. */
	smp_wmb();
	return mrc_span_fill_part(&span, &payload, bulk, false) ?:
	       mrc_span_fill_part(&span, &payload, length - bulk, true);
}
