// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Where crc32_le() is table-driven, the CPU's carry-less multiply is reached
 * through the crypto API.
 */
#include <crypto/hash.h>
#include <linux/crc32.h>
#include <linux/unaligned.h>

#include "compat/compat.h"
#include "icrc.h"
#include "transport/envelope.h"

/* Below this, saving the vector registers costs more than they gain. */
#define ACCELERATE_FROM	256
/* What the CRC register holds after a message and its own correct CRC. */
#define CRC32_RESIDUE	0xdebb20e3

/* The CRC library is quickest on bytes that are aligned so. */
#define LIBRARY_ALIGNMENT	16

static struct crypto_shash *accelerated;
/* mrc_icrc_of_ipv4_id() for each value of the ID's low and high bytes. */
static u32 of_id_byte[2][256] __read_mostly;

int mrc_icrc_init(void)
{
	for (unsigned int byte = 0; byte < 256; byte++) {
		of_id_byte[0][byte] = mrc_icrc_of_ipv4_id(byte);
		of_id_byte[1][byte] = mrc_icrc_of_ipv4_id(byte << 8);
	}
	if (COMPAT_CRC32_IS_FAST)
		return 0;
	accelerated = crypto_alloc_shash("crc32", 0, 0);
	if (IS_ERR(accelerated))
		return PTR_ERR(accelerated);
	if (crypto_shash_descsize(accelerated) == sizeof(u32) &&
	    crypto_shash_statesize(accelerated) == sizeof(u32))
		return 0;
	crypto_free_shash(accelerated);
	return -EOPNOTSUPP;
}

void mrc_icrc_exit(void)
{
	crypto_free_shash(accelerated);
}

static u32 mrc_icrc_update_shash(u32 crc, const u8 *data, unsigned int length)
{
	/* SHASH_DESC_ON_STACK() would clear room for the largest hash there is. */
	u8 room[sizeof(struct shash_desc) + sizeof(crc)] __aligned(__alignof__(struct shash_desc));
	struct shash_desc *desc = (struct shash_desc *)room;
	u8 result[sizeof(crc)];

	desc->tfm = accelerated;
	if (crypto_shash_import(desc, &crc) || crypto_shash_finup(desc, data, length, result))
		return crc32_le(crc, data, length);
	return get_unaligned_le32(result);
}

static u32 mrc_icrc_update(u32 crc, const u8 *data, unsigned int length)
{
	if (COMPAT_CRC32_IS_FAST || length < ACCELERATE_FROM)
		return crc32_le(crc, data, length);
	return mrc_icrc_update_shash(crc, data, length);
}

static u32 mrc_icrc_update_skb(u32 crc, struct sk_buff *skb, unsigned int from, unsigned int to)
{
	unsigned int done = 0, length;
	struct skb_seq_state state;
	const u8 *data;

	if (to <= skb_headlen(skb))
		return mrc_icrc_update(crc, skb->data + from, to - from);

	skb_prepare_seq_read(skb, from, to, &state);
	while ((length = skb_seq_read(done, &data, &state))) {
		length = min(length, to - from - done);
		crc = mrc_icrc_update(crc, data, length);
		done += length;
	}
	return crc;
}

/* Fills the last four bytes of a linear skb. @inner is where its inner IP header starts. */
void mrc_icrc_seal(struct sk_buff *skb, unsigned int inner)
{
	unsigned int end = skb->len - MRC_ICRC_SIZE;
	unsigned int begun = min(end, inner + MRC_IPV6_SIZE + MRC_UDP_SIZE + MRC_BTH_SIZE);
	u32 crc = mrc_icrc_begin(skb->data + inner, begun - inner);

	put_unaligned_le32(~mrc_icrc_update(crc, skb->data + begun, end - begun), skb->data + end);
}

/* @headers holds the first @headers_end bytes of @skb: the ones that were parsed. */
bool mrc_icrc_verify(struct sk_buff *skb, const u8 *headers, unsigned int inner,
		     unsigned int headers_end)
{
	u32 crc = mrc_icrc_begin(headers + inner, headers_end - inner);

	return mrc_icrc_update_skb(crc, skb, headers_end, skb->len) == CRC32_RESIDUE;
}

/* What an IPv4 ID of @id changes in the result of mrc_icrc_begin_segment(). */
u32 mrc_icrc_id(u16 id)
{
	return of_id_byte[0][id & 0xff] ^ of_id_byte[1][id >> 8];
}

/* Fills the last four of @size bytes at @bth. @crc has covered the IP and UDP headers. */
void mrc_icrc_seal_segment(u32 crc, u8 *bth, unsigned int size)
{
	size -= MRC_ICRC_SIZE;
	bth[MRC_BTH_VARIANT] = U8_MAX;
	put_unaligned_le32(~mrc_icrc_update(crc, bth, size), bth + size);
	bth[MRC_BTH_VARIANT] = 0;
}

/* The packet has @size bytes, a BTH at least, at @offset in @skb; and at @bth if that is set. */
bool mrc_icrc_verify_segment(u32 crc, struct sk_buff *skb, unsigned int offset, const u8 *bth,
			     unsigned int size)
{
	u8 head[2 * LIBRARY_ALIGNMENT] __uninitialized;
	unsigned int taken = sizeof(u64);

	if (!bth) {
		if (skb_copy_bits(skb, offset, head, taken))
			return false;
	} else if (size < ACCELERATE_FROM) {
		memcpy(head, bth, taken);
	} else {
		memcpy(head, bth, sizeof(head));
		taken += -(uintptr_t)(bth + taken) % LIBRARY_ALIGNMENT;
	}
	head[MRC_BTH_VARIANT] = U8_MAX;
	crc = crc32_le(crc, head, taken);
	crc = bth ? mrc_icrc_update(crc, bth + taken, size - taken) :
		    mrc_icrc_update_skb(crc, skb, offset + taken, offset + size);
	return crc == CRC32_RESIDUE;
}
