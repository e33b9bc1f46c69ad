// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A peer that never fills a hole uses up only the memory of the cgroup that it is connected to. */
#include <stdio.h>

#include "cgroup.h"
#include "peer.h"

#define PAYLOAD 4096
#define FULL_WINDOW ((WINDOW - 1) * PAYLOAD)
/* More than any pool that all QPs of a device might share. */
#define HOARDERS 20

static struct ibv_qp *connect_hoarder(void)
{
	struct ibv_qp_init_attr_ex init = qp_init_attr(&live);
	struct ibv_qp_attr attr = connection_attr(&live, &h1, PEER_QPN);
	struct endpoint hoarder = { .qp = ibv_create_qp_ex(live.context, &init) };

	ASSERT(hoarder.qp);
	attr.path_mtu = IBV_MTU_4096;
	advance(&hoarder, attr, IBV_QPS_RTR);
	return hoarder.qp;
}

static uint64_t held(void)
{
	return counted(&h2, "rx_held");
}

static uint64_t refused(void)
{
	return counted(&h2, "rx_drop_no_buffer");
}

static uint64_t not_held(void)
{
	return refused() + counted(&h2, "rx_duplicates");
}

/* Sends all of a window but its first packet. Returns how many were held. */
static uint64_t offer_window(const struct ibv_qp *qp)
{
	uint64_t held_before = held(), offered_before = held_before + not_held();

	for (int number = 1; number < WINDOW; number++) {
		struct packet data = make_data(number, 0, PAYLOAD);

		data.dqp = qp->qp_num;
		peer_send(&data);
		/* The netdev's backlog must not overflow while the softirq is put off. */
		if (number % 256 == 0 || number == WINDOW - 1)
			WAIT_UNTIL(held() + not_held() == offered_before + number);
	}
	return held() - held_before;
}

KTAP_TEST(held_packets_are_charged_to_the_owner_and_block_no_connection)
{
	struct ibv_qp *first, *second;
	struct packet early, next;
	uint64_t taken, before;
	int64_t idle, full;
	char limit[32];

	peer_connect(OVER_IPV4);
	cgroup_join();
	first = connect_hoarder();
	second = connect_hoarder();
	cgroup_leave();
	idle = cgroup_memory();

	ASSERT_EQ(offer_window(first), WINDOW - 1);
	full = cgroup_memory();
	ASSERT_GT(full - idle, FULL_WINDOW - MIB / 2);

	snprintf(limit, sizeof(limit), "%lu", full + MIB);
	cgroup_set("memory.max", limit);
	taken = offer_window(second);
	ASSERT_LT(taken, WINDOW / 2);
	ASSERT_LE(cgroup_memory(), full + MIB);
	ASSERT_COUNTED(&h2, "tx_nacks", refused());

	/* A QP of another cgroup still holds packets. */
	early = make_data(2, 0, PMTU);
	peer_send(&early);
	ASSERT_COUNTED(&h2, "rx_held", WINDOW + taken);

	/* A packet that comes in its turn needs no room. */
	next = make_data(0, 0, PAYLOAD);
	next.dqp = second->qp_num;
	before = counted(&h2, "rx_data_packets");
	peer_send(&next);
	ASSERT_COUNTED(&h2, "rx_data_packets", before + 1);

	/* A QP gives its part back as it fails, as well as when it goes. */
	force_state(&(struct endpoint){ .qp = first }, IBV_QPS_ERR);
	WAIT_UNTIL(cgroup_memory() - idle < FULL_WINDOW / 2);
}

KTAP_TEST(page_cache_makes_way_for_held_packets)
{
	struct ibv_qp *qp;
	char limit[32];

	peer_connect(OVER_IPV4);
	cgroup_join();
	qp = connect_hoarder();
	/* Any large file will do that no other test has read. */
	run(NULL, "head -c 24M $(gcc -print-prog-name=cc1) >/dev/null");
	cgroup_leave();
	ASSERT_GT(cgroup_memory(), 20 * MIB);
	snprintf(limit, sizeof(limit), "%ld", cgroup_memory());
	cgroup_set("memory.max", limit);

	WAIT_UNTIL((offer_window(qp), held() == WINDOW - 1));
}

KTAP_TEST(held_packets_come_from_no_shared_pool)
{
	peer_connect(OVER_IPV4);
	for (int i = 0; i < HOARDERS; i++)
		ASSERT_EQ(offer_window(connect_hoarder()), WINDOW - 1);
}
