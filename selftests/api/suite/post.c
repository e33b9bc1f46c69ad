// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Posting: what is carried, what is refused, and whether the granted limits are true. */
#include "wire.h"

#define MAX_SGE 32

KTAP_TEST(post_write_completes_only_at_the_sender)
{
	struct ibv_wc wc;

	open_mrc_pair();
	connect_mrc_pair();
	post_receives(&receiver, 0, 1);
	post_write(&sender, 3, 3, 20000);
	wc = expect_completion(&sender, IBV_WC_SUCCESS);
	ASSERT_EQ(wc.opcode, IBV_WC_RDMA_WRITE);
	ASSERT_EQ(wc.wr_id, 3);
	expect_placed(3, 20000);
	ASSERT(is_untouched(receiver.target, 3));
	ASSERT(is_untouched(receiver.target + 20003, BUFFER_SIZE - 20003));
	assert_no_completion(&receiver);
}

KTAP_TEST(post_immediates_take_receives_in_order)
{
	static const uint32_t lengths[] = { 0, 1, 4095, 4096, 4097, 100000 };

	open_mrc_pair();
	connect_mrc_pair();
	post_receives(&receiver, 0, ARRAY_SIZE(lengths));
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		post_immediate(i, lengths[i], ~i);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct ibv_wc wc = expect_immediate(&receiver, ~i);

		ASSERT_EQ(wc.wr_id, i);
		ASSERT_EQ(wc.byte_len, lengths[i]);
		expect_placed(i, lengths[i]);
		ASSERT_EQ(expect_completion(&sender, IBV_WC_SUCCESS).wr_id, i);
	}
}

KTAP_TEST(post_immediate_without_a_receive_is_fatal)
{
	open_mrc_pair();
	connect_mrc_pair();
	post_immediate(0, 8, 1);
	expect_completion(&sender, IBV_WC_REM_OP_ERR);
	expect_qp_event(&receiver, IBV_EVENT_QP_FATAL);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_ERR);
	ASSERT_EQ(qp_state(&receiver), IBV_QPS_ERR);
}

KTAP_TEST(post_signals_everything_with_sq_sig_all)
{
	struct request request;

	open_mrc_pair();
	sender.mrc.init.sq_sig_all = 1;
	connect_mrc_pair();
	make_write(&request, &sender, 0, 0, 8);
	request.wr.send_flags = 0;
	post(&sender, &request);
	expect_successes(&sender, 1);
}

static const struct operation {
	const char *name;
	enum ibv_wr_opcode opcode;
} other_operations[] = {
	{ "Send", IBV_WR_SEND },
	{ "Send with immediate", IBV_WR_SEND_WITH_IMM },
	{ "Read", IBV_WR_RDMA_READ },
	{ "compare and swap", IBV_WR_ATOMIC_CMP_AND_SWP },
	{ "fetch and add", IBV_WR_ATOMIC_FETCH_AND_ADD },
};

static void post_stops_a_chain_at(const struct operation *operation)
{
	struct ibv_send_wr *bad = NULL;
	struct request chain[3];

	open_mrc_pair();
	connect_mrc_pair();
	for (size_t i = 0; i < ARRAY_SIZE(chain); i++)
		make_write(&chain[i], &sender, 8 * i, 8 * i, 8);
	chain[0].wr.next = &chain[1].wr;
	chain[1].wr.next = &chain[2].wr;
	chain[1].wr.opcode = operation->opcode;
	ASSERT_ERRNO(mrc_post_send(sender.mrc.qp, &chain[0].wr, &bad), EINVAL);
	ASSERT(bad == &chain[1].wr);
	post_write(&sender, 100, 100, 8);
	ASSERT_EQ(expect_completion(&sender, IBV_WC_SUCCESS).wr_id, 0);
	ASSERT_EQ(expect_completion(&sender, IBV_WC_SUCCESS).wr_id, 100);
	expect_placed(0, 8);
	ASSERT(is_untouched(receiver.target + 8, 16));
}
KTAP_TABLE(post_stops_a_chain_at, other_operations)

static void expect_receive_refusal(struct endpoint *endpoint, int sges, int error)
{
	struct ibv_sge list[MAX_SGE + 1] = {};
	struct ibv_recv_wr wr = { .sg_list = list, .num_sge = sges }, *bad = NULL;

	ASSERT_ERRNO(mrc_post_recv(endpoint->mrc.qp, &wr, &bad), error);
	ASSERT(bad == &wr);
}

