/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Carries a flow's requests, or its responses, from a requester to a responder. */
#ifndef SIM_STREAM_H
#define SIM_STREAM_H

#include "fabric.h"
#include "rd_atomic.h"

struct stream {
	struct flow *flow;
	struct mrc_requester requester;
	struct mrc_responder responder;
	struct packet **held;
	u32 held_count;
	u64 timer;
	u64 expired_at;
	bool expired_again; /* more than once at that instant */
};

/* Sends what the requester offers, and sets its timer. */
void stream_wake(struct sim *sim, void *subject);

#endif /* SIM_STREAM_H */
