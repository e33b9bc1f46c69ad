// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How an RC requester waits for a receiver that is not ready. */
#include "rig.h"

#define TIMER 14
#define WAIT (1280 * US)

static struct mrc_requester *const requester = &rig.requester;

/* Sends three Sends of one packet each: packets 1 to 3. */
static void start(u8 retries)
{
	rig.config.retry.rnr = retries;
	rig_start_warm();
	for (int i = 0; i < 3; i++)
		mrc_requester_post(requester,
				   &(struct mrc_message){ .length = MTU, .kind = MRC_SEND });
	ASSERT_EQ(rig_send(), 3);
	rig.now += RTT;
}

/* Answers the copy of the packet that was sent last. */
static enum mrc_verdict refuse(int number)
{
	struct mrc_packet nak = ack_of(number, MRC_SYNDROME_RNR | TIMER, number);

	nak.resend = rig.sent[0].packet.resend && rig.sent[0].packet.psn == nak.psn;
	return rig_receive(nak);
}

static void assert_retried_after(u64 wait, int number)
{
	u64 due = rig.now + wait;

	ASSERT_EQ(rig_wait(), 1);
	ASSERT_EQ(rig.now, due);
	ASSERT_EQ(rig.sent[0].packet.opcode, MRC_OP_SEND_ONLY);
	ASSERT_EQ(rig.sent[0].packet.psn, PSN(number));
	ASSERT(rig.sent[0].packet.resend);
	rig.now += RTT;
}

KTAP_TEST(each_timer_waits_as_long_as_infiniband_says)
{
	static const u32 microseconds[32] = {
		655360, 10,    20,    30,    40,    60,	    80,	    120,    160,    240,    320,
		480,	640,   960,   1280,  1920,  2560,   3840,   5120,   7680,   10240,  15360,
		20480,	30720, 40960, 61440, 81920, 122880, 163840, 245760, 327680, 491520,
	};

	start(MRC_RNR_RETRY_FOREVER);
	for (size_t timer = 0; timer < ARRAY_SIZE(microseconds); timer++) {
		rig_receive(ack_of(1, MRC_SYNDROME_RNR | timer, 1));
		assert_retried_after(microseconds[timer] * US, 1);
	}
}

static const struct limit {
	const char *name;
	u8 retries;
} limits[] = { { "0", 0 }, { "1", 1 }, { "6", 6 } };

static void the_send_fails_after_its_retries(const struct limit *limit)
{
	start(limit->retries);
	for (int i = 0; i < limit->retries; i++) {
		refuse(2);
		assert_retried_after(WAIT, 2);
	}
	refuse(2);
	ASSERT_EQ(requester->error, MRC_QP_CAUSE_RNR_RETRIES_EXCEEDED);
	ASSERT(requester->done == 2 && requester->failed_message == 2);
}
KTAP_TABLE(the_send_fails_after_its_retries, limits)

KTAP_TEST(seven_retries_outlast_every_counter_and_timeout)
{
	rig.config.retry = (struct mrc_retry_policy){ .timeout = 8 };
	start(7);
	for (int i = 0; i < 1000; i++) {
		refuse(1);
		assert_retried_after(WAIT, 1);
	}
}

KTAP_TEST(each_send_has_its_own_retries)
{
	start(1);
	for (int number = 1; number <= 3; number++) {
		refuse(number);
		assert_retried_after(WAIT, number);
	}
}

KTAP_TEST(naks_during_a_wait_neither_count_nor_lengthen_it)
{
	start(2);
	refuse(1);
	rig.now += RTT;
	refuse(1);
	refuse(1);
	assert_retried_after(WAIT - RTT, 1);
	refuse(1);
	assert_retried_after(WAIT, 1);
}

KTAP_TEST(a_nak_that_answers_no_retry_starts_a_wait_but_does_not_count)
{
	start(1);
	for (int i = 0; i < 3; i++) {
		rig_receive(ack_of(1, MRC_SYNDROME_RNR | TIMER, 1));
		assert_retried_after(WAIT, 1);
	}
	refuse(1);
	ASSERT_EQ(requester->error, MRC_QP_CAUSE_RNR_RETRIES_EXCEEDED);
}

KTAP_TEST(a_nak_for_a_packet_that_was_taken_or_never_sent_is_stale)
{
	start(0);
	rig_receive(sack_of(1, 1, 0));
	ASSERT_EQ(refuse(0), MRC_DROP_STALE_REPLY);
	ASSERT_EQ(refuse(1), MRC_DROP_STALE_REPLY);
	ASSERT_EQ(refuse(4), MRC_DROP_STALE_REPLY);
	ASSERT(!requester->error && requester->done == 1);
}

KTAP_TEST(a_nak_completes_the_messages_before_it)
{
	start(1);
	refuse(3);
	ASSERT_EQ(requester->done, 3);
	assert_retried_after(WAIT, 3);
}

