/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Checks Reads and atomics against a model of the target's memory, in which messages
 * take effect once each and in order. Atomics contend for a few words at its start.
 * Reads overlap those words, and the Writes and Sends before and after them.
 */
#ifndef SIM_MEMORY_H
#define SIM_MEMORY_H

#include "ledger.h"

#define MEMORY_ATOMIC_WORDS 3

/* Gives the ledger's Reads and atomics their addresses and operands. */
void memory_init(struct ledger *ledger, u64 size);

/* The target's part. Returns what an atomic found. */
u64 memory_execute(struct ledger *ledger, const struct mrc_packet *request);

/* The initiator's part, for a packet of the response to message @number. */
void memory_store_response(struct ledger *ledger, u32 number, const struct packet *packet);

/* Checks what message @number returned, and applies it to the model. */
void memory_complete(struct ledger *ledger, u32 number);

#endif /* SIM_MEMORY_H */
