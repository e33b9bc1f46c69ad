// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Drives the requester and, on RC, the response sender. */
#include "qp.h"
#include "trace.h"

/* A shorter silence is as likely to come from the hosts' scheduling as from a loss. */
#define LEAST_WAIT_NS	(200 * NSEC_PER_USEC)
/* Bounds the timer interrupts that one QP can cause, whatever its timeout. */
#define LEAST_TIMER_NS	(50 * NSEC_PER_USEC)
#define MAX_FLOWS	U16_MAX

/* Completes the finished requests. Returns the error that the QP must then fail with, if any. */
static enum mrc_qp_cause mrc_sender_complete_requests(struct mrc_qp *qp)
{
	const struct mrc_requester *requester = &qp->requester;
	u32 completed = mrc_requester_completed(requester);
	const struct mrc_send_queue *sq = &qp->sq;
	u32 end;

	/* Requests that are no message complete as soon as all before them have. */
	end = completed == requester->posted ? sq->fetched - !!sq->error :
					       mrc_sq_request_number(sq, completed);
	if (!mrc_sq_complete(qp, end))
		return MRC_QP_CAUSE_CQ_OVERRUN;
	if (qp->responses && qp->responses->receiver.error)
		return qp->responses->receiver.error;
	return requester->error ?: completed == requester->posted ? qp->sq.error : 0;
}

/* Completes the finished requests, then fails the QP if it must. Returns false if it has. */
static bool mrc_sender_complete(struct mrc_qp *qp)
{
	enum mrc_qp_cause error = MRC_QP_CAUSE_NONE;

	if (qp->state == IB_QPS_RTS)
		error = mrc_sender_complete_requests(qp);
	error = error ?: mrc_responder_failure(&qp->responder);
	if (!error && qp->responses)
		error = mrc_response_sender_failure(&qp->responses->sender);
	if (error)
		mrc_qp_fail(qp, error);
	return !error;
}

/* Returns false if the QP has failed. */
static bool mrc_sender_fetch(struct mrc_qp *qp)
{
	unsigned int most = qp->requester.burst.budget ? MRC_MAX_BURST : MRC_BATCH_SKBS;
	struct mrc_requester *requester = &qp->requester;
	struct mrc_message message __uninitialized;
	struct mrc_send_queue *sq = &qp->sq;

	/* Fetch one more than a batch, or the requester would ask for an ACK as if going idle. */
	while (mrc_qp_unsent(qp) <= most && mrc_sq_can_fetch(sq)) {
		if (mrc_sq_fetch(qp, &message)) {
			if (sq->request_of)
				sq->request_of[requester->posted & (sq->ring.entries - 1)] =
					sq->fetched - 1;
			mrc_requester_post(requester, &message);
		} else if (!mrc_sender_complete(qp)) {
			return false;
		}
	}
	requester->probes_only = mrc_owner_awaits_confirmation(qp);
	return true;
}

static u64 mrc_sender_deadline(struct mrc_qp *qp, bool response_stream)
{
	const struct mrc_requester *requester = mrc_qp_requester(qp, response_stream);

	return requester ? mrc_requester_deadline(requester) : MRC_NEVER;
}

/* Only ever moves the timer earlier. Deadlines mostly move later, and firing early is cheaper. */
static void mrc_sender_arm_timer(struct mrc_qp *qp, u64 now)
{
	u64 deadline = min(mrc_sender_deadline(qp, false), mrc_sender_deadline(qp, true));
	u64 expiry = max(deadline, now + LEAST_TIMER_NS);

	if (expiry >= qp->timer_expiry)
		return;
	qp->timer_expiry = expiry;
	hrtimer_start(&qp->timer, ns_to_ktime(expiry), HRTIMER_MODE_ABS_SOFT);
}

/**
 * mrc_sender_send - send a batch of packets
 * @qp: connected and locked, under RCU; the lock is dropped while they go out
 * @now: the time, in ns
 * @last: the caller will leave any further batch to the worker
 *
 * Return: true if the QP is still connected and may have more to send.
 */
bool mrc_sender_send(struct mrc_qp *qp, u64 now, bool last)
{
	struct mrc_batch batch __uninitialized;

	lockdep_assert_held(&qp->lock);

	if (qp->state == IB_QPS_RTS && !mrc_sender_fetch(qp))
		return false;
	batch.last = last;
	mrc_batch_build(qp, &batch, now);
	if (batch.started)
		mrc_batch_send(qp, &batch);
	if (!mrc_qp_is_connected(qp))
		return false;

	mrc_sender_arm_timer(qp, now);
	if (mrc_paths_blocked(&qp->paths))
		return !mrc_sockets_await_room(&qp->sockets, qp->paths.active_ports);
	/* Replies may have opened the window meanwhile, and left the sending to the worker. */
	return batch.full || (batch.started && qp->schedule.busy);
}

/* Completes and sends what a packet has made possible. It may drop the lock. */
void mrc_sender_react(struct mrc_qp *qp, u64 now)
{
	if (!mrc_sender_complete(qp))
		return;
	/* A busy worker will do the sending. */
	if (qp->schedule.busy)
		mrc_sender_arm_timer(qp, now);
	else
		mrc_schedule_from_softirq(qp, now);
}

void mrc_sender_receive(struct mrc_qp *qp, struct mrc_incoming *in)
{
	struct mrc_requester *requester = mrc_qp_requester(qp, in->packet.response_stream);
	u32 window = requester->cc.window;
	u64 now = ktime_get_ns();

	mrc_flow_note_reply(&qp->flow);
	mrc_incoming_count_verdict(in, mrc_requester_receive(requester, &in->packet, now));
	if (requester->cc.window != window)
		trace_mrc_window(qp->ib.qp_num, requester->cc.window, requester->board.in_flight,
				 requester->rtt.mean);
	mrc_sender_react(qp, now);
}

