// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Things go away under traffic. The lab fails the run if the kernel complains,
 * and its allocator poisons what is freed.
 */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counters.h"
#include "rd_atomic.h"

typedef void request_maker(struct request *request, const struct endpoint *from, uint64_t id,
			   size_t offset, uint32_t length);

/* Queues gibibytes each way, and returns when packets are flying, lost and held. */
static void flood_with(request_maker *make)
{
	/* The delay keeps packets in the network, and the loss keeps some held. */
	lab_impair_link("loss 2% delay 5ms");
	setup.size = MIB;
	setup.cap.max_send_wr = 4096;
	connect_pair();
	counters_start();
	for (int i = 0; i < 2; i++) {
		struct endpoint *from = i ? &receiver : &sender;
		static struct request chain[4096];

		for (size_t id = 0; id < ARRAY_SIZE(chain); id++) {
			make(&chain[id], from, id, 0, MIB);
			if (id)
				chain[id - 1].wr.next = &chain[id].wr;
		}
		post_doomed(from, chain);
	}
	WAIT_UNTIL(counted(&h1, "rx_held") && counted(&h2, "rx_held"));
}

static void flood(void)
{
	flood_with(make_write);
}

static void flood_with_reads(void)
{
	allow_rd_atomic();
	flood_with(make_read);
}

/* Some requests succeed, one fails with @status, and the rest are flushed. */
static void expect_flood_to_end(struct endpoint *from, enum ibv_wc_status status)
{
	struct ibv_wc wc;
	uint64_t id = 0;

	while ((wc = next_completion(from->send_cq)).status == IBV_WC_SUCCESS)
		check_outcome(from, wc, id++, IBV_WC_SUCCESS);
	check_send(from, wc, id, status);
	while (++id < from->cap.max_send_wr)
		expect_send(from, id, IBV_WC_WR_FLUSH_ERR);
}

static void use_short_timeout(void)
{
	/* About 0.27 s, eight times. */
	setup.timeout = 16;
}

/* From now on the target must not change; wiping it makes any late Write show. */
static void freeze_target(struct endpoint *endpoint)
{
	memset(endpoint->target, UNTOUCHED, endpoint->size);
}

KTAP_TEST(qp_destroyed_under_traffic)
{
	use_short_timeout();
	flood();
	ASSERT_EQ(ibv_destroy_qp(receiver.qp), 0);
	freeze_target(&receiver);
	expect_flood_to_end(&sender, IBV_WC_RETRY_EXC_ERR);
	assert_target(&receiver);
	ASSERT_GT(counted(&h2, "rx_drop_no_qp"), 0);
}

KTAP_TEST(qps_reset_under_traffic_and_reused)
{
	struct ibv_wc wc;

	flood();
	force_state(&sender, IBV_QPS_RESET);
	force_state(&receiver, IBV_QPS_RESET);
	freeze_target(&receiver);
	while (ibv_poll_cq(sender.send_cq, 1, &wc))
		ASSERT_EQ(wc.status, IBV_WC_SUCCESS);

	setup.psn += PSN_MASK / 4;
	connect_endpoints(&sender, &receiver);
	assert_can_write(&sender);
}

KTAP_TEST(target_deregistered_under_traffic)
{
	flood();
	ASSERT_EQ(ibv_dereg_mr(receiver.target_mr), 0);
	freeze_target(&receiver);
	expect_flood_to_end(&sender, IBV_WC_REM_ACCESS_ERR);
	expect_qp_failure(&receiver, IBV_EVENT_QP_ACCESS_ERR);
	assert_target(&receiver);
}

KTAP_TEST(source_deregistered_under_traffic)
{
	flood();
	ASSERT_EQ(ibv_dereg_mr(sender.source_mr), 0);
	expect_flood_to_end(&sender, IBV_WC_LOC_PROT_ERR);
}

KTAP_TEST(qp_destroyed_under_reads)
{
	use_short_timeout();
	flood_with_reads();
	ASSERT_EQ(ibv_destroy_qp(receiver.qp), 0);
	freeze_target(&receiver);
	expect_flood_to_end(&sender, IBV_WC_RETRY_EXC_ERR);
	assert_target(&receiver);
}

