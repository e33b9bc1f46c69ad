// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The CPU that handles a doorbell, a reply or a timeout sends a little at once, for
 * low latency. The QP's worker sends the rest, taking turns with other QPs' workers.
 * While it is busy, replies leave the sending to it.
 *
 * A thread that posts continuously is treated in two special ways. Its requests are
 * left to the worker, which sends them in batches, so posting needs no system call.
 * And once it is far ahead of the worker it is asked for doorbells again, so that
 * its CPU sends too.
 *
 * Responses, and the requests of a thread that sleeps or of a kernel client, get no such
 * help. So when the worker falls behind it starts a second one, the helper, and asks for
 * the CPU of a thread that is only spinning; see lending.c.
 */
#include "mem/cq.h"
#include "qp.h"

/* Batches that a task sends before it gives up the CPU. */
#define TURN_BATCHES	8
/* Fewer for a kernel client, whose batches are longer. */
#define KERNEL_TURN_BATCHES	4
/* A storage client has a QP for each CPU, and each of those has a worker and a helper. */
#define KERNEL_WORKERS_PER_CPU	4
/* After this many quick doorbells, the thread is taken to be posting continuously. */
#define STREAM_DOORBELLS	3
/* So is one that posted this many requests after its last doorbell, and has only paused. */
#define STREAM_REQUESTS	16
/* Enough unsent messages to give both the worker and the posting thread a batch. */
#define HELP_BACKLOG	32U
/* More spinning threads than this would only wait for the QP's lock. */
#define MAX_BORROWED	2

static struct workqueue_struct *mrc_user_wq, *mrc_kernel_wq;

static int mrc_max_workers(unsigned int per_cpu)
{
	return min_t(int, per_cpu * num_possible_cpus(), WQ_MAX_ACTIVE);
}

int mrc_workers_init(void)
{
	/* Workers never sleep, so one for each CPU can keep them all busy. */
	mrc_user_wq = alloc_workqueue("mrc_send", WQ_UNBOUND, mrc_max_workers(1));
	if (!mrc_user_wq)
		return -ENOMEM;

	/*
	 * Storage writes dirty pages back through these. There are more of them, so that a
	 * command on one QP need not wait until another QP's data has had its turn.
	 */
	mrc_kernel_wq = alloc_workqueue("mrc_ksend", WQ_UNBOUND | WQ_MEM_RECLAIM,
					mrc_max_workers(KERNEL_WORKERS_PER_CPU));
	if (!mrc_kernel_wq) {
		destroy_workqueue(mrc_user_wq);
		return -ENOMEM;
	}
	return 0;
}

void mrc_workers_exit(void)
{
	destroy_workqueue(mrc_kernel_wq);
	destroy_workqueue(mrc_user_wq);
}

static void mrc_schedule_queue(struct mrc_qp *qp, struct work_struct *work)
{
	queue_work(qp->is_kernel ? mrc_kernel_wq : mrc_user_wq, work);
}

/* With more entries than this in the ring, the posting thread is far ahead. */
static u32 mrc_schedule_help_threshold(const struct mrc_qp *qp)
{
	u32 sent = qp->sq.fetched - qp->sq.completed - mrc_qp_unsent(qp);

	return sent + min(qp->sq.ring.entries / 2, HELP_BACKLOG);
}

static bool mrc_schedule_is_behind(const struct mrc_qp *qp)
{
	const struct mrc_responses *responses = qp->responses;

	return mrc_qp_unsent(qp) ||
	       (responses && responses->sender.sending != responses->sender.posted);
}

static void mrc_schedule_ask_lenders(struct mrc_qp *qp)
{
	if (qp->schedule.borrowed < MAX_BORROWED && mrc_schedule_is_behind(qp))
		mrc_lenders_ask(qp);
}

static void mrc_schedule_worker(struct mrc_qp *qp)
{
	mrc_schedule_ask_lenders(qp);
	mrc_ring_request_help(&qp->sq.ring, mrc_schedule_help_threshold(qp));
	if (qp->schedule.busy)
		return;
	qp->schedule.busy = true;
	mrc_schedule_queue(qp, &qp->schedule.work);
}

