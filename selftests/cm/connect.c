// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RDMA CM, whose messages QP1 carries. */
#include <unistd.h>

#include "connection.h"
#include "counters.h"

/* QP1 sends each message this many times, each on its own EV. */
#define COPIES 8
#define REJECTED_BY_CONSUMER 28

static void connect_and_use(uint8_t tag)
{
	request_connection(tag);
	accept_connection();
	assert_connection_works();
}

static void disconnect(void)
{
	ASSERT_EQ(rdma_disconnect(client), 0);
	expect_cm_event(server, RDMA_CM_EVENT_DISCONNECTED);
	ASSERT_EQ(rdma_disconnect(server), 0);
	expect_cm_event(client, RDMA_CM_EVENT_DISCONNECTED);
	/* Its time-wait event would otherwise come to the listener's channel. */
	rdma_destroy_qp(server);
	ASSERT_EQ(rdma_destroy_id(server), 0);
}

static const struct family {
	const char *name;
	enum addressing addressing;
} families[] = { { "IPv4", OVER_IPV4 }, { "IPv6", OVER_IPV6 } };

static void connects_between_namespaces(const struct family *family)
{
	setup.addressing = family->addressing;
	start_listening();
	connect_and_use(1);
	post_receives(&receiver, 9, 1);
	disconnect();
	ASSERT_EQ(next_completion(receiver.recv_cq).status, IBV_WC_WR_FLUSH_ERR);
	connect_and_use(2);
	disconnect();
}

KTAP_TABLE(connects_between_namespaces, families)

/* The CM forgets a request that it has rejected, and would take a late copy for a new one. */
KTAP_TEST(copies_of_a_request_make_one_event)
{
	lab_impair_link("delay 150ms jitter 150ms");
	start_listening();
	counters_start();
	request_connection(1);
	ASSERT_EQ(rdma_reject(server, NULL, 0), 0);
	ASSERT_EQ(rdma_destroy_id(server), 0);
	ASSERT_EQ(expect_cm_event(client, RDMA_CM_EVENT_REJECTED).status, REJECTED_BY_CONSUMER);
	WAIT_UNTIL(counted(&h2, "rx_datagram_copies") >= COPIES - 1);
	request_connection(2);
}

KTAP_TEST(connects_on_two_ports_and_with_either_plane_dead)
{
	lab_undo_with(RESTORE_FABRIC);
	run(NULL, "fabric up leaves 1 spines 0 planes 2");
	start_listening();
	connect_and_use(1);
	disconnect();
	run(NULL, "fabric fail h1 leaf1");
	connect_and_use(2);
	disconnect();
	run(NULL, "fabric repair h1 leaf1 && fabric fail h1 leaf2");
	connect_and_use(3);
	disconnect();
}

KTAP_TEST(connects_while_a_spine_is_dead)
{
	lab_undo_with(RESTORE_FABRIC);
	run(NULL, "fabric up spines 4 && fabric fail leaf1 spine1");
	setup.addressing = OVER_IPV6;
	start_listening();
	for (uint8_t tag = 0; tag < 4; tag++) {
		connect_and_use(tag);
		disconnect();
	}
}

KTAP_TEST(device_removed_with_a_connection_open)
{
	struct request request;

	start_listening();
	connect_and_use(1);
	lab_undo_with(RESTORE_FABRIC);
	run(NULL, "rdma link delete mrc1 && rdma link delete mrc2");
	ASSERT_NE(access("/sys/class/infiniband/mrc1", F_OK), 0);
	expect_cm_event(client, RDMA_CM_EVENT_DEVICE_REMOVAL);
	make_write(&request, &sender, 1, 0, 8);
	ASSERT_EQ(try_post(&sender, &request), EIO);
	ASSERT_EQ(try_post_receive(&receiver, 1), EIO);
	ASSERT_EQ(rdma_destroy_id(client), 0);
}
