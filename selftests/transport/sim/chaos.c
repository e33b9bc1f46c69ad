// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "cc/nscc.h"
#include "chaos.h"

#define MAX_FLOWS 6
#define HOST_QUEUE (1024 * KIB)
/* Faults come in this many steps, and then everything heals. */
#define STEPS 12
/* Long enough for the retry timer's longest wait, several times over. */
#define HEALING_TIME (120 * SECOND)
/* A livelock can take very long to use up that time. */
#define MAX_IDLE_EVENTS 20000000

struct chaos {
	struct sim *sim;
	struct flow **flows;
	unsigned int flow_count;
	unsigned int hosts;
	u64 hop_delay;
};

/* Small values are as likely as large ones. */
static u64 any_magnitude(struct sim *sim, unsigned int least_bits, unsigned int most_bits)
{
	u64 floor = BIT_ULL(sim_between(sim, least_bits, most_bits)) / 2;

	return sim_between(sim, floor, floor ? 2 * floor - 1 : 0);
}

static bool coin(struct sim *sim)
{
	return sim_chance(sim, 0.5);
}

static double fault_rate(struct sim *sim)
{
	return coin(sim) ? 0 : sim_between(sim, 1, 50) / 1000.0;
}

static struct link_config draw_links(struct chaos *chaos)
{
	struct sim *sim = chaos->sim;
	struct link_config links = { .delay = chaos->hop_delay };

	links.rate = any_magnitude(sim, 25, 37);
	links.jitter = coin(sim) ? 0 : sim_between(sim, 0, 4 * chaos->hop_delay);
	links.stall = sim_chance(sim, 0.2) ? 20 * chaos->hop_delay : 0;
	links.stall_gap = 10 * links.stall;
	links.queue_limit = any_magnitude(sim, 14, 20);
	links.ecn_min = links.queue_limit / 8;
	links.ecn_max = coin(sim) ? links.queue_limit / 2 : 0;
	links.trims = coin(sim);
	links.loss = fault_rate(sim);
	links.duplication = fault_rate(sim);
	links.corruption = fault_rate(sim);
	return links;
}

static void draw_fabric(struct chaos *chaos)
{
	struct sim *sim = chaos->sim;
	struct link_config host_links, spine_links;
	unsigned int leaves = sim_between(sim, 2, 3), hosts_per_leaf = sim_between(sim, 1, 3);

	chaos->hop_delay = any_magnitude(sim, 9, 23);
	host_links = draw_links(chaos);
	spine_links = draw_links(chaos);
	if (sim_chance(sim, 0.2)) {
		chaos->hosts = 16;
		fabric_fat_tree(sim, 4, &spine_links);
	} else {
		chaos->hosts = leaves * hosts_per_leaf;
		fabric_leaf_spine(sim, leaves, hosts_per_leaf, sim_between(sim, 1, 4), &host_links,
				  &spine_links);
	}
	for (unsigned int host = 0; host < chaos->hosts; host++)
		fabric_host_link(sim, host)->config.queue_limit = HOST_QUEUE;
}

static struct mrc_cc_config draw_cc(struct sim *sim)
{
	struct mrc_cc_config cc = { .ops = sim_chance(sim, 0.2) ? &mrc_cc_fixed : &mrc_cc_nscc };
	struct mrc_nscc_params nscc = { 0 };
	u32 *const numbers[] = {
		&nscc.base_rtt,
		&nscc.target_delay,
		&nscc.max_cwnd,
		&nscc.fi,
		&nscc.eta,
		&nscc.fi_scale,
		&nscc.gamma,
		&nscc.max_md_jump,
		&nscc.adjust_bytes_threshold,
		&nscc.adjust_period_threshold,
		&nscc.qa_threshold,
	};

	cc.link_rate = any_magnitude(sim, 0, 63);
	cc.concurrent_flows = any_magnitude(sim, 0, 4);
	if (coin(sim))
		return cc;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		*numbers[i] = coin(sim) ? any_magnitude(sim, 1, 32) : 0;
	nscc.qa_gate = any_magnitude(sim, 0, 8);
	nscc.disable_qa = coin(sim);
	if (cc.ops == &mrc_cc_nscc)
		mrc_nscc_configure(&cc, &nscc);
	return cc;
}

