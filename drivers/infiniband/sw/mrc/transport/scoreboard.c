// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every change of a slot takes constant time, whatever the window. */
#include <linux/errno.h>
#include <linux/log2.h>
#include <linux/slab.h>

#include "scoreboard.h"

#define MAX_COUNTED_RESENDS	3

/* Gives @board empty tables of @count slots. On failure it has none. */
static int mrc_scoreboard_alloc(struct mrc_scoreboard *board, u32 count, gfp_t gfp)
{
	/* A slot and its link are 16 bytes, so one allocation for both is a power of two. */
	size_t size = sizeof(*board->slots) + sizeof(*board->links);

	/* kvcalloc() may turn to vmalloc(), which a softirq must not. */
	board->slots = gfp == GFP_KERNEL_ACCOUNT ? kvcalloc(count, size, gfp) :
						   kcalloc(count, size, gfp);
	board->arrived = (struct mrc_seq_bits){ kcalloc(count / 64, sizeof(u64), gfp), count - 1 };
	if (!board->slots || !board->arrived.words) {
		mrc_scoreboard_destroy(board);
		return -ENOMEM;
	}

	board->links = (struct mrc_link *)(board->slots + count);
	for (unsigned int state = 0; state < MRC_SLOT_ARRIVED; state++)
		mrc_list_init(&board->lists[state]);
	return 0;
}

int mrc_scoreboard_init(struct mrc_scoreboard *board, u32 window, u32 first_seq)
{
	*board = (struct mrc_scoreboard){ .cack = first_seq - 1, .newest = first_seq - 1 };
	return mrc_scoreboard_alloc(board, roundup_pow_of_two(window), GFP_KERNEL_ACCOUNT);
}

/* Doubles the capacity, or changes nothing if there is no memory. */
void mrc_scoreboard_grow(struct mrc_scoreboard *board, gfp_t gfp)
{
	u32 capacity = mrc_scoreboard_capacity(board);
	struct mrc_scoreboard new = *board;

	if (mrc_scoreboard_alloc(&new, 2 * capacity, gfp))
		return;

	for (u32 seq = board->newest - capacity + 1; seq != board->newest + 1; seq++) {
		*mrc_scoreboard_slot(&new, seq) = *mrc_scoreboard_slot(board, seq);
		if (mrc_seq_test(&board->arrived, seq))
			mrc_seq_set(&new.arrived, seq);
	}
	for (unsigned int state = 0; state < MRC_SLOT_ARRIVED; state++)
		for (u16 i = board->lists[state].first; i != MRC_NO_INDEX; i = board->links[i].next)
			mrc_list_append(&new.lists[state], new.links,
					mrc_scoreboard_seq(board, i) & new.arrived.mask);
	mrc_scoreboard_destroy(board);
	*board = new;
}

void mrc_scoreboard_destroy(struct mrc_scoreboard *board)
{
	kvfree(board->slots);
	kfree(board->arrived.words);
	*board = (struct mrc_scoreboard){};
}

/* A send time that is close to @now and unique, so that it also gives the order. */
u64 mrc_scoreboard_stamp(struct mrc_scoreboard *board, u64 now)
{
	board->last_tick = max(now >> MRC_TICK_SHIFT, board->last_tick + 1);
	return board->last_tick << MRC_TICK_SHIFT;
}

static void mrc_scoreboard_enter_state(struct mrc_scoreboard *board, u32 seq,
				       enum mrc_slot_state state)
{
	struct mrc_slot *slot = mrc_scoreboard_slot(board, seq);

	slot->state = state;
	if (state == MRC_SLOT_ARRIVED) {
		mrc_seq_set(&board->arrived, seq);
		return;
	}
	mrc_list_append(&board->lists[state], board->links, slot - board->slots);
	if (state != MRC_SLOT_LOST)
		board->in_flight += slot->size;
}

/* @seq must not have arrived. */
void mrc_scoreboard_move(struct mrc_scoreboard *board, u32 seq, enum mrc_slot_state state)
{
	struct mrc_slot *slot = mrc_scoreboard_slot(board, seq);

	mrc_list_remove(&board->lists[slot->state], board->links, slot - board->slots);
	if (slot->state != MRC_SLOT_LOST)
		board->in_flight -= slot->size;
	mrc_scoreboard_enter_state(board, seq, state);
}

/* Records the packet after the newest. */
void mrc_scoreboard_sent(struct mrc_scoreboard *board, u16 message, u16 size, u16 ev, u64 now)
{
	u32 seq = ++board->newest;

	*mrc_scoreboard_slot(board, seq) = (struct mrc_slot){
		.sent_tick = mrc_scoreboard_stamp(board, now) >> MRC_TICK_SHIFT,
		.message = message,
		.size = size,
		.ev = ev,
	};
	mrc_seq_test_and_clear(&board->arrived, seq);
	mrc_scoreboard_enter_state(board, seq, MRC_SLOT_SENT);
}

/* Records @count packets that follow the newest in its burst. */
void mrc_scoreboard_sent_in_burst(struct mrc_scoreboard *board, u16 message, u16 size, u16 ev,
				  unsigned int count)
{
	struct mrc_slot sent = { .message = message, .size = size, .ev = ev, .in_burst = true };

	board->in_flight += count * size;
	while (count--) {
		u32 seq = ++board->newest;

		sent.sent_tick = ++board->last_tick;
		*mrc_scoreboard_slot(board, seq) = sent;
		mrc_seq_test_and_clear(&board->arrived, seq);
		mrc_list_append(&board->lists[MRC_SLOT_SENT], board->links,
				seq & board->arrived.mask);
	}
}

/* A packet that has arrived may be resent to trigger an ACK. It stays MRC_SLOT_ARRIVED. */
void mrc_scoreboard_resent(struct mrc_scoreboard *board, u32 seq, u16 ev, u64 now)
{
	struct mrc_slot *slot = mrc_scoreboard_slot(board, seq);

	slot->sent_tick = mrc_scoreboard_stamp(board, now) >> MRC_TICK_SHIFT;
	slot->ev = ev;
	slot->ack_requested = true;
	slot->host_dropped = false;
	if (slot->state == MRC_SLOT_ARRIVED) {
		/* Keep replies to this packet from being used as RTT samples. */
		slot->resends = MAX_COUNTED_RESENDS;
		return;
	}
	if (slot->resends < MAX_COUNTED_RESENDS)
		slot->resends++;
	mrc_scoreboard_move(board, seq, MRC_SLOT_RESENT);
}
