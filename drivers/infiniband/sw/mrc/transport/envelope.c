// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The IP and UDP headers are handled here, not by the network stack, because
 * the iCRC covers them and so every bit must be known before a packet leaves.
 */
#include <linux/bitfield.h>
#include <linux/bits.h>
#include <linux/crc32.h>
#include <linux/limits.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "envelope.h"

#define PROTOCOL_IPV4		4
#define PROTOCOL_UDP		17
#define PROTOCOL_IPV6		41
#define PROTOCOL_ROUTING	43

/* Byte offsets of the fields of each header. */
enum { V4_TOS = 1, V4_LENGTH, V4_ID = 4, V4_FRAGMENT = 6, V4_TTL = 8, V4_PROTOCOL };
enum { V4_CHECKSUM = 10, V4_SOURCE = 12, V4_DESTINATION = 16 };
enum { V6_LENGTH = 4, V6_NEXT = 6, V6_HOP_LIMIT, V6_SOURCE, V6_DESTINATION = 24 };
enum { SRH_NEXT, SRH_LENGTH, SRH_TYPE, SRH_SEGMENTS_LEFT, SRH_SEGMENT = 8 };
enum { UDP_SOURCE, UDP_DESTINATION = 2, UDP_LENGTH = 4, UDP_CHECKSUM = 6 };

#define V4_WITHOUT_OPTIONS	0x45
#define V4_DONT_FRAGMENT	BIT(14)
#define V4_IS_FRAGMENT		GENMASK(13, 0)
#define V4_IN_MAPPED_ADDRESS	12
#define V6_VERSION		GENMASK(31, 28)
#define V6_TOS			GENMASK(27, 20)
#define V6_FLOW_LABEL		GENMASK(19, 0)
#define SRH_TYPE_SEGMENT	4
#define SRH_ONE_SEGMENT		2

/* The CRC register after the eight bytes of ones that open every iCRC. */
#define ICRC_AFTER_PREAMBLE	0xdebb20e3

static bool mrc_envelope_is_ipv6(const u8 *ip)
{
	return ip[0] >> 4 == 6;
}

static u16 mrc_envelope_ipv4_checksum(const u8 *ip)
{
	unsigned int i;
	u64 sum = 0;

	for (i = 0; i < MRC_IPV4_SIZE; i += 4)
		sum += get_unaligned_be32(ip + i);
	while (sum > U16_MAX)
		sum = (sum & U16_MAX) + (sum >> 16);
	return ~sum;
}

static u8 *mrc_envelope_encode_ipv4(const struct mrc_envelope *envelope, u8 *ip,
				    unsigned int payload)
{
	ip[0] = V4_WITHOUT_OPTIONS;
	ip[V4_TOS] = envelope->tos;
	put_unaligned_be16(MRC_IPV4_SIZE + payload, ip + V4_LENGTH);
	put_unaligned_be16(0, ip + V4_ID);
	put_unaligned_be16(V4_DONT_FRAGMENT, ip + V4_FRAGMENT);
	ip[V4_TTL] = envelope->hop_limit;
	ip[V4_PROTOCOL] = PROTOCOL_UDP;
	put_unaligned_be16(0, ip + V4_CHECKSUM);
	memcpy(ip + V4_SOURCE, envelope->source.bytes + V4_IN_MAPPED_ADDRESS, 4);
	memcpy(ip + V4_DESTINATION, envelope->destination.bytes + V4_IN_MAPPED_ADDRESS, 4);
	put_unaligned_be16(mrc_envelope_ipv4_checksum(ip), ip + V4_CHECKSUM);
	return ip + MRC_IPV4_SIZE;
}

