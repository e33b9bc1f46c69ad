// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * RC programs rely on messages landing in order, so an RC QP holds early packets
 * until their turn. It keeps copies: those can be charged to the QP's owner, and
 * pin no buffer of the NIC's. The PSN window bounds them.
 */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>

#include "held.h"
#include "transport/responder.h"

/* Pressure starts at half of the PSN window, or this if more, and is greatest at twice that. */
#define PRESSURE_FROM	SZ_2M
/* No cgroup bounds what a kernel client's QP holds. */
#define KERNEL_LIMIT	(2 * PRESSURE_FROM)
#define RECLAIM_BYTES	SZ_512K

static struct mrc_held_packet *to_mrc_held_packet(const struct rb_node *node)
{
	return rb_entry_safe(node, struct mrc_held_packet, node);
}

static bool mrc_held_before(struct rb_node *a, const struct rb_node *b)
{
	return mrc_seq_after(to_mrc_held_packet(b)->seq, to_mrc_held_packet(a)->seq);
}

/*
 * A cgroup that reads files is normally at its limit, full of page cache, and a softirq
 * cannot reclaim that. An allocation that may sleep does, and freeing it leaves room.
 */
static void mrc_held_reclaim(struct work_struct *work)
{
	struct mrc_held *held = container_of(work, struct mrc_held, reclaim);
	struct mem_cgroup *previous = set_active_memcg(held->memcg);

	kvfree(kvmalloc(RECLAIM_BYTES, GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN));
	set_active_memcg(previous);
}

void mrc_held_init(struct mrc_held *held)
{
	INIT_WORK(&held->reclaim, mrc_held_reclaim);
}

/* From now on packets are charged to the calling task's cgroup, or for a kernel client to none. */
void mrc_held_start(struct mrc_held *held, bool is_kernel)
{
	held->is_kernel = is_kernel;
	held->memcg = is_kernel ? NULL : get_mem_cgroup_from_mm(current->mm);
}

/* No packet is held, or can be added. It need not have been started. */
void mrc_held_stop(struct mrc_held *held)
{
	cancel_work_sync(&held->reclaim);
	mem_cgroup_put(held->memcg);
	held->memcg = NULL;
}

static bool mrc_held_copy(struct mrc_held *held, const struct mrc_incoming *in, u32 seq)
{
	/* GFP_ATOMIC would be let past the cgroup's limit. */
	const gfp_t gfp = GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN;
	struct mem_cgroup *previous = set_active_memcg(held->memcg);
	u32 length = in->packet.payload_length;
	/* Two allocations, so that a full payload, a power of two, fills its slab object. */
	struct mrc_held_packet *packet = kmalloc(sizeof(*packet), gfp);
	void *payload = kmalloc(length, gfp);

	set_active_memcg(previous);
	if (!packet || !payload || mrc_payload_read(&in->payload, payload, length)) {
		kfree(payload);
		kfree(packet);
		queue_work(system_dfl_wq, &held->reclaim);
		return false;
	}

	*packet = (struct mrc_held_packet){
		.header = in->packet,
		.seq = seq,
		.payload = payload,
	};
	rb_add(&packet->node, &held->packets, mrc_held_before);
	held->bytes += length;
	return true;
}

/* Returns false if there is no room for it. */
bool mrc_held_add(struct mrc_held *held, const struct mrc_incoming *in, u32 seq)
{
	return !(held->is_kernel && held->bytes >= KERNEL_LIMIT) && mrc_held_copy(held, in, seq);
}

/* The one with the lowest sequence number, or NULL. */
struct mrc_held_packet *mrc_held_first(const struct mrc_held *held)
{
	return to_mrc_held_packet(rb_first(&held->packets));
}

void mrc_held_remove(struct mrc_held *held, struct mrc_held_packet *packet)
{
	rb_erase(&packet->node, &held->packets);
	held->bytes -= packet->header.payload_length;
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
u8 mrc_held_pressure(const struct mrc_held *held, u32 window_bytes)
{
	u32 from = held->is_kernel ? PRESSURE_FROM : max_t(u32, window_bytes / 2, PRESSURE_FROM);

	if (held->bytes <= from)
		return 0;
	return min(held->bytes - from, from) * MRC_MAX_PRESSURE / from;
}
