// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The whole transport on simulated fabrics. The clock is virtual, so every figure is exact. */
#include "ktap.h"
#include "sim/chaos.h"
#include "sim/scenario.h"

#define PROPERTY_SEEDS 25
#define CHAOS_SEEDS 300

static void finish(struct sim *sim, u64 seed)
{
	if (sim->violation[0])
		FAIL("seed %llu, at %llu ns: %s", seed, sim->now, sim->violation);
	sim_destroy(sim);
}

static void check_scenario(const struct scenario *scenario, bool bursts)
{
	double values[MAX_FIGURES] = { 0 };
	struct sim sim;

	sim_init(&sim, 1);
	sim.always_bursts = bursts;
	scenario->run(&sim, scenario->variant, values);
	finish(&sim, 1);
	for (int i = 0; i < MAX_FIGURES && scenario->figures[i].unit; i++)
		if (!figure_met(&scenario->figures[i], values[i]))
			FAIL("%g %s, against %g", values[i], scenario->figures[i].unit,
			     scenario->figures[i].limit);
}

static void meets_its_limits(const void *row)
{
	check_scenario(row, false);
}

static void meets_its_limits_in_bursts(const void *row)
{
	check_scenario(row, true);
}

static const struct placement {
	const char *name;
	bool in_order;
	bool rc;
	double rd_atomics;
	double fences;
} placements[] = {
	{ "placed on arrival", false, false, 0, 0 },
	{ "placed in order", true, false, 0, 0 },
	{ "with Sends and late receives", true, true, 0, 0 },
	{ "with Reads, atomics and some fences", true, true, 0.5, 0.1 },
	{ "with a fence on everything", true, true, 0.5, 1 },
};

static struct flow *add_hostile_flow(struct sim *sim, const struct placement *placement)
{
	static const struct link_config faulty = {
		.rate = GBPS,
		.delay = 5 * US,
		.jitter = 200 * US,
		.loss = 0.05,
		.duplication = 0.05,
		.corruption = 0.05,
	};
	struct flow_config config = flow_defaults();

	config.workload = (struct workload){
		200, 4000, true, 7, 0.3, 0.5, placement->rd_atomics, placement->fences
	};
	config.max_rd_atomic = config.max_dest_rd_atomic = 4;
	config.mtu = 256;
	config.mpr = 1;
	config.first_psn = MRC_PSN_MASK - 500;
	config.in_order = placement->in_order;
	config.rc = placement->rc;
	config.receive_batch = 8;
	config.receive_delay = 2 * MS;
	config.rnr_timer = 8;
	config.ipv6 = sim_chance(sim, 0.5);
	sim->real_bytes = true;
	fabric_leaf_spine(sim, 2, 1, 4, &faulty, &(struct link_config){ 0 });
	return flow_add(sim, &config);
}

static void data_survives_every_fault_across_a_psn_wrap(const struct placement *placement)
{
	for (u64 seed = 0; seed < PROPERTY_SEEDS; seed++) {
		struct flow *flow;
		struct sim sim;

		sim_init(&sim, seed);
		flow = add_hostile_flow(&sim, placement);
		if (!sim_run(&sim, 10 * SECOND))
			sim_violate(&sim, "unfinished");
		if (flow->requests.responder.cack <= MRC_PSN_MASK || !flow->resends ||
		    !flow->duplicates || (placement->rc && !flow->refusals))
			sim_violate(&sim, "the run met no wrap or no fault");
		if (placement->rd_atomics > 0)
			ASSERT_EQ(!flow->ledger.later_bytes_read, placement->fences == 1);
		finish(&sim, seed);
	}
}
KTAP_TABLE(data_survives_every_fault_across_a_psn_wrap, placements)

static u64 count_losses(const struct flow *flow)
{
	u64 losses = 0;

	for (unsigned int ev = 0; ev < flow->paths.count; ev++)
		losses += flow->paths.evs[ev].losses;
	return losses;
}

KTAP_TEST(late_receives_are_not_taken_for_loss)
{
	static const struct link_config links = { .rate = 10 * GBPS, .delay = 5 * US };
	struct flow_config config = flow_defaults();

	config.workload = (struct workload){ 500, 64 * KIB, true, 1, 0.3, 0.5, 0, 0 };
	config.in_order = config.rc = true;
	config.receive_batch = 8;
	config.receive_delay = 5 * MS;
	for (u64 seed = 0; seed < PROPERTY_SEEDS; seed++) {
		struct flow *flow;
		struct sim sim;

		config.rnr_timer = seed + 1;
		sim_init(&sim, seed);
		fabric_leaf_spine(&sim, 2, 1, 4, &links, &links);
		flow = flow_add(&sim, &config);
		ASSERT(sim_run(&sim, 60 * SECOND) && flow->refusals);
		/* One retry for each refusal, and nothing else sent twice. */
		ASSERT_LE(flow->resends, flow->refusals);
		/* A bitmap far from cack ends just short of the highest packet, which may look lost. */
		ASSERT_LE(count_losses(flow), 1);
		finish(&sim, seed);
	}
}

/* Returns a digest of the run. */
static u64 run_chaos(u64 seed)
{
	struct sim sim;
	u64 digest;

	sim_init(&sim, seed);
	chaos_run(&sim);
	digest = sim.random ^ sim.now ^ sim.events_made << 32;
	finish(&sim, seed);
	return digest;
}

