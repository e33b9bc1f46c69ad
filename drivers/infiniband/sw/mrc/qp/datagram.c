// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * UD QPs. Each datagram takes a fresh EV and is sent once, with no congestion control
 * beyond the host's own queues. It completes when its payload has been copied.
 */
#include <linux/if_vlan.h>
#include <linux/nsproxy.h>
#include <net/ipv6.h>

#include "ah.h"
#include "control/datagram_path.h"
#include "net/containers.h"
#include "qp.h"

#define BATCH_DATAGRAMS	16
/* A work request with this bit in its Q_Key gets the QP's own, which only root may give the bit. */
#define CONTROLLED_QKEY	BIT(31)
/*
 * RDMA CM waits for seconds before it repeats a message, so QP1 sends each on this many
 * EVs. With half of the paths dead, one message in 256 is lost.
 */
#define GSI_COPIES	8

/* On failure the caller closes the sockets. A kernel client has no owner, and so gets none. */
int mrc_datagram_start(struct mrc_qp *qp)
{
	struct mrc_nic *nic = &mrc_qp_device(qp)->nic;
	const struct net *net;

	qp->datagram_turn = get_random_u16();
	if (qp->is_kernel)
		return 0;
	/* Of the containers, only its owner's can reach it without passing the host's firewall. */
	net = current->nsproxy->net_ns;
	WRITE_ONCE(qp->net_cookie, mrc_nic_serves(nic, net) ? net->net_cookie : 0);
	/* An IPv6 socket can own the packets of both families. */
	return mrc_sockets_open(&qp->sockets, nic->net, nic->port_count, ipv6_mod_enabled());
}

static const struct mrc_peer *mrc_datagram_peer(struct mrc_qp *qp, u64 ah)
{
	struct mrc_ah_entry *entry;
	struct mrc_keyed *keyed;

	/* A kernel client keeps its AH until the request has completed. */
	if (qp->is_kernel)
		return &to_mrc_ah((struct ib_ah *)(uintptr_t)ah)->peer;

	keyed = mrc_key_find(&mrc_qp_device(qp)->ahs, ah);
	if (!keyed)
		return NULL;
	entry = container_of(keyed, struct mrc_ah_entry, keyed);
	return entry->pd == qp->ib.pd ? &entry->peer : NULL;
}

/*
 * Another plane may not lead to the peer, and nothing would tell us. So a datagram leaves by
 * its AH's port while that works. Only QP1, which sends copies, uses all ports alike.
 */
static const struct mrc_ev_table *mrc_datagram_pick(struct mrc_qp *qp, const struct mrc_peer *peer,
						    u16 *ev)
{
	struct mrc_device *device = mrc_qp_device(qp);
	/* A link-local address names a different host on every link. */
	u32 all = peer->link_local ? BIT(peer->port) : mrc_peer_ports(peer);

	return mrc_datagram_path_pick(&device->control, qp->gsi ? all : BIT(peer->port), all,
				      &qp->datagram_turn, ev);
}

/* Builds one copy of a datagram, on the next EV. Having no path is not an error in UD. */
static enum mrc_qp_cause mrc_datagram_build_copy(struct mrc_qp *qp, struct mrc_flow *flow,
						 struct mrc_transmission *next, u32 length,
						 struct sk_buff_head *batch)
{
	const struct mrc_ev_table *table = mrc_datagram_pick(qp, &flow->peer, &next->ev);
	u8 port = table ? table->evs[next->ev].port : flow->peer.port;
	unsigned int outer_size = table ? mrc_encapsulation_size(table->encapsulation) : 0;

	if (length > ib_mtu_enum_to_int(mrc_port_mtu(mrc_nic_port(flow->nic, port), outer_size)))
		return mrc_sq_refuse(qp, LOCAL_LENGTH, "%u bytes are more than port %u carries",
				     length, port);
	if (!table || (outer_size && !flow->peer.ipv6)) {
		mrc_count(mrc_nic_port(flow->nic, port), MRC_TX_NO_ROUTE);
		return MRC_QP_CAUSE_NONE;
	}

	flow->table = table;
	if (mrc_sq_build_data(qp, flow, next, batch, NULL))
		return MRC_QP_CAUSE_NONE;
	kfree_skb_reason(__skb_dequeue_tail(batch), SKB_DROP_REASON_SKB_UCOPY_FAULT);
	return MRC_QP_CAUSE_LOCAL_PROTECTION;
}

