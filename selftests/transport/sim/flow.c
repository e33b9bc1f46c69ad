// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>

#include "flow.h"
#include "memory.h"

#define FIRST_PORT 0xc000
#define HELD_SLOTS (MRC_MAX_MPR * MRC_PSNS_PER_MPR)

static struct stream *stream_of(struct mrc_responder *responder)
{
	return container_of(responder, struct stream, responder);
}

static struct flow *flow_of(struct mrc_responder *responder)
{
	return stream_of(responder)->flow;
}

static enum mrc_qp_cause place(struct mrc_responder *responder, const struct mrc_packet *header,
			       void *buffer)
{
	struct flow *flow = flow_of(responder);

	if (mrc_op_is_response(header->opcode))
		memory_store_response(&flow->ledger, flow->requests.requester.oldest_unanswered,
				      buffer);
	else
		ledger_place(&flow->ledger, buffer);
	return MRC_QP_CAUSE_NONE;
}

static void set_held_count(struct stream *stream, u32 count)
{
	u32 limit = stream->flow->config.hold_limit, calm = limit - limit / 4;

	stream->held_count = count;
	mrc_responder_set_pressure(&stream->responder,
				   count > calm ?
					   MRC_MAX_PRESSURE * (count - calm) / (limit - calm) :
					   0);
}

static bool hold(struct mrc_responder *responder, const struct mrc_packet *header, void *buffer,
		 u32 seq)
{
	struct stream *stream = stream_of(responder);

	(void)header;
	if (stream->held_count == stream->flow->config.hold_limit)
		return false;
	stream->held[seq % HELD_SLOTS] = buffer;
	set_held_count(stream, stream->held_count + 1);
	return true;
}

static enum mrc_qp_cause place_held(struct mrc_responder *responder, u32 seq)
{
	struct stream *stream = stream_of(responder);
	struct packet *packet = stream->held[seq % HELD_SLOTS];