KTAP_TEST(random_fabrics_and_settings_keep_every_promise)
{
	for (u64 seed = 1; seed <= CHAOS_SEEDS; seed++)
		run_chaos(seed);
}

KTAP_TEST(timer_that_a_shared_rtt_makes_due_again_settles)
{
	run_chaos(14618);
}

static const struct first_sample {
	const char *name;
	u64 rtt;
} first_samples[] = {
	{ "from a late reply that passed for a newer probe's", 10 * US },
	{ "from a clock that stood still", 1 },
};

/*
 * With an RTT estimate and a retry timeout both far below the real RTT, each Write is
 * resent twice before any reply can come, so none can be timed. Only the round trips of
 * probes can correct the estimate and end the needless resends.
 */
static void an_rtt_estimate_that_is_far_too_low_recovers(const struct first_sample *first)
{
	static const struct link_config links = { .rate = 10 * GBPS, .delay = 250 * US };
	const u64 real_rtt = 8 * links.delay;
	struct flow_config config = flow_defaults();
	struct flow *flow;
	struct sim sim;
	u64 resends;

	config.workload = (struct workload){ .messages = 100, .size = KIB, .signal_every = 1 };
	config.queue_depth = 1;
	config.least_wait = 0;
	config.retry.timeout = 6;
	config.retry.exponential = MRC_RETRY_FOREVER;
	sim_init(&sim, 1);
	fabric_leaf_spine(&sim, 2, 1, 2, &links, &links);
	flow = flow_add(&sim, &config);
	mrc_rtt_sample(&flow->requests.requester.rtt, first->rtt, 0);

	sim_run(&sim, 50 * real_rtt);
	resends = flow->resends;
	ASSERT_GE(resends, 2);
	ASSERT_GE(mrc_rtt_reply_wait(&flow->requests.requester.rtt), real_rtt);
	ASSERT(sim_run(&sim, SECOND));
	ASSERT_EQ(flow->resends, resends);
	finish(&sim, 1);
}
KTAP_TABLE(an_rtt_estimate_that_is_far_too_low_recovers, first_samples)

KTAP_TEST(a_seed_replays_exactly)
{
	ASSERT_EQ(run_chaos(7), run_chaos(7));
	ASSERT_NE(run_chaos(7), run_chaos(8));
}

static void misplace(struct flow *flow)
{
	flow->requests.requester.config.messages[flow->requests.requester.posted - 1]
		.remote_address++;
}

static void complete_early(struct flow *flow)
{
	ledger_complete_next(&flow->ledger);
}

static void change_a_byte(struct flow *flow)
{
	flow->ledger.entries[flow->ledger.count - 1].start++;
	flow->ledger.entries[flow->ledger.count - 2].start++;
}

static void claim_twice(struct flow *flow)
{
	for (int i = 0; i < 2; i++)
		ledger_claim(&flow->ledger);
}

static void expect_other_values(struct flow *flow)
{
	for (u32 i = 0; i < flow->ledger.count; i++)
		flow->ledger.entries[i].before++;
}

static void ignore_fences(struct flow *flow)
{
	for (u32 i = 0; i < flow->requests.requester.posted; i++)
		flow->requests.requester.config.messages[i].fence = false;
}

static void lower_the_initiators_depth(struct flow *flow)
{
	flow->config.max_rd_atomic = 1;
}

static void lower_the_targets_depth(struct flow *flow)
{
	flow->config.max_dest_rd_atomic = 1;
}

static const struct sabotage {
	const char *name;
	void (*commit)(struct flow *flow);
	int placement;
} sabotages[] = {
	{ "misplaced", misplace, 0 },
	{ "before it had arrived", complete_early, 0 },
	{ "wrong bytes", change_a_byte, 0 },
	{ "a second receive", claim_twice, 0 },
	{ "found the wrong value", expect_other_values, 3 },
	{ "its Read depth", lower_the_initiators_depth, 3 },
	{ "too many responses", lower_the_targets_depth, 3 },
	{ "could not see", ignore_fences, 4 },
};

static void the_ledger_notices(const struct sabotage *sabotage)
{
	struct flow *flow;
	struct sim sim;

	sim_init(&sim, 1);
	flow = add_hostile_flow(&sim, &placements[sabotage->placement]);
	sim_run(&sim, 0);
	sabotage->commit(flow);
	sim_run(&sim, SECOND);
	if (!strstr(sim.violation, sabotage->name))
		FAIL("it said '%s'", sim.violation);
	sim_destroy(&sim);
}
KTAP_TABLE(the_ledger_notices, sabotages)

static void add_quick(const struct scenario *scenario)
{
	for (; scenario->name; scenario++) {
		if (scenario->slow)
			continue;
		ktap_add(meets_its_limits, scenario, "meets_its_limits: %s", scenario->name);
		ktap_add(meets_its_limits_in_bursts, scenario, "meets_its_limits_in_bursts: %s",
			 scenario->name);
	}
}

int main(int argc, char **argv)
{
	add_quick(datacentre_scenarios);
	add_quick(software_scenarios);
	add_quick(ordinary_scenarios);
	return ktap_main(argc, argv);
}
