// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A request that finds no receive waits for one, and holds up those behind it. */
#include "counters.h"
#include "traffic.h"

static const struct consumer {
	const char *name;
	enum ibv_wr_opcode opcode;
	uint32_t length;
} consumers[] = {
	{ "empty Send", IBV_WR_SEND, 0 },
	{ "long Send", IBV_WR_SEND, 20000 },
	{ "empty Write with immediate", IBV_WR_RDMA_WRITE_WITH_IMM, 0 },
	{ "long Write with immediate", IBV_WR_RDMA_WRITE_WITH_IMM, 20000 },
};

#define BEFORE 30000
#define AFTER 40000

/* Request 1, between two Writes. */
static void post_between_writes(const struct consumer *consumer)
{
	struct request request;

	post_write(&sender, 0, BEFORE, 9000);
	make_write(&request, &sender, 1, 0, consumer->length);
	request.wr.opcode = consumer->opcode;
	request.wr.imm_data = immediate_of(1);
	post(&sender, &request);
	post_write(&sender, 2, AFTER, 9000);
	expect_send(&sender, 0, IBV_WC_SUCCESS);
}

static void assert_held_up(void)
{
	ASSERT(is_untouched(receiver.target + AFTER, 9000));
	assert_no_completion(&receiver);
	ASSERT_EQ(qp_state(&receiver), IBV_QPS_RTS);
}

static void rnr_wait_ends_with_a_receive(const struct consumer *consumer)
{
	connect_pair();
	counters_start();
	post_between_writes(consumer);
	WAIT_UNTIL(counted(&h1, "rx_rnr_naks") > 3 * RNR_FOR_EVER);
	assert_held_up();
	assert_no_completion(&sender);

	post_buffer(&receiver, 1, 0, consumer->length);
	if (consumer->opcode == IBV_WR_SEND) {
		expect_message(&receiver, 1, consumer->length, 0);
		expect_sent(&sender, 1);
	} else {
		expect_receive(&receiver, 1, consumer->length);
		expect_send(&sender, 1, IBV_WC_SUCCESS);
	}
	expect_send(&sender, 2, IBV_WC_SUCCESS);
	assert_target(&receiver);
	ASSERT_GT(counted(&h2, "tx_rnr_naks"), 3 * RNR_FOR_EVER);
	ASSERT_EQ(counted(&h2, "rx_no_receive"), 0);
	assert_can_send(&sender);
}

KTAP_TABLE(rnr_wait_ends_with_a_receive, consumers)

static void rnr_retries_run_out(const struct consumer *consumer)
{
	uint64_t start;

	setup.rnr_timer = RNR_41_MS;
	setup.rnr_retries = 3;
	connect_pair();
	counters_start();
	start = now_ms();
	post_between_writes(consumer);
	expect_send(&sender, 1, IBV_WC_RNR_RETRY_EXC_ERR);
	ASSERT_GE(now_ms() - start, 3 * 40);
	expect_send(&sender, 2, IBV_WC_WR_FLUSH_ERR);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_ERR);
	ASSERT_GE(counted(&h2, "tx_rnr_naks"), 4);
	assert_held_up();
}

KTAP_TABLE(rnr_retries_run_out, consumers)

KTAP_TEST(rnr_retry_zero_fails_at_the_first_nak)
{
	setup.rnr_retries = 0;
	connect_pair();
	counters_start();
	post_message(&sender, 1, 0, 8);
	expect_send(&sender, 1, IBV_WC_RNR_RETRY_EXC_ERR);
	ASSERT_COUNTED(&h1, "rx_rnr_naks", 1);
	ASSERT_EQ(qp_state(&receiver), IBV_QPS_RTS);
}

KTAP_TEST(rnr_retries_are_counted_for_each_request)
{
	setup.rnr_timer = RNR_492_MS;
	setup.rnr_retries = 3;
	connect_pair();
	counters_start();
	for (uint64_t id = 0; id < 5; id++) {
		uint64_t before = counted(&h1, "rx_rnr_naks");

		post_message(&sender, id, 100 * id, 100);
		WAIT_UNTIL(counted(&h1, "rx_rnr_naks") > before);
		post_buffer(&receiver, id, 100 * id, 100);
		expect_sent(&sender, id);
	}
	assert_target(&receiver);
}

/* The timeouts would run out in 0.27 s, which is less than one wait. */
KTAP_TEST(rnr_wait_outlasts_the_timeout)
{
	setup.timeout = 15;
	setup.retries = 1;
	setup.rnr_timer = RNR_492_MS;
	connect_pair();
	counters_start();
	post_message(&sender, 1, 0, 9000);
	ASSERT_EQ(ibv_req_notify_cq(sender.send_cq, 0), 0);
	ASSERT(!is_readable(sender.channel->fd, 1500));
	post_buffer(&receiver, 1, 0, 9000);
	expect_sent(&sender, 1);
	assert_target(&receiver);
}

KTAP_TEST(rnr_timer_is_the_responders_and_changes_in_rts)
{
	struct ibv_qp_attr attr = { .min_rnr_timer = RNR_492_MS };
	uint64_t start;

	setup.rnr_retries = 1;
	connect_pair();
	ASSERT_EQ(ibv_modify_qp(receiver.qp, &attr, IBV_QP_MIN_RNR_TIMER), 0);
	start = now_ms();
	post_message(&sender, 1, 0, 8);
	expect_send(&sender, 1, IBV_WC_RNR_RETRY_EXC_ERR);
	ASSERT_GE(now_ms() - start, 491);
}

KTAP_TEST(rnr_wait_leaves_the_other_direction_running)
{
	connect_pair();
	counters_start();
	post_message(&sender, 1, 0, 9000);
	WAIT_UNTIL(counted(&h1, "rx_rnr_naks"));
	assert_can_send(&receiver);
	assert_can_write(&receiver);
	post_buffer(&receiver, 1, 0, 9000);
	expect_sent(&sender, 1);
	assert_target(&receiver);
}
