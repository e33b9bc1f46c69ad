// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The responder's rules, a packet at a time. Packets are numbered from 0, across a PSN wrap. */
#include "envelope.h"
#include "ktap.h"
#include "responder.h"

#define FIRST_PSN (MRC_PSN_MASK - 2)
#define PSN(number) ((FIRST_PSN + (number)) & MRC_PSN_MASK)
#define MTU 1024
#define WINDOW 256

static struct mrc_responder responder;
static struct mrc_arrival arrival = { .entropy = 0x1234abcd, .time = 1000 };
static u64 service_time;

/* What the host will answer, and what it was asked. */
static enum mrc_qp_cause place_error, deliver_error;
static bool no_room;
static unsigned int receives;
static struct mrc_packet held[WINDOW];
static u32 placed[2 * WINDOW], placed_count;
static struct mrc_delivery delivered[8];
static u32 delivered_count;

/* The replies to the last request; the opcode is 0 if there was none. */
static struct mrc_packet sack, nack, ack, rnr_nak;

static enum mrc_qp_cause place_held(struct mrc_responder *self, u32 seq)
{
	(void)self;
	if (!place_error)
		placed[placed_count++] = (seq - FIRST_PSN) & MRC_PSN_MASK;
	return place_error;
}

static enum mrc_qp_cause place(struct mrc_responder *self, const struct mrc_packet *packet,
			       void *buffer)
{
	(void)buffer;
	return place_held(self, packet->psn);
}

static bool hold(struct mrc_responder *self, const struct mrc_packet *packet, void *buffer, u32 seq)
{
	(void)self, (void)buffer;
	held[seq % WINDOW] = *packet;
	return !no_room;
}

static const struct mrc_packet *held_header(struct mrc_responder *self, u32 seq)
{
	(void)self;
	return &held[seq % WINDOW];
}

static bool claim_receive(struct mrc_responder *self, const struct mrc_packet *request)
{
	(void)request;
	(void)self;
	if (!receives)
		return false;
	receives--;
	return true;
}

static enum mrc_qp_cause deliver(struct mrc_responder *self, const struct mrc_delivery *immediate)
{
	(void)self;
	if (!deliver_error)
		delivered[delivered_count++] = *immediate;
	return deliver_error;
}

static enum mrc_verdict receive(struct mrc_packet request)
{
	enum mrc_verdict verdict = mrc_responder_receive(&responder, &request, &arrival);
	struct mrc_packet reply;

	sack.opcode = nack.opcode = ack.opcode = rnr_nak.opcode = 0;
	while (mrc_responder_reply(&responder, &request, &arrival, arrival.time + service_time,
				   &reply)) {
		struct mrc_packet *kept = reply.opcode == MRC_OP_SACK		  ? &sack :
					  reply.opcode == MRC_OP_NACK		  ? &nack :
					  mrc_syndrome_is_rnr(reply.ack.syndrome) ? &rnr_nak :
										    &ack;

		ASSERT_EQ(kept->opcode, 0);
		ASSERT_EQ(reply.dest_qp, responder.config.remote_qpn);
		*kept = reply;
	}
	return verdict;
}

static struct mrc_packet middle(int number)
{
	return (struct mrc_packet){ .opcode = MRC_OP_WRITE_MIDDLE,
				    .psn = PSN(number),
				    .payload_length = MTU };
}

static struct mrc_packet immediate(int number)
{
	struct mrc_packet packet = middle(number);

	packet.opcode = MRC_OP_WRITE_LAST_IMM;
	packet.write.immediate = 100 + number;
	packet.write.message_length = 5000;
	return packet;
}

static struct mrc_packet asking(struct mrc_packet packet)
{
	packet.ack_request = true;
	return packet;
}

static const struct mrc_packet probe = { .opcode = MRC_OP_PROBE, .probe.id = 0xbeef };

static void assert_ack(u8 syndrome, int number, u32 msn)
{
	ASSERT_EQ(ack.opcode, MRC_OP_ACK);
	ASSERT_EQ(ack.ack.syndrome, syndrome);
	ASSERT_EQ(ack.psn, PSN(number));
	ASSERT_EQ(ack.ack.msn, msn);
}

