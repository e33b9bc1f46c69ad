/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_MEM_SGE_H
#define MRC_MEM_SGE_H

#include <linux/minmax.h>
#include <uapi/rdma/mrc-abi.h>

/* @length bytes of a scatter list, from @offset on. The list must hold all of them. */
struct mrc_sge_range {
	const struct mrc_abi_sge *sge;
	u32 offset;
	u32 length;
};

/* Takes the part of @range that lies in its first SGE. Returns false if nothing is left. */
static inline bool mrc_sge_range_next(struct mrc_sge_range *range, struct mrc_abi_sge *part)
{
	if (!range->length)
		return false;
	while (range->offset >= range->sge->length)
		range->offset -= range->sge++->length;

	*part = (struct mrc_abi_sge){
		.addr = range->sge->addr + range->offset,
		.length = min(range->length, range->sge->length - range->offset),
		.lkey = range->sge->lkey,
	};
	range->offset += part->length;
	range->length -= part->length;
	return true;
}

#endif /* MRC_MEM_SGE_H */
