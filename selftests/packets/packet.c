// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "packet.h"

#include <netinet/in.h>
#include <string.h>
#include <zlib.h>

#include "ktap.h"

#define UDP_SIZE 8
#define ICRC_SIZE 4

/* A header is a list of these, ending with one of no bits. */
struct field {
	unsigned int bits;
	const char *name; /* NULL: the field always holds @fixed */
	size_t offset;
	uint64_t fixed;
};

/* clang-format off */
#define F(member, width) { .bits = (width), .name = #member, offsetof(struct packet, member) }
#define FIXED(value, width) { .bits = (width), .fixed = (value) }
#define ZERO(width) FIXED(0, width)
#define HEADER(name, ...) static const struct field name[] = { __VA_ARGS__, {} }

/* Lengths and checksums are left as 0 here. */
HEADER(ipv4, FIXED(0x45, 8), F(tos, 8), ZERO(32), FIXED(0x4000, 16), F(ttl, 8),
       FIXED(IPPROTO_UDP, 8), ZERO(16), FIXED(0x0a0000, 24), F(from, 8), FIXED(0x0a0000, 24),
       F(to, 8));
HEADER(ipv6, FIXED(6, 4), F(tos, 8), F(label, 20), ZERO(16), FIXED(IPPROTO_UDP, 8), F(ttl, 8),
       FIXED(0xfd, 8), ZERO(112), F(from, 8), FIXED(0xfd, 8), ZERO(112), F(to, 8));
HEADER(udp, F(sport, 16), FIXED(MRC_PORT, 16), F(udp_length, 16), ZERO(16));
HEADER(bth, F(opcode, 8), F(se, 1), ZERO(1), F(pad, 2), F(tver, 4), F(pkey, 16), ZERO(8),
       F(dqp, 24), F(ar, 1), ZERO(1), F(rtx, 1), F(ts, 1), F(response_stream, 1), ZERO(3),
       F(psn, 24));
HEADER(meth, F(rqmsn, 16), F(msn, 16));
HEADER(tseth, F(stamp, 16), F(tsr, 1), ZERO(11), F(ftype, 4));
HEADER(reth, F(va, 64), F(rkey, 32), F(dma_len, 32));
HEADER(immdt, F(imm, 32));
HEADER(atomic_eth, F(va, 64), F(rkey, 32), F(swap_add, 64), F(compare, 64));
HEADER(response_cack, ZERO(8), F(cack, 24));
HEADER(deth, F(qkey, 32), ZERO(8), F(sqp, 24));
HEADER(aeth, F(syndrome, 8), F(msn, 24));
HEADER(seth, ZERO(9), F(m, 2), ZERO(3), F(pr, 1), ZERO(1), F(ack_offset, 16), F(entropy, 32),
       F(spdcid, 16), F(dpdcid, 16), ZERO(8), F(cack, 24), F(cc_type, 4), ZERO(4), F(mpr, 8),
       F(sack_offset, 16), F(bitmap, 64));
HEADER(cc_state, F(stamp, 16), ZERO(1), F(ooo, 15), F(restore, 1), F(penalty, 7), F(rcvd, 24));
HEADER(neth, ZERO(16), F(reason, 8), F(vendor, 8), F(entropy, 32), F(spdcid, 16), F(dpdcid, 16),
       ZERO(8), F(nack_psn, 24), F(cc_type, 4), ZERO(12), F(stamp, 16));
HEADER(peth, ZERO(24), F(vendor, 8), F(probe_id, 16), ZERO(16), F(spdcid, 16), F(dpdcid, 16));
/* clang-format on */

/* The headers after the BTH, ending with NULL. */
struct layout {
	const struct field *headers[5];
};

static struct layout layout_of(const struct packet *packet)
{
	uint64_t opcode = packet->opcode;
	bool has_imm = opcode == SEND_LAST_IMM || opcode == SEND_ONLY_IMM ||
		       opcode == WRITE_LAST_IMM || opcode == WRITE_ONLY_IMM;
	const struct field *imm = has_imm ? immdt : NULL;

	if (opcode >= SEND_FIRST && opcode <= WRITE_ONLY_IMM)
		return packet->ts ? (struct layout){ { meth, tseth, reth, imm } } :
				    (struct layout){ { meth, reth, imm } };
	switch (opcode) {
	case UD_SEND:
		return (struct layout){ { deth } };
	case UD_SEND_IMM:
		return (struct layout){ { deth, immdt } };
	case READ_REQUEST:
		return (struct layout){ { meth, reth, response_cack } };
	case COMPARE_SWAP:
	case FETCH_ADD:
		return (struct layout){ { meth, atomic_eth, response_cack } };
	case RESPONSE_FIRST ... RESPONSE_ONLY:
	case ATOMIC_RESPONSE:
		return (struct layout){ { meth, reth } };
	case ACK:
		return (struct layout){ { aeth } };
	case SACK:
		return (struct layout){ { seth, cc_state } };
	case NACK:
		return (struct layout){ { neth } };
	case PROBE:
		return (struct layout){ { peth, tseth } };
	default:
		return (struct layout){};
	}
}

static uint64_t value_of(const struct packet *packet, const struct field *field)
{
	uint64_t value = field->fixed;

	if (field->name)
		memcpy(&value, (const char *)packet + field->offset, sizeof(value));
	return field->bits < 64 ? value & ((1ULL << field->bits) - 1) : value;
}

static uint8_t *put_header(uint8_t *at, const struct field *field, const struct packet *packet)
{
	size_t bit = 0;

	for (; field->bits; field++) {
		uint64_t value = value_of(packet, field);

		for (unsigned int i = field->bits; i--; bit++)
			at[bit / 8] = at[bit / 8] << 1 | (i < 64 && value >> i & 1);
	}
	return at + bit / 8;
}

