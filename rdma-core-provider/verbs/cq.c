// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion queues, with both ways of polling them. */
#include "cq.h"

#include <stdlib.h>
#include <sys/param.h>

#include <rdma/ib_user_ioctl_cmds.h>

#include "fail.h"

static struct mrc_ucq *to_ucq(struct ibv_cq *ibcq)
{
	return container_of(ibcq, struct mrc_ucq, verbs.cq);
}

static struct mrc_ucq *ex_to_ucq(struct ibv_cq_ex *ibcq)
{
	return container_of(ibcq, struct mrc_ucq, verbs.cq_ex);
}

/* Returns 0 if a completion waits, ENOENT if none does, EIO if none will. */
static int peek(const struct mrc_ring *ring)
{
	/* First, so that completions queued before the death are not lost. */
	bool dead = mrc_ring_dead(ring);

	if (mrc_ring_consumer(ring) != mrc_ring_producer(ring))
		return 0;
	return dead ? EIO : ENOENT;
}

int mrc_verbs_poll_cq(struct ibv_cq *ibcq, int max, struct ibv_wc *wc)
{
	struct mrc_ring *ring = &to_ucq(ibcq)->ring;
	uint32_t consumer, producer;
	int err = peek(ring);
	int count;

	/* Spinning on an empty CQ takes no lock and writes nothing. */
	if (err)
		return err == ENOENT ? 0 : fail_negative(err);

	pthread_spin_lock(&ring->lock);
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
		};
	}
	mrc_ring_consume(ring, consumer);
	pthread_spin_unlock(&ring->lock);
	return count;
}

/*
 * The kernel writes only at the producer index and beyond. So the entries that
 * remain move towards that index, and the consumer index skips the gap.
 */
void mrc_ucq_clean(struct ibv_cq *ibcq, uint32_t qp_num)
{
	struct mrc_ring *ring = &to_ucq(ibcq)->ring;
	uint32_t consumer, count, removed = 0;

	pthread_spin_lock(&ring->lock);
	consumer = mrc_ring_consumer(ring);
	count = MIN(mrc_ring_producer(ring) - consumer, ring->entries);
	while (count--) {
		const struct mrc_abi_cqe *cqe = mrc_ring_entry(ring, consumer + count);

		if (cqe->qp_num == qp_num)
			removed++;
		else if (removed)
			memcpy(mrc_ring_entry(ring, consumer + count + removed), cqe, sizeof(*cqe));
	}
	mrc_ring_consume(ring, consumer + removed);
	pthread_spin_unlock(&ring->lock);
}

/*
 * Copies the entry, frees it and unlocks the ring at once: before it ends the
 * batch, the caller may post work that needs the room, or destroy a QP.
 */
static int next_poll(struct ibv_cq_ex *ibcq)
{
	struct mrc_ucq *cq = ex_to_ucq(ibcq);
	int err;

	pthread_spin_lock(&cq->ring.lock);
	err = peek(&cq->ring);
	if (!err) {
		uint32_t consumer = mrc_ring_consumer(&cq->ring);

		cq->current = *(struct mrc_abi_cqe *)mrc_ring_entry(&cq->ring, consumer);
		mrc_ring_consume(&cq->ring, consumer + 1);
		ibcq->wr_id = cq->current.wr_id;
		ibcq->status = cq->current.status;
	}
	pthread_spin_unlock(&cq->ring.lock);
	return err;
}

static void end_poll(struct ibv_cq_ex *ibcq)
{
	pthread_spin_unlock(&ex_to_ucq(ibcq)->batch_lock);
}

static int start_poll(struct ibv_cq_ex *ibcq, struct ibv_poll_cq_attr *attr)
{
	struct mrc_ucq *cq = ex_to_ucq(ibcq);
	int err = attr && attr->comp_mask ? EINVAL : peek(&cq->ring);

	if (err)
		return err;

	pthread_spin_lock(&cq->batch_lock);
	err = next_poll(ibcq);
	if (err)
		end_poll(ibcq);
	return err;
}

static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *ibcq)
{
	return ex_to_ucq(ibcq)->current.opcode;
}

static uint32_t read_byte_len(struct ibv_cq_ex *ibcq)
{
	return ex_to_ucq(ibcq)->current.byte_len;
}

static __be32 read_imm_data(struct ibv_cq_ex *ibcq)
{
	return ex_to_ucq(ibcq)->current.imm_data;
}

static uint32_t read_qp_num(struct ibv_cq_ex *ibcq)
{
	return ex_to_ucq(ibcq)->current.qp_num;
}

static uint32_t read_src_qp(struct ibv_cq_ex *ibcq)
{
	return ex_to_ucq(ibcq)->current.src_qp;
}

static unsigned int read_wc_flags(struct ibv_cq_ex *ibcq)
{
	return ex_to_ucq(ibcq)->current.wc_flags;
}

