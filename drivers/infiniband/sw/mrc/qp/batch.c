// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A batch's packets are chosen and given their headers under the QP's lock. They are
 * filled, sealed and sent outside it, so several CPUs can be sending for one QP; MRC
 * does not mind their order.
 */
#include <linux/sched/mm.h>
#include <linux/sizes.h>

#include "qp.h"
#include "trace.h"
#include "transport/burst.h"

/* No burst is started once a batch has this many bytes, or this share of the window. */
#define BATCH_BYTES		SZ_32K
#define BATCHES_PER_WINDOW	4
/* Two full bursts. A kernel client has no thread that waits for its doorbell to return. */
#define KERNEL_BATCH_BYTES	(120 * SZ_1K)

/* Marks the run's port busy if it is the last that the host's queues have room for. */
static void mrc_batch_note_queue_use(struct mrc_qp *qp, const struct mrc_transmission *run,
				     u32 size)
{
	u8 port = qp->paths.evs[run->ev].port;

	if (mrc_socket_fills_up(mrc_socket_of(&qp->sockets, port), size))
		qp->paths.busy_ports |= BIT(port);
}

/* Counts a run into the batch. If the sender will pause after it, it requests an ACK. */
static void mrc_batch_account(struct mrc_qp *qp, struct mrc_batch *batch,
			      struct mrc_requester *requester, struct mrc_transmission *run)
{
	u32 size = mrc_run_packets(&run->packet) * mrc_nominal_size(&run->packet);
	u32 most = qp->is_kernel ? KERNEL_BATCH_BYTES : BATCH_BYTES;

	batch->started += !run->joins;
	batch->bytes += size;
	if (requester->burst.left)
		return;

	batch->full = batch->started == MRC_BATCH_SKBS ||
		      ((run->joins || run->leads) &&
		       batch->bytes >= min(most, requester->cc.window / BATCHES_PER_WINDOW));
	mrc_batch_note_queue_use(qp, run, size);
	if ((batch->full && batch->last) || mrc_paths_blocked(&qp->paths))
		mrc_requester_pause(requester, run);
}

static bool mrc_batch_add_request(struct mrc_qp *qp, struct mrc_batch *batch,
				  struct mrc_transmission *run)
{
	/*
	 * The request of a resend may complete at any moment, so that is copied now. So is
	 * a kernel client's, whose pages nothing pins: it frees them on completion.
	 */
	if (run->packet.resend || qp->is_kernel)
		return mrc_sq_build_data(qp, &qp->flow, run, &batch->skbs, NULL);

	if (!batch->copies_requests) {
		batch->copies_requests = true;
		batch->oldest_copied = qp->sq.ring.index - qp->sq.completed +
				       mrc_sq_request_number(&qp->sq, run->message);
	}
	return mrc_sq_build_data(qp, &qp->flow, run, &batch->skbs, &batch->copies);
}

/* The QP may fail. */
static void mrc_batch_add_stream(struct mrc_qp *qp, struct mrc_batch *batch,
				 struct mrc_requester *requester, u64 now)
{
	/* The stack cannot segment a packet that has an SRv6 header of ours. */
	bool can_burst = qp->flow.table->encapsulation == MRC_ENCAP_NONE;
	struct mrc_transmission run __uninitialized;

	mrc_burst_plan(requester, can_burst ? READ_ONCE(qp->flow.nic->bursts) : MRC_BURSTS_OFF);
	while (!batch->full && mrc_requester_next(requester, now, &run)) {
		mrc_batch_account(qp, batch, requester, &run);
		if (run.packet.resend)
			trace_mrc_resend(qp->ib.qp_num, run.packet.psn, run.ev);

		if (!mrc_op_is_data(run.packet.opcode)) {
			mrc_transmit_control(&batch->skbs, &qp->flow, run.ev, &run.packet, 0);
		} else if (run.packet.response_stream) {
			mrc_responses_build(qp, &run, &batch->skbs, &batch->copies);
		} else if (!mrc_batch_add_request(qp, batch, &run)) {
			mrc_qp_fail(qp, MRC_QP_CAUSE_LOCAL_PROTECTION);
			return;
		}
	}
}

