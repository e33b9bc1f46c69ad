// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* EV rotation, load balancing and health, as the requester needs them. */
#include <linux/errno.h>
#include <linux/gcd.h>
#include <linux/hash.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/slab.h>

#include "paths.h"
#include "wire.h"

#define PROBES_TO_ASSUME_BAD	6
/* Signs of a failed link: this many EVs lose packets at once, or one loses this many probes. */
#define SUSPECTS_TO_SWEEP	8
#define PROBES_TO_SWEEP		3
#define MAX_SWEPT		256
#define MISSES_TO_SUSPECT	2
/* Other connections avoid a dead EV for about a second. Its finder's probes renew that. */
#define FOUND_DEAD_SHIFT	20
#define FOUND_DEAD_TICKS	1024
/*
 * A bad EV is probed every BAD_PROBE_WAITS reply waits; see mrc_paths_long_wait()
 * for the bounds.
 */
#define BAD_PROBE_WAITS		32
#define BAD_PROBE_MAX_NS	500000000ULL
/* Probes are paced, or a full queue would drop the same tail of each burst of them. */
#define PROBES_PER_WAIT		64
#define PROBES_PER_PACKET	4
#define PROBE_BURST		4
/* Probing slows down after this many reply waits in which nothing arrived. */
#define FULL_RATE_WAITS		4
#define PROBE_SERIAL_MASK	(U16_MAX >> MRC_EV_INDEX_BITS)

/*
 * A packet that is faster than average earns its EV part of an extra turn, in
 * units of 1/WHOLE_TURN: EARLINESS_GAIN times the share of the delay saved, up to
 * MAX_EARNED.
 */
#define WHOLE_TURN		256
#define EARLINESS_GAIN		(4 * WHOLE_TURN)
#define MAX_EARNED		(WHOLE_TURN * 7 / 8)

int mrc_paths_init(struct mrc_paths *paths, u16 count, u16 min_active, u32 seed)
{
	unsigned int i;

	*paths = (struct mrc_paths){
		.evs = kvcalloc(count, sizeof(*paths->evs), GFP_KERNEL_ACCOUNT),
		.links = kvcalloc(count, sizeof(*paths->links), GFP_KERNEL_ACCOUNT),
		.routes = kvcalloc(count, sizeof(*paths->routes), GFP_KERNEL_ACCOUNT),
		.random = hash_32(seed, 32),
		.probes_per_wait = PROBES_PER_WAIT,
		.count = count,
		.active = count,
		.active_on_port = { count },
		.active_ports = BIT(0),
		.min_active = max_t(u16, min_active, 1),
		.known_good_reply = MRC_NO_INDEX,
	};
	if (!paths->evs || !paths->links || !paths->routes) {
		mrc_paths_destroy(paths);
		return -ENOMEM;
	}

	for (i = 0; i < count; i++) {
		paths->evs[i].state = MRC_EV_GOOD;
		paths->routes[i].ev = i;
	}
	for (i = 0; i < MRC_EV_GOOD; i++)
		mrc_list_init(&paths->lists[i]);
	for (i = 0; i < MRC_KNOWN_GOOD_EVS; i++)
		paths->known_good[i] = MRC_NO_INDEX;

	/* A stride that shares no factor with the count visits every EV once a round. */
	paths->cursor = mrc_paths_random(paths, count);
	paths->stride = 1 + mrc_paths_random(paths, count - 1);
	while (gcd(paths->stride, count) != 1)
		paths->stride--;
	return 0;
}

/* Zeroes @paths. Safe to call on one that is already zeroed. */
void mrc_paths_destroy(struct mrc_paths *paths)
{
	kvfree(paths->evs);
	kvfree(paths->links);
	kvfree(paths->routes);
	*paths = (struct mrc_paths){};
}

static void mrc_paths_count_active(struct mrc_paths *paths, u8 port, int change)
{
	paths->active += change;
	paths->active_on_port[port] += change;
	if (paths->active_on_port[port])
		paths->active_ports |= BIT(port);
	else
		paths->active_ports &= ~BIT(port);
}

