// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Posting to the send queue, as lists and through ibv_wr_*().
 *
 * A chain is written to the ring, published with one store, and followed by at
 * most one doorbell. The kernel sends from inside that system call, so it is
 * made after the lock is dropped. The kernel checks keys and lengths.
 */
#include "post.h"

#include "ah.h"
#include "fail.h"
#include "qp.h"

#define KNOWN_SEND_FLAGS (IBV_SEND_FENCE | IBV_SEND_SIGNALED | IBV_SEND_SOLICITED | IBV_SEND_INLINE)

/* libibverbs sends this by ioctl(), which works in a forked child; write() would not. */
static int ring_send_doorbell(struct mrc_base_qp *qp)
{
	struct ibv_send_wr *unused;

	return ibv_cmd_post_send(&qp->verbs.qp, NULL, &unused);
}

static inline int check_can_send(struct mrc_base_qp *qp)
{
	enum ibv_qp_state state = qp->state;

	if (unlikely(mrc_ring_dead(&qp->sq)))
		return EIO;
	if (likely(state == IBV_QPS_RTS && !qp->no_destination))
		return 0;
	return state == IBV_QPS_ERR || mrc_base_qp_in_error(qp) ? 0 : EINVAL;
}

/* Returns -1 if the QP cannot do it. */
static inline int abi_opcode(const struct mrc_base_qp *qp, enum ibv_wr_opcode opcode)
{
	enum ibv_qp_type type = qp->verbs.qp.qp_type;

	switch (opcode) {
	case IBV_WR_RDMA_WRITE:
		return type != IBV_QPT_UD ? MRC_ABI_SEND_WRITE : -1;
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		return type != IBV_QPT_UD && !qp->no_immediates ? MRC_ABI_SEND_WRITE_IMM : -1;
	case IBV_WR_SEND:
		return type != IBV_QPT_DRIVER ? MRC_ABI_SEND_SEND : -1;
	case IBV_WR_SEND_WITH_IMM:
		return type != IBV_QPT_DRIVER ? MRC_ABI_SEND_SEND_IMM : -1;
	case IBV_WR_SEND_WITH_INV:
		return type == IBV_QPT_RC ? MRC_ABI_SEND_SEND_INV : -1;
	case IBV_WR_RDMA_READ:
		return type == IBV_QPT_RC ? MRC_ABI_SEND_READ : -1;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		return type == IBV_QPT_RC ? MRC_ABI_SEND_COMPARE_SWAP : -1;
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		return type == IBV_QPT_RC ? MRC_ABI_SEND_FETCH_ADD : -1;
	default:
		return -1;
	}
}

/* Starts entry @index of the send queue, with no data yet. */
static inline int start_wqe(struct mrc_base_qp *qp, uint32_t index, enum ibv_wr_opcode opcode,
			    unsigned int flags, struct mrc_abi_send_wqe **started)
{
	int operation = abi_opcode(qp, opcode);
	struct mrc_abi_send_wqe *wqe;

	if (unlikely(operation < 0 || flags & ~KNOWN_SEND_FLAGS))
		return EINVAL;
	if (unlikely(!mrc_ring_has_room(&qp->sq, index)))
		return ENOMEM;

	wqe = mrc_ring_entry(&qp->sq, index);
	wqe->opcode = operation;
	wqe->flags = (flags & IBV_SEND_SIGNALED ? MRC_ABI_SEND_SIGNALED : 0) |
		     (flags & IBV_SEND_SOLICITED ? MRC_ABI_SEND_SOLICITED : 0) |
		     (flags & IBV_SEND_FENCE ? MRC_ABI_SEND_FENCE : 0);
	wqe->num_sge = 0;
	wqe->inline_length = 0;
	wqe->operands.datagram.ah = 0;
	*started = wqe;
	return 0;
}

