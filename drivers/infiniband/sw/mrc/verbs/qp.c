// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "context.h"
#include "net/transmit.h"
#include "qp.h"

/* The top 8 bits of a QP number. Numbers with 0 or 255 there can be special in InfiniBand. */
#define FIRST_QPN_PREFIX	1
#define LAST_QPN_PREFIX		254

/* One table for all devices: a packet finds its QP whichever way it came in. */
static struct rhashtable qps;

int mrc_qps_init(void)
{
	int err = mrc_workers_init();

	if (err)
		return err;
	err = mrc_key_table_init(&qps);
	if (err)
		mrc_workers_exit();
	return err;
}

void mrc_qps_exit(void)
{
	rhashtable_destroy(&qps);
	mrc_workers_exit();
}

/* The QP and its device are good until the RCU section ends. */
struct mrc_qp *mrc_qp_find(u32 qpn)
{
	struct mrc_keyed *keyed = mrc_key_find(&qps, qpn);

	return keyed ? container_of(keyed, struct mrc_qp, keyed) : NULL;
}

static int check_init_attr(const struct ib_qp_init_attr *init)
{
	const struct ib_qp_cap *cap = &init->cap;

	if ((init->qp_type != IB_QPT_RC && init->qp_type != IB_QPT_DRIVER) || init->create_flags ||
	    init->srq || init->rwq_ind_tbl)
		return -EOPNOTSUPP;
	if (!init->send_cq || !init->recv_cq || cap->max_send_wr > MRC_MAX_WR ||
	    cap->max_recv_wr > MRC_MAX_WR || cap->max_send_sge > MRC_MAX_SGE ||
	    cap->max_recv_sge > MRC_MAX_SGE || cap->max_inline_data > MRC_MAX_INLINE)
		return -EINVAL;
	return 0;
}

/* Publishes the QP under a random number whose low half no other QP of the device has. */
static int assign_number(struct mrc_qp *qp)
{
	unsigned long *ids = mrc_qp_device(qp)->qp_ids;
	int err = -EEXIST;

	while (err == -EEXIST) {
		u32 id = find_next_zero_bit(ids, MRC_MAX_QP, get_random_u16());

		if (id == MRC_MAX_QP)
			id = find_first_zero_bit(ids, MRC_MAX_QP);
		if (id == MRC_MAX_QP || test_and_set_bit(id, ids))
			continue;
		id |= get_random_u32_inclusive(FIRST_QPN_PREFIX, LAST_QPN_PREFIX) << 16;
		err = mrc_key_insert_as(&qps, &qp->keyed, id);
		if (err)
			clear_bit((u16)id, ids);
	}
	return err;
}

static void free_queues(struct mrc_qp *qp)
{
	mrc_ring_destroy(&qp->rq);
	mrc_sq_destroy(&qp->sq);
	mrc_device_uncharge(mrc_qp_device(qp), MRC_OBJECT_QP);
}

int mrc_create_qp(struct ib_qp *ib, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct ib_ucontext *context = mrc_udata_context(udata);
	struct mrc_abi_create_qp_resp response;
	struct mrc_qp *qp = to_mrc_qp(ib);
	int err;

	err = check_init_attr(init) ?: mrc_udata_read(udata, NULL, 0) ?:
	      mrc_device_charge(mrc_qp_device(qp), MRC_OBJECT_QP);
	if (err)
		return err;

	scoped_guard(mutex, &mrc_qp_device(qp)->control.lock)
		mrc_owner_note_user(mrc_qp_device(qp));
	mutex_init(&qp->modify_lock);
	spin_lock_init(&qp->lock);
	qp->cap = init->cap;
	qp->sq.signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	mrc_sender_init(qp);
	mrc_receiver_init(qp);
	mrc_qp_attr_reset(&qp->attr, init->qp_type);
	response.settings = qp->attr.settings;

	err = mrc_sq_init(qp, context, &response.sq) ?:
	      mrc_ring_init(&qp->rq, context, qp->cap.max_recv_wr,
			    sizeof(struct mrc_abi_recv_wqe), &response.rq) ?:
	      mrc_udata_respond(udata, &response, sizeof(response)) ?:
	      assign_number(qp);
	if (err) {
		free_queues(qp);
		return err;
	}

	qp->cap.max_recv_wr = qp->rq.entries;
	init->cap = qp->cap;
	ib->qp_num = qp->keyed.key;
	/* The core holds an address's port against this, and MRC programs may never set it. */
	ib->port = qp->attr.port;
	return 0;
}

