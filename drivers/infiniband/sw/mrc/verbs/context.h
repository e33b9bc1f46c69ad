/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* User contexts, protection domains, and the driver data of uverbs commands. */
#ifndef MRC_VERBS_CONTEXT_H
#define MRC_VERBS_CONTEXT_H

#include <rdma/uverbs_ioctl.h>

struct mrc_context {
	struct ib_ucontext ib;
};

struct mrc_pd {
	struct ib_pd ib;
};

static inline struct ib_ucontext *mrc_udata_context(struct ib_udata *udata)
{
	return &rdma_udata_to_drv_context(udata, struct mrc_context, ib)->ib;
}

int mrc_udata_read(struct ib_udata *udata, void *command, size_t size);
int mrc_udata_respond(struct ib_udata *udata, const void *response, size_t size);

int mrc_alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata);
void mrc_forget_ucontext(struct ib_ucontext *context);
int mrc_alloc_pd(struct ib_pd *pd, struct ib_udata *udata);
int mrc_dealloc_pd(struct ib_pd *pd, struct ib_udata *udata);

#endif /* MRC_VERBS_CONTEXT_H */
