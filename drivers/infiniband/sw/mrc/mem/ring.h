/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A queue shared with user space, which can change any byte of it at any time.
 * The kernel keeps its own index and flags here and only ever copies them out.
 * The ring's owner serialises the calls.
 */
#ifndef MRC_MEM_RING_H
#define MRC_MEM_RING_H

#include <rdma/ib_verbs.h>
#include <uapi/rdma/mrc-abi.h>

struct mrc_ring {
	struct mrc_abi_ring *shared;
	struct rdma_user_mmap_entry *mapping;
	u32 entries;
	u32 stride;
	u32 index;	/* the consumer's in a work queue, the producer's in a CQ */
	u32 flags;
};

int mrc_ring_init(struct mrc_ring *ring, struct ib_ucontext *context, u32 least_entries,
		  u32 stride, struct mrc_abi_ring_info *info);
void mrc_ring_destroy(struct mrc_ring *ring);
void mrc_ring_copy(struct mrc_ring *to, const struct mrc_ring *from, u32 first, u32 end);
void mrc_ring_replace(struct mrc_ring *ring, struct mrc_ring *spare, u32 consumer, u32 producer);
struct rdma_user_mmap_entry *mrc_mmap_offer_page(struct ib_ucontext *context, struct page *page);
int mrc_mmap(struct ib_ucontext *context, struct vm_area_struct *vma);
void mrc_mmap_free(struct rdma_user_mmap_entry *entry);

static inline void *mrc_ring_entry(const struct mrc_ring *ring, u32 index)
{
	return ring->shared->data + (size_t)(index & (ring->entries - 1)) * ring->stride;
}

/* The entries that user space has posted and the kernel has not freed. */
static inline u32 mrc_ring_posted(const struct mrc_ring *ring)
{
	/* Pairs with the provider's release, which follows its writes to the entries. */
	return min(smp_load_acquire(&ring->shared->producer) - ring->index, ring->entries);
}

static inline void mrc_ring_consume(struct mrc_ring *ring, u32 count)
{
	WRITE_ONCE(ring->index, ring->index + count);
	/* The provider may overwrite the entries as soon as it sees this. */
	smp_store_release(&ring->shared->consumer, ring->index);
}

/* For a kernel client, which posts as user space does. Returns NULL if the ring is full. */
static inline void *mrc_ring_next_free(const struct mrc_ring *ring)
{
	u32 producer = ring->shared->producer;

	/* Pairs with mrc_ring_consume(). */
	if (producer - smp_load_acquire(&ring->shared->consumer) >= ring->entries)
		return NULL;
	return mrc_ring_entry(ring, producer);
}

static inline void mrc_ring_produce(struct mrc_ring *ring)
{
	/* Pairs with mrc_ring_posted(). */
	smp_store_release(&ring->shared->producer, ring->shared->producer + 1);
}

static inline void mrc_ring_change_flags(struct mrc_ring *ring, u32 clear, u32 set)
{
	u32 flags = (ring->flags & ~clear) | set;

	if (flags == ring->flags)
		return;
	ring->flags = flags;
	/* Whoever sees that a CQ is dead must also see its last entries. */
	smp_store_release(&ring->shared->flags, flags);
}

/* After this, user space rings the doorbell for any entry that mrc_ring_posted() misses. */
static inline void mrc_ring_request_doorbell(struct mrc_ring *ring)
{
	mrc_ring_change_flags(ring, MRC_ABI_RING_BUSY, MRC_ABI_RING_DOORBELL);
	/* Pairs with the provider's barrier between its index and the flags. */
	smp_mb();
}

/* Asks for a doorbell only when more than @posted entries are in the ring. */
static inline void mrc_ring_request_help(struct mrc_ring *ring, u32 posted)
{
	WRITE_ONCE(ring->shared->help_after, ring->index + posted);
	mrc_ring_change_flags(ring, MRC_ABI_RING_DOORBELL, MRC_ABI_RING_BUSY);
}

static inline void mrc_ring_decline_doorbell(struct mrc_ring *ring)
{
	mrc_ring_change_flags(ring, MRC_ABI_RING_DOORBELL | MRC_ABI_RING_BUSY, 0);
}

#endif /* MRC_MEM_RING_H */