/* Every EV starts on port 0. */
void mrc_paths_set_port(struct mrc_paths *paths, u16 index, u8 port)
{
	struct mrc_ev *ev = &paths->evs[index];

	if (ev->state == MRC_EV_GOOD) {
		mrc_paths_count_active(paths, ev->port, -1);
		mrc_paths_count_active(paths, port, 1);
	}
	ev->port = port;
}

static void mrc_paths_set_state(struct mrc_paths *paths, u16 ev, enum mrc_ev_state state)
{
	bool bad = state == MRC_EV_ASSUMED_BAD;
	u8 old = paths->evs[ev].state;
	bool was_bad = old == MRC_EV_ASSUMED_BAD;

	paths->evs[ev].state = state;
	mrc_paths_count_active(paths, paths->evs[ev].port,
			       (state == MRC_EV_GOOD) - (old == MRC_EV_GOOD));
	paths->probing += (state == MRC_EV_PROBING) - (old == MRC_EV_PROBING);
	paths->denied += (state == MRC_EV_DENIED) - (old == MRC_EV_DENIED);
	if (old < MRC_EV_GOOD)
		mrc_list_remove(&paths->lists[old], paths->links, ev);
	if (state < MRC_EV_GOOD)
		mrc_list_append(&paths->lists[state], paths->links, ev);

	if (paths->health_changed && state != MRC_EV_DENIED && bad != was_bad)
		paths->health_changed(paths, ev, bad);
}

/* Denies or allows an EV. If too few are left in use, the least suspect are brought back. */
void mrc_paths_deny(struct mrc_paths *paths, u16 ev, bool denied)
{
	bool was_denied = paths->evs[ev].state == MRC_EV_DENIED;
	unsigned int state;

	if (denied == was_denied)
		return;
	mrc_paths_set_state(paths, ev, denied ? MRC_EV_DENIED : MRC_EV_GOOD);

	for (state = 0; state < MRC_EV_GOOD; state++)
		while (paths->active < paths->min_active && !mrc_list_empty(&paths->lists[state]))
			mrc_paths_set_state(paths, paths->lists[state].first, MRC_EV_GOOD);
}

static u16 *mrc_paths_find_known_good(struct mrc_paths *paths, u16 ev)
{
	unsigned int i;

	for (i = 0; i < MRC_KNOWN_GOOD_EVS; i++)
		if (paths->known_good[i] == ev)
			return &paths->known_good[i];
	return NULL;
}

static void mrc_paths_forget_known_good(struct mrc_paths *paths, u16 ev)
{
	u16 *entry;

	while ((entry = mrc_paths_find_known_good(paths, ev)))
		*entry = MRC_NO_INDEX;
}

static u32 mrc_paths_tick(u64 now)
{
	return now >> FOUND_DEAD_SHIFT | 1;
}

static void mrc_paths_tell_others(struct mrc_paths *paths, u16 ev, u32 found_dead)
{
	if (paths->found_dead)
		WRITE_ONCE(paths->found_dead[ev], found_dead);
}

static bool mrc_paths_others_found_dead(const struct mrc_paths *paths, u16 ev)
{
	u32 tick = paths->found_dead ? READ_ONCE(paths->found_dead[ev]) : 0;

	/* Another CPU's clock reading may be a little ahead. */
	return tick && mrc_paths_tick(paths->now) + 2 - tick < FOUND_DEAD_TICKS;
}

/* Resets an EV's state and statistics when it is given another path. It stays denied if it was. */
void mrc_paths_reset(struct mrc_paths *paths, u16 index)
{
	struct mrc_ev *ev = &paths->evs[index];

	if (ev->state != MRC_EV_DENIED)
		mrc_paths_set_state(paths, index, MRC_EV_GOOD);
	*ev = (struct mrc_ev){
		.port = ev->port,
		.state = ev->state,
		.probe_serial = ev->probe_serial,
	};
	mrc_paths_forget_known_good(paths, index);
	mrc_paths_tell_others(paths, index, 0);
}

static u16 mrc_paths_next_in_rotation(const struct mrc_paths *paths, u16 ev)
{
	ev += paths->stride;
	return ev >= paths->count ? ev - paths->count : ev;
}