static void draw_rc(struct chaos *chaos, struct flow_config *config)
{
	struct sim *sim = chaos->sim;

	config->rc = true;
	config->in_order = true;
	/* Not a draw of its own, which would change what every known seed does. */
	config->ack_only_if_asked = config->first_psn & 1;
	config->workload.sends = sim_between(sim, 0, 4) / 4.0;
	config->workload.rd_atomics = sim_between(sim, 0, 4) / 4.0;
	config->workload.fences = sim_between(sim, 0, 2) / 8.0;
	config->max_dest_rd_atomic = 1 << sim_between(sim, 0, 7);
	config->max_rd_atomic = sim_between(sim, coin(sim) ? 1 : config->max_dest_rd_atomic,
					    config->max_dest_rd_atomic);
	config->receive_batch = any_magnitude(sim, 1, 8);
	config->receive_delay = chaos->hop_delay * any_magnitude(sim, 0, 8);
	/* Mostly 10 us to 1.28 ms. */
	config->rnr_timer = sim_chance(sim, 0.1) ? sim_between(sim, 0, MRC_MAX_RNR_TIMER) :
						   sim_between(sim, 1, 14);
}

static struct flow_config draw_flow(struct chaos *chaos)
{
	struct flow_config config = flow_defaults();
	struct workload *workload = &config.workload;
	struct sim *sim = chaos->sim;

	config.source = sim_between(sim, 0, chaos->hosts - 1);
	config.destination = (config.source + sim_between(sim, 1, chaos->hosts - 1)) % chaos->hosts;
	config.start = sim_between(sim, 0, 20 * chaos->hop_delay);
	config.mtu = 256 << sim_between(sim, 0, 4);
	config.queue_depth = 1 << sim_between(sim, 0, 8);
	config.post_delay = coin(sim) ? 0 : 10 * chaos->hop_delay;
	workload->messages = any_magnitude(sim, 1, 8);
	workload->size = any_magnitude(sim, 4, 11) * config.mtu / workload->messages;
	workload->vary_size = true;
	workload->signal_every = sim_between(sim, 1, config.queue_depth);
	workload->immediates = sim_between(sim, 0, 2) / 2.0;

	config.cc = draw_cc(sim);
	config.retry.timeout = sim_between(sim, 6, 20);
	config.retry.linear = sim_between(sim, 0, MRC_MAX_LINEAR_RETRIES);
	config.retry.exponential = MRC_RETRY_FOREVER;
	config.retry.nacks_are_free = coin(sim);
	config.first_psn = (coin(sim) ? sim_random(sim) : -any_magnitude(sim, 0, 8)) & MRC_PSN_MASK;
	config.least_wait = coin(sim) ? 0 : config.least_wait;
	config.sack_threshold = coin(sim) ? config.sack_threshold : any_magnitude(sim, 10, 18);
	config.bursts = sim_between(sim, 0, MRC_BURSTS_ALWAYS);
	config.sack_delay = coin(sim) ? 0 : any_magnitude(sim, 4, 16);
	config.hold_limit = any_magnitude(sim, 3, 12);
	config.evs = any_magnitude(sim, 1, 9);
	config.min_active = sim_between(sim, 0, coin(sim) ? config.evs : config.evs / 8);
	config.max_immediates = any_magnitude(sim, 1, 7);
	config.mpr = any_magnitude(sim, 1, 5);
	config.in_order = coin(sim);
	config.dynamic_mpr = coin(sim);
	config.nack_trims = sim_chance(sim, 0.8);
	config.report_service_time = coin(sim);
	config.ipv6 = coin(sim);
	if (coin(sim))
		draw_rc(chaos, &config);
	return config;
}

static void add_connection(struct chaos *chaos)
{
	struct flow_config config = draw_flow(chaos);
	struct flow *forward, *backward;

	config.sharing = sharing_new(chaos->sim);
	forward = flow_add(chaos->sim, &config);
	chaos->flows[chaos->flow_count++] = forward;
	if (sim_chance(chaos->sim, 0.25)) {
		config.start *= 2;
		chaos->flows[chaos->flow_count++] = flow_add(chaos->sim, &config);
		return;
	}
	if (coin(chaos->sim))
		return;
	config = draw_flow(chaos);
	config.source = forward->config.destination;
	config.destination = forward->config.source;
	backward = flow_add(chaos->sim, &config);
	chaos->flows[chaos->flow_count++] = backward;
	flow_pair(forward, backward);
}

