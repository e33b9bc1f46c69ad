// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/pkt_sched.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "counters.h"
#include "icrc.h"
#include "transmit.h"

/* Kept in the skb from mrc_transmit_begin() until it is sent. */
struct mrc_transmit_cb {
	const struct mrc_port *port;
	unsigned int inner;
	u32 data_psn;		/* as mrc_transmit_one() returns it */
};

static struct mrc_transmit_cb *mrc_transmit_cb(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct mrc_transmit_cb) > sizeof(skb->cb));
	return (struct mrc_transmit_cb *)skb->cb;
}

static bool mrc_packet_is_control(const struct mrc_packet *packet)
{
	if (packet->opcode == MRC_OP_ENDPOINT_REQUEST)
		return packet->endpoint.op == MRC_ENDPOINT_PORT_STATUS;
	return mrc_op_is_reply(packet->opcode) || packet->opcode == MRC_OP_ENDPOINT_RESPONSE;
}

static u8 mrc_flow_tos(const struct mrc_flow *flow, const struct mrc_packet *packet)
{
	enum mrc_class class = MRC_CLASS_NO_TRIM;
	u8 dscp;

	if (mrc_packet_is_control(packet))
		return READ_ONCE(flow->nic->dscp[MRC_CLASS_CONTROL]) << MRC_DSCP_SHIFT;

	if (flow->trimmable)
		class = packet->resend ? MRC_CLASS_TRIMMABLE_RESEND : MRC_CLASS_TRIMMABLE;
	dscp = flow->peer.has_dscp ? flow->peer.dscp : READ_ONCE(flow->nic->dscp[class]);
	/* Nothing would react to a datagram's congestion mark. */
	return dscp << MRC_DSCP_SHIFT | (mrc_op_is_datagram(packet->opcode) ? 0 : MRC_ECN_ECT0);
}

static void mrc_flow_address(struct mrc_envelope *envelope, const struct mrc_flow *flow, u16 ev)
{
	const struct mrc_peer *peer = &flow->peer;

	envelope->source = peer->source;
	envelope->destination = peer->destination;
	envelope->destination_port = READ_ONCE(flow->nic->udp_port);
	envelope->hop_limit = peer->hop_limit;
	envelope->ipv6 = peer->ipv6;
	mrc_ev_table_steer(flow->table, ev, envelope);
}

/* The transport offers a denied EV only when it has no other. */
static bool mrc_flow_may_use(const struct mrc_flow *flow, u16 ev, const struct mrc_port *port)
{
	return READ_ONCE(port->enabled) &&
	       !(flow->paths && flow->paths->evs[ev].state == MRC_EV_DENIED);
}

static struct sk_buff *mrc_flow_alloc_skb(struct mrc_flow *flow, u16 ev,
					  const struct mrc_port *port,
					  const struct mrc_envelope *envelope, unsigned int size)
{
	struct sock *sk = flow->sockets ? mrc_socket_of(flow->sockets, port->number)->sk : NULL;
	int ifindex = port->number == flow->peer.port ? flow->peer.ifindex : port->netdev->ifindex;
	struct mrc_route *route = flow->routes ? &flow->routes[ev] : NULL;
	struct dst_entry *dst = NULL, *held = NULL;
	unsigned int headroom;
	struct sk_buff *skb;

	if (mrc_flow_may_use(flow, ev, port)) {
		dst = mrc_route_cached(route);
		if (!dst) {
			held = mrc_route_lookup(route, flow->nic->net, sk, envelope, ifindex);
			dst = held;
		}
	}
	if (!dst) {
		mrc_count(port, MRC_TX_NO_ROUTE);
		return NULL;
	}

	headroom = LL_RESERVED_SPACE(dst->dev) + dst->header_len;
	skb = alloc_skb(headroom + size, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb) {
		dst_release(held);
		mrc_count(port, MRC_TX_NO_MEMORY);
		return NULL;
	}
	skb_reserve(skb, headroom);
	if (held)
		skb_dst_set(skb, held);
	else
		skb_dst_set_noref(skb, dst);
	return skb;
}

/*
 * Replies must go out however full the queues are, so they do not count against
 * the socket. Nor does what waits for a next hop that may be dead: that would
 * hold up the port's other paths.
 */
static void mrc_flow_set_owner(struct sk_buff *skb, struct mrc_flow *flow,
			       const struct mrc_port *port, bool control)
{
	struct sock *sk = mrc_socket_of(flow->sockets, port->number)->sk;
	const void *destination = &ipv6_hdr(skb)->daddr;

	if (skb->protocol == htons(ETH_P_IP))
		destination = &ip_hdr(skb)->daddr;
	if (!control && mrc_route_is_resolved(skb_dst(skb), destination))
		skb_set_owner_w(skb, sk);
	else
		WARN_ON_ONCE(!skb_set_owner_sk_safe(skb, sk));
}

