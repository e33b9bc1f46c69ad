// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Whichever CPU brings a doorbell, a reply or a timeout sends what that allows,
 * up to a budget; a worker goes on from there. Only one CPU sends for a QP at a
 * time, and it sees the others' news each time it retakes the lock.
 */
#include "net/transmit.h"
#include "qp.h"
#include "trace.h"

/* Packets built for each hold of the lock, and sent before the CPU is given up. */
#define BATCH_PACKETS	16
#define BUDGET_BATCHES	4
/* Silences shorter than this are as likely the scheduler's as the network's. */
#define LEAST_WAIT_NS	(200 * NSEC_PER_USEC)
/* Bounds the timer interrupts that one QP can cause, whatever its timeout. */
#define LEAST_TIMER_NS	(50 * NSEC_PER_USEC)
#define MAX_SHARERS	U16_MAX

static const enum mrc_qp_cause causes[] = {
	[MRC_FAILURE_RETRIES] = MRC_QP_CAUSE_RETRIES_EXCEEDED,
	[MRC_FAILURE_REMOTE_INVALID_REQUEST] = MRC_QP_CAUSE_REMOTE_INVALID_REQUEST,
	[MRC_FAILURE_REMOTE_ACCESS] = MRC_QP_CAUSE_REMOTE_ACCESS,
	[MRC_FAILURE_REMOTE_OPERATION] = MRC_QP_CAUSE_REMOTE_OPERATION,
};

/* Completes what is finished, for better or worse. False if the QP has failed. */
static bool settle(struct mrc_qp *qp)
{
	const struct mrc_requester *requester = &qp->requester;

	if (!mrc_sq_complete(qp, requester->done))
		mrc_qp_fail(qp, MRC_QP_CAUSE_CQ_OVERRUN, 0);
	else if (requester->failure)
		mrc_qp_fail(qp, causes[requester->failure], requester->failed_message);
	else if (qp->sq.refusal && requester->done == requester->posted)
		mrc_qp_fail(qp, qp->sq.refusal, requester->posted);
	return qp->state == IB_QPS_RTS;
}

static u32 unsent_messages(const struct mrc_qp *qp)
{
	return qp->requester.posted - qp->requester.sending;
}

/* Returns how many packets the requester gave, built or not; 0 if the QP has failed. */
static unsigned int build_batch(struct mrc_qp *qp, struct sk_buff_head *batch, u64 now)
{
	struct mrc_transmission next __uninitialized;
	unsigned int count = 0;

	/* One more than can be sent, so that the requester does not think itself idle. */
	while (unsent_messages(qp) <= BATCH_PACKETS && mrc_sq_can_fetch(&qp->sq))
		mrc_sq_fetch(qp);
	if (qp->sq.refusal && !settle(qp))
		return 0;

	for (; count < BATCH_PACKETS && mrc_requester_next(&qp->requester, now, &next); count++) {
		if (!mrc_op_is_write(next.packet.opcode)) {
			mrc_transmit_control(batch, &qp->flow, next.ev, &next.packet, 0);
		} else if (!mrc_sq_build_write(qp, &next, batch)) {
			mrc_qp_fail(qp, MRC_QP_CAUSE_LOCAL_PROTECTION, next.message);
			return 0;
		} else if (next.packet.resend) {
			trace_mrc_resend(qp->ib.qp_num, next.packet.psn, next.ev);
		}
	}
	return count;
}

/*
 * While messages wait for the window, replies keep us coming back and posting
 * needs no system call. Returns false if work slipped in before the request.
 */
static bool fall_idle(struct mrc_qp *qp)
{
	if (unsent_messages(qp)) {
		mrc_ring_set_flag(&qp->sq.ring, MRC_ABI_RING_DOORBELL, false);
		return true;
	}
	mrc_ring_request_doorbell(&qp->sq.ring);
	return !mrc_sq_can_fetch(&qp->sq);
}

/* Deadlines mostly move later, and then the timer is left to fire for nothing. */
static void arm_timer(struct mrc_qp *qp, u64 now)
{
	u64 expiry = max(mrc_requester_deadline(&qp->requester), now + LEAST_TIMER_NS);

	if (expiry >= qp->timer_expiry)
		return;
	qp->timer_expiry = expiry;
	hrtimer_start(&qp->timer, ns_to_ktime(expiry), HRTIMER_MODE_ABS_SOFT);
}

