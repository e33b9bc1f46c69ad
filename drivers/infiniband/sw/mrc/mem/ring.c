// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "compat/compat.h"
#include "ring.h"

/* A ring's memory, or else one page. It outlives its owner while an mmap() call is using it. */
struct mrc_ring_memory {
	struct rdma_user_mmap_entry entry;
	void *base;
	struct page *page;
};

static struct mrc_ring_memory *to_mrc_ring_memory(struct rdma_user_mmap_entry *entry)
{
	return container_of(entry, struct mrc_ring_memory, entry);
}

/* Without a @context the ring is a kernel client's, and cannot be mapped. */
int mrc_ring_init(struct mrc_ring *ring, struct ib_ucontext *context, u32 least_entries,
		  u32 stride, struct mrc_abi_ring_info *info)
{
	u32 entries = least_entries ? roundup_pow_of_two(least_entries) : 0;
	size_t size = PAGE_ALIGN(struct_size(ring->shared, data, entries * stride));
	struct mrc_ring_memory *memory = kzalloc(sizeof(*memory), GFP_KERNEL_ACCOUNT);
	int err = -ENOMEM;

	if (!memory)
		return err;

	memory->base = __vmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (memory->base)
		err = context ? rdma_user_mmap_entry_insert(context, &memory->entry, size) : 0;
	if (err) {
		mrc_mmap_free(&memory->entry);
		return err;
	}

	*ring = (struct mrc_ring){
		.shared = memory->base,
		.mapping = &memory->entry,
		.entries = entries,
		.stride = stride,
	};
	*info = (struct mrc_abi_ring_info){
		.mmap_offset = rdma_user_mmap_get_offset(&memory->entry),
		.mmap_size = size,
		.entries = entries,
		.stride = stride,
	};
	return 0;
}

/*
 * Accepts a ring that is all zero. If the device is being removed, the process
 * still has the pages mapped, and learns of it from the flag.
 */
void mrc_ring_destroy(struct mrc_ring *ring)
{
	if (!ring->shared)
		return;
	mrc_ring_change_flags(ring, 0, MRC_ABI_RING_DEAD);
	if (ring->mapping->ucontext)
		rdma_user_mmap_entry_remove(ring->mapping);
	else
		mrc_mmap_free(ring->mapping);
}

/* Copies the entries from @first up to @end, or as many of the last as fit, to a larger ring. */
void mrc_ring_copy(struct mrc_ring *to, const struct mrc_ring *from, u32 first, u32 end)
{
	for (u32 i = end - min(end - first, from->entries); i != end; i++)
		memcpy(mrc_ring_entry(to, i), mrc_ring_entry(from, i), from->stride);
}

/* Exchanges the ring for @spare, which has its entries. The caller then destroys @spare. */
void mrc_ring_replace(struct mrc_ring *ring, struct mrc_ring *spare, u32 consumer, u32 producer)
{
	spare->index = ring->index;
	WRITE_ONCE(spare->shared->consumer, consumer);
	WRITE_ONCE(spare->shared->producer, producer);
	mrc_ring_change_flags(spare, 0, ring->flags);
	mrc_ring_change_flags(ring, 0, MRC_ABI_RING_DEAD);
	swap(*ring, *spare);
}

/* Lets @context map a page that is no ring, until the entry is removed. */
struct rdma_user_mmap_entry *mrc_mmap_offer_page(struct ib_ucontext *context, struct page *page)
{
	struct mrc_ring_memory *memory = kzalloc(sizeof(*memory), GFP_KERNEL_ACCOUNT);
	int err;

	if (!memory)
		return ERR_PTR(-ENOMEM);

	get_page(page);
	memory->page = page;
	err = rdma_user_mmap_entry_insert(context, &memory->entry, PAGE_SIZE);
	if (err) {
		mrc_mmap_free(&memory->entry);
		return ERR_PTR(err);
	}
	return &memory->entry;
}

int mrc_mmap(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry = rdma_user_mmap_entry_get(context, vma);
	unsigned long size = vma->vm_end - vma->vm_start;
	struct mrc_ring_memory *memory;
	int err = 0;

	if (!entry)
		return -EINVAL;
	memory = to_mrc_ring_memory(entry);

	/* Each mapped page gets a reference, so it outlives vfree(). */
	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
	for (unsigned long offset = 0; !err && offset < size; offset += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + offset,
				     memory->page ?: vmalloc_to_page(memory->base + offset));
	rdma_user_mmap_entry_put(entry);
	return err;
}

void mrc_mmap_free(struct rdma_user_mmap_entry *entry)
{
	struct mrc_ring_memory *memory = to_mrc_ring_memory(entry);

	if (memory->page)
		put_page(memory->page);
	vfree(memory->base);
	kfree(memory);
}
