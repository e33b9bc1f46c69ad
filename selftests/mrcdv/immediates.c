// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Immediates that take no receive, and how the CQ bounds them and packed Sends. */
#include <rdma/mrc-abi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "streaming.h"

#define CQ_DEPTH 16
#define HALF (CQ_DEPTH / 2)

KTAP_TEST(immediates_leave_the_receives_to_sends)
{
	connect_pair_with_flags(MRCDV_RECV_BARE_IMM, 0);
	post_buffer(&receiver, 3, 20000, 100);
	post_write_imm(&sender, 1, 0, 10000);
	post_write_imm(&sender, 2, 0, 0);
	post_message(&sender, 3, 20000, 50);
	expect_bare_imm(&receiver, 1, 10000);
	expect_bare_imm(&receiver, 2, 0);
	expect_message(&receiver, 3, 50, 0);
	assert_target(&receiver);
}

/* Sends 40 unsignalled immediates or Sends, and waits until the receiver pushes back. */
static void flood(bool with_sends)
{
	counters_start();
	for (uint64_t id = 0; id < 40; id++) {
		struct request request;

		(with_sends ? make_send : make_write)(&request, &sender, id, 8 * id, 8);
		if (!with_sends)
			add_immediate(&request);
		request.wr.send_flags = 0;
		post(&sender, &request);
	}
	await_refusals();
}

static const struct source {
	const char *name;
	bool sends;
} sources[] = { { "immediates", false }, { "packed Sends", true } };

static void cq_pushes_back(const struct source *source)
{
	setup.cq_depth = CQ_DEPTH;
	setup.cap.max_recv_wr = source->sends;
	connect_pair_with_flags(source->sends ? MRCDV_RECV_PACKED : MRCDV_RECV_BARE_IMM, 0);
	if (source->sends)
		post_buffer(&receiver, 5, 0, 1000);
	flood(source->sends);
	ASSERT_EQ(room_of(&receiver).recv_cq, HALF);
	ASSERT(is_untouched(receiver.target + 8UL * HALF, 1000));

	ASSERT_EQ(ibv_resize_cq(receiver.recv_cq, 2 * CQ_DEPTH), 0);
	WAIT_UNTIL(room_of(&receiver).recv_cq == CQ_DEPTH);
	for (uint64_t id = 0; id < 40; id++) {
		if (source->sends)
			expect_packed(&receiver, 5, 8 * id, 8);
		else
			expect_bare_imm(&receiver, id, 8);
	}
	assert_no_completion(&receiver);
	assert_no_event(&receiver);
	assert_target(&receiver);
}

KTAP_TABLE(cq_pushes_back, sources)

KTAP_TEST(flood_leaves_half_of_the_cq_for_sends)
{
	setup.cq_depth = CQ_DEPTH;
	open_pair();
	receiver.send_cq = receiver.recv_cq;
	replace_qp(&receiver);
	connect_with_flags(&sender, &receiver, MRCDV_RECV_BARE_IMM, 0);
	flood(false);
	for (uint64_t id = 0; id < HALF; id++)
		post_write(&receiver, id, 0, 8);
	WAIT_UNTIL(!room_of(&receiver).send_cq);
	await_refusals();

	for (uint64_t id = 0; id < HALF; id++)
		expect_bare_imm(&receiver, id, 8);
	for (uint64_t id = 0; id < HALF; id++)
		expect_send(&receiver, id, IBV_WC_SUCCESS);
	expect_bare_imm(&receiver, HALF, 8);
}

KTAP_TEST(cq_that_has_overrun_fails_the_qp_rather_than_stall_it)
{
	struct endpoint from, to;

	setup.cq_depth = 2;
	connect_pair_with_flags(MRCDV_RECV_BARE_IMM, 0);
	add_pair(&from, &to, 0);
	post_receives(&to, 0, 3);
	force_state(&to, IBV_QPS_ERR);
	expect_event(&receiver, IBV_EVENT_CQ_ERR);

	post_write_imm(&sender, 1, 0, 0);
	expect_send(&sender, 1, IBV_WC_REM_OP_ERR);
	expect_qp_failure(&receiver, IBV_EVENT_QP_FATAL);
}

