// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Many Sends in one receive. Each is posted from the offset at which it should land. */
#include <string.h>

#include "streaming.h"

static const uint32_t lengths[] = { 1, 100, 0, 9000, 4096, 7 };

static const struct layout {
	const char *name;
	uint32_t align;
	uint32_t offsets[ARRAY_SIZE(lengths)];
} layouts[] = {
	{ "end to end", 0, { 0, 1, 101, 101, 9101, 13197 } },
	{ "in cache lines", 64, { 0, 64, 192, 192, 9216, 13312 } },
	{ "in pages", 4096, { 0, 4096, 8192, 8192, 20480, 24576 } },
};

static void sends_are_packed(const struct layout *layout)
{
	connect_pair_with_flags(MRCDV_RECV_PACKED, layout->align);
	post_buffer(&receiver, 77, 0, 30000);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		post_message(&sender, i, layout->offsets[i], lengths[i]);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		expect_packed(&receiver, 77, layout->offsets[i], lengths[i]);
		expect_sent(&sender, i);
	}
	assert_no_completion(&receiver);
	assert_target(&receiver);
}

KTAP_TABLE(sends_are_packed, layouts)

KTAP_TEST(receive_is_released_by_a_send_that_does_not_fit)
{
	connect_pair_with_flags(MRCDV_RECV_PACKED, 8);
	counters_start();
	post_buffer(&receiver, 1, 0, 100);
	post_buffer(&receiver, 2, 1000, 100);

	/* An exact fit, and then one that only the padding spoils. */
	post_message(&sender, 0, 0, 41);
	post_message(&sender, 1, 48, 52);
	post_message(&sender, 2, 1000, 41);
	post_message(&sender, 3, 2000, 53);
	expect_packed(&receiver, 1, 0, 41);
	expect_packed(&receiver, 1, 48, 52);
	expect_released(&receiver, 1);
	expect_packed(&receiver, 2, 0, 41);
	expect_released(&receiver, 2);

	await_refusals();
	assert_no_completion(&receiver);
	post_buffer(&receiver, 3, 2000, 100);
	expect_packed(&receiver, 3, 0, 53);
	assert_target(&receiver);
}

KTAP_TEST(offsets_run_through_the_sges)
{
	struct ibv_sge list[2];
	struct request request;

	setup.cap.max_recv_sge = 2;
	connect_pair_with_flags(MRCDV_RECV_PACKED, 0);
	list[0] = target_sge(&receiver, 5000, 150);
	list[1] = target_sge(&receiver, 1000, 150);
	ASSERT_EQ(try_post_scatter(&receiver, 1, list, 2), 0);
	for (uint32_t offset = 0; offset < 300; offset += 100) {
		make_send(&request, &sender, 0, offset, 100);
		post_doomed(&sender, &request);
		expect_packed(&receiver, 1, offset, 100);
	}
	memcpy(receiver.model + 5000, sender.source, 150);
	memcpy(receiver.model + 1000, sender.source + 150, 150);
	assert_target(&receiver);
}

KTAP_TEST(immediates_take_no_room_and_extended_cqs_give_offsets)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = 16, .wc_flags = IBV_WC_STANDARD_FLAGS };
	struct ibv_poll_cq_attr poll_attr = {};
	struct request request;
	struct ibv_cq_ex *cq;

	open_pair();
	attr.channel = receiver.channel;
	cq = ibv_create_cq_ex(receiver.context, &attr);
	ASSERT(cq);
	receiver.recv_cq = ibv_cq_ex_to_cq(cq);
	replace_qp(&receiver);
	connect_with_flags(&sender, &receiver, MRCDV_RECV_PACKED, 0);
	post_buffer(&receiver, 7, 0, 100);

	post_message(&sender, 1, 0, 30);
	post_write_imm(&sender, 2, 1000, 5000);
	expect_packed(&receiver, 7, 0, 30);
	expect_bare_imm(&receiver, 2, 5000);

	ASSERT_EQ(ibv_req_notify_cq(receiver.recv_cq, 1), 0);
	make_send(&request, &sender, 3, 30, 40);
	add_immediate(&request);
	request.wr.send_flags |= IBV_SEND_SOLICITED;
	post(&sender, &request);
	ASSERT(is_readable(receiver.channel->fd, PATIENCE_MS));
	ASSERT_EQ(ibv_start_poll(cq, &poll_attr), 0);
	ASSERT_EQ(cq->wr_id, 7);
	ASSERT_EQ(ibv_wc_read_opcode(cq), MRCDV_WC_PACKED);
	ASSERT_EQ(mrcdv_wc_read_offset(cq), 30);
	ASSERT_EQ(ibv_wc_read_wc_flags(cq), IBV_WC_WITH_IMM);
	ASSERT_EQ(ibv_wc_read_imm_data(cq), immediate_of(3));
	/* This thread holds the CQ's lock. */
	ASSERT_EQ(room_of(&receiver).recv_cq, 16);
	ibv_end_poll(cq);
	assert_target(&receiver);
}

