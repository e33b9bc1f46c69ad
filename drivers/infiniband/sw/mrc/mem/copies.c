// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "copies.h"

/* A shorter copy costs less than putting it off. */
#define PUT_OFF_FROM	256

/* Fills @length bytes of @to from @from or, if that is NULL, only moves past them. */
static void mrc_sink_fill(struct mrc_sink *to, struct mrc_span *from, u32 length)
{
	while (length) {
		u32 part = min_t(u32, length, to->left);

		if (from)
			mrc_span_read(from, to->next, part);
		length -= part;
		to->next += part;
		to->left -= part;
		if (!to->left) {
			to->next += to->gap;
			to->left = to->length;
		}
	}
}

static bool mrc_sink_copy(struct mrc_sink *to, struct mrc_span from, u32 length)
{
	bool valid;

	mrc_span_lock(&from);
	valid = mrc_span_is_valid(&from);
	if (valid)
		mrc_sink_fill(to, &from, length);
	mrc_span_unlock(&from);
	return valid;
}

/*
 * Moves @to past the bytes. They are copied now, or else by mrc_copies_run(). @copies may be
 * NULL. Returns false if the region has just become invalid; the packets must not be sent then.
 */
bool mrc_copies_add(struct mrc_copies *copies, struct mrc_span from, struct mrc_sink *to,
		    u32 length)
{
	/* A DMA region's key stays valid when its pages are freed, so a late copy is not safe. */
	if (!copies || copies->count == MRC_MAX_COPIES || length < PUT_OFF_FROM ||
	    from.mr->type == MRC_MR_DMA)
		return mrc_sink_copy(to, from, length);

	copies->list[copies->count].from = from;
	copies->list[copies->count].to = *to;
	copies->list[copies->count++].length = length;
	mrc_sink_fill(to, NULL, length);
	return true;
}

/* Must be in the RCU section in which the regions were found. Returns as mrc_copies_add(). */
bool mrc_copies_run(struct mrc_copies *copies)
{
	for (unsigned int i = 0; i < copies->count && !copies->failed; i++)
		copies->failed = !mrc_sink_copy(&copies->list[i].to, copies->list[i].from,
						copies->list[i].length);
	return !copies->failed;
}
