// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a QP answers to well-formed requests, field by field. */
#include <arpa/inet.h>

#include "peer.h"

static struct packet make_asking(int number, size_t offset, uint32_t length)
{
	struct packet data = make_data(number, offset, length);

	data.ar = 1;
	return data;
}

static void send_placed(const struct packet *data)
{
	peer_send_new(data);
	mark_placed(data);
}

static void in_order_message(const struct family *family)
{
	static const enum opcode opcodes[] = { WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST_IMM };
	const uint32_t length = 2 * PMTU + 3;
	struct packet data;

	peer_connect(family->addressing);
	post_receives(&live, 7, 1);
	for (int i = 0; i < 3; i++) {
		expect_silence(i - 1);
		assert_no_completion(&live);
		data = make_data(i, i * PMTU, i < 2 ? PMTU : 3);
		data.opcode = opcodes[i];
		data.dma_len = length;
		data.imm = ntohl(immediate_of(7));
		data.ar = i == 2;
		send_placed(&data);
	}
	expect_reply(sack_for(&data, 2));
	expect_ack(ACKED, 2, 1);
	expect_receive(&live, 7, length);
	assert_target(&live);
	ASSERT_COUNTED(&h2, "rx_data_bytes", length);
	ASSERT_COUNTED(&h2, "rx_probes", 3);
	ASSERT_COUNTED(&h2, "tx_sacks", 4);
	ASSERT_COUNTED(&h2, "tx_acks", 1);
}

KTAP_TABLE(in_order_message, families)

/* All four write to one address, so the order of placement shows too. */
static void early_packets_wait_for_the_hole(const struct family *family)
{
	static const struct {
		int number, cack, out_of_order;
		uint64_t bitmap;
	} steps[] = { { 3, -1, 1, 0x11 }, { 1, -1, 2, 0x15 }, { 0, 1, 1, 0x5 }, { 2, 3, 0, 0x1 } };
	struct packet data[4];

	peer_connect(family->addressing);
	post_receives(&live, 0, 4);
	for (int i = 0; i < 4; i++) {
		data[i] = make_asking(i, 0, 100);
		data[i].body += 100 * i;
		data[i].opcode = WRITE_ONLY_IMM;
		data[i].imm = ntohl(immediate_of(i));
	}

	for (int i = 0, delivered = 0; i < 4; i++) {
		struct packet sack;

		peer_send_new(&data[steps[i].number]);
		sack = sack_for(&data[steps[i].number], steps[i].cack);
		sack.bitmap = steps[i].bitmap;
		sack.ooo = steps[i].out_of_order;
		expect_reply(sack);
		expect_ack(ACKED, steps[i].cack, steps[i].cack + 1);

		for (; delivered <= steps[i].cack; delivered++) {
			expect_receive(&live, delivered, 100);
			mark_placed(&data[delivered]);
		}
		assert_no_completion(&live);
		assert_target(&live);
	}
	ASSERT_COUNTED(&h2, "rx_held", 2);
}

KTAP_TABLE(early_packets_wait_for_the_hole, families)

KTAP_TEST(duplicate_is_answered_but_not_placed)
{
	struct packet data;

	peer_connect(OVER_IPV4);
	post_receives(&live, 0, 2);
	data = make_asking(0, 0, 100);
	data.opcode = WRITE_ONLY_IMM;
	data.imm = ntohl(immediate_of(0));
	send_placed(&data);
	expect_reply(sack_for(&data, 0));
	expect_ack(ACKED, 0, 1);
	expect_receive(&live, 0, 100);

	data.body += 100;
	data.ar = 0;
	for (int age = 0; age < 2; age++) {
		data.rtx = age;
		data.psn = psn_of(-9 * age);
		peer_send(&data);
		expect_reply(sack_for(&data, 0));
		expect_ack(ACKED, 0, 1);
	}

	/* No SACK can name a packet this old. */
	data.psn = psn_of(-40000);
	peer_send(&data);
	expect_ack(ACKED, 0, 1);

	expect_silence(0);
	assert_no_completion(&live);
	assert_target(&live);
	ASSERT_COUNTED(&h2, "rx_duplicates", 3);
}

KTAP_TEST(duplicate_does_not_replace_a_held_packet)
{
	struct packet first, early, forged;

	peer_connect(OVER_IPV4);
	first = make_data(0, 0, 100);
	early = forged = make_data(1, 100, 100);
	forged.body += 100;
	send_placed(&early);
	peer_send(&forged);
	send_placed(&first);
	WAIT_UNTIL(counted(&h2, "rx_data_packets") == 2);
	ASSERT_COUNTED(&h2, "rx_duplicates", 1);
	assert_target(&live);
}

KTAP_TEST(last_psn_of_the_window_is_held)
{
	struct packet data, sack;

	peer_connect(OVER_IPV4);
	data = make_asking(WINDOW - 1, 0, 100);
	peer_send_new(&data);
	sack = sack_for(&data, -1);
	sack.ooo = 1;
	expect_reply(sack);
	expect_ack(ACKED, -1, 0);
	assert_target(&live);
}

