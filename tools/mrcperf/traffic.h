/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Posting work and waiting for its completions, on either end. */
#ifndef MRCPERF_TRAFFIC_H
#define MRCPERF_TRAFFIC_H

#include "session.h"

#define TRAFFIC_MAX_CHAIN 16
#define TRAFFIC_MAX_POLL 32

struct message {
	uint64_t local_offset;
	uint64_t remote_offset;
	uint32_t size;
	bool has_immediate;
	uint32_t immediate;
};

int traffic_post_receives(struct session *session, uint32_t qp_index, uint32_t count);

/* Posts a chain with one completion, which adds @count to the QP's @completed. */
int traffic_post(struct session *session, uint32_t qp_index, const struct message *messages,
		 uint32_t count);

/* How many more immediates the peer can take. Not every device enforces that itself. */
static inline uint64_t traffic_immediate_room(const struct session *session, const struct qp *qp)
{
	return session->agreed.wimm - (qp->posted - qp->completed);
}

/*
 * Fetches up to TRAFFIC_MAX_POLL successful completions, and replaces the
 * receives that they used. May return 0 early, but sleeps no later than
 * @deadline. Sets @session->oob_readable when the TCP connection has input.
 */
int traffic_poll(struct session *session, struct ibv_wc *wcs, uint64_t deadline);

static inline uint32_t traffic_qp_index(const struct ibv_wc *wc)
{
	return wc->wr_id >> 32;
}

/* The number of messages that a completion covers; 0 for a receive. */
static inline uint32_t traffic_send_count(const struct ibv_wc *wc)
{
	return (uint32_t)wc->wr_id;
}

#endif