KTAP_TEST(each_qp_fills_its_own_receive_from_an_srq)
{
	struct endpoint from, to;

	setup.srq_depth = 4;
	connect_pair_with_flags(MRCDV_RECV_PACKED, 0);
	add_pair(&from, &to, MRCDV_RECV_PACKED);
	for (uint64_t id = 0; id < 3; id++)
		post_buffer(&receiver, id, 1000 * id, 100);
	for (uint32_t offset = 0; offset < 100; offset += 50) {
		post_message(&sender, 0, offset, 50);
		expect_packed(&receiver, 0, offset, 50);
		post_message(&from, 0, 1000 + offset, 50);
		expect_packed(&to, 1, offset, 50);
	}
	ASSERT_EQ(room_of(&receiver).recv_queue, 3);
	assert_target(&receiver);
}

/* Receive 1 has taken a Send, and receive 2 is waiting. */
static void start_packing(void)
{
	connect_pair_with_flags(MRCDV_RECV_PACKED, 0);
	post_buffer(&receiver, 1, 0, 100);
	post_buffer(&receiver, 2, 1000, 100);
	post_message(&sender, 0, 0, 10);
	expect_packed(&receiver, 1, 0, 10);
	expect_sent(&sender, 0);
}

KTAP_TEST(send_longer_than_an_empty_receive_fails)
{
	struct request request;

	start_packing();
	make_send(&request, &sender, 1, 0, 101);
	post_doomed(&sender, &request);
	expect_released(&receiver, 1);
	expect_failed_receive(&receiver, 2, IBV_WC_LOC_LEN_ERR);
	expect_send(&sender, 1, IBV_WC_REM_INV_REQ_ERR);
	assert_target(&receiver);
}

KTAP_TEST(key_is_checked_for_each_send)
{
	struct request request;

	start_packing();
	make_send(&request, &sender, 1, 10, 10);
	ASSERT_EQ(ibv_dereg_mr(receiver.target_mr), 0);
	post_doomed(&sender, &request);
	expect_failed_receive(&receiver, 1, IBV_WC_LOC_PROT_ERR);
	expect_flushed_receive(&receiver, 2);
	assert_target(&receiver);
}

KTAP_TEST(send_with_invalidate_is_refused)
{
	struct request request;

	start_packing();
	make_send(&request, &sender, 1, 0, 0);
	request.wr.opcode = IBV_WR_SEND_WITH_INV;
	request.wr.invalidate_rkey = receiver.target_mr->rkey;
	post_doomed(&sender, &request);
	expect_send(&sender, 1, IBV_WC_REM_ACCESS_ERR);
	expect_flushed_receive(&receiver, 1);
}

KTAP_TEST(error_state_flushes_the_receive_in_use_once)
{
	start_packing();
	force_state(&receiver, IBV_QPS_ERR);
	expect_flushed_receive(&receiver, 1);
	expect_flushed_receive(&receiver, 2);
	assert_no_completion(&receiver);
}

KTAP_TEST(reset_forgets_the_flags_and_the_offset)
{
	start_packing();
	force_state(&sender, IBV_QPS_RESET);
	force_state(&receiver, IBV_QPS_RESET);
	setup.psn += 5000;
	connect_endpoints(&sender, &receiver);
	assert_can_send(&sender);
}

#define MESSAGES 400
#define RECEIVE_BYTES 16384

static uint32_t length_of(uint64_t id)
{
	return id % 10 ? id * 37 % 300 : id * 997 % 9000;
}

/* A small CQ and two receives, so that held packets meet both reasons for an RNR NAK. */
KTAP_TEST(packing_survives_loss_and_reordering)
{
	uint64_t receive = 0;
	uint32_t offset = 0;

	setup.cap.max_send_wr = MESSAGES;
	setup.cq_depth = 16;
	lab_impair_link("loss 3% duplicate 3% reorder 20%");
	connect_pair_with_flags(MRCDV_RECV_PACKED, 0);
	counters_start();
	post_buffer(&receiver, 0, 0, RECEIVE_BYTES);
	post_buffer(&receiver, 1, RECEIVE_BYTES, RECEIVE_BYTES);
	for (uint64_t id = 0; id < MESSAGES; id++) {
		struct request request;

		make_send(&request, &sender, id, id, length_of(id));
		request.wr.send_flags = 0;
		post_doomed(&sender, &request);
	}
	await_refusals();

	for (uint64_t id = 0; id < MESSAGES; offset += length_of(id++)) {
		if (offset + length_of(id) > RECEIVE_BYTES) {
			expect_released(&receiver, receive);
			post_buffer(&receiver, receive + 2, receive % 2 * RECEIVE_BYTES,
				    RECEIVE_BYTES);
			receive++;
			offset = 0;
		}
		expect_packed(&receiver, receive, offset, length_of(id));
		ASSERT_BYTES(receiver.target + receive % 2 * RECEIVE_BYTES + offset,
			     sender.source + id, length_of(id));
	}
	ASSERT_GT(counted(&h2, "rx_held"), 0);
	assert_no_completion(&receiver);
}
