/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The state of each packet that has been sent and is above cack. */
#ifndef MRC_TRANSPORT_SCOREBOARD_H
#define MRC_TRANSPORT_SCOREBOARD_H

#include "index_list.h"
#include "sequence.h"

/* Slots keep 32 bits of time in these units, enough for 68 s. */
#define MRC_TICK_SHIFT	4

enum mrc_slot_state {
	MRC_SLOT_SENT,
	MRC_SLOT_RESENT,
	MRC_SLOT_LOST,		/* waiting to be resent */
	MRC_SLOT_ARRIVED,
};

struct mrc_slot {
	u32 sent_tick;
	u16 message;
	u16 ev;
	u16 size;
	u8 nacks;
	u8 state:2;
	u8 resends:2;		/* stops at 3 */
	u8 ack_requested:1;	/* its latest copy requested an ACK */
	u8 loss_inferred:1;	/* its latest loss was inferred, not reported by a NACK */
	u8 host_dropped:1;	/* the host's own queue dropped its latest copy */
	u8 in_burst:1;		/* it was first sent in a burst, and did not lead it */
};

struct mrc_scoreboard {
	struct mrc_slot *slots;
	struct mrc_link *links;
	/* The slots in each state but ARRIVED, in the order they entered it. */
	struct mrc_list lists[MRC_SLOT_ARRIVED];
	struct mrc_seq_bits arrived;
	u32 cack;		/* everything up to here has arrived */
	u32 newest;		/* the last packet sent */
	u32 in_flight;		/* bytes SENT or RESENT */
	u64 last_tick;
};

int mrc_scoreboard_init(struct mrc_scoreboard *board, u32 window, u32 first_seq);
void mrc_scoreboard_grow(struct mrc_scoreboard *board, gfp_t gfp);
void mrc_scoreboard_destroy(struct mrc_scoreboard *board);
u64 mrc_scoreboard_stamp(struct mrc_scoreboard *board, u64 now);
void mrc_scoreboard_sent(struct mrc_scoreboard *board, u16 message, u16 size, u16 ev, u64 now);
void mrc_scoreboard_sent_in_burst(struct mrc_scoreboard *board, u16 message, u16 size, u16 ev,
				  unsigned int count);
void mrc_scoreboard_resent(struct mrc_scoreboard *board, u32 seq, u16 ev, u64 now);
void mrc_scoreboard_move(struct mrc_scoreboard *board, u32 seq, enum mrc_slot_state state);

/* How many packets above cack it can track. */
static inline u32 mrc_scoreboard_capacity(const struct mrc_scoreboard *board)
{
	return board->arrived.mask + 1;
}

static inline struct mrc_slot *mrc_scoreboard_slot(const struct mrc_scoreboard *board, u32 seq)
{
	return &board->slots[seq & board->arrived.mask];
}

/* The sequence number that last used the slot at @index. */
static inline u32 mrc_scoreboard_seq(const struct mrc_scoreboard *board, u16 index)
{
	return board->newest - ((board->newest - index) & board->arrived.mask);
}

/* Whether the slot still describes @seq. It does after arrival too, until it is reused. */
static inline bool mrc_scoreboard_remembers(const struct mrc_scoreboard *board, u32 seq)
{
	return board->newest - seq <= board->arrived.mask && mrc_scoreboard_slot(board, seq)->size;
}

static inline u64 mrc_scoreboard_sent_at(const struct mrc_scoreboard *board,
					 const struct mrc_slot *slot)
{
	return (board->last_tick - (u32)(board->last_tick - slot->sent_tick)) << MRC_TICK_SHIFT;
}

#endif /* MRC_TRANSPORT_SCOREBOARD_H */