KTAP_TEST(qps_reset_under_reads_and_reused)
{
	struct ibv_wc wc;

	flood_with_reads();
	force_state(&sender, IBV_QPS_RESET);
	force_state(&receiver, IBV_QPS_RESET);
	freeze_target(&sender);
	while (ibv_poll_cq(sender.send_cq, 1, &wc))
		ASSERT_EQ(wc.status, IBV_WC_SUCCESS);

	setup.psn += PSN_MASK / 4;
	connect_endpoints(&sender, &receiver);
	assert_can_read(&sender);
}

KTAP_TEST(source_deregistered_under_reads)
{
	flood_with_reads();
	ASSERT_EQ(ibv_dereg_mr(receiver.source_mr), 0);
	memset(receiver.source, 0, receiver.size);
	expect_flood_to_end(&sender, IBV_WC_REM_ACCESS_ERR);
	expect_qp_failure(&receiver, IBV_EVENT_QP_ACCESS_ERR);
	/* Neither the old source nor a fresh target has a byte that is 0. */
	ASSERT(!memchr(sender.target, 0, sender.size));
}

KTAP_TEST(target_deregistered_under_reads)
{
	flood_with_reads();
	ASSERT_EQ(ibv_dereg_mr(sender.target_mr), 0);
	freeze_target(&sender);
	expect_flood_to_end(&sender, IBV_WC_LOC_PROT_ERR);
	assert_target(&sender);
}

