// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Whichever CPU brings a doorbell, a reply or a timeout sends a little at once,
 * for latency. The QP's worker takes what is left, in turn with other QPs', and
 * while it is busy replies leave the sending to it.
 *
 * Two things get more out of a poster that keeps the QP busy. Its messages are
 * left to the worker, which sends them in batches with no system call. And once
 * it is far ahead it is asked for doorbells again, to send alongside the worker.
 */
#include "cq.h"
#include "qp.h"

/* Batches that a task sends before it gives up the CPU. */
#define TURN_BATCHES	8
/* So many doorbells in a row, each hard upon the last, are a stream. */
#define STREAM_STREAK	3
/* Unsent messages enough to give both the worker and the poster a batch. */
#define HELP_BACKLOG	32U

static struct workqueue_struct *workers;

int mrc_workers_init(void)
{
	/* They never sleep, so more would only take turns on the same CPUs. */
	workers = alloc_workqueue("mrc_send", WQ_UNBOUND,
				  min_t(int, num_possible_cpus(), WQ_MAX_ACTIVE));
	return workers ? 0 : -ENOMEM;
}

void mrc_workers_exit(void)
{
	destroy_workqueue(workers);
}

/* With more entries than this in the ring, the poster is far ahead. */
static u32 help_threshold(const struct mrc_qp *qp)
{
	u32 sent = qp->requester.sending - qp->sq.completed;

	return sent + min(qp->sq.ring.entries / 2, HELP_BACKLOG);
}

static void leave_to_worker(struct mrc_qp *qp)
{
	mrc_ring_request_help(&qp->sq.ring, help_threshold(qp));
	if (qp->schedule.busy)
		return;
	qp->schedule.busy = true;
	queue_work(workers, &qp->schedule.work);
}

/*
 * While messages wait for the window, replies keep us coming back and posting
 * needs no system call. Returns false if work slipped in before the request.
 */
static bool fall_idle(struct mrc_qp *qp)
{
	if (mrc_qp_unsent(qp)) {
		mrc_ring_decline_doorbell(&qp->sq.ring);
		return true;
	}
	mrc_ring_request_doorbell(&qp->sq.ring);
	return !mrc_sq_can_fetch(&qp->sq);
}

/* Returns whether the QP is still in RTS and may have more to send. */
static bool send_batch(struct mrc_qp *qp, u64 now, bool last)
{
	return mrc_sender_send(qp, now, last) || (qp->state == IB_QPS_RTS && !fall_idle(qp));
}

/*
 * Needs RCU and the lock, which it drops while packets go down the stack. Given
 * more than one batch, replies would tie a stream to the CPU that takes them.
 */
void mrc_schedule_from_softirq(struct mrc_qp *qp, u64 now)
{
	if (send_batch(qp, now, true))
		leave_to_worker(qp);
}

static void enter(struct mrc_qp *qp) __acquires(&qp->lock) __acquires(RCU)
{
	local_bh_disable();
	rcu_read_lock();
	spin_lock(&qp->lock);
}

/* Softirqs that our packets raised run here, outside the RCU section. */
static void leave(struct mrc_qp *qp) __releases(&qp->lock) __releases(RCU)
{
	spin_unlock(&qp->lock);
	rcu_read_unlock();
	local_bh_enable();
}

static bool completions_wait(const struct mrc_qp *qp)
{
	return !mrc_cq_is_drained(to_mrc_cq(qp->ib.send_cq));
}

/* The poster must not fall behind with its own work, or leave the worker none. */
static bool poster_may_help(const struct mrc_qp *qp)
{
	return mrc_ring_posted(&qp->sq.ring) > help_threshold(qp) && !completions_wait(qp);
}

/* Takes a turn between enter() and leave(). Returns as send_batch() does. */
static bool take_turn(struct mrc_qp *qp, u64 now, bool helping)
{
	for (unsigned int left = TURN_BATCHES - 1; qp->state == IB_QPS_RTS; left--) {
		if (helping && !poster_may_help(qp))
			return true;
		if (!send_batch(qp, now, !left))
			break;
		if (!left)
			return true;
		leave(qp);
		enter(qp);
		now = ktime_get_ns();
	}
	return false;
}

static void work(struct work_struct *item)
{
	struct mrc_qp *qp = container_of(item, struct mrc_qp, schedule.work);
	bool more;

	enter(qp);
	more = take_turn(qp, ktime_get_ns(), false);
	qp->schedule.busy = false;
	if (more)
		leave_to_worker(qp);
	leave(qp);
}

/* Then it is one side of an exchange, which a worker would only delay. */
static bool poster_took_last_completion(struct mrc_qp *qp)
{
	const struct mrc_send_queue *sq = &qp->sq;

	return sq->completed == sq->fetched && sq->last_signaled && !completions_wait(qp);
}

static bool starts_stream(struct mrc_qp *qp, u64 now)
{
	struct mrc_schedule *schedule = &qp->schedule;

	if (schedule->busy || now > READ_ONCE(schedule->streak_until) ||
	    poster_took_last_completion(qp))
		schedule->streak = 0;
	else if (schedule->streak < STREAM_STREAK)
		schedule->streak++;
	return schedule->streak == STREAM_STREAK;
}

/* The doorbell: work requests themselves come through the ring. */
int mrc_post_send(struct ib_qp *ib, const struct ib_send_wr *wr, const struct ib_send_wr **bad_wr)
{
	struct mrc_qp *qp = to_mrc_qp(ib);
	u64 start, end;

	if (wr) {
		*bad_wr = wr;
		return -EOPNOTSUPP;
	}

	enter(qp);
	start = ktime_get_ns();
	if (qp->state == IB_QPS_ERR)
		mrc_sq_flush(qp, IB_WC_WR_FLUSH_ERR);
	else if (qp->state == IB_QPS_RTS &&
		 (starts_stream(qp, start) || take_turn(qp, start, qp->schedule.busy)))
		leave_to_worker(qp);
	leave(qp);

	/* A poster that is back this soon spends most of its time in here. */
	end = ktime_get_ns();
	WRITE_ONCE(qp->schedule.streak_until, end + (end - start) / 2);
	return 0;
}

static void resume(struct mrc_sockets *sockets)
{
	queue_work(workers, &container_of(sockets, struct mrc_qp, sockets)->schedule.work);
}

void mrc_schedule_init(struct mrc_qp *qp)
{
	INIT_WORK(&qp->schedule.work, work);
	qp->sockets.writable = resume;
}

/* The QP must have left RTS, so that the worker cannot be queued again. */
void mrc_schedule_quiesce(struct mrc_qp *qp)
{
	mrc_sockets_stop_waiting(&qp->sockets);
	cancel_work_sync(&qp->schedule.work);
	scoped_guard(spinlock_bh, &qp->lock)
		qp->schedule.busy = false;
}