KTAP_TEST(the_window_ends_where_the_mpr_says)
{
	ASSERT_EQ(receive(asking(middle(WINDOW))), MRC_DROP_OUT_OF_WINDOW);
	ASSERT_EQ(receive(asking(middle(1 << 23))), MRC_DROP_OUT_OF_WINDOW);
	ASSERT(!sack.opcode && !ack.opcode && !placed_count);
	ASSERT_EQ(receive(middle(WINDOW - 1)), MRC_ACCEPTED);
	ASSERT_EQ(receive(middle(0)), MRC_ACCEPTED);
	ASSERT_EQ(receive(middle(WINDOW)), MRC_ACCEPTED);
	ASSERT_EQ(placed_count, 3);
}

KTAP_TEST(a_duplicate_is_answered_but_neither_placed_nor_counted)
{
	receive(middle(0));
	receive(middle(5));
	for (int number = 0; number <= 5; number += 5) {
		ASSERT_EQ(receive(middle(number)), MRC_DUPLICATE);
		ASSERT_EQ(sack.sack.trigger_offset, number);
		/* Two packets of 1024 + 84 nominal bytes, in units of 256, rounded up. */
		ASSERT_EQ(sack.sack.received, 9);
		assert_ack(MRC_SYNDROME_ACK, 0, 0);
	}
	ASSERT_EQ(placed_count, 2);
}

KTAP_TEST(a_duplicate_too_old_to_name_gets_only_an_ack)
{
	ASSERT_EQ(receive(middle(-40000)), MRC_DUPLICATE);
	ASSERT(!sack.opcode);
	assert_ack(MRC_SYNDROME_ACK, -1, 0);
}

KTAP_TEST(bytes_past_the_threshold_draw_a_sack_and_small_packets_count_1024)
{
	for (int number = 0; number < 34; number++) {
		receive((struct mrc_packet){ .opcode = MRC_OP_WRITE_ONLY, .psn = PSN(number) });
		ASSERT_EQ(!!sack.opcode, number % 17 == 16);
		ASSERT(!ack.opcode);
	}
}

KTAP_TEST(one_sack_serves_a_burst)
{
	responder.config.sack_per_burst = true;
	for (int number = 0; number < 20; number++) {
		arrival.entropy = number;
		receive(middle(number));
		ASSERT(!sack.opcode);
	}
	ASSERT(mrc_responder_end_burst(&responder, arrival.time, &sack));
	ASSERT(sack.opcode == MRC_OP_SACK && sack.sack.cack == PSN(19));
	ASSERT(sack.sack.entropy == 19 && !sack.sack.trigger_offset);
	ASSERT(!mrc_responder_end_burst(&responder, arrival.time, &sack));
}

KTAP_TEST(a_long_burst_or_a_request_does_not_wait_for_the_end)
{
	int number = 0;

	responder.config.sack_per_burst = true;
	while (number < 100 && !sack.opcode)
		receive(middle(number++));
	ASSERT_EQ(number, 17 + 32);

	while (!responder.delayed_sacks)
		receive(middle(number++));
	receive(asking(middle(number)));
	ASSERT_EQ(sack.sack.cack, PSN(number));
	ASSERT(!mrc_responder_end_burst(&responder, arrival.time, &sack));
}

KTAP_TEST(a_request_a_resend_a_mark_or_a_probe_draws_a_sack)
{
	struct mrc_packet resend = middle(1);

	receive(asking(middle(0)));
	ASSERT(sack.opcode && !sack.resend);
	ASSERT_EQ(sack.sack.entropy, arrival.entropy);
	ASSERT_EQ(sack.requester_id, 0x2222);
	ASSERT_EQ(sack.responder_id, 0x1111);

	resend.resend = true;
	receive(resend);
	ASSERT(sack.opcode && sack.resend && !sack.sack.mark);

	receive(probe);
	ASSERT(sack.opcode && sack.sack.probe_reply && !ack.opcode);
	ASSERT_EQ(sack.sack.probe_id, 0xbeef);
	ASSERT_EQ(sack.sack.cack, PSN(1));

	arrival.ecn_marked = true;
	receive(middle(2));
	ASSERT(sack.opcode && !ack.opcode);
	ASSERT_EQ(sack.sack.mark, MRC_MARK_SKIP_ONCE);
}

