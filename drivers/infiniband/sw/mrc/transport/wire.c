// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Encodes and decodes MRC headers. Each header is a run of big-endian 32-bit
 * words, named here by the masks of their fields.
 */
#include <linux/bitfield.h>
#include <linux/bits.h>
#include <linux/limits.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "wire.h"

#define HIGH_HALF		GENMASK(31, 16)
#define LOW_HALF		GENMASK(15, 0)
#define TOP_BYTE		GENMASK(31, 24)
#define LOW_24			GENMASK(23, 0)

#define BTH_SOLICITED		BIT(23)
#define BTH_PAD			GENMASK(21, 20)
#define BTH_VERSION		GENMASK(19, 16)
#define BTH_ACK_REQUEST		BIT(31)
#define BTH_RESEND		BIT(29)
#define BTH_STAMPED		BIT(28)
#define BTH_RESPONSE_STREAM	BIT(27)	/* reserved in MRC */

#define TSETH_PRIVATE_UNIT	BIT(15)
#define TSETH_FORMAT		GENMASK(3, 0)
#define TSETH_FORMAT_STAMP	1

#define SETH_MARK		GENMASK(22, 21)
#define SETH_PROBE_REPLY	BIT(17)
#define SETH_TAKES_BURSTS	BIT(31)	/* reserved in MRC */
#define SETH_MPR		GENMASK(23, 16)
#define CC_OUT_OF_ORDER		GENMASK(14, 0)
#define CC_RESTORE		BIT(31)
#define CC_PENALTY		GENMASK(30, 24)

#define NETH_REASON		GENMASK(15, 8)
#define NETH_CC_TYPE		GENMASK(31, 28)
#define NETH_CC_TYPE_STAMP	2

#define VENDOR_BYTE		GENMASK(7, 0)
#define ERTH_OP			GENMASK(17, 16)
#define EETH_OP			GENMASK(19, 18)

/* Byte offsets in a run's headers: the address, then the key and the message's length. */
#define RUN_ADDRESS		(MRC_BTH_SIZE + MRC_METH_SIZE)
#define RUN_KEY			(RUN_ADDRESS + 8)

#define AETH_SIZE		4
#define ATOMIC_ETH_SIZE		28
#define CACK_SIZE		4
#define DETH_SIZE		8
#define SETH_SIZE		28
#define CC_STATE_SIZE		8
#define NETH_SIZE		20
#define PETH_SIZE		16
#define ERTH_SIZE		16
#define EETH_SIZE		36

static u32 mrc_wire_get_word(const u8 *header, unsigned int index)
{
	return get_unaligned_be32(header + 4 * index);
}

static void mrc_wire_put_word(u8 *header, unsigned int index, u32 word)
{
	put_unaligned_be32(word, header + 4 * index);
}

static u32 mrc_wire_halves(u16 high, u16 low)
{
	return FIELD_PREP(HIGH_HALF, high) | low;
}

/* The opcodes in MRC's range that neither it nor our extension uses. */
static bool mrc_wire_is_unsupported_request(u8 opcode)
{
	return opcode == 0xd5 || opcode == 0xda || opcode == 0xdb || opcode == 0xdf;
}

/* For packets that lack a Write's headers. */
unsigned int mrc_wire_other_header_size(const struct mrc_packet *packet)
{
	if (packet->bth_only)
		return MRC_BTH_SIZE;

	switch (packet->opcode) {
	case MRC_OP_UD_SEND:
		return MRC_BTH_SIZE + DETH_SIZE;
	case MRC_OP_UD_SEND_IMM:
		return MRC_BTH_SIZE + DETH_SIZE + MRC_IMMDT_SIZE;
	case MRC_OP_READ:
		return MRC_BTH_SIZE + MRC_METH_SIZE + MRC_RETH_SIZE + CACK_SIZE;
	case MRC_OP_COMPARE_SWAP:
	case MRC_OP_FETCH_ADD:
		return MRC_BTH_SIZE + MRC_METH_SIZE + ATOMIC_ETH_SIZE + CACK_SIZE;
	case MRC_OP_ACK:
		return MRC_BTH_SIZE + AETH_SIZE;
	case MRC_OP_SACK:
		return MRC_BTH_SIZE + SETH_SIZE + CC_STATE_SIZE;
	case MRC_OP_NACK:
		return MRC_BTH_SIZE + NETH_SIZE;
	case MRC_OP_PROBE:
		return MRC_BTH_SIZE + PETH_SIZE;
	case MRC_OP_ENDPOINT_REQUEST:
		return MRC_BTH_SIZE + ERTH_SIZE;
	case MRC_OP_ENDPOINT_RESPONSE:
		return MRC_BTH_SIZE + EETH_SIZE;
	default:
		return MRC_BTH_SIZE;
	}
}