/* Skip EVs on a busy port, unless all ports are busy. */
static bool mrc_paths_is_available(const struct mrc_paths *paths, const struct mrc_ev *ev)
{
	return ev->state == MRC_EV_GOOD &&
	       (!(paths->busy_ports & BIT(ev->port)) || mrc_paths_blocked(paths));
}

/* Advances to the next usable EV. The loop terminates because each visit uses something up. */
static u16 mrc_paths_rotate(struct mrc_paths *paths)
{
	u16 index = paths->cursor, may_avoid = paths->active - 1;

	while (paths->active) {
		struct mrc_ev *ev;

		index = mrc_paths_next_in_rotation(paths, index);
		ev = &paths->evs[index];
		if (!mrc_paths_is_available(paths, ev))
			continue;
		if (ev->skips)
			ev->skips--;
		else if (may_avoid && mrc_paths_others_found_dead(paths, index))
			may_avoid--;
		else
			break;
	}
	paths->cursor = index;
	return index;
}

/*
 * Picks the next EV: not the previous one if there is a choice, and a DENIED one
 * only if all are.
 */
u16 mrc_paths_pick(struct mrc_paths *paths)
{
	u16 ev;

	while (paths->extra_out != paths->extra_in) {
		ev = paths->extra[paths->extra_out++ % MRC_EXTRA_TURNS];
		if (mrc_paths_is_available(paths, &paths->evs[ev]) && !paths->evs[ev].skips &&
		    ev != paths->last_picked)
			goto picked;
	}
	ev = mrc_paths_rotate(paths);
	if (ev == paths->last_picked)
		ev = mrc_paths_rotate(paths);
picked:
	paths->last_picked = ev;
	return ev;
}

/* For resends and probes: just after a link fails, many EVs are dead but not yet suspected. */
u16 mrc_paths_pick_known_good(struct mrc_paths *paths)
{
	unsigned int i;

	for (i = 0; i < MRC_KNOWN_GOOD_EVS; i++) {
		u16 ev = paths->known_good[paths->known_good_out++ % MRC_KNOWN_GOOD_EVS];

		if (ev != MRC_NO_INDEX && mrc_paths_is_available(paths, &paths->evs[ev]))
			return ev;
	}
	return mrc_paths_pick(paths);
}

static void mrc_paths_record_rtt(struct mrc_ev *ev, u64 rtt)
{
	u32 sample = min_t(u64, rtt, U32_MAX);

	ev->rtt = ev->rtt ? ev->rtt - ev->rtt / 4 + sample / 4 : sample;
	ev->missed_replies = 0;
}

/*
 * A Write on this EV got a reply after @rtt, so the EV is known to be good. A
 * probe's reply does not count: probing that EV again would make the peer move its
 * replies to another path.
 */
void mrc_paths_answered(struct mrc_paths *paths, u16 ev, u64 rtt)
{
	mrc_paths_record_rtt(&paths->evs[ev], rtt);
	paths->known_good[paths->known_good_in++ % MRC_KNOWN_GOOD_EVS] = ev;
}

static void mrc_paths_retire(struct mrc_paths *paths, u16 ev, enum mrc_ev_state state)
{
	mrc_paths_forget_known_good(paths, ev);
	if (paths->evs[ev].state != MRC_EV_GOOD || paths->active <= paths->min_active)
		return;
	paths->evs[ev].unanswered = 0;
	mrc_paths_set_state(paths, ev, state);
}

/*
 * A packet that requested an ACK was acknowledged by another packet's reply, so
 * its own may have been lost. Unless that reply is @overdue it may only be
 * reordered, so wait for a second case.
 */
void mrc_paths_reply_missed(struct mrc_paths *paths, u16 index, bool overdue)
{
	struct mrc_ev *ev = &paths->evs[index];

	if (!overdue && ++ev->missed_replies < MISSES_TO_SUSPECT)
		return;
	ev->missed_replies = 0;
	mrc_paths_retire(paths, index, MRC_EV_SUSPECT);
}

/*
 * A packet took @delay, less than the @average, so its path has spare capacity and
 * earns part of an extra turn, taken at once. Skipping slow EVs instead would act
 * only a round later, by when a short queue has emptied.
 */