KTAP_TEST(process_killed_under_traffic)
{
	pid_t child;
	int status;

	child = fork();
	ASSERT_GE(child, 0);
	if (!child) {
		flood();
		raise(SIGKILL);
	}
	ASSERT_EQ(waitpid(child, &status, 0), child);
	ASSERT(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
	/* What is left belongs to QP1. */
	run(NULL, "test \"$(rdma resource show | grep -c 'pd 1 cq 1 qp 1 .*mr 0 ctx 0')\" = 2");
	assert_devices_work();
}

static enum ibv_port_state port_state(const struct endpoint *endpoint)
{
	struct ibv_port_attr port;

	ASSERT_EQ(ibv_query_port(endpoint->context, 1, &port), 0);
	return port.state;
}

/* h2 takes its netdev down, which h1 sees as a loss of carrier. */
KTAP_TEST(connection_survives_a_flap)
{
	uint64_t before;

	setup.timeout = 21;
	flood();
	lab_undo_with(RESTORE_FABRIC);
	run(NULL, "fabric cut h1 h2");
	for (int i = 0; i < 2; i++) {
		struct endpoint *end = i ? &receiver : &sender;

		ASSERT_EQ(expect_event(end, IBV_EVENT_PORT_ERR).element.port_num, 1);
		ASSERT_EQ(port_state(end), IBV_PORT_DOWN);
	}

	run(NULL, "fabric repair h1 h2");
	for (int i = 0; i < 2; i++) {
		struct endpoint *end = i ? &receiver : &sender;

		expect_event(end, IBV_EVENT_PORT_ACTIVE);
		ASSERT_EQ(port_state(end), IBV_PORT_ACTIVE);
		before = counted(end->host, "rx_data_bytes");
		WAIT_UNTIL(counted(end->host, "rx_data_bytes") > before + 2 * MIB);
		expect_send(end->peer, 0, IBV_WC_SUCCESS);
		memcpy(end->model, end->peer->source, end->size);
		assert_target(end);
	}
}

KTAP_TEST(address_removed_under_traffic)
{
	use_short_timeout();
	flood();
	lab_undo_with(RESTORE_FABRIC);
	run(&h1, "ip address del %s/24 dev eth0", h1.ipv4);
	expect_event(&sender, IBV_EVENT_GID_CHANGE);
	expect_flood_to_end(&sender, IBV_WC_RETRY_EXC_ERR);
	ASSERT_GT(counted(&h1, "tx_no_route"), 0);
}

KTAP_TEST(path_mtu_must_fit_the_port)
{
	lab_undo_with("ip -n h1 link set eth0 mtu 9000");
	run(&h1, "ip link set eth0 mtu 1500");
	setup.mtu = IBV_MTU_2048;
	open_pair();
	advance(&sender, peer_attr(&sender), IBV_QPS_INIT);
	ASSERT_EQ(try_move(&sender, peer_attr(&sender), IBV_QPS_RTR), EINVAL);
	setup.mtu = IBV_MTU_1024;
	connect_endpoints(&sender, &receiver);
	assert_can_write(&sender);
}

#define WHILE_STOPPED \
	"trap 'kill -CONT $PPID' EXIT; kill -STOP $PPID;" \
	"until grep -q '^State:.T' /proc/$PPID/status; do :; done;"

static const struct removal {
	const char *name;
	const char *command;
} removals[] = {
	{ "rdma link delete", "rdma link delete mrc1" },
	{ "rdma link delete, with the process stopped", WHILE_STOPPED "rdma link delete mrc1" },
	{ "module unloaded", "rmmod rdma_mrc" },
	{ "netdev moved", "ip -n h1 link set eth0 name moved netns h2" },
	{ "netdev deleted", "ip -n h1 link del eth0" },
	{ "namespace deleted", "ip netns del h1" },
};

/* The command must return, and the device go, while this process still holds it. */
static void remove_device(const struct removal *removal)
{
	struct request request;
	struct ibv_wc wc;
	size_t pinned;

	pinned = pinned_bytes();
	lab_undo_with(RESTORE_FABRIC);
	ktap_on_failure(NULL);
	run(NULL, "%s", removal->command);
	WAIT_UNTIL(access("/sys/class/infiniband/mrc1", F_OK) != 0);
	freeze_target(&sender);

	expect_event(&sender, IBV_EVENT_DEVICE_FATAL);
	WAIT_UNTIL(ibv_poll_cq(sender.send_cq, 1, &wc) < 0);
	ASSERT_LT(ibv_poll_cq(sender.recv_cq, 1, &wc), 0);
	make_write(&request, &sender, 1, 0, 8);
	ASSERT_EQ(try_post(&sender, &request), EIO);
	ASSERT_EQ(try_post_receive(&sender, 1), EIO);
	ASSERT_REFUSED(ibv_alloc_pd(sender.context), EIO);
	assert_target(&sender);
	/* The rest is the receiver's. */
	WAIT_UNTIL(pinned_bytes() <= pinned / 2);
	ASSERT_EQ(ibv_close_device(sender.context), 0);
	ASSERT_EQ(ibv_close_device(receiver.context), 0);
}

static void device_removed_under_traffic(const struct removal *removal)
{
	flood();
	remove_device(removal);
}

KTAP_TABLE(device_removed_under_traffic, removals)

KTAP_TEST(device_removed_under_reads)
{
	flood_with_reads();
	remove_device(&removals[0]);
}

static const struct queue {
	const char *name;
	uint32_t srq_depth;
} queues[] = { { "own queue", 0 }, { "SRQ", 4 } };

/* Each end waits to retry a Send, and holds the packets that came after the other's. */
static void stall(const struct queue *queue)
{
	setup.srq_depth = queue->srq_depth;
	connect_pair();
	counters_start();
	for (int i = 0; i < 2; i++) {
		struct endpoint *from = i ? &receiver : &sender;
		struct request request;

		make_send(&request, from, 0, 0, setup.size);
		post_doomed(from, &request);
		WAIT_UNTIL(counted(from->host, "rx_rnr_naks") > 1);
	}
}

static void qp_destroyed_while_stalled(const struct queue *queue)
{
	use_short_timeout();
	stall(queue);
	endpoint_close(&receiver);
	/* Waiting for ever is only for a peer that answers. */
	expect_send(&sender, 0, IBV_WC_RETRY_EXC_ERR);
	assert_target(&sender);
	assert_target(&receiver);
}

KTAP_TABLE(qp_destroyed_while_stalled, queues)

static void qps_failed_and_reset_while_stalled(const struct queue *queue)
{
	stall(queue);
	force_state(&sender, IBV_QPS_ERR);
	expect_send(&sender, 0, IBV_WC_WR_FLUSH_ERR);
	force_state(&sender, IBV_QPS_RESET);
	force_state(&receiver, IBV_QPS_RESET);
	assert_no_completion(&receiver);

	setup.psn += 5000;
	connect_endpoints(&sender, &receiver);
	assert_can_send(&sender);
	assert_can_send(&receiver);
}

KTAP_TABLE(qps_failed_and_reset_while_stalled, queues)

static void device_removed_while_stalled(const struct queue *queue)
{
	stall(queue);
	remove_device(&removals[0]);
}

KTAP_TABLE(device_removed_while_stalled, queues)
