// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The send queue. Each entry is copied out of the mapped ring once and checked;
 * everything after that uses the copy. All but setup runs under the QP's lock.
 */
#include "mem/cq.h"
#include "mem/mr.h"
#include "mem/sge.h"
#include "qp.h"

#define KNOWN_SEND_FLAGS	(MRC_ABI_SEND_SIGNALED | MRC_ABI_SEND_SOLICITED | \
				 MRC_ABI_SEND_INLINE)
#define ENTRY_ALIGNMENT		64
#define SGE_SIZE		sizeof(struct mrc_abi_sge)

/* What is kept of an entry besides the requester's message. */
struct mrc_request {
	u64 wr_id;
	u16 num_sge;
	u8 opcode;		/* enum mrc_abi_send_opcode */
	bool is_inline;
	struct mrc_abi_sge sge[];	/* or the inline data */
};

/* Rounds the QP's capabilities up to what the queue really holds. */
int mrc_sq_init(struct mrc_qp *qp, struct ib_ucontext *context, struct mrc_abi_ring_info *info)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_NOWARN;
	struct mrc_send_queue *sq = &qp->sq;
	struct ib_qp_cap *cap = &qp->cap;
	u32 room, stride;
	int err;

	room = max_t(u32, cap->max_send_sge, DIV_ROUND_UP(cap->max_inline_data, SGE_SIZE)) ?: 1;
	room *= SGE_SIZE;
	stride = ALIGN(sizeof(struct mrc_abi_send_wqe) + room, ENTRY_ALIGNMENT);

	err = mrc_ring_init(&sq->ring, context, cap->max_send_wr, stride, info);
	if (err)
		return err;
	mrc_ring_request_doorbell(&sq->ring);
	cap->max_send_wr = sq->ring.entries;
	cap->max_send_sge = min_t(u32, room / SGE_SIZE, MRC_MAX_SGE);
	cap->max_inline_data = min_t(u32, room, MRC_MAX_INLINE);

	sq->request_size = sizeof(struct mrc_request) + room;
	sq->requests = kvcalloc(sq->ring.entries, sq->request_size, gfp);
	sq->messages = kvcalloc(sq->ring.entries, sizeof(*sq->messages), gfp);
	return sq->requests && sq->messages ? 0 : -ENOMEM;
}

/* Accepts a queue that is all zero or half set up. */
void mrc_sq_destroy(struct mrc_send_queue *sq)
{
	kvfree(sq->messages);
	kvfree(sq->requests);
	mrc_ring_destroy(&sq->ring);
}

void mrc_sq_reset(struct mrc_send_queue *sq)
{
	mrc_ring_request_doorbell(&sq->ring);
	mrc_ring_consume(&sq->ring, mrc_ring_posted(&sq->ring));
	sq->fetched = 0;
	sq->completed = 0;
	sq->last_signaled = false;
	sq->error = MRC_QP_CAUSE_NONE;
}

static struct mrc_request *mrc_sq_request(const struct mrc_send_queue *sq, u32 number)
{
	return sq->requests + (size_t)(number & (sq->ring.entries - 1)) * sq->request_size;
}

bool mrc_sq_can_fetch(const struct mrc_send_queue *sq)
{
	return !sq->error && mrc_ring_posted(&sq->ring) > sq->fetched - sq->completed;
}

/* Evaluates to the QP error @cause, after a debug line that says what is wrong with a request. */
#define mrc_sq_refuse(qp, cause, format, ...) ({					\
	ibdev_dbg((qp)->ib.device, "send request: " format "\n", ##__VA_ARGS__);	\
	MRC_QP_CAUSE_##cause;								\
})

static enum mrc_qp_cause mrc_sq_copy_inline(struct mrc_qp *qp, struct mrc_request *request,
					    const struct mrc_abi_send_wqe *shared, u32 length)
{
	if (length > qp->cap.max_inline_data)
		return mrc_sq_refuse(qp, LOCAL_LENGTH, "%u inline bytes are too many", length);
	memcpy(request->sge, shared->sge, length);
	return MRC_QP_CAUSE_NONE;
}

