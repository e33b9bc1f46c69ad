// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each way for a Read or an atomic to fail: its status, the peer's event, and the flush. */
#include <string.h>

#include "counters.h"
#include "rd_atomic.h"

#define READ IBV_WR_RDMA_READ
#define ADD IBV_WR_ATOMIC_FETCH_AND_ADD
#define SWAP IBV_WR_ATOMIC_CMP_AND_SWP
#define GOOD_LENGTH 30000

static void aim_at(struct request *request, ptrdiff_t offset)
{
	aim_request(request, (uintptr_t)receiver.target + offset, receiver.target_mr->rkey);
}

static void aim_through(struct request *request, struct ibv_pd *pd, size_t size,
			unsigned int access)
{
	aim_request(request, (uintptr_t)receiver.target,
		    register_memory(pd, receiver.target, size, access)->rkey);
}

static unsigned int right_for(const struct request *request)
{
	return request->wr.opcode == READ ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_ATOMIC;
}

static void wrong_rkey(struct request *request)
{
	aim_request(request, (uintptr_t)receiver.target, receiver.target_mr->rkey ^ 1);
}

static void rkey_of_other_pd(struct request *request)
{
	aim_through(request, ibv_alloc_pd(receiver.context), receiver.size, setup.access);
}

static void region_lacks_the_right(struct request *request)
{
	aim_through(request, receiver.pd, receiver.size, setup.access & ~right_for(request));
}

static void region_is_a_byte_short(struct request *request)
{
	aim_through(request, receiver.pd, request->sge.length - 1, setup.access);
}

static void before_start(struct request *request)
{
	aim_at(request, -8);
}

static void last_packet_past_end(struct request *request)
{
	request->sge.length = 3 * PAGE;
	aim_at(request, receiver.size - 3 * PAGE + 1);
}

static void address_wraps(struct request *request)
{
	aim_request(request, UINT64_MAX - 7, receiver.target_mr->rkey);
}

static void misaligned(struct request *request)
{
	aim_at(request, 4);
}

static void wrong_lkey(struct request *request)
{
	request->sge.lkey ^= 1;
}

static void buffer_not_writable(struct request *request)
{
	request->sge.lkey = register_memory(sender.pd, sender.target, sender.size, 0)->lkey;
}

static void buffer_past_end(struct request *request)
{
	request->sge.addr = (uintptr_t)sender.target + sender.size - 7;
}

static void buffer_too_short(struct request *request)
{
	request->sge.length = 7;
}

static void too_long(struct request *request)
{
	request->sge.length = GIB + 1;
}

static const struct mistake {
	const char *name;
	void (*make)(struct request *request);
	enum ibv_wr_opcode opcode;
	enum ibv_wc_status status;
} mistakes[] = {
	{ "Read, wrong rkey", wrong_rkey, READ, IBV_WC_REM_ACCESS_ERR },
	{ "Read, rkey of another PD", rkey_of_other_pd, READ, IBV_WC_REM_ACCESS_ERR },
	{ "Read, region lacks the right", region_lacks_the_right, READ, IBV_WC_REM_ACCESS_ERR },
	{ "Read, starts too early", before_start, READ, IBV_WC_REM_ACCESS_ERR },
	{ "Read, last packet ends too late", last_packet_past_end, READ, IBV_WC_REM_ACCESS_ERR },
	{ "Read, address wraps", address_wraps, READ, IBV_WC_REM_ACCESS_ERR },
	{ "Read, wrong lkey", wrong_lkey, READ, IBV_WC_LOC_PROT_ERR },
	{ "Read, buffer not writable", buffer_not_writable, READ, IBV_WC_LOC_PROT_ERR },
	{ "Read, buffer ends too late", buffer_past_end, READ, IBV_WC_LOC_PROT_ERR },
	{ "Read, over 1 GiB", too_long, READ, IBV_WC_LOC_LEN_ERR },
	{ "add, wrong rkey", wrong_rkey, ADD, IBV_WC_REM_ACCESS_ERR },
	{ "add, region lacks the right", region_lacks_the_right, ADD, IBV_WC_REM_ACCESS_ERR },
	{ "add, starts too early", before_start, ADD, IBV_WC_REM_ACCESS_ERR },
	{ "add, misaligned", misaligned, ADD, IBV_WC_REM_INV_REQ_ERR },
	{ "add, buffer not writable", buffer_not_writable, ADD, IBV_WC_LOC_PROT_ERR },
	{ "swap, rkey of another PD", rkey_of_other_pd, SWAP, IBV_WC_REM_ACCESS_ERR },
	{ "swap, region lacks the right", region_lacks_the_right, SWAP, IBV_WC_REM_ACCESS_ERR },
	{ "swap, ends too late", region_is_a_byte_short, SWAP, IBV_WC_REM_ACCESS_ERR },
	{ "swap, misaligned", misaligned, SWAP, IBV_WC_REM_INV_REQ_ERR },
	{ "swap, buffer too short", buffer_too_short, SWAP, IBV_WC_LOC_LEN_ERR },
};