/*
 * Asks for a doorbell, unless messages are waiting for the window: then replies will
 * bring us back anyway. Returns false if a request was posted just before it asked.
 */
static bool mrc_schedule_go_idle(struct mrc_qp *qp)
{
	if (mrc_qp_unsent(qp) || qp->schedule.awaits_room) {
		mrc_ring_decline_doorbell(&qp->sq.ring);
		return true;
	}
	mrc_ring_request_doorbell(&qp->sq.ring);
	return qp->state != IB_QPS_RTS || !mrc_sq_can_fetch(&qp->sq);
}

/* Returns whether the QP is still connected and may have more to send. */
static bool mrc_schedule_send_batch(struct mrc_qp *qp, u64 now, bool last)
{
	return (qp->type->datagram ? mrc_datagram_send(qp) : mrc_sender_send(qp, now, last)) ||
	       (mrc_qp_is_connected(qp) && !mrc_schedule_go_idle(qp));
}

/*
 * Needs RCU and the lock, which it drops while packets go down the stack. It sends
 * only one batch, or a stream would stay on the CPU that receives its replies.
 */
void mrc_schedule_from_softirq(struct mrc_qp *qp, u64 now)
{
	if (mrc_schedule_send_batch(qp, now, true))
		mrc_schedule_worker(qp);
}

static bool mrc_schedule_cq_has_entries(const struct mrc_qp *qp)
{
	return !mrc_cq_is_drained(to_mrc_cq(qp->ib.send_cq));
}

/* The posting thread helps only while it has no completions to poll, and is far ahead. */
static bool mrc_schedule_may_help(const struct mrc_qp *qp)
{
	return mrc_ring_posted(&qp->sq.ring) > mrc_schedule_help_threshold(qp) &&
	       !mrc_schedule_cq_has_entries(qp);
}

static void mrc_schedule_helper(struct mrc_qp *qp)
{
	if (mrc_schedule_is_behind(qp))
		mrc_schedule_queue(qp, &qp->schedule.helper);
}

/* Sends a turn's batches. Needs mrc_qp_enter(). Returns whether more may be ready. */
static bool mrc_schedule_turn(struct mrc_qp *qp, u64 now, bool helping)
{
	unsigned int batches = qp->is_kernel ? KERNEL_TURN_BATCHES : TURN_BATCHES;

	for (unsigned int left = batches - 1; mrc_qp_is_connected(qp); left--) {
		if (helping && !mrc_schedule_may_help(qp))
			return true;
		if (!mrc_schedule_send_batch(qp, now, !left))
			break;
		if (!left)
			return true;
		if (qp->is_kernel)
			mrc_schedule_helper(qp);
		else if (qp->schedule.busy)
			mrc_schedule_ask_lenders(qp);
		mrc_qp_leave(qp, NULL);
		mrc_qp_enter(qp);
		now = ktime_get_ns();
	}
	return false;
}

/* For a worker whose turn has left more to send. */
static void mrc_schedule_next_turn(struct mrc_qp *qp)
{
	mrc_schedule_worker(qp);
	mrc_schedule_helper(qp);
}

static void mrc_schedule_help(struct work_struct *item)
{
	struct mrc_qp *qp = container_of(item, struct mrc_qp, schedule.helper);

	mrc_qp_enter(qp);
	if (mrc_schedule_turn(qp, ktime_get_ns(), false))
		mrc_schedule_next_turn(qp);
	mrc_qp_leave(qp, NULL);
}

static void mrc_schedule_work(struct work_struct *item)
{
	struct mrc_qp *qp = container_of(item, struct mrc_qp, schedule.work);
	bool more;

	mrc_qp_enter(qp);
	more = mrc_schedule_turn(qp, ktime_get_ns(), false);
	qp->schedule.busy = false;
	if (more)
		mrc_schedule_next_turn(qp);
	/* A kernel client has no doorbell: this is also how its late posts are flushed. */
	if (qp->is_kernel && qp->state == IB_QPS_ERR) {
		mrc_sq_flush(qp, IB_WC_WR_FLUSH_ERR);
		mrc_rq_flush(qp, IB_WC_WR_FLUSH_ERR);
	}
	mrc_qp_leave(qp, NULL);
	mrc_qp_deliver_events(qp);
}

