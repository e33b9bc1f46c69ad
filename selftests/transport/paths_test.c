// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* EV rotation, balance and health, and the choice of EVs for replies. */
#include "ktap.h"
#include "paths.h"
#include "sim/sim.h"
#include "wire.h"

#define EVS 64
#define MIN_ACTIVE 4
#define REPLY_WAIT MS
#define ENTROPY 0xc123

static struct mrc_paths paths;
static unsigned int picks[MRC_MAX_EVS], turned_bad[EVS], turned_good[EVS];
static u64 now = SECOND;

static void note_health(struct mrc_paths *self, u16 ev, bool bad)
{
	(void)self;
	(bad ? turned_bad : turned_good)[ev]++;
}

static void pick(unsigned int count)
{
	memset(picks, 0, sizeof(picks));
	while (count--)
		picks[mrc_paths_pick(&paths)]++;
}

/* Sends probes as they fall due for @time. EVs below @dead never answer. Returns the count. */
static unsigned int probe_for(u64 time, u16 dead, bool peer_lives)
{
	unsigned int count = 0;
	u64 end = now + time;
	u16 ev;

	for (u64 due; (due = mrc_paths_probe_due(&paths, REPLY_WAIT, &ev)) < end; count++) {
		u16 id;

		now = max(now, due);
		id = mrc_paths_probe_sent(&paths, ev, REPLY_WAIT, now);
		if (peer_lives)
			paths.answered_sent_at = now + 1;
		if (ev >= dead)
			ASSERT_EQ(mrc_paths_probe_answered(&paths, id, MRC_MARK_NONE, now), now);
	}
	now = end;
	return count;
}

KTAP_TEST(a_round_visits_every_ev_once_whatever_their_number)
{
	static const u16 counts[] = { 1, 2, 3, 30, 128, 1000, MRC_MAX_EVS };

	for (u32 seed = 0; seed < 10 * ARRAY_SIZE(counts); seed++) {
		u16 count = counts[seed % ARRAY_SIZE(counts)];

		mrc_paths_destroy(&paths);
		ASSERT_EQ(mrc_paths_init(&paths, count, 1, seed), 0);
		pick(count);
		for (u16 ev = 0; ev < count; ev++)
			ASSERT_EQ(picks[ev], 1);
	}
}

KTAP_TEST(a_marked_ev_is_passed_over_once)
{
	mrc_paths_marked(&paths, 5, MRC_MARK_SKIP_ONCE);
	pick(EVS - 1);
	ASSERT_EQ(picks[5], 0);
	pick(EVS + 1);
	ASSERT_GE(picks[5], 1);
}

KTAP_TEST(an_early_ev_gets_extra_turns_but_never_two_running)
{
	u16 last = MRC_NO_INDEX;
	unsigned int turns = 0;

	for (int i = 0; i < 10 * EVS; i++) {
		u16 ev;

		mrc_paths_early(&paths, 5, 10 * US, 100 * US);
		ev = mrc_paths_pick(&paths);
		ASSERT_NE(ev, last);
		turns += ev == 5;
		last = ev;
	}
	ASSERT_GT(turns, 4 * EVS);
}

KTAP_TEST(a_busy_port_is_passed_over_until_all_are_busy)
{
	for (u16 ev = 0; ev < EVS; ev++)
		mrc_paths_set_port(&paths, ev, 1 + ev % 2);
	paths.busy_ports = BIT(1);
	pick(EVS);
	for (u16 ev = 0; ev < EVS; ev++)
		ASSERT_EQ(picks[ev], ev % 2 ? 2 : 0);
	ASSERT(!mrc_paths_blocked(&paths));

	for (u16 ev = 1; ev < EVS; ev += 2)
		mrc_paths_deny(&paths, ev, true);
	ASSERT(mrc_paths_blocked(&paths));
	ASSERT_EQ(mrc_paths_pick(&paths) % 2, 0);
}

KTAP_TEST(a_loss_that_a_probe_explains_is_no_event)
{
	mrc_paths_lost(&paths, 5, false);
	pick(2 * EVS);
	ASSERT_EQ(picks[5], 0);
	ASSERT_EQ(probe_for(SECOND, 0, true), 1);
	ASSERT(paths.active == EVS && !turned_bad[5] && !turned_good[5]);
}

KTAP_TEST(one_loss_exposes_a_whole_dead_link_and_probes_bring_it_back)
{
	mrc_paths_lost(&paths, 0, false);
	probe_for(20 * REPLY_WAIT, 3, true);
	ASSERT_EQ(paths.active, EVS - 3);
	ASSERT_EQ(probe_for(320 * REPLY_WAIT, 3, true), 30);
	probe_for(32 * REPLY_WAIT, 0, true);
	for (u16 ev = 0; ev < EVS; ev++)
		ASSERT(turned_bad[ev] == (ev < 3) && turned_good[ev] == (ev < 3));
}

KTAP_TEST(a_silent_peer_condemns_no_ev)
{
	mrc_paths_lost(&paths, 0, false);
	ASSERT_LE(probe_for(SECOND, EVS, false), 32);
	ASSERT(paths.active == EVS - 1 && !turned_bad[0]);
}

