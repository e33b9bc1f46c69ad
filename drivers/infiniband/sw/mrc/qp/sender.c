// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Drives the requester. Packets are built under the QP's lock and sent outside
 * it, so several CPUs can be sending for one QP; MRC does not mind their order.
 */
#include "qp.h"
#include "trace.h"

/* Packets built for each hold of the lock. */
#define BATCH_PACKETS	16
/* A shorter silence is as likely to come from the hosts' scheduling as from a loss. */
#define LEAST_WAIT_NS	(200 * NSEC_PER_USEC)
/* Bounds the timer interrupts that one QP can cause, whatever its timeout. */
#define LEAST_TIMER_NS	(50 * NSEC_PER_USEC)
#define MAX_FLOWS	U16_MAX

/* Completes the finished requests, then fails the QP if it must. Returns false if it has. */
static bool mrc_sender_complete(struct mrc_qp *qp)
{
	const struct mrc_requester *requester = &qp->requester;

	if (!mrc_sq_complete(qp, requester->done))
		mrc_qp_fail(qp, MRC_QP_CAUSE_CQ_OVERRUN);
	else if (requester->error)
		mrc_qp_fail(qp, requester->error);
	else if (qp->sq.error && requester->done == requester->posted)
		mrc_qp_fail(qp, qp->sq.error);
	return qp->state == IB_QPS_RTS;
}

/* Marks the packet's port busy if it is the last that the host's queues have room for. */
static void mrc_sender_note_queue_use(struct mrc_qp *qp, const struct mrc_transmission *next)
{
	u8 port = qp->paths.evs[next->ev].port;

	if (mrc_socket_fills_up(mrc_socket_of(&qp->sockets, port), mrc_nominal_size(&next->packet)))
		qp->paths.busy_ports |= BIT(port);
}

/* Returns how many packets the requester gave, built or not. The QP may fail. */
static unsigned int mrc_sender_build_batch(struct mrc_qp *qp, struct sk_buff_head *batch, u64 now,
					   bool last)
{
	struct mrc_requester *requester = &qp->requester;
	struct mrc_transmission next __uninitialized;
	unsigned int count = 0;

	/* Fetch one more than a batch, or the requester would ask for an ACK as if going idle. */
	while (mrc_qp_unsent(qp) <= BATCH_PACKETS && mrc_sq_can_fetch(&qp->sq))
		mrc_sq_fetch(qp);
	if (qp->sq.error && !mrc_sender_complete(qp))
		return 0;

	requester->probes_only = mrc_owner_awaits_confirmation(qp);
	qp->paths.busy_ports = mrc_sockets_limit(&qp->sockets, requester->cc.packet_size,
						 requester->board.in_flight, requester->rtt.mean);

	for (; count < BATCH_PACKETS && mrc_requester_next(requester, now, &next); count++) {
		mrc_sender_note_queue_use(qp, &next);
		if ((last && count == BATCH_PACKETS - 1) || mrc_paths_blocked(&qp->paths))
			mrc_requester_pause(requester, &next);
		if (!mrc_op_is_data(next.packet.opcode)) {
			mrc_transmit_control(batch, &qp->flow, next.ev, &next.packet, 0);
		} else if (!mrc_sq_build_data(qp, &next, batch)) {
			mrc_qp_fail(qp, MRC_QP_CAUSE_LOCAL_PROTECTION);
			return 0;
		} else if (next.packet.resend) {
			trace_mrc_resend(qp->ib.qp_num, next.packet.psn, next.ev);
		}
	}
	return count;
}

/* Only ever moves the timer earlier. Deadlines mostly move later, and firing early is cheaper. */
static void mrc_sender_arm_timer(struct mrc_qp *qp, u64 now)
{
	u64 expiry = max(mrc_requester_deadline(&qp->requester), now + LEAST_TIMER_NS);

	if (expiry >= qp->timer_expiry)
		return;
	qp->timer_expiry = expiry;
	hrtimer_start(&qp->timer, ns_to_ktime(expiry), HRTIMER_MODE_ABS_SOFT);
}

/* Drops the QP's lock while the packets go down the stack. */
static void mrc_sender_transmit(struct mrc_qp *qp, struct sk_buff_head *batch)
	__must_hold(&qp->lock)
{
	u32 dropped[BATCH_PACKETS] __uninitialized;
	unsigned int count = 0;
	struct sk_buff *skb;

	spin_unlock(&qp->lock);
	while ((skb = __skb_dequeue(batch))) {
		dropped[count] = mrc_transmit_one(skb);
		count += dropped[count] != MRC_NO_PSN;
	}
	spin_lock(&qp->lock);

	while (count && qp->state == IB_QPS_RTS)
		mrc_requester_host_dropped(&qp->requester, dropped[--count]);
}

