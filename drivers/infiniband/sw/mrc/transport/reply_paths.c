// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Chooses the EVs of replies. A responder never learns whether a reply arrived.
 * But it answers each of the peer's EVs on a fixed EV of its own, so the peer sees
 * that round trip fail, and probes it. A second probe with no data in between
 * therefore means that the reply was lost, and data after it means that the next
 * reply arrived.
 */
#include <linux/hash.h>

#include "paths.h"

static struct mrc_reply_route *mrc_paths_reply_route(const struct mrc_paths *paths, u32 entropy)
{
	return &paths->routes[hash_32(entropy, 16) * paths->count >> 16];
}

static u8 mrc_paths_probe_tag(u32 entropy)
{
	return hash_32(entropy, 24);
}

/* Returns a DENIED EV only if all are. */
u16 mrc_paths_pick_reply(const struct mrc_paths *paths, u32 trigger_entropy)
{
	u16 ev = mrc_paths_reply_route(paths, trigger_entropy)->ev;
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
	struct mrc_reply_route *route = mrc_paths_reply_route(paths, entropy);

	paths->probed_routes += !route->probes;
	/* Count probes from any EV, so that two that share a route and alternate still move it. */
	route->probe_tag = mrc_paths_probe_tag(entropy);
	route->probes = route->probes == U8_MAX ? 2 : route->probes + 1;
	if (route->probes == 1)
		return;

	/* The known-good EV may have failed since, so every other attempt picks at random. */
	if (route->probes % 2 == 0 && paths->known_good_reply != MRC_NO_INDEX &&
	    paths->known_good_reply != route->ev)
		route->ev = paths->known_good_reply;
	else
		route->ev = mrc_paths_random(paths, paths->count);
}

/* Need not be called while @probed_routes is 0. */
void mrc_paths_peer_wrote(struct mrc_paths *paths, u32 entropy)
{
	struct mrc_reply_route *route = mrc_paths_reply_route(paths, entropy);

	if (!route->probes || route->probe_tag != mrc_paths_probe_tag(entropy))
		return;
	if (route->probes > 1)
		paths->known_good_reply = route->ev;
	route->probes = 0;
	paths->probed_routes--;
}
