/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_QP_HELD_H
#define MRC_QP_HELD_H

#include "net/receive.h"

/* Early packets of an RC QP, in order of sequence number. */
struct mrc_held {
	struct rb_root packets;
	u32 bytes;		/* of payload */
	bool is_kernel;
	struct mem_cgroup *memcg;
	struct work_struct reclaim;
};

struct mrc_held_packet {
	struct rb_node node;
	struct mrc_packet header;
	u32 seq;
	void *payload;
};

void mrc_held_init(struct mrc_held *held);
void mrc_held_start(struct mrc_held *held, bool is_kernel);
void mrc_held_stop(struct mrc_held *held);
bool mrc_held_add(struct mrc_held *held, const struct mrc_incoming *in, u32 seq);
struct mrc_held_packet *mrc_held_first(const struct mrc_held *held);
void mrc_held_remove(struct mrc_held *held, struct mrc_held_packet *packet);
void mrc_held_clear(struct mrc_held *held);
u8 mrc_held_pressure(const struct mrc_held *held, u32 window_bytes);

#endif /* MRC_QP_HELD_H */