static void repair(struct sim *sim, void *link)
{
	(void)sim;
	((struct link *)link)->failed = false;
}

static void fail_a_link(struct sim *sim, const struct flow *flow, u64 until)
{
	struct link *link = fabric_host_link(sim, coin(sim) ? flow->config.source :
							      flow->config.destination);

	if (sim_chance(sim, 0.8))
		link = link->to->up[sim_between(sim, 0, link->to->up_count - 1)];
	if (coin(sim))
		link = link->reverse;
	link->failed = true;
	sim_schedule(sim, until, repair, link);
}

/* A flow's EVs also carry the responses of the flow that it is paired with. */
static void wake_all(const struct chaos *chaos)
{
	for (unsigned int i = 0; i < chaos->flow_count; i++)
		flow_wake(chaos->sim, chaos->flows[i]);
}

static void disturb(struct chaos *chaos, u64 step)
{
	struct sim *sim = chaos->sim;
	struct flow *flow = chaos->flows[sim_between(sim, 0, chaos->flow_count - 1)];
	u16 ev = sim_between(sim, 0, flow->paths.count - 1);
	struct mrc_cc_config cc;

	switch (sim_between(sim, 0, 5)) {
	case 0:
	case 1:
		fail_a_link(sim, flow, sim->now + step * sim_between(sim, 1, STEPS));
		break;
	case 2:
		for (bool denied = coin(sim); ev < flow->paths.count; ev++)
			mrc_paths_deny(&flow->paths, ev, denied);
		break;
	case 3:
		mrc_paths_reset(&flow->paths, ev);
		break;
	case 4:
		cc = draw_cc(sim);
		mrc_requester_reconfigure(&flow->requests.requester, &cc, sim->now);
		if (flow->config.rc)
			mrc_requester_reconfigure(&flow->responses.requester, &cc, sim->now);
		break;
	}
	wake_all(chaos);
}

static u64 progress(const struct chaos *chaos)
{
	u64 sum = 0;

	for (unsigned int i = 0; i < chaos->flow_count; i++) {
		const struct ledger *ledger = &chaos->flows[i]->ledger;

		sum += ledger->placed_packets + ledger->response_packets + ledger->completed;
	}
	return sum;
}

static void run_to_the_end(const struct chaos *chaos)
{
	struct sim *sim = chaos->sim;
	u64 reached = 0, reached_at = sim->now, events_then = sim->events_made;

	while (!sim_run(sim, sim->now + 10 * MS) && !sim->violation[0]) {
		if (progress(chaos) != reached) {
			reached = progress(chaos);
			reached_at = sim->now;
			events_then = sim->events_made;
		} else if (sim->now - reached_at > HEALING_TIME ||
			   sim->events_made - events_then > MAX_IDLE_EVENTS) {
			sim_violate(sim, "no progress since %llu ns", reached_at);
		}
	}
}

void chaos_run(struct sim *sim)
{
	struct flow *flows[MAX_FLOWS];
	struct chaos chaos = { .sim = sim, .flows = flows };
	u64 step;

	sim->real_bytes = true;
	shim_nowait_failures = coin(sim) ? sim_random(sim) : 0;
	draw_fabric(&chaos);
	for (u64 left = sim_between(sim, 1, MAX_FLOWS / 2); left; left--)
		add_connection(&chaos);

	step = chaos.hop_delay * any_magnitude(sim, 2, 8);
	for (int i = 0; i < STEPS && !sim_run(sim, sim->now + step); i++)
		disturb(&chaos, step);
	for (unsigned int i = 0; i < chaos.flow_count; i++)
		mrc_paths_deny(&chaos.flows[i]->paths, 0, false);
	wake_all(&chaos);

	run_to_the_end(&chaos);
	shim_nowait_failures = 0;
	for (unsigned int i = 0; i < chaos.flow_count; i++)
		if (flows[i]->config.sharing && flows[i]->requests.requester.member.counted &&
		    !mrc_requester_busy(&flows[i]->requests.requester))
			sim_violate(sim, "an idle flow holds part of the shared window");
}
