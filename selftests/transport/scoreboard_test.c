// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A scoreboard that grows with the window. */
#include "rig.h"

#define SMALL MRC_PSNS_PER_MPR

static struct mrc_scoreboard board;

/* All that a scoreboard knows, by sequence number and not by slot. */
struct contents {
	u32 lists[MRC_SLOT_ARRIVED][SMALL];
	struct mrc_slot slots[SMALL];
	u32 arrived[SMALL];
	u32 in_flight;
};

static void describe(struct contents *contents)
{
	memset(contents, 0, sizeof(*contents));
	for (unsigned int state = 0; state < MRC_SLOT_ARRIVED; state++) {
		u16 previous = MRC_NO_INDEX, count = 0;

		for (u16 i = board.lists[state].first; i != MRC_NO_INDEX; i = board.links[i].next) {
			ASSERT(count < SMALL && board.links[i].prev == previous);
			contents->lists[state][count++] = mrc_scoreboard_seq(&board, i);
			previous = i;
		}
		ASSERT(count && board.lists[state].last == previous);
	}
	for (u32 age = 0; age < SMALL; age++) {
		contents->slots[age] = *mrc_scoreboard_slot(&board, board.newest - age);
		contents->arrived[age] = mrc_seq_test(&board.arrived, board.newest - age);
	}
	contents->in_flight = board.in_flight;
}

static const struct growth {
	const char *name;
	u32 first_seq;
	u8 failures;
} growths[] = {
	{ "from the first slot", 0, 0 },
	{ "from the middle of the old ring", 77, 0 },
	{ "across the end of the new ring", 200, 0 },
	{ "across a wrap of sequence numbers", -50, 0 },
	{ "with no memory for the slots", 77, BIT(0) },
	{ "with no memory for the bitmap", 77, BIT(1) },
};

static void growth_keeps_every_slot_and_the_order_of_every_list(const struct growth *row)
{
	struct contents before, after;

	ASSERT_EQ(mrc_scoreboard_init(&board, SMALL, row->first_seq), 0);
	for (u32 i = 0; i < SMALL; i++)
		mrc_scoreboard_sent(&board, i, 100 + i, i % 7, SECOND + i * US);
	/* A stride that is coprime with the size leaves each list out of sequence. */
	for (u32 i = 0; i < SMALL - 10; i++)
		mrc_scoreboard_move(&board, row->first_seq + i * 37 % SMALL, i % 4);

	describe(&before);
	shim_nowait_failures = row->failures;
	mrc_scoreboard_grow(&board, GFP_NOWAIT);
	describe(&after);
	ASSERT_BYTES(&after, &before, sizeof(before));
	ASSERT_EQ(mrc_scoreboard_capacity(&board), row->failures ? SMALL : 2 * SMALL);
	ASSERT(!mrc_scoreboard_remembers(&board, row->first_seq - 1));
}
KTAP_TABLE(growth_keeps_every_slot_and_the_order_of_every_list, growths)

static void start(u8 mpr)
{
	rig.config.grows = true;
	rig.config.mpr = mpr;
	rig_start();
	rig.requester.cc.window = rig.requester.cc.window_limit;
	ASSERT_EQ(mrc_scoreboard_capacity(&rig.requester.board), SMALL);
}

KTAP_TEST(it_grows_only_when_full_and_no_further_than_the_window_needs)
{
	start(4);
	rig_post((SMALL - 1) * MTU);
	ASSERT_EQ(rig_send(), SMALL - 1);
	ASSERT_EQ(mrc_scoreboard_capacity(&rig.requester.board), SMALL);
	rig_post(1000 * MTU);
	ASSERT_EQ(rig_send(), 3 * SMALL + 1);
	ASSERT_EQ(mrc_scoreboard_capacity(&rig.requester.board), 4 * SMALL);
}

KTAP_TEST(without_memory_the_requester_asks_for_an_ack_and_later_tries_again)
{
	start(2);
	shim_nowait_failures = 1;
	rig_post(1000 * MTU);
	ASSERT_EQ(rig_send(), SMALL);
	ASSERT(rig.sent[SMALL - 1].packet.ack_request);

	rig.now += RTT;
	rig_receive(sack_of(SMALL - 1, SMALL - 1, 0));
	ASSERT_EQ(rig_send(), 2 * SMALL);
}

int main(int argc, char **argv)
{
	return ktap_main(argc, argv);
}
