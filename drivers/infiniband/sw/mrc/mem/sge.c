// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sge.h"

/* Takes the part of @range that lies in its first SGE. Returns false if nothing is left. */
static bool mrc_sge_range_next(struct mrc_sge_range *range, struct mrc_abi_sge *part)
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

/* Copies as mrc_copies_add() does. */
bool mrc_sges_gather(struct mrc_sge_range range, struct ib_pd *pd, struct mrc_sink to,
		     struct mrc_copies *copies)
{
	struct mrc_abi_sge part;
	struct mrc_span span;

	while (mrc_sge_range_next(&range, &part)) {
		if (!mrc_mr_access(&span, pd, part.lkey, part.addr, part.length, 0) ||
		    !mrc_copies_add(copies, span, &to, part.length))
			return false;
	}
	return true;
}

bool mrc_sges_scatter(struct mrc_sge_range range, struct ib_pd *pd, struct mrc_payload payload)
{
	struct mrc_abi_sge part;
	struct mrc_span span;

	while (mrc_sge_range_next(&range, &part)) {
		if (!mrc_mr_access(&span, pd, part.lkey, part.addr, part.length,
				   IB_ACCESS_LOCAL_WRITE) ||
		    mrc_span_fill(span, payload, part.length))
			return false;
		payload.offset += part.length;
	}
	return true;
}
