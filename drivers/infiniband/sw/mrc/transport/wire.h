/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The MRC 1.0 headers, from the BTH on, and the packets that RC and UD QPs add to them. */
#ifndef MRC_TRANSPORT_WIRE_H
#define MRC_TRANSPORT_WIRE_H

#include <linux/types.h>

#define MRC_BTH_SIZE		12
#define MRC_METH_SIZE		4
#define MRC_TSETH_SIZE		4
#define MRC_RETH_SIZE		16
#define MRC_IMMDT_SIZE		4
#define MRC_ICRC_SIZE		4
/* A BTH followed by the longest set of headers, a SACK's. */
#define MRC_MAX_HEADERS		48
/* Those of a Middle packet without a TSETH. */
#define MRC_RUN_HEADERS		32
/* The longest headers that come with a payload: BTH, METH, TSETH, RETH, ImmDt. */
#define MRC_MAX_WRITE_HEADERS	40

#define MRC_DEFAULT_PKEY	0xffff
#define MRC_GSI_QPN		1
#define MRC_ENDPOINT_QPN	2
#define MRC_LEAST_MTU		256
#define MRC_MOST_MTU		4096
#define MRC_ATOMIC_SIZE		8
/* The most packets that go down the stack together, and that a run may have. */
#define MRC_MAX_BURST		64
/* A probe's vendor byte that asks whether the peer takes bursts. */
#define MRC_PROBE_ASKS_BURSTS	0xb5
#define MRC_SACK_BITS		64
#define MRC_PSNS_PER_MPR	128
#define MRC_MAX_MPR		32
/* The PSN window between RC QPs once one has asked that, and the other agreed. */
#define MRC_RC_WINDOW		8192
/* A probe with this much more padding than the MTU is as long as any data packet. */
#define MRC_FULL_PROBE_EXTRA	8
/* Stamps and service times count 128 ns. */
#define MRC_STAMP_SHIFT		7
/* A SACK counts received bytes in units of 256. */
#define MRC_RECEIVED_SHIFT	8

/* Sends, Reads, atomics and their responses are not part of MRC. */
enum mrc_opcode {
	MRC_OP_UD_SEND			= 0x64,
	MRC_OP_UD_SEND_IMM		= 0x65,
	/* Sends have a Write's headers, and come in the same order. */
	MRC_OP_SEND_FIRST		= 0xc0,
	MRC_OP_SEND_MIDDLE		= 0xc1,
	MRC_OP_SEND_LAST		= 0xc2,
	MRC_OP_SEND_LAST_IMM		= 0xc3,
	MRC_OP_SEND_ONLY		= 0xc4,
	MRC_OP_SEND_ONLY_IMM		= 0xc5,
	MRC_OP_WRITE_FIRST		= 0xc6,
	MRC_OP_WRITE_MIDDLE		= 0xc7,
	MRC_OP_WRITE_LAST		= 0xc8,
	MRC_OP_WRITE_LAST_IMM		= 0xc9,
	MRC_OP_WRITE_ONLY		= 0xca,
	MRC_OP_WRITE_ONLY_IMM		= 0xcb,
	MRC_OP_READ			= 0xcc,
	/* Responses have a Write's headers too. */
	MRC_OP_READ_RESPONSE_FIRST	= 0xcd,
	MRC_OP_READ_RESPONSE_MIDDLE	= 0xce,
	MRC_OP_READ_RESPONSE_LAST	= 0xcf,
	MRC_OP_READ_RESPONSE_ONLY	= 0xd0,
	MRC_OP_ACK			= 0xd1,
	MRC_OP_ATOMIC_RESPONSE		= 0xd2,
	MRC_OP_COMPARE_SWAP		= 0xd3,
	MRC_OP_FETCH_ADD		= 0xd4,
	/* Only on the wire; see @invalidates in struct mrc_packet. */
	MRC_OP_SEND_LAST_INV		= 0xd6,
	MRC_OP_SEND_ONLY_INV		= 0xd7,
	MRC_OP_ENDPOINT_REQUEST		= 0xd8,
	MRC_OP_ENDPOINT_RESPONSE	= 0xd9,
	MRC_OP_SACK			= 0xdc,
	MRC_OP_NACK			= 0xdd,
	MRC_OP_PROBE			= 0xde,
};

