// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sends packets that belong to no QP, and answers the peer's. */
#include <linux/unaligned.h>

#include "connection.h"
#include "endpoint.h"
#include "endpoint_batch.h"
#include "net/rate_limit.h"
#include "net/transmit.h"
#include "port_status.h"

/* Each way: 20,000 packets a second, and two full batches at once. */
#define NS_PER_PACKET	(50 * NSEC_PER_USEC)
#define BURST_NS	(2 * MRC_MAX_BATCH * NS_PER_PACKET)

bool mrc_endpoint_rate_allows(atomic64_t *spent, unsigned int packets)
{
	return mrc_rate_allows(spent, (s64)packets * NS_PER_PACKET, BURST_NS);
}

static enum mrc_encapsulation mrc_endpoint_encapsulation(enum mrc_format_mode mode,
							 const struct mrc_ev_value *value)
{
	const size_t first = sizeof(struct mrc_address);

	if (mode != MRC_FORMAT_MODE_SRV6)
		return MRC_ENCAP_NONE;
	return memchr_inv(value->bytes + first, 0, sizeof(*value) - first) ? MRC_ENCAP_SRV6_SRH :
									     MRC_ENCAP_SRV6;
}

void mrc_endpoint_transmit(struct mrc_nic *nic, const struct mrc_peer *peer,
			   enum mrc_format_mode mode, const struct mrc_wire_ev *ev,
			   const struct mrc_packet *packet, enum mrc_padding padding)
{
	DEFINE_FLEX(struct mrc_ev_table, table, evs, count, 1);
	struct mrc_flow flow = { .nic = nic, .peer = *peer, .table = table };
	struct mrc_packet padded = *packet;
	struct sk_buff_head batch;

	table->mode = mode;
	table->encapsulation = mrc_endpoint_encapsulation(mode, &ev->value);
	table->evs[0] = *ev;
	__skb_queue_head_init(&batch);

	local_bh_disable();
	rcu_read_lock();
	if (padding == MRC_PADDING_LEAST)
		padded.payload_length = sizeof(u32);
	else if (padding == MRC_PADDING_FULL)
		padded.payload_length = mrc_flow_mtu(&flow, 0, true) + MRC_FULL_PROBE_EXTRA;
	mrc_transmit_control(&batch, &flow, 0, &padded, 0);
	mrc_transmit_batch(&batch);
	rcu_read_unlock();
	local_bh_enable();
}

/* Uses a new source port each time, so that a repeated request avoids a dead reverse path. */
static void mrc_endpoint_respond_routed(const struct mrc_incoming *in,
					const struct mrc_packet *response)
{
	struct mrc_wire_ev ev = { .port = in->port->number };
	struct mrc_peer peer;

	mrc_peer_from_packet(&peer, in->port, &in->envelope, &in->ingress);
	put_unaligned_be16(MRC_FIRST_DYNAMIC_PORT + get_random_u32_below(MRC_DYNAMIC_PORTS),
			   ev.value.bytes);
	mrc_endpoint_transmit(in->port->nic, &peer, MRC_FORMAT_MODE_UDP, &ev, response,
			      MRC_PADDING_NONE);
}

static bool mrc_endpoint_respond_on_qp(struct mrc_remote *remote, const struct mrc_packet *response)
{
	struct mrc_connection *connection;
	bool sent;

	spin_lock(&remote->lock);
	connection = list_first_entry_or_null(&remote->connections, struct mrc_connection,
					      remote_node);
	sent = connection && connection->ops->send(connection, remote, response);
	spin_unlock(&remote->lock);
	return sent;
}

/* Prefers a QP's EVs: in an SRv6 fabric, plain routing may not lead back to the peer. */
static void mrc_endpoint_respond(const struct mrc_incoming *in, struct mrc_remote *remote)
{
	const struct mrc_packet *request = &in->packet;
	const struct mrc_packet response = {
		.opcode = MRC_OP_ENDPOINT_RESPONSE,
		.pkey = MRC_DEFAULT_PKEY,
		.dest_qp = MRC_ENDPOINT_QPN,
		.psn = request->psn & U16_MAX,
		/* We answer within the softirq, so there is no service time to add. */
		.stamp.value = request->stamp.valid ? request->stamp.value : 0,
		.endpoint.op = request->endpoint.op,
	};

	if (!remote || !mrc_endpoint_respond_on_qp(remote, &response))
		mrc_endpoint_respond_routed(in, &response);
}

static enum mrc_counter mrc_endpoint_take_request(struct mrc_control *control,
						  const struct mrc_incoming *in)
{
	const struct mrc_endpoint *request = &in->packet.endpoint;
	struct mrc_remote *remote;

	if (request->op > MRC_ENDPOINT_EV_PROBE)
		return MRC_RX_DROP_BAD_OPCODE;
	if (!mrc_envelope_is_unicast(&in->envelope, in->skb))
		return MRC_RX_DROP_WRONG_PEER;

	remote = mrc_remote_find(control, &in->ingress.scope, &in->envelope.destination,
				 &in->envelope.source);
	if (remote && request->op == MRC_ENDPOINT_PORT_STATUS)
		mrc_port_status_heard(control, remote, request->port_mask);

	/* Only the response is limited, so that a flood cannot hide a peer's port status. */
	if (!mrc_endpoint_rate_allows(&control->responses_spent, 1))
		return MRC_RX_DROP_RATE_LIMIT;
	mrc_endpoint_respond(in, remote);
	return MRC_RX_ENDPOINT_REQUESTS;
}

/* Runs under RCU with bottom halves off. */
void mrc_endpoint_receive(struct mrc_control *control, struct mrc_incoming *in)
{
	const struct mrc_packet *packet = &in->packet;
	enum mrc_counter outcome = MRC_RX_ENDPOINT_RESPONSES;

	if (!mrc_pkey_is_ours(packet->pkey))
		outcome = MRC_RX_DROP_BAD_PKEY;
	else if (packet->opcode == MRC_OP_ENDPOINT_REQUEST)
		outcome = mrc_endpoint_take_request(control, in);
	else if ((u16)packet->psn != MRC_UNAWAITED_REQUEST &&
		 !mrc_endpoint_batch_answer(control, in))
		outcome = MRC_RX_DROP_STALE_REPLY;
	mrc_incoming_count(in, outcome);
}
