/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A virtual clock, its events, and the one source of chance. Times are ns. */
#ifndef SIM_SIM_H
#define SIM_SIM_H

#include "shim/kernel.h"

#define US 1000ULL
#define MS (1000 * US)
#define SECOND (1000 * MS)
#define MBPS 1000000ULL
#define GBPS (1000 * MBPS)
#define KIB 1024U

struct sim;

typedef void event_handler(struct sim *sim, void *subject);

struct sim {
	u64 now;
	u64 random;
	/* The first thing that went wrong, which stops the run; or empty. */
	char violation[160];
	unsigned int unfinished_flows;
	/* Whether packets are encoded and carry their payload, or only stand for it. */
	bool real_bytes;
	bool always_bursts;

	struct event *events;
	size_t event_count;
	size_t event_room;
	u64 events_made;
	struct allocation *allocations;

	struct node *nodes;
	struct link *cpu;
	struct packet *spare_packets;
};

void sim_init(struct sim *sim, u64 seed);
void sim_destroy(struct sim *sim);

/* Zeroed memory that lasts as long as @sim. Before it goes, @release sees it, if given. */
void *sim_alloc(struct sim *sim, size_t size, void (*release)(void *memory));

void sim_schedule(struct sim *sim, u64 time, event_handler *handler, void *subject);

/* Runs up to @until. Returns true sooner if every flow finishes. */
bool sim_run(struct sim *sim, u64 until);

void sim_violate(struct sim *sim, const char *format, ...) __attribute__((format(printf, 2, 3)));

u64 sim_hash(u64 value);
u64 sim_random(struct sim *sim);
u64 sim_between(struct sim *sim, u64 least, u64 most);
bool sim_chance(struct sim *sim, double probability);

#endif /* SIM_SIM_H */
