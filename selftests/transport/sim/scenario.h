/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Fixed experiments, each with figures that must be reached. */
#ifndef SIM_SCENARIO_H
#define SIM_SCENARIO_H

#include "flow.h"

#define MAX_FIGURES 4

enum bound {
	AT_MOST,
	AT_LEAST
};

struct figure {
	const char *unit;
	enum bound bound;
	double limit;
};

struct scenario {
	const char *name;
	/* Gives a value for each figure. */
	void (*run)(struct sim *sim, int variant, double *values);
	int variant;
	struct figure figures[MAX_FIGURES];
	bool slow; /* too slow under sanitizers */
};

/* Each ends with an entry that has no name. */
extern const struct scenario datacentre_scenarios[];
extern const struct scenario software_scenarios[];
extern const struct scenario ordinary_scenarios[];

static inline bool figure_met(const struct figure *figure, double value)
{
	return figure->bound == AT_MOST ? value <= figure->limit : value >= figure->limit;
}

/* Runs for @time, and gives the Mb/s of payload that each flow placed meanwhile. */
static inline void measure_rates(struct sim *sim, struct flow **flows, int count, u64 time,
				 double *rates)
{
	for (int i = 0; i < count; i++)
		rates[i] = flows[i]->ledger.placed_bytes;
	if (sim_run(sim, sim->now + time))
		sim_violate(sim, "the flows ran out of messages");
	for (int i = 0; i < count; i++)
		rates[i] = (flows[i]->ledger.placed_bytes - rates[i]) * 8 * US / time;
}

static inline double measure_rate(struct sim *sim, struct flow *flow, u64 time)
{
	double rate;

	measure_rates(sim, &flow, 1, time, &rate);
	return rate;
}

#endif /* SIM_SCENARIO_H */
