// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/pkt_sched.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "containers.h"
#include "counters.h"
#include "gso.h"
#include "icrc.h"
#include "transmit.h"

/* Kept in the skb until it is sent. */
struct mrc_transmit_cb {
	const struct mrc_port *port;
	struct net *net;
	struct mrc_dropped data;	/* its count is 0 unless they are requests or responses */
	u16 inner;
	u16 ev;
	u16 segment_size;		/* 0 unless it is a burst */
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

/* NULL if the peer's container is gone. Needs RCU. */
static struct net *mrc_flow_net(const struct mrc_flow *flow)
{
	return flow->net ?: mrc_nic_net(flow->nic, flow->peer.scope.net_cookie);
}

/* NULL if the EV has no route. If it was not cached, *@held is set to a reference to it. */
static struct dst_entry *mrc_flow_route(struct mrc_flow *flow, u16 ev, const struct mrc_port *port,
					struct net *net, const struct mrc_envelope *envelope,
					struct dst_entry **held)
{
	struct sock *sk = flow->sockets ? mrc_socket_of(flow->sockets, port->number)->sk : NULL;
	int ifindex = flow->peer.ifindexes[port->number - 1];
	struct mrc_route *route = flow->routes ? &flow->routes[ev] : NULL;
	struct dst_entry *dst = mrc_route_cached(route);

