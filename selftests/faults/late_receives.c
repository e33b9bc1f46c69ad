// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sends, Writes and immediates keep their order when receives are late and paths are bad. */
#include "counters.h"
#include "traffic.h"

#define MESSAGES 240
#define SLOT 10000UL
/* Receives are posted for this many messages at a time. */
#define BATCH 12

static uint32_t length_of(uint64_t id)
{
	return id % 7 ? id * 2654435761 % SLOT : id / 70;
}

/* A batch starts with each kind that needs a receive in turn. */
static enum ibv_wr_opcode opcode_of(uint64_t id)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND,
		IBV_WR_SEND_WITH_IMM,
		IBV_WR_RDMA_WRITE_WITH_IMM,
		IBV_WR_RDMA_WRITE,
	};

	return opcodes[(id % BATCH + id / BATCH % 3) % ARRAY_SIZE(opcodes)];
}

static bool is_send(uint64_t id)
{
	return opcode_of(id) == IBV_WR_SEND || opcode_of(id) == IBV_WR_SEND_WITH_IMM;
}

static void post_stream(void)
{
	for (uint64_t id = 0; id < MESSAGES; id++) {
		struct request request;

		make_write(&request, &sender, id, id * SLOT, length_of(id));
		request.wr.opcode = opcode_of(id);
		request.wr.imm_data = immediate_of(id);
		post(&sender, &request);
	}
}

static void expect_arrival(uint64_t id)
{
	if (is_send(id))
		expect_message(&receiver, id, length_of(id),
			       opcode_of(id) == IBV_WR_SEND ? 0 : IBV_WC_WITH_IMM);
	else
		expect_receive(&receiver, id, length_of(id));
	/* The completion vouches for all earlier messages too. */
	ASSERT_BYTES(receiver.target, receiver.model, (id + 1) * SLOT);
}

static void take_batch(uint64_t first)
{
	uint64_t naks = counted(&h2, "tx_rnr_naks"), end = first + BATCH;

	WAIT_UNTIL(counted(&h2, "tx_rnr_naks") > naks);
	assert_no_completion(&sender);
	ASSERT(is_untouched(receiver.target + (first + 1) * SLOT, (MESSAGES - first - 1) * SLOT));

	for (uint64_t id = first; id < end; id++)
		if (opcode_of(id) != IBV_WR_RDMA_WRITE)
			post_buffer(&receiver, id, id * SLOT, SLOT);
	for (uint64_t id = first; id < end; id++)
		if (opcode_of(id) != IBV_WR_RDMA_WRITE)
			expect_arrival(id);
	for (uint64_t id = first; id < end; id++) {
		if (is_send(id))
			expect_sent(&sender, id);
		else
			expect_send(&sender, id, IBV_WC_SUCCESS);
	}
}

static const struct queue {
	const char *name;
	uint32_t srq_depth;
	enum addressing addressing;
} queues[] = { { "own queue, IPv4", 0, OVER_IPV4 }, { "SRQ, IPv6", BATCH, OVER_IPV6 } };

static void late_receives_while_a_path_dies(const struct queue *queue)
{
	lab_undo_with(RESTORE_FABRIC);
	run(NULL, "fabric up spines 3 && fabric link leaf1 spine1 loss 5%% duplicate 5%% &&"
		  " fabric link leaf1 spine2 delay 5ms jitter 5ms loss 5%%");
	setup.addressing = queue->addressing;
	setup.srq_depth = queue->srq_depth;
	setup.mtu = IBV_MTU_1024;
	setup.psn = PSN_MASK - 500;
	setup.size = MESSAGES * SLOT;
	setup.cap.max_send_wr = MESSAGES;
	connect_pair();
	counters_start();

	post_stream();
	for (uint64_t first = 0; first < MESSAGES; first += BATCH) {
		if (first == MESSAGES / 2)
			run(NULL, "fabric fail leaf1 spine3");
		take_batch(first);
	}
	assert_target(&receiver);
	assert_no_completion(&sender);
	assert_no_completion(&receiver);
	ASSERT_GT(counted(&h2, "rx_held"), 0);
	ASSERT_GT(counted(&h2, "rx_duplicates"), 0);
}

KTAP_TABLE(late_receives_while_a_path_dies, queues)
