// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Software hosts with the module's settings and untuned NSCC: the lab's fabrics
 * in an emulated guest, and paths from short to very long.
 */
#include "scenario.h"

#define SENDERS 8
#define LAB_QUEUE (128 * KIB)
#define DEEP_QUEUE (2048 * KIB)

enum variant {
	DROP_TAIL,
	DEEP = 1,
	ECN = 2,
	TRIM = 4,
	FORWARD = 8,
	BACKWARD = 16,
};

/* A Write takes 66 us and a reply half that. The guest stalls at random. */
static const struct link_config guest_cpu = {
	.rate = GBPS,
	.packet_cost = 33 * US,
	.stall_gap = 50 * MS,
	.stall = 4 * MS,
};
static const struct link_config wire = { .delay = US };

static struct link_config shaped(u64 rate, int variant)
{
	return (struct link_config){
		.rate = rate,
		.delay = 20 * US,
		.jitter = 100 * US,
		.stall_gap = SECOND,
		.stall = 3 * MS,
		.queue_limit = variant & DEEP ? DEEP_QUEUE : LAB_QUEUE,
		.ecn_min = 16 * KIB,
		.ecn_max = variant & ECN ? 64 * KIB : 0,
		.trims = variant & TRIM,
	};
}

static struct flow *add_flow(struct sim *sim, unsigned int source, unsigned int destination)
{
	struct flow_config config = flow_defaults();

	config.source = source;
	config.destination = destination;
	config.start = sim->now;
	config.in_order = true;
	return flow_add(sim, &config);
}

static struct link *path(struct sim *sim, unsigned int index)
{
	return fabric_leaf_uplink(sim, 0, index);
}

static struct flow *two_paths(struct sim *sim, int variant)
{
	fabric_leaf_spine(sim, 2, 1, 2, &wire, &wire);
	fabric_share_cpu(sim, &guest_cpu);
	for (int i = 0; i < 2; i++)
		path(sim, i)->config = path(sim, i)->reverse->config = shaped(50 * MBPS, variant);
	return add_flow(sim, 0, 1);
}

static double percent_of_writes(const struct flow *flow, u64 count)
{
	return 100.0 * count / flow->writes;
}

static void clean(struct sim *sim, int variant, double *values)
{
	struct flow *flow = two_paths(sim, variant);

	values[0] = measure_rate(sim, flow, 3 * SECOND);
	values[1] = percent_of_writes(flow, flow->resends);
}

static void lossy(struct sim *sim, int variant, double *values)
{
	struct flow *flow = two_paths(sim, variant);

	for (int i = 0; i < 2; i++)
		path(sim, i)->config.loss = path(sim, i)->reverse->config.loss = 0.01;
	values[0] = measure_rate(sim, flow, 3 * SECOND);
	values[1] = flow->condemnations;
}

static void one_longer(struct sim *sim, int variant, double *values)
{
	struct flow *flow = two_paths(sim, variant);

	path(sim, 0)->config.delay = path(sim, 0)->reverse->config.delay = 5 * MS;
	values[0] = measure_rate(sim, flow, 3 * SECOND);
	values[1] = percent_of_writes(flow, flow->duplicates);
}

static void unequal(struct sim *sim, int variant, double *values)
{
	struct flow *flow = two_paths(sim, variant);

	path(sim, 0)->config.rate = 75 * MBPS;
	path(sim, 1)->config.rate = 25 * MBPS;
	values[0] = measure_rate(sim, flow, 3 * SECOND);
}

static void silent_path(struct sim *sim, int variant, double *values)
{
	struct flow *flow = two_paths(sim, variant);

	sim_run(sim, SECOND);
	path(sim, 0)->failed = variant & FORWARD;
	path(sim, 0)->reverse->failed = variant & BACKWARD;
	sim_run(sim, 2 * SECOND);
	values[1] = measure_rate(sim, flow, SECOND);
	path(sim, 0)->failed = path(sim, 0)->reverse->failed = false;
	sim_run(sim, sim->now + SECOND);
	values[2] = measure_rate(sim, flow, SECOND);
	values[0] = (double)flow->longest_pause / MS;
}

/* The senders start one after another, so that most find a queue already standing. */
static void incast(struct sim *sim, int variant, double *values)
{
	double rates[SENDERS], sum = 0, squares = 0;
	/* Shares converge in round trips, and a deep queue makes those long. */
	u64 period = variant & DEEP ? 10 * SECOND : SECOND;
	struct flow *flows[SENDERS];

	fabric_leaf_spine(sim, 2, SENDERS, 2, &wire, &wire);
	fabric_share_cpu(sim, &guest_cpu);
	fabric_host_link(sim, SENDERS)->reverse->config = shaped(100 * MBPS, variant);
	for (int i = 0; i < SENDERS; i++) {
		flows[i] = add_flow(sim, i, SENDERS);
		sim_run(sim, sim->now + sim_between(sim, 0, 200 * MS));
	}
	sim_run(sim, sim->now + period);
	measure_rates(sim, flows, SENDERS, 4 * period, rates);

	for (int i = 0; i < SENDERS; i++) {
		sum += rates[i];
		squares += rates[i] * rates[i];
		values[2] += flows[i]->condemnations;
	}
	values[0] = sum;
	values[1] = sum * sum / (SENDERS * squares);
}

static void bare_pair(struct sim *sim, int variant, double *values)
{
	struct flow *flow;
	u32 least = U32_MAX;

	(void)variant;
	fabric_leaf_spine(sim, 1, 2, 0, &wire, &wire);
	fabric_share_cpu(sim, &guest_cpu);
	flow = add_flow(sim, 0, 1);
	for (u64 time = 0; time < 2 * SECOND; time += MS) {
		sim_run(sim, time);
		least = min(least, flow->requests.requester.cc.window /
					   flow->requests.requester.cc.packet_size);
	}
	values[0] = least;
	values[1] = percent_of_writes(flow, flow->control_packets);
}

