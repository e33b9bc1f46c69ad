// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Software hosts on networks that nobody has tuned for them, with RC's usual settings. */
#include "scenario.h"

#define MANY_QPS 256
#define SMALL_MTU 1500

static const struct link_config wire = { .rate = 10 * GBPS, .delay = 20 * US, .jitter = US / 2 };

/* With a timeout of 67 ms and seven retries. */
static struct flow_config rc_defaults(struct sim *sim, u16 mtu)
{
	struct flow_config config = flow_defaults();

	config.start = sim->now;
	config.in_order = config.rc = true;
	config.retry.exponential = 0;
	config.workload.messages = 8000;
	config.receive_batch = 1;
	config.mtu = mtu;
	return config;
}

/* Hosts 0 and 2 reach host 1 through the link that this returns. */
static struct link *bottleneck(struct sim *sim, u64 rate, u64 delay, u32 queue_limit)
{
	struct link *link;

	fabric_leaf_spine(sim, 1, 3, 0, &wire, &wire);
	link = fabric_host_link(sim, 1)->reverse;
	link->config =
		(struct link_config){ .rate = rate, .delay = delay, .queue_limit = queue_limit };
	return link;
}

static struct flow *add_rc_flow(struct sim *sim, u16 mtu)
{
	struct flow_config config = rc_defaults(sim, mtu);

	return flow_add(sim, &config);
}

static void four_paths(struct sim *sim, u64 rate)
{
	fabric_leaf_spine(sim, 2, 1, 4, &wire, &wire);
	for (int i = 0; i < 4; i++)
		fabric_leaf_uplink(sim, 0, i)->config = (struct link_config){
			.rate = rate, .delay = 2 * MS, .queue_limit = 128 * KIB
		};
}

static void many_qps(struct sim *sim, int one_path_dead, double *values)
{
	struct flow_config config = rc_defaults(sim, 4096);
	struct flow *flows[MANY_QPS];
	double sent = 0, resent = 0;

	if (one_path_dead) {
		four_paths(sim, 20 * MBPS);
		fabric_leaf_uplink(sim, 0, 0)->failed = true;
	} else {
		bottleneck(sim, 50 * MBPS, 100 * US, 128 * KIB);
	}
	config.sharing = sharing_new(sim);
	config.workload = (struct workload){ .messages = 8, .size = 16 * KIB, .signal_every = 1 };
	for (int i = 0; i < MANY_QPS; i++)
		flows[i] = flow_add(sim, &config);
	if (!sim_run(sim, 60 * SECOND))
		sim_violate(sim, "the flows did not end");

	for (int i = 0; i < MANY_QPS; i++) {
		sent += flows[i]->writes;
		resent += flows[i]->resends;
	}
	values[0] = (sent - resent) * config.mtu * 8 * US / sim->now;
	values[1] = 100 * resent / sent;
}

/* One QP's peer is gone, and another's has no receives. */
static void stalled_neighbours(struct sim *sim, int variant, double *values)
{
	struct flow_config config = rc_defaults(sim, 4096);
	struct flow *flow;

	(void)variant;
	bottleneck(sim, 50 * MBPS, 2 * MS, 128 * KIB);
	config.sharing = sharing_new(sim);
	flow = flow_add(sim, &config);
	config.workload.sends = 1;
	config.receive_delay = 1000 * SECOND;
	config.rnr_timer = 20;
	flow_add(sim, &config);
	config.destination = 2;
	config.retry.exponential = MRC_RETRY_FOREVER;
	fabric_host_link(sim, 2)->reverse->failed = true;
	flow_add(sim, &config);
	sim_run(sim, SECOND);
	values[0] = measure_rate(sim, flow, 2 * SECOND);
}

static void standing_queue(struct sim *sim, int variant, double *values)
{
	struct link *link = bottleneck(sim, 10 * MBPS, 2 * MS, 1024 * KIB);
	struct flow *flow = add_rc_flow(sim, 1024);
	const int samples = 200;

	(void)variant;
	sim_run(sim, 2 * SECOND);
	for (int i = 0; i < samples; i++) {
		values[0] += measure_rate(sim, flow, 100 * MS) / samples;
		values[1] += (double)link->ordinary.bytes /
			     flow->requests.requester.cc.packet_size / samples;
	}
}

