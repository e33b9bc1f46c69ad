// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* To the queues of its own host, a QP is one flow that waits for room. */
#include "counters.h"
#include "datagram.h"

#define UNSTALL "fabric link h1 h2"

/* @flows prints how many flows the qdisc holds. fq sorts none until it has eight packets. */
static const struct qdisc {
	const char *name;
	const char *flows;
	bool must_be_primed;
} qdiscs[] = {
	{ "fq_codel", "tc class show dev eth0 | grep -c '^class fq_codel'", false },
	{ "sfq", "tc class show dev eth0 | grep -c '^class sfq'", false },
	{ "cake", "tc class show dev eth0 | grep -c '^class cake'", false },
	{ "fq", "tc -s qdisc show dev eth0 | sed -n 's/^ *flows \\([0-9]*\\) .*/\\1/p'", true },
};

static void start_stalled_write(const char *qdisc, bool prime)
{
	setup.mtu = IBV_MTU_1024;
	setup.timeout = 24;
	connect_pair();
	lab_undo_with(UNSTALL);
	lab_stall_queue("eth0", qdisc);
	/* By default, ping's socket buffer lets too few packets into the queue. */
	if (prime)
		run(&h1, "ping -q -c 60 -l 60 -s 1000 -S 200000 -w 1 10.0.0.2 >/dev/null; true");
	counters_start();
	post_write(&sender, 1, 0, setup.size);
	WAIT_UNTIL(counted(&h1, "tx_data_packets") >= 5);
}

static void finish_stalled_write(void)
{
	lab_release_queue("eth0");
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	assert_target(&receiver);
}

static void qp_is_one_flow(const struct qdisc *qdisc)
{
	start_stalled_write(qdisc->name, qdisc->must_be_primed);
	/* Pings and the host's neighbour discovery may be two more; the QP has five EVs in it. */
	run(&h1, "flows=$(%s); echo \"# $flows flows\"; [ $flows -ge %d ] && [ $flows -le 3 ]",
	    qdisc->flows, 1 + qdisc->must_be_primed);
	finish_stalled_write();
}

KTAP_TABLE(qp_is_one_flow, qdiscs)

/* The window of 64 packets would overflow this queue at once. */
KTAP_TEST(qp_waits_for_room_in_a_short_queue)
{
	start_stalled_write("pfifo limit 16", false);
	WAIT_UNTIL(counted(&h2, "rx_data_packets") >= 2);
	ASSERT_LT(counted(&h1, "tx_data_packets"), 16);
	ASSERT_EQ(counted(&h1, "tx_dropped"), 0);
	finish_stalled_write();
}

KTAP_TEST(stalled_plane_does_not_hold_up_the_other)
{
	setup.mtu = IBV_MTU_1024;
	setup.size = MIB;
	lab_undo_with(RESTORE_FABRIC);
	run(NULL, "fabric up leaves 1 spines 0 planes 2");
	connect_pair();
	lab_stall_queue("eth1", "pfifo");
	post_write(&sender, 1, 0, setup.size);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	assert_target(&receiver);
}

/* Packets for a next hop that stops answering ARP stay queued for as long as it is asked. */
KTAP_TEST(dead_next_hop_does_not_hold_up_the_other)
{
	setup.mtu = IBV_MTU_1024;
	setup.size = MIB;
	connect_pair();
	lab_undo_with(RESTORE_FABRIC);
	run(&h1, "sysctl -qw net.ipv4.fib_multipath_hash_policy=1"
		 " net.ipv4.neigh.eth0.mcast_solicit=1000 &&"
		 " ip route add 10.0.0.2 nexthop via 10.0.0.2 nexthop via 10.0.0.99 &&"
		 " ip neigh add 10.0.0.99 lladdr 02:00:00:00:00:02 dev eth0");
	post_write(&sender, 0, 0, setup.size);
	expect_send(&sender, 0, IBV_WC_SUCCESS);

	run(&h1, "ip neigh del 10.0.0.99 dev eth0");
	post_write(&sender, 1, 0, setup.size);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	run(&h1, "ip neigh show 10.0.0.99 | grep -q INCOMPLETE");
	assert_target(&receiver);
}

/* Far more than the queue holds. Nothing resends a datagram, so the QP must wait. */
KTAP_TEST(datagrams_wait_for_room_and_none_is_lost)
{
	const uint32_t count = 512, length = 1000;
	struct ibv_ah *ah;

	setup.cap.max_send_wr = setup.cap.max_recv_wr = count;
	setup.size = count * DATAGRAM_SLOT;
	open_datagram_pair();
	ah = peer_ah(&sender);
	lab_undo_with(UNSTALL);
	lab_stall_queue("eth0", "pfifo limit 200");
	counters_start();
	for (uint32_t id = 0; id < count; id++) {
		post_slot(&receiver, id);
		post_datagram(&sender, ah, id, length);
	}
	WAIT_UNTIL(counted(&h2, "rx_datagrams") >= 2);
	ASSERT_LT(counted(&h1, "tx_datagrams"), 200);

	lab_release_queue("eth0");
	ASSERT_COUNTED(&h2, "rx_datagrams", count);
	for (uint32_t id = 0; id < count; id++) {
		expect_sent(&sender, id);
		ASSERT_EQ(next_completion(receiver.recv_cq).byte_len, GRH_SIZE + length);
	}
	ASSERT_EQ(counted(&h1, "tx_dropped"), 0);
}
