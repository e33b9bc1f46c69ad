// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a Read needs goes away between its request and the last ACK of its response. */
#include <string.h>

#include "counters.h"
#include "rd_atomic.h"

#define LAST_RESPONSE "@th,64,8 0xcf"
#define ARRIVED (2 * PAGE)

/* Returns when all of a Read but its last packet has arrived. */
static void start_read(void)
{
	struct request request;

	allow_rd_atomic();
	connect_pair();
	lab_drop(&h1, LAST_RESPONSE);
	counters_start();
	make_read(&request, &sender, 1, 0, ARRIVED + 100);
	post_doomed(&sender, &request);
	memcpy(sender.model, receiver.source, ARRIVED);
	ASSERT_COUNTED(&h1, "rx_data_bytes", ARRIVED);
}

KTAP_TEST(source_deregistered_in_mid_read)
{
	start_read();
	ASSERT_EQ(ibv_dereg_mr(receiver.source_mr), 0);
	lab_stop_dropping(&h1);
	expect_send(&sender, 1, IBV_WC_REM_ACCESS_ERR);
	expect_qp_failure(&receiver, IBV_EVENT_QP_ACCESS_ERR);
	assert_target(&sender);
}

KTAP_TEST(target_deregistered_in_mid_read)
{
	start_read();
	ASSERT_EQ(ibv_dereg_mr(sender.target_mr), 0);
	lab_stop_dropping(&h1);
	expect_send(&sender, 1, IBV_WC_LOC_PROT_ERR);
	assert_target(&sender);
	ASSERT_EQ(qp_state(&receiver), IBV_QPS_RTS);
}

/* The request has been acknowledged, so only the wait for its response can time out. */
KTAP_TEST(dead_responder_uses_up_the_retries)
{
	setup.timeout = 16;
	setup.retries = 2;
	start_read();
	ASSERT_EQ(ibv_destroy_qp(receiver.qp), 0);
	expect_send(&sender, 1, IBV_WC_RETRY_EXC_ERR);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_ERR);
	assert_target(&sender);
}

/* The peer may free a buffer once told that it has been read, but is still resending from it. */
KTAP_TEST(source_deregistered_after_a_read_with_a_lost_ack)
{
	uint64_t duplicates;

	allow_rd_atomic();
	connect_pair();
	lab_drop(&h2, RESPONSE_STREAM);
	counters_start();
	assert_can_read(&sender);
	ASSERT_EQ(ibv_dereg_mr(receiver.source_mr), 0);
	duplicates = counted(&h1, "rx_duplicates");
	WAIT_UNTIL(counted(&h1, "rx_duplicates") > duplicates);
	lab_stop_dropping(&h2);

	new_source(&receiver, setup.size, setup.source_access);
	assert_can_read(&sender);
	assert_can_write(&receiver);
	assert_no_event(&sender);
	assert_no_event(&receiver);
}

/* Each request frees the slots of the responses that have arrived. */
KTAP_TEST(lost_acks_do_not_use_up_the_responders_depth)
{
	allow_rd_atomic();
	setup.rd_atomic = 1;
	connect_pair();
	lab_drop(&h2, RESPONSE_STREAM);
	for (uint64_t id = 0; id < 8; id++) {
		struct request request;

		make_fetch_add(&request, &sender, id, 0, 1);
		post(&sender, &request);
	}
	for (uint64_t id = 0; id < 8; id++)
		expect_answer(&sender, id, IBV_WC_FETCH_ADD, 8);
	assert_target(&sender);
	assert_target(&receiver);
}
