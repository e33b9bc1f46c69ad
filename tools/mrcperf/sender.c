// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A bandwidth run keeps every QP's queue full. A latency run has one message
 * outstanding, on each QP in turn. MRC has no receiver-not-ready, so a message
 * with an immediate holds its place until the server answers that it has
 * checked the slot and posted another receive.
 */
#include "sender.h"

#include <endian.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

#include "pattern.h"
#include "tcp.h"
#include "traffic.h"
#include "util.h"

/* Small messages share a completion, up to this many bytes. */
#define CHAIN_BYTES (64 << 10)
/* How long to wait for a server's last words, or for it to hear ours. */
#define PARTING_NS (2 * NS_PER_S)

volatile sig_atomic_t sender_interrupted;

struct sender {
	struct session *session;
	unsigned int step;
	uint32_t size;
	uint32_t depth;
	uint32_t chain;
	bool stopped; /* time is up: what is outstanding drains unmeasured */
	uint64_t uncompleted;
	uint64_t unanswered;
	uint64_t last_progress;
	uint64_t pings;
	uint64_t ping_time;
	struct meter meter;
};

static struct message make_message(struct sender *sender, uint32_t lane, uint64_t number)
{
	const struct plan *plan = &sender->session->plan;
	uint64_t offset = 0;

	if (plan->verify) {
		const struct pattern pattern = { plan->seed, lane, number };

		offset = plan_offset(plan, sender->step, lane,
				     plan_slot(plan, sender->step, number));
		pattern_fill(&pattern, sender->session->buffer + offset, sender->size);
	}
	return (struct message){
		.local_offset = offset,
		.remote_offset = offset,
		.size = sender->size,
		.has_immediate = plan_is_answered(plan),
		.immediate = plan_immediate(sender->step, number),
	};
}

/* How many messages @lane may post in its next chain. */
static uint32_t next_chain(const struct sender *sender, const struct lane *lane)
{
	const struct session *session = sender->session;
	uint64_t count = session->options->count;
	uint64_t room = sender->depth - (lane->posted - lane->completed);

	if (sender->stopped)
		return 0;
	if (count)
		room = MIN(room, count - (lane->posted - lane->step_start));
	if (plan_is_answered(&session->plan)) {
		room = MIN(room, sender->depth - (lane->posted - lane->answered));
		room = MIN(room, traffic_immediate_room(session, lane));
	}
	return MIN(room, sender->chain);
}

static int fill_lane(struct sender *sender, uint32_t index)
{
	struct session *session = sender->session;
	const struct lane *lane = &session->lanes[index];
	struct message messages[TRAFFIC_MAX_CHAIN];
	uint32_t count;

	while ((count = next_chain(sender, lane))) {
		for (uint32_t i = 0; i < count; i++)
			messages[i] = make_message(sender, index, lane->posted + i);
		if (session->plan.latency)
			sender->ping_time = now_ns();
		if (traffic_post(session, index, messages, count))
			return -1;
		sender->uncompleted += count;
		if (plan_is_answered(&session->plan))
			sender->unanswered += count;
	}
	return 0;
}

static bool is_busy(const struct sender *sender)
{
	return sender->uncompleted || sender->unanswered;
}

static void measure(struct sender *sender, uint32_t lane, uint32_t messages, uint64_t now)
{
	if (!sender->stopped)
		meter_count(&sender->meter, lane, messages, now);
}

static int check_pong(const struct sender *sender, uint32_t lane, const struct ibv_wc *wc)
{
	const struct session *session = sender->session;
	const struct plan *plan = &session->plan;
	const struct pattern pattern = { plan->seed, lane, session->lanes[lane].answered };

	if (wc->byte_len != sender->size)
		return fail("verification failed: a reply on QP %u has %u bytes, not %u", lane,
			    wc->byte_len, sender->size);
	return pattern_check(&pattern,
			     session->buffer + plan_offset(plan, sender->step, lane, SLOT_PONG),
			     sender->size);
}

/* An answer's immediate is the number of messages that the server has had on that QP. */
static int take_answer(struct sender *sender, const struct ibv_wc *wc, uint64_t now)
{
	const struct plan *plan = &sender->session->plan;
	uint32_t index = traffic_lane(wc);
	struct lane *lane = &sender->session->lanes[index];
	uint32_t count = be32toh(wc->imm_data) - (uint32_t)lane->answered;

	if (!count || count > lane->posted - lane->answered || count > sender->unanswered)
		return fail("verification failed: a reply on QP %u is repeated or out of order",
			    index);
	if (plan->latency) {
		if (plan->verify && check_pong(sender, index, wc))
			return -1;
		histogram_add(&sender->meter.round_trips, now - sender->ping_time);
		measure(sender, index, count, now);
	}
	lane->answered += count;
	sender->unanswered -= count;
	if (plan->verify)
		sender->meter.verified += count;
	return 0;
}

