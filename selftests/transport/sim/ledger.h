/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The messages of one flow, and the checks that hold in every run: each byte is
 * placed once and where it belongs, and each completion comes once, in order,
 * and after the data that it vouches for. On RC, each delivery claims one receive.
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
	double sends; /* the share that are Sends; RC only */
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
	bool rc;

	u64 placed_bytes;
	u32 placed_packets;
	u32 whole; /* messages before the first with a packet missing */
	u32 delivered; /* messages up to the last delivery */
	u32 completed;
	bool claimed; /* a receive awaits its delivery */
};

void ledger_init(struct ledger *ledger, struct sim *sim, const struct workload *workload, u32 mtu,
		 bool in_order, bool rc);
void ledger_claim(struct ledger *ledger);
void ledger_place(struct ledger *ledger, const struct packet *packet);
void ledger_deliver(struct ledger *ledger, const struct mrc_delivery *delivery);
void ledger_complete_next(struct ledger *ledger);

#endif /* SIM_LEDGER_H */
