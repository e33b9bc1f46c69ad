// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ring.h"

#include <errno.h>
#include <sys/mman.h>

int mrc_ring_map(struct mrc_ring *ring, int cmd_fd, const struct mrc_abi_ring_info *info)
{
	void *shared = mmap(NULL, info->mmap_size, PROT_READ | PROT_WRITE, MAP_SHARED, cmd_fd,
			    (off_t)info->mmap_offset);

	if (shared == MAP_FAILED)
		return errno;

	ring->shared = shared;
	ring->entries = info->entries;
	ring->stride = info->stride;
	ring->mapped_size = info->mmap_size;
	pthread_spin_init(&ring->lock, PTHREAD_PROCESS_PRIVATE);
	return 0;
}

void mrc_ring_unmap(struct mrc_ring *ring)
{
	pthread_spin_destroy(&ring->lock);
	munmap(ring->shared, ring->mapped_size);
}
