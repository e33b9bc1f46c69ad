/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Chooses an EV for each packet and keeps one connection's view of their
 * health. An EV is an index here; the host knows what it looks like on the wire.
 */
#ifndef MRC_TRANSPORT_PATHS_H
#define MRC_TRANSPORT_PATHS_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/limits.h>

#include "index_list.h"

#define MRC_EV_INDEX_BITS	12
#define MRC_MAX_EVS		4096
#define MRC_DEFAULT_EVS		128
#define MRC_DEFAULT_MIN_ACTIVE	8
#define MRC_NEVER		U64_MAX
#define MRC_KNOWN_GOOD_EVS	4
#define MRC_EXTRA_TURNS		16
/* Ports are numbered below this. */
#define MRC_PORT_NUMBERS	16

/*
 * One loss does not show that a path is dead, since full queues drop packets too.
 * It takes the EV out of use until a probe is answered; only unanswered probes
 * make it ASSUMED_BAD.
 */
enum mrc_ev_state {
	MRC_EV_SUSPECT,		/* lost a packet; to be probed at once */
	MRC_EV_PROBING,		/* waiting for that probe's reply */
	MRC_EV_ASSUMED_BAD,	/* probed at long intervals */
	MRC_EV_GOOD,		/* SKIP while @skips is set */
	MRC_EV_DENIED,		/* carries nothing at all */
};

struct mrc_ev {
	u64 probed_at;
	u32 packets;		/* Writes sent */
	u32 losses;		/* of those: lost, trimmed or refused */
	u32 marks;		/* ECN marks, and trims before the last hop */
	u32 rtt;		/* ns, smoothed; 0 until measured */
	u8 port;
	u8 state;
	u8 skips;		/* 1 if its next turn is skipped */
	u8 probe_serial;
	u8 unanswered;		/* consecutive unanswered probes */
	u8 missed_replies;	/* consecutive ACK requests without their own reply */
	u8 large_losses;	/* large packets lost since a full-size one arrived */
	u8 carries_small:2;	/* it is bad, yet answered one of its last two small probes */
	u8 probed_full:1;	/* its latest probe was full-size */
};

/* Each QP has a table of these. One byte more, and the allocator would double its size. */
static_assert(sizeof(struct mrc_ev) == 32, "an EV's state has grown");

/* How to answer the peer's EVs whose entropy hashes to one index. */
struct mrc_reply_route {
	u16 ev;
	u8 probe_tag;		/* more bits of the hash of the last probe's entropy */
	u8 probes;		/* probes received with no data since */
};

struct mrc_paths {
	struct mrc_ev *evs;
	struct mrc_link *links;
	/* Optional; called on each move into or out of ASSUMED_BAD, except by denial. */
	void (*health_changed)(struct mrc_paths *paths, u16 ev, bool bad);
	void (*found_too_small)(struct mrc_paths *paths, u16 ev);	/* optional */
	/*
	 * Optional, and written without a lock: when a connection to the same peer last
	 * found each EV dead, in units of 2^20 ns; or 0.
	 */
	u32 *found_dead;
	u64 now;		/* set by the requester before it picks */
	u64 answered_sent_at;	/* send time of the latest packet or probe that arrived */
	u64 swept_for_losses_at;
	u64 swept_for_silence_at;
	u64 next_probe_at;
	/* The EVs in each state before GOOD, longest waiting first. */
	struct mrc_list lists[MRC_EV_GOOD];
	u16 known_good[MRC_KNOWN_GOOD_EVS];	/* the latest to complete a round trip */
	u8 known_good_in;
	u8 known_good_out;
	u16 extra[MRC_EXTRA_TURNS];	/* EVs that go ahead of the rotation */
	u8 extra_in;
	u8 extra_out;
	u16 extra_credit;		/* a fraction of a turn, carried over */
	u16 last_picked;
	u8 probes_per_wait;
	u8 lost_in_bursts;		/* behind a burst's first packet, while no EV is in doubt */
	u8 full_unanswered;		/* full-size probes sent since one was answered */
	bool takes_full_probes;		/* one has been answered; MRC does not require that */
	u16 count;
	u16 active;
	u16 active_on_port[MRC_PORT_NUMBERS];
	u16 active_ports;		/* bit N: port N has a GOOD EV */
	u16 busy_ports;			/* set by the host: its queue for the port is full */
	u16 probing;
	u16 denied;
	u16 min_active;
	u16 cursor;
	u16 stride;

