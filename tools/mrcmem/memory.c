// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The memory that is served: one region, which all QPs share. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "mrcmem.h"

#define NODES "/sys/devices/system/node"

/* In bytes, or 0 if there is no such node. */
static uint64_t total_memory(uint64_t node)
{
	static const char label[] = "MemTotal:";
	char path[PATH_MAX] = "/proc/meminfo", line[256];
	const char *found = NULL;
	FILE *file;

	if (node != ANY_NODE)
		snprintf(path, sizeof(path), NODES "/node%" PRIu64 "/meminfo", node);
	file = fopen(path, "re");
	if (!file)
		return 0;
	while (!found && fgets(line, sizeof(line), file))
		found = strstr(line, label);
	fclose(file);
	return found ? strtoull(found + strlen(label), NULL, 10) * 1024 : 0;
}

/* Pinning more than there is would not fail, but call the OOM killer. */
static int check_size(uint64_t size, uint64_t node)
{
	uint64_t total = total_memory(node);

	if (!total && node != ANY_NODE)
		return fail("this host has no memory on NUMA node %" PRIu64, node);
	if (total && size > total)
		return fail("--size is more than the %s's %" PRIu64 " MiB",
			    node == ANY_NODE ? "host" : "node", total >> 20);
	return 0;
}

static int bind_to_node(void *memory, uint64_t size, uint64_t node)
{
	unsigned long mask[MAX_NODES / LONG_WIDTH] = {};

	mask[node / LONG_WIDTH] = 1UL << node % LONG_WIDTH;
	/* The kernel reads one bit fewer than it is told. */
	if (syscall(SYS_mbind, memory, size, MPOL_BIND, mask, MAX_NODES + 1UL, 0))
		return fail("cannot use NUMA node %" PRIu64 ": %s", node, strerror(errno));
	return 0;
}

int memory_register(struct server *server)
{
	const unsigned int rights = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
				    IBV_ACCESS_REMOTE_READ;
	uint64_t size = server->options.size, node = server->options.node;
	void *memory;

	/* To a kernel without NUMA, all memory is node 0. */
	if (node == 0 && access(NODES, F_OK))
		node = ANY_NODE;
	if (check_size(size, node))
		return -1;

	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return fail("cannot map %" PRIu64 " bytes: %s", size, strerror(errno));
	if (node != ANY_NODE && bind_to_node(memory, size, node))
		return -1;
	/* Only a hint, which a kernel may refuse. */
	madvise(memory, size, MADV_HUGEPAGE);

	/* The sender's addresses start at 0, so they are offsets and reveal none of ours. */
	server->mr = ibv_reg_mr_iova2(server->pd, memory, size, 0, rights);
	if (!server->mr)
		return fail("cannot register %" PRIu64 " bytes: %s%s", size, strerror(errno),
			    errno == ENOMEM ? "; is 'ulimit -l' that high?" : "");
	return 0;
}
