// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads that succeed: their sizes, their order among other requests, and their depths. */
#include <string.h>

#include "counters.h"
#include "rd_atomic.h"

static const struct family {
	const char *name;
	enum addressing addressing;
	enum ibv_mtu mtu;
	uint32_t longest;
} families[] = {
	{ "IPv4, MTU 4096", OVER_IPV4, IBV_MTU_4096, 8 * MIB + 1 },
	{ "IPv6, MTU 256", OVER_IPV6, IBV_MTU_256, 300 * KIB },
};

static void reads_of_each_size(const struct family *family)
{
	const uint32_t lengths[] = { 0, 1, 3, 255, 256, 257, 4095, 4096, 4097, 8192, 65537 };
	size_t offset = 1;

	allow_rd_atomic();
	setup.addressing = family->addressing;
	setup.mtu = family->mtu;
	setup.psn = PSN_MASK - 5;
	setup.size = family->longest + 128 * KIB;
	connect_pair();
	counters_start();
	for (size_t id = 0; id < ARRAY_SIZE(lengths); id++) {
		post_read(&sender, id, offset, lengths[id]);
		expect_read(&sender, id, lengths[id]);
		offset += lengths[id] + 1;
	}
	post_read(&sender, 99, setup.size - family->longest, family->longest);
	expect_read(&sender, 99, family->longest);
	assert_target(&sender);
	assert_target(&receiver);
	assert_no_completion(&receiver);
	ASSERT_COUNTED(&h2, "rx_reads", ARRAY_SIZE(lengths) + 1);
}

KTAP_TABLE(reads_of_each_size, families)

KTAP_TEST(empty_read_needs_no_key)
{
	struct request request;

	allow_rd_atomic();
	connect_pair();
	make_read(&request, &sender, 1, 0, 0);
	request.wr.num_sge = 0;
	aim_request(&request, 0, 0);
	post(&sender, &request);
	expect_read(&sender, 1, 0);
}

/* Backwards and with gaps. Some pieces are empty, and some span packets. */
static uint32_t make_scatter_list(struct ibv_sge *list, int count)
{
	uint32_t total = 0;

	for (int i = 0; i < count; i++) {
		list[i] = target_sge(&sender, (count - i) * 2001UL, i % 5 ? i * 63 : 0);
		total += list[i].length;
	}
	return total;
}

KTAP_TEST(read_into_a_scatter_list)
{
	struct request request;
	struct ibv_sge list[32];
	uint32_t total;

	allow_rd_atomic();
	setup.cap.max_send_sge = ARRAY_SIZE(list);
	setup.mtu = IBV_MTU_1024;
	connect_pair();
	total = make_scatter_list(list, ARRAY_SIZE(list));
	make_read(&request, &sender, 1, 7, 0);
	request.wr.sg_list = list;
	request.wr.num_sge = ARRAY_SIZE(list);
	post(&sender, &request);
	expect_read(&sender, 1, total);
	assert_target(&sender);
}

KTAP_TEST(read_through_the_extended_calls)
{
	struct request request;
	struct ibv_sge list[4];
	struct ibv_qp_ex *qp;
	uint32_t total;

	allow_rd_atomic();
	setup.extended = true;
	setup.cap.max_send_sge = ARRAY_SIZE(list);
	connect_pair();
	total = make_scatter_list(list, ARRAY_SIZE(list));
	qp = ibv_qp_to_qp_ex(sender.qp);
	ibv_wr_start(qp);
	qp->wr_flags = 0;
	ibv_wr_rdma_read(qp, receiver.source_mr->rkey, (uintptr_t)receiver.source + 30000);
	ibv_wr_set_sge(qp, sender.target_mr->lkey, (uintptr_t)sender.target + 30000, 9000);
	qp->wr_id = 2;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_rdma_read(qp, receiver.source_mr->rkey, (uintptr_t)receiver.source);
	ibv_wr_set_sge_list(qp, ARRAY_SIZE(list), list);
	ASSERT_EQ(ibv_wr_complete(qp), 0);
	expect_read(&sender, 2, total);

	make_read(&request, &sender, 1, 30000, 9000);
	apply_to_models(&sender, &request.wr);
	make_read(&request, &sender, 2, 0, 0);
	request.wr.sg_list = list;
	request.wr.num_sge = ARRAY_SIZE(list);
	apply_to_models(&sender, &request.wr);
	assert_target(&sender);
	assert_no_completion(&sender);
}

KTAP_TEST(read_sees_the_write_before_it)
{
	struct request chain[2];

	allow_rd_atomic();
	connect_pair();
	make_write(&chain[0], &sender, 0, 0, setup.size);
	make_read_back(&chain[1], &sender, 1, 0, setup.size);
	chain_requests(chain, ARRAY_SIZE(chain));
	post(&sender, chain);
	expect_send(&sender, 0, IBV_WC_SUCCESS);
	expect_read(&sender, 1, setup.size);
	ASSERT_BYTES(sender.target, sender.source, setup.size);
}

