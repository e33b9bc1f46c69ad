// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads, atomics and fences, between an initiator and its target. */
#include "pair.h"

/* The initiator's eight timeouts take 134 ms, and the target's fourteen 9 s. */
#define A_FEW_TIMEOUTS (50 * MS)
#define UNTIL_DORMANT (12 * SECOND)

enum {
	REQUESTS,
	RESPONSES
};

static const struct mrc_message small_read = { .kind = MRC_READ, .length = 100 };
static const struct mrc_message long_read = { .kind = MRC_READ, .length = 3 * MTU };
static const struct mrc_message fetch_add = { .kind = MRC_FETCH_ADD, .length = MRC_ATOMIC_SIZE };
static const struct mrc_message small_write = { .length = 100, .signaled = true };
static const struct mrc_message bad_write = { .length = 100, .rkey = PAIR_BAD_KEY };

static bool everything(const struct mrc_packet *packet)
{
	(void)packet;
	return true;
}

static bool the_response_stream(const struct mrc_packet *packet)
{
	return packet->response_stream;
}

static bool replies_to_responses(const struct mrc_packet *packet)
{
	return packet->response_stream && mrc_op_is_reply(packet->opcode);
}

static bool replies_to_requests(const struct mrc_packet *packet)
{
	return !packet->response_stream && mrc_op_is_reply(packet->opcode);
}

static bool first_copies_of_packet_0(const struct mrc_packet *packet)
{
	return mrc_op_is_data(packet->opcode) && packet->psn == PSN(0) && !packet->resend;
}

static void start(bool (*loses)(const struct mrc_packet *packet))
{
	pair.loses = loses;
	pair_start();
}

static void heal(void)
{
	pair.loses = NULL;
	pair_wait(UNTIL_DORMANT);
}

static void assert_healthy(u32 completed)
{
	ASSERT_EQ(pair_initiator_error(), MRC_QP_CAUSE_NONE);
	ASSERT_EQ(pair_target_error(), MRC_QP_CAUSE_NONE);
	ASSERT_EQ(mrc_requester_completed(&pair.requester), completed);
}

/* A QP gives its error to the first message that has not completed. */
static void assert_failed(u32 message, enum mrc_qp_cause initiator, enum mrc_qp_cause target)
{
	ASSERT_EQ(pair_initiator_error(), initiator);
	ASSERT_EQ(pair_target_error(), target);
	ASSERT_EQ(mrc_requester_completed(&pair.requester), message);
	if (pair.requester.error)
		ASSERT_EQ(pair.requester.failed_message, message);
}

KTAP_TEST(a_target_in_rtr_answers_from_its_own_psn_and_resends)
{
	start(first_copies_of_packet_0);
	pair_post(long_read);
	pair_wait(A_FEW_TIMEOUTS);
	assert_healthy(1);
	ASSERT_EQ(pair.bytes_read, 3 * MTU);
	ASSERT_EQ(pair.sent[RESPONSES][MRC_OP_READ_RESPONSE_FIRST], 2);
	ASSERT_EQ(pair.last[RESPONSES][MRC_OP_READ_RESPONSE_FIRST].psn, PSN(0));
	ASSERT_EQ(mrc_requester_deadline(&pair.requester), MRC_NEVER);
	ASSERT_EQ(mrc_requester_deadline(&pair.sender), MRC_NEVER);
}

KTAP_TEST(an_empty_read_has_one_empty_response)
{
	start(NULL);
	pair_post((struct mrc_message){ .kind = MRC_READ });
	pair_exchange();
	assert_healthy(1);
	ASSERT_EQ(pair.sent[RESPONSES][MRC_OP_READ_RESPONSE_ONLY], 1);
	ASSERT_EQ(pair.bytes_read, 0);
}

KTAP_TEST(a_response_acknowledges_its_request_and_all_before_it)
{
	start(replies_to_requests);
	pair_post(small_write);
	pair_post(small_read);
	pair_post(small_write);
	pair_exchange();
	assert_healthy(2);
}

KTAP_TEST(message_numbers_wrap)
{
	start(NULL);
	for (u32 i = 0; i < U16_MAX + 3; i++) {
		pair_post(fetch_add);
		pair_exchange();
		ASSERT_EQ(pair.found[i % PAIR_MESSAGES], i);
	}
	assert_healthy(U16_MAX + 3);
}

KTAP_TEST(a_repeated_atomic_is_executed_once_and_its_result_is_resent)
{
	pair.word = 41;
	start(the_response_stream);
	pair_post(fetch_add);
	pair_exchange();
	ASSERT_EQ(pair_deliver(pair.last[REQUESTS][MRC_OP_FETCH_ADD]), MRC_DUPLICATE);
	heal();
	assert_healthy(1);
	ASSERT(pair.found[0] == 41 && pair.word == 42);
}

