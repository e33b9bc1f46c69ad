// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The send queue. Each entry is copied out of the mapped ring once and checked;
 * everything after that uses the copy. All but setup runs under the QP's lock.
 */
#include "mem/cq.h"
#include "mem/sge.h"
#include "qp.h"

#define KNOWN_SEND_FLAGS	(MRC_ABI_SEND_SIGNALED | MRC_ABI_SEND_SOLICITED | \
				 MRC_ABI_SEND_INLINE | MRC_ABI_SEND_FENCE)
#define ENTRY_ALIGNMENT		64
#define SGE_SIZE		sizeof(struct mrc_abi_sge)

static const struct {
	u8 kind;		/* enum mrc_message_kind */
	bool has_immediate;
	u8 completion;		/* enum ib_wc_opcode */
} mrc_send_opcodes[] = {
	[MRC_ABI_SEND_WRITE] = { MRC_WRITE, false, IB_WC_RDMA_WRITE },
	[MRC_ABI_SEND_WRITE_IMM] = { MRC_WRITE, true, IB_WC_RDMA_WRITE },
	[MRC_ABI_SEND_SEND] = { MRC_SEND, false, IB_WC_SEND },
	[MRC_ABI_SEND_SEND_IMM] = { MRC_SEND, true, IB_WC_SEND },
	[MRC_ABI_SEND_READ] = { MRC_READ, false, IB_WC_RDMA_READ },
	[MRC_ABI_SEND_COMPARE_SWAP] = { MRC_COMPARE_SWAP, false, IB_WC_COMP_SWAP },
	[MRC_ABI_SEND_FETCH_ADD] = { MRC_FETCH_ADD, false, IB_WC_FETCH_ADD },
	[MRC_ABI_SEND_SEND_INV] = { MRC_SEND, false, IB_WC_SEND },
	[MRC_ABI_SEND_REG_MR] = { .completion = IB_WC_REG_MR },
	[MRC_ABI_SEND_LOCAL_INV] = { .completion = IB_WC_LOCAL_INV },
};

/* An index into mrc_send_opcodes[], whatever user space has written. */
static u8 mrc_sq_opcode_index(u8 opcode)
{
	return opcode < ARRAY_SIZE(mrc_send_opcodes) ? opcode : MRC_ABI_SEND_WRITE;
}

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
	sq->messages = kvcalloc(qp->type->datagram ? 0 : sq->ring.entries, sizeof(*sq->messages),
				gfp);
	if (qp->is_kernel && qp->type->rc) {
		sq->request_of = kvcalloc(sq->ring.entries, sizeof(*sq->request_of), gfp);
		if (!sq->request_of)
			return -ENOMEM;
	}
	return sq->requests && sq->messages ? 0 : -ENOMEM;
}

/* Accepts a queue that is all zero or half set up. */
void mrc_sq_destroy(struct mrc_send_queue *sq)
{
	kvfree(sq->request_of);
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
	sq->keys_in_use_until = 0;
	sq->last_signaled = false;
	sq->error = MRC_QP_CAUSE_NONE;
}

static const struct mrc_abi_send_wqe *mrc_sq_next_entry(const struct mrc_send_queue *sq)
{
	return mrc_ring_entry(&sq->ring, sq->ring.index + sq->fetched - sq->completed);
}

/* An invalidation waits for earlier requests that may need the key, or with a fence for all. */
static bool mrc_sq_must_wait(const struct mrc_send_queue *sq)
{
	const struct mrc_abi_send_wqe *next = mrc_sq_next_entry(sq);

	if (next->opcode != MRC_ABI_SEND_LOCAL_INV)
		return false;
	return next->flags & MRC_ABI_SEND_FENCE ?
	       sq->completed != sq->fetched :
	       mrc_seq_within(sq->keys_in_use_until, sq->completed, sq->fetched);
}

bool mrc_sq_can_fetch(const struct mrc_send_queue *sq)
{
	return !sq->error && mrc_ring_posted(&sq->ring) > sq->fetched - sq->completed &&
	       !(sq->request_of && mrc_sq_must_wait(sq));
}

static enum mrc_qp_cause mrc_sq_change_key(struct mrc_qp *qp, const struct mrc_abi_send_wqe *wqe)
{
	if (wqe->opcode == MRC_ABI_SEND_LOCAL_INV ?
	    mrc_mr_invalidate(qp->ib.pd, wqe->rkey, false) :
	    mrc_mr_register(qp->ib.pd, wqe->rkey, wqe->remote_addr,
			    wqe->operands.registration.length, wqe->operands.registration.access))
		return MRC_QP_CAUSE_NONE;
	return mrc_sq_refuse(qp, LOCAL_PROTECTION, "key %#x cannot be registered or invalidated",
			     wqe->rkey);
}

