// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Datagrams that are refused, dropped, or do not fit. */
#include <string.h>

#include "counters.h"
#include "datagram.h"

#define GSI_QPN 1
#define GSI_QKEY 0x80010000
#define MAD_SIZE 256
#define OWN_QKEY 0x80000000

static struct ibv_ah *ah;

static void start(void)
{
	open_datagram_pair();
	ah = peer_ah(&sender);
	counters_start();
}

static void send_with_qkey(uint32_t qpn, uint32_t qkey)
{
	struct request request;

	make_datagram(&request, &sender, ah, 0, MAD_SIZE);
	request.wr.wr.ud.remote_qpn = qpn;
	request.wr.wr.ud.remote_qkey = qkey;
	ASSERT_EQ(try_post(&sender, &request), 0);
	expect_sent(&sender, 0);
}

static uint32_t qkey_violations(void)
{
	struct ibv_port_attr port;

	ASSERT_EQ(ibv_query_port(receiver.context, 1, &port), 0);
	return port.qkey_viol_cntr;
}

KTAP_TEST(datagram_needs_the_receivers_qkey)
{
	struct ibv_qp_attr attr = { .qkey = QKEY + 1 };
	struct ibv_qp_init_attr init;
	uint32_t before;

	start();
	before = qkey_violations();
	post_slot(&receiver, 0);
	send_with_qkey(receiver.qp->qp_num, QKEY + 1);
	ASSERT_COUNTED(&h2, "rx_drop_bad_qkey", 1);
	ASSERT_EQ(qkey_violations(), before + 1);
	assert_no_completion(&receiver);
	assert_target(&receiver);

	/* The top bit asks for the sending QP's own. */
	send_with_qkey(receiver.qp->qp_num, OWN_QKEY);
	expect_datagram(&receiver, 0, MAD_SIZE, 0);

	ASSERT_EQ(ibv_modify_qp(receiver.qp, &attr, IBV_QP_QKEY), 0);
	post_slot(&receiver, 0);
	send_with_qkey(receiver.qp->qp_num, QKEY + 1);
	expect_datagram(&receiver, 0, MAD_SIZE, 0);
	ASSERT_EQ(ibv_query_qp(receiver.qp, &attr, IBV_QP_QKEY, &init), 0);
	ASSERT_EQ(attr.qkey, QKEY + 1);
	ASSERT_EQ(init.qp_type, IBV_QPT_UD);
}

KTAP_TEST(ordinary_user_cannot_send_with_the_qkey_of_qp1)
{
	/* Base version, class, class version and method. QP1 drops any other MAD. */
	static const uint8_t cm_header[] = { 1, 7, 2, 3 };
	struct ibv_qp_attr attr = { .qkey = GSI_QKEY };

	counters_start();
	drop_privileges(NOBODY, MIB);
	open_datagram_pair();
	ah = peer_ah(&sender);
	ASSERT_EQ(ibv_modify_qp(sender.qp, &attr, IBV_QP_QKEY), EPERM);
	memcpy(sender.source, cm_header, sizeof(cm_header));
	send_with_qkey(GSI_QPN, GSI_QKEY);
	ASSERT_COUNTED(&h2, "rx_drop_bad_qkey", 1);
	ASSERT_EQ(counted(&h2, "rx_datagrams"), 0);
}

KTAP_TEST(datagram_without_a_receive_is_dropped)
{
	start();
	send_with_qkey(receiver.qp->qp_num, QKEY);
	ASSERT_COUNTED(&h2, "rx_drop_not_ready", 1);
	assert_datagram_arrives(&sender, ah);
	assert_no_completion(&receiver);
}

KTAP_TEST(datagram_before_rtr_is_dropped)
{
	start();
	force_state(&receiver, IBV_QPS_RESET);
	advance(&receiver, peer_attr(&receiver), IBV_QPS_INIT);
	post_slot(&receiver, 0);
	send_with_qkey(receiver.qp->qp_num, QKEY);
	ASSERT_COUNTED(&h2, "rx_drop_qp_state", 1);

	force_state(&receiver, IBV_QPS_ERR);
	expect_flushed_receive(&receiver, 0);
	assert_target(&receiver);
}

