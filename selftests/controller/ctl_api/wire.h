/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What h1 puts on the wire, and a way to break single paths. */
#ifndef WIRE_H
#define WIRE_H

#include "controller.h"

/* The outermost IP header of a packet, and its UDP source port unless it is encapsulated. */
struct seen {
	uint8_t dscp;
	uint32_t flow_label;
	bool encapsulated;
	bool has_srh;
	uint8_t destination[16];
	uint16_t source_port;
};

/* From now on, keeps the MRC packets that h1 sends. */
int wire_open(void);
struct seen wire_next(int wire);

/* h2 loses all that comes from this source port, until wire_repair(). */
void wire_break(uint16_t source_port);
void wire_repair(void);

#endif /* WIRE_H */
