// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every operation, both ways at once, on bad paths. Each atomic happens exactly once. */
#include "counters.h"
#include "rd_atomic.h"

#define ROUNDS 80
#define WORD sizeof(uint64_t)
#define SLOT 6000UL

/* A target has a slot for each step of each round, and then the two words for atomics. */
enum step {
	WRITE,
	READ_BACK,
	FETCH_ADD,
	SEND,
	COMPARE_SWAP,
	STEPS
};

#define REQUESTS ((uint64_t)ROUNDS * STEPS)
#define SUM (REQUESTS * SLOT)
#define TOKEN (SUM + WORD)

static uint32_t length_of(uint64_t id)
{
	uint64_t round = id / STEPS;

	return round % 7 ? round * 2654435761 % SLOT : round / 35;
}

/* Each swap succeeds only after the one before it. */
static uint64_t token_of(uint64_t round)
{
	return UNTOUCHED * 0x0101010101010101ULL + round;
}

static void make_step(struct request *request, struct endpoint *from, uint64_t id)
{
	switch (id % STEPS) {
	case WRITE:
		make_write(request, from, id, id * SLOT, length_of(id));
		break;
	case READ_BACK:
		make_read_back(request, from, id, (id - 1) * SLOT, length_of(id));
		request->sge.addr += SLOT;
		break;
	case FETCH_ADD:
		make_fetch_add(request, from, id, SUM, id);
		request->sge = target_sge(from, id * SLOT, WORD);
		break;
	case SEND:
		post_buffer(from->peer, id, id * SLOT, SLOT);
		make_send(request, from, id, id * SLOT, length_of(id));
		break;
	default:
		make_compare_swap(request, from, id, TOKEN, token_of(id / STEPS),
				  token_of(id / STEPS + 1));
		request->sge = target_sge(from, id * SLOT, WORD);
	}
	if (id % 13 == 0)
		request->wr.send_flags |= IBV_SEND_FENCE;
}

static void expect_step(struct endpoint *from, uint64_t id)
{
	switch (id % STEPS) {
	case WRITE:
		expect_send(from, id, IBV_WC_SUCCESS);
		return;
	case SEND:
		expect_sent(from, id);
		expect_message(from->peer, id, length_of(id), 0);
		return;
	case READ_BACK:
		expect_read(from, id, length_of(id));
		break;
	default:
		expect_answer(from, id,
			      id % STEPS == FETCH_ADD ? IBV_WC_FETCH_ADD : IBV_WC_COMP_SWAP, WORD);
	}
	ASSERT_BYTES(from->target + id * SLOT, from->model + id * SLOT, SLOT);
}

static void post_both_ways(uint64_t first, uint64_t end)
{
	for (uint64_t id = first; id < end; id++) {
		struct request request;

		make_step(&request, &sender, id);
		post(&sender, &request);
		make_step(&request, &receiver, id);
		post(&receiver, &request);
	}
}

static void connect_for_mixed_operations(void)
{
	allow_rd_atomic();
	setup.rd_atomic = 4;
	setup.mtu = IBV_MTU_1024;
	setup.psn = PSN_MASK - 100;
	setup.size = TOKEN + WORD;
	setup.cap.max_send_wr = REQUESTS;
	setup.cap.max_recv_wr = ROUNDS;
	connect_pair();
	counters_start();
}

static void expect_exact_results(void)
{
	for (uint64_t id = 0; id < REQUESTS; id++) {
		expect_step(&sender, id);
		expect_step(&receiver, id);
	}
	for (int i = 0; i < 2; i++) {
		struct endpoint *end = i ? &receiver : &sender;

		assert_target(end);
		assert_no_completion(end);
		ASSERT_EQ(target_word(end, TOKEN / WORD), token_of(ROUNDS));
		ASSERT_GT(counted(end->host, "tx_resends"), 0);
		ASSERT_GT(counted(end->host, "rx_duplicates"), 0);
		ASSERT_GT(counted(end->host, "rx_held"), 0);
	}
}

KTAP_TEST(mixed_operations_on_a_bad_link)
{
	lab_impair_link("loss 5% duplicate 10% corrupt 2% reorder 10%");
	connect_for_mixed_operations();
	post_both_ways(0, REQUESTS);
	expect_exact_results();
}

KTAP_TEST(mixed_operations_while_a_path_dies)
{
	lab_undo_with(RESTORE_FABRIC);
	run(NULL, "fabric up spines 3 && fabric link leaf1 spine1 loss 5%% duplicate 10%% &&"
		  " fabric link leaf1 spine2 delay 2ms jitter 2ms loss 5%%");
	setup.addressing = OVER_IPV6;
	connect_for_mixed_operations();
	post_both_ways(0, REQUESTS / 2);
	run(NULL, "fabric fail leaf1 spine3");
	post_both_ways(REQUESTS / 2, REQUESTS);
	expect_exact_results();
}
