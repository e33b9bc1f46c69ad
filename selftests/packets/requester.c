// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a QP sends, field by field, and what it makes of each reply. */
#include <arpa/inet.h>

#include "peer.h"

/*
 * Passes over the probes and repeats that a silent peer draws. Two CPUs may be sending, so a
 * first copy that comes early is kept for the call that asks for it.
 */
static struct packet receive_data(int number, bool resent)
{
	static struct packet early[16];
	static size_t early_count;
	struct packet packet;

	for (size_t i = 0;; i++) {
		packet = i < early_count ? early[i] : peer_receive();
		if (packet.opcode != PROBE && packet.rtx == resent && packet.psn == psn_of(number))
			break;
		if (i < early_count || packet.opcode == PROBE || packet.rtx || resent)
			continue;
		ASSERT_LT(early_count, ARRAY_SIZE(early));
		early[early_count++] = packet;
	}
	ASSERT_EQ(packet.tos, resent ? TOS_RESEND : TOS_DATA);
	return packet;
}

static void start_write(uint64_t id, uint32_t length)
{
	struct request request;

	make_write(&request, &live, id, 0, length);
	ASSERT_EQ(try_post(&live, &request), 0);
}

static struct packet make_reply(enum opcode opcode, int number, const struct packet *trigger)
{
	struct packet reply = make_packet(opcode, number);

	reply.tos = TOS_CONTROL;
	reply.entropy = trigger->label << 16 | trigger->sport;
	reply.spdcid = live.qp->qp_num;
	reply.dpdcid = PEER_QPN;
	reply.cack = reply.nack_psn = reply.psn;
	reply.cc_type = opcode == NACK ? 2 : 0;
	reply.bitmap = 1;
	return reply;
}

static void send_ack(enum syndrome syndrome, int number, uint32_t messages)
{
	struct packet ack = make_reply(ACK, number, &(struct packet){});

	ack.syndrome = syndrome;
	ack.msn = messages;
	peer_send(&ack);
}

static void requests_on_the_wire(const struct family *family)
{
	static const struct packet expected[] = {
		{ .opcode = WRITE_ONLY, .msn = 1, .dma_len = 5, .pad = 3, .body_length = 8 },
		{ .opcode = WRITE_FIRST, .msn = 2, .dma_len = 514, .body_length = PMTU },
		{ .opcode = WRITE_MIDDLE,
		  .msn = 2,
		  .dma_len = 514,
		  .body_length = PMTU,
		  .va = PMTU },
		{ .opcode = WRITE_LAST_IMM,
		  .msn = 2,
		  .dma_len = 514,
		  .pad = 2,
		  .body_length = 4,
		  .va = 2 * PMTU,
		  .se = 1 },
	};
	struct request request;
	uint64_t last_port = 0;

	peer_connect(family->addressing);
	start_write(1, 5);
	make_write(&request, &live, 2, 0, 514);
	add_immediate(&request);
	request.wr.send_flags |= IBV_SEND_SOLICITED;
	ASSERT_EQ(try_post(&live, &request), 0);

	for (int i = 0; i < (int)ARRAY_SIZE(expected); i++) {
		struct packet want = expected[i], got = receive_data(i, false);

		want.pkey = 0xffff;
		want.dqp = PEER_QPN;
		want.psn = psn_of(i);
		want.va += request.wr.wr.rdma.remote_addr;
		want.rkey = request.wr.wr.rdma.rkey;
		want.imm = ntohl(immediate_of(2));
		/* A plain Write's RQMSN is undefined, and only a packet before a pause must ask. */
		want.rqmsn = i ? 1 : got.rqmsn;
		want.ar = i == 0 || i == 3 || got.ar;
		want.ts = want.ftype = got.ts;
		assert_headers(&got, &want);
		ASSERT_BYTES(got.body, live.source + expected[i].va, want.body_length - want.pad);
		ASSERT_NE(got.sport, last_port);
		last_port = got.sport;
	}
	send_ack(ACKED, 3, 2);
	expect_send(&live, 1, IBV_WC_SUCCESS);
	expect_send(&live, 2, IBV_WC_SUCCESS);
}

KTAP_TABLE(requests_on_the_wire, families)

KTAP_TEST(sends_on_the_wire)
{
	static const struct packet expected[] = {
		{ .opcode = SEND_ONLY, .msn = 1, .dma_len = 5, .pad = 3, .body_length = 8 },
		{ .opcode = SEND_FIRST, .msn = 2, .dma_len = 514, .body_length = PMTU },
		{ .opcode = SEND_MIDDLE,
		  .msn = 2,
		  .dma_len = 514,
		  .body_length = PMTU,
		  .va = PMTU },
		{ .opcode = SEND_LAST_IMM,
		  .msn = 2,
		  .dma_len = 514,
		  .pad = 2,
		  .body_length = 4,
		  .va = 2 * PMTU,
		  .se = 1 },
	};
	struct request request;

	peer_connect(OVER_IPV4);
	make_send(&request, &live, 1, 0, 5);
	ASSERT_EQ(try_post(&live, &request), 0);
	make_send(&request, &live, 2, 0, 514);
	add_immediate(&request);
	request.wr.send_flags |= IBV_SEND_SOLICITED;
	ASSERT_EQ(try_post(&live, &request), 0);

	for (int i = 0; i < (int)ARRAY_SIZE(expected); i++) {
		struct packet want = expected[i], got = receive_data(i, false);

		want.pkey = 0xffff;
		want.dqp = PEER_QPN;
		want.psn = psn_of(i);
		want.imm = ntohl(immediate_of(2));
		want.rqmsn = want.msn;
		want.ar = i == 0 || i == 3 || got.ar;
		want.ts = want.ftype = got.ts;
		assert_headers(&got, &want);
		ASSERT_BYTES(got.body, live.source + want.va, want.body_length - want.pad);
	}
	send_ack(ACKED, 3, 2);
	expect_sent(&live, 1);
	expect_sent(&live, 2);
}