static enum mrc_qp_cause mrc_sq_copy_sges(struct mrc_qp *qp, struct mrc_request *request,
					  const struct mrc_abi_send_wqe *shared, u32 *length)
{
	u64 total = 0;

	if (request->num_sge > qp->cap.max_send_sge)
		return mrc_sq_refuse(qp, LOCAL_OPERATION, "%u SGEs are too many", request->num_sge);
	for (unsigned int i = 0; i < request->num_sge; i++)
		request->sge[i] = shared->sge[i];
	/* The compiler must not go back to the ring for what is checked below. */
	barrier();

	for (unsigned int i = 0; i < request->num_sge; i++)
		total += request->sge[i].length;
	if (total > MRC_MAX_MESSAGE_SIZE)
		return mrc_sq_refuse(qp, LOCAL_LENGTH, "%llu bytes are too many", total);
	*length = total;

	/* Checked now as well as for each packet, so that no part of a bad request is sent. */
	for (unsigned int i = 0; i < request->num_sge; i++) {
		const struct mrc_abi_sge *sge = &request->sge[i];
		struct mrc_span span;

		if (sge->length &&
		    !mrc_mr_access(&span, qp->ib.pd, sge->lkey, sge->addr, sge->length, 0))
			return mrc_sq_refuse(qp, LOCAL_PROTECTION,
					     "SGE %u has a bad lkey or range", i);
	}
	return MRC_QP_CAUSE_NONE;
}

static bool mrc_sq_is_send(u8 opcode)
{
	return opcode == MRC_ABI_SEND_SEND || opcode == MRC_ABI_SEND_SEND_IMM;
}

/* Passes the next entry to the requester, or sets the queue's error. Needs RCU. */
void mrc_sq_fetch(struct mrc_qp *qp)
{
	struct mrc_send_queue *sq = &qp->sq;
	const struct mrc_abi_send_wqe *shared =
		mrc_ring_entry(&sq->ring, sq->ring.index + sq->fetched - sq->completed);
	struct mrc_request *request = mrc_sq_request(sq, sq->fetched++);
	const struct mrc_abi_send_wqe wqe = *shared;
	struct mrc_message message;

	/* The compiler must not go back to the ring for what is checked below. */
	barrier();

	request->wr_id = wqe.wr_id;
	request->num_sge = wqe.num_sge;
	request->opcode = wqe.opcode;
	request->is_inline = wqe.flags & MRC_ABI_SEND_INLINE;
	message = (struct mrc_message){
		.remote_address = wqe.remote_addr,
		.rkey = wqe.rkey,
		.length = wqe.inline_length,
		.immediate = be32_to_cpu(wqe.imm_data),
		.is_send = mrc_sq_is_send(wqe.opcode),
		.has_immediate = wqe.opcode == MRC_ABI_SEND_WRITE_IMM ||
				 wqe.opcode == MRC_ABI_SEND_SEND_IMM,
		.solicited = wqe.flags & MRC_ABI_SEND_SOLICITED,
		.signaled = sq->signal_all || (wqe.flags & MRC_ABI_SEND_SIGNALED),
	};
	if (wqe.opcode > (qp->type->rc ? MRC_ABI_SEND_SEND_IMM : MRC_ABI_SEND_WRITE_IMM) ||
	    (wqe.flags & ~KNOWN_SEND_FLAGS))
		sq->error = mrc_sq_refuse(qp, LOCAL_OPERATION, "unknown opcode or flag");
	else if (!qp->attr.has_peer)
		sq->error = mrc_sq_refuse(qp, LOCAL_OPERATION, "the QP has no destination");
	else if (message.has_immediate && !qp->attr.settings.max_wimm)
		sq->error = mrc_sq_refuse(qp, LOCAL_OPERATION, "an immediate, but max_wimm is 0");
	else if (request->is_inline)
		sq->error = mrc_sq_copy_inline(qp, request, shared, message.length);
	else
		sq->error = mrc_sq_copy_sges(qp, request, shared, &message.length);

	if (!sq->error)
		mrc_requester_post(&qp->requester, &message);
}

