// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>

#include "flow.h"

#define ETHERNET_OVERHEAD 18
#define FIRST_PORT 0xc000
#define HELD_SLOTS (MRC_MAX_MPR * MRC_PSNS_PER_MPR)

static struct flow *flow_of(struct mrc_responder *responder)
{
	return container_of(responder, struct flow, responder);
}

static enum mrc_qp_cause place(struct mrc_responder *responder, const struct mrc_packet *header,
			       void *buffer)
{
	(void)header;
	ledger_place(&flow_of(responder)->ledger, buffer);
	return MRC_QP_CAUSE_NONE;
}

static void set_held_count(struct flow *flow, u32 count)
{
	u32 limit = flow->config.hold_limit, calm = limit - limit / 4;

	flow->held_count = count;
	mrc_responder_set_pressure(&flow->responder,
				   count > calm ?
					   MRC_MAX_PRESSURE * (count - calm) / (limit - calm) :
					   0);
}

static bool hold(struct mrc_responder *responder, const struct mrc_packet *header, void *buffer,
		 u32 seq)
{
	struct flow *flow = flow_of(responder);

	(void)header;
	if (flow->held_count == flow->config.hold_limit)
		return false;
	flow->held[seq % HELD_SLOTS] = buffer;
	set_held_count(flow, flow->held_count + 1);
	return true;
}

static enum mrc_qp_cause place_held(struct mrc_responder *responder, u32 seq)
{
	struct flow *flow = flow_of(responder);

	ledger_place(&flow->ledger, flow->held[seq % HELD_SLOTS]);
	packet_free(flow->ledger.sim, flow->held[seq % HELD_SLOTS]);
	set_held_count(flow, flow->held_count - 1);
	return MRC_QP_CAUSE_NONE;
}

static enum mrc_qp_cause deliver(struct mrc_responder *responder,
				 const struct mrc_delivery *delivery)
{
	ledger_deliver(&flow_of(responder)->ledger, delivery);
	return MRC_QP_CAUSE_NONE;
}

static const struct mrc_packet *held_header(struct mrc_responder *responder, u32 seq)
{
	return &flow_of(responder)->held[seq % HELD_SLOTS]->header;
}

static void post_receives(struct sim *sim, void *subject)
{
	struct flow *flow = subject;

	flow->receives += sim_between(sim, 1, flow->config.receive_batch);
}

static void post_receives_later(struct sim *sim, struct flow *flow)
{
	sim_schedule(sim, sim->now + sim_between(sim, 0, flow->config.receive_delay), post_receives,
		     flow);
}

static bool claim_receive(struct mrc_responder *responder)
{
	struct flow *flow = flow_of(responder);

	if (!flow->receives) {
		flow->refusals++;
		return false;
	}
	ledger_claim(&flow->ledger);
	if (!--flow->receives)
		post_receives_later(flow->ledger.sim, flow);
	return true;
}

static const struct mrc_responder_ops responder_ops = {
	place, hold, place_held, deliver, held_header, claim_receive, NULL,
};

static u32 entropy_of(const struct flow *flow, u16 ev)
{
	return (u16)(flow->first_port + ev);
}