KTAP_TEST(an_early_atomic_waits_for_its_turn)
{
	start(first_copies_of_packet_0);
	pair_post(fetch_add);
	pair_post(fetch_add);
	pair_exchange();
	ASSERT_EQ(pair.executed, 0);
	heal();
	assert_healthy(2);
	ASSERT(pair.found[0] == 0 && pair.found[1] == 1 && pair.word == 2);
}

KTAP_TEST(a_write_passes_an_unanswered_read_but_completes_after_it)
{
	start(the_response_stream);
	pair_post(small_read);
	pair_post(small_write);
	pair_exchange();
	ASSERT_EQ(pair.requester.done, 2);
	assert_healthy(0);
	heal();
	assert_healthy(2);
}

KTAP_TEST(a_fence_waits_for_the_responses_before_it)
{
	start(the_response_stream);
	pair_post(small_read);
	pair_post((struct mrc_message){ .fence = true });
	pair_wait(A_FEW_TIMEOUTS);
	ASSERT_EQ(pair.sent[REQUESTS][MRC_OP_WRITE_ONLY], 0);
	heal();
	assert_healthy(2);
}

KTAP_TEST(the_initiator_keeps_to_its_depth)
{
	start(the_response_stream);
	for (int i = 0; i < 3; i++)
		pair_post(small_read);
	pair_wait(A_FEW_TIMEOUTS);
	ASSERT_EQ(pair.sent[REQUESTS][MRC_OP_READ], 2);
	heal();
	assert_healthy(3);
}

KTAP_TEST(lost_acks_cannot_overflow_the_targets_depth)
{
	start(replies_to_responses);
	for (int i = 0; i < 20; i++)
		pair_post(i % 2 ? long_read : fetch_add);
	pair_exchange();
	assert_healthy(20);
}

KTAP_TEST(a_cack_for_responses_never_sent_frees_nothing)
{
	struct mrc_packet request;

	start(the_response_stream);
	pair_post(small_read);
	pair_post(small_read);
	pair_exchange();
	request = pair.last[REQUESTS][MRC_OP_READ];
	request.psn = PSN(2);
	request.write.response_cack = PSN(2);
	pair_deliver(request);
	ASSERT_EQ(pair.responder.error, MRC_QP_CAUSE_INVALID_REQUEST);
	ASSERT_EQ(pair.executed, 2);
}

static const struct depth {
	const char *name;
	u32 depth;
} depths[] = { { "0", 0 }, { "1", 1 }, { "4", 4 } };

static void a_read_beyond_the_targets_depth_is_invalid(const struct depth *row)
{
	pair.config.max_rd_atomic = row->depth + 1;
	pair.max_dest_rd_atomic = row->depth;
	start(NULL);
	for (u32 i = 0; i <= row->depth; i++)
		pair_post(small_read);
	heal();
	assert_failed(row->depth, MRC_QP_CAUSE_REMOTE_INVALID_REQUEST,
		      MRC_QP_CAUSE_INVALID_REQUEST);
	ASSERT(pair.executed == row->depth && pair.bytes_read == 100 * row->depth);
}
KTAP_TABLE(a_read_beyond_the_targets_depth_is_invalid, depths)

static const struct bad_request {
	const char *name;
	struct mrc_message message;
	bool is_access_error;
} bad_requests[] = {
	{ "a misaligned add", { .kind = MRC_FETCH_ADD, .length = 8, .remote_address = 4 }, false },
	{ "a misaligned swap",
	  { .kind = MRC_COMPARE_SWAP, .length = 8, .remote_address = 1 },
	  false },
	{ "an overlong Read", { .kind = MRC_READ, .length = MRC_MAX_MESSAGE_SIZE + 1 }, false },
	{ "a Read with a bad key", { .kind = MRC_READ, .length = 1, .rkey = PAIR_BAD_KEY }, true },
	{ "a Write with a bad key", { .length = 1, .rkey = PAIR_BAD_KEY }, true },
};

static void is_refused_after_the_read_before_it_is_answered(const struct bad_request *row)
{
	start(the_response_stream);
	pair_post(long_read);
	pair_post(small_write);
	pair_post(row->message);
	pair_wait(A_FEW_TIMEOUTS);
	ASSERT_NE(pair.responder.error, MRC_QP_CAUSE_NONE);
	assert_healthy(0);

	heal();
	if (row->is_access_error)
		assert_failed(2, MRC_QP_CAUSE_REMOTE_ACCESS, MRC_QP_CAUSE_ACCESS);
	else
		assert_failed(2, MRC_QP_CAUSE_REMOTE_INVALID_REQUEST, MRC_QP_CAUSE_INVALID_REQUEST);
	ASSERT(pair.executed == 1 && pair.bytes_read == 3 * MTU);
}
KTAP_TABLE(is_refused_after_the_read_before_it_is_answered, bad_requests)

