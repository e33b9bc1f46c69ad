// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A bandwidth run keeps every QP's queue full. A latency run has one message
 * outstanding, on each QP in turn. MRC has no receiver-not-ready, so a message
 * with an immediate counts as outstanding until the server replies that it has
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
/* How long to wait for the final message to complete, or for the server to close. */
#define FINISH_TIMEOUT_NS (2 * NS_PER_S)

volatile sig_atomic_t sender_interrupted;

struct sender {
	struct session *session;
	unsigned int step;
	uint32_t size;
	uint32_t depth;
	uint32_t chain;
	bool stopped; /* time is up: what is outstanding drains unmeasured */
	uint64_t awaiting_completion;
	uint64_t awaiting_reply;
	uint64_t last_progress;
	uint64_t pings;
	uint64_t ping_time;
	struct meter meter;
};

static struct message make_message(struct sender *sender, uint32_t qp_index, uint64_t number)
{
	const struct plan *plan = &sender->session->plan;
	uint64_t offset = 0;

	if (plan->verify) {
		const struct pattern pattern = { plan->seed, qp_index, number };

		offset = plan_offset(plan, sender->step, qp_index,
				     plan_slot(plan, sender->step, number));
		pattern_fill(&pattern, sender->session->buffer + offset, sender->size);
	}
	return (struct message){
		.local_offset = offset,
		.remote_offset = offset,
		.size = sender->size,
		.has_immediate = plan_has_replies(plan),
		.immediate = plan_immediate(sender->step, number),
	};
}

/* How many messages @qp may post in its next chain. */
static uint32_t next_chain(const struct sender *sender, const struct qp *qp)
{
	const struct session *session = sender->session;
	uint64_t count = session->options->count;
	uint64_t room = sender->depth - (qp->posted - qp->completed);

	if (sender->stopped)
		return 0;
	if (count)
		room = MIN(room, count - (qp->posted - qp->step_start));
	if (plan_has_replies(&session->plan)) {
		room = MIN(room, sender->depth - (qp->posted - qp->replied));
		room = MIN(room, traffic_immediate_room(session, qp));
	}
	return MIN(room, sender->chain);
}

static int fill_qp(struct sender *sender, uint32_t qp_index)
{
	struct session *session = sender->session;
	const struct qp *qp = &session->qps[qp_index];
	struct message messages[TRAFFIC_MAX_CHAIN];
	uint32_t count;

	while ((count = next_chain(sender, qp))) {
		for (uint32_t i = 0; i < count; i++)
			messages[i] = make_message(sender, qp_index, qp->posted + i);
		if (session->plan.latency)
			sender->ping_time = now_ns();
		if (traffic_post(session, qp_index, messages, count))
			return -1;
		sender->awaiting_completion += count;
		if (plan_has_replies(&session->plan))
			sender->awaiting_reply += count;
	}
	return 0;
}

static bool is_busy(const struct sender *sender)
{
	return sender->awaiting_completion || sender->awaiting_reply;
}

static void measure(struct sender *sender, uint32_t qp_index, uint32_t messages, uint64_t now)
{
	if (!sender->stopped)
		meter_count(&sender->meter, qp_index, messages, now);
}

static int check_reply(const struct sender *sender, uint32_t qp_index, const struct ibv_wc *wc)
{
	const struct session *session = sender->session;
	const struct plan *plan = &session->plan;
	const struct pattern pattern = { plan->seed, qp_index, session->qps[qp_index].replied };

	if (wc->byte_len != sender->size)
		return fail("verification failed: a reply on QP %u has %u bytes, not %u", qp_index,
			    wc->byte_len, sender->size);
	return pattern_check(&pattern,
			     session->buffer + plan_offset(plan, sender->step, qp_index, SLOT_PONG),
			     sender->size);
}

