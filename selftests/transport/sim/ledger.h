/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The messages of one flow, and the checks that hold in every run: each byte is
 * placed once and where it belongs, and each completion comes once, in order,
 * and after the data that it vouches for.
 */
#ifndef SIM_LEDGER_H
#define SIM_LEDGER_H

#include "fabric.h"
#include "requester.h"
#include "responder.h"

struct workload {
	u32 messages;
	u32 size;
	bool vary_size; /* from 0 to @size */
	u32 signal_every;
	double immediates; /* the share of messages with one */
};

struct ledger_entry {
	struct mrc_message message;
	u64 start; /* in the flow's stream of bytes */
	u32 first_packet;
	u32 packets_left;
};

struct ledger {
	struct sim *sim;
	struct ledger_entry *entries;
	bool *placed;
	u8 *source; /* these two only with real bytes */
	u8 *target;
	u32 count;
	u32 mtu;
	bool in_order;

	u64 placed_bytes;
	u32 placed_packets;
	u32 whole; /* messages before the first with a packet missing */
	u32 delivered; /* messages up to the last immediate delivered */
	u32 completed;
};

void ledger_init(struct ledger *ledger, struct sim *sim, const struct workload *workload, u32 mtu,
		 bool in_order);
void ledger_place(struct ledger *ledger, const struct packet *packet);
void ledger_deliver(struct ledger *ledger, const struct mrc_delivery *immediate);
void ledger_complete_next(struct ledger *ledger);

#endif /* SIM_LEDGER_H */
