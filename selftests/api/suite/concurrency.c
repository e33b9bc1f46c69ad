// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Threads and fork(). */
#include <endian.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "mrc_endpoint.h"

#define THREADS 4
#define MESSAGES 256 /* from each thread */
#define SLOT_SIZE 200

static atomic_uint taken, times_seen[THREADS * MESSAGES];

static void run_threads(void *(*body)(void *))
{
	pthread_t threads[THREADS];

	for (uintptr_t i = 0; i < THREADS; i++)
		ASSERT_EQ(pthread_create(&threads[i], NULL, body, (void *)i), 0);
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(pthread_join(threads[i], NULL), 0);
}

static bool take_immediates(void)
{
	struct ibv_wc wcs[4];
	int count = mrc_poll_cq(receiver.mrc.cq, ARRAY_SIZE(wcs), wcs);

	ASSERT_GE(count, 0);
	for (int i = 0; i < count; i++) {
		uint32_t number = be32toh(wcs[i].imm_data);

		ASSERT_EQ(wcs[i].status, IBV_WC_SUCCESS);
		ASSERT_LT(number, THREADS * MESSAGES);
		expect_placed(number * SLOT_SIZE, SLOT_SIZE);
		times_seen[number]++;
		taken++;
	}
	return taken >= THREADS * MESSAGES;
}

static void *post_and_poll(void *thread)
{
	for (uint32_t i = 0; i < MESSAGES; i++) {
		uint32_t number = (uintptr_t)thread * MESSAGES + i;

		post_receives(&receiver, 0, 1);
		post_immediate(number * SLOT_SIZE, SLOT_SIZE, number);
		take_immediates();
	}
	WAIT_UNTIL(take_immediates());
	expect_successes(&sender, MESSAGES);
	return NULL;
}

KTAP_TEST(threads_share_a_qp_and_its_cq)
{
	open_mrc_pair();
	sender.mrc.init.cap.max_send_wr = THREADS * MESSAGES;
	receiver.mrc.init.cap.max_recv_wr = THREADS * MESSAGES;
	connect_mrc_pair();
	run_threads(post_and_poll);
	for (size_t i = 0; i < ARRAY_SIZE(times_seen); i++)
		ASSERT_EQ(times_seen[i], 1);
	assert_no_completion(&sender);
}

static void *use_own_objects(void *thread)
{
	size_t offset = (uintptr_t)thread * SLOT_SIZE;

	for (int round = 0; round < 8; round++) {
		struct endpoint ends[] = { sender, receiver };
		struct request request;

		use_cq(&ends[0], 4, NULL);
		use_cq(&ends[1], 4, NULL);
		connect_mrc_endpoints(&ends[0], &ends[1]);
		memset(receiver.target + offset, UNTOUCHED, SLOT_SIZE);
		make_write(&request, &sender, offset, offset, SLOT_SIZE);
		post(&ends[0], &request);
		expect_successes(&ends[0], 1);
		expect_placed(offset, SLOT_SIZE);
		for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
			ASSERT_EQ(mrc_destroy_qp(ends[i].mrc.qp), 0);
			ASSERT_EQ(mrc_destroy_cq(ends[i].mrc.cq), 0);
		}
	}
	return NULL;
}

KTAP_TEST(threads_share_a_context_and_a_hint)
{
	struct mrc_qp_hint_init_attr hint = {};

	open_mrc_pair();
	sender.mrc.attr.qp_hint = mrc_create_qp_hint(sender.mrc.context, &hint);
	sender.mrc.mask[IBV_QPS_INIT] = MRC_QP_HINT;
	run_threads(use_own_objects);
	ASSERT_EQ(mrc_destroy_qp_hint(sender.mrc.attr.qp_hint), 0);
	ASSERT_EQ(mrc_destroy_cq(sender.mrc.cq), 0);
	ASSERT_EQ(mrc_destroy_context(sender.mrc.context), 0);
}

/* The parent writes to both buffers while they are shared, which must not move its pages. */
KTAP_TEST(fork_leaves_the_parent_working)
{
	int release[2];
	pid_t child;
	char byte;

	open_mrc_pair();
	connect_mrc_pair();
	ASSERT_EQ(pipe(release), 0);
	child = fork();
	if (!child) {
		close(release[1]);
		_exit(read(release[0], &byte, 1));
	}
	transfer(&sender);
	transfer(&receiver);
	close(release[1]);
	expect_clean_exit(child);
	transfer(&sender);
}

KTAP_TEST(fork_lets_the_child_open_its_own_devices)
{
	pid_t child;

	open_mrc_pair();
	connect_mrc_pair();
	child = fork();
	if (!child) {
		open_mrc_pair();
		connect_mrc_pair();
		transfer(&sender);
		_exit(0);
	}
	transfer(&sender);
	expect_clean_exit(child);
	transfer(&receiver);
}
