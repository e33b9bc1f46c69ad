// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Taking completions from a CQ, with ibv_poll_cq() or ibv_start_poll(). */
#include "poll_cq.h"

#include "cq.h"
#include "device.h"
#include "fail.h"

/* A thread is only spinning once this many of its polls found help wanted, and no completion. */
#define SPINNING_POLLS 16

static _Thread_local unsigned int empty_polls;

static struct mrc_base_cq *ex_to_base_cq(struct ibv_cq_ex *ibcq)
{
	return container_of(ibcq, struct mrc_base_cq, verbs.cq_ex);
}

/* Returns 0 if the CQ has a completion, ENOENT if it is empty, or EIO if it is empty and dead. */
static int poll_status(const struct mrc_ring *ring)
{
	/* Read the flag first, so that completions queued before it was set are seen. */
	bool dead = mrc_ring_dead(ring);

	if (mrc_ring_consumer(ring) != mrc_ring_producer(ring))
		return 0;
	return dead ? EIO : ENOENT;
}

/* After an empty poll. If the driver is short of CPU time, a spinning thread lends it some. */
static void lend_if_spinning(struct ibv_cq *ibcq)
{
	uint32_t *wanted = &to_verbs_context(ibcq->context)->lending->wanted;
	struct ibv_wc unused;

	if (!__atomic_load_n(wanted, __ATOMIC_RELAXED))
		return;
	if (empty_polls < SPINNING_POLLS)
		empty_polls++;
	else if (__atomic_exchange_n(wanted, 0, __ATOMIC_RELAXED))
		(void)ibv_cmd_poll_cq(ibcq, 1, &unused);
}

int mrc_take_completions(struct ibv_cq *ibcq, int max, struct ibv_wc *wc)
{
	struct mrc_ring *ring = &to_base_cq(ibcq)->ring;
	uint32_t consumer, producer;
	int count, err;

	/* Spinning on an empty CQ takes no lock and writes nothing. */
	if (mrc_ring_is_idle(ring))
		return 0;

	empty_polls = 0;
	pthread_spin_lock(&ring->lock);
	err = poll_status(ring);
	consumer = mrc_ring_consumer(ring);
	producer = mrc_ring_producer(ring);
	for (count = 0; count < max && consumer != producer; count++) {
		const struct mrc_abi_cqe *cqe = mrc_ring_entry(ring, consumer++);

		wc[count] = (struct ibv_wc){
			.wr_id = cqe->wr_id,
			.status = cqe->status,
			.opcode = cqe->opcode,
			.byte_len = cqe->byte_len,
			.imm_data = cqe->imm_data,
			.qp_num = cqe->qp_num,
			.src_qp = cqe->src_qp,
			.wc_flags = cqe->wc_flags,
			.sl = cqe->sl,
			.vendor_err = cqe->vendor_err,
		};
	}
	mrc_ring_consume(ring, consumer);
	pthread_spin_unlock(&ring->lock);
	return err == EIO ? fail_minus_one(err) : count;
}

int mrc_verbs_poll_cq(struct ibv_cq *ibcq, int max, struct ibv_wc *wc)
{
	int count = mrc_take_completions(ibcq, max, wc);

	if (!count)
		lend_if_spinning(ibcq);
	return count;
}

/* Copies the entry and frees it at once: the caller may post work that needs the room. */
static int next_poll(struct ibv_cq_ex *ibcq)
{
	struct mrc_base_cq *cq = ex_to_base_cq(ibcq);
	uint32_t consumer = mrc_ring_consumer(&cq->ring);
	int err = poll_status(&cq->ring);

	if (err)
		return err;

	cq->current = *(struct mrc_abi_cqe *)mrc_ring_entry(&cq->ring, consumer);
	mrc_ring_consume(&cq->ring, consumer + 1);
	ibcq->wr_id = cq->current.wr_id;
	ibcq->status = cq->current.status;
	return 0;
}

static void end_poll(struct ibv_cq_ex *ibcq)
{
	pthread_spin_unlock(&ex_to_base_cq(ibcq)->ring.lock);
}

static int start_poll(struct ibv_cq_ex *ibcq, struct ibv_poll_cq_attr *attr)
{
	struct mrc_base_cq *cq = ex_to_base_cq(ibcq);
	int err;

	if (attr && attr->comp_mask)
		return EINVAL;
	if (mrc_ring_is_idle(&cq->ring)) {
		lend_if_spinning(&cq->verbs.cq);
		return ENOENT;
	}

	empty_polls = 0;
	pthread_spin_lock(&cq->ring.lock);
	err = next_poll(ibcq);
	if (err)
		end_poll(ibcq);
	return err;
}

static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *ibcq)
{
	return ex_to_base_cq(ibcq)->current.opcode;
}

static uint32_t read_byte_len(struct ibv_cq_ex *ibcq)
{
	return ex_to_base_cq(ibcq)->current.byte_len;
}

static __be32 read_imm_data(struct ibv_cq_ex *ibcq)
{
	return ex_to_base_cq(ibcq)->current.imm_data;
}

static uint32_t read_qp_num(struct ibv_cq_ex *ibcq)
{
	return ex_to_base_cq(ibcq)->current.qp_num;
}

static uint32_t read_src_qp(struct ibv_cq_ex *ibcq)
{
	return ex_to_base_cq(ibcq)->current.src_qp;
}

static unsigned int read_wc_flags(struct ibv_cq_ex *ibcq)
{
	return ex_to_base_cq(ibcq)->current.wc_flags;
}

static uint8_t read_sl(struct ibv_cq_ex *ibcq)
{
	return ex_to_base_cq(ibcq)->current.sl;
}

static uint32_t read_vendor_err(struct ibv_cq_ex *ibcq)
{
	return ex_to_base_cq(ibcq)->current.vendor_err;
}

/* For fields that only InfiniBand links have. */
static uint32_t read_zero32(struct ibv_cq_ex *ibcq)
{
	(void)ibcq;
	return 0;
}

static uint8_t read_zero8(struct ibv_cq_ex *ibcq)
{
	(void)ibcq;
	return 0;
}

void mrc_set_poll_ops(struct ibv_cq_ex *ibcq)
{
	ibcq->start_poll = start_poll;
	ibcq->next_poll = next_poll;
	ibcq->end_poll = end_poll;
	ibcq->read_opcode = read_opcode;
	ibcq->read_vendor_err = read_vendor_err;
	ibcq->read_byte_len = read_byte_len;
	ibcq->read_imm_data = read_imm_data;
	ibcq->read_qp_num = read_qp_num;
	ibcq->read_src_qp = read_src_qp;
	ibcq->read_wc_flags = read_wc_flags;
	ibcq->read_slid = read_zero32;
	ibcq->read_sl = read_sl;
	ibcq->read_dlid_path_bits = read_zero8;
}