void mrc_paths_early(struct mrc_paths *paths, u16 ev, u64 delay, u64 average)
{
	u8 waiting = paths->extra_in - paths->extra_out;

	if (waiting == MRC_EXTRA_TURNS)
		return;
	paths->extra_credit += min_t(u64, div64_u64((average - delay) * EARLINESS_GAIN, average),
				     MAX_EARNED);
	if (paths->extra_credit < WHOLE_TURN)
		return;
	paths->extra_credit -= WHOLE_TURN;
	paths->extra[paths->extra_in++ % MRC_EXTRA_TURNS] = ev;
}

void mrc_paths_marked(struct mrc_paths *paths, u16 ev, u8 mark)
{
	if (mark == MRC_MARK_SKIP_ONCE) {
		paths->evs[ev].marks++;
		paths->evs[ev].skips = 1;
	} else if (mark == MRC_MARK_ALWAYS_SKIP) {
		mrc_paths_retire(paths, ev, MRC_EV_ASSUMED_BAD);
	}
}

void mrc_paths_lost(struct mrc_paths *paths, u16 ev, bool in_burst)
{
	if (!paths->probing && mrc_list_empty(&paths->lists[MRC_EV_SUSPECT]))
		paths->lost_in_bursts = 0;
	if (in_burst && paths->lost_in_bursts < SUSPECTS_TO_SWEEP)
		paths->lost_in_bursts++;
	mrc_paths_retire(paths, ev, MRC_EV_SUSPECT);
	/* A connection that waits for its turns sends too little to find dead paths by itself. */
	if (paths->evs[ev].state == MRC_EV_SUSPECT)
		mrc_paths_tell_others(paths, ev, mrc_paths_tick(paths->now));
}

/* An unanswered probe counts against an EV only if something sent later has been answered. */
static bool mrc_paths_probe_overtaken(const struct mrc_paths *paths, u16 ev)
{
	return paths->evs[ev].probed_at < paths->answered_sent_at;
}

static u64 mrc_paths_long_wait(u64 reply_wait)
{
	return max(reply_wait, min(reply_wait * BAD_PROBE_WAITS, BAD_PROBE_MAX_NS));
}

/* When the next EV that is out of use needs a probe, and which it is. */
u64 mrc_paths_probe_due(const struct mrc_paths *paths, u64 reply_wait, u16 *ev)
{
	u64 earliest = MRC_NEVER;
	unsigned int state;

	if (!mrc_paths_need_probes(paths))
		return MRC_NEVER;

	for (state = 0; state < MRC_EV_GOOD; state++) {
		u16 first = paths->lists[state].first;
		u64 due;

		if (first == MRC_NO_INDEX)
			continue;

		due = paths->evs[first].probed_at;
		if (state == MRC_EV_PROBING && mrc_paths_probe_overtaken(paths, first))
			due += reply_wait;
		else if (state != MRC_EV_SUSPECT)
			due += mrc_paths_long_wait(reply_wait);
		if (due < earliest) {
			earliest = due;
			*ev = first;
		}
	}
	return max(earliest, paths->next_probe_at);
}

/*
 * A failed link takes many EVs with it. Finding each by a lost Write is slow, and
 * slower as each loss shrinks the window. So suspect, and thus probe, the next EVs
 * in the rotation all at once. The known-good EVs carry the traffic meanwhile.
 */
static void mrc_paths_sweep(struct mrc_paths *paths, u64 *last_sweep, u64 reply_wait, u64 now)
{
	unsigned int left = min_t(unsigned int, paths->count, MAX_SWEPT);
	u16 ev = paths->cursor;

	if (*last_sweep && now < *last_sweep + mrc_paths_long_wait(reply_wait))
		return;
	*last_sweep = now;
	while (left--) {
		ev = mrc_paths_next_in_rotation(paths, ev);
		if (!mrc_paths_find_known_good(paths, ev))
			mrc_paths_retire(paths, ev, MRC_EV_SUSPECT);
	}
}