static int take_completions(struct sender *sender, const struct ibv_wc *wcs, int count)
{
	const struct options *options = sender->session->options;
	bool latency = sender->session->plan.latency;
	struct meter *meter = &sender->meter;
	uint64_t now = now_ns();

	for (const struct ibv_wc *wc = wcs; wc < wcs + count; wc++) {
		sender->uncompleted -= traffic_sent(wc);
		if (!traffic_sent(wc) && take_answer(sender, wc, now))
			return -1;
		if (traffic_sent(wc) && !latency)
			measure(sender, traffic_lane(wc), traffic_sent(wc), now);
	}
	/* Stopping at a completion leaves no message counted in part. */
	if (meter->start + meter->last_completion == now &&
	    (sender_interrupted ||
	     (options->time_ns && meter->last_completion >= options->time_ns)))
		sender->stopped = true;

	if (latency && !is_busy(sender) && fill_lane(sender, ++sender->pings % options->plan.qps))
		return -1;
	for (int i = 0; i < count && !latency; i++)
		if (fill_lane(sender, traffic_lane(&wcs[i])))
			return -1;
	sender->last_progress = now;
	return 0;
}

/* The server speaks during a run only to say why it failed. */
static int hear_server(struct session *session)
{
	if (oob_receive(&session->oob, OOB_FINISH, NULL, 0))
		return -1;
	return fail("the server ended the run early");
}

static int pump(struct sender *sender)
{
	struct session *session = sender->session;
	uint64_t now = now_ns(), wait_ns = session->options->wait_ns;
	uint64_t deadline = sender->stopped ? NO_DEADLINE : meter_tick(&sender->meter, now);
	/* While a write is outstanding, it is the transport that notices a dead peer. */
	uint64_t give_up = sender->uncompleted ? NO_DEADLINE : sender->last_progress + wait_ns;
	struct ibv_wc wcs[TRAFFIC_MAX_POLL];
	int count = traffic_poll(session, wcs, MIN(deadline, give_up));

	if (count > 0)
		return take_completions(sender, wcs, count);
	if (count < 0)
		return tcp_await(session->oob.fd, POLLIN, 0) ? hear_server(session) : -1;
	if (session->oob_readable)
		return hear_server(session);
	if (now >= give_up)
		return fail("the server has the data, but did not answer within %g s",
			    (double)wait_ns / NS_PER_S);
	return 0;
}

static int run(struct sender *sender, struct report *report)
{
	struct session *session = sender->session;
	const struct plan *plan = &session->plan;

	for (uint32_t i = 0; i < plan->qps; i++)
		session->lanes[i].step_start = session->lanes[i].posted;
	meter_start(&sender->meter, report, sender->size, sender->depth);
	for (uint32_t i = 0; i < (plan->latency ? 1 : plan->qps); i++)
		if (fill_lane(sender, i))
			return -1;
	while (is_busy(sender))
		if (pump(sender))
			return -1;
	meter_stop(&sender->meter);
	report_result(report, &sender->meter);
	return 0;
}

int sender_run_step(struct session *session, unsigned int step, struct report *report)
{
	struct sender *sender = calloc(1, sizeof(*sender));
	int err;

	if (!sender)
		return fail("out of memory");
	sender->session = session;
	sender->step = step;
	sender->size = session->plan.size[step];
	sender->depth = plan_depth(&session->plan, step);
	sender->chain = MIN(CHAIN_BYTES / MAX(sender->size, 1), sender->depth / 2);
	sender->chain = MIN(MAX(sender->chain, 1), TRAFFIC_MAX_CHAIN);
	err = run(sender, report);
	free(sender);
	return err;
}

/* Says it over both MRC and TCP, since the path of the latter may be down. */
void sender_finish(struct session *session)
{
	const struct message finish = { .has_immediate = true, .immediate = IMM_FINISH };
	uint64_t deadline = now_ns() + PARTING_NS;
	struct ibv_wc wcs[TRAFFIC_MAX_POLL];

	oob_send(&session->oob, OOB_FINISH, NULL, 0);
	if (traffic_post(session, 0, &finish, 1))
		return;
	while (!traffic_poll(session, wcs, deadline) && !session->oob_readable &&
	       now_ns() < deadline)
		;
}