static void emit(struct sim *sim, struct flow *flow, struct packet *packet,
		 const struct mrc_paths *paths, u16 ev)
{
	struct mrc_envelope envelope = { .ipv6 = flow->config.ipv6 };
	bool is_reply = mrc_op_is_reply(packet->header.opcode);
	const struct ledger *ledger = &flow->ledger;

	if (paths->evs[ev].state == MRC_EV_DENIED) {
		if (paths->denied != paths->count)
			sim_violate(sim, "EV %u was used while denied", ev);
		packet_free(sim, packet);
		return;
	}

	packet->flow = flow;
	packet->source = is_reply ? flow->config.destination : flow->config.source;
	packet->destination = is_reply ? flow->config.source : flow->config.destination;
	packet->entropy = entropy_of(flow, ev);
	packet->size = ETHERNET_OVERHEAD + mrc_envelope_size(&envelope) +
		       mrc_wire_size(&packet->header);
	if (sim->real_bytes)
		packet->frame_size = frame_encode(
			packet->frame, &envelope, &packet->header,
			ledger->source + ledger->entries[packet->message].start + packet->offset);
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

static void post(struct sim *sim, void *subject)
{
	struct flow *flow = subject;
	struct mrc_requester *requester = &flow->requester;

	while (requester->posted < min(flow->ledger.count, flow->freed + flow->config.queue_depth))
		mrc_requester_post(requester, &flow->ledger.entries[requester->posted].message);
	flow_wake(sim, flow);
}

static void complete(struct sim *sim, struct flow *flow)
{
	struct ledger *ledger = &flow->ledger;
	u32 done = flow->requester.done;

	if (done == ledger->completed)
		return;
	if (done < ledger->completed || done > flow->requester.posted) {
		sim_violate(sim, "completions jumped from %u to %u", ledger->completed, done);
		return;
	}

	while (ledger->completed < done) {
		ledger_complete_next(ledger);
		if (ledger->entries[ledger->completed - 1].message.signaled)
			flow->freed = ledger->completed;
	}
	flow->longest_pause = max(flow->longest_pause, sim->now - flow->last_completion);
	flow->last_completion = sim->now;
	if (done == ledger->count)
		sim->unfinished_flows--;
	else
		sim_schedule(sim, sim->now + sim_between(sim, 0, flow->config.post_delay), post,
			     flow);
}

static void receive_reply(struct sim *sim, void *subject)
{
	struct packet *packet = subject;
	struct flow *flow = packet->flow;

	if (is_intact(sim, packet))
		mrc_requester_receive(&flow->requester, &packet->header, sim->now);
	packet_free(sim, packet);
	complete(sim, flow);
	flow_wake(sim, flow);
}

static void send_reply(struct sim *sim, struct flow *flow, const struct mrc_packet *header,
		       u32 entropy)
{
	const struct mrc_paths *paths = flow->responder.config.paths;
	struct packet *reply = packet_new(sim);

	reply->header = *header;
	reply->deliver = receive_reply;
	emit(sim, flow, reply, paths, mrc_paths_pick_reply(paths, entropy));
}

static void end_burst(struct sim *sim, void *subject)
{
	struct flow *flow = subject;
	struct mrc_packet sack;

	if (mrc_responder_end_burst(&flow->responder, sim->now, &sack))
		send_reply(sim, flow, &sack, sack.sack.entropy);
}

static void receive_request(struct sim *sim, void *subject)
{
	struct packet *packet = subject;
	struct flow *flow = packet->flow;
	struct mrc_responder *responder = &flow->responder;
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
	if (responder->error)
		sim_violate(sim, "the responder stopped with error %d", responder->error);

	while (mrc_responder_reply(responder, &packet->header, &arrival, sim->now, &header))
		send_reply(sim, flow, &header, packet->entropy);
	if (responder->delayed_sacks == 1)
		sim_schedule(sim, sim->now + flow->config.burst, end_burst, flow);
	if (verdict != MRC_HELD)
		packet_free(sim, packet);
}

static void transmit(struct sim *sim, struct flow *flow)
{
	const struct link *link = fabric_host_link(sim, flow->config.source);
	struct mrc_transmission next;

	while (!(flow->config.waits_for_link && link->sending) &&
	       mrc_requester_next(&flow->requester, sim->now, &next)) {
		struct packet *packet = packet_new(sim);

		packet->header = next.packet;
		packet->deliver = receive_request;
		if (mrc_op_is_data(next.packet.opcode)) {
			packet->message = next.message;
			packet->offset = next.offset;
			flow->writes++;
			flow->resends += next.packet.resend;
		}
		emit(sim, flow, packet, &flow->paths, next.ev);
	}
}

static void expire(struct sim *sim, void *subject)
{
	struct flow *flow = subject;

	if (flow->timer != sim->now)
		return;
	flow->timer = MRC_NEVER;
	flow->expired_at = sim->now;
	mrc_requester_expire(&flow->requester, sim->now);
	flow_wake(sim, flow);
}

void flow_wake(struct sim *sim, void *subject)
{
	struct flow *flow = subject;
	u64 deadline;

	transmit(sim, flow);
	if (flow->requester.error)
		sim_violate(sim, "the requester stopped with error %d", flow->requester.error);
	/* The link wakes such a flow when it falls idle. */
	if (flow->config.waits_for_link && fabric_host_link(sim, flow->config.source)->sending)
		return;

	deadline = mrc_requester_deadline(&flow->requester);
	if (deadline >= flow->timer)
		return;
	if (deadline <= sim->now && flow->expired_at == sim->now && flow->writes)
		sim_violate(sim, "the timer spins");
	flow->timer = max(deadline, sim->now);
	sim_schedule(sim, flow->timer, expire, flow);
}

static void count_condemnation(struct mrc_paths *paths, u16 ev, bool bad)
{
	(void)ev;
	container_of(paths, struct flow, paths)->condemnations += bad;
}

static void release(void *memory)
{
	struct flow *flow = memory;

	mrc_requester_destroy(&flow->requester);
	mrc_responder_destroy(&flow->responder);
	mrc_paths_destroy(&flow->paths);
	mrc_paths_destroy(&flow->responder_paths);
}

static int start_requester(struct sim *sim, struct flow *flow)
{
	const struct flow_config *config = &flow->config;
	const struct mrc_requester_config settings = {
		.cc = config->cc,
		.retry = config->retry,
		.paths = &flow->paths,
		.messages = sim_alloc(sim, config->queue_depth * sizeof(struct mrc_message), NULL),
		.max_messages = config->queue_depth,
		.first_psn = config->first_psn,
		.least_wait = config->least_wait,
		.mtu = config->mtu,
		.max_immediates = config->max_immediates,
		.mpr = config->mpr,
		.dynamic_mpr = config->dynamic_mpr,
		.rc = config->rc,
	};

	return mrc_paths_init(&flow->paths, config->evs, config->min_active, sim_random(sim)) ?:
		       mrc_requester_init(&flow->requester, &settings, sim->now);
}

static int start_responder(struct sim *sim, struct flow *flow)
{
	const struct flow_config *config = &flow->config;
	const struct mrc_responder_config settings = {
		.ops = &responder_ops,
		.paths = &flow->responder_paths,
		.first_psn = config->first_psn,
		.sack_threshold = config->sack_threshold,
		.mtu = config->mtu,
		.max_immediates = config->max_immediates,
		.mpr = config->mpr,
		.rnr_timer = config->rnr_timer,
		.place_in_order = config->in_order,
		.rc = config->rc,
		.sack_per_burst = config->burst,
		.dynamic_mpr = config->dynamic_mpr,
		.nack_trims = config->nack_trims,
		.report_service_time = config->report_service_time,
	};

	if (config->in_order)
		flow->held = sim_alloc(sim, HELD_SLOTS * sizeof(void *), NULL);
	if (config->rc)
		post_receives_later(sim, flow);
	return mrc_paths_init(settings.paths, config->evs, config->min_active, sim_random(sim)) ?:
		       mrc_responder_init(&flow->responder, &settings);
}

struct flow_config flow_defaults(void)
{
	return (struct flow_config){
		.destination = 1,
		.workload = { .messages = 40000, .size = 64 * KIB, .signal_every = 1 },
		.queue_depth = 128,
		.cc = { .ops = &mrc_cc_nscc, .link_rate = 10 * GBPS },
		.retry = { .timeout = 16,
			   .linear = 7,
			   .exponential = 7,
			   .rnr = MRC_RNR_RETRY_FOREVER,
			   .nacks_are_free = true },
		.least_wait = 200 * US,
		.sack_threshold = MRC_DEFAULT_SACK_THRESHOLD,
		.hold_limit = HELD_SLOTS,
		.mtu = 4096,
		.evs = MRC_DEFAULT_EVS,
		.min_active = MRC_DEFAULT_MIN_ACTIVE,
		.max_immediates = 32,
		.mpr = 8,
		.nack_trims = true,
	};
}

struct flow *flow_add(struct sim *sim, const struct flow_config *config)
{
	struct flow *flow = sim_alloc(sim, sizeof(*flow), release);

	flow->config = *config;
	flow->timer = MRC_NEVER;
	flow->last_completion = config->start;
	flow->first_port = FIRST_PORT | sim_random(sim);
	ledger_init(&flow->ledger, sim, &config->workload, config->mtu, config->in_order,
		    config->rc);
	if (start_requester(sim, flow) || start_responder(sim, flow))
		errx(EXIT_FAILURE, "out of memory");
	flow->paths.health_changed = count_condemnation;

	if (config->waits_for_link) {
		fabric_host_link(sim, config->source)->on_idle = flow_wake;
		fabric_host_link(sim, config->source)->idle_subject = flow;
	}
	sim->unfinished_flows++;
	sim_schedule(sim, config->start, post, flow);
	return flow;
}

void flow_pair(struct flow *a, struct flow *b)
{
	b->first_port = a->first_port;
	a->responder.config.paths = &b->paths;
	b->responder.config.paths = &a->paths;
}

bool flow_ev_crosses(const struct flow *flow, u16 ev, const struct link *link)
{
	const struct packet packet = {
		.source = flow->config.source,
		.destination = flow->config.destination,
		.entropy = entropy_of(flow, ev),
	};

	return fabric_path_crosses(flow->ledger.sim, &packet, link);
}
