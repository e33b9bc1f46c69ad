// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Finds paths whose MTU is too small. Such a path answers probes and goes on losing
 * data, so an EV that loses large packets twice running is probed at full size.
 * ICMP plays no part: it is often filtered, and it names a destination, not a path.
 */
#include "paths.h"

#define LOSSES_TO_DOUBT		2
/* Full-size probes that are spent on learning whether the peer answers any. */
#define MAX_TRIALS		8
#define UNANSWERED_TO_BLAME	3
#define SMALL_PROBE_SPACING	4

/* Returns whether to send a full-size probe on some sound EV, to see if the peer answers those. */
bool mrc_paths_lost_large(struct mrc_paths *paths, u16 index)
{
	struct mrc_ev *ev = &paths->evs[index];

	/* Several packets may have been on their way; only a loss after a probe's reply is news. */
	if (ev->state == MRC_EV_GOOD && ev->large_losses < LOSSES_TO_DOUBT)
		ev->large_losses++;
	return ev->large_losses == LOSSES_TO_DOUBT && !paths->takes_full_probes &&
	       paths->full_unanswered < MAX_TRIALS;
}

static bool mrc_paths_doubts_mtu(const struct mrc_paths *paths, const struct mrc_ev *ev)
{
	return paths->takes_full_probes && ev->large_losses == LOSSES_TO_DOUBT;
}

/* A bad EV also gets some small probes, which tell a small MTU from a dead path. */
bool mrc_paths_needs_full_probe(const struct mrc_paths *paths, u16 index)
{
	const struct mrc_ev *ev = &paths->evs[index];

	if (ev->state == MRC_EV_ASSUMED_BAD && ev->probed_full &&
	    (!ev->carries_small || !(ev->probe_serial % SMALL_PROBE_SPACING)))
		return false;
	return mrc_paths_doubts_mtu(paths, ev);
}

void mrc_paths_note_probe_size(struct mrc_paths *paths, u16 index, bool full)
{
	struct mrc_ev *ev = &paths->evs[index];

	ev->probed_full = full;
	if (full && paths->full_unanswered < U8_MAX)
		paths->full_unanswered++;
	if (!full && ev->carries_small)
		ev->carries_small--;
}

/* For a reply to the EV's @latest probe, or an older one. Returns true if the EV must stay bad. */
bool mrc_paths_only_small_answered(struct mrc_paths *paths, u16 index, bool latest)
{
	struct mrc_ev *ev = &paths->evs[index];
	bool is_news = !ev->carries_small;

	if (ev->state != MRC_EV_ASSUMED_BAD || !mrc_paths_doubts_mtu(paths, ev) ||
	    (latest && ev->probed_full))
		return false;
	if (latest) {
		ev->carries_small = 2;
		if (is_news && paths->found_too_small)
			paths->found_too_small(paths, index);
	}
	return true;
}

bool mrc_paths_drop_full_probes(const struct mrc_paths *paths)
{
	return paths->full_unanswered >= UNANSWERED_TO_BLAME;
}