/* Builds the request that was fetched last. */
static enum mrc_qp_cause mrc_datagram_build(struct mrc_qp *qp, const struct mrc_message *message,
					    struct sk_buff_head *batch)
{
	const struct mrc_request *request = mrc_sq_request(&qp->sq, qp->sq.completed);
	const struct mrc_peer *peer = mrc_datagram_peer(qp, request->operands.datagram.ah);
	struct mrc_nic *nic = &mrc_qp_device(qp)->nic;
	u32 qkey = request->operands.datagram.qkey;
	enum mrc_qp_cause error = MRC_QP_CAUSE_NONE;
	struct mrc_transmission next = {
		.message = qp->sq.completed,
		.packet = {
			.opcode = message->has_immediate ? MRC_OP_UD_SEND_IMM : MRC_OP_UD_SEND,
			.solicited = message->solicited,
			.pkey = MRC_DEFAULT_PKEY,
			.payload_length = message->length,
			.dest_qp = request->operands.datagram.qpn,
			.psn = qp->attr.sq_psn,
			.datagram = {
				.qkey = qkey & CONTROLLED_QKEY ? qp->attr.qkey : qkey,
				.source_qp = qp->ib.qp_num,
				.immediate = message->immediate,
			},
		},
	};
	struct mrc_flow flow = { .nic = nic, .sockets = qp->is_kernel ? NULL : &qp->sockets };

	if (!peer)
		return mrc_sq_refuse(qp, LOCAL_OPERATION, "the AH is not one of the QP's PD");

	if (!mrc_peer_ports(peer)) {
		mrc_count(mrc_nic_port(nic, peer->port), MRC_TX_NO_ROUTE);
		return MRC_QP_CAUSE_NONE;
	}

	flow.peer = *peer;
	qp->attr.sq_psn = (qp->attr.sq_psn + 1) & MRC_PSN_MASK;
	for (unsigned int left = qp->gsi ? GSI_COPIES : 1; left && !error; left--)
		error = mrc_datagram_build_copy(qp, &flow, &next, message->length, batch);
	return error;
}

/*
 * Completes the request that was built last, and returns false if the CQ overran. A MAD that
 * can get no answer fails, and QP1 goes on. The CM would otherwise repeat it for over a minute,
 * while its client holds up the device's removal.
 */
static bool mrc_datagram_complete(struct mrc_qp *qp)
{
	const struct mrc_request *request = mrc_sq_request(&qp->sq, qp->sq.completed);

	if (qp->gsi && (READ_ONCE(mrc_qp_device(qp)->lost_netdev) ||
			!mrc_peer_ports(mrc_datagram_peer(qp, request->operands.datagram.ah))))
		return mrc_sq_fail_oldest(qp, IB_WC_GENERAL_ERR);
	return mrc_sq_complete(qp, qp->sq.fetched);
}

/* Whether the host's queues have room on every port. If not, they will queue the worker. */
static bool mrc_datagram_has_room(struct mrc_qp *qp)
{
	u16 busy;

	while ((busy = mrc_sockets_busy_ports(&qp->sockets)))
		if (mrc_sockets_await_room(&qp->sockets, busy))
			return false;
	return true;
}

/* Sends a batch, as mrc_sender_send() does for a connection. */
bool mrc_datagram_send(struct mrc_qp *qp)
{
	struct mrc_message message __uninitialized;
	enum mrc_qp_cause error = MRC_QP_CAUSE_NONE;
	struct sk_buff_head batch;
	unsigned int count = 0;

	__skb_queue_head_init(&batch);
	qp->schedule.awaits_room = false;
	for (; count < BATCH_DATAGRAMS && qp->state == IB_QPS_RTS && mrc_sq_can_fetch(&qp->sq);
	     count++) {
		if (!mrc_datagram_has_room(qp)) {
			qp->schedule.awaits_room = true;
			break;
		}
		error = mrc_sq_fetch(qp, &message) ?
			mrc_datagram_build(qp, &message, &batch) : qp->sq.error;
		if (!error && !mrc_datagram_complete(qp))
			error = MRC_QP_CAUSE_CQ_OVERRUN;
		if (error)
			mrc_qp_fail(qp, error);
	}

	/* These have completed, so they go out even if the QP has failed since. */
	spin_unlock(&qp->lock);
	mrc_transmit_batch(&batch);
	spin_lock(&qp->lock);
	return qp->state == IB_QPS_RTS && count == BATCH_DATAGRAMS;
}