KTAP_TEST(rnr_nak_completes_what_came_before_and_draws_a_resend)
{
	struct request request;

	peer_connect(OVER_IPV4);
	start_write(1, 8);
	make_send(&request, &live, 2, 0, 8);
	ASSERT_EQ(try_post(&live, &request), 0);
	receive_data(0, false);
	receive_data(1, false);
	send_ack(NAK_RNR + RNR_41_MS, 1, 1);
	expect_send(&live, 1, IBV_WC_SUCCESS);

	ASSERT_EQ(receive_data(1, true).opcode, SEND_ONLY);
	assert_no_completion(&live);
	send_ack(ACKED, 1, 2);
	expect_sent(&live, 2);
	ASSERT_COUNTED(&h2, "rx_rnr_naks", 1);
	ASSERT_EQ(counted(&h2, "timeouts"), 0);
}

KTAP_TEST(only_an_ack_completes_a_write)
{
	struct packet data, sack;

	peer_connect(OVER_IPV4);
	start_write(1, 8);
	data = receive_data(0, false);
	sack = make_reply(SACK, 0, &data);
	peer_send(&sack);

	/* A probe would draw only another SACK, so the QP must repeat the packet. */
	ASSERT(receive_data(0, true).ar);
	ASSERT_COUNTED(&h2, "rx_sacks", 1);
	send_ack(ACKED, 5, 1);
	WAIT_UNTIL(counted(&h2, "rx_drop_stale_reply"));
	assert_no_completion(&live);

	send_ack(ACKED, 0, 1);
	expect_send(&live, 1, IBV_WC_SUCCESS);
	ASSERT_EQ(counted(&h2, "timeouts"), 0);
}

KTAP_TEST(only_the_hole_in_a_sack_is_resent)
{
	struct packet data, sack;

	peer_connect(OVER_IPV4);
	start_write(1, 4 * PMTU);
	for (int i = 0; i < 4; i++)
		data = receive_data(i, false);
	sack = make_reply(SACK, 0, &data);
	sack.ack_offset = 3;
	sack.bitmap = 0xd;
	sack.ooo = 2;
	peer_send(&sack);

	data = receive_data(1, true);
	ASSERT_BYTES(data.body, live.source + PMTU, PMTU);
	ASSERT_COUNTED(&h2, "tx_resends", 1);
	ASSERT_EQ(counted(&h2, "timeouts"), 0);
	send_ack(ACKED, 3, 1);
	expect_send(&live, 1, IBV_WC_SUCCESS);
}

static const struct nack {
	const char *name;
	enum addressing addressing;
	enum nack_reason reason;
	uint16_t udp_length; /* in a trim NACK, that of the trimmed packet */
} nacks[] = {
	{ "trimmed, IPv4", OVER_IPV4, TRIMMED, 300 },
	{ "trimmed at the last hop, IPv6", OVER_IPV6, TRIMMED_LASTHOP, 300 },
	{ "no buffer", OVER_IPV4, NO_PKT_BUFFER, 0 },
};

static void nack_draws_a_resend(const struct nack *row)
{
	struct packet data, nack;

	peer_connect(row->addressing);
	start_write(1, PMTU);
	data = receive_data(0, false);
	nack = make_reply(NACK, 0, &data);
	nack.reason = row->reason;
	nack.udp_length = row->udp_length;
	peer_send(&nack);

	ASSERT_NE(receive_data(0, true).sport, data.sport);
	ASSERT_COUNTED(&h2, "rx_nacks", 1);
	ASSERT_EQ(counted(&h2, "timeouts"), 0);
	send_ack(ACKED, 0, 1);
	expect_send(&live, 1, IBV_WC_SUCCESS);
}

KTAP_TABLE(nack_draws_a_resend, nacks)

static const struct refusal {
	const char *name;
	enum syndrome syndrome; /* 0: a NACK */
	enum ibv_wc_status status;
} refusals[] = {
	{ "invalid request", NAK_INVALID, IBV_WC_REM_INV_REQ_ERR },
	{ "access error", NAK_ACCESS, IBV_WC_REM_ACCESS_ERR },
	{ "operation error", NAK_OPERATION, IBV_WC_REM_OP_ERR },
	{ "unexpected event", 0, IBV_WC_REM_OP_ERR },
};

/* The peer never says that it has the first Write, so that one must not succeed. */
static void refusal_above_a_hole(const struct refusal *refusal)
{
	struct packet data, nack;

	peer_connect(OVER_IPV4);
	for (int i = 0; i < 2; i++) {
		start_write(i, 8);
		data = receive_data(i, false);
	}
	nack = make_reply(NACK, 1, &data);
	nack.reason = UNEXP_EVENT;
	if (refusal->syndrome)
		send_ack(refusal->syndrome, 1, 0);
	else
		peer_send(&nack);

	/* Programs stop at the first failure, so that must give the cause. */
	expect_send(&live, 0, refusal->status);
	expect_send(&live, 1, IBV_WC_WR_FLUSH_ERR);
	ASSERT_EQ(qp_state(&live), IBV_QPS_ERR);
}

KTAP_TABLE(refusal_above_a_hole, refusals)