/* A fixed window of 128 packets stands in for TCP, which fills a queue whatever its delay. */
static void queue_filler(struct sim *sim, int comes_first, double *values)
{
	struct flow_config filler;
	struct flow *flow = NULL;

	bottleneck(sim, 10 * MBPS, 2 * MS, 1024 * KIB);
	if (!comes_first) {
		flow = add_rc_flow(sim, 1024);
		sim_run(sim, 3 * SECOND);
	}
	filler = rc_defaults(sim, 1024);
	filler.source = 2;
	filler.cc.ops = &mrc_cc_fixed;
	flow_add(sim, &filler);
	sim_run(sim, sim->now + SECOND);
	flow = flow ?: add_rc_flow(sim, 1024);
	sim_run(sim, sim->now + 5 * SECOND);
	values[0] = measure_rate(sim, flow, 30 * SECOND);
}

static void longer_route(struct sim *sim, int from_ms, double *values)
{
	struct link *link = bottleneck(sim, 20 * MBPS, from_ms * MS, 512 * KIB);
	struct flow *flow = add_rc_flow(sim, 1024);

	sim_run(sim, 3 * SECOND + sim_between(sim, 0, SECOND));
	link->config.delay = 100 * MS;
	sim_run(sim, sim->now + 5 * SECOND);
	values[0] = measure_rate(sim, flow, 3 * SECOND);
}

static void long_fat_path(struct sim *sim, int variant, double *values)
{
	struct flow *flow;

	(void)variant;
	bottleneck(sim, 100 * MBPS, 150 * MS, 2048 * KIB);
	flow = add_rc_flow(sim, 1024);
	sim_run(sim, 5 * SECOND);
	values[0] = measure_rate(sim, flow, 5 * SECOND);
}

static void small_mtu(struct sim *sim, int variant, double *values)
{
	struct link *link;
	struct flow *flow;

	(void)variant;
	four_paths(sim, 10 * MBPS);
	link = fabric_leaf_uplink(sim, 0, 0);
	flow = add_rc_flow(sim, 4096);
	sim_run(sim, SECOND);
	link->config.mtu = SMALL_MTU;
	sim_run(sim, 4 * SECOND);
	values[0] = measure_rate(sim, flow, SECOND);
	sim_run(sim, 10 * SECOND);
	for (u16 ev = 0; ev < flow->paths.count; ev++)
		values[1] += mrc_ev_is_too_small(&flow->paths.evs[ev]) !=
			     flow_ev_crosses(flow, ev, link);
	link->config.mtu = 0;
	sim_run(sim, sim->now + 2 * SECOND);
	values[2] = measure_rate(sim, flow, 2 * SECOND);
}

static void small_then_dead(struct sim *sim, int variant, double *values)
{
	struct link *link;
	struct flow *flow;

	(void)variant;
	four_paths(sim, 10 * MBPS);
	link = fabric_leaf_uplink(sim, 0, 0);
	flow = add_rc_flow(sim, 4096);
	link->config.mtu = SMALL_MTU;
	for (int dead = 0; dead < 2; dead++) {
		link->failed = dead;
		sim_run(sim, sim->now + 10 * SECOND);
		for (u16 ev = 0; ev < flow->paths.count; ev++)
			values[dead] += mrc_ev_is_too_small(&flow->paths.evs[ev]);
	}
}

/* clang-format off */
#define RATE(limit) { "Mb/s", AT_LEAST, limit }
#define FEW_RESENDS { "% resent", AT_MOST, 15 }
/* clang-format on */

const struct scenario ordinary_scenarios[] = {
	{ "256 QPs through 50 Mb/s", many_qps, false, { RATE(45), FEW_RESENDS }, false },
	{ "256 QPs, one of four paths dead", many_qps, true, { RATE(45), FEW_RESENDS }, false },
	{ "beside stalled QPs", stalled_neighbours, 0, { RATE(45) }, false },
	{ "alone on 10 Mb/s",
	  standing_queue,
	  0,
	  { RATE(9), { "packets queued", AT_MOST, 8 } },
	  false },
	{ "a queue filler joins", queue_filler, false, { RATE(2.5) }, false },
	{ "joining a queue filler", queue_filler, true, { RATE(2.5) }, false },
	{ "route grows from 5 to 100 ms", longer_route, 5, { RATE(15) }, false },
	{ "route grows from 50 to 100 ms", longer_route, 50, { RATE(15) }, false },
	{ "100 Mb/s for 150 ms", long_fat_path, 0, { RATE(80) }, false },
	{ "one of four paths at MTU 1500",
	  small_mtu,
	  0,
	  { RATE(25), { "EVs misjudged", AT_MOST, 0 }, { "Mb/s after repair", AT_LEAST, 35 } },
	  false },
	{ "a path at MTU 1500 dies",
	  small_then_dead,
	  0,
	  { { "EVs too small", AT_LEAST, 16 }, { "once dead", AT_MOST, 0 } },
	  false },
	{ 0 },
};