/* A receive starts with 40 bytes for a GRH. RoCE puts the IP header there, at their end. */
static enum mrc_qp_cause mrc_datagram_store(struct mrc_qp *qp, const struct mrc_incoming *in,
					    u32 total)
{
	unsigned int size = in->envelope.ipv6 ? MRC_IPV6_SIZE : MRC_IPV4_SIZE;
	u8 grh[sizeof(struct ib_grh)] = {};

	memcpy(grh + sizeof(grh) - size, in->headers + in->layout.inner, size);
	return mrc_rq_fill(qp, 0, sizeof(grh), total, (struct mrc_payload){ .bytes = grh }) ?:
	       mrc_rq_fill(qp, sizeof(grh), in->packet.payload_length, total, in->payload);
}

static void mrc_datagram_deliver(struct mrc_qp *qp, const struct mrc_incoming *in, u16 vlan)
{
	const struct mrc_packet *packet = &in->packet;
	struct ib_wc wc = {
		.opcode = IB_WC_RECV,
		.byte_len = sizeof(struct ib_grh) + packet->payload_length,
		.src_qp = packet->datagram.source_qp,
		.wc_flags = IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE |
			    (vlan < VLAN_N_VID ? IB_WC_WITH_VLAN : 0),
		.network_hdr_type = in->envelope.ipv6 ? RDMA_NETWORK_IPV6 : RDMA_NETWORK_IPV4,
		.vlan_id = vlan,
	};
	enum mrc_qp_cause error = mrc_datagram_store(qp, in, wc.byte_len);

	if (packet->opcode == MRC_OP_UD_SEND_IMM) {
		wc.wc_flags |= IB_WC_WITH_IMM;
		wc.ex.imm_data = cpu_to_be32(packet->datagram.immediate);
	}
	/* Any host can send a long datagram, so that costs a receive and not the QP. */
	if (error == MRC_QP_CAUSE_RECEIVE_LENGTH) {
		wc = (struct ib_wc){ .opcode = IB_WC_RECV, .status = IB_WC_LOC_LEN_ERR };
		error = MRC_QP_CAUSE_NONE;
	}
	if (!error && !mrc_rq_complete(qp, &wc, packet->solicited))
		error = MRC_QP_CAUSE_CQ_OVERRUN;
	if (error)
		mrc_qp_fail(qp, error);
}

/* Takes the QP's lock itself. @vlan is that of the destination address, or VLAN_N_VID. */
void mrc_datagram_receive(struct mrc_qp *qp, struct mrc_incoming *in, u16 vlan)
{
	enum mrc_counter outcome = MRC_RX_DATAGRAMS;

	spin_lock(&qp->lock);
	if (!mrc_qp_is_connected(qp))
		outcome = MRC_RX_DROP_QP_STATE;
	else if (!mrc_pkey_is_ours(in->packet.pkey))
		outcome = MRC_RX_DROP_BAD_PKEY;
	else if (in->packet.datagram.qkey != qp->attr.qkey)
		outcome = MRC_RX_DROP_BAD_QKEY;
	else if (qp->gsi && mrc_gsi_has_seen(qp->gsi, in))
		outcome = MRC_RX_DATAGRAM_COPIES;
	else if (qp->gsi && !mrc_gsi_admit(qp, in))
		outcome = MRC_RX_DROP_RATE_LIMIT;
	else if (!mrc_rq_claim(&qp->rq))
		outcome = MRC_RX_DROP_NOT_READY;
	else
		mrc_datagram_deliver(qp, in, vlan);
	if (qp->gsi && outcome == MRC_RX_DATAGRAMS)
		mrc_gsi_remember(qp->gsi, in);
	spin_unlock(&qp->lock);

	if (outcome == MRC_RX_DATAGRAMS)
		mrc_incoming_count_verdict(in, MRC_ACCEPTED);
	else
		mrc_incoming_count(in, outcome);
}
