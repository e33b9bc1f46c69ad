// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Once a request has completed, nothing that the program writes to its buffer is sent. */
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

/* The receiver stays connected, and takes the packets that were still queued on the sender. */
KTAP_TEST(queued_packets_do_not_show_what_a_flushed_buffer_holds_later)
{
	setup.mtu = IBV_MTU_1024;
	connect_pair();
	lab_undo_with("fabric link h1 h2");
	lab_stall_queue("eth0", "pfifo");
	counters_start();
	post_write(&sender, 1, 0, PAGE);
	ASSERT_COUNTED(&h1, "tx_data_packets", 4);
	force_state(&sender, IBV_QPS_ERR);
	expect_send(&sender, 1, IBV_WC_WR_FLUSH_ERR);
	memset(sender.source, 0, PAGE);

	lab_release_queue("eth0");
	ASSERT_COUNTED(&h2, "rx_data_packets", 4);
	assert_target(&receiver);
}

/* A Write succeeds by resends on one plane while its first packets still wait on the other. */
KTAP_TEST(queued_packets_do_not_show_what_a_completed_buffer_holds_later)
{
	setup.mtu = IBV_MTU_1024;
	lab_undo_with(RESTORE_FABRIC);
	run(NULL, "fabric up leaves 1 spines 0 planes 2");
	connect_pair();
	lab_stall_queue("eth1", "pfifo");
	counters_start();
	post_write(&sender, 1, 0, setup.size);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	memset(sender.source, 0, setup.size);

	run(&h1, "tc -s qdisc show dev eth1 | grep -q 'backlog [1-9]'");
	lab_release_queue("eth1");
	run(&h1, "until tc -s qdisc show dev eth1 | grep -q 'backlog 0b'; do sleep 0.1; done");
	/* A packet that changed after it was sealed would fail its iCRC. */
	run(NULL, "grep -qx 0 /sys/class/infiniband/mrc2/ports/2/hw_counters/rx_drop_bad_icrc");
	assert_target(&receiver);
}
