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

#define KEY_INDEX_SHIFT	8

/* Gives @mr its key, or frees it. */
int mrc_mr_publish(struct mrc_mr *mr)
{
	int err;

	rwlock_init(&mr->lock);
	/* Programs use 0 and ~0 to mean "no key". */
	err = mrc_key_insert(to_mrc_pd(mr->pd)->mrs, &mr->keyed, 1,
			     (U32_MAX >> KEY_INDEX_SHIFT) - 1);
	if (err) {
		kvfree(mr);
		return err;
	}
	mr->ib.lkey = mr->keyed.key << KEY_INDEX_SHIFT | get_random_u8();
	mr->ib.rkey = mr->ib.lkey;
	WRITE_ONCE(mr->key, mr->ib.lkey);
	return 0;
}

/* On success the region owns @umem. */
struct mrc_mr *mrc_mr_create(struct ib_pd *pd, struct ib_umem *umem, u64 iova, int access)
{
	struct mrc_mr *mr = kvzalloc(struct_size(mr, pages, ib_umem_num_pages(umem)),
				     GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	struct sg_page_iter iter;
	size_t count = 0;

	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->pd = pd;
	mr->iova = iova;
	mr->length = umem->length;
	mr->access = access;
	mr->type = MRC_MR_USER;
	mr->page_shift = PAGE_SHIFT;
	mr->generation = 1;
	mr->umem = umem;
	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		mr->pages[count++].page = sg_page_iter_page(&iter);
	return ERR_PTR(mrc_mr_publish(mr)) ?: mr;
}

/* A region for all that a kernel client maps for DMA. Only QPs of its PD can use it. */
struct mrc_mr *mrc_mr_create_dma(struct ib_pd *pd, int access)
{
	struct mrc_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL);

	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->pd = pd;
	mr->length = U64_MAX;
	mr->access = access;
	mr->type = MRC_MR_DMA;
	mr->generation = 1;
	return ERR_PTR(mrc_mr_publish(mr)) ?: mr;
}

/* Makes the region invalid. When this returns, the data path has finished with its pages. */
void mrc_mr_stop_access(struct mrc_mr *mr)
{
	u32 generation = READ_ONCE(mr->generation);
	unsigned long flags;

	/* New copies fail from here on, so they cannot keep the writer out for long. */
	if (generation & 1)
		cmpxchg(&mr->generation, generation, generation + 1);
	write_lock_irqsave(&mr->lock, flags);
	write_unlock_irqrestore(&mr->lock, flags);
}

void mrc_mr_destroy(struct mrc_mr *mr)
{
	mrc_key_remove(to_mrc_pd(mr->pd)->mrs, &mr->keyed);
	mrc_mr_stop_access(mr);
	ib_umem_release(mr->umem);
	kvfree_rcu(mr, rcu);
}

/* The region of @pd, valid or not, whose key is @key but for its low byte. Needs RCU. */
struct mrc_mr *mrc_mr_find(struct ib_pd *pd, u32 key)
{
	struct mrc_keyed *keyed = mrc_key_find(to_mrc_pd(pd)->mrs, key >> KEY_INDEX_SHIFT);
	struct mrc_mr *mr = keyed ? container_of(keyed, struct mrc_mr, keyed) : NULL;

	return mr && mr->pd == pd ? mr : NULL;
}

/*
 * Checks a key, its rights and a range. @span may be used until the RCU section ends. If
 * the region is being registered anew, the answer may be anything, but the span is not valid.
 */
bool mrc_mr_access(struct mrc_span *span, struct ib_pd *pd, u32 key, u64 address,
		   u32 length, int access)
{
	struct mrc_mr *mr = mrc_mr_find(pd, key);
	u64 offset;

	if (!mr)
		return false;

	/* Pairs with mrc_mr_register(). */
	span->generation = smp_load_acquire(&mr->generation);
	/* An address below the region wraps to an offset beyond it. */
	offset = address - mr->iova;
	if (!(span->generation & 1) || READ_ONCE(mr->key) != key || (access & ~mr->access) ||
	    offset > mr->length || length > mr->length - offset)
		return false;

	span->mr = mr;
	span->offset = offset + (mr->iova & (BIT(mr->page_shift) - 1));
	return true;
}