static u32 mrc_wire_encode_tseth(const struct mrc_stamp *stamp)
{
	if (!stamp->valid)
		return 0;
	return mrc_wire_halves(stamp->value, TSETH_FORMAT_STAMP) |
	       FIELD_PREP(TSETH_PRIVATE_UNIT, stamp->private_unit);
}

static void mrc_wire_decode_tseth(struct mrc_stamp *stamp, u32 word)
{
	stamp->valid = FIELD_GET(TSETH_FORMAT, word) == TSETH_FORMAT_STAMP;
	stamp->value = FIELD_GET(HIGH_HALF, word);
	stamp->private_unit = word & TSETH_PRIVATE_UNIT;
}

static void mrc_wire_encode_write(const struct mrc_packet *packet, u8 *header)
{
	const struct mrc_write *write = &packet->write;

	mrc_wire_put_word(header, 0, mrc_wire_halves(write->rqmsn, write->msn));
	header += MRC_METH_SIZE;
	if (packet->stamp.valid) {
		mrc_wire_put_word(header, 0, mrc_wire_encode_tseth(&packet->stamp));
		header += MRC_TSETH_SIZE;
	}
	put_unaligned_be64(write->address, header);
	mrc_wire_put_word(header, 2, write->rkey);
	mrc_wire_put_word(header, 3, write->message_length);
	if (mrc_op_has_immediate(packet->opcode))
		mrc_wire_put_word(header, 4, write->immediate);
}

/*
 * A Write's stamp is valid whenever a TSETH is present, whatever its format,
 * since the header's size follows from that.
 */
static const u8 *mrc_wire_decode_write_prefix(struct mrc_packet *packet, const u8 *header)
{
	packet->write.rqmsn = FIELD_GET(HIGH_HALF, mrc_wire_get_word(header, 0));
	packet->write.msn = FIELD_GET(LOW_HALF, mrc_wire_get_word(header, 0));
	header += MRC_METH_SIZE;
	if (!packet->stamp.valid)
		return header;

	mrc_wire_decode_tseth(&packet->stamp, mrc_wire_get_word(header, 0));
	if (!packet->stamp.valid)
		packet->stamp = (struct mrc_stamp){ .valid = true };
	return header + MRC_TSETH_SIZE;
}

static void mrc_wire_decode_write(struct mrc_packet *packet, const u8 *header)
{
	struct mrc_write *write = &packet->write;

	header = mrc_wire_decode_write_prefix(packet, header);
	write->address = get_unaligned_be64(header);
	write->rkey = mrc_wire_get_word(header, 2);
	write->message_length = mrc_wire_get_word(header, 3);
	if (mrc_op_has_immediate(packet->opcode))
		write->immediate = mrc_wire_get_word(header, 4);
}

/* A METH, then a RETH or an AtomicETH, then the response stream's cack. */
static void mrc_wire_encode_rd_atomic(const struct mrc_packet *packet, u8 *header)
{
	const struct mrc_write *request = &packet->write;
	u32 cack = FIELD_PREP(LOW_24, request->response_cack);

	mrc_wire_put_word(header, 0, mrc_wire_halves(request->rqmsn, request->msn));
	put_unaligned_be64(request->address, header + 4);
	mrc_wire_put_word(header, 3, request->rkey);
	if (packet->opcode == MRC_OP_READ) {
		mrc_wire_put_word(header, 4, request->message_length);
		mrc_wire_put_word(header, 5, cack);
	} else {
		put_unaligned_be64(request->swap_add, header + 16);
		put_unaligned_be64(request->compare, header + 24);
		mrc_wire_put_word(header, 8, cack);
	}
}

