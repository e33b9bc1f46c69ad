// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ring.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Stays mapped for threads that are polling it. Rings only double, so these add up to little. */
struct mrc_old_ring {
	struct mrc_old_ring *next;
	void *shared;
	uint32_t mapped_size;
};

static int map(struct mrc_ring *ring, int cmd_fd, const struct mrc_abi_ring_info *info)
{
	struct mrc_abi_ring *shared = mmap(NULL, info->mmap_size, PROT_READ | PROT_WRITE,
					   MAP_SHARED, cmd_fd, (off_t)info->mmap_offset);

	if (shared == MAP_FAILED)
		return errno;

	__atomic_store_n(&ring->entries, info->entries, __ATOMIC_RELAXED);
	ring->stride = info->stride;
	ring->mapped_size = info->mmap_size;
	__atomic_store_n(&ring->shared, shared, __ATOMIC_RELEASE);
	return 0;
}

int mrc_ring_map(struct mrc_ring *ring, int cmd_fd, const struct mrc_abi_ring_info *info)
{
	int err = map(ring, cmd_fd, info);

	if (!err)
		pthread_spin_init(&ring->lock, PTHREAD_PROCESS_PRIVATE);
	ring->old = NULL;
	return err;
}

/* If this fails the old ring stays, and every later call finds it dead. */
int mrc_ring_follow(struct mrc_ring *ring, int cmd_fd, const struct mrc_abi_ring_info *info)
{
	struct mrc_old_ring *old;
	int err;

	if (!info->entries)
		return 0;

	old = malloc(sizeof(*old));
	if (!old)
		return ENOMEM;
	*old = (struct mrc_old_ring){ ring->old, ring->shared, ring->mapped_size };
	err = map(ring, cmd_fd, info);
	if (err)
		free(old);
	else
		ring->old = old;
	return err;
}

void mrc_ring_unmap(struct mrc_ring *ring)
{
	while (ring->old) {
		struct mrc_old_ring *old = ring->old;

		ring->old = old->next;
		munmap(old->shared, old->mapped_size);
		free(old);
	}
	pthread_spin_destroy(&ring->lock);
	munmap(ring->shared, ring->mapped_size);
}