/* Both ends have had time for all that they can do without the responses. */
static void await_response_timeout(void)
{
	WAIT_UNTIL(counted(&h2, "timeouts"));
}

KTAP_TEST(only_a_fenced_write_waits_for_the_read_before_it)
{
	struct request chain[3];

	allow_rd_atomic();
	connect_pair();
	memcpy(receiver.target, receiver.source, 100);
	memcpy(receiver.model, receiver.source, 100);
	lab_drop(&h1, RESPONSE_STREAM);
	counters_start();
	make_read_back(&chain[0], &sender, 0, 0, 100);
	make_write(&chain[1], &sender, 1, 1000, 100);
	make_write(&chain[2], &sender, 2, 0, 100);
	chain[2].wr.send_flags |= IBV_SEND_FENCE;
	chain_requests(chain, ARRAY_SIZE(chain));
	post(&sender, chain);

	WAIT_UNTIL(memcmp(receiver.target + 1000, sender.source + 1000, 100) == 0);
	await_response_timeout();
	ASSERT_BYTES(receiver.target, receiver.source, 100);
	/* Completions keep their order, though the first Write is done. */
	assert_no_completion(&sender);

	lab_stop_dropping(&h1);
	expect_read(&sender, 0, 100);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	expect_send(&sender, 2, IBV_WC_SUCCESS);
	assert_target(&sender);
	assert_target(&receiver);
}

static const struct depth {
	const char *name;
	uint8_t reads;
} depths[] = { { "3", 3 }, { "128", 128 } };

static void reads_keep_to_their_depth(const struct depth *depth)
{
	const uint32_t count = 2 * depth->reads + 1;

	allow_rd_atomic();
	setup.rd_atomic = depth->reads;
	setup.cap.max_send_wr = count;
	connect_pair();
	lab_drop(&h1, RESPONSE_STREAM);
	counters_start();
	for (uint64_t id = 0; id < count; id++)
		post_read(&sender, id, 100 * id, 100);
	await_response_timeout();
	ASSERT_COUNTED(&h2, "rx_reads", depth->reads);

	lab_stop_dropping(&h1);
	for (uint64_t id = 0; id < count; id++)
		expect_read(&sender, id, 100);
	assert_target(&sender);
}

KTAP_TABLE(reads_keep_to_their_depth, depths)

KTAP_TEST(read_depths_are_checked_and_reported)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	open_pair();
	attr = peer_attr(&sender);
	attr.max_rd_atomic = attr.max_dest_rd_atomic = 129;
	advance(&sender, attr, IBV_QPS_INIT);
	ASSERT_EQ(try_move(&sender, attr, IBV_QPS_RTR), EINVAL);
	attr.max_dest_rd_atomic = 5;
	advance(&sender, attr, IBV_QPS_RTR);
	ASSERT_EQ(try_move(&sender, attr, IBV_QPS_RTS), EINVAL);
	attr.max_rd_atomic = 3;
	advance(&sender, attr, IBV_QPS_RTS);

	ASSERT_EQ(ibv_query_qp(sender.qp, &attr, RTR_MASK | RTS_MASK, &init), 0);
	ASSERT_EQ(attr.max_rd_atomic, 3);
	ASSERT_EQ(attr.max_dest_rd_atomic, 8);
}

KTAP_TEST(qp_in_rtr_answers_reads_and_reports_the_connection_once)
{
	allow_rd_atomic();
	open_pair();
	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTR);
	advance(&sender, peer_attr(&sender), IBV_QPS_RTS);
	assert_no_event(&receiver);
	assert_can_read(&sender);
	ASSERT(expect_event(&receiver, IBV_EVENT_COMM_EST).element.qp == receiver.qp);
	assert_can_read(&sender);
	ASSERT_EQ(qp_state(&receiver), IBV_QPS_RTR);

	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTS);
	assert_can_read(&receiver);
	assert_can_read(&sender);
	assert_no_event(&receiver);
	assert_no_event(&sender);
}

/* NCCL flushes its writes this way. */
KTAP_TEST(qp_connected_to_itself_reads)
{
	struct request request;

	allow_rd_atomic();
	endpoint_open(&sender, &h1);
	connect_endpoints(&sender, &sender);
	assert_can_read(&sender);
	make_fetch_add(&request, &sender, 1, 800, 5);
	post(&sender, &request);
	expect_answer(&sender, 1, IBV_WC_FETCH_ADD, 8);
	assert_can_send(&sender);
}