static void assert_aftermath(enum ibv_wc_status status)
{
	ASSERT_EQ(qp_state(&sender), IBV_QPS_ERR);
	if (status == IBV_WC_REM_ACCESS_ERR)
		expect_qp_failure(&receiver, IBV_EVENT_QP_ACCESS_ERR);
	else if (status == IBV_WC_REM_INV_REQ_ERR)
		expect_qp_failure(&receiver, IBV_EVENT_QP_REQ_ERR);
	else
		ASSERT_EQ(qp_state(&receiver), IBV_QPS_RTS);
	assert_target(&sender);
	assert_target(&receiver);
	assert_no_completion(&sender);
	assert_no_completion(&receiver);
	assert_no_event(&sender);
}

/* Posts a good Read, the bad request unsignalled, and a good Write. */
static void bad_rd_atomic(const struct mistake *mistake)
{
	struct request chain[3];

	allow_rd_atomic();
	connect_pair();
	/* Otherwise a result that should not come would look like an untouched buffer. */
	memcpy(receiver.target + 8, receiver.source, receiver.size - 8);
	memcpy(receiver.model + 8, receiver.source, receiver.size - 8);
	memset(sender.target, 0, 100);
	memset(sender.model, 0, 100);

	make_read(&chain[0], &sender, 0, 20000, GOOD_LENGTH);
	make_rd_atomic(&chain[1], &sender, 1, mistake->opcode);
	make_write(&chain[2], &sender, 2, 1000, 100);
	chain[1].wr.send_flags = 0;
	mistake->make(&chain[1]);
	apply_to_models(&sender, &chain[0].wr);
	chain_requests(chain, ARRAY_SIZE(chain));
	post_doomed(&sender, chain);

	expect_read(&sender, 0, GOOD_LENGTH);
	expect_send(&sender, 1, mistake->status);
	expect_send(&sender, 2, IBV_WC_WR_FLUSH_ERR);
	assert_aftermath(mistake->status);
}

KTAP_TABLE(bad_rd_atomic, mistakes)

static const struct operation {
	const char *name;
	enum ibv_wr_opcode opcode;
} operations[] = { { "Read", READ }, { "add", ADD } };

static void qp_must_allow_the_operation(const struct operation *operation)
{
	struct ibv_qp_attr attr = {};
	struct request request;

	allow_rd_atomic();
	connect_pair();
	make_rd_atomic(&request, &sender, 1, operation->opcode);
	attr.qp_access_flags = setup.access & ~right_for(&request);
	ASSERT_EQ(ibv_modify_qp(receiver.qp, &attr, IBV_QP_ACCESS_FLAGS), 0);
	post_doomed(&sender, &request);
	expect_send(&sender, 1, IBV_WC_REM_ACCESS_ERR);
	assert_aftermath(IBV_WC_REM_ACCESS_ERR);
}

KTAP_TABLE(qp_must_allow_the_operation, operations)

static void operation_cannot_be_inline(const struct operation *operation)
{
	struct request request;

	allow_rd_atomic();
	setup.cap.max_inline_data = 64;
	connect_pair();
	make_rd_atomic(&request, &sender, 1, operation->opcode);
	request.wr.send_flags |= IBV_SEND_INLINE;
	ASSERT_EQ(try_post(&sender, &request), EINVAL);
	assert_can_read(&sender);
}

KTAP_TABLE(operation_cannot_be_inline, operations)

static void connect_with_responder_depth(uint8_t depth)
{
	allow_rd_atomic();
	open_pair();
	advance(&sender, peer_attr(&sender), IBV_QPS_RTS);
	setup.rd_atomic = depth;
	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTS);
}

KTAP_TEST(responder_of_depth_0_takes_no_read)
{
	struct request request;

	connect_with_responder_depth(0);
	make_read(&request, &sender, 1, 0, 100);
	post_doomed(&sender, &request);
	expect_send(&sender, 1, IBV_WC_REM_INV_REQ_ERR);
	assert_aftermath(IBV_WC_REM_INV_REQ_ERR);
}

/* The third is refused while the first two are unanswered, and must not take them with it. */
KTAP_TEST(one_read_too_many_fails_after_the_others_complete)
{
	struct request request;

	connect_with_responder_depth(2);
	lab_drop(&h1, RESPONSE_STREAM);
	counters_start();
	post_read(&sender, 0, 0, 9000);
	post_read(&sender, 1, 10000, 9000);
	make_read(&request, &sender, 2, 20000, 9000);
	post_doomed(&sender, &request);
	ASSERT_COUNTED(&h2, "rx_invalid_requests", 1);
	assert_no_completion(&sender);

	lab_stop_dropping(&h1);
	expect_read(&sender, 0, 9000);
	expect_read(&sender, 1, 9000);
	expect_send(&sender, 2, IBV_WC_REM_INV_REQ_ERR);
	assert_aftermath(IBV_WC_REM_INV_REQ_ERR);
}
