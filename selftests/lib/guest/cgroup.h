/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A cgroup with the rdma and memory controllers, which lasts until the next test. */
#ifndef CGROUP_H
#define CGROUP_H

#include <stdint.h>

void cgroup_join(void);
/* What has been charged to it stays there. */
void cgroup_leave(void);
void cgroup_set(const char *file, const char *text);
int64_t cgroup_memory(void);

#endif /* CGROUP_H */