/* A reply's immediate is the number of messages that the server has received on that QP. */
static int handle_reply(struct sender *sender, const struct ibv_wc *wc, uint64_t now)
{
	const struct plan *plan = &sender->session->plan;
	uint32_t qp_index = traffic_qp_index(wc);
	struct qp *qp = &sender->session->qps[qp_index];
	uint32_t count = be32toh(wc->imm_data) - (uint32_t)qp->replied;

	if (!count || count > qp->posted - qp->replied || count > sender->awaiting_reply)
		return fail("verification failed: a reply on QP %u is repeated or out of order",
			    qp_index);
	if (plan->latency) {
		if (plan->verify && check_reply(sender, qp_index, wc))
			return -1;
		histogram_add(&sender->meter.round_trips, now - sender->ping_time);
		measure(sender, qp_index, count, now);
	}
	qp->replied += count;
	sender->awaiting_reply -= count;
	if (plan->verify)
		sender->meter.verified += count;
	return 0;
}

static int handle_completions(struct sender *sender, const struct ibv_wc *wcs, int count)
{
	const struct options *options = sender->session->options;
	bool latency = sender->session->plan.latency;
	struct meter *meter = &sender->meter;
	uint64_t now = now_ns();

	for (const struct ibv_wc *wc = wcs; wc < wcs + count; wc++) {
		sender->awaiting_completion -= traffic_send_count(wc);
		if (!traffic_send_count(wc) && handle_reply(sender, wc, now))
			return -1;
		if (traffic_send_count(wc) && !latency)
			measure(sender, traffic_qp_index(wc), traffic_send_count(wc), now);
	}
	/* Stopping at a completion leaves no message counted in part. */
	if (meter->start + meter->last_completion == now &&
	    (sender_interrupted ||
	     (options->time_ns && meter->last_completion >= options->time_ns)))
		sender->stopped = true;

	if (latency && !is_busy(sender) && fill_qp(sender, ++sender->pings % options->plan.qps))
		return -1;
	for (int i = 0; i < count && !latency; i++)
		if (fill_qp(sender, traffic_qp_index(&wcs[i])))
			return -1;
	sender->last_progress = now;
	return 0;
}

/* During a run, the only TCP message from the server is OOB_FAILURE. */
static int read_server_failure(struct session *session)
{
	if (oob_receive(&session->oob, OOB_FINISH, NULL, 0))
		return -1;
	return fail("the server ended the run early");
}

static int poll_once(struct sender *sender)
{
	struct session *session = sender->session;
	uint64_t now = now_ns(), wait_ns = session->options->wait_ns;
	uint64_t deadline = sender->stopped ? NO_DEADLINE : meter_tick(&sender->meter, now);
	/* While a Write is outstanding, the transport's retry limit detects a dead peer. */
	uint64_t reply_deadline = sender->awaiting_completion ? NO_DEADLINE :
								sender->last_progress + wait_ns;
	struct ibv_wc wcs[TRAFFIC_MAX_POLL];
	int count = traffic_poll(session, wcs, MIN(deadline, reply_deadline));

	if (count > 0)
		return handle_completions(sender, wcs, count);
	if (count < 0)
		return tcp_await(session->oob.fd, POLLIN, 0) ? read_server_failure(session) : -1;
	if (session->oob_readable)
		return read_server_failure(session);
	if (now >= reply_deadline)
		return fail("the server has the data, but did not answer within %g s",
			    (double)wait_ns / NS_PER_S);
	return 0;
}

static int run(struct sender *sender, struct report *report)
{
	struct session *session = sender->session;
	const struct plan *plan = &session->plan;

	for (uint32_t i = 0; i < plan->qps; i++)
		session->qps[i].step_start = session->qps[i].posted;
	meter_start(&sender->meter, report, sender->size, sender->depth);
	for (uint32_t i = 0; i < (plan->latency ? 1 : plan->qps); i++)
		if (fill_qp(sender, i))
			return -1;
	while (is_busy(sender))
		if (poll_once(sender))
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

/* Sends FINISH over MRC as well as TCP, because the TCP connection's path may be down. */
void sender_finish(struct session *session)
{
	const struct message finish = { .has_immediate = true, .immediate = IMM_FINISH };
	uint64_t deadline = now_ns() + FINISH_TIMEOUT_NS;
	struct ibv_wc wcs[TRAFFIC_MAX_POLL];

	oob_send(&session->oob, OOB_FINISH, NULL, 0);
	if (traffic_post(session, 0, &finish, 1))
		return;
	while (!traffic_poll(session, wcs, deadline) && !session->oob_readable &&
	       now_ns() < deadline)
		;
}
