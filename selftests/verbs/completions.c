// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion queues: notification, sharing, extended polling and overrun. */
#include "traffic.h"

static void expect_notification(struct endpoint *endpoint, struct ibv_cq *expected)
{
	struct ibv_cq *cq;
	void *context;

	ASSERT(is_readable(endpoint->channel->fd, PATIENCE_MS));
	ASSERT_EQ(ibv_get_cq_event(endpoint->channel, &cq, &context), 0);
	ASSERT(cq == expected && context == endpoint);
	ibv_ack_cq_events(cq, 1);
}

/* Returns once both sides have their completion. */
static void exchange_immediate(uint64_t id, unsigned int flags)
{
	struct request request;

	post_receives(&receiver, id, 1);
	make_write(&request, &sender, id, 0, 9000);
	add_immediate(&request);
	request.wr.send_flags |= flags;
	post(&sender, &request);
	expect_receive(&receiver, id, 9000);
	expect_send(&sender, id, IBV_WC_SUCCESS);
}

KTAP_TEST(cq_notifies_once_for_each_request)
{
	connect_pair();
	for (uint64_t id = 0; id < 6; id += 2) {
		exchange_immediate(id, 0);
		ASSERT(!is_readable(sender.channel->fd, 0));
		ASSERT(!is_readable(receiver.channel->fd, 0));

		ASSERT_EQ(ibv_req_notify_cq(sender.send_cq, 0), 0);
		ASSERT_EQ(ibv_req_notify_cq(receiver.recv_cq, 0), 0);
		exchange_immediate(id + 1, 0);
		expect_notification(&sender, sender.send_cq);
		expect_notification(&receiver, receiver.recv_cq);
	}
}

KTAP_TEST(solicited_only_waits_for_a_solicited_write_or_an_error)
{
	connect_pair();
	ASSERT_EQ(ibv_req_notify_cq(receiver.recv_cq, 1), 0);
	exchange_immediate(1, 0);
	ASSERT(!is_readable(receiver.channel->fd, 0));
	exchange_immediate(2, IBV_SEND_SOLICITED);
	expect_notification(&receiver, receiver.recv_cq);

	ASSERT_EQ(ibv_req_notify_cq(receiver.recv_cq, 1), 0);
	post_receives(&receiver, 3, 1);
	force_state(&receiver, IBV_QPS_ERR);
	expect_notification(&receiver, receiver.recv_cq);
}

KTAP_TEST(solicited_only_does_not_narrow_an_earlier_request)
{
	connect_pair();
	ASSERT_EQ(ibv_req_notify_cq(receiver.recv_cq, 0), 0);
	ASSERT_EQ(ibv_req_notify_cq(receiver.recv_cq, 1), 0);
	exchange_immediate(1, 0);
	expect_notification(&receiver, receiver.recv_cq);
}

KTAP_TEST(queues_and_qps_share_a_cq)
{
	struct endpoint other;

	endpoint_open(&sender, &h1);
	other = sender;
	other.recv_cq = sender.send_cq;
	replace_qp(&other);
	connect_endpoints(&sender, &other);

	post_receives(&other, 1, 1);
	post_write_imm(&sender, 1, 0, 100);
	expect_receive(&other, 1, 100);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	assert_can_write(&other);
}

KTAP_TEST(extended_cq_reports_the_same_fields)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = 4, .wc_flags = IBV_WC_STANDARD_FLAGS };
	struct ibv_poll_cq_attr poll_attr = {};
	struct ibv_cq_ex *cq;

	open_pair();
	cq = ibv_create_cq_ex(receiver.context, &attr);
	ASSERT(cq);
	receiver.recv_cq = ibv_cq_ex_to_cq(cq);
	replace_qp(&receiver);
	connect_endpoints(&sender, &receiver);
	ASSERT_EQ(ibv_start_poll(cq, &poll_attr), ENOENT);

	post_receives(&receiver, 1, 2);
	for (uint64_t id = 1; id <= 2; id++) {
		post_write_imm(&sender, id, 0, 5000 * id);
		expect_send(&sender, id, IBV_WC_SUCCESS);
	}
	ASSERT_EQ(ibv_start_poll(cq, &poll_attr), 0);
	for (uint64_t id = 1; id <= 2; id++) {
		struct ibv_wc wc = {
			.wr_id = cq->wr_id,
			.status = cq->status,
			.opcode = ibv_wc_read_opcode(cq),
			.byte_len = ibv_wc_read_byte_len(cq),
			.imm_data = ibv_wc_read_imm_data(cq),
			.qp_num = ibv_wc_read_qp_num(cq),
			.wc_flags = ibv_wc_read_wc_flags(cq),
		};

		check_receive(&receiver, wc, id, 5000 * id);
		ASSERT_EQ(ibv_next_poll(cq), id == 1 ? 0 : ENOENT);
	}
	ibv_end_poll(cq);
}

static void expect_overrun(struct endpoint *endpoint, struct ibv_cq *cq)
{
	struct ibv_wc wc;

	ASSERT(expect_event(endpoint, IBV_EVENT_CQ_ERR).element.cq == cq);
	expect_qp_failure(endpoint, IBV_EVENT_QP_FATAL);

	/* What the CQ held is intact, and then it reports its end. */
	for (int id = 0; id < cq->cqe; id++) {
		wc = next_completion(cq);
		ASSERT_EQ(wc.wr_id, id);
		ASSERT_EQ(wc.status, IBV_WC_SUCCESS);
	}
	ASSERT_LT(ibv_poll_cq(cq, 1, &wc), 0);
}

KTAP_TEST(send_cq_overrun)
{
	setup.cq_depth = 4;
	connect_pair();
	for (int id = 0; id <= sender.send_cq->cqe; id++)
		post_write(&sender, id, 0, 8);
	expect_overrun(&sender, sender.send_cq);
	endpoint_close(&sender);
}

KTAP_TEST(receive_cq_overrun)
{
	int depth;

	setup.cq_depth = 4;
	connect_pair();
	depth = receiver.recv_cq->cqe;
	post_receives(&receiver, 0, depth + 1);
	for (int id = 0; id <= depth; id++) {
		post_write_imm(&sender, id, 0, 8);
		expect_send(&sender, id, id < depth ? IBV_WC_SUCCESS : IBV_WC_REM_OP_ERR);
	}
	expect_overrun(&receiver, receiver.recv_cq);
	endpoint_close(&receiver);
}