KTAP_TEST(new_data_waits_until_the_send_is_taken)
{
	start(1);
	refuse(1);
	rig_post(MTU);
	ASSERT_EQ(rig_send(), 0);
	assert_retried_after(WAIT, 1);
	rig_receive(sack_of(3, 3, 0));
	ASSERT_EQ(rig_send(), 1);
}

KTAP_TEST(progress_ends_a_wait)
{
	start(1);
	refuse(1);
	rig_post(MTU);
	rig_receive(sack_of(1, 3, 0));
	ASSERT_EQ(rig_send(), 1);
	ASSERT_EQ(rig.sent[0].packet.psn, PSN(4));
}

KTAP_TEST(a_send_that_the_responder_holds_is_retried_too)
{
	start(1);
	rig_receive(sack_of(3, 1, BIT(0) | BIT(1) | BIT(2)));
	refuse(2);
	assert_retried_after(WAIT, 2);
}

KTAP_TEST(a_timeout_retries_a_held_send_whose_nak_was_lost)
{
	start(1);
	rig_receive(sack_of(3, 1, BIT(0) | BIT(1) | BIT(2)));
	rig_receive(ack_of(1, MRC_SYNDROME_ACK, 2));
	rig.now += 2 * SECOND;
	ASSERT(mrc_requester_expire(requester, rig.now));
	ASSERT(rig_send() && rig.sent[0].packet.resend);
	ASSERT_EQ(rig.sent[0].packet.psn, PSN(2));
	ASSERT_GE(mrc_requester_deadline(requester), rig.now + 1);
}

KTAP_TEST(neither_a_path_nor_the_window_is_blamed)
{
	start(1);
	rig_receive(sack_of(3, 0, BIT(0) | BIT(2) | BIT(3)));
	refuse(1);
	assert_retried_after(WAIT, 1);
	ASSERT_EQ(rig.last_loss.size, 0);
	ASSERT_EQ(rig.paths.active, rig.paths.count);
	for (unsigned int ev = 0; ev < rig.paths.count; ev++)
		ASSERT_EQ(rig.paths.evs[ev].losses, 0);
}

/* Packet 3 overtakes 2, which then draws no SACK of its own. */
static void wait_with_a_packet_unreported(void)
{
	start(1);
	refuse(1);
	rig_receive(sack_of(3, 0, BIT(0) | BIT(3)));
	assert_retried_after(WAIT, 1);
}

KTAP_TEST(a_packet_unreported_during_a_wait_is_not_lost)
{
	wait_with_a_packet_unreported();
	ASSERT_EQ(rig.last_loss.size, 0);
	ASSERT_EQ(rig.paths.active, rig.paths.count);
}

KTAP_TEST(a_packet_that_the_sack_of_the_retry_lacks_is_lost)
{
	struct mrc_packet sack = sack_of(1, 1, BIT(0) | BIT(2));

	wait_with_a_packet_unreported();
	sack.resend = true;
	rig_receive(sack);
	ASSERT(rig_send() && rig.sent[0].packet.resend);
	ASSERT_EQ(rig.sent[0].packet.psn, PSN(2));
}

static const struct no_buffer {
	const char *name;
	bool rc;
	int number;
	enum mrc_qp_cause error;
} no_buffers[] = {
	{ "is free for an early packet on RC", true, 2, MRC_QP_CAUSE_NONE },
	{ "counts for the next packet on RC", true, 1, MRC_QP_CAUSE_RETRIES_EXCEEDED },
	{ "counts for an early packet on MRC", false, 2, MRC_QP_CAUSE_RETRIES_EXCEEDED },
};

static void a_nack_for_lack_of_a_buffer(const struct no_buffer *row)
{
	rig.config.rc = row->rc;
	rig.config.retry.linear = 0;
	rig_start_warm();
	rig_post(2 * MTU);
	rig_send();
	rig.now += RTT;
	ASSERT_EQ(rig_receive(nack_of(row->number, MRC_NACK_NO_PACKET_BUFFER, false)),
		  MRC_ACCEPTED);
	ASSERT_EQ(requester->error, row->error);
	if (!row->error)
		ASSERT_EQ(mrc_scoreboard_slot(&requester->board, RIG_FIRST_PSN + 2)->state,
			  MRC_SLOT_LOST);
}
KTAP_TABLE(a_nack_for_lack_of_a_buffer, no_buffers)

KTAP_TEST(a_requester_without_rc_ignores_rnr_naks)
{
	rig.config.rc = false;
	rig_start_warm();
	rig_post(MTU);
	rig_post(MTU);
	rig_send();
	ASSERT_EQ(refuse(2), MRC_DROP_STALE_REPLY);
	rig_post(MTU);
	ASSERT(requester->done == 1 && rig_send() == 1);
}

int main(int argc, char **argv)
{
	rig.config.rc = true;
	return ktap_main(argc, argv);
}
