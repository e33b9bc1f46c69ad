/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Address handles, for datagrams. */
#ifndef MRC_QP_AH_H
#define MRC_QP_AH_H

#include "mem/key_table.h"
#include "net/peer.h"

/* What a program's work request finds by an AH's id. It outlives the AH by a grace period. */
struct mrc_ah_entry {
	struct mrc_keyed keyed;
	struct rcu_head rcu;
	struct ib_pd *pd;
	struct mrc_peer peer;
};

struct mrc_ah {
	struct ib_ah ib;
	struct mrc_peer peer;
	struct mrc_ah_entry *entry;	/* NULL if it is a kernel client's */
};

static inline struct mrc_ah *to_mrc_ah(struct ib_ah *ib)
{
	return container_of(ib, struct mrc_ah, ib);
}

#endif /* MRC_QP_AH_H */