	place(responder, &packet->header, packet);
	packet_free(stream->flow->ledger.sim, packet);
	set_held_count(stream, stream->held_count - 1);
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
	return &stream_of(responder)->held[seq % HELD_SLOTS]->header;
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

static bool claim_receive(struct mrc_responder *responder, const struct mrc_packet *request)
{
	struct flow *flow = flow_of(responder);

	(void)request;
	if (!flow->receives) {
		flow->refusals++;
		return false;
	}
	ledger_claim(&flow->ledger);
	if (!--flow->receives)
		post_receives_later(flow->ledger.sim, flow);
	return true;
}

static enum mrc_qp_cause execute(struct mrc_responder *responder, const struct mrc_packet *request,
				 u64 *found)
{
	struct flow *flow = flow_of(responder);
	u64 value = memory_execute(&flow->ledger, request);

	if (mrc_op_is_atomic(request->opcode))
		*found = value;
	flow->executed++;
	if (flow->executed - flow->ledger.answered > flow->config.max_rd_atomic)
		sim_violate(flow->ledger.sim, "the initiator exceeded its Read depth");
	if (flow->executed - flow->responses.requester.done > flow->config.max_dest_rd_atomic)
		sim_violate(flow->ledger.sim, "the target holds too many responses");
	return MRC_QP_CAUSE_NONE;
}

static const struct mrc_responder_ops responder_ops = {
	place, hold, place_held, deliver, held_header, claim_receive, execute,
};

static void post(struct sim *sim, void *subject)
{
	struct flow *flow = subject;
	struct mrc_requester *requester = &flow->requests.requester;

	while (requester->posted < min(flow->ledger.count, flow->freed + flow->config.queue_depth))
		mrc_requester_post(requester, &flow->ledger.entries[requester->posted].message);
	stream_wake(sim, &flow->requests);
}

void flow_complete(struct sim *sim, struct flow *flow)
{
	struct ledger *ledger = &flow->ledger;
	u32 done = mrc_requester_completed(&flow->requests.requester);

	if (done == ledger->completed)
		return;
	if (done < ledger->completed || done > flow->requests.requester.posted) {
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

void flow_wake(struct sim *sim, struct flow *flow)
{
	stream_wake(sim, &flow->requests);
	if (flow->config.rc)
		stream_wake(sim, &flow->responses);
}

static void count_condemnation(struct mrc_paths *paths, u16 ev, bool bad)
{
	(void)ev;
	container_of(paths, struct flow, paths)->condemnations += bad;
}

static void release(void *memory)
{
	struct flow *flow = memory;

	mrc_requester_destroy(&flow->requests.requester);
	mrc_responder_destroy(&flow->requests.responder);
	mrc_requester_destroy(&flow->responses.requester);
	mrc_responder_destroy(&flow->responses.responder);
	mrc_paths_destroy(&flow->paths);
	mrc_paths_destroy(&flow->responder_paths);
}

static int start_requester(struct sim *sim, struct flow *flow)
{
	const struct flow_config *config = &flow->config;
	const struct mrc_requester_config settings = {
		.cc = config->cc,
		.retry = config->retry,
		.owner = &flow->requests,
		.paths = &flow->paths,
		.share = config->sharing ? &config->sharing->share : NULL,
		.messages = sim_alloc(sim, config->queue_depth * sizeof(struct mrc_message), NULL),
		.max_messages = config->queue_depth,
		.first_psn = config->first_psn,
		.least_wait = config->least_wait,
		.mtu = config->mtu,
		.max_immediates = config->max_immediates,
		.mpr = config->mpr,
		.dynamic_mpr = config->dynamic_mpr,
		.rc = config->rc,
		.grows = config->rc,
		.max_rd_atomic = config->max_rd_atomic,
		.response_receiver = &flow->responses.responder,
	};

	return mrc_paths_init(&flow->paths, config->evs, config->min_active, sim_random(sim)) ?:
		       mrc_requester_init(&flow->requests.requester, &settings, sim->now);
}

static int start_responder(struct sim *sim, struct flow *flow)
{
	const struct flow_config *config = &flow->config;
	const struct mrc_responder_config settings = {
		.ops = &responder_ops,
		.paths = &flow->responder_paths,
		.response_sender = config->rc ? &flow->responses.requester : NULL,
		.first_psn = config->first_psn,
		.sack_threshold = config->sack_threshold,
		.mtu = config->mtu,
		.max_immediates = config->max_immediates,
		.mpr = config->mpr,
		.rnr_timer = config->rnr_timer,
		.place_in_order = config->in_order,
		.rc = config->rc,
		.sack_per_burst = config->sack_delay,
		.ack_only_if_asked = config->ack_only_if_asked,
		.dynamic_mpr = config->dynamic_mpr,
		.nack_trims = config->nack_trims,
		.report_service_time = config->report_service_time,
	};

	if (config->in_order)
		flow->requests.held = sim_alloc(sim, HELD_SLOTS * sizeof(void *), NULL);
	if (config->rc)
		post_receives_later(sim, flow);
	return mrc_paths_init(settings.paths, config->evs, config->min_active, sim_random(sim)) ?:
		       mrc_responder_init(&flow->requests.responder, &settings);
}

/* Each end's settings for responses are made from those for requests, as in the module. */
static int start_responses(struct sim *sim, struct flow *flow)
{
	struct mrc_requester_config sender = flow->requests.requester.config;
	struct mrc_responder_config receiver = flow->requests.responder.config;
	u32 depth = flow->config.max_dest_rd_atomic;

	sender.paths = &flow->responder_paths;
	sender.share = NULL;
	mrc_response_sender_configure(&sender,
				      sim_alloc(sim, depth * sizeof(*sender.messages), NULL),
				      depth);
	receiver.paths = &flow->paths;
	mrc_response_receiver_configure(&receiver, &flow->requests.requester);
	flow->responses.held = sim_alloc(sim, HELD_SLOTS * sizeof(void *), NULL);
	return mrc_requester_init(&flow->responses.requester, &sender, sim->now) ?:
		       mrc_responder_init(&flow->responses.responder, &receiver);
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
		.max_rd_atomic = 16,
		.max_dest_rd_atomic = 16,
		.nack_trims = true,
	};
}

static void wake_member(struct mrc_requester *requester)
{
	struct stream *stream = requester->config.owner;
	struct sim *sim = stream->flow->ledger.sim;

	sim_schedule(sim, sim->now, stream_wake, stream);
}

struct sharing *sharing_new(struct sim *sim)
{
	struct sharing *sharing = sim_alloc(sim, sizeof(*sharing), NULL);

	mrc_share_init(&sharing->share, wake_member);
	sharing->first_port = FIRST_PORT | sim_random(sim);
	return sharing;
}

struct flow *flow_add(struct sim *sim, const struct flow_config *config)
{
	struct flow *flow = sim_alloc(sim, sizeof(*flow), release);

	flow->config = *config;
	if (sim->always_bursts)
		flow->config.bursts = MRC_BURSTS_ALWAYS;
	flow->requests = flow->responses = (struct stream){ .flow = flow, .timer = MRC_NEVER };
	flow->last_completion = config->start;
	flow->first_port = FIRST_PORT | sim_random(sim);
	ledger_init(&flow->ledger, sim, &config->workload, config->mtu, config->in_order,
		    config->rc);
	if (start_requester(sim, flow) || start_responder(sim, flow) ||
	    (config->rc && start_responses(sim, flow)))
		errx(EXIT_FAILURE, "out of memory");
	flow->paths.health_changed = count_condemnation;
	if (config->sharing) {
		config->sharing->share.connections++;
		flow->paths.found_dead = config->sharing->found_dead;
		flow->first_port = config->sharing->first_port;
	}

	if (config->waits_for_link) {
		fabric_host_link(sim, config->source)->on_idle = stream_wake;
		fabric_host_link(sim, config->source)->idle_subject = &flow->requests;
	}
	sim->unfinished_flows++;
	sim_schedule(sim, config->start, post, flow);
	return flow;
}

void flow_pair(struct flow *a, struct flow *b)
{
	b->first_port = a->first_port;
	a->requests.responder.config.paths = a->responses.requester.config.paths = &b->paths;
	b->requests.responder.config.paths = b->responses.requester.config.paths = &a->paths;
}

bool flow_ev_crosses(const struct flow *flow, u16 ev, const struct link *link)
{
	const struct packet packet = {
		.source = flow->config.source,
		.destination = flow->config.destination,
		.entropy = flow_entropy(flow, ev),
	};

	return fabric_path_crosses(flow->ledger.sim, &packet, link);
}
