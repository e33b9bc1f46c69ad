/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Copies to and from scatter lists, checking the key and bounds of each part. Needs RCU. */
#ifndef MRC_MEM_SGE_H
#define MRC_MEM_SGE_H

#include <uapi/rdma/mrc-abi.h>

#include "copies.h"

/* @length bytes of a scatter list, from @offset on. The list must hold all of them. */
struct mrc_sge_range {
	const struct mrc_abi_sge *sge;
	u32 offset;
	u32 length;
};

bool mrc_sges_gather(struct mrc_sge_range range, struct ib_pd *pd, struct mrc_sink to,
		     struct mrc_copies *copies);
bool mrc_sges_scatter(struct mrc_sge_range range, struct ib_pd *pd, struct mrc_payload payload);

#endif /* MRC_MEM_SGE_H */
