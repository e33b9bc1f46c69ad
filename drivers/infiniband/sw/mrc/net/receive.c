// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/unaligned.h>

#include "icrc.h"
#include "receive.h"

#define BTH_DEST_QP	5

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
	__skb_push(skb, skb->data - skb_network_header(skb));
	in->skb = skb;
	in->drop_reason = SKB_NOT_DROPPED_YET;
	/* A sender on this host may still own the fragments, so headers in them are copied. */
	in->headers = skb_header_pointer(skb, 0, min_t(unsigned int, skb->len, sizeof(in->copy)),
					 in->copy);
	if (!in->headers)
		return MRC_DROP_TRUNCATED;
	return mrc_envelope_decode(&in->envelope, &in->layout, in->headers, skb->len);
}

/* The envelope must have been accepted. Returns false if no whole BTH follows it. */
bool mrc_incoming_dest_qp(const struct mrc_incoming *in, u32 *qpn)
{
	if (in->layout.end - in->layout.bth < MRC_BTH_SIZE)
		return false;
	*qpn = get_unaligned_be24(in->headers + in->layout.bth + BTH_DEST_QP);
	return true;
}

/*
 * Parses the MRC headers, and checks the lengths and the iCRC of a packet that was
 * not trimmed. Returns false, having counted why, if the packet goes no further.
 */
bool mrc_incoming_parse_packet(struct mrc_incoming *in)
{
	unsigned int size = in->layout.end - in->layout.bth;
	const u8 *bth = in->headers + in->layout.bth;
	const struct mrc_nic *nic = in->port->nic;
	enum mrc_verdict verdict;

	in->trim_reason = mrc_nic_trim_reason(nic, in->envelope.tos);
	verdict = in->trim_reason ? mrc_wire_decode_trimmed(&in->packet, bth, size) :
				    mrc_wire_decode(&in->packet, bth, size);
	if (verdict != MRC_ACCEPTED) {
		mrc_incoming_count_verdict(in, verdict);
		return false;
	}
	if (in->trim_reason)
		return true;

	in->payload_offset = in->layout.bth + mrc_wire_header_size(&in->packet);
	if (!mrc_is_trim_nack(&in->packet) && in->envelope.udp_length != MRC_UDP_SIZE + size) {
		mrc_incoming_count(in, MRC_RX_DROP_TRUNCATED);
		return false;
	}
	if (READ_ONCE(nic->check_icrc) &&
	    !mrc_icrc_verify(in->skb, in->headers, in->layout.inner, in->payload_offset)) {
		mrc_incoming_count(in, MRC_RX_DROP_BAD_ICRC);
		return false;
	}
	return true;
}