#define MRC_OP_SEND_TO_WRITE	(MRC_OP_WRITE_FIRST - MRC_OP_SEND_FIRST)
#define MRC_MAX_RNR_TIMER	0x1f

enum mrc_syndrome {
	MRC_SYNDROME_ACK		= 0x1f,
	MRC_SYNDROME_RNR		= 0x20,	/* plus the timer; not part of MRC */
	MRC_SYNDROME_INVALID_REQUEST	= 0x61,
	MRC_SYNDROME_ACCESS		= 0x62,
	MRC_SYNDROME_OPERATION		= 0x63,
};

enum mrc_nack_reason {
	MRC_NACK_TRIMMED		= 0x01,
	MRC_NACK_TRIMMED_LAST_HOP	= 0x02,
	MRC_NACK_NO_BITMAP		= 0x06,
	MRC_NACK_NO_PACKET_BUFFER	= 0x07,
	MRC_NACK_NO_RESOURCE		= 0x0a,
	MRC_NACK_OUT_OF_WINDOW		= 0x0b,
	MRC_NACK_UNEXPECTED_EVENT	= 0x19,
};

/* The responder's advice about the path of the packet that triggered a SACK. */
enum mrc_mark {
	MRC_MARK_NONE,
	MRC_MARK_SKIP_ONCE,
	MRC_MARK_ALWAYS_SKIP,
};

enum mrc_endpoint_op {
	MRC_ENDPOINT_PORT_STATUS,
	MRC_ENDPOINT_EV_PROBE,
};

/* The result of processing a received packet. */
enum mrc_verdict {
	MRC_ACCEPTED,
	MRC_DUPLICATE,
	MRC_HELD,
	MRC_TRIMMED,
	MRC_DROP_TRUNCATED,
	MRC_DROP_BAD_VERSION,
	MRC_DROP_BAD_OPCODE,
	MRC_DROP_BAD_LENGTH,
	MRC_DROP_OUT_OF_WINDOW,
	MRC_DROP_NO_BUFFER,
	MRC_DROP_NOT_READY,
	MRC_DROP_STALE_REPLY,
	MRC_DROP_QP_STATE,
};

/* A TSETH. Replies carry only @value. */
struct mrc_stamp {
	u16 value;
	bool private_unit;
	bool valid;
};

/*
 * The headers of any request or response. In a Send or a Read response, @address is
 * the offset in the message; in an atomic's response it is the value that was found.
 * A response's @rqmsn is its request's @msn, and its @rkey is 0 unless it is void.
 */
struct mrc_write {
	u64 address;
	u32 rkey;
	u32 message_length;
	union {
		u32 immediate;
		u32 response_cack;	/* in a Read or an atomic */
	};
	u16 rqmsn;
	u16 msn;
	u64 swap_add;
	u64 compare;
};

/* A DETH, and the immediate that may follow it. */
struct mrc_datagram {
	u32 qkey;
	u32 source_qp;
	u32 immediate;
};

struct mrc_ack {
	u32 msn;
	u8 syndrome;
};

struct mrc_sack {
	u64 bitmap;
	u32 entropy;
	u32 cack;
	u32 received;
	union {
		s16 trigger_offset;
		u16 probe_id;
	};
	s16 bitmap_offset;
	u16 out_of_order;
	u8 mark;
	u8 mpr;
	u8 penalty;
	bool restore;
	bool probe_reply;
	bool takes_bursts;	/* only in the reply to a probe that asks */
};

struct mrc_nack {
	u32 entropy;
	u32 psn;
	u8 reason;
	u8 vendor;
};

struct mrc_probe {
	u16 id;
	u8 vendor;
};

struct mrc_endpoint {
	u32 port_mask;
	u8 op;
	u8 vendor;
};

