// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "burst.h"
#include "flow.h"

#define ETHERNET_OVERHEAD 18

static bool carries_responses(const struct stream *stream)
{
	return stream == &stream->flow->responses;
}

/* As in the module, a Read's bytes are fetched anew for each copy of a packet. */
static const u8 *payload_of(const struct stream *stream, const struct packet *packet)
{
	static const u8 padding[MRC_MOST_MTU + MRC_FULL_PROBE_EXTRA];
	const struct ledger *ledger = &stream->flow->ledger;
	const struct mrc_message *response;

	if (!packet->header.payload_length)
		return NULL;
	if (packet->header.opcode == MRC_OP_PROBE)
		return padding;
	if (!carries_responses(stream))
		return ledger->source + ledger->entries[packet->message].start + packet->offset;
	response = mrc_requester_message(&stream->requester, packet->message);
	return ledger_target(ledger, response->remote_address + packet->offset);
}

static void emit(struct sim *sim, struct stream *stream, struct packet *packet,
		 const struct mrc_paths *paths, u16 ev)
{
	struct flow *flow = stream->flow;
	struct mrc_envelope envelope = { .ipv6 = flow->config.ipv6 };
	bool backward = mrc_op_is_reply(packet->header.opcode) != carries_responses(stream);

	if (packet->header.response_stream != carries_responses(stream))
		sim_violate(sim, "opcode %#x named the wrong stream", packet->header.opcode);
	if (paths->evs[ev].state == MRC_EV_DENIED) {
		if (paths->denied != paths->count)
			sim_violate(sim, "EV %u was used while denied", ev);
		packet_free(sim, packet);
		return;
	}

	packet->stream = stream;
	packet->source = backward ? flow->config.destination : flow->config.source;
	packet->destination = backward ? flow->config.source : flow->config.destination;
	packet->entropy = flow_entropy(flow, ev);
	packet->size = ETHERNET_OVERHEAD + mrc_envelope_size(&envelope) +
		       mrc_wire_size(&packet->header);
	if (sim->real_bytes)
		packet->frame_size = frame_encode(packet->frame, &envelope, &packet->header,
						  payload_of(stream, packet));
	flow->control_packets += !mrc_op_is_data(packet->header.opcode);
	fabric_send(sim, packet);
}

/* With real bytes, only the iCRC keeps a corrupt packet out. */
static bool is_intact(const struct sim *sim, struct packet *packet)
{
	const u8 *payload;

	if (!sim->real_bytes || (packet->trim_reason && packet->corrupt))
		return !packet->corrupt;
	return frame_decode(packet->frame, packet->frame_size, packet->trim_reason, &packet->header,
			    &payload);
}

static void react(struct sim *sim, struct stream *stream)
{
	if (!carries_responses(stream))
		flow_complete(sim, stream->flow);
	stream_wake(sim, stream);
}

static void receive_reply(struct sim *sim, void *subject)
{
	struct packet *packet = subject;
	struct stream *stream = packet->stream;

	if (is_intact(sim, packet))
		mrc_requester_receive(&stream->requester, &packet->header, sim->now);
	packet_free(sim, packet);
	react(sim, stream);
}

static void send_reply(struct sim *sim, struct stream *stream, const struct mrc_packet *header,
		       u32 entropy)
{
	const struct mrc_paths *paths = stream->responder.config.paths;
	struct packet *reply = packet_new(sim);

	reply->header = *header;
	reply->deliver = receive_reply;
	emit(sim, stream, reply, paths, mrc_paths_pick_reply(paths, entropy));
}

static void end_burst(struct sim *sim, void *subject)
{
	struct stream *stream = subject;
	struct mrc_packet sack;

	if (mrc_responder_end_burst(&stream->responder, sim->now, &sack))
		send_reply(sim, stream, &sack, sack.sack.entropy);
}