/* For the vendor error, and for fields that only InfiniBand links have. */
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

static void set_poll_ops(struct ibv_cq_ex *ibcq)
{
	ibcq->start_poll = start_poll;
	ibcq->next_poll = next_poll;
	ibcq->end_poll = end_poll;
	ibcq->read_opcode = read_opcode;
	ibcq->read_vendor_err = read_zero32;
	ibcq->read_byte_len = read_byte_len;
	ibcq->read_imm_data = read_imm_data;
	ibcq->read_qp_num = read_qp_num;
	ibcq->read_src_qp = read_src_qp;
	ibcq->read_wc_flags = read_wc_flags;
	ibcq->read_slid = read_zero32;
	ibcq->read_sl = read_zero8;
	ibcq->read_dlid_path_bits = read_zero8;
}

/* ibv_cmd_create_cq() would tie the CQ to the context's own event queue. */
int mrc_ucq_create(struct mrc_ucq *cq, struct ibv_context *context, int cqe,
		   struct ibv_comp_channel *channel, int comp_vector, int event_fd)
{
	DECLARE_COMMAND_BUFFER(cmd, UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE, 8);
	struct mrc_abi_create_cq_resp resp = {};
	struct ibv_cq *ibcq = &cq->verbs.cq;
	struct ib_uverbs_attr *handle;
	int err;

	if (cqe < 1)
		return EINVAL;

	handle = fill_attr_out_obj(cmd, UVERBS_ATTR_CREATE_CQ_HANDLE);
	fill_attr_in_uint64(cmd, UVERBS_ATTR_CREATE_CQ_USER_HANDLE, (uintptr_t)ibcq);
	fill_attr_in_uint32(cmd, UVERBS_ATTR_CREATE_CQ_CQE, cqe);
	fill_attr_in_uint32(cmd, UVERBS_ATTR_CREATE_CQ_COMP_VECTOR, comp_vector);
	if (channel)
		fill_attr_in_fd(cmd, UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL, channel->fd);
	fill_attr_in_fd(cmd, UVERBS_ATTR_CREATE_CQ_EVENT_FD, event_fd);
	fill_attr_out_ptr(cmd, UVERBS_ATTR_CREATE_CQ_RESP_CQE, &ibcq->cqe);
	fill_attr_out_ptr(cmd, UVERBS_ATTR_UHW_OUT, &resp);
	err = execute_ioctl(context, cmd);
	if (err)
		return err;

	pthread_spin_init(&cq->batch_lock, PTHREAD_PROCESS_PRIVATE);
	ibcq->context = context;
	ibcq->handle = read_attr_obj(UVERBS_ATTR_CREATE_CQ_HANDLE, handle);

	err = mrc_ring_map(&cq->ring, context->cmd_fd, &resp.ring);
	if (err)
		ibv_cmd_destroy_cq(ibcq);
	return err;
}

int mrc_ucq_destroy(struct mrc_ucq *cq)
{
	int err = ibv_cmd_destroy_cq(&cq->verbs.cq);

	if (!err)
		mrc_ring_unmap(&cq->ring);
	return err;
}

struct ibv_cq *mrc_verbs_create_cq(struct ibv_context *context, int cqe,
				   struct ibv_comp_channel *channel, int comp_vector)
{
	struct mrc_ucq *cq = calloc(1, sizeof(*cq));
	int err;

	if (!cq)
		return NULL;

	err = mrc_ucq_create(cq, context, cqe, channel, comp_vector, context->async_fd);
	if (err) {
		free(cq);
		return fail_null(err);
	}
	return &cq->verbs.cq;
}

struct ibv_cq_ex *mrc_verbs_create_cq_ex(struct ibv_context *context,
					 struct ibv_cq_init_attr_ex *attr)
{
	struct ibv_cq_ex *ibcq_ex;
	struct ibv_cq *ibcq;

	if (!check_comp_mask(attr->wc_flags, IBV_WC_STANDARD_FLAGS) ||
	    !check_comp_mask(attr->comp_mask, IBV_CQ_INIT_ATTR_MASK_FLAGS))
		return fail_null(EOPNOTSUPP);
	if (attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS &&
	    !check_comp_mask(attr->flags, IBV_CREATE_CQ_ATTR_SINGLE_THREADED))
		return fail_null(EOPNOTSUPP);

	ibcq = mrc_verbs_create_cq(context, (int)attr->cqe, attr->channel, (int)attr->comp_vector);
	if (!ibcq)
		return NULL;

	ibcq_ex = &to_ucq(ibcq)->verbs.cq_ex;
	set_poll_ops(ibcq_ex);
	return ibcq_ex;
}

int mrc_verbs_destroy_cq(struct ibv_cq *ibcq)
{
	struct mrc_ucq *cq = to_ucq(ibcq);
	int err = mrc_ucq_destroy(cq);

	if (!err)
		free(cq);
	return err;
}
