// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Requesters that share a window, on a host whose CPUs are slow to take their turns. */
#include "burst.h"
#include "rig.h"

#define OTHERS 16
#define START_PACKETS 64

static struct mrc_requester *const requester = &rig.requester;
static struct mrc_requester others[OTHERS];
static struct mrc_share share;

/* The test decides when a member gets a CPU. */
static void stay_asleep(struct mrc_requester *member)
{
	(void)member;
}

static void start(u32 hinted_flows)
{
	mrc_share_init(&share, stay_asleep);
	share.connections = OTHERS + 1;
	rig.config.share = &share;
	rig.config.rc = true;
	rig.config.mpr = MRC_MAX_MPR;
	rig.config.cc.ops = &mrc_cc_nscc;
	rig.config.cc.concurrent_flows = hinted_flows;
	rig_start();
	for (unsigned int i = 0; i < OTHERS; i++)
		ASSERT_EQ(mrc_requester_init(&others[i], &rig.config, rig.now), 0);
}

/* The others fill the window, and use none of it. Those that get a turn next never take it. */
static void others_queue_up(void)
{
	for (unsigned int i = 0; i < OTHERS; i++)
		mrc_share_take_turn(&others[i], rig.now);
	for (unsigned int i = 0; i < OTHERS; i++)
		if (!others[i].member.is_waiting)
			mrc_share_settle(&others[i]);
}

static void make_round_trip(bool others_are_busy)
{
	struct mrc_packet sack = sack_of(0, 0, 0);

	rig_post(MTU);
	ASSERT_EQ(rig_send(), 1);
	if (others_are_busy)
		others_queue_up();
	rig.now += RTT;
	sack.sack.received = MTU >> MRC_RECEIVED_SHIFT;
	rig_receive(sack);
}

static const struct hint {
	const char *name;
	u32 flows;
	unsigned int packets;
} hints[] = {
	{ "only the members", OTHERS + 1, START_PACKETS },
	{ "as many again from another host", 2 * (OTHERS + 1), START_PACKETS / 2 },
};

static void the_members_start_as_one_flow_if_a_hint_counts(const struct hint *hint)
{
	start(hint->flows);
	rig_post(MRC_MAX_MESSAGE_SIZE);
	ASSERT_GT(rig_send(), hint->packets * 3 / 4);
	ASSERT_EQ(share.cc.window, hint->packets * share.cc.packet_size);
}
KTAP_TABLE(the_members_start_as_one_flow_if_a_hint_counts, hints)

KTAP_TEST(the_window_grows_while_turns_wait_for_a_cpu)
{
	start(1);
	make_round_trip(true);
	ASSERT_EQ(share.cc.window, START_PACKETS * share.cc.packet_size + MTU);
}

KTAP_TEST(a_member_then_bursts_on_the_answer_that_another_got)
{
	start(1);
	make_round_trip(true);
	mrc_burst_plan(requester, MRC_BURSTS_AUTO);
	ASSERT_EQ(requester->burst.budget, 0);

	others[0].burst.peer_takes = true;
	mrc_share_on_sack(&others[0], &(struct mrc_cc_sack){ .now = rig.now });
	mrc_burst_plan(requester, MRC_BURSTS_AUTO);
	ASSERT_EQ(requester->burst.budget, share.cc.window / 16);
}

KTAP_TEST(a_member_with_a_small_window_keeps_its_bursts_short)
{
	start(1);
	make_round_trip(true);
	requester->cc.window = 8 * requester->cc.packet_size;
	mrc_burst_plan(requester, MRC_BURSTS_ALWAYS);
	ASSERT_EQ(requester->burst.budget, requester->cc.window / 16);
}

KTAP_TEST(a_member_asks_the_peer_early_only_once)
{
	start(1);
	make_round_trip(true);
	rig_post(MTU);
	for (unsigned int batch = 0; batch < 2; batch++) {
		requester->burst.since_asking = 1;
		mrc_burst_plan(requester, MRC_BURSTS_AUTO);
		ASSERT_EQ(rig_send() && rig.sent[0].packet.opcode == MRC_OP_PROBE, batch == 0);
	}
}

KTAP_TEST(nothing_changes_while_the_cpus_keep_up)
{
	start(1);
	make_round_trip(false);
	others[0].burst.peer_takes = true;
	mrc_share_on_sack(&others[0], &(struct mrc_cc_sack){ .now = rig.now });
	mrc_burst_plan(requester, MRC_BURSTS_AUTO);
	ASSERT_EQ(requester->burst.budget, 0);
	ASSERT_EQ(share.cc.window, START_PACKETS * share.cc.packet_size);
}

int main(int argc, char **argv)
{
	return ktap_main(argc, argv);
}