static void mrc_wire_decode_rd_atomic(struct mrc_packet *packet, const u8 *header)
{
	struct mrc_write *request = &packet->write;

	mrc_wire_decode_write_prefix(packet, header);
	request->address = get_unaligned_be64(header + 4);
	request->rkey = mrc_wire_get_word(header, 3);
	if (packet->opcode == MRC_OP_READ) {
		request->message_length = mrc_wire_get_word(header, 4);
		request->response_cack = FIELD_GET(LOW_24, mrc_wire_get_word(header, 5));
	} else {
		request->message_length = MRC_ATOMIC_SIZE;
		request->swap_add = get_unaligned_be64(header + 16);
		request->compare = get_unaligned_be64(header + 24);
		request->response_cack = FIELD_GET(LOW_24, mrc_wire_get_word(header, 8));
	}
}

static void mrc_wire_encode_datagram(const struct mrc_packet *packet, u8 *header)
{
	mrc_wire_put_word(header, 0, packet->datagram.qkey);
	mrc_wire_put_word(header, 1, FIELD_PREP(LOW_24, packet->datagram.source_qp));
	if (packet->opcode == MRC_OP_UD_SEND_IMM)
		mrc_wire_put_word(header, 2, packet->datagram.immediate);
}

static void mrc_wire_decode_datagram(struct mrc_packet *packet, const u8 *header)
{
	packet->datagram.qkey = mrc_wire_get_word(header, 0);
	packet->datagram.source_qp = FIELD_GET(LOW_24, mrc_wire_get_word(header, 1));
	if (packet->opcode == MRC_OP_UD_SEND_IMM)
		packet->datagram.immediate = mrc_wire_get_word(header, 2);
}

static u32 mrc_wire_encode_ids(const struct mrc_packet *packet)
{
	return mrc_wire_halves(packet->requester_id, packet->responder_id);
}

static void mrc_wire_decode_ids(struct mrc_packet *packet, u32 word)
{
	packet->requester_id = FIELD_GET(HIGH_HALF, word);
	packet->responder_id = FIELD_GET(LOW_HALF, word);
}

static void mrc_wire_encode_sack(const struct mrc_packet *packet, u8 *header)
{
	const struct mrc_sack *sack = &packet->sack;

	mrc_wire_put_word(header, 0,
			  FIELD_PREP(SETH_TAKES_BURSTS, sack->takes_bursts) |
				  FIELD_PREP(SETH_MARK, sack->mark) |
				  FIELD_PREP(SETH_PROBE_REPLY, sack->probe_reply) | sack->probe_id);
	mrc_wire_put_word(header, 1, sack->entropy);
	mrc_wire_put_word(header, 2, mrc_wire_encode_ids(packet));
	mrc_wire_put_word(header, 3, FIELD_PREP(LOW_24, sack->cack));
	mrc_wire_put_word(header, 4, FIELD_PREP(SETH_MPR, sack->mpr) | (u16)sack->bitmap_offset);
	put_unaligned_be64(sack->bitmap, header + 20);

	header += SETH_SIZE;
	mrc_wire_put_word(header, 0,
			  mrc_wire_halves(packet->stamp.value,
					  FIELD_PREP(CC_OUT_OF_ORDER, sack->out_of_order)));
	mrc_wire_put_word(header, 1,
			  FIELD_PREP(CC_RESTORE, sack->restore) |
				  FIELD_PREP(CC_PENALTY, sack->penalty) |
				  FIELD_PREP(LOW_24, sack->received));
}

