/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The headers in front of the BTH: [outer IPv6, [SRH]], IPv4 or IPv6, and UDP. */
#ifndef MRC_TRANSPORT_ENVELOPE_H
#define MRC_TRANSPORT_ENVELOPE_H

#include <linux/types.h>

#include "wire.h"

#define MRC_DEFAULT_UDP_PORT	4971

#define MRC_IPV4_SIZE		20
#define MRC_IPV6_SIZE		40
#define MRC_SRH_SIZE		24
#define MRC_UDP_SIZE		8
#define MRC_MAX_ENVELOPE	(2 * MRC_IPV6_SIZE + MRC_SRH_SIZE + MRC_UDP_SIZE)

/* The byte of the BTH that the iCRC takes as all ones. */
#define MRC_BTH_VARIANT		4

#define MRC_MAX_DSCP		63
#define MRC_DSCP_SHIFT		2
#define MRC_ECN_MASK		3
#define MRC_ECN_ECT0		2
#define MRC_ECN_CE		3

/* As in a GID: an IPv4 address is held IPv4-mapped. */
struct mrc_address {
	u8 bytes[16];
};

enum mrc_encapsulation {
	MRC_ENCAP_NONE,
	MRC_ENCAP_SRV6,
	MRC_ENCAP_SRV6_SRH,
};

struct mrc_envelope {
	struct mrc_address source;
	struct mrc_address destination;
	u32 flow_label;
	u16 source_port;
	u16 destination_port;
	/*
	 * When encoding, 0 stands for the true length. Trimmed packets and trim
	 * NACKs carry the length of the original instead.
	 */
	u16 udp_length;
	u8 tos;
	u8 hop_limit;
	bool ipv6;
	u8 encapsulation;
	u8 segments_left;
	struct mrc_address outer_destination;
	struct mrc_address segment;
};

/* Where a decoded packet's parts lie, in bytes from its first IP header. */
struct mrc_layout {
	unsigned int inner;
	unsigned int bth;
	unsigned int end;
};

static inline unsigned int mrc_encapsulation_size(enum mrc_encapsulation encapsulation)
{
	if (encapsulation == MRC_ENCAP_NONE)
		return 0;
	return MRC_IPV6_SIZE + (encapsulation == MRC_ENCAP_SRV6_SRH ? MRC_SRH_SIZE : 0);
}

static inline unsigned int mrc_envelope_outer_size(const struct mrc_envelope *envelope)
{
	return mrc_encapsulation_size(envelope->encapsulation);
}

static inline unsigned int mrc_envelope_size(const struct mrc_envelope *envelope)
{
	return mrc_envelope_outer_size(envelope) + MRC_UDP_SIZE +
	       (envelope->ipv6 ? MRC_IPV6_SIZE : MRC_IPV4_SIZE);
}

/* The form in which SACKs and NACKs echo the path of their trigger. */
static inline u32 mrc_envelope_entropy(const struct mrc_envelope *envelope)
{
	return envelope->flow_label << 16 | envelope->source_port;
}

static inline void mrc_envelope_set_entropy(struct mrc_envelope *envelope, u32 entropy)
{
	envelope->flow_label = entropy >> 16;
	envelope->source_port = entropy;
}

/* The size that both ends account for a packet, whatever its IP version. */
static inline unsigned int mrc_nominal_size(const struct mrc_packet *packet)
{
	return MRC_IPV6_SIZE + MRC_UDP_SIZE + mrc_wire_size(packet);
}

static inline unsigned int mrc_full_packet_size(u16 mtu)
{
	return mrc_nominal_size(&(struct mrc_packet){
		.opcode = MRC_OP_WRITE_MIDDLE,
		.payload_length = mtu,
	});
}

void mrc_envelope_encode(const struct mrc_envelope *envelope, u8 *ip, unsigned int wire_size);
enum mrc_verdict mrc_envelope_decode(struct mrc_envelope *envelope, struct mrc_layout *layout,
				     const u8 *ip, unsigned int size);
u32 mrc_icrc_begin(const u8 *inner, unsigned int size);
u32 mrc_icrc_begin_segment(const u8 *inner, unsigned int wire_size);
u32 mrc_icrc_of_ipv4_id(u16 id);

#endif /* MRC_TRANSPORT_ENVELOPE_H */