static const uint8_t *get_header(const uint8_t *at, const struct field *field,
				 struct packet *packet)
{
	size_t bit = 0;

	for (; field->bits; field++) {
		uint64_t value = 0;

		for (unsigned int i = 0; i < field->bits; i++, bit++)
			value = value << 1 | (at[bit / 8] >> (7 - bit % 8) & 1);
		if (field->name)
			memcpy((char *)packet + field->offset, &value, sizeof(value));
	}
	return at + bit / 8;
}

static void put_be16(uint8_t *at, uint16_t value)
{
	at[0] = value >> 8;
	at[1] = value;
}

static void finish_ipv4(uint8_t *ip, size_t size)
{
	uint32_t sum = 0;

	put_be16(ip + 2, size);
	for (int i = 0; i < 20; i += 2)
		sum += ip[i] << 8 | ip[i + 1];
	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	put_be16(ip + 10, ~sum);
}

static uint32_t icrc_of(const uint8_t *frame, size_t size, size_t ip_size)
{
	uint8_t masked[8 + MAX_FRAME] = {}, *ip = masked + 8;

	memset(masked, 0xff, 8);
	memcpy(ip, frame, size);
	if (ip[0] >> 4 == 6) {
		ip[0] |= 0x0f;
		ip[1] = ip[2] = ip[3] = ip[7] = 0xff;
	} else {
		ip[1] = ip[8] = ip[10] = ip[11] = 0xff;
	}
	ip[ip_size + 6] = ip[ip_size + 7] = ip[ip_size + UDP_SIZE + 4] = 0xff;
	return crc32(0, masked, 8 + size);
}

size_t packet_build(const struct packet *packet, uint8_t *frame)
{
	struct layout layout = layout_of(packet);
	size_t ip_size, covered, size;
	uint8_t *at;

	memset(frame, 0, MAX_FRAME);
	at = put_header(frame, packet->ipv6 ? ipv6 : ipv4, packet);
	ip_size = at - frame;
	at = put_header(put_header(at, udp, packet), bth, packet);
	for (size_t i = 0; layout.headers[i]; i++)
		at = put_header(at, layout.headers[i], packet);
	if (packet->body_length > packet->pad)
		memcpy(at, packet->body, packet->body_length - packet->pad);

	covered = at - frame + packet->body_length - packet->cut;
	size = covered + (packet->no_icrc ? 0 : ICRC_SIZE);
	if (!packet->udp_length)
		put_be16(frame + ip_size + 4, size - ip_size);
	if (packet->ipv6)
		put_be16(frame + 4, size - ip_size);
	else
		finish_ipv4(frame, size);
	for (uint32_t crc = icrc_of(frame, covered, ip_size); covered < size; crc >>= 8)
		frame[covered++] = crc;
	return size;
}

size_t packet_wrap(const struct packet *packet, uint8_t *frame, size_t size)
{
	const struct packet outer = { .tos = packet->outer_tos, .ttl = 64, .from = 1, .to = 2 };

	size -= packet->outer_cut;
	memmove(frame + 40, frame, size);
	put_header(frame, ipv6, &outer);
	put_be16(frame + 4, size);
	frame[6] = packet->ipv6 ? IPPROTO_IPV6 : IPPROTO_IPIP;
	return 40 + size;
}

bool packet_parse(struct packet *packet, const uint8_t *frame, size_t size)
{
	uint8_t rebuilt[MAX_FRAME];
	struct layout layout;
	const uint8_t *at;

	*packet = (struct packet){ .ipv6 = frame[0] >> 4 == 6 };
	at = get_header(frame, packet->ipv6 ? ipv6 : ipv4, packet);
	if (frame[packet->ipv6 ? 6 : 9] != IPPROTO_UDP || (at[2] << 8 | at[3]) != MRC_PORT)
		return false;

	at = get_header(get_header(at, udp, packet), bth, packet);
	layout = layout_of(packet);
	for (size_t i = 0; layout.headers[i]; i++)
		at = get_header(at, layout.headers[i], packet);
	ASSERT_GE(size, at - frame + ICRC_SIZE);
	packet->body = at;
	packet->body_length = size - (at - frame) - ICRC_SIZE;

	/* This checks the reserved bits, the lengths, the pad and the iCRC. */
	ASSERT_EQ(packet_build(packet, rebuilt), size);
	ASSERT_BYTES(frame, rebuilt, size);
	if (packet->udp_length == size - (packet->ipv6 ? 40 : 20))
		packet->udp_length = 0;
	return true;
}

void packet_flip(struct packet *packet, const struct packet *flips)
{
	for (size_t i = 0; i < offsetof(struct packet, body); i++)
		((uint8_t *)packet)[i] ^= ((const uint8_t *)flips)[i];
}

static void assert_header(const struct field *field, const struct packet *got,
			  const struct packet *want)
{
	for (; field->bits; field++)
		if (value_of(got, field) != value_of(want, field) &&
		    field->offset != offsetof(struct packet, stamp))
			FAIL("in a packet with opcode %#lx and PSN %#lx, %s is %#lx, expected %#lx",
			     got->opcode, got->psn, field->name, value_of(got, field),
			     value_of(want, field));
}

void assert_headers(const struct packet *got, const struct packet *want)
{
	struct layout layout = layout_of(want);

	assert_header(bth, got, want);
	for (size_t i = 0; layout.headers[i]; i++)
		assert_header(layout.headers[i], got, want);
	ASSERT_EQ(got->body_length, want->body_length);
	ASSERT_EQ(got->udp_length, want->udp_length);
}