static void receive_data_or_probe(struct sim *sim, void *subject)
{
	struct packet *packet = subject;
	struct stream *stream = packet->stream;
	struct flow *flow = stream->flow;
	struct mrc_responder *responder = &stream->responder;
	const struct mrc_arrival arrival = {
		.buffer = packet,
		.time = sim->now,
		.entropy = packet->entropy,
		.trim_reason = packet->trim_reason,
		.ecn_marked = packet->marked,
	};
	enum mrc_verdict verdict = MRC_DROP_TRUNCATED;
	struct mrc_packet header;

	if (is_intact(sim, packet))
		verdict = mrc_responder_receive(responder, &packet->header, &arrival);
	flow->duplicates += verdict == MRC_DUPLICATE;
	if (verdict == MRC_DROP_OUT_OF_WINDOW)
		sim_violate(sim, "the requester overran the PSN window");
	if (verdict == MRC_DROP_STALE_REPLY)
		sim_violate(sim, "a response was not expected");
	if (responder->error)
		sim_violate(sim, "the responder stopped with error %d", responder->error);

	while (mrc_responder_reply(responder, &packet->header, &arrival, sim->now, &header))
		send_reply(sim, stream, &header, packet->entropy);
	if (responder->delayed_sacks == 1)
		sim_schedule(sim, sim->now + flow->config.sack_delay, end_burst, stream);
	if (verdict != MRC_HELD)
		packet_free(sim, packet);

	if (responder->wakes_sender) {
		responder->wakes_sender = false;
		react(sim, carries_responses(stream) ? &flow->requests : &flow->responses);
	}
}

static bool awaits_link(const struct sim *sim, const struct stream *stream)
{
	const struct flow_config *config = &stream->flow->config;

	return config->waits_for_link && !carries_responses(stream) &&
	       fabric_host_link(sim, config->source)->sending;
}

/* Sends the first packet of @run. */
static void transmit_one(struct sim *sim, struct stream *stream, const struct mrc_transmission *run)
{
	struct packet *packet = packet_new(sim);
	struct flow *flow = stream->flow;

	packet->header = run->packet;
	packet->header.followers = 0;
	packet->header.ack_request &= !run->packet.followers;
	packet->deliver = receive_data_or_probe;
	if (mrc_op_is_atomic(run->packet.opcode)) {
		packet->header.write.swap_add = flow->ledger.entries[run->message].swap_add;
		packet->header.write.compare = flow->ledger.entries[run->message].compare;
	}
	if (mrc_op_is_data(run->packet.opcode)) {
		packet->message = run->message;
		packet->offset = run->offset;
		flow->writes++;
		flow->resends += run->packet.resend;
	}
	emit(sim, stream, packet, stream->requester.config.paths, run->ev);
}

static void transmit(struct sim *sim, struct stream *stream)
{
	struct mrc_requester *requester = &stream->requester;
	struct mrc_transmission run;

	mrc_burst_plan(requester, stream->flow->config.bursts);
	while ((requester->burst.left || !awaits_link(sim, stream)) &&
	       mrc_requester_next(requester, sim->now, &run)) {
		stream->flow->bursts += run.leads;
		do
			transmit_one(sim, stream, &run);
		while (mrc_transmission_advance(&run, 1));
	}
}

static void expire(struct sim *sim, void *subject)
{
	struct stream *stream = subject;

	if (stream->timer != sim->now)
		return;
	stream->timer = MRC_NEVER;
	stream->expired_again = stream->expired_at == sim->now;
	stream->expired_at = sim->now;
	mrc_requester_expire(&stream->requester, sim->now);
	stream_wake(sim, stream);
}

void stream_wake(struct sim *sim, void *subject)
{
	struct stream *stream = subject;
	u64 deadline;

	transmit(sim, stream);
	if (stream->requester.error)
		sim_violate(sim, "the requester stopped with error %d", stream->requester.error);
	/* The link wakes such a stream when it falls idle. */
	if (awaits_link(sim, stream))
		return;

	deadline = mrc_requester_deadline(&stream->requester);
	if (deadline >= stream->timer)
		return;
	/* Once is no spin: in sending, a flow may adopt the shorter RTT of its share. */
	if (deadline <= sim->now && stream->expired_at == sim->now && stream->expired_again &&
	    stream->flow->writes)
		sim_violate(sim, "the timer spins");
	stream->timer = max(deadline, sim->now);
	sim_schedule(sim, stream->timer, expire, stream);
}