static struct flow *long_path(struct sim *sim, u64 rate, u64 rtt)
{
	struct link_config links = { .rate = rate / 2, .delay = rtt / 4, .jitter = rtt / 100 };

	links.queue_limit = max(rate / 16 * rtt / SECOND, LAB_QUEUE);
	fabric_leaf_spine(sim, 2, 1, 2, &(struct link_config){ 0 }, &links);
	return add_flow(sim, 0, 1);
}

/* The rate is the highest whose pipe fits in half the PSN window, up to 10 Gb/s. */
static void any_rtt(struct sim *sim, int microseconds, double *values)
{
	u64 rtt = microseconds * US, rate = min(10 * GBPS, SECOND * 8 * 2048 * KIB / rtt);
	struct flow *flow = long_path(sim, rate, rtt);
	u64 settling = max(60 * rtt, 10 * MS);

	sim_run(sim, settling);
	values[0] = 100 * measure_rate(sim, flow, settling) * MBPS / rate;
}

static void route_lengthens(struct sim *sim, int variant, double *values)
{
	struct flow *flow = long_path(sim, 200 * MBPS, 2 * MS);

	(void)variant;
	sim_run(sim, SECOND);
	for (int i = 0; i < 2; i++)
		path(sim, i)->config.delay = 40 * MS;
	sim_run(sim, 14 * SECOND);
	values[0] = measure_rate(sim, flow, SECOND);
}

/* Its queue holds one Write, and trimmed probes go ahead of that. */
static void slow_link(struct sim *sim, int microseconds, double *values)
{
	const u64 rate = MBPS / 2;
	struct link_config *slow;
	struct flow *flow;

	fabric_leaf_spine(sim, 1, 2, 0, &wire, &wire);
	fabric_host_link(sim, 0)->config.delay = microseconds * US;
	slow = &fabric_host_link(sim, 1)->reverse->config;
	*slow = shaped(rate, TRIM);
	slow->queue_limit = 6 * KIB;
	flow = add_flow(sim, 0, 1);
	values[0] = 100 * measure_rate(sim, flow, 10 * SECOND) * MBPS / rate;
}

/* clang-format off */
#define RATE(limit) { "Mb/s", AT_LEAST, limit }
#define NO_CONDEMNATION { "EVs condemned", AT_MOST, 0 }
#define FEW_RESENDS { "% resent", AT_MOST, 2 }
#define FEW_DUPLICATES { "% needless resends", AT_MOST, 1 }
#define FAILOVER { { "ms longest pause", AT_MOST, 200 }, { "Mb/s meanwhile", AT_LEAST, 45 }, \
		   { "Mb/s 1-2 s after repair", AT_LEAST, 90 } }
#define SHARING { RATE(90), { "Jain index", AT_LEAST, 0.95 }, NO_CONDEMNATION }
#define KEEPS_MOVING { { "% of the link", AT_LEAST, 50 } }
#define FILLS_LINK { { "% of the links", AT_LEAST, 90 } }
/* clang-format on */

const struct scenario software_scenarios[] = {
	{ "two paths", clean, DROP_TAIL, { RATE(90), FEW_RESENDS }, false },
	{ "two paths, deep queues", clean, DEEP, { RATE(90), FEW_RESENDS }, false },
	{ "two paths, 1% loss", lossy, DROP_TAIL, { RATE(85), NO_CONDEMNATION }, false },
	{ "one path 5 ms longer", one_longer, DROP_TAIL, { RATE(85), FEW_DUPLICATES }, false },
	{ "75 and 25 Mb/s, ECN", unequal, ECN, { RATE(80) }, false },
	{ "75 and 25 Mb/s, drop-tail", unequal, DROP_TAIL, { RATE(80) }, false },
	{ "silent path, forward", silent_path, FORWARD, FAILOVER, false },
	{ "silent path, backward", silent_path, BACKWARD, FAILOVER, false },
	{ "silent path, both ways", silent_path, FORWARD | BACKWARD, FAILOVER, false },
	{ "8 to 1, drop-tail", incast, DROP_TAIL, SHARING, false },
	{ "8 to 1, deep drop-tail", incast, DEEP, SHARING, false },
	{ "8 to 1, ECN", incast, ECN, SHARING, false },
	{ "8 to 1, trimming", incast, TRIM, SHARING, false },
	{ "8 to 1, ECN and trimming", incast, ECN | TRIM, SHARING, false },
	{ "CPU-bound pair",
	  bare_pair,
	  0,
	  { { "packets least window", AT_LEAST, 64 },
	    { "control packets per 100 Writes", AT_MOST, 35 } },
	  false },
	{ "RTT of 10 us", any_rtt, 10, FILLS_LINK, false },
	{ "RTT of 500 us", any_rtt, 500, FILLS_LINK, false },
	{ "RTT of 5 ms", any_rtt, 5000, FILLS_LINK, false },
	{ "RTT of 50 ms", any_rtt, 50000, FILLS_LINK, false },
	{ "route grows from 2 to 42 ms", route_lengthens, 0, { RATE(180) }, false },
	{ "trimming at 500 kb/s, RTT of 100 us", slow_link, 100, KEEPS_MOVING, false },
	{ "trimming at 500 kb/s, RTT of 20 ms", slow_link, 20000, KEEPS_MOVING, false },
	{ 0 },
};
