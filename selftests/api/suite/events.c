// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* CQs, completion channels and asynchronous events. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "mrc_endpoint.h"

static struct mrc_comp_channel *channel;
static int channel_fd;

static void create_channel(void)
{
	ASSERT_EQ(mrc_create_comp_channel(receiver.mrc.context, &channel), 0);
	ASSERT_EQ(mrc_get_comp_channel_fd(channel, &channel_fd), 0);
	use_cq(&receiver, USUAL_CQ_SIZE, channel);
}

static void connect_with_channel(void)
{
	open_mrc_pair();
	create_channel();
	connect_mrc_pair();
	post_receives(&receiver, 0, USUAL_DEPTH);
}

static void deliver_immediate(unsigned int flags)
{
	struct request request;

	make_write(&request, &sender, 0, 0, 8);
	set_immediate(&request, 7);
	request.wr.send_flags |= flags;
	post(&sender, &request);
	expect_successes(&sender, 1);
	expect_immediate(&receiver, 7);
}

static void take_cq_event(void)
{
	struct mrc_cq *cq;
	void *context;

	ASSERT_EQ(mrc_get_cq_event(channel, &cq, &context), 0);
	ASSERT(cq == receiver.mrc.cq);
	ASSERT(context == &receiver);
}

KTAP_TEST(cq_refuses_bad_arguments)
{
	struct ibv_device_attr device;
	struct ibv_wc wc;

	open_mrc_pair();
	create_channel();
	ASSERT_EQ(ibv_query_device(sender.context, &device), 0);
	ASSERT_NULL(mrc_create_cq(NULL, 1, NULL, NULL, 0), EINVAL);
	ASSERT_NULL(mrc_create_cq(sender.mrc.context, 0, NULL, NULL, 0), EINVAL);
	ASSERT_NULL(mrc_create_cq(sender.mrc.context, device.max_cqe + 1, NULL, NULL, 0), EINVAL);
	ASSERT_NULL(mrc_create_cq(sender.mrc.context, 1, NULL, NULL,
				  sender.context->num_comp_vectors),
		    EINVAL);
	ASSERT_NULL(mrc_create_cq(sender.mrc.context, 1, NULL, channel, 0), EINVAL);
	ASSERT_MINUS_ONE(mrc_poll_cq(NULL, 1, &wc), EINVAL);
	ASSERT_MINUS_ONE(mrc_poll_cq(sender.mrc.cq, -1, &wc), EINVAL);
	ASSERT_ERRNO(mrc_req_notify_cq(NULL, 0), EINVAL);
	ASSERT_ERRNO(mrc_destroy_cq(NULL), EINVAL);
}

KTAP_TEST(cq_holds_its_size_and_a_short_poll_drains_it)
{
	struct ibv_wc wcs[USUAL_DEPTH];

	open_mrc_pair();
	use_cq(&receiver, 100, NULL);
	connect_mrc_pair();
	post_receives(&receiver, 0, 100);
	/* A move to ERR queues every flush at once. */
	ASSERT_EQ(set_state(&receiver, IBV_QPS_ERR), 0);
	ASSERT_EQ(mrc_poll_cq(receiver.mrc.cq, 0, wcs), 0);
	ASSERT_EQ(mrc_poll_cq(receiver.mrc.cq, 60, wcs), 60);
	ASSERT_EQ(mrc_poll_cq(receiver.mrc.cq, 60, wcs + 60), 40);
	assert_no_completion(&receiver);
	for (int i = 0; i < 100; i++)
		ASSERT_EQ(wcs[i].wr_id, i);
}

KTAP_TEST(cqs_for_send_and_receive_are_separate)
{
	open_mrc_pair();
	use_cq(&sender, 4, NULL);
	sender.mrc.init.recv_cq = mrc_create_cq(sender.mrc.context, 4, NULL, NULL, 0);
	connect_mrc_pair();
	transfer(&sender);
	sender.mrc.cq = sender.mrc.init.recv_cq;
	transfer(&receiver);
}