/* Sets up all of @batch but @last, and fills it from both streams. The QP may fail. */
void mrc_batch_build(struct mrc_qp *qp, struct mrc_batch *batch, u64 now)
{
	bool first = qp->responses && (qp->responses->go_first ^= true);
	struct mrc_qp_load load = mrc_sender_load(qp);
	struct mem_cgroup *previous;

	__skb_queue_head_init(&batch->skbs);
	batch->started = 0;
	batch->bytes = 0;
	batch->full = false;
	batch->copies_requests = false;
	batch->copies.count = 0;
	batch->copies.failed = false;

	mrc_sockets_limit(&qp->sockets, mrc_full_packet_size(qp->attr.send_mtu),
			  load.burst, load.in_flight, load.rtt);
	qp->paths.busy_ports = mrc_sockets_busy_ports(&qp->sockets);

	/* A scoreboard may grow. */
	previous = set_active_memcg(qp->held.memcg);
	for (unsigned int turn = 0; turn < 2; turn++) {
		struct mrc_requester *requester = mrc_qp_requester(qp, first ^ turn);

		if (requester && (requester->sending != requester->posted ||
				  mrc_requester_busy(requester) || requester->probes_wanted))
			mrc_batch_add_stream(qp, batch, requester, now);
	}
	set_active_memcg(previous);
}

/*
 * Copies the payloads that were put off. Once a request has completed, the program may
 * write anything there, and none of that must be sent. The completion shows here before
 * the program can know of it. Returns false if the batch must not be sent.
 */
static bool mrc_batch_fill(struct mrc_qp *qp, struct mrc_batch *batch)
{
	if (!mrc_copies_run(&batch->copies))
		return false;
	if (!batch->copies.count || !batch->copies_requests)
		return true;

	/* Pairs with the release that shows a completion. */
	smp_rmb();
	return !mrc_seq_after(READ_ONCE(qp->sq.ring.index), batch->oldest_copied);
}

/*
 * Waits until no CPU is filling a batch. A QP does this before it shows that it has stopped,
 * since its owner may then reuse or free memory whose keys are still valid.
 */
void mrc_batch_await_copies(struct mrc_qp *qp)
{
	lockdep_assert_held(&qp->lock);

	write_lock(&qp->fill_lock);
	write_unlock(&qp->fill_lock);
}

static void mrc_batch_report_dropped(struct mrc_qp *qp, const struct mrc_dropped *dropped)
{
	struct mrc_requester *requester = mrc_qp_requester(qp, dropped->response_stream);

	for (unsigned int i = 0; requester && i < dropped->count; i++)
		mrc_requester_host_dropped(requester, (dropped->psn + i) & MRC_PSN_MASK);
}

/* Drops the QP's lock meanwhile. A QP that has failed in mid-batch sends none of it. */
void mrc_batch_send(struct mrc_qp *qp, struct mrc_batch *batch)
	__must_hold(&qp->lock)
{
	struct mrc_dropped dropped[MRC_BATCH_SKBS] __uninitialized;
	bool usable = mrc_qp_is_connected(qp);
	unsigned int count = 0;
	struct sk_buff *skb;

	read_lock(&qp->fill_lock);
	spin_unlock(&qp->lock);
	usable = usable && mrc_batch_fill(qp, batch);
	read_unlock(&qp->fill_lock);

	if (!usable)
		__skb_queue_purge(&batch->skbs);
	while ((skb = __skb_dequeue(&batch->skbs))) {
		struct mrc_dropped result = mrc_transmit_one(skb);

		if (result.count && count < ARRAY_SIZE(dropped))
			dropped[count++] = result;
	}
	spin_lock(&qp->lock);

	while (count)
		mrc_batch_report_dropped(qp, &dropped[--count]);
}