/* Needs RCU and the lock, which it drops while packets go down the stack. */
static void send(struct mrc_qp *qp, u64 now)
{
	unsigned int budget = BUDGET_BATCHES;
	struct sk_buff_head batch;

	lockdep_assert_held(&qp->lock);

	if (qp->transmitting)
		return;
	qp->transmitting = true;
	__skb_queue_head_init(&batch);

	while (qp->state == IB_QPS_RTS) {
		if (!budget--) {
			mrc_ring_set_flag(&qp->sq.ring, MRC_ABI_RING_DOORBELL, false);
			queue_work(mrc_send_workqueue, &qp->send_work);
			break;
		}
		if (build_batch(qp, &batch, now)) {
			spin_unlock(&qp->lock);
			mrc_transmit_batch(&batch);
			spin_lock(&qp->lock);
			now = ktime_get_ns();
		} else if (qp->state != IB_QPS_RTS || fall_idle(qp)) {
			break;
		}
	}

	/* A QP that failed in mid-batch sends no more of it. */
	__skb_queue_purge(&batch);
	qp->transmitting = false;
	if (qp->state == IB_QPS_RTS)
		arm_timer(qp, now);
}

void mrc_sender_receive(struct mrc_qp *qp, const struct mrc_incoming *in)
{
	struct mrc_requester *requester = &qp->requester;
	u32 window = requester->cc.window;
	u64 now = ktime_get_ns();

	mrc_count_received(in->port, &in->packet,
			   mrc_requester_receive(requester, &in->packet, now));
	if (requester->cc.window != window)
		trace_mrc_window(qp->ib.qp_num, requester->cc.window, requester->board.in_flight,
				 requester->rtt.mean);
	if (settle(qp))
		send(qp, now);
}

static void expire(struct mrc_qp *qp, u64 now)
{
	if (mrc_requester_expire(&qp->requester, now))
		mrc_count(mrc_device_port(mrc_qp_device(qp), qp->attr.port), MRC_TIMEOUTS);
	if (settle(qp))
		send(qp, now);
}

static enum hrtimer_restart timer_expired(struct hrtimer *timer)
{
	struct mrc_qp *qp = container_of(timer, struct mrc_qp, timer);

	rcu_read_lock();
	spin_lock(&qp->lock);
	qp->timer_expiry = MRC_NEVER;
	if (qp->state == IB_QPS_RTS)
		expire(qp, ktime_get_ns());
	spin_unlock(&qp->lock);
	rcu_read_unlock();
	return HRTIMER_NORESTART;
}

static void kick(struct mrc_qp *qp)
{
	/* Softirqs that our packets raise run at the end, outside the RCU section. */
	local_bh_disable();
	rcu_read_lock();
	spin_lock(&qp->lock);
	if (qp->state == IB_QPS_RTS)
		send(qp, ktime_get_ns());
	else if (qp->state == IB_QPS_ERR)
		mrc_sq_flush(qp, 0, IB_WC_WR_FLUSH_ERR);
	spin_unlock(&qp->lock);
	rcu_read_unlock();
	local_bh_enable();
}

static void resume_sending(struct work_struct *work)
{
	kick(container_of(work, struct mrc_qp, send_work));
}

/* The doorbell: work requests themselves come through the ring. */
int mrc_post_send(struct ib_qp *ib, const struct ib_send_wr *wr, const struct ib_send_wr **bad_wr)
{
	if (wr) {
		*bad_wr = wr;
		return -EOPNOTSUPP;
	}
	kick(to_mrc_qp(ib));
	return 0;
}

void mrc_sender_init(struct mrc_qp *qp)
{
	hrtimer_init(&qp->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	qp->timer.function = timer_expired;
	qp->timer_expiry = MRC_NEVER;
	INIT_WORK(&qp->send_work, resume_sending);
}

static u32 sharers(const struct mrc_abi_qp_settings *hints)
{
	u64 peers = max3(hints->send_peers, hints->remote_recv_peers, 1U);

	return min_t(u64, peers * max(hints->qps_per_peer, 1U), MAX_SHARERS);
}

int mrc_sender_start(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	struct mrc_requester_config config = {
		.cc = {
			.link_rate = mrc_ports_rate(mrc_qp_device(qp)),
			.sharers = sharers(&attr->settings),
		},
		.retry = mrc_qp_attr_retry(attr, qp->ib.qp_type),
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
	};

	mrc_connection_cc_config(qp, &config.cc);
	return mrc_requester_init(&qp->requester, &config, ktime_get_ns());
}

/* The QP must have left RTS, so that neither of these can start again. */
void mrc_sender_quiesce(struct mrc_qp *qp)
{
	hrtimer_cancel(&qp->timer);
	cancel_work_sync(&qp->send_work);
	scoped_guard(spinlock_bh, &qp->lock)
		qp->timer_expiry = MRC_NEVER;
}
