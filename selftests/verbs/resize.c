// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* CQs and SRQs grow, and keep their entries in order. */
#include <pthread.h>
#include <stdatomic.h>

#include "traffic.h"

static void complete_writes(uint64_t first, uint64_t end)
{
	for (uint64_t id = first; id < end; id++) {
		post_write_imm(&sender, id, 0, 0);
		expect_send(&sender, id, IBV_WC_SUCCESS);
	}
}

static void expect_receives(uint64_t first, uint64_t end)
{
	for (uint64_t id = first; id < end; id++)
		expect_receive(&receiver, id, 0);
}

KTAP_TEST(cq_resize_keeps_entries_that_wrap)
{
	struct ibv_device_attr device;

	setup.cq_depth = 8;
	connect_pair();
	ASSERT_EQ(ibv_query_device(receiver.context, &device), 0);
	post_receives(&receiver, 0, 64);
	complete_writes(0, 5);
	expect_receives(0, 5);
	complete_writes(5, 13);

	ASSERT_EQ(ibv_resize_cq(receiver.recv_cq, 7), EINVAL);
	ASSERT_EQ(ibv_resize_cq(receiver.recv_cq, 0), EINVAL);
	ASSERT_EQ(ibv_resize_cq(receiver.recv_cq, device.max_cqe + 1), EINVAL);
	ASSERT_EQ(receiver.recv_cq->cqe, 8);
	ASSERT_EQ(ibv_resize_cq(receiver.recv_cq, 20), 0);
	ASSERT_EQ(receiver.recv_cq->cqe, 32);
	complete_writes(13, 37);
	expect_receives(5, 37);

	ASSERT_EQ(ibv_resize_cq(receiver.recv_cq, 1), 0);
	ASSERT_EQ(receiver.recv_cq->cqe, 32);
	assert_no_completion(&receiver);
	endpoint_close(&receiver);
}

KTAP_TEST(cq_stays_armed_through_a_resize)
{
	connect_pair();
	post_receives(&receiver, 0, 1);
	ASSERT_EQ(ibv_req_notify_cq(receiver.recv_cq, 0), 0);
	ASSERT_EQ(ibv_resize_cq(receiver.recv_cq, 1000), 0);
	ASSERT(!is_readable(receiver.channel->fd, 0));
	complete_writes(0, 1);
	ASSERT(is_readable(receiver.channel->fd, PATIENCE_MS));
	expect_receives(0, 1);
}

static int resize_srq(uint32_t max_wr)
{
	return ibv_modify_srq(receiver.srq, &(struct ibv_srq_attr){ .max_wr = max_wr },
			      IBV_SRQ_MAX_WR);
}

static uint32_t srq_size(void)
{
	struct ibv_srq_attr attr;

	ASSERT_EQ(ibv_query_srq(receiver.srq, &attr), 0);
	return attr.max_wr;
}

KTAP_TEST(srq_resize_keeps_entries_that_wrap)
{
	struct ibv_device_attr device;

	setup.srq_depth = 8;
	connect_pair();
	ASSERT_EQ(ibv_query_device(receiver.context, &device), 0);
	post_receives(&receiver, 0, 5);
	complete_writes(0, 5);
	expect_receives(0, 5);
	for (uint64_t id = 5; id < 13; id++)
		post_buffer(&receiver, id, 100 * id, 100);

	ASSERT_EQ(resize_srq(7), EINVAL);
	ASSERT_EQ(resize_srq(device.max_srq_wr + 1), EINVAL);
	ASSERT_EQ(srq_size(), 8);
	ASSERT_EQ(resize_srq(9), 0);
	ASSERT_EQ(srq_size(), 16);
	for (uint64_t id = 13; id < 21; id++)
		post_buffer(&receiver, id, 100 * id, 100);
	ASSERT_EQ(try_post_receive(&receiver, 21), ENOMEM);

	for (uint64_t id = 5; id < 21; id++) {
		post_message(&sender, id, 100 * id, 100);
		expect_message(&receiver, id, 100, 0);
	}
	assert_target(&receiver);
	endpoint_close(&receiver);
}

static atomic_uint completed;
static atomic_bool resized;

static void *send_and_receive(void *unused)
{
	for (; !resized; completed += 4) {
		post_receives(&receiver, completed, 4);
		complete_writes(completed, completed + 4);
		expect_receives(completed, completed + 4);
	}
	return unused;
}

KTAP_TEST(resize_while_another_thread_posts_and_polls)
{
	pthread_t thread;

	setup.cq_depth = setup.srq_depth = 4;
	connect_pair();
	ASSERT_EQ(pthread_create(&thread, NULL, send_and_receive, NULL), 0);
	for (int step = 1; step <= 8; step++) {
		unsigned int before = completed;

		WAIT_UNTIL(completed > before);
		ASSERT_EQ(ibv_resize_cq(receiver.recv_cq, 4 << step), 0);
		ASSERT_EQ(ibv_resize_cq(sender.send_cq, 4 << step), 0);
		ASSERT_EQ(resize_srq(4 << step), 0);
	}
	resized = true;
	ASSERT_EQ(pthread_join(thread, NULL), 0);
	assert_no_completion(&receiver);
}
