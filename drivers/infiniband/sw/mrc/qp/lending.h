/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_QP_LENDING_H
#define MRC_QP_LENDING_H

#include <linux/list.h>
#include <linux/mm_types.h>

/* The threads of one user, on every device. */
struct mrc_lenders {
	struct list_head node;
	u64 user;		/* see owner.c */
	unsigned int contexts;
	struct page *page;	/* holds a struct mrc_abi_lending, which is never trusted */
	u32 qpn;		/* the QP that asked last; a hint, used without a lock */
};

struct mrc_lenders *mrc_lenders_join(void);
void mrc_lenders_leave(struct mrc_lenders *lenders);
void mrc_lenders_lend(struct mrc_lenders *lenders);

#endif /* MRC_QP_LENDING_H */