static void mrc_wire_decode_sack(struct mrc_packet *packet, const u8 *header)
{
	struct mrc_sack *sack = &packet->sack;

	sack->mark = FIELD_GET(SETH_MARK, mrc_wire_get_word(header, 0));
	sack->probe_reply = mrc_wire_get_word(header, 0) & SETH_PROBE_REPLY;
	sack->takes_bursts = mrc_wire_get_word(header, 0) & SETH_TAKES_BURSTS;
	sack->probe_id = FIELD_GET(LOW_HALF, mrc_wire_get_word(header, 0));
	sack->entropy = mrc_wire_get_word(header, 1);
	mrc_wire_decode_ids(packet, mrc_wire_get_word(header, 2));
	sack->cack = FIELD_GET(LOW_24, mrc_wire_get_word(header, 3));
	sack->mpr = FIELD_GET(SETH_MPR, mrc_wire_get_word(header, 4));
	sack->bitmap_offset = (s16)FIELD_GET(LOW_HALF, mrc_wire_get_word(header, 4));
	sack->bitmap = get_unaligned_be64(header + 20);

	header += SETH_SIZE;
	packet->stamp.value = FIELD_GET(HIGH_HALF, mrc_wire_get_word(header, 0));
	sack->out_of_order = FIELD_GET(CC_OUT_OF_ORDER, mrc_wire_get_word(header, 0));
	sack->restore = mrc_wire_get_word(header, 1) & CC_RESTORE;
	sack->penalty = FIELD_GET(CC_PENALTY, mrc_wire_get_word(header, 1));
	sack->received = FIELD_GET(LOW_24, mrc_wire_get_word(header, 1));
}

static void mrc_wire_encode_nack(const struct mrc_packet *packet, u8 *header)
{
	const struct mrc_nack *nack = &packet->nack;

	mrc_wire_put_word(header, 0, FIELD_PREP(NETH_REASON, nack->reason) | nack->vendor);
	mrc_wire_put_word(header, 1, nack->entropy);
	mrc_wire_put_word(header, 2, mrc_wire_encode_ids(packet));
	mrc_wire_put_word(header, 3, FIELD_PREP(LOW_24, nack->psn));
	mrc_wire_put_word(header, 4,
			  FIELD_PREP(NETH_CC_TYPE, NETH_CC_TYPE_STAMP) | packet->stamp.value);
}

static void mrc_wire_decode_nack(struct mrc_packet *packet, const u8 *header)
{
	struct mrc_nack *nack = &packet->nack;

	nack->reason = FIELD_GET(NETH_REASON, mrc_wire_get_word(header, 0));
	nack->vendor = FIELD_GET(VENDOR_BYTE, mrc_wire_get_word(header, 0));
	nack->entropy = mrc_wire_get_word(header, 1);
	mrc_wire_decode_ids(packet, mrc_wire_get_word(header, 2));
	nack->psn = FIELD_GET(LOW_24, mrc_wire_get_word(header, 3));
	packet->stamp.value = FIELD_GET(LOW_HALF, mrc_wire_get_word(header, 4));
}

static void mrc_wire_encode_probe(const struct mrc_packet *packet, u8 *header)
{
	mrc_wire_put_word(header, 0, packet->probe.vendor);
	mrc_wire_put_word(header, 1, mrc_wire_halves(packet->probe.id, 0));
	mrc_wire_put_word(header, 2, mrc_wire_encode_ids(packet));
	mrc_wire_put_word(header, 3, mrc_wire_encode_tseth(&packet->stamp));
}

static void mrc_wire_decode_probe(struct mrc_packet *packet, const u8 *header)
{
	packet->probe.vendor = FIELD_GET(VENDOR_BYTE, mrc_wire_get_word(header, 0));
	packet->probe.id = FIELD_GET(HIGH_HALF, mrc_wire_get_word(header, 1));
	mrc_wire_decode_ids(packet, mrc_wire_get_word(header, 2));
	mrc_wire_decode_tseth(&packet->stamp, mrc_wire_get_word(header, 3));
}

static void mrc_wire_encode_endpoint_request(const struct mrc_packet *packet, u8 *header)
{
	mrc_wire_put_word(header, 0,
			  FIELD_PREP(ERTH_OP, packet->endpoint.op) | packet->endpoint.vendor);
	mrc_wire_put_word(header, 1, packet->endpoint.port_mask);
	mrc_wire_put_word(header, 2, 0);
	mrc_wire_put_word(header, 3, mrc_wire_encode_tseth(&packet->stamp));
}

static void mrc_wire_decode_endpoint_request(struct mrc_packet *packet, const u8 *header)
{
	packet->endpoint.op = FIELD_GET(ERTH_OP, mrc_wire_get_word(header, 0));
	packet->endpoint.vendor = FIELD_GET(VENDOR_BYTE, mrc_wire_get_word(header, 0));
	packet->endpoint.port_mask = mrc_wire_get_word(header, 1);
	mrc_wire_decode_tseth(&packet->stamp, mrc_wire_get_word(header, 3));
}