	/* Only the responder changes these. */
	struct mrc_reply_route *routes;
	u32 random;
	u16 probed_routes;
	u16 known_good_reply;
};

int mrc_paths_init(struct mrc_paths *paths, u16 count, u16 min_active, u32 seed);
void mrc_paths_destroy(struct mrc_paths *paths);
void mrc_paths_set_port(struct mrc_paths *paths, u16 ev, u8 port);
void mrc_paths_deny(struct mrc_paths *paths, u16 ev, bool denied);
void mrc_paths_reset(struct mrc_paths *paths, u16 ev);

u16 mrc_paths_pick(struct mrc_paths *paths);
u16 mrc_paths_pick_known_good(struct mrc_paths *paths);

void mrc_paths_answered(struct mrc_paths *paths, u16 ev, u64 rtt);
void mrc_paths_reply_missed(struct mrc_paths *paths, u16 ev, bool overdue);
void mrc_paths_early(struct mrc_paths *paths, u16 ev, u64 delay, u64 average);
void mrc_paths_marked(struct mrc_paths *paths, u16 ev, u8 mark);
void mrc_paths_lost(struct mrc_paths *paths, u16 ev, bool in_burst);

u64 mrc_paths_probe_due(const struct mrc_paths *paths, u64 reply_wait, u16 *ev);
void mrc_paths_pace_probes(struct mrc_paths *paths, u32 window_packets);
u16 mrc_paths_probe_sent(struct mrc_paths *paths, u16 ev, u64 reply_wait, u64 now);
u64 mrc_paths_probe_answered(struct mrc_paths *paths, u16 probe_id, u8 mark, u64 now);

bool mrc_paths_lost_large(struct mrc_paths *paths, u16 ev);
bool mrc_paths_needs_full_probe(const struct mrc_paths *paths, u16 ev);
void mrc_paths_note_probe_size(struct mrc_paths *paths, u16 ev, bool full);
bool mrc_paths_only_small_answered(struct mrc_paths *paths, u16 ev, bool latest);
bool mrc_paths_drop_full_probes(const struct mrc_paths *paths);

u16 mrc_paths_pick_reply(const struct mrc_paths *paths, u32 trigger_entropy);
void mrc_paths_peer_probed(struct mrc_paths *paths, u32 entropy);
void mrc_paths_peer_wrote(struct mrc_paths *paths, u32 entropy);

static inline void mrc_paths_carried_full(struct mrc_paths *paths, u16 ev)
{
	paths->evs[ev].large_losses = 0;
	paths->evs[ev].carries_small = 0;
}

/* Whether the EV is out of use although small packets cross it. */
static inline bool mrc_ev_is_too_small(const struct mrc_ev *ev)
{
	return ev->state == MRC_EV_ASSUMED_BAD && ev->carries_small;
}

static inline bool mrc_paths_need_probes(const struct mrc_paths *paths)
{
	return paths->active + paths->denied != paths->count;
}

static inline void mrc_paths_note_arrival(struct mrc_paths *paths, u64 sent_at)
{
	if (sent_at > paths->answered_sent_at)
		paths->answered_sent_at = sent_at;
}

/* Whether every EV that is in use must wait for the host's queues to drain. */
static inline bool mrc_paths_blocked(const struct mrc_paths *paths)
{
	return paths->active_ports && !(paths->active_ports & ~paths->busy_ports);
}

/* A simple LCG: spraying needs only an even spread, and the simulator must be able to replay it. */
static inline u32 mrc_paths_random(struct mrc_paths *paths, u32 bound)
{
	paths->random = paths->random * 1664525 + 1013904223;
	return (u64)paths->random * bound >> 32;
}

#endif /* MRC_TRANSPORT_PATHS_H */
