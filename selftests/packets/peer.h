/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A scripted peer: a packet socket on h1, connected to a live QP on h2.
 *
 * Packets are named by their number in the connection, from 0. The first PSN
 * lies just below 2^24, so every script also crosses the wrap.
 */
#ifndef PEER_H
#define PEER_H

#include "counters.h"
#include "packet.h"
#include "traffic.h"

#define PEER_QPN 0x31a7c5
#define FIRST_PSN (PSN_MASK - 1)
#define PMTU 256
#define WINDOW 1024

/* The QP under test. Its peer member is a stand-in that holds the script's payloads. */
extern struct endpoint live;

extern const struct family {
	const char *name;
	enum addressing addressing;
} families[2];

void peer_connect(enum addressing addressing);
/* The same over IPv4, with an MRC QP. */
void peer_connect_mrc(void);
uint32_t psn_of(int number);

/* A packet to the live QP, with a source port and flow label of its own. */
struct packet make_packet(enum opcode opcode, int number);
/* A Write Only of the stand-in's source bytes at @offset, to that offset of the target. */
struct packet make_data(int number, size_t offset, uint32_t length);
/* The packet of a Send of @total bytes that starts at @offset, and is as long as it may be. */
struct packet make_send_data(enum opcode opcode, int number, uint32_t offset, uint32_t total);

void peer_send_frame(const uint8_t *frame, size_t size);
void peer_send(const struct packet *packet);
/* Sends data that the QP should accept as new, and adds it to the bytes that SACKs report. */
void peer_send_new(const struct packet *data);
/* Applies a Write to the model of the target. */
void mark_placed(const struct packet *data);

/* The body is valid until the next call. */
struct packet peer_receive(void);

/* The SACK that @trigger draws when packets up to @cack are in, and no others. */
struct packet sack_for(const struct packet *trigger, int cack);
struct packet nack_for(const struct packet *trigger, enum nack_reason reason);
struct packet expect_reply(struct packet want);
void expect_ack(enum syndrome syndrome, int number, uint32_t messages);
/* Probes the QP, to show that it owed no reply and holds just the packets up to @cack. */
void expect_silence(int cack);

#endif /* PEER_H */