static void mrc_wire_encode_endpoint_response(const struct mrc_packet *packet, u8 *header)
{
	memset(header, 0, EETH_SIZE);
	mrc_wire_put_word(header, 0, FIELD_PREP(EETH_OP, packet->endpoint.op));
	mrc_wire_put_word(header, 7, mrc_wire_halves(packet->stamp.value, 0));
}

static void mrc_wire_decode_endpoint_response(struct mrc_packet *packet, const u8 *header)
{
	packet->endpoint.op = FIELD_GET(EETH_OP, mrc_wire_get_word(header, 0));
	packet->stamp.value = FIELD_GET(HIGH_HALF, mrc_wire_get_word(header, 7));
}

static u8 mrc_wire_opcode(const struct mrc_packet *packet)
{
	if (!packet->invalidates)
		return packet->opcode;
	return packet->opcode == MRC_OP_SEND_LAST ? MRC_OP_SEND_LAST_INV : MRC_OP_SEND_ONLY_INV;
}

/* Writes mrc_wire_header_size() bytes, and ignores followers. Only a PSN's low 24 bits are used. */
void mrc_wire_encode(const struct mrc_packet *packet, u8 *bth)
{
	bool is_stamped = mrc_op_has_write_headers(packet->opcode) && packet->stamp.valid;
	u8 *header = bth + MRC_BTH_SIZE;

	mrc_wire_put_word(bth, 0,
			  FIELD_PREP(TOP_BYTE, mrc_wire_opcode(packet)) |
				  FIELD_PREP(BTH_SOLICITED, packet->solicited) |
				  FIELD_PREP(BTH_PAD, mrc_wire_pad(packet)) | packet->pkey);
	mrc_wire_put_word(bth, 1, FIELD_PREP(LOW_24, packet->dest_qp));
	mrc_wire_put_word(bth, 2,
			  FIELD_PREP(BTH_ACK_REQUEST, packet->ack_request) |
				  FIELD_PREP(BTH_RESEND, packet->resend) |
				  FIELD_PREP(BTH_STAMPED, is_stamped) |
				  FIELD_PREP(BTH_RESPONSE_STREAM, packet->response_stream) |
				  FIELD_PREP(LOW_24, packet->psn));
	if (packet->bth_only)
		return;

	switch (packet->opcode) {
	case MRC_OP_SEND_FIRST ... MRC_OP_WRITE_ONLY_IMM:
	case MRC_OP_READ_RESPONSE_FIRST ... MRC_OP_READ_RESPONSE_ONLY:
	case MRC_OP_ATOMIC_RESPONSE:
		mrc_wire_encode_write(packet, header);
		break;
	case MRC_OP_READ:
	case MRC_OP_COMPARE_SWAP:
	case MRC_OP_FETCH_ADD:
		mrc_wire_encode_rd_atomic(packet, header);
		break;
	case MRC_OP_UD_SEND:
	case MRC_OP_UD_SEND_IMM:
		mrc_wire_encode_datagram(packet, header);
		break;
	case MRC_OP_ACK:
		mrc_wire_put_word(header, 0,
				  FIELD_PREP(TOP_BYTE, packet->ack.syndrome) |
					  FIELD_PREP(LOW_24, packet->ack.msn));
		break;
	case MRC_OP_SACK:
		mrc_wire_encode_sack(packet, header);
		break;
	case MRC_OP_NACK:
		mrc_wire_encode_nack(packet, header);
		break;
	case MRC_OP_PROBE:
		mrc_wire_encode_probe(packet, header);
		break;
	case MRC_OP_ENDPOINT_REQUEST:
		mrc_wire_encode_endpoint_request(packet, header);
		break;
	case MRC_OP_ENDPOINT_RESPONSE:
		mrc_wire_encode_endpoint_response(packet, header);
		break;
	}
}

/* The BTH's last word, without an ACK request, for the packet @distance after @first. */
static u32 mrc_wire_follower_word(const u8 *first, unsigned int distance)
{
	u32 word = mrc_wire_get_word(first, 2);

	return (word & ~LOW_24 & ~BTH_ACK_REQUEST) | ((word + distance) & LOW_24);
}