struct mrc_packet {
	u8 opcode;
	bool solicited;
	bool ack_request;
	bool resend;
	bool response_stream;	/* a response, or a probe or reply that is about responses */
	bool invalidates;	/* a Send's last packet, which invalidates the key in its RETH */
	bool bth_only;		/* a request that is too short for our headers, such as RoCE's */
	/*
	 * A run: this many more Middle packets follow, each with the next PSN and the next
	 * bytes. Only the last of them has @ack_request.
	 */
	u8 followers;
	u16 pkey;
	u16 payload_length;
	u32 dest_qp;
	u32 psn;
	/* The low halves of both QPNs, in SACKs, NACKs and probes. */
	u16 requester_id;
	u16 responder_id;
	struct mrc_stamp stamp;
	union {
		struct mrc_write write;
		struct mrc_datagram datagram;
		struct mrc_ack ack;
		struct mrc_sack sack;
		struct mrc_nack nack;
		struct mrc_probe probe;
		struct mrc_endpoint endpoint;
	};
};

static inline bool mrc_op_is_send(u8 opcode)
{
	return opcode >= MRC_OP_SEND_FIRST && opcode <= MRC_OP_SEND_ONLY_IMM;
}

static inline bool mrc_op_is_write(u8 opcode)
{
	return opcode >= MRC_OP_WRITE_FIRST && opcode <= MRC_OP_WRITE_ONLY_IMM;
}

static inline bool mrc_op_is_atomic(u8 opcode)
{
	return opcode == MRC_OP_COMPARE_SWAP || opcode == MRC_OP_FETCH_ADD;
}

/* A Read or an atomic: a request that has a response. */
static inline bool mrc_op_is_rd_atomic(u8 opcode)
{
	return opcode == MRC_OP_READ || mrc_op_is_atomic(opcode);
}

static inline bool mrc_op_is_read_response(u8 opcode)
{
	return opcode >= MRC_OP_READ_RESPONSE_FIRST && opcode <= MRC_OP_READ_RESPONSE_ONLY;
}

static inline bool mrc_op_is_response(u8 opcode)
{
	return mrc_op_is_read_response(opcode) || opcode == MRC_OP_ATOMIC_RESPONSE;
}

static inline bool mrc_op_is_datagram(u8 opcode)
{
	return opcode == MRC_OP_UD_SEND || opcode == MRC_OP_UD_SEND_IMM;
}

/* A request or a response: a packet that takes a PSN, and is resent if it is lost. */
static inline bool mrc_op_is_data(u8 opcode)
{
	return opcode >= MRC_OP_SEND_FIRST && opcode <= MRC_OP_FETCH_ADD && opcode != MRC_OP_ACK;
}

/* Maps any data opcode to the Write's for the same part of a message. */
static inline u8 mrc_op_as_write(u8 opcode)
{
	if (opcode <= MRC_OP_WRITE_ONLY_IMM)
		return mrc_op_is_send(opcode) ? opcode + MRC_OP_SEND_TO_WRITE : opcode;
	if (opcode >= MRC_OP_READ_RESPONSE_FIRST && opcode <= MRC_OP_READ_RESPONSE_LAST)
		return opcode - MRC_OP_READ_RESPONSE_FIRST + MRC_OP_WRITE_FIRST;
	return mrc_op_is_data(opcode) ? MRC_OP_WRITE_ONLY : opcode;
}

static inline bool mrc_op_starts_message(u8 opcode)
{
	opcode = mrc_op_as_write(opcode);
	return opcode == MRC_OP_WRITE_FIRST || opcode == MRC_OP_WRITE_ONLY ||
	       opcode == MRC_OP_WRITE_ONLY_IMM;
}

static inline bool mrc_op_ends_message(u8 opcode)
{
	opcode = mrc_op_as_write(opcode);
	return opcode >= MRC_OP_WRITE_LAST && opcode <= MRC_OP_WRITE_ONLY_IMM;
}

static inline bool mrc_op_starts_send(u8 opcode)
{
	return mrc_op_is_send(opcode) && mrc_op_starts_message(opcode);
}

