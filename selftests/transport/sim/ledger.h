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

#define LEDGER_TARGET_ADDRESS 0x7f00fffff000ULL

struct workload {
	u32 messages;
	u32 size;
	bool vary_size; /* from 0 to @size */
	u32 signal_every;
	double immediates; /* the share of messages with one */
	double sends; /* the share that are Sends; RC only */
	/* These shares need RC and real bytes. The two above are of the messages that remain. */
	double rd_atomics;
	double fences;
};

struct ledger_entry {
	struct mrc_message message;
	u64 start; /* in the flow's stream of bytes */
	u32 first_packet;
	u32 packets_left;

	/* For a Read or an atomic. Its result goes to @start in the ledger's @results. */
	u32 returned; /* bytes */
	bool executed;
	bool answered;
	u64 swap_add;
	u64 compare;
	u64 before; /* an atomic's word, in the model */
	u64 after;
};

struct ledger {
	struct sim *sim;
	struct ledger_entry *entries;
	bool *placed;
	u8 *source; /* these two only with real bytes */
	u8 *target;
	u8 *model; /* these two only with Reads or atomics; see memory.h */
	u8 *results;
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
	u32 answered; /* Reads and atomics */
	u32 response_packets;
	u64 later_bytes_read; /* that a message after their Read had written */
};

void ledger_init(struct ledger *ledger, struct sim *sim, const struct workload *workload, u32 mtu,
		 bool in_order, bool rc);
void ledger_claim(struct ledger *ledger);
void ledger_place(struct ledger *ledger, const struct packet *packet);
void ledger_deliver(struct ledger *ledger, const struct mrc_delivery *delivery);
void ledger_complete_next(struct ledger *ledger);

static inline u8 *ledger_target(const struct ledger *ledger, u64 address)
{
	return ledger->target + (address - LEDGER_TARGET_ADDRESS);
}

#endif /* SIM_LEDGER_H */
