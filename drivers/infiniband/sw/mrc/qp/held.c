// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * RC programs rely on Writes landing in order, so an RC QP holds early packets
 * until their turn. It keeps copies: those can be charged to the QP's owner, and
 * pin no buffer of the NIC's. The PSN window bounds them.
 */
#include <linux/sched/mm.h>
#include <linux/sizes.h>

#include "held.h"
#include "transport/responder.h"

/* The sender is slowed from here on, and most of all at twice this: a full window. */
#define PRESSURE_FROM	SZ_2M

static struct mrc_held_packet *to_mrc_held_packet(const struct rb_node *node)
{
	return rb_entry_safe(node, struct mrc_held_packet, node);
}

static bool mrc_held_before(struct rb_node *a, const struct rb_node *b)
{
	return mrc_seq_after(to_mrc_held_packet(b)->seq, to_mrc_held_packet(a)->seq);
}

/* Returns false if @memcg has no room for it. */
bool mrc_held_add(struct mrc_held *held, struct mem_cgroup *memcg, const struct mrc_incoming *in,
		  u32 seq)
{
	/* GFP_ATOMIC would be let past the cgroup's limit. */
	const gfp_t gfp = GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN;
	struct mem_cgroup *previous = set_active_memcg(memcg);
	u32 length = in->packet.payload_length;
	/* Apart, since a full payload is a power of two and fills its slab object. */
	struct mrc_held_packet *packet = kmalloc(sizeof(*packet), gfp);
	void *payload = kmalloc(length, gfp);

	set_active_memcg(previous);
	if (!packet || !payload || skb_copy_bits(in->skb, in->payload_offset, payload, length)) {
		kfree(payload);
		kfree(packet);
		return false;
	}

	*packet = (struct mrc_held_packet){
		.address = in->packet.write.address,
		.rkey = in->packet.write.rkey,
		.seq = seq,
		.length = length,
		.payload = payload,
	};
	rb_add(&packet->node, &held->packets, mrc_held_before);
	held->bytes += length;
	return true;
}

/* The one with the lowest sequence number, or NULL. */
struct mrc_held_packet *mrc_held_first(const struct mrc_held *held)
{
	return to_mrc_held_packet(rb_first(&held->packets));
}

void mrc_held_remove(struct mrc_held *held, struct mrc_held_packet *packet)
{
	rb_erase(&packet->node, &held->packets);
	held->bytes -= packet->length;
	kfree(packet->payload);
	kfree(packet);
}

void mrc_held_clear(struct mrc_held *held)
{
	struct mrc_held_packet *packet;

	while ((packet = mrc_held_first(held)))
		mrc_held_remove(held, packet);
}

/* How hard to ask the sender to slow down, from 0 to MRC_MAX_PRESSURE. */
u8 mrc_held_pressure(const struct mrc_held *held)
{
	u32 excess = clamp_t(u32, held->bytes, PRESSURE_FROM, 2 * PRESSURE_FROM) - PRESSURE_FROM;

	return excess * MRC_MAX_PRESSURE / PRESSURE_FROM;
}