static u8 *mrc_envelope_encode_ipv6(const struct mrc_envelope *envelope, u8 *ip,
				    unsigned int payload, u8 next,
				    const struct mrc_address *destination)
{
	put_unaligned_be32(FIELD_PREP(V6_VERSION, 6) | FIELD_PREP(V6_TOS, envelope->tos) |
			   FIELD_PREP(V6_FLOW_LABEL, envelope->flow_label), ip);
	put_unaligned_be16(payload, ip + V6_LENGTH);
	ip[V6_NEXT] = next;
	ip[V6_HOP_LIMIT] = envelope->hop_limit;
	memcpy(ip + V6_SOURCE, &envelope->source, sizeof(envelope->source));
	memcpy(ip + V6_DESTINATION, destination, sizeof(*destination));
	return ip + MRC_IPV6_SIZE;
}

static u8 *mrc_envelope_encode_outer(const struct mrc_envelope *envelope, u8 *ip,
				     unsigned int wire_size)
{
	unsigned int payload = mrc_envelope_size(envelope) - MRC_IPV6_SIZE + wire_size;
	u8 inner = envelope->ipv6 ? PROTOCOL_IPV6 : PROTOCOL_IPV4;
	u8 *srh;

	if (envelope->encapsulation == MRC_ENCAP_SRV6)
		return mrc_envelope_encode_ipv6(envelope, ip, payload, inner,
						&envelope->outer_destination);

	srh = mrc_envelope_encode_ipv6(envelope, ip, payload, PROTOCOL_ROUTING,
				       &envelope->outer_destination);
	memset(srh, 0, SRH_SEGMENT);
	srh[SRH_NEXT] = inner;
	srh[SRH_LENGTH] = SRH_ONE_SEGMENT;
	srh[SRH_TYPE] = SRH_TYPE_SEGMENT;
	srh[SRH_SEGMENTS_LEFT] = envelope->segments_left;
	memcpy(srh + SRH_SEGMENT, &envelope->segment, sizeof(envelope->segment));
	return srh + MRC_SRH_SIZE;
}

/* Writes mrc_envelope_size() bytes, for a packet of mrc_wire_size() @wire_size. */
void mrc_envelope_encode(const struct mrc_envelope *envelope, u8 *ip, unsigned int wire_size)
{
	unsigned int datagram = MRC_UDP_SIZE + wire_size;
	u8 *udp;

	if (envelope->encapsulation != MRC_ENCAP_NONE)
		ip = mrc_envelope_encode_outer(envelope, ip, wire_size);
	if (envelope->ipv6)
		udp = mrc_envelope_encode_ipv6(envelope, ip, datagram, PROTOCOL_UDP,
					       &envelope->destination);
	else
		udp = mrc_envelope_encode_ipv4(envelope, ip, datagram);

	put_unaligned_be16(envelope->source_port, udp + UDP_SOURCE);
	put_unaligned_be16(envelope->destination_port, udp + UDP_DESTINATION);
	put_unaligned_be16(envelope->udp_length ?: datagram, udp + UDP_LENGTH);
	put_unaligned_be16(0, udp + UDP_CHECKSUM);
}

static void mrc_envelope_map_ipv4(struct mrc_address *address, const u8 *ipv4)
{
	*address = (struct mrc_address){ .bytes = { [10] = 0xff, [11] = 0xff } };
	memcpy(address->bytes + V4_IN_MAPPED_ADDRESS, ipv4, 4);
}

static bool mrc_envelope_decode_ipv4(struct mrc_envelope *envelope, const u8 *ip)
{
	envelope->tos = ip[V4_TOS];
	envelope->hop_limit = ip[V4_TTL];
	envelope->flow_label = 0;
	mrc_envelope_map_ipv4(&envelope->source, ip + V4_SOURCE);
	mrc_envelope_map_ipv4(&envelope->destination, ip + V4_DESTINATION);
	return ip[0] == V4_WITHOUT_OPTIONS && ip[V4_PROTOCOL] == PROTOCOL_UDP &&
	       !(get_unaligned_be16(ip + V4_FRAGMENT) & V4_IS_FRAGMENT);
}

static bool mrc_envelope_decode_ipv6(struct mrc_envelope *envelope, const u8 *ip)
{
	envelope->tos = FIELD_GET(V6_TOS, get_unaligned_be32(ip));
	envelope->flow_label = FIELD_GET(V6_FLOW_LABEL, get_unaligned_be32(ip));
	envelope->hop_limit = ip[V6_HOP_LIMIT];
	memcpy(&envelope->source, ip + V6_SOURCE, sizeof(envelope->source));
	memcpy(&envelope->destination, ip + V6_DESTINATION, sizeof(envelope->destination));
	return ip[V6_NEXT] == PROTOCOL_UDP;
}