KTAP_TEST(filling_the_last_hole_below_a_request_answers_it_again)
{
	receive(asking(immediate(2)));
	assert_ack(MRC_SYNDROME_ACK, -1, 0);
	receive(middle(0));
	ASSERT(!sack.opcode && !ack.opcode);
	receive(middle(1));
	ASSERT_EQ(sack.sack.cack, PSN(2));
	assert_ack(MRC_SYNDROME_ACK, 2, 1);
}

KTAP_TEST(the_bitmap_starts_at_cack_when_all_fits)
{
	receive(middle(0));
	receive(middle(3));
	receive(asking(middle(9)));
	ASSERT_EQ(sack.sack.bitmap_offset, 0);
	ASSERT_EQ(sack.sack.bitmap, BIT(0) | BIT(3) | BIT(9));
	ASSERT_EQ(sack.sack.out_of_order, 2);
}

KTAP_TEST(bitmaps_walk_up_to_the_highest_and_go_back_for_news)
{
	static const int offsets[] = { 0, 64, 128, 136, 136 };

	receive(middle(0));
	receive(middle(70));
	receive(middle(200));
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		receive(probe);
		ASSERT_EQ(sack.sack.bitmap_offset, offsets[i]);
		ASSERT_EQ(sack.sack.bitmap, i == 0 ? BIT(0) : i == 1 ? BIT(6) : 0);
	}
	receive(middle(20));
	receive(probe);
	ASSERT_EQ(sack.sack.bitmap_offset, 20);
	ASSERT_EQ(sack.sack.bitmap, BIT(0) | BIT(50));
}

KTAP_TEST(immediates_wait_for_all_earlier_data_and_keep_their_order)
{
	receive(immediate(4));
	receive(immediate(1));
	ASSERT_EQ(delivered_count, 0);
	/* The stash is full, but the next packet needs no place in it. */
	receive(immediate(0));
	ASSERT_EQ(delivered_count, 2);
	receive(middle(3));
	receive(middle(2));
	ASSERT_EQ(delivered_count, 3);
	ASSERT(delivered[0].immediate == 100 && delivered[1].immediate == 101 &&
	       delivered[2].immediate == 104);
	ASSERT_EQ(delivered[2].message_length, 5000);
	assert_ack(MRC_SYNDROME_ACK, 4, 3);
}

KTAP_TEST(a_responder_may_leave_a_completed_receive_unacknowledged_until_asked)
{
	responder.config.ack_only_if_asked = true;
	receive(immediate(0));
	ASSERT(delivered_count == 1 && !ack.opcode);
	receive(asking(immediate(1)));
	assert_ack(MRC_SYNDROME_ACK, 1, 2);

	/* The packet that asks overtakes another, so the full answer comes with that one. */
	receive(asking(immediate(3)));
	receive(immediate(2));
	ASSERT_EQ(delivered_count, 4);
	assert_ack(MRC_SYNDROME_ACK, 3, 4);
}

KTAP_TEST(overfilling_the_stash_is_an_invalid_request)
{
	for (int number = 1; number <= 3; number++)
		receive(immediate(number));
	assert_ack(MRC_SYNDROME_INVALID_REQUEST, 3, 0);
	ASSERT_EQ(placed_count, 2);
}

static const struct error {
	const char *name;
	u8 opcode;
	u16 length;
	enum mrc_qp_cause cause;
	u8 syndrome;
} errors[] = {
	{ "a Send", 0xc4, 8, MRC_QP_CAUSE_INVALID_REQUEST, 0x61 },
	{ "a short First", MRC_OP_WRITE_FIRST, MTU - 4, MRC_QP_CAUSE_INVALID_REQUEST, 0x61 },
	{ "a long Middle", MRC_OP_WRITE_MIDDLE, MTU + 4, MRC_QP_CAUSE_INVALID_REQUEST, 0x61 },
	{ "an empty Last", MRC_OP_WRITE_LAST, 0, MRC_QP_CAUSE_INVALID_REQUEST, 0x61 },
	{ "an Only unlike its length", MRC_OP_WRITE_ONLY, 8, MRC_QP_CAUSE_INVALID_REQUEST, 0x61 },
	{ "a bad key", MRC_OP_WRITE_LAST, 8, MRC_QP_CAUSE_ACCESS, 0x62 },
	{ "no receive", MRC_OP_WRITE_LAST_IMM, 8, MRC_QP_CAUSE_NO_RECEIVE, 0x63 },
};