KTAP_TEST(a_read_that_cannot_be_answered_times_out_whatever_a_later_nak_says)
{
	pair.config.retry.exponential = MRC_RETRY_FOREVER;
	start(the_response_stream);
	pair_post(small_read);
	pair_post(bad_write);
	pair_wait(60 * SECOND);
	assert_failed(0, MRC_QP_CAUSE_RETRIES_EXCEEDED, MRC_QP_CAUSE_ACCESS);
}

KTAP_TEST(rnr_retries_do_not_run_out_before_an_earlier_read_is_answered)
{
	start(the_response_stream);
	pair_post(small_read);
	pair_post((struct mrc_message){ .kind = MRC_SEND });
	pair_wait(A_FEW_TIMEOUTS);
	ASSERT_GT(pair.sent[REQUESTS][MRC_OP_SEND_ONLY], 10);
	assert_healthy(0);
	heal();
	assert_failed(1, MRC_QP_CAUSE_RNR_RETRIES_EXCEEDED, MRC_QP_CAUSE_NONE);
}

KTAP_TEST(a_read_behind_a_refused_send_waits_for_it)
{
	pair.config.retry.rnr = MRC_RNR_RETRY_FOREVER;
	start(first_copies_of_packet_0);
	pair_post((struct mrc_message){ .kind = MRC_SEND });
	pair_post(small_read);
	pair_wait(SECOND);
	ASSERT_EQ(pair.executed, 0);
	pair.receives = 1;
	heal();
	assert_healthy(2);
}

KTAP_TEST(an_acknowledged_read_times_out_when_the_target_dies)
{
	start(the_response_stream);
	pair_post(small_write);
	pair_post(small_read);
	pair_post(small_write);
	pair_exchange();
	ASSERT(!mrc_requester_busy(&pair.requester));
	pair.loses = everything;
	pair_wait(130 * MS);
	assert_healthy(1);
	pair_wait(10 * MS);
	assert_failed(1, MRC_QP_CAUSE_RETRIES_EXCEEDED, MRC_QP_CAUSE_NONE);
}

KTAP_TEST(a_slow_response_keeps_its_read_alive_even_out_of_order)
{
	struct mrc_packet response;

	start(the_response_stream);
	pair_post((struct mrc_message){ .kind = MRC_READ, .length = 10 * MTU });
	pair_exchange();
	response = pair.last[RESPONSES][MRC_OP_READ_RESPONSE_MIDDLE];
	for (int number = 1; number < 9; number++) {
		pair_wait(100 * MS);
		response.psn = PSN(number);
		response.write.address = (u64)number * MTU;
		ASSERT_EQ(pair_deliver(response), MRC_HELD);
	}
	assert_healthy(0);
}

static void go_dormant(bool (*loses)(const struct mrc_packet *packet))
{
	u32 probes;

	start(loses);
	pair_post(small_read);
	pair_exchange();
	pair.loses = everything;
	pair_wait(UNTIL_DORMANT);
	ASSERT(pair.sender.dormant && !pair.sender.error);
	ASSERT_EQ(mrc_requester_deadline(&pair.sender), MRC_NEVER);

	probes = pair.sent[RESPONSES][MRC_OP_PROBE];
	pair_wait(UNTIL_DORMANT);
	ASSERT_EQ(pair.sent[RESPONSES][MRC_OP_PROBE], probes);
}

KTAP_TEST(a_dormant_target_is_woken_by_the_initiators_retry_timer)
{
	pair.config.retry.exponential = MRC_RETRY_FOREVER;
	go_dormant(the_response_stream);
	assert_healthy(0);
	pair.loses = NULL;
	pair_wait(20 * SECOND);
	assert_healthy(1);
}

KTAP_TEST(a_target_that_went_dormant_for_lack_of_an_ack_serves_the_next_read)
{
	go_dormant(replies_to_responses);
	assert_healthy(1);
	pair.loses = NULL;
	pair_post(small_read);
	pair_exchange();
	assert_healthy(2);
}

KTAP_TEST(a_void_response_to_a_completed_read_is_harmless)
{
	start(replies_to_responses);
	pair_post(small_read);
	pair_exchange();
	pair.region_is_gone = true;
	heal();
	ASSERT(mrc_response_is_void(&pair.last[RESPONSES][MRC_OP_READ_RESPONSE_ONLY]));
	assert_healthy(1);
	ASSERT(!mrc_requester_busy(&pair.sender));
}

static bool middles(const struct mrc_packet *packet)
{
	return packet->opcode == MRC_OP_READ_RESPONSE_MIDDLE;
}