static enum mrc_qp_cause mrc_sq_copy_inline(struct mrc_qp *qp, struct mrc_request *request,
					    const struct mrc_abi_send_wqe *shared,
					    const struct mrc_message *message)
{
	if (mrc_message_is_rd_atomic(message))
		return mrc_sq_refuse(qp, LOCAL_OPERATION, "a Read or an atomic cannot be inline");
	if (message->length > qp->cap.max_inline_data)
		return mrc_sq_refuse(qp, LOCAL_LENGTH, "%u inline bytes are too many",
				     message->length);
	memcpy(request->sge, shared->sge, message->length);
	return MRC_QP_CAUSE_NONE;
}

static enum mrc_qp_cause mrc_sq_copy_sges(struct mrc_qp *qp, struct mrc_request *request,
					  const struct mrc_abi_send_wqe *shared, u16 count,
					  struct mrc_message *message)
{
	int access = mrc_message_is_rd_atomic(message) ? IB_ACCESS_LOCAL_WRITE : 0;
	u64 total = 0;

	if (count > qp->cap.max_send_sge)
		return mrc_sq_refuse(qp, LOCAL_OPERATION, "%u SGEs are too many", count);
	for (unsigned int i = 0; i < count; i++)
		request->sge[i] = shared->sge[i];
	/* The compiler must not go back to the ring for what is checked below. */
	barrier();

	for (unsigned int i = 0; i < count; i++)
		total += request->sge[i].length;
	if (total > MRC_MAX_MESSAGE_SIZE)
		return mrc_sq_refuse(qp, LOCAL_LENGTH, "%llu bytes are too many", total);
	if (message->kind == MRC_COMPARE_SWAP || message->kind == MRC_FETCH_ADD) {
		if (total < MRC_ATOMIC_SIZE)
			return mrc_sq_refuse(qp, LOCAL_LENGTH, "an atomic's result needs 8 bytes");
		total = MRC_ATOMIC_SIZE;
	}
	message->length = total;

	/* Checked now as well as for each packet, so that no part of a bad request is sent. */
	for (unsigned int i = 0; i < count; i++) {
		const struct mrc_abi_sge *sge = &request->sge[i];
		struct mrc_span span;

		if (!sge->length)
			continue;
		if (!mrc_mr_access(&span, qp->ib.pd, sge->lkey, sge->addr, sge->length, access))
			return mrc_sq_refuse(qp, LOCAL_PROTECTION,
					     "SGE %u has a bad lkey, range or right", i);
		if (span.mr->type == MRC_MR_FAST)
			qp->sq.keys_in_use_until = qp->sq.fetched;
	}
	return MRC_QP_CAUSE_NONE;
}

/*
 * Takes the next entry, and returns whether that gives a message. If the entry is bad, the
 * queue's error is set. One that changes a key is carried out here. Needs RCU.
 */
bool mrc_sq_fetch(struct mrc_qp *qp, struct mrc_message *message)
{
	struct mrc_send_queue *sq = &qp->sq;
	const struct mrc_abi_send_wqe *shared = mrc_sq_next_entry(sq);
	struct mrc_request *request = mrc_sq_request(sq, sq->fetched++);
	const struct mrc_abi_send_wqe wqe = *shared;
	u8 opcode;

	/* The compiler must not go back to the ring for what is checked below. */
	barrier();

	opcode = mrc_sq_opcode_index(wqe.opcode);
	*message = (struct mrc_message){
		.remote_address = wqe.remote_addr,
		.rkey = wqe.rkey,
		.length = wqe.inline_length,
		.immediate = be32_to_cpu(wqe.imm_data),
		.kind = mrc_send_opcodes[opcode].kind,
		.has_immediate = mrc_send_opcodes[opcode].has_immediate,
		.solicited = wqe.flags & MRC_ABI_SEND_SOLICITED,
		.signaled = sq->signal_all || (wqe.flags & MRC_ABI_SEND_SIGNALED),
		.fence = wqe.flags & MRC_ABI_SEND_FENCE,
	};
	if (opcode == MRC_ABI_SEND_SEND_INV) {
		message->invalidates = true;
		message->rkey = (__force u32)wqe.imm_data;
	}
	request->wr_id = wqe.wr_id;
	request->operands = wqe.operands;
	request->opcode = opcode;
	request->is_inline = wqe.flags & MRC_ABI_SEND_INLINE;
	request->signaled = message->signaled;

	if (opcode != wqe.opcode || !(qp->type->opcodes & BIT(opcode)) ||
	    (mrc_sq_opcode_is_local(opcode) && !qp->is_kernel) || (wqe.flags & ~KNOWN_SEND_FLAGS))
		sq->error = mrc_sq_refuse(qp, LOCAL_OPERATION, "unknown opcode or flag");
	else if (mrc_sq_opcode_is_local(opcode))
		sq->error = mrc_sq_change_key(qp, &wqe);
	else if (!qp->attr.has_peer && !qp->type->datagram)
		sq->error = mrc_sq_refuse(qp, LOCAL_OPERATION, "the QP has no destination");
	else if (message->has_immediate && !qp->attr.settings.max_wimm)
		sq->error = mrc_sq_refuse(qp, LOCAL_OPERATION, "an immediate, but max_wimm is 0");
	else if (request->is_inline)
		sq->error = mrc_sq_copy_inline(qp, request, shared, message);
	else
		sq->error = mrc_sq_copy_sges(qp, request, shared, wqe.num_sge, message);
	request->length = message->length;
	return !sq->error && !mrc_sq_opcode_is_local(opcode);
}

