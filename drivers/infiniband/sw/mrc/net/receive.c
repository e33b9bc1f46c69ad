// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/ip.h>
#include <linux/udp.h>
#include <linux/unaligned.h>

#include "icrc.h"
#include "receive.h"

#define BTH_DEST_QP	5
#define BTH_PSN_LOW	10

/* A module cannot add drop reasons, so each of our drops gets the closest of the kernel's. */
static const enum skb_drop_reason mrc_drop_reasons[MRC_COUNTERS] = {
	[MRC_RX_DROP_TRUNCATED] = SKB_DROP_REASON_PKT_TOO_SMALL,
	[MRC_RX_DROP_BAD_ICRC] = SKB_DROP_REASON_SKB_CSUM,
	[MRC_RX_DROP_BAD_VERSION] = SKB_DROP_REASON_UNHANDLED_PROTO,
	[MRC_RX_DROP_BAD_OPCODE] = SKB_DROP_REASON_INVALID_PROTO,
	[MRC_RX_DROP_BAD_LENGTH] = SKB_DROP_REASON_INVALID_PROTO,
	[MRC_RX_DROP_NO_QP] = SKB_DROP_REASON_NO_SOCKET,
	[MRC_RX_DROP_QP_STATE] = SKB_DROP_REASON_NO_SOCKET,
	[MRC_RX_DROP_WRONG_PEER] = SKB_DROP_REASON_OTHERHOST,
	[MRC_RX_DROP_UNCONFIRMED] = SKB_DROP_REASON_SOCKET_FILTER,
	[MRC_RX_DROP_BAD_PKEY] = SKB_DROP_REASON_SOCKET_FILTER,
	[MRC_RX_DROP_BAD_QKEY] = SKB_DROP_REASON_SOCKET_FILTER,
	[MRC_RX_DROP_OUT_OF_WINDOW] = SKB_DROP_REASON_SOCKET_RCVBUFF,
	[MRC_RX_DROP_NO_BUFFER] = SKB_DROP_REASON_PROTO_MEM,
	[MRC_RX_DROP_NOT_READY] = SKB_DROP_REASON_FULL_RING,
	[MRC_RX_DROP_STALE_REPLY] = SKB_DROP_REASON_SOCKET_FILTER,
	[MRC_RX_DROP_PORT_DISABLED] = SKB_DROP_REASON_DEV_READY,
	[MRC_RX_DROP_RATE_LIMIT] = SKB_DROP_REASON_SOCKET_BACKLOG,
};

/* If @counter is one of the drops, the skb will be freed with its reason. */
void mrc_incoming_count(struct mrc_incoming *in, enum mrc_counter counter)
{
	mrc_count(in->port, counter);
	in->drop_reason = mrc_drop_reasons[counter];
}

void mrc_incoming_count_verdict(struct mrc_incoming *in, enum mrc_verdict verdict)
{
	static const u8 counters[] = {
		[MRC_DUPLICATE] = MRC_RX_DUPLICATES,
		[MRC_HELD] = MRC_RX_HELD,
		[MRC_TRIMMED] = MRC_RX_TRIMMED,
		[MRC_DROP_TRUNCATED] = MRC_RX_DROP_TRUNCATED,
		[MRC_DROP_BAD_VERSION] = MRC_RX_DROP_BAD_VERSION,
		[MRC_DROP_BAD_OPCODE] = MRC_RX_DROP_BAD_OPCODE,
		[MRC_DROP_BAD_LENGTH] = MRC_RX_DROP_BAD_LENGTH,
		[MRC_DROP_OUT_OF_WINDOW] = MRC_RX_DROP_OUT_OF_WINDOW,
		[MRC_DROP_NO_BUFFER] = MRC_RX_DROP_NO_BUFFER,
		[MRC_DROP_NOT_READY] = MRC_RX_DROP_NOT_READY,
		[MRC_DROP_STALE_REPLY] = MRC_RX_DROP_STALE_REPLY,
		[MRC_DROP_QP_STATE] = MRC_RX_DROP_QP_STATE,
	};

	if (verdict != MRC_ACCEPTED)
		mrc_incoming_count(in, counters[verdict]);
	if (verdict == MRC_ACCEPTED || verdict == MRC_HELD)
		mrc_count_accepted(in->port, &in->packet);
}

void mrc_incoming_free(struct mrc_incoming *in)
{
	if (in->drop_reason)
		kfree_skb_reason(in->skb, in->drop_reason);
	else
		consume_skb(in->skb);
}

/* Takes @skb and parses it up to the BTH. Counts nothing, as the port is not known yet. */
enum mrc_verdict mrc_incoming_parse_envelope(struct mrc_incoming *in, struct sk_buff *skb)
{
	enum mrc_verdict verdict;

