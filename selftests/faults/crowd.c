// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Many QPs to one peer, and paths that differ from what a QP has been told. */
#include "counters.h"
#include "traffic.h"

#define QPS 128
#define LENGTH (16 * KIB)
/* What most programs ask for: all of its retries take about half a second. */
#define USUAL_TIMEOUT 14

/* Each QP's first window alone would overflow the queue. */
KTAP_TEST(congestion_fails_none_of_many_qps)
{
	static struct ibv_qp *qps[QPS];

	lab_impair_link("oneway rate 10mbit limit 64kb");
	setup.timeout = USUAL_TIMEOUT;
	setup.cq_depth = QPS;
	setup.size = QPS * LENGTH;
	open_pair();
	for (unsigned int i = 0; i < QPS; i++) {
		replace_qp(&sender);
		replace_qp(&receiver);
		connect_endpoints(&sender, &receiver);
		qps[i] = sender.qp;
	}

	for (unsigned int i = 0; i < QPS; i++) {
		sender.qp = qps[i];
		post_write(&sender, i, i * LENGTH, LENGTH);
	}
	for (unsigned int i = 0; i < QPS; i++)
		ASSERT_EQ(next_completion(sender.send_cq).status, IBV_WC_SUCCESS);
	assert_target(&receiver);
}

KTAP_TEST(rc_fits_its_packets_to_a_route_that_only_it_has)
{
	lab_prepare();
	lab_undo_with(RESTORE_FABRIC);
	run(&h1, "ip route add %s dev eth0 mtu 1500", h2.ipv4);
	setup.addressing = OVER_IPV4;
	setup.mtu = IBV_MTU_4096;
	connect_pair();
	counters_start();
	post_write(&sender, 1, 0, LENGTH);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	ASSERT_COUNTED(&h2, "rx_data_packets", LENGTH / 1024);
	assert_target(&receiver);
	assert_can_write(&receiver);
}
