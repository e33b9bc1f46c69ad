/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * MRC packets, built and parsed from the specification's tables. Nothing here
 * is shared with the module, so that the two cannot agree on a mistake.
 */
#ifndef PACKET_H
#define PACKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MRC_PORT 4971
#define MAX_FRAME 9000

enum opcode {
	UD_SEND = 0x64,
	UD_SEND_IMM,
	SEND_FIRST = 0xc0,
	SEND_MIDDLE,
	SEND_LAST,
	SEND_LAST_IMM,
	SEND_ONLY,
	SEND_ONLY_IMM,
	WRITE_FIRST,
	WRITE_MIDDLE,
	WRITE_LAST,
	WRITE_LAST_IMM,
	WRITE_ONLY,
	WRITE_ONLY_IMM,
	READ_REQUEST,
	RESPONSE_FIRST,
	RESPONSE_MIDDLE,
	RESPONSE_LAST,
	RESPONSE_ONLY,
	ACK,
	ATOMIC_RESPONSE,
	COMPARE_SWAP,
	FETCH_ADD,
	SACK = 0xdc,
	NACK,
	PROBE,
};

enum syndrome {
	ACKED = 0x1f,
	NAK_RNR, /* plus the timer */
	NAK_INVALID = 0x61,
	NAK_ACCESS,
	NAK_OPERATION
};
enum nack_reason {
	TRIMMED = 0x01,
	TRIMMED_LASTHOP,
	NO_PKT_BUFFER = 0x07,
	UNEXP_EVENT = 0x19
};

#define ECT0 2
#define CE 3
#define TOS_DATA (26 << 2 | ECT0)
#define TOS_RESEND (27 << 2 | ECT0)
#define TOS_TRIMMED_LASTHOP (45 << 2 | ECT0)
#define TOS_CONTROL (46 << 2)
#define TOS_TRIMMED (47 << 2 | ECT0)

/* Header fields bear the specification's names. Signed ones hold their raw bits. */
struct packet {
	uint64_t ipv6, tos, label, ttl;
	uint64_t from, to; /* the last byte of an address of the fabric */
	uint64_t sport, udp_length; /* a length of 0 means the true one */
	uint64_t opcode, se, pad, tver, pkey, dqp, ar, rtx, ts, psn;
	uint64_t rqmsn, msn, stamp, tsr, ftype, va, rkey, dma_len, imm, syndrome;
	uint64_t m, pr, ack_offset, entropy, spdcid, dpdcid, cack, cc_type, mpr, sack_offset;
	uint64_t bitmap, ooo, restore, penalty, rcvd, reason, vendor, nack_psn, probe_id;
	/* These are in the packets that RC and UD add. */
	uint64_t response_stream, swap_add, compare, qkey, sqp;
	uint64_t body_length; /* payload and pad */
	uint64_t cut; /* bytes left off before the iCRC */
	uint64_t no_icrc;
	uint64_t outer_tos; /* if not 0, it is sent inside an IPv6 header with this */
	uint64_t outer_cut; /* bytes then left off, with the inner header as it was */
	const uint8_t *body;
};

/* Writes the packet from its IP header on, and returns its size. */
size_t packet_build(const struct packet *packet, uint8_t *frame);

/* Puts a built packet of @size in its outer header, and returns the new size. */
size_t packet_wrap(const struct packet *packet, uint8_t *frame, size_t size);

/* Returns false if this is not MRC. Fails the test if it is, but is malformed. */
bool packet_parse(struct packet *packet, const uint8_t *frame, size_t size);

/* Flips the bits that are set in @flips, in every field but the body. */
void packet_flip(struct packet *packet, const struct packet *flips);

/* Compares all from the BTH on, but for timestamps. */
void assert_headers(const struct packet *got, const struct packet *want);

#endif /* PACKET_H */