struct mrc_piece {
	struct page *page;
	u32 offset;
	u32 length;
};

/* Takes the part of @length that lies in one page. Inlined, so the copy knows that bound. */
static __always_inline struct mrc_piece mrc_span_next(struct mrc_span *span, u32 *length)
{
	const struct mrc_mr *mr = span->mr;
	struct mrc_piece piece;
	u32 most = *length;

	if (likely(mr->type == MRC_MR_USER)) {
		piece.page = mr->pages[span->offset >> PAGE_SHIFT].page;
		piece.offset = offset_in_page(span->offset);
	} else {
		unsigned long address = span->offset;

		if (mr->type == MRC_MR_FAST) {
			unsigned long within = address & (BIT(mr->page_shift) - 1);

			address = mr->pages[span->offset >> mr->page_shift].address + within;
			most = min_t(unsigned long, most, BIT(mr->page_shift) - within);
		}
		piece.page = virt_to_page((void *)address);
		piece.offset = offset_in_page(address);
	}

	piece.length = min_t(u32, most, PAGE_SIZE - piece.offset);
	span->offset += piece.length;
	*length -= piece.length;
	return piece;
}

/* Moves @span past the bytes. */
void mrc_span_read(struct mrc_span *span, u8 *to, u32 length)
{
	while (length) {
		struct mrc_piece piece = mrc_span_next(span, &length);

		memcpy_from_page(to, piece.page, piece.offset, piece.length);
		to += piece.length;
	}
}

/* Moves @span past the bytes. */
static void mrc_span_write(struct mrc_span *span, const u8 *from, u32 length)
{
	while (length) {
		struct mrc_piece piece = mrc_span_next(span, &length);

		memcpy_to_page(piece.page, piece.offset, from, piece.length);
		from += piece.length;
	}
}

static void mrc_span_write_run(struct mrc_span *span, const struct mrc_payload *payload, u32 length)
{
	const u8 *const *bth = payload->run + (payload->offset >> __ffs(payload->run_length));
	u32 within = payload->offset & (payload->run_length - 1), part;

	for (; length; length -= part, within = 0) {
		part = min(length, payload->run_length - within);
		mrc_span_write(span, *bth++ + MRC_RUN_HEADERS + within, part);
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

static int mrc_span_fill_locked(struct mrc_span span, struct mrc_payload payload, u32 length)
{
	u32 bulk = length > ORDERED_UP_TO ? length - ORDERED_TAIL : 0;
	int err = 0;

	/* An earlier Write to the same QP must be seen first. */
	smp_wmb();
	/* A run never holds the end of its message. */
	if (payload.run) {
		mrc_span_write_run(&span, &payload, length);
		return 0;
	}

	if (payload.skb) {
		err = mrc_span_fill_part(&span, &payload, bulk, false);
	} else {
		mrc_span_write(&span, payload.bytes + payload.offset, bulk);
		payload.offset += bulk;
	}
	return err ?: mrc_span_fill_part(&span, &payload, length - bulk, true);
}

int mrc_span_fill(struct mrc_span span, struct mrc_payload payload, u32 length)
{
	int err;

	mrc_span_lock(&span);
	err = mrc_span_is_valid(&span) ? mrc_span_fill_locked(span, payload, length) : -EFAULT;
	mrc_span_unlock(&span);
	return err;
}

/* Adds @operand or, if @compare is given, swaps it in. The 8 bytes are aligned, so in one page. */
bool mrc_span_atomic(struct mrc_span span, u64 operand, const u64 *compare, u64 *found)
{
	bool valid;

	mrc_span_lock(&span);
	valid = mrc_span_is_valid(&span);
	if (valid) {
		u32 length = sizeof(atomic64_t);
		struct mrc_piece piece = mrc_span_next(&span, &length);
		atomic64_t *word = kmap_local_page(piece.page) + piece.offset;

		*found = compare ? atomic64_cmpxchg(word, *compare, operand) :
				   atomic64_fetch_add(operand, word);
		kunmap_local(word);
		flush_dcache_page(piece.page);
	}
	mrc_span_unlock(&span);
	return valid;
}
