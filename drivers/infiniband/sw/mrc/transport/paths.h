/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Chooses an EV for each packet and keeps one connection's view of their
 * health. An EV is an index here; the host knows what it looks like on the wire.
 */
#ifndef MRC_TRANSPORT_PATHS_H
#define MRC_TRANSPORT_PATHS_H

#include "index_list.h"

#define MRC_EV_INDEX_BITS	12
#define MRC_MAX_EVS		(1 << MRC_EV_INDEX_BITS)
#define MRC_DEFAULT_EVS		128
#define MRC_DEFAULT_MIN_ACTIVE	8
#define MRC_NEVER		U64_MAX

/*
 * A loss alone proves little, since full queues drop packets too. It takes the
 * EV out of use until a probe has been answered, and only silence condemns it.
 */
enum mrc_ev_state {
	MRC_EV_SUSPECT,		/* lost a packet; to be probed at once */
	MRC_EV_PROBING,		/* waiting for that probe's reply */
	MRC_EV_ASSUMED_BAD,	/* probed now and then */
	MRC_EV_GOOD,		/* SKIP while its skips last */
};

struct mrc_ev {
	u64 probed_at;
	u8 state;
	u8 skips;
	u8 probe_serial;
	u8 unanswered;
};

struct mrc_paths {
	struct mrc_ev *evs;
	struct mrc_link *links;
	/* The EVs in each state but GOOD, longest waiting first. */
	struct mrc_list lists[MRC_EV_GOOD];
	u32 random;
	u16 count;
	u16 active;
	u16 min_active;
	u16 cursor;
	u16 stride;
	u16 left_in_round;
};

int mrc_paths_init(struct mrc_paths *paths, u16 count, u16 min_active, u32 seed);
void mrc_paths_destroy(struct mrc_paths *paths);

u16 mrc_paths_pick(struct mrc_paths *paths);
u16 mrc_paths_pick_reply(const struct mrc_paths *paths, u32 trigger_entropy);

void mrc_paths_marked(struct mrc_paths *paths, u16 ev, u8 mark);
void mrc_paths_lost(struct mrc_paths *paths, u16 ev);

u64 mrc_paths_probe_due(const struct mrc_paths *paths, u64 reply_wait, u16 *ev);
u16 mrc_paths_probe_sent(struct mrc_paths *paths, u16 ev, u64 now);
u64 mrc_paths_probe_answered(struct mrc_paths *paths, u16 probe_id, u8 mark);

#endif /* MRC_TRANSPORT_PATHS_H */
