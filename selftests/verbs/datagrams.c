// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* UD QPs and address handles, when datagrams arrive. */
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <string.h>

#include "counters.h"
#include "datagram.h"

/* UDP, BTH, DETH and iCRC. */
#define OVERHEAD (8 + 12 + 8 + 4)
/* The RDMA core replaces an AH's with the route's. */
#define HOP_LIMIT 64

static const struct family {
	const char *name;
	enum addressing addressing;
} families[] = { { "IPv4", OVER_IPV4 }, { "IPv6", OVER_IPV6 }, { "link-local", OVER_LINK_LOCAL } };

static void datagrams_of_each_size(const struct family *family)
{
	const uint32_t lengths[] = { 0, 1, 2, 3, 4, 1000, 4095, 4096 };
	struct ibv_ah *ah;

	setup.addressing = family->addressing;
	open_datagram_pair();
	ah = peer_ah(&sender);
	counters_start();
	for (size_t id = 0; id < ARRAY_SIZE(lengths); id++) {
		struct request request;

		post_slot(&receiver, id);
		make_datagram(&request, &sender, ah, id, lengths[id]);
		if (id % 2)
			add_immediate(&request);
		ASSERT_EQ(try_post(&sender, &request), 0);
		expect_sent(&sender, id);
		expect_datagram(&receiver, id, lengths[id], id % 2 ? IBV_WC_WITH_IMM : 0);
	}
	assert_target(&receiver);
	ASSERT_COUNTED(&h1, "tx_datagrams", ARRAY_SIZE(lengths));
	ASSERT_COUNTED(&h2, "rx_datagrams", ARRAY_SIZE(lengths));
}

KTAP_TABLE(datagrams_of_each_size, families)

static void assert_ipv4_grh(const uint8_t *grh, uint32_t length)
{
	struct iphdr ip;

	memcpy(&ip, grh + GRH_SIZE - sizeof(ip), sizeof(ip));
	ASSERT_EQ(ip.version, 4);
	ASSERT_EQ(ntohs(ip.tot_len), sizeof(ip) + OVERHEAD + length);
	ASSERT_EQ(ip.protocol, IPPROTO_UDP);
	ASSERT_EQ(ip.ttl, HOP_LIMIT);
	ASSERT_BYTES(&ip.saddr, host_gid(&h1).raw + 12, 4);
	ASSERT_BYTES(&ip.daddr, host_gid(&h2).raw + 12, 4);
}

static void assert_ipv6_grh(const uint8_t *grh, uint32_t length)
{
	struct ip6_hdr ip;

	memcpy(&ip, grh, sizeof(ip));
	ASSERT_EQ(ip.ip6_vfc >> 4, 6);
	ASSERT_EQ(ntohs(ip.ip6_plen), OVERHEAD + length);
	ASSERT_EQ(ip.ip6_nxt, IPPROTO_UDP);
	ASSERT_EQ(ip.ip6_hlim, HOP_LIMIT);
	ASSERT_BYTES(&ip.ip6_src, host_gid(&h1).raw, 16);
	ASSERT_BYTES(&ip.ip6_dst, host_gid(&h2).raw, 16);
}

static void grh_names_the_sender_and_leads_back(const struct family *family)
{
	bool ipv4 = family->addressing == OVER_IPV4;
	struct ibv_ah *ah;
	struct ibv_wc wc;

	setup.addressing = family->addressing;
	open_datagram_pair();
	post_slot(&receiver, 0);
	post_datagram(&sender, peer_ah(&sender), 0, 100);
	wc = expect_datagram(&receiver, 0, 100, 0);
	(ipv4 ? assert_ipv4_grh : assert_ipv6_grh)(receiver.target, 100);
	/* UCX tells the families apart by this. */
	ASSERT_EQ(wc.sl, ipv4 ? 2 : 1);

	ah = ibv_create_ah_from_wc(receiver.pd, &wc, (struct ibv_grh *)receiver.target, 1);
	ASSERT(ah);
	assert_datagram_arrives(&receiver, ah);
}

KTAP_TABLE(grh_names_the_sender_and_leads_back, families)

KTAP_TEST(datagrams_through_the_extended_calls)
{
	uint8_t bytes[64];
	struct ibv_qp_ex *qp;
	struct ibv_ah *ah;

	setup.extended = true;
	setup.cap.max_inline_data = sizeof(bytes);
	open_datagram_pair();
	ah = peer_ah(&sender);
	post_slot(&receiver, 0);
	post_slot(&receiver, 1);
	memcpy(bytes, sender.source, sizeof(bytes));

	qp = ibv_qp_to_qp_ex(sender.qp);
	ibv_wr_start(qp);
	qp->wr_flags = 0;
	ibv_wr_send(qp);
	ibv_wr_set_inline_data(qp, bytes, sizeof(bytes));
	ibv_wr_set_ud_addr(qp, ah, receiver.qp->qp_num, QKEY);
	memset(bytes, 0, sizeof(bytes));
	qp->wr_id = 1;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_send_imm(qp, immediate_of(1));
	ibv_wr_set_ud_addr(qp, ah, receiver.qp->qp_num, QKEY);
	ibv_wr_set_sge(qp, sender.source_mr->lkey, (uintptr_t)sender.source + DATAGRAM_SLOT, 3000);
	ASSERT_EQ(ibv_wr_complete(qp), 0);

	expect_sent(&sender, 1);
	expect_datagram(&receiver, 0, sizeof(bytes), 0);
	expect_datagram(&receiver, 1, 3000, IBV_WC_WITH_IMM);
	assert_target(&receiver);
}

KTAP_TEST(inline_datagram_into_a_list_that_splits_the_grh)
{
	struct request request;
	struct ibv_sge list[3];

	setup.cap.max_inline_data = 512;
	setup.cap.max_recv_sge = ARRAY_SIZE(list);
	open_datagram_pair();
	list[0] = target_sge(&receiver, 0, 25);
	list[1] = target_sge(&receiver, 25, 100);
	list[2] = target_sge(&receiver, 125, GRH_SIZE + 512 - 125);
	ASSERT_EQ(try_post_scatter(&receiver, 0, list, ARRAY_SIZE(list)), 0);
	make_datagram(&request, &sender, peer_ah(&sender), 0, 512);
	request.wr.send_flags |= IBV_SEND_INLINE;
	request.sge.lkey = 0;
	ASSERT_EQ(try_post(&sender, &request), 0);
	expect_datagram(&receiver, 0, 512, 0);
	ASSERT_BYTES(receiver.target + GRH_SIZE - 4, host_gid(&h2).raw + 12, 4);
	assert_target(&receiver);
}

KTAP_TEST(datagrams_for_two_qps_share_an_srq)
{
	struct ibv_qp *qps[2];
	struct ibv_ah *ah;

	setup.srq_depth = 4;
	open_datagram_pair();
	ah = peer_ah(&sender);
	qps[0] = receiver.qp;
	replace_qp(&receiver);
	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTR);
	qps[1] = receiver.qp;
	for (uint64_t id = 0; id < 4; id++)
		post_slot(&receiver, id);
	for (uint64_t id = 0; id < 4; id++) {
		receiver.qp = qps[id % 2];
		post_datagram(&sender, ah, id, 500);
		expect_datagram(&receiver, id, 500, 0);
	}
	assert_target(&receiver);
}

KTAP_TEST(datagram_to_its_own_qp)
{
	setup.qp_type = IBV_QPT_UD;
	endpoint_open(&sender, &h1);
	connect_endpoints(&sender, &sender);
	assert_datagram_arrives(&sender, peer_ah(&sender));
}
