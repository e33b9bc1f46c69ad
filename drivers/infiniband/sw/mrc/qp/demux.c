// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Hands each packet to its QP or to the endpoint, within the softirq that received it. */
#include <linux/if_vlan.h>

#include "control/endpoint.h"
#include "qp.h"

/* The caller puts the QP. */
static struct mrc_qp *mrc_demux_find_qp(const struct mrc_incoming *in, u32 qpn)
{
	const struct net *net = dev_net(in->skb->dev);
	struct mrc_qp *qp = mrc_qp_get(qpn);
	const struct mrc_nic *nic;

	if (!qp)
		return NULL;
	nic = &mrc_qp_device(qp)->nic;
	if ((!net_eq(nic->net, net) && READ_ONCE(qp->net_cookie) != net->net_cookie) ||
	    READ_ONCE(nic->udp_port) != in->envelope.destination_port) {
		mrc_qp_put(qp);
		return NULL;
	}
	return qp;
}

/* A packet from loopback is counted on a port, but did not come by it. */
static bool mrc_demux_port_is_disabled(const struct mrc_incoming *in)
{
	return !READ_ONCE(in->port->enabled) && mrc_port_below(in->port->nic, in->ingress.netdev);
}

static bool mrc_demux_is_for_endpoint(const struct mrc_incoming *in)
{
	return mrc_op_is_endpoint(in->packet.opcode) && in->packet.dest_qp == MRC_ENDPOINT_QPN &&
	       READ_ONCE(in->port->nic->udp_port) == in->envelope.destination_port;
}

/* The halves that send requests and take responses exist only in RTS. */
static bool mrc_demux_needs_rts(const struct mrc_packet *packet)
{
	return mrc_op_is_reply(packet->opcode) != packet->response_stream;
}

/* A responder that has failed goes on answering, in case its NAK was lost. */
static bool mrc_demux_repeats_nak(struct mrc_qp *qp, const struct mrc_packet *packet)
{
	return qp->state == IB_QPS_ERR && !mrc_op_is_reply(packet->opcode) &&
	       (!packet->response_stream || qp->responses) &&
	       mrc_qp_responder(qp, packet->response_stream)->error;
}

/* Needs the QP's lock. Counts the drop if it returns false. */
static bool mrc_demux_qp_accepts(struct mrc_qp *qp, struct mrc_incoming *in)
{
	enum mrc_counter drop = MRC_RX_DROP_QP_STATE;

	/* In MRC the bit is reserved, and so ignored. */
	in->packet.response_stream &= qp->type->rc;

	if (!mrc_qp_is_connected(qp) && !mrc_demux_repeats_nak(qp, &in->packet)) {
		drop = MRC_RX_DROP_QP_STATE;
	} else if (!qp->attr.has_peer ||
		   !mrc_peer_sent(&qp->flow.peer, &in->envelope, &in->ingress)) {
		drop = MRC_RX_DROP_WRONG_PEER;
	} else if (!mrc_pkey_is_ours(in->packet.pkey)) {
		drop = MRC_RX_DROP_BAD_PKEY;
	} else {
		/* In RTR, a reply can confirm the connection and is then dropped. */
		if (!qp->owner.confirmed && !in->trim_reason)
			mrc_owner_confirm(qp, &in->packet);
		if (qp->state != IB_QPS_RTR || !mrc_demux_needs_rts(&in->packet))
			return true;
	}

	mrc_incoming_count(in, drop);
	return false;
}

static void mrc_demux_to_qp(struct mrc_qp *qp, struct mrc_incoming *in)
{
	struct sk_buff_head replies;

	__skb_queue_head_init(&replies);
	spin_lock(&qp->lock);
	if (mrc_demux_qp_accepts(qp, in)) {
		if (mrc_op_is_reply(in->packet.opcode))
			mrc_sender_receive(qp, in);
		else
			mrc_receiver_receive(qp, in, &replies);
	}
	spin_unlock(&qp->lock);
	mrc_transmit_batch(&replies);
}

/* @qp may be NULL. */
static void mrc_demux_dispatch(struct mrc_qp *qp, struct mrc_incoming *in)
{
	bool is_datagram = mrc_op_is_datagram(in->packet.opcode);

	if (mrc_demux_is_for_endpoint(in))
		mrc_endpoint_receive(&to_mrc_device(in->port->nic->ib)->control, in);
	else if (is_datagram && in->packet.dest_qp == MRC_GSI_QPN)
		mrc_gsi_receive(in);
	else if (!qp)
		mrc_incoming_count(in, MRC_RX_DROP_NO_QP);
	else if (mrc_op_is_endpoint(in->packet.opcode) || is_datagram != qp->type->datagram)
		mrc_incoming_count(in, MRC_RX_DROP_BAD_OPCODE);
	else if (is_datagram)
		mrc_datagram_receive(qp, in, VLAN_N_VID);
	else
		mrc_demux_to_qp(qp, in);
}

/* *@qp is what the first packet's @qpn has found. GRO can merge packets for several QPs. */
static void mrc_demux_dispatch_all(struct mrc_incoming *in, u32 qpn, struct mrc_qp **qp)
{
	if (skb_is_gso(in->skb))
		mrc_count(in->port, MRC_RX_BURSTS);
	while (mrc_incoming_check(in)) {
		while (mrc_incoming_next(in)) {
			if (in->packet.dest_qp != qpn) {
				qpn = in->packet.dest_qp;
				mrc_qp_put(*qp);
				*qp = mrc_demux_find_qp(in, qpn);
			}
			mrc_demux_dispatch(*qp, in);
		}
	}
}

/* Sets where the packet came in, and the port to count it on. That is NULL if there is none. */
static void mrc_demux_locate(struct mrc_incoming *in, struct mrc_qp *qp, u16 udp_port)
{
	struct net_device *netdev = mrc_ingress_netdev(in->skb);
	struct mrc_nic *nic = qp ? &mrc_qp_device(qp)->nic : NULL;

	in->port = mrc_port_below(nic, netdev);
	if (!in->port)
		in->port = nic ? nic->ports : mrc_nics_default_port(dev_net(netdev), udp_port);
	if (in->port)
		in->ingress = (struct mrc_ingress){ netdev, mrc_scope_of(in->port->nic, netdev) };
}

/* Consumes @skb. Runs under RCU with bottom halves off. */
void mrc_demux(struct sk_buff *skb)
{
	struct mrc_incoming in __uninitialized;
	enum mrc_verdict verdict = mrc_incoming_parse_envelope(&in, skb);
	struct mrc_qp *qp = NULL;
	u32 qpn = 0;

	if (verdict == MRC_ACCEPTED && mrc_incoming_dest_qp(&in, &qpn))
		qp = mrc_demux_find_qp(&in, qpn);
	mrc_demux_locate(&in, qp, verdict == MRC_ACCEPTED ? in.envelope.destination_port : 0);

	if (!in.port)
		in.drop_reason = SKB_DROP_REASON_NO_SOCKET;
	else if (mrc_demux_port_is_disabled(&in))
		mrc_incoming_count(&in, MRC_RX_DROP_PORT_DISABLED);
	else if (verdict != MRC_ACCEPTED)
		mrc_incoming_count_verdict(&in, verdict);
	else
		mrc_demux_dispatch_all(&in, qpn, &qp);
	mrc_qp_put(qp);
	mrc_incoming_free(&in);
}