KTAP_TEST(channel_refuses_bad_arguments)
{
	struct mrc_cq *cq;
	void *context;

	open_mrc_pair();
	create_channel();
	ASSERT_ERRNO(mrc_create_comp_channel(NULL, &channel), EINVAL);
	ASSERT_ERRNO(mrc_create_comp_channel(sender.mrc.context, NULL), EINVAL);
	ASSERT_MINUS_ONE(mrc_get_comp_channel_fd(NULL, &channel_fd), EINVAL);
	ASSERT_MINUS_ONE(mrc_get_comp_channel_fd(channel, NULL), EINVAL);
	ASSERT_MINUS_ONE(mrc_get_cq_event(NULL, &cq, &context), EINVAL);
	ASSERT_ERRNO(mrc_destroy_comp_channel(NULL), EINVAL);
	ASSERT_EQ(fcntl(channel_fd, F_SETFL, O_NONBLOCK), 0);
	ASSERT_MINUS_ONE(mrc_get_cq_event(channel, &cq, &context), EAGAIN);
}

KTAP_TEST(channel_outlives_its_cqs)
{
	open_mrc_pair();
	create_channel();
	ASSERT_ERRNO(mrc_destroy_comp_channel(channel), EBUSY);
	ASSERT_EQ(mrc_destroy_cq(receiver.mrc.cq), 0);
	ASSERT_EQ(mrc_destroy_comp_channel(channel), 0);
	ASSERT_MINUS_ONE(fcntl(channel_fd, F_GETFD), EBADF);
}

KTAP_TEST(channel_has_one_event_for_each_arming)
{
	connect_with_channel();
	for (int round = 0; round < 3; round++) {
		deliver_immediate(0);
		ASSERT(!is_readable(channel_fd, 0));
		ASSERT_EQ(mrc_req_notify_cq(receiver.mrc.cq, 0), 0);
		deliver_immediate(0);
		WAIT_UNTIL(is_readable(channel_fd, 0));
		take_cq_event();
	}
	mrc_ack_cq_events(receiver.mrc.cq, 3);
	ASSERT_EQ(mrc_destroy_qp(receiver.mrc.qp), 0);
	ASSERT_EQ(mrc_destroy_cq(receiver.mrc.cq), 0);
}

KTAP_TEST(channel_can_wait_for_solicited_completions_and_errors)
{
	connect_with_channel();
	ASSERT_EQ(mrc_req_notify_cq(receiver.mrc.cq, 1), 0);
	deliver_immediate(0);
	deliver_immediate(0);
	ASSERT(!is_readable(channel_fd, 0));
	deliver_immediate(IBV_SEND_SOLICITED);
	take_cq_event();
	ASSERT_EQ(mrc_req_notify_cq(receiver.mrc.cq, 1), 0);
	ASSERT_EQ(set_state(&receiver, IBV_QPS_ERR), 0);
	take_cq_event();
}

static void *destroy_receiver(void *unused)
{
	ASSERT_EQ(mrc_destroy_qp(receiver.mrc.qp), 0);
	ASSERT_EQ(mrc_destroy_cq(receiver.mrc.cq), 0);
	return unused;
}

/* A stall can make this pass when it should not, but never fail. */
static pthread_t start_blocked_destroy(void)
{
	pthread_t thread;

	ASSERT_EQ(pthread_create(&thread, NULL, destroy_receiver, NULL), 0);
	usleep(200000);
	ASSERT_EQ(pthread_tryjoin_np(thread, NULL), EBUSY);
	return thread;
}

KTAP_TEST(cq_destroy_waits_for_acks)
{
	pthread_t thread;

	connect_with_channel();
	ASSERT_EQ(mrc_req_notify_cq(receiver.mrc.cq, 0), 0);
	deliver_immediate(0);
	take_cq_event();
	thread = start_blocked_destroy();
	mrc_ack_cq_events(receiver.mrc.cq, 1);
	ASSERT_EQ(pthread_join(thread, NULL), 0);
}

static void write_with_bad_key(void)
{
	struct request request;

	make_write(&request, &sender, 0, 0, 8);
	request.wr.wr.rdma.rkey ^= 1;
	post_doomed(&sender, &request);
	expect_completion(&sender, IBV_WC_REM_ACCESS_ERR);
}