KTAP_TEST(bitmaps_walk_up_to_the_highest_psn)
{
	static const struct {
		uint64_t offset, bitmap;
	} bitmaps[] = { { 0, 1 | 1ULL << 11 }, { 64, 1ULL << (71 - 64) }, { 87, 1ULL << 62 } };
	static const int numbers[] = { 10, 70, 148, 150 };
	struct packet probe;

	peer_connect(OVER_IPV4);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct packet data = make_data(numbers[i], 0, 8);

		peer_send_new(&data);
	}
	probe = make_packet(PROBE, 0);
	for (size_t i = 0; i < ARRAY_SIZE(bitmaps); i++) {
		struct packet sack = sack_for(&probe, -1);

		sack.ooo = ARRAY_SIZE(numbers);
		sack.sack_offset = bitmaps[i].offset;
		sack.bitmap = bitmaps[i].bitmap;
		peer_send(&probe);
		expect_reply(sack);
	}
}

static void marks_resends_and_stamps_draw_sacks(const struct family *family)
{
	struct packet data, sack;

	peer_connect(family->addressing);
	data = make_data(0, 0, 100);
	data.tos |= CE;
	send_placed(&data);
	sack = sack_for(&data, 0);
	sack.m = 1;
	expect_reply(sack);
	ASSERT_COUNTED(&h2, "rx_ecn_marked", 1);

	/* A stamp in the sender's own unit comes back unchanged. */
	data = make_data(1, 100, 101);
	data.tos = TOS_RESEND;
	data.rtx = data.ts = data.tsr = data.ftype = 1;
	data.stamp = 0x9d27;
	send_placed(&data);
	ASSERT_EQ(expect_reply(sack_for(&data, 1)).stamp, 0x9d27);
	expect_silence(1);
	assert_target(&live);
}

KTAP_TABLE(marks_resends_and_stamps_draw_sacks, families)

/* UDP, BTH, METH and RETH headers, the payload and the iCRC. */
#define WHOLE_UDP_LENGTH (8 + 12 + 4 + 16 + PMTU + 4)

static void trimmed_packet_draws_a_nack(const struct family *family)
{
	struct packet data, nack;

	peer_connect(family->addressing);
	for (int last_hop = 0; last_hop <= 1; last_hop++) {
		data = make_asking(0, 0, PMTU);
		data.tos = last_hop ? TOS_TRIMMED_LASTHOP : TOS_TRIMMED;
		data.rtx = last_hop;
		data.udp_length = WHOLE_UDP_LENGTH;
		data.cut = last_hop ? PMTU - 32 : PMTU + 16;
		data.no_icrc = true;
		peer_send(&data);

		nack = nack_for(&data, last_hop ? TRIMMED_LASTHOP : TRIMMED);
		nack.udp_length = WHOLE_UDP_LENGTH;
		expect_reply(nack);
	}
	expect_silence(-1);
	assert_target(&live);
	ASSERT_COUNTED(&h2, "rx_trimmed", 2);
	ASSERT_COUNTED(&h2, "tx_nacks", 2);
}

KTAP_TABLE(trimmed_packet_draws_a_nack, families)

static void outer_header_passes_on_its_mark_and_its_trim(const struct family *family)
{
	struct packet data, reply;

	peer_connect(family->addressing);
	data = make_data(0, 0, PMTU);
	data.outer_tos = TOS_TRIMMED;
	data.outer_cut = PMTU;
	peer_send(&data);
	reply = nack_for(&data, TRIMMED);
	reply.udp_length = WHOLE_UDP_LENGTH;
	expect_reply(reply);

	data.outer_tos = TOS_DATA | CE;
	data.outer_cut = 0;
	send_placed(&data);
	reply = sack_for(&data, 0);
	reply.m = 1;
	expect_reply(reply);
	assert_target(&live);
}

KTAP_TABLE(outer_header_passes_on_its_mark_and_its_trim, families)

/* A trimmed packet is taken before UDP would look at the policy. */
static void ipsec_policy_blocks_whole_and_trimmed_packets(const struct family *family)
{
	struct packet data;

	lab_undo_with("ip -n h2 xfrm policy flush");
	peer_connect(family->addressing);
	data = make_asking(0, 0, PMTU);
	run(&h2, "ip xfrm policy add dst %s proto udp sport %u dir in action block",
	    data.ipv6 ? h2.ipv6 : h2.ipv4, (unsigned int)data.sport);
	peer_send(&data);

	data.tos = TOS_TRIMMED;
	data.udp_length = WHOLE_UDP_LENGTH;
	data.cut = PMTU;
	data.no_icrc = true;
	peer_send(&data);
	expect_silence(-1);

	data.sport--;
	peer_send(&data);
	WAIT_UNTIL(counted(&h2, "tx_nacks"));
	ASSERT_COUNTED(&h2, "rx_trimmed", 1);
	assert_target(&live);
}

KTAP_TABLE(ipsec_policy_blocks_whole_and_trimmed_packets, families)

KTAP_TEST(link_padding_is_ignored)
{
	uint8_t frame[MAX_FRAME];
	struct packet data;

	peer_connect(OVER_IPV4);
	data = make_data(0, 0, 5);
	peer_send_frame(frame, packet_build(&data, frame) + 6);
	mark_placed(&data);
	WAIT_UNTIL(counted(&h2, "rx_data_bytes") == 5);
	assert_target(&live);
}
