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

bool mrc_paths_needs_full_probe(const struct mrc_paths *paths, u16 ev)
{
	return paths->takes_full_probes && paths->evs[ev].large_losses == LOSSES_TO_DOUBT;
}

void mrc_paths_note_probe_size(struct mrc_paths *paths, u16 ev, bool full)
{
	paths->evs[ev].probed_full = full;
	if (full && paths->full_unanswered < U8_MAX)
		paths->full_unanswered++;
}

bool mrc_paths_drop_full_probes(const struct mrc_paths *paths)
{
	return paths->full_unanswered >= UNANSWERED_TO_BLAME;
}