/* Writes the headers of a run's first @count packets, mrc_wire_size() bytes apart. */
void mrc_wire_encode_run(const struct mrc_packet *packet, u8 *bth, unsigned int count)
{
	unsigned int size = mrc_wire_size(packet);
	u8 *next = bth;

	mrc_wire_encode(packet, bth);
	if (!packet->followers)
		return;

	mrc_wire_put_word(bth, 2, mrc_wire_follower_word(bth, 0));
	for (unsigned int i = 1; i < count; i++) {
		next += size;
		memcpy(next, bth, MRC_RUN_HEADERS);
		mrc_wire_put_word(next, 2, mrc_wire_follower_word(bth, i));
		put_unaligned_be64(packet->write.address + i * packet->payload_length,
				   next + RUN_ADDRESS);
	}
	if (packet->ack_request && count == mrc_run_packets(packet))
		mrc_wire_put_word(next, 2, mrc_wire_get_word(next, 2) | BTH_ACK_REQUEST);
}

/* Whether @bth is the follower at @distance of the run that @first starts, with no ACK request. */
bool mrc_wire_follows(const u8 *first, const u8 *bth, unsigned int distance, u16 payload_length)
{
	return get_unaligned_be64(bth) == get_unaligned_be64(first) &&
	       mrc_wire_get_word(bth, 2) == mrc_wire_follower_word(first, distance) &&
	       mrc_wire_get_word(bth, 3) == mrc_wire_get_word(first, 3) &&
	       get_unaligned_be64(bth + RUN_ADDRESS) ==
		       get_unaligned_be64(first + RUN_ADDRESS) + distance * payload_length &&
	       get_unaligned_be64(bth + RUN_KEY) == get_unaligned_be64(first + RUN_KEY);
}

static enum mrc_verdict mrc_wire_decode_bth(struct mrc_packet *packet, const u8 *bth,
					    unsigned int size)
{
	u32 first, last;

	if (size < MRC_BTH_SIZE)
		return MRC_DROP_TRUNCATED;

	first = mrc_wire_get_word(bth, 0);
	last = mrc_wire_get_word(bth, 2);
	*packet = (struct mrc_packet){
		.opcode = FIELD_GET(TOP_BYTE, first),
		.solicited = first & BTH_SOLICITED,
		.pkey = FIELD_GET(LOW_HALF, first),
		.dest_qp = FIELD_GET(LOW_24, mrc_wire_get_word(bth, 1)),
		.ack_request = last & BTH_ACK_REQUEST,
		.resend = last & BTH_RESEND,
		.response_stream = last & BTH_RESPONSE_STREAM,
		.psn = FIELD_GET(LOW_24, last),
	};
	if (packet->opcode == MRC_OP_SEND_LAST_INV || packet->opcode == MRC_OP_SEND_ONLY_INV) {
		packet->opcode = packet->opcode == MRC_OP_SEND_LAST_INV ? MRC_OP_SEND_LAST :
									  MRC_OP_SEND_ONLY;
		packet->invalidates = true;
	}
	packet->stamp.valid = mrc_op_has_write_headers(packet->opcode) && (last & BTH_STAMPED);
	return first & BTH_VERSION ? MRC_DROP_BAD_VERSION : MRC_ACCEPTED;
}

/**
 * mrc_wire_decode - parse a packet's headers and check its length
 * @packet: the result
 * @bth: the packet; at most MRC_MAX_HEADERS bytes of it are read
 * @size: bytes from the BTH to the end of the iCRC
 *
 * A request that we lack, or a Send, Read or atomic with RoCE's shorter headers,
 * is accepted with only its BTH parsed, for the responder to refuse.
 *
 * Return: MRC_ACCEPTED, or the reason to drop the packet.
 */
enum mrc_verdict mrc_wire_decode(struct mrc_packet *packet, const u8 *bth, unsigned int size)
{
	enum mrc_verdict verdict = mrc_wire_decode_bth(packet, bth, size);
	const u8 *header = bth + MRC_BTH_SIZE;
	unsigned int header_size, body, pad = 0;