/* A request/response pattern: send inline, since waking the worker adds latency. */
static bool mrc_schedule_is_ping_pong(struct mrc_qp *qp)
{
	const struct mrc_send_queue *sq = &qp->sq;

	return sq->completed == sq->fetched && sq->last_signaled &&
	       !mrc_schedule_cq_has_entries(qp);
}

static bool mrc_schedule_starts_stream(struct mrc_qp *qp, u64 now)
{
	struct mrc_schedule *schedule = &qp->schedule;
	bool resumes = false;

	if (!schedule->busy) {
		resumes = (s32)(qp->sq.fetched - schedule->posted) >= STREAM_REQUESTS;
		schedule->posted = qp->sq.completed + mrc_ring_posted(&qp->sq.ring);
	}
	if (schedule->busy || now > READ_ONCE(schedule->quick_until) ||
	    mrc_schedule_is_ping_pong(qp))
		schedule->quick_doorbells = 0;
	else if (schedule->quick_doorbells < STREAM_DOORBELLS)
		schedule->quick_doorbells++;
	return resumes || schedule->quick_doorbells == STREAM_DOORBELLS;
}

void mrc_schedule_doorbell(struct mrc_qp *qp)
{
	u64 start, end;

	mrc_qp_enter(qp);
	start = ktime_get_ns();
	if (qp->state == IB_QPS_ERR)
		mrc_sq_flush(qp, IB_WC_WR_FLUSH_ERR);
	else if (qp->state == IB_QPS_RTS && (mrc_schedule_starts_stream(qp, start) ||
					     mrc_schedule_turn(qp, start, qp->schedule.busy)))
		mrc_schedule_worker(qp);
	mrc_qp_leave(qp, NULL);

	/* A thread that is back within half of this call's duration spends 2/3 of its time here. */
	end = ktime_get_ns();
	WRITE_ONCE(qp->schedule.quick_until, end + (end - start) / 2);
}

/* Sends one batch on a spinning thread's CPU, so that it is soon back at its CQ. */
void mrc_schedule_borrow(struct mrc_qp *qp)
{
	struct mrc_schedule *schedule = &qp->schedule;
	bool more;

	mrc_qp_enter(qp);
	if (schedule->busy && schedule->borrowed < MAX_BORROWED && mrc_qp_is_connected(qp)) {
		mrc_count(mrc_nic_port(qp->flow.nic, qp->attr.port), MRC_TX_LENT_BATCHES);
		schedule->borrowed++;
		mrc_schedule_ask_lenders(qp);
		more = mrc_schedule_send_batch(qp, ktime_get_ns(), false);
		schedule->borrowed--;
		if (more)
			mrc_schedule_worker(qp);
	}
	mrc_qp_leave(qp, NULL);
}

/* Runs the worker. This takes no lock, so it works in any context. */
void mrc_schedule_wake(struct mrc_qp *qp)
{
	mrc_schedule_queue(qp, &qp->schedule.work);
}

static void mrc_schedule_resume(struct mrc_sockets *sockets)
{
	mrc_schedule_wake(container_of(sockets, struct mrc_qp, sockets));
}

void mrc_schedule_init(struct mrc_qp *qp)
{
	INIT_WORK(&qp->schedule.work, mrc_schedule_work);
	INIT_WORK(&qp->schedule.helper, mrc_schedule_help);
	qp->sockets.writable = mrc_schedule_resume;
}

/* The QP must be in RESET, so that neither worker can be queued again. */
void mrc_schedule_quiesce(struct mrc_qp *qp)
{
	mrc_sockets_stop_waiting(&qp->sockets);
	cancel_work_sync(&qp->schedule.helper);
	cancel_work_sync(&qp->schedule.work);
	scoped_guard(spinlock_bh, &qp->lock) {
		qp->schedule.busy = false;
		qp->schedule.awaits_room = false;
		qp->schedule.posted = 0;
	}
}
