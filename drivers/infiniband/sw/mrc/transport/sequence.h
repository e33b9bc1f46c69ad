/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Packets are numbered by a 32-bit sequence number whose low 24 bits are the
 * PSN, so that ordinary wrapping arithmetic works on them.
 */
#ifndef MRC_TRANSPORT_SEQUENCE_H
#define MRC_TRANSPORT_SEQUENCE_H

#include <linux/bitops.h>
#include <linux/bits.h>
#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/types.h>

#define MRC_PSN_MASK	0xffffffU

/* The signed distance between two 24-bit counters. */
static inline s32 mrc_diff24(u32 a, u32 b)
{
	return sign_extend32(a - b, 23);
}

/* The sequence number with this PSN that is closest to @near. */
static inline u32 mrc_seq_from_psn(u32 psn, u32 near)
{
	return near + mrc_diff24(psn, near);
}

static inline bool mrc_seq_after(u32 a, u32 b)
{
	return (s32)(a - b) > 0;
}

static inline u32 mrc_seq_max(u32 a, u32 b)
{
	return mrc_seq_after(a, b) ? a : b;
}

static inline u32 mrc_seq_min(u32 a, u32 b)
{
	return mrc_seq_after(a, b) ? b : a;
}

/* Whether @after < @seq <= @last. */
static inline bool mrc_seq_within(u32 seq, u32 after, u32 last)
{
	return seq - after - 1 < last - after;
}

/* A bit for each sequence number in a window that slides. */
struct mrc_seq_bits {
	u64 *words;
	u32 mask;	/* bits - 1; there are 128 or more, a power of two */
};

static inline u64 *mrc_seq_word(const struct mrc_seq_bits *bits, u32 seq)
{
	return &bits->words[(seq & bits->mask) / 64];
}

static inline bool mrc_seq_test(const struct mrc_seq_bits *bits, u32 seq)
{
	return *mrc_seq_word(bits, seq) & BIT_ULL(seq % 64);
}

static inline void mrc_seq_set(struct mrc_seq_bits *bits, u32 seq)
{
	*mrc_seq_word(bits, seq) |= BIT_ULL(seq % 64);
}

static inline bool mrc_seq_test_and_clear(struct mrc_seq_bits *bits, u32 seq)
{
	bool was_set = mrc_seq_test(bits, seq);

	*mrc_seq_word(bits, seq) &= ~BIT_ULL(seq % 64);
	return was_set;
}

/* The 64 bits from @base on, with @base in bit 0. */
static inline u64 mrc_seq_read64(const struct mrc_seq_bits *bits, u32 base)
{
	unsigned int shift = base % 64;
	u64 low = *mrc_seq_word(bits, base) >> shift;

	return shift ? low | *mrc_seq_word(bits, base + 64) << (64 - shift) : low;
}

/* Of the 64 sequence numbers from @base on, those that do not pass @last. */
static inline u64 mrc_seq_mask64(u32 base, u32 last)
{
	if (mrc_seq_after(base, last))
		return 0;
	return last - base >= 63 ? U64_MAX : BIT_ULL(last - base + 1) - 1;
}

#endif /* MRC_TRANSPORT_SEQUENCE_H */
