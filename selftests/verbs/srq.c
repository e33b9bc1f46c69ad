// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shared receive queues. */
#include "counters.h"
#include "traffic.h"

#define DEPTH 8

/* Another connection between the same CQs, SRQs and buffers. */
static struct endpoint other_sender, other_receiver;

static void connect_two_pairs(void)
{
	setup.srq_depth = DEPTH;
	connect_pair();
	other_sender = sender;
	other_receiver = receiver;
	replace_qp(&other_sender);
	replace_qp(&other_receiver);
	connect_endpoints(&other_sender, &other_receiver);
}

static struct ibv_srq_attr query(struct ibv_srq *srq)
{
	struct ibv_srq_attr attr;

	ASSERT_EQ(ibv_query_srq(srq, &attr), 0);
	return attr;
}

static int set_limit(struct ibv_srq *srq, uint32_t limit)
{
	return ibv_modify_srq(srq, &(struct ibv_srq_attr){ .srq_limit = limit }, IBV_SRQ_LIMIT);
}

KTAP_TEST(srq_serves_its_qps_in_order_of_arrival)
{
	connect_two_pairs();
	for (uint64_t id = 0; id < 3 * DEPTH; id++) {
		struct endpoint *from = id % 3 ? &sender : &other_sender;

		if (id % DEPTH == 0)
			for (uint64_t next = id; next < id + DEPTH; next++)
				post_buffer(&receiver, next, 2000 * next, 9000);
		if (id % 4) {
			post_message(from, id, 2000 * id, 5000 + id);
			expect_message(from->peer, id, 5000 + id, 0);
		} else {
			post_write_imm(from, id, 60000, 100);
			expect_receive(from->peer, id, 100);
		}
		assert_target(&receiver);
	}
}

KTAP_TEST(srq_that_is_empty_makes_senders_wait)
{
	connect_two_pairs();
	counters_start();
	post_message(&sender, 1, 0, 9000);
	WAIT_UNTIL(counted(&h1, "rx_rnr_naks") > 1);
	post_buffer(&receiver, 1, 0, 9000);
	expect_message(&receiver, 1, 9000, 0);
	expect_sent(&sender, 1);
	assert_can_send(&other_sender);
}

