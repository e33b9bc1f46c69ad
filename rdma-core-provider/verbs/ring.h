/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A queue shared with the kernel. mrc-abi.h describes the protocol.
 *
 * The indices live only in the shared page, so that a forked child and its
 * parent see the same queue.
 */
#ifndef MRC_VERBS_RING_H
#define MRC_VERBS_RING_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include <infiniband/verbs.h>
#include <rdma/mrc-abi.h>

struct mrc_ring {
	struct mrc_abi_ring *shared;
	uint32_t entries;
	uint32_t stride;
	uint32_t mapped_size;
	pthread_spinlock_t lock; /* protects the index that user space advances */
	struct mrc_old_ring *old; /* mappings that resizes have replaced */
};

int mrc_ring_map(struct mrc_ring *ring, int cmd_fd, const struct mrc_abi_ring_info *info);
/* Moves to the ring that a resize has returned, if any. Needs the lock. */
int mrc_ring_follow(struct mrc_ring *ring, int cmd_fd, const struct mrc_abi_ring_info *info);
void mrc_ring_unmap(struct mrc_ring *ring);

/* Whether a CQ's ring is empty and alive. Only this and the next call may overlap a resize. */
static inline bool mrc_ring_is_idle(const struct mrc_ring *ring)
{
	const struct mrc_abi_ring *shared = __atomic_load_n(&ring->shared, __ATOMIC_ACQUIRE);

	return __atomic_load_n(&shared->consumer, __ATOMIC_ACQUIRE) ==
		       __atomic_load_n(&shared->producer, __ATOMIC_ACQUIRE) &&
	       !(__atomic_load_n(&shared->flags, __ATOMIC_ACQUIRE) & MRC_ABI_RING_DEAD);
}

/* The free entries. The consumer is read first, so that a race gives too few, not too many. */
static inline uint32_t mrc_ring_room(const struct mrc_ring *ring)
{
	const struct mrc_abi_ring *shared = __atomic_load_n(&ring->shared, __ATOMIC_ACQUIRE);
	uint32_t entries = __atomic_load_n(&ring->entries, __ATOMIC_RELAXED);
	uint32_t consumer = __atomic_load_n(&shared->consumer, __ATOMIC_ACQUIRE);
	uint32_t used = __atomic_load_n(&shared->producer, __ATOMIC_ACQUIRE) - consumer;

	return used < entries ? entries - used : 0;
}

static inline void *mrc_ring_entry(const struct mrc_ring *ring, uint32_t index)
{
	return ring->shared->data + (size_t)(index & (ring->entries - 1)) * ring->stride;
}

static inline uint32_t mrc_ring_producer(const struct mrc_ring *ring)
{
	return __atomic_load_n(&ring->shared->producer, __ATOMIC_ACQUIRE);
}

static inline uint32_t mrc_ring_consumer(const struct mrc_ring *ring)
{
	return __atomic_load_n(&ring->shared->consumer, __ATOMIC_ACQUIRE);
}

static inline bool mrc_ring_dead(const struct mrc_ring *ring)
{
	return __atomic_load_n(&ring->shared->flags, __ATOMIC_ACQUIRE) & MRC_ABI_RING_DEAD;
}

/* Whether entry @index, at or past the producer, may be written. */
static inline bool mrc_ring_has_room(const struct mrc_ring *ring, uint32_t index)
{
	return index - mrc_ring_consumer(ring) < ring->entries;
}

static inline void mrc_ring_consume(struct mrc_ring *ring, uint32_t consumer)
{
	__atomic_store_n(&ring->shared->consumer, consumer, __ATOMIC_RELEASE);
}

/*
 * Publishes @producer, and returns whether the kernel needs a doorbell. The
 * kernel sets the doorbell flag and then rereads the producer index; here the
 * store comes before the load. So at least one side sees the other's write.
 */
static inline bool mrc_ring_produce(struct mrc_ring *ring, uint32_t producer)
{
	struct mrc_abi_ring *shared = ring->shared;
	uint32_t flags;

	__atomic_store_n(&shared->producer, producer, __ATOMIC_SEQ_CST);
	flags = __atomic_load_n(&shared->flags, __ATOMIC_SEQ_CST);
	if (flags & MRC_ABI_RING_DOORBELL)
		return true;
	return (flags & MRC_ABI_RING_BUSY) &&
	       (int32_t)(producer - __atomic_load_n(&shared->help_after, __ATOMIC_RELAXED)) > 0;
}

/* Ends a post that began by taking the lock. Returns whether the kernel needs a doorbell. */
static inline bool mrc_ring_publish_and_unlock(struct mrc_ring *ring, uint32_t producer)
{
	bool doorbell = producer != mrc_ring_producer(ring) && mrc_ring_produce(ring, producer);

	pthread_spin_unlock(&ring->lock);
	return doorbell;
}

static inline void mrc_copy_sges(struct mrc_abi_sge *to, const struct ibv_sge *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		to[i] = (struct mrc_abi_sge){
			.addr = from[i].addr,
			.length = from[i].length,
			.lkey = from[i].lkey,
		};
}

#endif /* MRC_VERBS_RING_H */