static inline int set_sges(const struct mrc_base_qp *qp, struct mrc_abi_send_wqe *wqe,
			   const struct ibv_sge *list, size_t count)
{
	if (unlikely(count > qp->cap.max_send_sge))
		return EINVAL;

	mrc_copy_sges(wqe->sge, list, count);
	wqe->num_sge = count;
	return 0;
}

static inline int append_inline(const struct mrc_base_qp *qp, struct mrc_abi_send_wqe *wqe,
				const void *data, size_t length)
{
	if (unlikely(length > qp->cap.max_inline_data - wqe->inline_length ||
		     wqe->opcode >= MRC_ABI_SEND_READ))
		return EINVAL;

	if (length)
		memcpy((char *)wqe->sge + wqe->inline_length, data, length);
	wqe->inline_length += length;
	wqe->flags |= MRC_ABI_SEND_INLINE;
	return 0;
}

static int inline_sges(const struct mrc_base_qp *qp, struct mrc_abi_send_wqe *wqe,
		       const struct ibv_sge *list, size_t count)
{
	int err = count > qp->cap.max_send_sge ? EINVAL : 0;

	for (size_t i = 0; i < count && !err; i++)
		err = append_inline(qp, wqe, (void *)(uintptr_t)list[i].addr, list[i].length);
	return err;
}

static inline int set_datagram(const struct mrc_base_qp *qp, struct mrc_abi_send_wqe *wqe,
			       struct ibv_ah *ah, uint32_t qpn, uint32_t qkey)
{
	if (unlikely(!ah || ah->pd != qp->verbs.qp.pd || qp->verbs.qp.qp_type != IBV_QPT_UD))
		return EINVAL;

	wqe->operands.datagram.ah = to_mrc_ah(ah)->id;
	wqe->operands.datagram.qpn = qpn;
	wqe->operands.datagram.qkey = qkey;
	return 0;
}

static inline void set_atomic(struct mrc_abi_send_wqe *wqe, uint64_t compare_add, uint64_t swap)
{
	bool adds = wqe->opcode == MRC_ABI_SEND_FETCH_ADD;

	wqe->operands.atomic.swap_add = adds ? compare_add : swap;
	wqe->operands.atomic.compare = adds ? 0 : compare_add;
}

static inline int write_send_wr(struct mrc_base_qp *qp, uint32_t index,
				const struct ibv_send_wr *wr)
{
	struct mrc_abi_send_wqe *wqe;
	int err;

	err = start_wqe(qp, index, wr->opcode, wr->send_flags, &wqe);
	if (unlikely(err))
		return err;

	wqe->wr_id = wr->wr_id;
	wqe->remote_addr = wr->wr.rdma.remote_addr;
	wqe->rkey = wr->wr.rdma.rkey;
	wqe->imm_data = wr->imm_data;
	if (wqe->opcode >= MRC_ABI_SEND_COMPARE_SWAP) {
		wqe->remote_addr = wr->wr.atomic.remote_addr;
		wqe->rkey = wr->wr.atomic.rkey;
		set_atomic(wqe, wr->wr.atomic.compare_add, wr->wr.atomic.swap);
	} else if (qp->verbs.qp.qp_type == IBV_QPT_UD) {
		err = set_datagram(qp, wqe, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
				   wr->wr.ud.remote_qkey);
		if (unlikely(err))
			return err;
	}
	if (wr->send_flags & IBV_SEND_INLINE)
		return inline_sges(qp, wqe, wr->sg_list, wr->num_sge);
	return set_sges(qp, wqe, wr->sg_list, wr->num_sge);
}

int mrc_verbs_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	struct mrc_base_qp *qp = to_base_qp(ibqp);
	struct ibv_send_wr *first = wr;
	int err = check_can_send(qp);
	uint32_t producer;

	pthread_spin_lock(&qp->sq.lock);
	producer = mrc_ring_producer(&qp->sq);
	while (wr && !err) {
		err = write_send_wr(qp, producer, wr);
		if (likely(!err)) {
			producer++;
			wr = wr->next;
		}
	}

	/* A doorbell fails when the device is gone: nothing will be sent. */
	if (mrc_ring_publish_and_unlock(&qp->sq, producer) && ring_send_doorbell(qp)) {
		err = EIO;
		wr = first;
	}
	if (likely(!err))
		return 0;

	*bad_wr = wr;
	return fail_errno(err);
}

