// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a QP makes of Sends, and of requests for which it has no receive. */
#include <arpa/inet.h>

#include "mrc_endpoint.h"
#include "peer.h"

#define TOTAL (2 * PMTU + 3)

/* Sends a packet that should land in a receive at @start of the target. */
static void send_into(size_t start, const struct packet *data)
{
	peer_send_new(data);
	memcpy(live.model + start + data->va, data->body, data->body_length - data->pad);
}

/* Passes over SACKs, and ACKs that refuse nothing. */
static void expect_nak(enum syndrome syndrome, int number)
{
	struct packet nak;

	do
		nak = peer_receive();
	while (nak.opcode == SACK || (nak.opcode == ACK && nak.syndrome == ACKED));
	ASSERT_EQ(nak.opcode, ACK);
	ASSERT_EQ(nak.syndrome, syndrome);
	ASSERT_EQ(nak.psn, psn_of(number));
}

KTAP_TEST(send_that_arrives_backwards)
{
	static const enum opcode opcodes[] = { SEND_FIRST, SEND_MIDDLE, SEND_LAST_IMM };

	peer_connect(OVER_IPV4);
	post_buffer(&live, 7, 1001, 1000);
	for (int i = 2; i >= 0; i--) {
		struct packet data = make_send_data(opcodes[i], i, i * PMTU, TOTAL);

		ASSERT_COUNTED(&h2, "rx_held", 2 - i);
		assert_no_completion(&live);
		data.imm = ntohl(immediate_of(7));
		send_into(1001, &data);
	}
	expect_message(&live, 7, TOTAL, IBV_WC_WITH_IMM);
	assert_target(&live);
}

KTAP_TEST(send_without_a_receive_draws_an_rnr_nak)
{
	struct packet data;

	setup.rnr_timer = RNR_41_MS;
	peer_connect(OVER_IPV4);
	data = make_send_data(SEND_ONLY, 0, 0, 100);
	peer_send(&data);
	expect_ack(NAK_RNR + RNR_41_MS, 0, 0);
	ASSERT_COUNTED(&h2, "tx_rnr_naks", 1);
	assert_target(&live);

	post_buffer(&live, 1, 0, 100);
	data.rtx = 1;
	send_into(0, &data);
	expect_message(&live, 1, 100, 0);
	assert_target(&live);
}

KTAP_TEST(held_send_without_a_receive_draws_an_rnr_nak)
{
	struct packet first, early;

	peer_connect(OVER_IPV4);
	early = make_send_data(SEND_ONLY, 1, 0, 100);
	peer_send(&early);
	first = make_data(0, 1000, 100);
	peer_send(&first);
	mark_placed(&first);
	expect_nak(NAK_RNR + setup.rnr_timer, 1);
	assert_target(&live);

	post_buffer(&live, 1, 0, 100);
	early.rtx = 1;
	send_into(0, &early);
	expect_message(&live, 1, 100, 0);
	assert_target(&live);
}

KTAP_TEST(duplicate_send_takes_no_receive)
{
	struct packet data;

	peer_connect(OVER_IPV4);
	post_buffer(&live, 1, 0, 100);
	post_buffer(&live, 2, 100, 100);
	data = make_send_data(SEND_ONLY, 0, 0, 100);
	send_into(0, &data);
	peer_send(&data);
	ASSERT_COUNTED(&h2, "rx_duplicates", 1);
	expect_message(&live, 1, 100, 0);
	assert_no_completion(&live);
	assert_target(&live);
}

/* Posts receives 1 and 2, and starts a Send of TOTAL bytes into the first. */
static void start_send(void)
{
	struct packet first = make_send_data(SEND_FIRST, 0, 0, TOTAL);

	post_buffer(&live, 1, 0, TOTAL);
	post_buffer(&live, 2, 1000, TOTAL);
	send_into(0, &first);
	expect_silence(0);
}

static const struct misfit {
	const char *name;
	bool after_first;
	enum opcode opcode;
	uint32_t offset, total;
} misfits[] = {
	{ "Middle without a First", false, SEND_MIDDLE, PMTU, TOTAL },
	{ "Middle at offset 0", false, SEND_MIDDLE, 0, TOTAL },
	{ "Last without a First", false, SEND_LAST, 2 * PMTU, TOTAL },
	{ "First with an offset", false, SEND_FIRST, PMTU, TOTAL },
	{ "First that is all of it", false, SEND_FIRST, 0, PMTU },
	{ "Only with an offset", false, SEND_ONLY, 4, 100 },
	{ "second First", true, SEND_FIRST, 0, TOTAL },
	{ "Only inside a Send", true, SEND_ONLY, 0, 100 },
	{ "Write inside a Send", true, WRITE_ONLY, 0, 100 },
	{ "Middle that goes back", true, SEND_MIDDLE, 0, TOTAL },
	{ "Last that skips", true, SEND_LAST, 2 * PMTU, TOTAL },
	{ "Last that comes early", true, SEND_LAST, PMTU, TOTAL },
	{ "total that changes", true, SEND_LAST, PMTU, PMTU + 4 },
};

