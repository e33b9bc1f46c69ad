// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ways of posting work, and what a post refuses. */
#include <pthread.h>
#include <string.h>

#include "traffic.h"

KTAP_TEST(only_signalled_writes_complete)
{
	const unsigned int period = 16;

	setup.cap.max_send_wr = period;
	connect_pair();
	/* Several times round the queue: a completion frees the entries before it. */
	for (uint64_t id = 1; id <= 5 * period; id++) {
		struct request request;

		make_write(&request, &sender, id, 100 * id, 100);
		if (id % period)
			request.wr.send_flags = 0;
		post(&sender, &request);
		if (id % period == 0)
			expect_send(&sender, id, IBV_WC_SUCCESS);
	}
	assert_no_completion(&sender);
	assert_target(&receiver);
}

KTAP_TEST(sq_sig_all_signals_every_write)
{
	struct request request;

	setup.signal_all = true;
	connect_pair();
	make_write(&request, &sender, 1, 0, 8);
	request.wr.send_flags = IBV_SEND_FENCE;
	post(&sender, &request);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
}

KTAP_TEST(full_queues_refuse_with_enomem)
{
	struct request request;

	setup.cap.max_send_wr = 5;
	setup.cap.max_recv_wr = 3;
	setup.cq_depth = 8;
	open_pair();
	ASSERT_EQ(sender.cap.max_send_wr, 8);
	ASSERT_EQ(sender.cap.max_recv_wr, 4);
	advance(&sender, peer_attr(&sender), IBV_QPS_RTS);

	for (uint64_t id = 0; id < 8; id++)
		post_write(&sender, id, 8 * id, 8);
	make_write(&request, &sender, 8, 64, 8);
	ASSERT_EQ(try_post(&sender, &request), ENOMEM);
	post_receives(&sender, 0, 4);
	ASSERT_EQ(try_post_receive(&sender, 4), ENOMEM);

	/* Nothing that was accepted is lost. */
	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTS);
	for (uint64_t id = 0; id < 8; id++)
		expect_send(&sender, id, IBV_WC_SUCCESS);
	assert_can_write(&sender);
}

KTAP_TEST(chain_is_posted_up_to_the_bad_request)
{
	struct request chain[3];
	struct ibv_send_wr *bad;

	connect_pair();
	for (size_t i = 0; i < ARRAY_SIZE(chain); i++)
		make_write(&chain[i], &sender, i, 20000 + 100 * i, 100);
	chain[0].wr.next = &chain[1].wr;
	chain[1].wr.next = &chain[2].wr;
	chain[1].wr.opcode = IBV_WR_TSO;
	ASSERT_EQ(ibv_post_send(sender.qp, &chain[0].wr, &bad), EINVAL);
	ASSERT(bad == &chain[1].wr);

	expect_send(&sender, 0, IBV_WC_SUCCESS);
	memcpy(receiver.model + 20000, sender.source + 20000, 100);
	assert_can_write(&sender);
}

KTAP_TEST(operations_that_mrc_lacks_are_refused)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_LOCAL_INV,
		IBV_WR_BIND_MW,
		IBV_WR_TSO,
	};
	struct request request;

	connect_pair();
	make_write(&request, &sender, 1, 0, 8);
	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		request.wr.opcode = opcodes[i];
		ASSERT_EQ(try_post(&sender, &request), EINVAL);
	}
	assert_can_write(&sender);
}

KTAP_TEST(requests_beyond_the_granted_capacity_are_refused)
{
	struct ibv_sge list[32] = {};
	struct request request;

	setup.cap.max_inline_data = 64;
	connect_pair();
	make_write(&request, &sender, 1, 0, sender.cap.max_inline_data + 1);
	request.wr.send_flags |= IBV_SEND_INLINE;
	ASSERT_EQ(try_post(&sender, &request), EINVAL);

	make_write(&request, &sender, 2, 0, 0);
	request.wr.sg_list = list;
	request.wr.num_sge = sender.cap.max_send_sge + 1;
	ASSERT_EQ(try_post(&sender, &request), EINVAL);
	request.wr.num_sge = -1;
	ASSERT_EQ(try_post(&sender, &request), EINVAL);
	assert_can_write(&sender);
}

KTAP_TEST(immediate_leaves_the_receive_buffer_alone)
{
	struct ibv_recv_wr wr = { .wr_id = 1, .num_sge = 1 }, *bad;
	struct ibv_sge sge;

	connect_pair();
	sge = (struct ibv_sge){ (uintptr_t)receiver.target, 16, receiver.target_mr->lkey };
	wr.sg_list = &sge;
	ASSERT_EQ(ibv_post_recv(receiver.qp, &wr, &bad), 0);
	post_write_imm(&sender, 1, 100, 5000);
	expect_receive(&receiver, 1, 5000);
	assert_target(&receiver);
}