/* It has no payload, because the region went away after its Read was accepted. */
static inline bool mrc_response_is_void(const struct mrc_packet *packet)
{
	return mrc_op_is_read_response(packet->opcode) && packet->write.rkey;
}

static inline bool mrc_op_is_write_imm(u8 opcode)
{
	return opcode == MRC_OP_WRITE_LAST_IMM || opcode == MRC_OP_WRITE_ONLY_IMM;
}

static inline bool mrc_op_has_immediate(u8 opcode)
{
	return mrc_op_is_write_imm(mrc_op_as_write(opcode));
}

static inline bool mrc_syndrome_is_rnr(u8 syndrome)
{
	return (syndrome & ~MRC_MAX_RNR_TIMER) == MRC_SYNDROME_RNR;
}

/* Replies are for the requester; all else on a QP is for the responder. */
static inline bool mrc_op_is_reply(u8 opcode)
{
	return opcode == MRC_OP_ACK || opcode == MRC_OP_SACK || opcode == MRC_OP_NACK;
}

static inline bool mrc_op_is_endpoint(u8 opcode)
{
	return opcode == MRC_OP_ENDPOINT_REQUEST || opcode == MRC_OP_ENDPOINT_RESPONSE;
}

/* We are a full member of the default partition, so accept both full and limited members. */
static inline bool mrc_pkey_is_ours(u16 pkey)
{
	return (pkey | 0x8000) == MRC_DEFAULT_PKEY;
}

static inline bool mrc_is_trim_nack(const struct mrc_packet *packet)
{
	return packet->opcode == MRC_OP_NACK &&
	       (packet->nack.reason == MRC_NACK_TRIMMED ||
		packet->nack.reason == MRC_NACK_TRIMMED_LAST_HOP);
}

static inline bool mrc_op_is_middle(u8 opcode)
{
	return mrc_op_as_write(opcode) == MRC_OP_WRITE_MIDDLE;
}

static inline unsigned int mrc_run_packets(const struct mrc_packet *packet)
{
	return packet->followers + 1;
}

/* The payload of a packet and its followers. */
static inline u32 mrc_run_bytes(const struct mrc_packet *packet)
{
	return mrc_run_packets(packet) * packet->payload_length;
}

static inline unsigned int mrc_wire_pad(const struct mrc_packet *packet)
{
	return -packet->payload_length & 3;
}

unsigned int mrc_wire_other_header_size(const struct mrc_packet *packet);

static inline bool mrc_op_has_write_headers(u8 opcode)
{
	return mrc_op_is_data(opcode) && !mrc_op_is_rd_atomic(opcode);
}

/* The BTH and the opcode's headers; just the BTH if the opcode is unknown. */
static inline unsigned int mrc_wire_header_size(const struct mrc_packet *packet)
{
	if (!mrc_op_has_write_headers(packet->opcode) || packet->bth_only)
		return mrc_wire_other_header_size(packet);
	return MRC_BTH_SIZE + MRC_METH_SIZE + MRC_RETH_SIZE +
	       (packet->stamp.valid ? MRC_TSETH_SIZE : 0) +
	       (mrc_op_has_immediate(packet->opcode) ? MRC_IMMDT_SIZE : 0);
}

/* From the BTH to the end of the iCRC. */
static inline unsigned int mrc_wire_size(const struct mrc_packet *packet)
{
	return mrc_wire_header_size(packet) + packet->payload_length +
	       mrc_wire_pad(packet) + MRC_ICRC_SIZE;
}

void mrc_wire_encode(const struct mrc_packet *packet, u8 *bth);
void mrc_wire_encode_run(const struct mrc_packet *packet, u8 *bth, unsigned int count);
bool mrc_wire_follows(const u8 *first, const u8 *bth, unsigned int distance, u16 payload_length);
enum mrc_verdict mrc_wire_decode(struct mrc_packet *packet, const u8 *bth, unsigned int size);
enum mrc_verdict mrc_wire_decode_trimmed(struct mrc_packet *packet, const u8 *bth,
					 unsigned int size);

#endif /* MRC_TRANSPORT_WIRE_H */
