// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A bad packet is dropped and counted, or refused with a NAK. It writes nothing. */
#include "peer.h"

#define LENGTH 64
#define WRITE_HEADERS (12 + 4 + 16)

/* Each fault flips bits in a valid Write Only of LENGTH bytes, the connection's first. */
struct fault {
	const char *name;
	const char *counter;
	struct packet flips;
};

#define OPCODE(value) .opcode = (WRITE_ONLY ^ (value))
#define BODY(length) .body_length = (LENGTH ^ (length))
#define NUMBER(number) .psn = (FIRST_PSN ^ (FIRST_PSN + (number)))

static const struct fault drops[] = {
	{ "no UDP payload", "rx_drop_truncated", { .cut = LENGTH + WRITE_HEADERS, .no_icrc = 1 } },
	{ "half a BTH", "rx_drop_truncated", { .cut = LENGTH + WRITE_HEADERS - 4 } },
	{ "only a BTH", "rx_drop_truncated", { .cut = LENGTH + WRITE_HEADERS - 12 } },
	{ "short RETH", "rx_drop_truncated", { .cut = LENGTH + 4 } },
	{ "missing immediate", "rx_drop_truncated", { OPCODE(WRITE_ONLY_IMM), .cut = LENGTH + 4 } },
	{ "missing TSETH", "rx_drop_truncated", { .ts = 1, .cut = LENGTH + 4 } },
	{ "short SACK", "rx_drop_truncated", { OPCODE(SACK), .cut = LENGTH + 4 } },
	{ "no iCRC", "rx_drop_bad_icrc", { .no_icrc = 1 } },
	{ "transport version 1", "rx_drop_bad_version", { .tver = 1 } },
	{ "RoCE Write", "rx_drop_bad_opcode", { OPCODE(0x0a) } },
	{ "datagram", "rx_drop_bad_opcode", { OPCODE(UD_SEND) } },
	{ "response among requests", "rx_drop_bad_opcode", { OPCODE(RESPONSE_ONLY) } },
	{ "unassigned opcode", "rx_drop_bad_opcode", { OPCODE(0xff) } },
	{ "pad without payload", "rx_drop_bad_length", { BODY(0), .pad = 3 } },
	{ "unpadded payload", "rx_drop_bad_length", { BODY(LENGTH + 1) } },
	{ "ACK with payload", "rx_drop_bad_length", { OPCODE(ACK) } },
	{ "wrong QP number", "rx_drop_no_qp", { .dqp = 0x800000 } },
	{ "wrong P_Key", "rx_drop_bad_pkey", { .pkey = 0x1234 } },
	{ "wrong source address", "rx_drop_wrong_peer", { .from = 0x40 } },
	{ "just past the window", "rx_drop_out_of_window", { NUMBER(WINDOW) } },
	{ "half the PSNs ahead", "rx_drop_out_of_window", { NUMBER(1 << 23) } },
	{ "ACK for nothing sent",
	  "rx_drop_stale_reply",
	  { OPCODE(ACK), BODY(0), .syndrome = ACKED, .msn = 1 } },
	{ "NAK for nothing sent",
	  "rx_drop_stale_reply",
	  { OPCODE(ACK), BODY(0), .syndrome = NAK_ACCESS } },
};

static struct packet make_faulty(const struct packet *flips)
{
	struct packet data = make_data(0, 0, LENGTH);

	data.ar = 1;
	packet_flip(&data, flips);
	return data;
}

static void assert_unharmed(void)
{
	struct packet data = make_faulty(&(struct packet){});

	expect_silence(-1);
	assert_target(&live);
	peer_send_new(&data);
	mark_placed(&data);
	expect_reply(sack_for(&data, 0));
	expect_ack(ACKED, 0, 1);
	assert_target(&live);
}

static void bad_packets_are_dropped_and_counted(const struct family *family)
{
	peer_connect(family->addressing);
	for (size_t i = 0; i < ARRAY_SIZE(drops); i++) {
		uint64_t before = counted(&h2, drops[i].counter);
		struct packet bad = make_faulty(&drops[i].flips);

		peer_send(&bad);
		expect_silence(-1);
		if (counted(&h2, drops[i].counter) != before + 1)
			FAIL("%s: not counted in %s", drops[i].name, drops[i].counter);
	}
	ASSERT_EQ(counted_all(&h2, "rx_drop_"), ARRAY_SIZE(drops));
	assert_unharmed();
}

KTAP_TABLE(bad_packets_are_dropped_and_counted, families)

/* One bit of each byte from the BTH on, but for the byte that the iCRC leaves out. */
static void any_flipped_bit_is_caught(const struct family *family)
{
	uint8_t frame[MAX_FRAME];
	struct packet data;
	size_t size, bth;

	peer_connect(family->addressing);
	data = make_faulty(&(struct packet){});
	size = packet_build(&data, frame);
	bth = size - 4 - LENGTH - WRITE_HEADERS;
	for (size_t i = bth; i < size; i++) {
		if (i == bth + 4)
			continue;
		frame[i] ^= 1 << i % 8;
		peer_send_frame(frame, size);
		frame[i] ^= 1 << i % 8;
	}
	assert_unharmed();
	ASSERT_EQ(counted_all(&h2, "rx_drop_"), size - bth - 1);
	ASSERT_GE(counted(&h2, "rx_drop_bad_icrc"), size - bth - 12);
}

