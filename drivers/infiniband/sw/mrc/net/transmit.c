// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <net/ip.h>
#include <net/ipv6.h>

#include "icrc.h"
#include "transmit.h"

/* Kept in the skb from mrc_transmit_begin() until it is sent. */
struct transmit_cb {
	const struct mrc_port *port;
	unsigned int inner;
};

static struct transmit_cb *transmit_cb(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct transmit_cb) > sizeof(skb->cb));
	return (struct transmit_cb *)skb->cb;
}

static bool is_control(const struct mrc_packet *packet)
{
	if (packet->opcode == MRC_OP_ENDPOINT_REQUEST)
		return packet->endpoint.op == MRC_ENDPOINT_PORT_STATUS;
	return mrc_op_is_reply(packet->opcode) || packet->opcode == MRC_OP_ENDPOINT_RESPONSE;
}

static u8 tos_for(const struct mrc_flow *flow, const struct mrc_packet *packet)
{
	enum mrc_class class = MRC_CLASS_NO_TRIM;
	u8 dscp;

	if (is_control(packet))
		return READ_ONCE(flow->device->dscp[MRC_CLASS_CONTROL]) << MRC_DSCP_SHIFT;

	if (flow->trimmable)
		class = packet->resend ? MRC_CLASS_TRIMMABLE_RESEND : MRC_CLASS_TRIMMABLE;
	dscp = flow->peer.has_dscp ? flow->peer.dscp : READ_ONCE(flow->device->dscp[class]);
	return dscp << MRC_DSCP_SHIFT | MRC_ECN_ECT0;
}

static void address(struct mrc_envelope *envelope, const struct mrc_flow *flow, u16 ev)
{
	const struct mrc_peer *peer = &flow->peer;

	envelope->source = peer->source;
	envelope->destination = peer->destination;
	envelope->flow_label = peer->flow_label;
	envelope->destination_port = READ_ONCE(flow->device->udp_port);
	envelope->hop_limit = peer->hop_limit;
	envelope->ipv6 = peer->ipv6;
	mrc_ev_table_steer(flow->table, ev, envelope);
}

static struct dst_entry *route(struct mrc_flow *flow, u16 ev, const struct mrc_port *port,
			       const struct mrc_envelope *envelope)
{
	/* The transport offers a denied EV only when it has no other. */
	if (!READ_ONCE(port->enabled) ||
	    (flow->paths && flow->paths->evs[ev].state == MRC_EV_DENIED))
		return NULL;
	return mrc_route_cached(&flow->routes[ev]) ?:
	       mrc_route_lookup(&flow->routes[ev], flow->device->net, envelope,
				port->number == flow->peer.port ? flow->peer.ifindex :
								  port->netdev->ifindex);
}

/**
 * mrc_transmit_begin - start an skb with all of a packet's headers
 * @flow: where it goes
 * @ev: by which path
 * @packet: its MRC headers
 * @udp_length: for a trim NACK, the trimmed packet's; else 0
 * @linear_payload: leave room to copy the payload in
 *
 * The caller adds the payload, then calls mrc_transmit_end().
 *
 * Return: NULL if the packet cannot be sent. That has been counted.
 */
struct sk_buff *mrc_transmit_begin(struct mrc_flow *flow, u16 ev, const struct mrc_packet *packet,
				   u16 udp_length, bool linear_payload)
{
	const struct mrc_port *port = mrc_device_port(flow->device, flow->table->evs[ev].port);
	unsigned int header_size = mrc_wire_header_size(packet), wire_size = mrc_wire_size(packet);
	unsigned int envelope_size, headroom;
	struct mrc_envelope envelope;
	struct dst_entry *dst;
	struct sk_buff *skb;

	address(&envelope, flow, ev);
	envelope.tos = tos_for(flow, packet);
	envelope.udp_length = udp_length;
	envelope_size = mrc_envelope_size(&envelope);

	dst = route(flow, ev, port, &envelope);
	if (!dst) {
		mrc_count(port, MRC_TX_NO_ROUTE);
		return NULL;
	}

	headroom = LL_RESERVED_SPACE(dst->dev) + dst->header_len;
	skb = alloc_skb(headroom + envelope_size + (linear_payload ? wire_size : header_size),
			GFP_ATOMIC | __GFP_NOWARN);
	if (!skb) {
		mrc_count(port, MRC_TX_NO_MEMORY);
		return NULL;
	}

	skb_reserve(skb, headroom);
	skb_reset_network_header(skb);
	skb_set_transport_header(skb, envelope_size - MRC_UDP_SIZE);
	mrc_envelope_encode(&envelope, __skb_put(skb, envelope_size), wire_size);
	mrc_wire_encode(packet, __skb_put(skb, header_size));

	skb->protocol = htons(envelope.ipv6 ? ETH_P_IPV6 : ETH_P_IP);
	skb_dst_set_noref(skb, dst);
	*transmit_cb(skb) = (struct transmit_cb){ port, mrc_envelope_outer_size(&envelope) };
	return skb;
}