static enum mrc_verdict mrc_envelope_decode_outer(struct mrc_envelope *envelope, const u8 *ip,
						  unsigned int size)
{
	const u8 *srh = ip + MRC_IPV6_SIZE;
	u8 next = ip[V6_NEXT];

	envelope->encapsulation = MRC_ENCAP_SRV6;
	memcpy(&envelope->outer_destination, ip + V6_DESTINATION, sizeof(struct mrc_address));
	if (next == PROTOCOL_ROUTING) {
		if (size < MRC_IPV6_SIZE + MRC_SRH_SIZE)
			return MRC_DROP_TRUNCATED;
		if (srh[SRH_TYPE] != SRH_TYPE_SEGMENT || srh[SRH_LENGTH] != SRH_ONE_SEGMENT)
			return MRC_DROP_BAD_VERSION;
		envelope->encapsulation = MRC_ENCAP_SRV6_SRH;
		envelope->segments_left = srh[SRH_SEGMENTS_LEFT];
		memcpy(&envelope->segment, srh + SRH_SEGMENT, sizeof(envelope->segment));
		next = srh[SRH_NEXT];
	}
	return next == PROTOCOL_IPV6 || next == PROTOCOL_IPV4 ? MRC_ACCEPTED : MRC_DROP_BAD_VERSION;
}

/* Switches mark and trim by the outer header alone. */
static u8 mrc_envelope_merge_outer_tos(u8 inner, const u8 *outer_ip)
{
	u8 outer = FIELD_GET(V6_TOS, get_unaligned_be32(outer_ip));

	return (inner & MRC_ECN_MASK) == MRC_ECN_CE ? outer | MRC_ECN_CE : outer;
}

/**
 * mrc_envelope_decode - parse a packet as far as its BTH
 * @envelope: the result; its SRv6 fields are set only if they are in use
 * @layout: where the packet's parts lie
 * @ip: the packet; at most MRC_MAX_ENVELOPE bytes of it are read
 * @size: bytes present, which may include link padding
 *
 * The packet ends where its first IP header says: no other length survives
 * trimming. IP options, fragments and extension headers other than an SRH of
 * one segment are not MRC, and get MRC_DROP_BAD_VERSION.
 *
 * Return: MRC_ACCEPTED, or the reason to drop the packet.
 */
enum mrc_verdict mrc_envelope_decode(struct mrc_envelope *envelope, struct mrc_layout *layout,
				     const u8 *ip, unsigned int size)
{
	const u8 *inner, *udp;

	if (size < MRC_IPV4_SIZE)
		return MRC_DROP_TRUNCATED;
	layout->end = mrc_envelope_is_ipv6(ip) ?
			      MRC_IPV6_SIZE + get_unaligned_be16(ip + V6_LENGTH) :
			      get_unaligned_be16(ip + V4_LENGTH);
	if (layout->end > size)
		return MRC_DROP_TRUNCATED;

	envelope->encapsulation = MRC_ENCAP_NONE;
	if (mrc_envelope_is_ipv6(ip) && ip[V6_NEXT] != PROTOCOL_UDP) {
		enum mrc_verdict verdict = mrc_envelope_decode_outer(envelope, ip, layout->end);

		if (verdict != MRC_ACCEPTED)
			return verdict;
	}

	layout->inner = mrc_envelope_outer_size(envelope);
	if (layout->end <= layout->inner)
		return MRC_DROP_TRUNCATED;
	inner = ip + layout->inner;
	envelope->ipv6 = mrc_envelope_is_ipv6(inner);
	layout->bth = mrc_envelope_size(envelope);
	if (layout->end < layout->bth)
		return MRC_DROP_TRUNCATED;
	if (!(envelope->ipv6 ? mrc_envelope_decode_ipv6(envelope, inner) :
			       mrc_envelope_decode_ipv4(envelope, inner)))
		return MRC_DROP_BAD_VERSION;
	if (layout->inner)
		envelope->tos = mrc_envelope_merge_outer_tos(envelope->tos, ip);

	udp = ip + layout->bth - MRC_UDP_SIZE;
	envelope->source_port = get_unaligned_be16(udp + UDP_SOURCE);
	envelope->destination_port = get_unaligned_be16(udp + UDP_DESTINATION);
	envelope->udp_length = get_unaligned_be16(udp + UDP_LENGTH);
	return MRC_ACCEPTED;
}

