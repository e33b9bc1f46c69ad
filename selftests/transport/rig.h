/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A requester whose peer is played by the test. Packets are numbered from 0,
 * across a PSN wrap.
 */
#ifndef RIG_H
#define RIG_H

#include "ktap.h"
#include "requester.h"
#include "sim/sim.h"

#define RIG_FIRST_PSN (MRC_PSN_MASK - 2)
#define PSN(number) ((RIG_FIRST_PSN + (number)) & MRC_PSN_MASK)
#define MTU 4096
#define RTT (100 * US)

struct rig {
	struct mrc_requester_config config; /* may be changed before rig_start() */
	struct mrc_requester requester;
	struct mrc_paths paths;
	u64 now;
	struct mrc_transmission sent[1024]; /* by the last rig_send() */
	struct mrc_cc_sack last_sack; /* as congestion control saw them */
	struct mrc_cc_loss last_loss;
};

extern struct rig rig;

/* With a fixed window of 128 packets. */
void rig_start(void);
/* As rig_start(), then has packet 0 make a round trip and complete. */
void rig_start_warm(void);

void rig_post(u32 length);
/* Returns how many packets the requester gave. */
unsigned int rig_send(void);
/* Goes from deadline to deadline until the requester sends or fails. */
unsigned int rig_wait(void);

/* Bit 0 of @bitmap stands for @cack. */
struct mrc_packet sack_of(int trigger, int cack, u64 bitmap);
struct mrc_packet probe_reply(const struct mrc_transmission *probe, int cack);
struct mrc_packet nack_of(int number, u8 reason, bool resend);
struct mrc_packet ack_of(int number, u8 syndrome, u32 msn);
enum mrc_verdict rig_receive(struct mrc_packet reply);

#endif /* RIG_H */
