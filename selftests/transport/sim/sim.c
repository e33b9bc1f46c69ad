// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include "sim.h"

struct event {
	u64 time;
	u64 order; /* breaks ties */
	event_handler *handler;
	void *subject;
};

struct allocation {
	struct allocation *next;
	void (*release)(void *memory);
	max_align_t memory[];
};

void sim_init(struct sim *sim, u64 seed)
{
	*sim = (struct sim){ .random = sim_hash(seed) };
}

void sim_destroy(struct sim *sim)
{
	while (sim->allocations) {
		struct allocation *allocation = sim->allocations;

		sim->allocations = allocation->next;
		if (allocation->release)
			allocation->release(allocation->memory);
		free(allocation);
	}
	free(sim->events);
}

static void *must_have(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

void *sim_alloc(struct sim *sim, size_t size, void (*release)(void *memory))
{
	struct allocation *allocation = must_have(calloc(1, sizeof(*allocation) + size));

	allocation->next = sim->allocations;
	allocation->release = release;
	sim->allocations = allocation;
	return allocation->memory;
}

static bool precedes(const struct event *a, const struct event *b)
{
	return a->time == b->time ? a->order < b->order : a->time < b->time;
}

/* The events form a binary heap. */
void sim_schedule(struct sim *sim, u64 time, event_handler *handler, void *subject)
{
	struct event event = { max(time, sim->now), sim->events_made++, handler, subject };
	size_t at = sim->event_count++;

	if (at == sim->event_room) {
		sim->event_room = 2 * at + 64;
		sim->events = must_have(reallocarray(sim->events, sim->event_room, sizeof(event)));
	}
	for (; at && precedes(&event, &sim->events[(at - 1) / 2]); at = (at - 1) / 2)
		sim->events[at] = sim->events[(at - 1) / 2];
	sim->events[at] = event;
}

static struct event take_first(struct sim *sim)
{
	struct event *events = sim->events;
	struct event first = events[0], last = events[--sim->event_count];
	size_t at = 0;

	for (size_t child = 1; child < sim->event_count; at = child, child = 2 * at + 1) {
		child += child + 1 < sim->event_count &&
			 precedes(&events[child + 1], &events[child]);
		if (precedes(&last, &events[child]))
			break;
		events[at] = events[child];
	}
	events[at] = last;
	return first;
}

bool sim_run(struct sim *sim, u64 until)
{
	while (sim->unfinished_flows && !sim->violation[0]) {
		struct event event;

		if (!sim->event_count) {
			sim_violate(sim, "stalled with no packet in flight and no timer");
		} else if (sim->events[0].time > until) {
			sim->now = until;
			break;
		} else {
			event = take_first(sim);
			sim->now = event.time;
			event.handler(sim, event.subject);
		}
	}
	return !sim->unfinished_flows;
}

void sim_violate(struct sim *sim, const char *format, ...)
{
	va_list arguments;

	if (sim->violation[0])
		return;
	va_start(arguments, format);
	vsnprintf(sim->violation, sizeof(sim->violation), format, arguments);
	va_end(arguments);
}

/* SplitMix64, which unlike the C library's generators is the same everywhere. */
u64 sim_hash(u64 value)
{
	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ULL;
	value = (value ^ value >> 27) * 0x94d049bb133111ebULL;
	return value ^ value >> 31;
}

u64 sim_random(struct sim *sim)
{
	sim->random += 0x9e3779b97f4a7c15ULL;
	return sim_hash(sim->random);
}

u64 sim_between(struct sim *sim, u64 least, u64 most)
{
	return least + sim_random(sim) % (most - least + 1);
}

bool sim_chance(struct sim *sim, double probability)
{
	return probability > 0 && (double)(sim_random(sim) >> 11) * 0x1p-53 < probability;
}