static u8 *append_fragment(struct sk_buff *skb, unsigned int size)
{
	u8 *bytes = netdev_alloc_frag(size);
	struct page *page;

	if (!bytes)
		return NULL;
	page = virt_to_head_page(bytes);
	skb_add_rx_frag(skb, skb_shinfo(skb)->nr_frags, page, bytes - (u8 *)page_address(page),
			size, SKB_DATA_ALIGN(size));
	return bytes;
}

/* Adds the pad and room for the iCRC. A paged @skb must have a fragment to spare. */
void mrc_transmit_end(struct sk_buff_head *batch, struct sk_buff *skb,
		      const struct mrc_packet *packet)
{
	unsigned int size = mrc_wire_pad(packet) + MRC_ICRC_SIZE;
	u8 *trailer = skb_is_nonlinear(skb) ? append_fragment(skb, size) : skb_put(skb, size);
	const struct mrc_port *port = transmit_cb(skb)->port;

	if (!trailer) {
		mrc_count(port, MRC_TX_NO_MEMORY);
		kfree_skb_reason(skb, SKB_DROP_REASON_NOMEM);
		return;
	}
	/* This covers any pad; the iCRC overwrites the rest. */
	memset(trailer, 0, MRC_ICRC_SIZE);
	mrc_count_sent(port, packet);
	__skb_queue_tail(batch, skb);
}

/* Builds a packet that has no payload. */
void mrc_transmit_control(struct sk_buff_head *batch, struct mrc_flow *flow, u16 ev,
			  const struct mrc_packet *packet, u16 udp_length)
{
	struct sk_buff *skb = mrc_transmit_begin(flow, ev, packet, udp_length, true);

	if (skb)
		mrc_transmit_end(batch, skb, packet);
}

static void send_sealed(struct sk_buff *skb)
{
	const struct mrc_port *port = transmit_cb(skb)->port;
	struct net *net = port->device->net;
	int result;

	/* IP takes the control block for its own. */
	memset(transmit_cb(skb), 0, sizeof(struct transmit_cb));
	if (skb->protocol == htons(ETH_P_IP))
		result = ip_local_out(net, NULL, skb);
	else
		result = ip6_local_out(net, NULL, skb);
	if (net_xmit_eval(result))
		mrc_count(port, MRC_TX_DROPPED);
}

void mrc_transmit_batch(struct sk_buff_head *batch)
{
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(batch))) {
		mrc_icrc_seal(skb, transmit_cb(skb)->inner);
		send_sealed(skb);
	}
}

/*
 * Sends a batch whose pages stay lent only while *@recalls is @when_built. After
 * that the iCRC would vouch for whatever their owner has put in them since.
 */
void mrc_transmit_lent(struct sk_buff_head *batch, const u32 *recalls, u32 when_built)
{
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(batch))) {
		mrc_icrc_seal(skb, transmit_cb(skb)->inner);
		/* After the payload is read. Pairs with recall_buffers(). */
		smp_rmb();
		if (READ_ONCE(*recalls) == when_built)
			send_sealed(skb);
		else
			kfree_skb_reason(skb, SKB_DROP_REASON_QUEUE_PURGE);
	}
}