KTAP_TEST(post_needs_a_qp_in_the_right_state)
{
	struct request request;

	open_mrc_pair();
	make_write(&request, &sender, 0, 0, 8);
	expect_refusal(&request, EINVAL);
	expect_receive_refusal(&sender, 0, EINVAL);
	create_qp(&sender);
	create_qp(&receiver);
	aim(&sender, &receiver);
	expect_receive_refusal(&sender, 0, EINVAL);
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		expect_refusal(&request, EINVAL);
		step(&sender, state);
		post_receives(&sender, 0, 1);
	}
}

KTAP_TEST(post_with_a_bad_local_key_fails_and_flushes)
{
	struct request request;

	open_mrc_pair();
	connect_mrc_pair();
	make_write(&request, &sender, 0, 0, 8);
	request.sge.lkey ^= 1;
	post(&sender, &request);
	post_write(&sender, 8, 8, 8);
	expect_completion(&sender, IBV_WC_LOC_PROT_ERR);
	expect_completion(&sender, IBV_WC_WR_FLUSH_ERR);
	ASSERT(is_untouched(receiver.target, BUFFER_SIZE));
}

KTAP_TEST(limit_on_sges_is_true)
{
	struct ibv_sge list[MAX_SGE + 1];
	struct request request;
	size_t offset = 0;

	open_mrc_pair();
	sender.mrc.init.cap.max_send_sge = MAX_SGE;
	connect_mrc_pair();
	ASSERT_EQ(sender.mrc.init.cap.max_send_sge, MAX_SGE);
	for (size_t i = 0; i < ARRAY_SIZE(list); i++)
		list[i] = (struct ibv_sge){ (uintptr_t)sender.source + (MAX_SGE - i) * 8000,
					    1 + i * 401, sender.source_mr->lkey };
	make_write(&request, &sender, 0, 0, 0);
	request.wr.sg_list = list;
	request.wr.num_sge = MAX_SGE + 1;
	expect_refusal(&request, EINVAL);
	request.wr.num_sge = MAX_SGE;
	post(&sender, &request);
	expect_successes(&sender, 1);
	for (size_t i = 0; i < MAX_SGE; offset += list[i++].length)
		ASSERT_BYTES(receiver.target + offset, (void *)(uintptr_t)list[i].addr,
			     list[i].length);
	expect_receive_refusal(&receiver, receiver.mrc.init.cap.max_recv_sge + 1, EINVAL);
}

static const struct inline_size {
	const char *name;
	uint32_t bytes;
} inline_sizes[] = { { "64", 64 }, { "512", 512 } };

/* The first copy is lost, so the resend shows that the data was taken when it was posted. */
static void limit_on_inline_data_is_true(const struct inline_size *size)
{
	uint8_t data[1024];
	struct request request;
	uint32_t granted;

	open_wire();
	sender.mrc.init.cap.max_inline_data = size->bytes;
	connect_mrc_pair();
	granted = sender.mrc.init.cap.max_inline_data;
	ASSERT(granted >= size->bytes && granted < sizeof(data));
	memcpy(data, sender.source, sizeof(data));
	make_write(&request, &sender, 0, 0, 1);
	request.wr.send_flags |= IBV_SEND_INLINE;
	request.sge = (struct ibv_sge){ (uintptr_t)data, granted + 1, 0 };
	expect_refusal(&request, EINVAL);
	request.sge.length = granted;
	wire_drops = drop_everything;
	post(&sender, &request);
	explicit_bzero(data, sizeof(data));
	WAIT_UNTIL(wire_log.first_packets);
	wire_drops = NULL;
	expect_successes(&sender, 1);
	expect_placed(0, granted);
}
KTAP_TABLE(limit_on_inline_data_is_true, inline_sizes)

KTAP_TEST(limit_on_send_depth_is_true)
{
	struct request request;

	open_wire();
	sender.mrc.init.cap.max_send_wr = 20;
	connect_mrc_pair();
	make_write(&request, &sender, 0, 0, 8);
	for (int round = 0; round < 3; round++) {
		for (uint32_t i = 0; i < sender.mrc.init.cap.max_send_wr; i++)
			post(&sender, &request);
		expect_refusal(&request, ENOMEM);
		expect_successes(&sender, sender.mrc.init.cap.max_send_wr);
	}
}

KTAP_TEST(limit_on_receive_depth_is_true)
{
	open_mrc_pair();
	receiver.mrc.init.cap.max_recv_wr = 20;
	connect_mrc_pair();
	for (int round = 0; round < 3; round++) {
		post_receives(&receiver, 0, receiver.mrc.init.cap.max_recv_wr);
		expect_receive_refusal(&receiver, 0, ENOMEM);
		for (uint32_t i = 0; i < receiver.mrc.init.cap.max_recv_wr; i++) {
			post_immediate(0, 0, i);
			ASSERT_EQ(expect_immediate(&receiver, i).wr_id, i);
		}
	}
}