static void wr_start(struct ibv_qp_ex *ibqp)
{
	struct mrc_base_qp *qp = to_base_qp(&ibqp->qp_base);
	int err = check_can_send(qp);

	pthread_spin_lock(&qp->sq.lock);
	qp->batch = (struct mrc_send_batch){
		.producer = mrc_ring_producer(&qp->sq),
		.err = err,
	};
}

static void wr_abort(struct ibv_qp_ex *ibqp)
{
	pthread_spin_unlock(&to_base_qp(&ibqp->qp_base)->sq.lock);
}

/* Unlike a list, a batch is posted whole or not at all. */
static int wr_complete(struct ibv_qp_ex *ibqp)
{
	struct mrc_base_qp *qp = to_base_qp(&ibqp->qp_base);
	int err = qp->batch.err;

	if (unlikely(err)) {
		wr_abort(ibqp);
		return fail_errno(err);
	}
	if (mrc_ring_publish_and_unlock(&qp->sq, qp->batch.producer) && ring_send_doorbell(qp))
		return fail_errno(EIO);
	return 0;
}

static inline void add_to_batch(struct ibv_qp_ex *ibqp, enum ibv_wr_opcode opcode, uint32_t rkey,
				uint64_t remote_addr, __be32 imm_data)
{
	struct mrc_base_qp *qp = to_base_qp(&ibqp->qp_base);
	struct mrc_send_batch *batch = &qp->batch;

	if (likely(!batch->err))
		batch->err = start_wqe(qp, batch->producer++, opcode, ibqp->wr_flags, &batch->wqe);
	if (unlikely(batch->err))
		return;

	batch->has_data = false;
	batch->wqe->wr_id = ibqp->wr_id;
	batch->wqe->remote_addr = remote_addr;
	batch->wqe->rkey = rkey;
	batch->wqe->imm_data = imm_data;
}

static void wr_rdma_write(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t remote_addr)
{
	add_to_batch(ibqp, IBV_WR_RDMA_WRITE, rkey, remote_addr, 0);
}

static void wr_rdma_write_imm(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t remote_addr,
			      __be32 imm_data)
{
	add_to_batch(ibqp, IBV_WR_RDMA_WRITE_WITH_IMM, rkey, remote_addr, imm_data);
}

static void wr_send(struct ibv_qp_ex *ibqp)
{
	add_to_batch(ibqp, IBV_WR_SEND, 0, 0, 0);
}

static void wr_send_imm(struct ibv_qp_ex *ibqp, __be32 imm_data)
{
	add_to_batch(ibqp, IBV_WR_SEND_WITH_IMM, 0, 0, imm_data);
}

static void wr_send_inv(struct ibv_qp_ex *ibqp, uint32_t invalidate_rkey)
{
	add_to_batch(ibqp, IBV_WR_SEND_WITH_INV, 0, 0, (__be32)invalidate_rkey);
}

static void wr_rdma_read(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t remote_addr)
{
	add_to_batch(ibqp, IBV_WR_RDMA_READ, rkey, remote_addr, 0);
}

/* Returns NULL if the batch has failed, as it does if it has no request yet. */
static inline struct mrc_abi_send_wqe *latest_wqe(struct mrc_send_batch *batch)
{
	if (unlikely(!batch->wqe && !batch->err))
		batch->err = EINVAL;
	return batch->err ? NULL : batch->wqe;
}

static void add_atomic(struct ibv_qp_ex *ibqp, enum ibv_wr_opcode opcode, uint32_t rkey,
		       uint64_t remote_addr, uint64_t compare_add, uint64_t swap)
{
	struct mrc_abi_send_wqe *wqe;

	add_to_batch(ibqp, opcode, rkey, remote_addr, 0);
	wqe = latest_wqe(&to_base_qp(&ibqp->qp_base)->batch);
	if (likely(wqe))
		set_atomic(wqe, compare_add, swap);
}