/* Copies the IP and UDP headers. Fields that change on the way count as all ones. */
static unsigned int mrc_icrc_mask_envelope(u8 *masked, const u8 *inner)
{
	unsigned int udp = MRC_IPV4_SIZE;

	if (mrc_envelope_is_ipv6(inner)) {
		udp = MRC_IPV6_SIZE;
		memcpy(masked, inner, MRC_IPV6_SIZE + MRC_UDP_SIZE);
		put_unaligned_be32(FIELD_PREP(V6_VERSION, 6) | V6_TOS | V6_FLOW_LABEL, masked);
		masked[V6_HOP_LIMIT] = U8_MAX;
	} else {
		memcpy(masked, inner, MRC_IPV4_SIZE + MRC_UDP_SIZE);
		masked[V4_TOS] = U8_MAX;
		masked[V4_TTL] = U8_MAX;
		put_unaligned_be16(U16_MAX, masked + V4_CHECKSUM);
	}
	put_unaligned_be16(U16_MAX, masked + udp + UDP_CHECKSUM);
	return udp + MRC_UDP_SIZE;
}

/**
 * mrc_icrc_begin - run the iCRC over the start of a packet
 * @inner: the inner IP header
 * @size: bytes to cover, at least as far as the end of the BTH
 *
 * Return: the CRC register. Continue it with crc32_le() up to the iCRC, then
 * invert it and store it least significant byte first.
 */
u32 mrc_icrc_begin(const u8 *inner, unsigned int size)
{
	u8 masked[MRC_IPV6_SIZE + MRC_UDP_SIZE + MRC_BTH_SIZE];
	unsigned int bth = mrc_icrc_mask_envelope(masked, inner), covered = bth + MRC_BTH_SIZE;

	memcpy(masked + bth, inner + bth, MRC_BTH_SIZE);
	masked[bth + MRC_BTH_VARIANT] = U8_MAX;
	return crc32_le(crc32_le(ICRC_AFTER_PREAMBLE, masked, covered),
			inner + covered, size - covered);
}

/*
 * The CRC register at the BTH of one packet of a burst, whose IP and UDP headers are at
 * @inner. That packet has @wire_size bytes from its BTH on, and an IPv4 ID of 0.
 */
u32 mrc_icrc_begin_segment(const u8 *inner, unsigned int wire_size)
{
	u8 masked[MRC_IPV6_SIZE + MRC_UDP_SIZE];
	unsigned int bth = mrc_icrc_mask_envelope(masked, inner);

	if (mrc_envelope_is_ipv6(inner)) {
		put_unaligned_be16(MRC_UDP_SIZE + wire_size, masked + V6_LENGTH);
	} else {
		put_unaligned_be16(bth + wire_size, masked + V4_LENGTH);
		put_unaligned_be16(0, masked + V4_ID);
	}
	put_unaligned_be16(MRC_UDP_SIZE + wire_size, masked + bth - MRC_UDP_SIZE + UDP_LENGTH);
	return crc32_le(ICRC_AFTER_PREAMBLE, masked, bth);
}

/* A CRC is linear: XOR this into that register for an IPv4 ID of @id instead. */
u32 mrc_icrc_of_ipv4_id(u16 id)
{
	u8 rest[MRC_IPV4_SIZE + MRC_UDP_SIZE - V4_ID] = { id >> 8, id };

	return crc32_le(0, rest, sizeof(rest));
}
