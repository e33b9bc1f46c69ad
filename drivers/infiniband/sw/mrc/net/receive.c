// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks each packet and hands it to its QP, all within the softirq that brought it. */
#include <linux/unaligned.h>

#include "control/endpoint.h"
#include "icrc.h"
#include "receive.h"
#include "verbs/qp.h"

#define BTH_DEST_QP	5

/* Returns false, having counted why, unless @verdict lets the packet go on. */
static bool passes(const struct mrc_incoming *in, enum mrc_verdict verdict)
{
	if (verdict != MRC_ACCEPTED)
		mrc_count_received(in->port, NULL, verdict);
	return verdict == MRC_ACCEPTED;
}

static bool expect(const struct mrc_incoming *in, bool condition, enum mrc_counter otherwise)
{
	if (!condition)
		mrc_count(in->port, otherwise);
	return condition;
}

static bool decode(struct mrc_incoming *in, const u8 *headers, const struct mrc_layout *layout)
{
	unsigned int size = layout->end - layout->bth;
	const u8 *bth = headers + layout->bth;

	in->trim_reason = mrc_device_trim_reason(in->port->device, in->envelope.tos);
	if (in->trim_reason)
		return passes(in, mrc_wire_decode_trimmed(&in->packet, bth, size));

	if (!passes(in, mrc_wire_decode(&in->packet, bth, size)))
		return false;
	in->payload_offset = layout->bth + mrc_wire_header_size(&in->packet);

	if (!mrc_is_trim_nack(&in->packet) &&
	    !expect(in, in->envelope.udp_length == MRC_UDP_SIZE + size, MRC_RX_DROP_TRUNCATED))
		return false;
	return !READ_ONCE(in->port->device->check_icrc) ||
	       expect(in, mrc_icrc_verify(in->skb, headers, layout->inner, in->payload_offset),
		      MRC_RX_DROP_BAD_ICRC);
}

static struct mrc_qp *find_qp(const struct mrc_incoming *in, const u8 *bth)
{
	struct mrc_qp *qp = mrc_qp_find(get_unaligned_be24(bth + BTH_DEST_QP));
	const struct mrc_device *device;

	if (!qp)
		return NULL;
	device = mrc_qp_device(qp);
	if (!net_eq(device->net, dev_net(in->skb->dev)) ||
	    READ_ONCE(device->udp_port) != in->envelope.destination_port)
		return NULL;
	return qp;
}

/* A packet from loopback is only counted on a port. */
static bool came_by_disabled_port(const struct mrc_incoming *in)
{
	return !READ_ONCE(in->port->enabled) &&
	       mrc_port_find_ingress(in->port->device, in->skb->dev);
}

static bool is_for_endpoint(const struct mrc_incoming *in)
{
	return mrc_op_is_endpoint(in->packet.opcode) && in->packet.dest_qp == MRC_ENDPOINT_QPN &&
	       READ_ONCE(in->port->device->udp_port) == in->envelope.destination_port;
}

static void dispatch(struct sk_buff *skb)
{
	u8 copy[MRC_MAX_ENVELOPE + MRC_MAX_HEADERS] __uninitialized;
	struct mrc_incoming in __uninitialized;
	enum mrc_verdict verdict = MRC_DROP_TRUNCATED;
	struct mrc_qp *qp = NULL;
	struct mrc_layout layout;
	const u8 *headers;

	in.skb = skb;
	/* Fragments may belong to a sender on this host, so they are copied, then parsed. */
	headers = skb_header_pointer(skb, 0, min_t(unsigned int, skb->len, sizeof(copy)), copy);
	if (headers)
		verdict = mrc_envelope_decode(&in.envelope, &layout, headers, skb->len);
	if (verdict == MRC_ACCEPTED && layout.end - layout.bth >= MRC_BTH_SIZE)
		qp = find_qp(&in, headers + layout.bth);

	if (qp)
		in.port = mrc_port_find_ingress(mrc_qp_device(qp), skb->dev) ?:
			  mrc_qp_device(qp)->ports;
	else
		in.port = mrc_device_find_ingress(skb->dev, verdict == MRC_ACCEPTED ?
						  in.envelope.destination_port : 0);

	if (!in.port || !expect(&in, !came_by_disabled_port(&in), MRC_RX_DROP_PORT_DISABLED) ||
	    !passes(&in, verdict) || !decode(&in, headers, &layout))
		return;

	if (is_for_endpoint(&in))
		mrc_endpoint_receive(&in);
	else if (expect(&in, qp, MRC_RX_DROP_NO_QP) &&
		 expect(&in, !mrc_op_is_endpoint(in.packet.opcode), MRC_RX_DROP_BAD_OPCODE))
		mrc_qp_receive(qp, &in);
}

/* Consumes @skb. Runs under RCU with bottom halves off. */
void mrc_receive(struct sk_buff *skb)
{
	__skb_push(skb, skb->data - skb_network_header(skb));
	dispatch(skb);
	consume_skb(skb);
}
