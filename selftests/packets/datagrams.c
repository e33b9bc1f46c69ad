// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The packets of a UD QP. */
#include <arpa/inet.h>

#include "datagram.h"
#include "peer.h"

#define LENGTH 101

static void datagram_has_the_headers_of_roce(const struct family *family)
{
	struct ibv_ah_attr address;
	struct request request;
	struct ibv_ah *ah;

	setup.qp_type = IBV_QPT_UD;
	peer_connect(family->addressing);
	address = connection_attr(&live, &h1, PEER_QPN).ah_attr;
	ah = ibv_create_ah(live.pd, &address);
	ASSERT(ah);
	for (int number = 0; number < 3; number++) {
		const struct packet want = {
			.opcode = number ? UD_SEND_IMM : UD_SEND,
			.se = number == 2,
			.pad = 3,
			.pkey = 0xffff,
			.dqp = PEER_QPN,
			.psn = psn_of(number),
			.qkey = 0x7654321,
			.sqp = live.qp->qp_num,
			.imm = ntohl(immediate_of(number)),
			.body_length = LENGTH + 3,
		};
		struct packet got;

		make_send(&request, &live, number, 0, LENGTH);
		request.wr.wr.ud.ah = ah;
		request.wr.wr.ud.remote_qpn = want.dqp;
		request.wr.wr.ud.remote_qkey = want.qkey;
		request.wr.send_flags |= want.se ? IBV_SEND_SOLICITED : 0;
		if (number)
			add_immediate(&request);
		ASSERT_EQ(try_post(&live, &request), 0);
		got = peer_receive();
		assert_headers(&got, &want);
		ASSERT_BYTES(got.body, live.source, LENGTH);
	}
}

KTAP_TABLE(datagram_has_the_headers_of_roce, families)

static const struct drop {
	const char *counter;
	struct packet flips;
} drops[] = {
	{ "rx_drop_truncated", { .cut = 4 } },
	{ "rx_drop_truncated", { .opcode = UD_SEND ^ UD_SEND_IMM, .cut = 4 } },
	{ "rx_drop_bad_pkey", { .pkey = 0x1234 } },
	{ "rx_drop_bad_opcode", { .opcode = UD_SEND ^ SACK } },
	{ "rx_drop_bad_opcode", { .opcode = UD_SEND ^ PROBE } },
};

KTAP_TEST(bad_datagrams_take_no_receive)
{
	struct packet good;
	struct ibv_wc wc;

	setup.qp_type = IBV_QPT_UD;
	peer_connect(OVER_IPV4);
	post_slot(&live, 0);
	good = make_packet(UD_SEND, 0);
	good.qkey = QKEY;
	good.sqp = PEER_QPN;
	for (size_t i = 0; i < ARRAY_SIZE(drops); i++) {
		uint64_t before = counted(&h2, drops[i].counter);
		struct packet bad = good;

		packet_flip(&bad, &drops[i].flips);
		peer_send(&bad);
		WAIT_UNTIL(counted(&h2, drops[i].counter) > before);
	}
	assert_no_completion(&live);

	peer_send(&good);
	wc = next_completion(live.recv_cq);
	check_outcome(&live, wc, 0, IBV_WC_SUCCESS);
	ASSERT_EQ(wc.src_qp, PEER_QPN);
	ASSERT_EQ(wc.byte_len, GRH_SIZE);
}
