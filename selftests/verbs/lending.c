// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A thread that spins on an empty CQ sends for its user's QPs that have fallen behind. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "counters.h"
#include "mrc_endpoint.h"
#include "rd_atomic.h"

#define LENGTH (4 * MIB)
#define READS 8
#define POLLS 1000
#define LENT "tx_lent_batches"

/* Has no traffic of its own, and is on the other device than the QP that sends. */
static struct endpoint idler;
static atomic_bool done;

static void poll_classic(void)
{
	struct ibv_wc wc;

	ASSERT_EQ(ibv_poll_cq(idler.send_cq, 1, &wc), 0);
}

static void poll_extended(void)
{
	static struct ibv_cq_ex *cq;

	if (!cq)
		cq = ibv_create_cq_ex(idler.context, &(struct ibv_cq_init_attr_ex){ .cqe = 1 });
	ASSERT(cq);
	ASSERT_EQ(ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}), ENOENT);
}

static void poll_mrc(void)
{
	struct ibv_wc wc;

	ASSERT_EQ(mrc_poll_cq(idler.mrc.cq, 1, &wc), 0);
}

static void connect_reader(void)
{
	allow_rd_atomic();
	setup.size = LENGTH;
	setup.rd_atomic = READS;
	connect_pair();
	counters_start();
}

static void post_reads(void)
{
	for (size_t id = 0; id < READS; id++)
		post_read(&sender, id, id * (LENGTH / READS), LENGTH / READS);
}

/* Only @poll ever finds a CQ empty: the reader's own is left alone until an event comes. */
static void read_while_polling(void (*poll)(void))
{
	uint64_t deadline = now_ms() + PATIENCE_MS;
	struct request request;

	make_read(&request, &sender, 1, 0, LENGTH);
	ASSERT_EQ(ibv_req_notify_cq(sender.send_cq, 0), 0);
	post(&sender, &request);
	while (!is_readable(sender.channel->fd, 0)) {
		ASSERT(now_ms() < deadline);
		for (int i = 0; i < POLLS; i++)
			poll();
	}
	ASSERT_EQ(ibv_get_cq_event(sender.channel, &(struct ibv_cq *){ NULL }, &(void *){ NULL }),
		  0);
	ibv_ack_cq_events(sender.send_cq, 1);
	expect_read(&sender, 1, LENGTH);
	assert_target(&sender);
}

/* The workers may win any one Read, if the thread is not running just then. */
static void read_until_lent(void (*poll)(void))
{
	uint64_t deadline = now_ms() + PATIENCE_MS;

	while (!counted(&h2, LENT)) {
		ASSERT(now_ms() < deadline);
		read_while_polling(poll);
	}
}

static const struct polling {
	const char *name;
	void (*poll)(void);
} pollings[] = {
	{ "ibv_poll_cq", poll_classic },
	{ "ibv_start_poll", poll_extended },
};

static void spinning_thread_sends_responses(const struct polling *polling)
{
	connect_reader();
	endpoint_open(&idler, &h1);
	read_until_lent(polling->poll);
}

KTAP_TABLE(spinning_thread_sends_responses, pollings)

KTAP_TEST(mrc_poll_cq_lends_nothing)
{
	connect_reader();
	open_mrc_endpoint(&idler, &h1);
	for (int i = 0; i < READS; i++)
		read_while_polling(poll_mrc);
	ASSERT_EQ(counted(&h2, LENT), 0);
}

static const struct opener {
	const char *name;
	bool is_root;
} openers[] = {
	{ "through its own context", false },
	{ "through one from before its setuid", true },
};

static void nobody_lends_to_another_user(const struct opener *opener)
{
	connect_reader();
	if (opener->is_root)
		endpoint_open(&idler, &h1);
	drop_privileges(NOBODY, 16 * LENGTH);
	if (!opener->is_root)
		endpoint_open(&idler, &h1);
	for (int i = 0; i < READS; i++)
		read_while_polling(poll_classic);
	ASSERT_EQ(counted(&h2, LENT), 0);
}

KTAP_TABLE(nobody_lends_to_another_user, openers)

static void *spin(void *unused)
{
	while (!done)
		poll_classic();
	return unused;
}

KTAP_TEST(qps_are_destroyed_while_threads_send_for_them)
{
	uint64_t deadline = now_ms() + PATIENCE_MS;
	pthread_t threads[2];

	connect_reader();
	endpoint_open(&idler, &h1);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(pthread_create(&threads[i], NULL, spin, NULL), 0);
	for (int round = 0; round < 10 || !counted(&h2, LENT); round++) {
		ASSERT(now_ms() < deadline);
		post_reads();
		usleep(1000);
		ASSERT_EQ(ibv_destroy_qp(receiver.qp), 0);
		ASSERT_EQ(ibv_destroy_qp(sender.qp), 0);
		while (ibv_poll_cq(sender.send_cq, 1, &(struct ibv_wc){}) > 0)
			continue;
		replace_qp(&sender);
		replace_qp(&receiver);
		connect_endpoints(&sender, &receiver);
	}
	done = true;
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(pthread_join(threads[i], NULL), 0);
	read_while_polling(poll_classic);
}