KTAP_TEST(bad_datagram_longer_than_its_receive_costs_only_that)
{
	start();
	post_buffer(&receiver, 7, 0, GRH_SIZE + MAD_SIZE - 1);
	send_with_qkey(receiver.qp->qp_num, QKEY);
	expect_failed_receive(&receiver, 7, IBV_WC_LOC_LEN_ERR);
	assert_target(&receiver);
	ASSERT_EQ(qp_state(&receiver), IBV_QPS_RTS);
	assert_datagram_arrives(&sender, ah);
}

KTAP_TEST(bad_datagram_receive_fails_the_qp)
{
	struct ibv_sge sge;

	start();
	sge = target_sge(&receiver, 0, DATAGRAM_SLOT);
	sge.lkey ^= 1;
	ASSERT_EQ(try_post_scatter(&receiver, 7, &sge, 1), 0);
	post_slot(&receiver, 8);
	send_with_qkey(receiver.qp->qp_num, QKEY);
	expect_failed_receive(&receiver, 7, IBV_WC_LOC_PROT_ERR);
	expect_flushed_receive(&receiver, 8);
	assert_target(&receiver);
}

static const struct mistake {
	const char *name;
	uint32_t length;
	uint32_t lkey_flips;
	enum ibv_wc_status status;
} mistakes[] = {
	{ "longer than the MTU", 4097, 0, IBV_WC_LOC_LEN_ERR },
	{ "wrong lkey", 100, 1, IBV_WC_LOC_PROT_ERR },
};

static void bad_datagram_is_not_sent(const struct mistake *mistake)
{
	struct request chain[3];

	start();
	post_slot(&receiver, 0);
	post_slot(&receiver, 1);
	for (size_t id = 0; id < ARRAY_SIZE(chain); id++)
		make_datagram(&chain[id], &sender, ah, id, 100);
	chain[1].sge.length = mistake->length;
	chain[1].sge.lkey ^= mistake->lkey_flips;
	chain[1].wr.send_flags = 0;
	chain_requests(chain, ARRAY_SIZE(chain));
	post_doomed(&sender, chain);

	expect_sent(&sender, 0);
	expect_send(&sender, 1, mistake->status);
	expect_send(&sender, 2, IBV_WC_WR_FLUSH_ERR);
	expect_datagram(&receiver, 0, 100, 0);
	ASSERT_COUNTED(&h1, "tx_datagrams", 1);
	assert_target(&receiver);
}

KTAP_TABLE(bad_datagram_is_not_sent, mistakes)

KTAP_TEST(ud_qp_posts_only_sends_with_an_ah_of_its_pd)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_RDMA_WRITE,
		IBV_WR_RDMA_READ,
		IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	struct ibv_ah_attr address;
	struct request request;
	struct ibv_pd *pd;

	start();
	make_datagram(&request, &sender, ah, 1, 8);
	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		request.wr.opcode = opcodes[i];
		ASSERT_EQ(try_post(&sender, &request), EINVAL);
	}
	make_datagram(&request, &sender, NULL, 1, 8);
	ASSERT_EQ(try_post(&sender, &request), EINVAL);

	pd = ibv_alloc_pd(sender.context);
	address = peer_attr(&sender).ah_attr;
	request.wr.wr.ud.ah = ibv_create_ah(pd, &address);
	ASSERT(request.wr.wr.ud.ah);
	ASSERT_EQ(try_post(&sender, &request), EINVAL);
	ASSERT_EQ(ibv_dealloc_pd(pd), EBUSY);
	assert_datagram_arrives(&sender, ah);
}

KTAP_TEST(rc_and_ud_qps_drop_each_others_packets)
{
	struct endpoint connected;

	setup.timeout = 12;
	setup.retries = 0;
	endpoint_open(&connected, &h1);
	start();
	connected.peer = &receiver;
	advance(&connected, peer_attr(&connected), IBV_QPS_RTS);
	post_slot(&receiver, 0);
	post_slot(&connected, 0);

	receiver.peer = &connected;
	post_datagram(&receiver, peer_ah(&receiver), 0, 100);
	expect_sent(&receiver, 0);
	ASSERT_COUNTED(&h1, "rx_drop_bad_opcode", 1);
	assert_no_completion(&connected);
	assert_target(&connected);

	post_message(&connected, 1, 0, 0);
	expect_send(&connected, 1, IBV_WC_RETRY_EXC_ERR);
	WAIT_UNTIL(counted(&h2, "rx_drop_bad_opcode"));
	assert_no_completion(&receiver);
	assert_target(&receiver);
	ASSERT_EQ(qp_state(&receiver), IBV_QPS_RTS);
}
