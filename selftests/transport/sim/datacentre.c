// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Hardware-like hosts on a three-tier fat tree of 100 Gb/s links that mark and trim. */
#include <math.h>

#include "cc/nscc.h"
#include "scenario.h"

#define FLOW_BYTES 2000000
/* Twelve hops, six of them with a full packet to serialise. */
#define BASE_RTT (14 * US)
#define BDP (BASE_RTT * 100 / 8)

/* Added to a variant: give NSCC the base RTT, so that it runs as published. */
#define PUBLISHED 0x10000

static unsigned int build(struct sim *sim, unsigned int ports)
{
	static const struct link_config links = {
		.rate = 100 * GBPS,
		.delay = 1 * US,
		.queue_limit = BDP,
		.ecn_min = BDP / 5,
		.ecn_max = BDP * 4 / 5,
		.trims = true,
	};

	fabric_fat_tree(sim, ports, &links);
	return ports * ports * ports / 4;
}

static struct flow *add_flow(struct sim *sim, int variant, unsigned int source,
			     unsigned int destination, u32 messages)
{
	struct flow_config config = flow_defaults();

	config.source = source;
	config.destination = destination;
	config.workload.messages = messages;
	config.workload.size = FLOW_BYTES;
	config.cc.link_rate = 100 * GBPS;
	if (variant & PUBLISHED)
		mrc_nscc_configure(&config.cc, &(struct mrc_nscc_params){ .base_rtt = BASE_RTT });
	config.least_wait = 0;
	config.waits_for_link = true;
	return flow_add(sim, &config);
}

static double finish(struct sim *sim)
{
	if (!sim_run(sim, SECOND))
		sim_violate(sim, "the flows did not end");
	return (double)sim->now / US;
}

static void incast(struct sim *sim, int variant, double *values)
{
	unsigned int hosts = build(sim, 8);

	for (int i = 0; i < variant % PUBLISHED; i++)
		add_flow(sim, variant, hosts - 1 - i, 0, 1);
	values[0] = finish(sim);
}

static void permutation(struct sim *sim, int variant, double *values)
{
	unsigned int hosts = build(sim, variant % PUBLISHED);
	unsigned int *peers = sim_alloc(sim, hosts * sizeof(*peers), NULL);

	/* One random cycle, so that no host sends to itself. */
	for (unsigned int i = 1; i < hosts; i++) {
		unsigned int other = sim_between(sim, 0, i - 1);

		peers[i] = peers[other];
		peers[other] = i;
	}
	for (unsigned int i = 0; i < hosts; i++)
		add_flow(sim, variant, i, peers[i], 1);
	values[0] = finish(sim);
}

static unsigned int evs_in_use_over(const struct flow *flow, const struct link *link)
{
	unsigned int count = 0;

	for (u16 ev = 0; ev < flow->paths.count; ev++)
		count += flow->paths.evs[ev].state == MRC_EV_GOOD &&
			 flow_ev_crosses(flow, ev, link);
	return count;
}

static void link_failure(struct sim *sim, int variant, double *values)
{
	struct flow *flow = add_flow(sim, variant, 0, build(sim, 8) - 1, 100);
	struct link *link = fabric_leaf_uplink(sim, 0, 0);
	u64 failed_at = sim_between(sim, 200 * US, 300 * US);
	unsigned int crossing;

	sim_run(sim, failed_at);
	crossing = evs_in_use_over(flow, link);
	link->failed = link->reverse->failed = true;
	while (!sim_run(sim, sim->now + US / 4) && !sim->violation[0] && sim->now < 2 * MS)
		if (evs_in_use_over(flow, link))
			values[0] = (double)(sim->now - failed_at) / BASE_RTT;
	values[1] = fabs((double)flow->condemnations - crossing);
	values[2] = measure_rate(sim, flow, MS) / 1000;
}

static void random_loss(struct sim *sim, int variant, double *values)
{
	struct flow *flow = add_flow(sim, variant, 0, build(sim, 8) - 1, 100);
	struct link *link = fabric_host_link(sim, 0);
	double clean;

	sim_run(sim, 100 * US);
	clean = measure_rate(sim, flow, MS);
	link->config.loss = link->reverse->config.loss = 0.01;
	values[0] = 100 * measure_rate(sim, flow, 10 * MS) / clean;
}

#define BOTH_WAYS(name, run, variant, ...) \
	{ name, run, variant, __VA_ARGS__ }, \
	{ \
		name " (published)", run, (variant) | PUBLISHED, __VA_ARGS__ \
	}

const struct scenario datacentre_scenarios[] = {
	BOTH_WAYS("one flow", incast, 1, { { "us", AT_MOST, 190 } }, false),
	BOTH_WAYS("incast 15 to 1", incast, 15, { { "us", AT_MOST, 2550 } }, false),
	BOTH_WAYS("incast 127 to 1", incast, 127, { { "us", AT_MOST, 23000 } }, false),
	BOTH_WAYS("permutation of 128", permutation, 8, { { "us", AT_MOST, 220 } }, false),
	BOTH_WAYS("permutation of 1024", permutation, 16, { { "us", AT_MOST, 220 } }, true),
	BOTH_WAYS("link failure", link_failure, 0,
		  { { "RTTs until its EVs are retired", AT_MOST, 5 },
		    { "EVs misjudged", AT_MOST, 0 },
		    { "Gb/s afterwards", AT_LEAST, 90 } },
		  false),
	BOTH_WAYS("1% loss", random_loss, 0, { { "% of the loss-free rate", AT_LEAST, 90 } },
		  false),
	{ 0 },
};
