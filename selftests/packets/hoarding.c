// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A peer that never fills a hole can make RC QPs hold only so much of the kernel's memory. */
#include "peer.h"

#define QP_LIMIT (8 * MIB)
#define DEVICE_LIMIT (64 * MIB)
#define PAYLOAD 4096
#define MAX_HOARDERS (DEVICE_LIMIT / PAYLOAD / (WINDOW - 1) + 2)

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

/* Sends all of a window but its first packet. Returns how many were held. */
static uint64_t offer_window(const struct ibv_qp *qp)
{
	uint64_t held_before = held(), offered_before = held_before + refused();

	for (int number = 1; number < WINDOW; number++) {
		struct packet data = make_data(number, 0, PAYLOAD);

		data.dqp = qp->qp_num;
		peer_send(&data);
		/* The netdev's backlog must not overflow while the softirq is put off. */
		if (number % 256 == 0 || number == WINDOW - 1)
			WAIT_UNTIL(held() + refused() == offered_before + number);
	}
	return held() - held_before;
}

KTAP_TEST(held_packets_are_bounded_and_block_no_connection)
{
	struct ibv_qp *hoarders[MAX_HOARDERS];
	struct packet early, next;
	uint64_t taken, before;
	size_t count = 0;

	peer_connect(OVER_IPV4);
	do {
		ASSERT_LT(count, MAX_HOARDERS);
		hoarders[count] = connect_hoarder();
		taken = offer_window(hoarders[count++]);
		ASSERT_LE(taken * PAYLOAD, QP_LIMIT);
	} while (taken);
	ASSERT_LE(held() * PAYLOAD, DEVICE_LIMIT);
	ASSERT_GT(held() * PAYLOAD, DEVICE_LIMIT / 4);
	ASSERT_COUNTED(&h2, "tx_nacks", refused());

	/* A packet that comes in its turn needs no room. */
	next = make_data(0, 0, PMTU);
	peer_send(&next);
	mark_placed(&next);
	WAIT_UNTIL(counted(&h2, "rx_data_packets") == held() + 1);
	assert_target(&live);

	/* A QP gives its part back as it fails, as well as when it goes. */
	force_state(&(struct endpoint){ .qp = hoarders[0] }, IBV_QPS_ERR);
	ASSERT_GT(offer_window(hoarders[count - 1]), 0);
	while (count--)
		ASSERT_EQ(ibv_destroy_qp(hoarders[count]), 0);
	before = held();
	early = make_data(2, 0, PMTU);
	peer_send(&early);
	ASSERT_COUNTED(&h2, "rx_held", before + 1);
}
