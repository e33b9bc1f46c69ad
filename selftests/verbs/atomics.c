// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Atomics that succeed. */
#include <pthread.h>
#include <string.h>

#include "counters.h"
#include "rd_atomic.h"

#define WORD sizeof(uint64_t)
#define FIRST_VALUE 0x01020304fffffffeULL

static void set_word(struct endpoint *endpoint, size_t index, uint64_t value)
{
	memcpy(endpoint->target + index * WORD, &value, WORD);
	memcpy(endpoint->model + index * WORD, &value, WORD);
}

static const struct step {
	enum ibv_wc_opcode opcode;
	uint64_t compare_add, swap, found;
} steps[] = {
	{ IBV_WC_FETCH_ADD, 3, 0, FIRST_VALUE },
	{ IBV_WC_FETCH_ADD, 0, 0, 0x0102030500000001 },
	{ IBV_WC_COMP_SWAP, 0x0002030500000001, 7, 0x0102030500000001 },
	{ IBV_WC_COMP_SWAP, 0x0102030500000000, 7, 0x0102030500000001 },
	{ IBV_WC_COMP_SWAP, 0x0102030500000001, UINT64_MAX - 1, 0x0102030500000001 },
	{ IBV_WC_FETCH_ADD, 5, 0, UINT64_MAX - 1 },
	{ IBV_WC_FETCH_ADD, UINT64_MAX, 0, 3 },
};

static void post_classic(struct request *request)
{
	ASSERT_EQ(try_post(&sender, request), 0);
}

static void post_extended(struct request *request)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(sender.qp);
	const struct ibv_send_wr *wr = &request->wr;

	ibv_wr_start(qp);
	qp->wr_id = wr->wr_id;
	qp->wr_flags = wr->send_flags;
	if (wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		ibv_wr_atomic_fetch_add(qp, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
					wr->wr.atomic.compare_add);
	else
		ibv_wr_atomic_cmp_swp(qp, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
				      wr->wr.atomic.compare_add, wr->wr.atomic.swap);
	ibv_wr_set_sge(qp, request->sge.lkey, request->sge.addr, request->sge.length);
	ASSERT_EQ(ibv_wr_complete(qp), 0);
}

static const struct style {
	const char *name;
	void (*post)(struct request *request);
} styles[] = { { "ibv_post_send", post_classic }, { "ibv_wr", post_extended } };

/* The word is the last of the region. */
static void atomics_have_exact_results(const struct style *style)
{
	const size_t last = setup.size / WORD - 1;

	allow_rd_atomic();
	setup.extended = true;
	connect_pair();
	counters_start();
	set_word(&receiver, last, FIRST_VALUE);
	for (size_t id = 0; id < ARRAY_SIZE(steps); id++) {
		struct request request;

		make_compare_swap(&request, &sender, id, last * WORD, steps[id].compare_add,
				  steps[id].swap);
		if (steps[id].opcode == IBV_WC_FETCH_ADD)
			request.wr.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD;
		apply_to_models(&sender, &request.wr);
		style->post(&request);
	}
	for (size_t id = 0; id < ARRAY_SIZE(steps); id++) {
		expect_answer(&sender, id, steps[id].opcode, WORD);
		ASSERT_EQ(target_word(&sender, id), steps[id].found);
	}
	ASSERT_EQ(target_word(&receiver, last), 2);
	assert_target(&sender);
	assert_target(&receiver);
	ASSERT_COUNTED(&h2, "rx_atomics", ARRAY_SIZE(steps));
}

KTAP_TABLE(atomics_have_exact_results, styles)

KTAP_TEST(atomic_result_takes_8_bytes_of_a_scatter_list)
{
	struct request request;
	struct ibv_sge list[2];

	allow_rd_atomic();
	setup.cap.max_send_sge = ARRAY_SIZE(list);
	connect_pair();
	set_word(&receiver, 0, FIRST_VALUE);
	list[0] = target_sge(&sender, 501, 3);
	list[1] = target_sge(&sender, 11, 100);
	make_fetch_add(&request, &sender, 1, 0, 1);
	request.wr.sg_list = list;
	request.wr.num_sge = ARRAY_SIZE(list);
	post(&sender, &request);
	expect_answer(&sender, 1, IBV_WC_FETCH_ADD, WORD);
	assert_target(&sender);
}

#define ADDS 500

static void *add_often(void *endpoint)
{
	struct endpoint *from = endpoint;

	for (uint64_t id = 0; id < ADDS; id++) {
		struct request request;

		make_fetch_add(&request, from, id, 0, 1);
		ASSERT_EQ(try_post(from, &request), 0);
	}
	for (uint64_t id = 0; id < ADDS; id++)
		expect_answer(from, id, IBV_WC_FETCH_ADD, WORD);
	return NULL;
}

KTAP_TEST(two_qps_add_to_one_word)
{
	struct endpoint other_sender, other_receiver;
	bool found[2 * ADDS] = {};
	pthread_t thread;

	allow_rd_atomic();
	setup.cap.max_send_wr = ADDS;
	connect_pair();
	endpoint_open(&other_sender, &h1);
	other_receiver = receiver;
	replace_qp(&other_receiver);
	connect_endpoints(&other_sender, &other_receiver);
	set_word(&receiver, 0, 0);

	ASSERT_EQ(pthread_create(&thread, NULL, add_often, &other_sender), 0);
	add_often(&sender);
	ASSERT_EQ(pthread_join(thread, NULL), 0);

	ASSERT_EQ(target_word(&receiver, 0), ARRAY_SIZE(found));
	for (size_t i = 0; i < ARRAY_SIZE(found); i++) {
		uint64_t value = target_word(i % 2 ? &sender : &other_sender, i / 2);

		ASSERT_LT(value, ARRAY_SIZE(found));
		ASSERT(!found[value]);
		found[value] = true;
	}
}