KTAP_TEST(async_event_names_the_qp_and_destroy_waits_for_its_ack)
{
	struct mrc_async_event event;
	pthread_t thread;

	open_mrc_pair();
	connect_mrc_pair();
	write_with_bad_key();
	ASSERT_MINUS_ONE(mrc_get_async_event(NULL, &event), EINVAL);
	ASSERT_MINUS_ONE(mrc_get_async_event(receiver.mrc.context, NULL), EINVAL);
	ASSERT_EQ(mrc_get_async_event(receiver.mrc.context, &event), 0);
	ASSERT_EQ(event.event_type, IBV_EVENT_QP_ACCESS_ERR);
	ASSERT(event.element.qp == receiver.mrc.qp);
	ASSERT_EQ(qp_state(&receiver), IBV_QPS_ERR);
	ASSERT(is_untouched(receiver.target, BUFFER_SIZE));
	thread = start_blocked_destroy();
	mrc_ack_async_event(&event);
	ASSERT_EQ(pthread_join(thread, NULL), 0);
}

KTAP_TEST(async_event_reports_a_cq_overrun)
{
	struct mrc_async_event event;

	open_mrc_pair();
	use_cq(&receiver, 1, NULL);
	connect_mrc_pair();
	post_receives(&receiver, 0, USUAL_DEPTH);
	for (int i = 0; i < USUAL_DEPTH; i++)
		post_immediate(0, 0, i);
	do {
		ASSERT_EQ(mrc_get_async_event(receiver.mrc.context, &event), 0);
		mrc_ack_async_event(&event);
	} while (event.event_type == IBV_EVENT_QP_FATAL);
	ASSERT_EQ(event.event_type, IBV_EVENT_CQ_ERR);
	ASSERT(event.element.cq == receiver.mrc.cq);
}

/* Flushes more receives than the CQ of a verbs QP holds. */
static struct ibv_cq *overrun_verbs_cq(struct endpoint *endpoint)
{
	struct ibv_cq *cq = ibv_create_cq(endpoint->context, 1, NULL, NULL, 0);
	struct ibv_qp_init_attr init = {
		.send_cq = cq, .recv_cq = cq, .cap = endpoint->mrc.init.cap, .qp_type = IBV_QPT_RC
	};
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
	struct ibv_recv_wr wr = {}, *bad;
	struct ibv_qp *qp;

	ASSERT(cq);
	qp = ibv_create_qp(endpoint->pd, &init);
	ASSERT(qp);
	ASSERT_EQ(ibv_modify_qp(qp, &attr,
				IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
					IBV_QP_ACCESS_FLAGS),
		  0);
	for (int i = 0; i <= cq->cqe; i++)
		ASSERT_EQ(ibv_post_recv(qp, &wr, &bad), 0);
	attr.qp_state = IBV_QPS_ERR;
	ASSERT_EQ(ibv_modify_qp(qp, &attr, IBV_QP_STATE), 0);
	return cq;
}

/* Each kind is raised first in turn, so that a shared queue would show the wrong one. */
static void async_events_have_separate_queues(bool verbs_first)
{
	struct ibv_async_event event;
	struct ibv_cq *cq;

	open_mrc_pair();
	connect_mrc_pair();
	if (!verbs_first)
		write_with_bad_key();
	ASSERT(!is_readable(receiver.context->async_fd, 0));
	cq = overrun_verbs_cq(&receiver);
	WAIT_UNTIL(is_readable(receiver.context->async_fd, 0));
	if (verbs_first)
		write_with_bad_key();
	expect_qp_event(&receiver, IBV_EVENT_QP_ACCESS_ERR);
	ASSERT_EQ(ibv_get_async_event(receiver.context, &event), 0);
	ASSERT_EQ(event.event_type, IBV_EVENT_CQ_ERR);
	ASSERT(event.element.cq == cq);
}

KTAP_TEST(async_events_of_mrc_stay_out_of_the_verbs_queue)
{
	async_events_have_separate_queues(false);
}

KTAP_TEST(async_events_of_verbs_stay_out_of_the_mrc_queue)
{
	async_events_have_separate_queues(true);
}