static void ends_the_connection(const struct error *error)
{
	receive(immediate(0));
	place_error = error->cause == MRC_QP_CAUSE_ACCESS ? error->cause : MRC_QP_CAUSE_NONE;
	deliver_error = MRC_QP_CAUSE_NO_RECEIVE;
	receive((struct mrc_packet){ .opcode = error->opcode,
				     .psn = PSN(1),
				     .payload_length = error->length,
				     .ack_request = true });
	ASSERT_EQ(responder.error, error->cause);
	ASSERT(!sack.opcode);
	assert_ack(error->syndrome, 1, 1);

	ASSERT_EQ(receive(middle(2)), MRC_DROP_QP_STATE);
	ASSERT(!ack.opcode);
	receive(probe);
	assert_ack(error->syndrome, 1, 1);
}
KTAP_TABLE(ends_the_connection, errors)

KTAP_TEST(a_full_cq_is_an_unexpected_event)
{
	receive(immediate(0));
	deliver_error = MRC_QP_CAUSE_CQ_OVERRUN;
	receive(immediate(1));
	assert_ack(MRC_SYNDROME_ACK, 0, 1);
	ASSERT_EQ(nack.nack.reason, MRC_NACK_UNEXPECTED_EVENT);
	ASSERT_EQ(nack.nack.psn, PSN(1));
}

KTAP_TEST(placement_in_order_holds_early_packets_while_there_is_room)
{
	responder.config.place_in_order = true;
	ASSERT_EQ(receive(middle(2)), MRC_HELD);
	ASSERT_EQ(receive(middle(1)), MRC_HELD);
	no_room = true;
	ASSERT_EQ(receive(middle(3)), MRC_DROP_NO_BUFFER);
	ASSERT_EQ(nack.nack.reason, MRC_NACK_NO_PACKET_BUFFER);
	ASSERT_EQ(placed_count, 0);

	ASSERT_EQ(receive(middle(0)), MRC_ACCEPTED);
	ASSERT_EQ(receive(middle(3)), MRC_ACCEPTED);
	ASSERT_BYTES(placed, ((u32[]){ 0, 1, 2, 3 }), 4 * sizeof(u32));
}

KTAP_TEST(a_trimmed_packet_is_never_taken_and_is_nacked_only_if_agreed)
{
	struct mrc_packet request = asking(middle(0));

	arrival.trim_reason = MRC_NACK_TRIMMED_LAST_HOP;
	ASSERT_EQ(receive(request), MRC_TRIMMED);
	ASSERT(!nack.opcode && !sack.opcode && !ack.opcode);

	responder.config.nack_trims = request.resend = true;
	receive(request);
	ASSERT(nack.opcode && nack.resend && !sack.opcode && !placed_count);
	ASSERT_EQ(nack.nack.reason, MRC_NACK_TRIMMED_LAST_HOP);
	ASSERT_EQ(nack.nack.psn, PSN(0));

	arrival.trim_reason = 0;
	ASSERT_EQ(receive(request), MRC_ACCEPTED);
}

static const struct timing {
	const char *name;
	struct mrc_stamp stamp;
	bool reports;
	u32 service_time;
	u16 returned;
} timings[] = {
	{ "a stamp, with service time", { 500, false, true }, true, 1280, 510 },
	{ "a stamp, without", { 500, false, true }, false, 1280, 500 },
	{ "a stamp in a private unit", { 500, true, true }, true, 1280, 500 },
	{ "no stamp, with service time", { 0 }, true, 1280, 10 },
	{ "no stamp, without", { 0 }, false, 1280, 0 },
	{ "a service time too long to tell", { 0 }, true, 9000000, 0xffff },
};

static void returns_the_right_stamp(const struct timing *timing)
{
	struct mrc_packet request = asking(middle(0));

	request.stamp = timing->stamp;
	responder.config.report_service_time = timing->reports;
	service_time = timing->service_time;
	receive(request);
	ASSERT_EQ(sack.stamp.value, timing->returned);
}
KTAP_TABLE(returns_the_right_stamp, timings)

