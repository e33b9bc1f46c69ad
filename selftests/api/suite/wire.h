/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A wire that the test controls. Devices tap1 and tap2 sit on TAP interfaces,
 * and packets pass between them only while the test waits.
 */
#ifndef API_WIRE_H
#define API_WIRE_H

#include "mrc_endpoint.h"

struct packet {
	bool is_write; /* from the sender */
	bool is_reply; /* from the receiver */
	uint32_t index; /* of a Write: its PSN, counted from the first */
};

/* What was sent since open_wire(), whether or not it was dropped. */
struct wire_log {
	unsigned int first_packets; /* copies of Write packet 0 */
	unsigned int reach; /* the highest index of a Write, plus 1 */
	unsigned int largest_payload;
	unsigned int ttl;
	unsigned int sacks;
	unsigned int sack_mpr;
};

extern struct wire_log wire_log;

/* Says which packets to lose; NULL for none. */
extern bool (*wire_drops)(const struct packet *packet);

bool drop_everything(const struct packet *packet);
bool drop_replies(const struct packet *packet);
bool drop_first_packet(const struct packet *packet);

/* Once, before any test. The launcher leaves two unattached TAP descriptors open. */
void wire_attach(void);

/* As open_mrc_pair(). The sender never gives up, unless the test sets a retry count. */
void open_wire(void);

/* Waits for more resends of packet 0: time enough for the sender to do all else that it can. */
void await_resends(void);

#endif