	if (!dst && net && ifindex) {
		*held = mrc_route_lookup(route, net, sk, envelope, ifindex);
		dst = *held;
	}
	return dst;
}

/**
 * mrc_flow_mtu - the largest path MTU that the host's route for an EV allows
 * @flow: needs RCU
 * @ev: the EV
 * @learnt: also honour what ICMP has said of the destination, which may be true of one path only
 *
 * Return: bytes of payload, a power of two. Without a route it is the most.
 */
unsigned int mrc_flow_mtu(struct mrc_flow *flow, u16 ev, bool learnt)
{
	const struct mrc_port *port = mrc_nic_port(flow->nic, flow->table->evs[ev].port);
	struct dst_entry *held = NULL, *dst;
	struct mrc_envelope envelope = {};
	int room = MRC_MOST_MTU;

	mrc_flow_address(&envelope, flow, ev);
	envelope.tos = mrc_flow_tos(flow, &(struct mrc_packet){ .opcode = MRC_OP_WRITE_ONLY });
	dst = mrc_flow_route(flow, ev, port, mrc_flow_net(flow), &envelope, &held);
	if (dst)
		room = (learnt ? dst_mtu(dst) : mrc_route_configured_mtu(dst)) -
		       mrc_envelope_size(&envelope) - MRC_MAX_WRITE_HEADERS - MRC_ICRC_SIZE;
	dst_release(held);
	return rounddown_pow_of_two(clamp(room, MRC_LEAST_MTU, MRC_MOST_MTU));
}

static struct sk_buff *mrc_flow_alloc_skb(struct mrc_flow *flow, u16 ev,
					  const struct mrc_port *port, struct net *net,
					  const struct mrc_envelope *envelope, unsigned int size)
{
	struct dst_entry *dst = NULL, *held = NULL;
	gfp_t gfp = GFP_ATOMIC | __GFP_NOWARN;
	unsigned int headroom;
	struct sk_buff *skb;

	if (mrc_flow_may_use(flow, ev, port))
		dst = mrc_flow_route(flow, ev, port, net, envelope, &held);
	if (!dst) {
		mrc_count(port, MRC_TX_NO_ROUTE);
		return NULL;
	}

	headroom = LL_RESERVED_SPACE(dst->dev) + dst->header_len;
	if (flow->sockets)
		gfp = sk_gfp_mask(mrc_socket_of(flow->sockets, port->number)->sk, gfp);
	skb = alloc_skb(headroom + size, gfp);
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
	if (!control && mrc_route_is_resolved(skb_dst(skb), destination)) {
		flow->unresolved_ports &= ~BIT(port->number);
		skb_set_owner_w(skb, sk);
		return;
	}
	if (!control) {
		flow->unresolved_ports |= BIT(port->number);
		flow->unresolved_since = flow->unresolved_since ?: ktime_get_ns();
	}
	WARN_ON_ONCE(!skb_set_owner_sk_safe(skb, sk));
}

/*
 * Starts an skb with the IP and UDP headers of @packet, and @tailroom behind them.
 * Returns NULL if the packet cannot be sent. That has been counted.
 */
static struct sk_buff *mrc_transmit_begin(struct mrc_flow *flow, u16 ev,
					  const struct mrc_packet *packet, u16 udp_length,
					  unsigned int tailroom)
{
	const struct mrc_port *port = mrc_nic_port(flow->nic, flow->table->evs[ev].port);
	struct net *net = mrc_flow_net(flow);
	unsigned int envelope_size, wire_size = mrc_wire_size(packet);
	bool control = mrc_packet_is_control(packet);
	struct mrc_envelope envelope;
	struct sk_buff *skb;

	mrc_flow_address(&envelope, flow, ev);
	envelope.tos = mrc_flow_tos(flow, packet);
	envelope.udp_length = udp_length;
	envelope_size = mrc_envelope_size(&envelope);

	skb = mrc_flow_alloc_skb(flow, ev, port, net, &envelope, envelope_size + tailroom);
	if (!skb)
		return NULL;
	if (!envelope.hop_limit)
		envelope.hop_limit = mrc_route_hop_limit(skb_dst(skb), envelope.ipv6);

	skb_reset_network_header(skb);
	skb_set_transport_header(skb, envelope_size - MRC_UDP_SIZE);
	mrc_envelope_encode(&envelope, __skb_put(skb, envelope_size), wire_size);
	skb->protocol = htons(envelope.ipv6 ? ETH_P_IPV6 : ETH_P_IP);
	skb->priority = control ? TC_PRIO_CONTROL : TC_PRIO_BESTEFFORT;

	/* Endpoint packets are the device's own, even when they borrow a QP's EV. */
	if (flow->sockets && !mrc_op_is_endpoint(packet->opcode)) {
		mrc_flow_set_owner(skb, flow, port, control);
		mrc_sockets_classify(flow->sockets, port->number, mrc_port_netdev(port), skb,
				     mrc_envelope_entropy(&envelope), control);
	}

	*mrc_transmit_cb(skb) = (struct mrc_transmit_cb){
		.port = port,
		.net = net,
		.inner = mrc_envelope_outer_size(&envelope),
		.data = { .psn = packet->psn, .response_stream = packet->response_stream },
		.ev = ev,
	};
	return skb;
}

/* Writes all but the payloads and iCRCs of a run's first @count packets, at @bth in @skb. */
static struct mrc_room mrc_transmit_frame(struct sk_buff *skb, const struct mrc_packet *packet,
					  u8 *bth, unsigned int count)
{
	struct mrc_room room = { bth + mrc_wire_header_size(packet), mrc_wire_size(packet), count };

	/* This covers any pad. The payload and the iCRC overwrite the rest. */
	memset(room.payload + packet->payload_length, 0, MRC_ICRC_SIZE);
	mrc_wire_encode_run(packet, bth, count);
	if (mrc_op_is_data(packet->opcode))
		mrc_transmit_cb(skb)->data.count += count;
	mrc_count_sent(mrc_transmit_cb(skb)->port, packet, count);
	return room;
}

static struct mrc_room mrc_transmit_single(struct sk_buff_head *batch, struct mrc_flow *flow,
					   u16 ev, const struct mrc_packet *packet, u16 udp_length)
{
	unsigned int size = mrc_wire_size(packet);
	struct sk_buff *skb = mrc_transmit_begin(flow, ev, packet, udp_length, size);

	if (!skb)
		return (struct mrc_room){ .count = mrc_run_packets(packet) };
	__skb_queue_tail(batch, skb);
	return mrc_transmit_frame(skb, packet, __skb_put(skb, size), 1);
}

/* The skb of the burst that @run joins. There is none if its earlier packets were lost. */
static struct sk_buff *mrc_transmit_open_burst(struct sk_buff_head *batch,
					       const struct mrc_transmission *run)
{
	struct sk_buff *skb = run->joins ? skb_peek_tail(batch) : NULL;
	const struct mrc_transmit_cb *cb = skb ? mrc_transmit_cb(skb) : NULL;

	if (!cb || !cb->segment_size || cb->ev != run->ev ||
	    cb->data.response_stream != run->packet.response_stream ||
	    mrc_diff24(run->packet.psn, cb->data.psn) != cb->data.count)
		return NULL;
	return skb;
}

/**
 * mrc_transmit_reserve - build as much of a run as lies in one piece of memory
 * @batch: where its skb is, or goes
 * @flow: where it is sent
 * @run: a packet or a run. If it is in a burst, the flow's EVs must not be SRv6.
 *
 * The caller fills in the payloads before the batch is sent.
 *
 * Return: the room for one or more packets.
 */
struct mrc_room mrc_transmit_reserve(struct sk_buff_head *batch, struct mrc_flow *flow,
				     const struct mrc_transmission *run)
{
	const struct mrc_packet *packet = &run->packet;
	unsigned int size = mrc_wire_size(packet), count = mrc_run_packets(packet);
	struct sk_buff *skb = mrc_transmit_open_burst(batch, run);
	u8 *bth = skb ? mrc_gso_extend(skb, size, &count) : NULL;

	if (bth)
		return mrc_transmit_frame(skb, packet, bth, count);
	if (!run->joins && !run->leads)
		return mrc_transmit_single(batch, flow, run->ev, packet, 0);

	count = mrc_run_packets(packet);
	skb = mrc_transmit_begin(flow, run->ev, packet, 0, 0);
	if (!skb)
		return (struct mrc_room){ .count = count };
	bth = mrc_gso_extend(skb, size, &count);
	if (!bth) {
		/* There is no page that is large enough. */
		consume_skb(skb);
		return mrc_transmit_single(batch, flow, run->ev, packet, 0);
	}
	mrc_transmit_cb(skb)->segment_size = size;
	__skb_queue_tail(batch, skb);
	return mrc_transmit_frame(skb, packet, bth, count);
}

/* Builds a packet whose payload, if any, is zeros. @udp_length is for a trim NACK. */
void mrc_transmit_control(struct sk_buff_head *batch, struct mrc_flow *flow, u16 ev,
			  const struct mrc_packet *packet, u16 udp_length)
{
	struct mrc_room room = mrc_transmit_single(batch, flow, ev, packet, udp_length);

	if (room.payload && packet->payload_length)
		memset(room.payload, 0, packet->payload_length);
}

/* Seals and consumes @skb. The result's count is 0 unless a full queue has dropped data. */
struct mrc_dropped mrc_transmit_one(struct sk_buff *skb)
{
	const struct mrc_transmit_cb cb = *mrc_transmit_cb(skb);
	int result;

	if (cb.segment_size)
		mrc_gso_seal(skb, cb.segment_size, cb.data.psn);
	else
		mrc_icrc_seal(skb, cb.inner);
	if (skb_is_gso(skb))
		mrc_count(cb.port, MRC_TX_BURSTS);
	/* IP takes the control block for its own. */
	memset(mrc_transmit_cb(skb), 0, sizeof(cb));
	if (skb->protocol == htons(ETH_P_IP))
		result = ip_local_out(cb.net, skb->sk, skb);
	else
		result = ip6_local_out(cb.net, skb->sk, skb);
	if (net_xmit_eval(result))
		mrc_count_many(cb.port, MRC_TX_DROPPED, cb.data.count ?: 1);
	return result == NET_XMIT_DROP ? cb.data : (struct mrc_dropped){};
}

void mrc_transmit_batch(struct sk_buff_head *batch)
{
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(batch)))
		mrc_transmit_one(skb);
}