static bool mrc_sq_gather(struct mrc_qp *qp, struct mrc_sge_range range, struct sk_buff *skb)
{
	struct mrc_abi_sge part;
	struct mrc_span span;

	while (mrc_sge_range_next(&range, &part)) {
		if (!mrc_mr_access(&span, qp->ib.pd, part.lkey, part.addr, part.length, 0))
			return false;
		mrc_span_copy_to_skb(span, skb, part.length);
	}
	return true;
}

/*
 * The payload is copied under the QP's lock, which completions also take. So
 * whatever the program writes after a completion cannot be in any packet.
 *
 * Returns false if the request's memory has been deregistered. Needs RCU.
 */
bool mrc_sq_build_data(struct mrc_qp *qp, const struct mrc_transmission *transmission,
		       struct sk_buff_head *batch)
{
	const struct mrc_request *request = mrc_sq_request(&qp->sq, transmission->message);
	const struct mrc_packet *packet = &transmission->packet;
	u32 offset = transmission->offset, length = packet->payload_length;
	struct sk_buff *skb;

	skb = mrc_transmit_begin(&qp->flow, transmission->ev, packet, 0);
	if (!skb)
		return true;

	if (request->is_inline) {
		skb_put_data(skb, (const u8 *)request->sge + offset, length);
	} else if (!mrc_sq_gather(qp, (struct mrc_sge_range){ request->sge, offset, length },
				  skb)) {
		kfree_skb_reason(skb, SKB_DROP_REASON_SKB_UCOPY_FAULT);
		return false;
	}
	mrc_transmit_end(batch, skb, packet);
	return true;
}

static bool mrc_sq_push_cqe(struct mrc_qp *qp, u64 wr_id, u8 opcode, u32 length,
			    enum ib_wc_status status)
{
	return mrc_cq_push(to_mrc_cq(qp->ib.send_cq), &(struct mrc_abi_cqe){
		.wr_id = wr_id,
		.byte_len = length,
		.qp_num = qp->ib.qp_num,
		.status = status,
		.opcode = mrc_sq_is_send(opcode) ? IB_WC_SEND : IB_WC_RDMA_WRITE,
	}, false);
}

/* Completes the work requests before @end with success. False if the CQ overran. */
bool mrc_sq_complete(struct mrc_qp *qp, u32 end)
{
	struct mrc_send_queue *sq = &qp->sq;
	u32 number = sq->completed;

	if (number == end)
		return true;

	mrc_ring_consume(&sq->ring, end - number);
	sq->completed = end;
	for (; number != end; number++) {
		const struct mrc_message *message = mrc_requester_message(&qp->requester, number);
		const struct mrc_request *request = mrc_sq_request(sq, number);

		sq->last_signaled = message->signaled;
		if (message->signaled && !mrc_sq_push_cqe(qp, request->wr_id, request->opcode,
							  message->length, IB_WC_SUCCESS))
			return false;
	}
	return true;
}

/*
 * Empties the queue with error completions, signalled or not. Programs stop at
 * the first, so that one gets @status even if a later request was at fault.
 */
void mrc_sq_flush(struct mrc_qp *qp, enum ib_wc_status status)
{
	struct mrc_send_queue *sq = &qp->sq;

	for (; sq->completed != sq->fetched; sq->completed++) {
		const struct mrc_request *request = mrc_sq_request(sq, sq->completed);

		mrc_ring_consume(&sq->ring, 1);
		mrc_sq_push_cqe(qp, request->wr_id, request->opcode, 0, status);
		status = IB_WC_WR_FLUSH_ERR;
	}

	mrc_ring_request_doorbell(&sq->ring);
	for (u32 left = mrc_ring_posted(&sq->ring); left; left--) {
		const struct mrc_abi_send_wqe *wqe = mrc_ring_entry(&sq->ring, sq->ring.index);
		u64 wr_id = READ_ONCE(wqe->wr_id);
		u8 opcode = READ_ONCE(wqe->opcode);

		mrc_ring_consume(&sq->ring, 1);
		mrc_sq_push_cqe(qp, wr_id, opcode, 0, IB_WC_WR_FLUSH_ERR);
	}
}