/**
 * mrc_sender_send - send a batch of packets
 * @qp: in RTS and locked, under RCU; the lock is dropped while they go out
 * @now: the time, in ns
 * @last: the caller will leave any further batch to the worker
 *
 * Return: true if the QP is still in RTS and may have more to send.
 */
bool mrc_sender_send(struct mrc_qp *qp, u64 now, bool last)
{
	struct sk_buff_head batch;
	unsigned int count;

	lockdep_assert_held(&qp->lock);

	__skb_queue_head_init(&batch);
	count = mrc_sender_build_batch(qp, &batch, now, last);
	if (qp->state != IB_QPS_RTS) {
		/* A QP that failed in mid-batch sends no more of it. */
		__skb_queue_purge(&batch);
		return false;
	}
	if (count) {
		mrc_sender_transmit(qp, &batch);
		if (qp->state != IB_QPS_RTS)
			return false;
	}
	mrc_sender_arm_timer(qp, now);
	if (mrc_paths_blocked(&qp->paths))
		return !mrc_sockets_await_room(&qp->sockets, qp->paths.active_ports);
	/* Replies that came while unlocked may have opened the window, and left it to the worker. */
	return count == BATCH_PACKETS || (count && qp->schedule.busy);
}

void mrc_sender_receive(struct mrc_qp *qp, struct mrc_incoming *in)
{
	struct mrc_requester *requester = &qp->requester;
	u32 window = requester->cc.window;
	u64 now = ktime_get_ns();

	mrc_incoming_count_verdict(in, mrc_requester_receive(requester, &in->packet, now));
	if (requester->cc.window != window)
		trace_mrc_window(qp->ib.qp_num, requester->cc.window, requester->board.in_flight,
				 requester->rtt.mean);
	if (!mrc_sender_complete(qp))
		return;
	/* A busy worker will send what this reply allows. */
	if (qp->schedule.busy)
		mrc_sender_arm_timer(qp, now);
	else
		mrc_schedule_from_softirq(qp, now);
}

static void mrc_sender_expire(struct mrc_qp *qp, u64 now)
{
	if (now < mrc_requester_deadline(&qp->requester)) {
		mrc_sender_arm_timer(qp, now);
		return;
	}
	if (mrc_requester_expire(&qp->requester, now))
		mrc_count(mrc_nic_port(&mrc_qp_device(qp)->nic, qp->attr.port), MRC_TIMEOUTS);
	if (mrc_sender_complete(qp))
		mrc_schedule_from_softirq(qp, now);
}

static enum hrtimer_restart mrc_sender_timer(struct hrtimer *timer)
{
	struct mrc_qp *qp = container_of(timer, struct mrc_qp, timer);

	rcu_read_lock();
	spin_lock(&qp->lock);
	qp->timer_expiry = MRC_NEVER;
	if (qp->state == IB_QPS_RTS)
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

int mrc_sender_start(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	struct mrc_requester_config config = {
		.cc = {
			.link_rate = mrc_nic_rate(&mrc_qp_device(qp)->nic),
			.concurrent_flows = mrc_sender_concurrent_flows(&attr->settings),
		},
		.retry = qp->type->retry_policy(attr),
		.paths = &qp->paths,
		.messages = qp->sq.messages,
		.max_messages = qp->sq.ring.entries,
		.local_qpn = qp->ib.qp_num,
		.remote_qpn = attr->dest_qpn,
		.first_psn = attr->sq_psn,
		.least_wait = LEAST_WAIT_NS,
		.pkey = MRC_DEFAULT_PKEY,
		.mtu = ib_mtu_enum_to_int(attr->path_mtu),
		.max_immediates = attr->settings.max_wimm,
		.mpr = attr->settings.mpr,
		.dynamic_mpr = attr->settings.caps & MRC_ABI_QP_DYNAMIC_MPR,
		.rc = qp->type->rc,
	};

	mrc_cc_profile_configure(qp->connection.cc_profile, &config.cc);
	return mrc_requester_init(&qp->requester, &config, ktime_get_ns());
}

/* The QP must have left RTS, so that neither the timer nor the worker can start again. */
void mrc_sender_quiesce(struct mrc_qp *qp)
{
	hrtimer_cancel(&qp->timer);
	mrc_schedule_quiesce(qp);
	scoped_guard(spinlock_bh, &qp->lock)
		qp->timer_expiry = MRC_NEVER;
}

/* Needs the QP's lock. All zero unless it is in RTS. */
struct mrc_qp_load mrc_sender_load(const struct mrc_qp *qp)
{
	if (qp->state != IB_QPS_RTS)
		return (struct mrc_qp_load){};
	return (struct mrc_qp_load){
		.window = qp->requester.cc.window,
		.in_flight = qp->requester.board.in_flight,
		.rtt = min_t(u64, qp->requester.rtt.mean, U32_MAX),
	};
}