KTAP_TEST(the_minimum_stays_active_even_through_denials)
{
	for (u16 ev = 0; ev < EVS; ev++)
		mrc_paths_marked(&paths, ev, MRC_MARK_ALWAYS_SKIP);
	ASSERT(paths.active == MIN_ACTIVE && turned_bad[0] == 1);
	mrc_paths_deny(&paths, EVS - 1, true);
	ASSERT(paths.active == MIN_ACTIVE && turned_good[0] == 1);
}

KTAP_TEST(a_denied_ev_carries_nothing)
{
	u16 probe = mrc_paths_probe_sent(&paths, 0, REPLY_WAIT, now);

	mrc_paths_answered(&paths, 0, US);
	mrc_paths_early(&paths, 0, 1, US);
	mrc_paths_early(&paths, 0, 1, US);
	mrc_paths_lost(&paths, 1, false);
	for (u16 ev = 0; ev < EVS - 1; ev++)
		mrc_paths_deny(&paths, ev, true);
	mrc_paths_probe_answered(&paths, probe, MRC_MARK_NONE, now);
	mrc_paths_reset(&paths, 2);

	ASSERT_EQ(probe_for(SECOND, 0, true), 0);
	for (u32 i = 0; i < 1000; i++) {
		ASSERT_EQ(mrc_paths_pick(&paths), EVS - 1);
		ASSERT_EQ(mrc_paths_pick_known_good(&paths), EVS - 1);
		ASSERT_EQ(mrc_paths_pick_reply(&paths, i), EVS - 1);
	}

	mrc_paths_deny(&paths, EVS - 1, true);
	ASSERT(mrc_paths_pick(&paths) < EVS && mrc_paths_pick_reply(&paths, 0) < EVS);
	mrc_paths_deny(&paths, 1, false);
	ASSERT_EQ(mrc_paths_pick(&paths), 1);
}

KTAP_TEST(a_reset_forgets_health_and_figures)
{
	const struct mrc_ev *ev = &paths.evs[5];

	mrc_paths_answered(&paths, 5, US);
	mrc_paths_marked(&paths, 5, MRC_MARK_SKIP_ONCE);
	mrc_paths_marked(&paths, 5, MRC_MARK_ALWAYS_SKIP);
	mrc_paths_reset(&paths, 5);
	ASSERT(ev->state == MRC_EV_GOOD && !ev->skips && !ev->marks && !ev->rtt);
	ASSERT(paths.active == EVS && turned_good[5] == 1);
}

KTAP_TEST(a_reply_keeps_its_ev_while_data_follows_each_probe)
{
	u16 ev = mrc_paths_pick_reply(&paths, ENTROPY);

	for (int i = 0; i < 10; i++) {
		mrc_paths_peer_probed(&paths, ENTROPY);
		ASSERT_EQ(mrc_paths_pick_reply(&paths, ENTROPY), ev);
		mrc_paths_peer_wrote(&paths, ENTROPY);
	}
	ASSERT_EQ(paths.probed_routes, 0);
}

KTAP_TEST(a_repeated_probe_moves_its_replies_to_an_ev_that_worked)
{
	u16 first = mrc_paths_pick_reply(&paths, ENTROPY), working;

	mrc_paths_peer_probed(&paths, ENTROPY);
	mrc_paths_peer_probed(&paths, ENTROPY);
	working = mrc_paths_pick_reply(&paths, ENTROPY);
	ASSERT_NE(working, first);
	mrc_paths_peer_wrote(&paths, ENTROPY);

	ASSERT_NE(mrc_paths_pick_reply(&paths, ENTROPY + 1), working);
	mrc_paths_peer_probed(&paths, ENTROPY + 1);
	mrc_paths_peer_probed(&paths, ENTROPY + 1);
	ASSERT_EQ(mrc_paths_pick_reply(&paths, ENTROPY + 1), working);
}

KTAP_TEST(a_small_window_slows_the_probes)
{
	for (u16 ev = 0; ev < EVS; ev++)
		mrc_paths_lost(&paths, ev, false);
	mrc_paths_pace_probes(&paths, 1);

	/* Four in each wait, after a first burst. */
	probe_for(REPLY_WAIT, EVS, true);
	ASSERT_EQ(probe_for(10 * REPLY_WAIT, EVS, true), 40);
}

KTAP_TEST(probes_slow_down_while_nothing_arrives)
{
	for (u16 ev = 0; ev < EVS; ev++)
		mrc_paths_lost(&paths, ev, false);
	mrc_paths_pace_probes(&paths, 1);

	probe_for(40 * REPLY_WAIT, EVS, false);
	ASSERT_LE(probe_for(10 * REPLY_WAIT, EVS, false), 4);
}

int main(int argc, char **argv)
{
	if (mrc_paths_init(&paths, EVS, MIN_ACTIVE, 1))
		return 1;
	paths.health_changed = note_health;
	return ktap_main(argc, argv);
}