static struct ibv_qp_ex *connect_extended(void)
{
	struct ibv_qp_ex *qp;

	setup.extended = true;
	setup.cap.max_send_sge = 2;
	setup.cap.max_inline_data = 64;
	connect_pair();
	qp = ibv_qp_to_qp_ex(sender.qp);
	ASSERT(qp);
	return qp;
}

/* Starts a Write to @offset that will be given the source's bytes from that offset. */
static uint8_t *add_write(struct ibv_qp_ex *qp, uint64_t id, size_t offset)
{
	qp->wr_id = id;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_rdma_write(qp, receiver.target_mr->rkey, (uintptr_t)receiver.target + offset);
	return sender.source + offset;
}

KTAP_TEST(wr_api_posts_every_kind_of_data)
{
	struct ibv_qp_ex *qp = connect_extended();
	uint32_t lkey = sender.source_mr->lkey;
	uint8_t *data;

	post_receives(&receiver, 4, 1);
	ibv_wr_start(qp);
	ibv_wr_set_sge(qp, lkey, (uintptr_t)add_write(qp, 0, 0), 5000);
	data = add_write(qp, 1, 5000);
	ibv_wr_set_sge_list(qp, 2,
			    (struct ibv_sge[]){ { (uintptr_t)data, 1, lkey },
						{ (uintptr_t)data + 1, 4999, lkey } });
	ibv_wr_set_inline_data(qp, add_write(qp, 2, 10000), 64);
	data = add_write(qp, 3, 10064);
	ibv_wr_set_inline_data_list(qp, 2,
				    (struct ibv_data_buf[]){ { data, 30 }, { data + 30, 6 } });
	qp->wr_id = 4;
	ibv_wr_rdma_write_imm(qp, receiver.target_mr->rkey, (uintptr_t)receiver.target + 10100,
			      immediate_of(4));
	ibv_wr_set_sge(qp, lkey, (uintptr_t)sender.source + 10100, 900);
	ASSERT_EQ(ibv_wr_complete(qp), 0);

	expect_receive(&receiver, 4, 900);
	memcpy(receiver.model, sender.source, 11000);
	assert_target(&receiver);
	for (uint64_t id = 0; id <= 4; id++)
		expect_send(&sender, id, IBV_WC_SUCCESS);
}

KTAP_TEST(wr_api_drops_an_aborted_or_bad_batch_whole)
{
	struct ibv_qp_ex *qp = connect_extended();

	ibv_wr_start(qp);
	ibv_wr_set_inline_data(qp, add_write(qp, 1, 20000), 8);
	ibv_wr_abort(qp);

	ibv_wr_start(qp);
	ibv_wr_set_inline_data(qp, add_write(qp, 2, 20000), 8);
	ibv_wr_set_inline_data(qp, add_write(qp, 3, 30000), sender.cap.max_inline_data + 1);
	ASSERT_EQ(ibv_wr_complete(qp), EINVAL);

	ibv_wr_start(qp);
	for (uint32_t i = 0; i <= sender.cap.max_send_wr; i++)
		ibv_wr_set_inline_data(qp, add_write(qp, 4, 20000), 8);
	ASSERT_EQ(ibv_wr_complete(qp), ENOMEM);
	assert_can_write(&sender);
}

#define THREADS 4
#define POSTS_PER_THREAD 256

static void *post_share(void *first)
{
	for (uint64_t id = (uintptr_t)first; id < THREADS * POSTS_PER_THREAD; id += THREADS)
		post_write(&sender, id, 64 * id, 64);
	return NULL;
}

KTAP_TEST(threads_share_a_qp)
{
	pthread_t threads[THREADS];
	uint64_t next[THREADS];

	setup.cap.max_send_wr = THREADS * POSTS_PER_THREAD;
	connect_pair();
	for (uintptr_t i = 0; i < THREADS; i++) {
		next[i] = i;
		ASSERT_EQ(pthread_create(&threads[i], NULL, post_share, (void *)i), 0);
	}
	for (int i = 0; i < THREADS * POSTS_PER_THREAD; i++) {
		struct ibv_wc wc = next_completion(sender.send_cq);

		check_send(&sender, wc, next[wc.wr_id % THREADS], IBV_WC_SUCCESS);
		next[wc.wr_id % THREADS] += THREADS;
	}
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(pthread_join(threads[i], NULL), 0);
	assert_target(&receiver);
}