KTAP_TEST(a_new_void_response_is_an_access_error_at_both_ends)
{
	start(middles);
	pair_post(small_write);
	pair_post(long_read);
	pair_exchange();
	pair.region_is_gone = true;
	heal();
	assert_failed(1, MRC_QP_CAUSE_REMOTE_ACCESS, MRC_QP_CAUSE_ACCESS);
	ASSERT_EQ(pair.bytes_read, MTU);
}

KTAP_TEST(an_early_void_response_spares_the_atomic_before_it)
{
	pair.region_is_gone = true;
	start(first_copies_of_packet_0);
	pair_post(fetch_add);
	pair_post(small_read);
	pair_wait(A_FEW_TIMEOUTS);
	assert_failed(1, MRC_QP_CAUSE_REMOTE_ACCESS, MRC_QP_CAUSE_ACCESS);
}

/* The right one is { READ_RESPONSE_FIRST, MTU, 0, 3 * MTU, 1 }. */
static const struct bad_response {
	const char *name;
	u8 opcode;
	u16 payload_length;
	u32 offset;
	u32 message_length;
	u16 rqmsn;
} bad_responses[] = {
	{ "for another request", MRC_OP_READ_RESPONSE_FIRST, MTU, 0, 3 * MTU, 2 },
	{ "longer than the Read", MRC_OP_READ_RESPONSE_FIRST, MTU, 0, 3 * MTU + 1, 1 },
	{ "shorter than the Read", MRC_OP_READ_RESPONSE_ONLY, MTU, 0, MTU, 1 },
	{ "with a short packet", MRC_OP_READ_RESPONSE_FIRST, MTU - 4, 0, 3 * MTU, 1 },
	{ "without its start", MRC_OP_READ_RESPONSE_MIDDLE, MTU, MTU, 3 * MTU, 1 },
	{ "past the Read's end", MRC_OP_READ_RESPONSE_LAST, MTU, 3 * MTU, 3 * MTU, 1 },
	{ "of an atomic", MRC_OP_ATOMIC_RESPONSE, 0, 0, 3 * MTU, 1 },
};

static void a_bad_response_fails_only_the_initiator(const struct bad_response *row)
{
	start(the_response_stream);
	pair_post(long_read);
	pair_exchange();
	pair.loses = NULL;
	pair_deliver((struct mrc_packet){
		.opcode = row->opcode,
		.response_stream = true,
		.payload_length = row->payload_length,
		.psn = PSN(0),
		.write = { .address = row->offset,
			   .message_length = row->message_length,
			   .rqmsn = row->rqmsn },
	});
	assert_failed(0, MRC_QP_CAUSE_BAD_RESPONSE, MRC_QP_CAUSE_NONE);
	ASSERT_EQ(pair.bytes_read, 0);
	ASSERT_EQ(mrc_requester_deadline(&pair.sender), MRC_NEVER);
}
KTAP_TABLE(a_bad_response_fails_only_the_initiator, bad_responses)

static const struct mrc_packet stray = { .opcode = MRC_OP_READ_RESPONSE_ONLY, .psn = PSN(0) };

KTAP_TEST(a_response_that_nothing_awaits_is_dropped)
{
	struct mrc_packet response = stray;

	start(NULL);
	response.response_stream = true;
	ASSERT_EQ(pair_deliver(response), MRC_DROP_STALE_REPLY);
	pair_post(small_read);
	pair_exchange();
	assert_healthy(1);
}

KTAP_TEST(each_stream_drops_the_others_opcodes)
{
	struct mrc_packet request = stray;

	start(the_response_stream);
	ASSERT_EQ(pair_deliver(stray), MRC_DROP_BAD_OPCODE);
	pair_post(small_read);
	pair_exchange();
	request.opcode = MRC_OP_WRITE_ONLY;
	request.response_stream = true;
	ASSERT_EQ(pair_deliver(request), MRC_DROP_BAD_OPCODE);
	heal();
	assert_healthy(1);
}

static const struct kind {
	const char *name;
	u8 kind;
} kinds[] = { { "a Read", MRC_READ }, { "a swap", MRC_COMPARE_SWAP }, { "an add", MRC_FETCH_ADD } };

static void an_mrc_target_drops_responses_and_naks(const struct kind *row)
{
	pair.target_is_rc = false;
	start(NULL);
	ASSERT_EQ(pair_deliver(stray), MRC_DROP_BAD_OPCODE);
	pair_post(small_write);
	pair_post((struct mrc_message){ .kind = row->kind, .length = MRC_ATOMIC_SIZE });
	pair_exchange();
	assert_failed(1, MRC_QP_CAUSE_REMOTE_INVALID_REQUEST, MRC_QP_CAUSE_INVALID_REQUEST);
	ASSERT_EQ(pair.executed, 0);
}
KTAP_TABLE(an_mrc_target_drops_responses_and_naks, kinds)

int main(int argc, char **argv)
{
	return ktap_main(argc, argv);
}