	if (verdict != MRC_ACCEPTED)
		return verdict;

	header_size = mrc_wire_header_size(packet);
	if ((header_size == MRC_BTH_SIZE && !mrc_wire_is_unsupported_request(packet->opcode)) ||
	    (mrc_op_is_response(packet->opcode) && !packet->response_stream))
		return MRC_DROP_BAD_OPCODE;
	/* MRC says to ignore a control packet's pad count. */
	if (mrc_op_is_data(packet->opcode) || mrc_op_is_datagram(packet->opcode))
		pad = FIELD_GET(BTH_PAD, mrc_wire_get_word(bth, 0));
	if ((mrc_op_is_send(packet->opcode) || mrc_op_is_rd_atomic(packet->opcode)) &&
	    size < header_size + pad + MRC_ICRC_SIZE) {
		packet->bth_only = true;
		header_size = MRC_BTH_SIZE;
	}
	if (size < header_size + MRC_ICRC_SIZE)
		return MRC_DROP_TRUNCATED;

	body = size - header_size - MRC_ICRC_SIZE;
	if (body % 4 || pad > body || body > U16_MAX)
		return MRC_DROP_BAD_LENGTH;
	packet->payload_length = body - pad;
	if (packet->bth_only)
		return MRC_ACCEPTED;

	switch (packet->opcode) {
	case MRC_OP_SEND_FIRST ... MRC_OP_WRITE_ONLY_IMM:
	case MRC_OP_READ_RESPONSE_FIRST ... MRC_OP_READ_RESPONSE_ONLY:
	case MRC_OP_ATOMIC_RESPONSE:
		mrc_wire_decode_write(packet, header);
		return MRC_ACCEPTED;
	case MRC_OP_READ:
	case MRC_OP_COMPARE_SWAP:
	case MRC_OP_FETCH_ADD:
		mrc_wire_decode_rd_atomic(packet, header);
		return MRC_ACCEPTED;
	case MRC_OP_UD_SEND:
	case MRC_OP_UD_SEND_IMM:
		mrc_wire_decode_datagram(packet, header);
		return MRC_ACCEPTED;
	case MRC_OP_ACK:
		packet->ack.syndrome = FIELD_GET(TOP_BYTE, mrc_wire_get_word(header, 0));
		packet->ack.msn = FIELD_GET(LOW_24, mrc_wire_get_word(header, 0));
		break;
	case MRC_OP_SACK:
		mrc_wire_decode_sack(packet, header);
		break;
	case MRC_OP_NACK:
		mrc_wire_decode_nack(packet, header);
		break;
	case MRC_OP_PROBE:
		/* Both kinds of probe may be padded, to test a path's MTU. */
		mrc_wire_decode_probe(packet, header);
		return MRC_ACCEPTED;
	case MRC_OP_ENDPOINT_REQUEST:
		mrc_wire_decode_endpoint_request(packet, header);
		return MRC_ACCEPTED;
	case MRC_OP_ENDPOINT_RESPONSE:
		mrc_wire_decode_endpoint_response(packet, header);
		break;
	default:
		return MRC_ACCEPTED;
	}
	return body ? MRC_DROP_BAD_LENGTH : MRC_ACCEPTED;
}

/* Parses what a switch left of a request or response: its headers as far as the TSETH. */
enum mrc_verdict mrc_wire_decode_trimmed(struct mrc_packet *packet, const u8 *bth,
					 unsigned int size)
{
	enum mrc_verdict verdict = mrc_wire_decode_bth(packet, bth, size);

	if (verdict != MRC_ACCEPTED)
		return verdict;
	/* A probe can be trimmed too, but has no PSN to NACK. */
	if (!mrc_op_is_data(packet->opcode))
		return packet->opcode == MRC_OP_PROBE ? MRC_TRIMMED : MRC_DROP_BAD_OPCODE;
	if (size < MRC_BTH_SIZE + MRC_METH_SIZE + (packet->stamp.valid ? MRC_TSETH_SIZE : 0))
		return MRC_DROP_TRUNCATED;

	mrc_wire_decode_write_prefix(packet, bth + MRC_BTH_SIZE);
	return MRC_ACCEPTED;
}