static void assert_flow_control(u8 level, u8 penalty, bool restore, u8 mpr)
{
	mrc_responder_set_pressure(&responder, level);
	receive(probe);
	ASSERT_EQ(sack.sack.penalty, penalty);
	ASSERT_EQ(sack.sack.restore, restore);
	ASSERT_EQ(sack.sack.mpr, mpr);
}

KTAP_TEST(pressure_sets_the_penalty_and_a_dynamic_mpr)
{
	assert_flow_control(0, 0, false, 0);
	assert_flow_control(64, 64, false, 0);
	responder.config.dynamic_mpr = true;
	assert_flow_control(255, 127, false, 1);
	ASSERT_EQ(receive(middle(WINDOW - 1)), MRC_ACCEPTED);
	assert_flow_control(0, 0, true, 2);
	assert_flow_control(0, 0, true, 2);
}

static void use_rc(unsigned int posted)
{
	responder.config.rc = responder.config.place_in_order = true;
	responder.config.rnr_timer = 12;
	receives = posted;
}

static struct mrc_packet send_part(int number, u8 opcode, u64 offset, u16 length, u32 total)
{
	return (struct mrc_packet){
		.opcode = opcode,
		.psn = PSN(number),
		.payload_length = length,
		.write = { .address = offset, .message_length = total },
	};
}

static struct mrc_packet send_only(int number)
{
	return send_part(number, MRC_OP_SEND_ONLY, 0, 8, 8);
}

static void assert_rnr_nak(int number, u32 msn)
{
	ASSERT_EQ(rnr_nak.opcode, MRC_OP_ACK);
	ASSERT_EQ(rnr_nak.ack.syndrome, 0x2c);
	ASSERT_EQ(rnr_nak.psn, PSN(number));
	ASSERT_EQ(rnr_nak.ack.msn, msn);
}

KTAP_TEST(a_send_takes_one_receive_and_is_delivered_when_whole)
{
	struct mrc_packet last = send_part(2, MRC_OP_SEND_LAST_IMM, 2UL * MTU, 1, 2 * MTU + 1);

	use_rc(2);
	last.write.immediate = 77;
	last.solicited = true;
	receive(last);
	receive(send_part(0, MRC_OP_SEND_FIRST, 0, MTU, 2 * MTU + 1));
	ASSERT_EQ(delivered_count, 0);
	receive(send_part(1, MRC_OP_SEND_MIDDLE, MTU, MTU, 2 * MTU + 1));
	assert_ack(MRC_SYNDROME_ACK, 2, 1);
	ASSERT(delivered_count == 1 && receives == 1);
	ASSERT(delivered[0].is_send && delivered[0].has_immediate && delivered[0].solicited);
	ASSERT(delivered[0].immediate == 77 && delivered[0].message_length == 2 * MTU + 1);
}

KTAP_TEST(a_well_formed_send_is_invalid_without_rc)
{
	receives = 1;
	receive(send_only(0));
	assert_ack(MRC_SYNDROME_INVALID_REQUEST, 0, 0);
	ASSERT(!placed_count && receives);
}

KTAP_TEST(a_send_with_only_a_bth_is_invalid)
{
	use_rc(1);
	receive((struct mrc_packet){ .opcode = MRC_OP_SEND_ONLY, .psn = PSN(0), .bth_only = true });
	assert_ack(MRC_SYNDROME_INVALID_REQUEST, 0, 0);
	ASSERT(!placed_count && receives);
}

/* Each follows the first packet of a Send of three MTUs. */
static const struct stray {
	const char *name;
	u8 opcode;
	u64 offset;
	u32 total;
} strays[] = {
	{ "another First", MRC_OP_SEND_FIRST, 0, 3 * MTU },
	{ "a First with an offset", MRC_OP_SEND_FIRST, MTU, 3 * MTU },
	{ "a Write", MRC_OP_WRITE_MIDDLE, MTU, 3 * MTU },
	{ "a gap", MRC_OP_SEND_LAST, 2UL * MTU, 3 * MTU },
	{ "an early Last", MRC_OP_SEND_LAST, MTU, 3 * MTU },
	{ "another length", MRC_OP_SEND_MIDDLE, MTU, 4 * MTU },
	{ "an offset beyond 32 bits", MRC_OP_SEND_MIDDLE, BIT_ULL(32) + MTU, 3 * MTU },
};

