// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Chooses the EVs of replies. A responder never hears what became of them, but
 * it answers each of the peer's EVs on a fixed EV of its own, so the peer does:
 * it finds that round trip silent and probes it. A probe that comes again, with
 * no data in between, thus says that the reply was lost, and data that follows
 * says that the next one was not.
 */
#include <linux/hash.h>

#include "paths.h"

static struct mrc_reply_route *route_of(const struct mrc_paths *paths, u32 entropy)
{
	return &paths->routes[hash_32(entropy, 16) * paths->count >> 16];
}

static u8 prober_tag(u32 entropy)
{
	return hash_32(entropy, 24);
}

/* Returns a DENIED EV only if all are. */
u16 mrc_paths_pick_reply(const struct mrc_paths *paths, u32 trigger_entropy)
{
	u16 ev = route_of(paths, trigger_entropy)->ev;
	unsigned int left;

	for (left = paths->count; left; left--) {
		u8 state = paths->evs[ev].state;

		if (state != MRC_EV_ASSUMED_BAD && state != MRC_EV_DENIED)
			break;
		ev = ev + 1 == paths->count ? 0 : ev + 1;
	}
	return ev;
}

void mrc_paths_peer_probed(struct mrc_paths *paths, u32 entropy)
{
	struct mrc_reply_route *route = route_of(paths, entropy);

	paths->probed_routes += !route->probes;
	/* Two EVs that share a route and take turns to probe must move it too. */
	route->prober = prober_tag(entropy);
	route->probes = route->probes == U8_MAX ? 2 : route->probes + 1;
	if (route->probes == 1)
		return;

	/* What was proven may have died since, so every other try is a fresh draw. */
	if (route->probes % 2 == 0 && paths->proven_reply != MRC_NO_INDEX &&
	    paths->proven_reply != route->ev)
		route->ev = paths->proven_reply;
	else
		route->ev = mrc_paths_random(paths, paths->count);
}

/* Need not be called while @probed_routes is 0. */
void mrc_paths_peer_wrote(struct mrc_paths *paths, u32 entropy)
{
	struct mrc_reply_route *route = route_of(paths, entropy);

	if (!route->probes || route->prober != prober_tag(entropy))
		return;
	if (route->probes > 1)
		paths->proven_reply = route->ev;
	route->probes = 0;
	paths->probed_routes--;
}
