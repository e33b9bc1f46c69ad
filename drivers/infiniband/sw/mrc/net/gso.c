// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The stack or the NIC cuts the skb into packets, and counts their IPv4 IDs up. The iCRC
 * covers the ID, so each packet is sealed with the low half of its PSN as its ID, and the
 * count starts there. A receiver then knows the ID that was meant, even if a NIC left
 * it constant or GRO has dropped it.
 */
#include <linux/irqflags.h>
#include <linux/local_lock.h>
#include <net/ip6_checksum.h>
#include <net/udp.h>

#include "gso.h"
#include "icrc.h"
#include "transport/envelope.h"

/* By the time that a CPU comes round to a page again it is often free, and needs no clearing. */
#define PAGES_PER_CPU	8

struct mrc_gso_pages {
	local_lock_t lock;
	unsigned int turn;
	struct page_frag frags[PAGES_PER_CPU];
};

static DEFINE_PER_CPU(struct mrc_gso_pages, mrc_gso_pages) = { .lock = INIT_LOCAL_LOCK(lock) };

void mrc_gso_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct page_frag *frags = per_cpu_ptr(&mrc_gso_pages, cpu)->frags;

		for (unsigned int i = 0; i < PAGES_PER_CPU; i++)
			if (frags[i].page)
				put_page(frags[i].page);
	}
}

static u8 *mrc_gso_extend_from(struct sk_buff *skb, struct page_frag *frag, unsigned int size,
			       unsigned int *count)
{
	unsigned int last = skb_shinfo(skb)->nr_frags, bytes;
	u8 *start = page_address(frag->page) + frag->offset;

	*count = min(*count, (frag->size - frag->offset) / size);
	bytes = *count * size;
	if (!bytes)
		return NULL;

	if (skb_can_coalesce(skb, last, frag->page, frag->offset)) {
		skb_frag_size_add(&skb_shinfo(skb)->frags[last - 1], bytes);
	} else if (last < MAX_SKB_FRAGS) {
		get_page(frag->page);
		skb_fill_page_desc(skb, last, frag->page, frag->offset, bytes);
	} else {
		return NULL;
	}
	frag->offset += bytes;
	skb_len_add(skb, bytes);
	if (skb->destructor == sock_wfree)
		refcount_add(bytes, &skb->sk->sk_wmem_alloc);
	return start;
}

/*
 * Adds room for up to *@count packets of @size, side by side, and sets *@count to how many.
 * Returns the room, or NULL if @skb can have none. Bottom halves must be off.
 */
u8 *mrc_gso_extend(struct sk_buff *skb, unsigned int size, unsigned int *count)
{
	struct mrc_gso_pages *pages;
	struct page_frag *frag;
	u8 *room = NULL;

	local_lock(&mrc_gso_pages.lock);
	pages = this_cpu_ptr(&mrc_gso_pages);
	frag = &pages->frags[pages->turn];
	if (frag->offset + size > frag->size) {
		pages->turn = (pages->turn + 1) % PAGES_PER_CPU;
		frag = &pages->frags[pages->turn];
	}
	/* A single page, taken when memory was short, would be reused for ever and never fit. */
	if (frag->page && frag->size < size) {
		put_page(frag->page);
		*frag = (struct page_frag){};
	}
	if (skb_page_frag_refill(size, frag, GFP_ATOMIC | __GFP_NOMEMALLOC | __GFP_NOWARN))
		room = mrc_gso_extend_from(skb, frag, size, count);
	local_unlock(&mrc_gso_pages.lock);
	return room;
}

static void mrc_gso_seal_packets(struct sk_buff *skb, unsigned int size, u16 id)
{
	u32 crc = mrc_icrc_begin_segment(skb->data, size);
	bool has_id = skb->protocol == htons(ETH_P_IP);

	for (unsigned int i = 0; i < skb_shinfo(skb)->nr_frags; i++) {
		const skb_frag_t *frag = &skb_shinfo(skb)->frags[i];
		u8 *bth = skb_frag_address(frag), *end = bth + skb_frag_size(frag);

		for (; bth != end; bth += size, id++) {
			if (end - bth < size) {
				size = end - bth;
				crc = mrc_icrc_begin_segment(skb->data, size);
			}
			mrc_icrc_seal_segment(has_id ? crc ^ mrc_icrc_id(id) : crc, bth, size);
		}
	}
}

/* Completes the headers and iCRCs of a burst whose packets, but for the last, have @size bytes. */
void mrc_gso_seal(struct sk_buff *skb, unsigned int size, u32 first_psn)
{
	unsigned int length = skb->len - skb_transport_offset(skb);
	struct udphdr *udp = udp_hdr(skb);

	udp->len = htons(length);
	if (skb->protocol == htons(ETH_P_IP))
		ip_hdr(skb)->id = htons(first_psn);
	mrc_gso_seal_packets(skb, size, first_psn);
	/* A packet on its own keeps MRC's checksum of 0. */
	if (skb->data_len <= size)
		return;

	skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
	skb_shinfo(skb)->gso_size = size;
	skb_shinfo(skb)->gso_segs = DIV_ROUND_UP(skb->data_len, size);
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);
	if (skb->protocol == htons(ETH_P_IP))
		udp->check = ~udp_v4_check(length, ip_hdr(skb)->saddr, ip_hdr(skb)->daddr, 0);
	else
		udp->check = ~udp_v6_check(length, &ipv6_hdr(skb)->saddr, &ipv6_hdr(skb)->daddr, 0);
}