KTAP_TABLE(any_flipped_bit_is_caught, families)

static void expect_refusal(enum syndrome syndrome, int number)
{
	bool invalid = syndrome == NAK_INVALID;

	expect_ack(syndrome, number, number);
	expect_qp_failure(&live, invalid ? IBV_EVENT_QP_REQ_ERR : IBV_EVENT_QP_ACCESS_ERR);
	ASSERT_COUNTED(&h2, invalid ? "rx_invalid_requests" : "rx_access_errors", 1);
	ASSERT_COUNTED(&h2, "tx_naks", 1);
	assert_target(&live);
}

static const struct invalid {
	const char *name;
	struct packet flips;
} invalids[] = {
	{ "Send without its headers", { OPCODE(SEND_ONLY), .cut = LENGTH + 4 } },
	{ "Read with only a RETH", { OPCODE(READ_REQUEST), BODY(0), .cut = 8 } },
	{ "Read with a payload", { OPCODE(READ_REQUEST) } },
	{ "First below the PMTU", { OPCODE(WRITE_FIRST) } },
	{ "Middle above the PMTU", { OPCODE(WRITE_MIDDLE), BODY(PMTU + 4) } },
	{ "empty Last", { OPCODE(WRITE_LAST), BODY(0) } },
	{ "Last above the PMTU", { OPCODE(WRITE_LAST), BODY(PMTU + 4) } },
	{ "Only longer than it says", { .dma_len = LENGTH } },
	{ "Only shorter than it says", { .dma_len = 1 } },
};

static void invalid_request_draws_a_nak(const struct invalid *invalid)
{
	struct packet bad;

	peer_connect(OVER_IPV4);
	bad = make_faulty(&invalid->flips);
	peer_send(&bad);
	expect_refusal(NAK_INVALID, 0);
}

KTAP_TABLE(invalid_request_draws_a_nak, invalids)

static const struct trespass {
	const char *name;
	enum {
		OWN_KEY,
		WRONG_KEY,
		OTHER_PD
	} key;
	enum {
		FROM_START,
		FROM_END,
		FROM_ZERO
	} base;
	int offset;
} trespasses[] = {
	{ "wrong rkey", WRONG_KEY, FROM_START, 0 },
	{ "rkey of another PD", OTHER_PD, FROM_START, 0 },
	{ "a byte before the region", OWN_KEY, FROM_START, -1 },
	{ "a byte past the region", OWN_KEY, FROM_END, 1 - LENGTH },
	{ "address wraps", OWN_KEY, FROM_ZERO, -8 },
};

/* A Last packet, whose dma_len says nothing of its payload and must not be trusted. */
static void trespass_draws_a_nak(const struct trespass *trespass)
{
	struct packet bad;

	peer_connect(OVER_IPV4);
	bad = make_faulty(&(struct packet){ OPCODE(WRITE_LAST), .dma_len = LENGTH });
	if (trespass->base != FROM_START)
		bad.va = trespass->base == FROM_END ? bad.va + live.size : 0;
	bad.va += trespass->offset;
	if (trespass->key == WRONG_KEY)
		bad.rkey ^= 0x100;
	if (trespass->key == OTHER_PD)
		bad.rkey = register_in_new_pd(&live, live.target)->rkey;
	peer_send(&bad);
	expect_refusal(NAK_ACCESS, 0);
}

KTAP_TABLE(trespass_draws_a_nak, trespasses)

KTAP_TEST(held_packet_is_checked_when_it_is_placed)
{
	struct packet first, early;

	peer_connect(OVER_IPV4);
	early = make_data(1, 0, LENGTH);
	peer_send(&early);
	WAIT_UNTIL(counted(&h2, "rx_held"));
	ASSERT_EQ(ibv_dereg_mr(live.target_mr), 0);

	live.target_mr = register_memory(live.pd, live.target, live.size, WRITABLE);
	first = make_data(0, 1000, LENGTH);
	peer_send(&first);
	mark_placed(&first);
	expect_refusal(NAK_ACCESS, 1);

	/* A peer that lost the NAK still learns the cause. */
	early.rtx = 1;
	peer_send(&early);
	expect_ack(NAK_ACCESS, 1, 1);
}

KTAP_TEST(stash_holds_128_immediates_and_no_more)
{
	peer_connect(OVER_IPV4);
	for (int number = 1; number <= 129; number++) {
		struct packet data = make_data(number, 0, 0);

		if (number == 129) {
			WAIT_UNTIL(counted(&h2, "rx_held") == 128);
			ASSERT_EQ(qp_state(&live), IBV_QPS_RTS);
		}
		data.opcode = WRITE_ONLY_IMM;
		peer_send(&data);
	}
	expect_qp_failure(&live, IBV_EVENT_QP_REQ_ERR);
}