#define SEND_LAST "@th,64,8 0xc2"

/* The CQ has one entry to promise, and each way of stopping a QP must give it back. */
KTAP_TEST(send_that_has_begun_holds_its_entry_until_its_qp_stops)
{
	static const enum ibv_qp_state stops[] = { IBV_QPS_ERR, IBV_QPS_RESET, IBV_QPS_UNKNOWN };

	lab_drop(&h2, SEND_LAST);
	lab_undo_with("ip netns exec h2 nft flush ruleset; mrcctl dev set mrc1 bursts auto");
	run(NULL, "mrcctl dev set mrc1 bursts off");
	setup.cq_depth = 2;
	connect_pair_with_flags(MRCDV_RECV_BARE_IMM, 0);
	counters_start();

	for (size_t i = 0; i < ARRAY_SIZE(stops); i++) {
		struct endpoint from, to;

		add_pair(&from, &to, MRCDV_RECV_PACKED);
		post_buffer(&to, 1, 5000 * i, 5000);
		post_message(&from, 1, 5000 * i, 5000);
		WAIT_UNTIL(!is_untouched(receiver.target + 5000 * i, 4096));
		ASSERT_EQ(ibv_destroy_qp(from.qp), 0);

		post_write_imm(&sender, i, 0, 0);
		await_refusals();
		assert_no_completion(&receiver);
		if (stops[i] == IBV_QPS_UNKNOWN)
			ASSERT_EQ(ibv_destroy_qp(to.qp), 0);
		else
			force_state(&to, stops[i]);
		if (stops[i] == IBV_QPS_ERR)
			expect_flushed_receive(&to, 1);
		expect_bare_imm(&receiver, i, 0);
		expect_send(&sender, i, IBV_WC_SUCCESS);
	}
}

/* The one mapped ring that has been given @count entries. */
static struct mrc_abi_ring *find_ring(uint32_t count)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	struct mrc_abi_ring *ring;
	char line[512];

	ASSERT(maps);
	do {
		ASSERT(fgets(line, sizeof(line), maps));
		ring = (void *)strtoul(line, NULL, 16);
	} while (!strstr(line, "/dev/infiniband/uverbs") || ring->producer != count);
	fclose(maps);
	return ring;
}

KTAP_TEST(scribbles_on_the_rings_move_no_send_and_overrun_nothing)
{
	struct mrc_abi_ring *receives, *completions;
	struct mrc_abi_recv_wqe *wqe;

	/* So small that the third Send makes the driver read the consumer's index. */
	setup.cq_depth = 4;
	connect_pair_with_flags(MRCDV_RECV_PACKED, 0);
	counters_start();
	/* The Write leaves the sender's rings with 3 entries, and the receiver's CQ with 2. */
	post_buffer(&receiver, 1, 0, 100);
	post_message(&sender, 0, 0, 10);
	post_message(&sender, 1, 10, 10);
	post_write(&sender, 2, 0, 0);
	expect_packed(&receiver, 1, 0, 10);
	expect_packed(&receiver, 1, 10, 10);
	WAIT_UNTIL(room_of(&sender).send_cq == setup.cq_depth - 3);
	receives = find_ring(1);
	completions = find_ring(2);

	wqe = (void *)receives->data;
	memset(wqe, 0xff, sizeof(*wqe) + sizeof(wqe->sge[0]));
	completions->consumer = 1000;
	ASSERT_EQ(room_of(&receiver).recv_cq, 0);
	post_message(&sender, 3, 20, 10);
	await_refusals();

	completions->consumer = 2;
	expect_packed(&receiver, 1, 20, 10);
	assert_no_event(&receiver);
	assert_target(&receiver);
}