KTAP_TEST(srq_sizes_are_granted_and_enforced)
{
	struct ibv_srq_init_attr_ex init = {
		.attr = { .max_wr = 5, .max_sge = 3 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD,
		.srq_type = IBV_SRQT_BASIC,
	};
	struct ibv_sge list[32] = {};
	struct ibv_srq_attr attr;

	open_pair();
	init.pd = receiver.pd;
	receiver.srq = ibv_create_srq_ex(receiver.context, &init);
	ASSERT(receiver.srq);
	attr = query(receiver.srq);
	ASSERT_EQ(attr.max_wr, 8);
	ASSERT_GE(attr.max_sge, 3);
	ASSERT_BYTES(&attr, &init.attr, sizeof(attr));

	ASSERT_EQ(try_post_scatter(&receiver, 0, list, attr.max_sge + 1), EINVAL);
	for (uint64_t id = 0; id < 8; id++) {
		for (size_t i = 0; i < 3; i++)
			list[i] = target_sge(&receiver, 3000 * id + 1000 * i, 1000);
		ASSERT_EQ(try_post_scatter(&receiver, id, list, 3), 0);
	}
	ASSERT_EQ(try_post_receive(&receiver, 8), ENOMEM);

	/* The QP's own capabilities, of one SGE, play no part. */
	replace_qp(&receiver);
	connect_endpoints(&sender, &receiver);
	for (uint64_t id = 0; id < 8; id++) {
		post_message(&sender, id, 3000 * id, 3000);
		expect_message(&receiver, id, 3000, 0);
	}
	assert_target(&receiver);
}

static struct ibv_srq *try_create(uint32_t max_wr, uint32_t max_sge)
{
	return ibv_create_srq(sender.pd,
			      &(struct ibv_srq_init_attr){ .attr = { max_wr, max_sge } });
}

KTAP_TEST(srq_past_the_limits_is_refused)
{
	struct ibv_device_attr device;

	endpoint_open(&sender, &h1);
	ASSERT_EQ(ibv_query_device(sender.context, &device), 0);
	ASSERT_GT(device.max_srq, 0);
	ASSERT_GE(device.max_srq_wr, 4096);
	ASSERT_REFUSED(try_create(0, 1), EINVAL);
	ASSERT_REFUSED(try_create(device.max_srq_wr + 1, 1), EINVAL);
	ASSERT_REFUSED(try_create(UINT32_MAX, 1), EINVAL);
	ASSERT_REFUSED(try_create(1, device.max_srq_sge + 1), EINVAL);
	ASSERT(try_create(device.max_srq_wr, device.max_srq_sge));
}

KTAP_TEST(srq_takes_the_place_of_the_receive_queue)
{
	struct ibv_recv_wr wr = {}, *bad = NULL;
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	setup.srq_depth = DEPTH;
	connect_pair();
	ASSERT_EQ(ibv_post_recv(receiver.qp, &wr, &bad), EINVAL);
	ASSERT(bad == &wr);
	ASSERT_EQ(ibv_query_qp(receiver.qp, &attr, IBV_QP_CAP, &init), 0);
	ASSERT(init.srq == receiver.srq);
	ASSERT_EQ(ibv_destroy_srq(receiver.srq), EBUSY);
	assert_can_send(&sender);
	post_receives(&receiver, 0, DEPTH);
	endpoint_close(&receiver);
}

KTAP_TEST(srq_limit_fires_once_for_each_arming)
{
	connect_two_pairs();
	post_receives(&receiver, 0, DEPTH);
	ASSERT_EQ(set_limit(receiver.srq, DEPTH + 1), EINVAL);
	for (uint64_t id = 0, limit = 0; id < DEPTH; id++) {
		if (id % 4 == 0) {
			limit = DEPTH - id - 2;
			ASSERT_EQ(set_limit(receiver.srq, limit), 0);
		}
		post_message(&sender, id, 0, 0);
		expect_sent(&sender, id);
		if (DEPTH - id - 1 < limit) {
			ASSERT(expect_event(&receiver, IBV_EVENT_SRQ_LIMIT_REACHED).element.srq ==
			       receiver.srq);
			limit = 0;
		}
		ASSERT_EQ(query(receiver.srq).srq_limit, limit);
		assert_no_event(&receiver);
	}
}

KTAP_TEST(srq_keeps_its_receives_when_a_qp_goes)
{
	connect_two_pairs();
	post_buffer(&receiver, 1, 0, 9000);
	force_state(&receiver, IBV_QPS_ERR);
	expect_qp_failure(&receiver, IBV_EVENT_QP_LAST_WQE_REACHED);
	force_state(&receiver, IBV_QPS_ERR);
	force_state(&receiver, IBV_QPS_RESET);
	assert_no_event(&receiver);
	ASSERT_EQ(ibv_destroy_qp(receiver.qp), 0);
	assert_no_completion(&other_receiver);

	post_message(&other_sender, 1, 0, 9000);
	expect_message(&other_receiver, 1, 9000, 0);
	assert_target(&receiver);
}

KTAP_TEST(srq_loses_only_the_receive_that_failed)
{
	struct request request;

	connect_two_pairs();
	post_buffer(&receiver, 1, 0, 8999);
	post_buffer(&receiver, 2, 10000, 9000);
	make_send(&request, &sender, 1, 0, 9000);
	post_doomed(&sender, &request);
	expect_send(&sender, 1, IBV_WC_REM_INV_REQ_ERR);
	expect_failed_receive(&receiver, 1, IBV_WC_LOC_LEN_ERR);

	post_message(&other_sender, 2, 10000, 9000);
	expect_message(&other_receiver, 2, 9000, 0);
	assert_target(&receiver);
}

KTAP_TEST(srq_checks_keys_against_its_own_pd)
{
	struct ibv_mr *of_qp, *of_srq;
	struct request request;

	setup.srq_depth = DEPTH;
	open_pair();
	of_qp = receiver.target_mr;
	of_srq = register_in_new_pd(&receiver, receiver.target);
	receiver.srq = create_srq(of_srq->pd);
	replace_qp(&receiver);
	connect_endpoints(&sender, &receiver);
	receiver.target_mr = of_srq;
	assert_can_send(&sender);

	receiver.target_mr = of_qp;
	post_buffer(&receiver, 1, 20000, 100);
	make_send(&request, &sender, 1, 0, 100);
	post_doomed(&sender, &request);
	expect_failed_receive(&receiver, 1, IBV_WC_LOC_PROT_ERR);
	expect_send(&sender, 1, IBV_WC_REM_OP_ERR);
	assert_target(&receiver);
}