	__skb_push(skb, skb->data - skb_network_header(skb));
	in->skb = skb;
	in->drop_reason = SKB_NOT_DROPPED_YET;
	/* A sender on this host may still own the fragments, so headers in them are copied. */
	in->headers = skb_header_pointer(skb, 0, min_t(unsigned int, skb->len, sizeof(in->copy)),
					 in->copy);
	if (!in->headers)
		return MRC_DROP_TRUNCATED;

	verdict = mrc_envelope_decode(&in->envelope, &in->layout, in->headers, skb->len);
	if (verdict != MRC_ACCEPTED)
		return verdict;
	in->packet_size = skb_is_gso(skb) ? skb_shinfo(skb)->gso_size :
					    in->layout.end - in->layout.bth;
	in->start = in->layout.bth;
	in->count = 0;
	return in->start == in->layout.end ? MRC_DROP_TRUNCATED : MRC_ACCEPTED;
}

/* The envelope must have been accepted. Returns false if no whole BTH follows it. */
bool mrc_incoming_dest_qp(const struct mrc_incoming *in, u32 *qpn)
{
	if (in->layout.end - in->layout.bth < MRC_BTH_SIZE)
		return false;
	*qpn = get_unaligned_be24(in->headers + in->layout.bth + BTH_DEST_QP);
	return true;
}

static unsigned int mrc_incoming_offset(const struct mrc_incoming *in, unsigned int index)
{
	return in->start + index * in->packet_size;
}

static unsigned int mrc_incoming_size(const struct mrc_incoming *in, unsigned int index)
{
	return min(in->packet_size, in->layout.end - mrc_incoming_offset(in, index));
}

/* Sets @count and @bths. With no highmem, what skb_seq_read() maps stays mapped. */
static void mrc_incoming_locate(struct mrc_incoming *in)
{
	unsigned int offset = in->start, piece_end = offset, length;
	struct skb_seq_state state __uninitialized;
	const u8 *bytes = NULL;

	if (in->layout.end <= skb_headlen(in->skb) && !skb_is_gso(in->skb)) {
		in->bths[0] = in->skb->data + offset;
		in->count = 1;
		return;
	}

	skb_prepare_seq_read(in->skb, in->start, in->layout.end, &state);
	for (in->count = 0; in->count < MRC_MAX_BURST && offset < in->layout.end; in->count++) {
		length = mrc_incoming_size(in, in->count);
		if (offset >= piece_end)
			piece_end = offset + skb_seq_read(offset - in->start, &bytes, &state);
		in->bths[in->count] = offset + length <= piece_end ? bytes : NULL;
		bytes += length;
		offset += length;
	}
	skb_abort_seq_read(&state);
}

/* @crc has covered the IP and UDP headers, with an IPv4 ID of 0. */
static bool mrc_incoming_segment_is_whole(struct mrc_incoming *in, unsigned int index, u32 crc)
{
	unsigned int offset = mrc_incoming_offset(in, index), size = mrc_incoming_size(in, index);
	const u8 *bth = in->bths[index], *psn;
	u8 copy[sizeof(u16)];
	u16 meant, first;

	if (size < MRC_BTH_SIZE)
		return false;
	if (in->envelope.ipv6)
		return mrc_icrc_verify_segment(crc, in->skb, offset, bth, size);

	/* See gso.c for the first guess. GRO may also have merged counting or constant IDs. */
	psn = bth ? bth + BTH_PSN_LOW :
		    skb_header_pointer(in->skb, offset + BTH_PSN_LOW, sizeof(copy), copy);
	meant = psn ? get_unaligned_be16(psn) : 0;
	if (mrc_icrc_verify_segment(crc ^ mrc_icrc_id(meant), in->skb, offset, bth, size))
		return true;

	first = get_unaligned_be16(in->headers + in->layout.inner + offsetof(struct iphdr, id));
	index = (offset - in->layout.bth) / in->packet_size;
	return mrc_icrc_verify_segment(crc ^ mrc_icrc_id(first + index), in->skb, offset, bth,
				       size) ||
	       (index &&
		mrc_icrc_verify_segment(crc ^ mrc_icrc_id(first), in->skb, offset, bth, size));
}

static u64 mrc_incoming_find_damage(struct mrc_incoming *in)
{
	const u8 *inner = in->headers + in->layout.inner;
	const u8 *udp = in->headers + in->layout.bth - MRC_UDP_SIZE;
	unsigned int size = in->packet_size;
	u64 damaged = 0;
	u32 crc;

	/* Only a packet that has been part of a burst has a checksum. */
	if (!skb_is_gso(in->skb) && (!get_unaligned_be16(udp + offsetof(struct udphdr, check)) ||
				     in->envelope.udp_length != MRC_UDP_SIZE + size))
		return size < MRC_BTH_SIZE ||
		       !mrc_icrc_verify(in->skb, in->headers, in->layout.inner,
					in->layout.bth + min_t(u32, size, MRC_MAX_HEADERS));

	crc = mrc_icrc_begin_segment(inner, size);
	for (unsigned int i = 0; i < in->count; i++) {
		if (mrc_incoming_size(in, i) != size)
			crc = mrc_icrc_begin_segment(inner, mrc_incoming_size(in, i));
		if (!mrc_incoming_segment_is_whole(in, i, crc))
			damaged |= BIT_ULL(i);
	}
	return damaged;
}