/*
 * The core keeps verbs away from here on. Once stopped, the QP is in RESET, so
 * nothing arms its timer, queues its work or touches its rings. What remains
 * are CPUs that found it earlier or are sending its packets, all under RCU.
 */
int mrc_destroy_qp(struct ib_qp *ib, struct ib_udata *udata)
{
	struct mrc_qp *qp = to_mrc_qp(ib);

	mrc_key_remove(&qps, &qp->keyed);
	mrc_qp_stop(qp);
	synchronize_rcu_expedited();
	clear_bit((u16)ib->qp_num, mrc_qp_device(qp)->qp_ids);
	free_queues(qp);
	return 0;
}

/* "rdma resource" can call this during mrc_destroy_qp(), so it follows no pointer. */
int mrc_query_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_qp_init_attr *init)
{
	struct mrc_qp *qp = to_mrc_qp(ib);

	spin_lock_bh(&qp->lock);
	mrc_qp_attr_report(&qp->attr, attr);
	attr->qp_state = qp->state;
	spin_unlock_bh(&qp->lock);
	attr->cur_qp_state = attr->qp_state;
	attr->cap = qp->cap;

	*init = (struct ib_qp_init_attr){
		.event_handler = ib->event_handler,
		.qp_context = ib->qp_context,
		.send_cq = ib->send_cq,
		.recv_cq = ib->recv_cq,
		.cap = qp->cap,
		.sq_sig_type = qp->sq.signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ib->qp_type,
	};
	return 0;
}

static bool is_listening(const struct mrc_qp *qp, const struct mrc_packet *packet)
{
	/* A responder that has failed goes on telling the peer why. */
	return qp->state == IB_QPS_RTR || qp->state == IB_QPS_RTS ||
	       (qp->state == IB_QPS_ERR && qp->responder.error && !mrc_op_is_reply(packet->opcode));
}

static bool admits(struct mrc_qp *qp, const struct mrc_incoming *in)
{
	enum mrc_counter drop = MRC_RX_DROP_QP_STATE;

	if (!is_listening(qp, &in->packet)) {
		drop = MRC_RX_DROP_QP_STATE;
	} else if (!qp->attr.has_peer || !mrc_peer_sent(&qp->flow.peer, &in->envelope, in->skb)) {
		drop = MRC_RX_DROP_WRONG_PEER;
	} else if (!mrc_pkey_is_ours(in->packet.pkey)) {
		drop = MRC_RX_DROP_BAD_PKEY;
	} else {
		/* In RTR this is all that a reply is good for. */
		if (!qp->owner.confirmed && !in->trim_reason)
			mrc_owner_confirm(qp, &in->packet);
		if (qp->state == IB_QPS_RTS || !mrc_op_is_reply(in->packet.opcode))
			return true;
	}

	mrc_count(in->port, drop);
	return false;
}

/* Runs under RCU with bottom halves off. */
void mrc_qp_receive(struct mrc_qp *qp, struct mrc_incoming *in)
{
	struct sk_buff_head replies;

	__skb_queue_head_init(&replies);
	spin_lock(&qp->lock);
	if (admits(qp, in)) {
		if (mrc_op_is_reply(in->packet.opcode))
			mrc_sender_receive(qp, in);
		else
			mrc_receiver_receive(qp, in, &replies);
	}
	spin_unlock(&qp->lock);
	mrc_transmit_batch(&replies);
}