static void mrc_sender_expire(struct mrc_qp *qp, u64 now)
{
	bool due = false;

	for (unsigned int stream = 0; stream < 2; stream++) {
		if (now < mrc_sender_deadline(qp, stream))
			continue;
		due = true;
		/* A retry would only wait beside the first try, so do not spend one. */
		if (mrc_flow_awaits_next_hop(&qp->flow, now))
			mrc_qp_requester(qp, stream)->timer_started = now;
		if (mrc_requester_expire(mrc_qp_requester(qp, stream), now))
			mrc_count(mrc_nic_port(qp->flow.nic, qp->attr.port), MRC_TIMEOUTS);
	}
	if (!due)
		mrc_sender_arm_timer(qp, now);
	else if (mrc_sender_complete(qp))
		mrc_schedule_from_softirq(qp, now);
}

static enum hrtimer_restart mrc_sender_timer(struct hrtimer *timer)
{
	struct mrc_qp *qp = container_of(timer, struct mrc_qp, timer);

	rcu_read_lock();
	spin_lock(&qp->lock);
	qp->timer_expiry = MRC_NEVER;
	if (mrc_qp_is_connected(qp))
		mrc_sender_expire(qp, ktime_get_ns());
	spin_unlock(&qp->lock);
	rcu_read_unlock();
	return HRTIMER_NORESTART;
}

void mrc_sender_init(struct mrc_qp *qp)
{
	hrtimer_setup(&qp->timer, mrc_sender_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	qp->timer_expiry = MRC_NEVER;
	mrc_schedule_init(qp);
}

/* How many flows the program's hints say will start together. */
static u32 mrc_sender_concurrent_flows(const struct mrc_abi_qp_settings *hints)
{
	u64 peers = max3(hints->send_peers, hints->remote_recv_peers, 1U);

	return min_t(u64, peers * max(hints->qps_per_peer, 1U), MAX_FLOWS);
}

struct mrc_requester_config mrc_sender_config(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	struct mrc_requester_config config = {
		.cc = {
			.link_rate = mrc_nic_rate(&mrc_qp_device(qp)->nic),
			.concurrent_flows = mrc_sender_concurrent_flows(&attr->settings),
		},
		.retry = qp->type->retry_policy(attr),
		.owner = qp,
		.paths = &qp->paths,
		.share = mrc_sharing_share(qp),
		.messages = qp->sq.messages,
		.max_messages = qp->sq.ring.entries,
		.local_qpn = qp->ib.qp_num,
		.remote_qpn = attr->dest_qpn,
		.first_psn = attr->sq_psn,
		.least_wait = LEAST_WAIT_NS,
		.pkey = MRC_DEFAULT_PKEY,
		.mtu = attr->send_mtu,
		.max_immediates = attr->settings.max_wimm,
		.mpr = attr->settings.mpr,
		.dynamic_mpr = attr->settings.caps & MRC_ABI_QP_DYNAMIC_MPR,
		.peer_lacks_service_time = attr->settings.caps & MRC_ABI_QP_PEER_LACKS_SERVICE_TIME,
		.rc = qp->type->rc,
		.grows = qp->type->rc,
		/* NICs take a depth of 0 as 1. */
		.max_rd_atomic = attr->max_rd_atomic ?: 1,
		.response_receiver = qp->responses ? &qp->responses->receiver : NULL,
	};

	mrc_cc_profile_configure(qp->connection.cc_profile, &config.cc);
	return config;
}

int mrc_sender_start(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	const struct mrc_requester_config config = mrc_sender_config(qp, attr);
	int err = mrc_requester_init(&qp->requester, &config, ktime_get_ns());

	if (!err && qp->responses)
		err = mrc_responses_start_receiver(qp, attr);
	if (err)
		mrc_requester_destroy(&qp->requester);
	return err;
}

/* The QP must be in RESET, so that neither the timer nor the worker can start again. */
void mrc_sender_quiesce(struct mrc_qp *qp)
{
	hrtimer_cancel(&qp->timer);
	mrc_schedule_quiesce(qp);
	scoped_guard(spinlock_bh, &qp->lock)
		qp->timer_expiry = MRC_NEVER;
}

static void mrc_sender_add_load(struct mrc_qp_load *load, const struct mrc_requester *requester)
{
	/* The window and RTT are those of the stream that carries more. */
	if (!load->window || requester->board.in_flight > load->in_flight) {
		load->window = requester->cc.window;
		load->rtt = min_t(u64, requester->rtt.mean, U32_MAX);
	}
	load->burst = max(load->burst, requester->burst.budget);
	load->in_flight += requester->board.in_flight;
}

/* Needs the QP's lock. All zero unless it is in RTS, or is answering in RTR. */
struct mrc_qp_load mrc_sender_load(const struct mrc_qp *qp)
{
	struct mrc_qp_load load = {};

	if (qp->state == IB_QPS_RTS) {
		mrc_sender_add_load(&load, &qp->requester);
		load.reads_out = qp->requester.unanswered;
		load.rnr_wait = qp->requester.rnr_until;
	}
	if (mrc_qp_is_connected(qp) && qp->responses) {
		const struct mrc_requester *sender = &qp->responses->sender;

		load.reads_in = sender->posted - sender->done;
		if (load.reads_in)
			mrc_sender_add_load(&load, sender);
	}
	return load;
}
