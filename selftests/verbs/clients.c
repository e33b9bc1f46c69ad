// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What perftest and NCCL expect of a device, beyond the verbs' own rules. */
#include <endian.h>
#include <pthread.h>
#include <string.h>

#include "traffic.h"

KTAP_TEST(port_looks_like_roce)
{
	struct ibv_context *context = open_device(&h1);
	struct ibv_port_attr port;
	union ibv_gid gid;
	__be16 pkey;

	ASSERT_EQ(context->device->transport_type, IBV_TRANSPORT_IB);
	ASSERT_EQ(ibv_query_port(context, 1, &port), 0);
	ASSERT_EQ(port.state, IBV_PORT_ACTIVE);
	ASSERT_EQ(port.link_layer, IBV_LINK_LAYER_ETHERNET);
	ASSERT_EQ(port.active_mtu, IBV_MTU_4096);
	ASSERT_EQ(ibv_query_pkey(context, 1, 0, &pkey), 0);
	ASSERT_EQ(be16toh(pkey), 0xffff);
	ASSERT_GE(port.gid_tbl_len, 3);
	for (int index = 0; index < port.gid_tbl_len; index++)
		ASSERT_EQ(ibv_query_gid(context, 1, index, &gid), 0);
}

KTAP_TEST(devices_have_distinct_guids)
{
	struct ibv_device_attr one, other;

	ASSERT_EQ(ibv_query_device(open_device(&h1), &one), 0);
	ASSERT_EQ(ibv_query_device(open_device(&h2), &other), 0);
	ASSERT(one.node_guid && one.sys_image_guid);
	ASSERT_NE(one.node_guid, other.node_guid);
	ASSERT_NE(one.sys_image_guid, other.sys_image_guid);
}

/* ib_write_lat: queues of one entry, and no verb called while it waits for data. */
KTAP_TEST(ping_pong_on_the_last_byte)
{
	const uint32_t length = 9000;

	setup.cap.max_send_wr = 1;
	setup.cap.max_recv_wr = 1;
	setup.access |= IBV_ACCESS_RELAXED_ORDERING;
	open_pair();
	setup.access = WRITABLE;
	connect_endpoints(&sender, &receiver);
	for (uint8_t turn = 0; turn < 100; turn++) {
		struct endpoint *from = turn % 2 ? &receiver : &sender;
		const uint8_t *last = from->peer->target + length - 1;

		from->source[length - 1] = turn;
		post_write(from, turn, 0, length);
		WAIT_UNTIL(__atomic_load_n(last, __ATOMIC_ACQUIRE) == turn);
		expect_send(from, turn, IBV_WC_SUCCESS);
	}
	assert_target(&sender);
	assert_target(&receiver);
}

KTAP_TEST(nccl_connection)
{
	struct request chain[8];
	const size_t last = ARRAY_SIZE(chain) - 1;

	setup.access |= IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
	setup.cap = (struct ibv_qp_cap){ .max_send_wr = 512, .max_send_sge = 1, .max_recv_sge = 1 };
	endpoint_open(&sender, &h1);
	setup.cap.max_recv_wr = 256;
	endpoint_open(&receiver, &h2);
	connect_endpoints(&sender, &receiver);
	ASSERT_EQ(sender.cap.max_recv_wr, 0);
	ASSERT_EQ(try_post_receive(&sender, 0), ENOMEM);

	/* The receiver says where to write, then the sender writes in one chain. */
	assert_can_write(&receiver);
	post_receives(&receiver, last, 1);
	for (size_t i = 0; i <= last; i++) {
		make_write(&chain[i], &sender, i, 8000 * i, i < last ? 8000 : 0);
		if (i < last) {
			chain[i].wr.send_flags = 0;
			chain[i].wr.next = &chain[i + 1].wr;
		}
	}
	add_immediate(&chain[last]);
	post(&sender, chain);
	expect_receive(&receiver, last, 0);
	assert_target(&receiver);
	expect_send(&sender, last, IBV_WC_SUCCESS);
}

#define CONTROL_WRITES 255

static void *watch_control_writes(void *target)
{
	const uint8_t *bytes = target;
	uint8_t last;

	do {
		last = __atomic_load_n(&bytes[PAGE - 1], __ATOMIC_ACQUIRE);
		for (size_t i = 0; i < PAGE; i += 512)
			ASSERT_GE(__atomic_load_n(&bytes[i], __ATOMIC_RELAXED), last);
	} while (last < CONTROL_WRITES);
	return NULL;
}

/* NCCL polls the last field of a control message. */
KTAP_TEST(end_of_a_packet_is_placed_last)
{
	pthread_t watcher;

	connect_pair();
	memset(receiver.target, 0, PAGE);
	ASSERT_EQ(pthread_create(&watcher, NULL, watch_control_writes, receiver.target), 0);
	for (int round = 1; round <= CONTROL_WRITES; round++) {
		memset(sender.source, round, PAGE);
		post_write(&sender, round, 0, PAGE);
		expect_send(&sender, round, IBV_WC_SUCCESS);
	}
	ASSERT_EQ(pthread_join(watcher, NULL), 0);
}
