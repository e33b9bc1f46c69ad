// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns the replies that the responder owes into packets. The caller sends them, unlocked. */
#include "qp.h"

static void mrc_replies_note_pressure(struct mrc_qp *qp, struct mrc_responder *responder)
{
	u8 level = mrc_held_pressure(mrc_qp_held(qp, responder),
				     responder->window * responder->config.mtu);

	mrc_responder_set_pressure(responder, qp->flow_control ? level : 0);
}

void mrc_replies_build(struct mrc_qp *qp, struct mrc_responder *responder,
		       const struct mrc_incoming *in, const struct mrc_arrival *arrival,
		       struct sk_buff_head *replies)
{
	struct mrc_packet reply __uninitialized;
	u64 now;
	u16 ev;

	if (!mrc_responder_owes_reply(responder))
		return;

	ev = mrc_paths_pick_reply(&qp->paths, arrival->entropy);
	now = ktime_get_ns();
	mrc_replies_note_pressure(qp, responder);
	while (mrc_responder_reply(responder, &in->packet, arrival, now, &reply)) {
		u16 udp_length = mrc_is_trim_nack(&reply) ? in->envelope.udp_length : 0;

		mrc_transmit_control(replies, &qp->flow, ev, &reply, udp_length);
	}
}

/* Asks the remote QP to confirm the connection; see owner.c. This works in RTR too. */
void mrc_replies_build_probe(struct mrc_qp *qp, struct sk_buff_head *replies)
{
	u16 ev = mrc_paths_pick(&qp->paths);

	mrc_transmit_control(replies, &qp->flow, ev, &(struct mrc_packet){
		.opcode = MRC_OP_PROBE,
		.pkey = MRC_DEFAULT_PKEY,
		.dest_qp = qp->attr.dest_qpn,
		.requester_id = qp->ib.qp_num,
		.responder_id = qp->attr.dest_qpn,
		.probe.id = ev,
	}, 0);
}

static void mrc_replies_end_burst(struct mrc_qp *qp, struct mrc_responder *responder,
				  struct sk_buff_head *replies)
{
	struct mrc_packet sack __uninitialized;

	if (!responder->delayed_sacks)
		return;
	mrc_replies_note_pressure(qp, responder);
	if (mrc_responder_end_burst(responder, ktime_get_ns(), &sack))
		mrc_transmit_control(replies, &qp->flow,
				     mrc_paths_pick_reply(&qp->paths, sack.sack.entropy), &sack, 0);
}

/* Sees to a delayed SACK, after the last packet of an skb. */
void mrc_replies_end(struct mrc_qp *qp, struct mrc_responder *responder, bool was_burst,
		     struct sk_buff_head *replies)
{
	if (was_burst)
		mrc_replies_end_burst(qp, responder, replies);
	else if (responder->delayed_sacks == 1)
		queue_work(system_bh_wq, &qp->sack_work);
}

/* Sends a delayed SACK, once the softirq that delayed it has taken all of its packets. */
static void mrc_replies_sack_work(struct work_struct *work)
{
	struct mrc_qp *qp = container_of(work, struct mrc_qp, sack_work);
	struct sk_buff_head replies;

	__skb_queue_head_init(&replies);
	mrc_qp_enter(qp);
	if (mrc_qp_is_connected(qp))
		mrc_replies_end_burst(qp, &qp->responder, &replies);
	if (qp->state == IB_QPS_RTS && qp->responses)
		mrc_replies_end_burst(qp, &qp->responses->receiver, &replies);
	mrc_qp_leave(qp, &replies);
}

void mrc_replies_init(struct mrc_qp *qp)
{
	INIT_WORK(&qp->sack_work, mrc_replies_sack_work);
}

/* The QP must be in RESET, so that the work cannot be queued again. */
void mrc_replies_quiesce(struct mrc_qp *qp)
{
	cancel_work_sync(&qp->sack_work);
}