/* For an EV that is about to join those being probed. Bursts meet fewer EVs, so packets count. */
static bool mrc_paths_many_are_lost(const struct mrc_paths *paths)
{
	return paths->probing && paths->probing < SUSPECTS_TO_SWEEP &&
	       paths->probing + 1 + paths->lost_in_bursts >= SUSPECTS_TO_SWEEP;
}

/*
 * Probes do not count against the congestion window. At their full rate they would
 * fill a slow link's queue and crowd out Writes, so scale the rate with the
 * window.
 */
void mrc_paths_pace_probes(struct mrc_paths *paths, u32 window_packets)
{
	paths->probes_per_wait = min_t(u32, window_packets * PROBES_PER_PACKET, PROBES_PER_WAIT);
}

/* Slow down while nothing arrives: trimmed probes have priority, and may be starving Writes. */
static u64 mrc_paths_probe_gap(const struct mrc_paths *paths, u64 reply_wait, u64 now)
{
	u64 silence = now - min(now, paths->answered_sent_at);

	return div_u64(clamp(silence / FULL_RATE_WAITS, reply_wait,
			     mrc_paths_long_wait(reply_wait)),
		       paths->probes_per_wait);
}

/*
 * Returns the probe's id, which contains the EV's index. The echoed entropy cannot
 * identify the EV, because peers may echo it either way round.
 */
u16 mrc_paths_probe_sent(struct mrc_paths *paths, u16 index, u64 reply_wait, u64 now)
{
	struct mrc_ev *ev = &paths->evs[index];
	u64 gap = mrc_paths_probe_gap(paths, reply_wait, now);

	if (ev->state == MRC_EV_PROBING && mrc_paths_probe_overtaken(paths, index) &&
	    ++ev->unanswered == PROBES_TO_SWEEP)
		mrc_paths_sweep(paths, &paths->swept_for_silence_at, reply_wait, now);
	else if (ev->state == MRC_EV_SUSPECT && mrc_paths_many_are_lost(paths))
		mrc_paths_sweep(paths, &paths->swept_for_losses_at, reply_wait, now);

	if (ev->state == MRC_EV_ASSUMED_BAD)
		mrc_paths_set_state(paths, index, MRC_EV_ASSUMED_BAD);
	else if (ev->state < MRC_EV_GOOD)
		mrc_paths_set_state(paths, index,
				    ev->unanswered < PROBES_TO_ASSUME_BAD ? MRC_EV_PROBING :
									    MRC_EV_ASSUMED_BAD);

	if (ev->state < MRC_EV_GOOD && ev->unanswered)
		mrc_paths_tell_others(paths, index, mrc_paths_tick(now));

	if (now > paths->next_probe_at + PROBE_BURST * gap)
		paths->next_probe_at = now - PROBE_BURST * gap;
	paths->next_probe_at += gap;

	ev->probed_at = now;
	ev->probe_serial = (ev->probe_serial + 1) & PROBE_SERIAL_MASK;
	return ev->probe_serial << MRC_EV_INDEX_BITS | index;
}

/* Returns when the probe was sent, or 0 if a later one has replaced it. */
u64 mrc_paths_probe_answered(struct mrc_paths *paths, u16 probe_id, u8 mark, u64 now)
{
	u16 index = probe_id % MRC_MAX_EVS;
	struct mrc_ev *ev;
	bool latest;

	if (index >= paths->count || !paths->evs[index].probed_at)
		return 0;

	ev = &paths->evs[index];
	latest = probe_id >> MRC_EV_INDEX_BITS == ev->probe_serial;
	if (ev->state < MRC_EV_GOOD && mark != MRC_MARK_ALWAYS_SKIP &&
	    !mrc_paths_only_small_answered(paths, index, latest)) {
		mrc_paths_set_state(paths, index, MRC_EV_GOOD);
		mrc_paths_tell_others(paths, index, 0);
	}
	mrc_paths_marked(paths, index, mark);
	if (!latest)
		return 0;
	if (ev->probed_full) {
		paths->takes_full_probes = true;
		paths->full_unanswered = 0;
		mrc_paths_carried_full(paths, index);
	}
	mrc_paths_record_rtt(ev, max(now, ev->probed_at) - ev->probed_at);
	return ev->probed_at;
}
