// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* EV rotation and health. */
#include <linux/errno.h>
#include <linux/gcd.h>
#include <linux/hash.h>
#include <linux/minmax.h>
#include <linux/slab.h>

#include "paths.h"
#include "wire.h"

#define PROBES_TO_CONDEMN	4
/* A bad EV is probed every so many reply waits, but within these bounds. */
#define BAD_PROBE_WAITS		32
#define BAD_PROBE_MAX_NS	500000000ULL
#define PROBE_SERIAL_MASK	(U16_MAX >> MRC_EV_INDEX_BITS)

/* Spraying needs only an even spread, and the simulator needs to replay it. */
static u32 random_below(struct mrc_paths *paths, u32 bound)
{
	paths->random = paths->random * 1664525 + 1013904223;
	return (u64)paths->random * bound >> 32;
}

int mrc_paths_init(struct mrc_paths *paths, u16 count, u16 min_active, u32 seed)
{
	unsigned int i;

	*paths = (struct mrc_paths){
		.evs = kvcalloc(count, sizeof(*paths->evs), GFP_KERNEL_ACCOUNT),
		.links = kvcalloc(count, sizeof(*paths->links), GFP_KERNEL_ACCOUNT),
		.random = seed,
		.count = count,
		.active = count,
		.min_active = max_t(u16, min_active, 1),
	};
	if (!paths->evs || !paths->links) {
		mrc_paths_destroy(paths);
		return -ENOMEM;
	}

	for (i = 0; i < count; i++)
		paths->evs[i].state = MRC_EV_GOOD;
	for (i = 0; i < MRC_EV_GOOD; i++)
		mrc_list_init(&paths->lists[i]);
	paths->cursor = random_below(paths, count);
	return 0;
}

/* Leaves @paths all zero, and accepts one that is. */
void mrc_paths_destroy(struct mrc_paths *paths)
{
	kvfree(paths->evs);
	kvfree(paths->links);
	*paths = (struct mrc_paths){};
}

static void set_state(struct mrc_paths *paths, u16 ev, enum mrc_ev_state state)
{
	u8 old = paths->evs[ev].state;

	if (old == MRC_EV_GOOD)
		paths->active--;
	else
		mrc_list_remove(&paths->lists[old], paths->links, ev);

	paths->evs[ev].state = state;
	if (state == MRC_EV_GOOD)
		paths->active++;
	else
		mrc_list_append(&paths->lists[state], paths->links, ev);
}

/* A stride that shares no factor with the count visits every EV once a round. */
static u16 rotate(struct mrc_paths *paths)
{
	if (!paths->left_in_round) {
		paths->left_in_round = paths->count;
		paths->stride = 1 + random_below(paths, paths->count - 1);
		while (gcd(paths->stride, paths->count) != 1)
			paths->stride--;
	}
	paths->left_in_round--;
	paths->cursor += paths->stride;
	if (paths->cursor >= paths->count)
		paths->cursor -= paths->count;
	return paths->cursor;
}

/* Ends, because an EV is always GOOD and each visit uses up one of its skips. */
u16 mrc_paths_pick(struct mrc_paths *paths)
{
	for (;;) {
		u16 index = rotate(paths);
		struct mrc_ev *ev = &paths->evs[index];

		if (ev->state != MRC_EV_GOOD)
			continue;
		if (!ev->skips)
			return index;
		ev->skips--;
	}
}

/*
 * A responder never hears what became of its replies. By answering each of the
 * peer's EVs on a fixed EV of its own, it lets the peer learn the round trip.
 */
u16 mrc_paths_pick_reply(const struct mrc_paths *paths, u32 trigger_entropy)
{
	u16 ev = hash_32(trigger_entropy, 16) * paths->count >> 16;

	while (paths->evs[ev].state == MRC_EV_ASSUMED_BAD)
		ev = ev + 1 == paths->count ? 0 : ev + 1;
	return ev;
}

static void retire(struct mrc_paths *paths, u16 ev, enum mrc_ev_state state)
{
	if (paths->evs[ev].state != MRC_EV_GOOD || paths->active <= paths->min_active)
		return;
	paths->evs[ev].unanswered = 0;
	set_state(paths, ev, state);
}

void mrc_paths_marked(struct mrc_paths *paths, u16 ev, u8 mark)
{
	if (mark == MRC_MARK_SKIP_ONCE)
		paths->evs[ev].skips = 1;
	else if (mark == MRC_MARK_ALWAYS_SKIP)
		retire(paths, ev, MRC_EV_ASSUMED_BAD);
}

void mrc_paths_lost(struct mrc_paths *paths, u16 ev)
{
	retire(paths, ev, MRC_EV_SUSPECT);
}

/* When the next EV that is out of use needs a probe, and which it is. */
u64 mrc_paths_probe_due(const struct mrc_paths *paths, u64 reply_wait, u16 *ev)
{
	const u64 waits[] = {
		[MRC_EV_SUSPECT] = 0,
		[MRC_EV_PROBING] = reply_wait,
		[MRC_EV_ASSUMED_BAD] = max_t(u64, reply_wait,
					     min_t(u64, reply_wait * BAD_PROBE_WAITS,
						   BAD_PROBE_MAX_NS)),
	};
	u64 earliest = MRC_NEVER;
	unsigned int state;

	if (paths->active == paths->count)
		return MRC_NEVER;

	for (state = 0; state < MRC_EV_GOOD; state++) {
		u16 first = paths->lists[state].first;

		if (first != MRC_NO_INDEX && paths->evs[first].probed_at + waits[state] < earliest) {
			earliest = paths->evs[first].probed_at + waits[state];
			*ev = first;
		}
	}
	return earliest;
}

/* Returns the probe's id, which names the EV: peers may echo entropy either way round. */
u16 mrc_paths_probe_sent(struct mrc_paths *paths, u16 index, u64 now)
{
	struct mrc_ev *ev = &paths->evs[index];

	if (ev->state == MRC_EV_ASSUMED_BAD)
		set_state(paths, index, MRC_EV_ASSUMED_BAD);
	else if (ev->state != MRC_EV_GOOD)
		set_state(paths, index, ev->unanswered++ < PROBES_TO_CONDEMN ?
					MRC_EV_PROBING : MRC_EV_ASSUMED_BAD);

	ev->probed_at = now;
	ev->probe_serial = (ev->probe_serial + 1) & PROBE_SERIAL_MASK;
	return ev->probe_serial << MRC_EV_INDEX_BITS | index;
}

/* Returns when the probe was sent, or 0 if a later one has replaced it. */
u64 mrc_paths_probe_answered(struct mrc_paths *paths, u16 probe_id, u8 mark)
{
	u16 index = probe_id % MRC_MAX_EVS;
	struct mrc_ev *ev;

	if (index >= paths->count)
		return 0;

	ev = &paths->evs[index];
	if (mark != MRC_MARK_ALWAYS_SKIP)
		set_state(paths, index, MRC_EV_GOOD);
	mrc_paths_marked(paths, index, mark);
	return probe_id >> MRC_EV_INDEX_BITS == ev->probe_serial ? ev->probed_at : 0;
}
