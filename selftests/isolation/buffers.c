// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A Write's pages are lent to its packets, and a peer on this host gets those very packets. */
#include <string.h>

#include "counters.h"
#include "traffic.h"

KTAP_TEST(held_packet_does_not_show_what_its_buffer_holds_later)
{
	struct ibv_qp_attr one_early;

	open_pair();
	counters_start();
	one_early = peer_attr(&sender);
	one_early.sq_psn = (one_early.sq_psn + 1) & PSN_MASK;
	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTS);
	advance(&sender, one_early, IBV_QPS_RTS);
	post_write(&sender, 1, 0, PAGE);
	ASSERT_COUNTED(&h2, "rx_held", 1);
	force_state(&sender, IBV_QPS_RESET);
	memset(sender.source, 0, PAGE);

	/* An empty Write fills the hole. */
	advance(&sender, peer_attr(&sender), IBV_QPS_RTS);
	post_write(&sender, 2, 0, 0);
	ASSERT_COUNTED(&h2, "rx_data_packets", 2);
	assert_target(&receiver);
}