/**
 * mrc_transmit_begin - start an skb with all of a packet's headers
 * @flow: where it goes
 * @ev: by which path
 * @packet: its MRC headers
 * @udp_length: for a trim NACK, the trimmed packet's; else 0
 *
 * The caller appends the payload, then calls mrc_transmit_end().
 *
 * Return: NULL if the packet cannot be sent. That has been counted.
 */
struct sk_buff *mrc_transmit_begin(struct mrc_flow *flow, u16 ev, const struct mrc_packet *packet,
				   u16 udp_length)
{
	const struct mrc_port *port = mrc_nic_port(flow->nic, flow->table->evs[ev].port);
	unsigned int envelope_size, wire_size = mrc_wire_size(packet);
	bool control = mrc_packet_is_control(packet);
	struct mrc_envelope envelope;
	struct sk_buff *skb;

	mrc_flow_address(&envelope, flow, ev);
	envelope.tos = mrc_flow_tos(flow, packet);
	envelope.udp_length = udp_length;
	envelope_size = mrc_envelope_size(&envelope);

	skb = mrc_flow_alloc_skb(flow, ev, port, &envelope, envelope_size + wire_size);
	if (!skb)
		return NULL;

	skb_reset_network_header(skb);
	skb_set_transport_header(skb, envelope_size - MRC_UDP_SIZE);
	mrc_envelope_encode(&envelope, __skb_put(skb, envelope_size), wire_size);
	mrc_wire_encode(packet, __skb_put(skb, mrc_wire_header_size(packet)));
	skb->protocol = htons(envelope.ipv6 ? ETH_P_IPV6 : ETH_P_IP);
	skb->priority = control ? TC_PRIO_CONTROL : TC_PRIO_BESTEFFORT;

	/* Endpoint packets are the device's own, even when they borrow a QP's EV. */
	if (flow->sockets && !mrc_op_is_endpoint(packet->opcode)) {
		mrc_flow_set_owner(skb, flow, port, control);
		mrc_sockets_classify(flow->sockets, port->number, port->netdev, skb,
				     mrc_envelope_entropy(&envelope), control);
	}

	*mrc_transmit_cb(skb) = (struct mrc_transmit_cb){
		.port = port,
		.inner = mrc_envelope_outer_size(&envelope),
		.data_psn = !mrc_op_is_data(packet->opcode) ? MRC_NO_PSN :
			    packet->psn | (packet->response_stream ? MRC_RESPONSE_PSN : 0),
	};
	return skb;
}

/* Adds the pad and room for the iCRC, and queues @skb on @batch. */
void mrc_transmit_end(struct sk_buff_head *batch, struct sk_buff *skb,
		      const struct mrc_packet *packet)
{
	/* This covers any pad; the iCRC overwrites the rest. */
	memset(skb_put(skb, mrc_wire_pad(packet) + MRC_ICRC_SIZE), 0, MRC_ICRC_SIZE);
	mrc_count_sent(mrc_transmit_cb(skb)->port, packet);
	__skb_queue_tail(batch, skb);
}

/* Builds a packet that has no payload. */
void mrc_transmit_control(struct sk_buff_head *batch, struct mrc_flow *flow, u16 ev,
			  const struct mrc_packet *packet, u16 udp_length)
{
	struct sk_buff *skb = mrc_transmit_begin(flow, ev, packet, udp_length);

	if (skb)
		mrc_transmit_end(batch, skb, packet);
}

/* Consumes @skb. Returns its PSN if it is data that a full queue dropped, else MRC_NO_PSN. */
u32 mrc_transmit_one(struct sk_buff *skb)
{
	const struct mrc_transmit_cb cb = *mrc_transmit_cb(skb);
	struct net *net = cb.port->nic->net;
	int result;

	mrc_icrc_seal(skb, cb.inner);
	/* IP takes the control block for its own. */
	memset(mrc_transmit_cb(skb), 0, sizeof(cb));
	if (skb->protocol == htons(ETH_P_IP))
		result = ip_local_out(net, skb->sk, skb);
	else
		result = ip6_local_out(net, skb->sk, skb);
	if (net_xmit_eval(result))
		mrc_count(cb.port, MRC_TX_DROPPED);
	return result == NET_XMIT_DROP ? cb.data_psn : MRC_NO_PSN;
}

void mrc_transmit_batch(struct sk_buff_head *batch)
{
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(batch)))
		mrc_transmit_one(skb);
}