static void send_out_of_sequence_draws_a_nak(const struct misfit *misfit)
{
	int number = misfit->after_first;
	struct packet bad;

	peer_connect(OVER_IPV4);
	if (misfit->after_first) {
		start_send();
	} else {
		post_buffer(&live, 1, 0, TOTAL);
		post_buffer(&live, 2, 1000, TOTAL);
	}
	if (misfit->opcode == WRITE_ONLY)
		bad = make_data(number, 5000, misfit->total);
	else
		bad = make_send_data(misfit->opcode, number, misfit->offset, misfit->total);
	bad.body += 1;
	peer_send(&bad);
	expect_ack(NAK_INVALID, number, 0);
	expect_qp_failure(&live, IBV_EVENT_QP_REQ_ERR);
	expect_flushed_receive(&live, 1);
	expect_flushed_receive(&live, 2);
	assert_no_completion(&live);
	assert_target(&live);
}

KTAP_TABLE(send_out_of_sequence_draws_a_nak, misfits)

KTAP_TEST(send_cannot_run_past_its_total)
{
	struct packet data;

	peer_connect(OVER_IPV4);
	start_send();
	data = make_send_data(SEND_MIDDLE, 1, PMTU, TOTAL);
	send_into(0, &data);
	data = make_send_data(SEND_MIDDLE, 2, 2 * PMTU, 3 * PMTU);
	data.dma_len = TOTAL;
	peer_send(&data);
	expect_nak(NAK_INVALID, 2);
	assert_target(&live);
}

KTAP_TEST(receive_deregistered_in_the_middle_of_a_send)
{
	struct packet data;

	peer_connect(OVER_IPV4);
	start_send();
	ASSERT_EQ(ibv_dereg_mr(live.target_mr), 0);
	live.target_mr = register_memory(live.pd, live.target, live.size, WRITABLE);
	data = make_send_data(SEND_MIDDLE, 1, PMTU, TOTAL);
	peer_send(&data);
	expect_nak(NAK_OPERATION, 1);
	expect_failed_receive(&live, 1, IBV_WC_LOC_PROT_ERR);
	expect_flushed_receive(&live, 2);
	assert_target(&live);
}

/* The second Send starts later and ends sooner. */
KTAP_TEST(sends_to_two_qps_interleave_on_an_srq)
{
	static const enum opcode opcodes[] = { SEND_FIRST, SEND_MIDDLE, SEND_LAST };
	struct endpoint other;
	struct packet data;

	setup.srq_depth = 2;
	peer_connect(OVER_IPV4);
	other = live;
	replace_qp(&other);
	advance(&other, connection_attr(&other, &h1, PEER_QPN + 1), IBV_QPS_RTS);
	start_send();
	for (int i = 0; i < 3; i++) {
		data = make_send_data(opcodes[i], i, i * PMTU, TOTAL);
		data.dqp = other.qp->qp_num;
		data.body += 1000;
		send_into(1000, &data);
		if (i == 1) {
			data = make_send_data(SEND_MIDDLE, 1, PMTU, TOTAL);
			send_into(0, &data);
		}
	}
	expect_message(&other, 2, TOTAL, 0);

	/* This reuses the entry of the receive that is still being filled. */
	post_buffer(&live, 3, 2000, TOTAL);
	data = make_send_data(SEND_LAST, 2, 2 * PMTU, TOTAL);
	send_into(0, &data);
	expect_message(&live, 1, TOTAL, 0);
	assert_target(&live);
}

KTAP_TEST(failed_qp_flushes_only_the_receive_it_took_from_an_srq)
{
	setup.srq_depth = 2;
	peer_connect(OVER_IPV4);
	start_send();
	force_state(&live, IBV_QPS_ERR);
	expect_qp_failure(&live, IBV_EVENT_QP_LAST_WQE_REACHED);
	expect_flushed_receive(&live, 1);
	assert_no_completion(&live);
}

KTAP_TEST(mrc_qp_refuses_a_send)
{
	struct packet data;

	peer_connect_mrc();
	post_buffer(&live, 1, 0, 100);
	data = make_send_data(SEND_ONLY, 0, 0, 100);
	peer_send(&data);
	expect_ack(NAK_INVALID, 0, 0);
	expect_qp_event(&live, IBV_EVENT_QP_REQ_ERR);
	assert_target(&live);
}

KTAP_TEST(mrc_qp_fails_on_an_immediate_without_a_receive)
{
	struct packet data;

	peer_connect_mrc();
	data = make_data(0, 0, 0);
	data.opcode = WRITE_ONLY_IMM;
	peer_send(&data);
	expect_ack(NAK_OPERATION, 0, 0);
	expect_qp_event(&live, IBV_EVENT_QP_FATAL);
	ASSERT_COUNTED(&h2, "rx_no_receive", 1);
	ASSERT_EQ(counted(&h2, "tx_rnr_naks"), 0);
}
