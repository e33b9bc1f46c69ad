/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_VERBS_MEMORY_H
#define MRC_VERBS_MEMORY_H

#include <infiniband/driver.h>

struct ibv_pd *mrc_verbs_alloc_pd(struct ibv_context *context);
int mrc_verbs_dealloc_pd(struct ibv_pd *pd);
struct ibv_mr *mrc_verbs_reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				int access);
int mrc_verbs_dereg_mr(struct verbs_mr *mr);

#endif /* MRC_VERBS_MEMORY_H */