/*
 * Builds a packet or a run of a request. Returns false if its memory has been
 * deregistered; then neither the last of @skbs nor @copies may be used. Needs RCU.
 */
bool mrc_sq_build_data(struct mrc_qp *qp, struct mrc_flow *flow, struct mrc_transmission *run,
		       struct sk_buff_head *skbs, struct mrc_copies *copies)
{
	const struct mrc_request *request = mrc_sq_request_of(&qp->sq, run->message);
	u16 length = run->packet.payload_length;
	struct mrc_room room;

	if (mrc_op_is_atomic(run->packet.opcode)) {
		run->packet.write.swap_add = request->operands.atomic.swap_add;
		run->packet.write.compare = request->operands.atomic.compare;
	}
	do {
		struct mrc_sge_range range = { request->sge, run->offset };

		room = mrc_transmit_reserve(skbs, flow, run);
		range.length = room.count * length;
		if (!room.payload)
			continue;
		/* Inline data is too short to have a Middle packet, so it is never a run. */
		BUILD_BUG_ON(MRC_MAX_INLINE > 2 * MRC_LEAST_MTU);
		if (request->is_inline)
			memcpy(room.payload, (const u8 *)request->sge + range.offset, length);
		else if (!mrc_sges_gather(range, qp->ib.pd, mrc_sink_of(room, length), copies))
			return false;
	} while (mrc_transmission_advance(run, room.count));
	return true;
}

static bool mrc_sq_push_cqe(struct mrc_qp *qp, u64 wr_id, u8 opcode, u32 length,
			    enum ib_wc_status status)
{
	return mrc_cq_push(to_mrc_cq(qp->ib.send_cq), &(struct ib_wc){
		.wr_id = wr_id,
		.byte_len = length,
		.qp = &qp->ib,
		.status = status,
		.vendor_err = status && status != IB_WC_WR_FLUSH_ERR ? qp->error : 0,
		.opcode = mrc_send_opcodes[opcode].completion,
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
		const struct mrc_request *request = mrc_sq_request(sq, number);

		sq->last_signaled = request->signaled;
		if (request->signaled && !mrc_sq_push_cqe(qp, request->wr_id, request->opcode,
							  request->length, IB_WC_SUCCESS))
			return false;
	}
	return true;
}

/* Completes the oldest fetched request with an error, signalled or not. False if the CQ overran. */
bool mrc_sq_fail_oldest(struct mrc_qp *qp, enum ib_wc_status status)
{
	const struct mrc_request *request = mrc_sq_request(&qp->sq, qp->sq.completed++);

	mrc_ring_consume(&qp->sq.ring, 1);
	return mrc_sq_push_cqe(qp, request->wr_id, request->opcode, 0, status);
}

/*
 * Empties the queue with error completions, signalled or not. Programs stop at
 * the first, so that one gets @status even if a later request was at fault.
 */
void mrc_sq_flush(struct mrc_qp *qp, enum ib_wc_status status)
{
	struct mrc_send_queue *sq = &qp->sq;

	while (sq->completed != sq->fetched) {
		mrc_sq_fail_oldest(qp, status);
		status = IB_WC_WR_FLUSH_ERR;
	}

	mrc_ring_request_doorbell(&sq->ring);
	for (u32 left = mrc_ring_posted(&sq->ring); left; left--) {
		const struct mrc_abi_send_wqe *wqe = mrc_ring_entry(&sq->ring, sq->ring.index);
		u64 wr_id = READ_ONCE(wqe->wr_id);
		u8 opcode = mrc_sq_opcode_index(READ_ONCE(wqe->opcode));

		mrc_ring_consume(&sq->ring, 1);
		mrc_sq_push_cqe(qp, wr_id, opcode, 0, IB_WC_WR_FLUSH_ERR);
	}
}
