/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One direction of a connection: its requests, their responses, and the hosts at both ends. */
#ifndef SIM_FLOW_H
#define SIM_FLOW_H

#include "ledger.h"
#include "stream.h"

/* What the flows between two hosts may share. They must have one MTU and one number of EVs. */
struct sharing {
	struct mrc_share share;
	u32 found_dead[MRC_MAX_EVS];
	u16 first_port;
};

struct flow_config {
	struct sharing *sharing; /* optional */
	unsigned int source;
	unsigned int destination;
	u64 start;
	struct workload workload;
	u32 queue_depth; /* a power of two, at least workload.signal_every */
	u64 post_delay; /* up to this long passes before a freed entry is used again */
	/* On RC, up to so many receives are posted, up to so long after the last was claimed. */
	u32 receive_batch;
	u64 receive_delay;

	struct mrc_cc_config cc;
	struct mrc_retry_policy retry;
	u32 first_psn;
	u32 least_wait;
	u32 sack_threshold;
	enum mrc_bursts bursts;
	u64 sack_delay; /* if not 0, the responder puts off SACKs for this long */
	bool ack_only_if_asked;
	u32 hold_limit; /* packets; the responder's pressure rises over its last quarter */
	u16 mtu;
	u16 evs;
	u16 min_active;
	u16 max_immediates;
	u8 mpr;
	u8 rnr_timer;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic; /* a power of two, at least @max_rd_atomic */
	bool in_order;
	bool rc; /* needs @in_order */
	bool dynamic_mpr;
	bool nack_trims;
	bool report_service_time;
	bool ipv6;
	/* Sends only when its link is idle, as a NIC does. One such flow to a host. */
	bool waits_for_link;
};

struct flow {
	struct flow_config config;
	struct stream requests;
	struct stream responses; /* RC only */
	struct mrc_paths paths;
	struct mrc_paths responder_paths;
	struct ledger ledger;
	u32 receives; /* posted and not claimed */
	u32 freed; /* messages up to the last signalled completion */
	u32 executed; /* Reads and atomics */
	u16 first_port;

	u64 last_completion;
	u64 longest_pause; /* between completions */
	u64 writes; /* data packets of every kind */
	u64 resends;
	u64 bursts;
	u64 duplicates; /* those that arrived a second time */
	u64 control_packets;
	u64 condemnations;
	u64 refusals; /* claims that found no receive */
};

/* The settings that the module gives a QP, and 64 KiB Writes without end. */
struct flow_config flow_defaults(void);

struct sharing *sharing_new(struct sim *sim);
struct flow *flow_add(struct sim *sim, const struct flow_config *config);

/* Makes two opposite flows one connection, whose ends each have one set of EVs. */
void flow_pair(struct flow *a, struct flow *b);

/* Sends what a change from outside, such as a denial, has made possible. */
void flow_wake(struct sim *sim, struct flow *flow);

/* Completes the messages that have finished, and later posts more. */
void flow_complete(struct sim *sim, struct flow *flow);

bool flow_ev_crosses(const struct flow *flow, u16 ev, const struct link *link);

static inline u32 flow_entropy(const struct flow *flow, u16 ev)
{
	return (u16)(flow->first_port + ev);
}

#endif /* SIM_FLOW_H */