/*
 * Finds the next few packets and checks their iCRCs, which is most of the work of receiving
 * and needs no lock. @port must be set. Returns false if no packet is left.
 */
bool mrc_incoming_check(struct mrc_incoming *in)
{
	const struct mrc_nic *nic = in->port->nic;

	in->start = mrc_incoming_offset(in, in->count);
	if (in->start >= in->layout.end)
		return false;

	mrc_incoming_locate(in);
	in->taken = 0;
	in->trim_reason = mrc_nic_trim_reason(nic, in->envelope.tos);
	in->damaged = !in->trim_reason && READ_ONCE(nic->check_icrc) ?
		      mrc_incoming_find_damage(in) : 0;
	return true;
}

/* Decodes a packet's headers from a copy, as a sender on this host may still own the bytes. */
static enum mrc_verdict mrc_incoming_decode(struct mrc_incoming *in, unsigned int index)
{
	unsigned int offset = mrc_incoming_offset(in, index), size = mrc_incoming_size(in, index);
	u8 copy[MRC_MAX_HEADERS] __uninitialized;
	const u8 *bth = in->bths[index], *headers = copy;
	enum mrc_verdict verdict;

	if (offset == in->layout.bth)
		headers = in->headers + offset;
	else if (bth && size >= sizeof(copy))
		memcpy(copy, bth, sizeof(copy));
	else if (skb_copy_bits(in->skb, offset, copy, min_t(u32, size, sizeof(copy))))
		return MRC_DROP_TRUNCATED;

	if (in->trim_reason)
		return mrc_wire_decode_trimmed(&in->packet, headers, size);
	verdict = mrc_wire_decode(&in->packet, headers, size);
	if (verdict != MRC_ACCEPTED)
		return verdict;

	in->payload = bth ? (struct mrc_payload){ .bytes = bth } :
			    (struct mrc_payload){ .skb = in->skb, .offset = offset };
	in->payload.offset += mrc_wire_header_size(&in->packet);
	if (!skb_is_gso(in->skb) && in->envelope.udp_length != MRC_UDP_SIZE + size &&
	    !mrc_is_trim_nack(&in->packet))
		return MRC_DROP_TRUNCATED;
	return MRC_ACCEPTED;
}

/* Moves to the next sound packet of those that have been checked, and counts any other. */
bool mrc_incoming_next(struct mrc_incoming *in)
{
	while (in->taken < in->count) {
		unsigned int index = in->taken++;
		enum mrc_verdict verdict = mrc_incoming_decode(in, index);

		if (verdict != MRC_ACCEPTED)
			mrc_incoming_count_verdict(in, verdict);
		else if (in->damaged & BIT_ULL(index))
			mrc_incoming_count(in, MRC_RX_DROP_BAD_ICRC);
		else
			return true;
	}
	return false;
}

/*
 * As mrc_incoming_next(), if that gives more data for the same stream of the same QP.
 * Otherwise the packet is left for that, but @packet may have been overwritten.
 */
bool mrc_incoming_next_alike(struct mrc_incoming *in)
{
	const struct mrc_packet *packet = &in->packet;
	bool response_stream = packet->response_stream;
	u32 dest_qp = packet->dest_qp;
	u16 pkey = packet->pkey;

	if (!mrc_incoming_next(in))
		return false;
	if (mrc_op_is_data(packet->opcode) && packet->dest_qp == dest_qp && packet->pkey == pkey &&
	    packet->response_stream == response_stream)
		return true;
	in->taken--;
	return false;
}

/* Makes the current packet, a Middle, into a run with up to @most followers. */
void mrc_incoming_take_followers(struct mrc_incoming *in, unsigned int most)
{
	unsigned int first = in->taken - 1, followers = 0;
	const u8 *const *run = &in->bths[first];
	struct mrc_packet *packet = &in->packet;

	if (!run[0] || in->trim_reason)
		return;
	/* The last one may be short, and should trigger the reply. */
	most = min_t(int, most, max(in->count - in->taken - 1, 0));
	while (followers < most && run[followers + 1] &&
	       !(in->damaged & BIT_ULL(in->taken + followers)) &&
	       mrc_wire_follows(run[0], run[followers + 1], followers + 1, packet->payload_length))
		followers++;

	in->taken += followers;
	packet->followers = followers;
	in->payload = (struct mrc_payload){ .run = run, .run_length = packet->payload_length };
}
