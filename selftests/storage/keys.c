// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A kernel client's key works until it is invalidated, and moves no byte after that. */
#include "counters.h"
#include "target.h"

/* These cross from the buffer's first page into its second. */
#define START 3000
#define LENGTH 2000

static void make_access(struct request *request, uint64_t id, enum ibv_wr_opcode opcode,
			const struct command *command)
{
	if (opcode == IBV_WR_RDMA_READ)
		make_read(request, &target, id, 0, LENGTH);
	else
		make_write(request, &target, id, 0, LENGTH);
	aim_request(request, command->address + START, command->key);
}

static void assert_nothing_moved(void)
{
	ASSERT(is_untouched(host_buffer, BUFFER_SIZE));
	ASSERT(is_untouched(target.target, LENGTH));
}

/* The Send invalidates the key if @by_target. Otherwise the host must do so itself. */
static void complete(const struct command *command, bool by_target)
{
	struct request request;

	make_response(&request, 1, command);
	if (by_target)
		add_invalidation(&request, command->key);
	post_doomed(&target, &request);
	expect_sent(&target, 1);
	finish_command();
}

KTAP_TEST(valid_key_reaches_the_clients_pages)
{
	struct request request;
	struct command command;

	target_start();
	command = start_command();
	make_access(&request, 1, IBV_WR_RDMA_WRITE, &command);
	post_doomed(&target, &request);
	expect_send(&target, 1, IBV_WC_SUCCESS);
	ASSERT(is_untouched(host_buffer, START));
	ASSERT_BYTES(host_buffer + START, target.source, LENGTH);
	ASSERT(is_untouched(host_buffer + START + LENGTH, BUFFER_SIZE - START - LENGTH));

	make_access(&request, 2, IBV_WR_RDMA_READ, &command);
	post_doomed(&target, &request);
	expect_read(&target, 2, LENGTH);
	ASSERT_BYTES(target.target, target.source, LENGTH);
	complete(&command, true);
}

static const struct late_access {
	const char *name;
	enum ibv_wr_opcode opcode;
	bool by_target;
	bool registered_again;
} late_accesses[] = {
	{ "Write after a Send with invalidate", IBV_WR_RDMA_WRITE, true, false },
	{ "Read after a Send with invalidate", IBV_WR_RDMA_READ, true, false },
	{ "Write after a local invalidation", IBV_WR_RDMA_WRITE, false, false },
	{ "Read after a local invalidation", IBV_WR_RDMA_READ, false, false },
	{ "Write after the region has a new key", IBV_WR_RDMA_WRITE, true, true },
};

static void old_key_is_refused(const struct late_access *access)
{
	struct request request;
	struct command command;

	target_start();
	command = start_command();
	complete(&command, access->by_target);
	/* A region keeps all of its key but the low byte. */
	if (access->registered_again)
		ASSERT_EQ(start_command().key >> 8, command.key >> 8);
	/* A Read that moved these would show. */
	if (access->opcode == IBV_WR_RDMA_READ)
		fill_random(host_buffer, BUFFER_SIZE);

	make_access(&request, 2, access->opcode, &command);
	post_doomed(&target, &request);
	expect_send(&target, 2, IBV_WC_REM_ACCESS_ERR);
	if (access->opcode == IBV_WR_RDMA_READ)
		ASSERT(is_untouched(target.target, LENGTH));
	else
		assert_nothing_moved();
}

KTAP_TABLE(old_key_is_refused, late_accesses)

/* @netdev loses the packets that arrive with @opcode, until stop_dropping(). */
static void drop(const char *netdev, unsigned int opcode)
{
	lab_undo_with("nft flush ruleset");
	run(NULL,
	    "nft 'table netdev lossy { chain in { type filter hook ingress device %s priority -500;"
	    " udp dport 4971 @th,64,8 %u drop; }; }'",
	    netdev, opcode);
}

static void stop_dropping(void)
{
	run(NULL, "nft flush ruleset");
}

KTAP_TEST(write_that_overtakes_the_invalidation_is_refused)
{
	const unsigned int send_only_with_invalidate = 0xd7;
	struct request requests[2];
	struct command command;

	target_start();
	command = start_command();
	make_response(&requests[0], 1, &command);
	add_invalidation(&requests[0], command.key);
	make_access(&requests[1], 2, IBV_WR_RDMA_WRITE, &command);
	chain_requests(requests, 2);

	drop("h1", send_only_with_invalidate);
	counters_start();
	post_doomed(&target, requests);
	ASSERT_COUNTED(&h1, "rx_held", 1);
	stop_dropping();
	expect_sent(&target, 1);
	expect_send(&target, 2, IBV_WC_REM_ACCESS_ERR);
	finish_command();
	assert_nothing_moved();
}

KTAP_TEST(lost_read_response_is_not_sent_again_after_the_invalidation)
{
	const unsigned int read_response_only = 0xd0;
	struct request requests[2];
	struct command command;

	target_start();
	command = start_command();
	fill_random(host_buffer, BUFFER_SIZE);
	make_access(&requests[0], 1, IBV_WR_RDMA_READ, &command);
	make_response(&requests[1], 2, &command);
	add_invalidation(&requests[1], command.key);
	chain_requests(requests, 2);

	drop("h2", read_response_only);
	post_doomed(&target, requests);
	finish_command();
	stop_dropping();
	expect_send(&target, 1, IBV_WC_REM_ACCESS_ERR);
	ASSERT(is_untouched(target.target, LENGTH));
}

KTAP_TEST(invalidation_needs_the_whole_key)
{
	struct request request;
	struct command command;

	target_start();
	command = start_command();
	make_response(&request, 1, &command);
	add_invalidation(&request, command.key ^ 1);
	post_doomed(&target, &request);
	expect_send(&target, 1, IBV_WC_REM_ACCESS_ERR);
	finish_command();
}

KTAP_TEST(ibv_wr_send_inv_invalidates)
{
	struct request request;
	struct command command;
	struct ibv_qp_ex *qp;

	setup.extended = true;
	target_start();
	command = start_command();
	make_response(&request, 1, &command);
	qp = ibv_qp_to_qp_ex(target.qp);
	ibv_wr_start(qp);
	qp->wr_id = 1;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_send_inv(qp, command.key);
	ibv_wr_set_sge(qp, request.sge.lkey, request.sge.addr, request.sge.length);
	/* It comes too soon for the host to have invalidated the key itself. */
	qp->wr_id = 2;
	ibv_wr_rdma_write(qp, command.key, command.address);
	ibv_wr_set_sge(qp, target.source_mr->lkey, (uintptr_t)target.source, LENGTH);
	ASSERT_EQ(ibv_wr_complete(qp), 0);

	expect_sent(&target, 1);
	expect_send(&target, 2, IBV_WC_REM_ACCESS_ERR);
	finish_command();
	assert_nothing_moved();
}