static void wr_atomic_cmp_swp(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t remote_addr,
			      uint64_t compare, uint64_t swap)
{
	add_atomic(ibqp, IBV_WR_ATOMIC_CMP_AND_SWP, rkey, remote_addr, compare, swap);
}

static void wr_atomic_fetch_add(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t remote_addr,
				uint64_t add)
{
	add_atomic(ibqp, IBV_WR_ATOMIC_FETCH_AND_ADD, rkey, remote_addr, add, 0);
}

static void wr_set_ud_addr(struct ibv_qp_ex *ibqp, struct ibv_ah *ah, uint32_t qpn, uint32_t qkey)
{
	struct mrc_base_qp *qp = to_base_qp(&ibqp->qp_base);
	struct mrc_abi_send_wqe *wqe = latest_wqe(&qp->batch);

	if (likely(wqe))
		qp->batch.err = set_datagram(qp, wqe, ah, qpn, qkey);
}

/* Returns the request that needs its data, once. Returns NULL if the batch has failed. */
static inline struct mrc_abi_send_wqe *take_wqe(struct mrc_send_batch *batch)
{
	if (unlikely(batch->has_data && !batch->err))
		batch->err = EINVAL;
	batch->has_data = true;
	return latest_wqe(batch);
}

static void wr_set_sge_list(struct ibv_qp_ex *ibqp, size_t count, const struct ibv_sge *list)
{
	struct mrc_base_qp *qp = to_base_qp(&ibqp->qp_base);
	struct mrc_abi_send_wqe *wqe = take_wqe(&qp->batch);

	if (likely(wqe))
		qp->batch.err = set_sges(qp, wqe, list, count);
}

static void wr_set_sge(struct ibv_qp_ex *ibqp, uint32_t lkey, uint64_t addr, uint32_t length)
{
	struct ibv_sge sge = { .addr = addr, .length = length, .lkey = lkey };

	wr_set_sge_list(ibqp, 1, &sge);
}

static void wr_set_inline_data_list(struct ibv_qp_ex *ibqp, size_t count,
				    const struct ibv_data_buf *list)
{
	struct mrc_base_qp *qp = to_base_qp(&ibqp->qp_base);
	struct mrc_abi_send_wqe *wqe = take_wqe(&qp->batch);

	for (size_t i = 0; wqe && i < count && !qp->batch.err; i++)
		qp->batch.err = append_inline(qp, wqe, list[i].addr, list[i].length);
}

static void wr_set_inline_data(struct ibv_qp_ex *ibqp, void *addr, size_t length)
{
	struct ibv_data_buf buf = { .addr = addr, .length = length };

	wr_set_inline_data_list(ibqp, 1, &buf);
}

void mrc_set_wr_ops(struct ibv_qp_ex *ibqp)
{
	ibqp->wr_start = wr_start;
	ibqp->wr_abort = wr_abort;
	ibqp->wr_complete = wr_complete;
	ibqp->wr_rdma_write = wr_rdma_write;
	ibqp->wr_rdma_write_imm = wr_rdma_write_imm;
	ibqp->wr_send = wr_send;
	ibqp->wr_send_imm = wr_send_imm;
	ibqp->wr_send_inv = wr_send_inv;
	ibqp->wr_rdma_read = wr_rdma_read;
	ibqp->wr_atomic_cmp_swp = wr_atomic_cmp_swp;
	ibqp->wr_atomic_fetch_add = wr_atomic_fetch_add;
	ibqp->wr_set_ud_addr = wr_set_ud_addr;
	ibqp->wr_set_sge = wr_set_sge;
	ibqp->wr_set_sge_list = wr_set_sge_list;
	ibqp->wr_set_inline_data = wr_set_inline_data;
	ibqp->wr_set_inline_data_list = wr_set_inline_data_list;
}
