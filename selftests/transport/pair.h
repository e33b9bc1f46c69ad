/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * An RC initiator and its target, on a wire that loses the packets that the test
 * picks. The target has no requester, like a QP in RTR. Each end stops as a QP does.
 */
#ifndef PAIR_H
#define PAIR_H

#include "rd_atomic.h"
#include "rig.h"

#define PAIR_MESSAGES 64
#define PAIR_WINDOW MRC_PSNS_PER_MPR
#define PAIR_BAD_KEY 0xbad

struct pair {
	/* These may be changed before pair_start(). */
	struct mrc_requester_config config;
	u32 max_dest_rd_atomic;
	bool target_is_rc;

	/* And these at any time. */
	bool (*loses)(const struct mrc_packet *packet);
	unsigned int receives;
	bool region_is_gone;

	struct mrc_requester requester;
	struct mrc_responder receiver;
	struct mrc_responder responder;
	struct mrc_requester sender;
	u64 now;

	u32 executed; /* Reads and atomics; each atomic adds 1 to @word */
	u64 word;
	u64 found[PAIR_MESSAGES]; /* by each atomic */
	u32 bytes_read;
	/* For requests and for responses, by opcode: packets sent, lost or not, and the last. */
	u32 sent[2][U8_MAX + 1];
	struct mrc_packet last[2][U8_MAX + 1];
};

extern struct pair pair;

void pair_start(void);
void pair_post(struct mrc_message message);
/* Moves packets until neither end has one to send. No timer expires. */
void pair_exchange(void);
/* As pair_exchange(), and lets the timers run for @duration. */
void pair_wait(u64 duration);
/* Hands a request, response or probe to the responder of its stream, and sends the replies. */
enum mrc_verdict pair_deliver(struct mrc_packet packet);

/* What each end's QP has failed with, if it has. */
enum mrc_qp_cause pair_initiator_error(void);
enum mrc_qp_cause pair_target_error(void);

#endif /* PAIR_H */