static void is_invalid_within_a_send(const struct stray *stray)
{
	use_rc(2);
	receive(send_part(0, MRC_OP_SEND_FIRST, 0, MTU, 3 * MTU));
	receive(send_part(1, stray->opcode, stray->offset, MTU, stray->total));
	assert_ack(MRC_SYNDROME_INVALID_REQUEST, 1, 0);
	ASSERT(placed_count == 1 && receives == 1);
}
KTAP_TABLE(is_invalid_within_a_send, strays)

KTAP_TEST(a_held_send_without_its_first_packet_is_invalid_when_its_turn_comes)
{
	use_rc(2);
	ASSERT_EQ(receive(send_part(1, MRC_OP_SEND_LAST, MTU, 8, MTU + 8)), MRC_HELD);
	receive(send_only(0));
	assert_ack(MRC_SYNDROME_INVALID_REQUEST, 1, 1);
	ASSERT_EQ(placed_count, 1);
}

KTAP_TEST(a_send_or_immediate_without_a_receive_is_refused_until_there_is_one)
{
	use_rc(0);
	for (int number = 0; number < 2; number++) {
		struct mrc_packet request = asking(number ? immediate(number) : send_only(number));

		ASSERT_EQ(receive(request), MRC_DROP_NOT_READY);
		assert_rnr_nak(number, number);
		ASSERT(!sack.opcode && !ack.opcode);
		ASSERT_EQ(placed_count, number);

		receives = 1;
		ASSERT_EQ(receive(request), MRC_ACCEPTED);
		assert_ack(MRC_SYNDROME_ACK, number, number + 1);
	}
}

static const struct retry {
	const char *name;
	bool by_probe;
} retries[] = { { "by a duplicate", false }, { "by a probe", true } };

static void a_held_send_that_was_refused_is_retried(const struct retry *retry)
{
	struct mrc_packet again = retry->by_probe ? probe : send_only(1);

	again.resend = !retry->by_probe;
	use_rc(1);
	receive(send_only(1));
	receive(middle(2));
	receive(send_only(0));
	assert_rnr_nak(1, 1);
	receive(again);
	assert_rnr_nak(1, 1);
	ASSERT_EQ(rnr_nak.resend, again.resend);
	ASSERT_EQ(sack.sack.bitmap, BIT(0) | BIT(1) | BIT(2));

	receives = 1;
	receive(again);
	assert_ack(MRC_SYNDROME_ACK, 2, 2);
	ASSERT(!rnr_nak.opcode && placed_count == 3 && delivered_count == 2);
}
KTAP_TABLE(a_held_send_that_was_refused_is_retried, retries)

KTAP_TEST(only_an_rc_qp_that_is_asked_widens_its_window)
{
	struct mrc_packet question = probe;

	question.probe.vendor = MRC_PROBE_ASKS_BURSTS;
	receive(question);
	ASSERT_EQ(receive(middle(WINDOW)), MRC_DROP_OUT_OF_WINDOW);

	responder.config.rc = true;
	ASSERT_EQ(receive(middle(5)), MRC_ACCEPTED);
	receive(question);
	ASSERT_EQ(receive(middle(MRC_RC_WINDOW)), MRC_DROP_OUT_OF_WINDOW);
	ASSERT_EQ(receive(middle(MRC_RC_WINDOW - 1)), MRC_ACCEPTED);
	/* The bitmaps have grown, and kept what they held. */
	ASSERT_EQ(receive(middle(5)), MRC_DUPLICATE);
	ASSERT_EQ(receive(middle(WINDOW + 5)), MRC_ACCEPTED);
}

int main(int argc, char **argv)
{
	static const struct mrc_responder_ops ops = {
		place, hold, place_held, deliver, held_header, claim_receive, NULL,
	};
	const struct mrc_responder_config config = {
		.ops = &ops,
		.local_qpn = 0x71111,
		.remote_qpn = 0x72222,
		.first_psn = FIRST_PSN,
		.sack_threshold = MRC_DEFAULT_SACK_THRESHOLD,
		.mtu = MTU,
		.max_immediates = 2,
		.mpr = WINDOW / MRC_PSNS_PER_MPR,
	};

	return mrc_responder_init(&responder, &config) ?: ktap_main(argc, argv);
}
