// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How the requester finds and repairs losses. The retry timeout is 1 s unless changed. */
#include "rig.h"

static struct mrc_requester *const requester = &rig.requester;

/* Returns the one Write among the @count packets sent, if there is one. */
static const struct mrc_transmission *write_among(unsigned int count)
{
	const struct mrc_transmission *found = NULL;

	for (unsigned int i = 0; i < count; i++) {
		if (!mrc_op_is_data(rig.sent[i].packet.opcode))
			continue;
		ASSERT(!found);
		found = &rig.sent[i];
	}
	return found;
}

/* Returns its EV. */
static u16 assert_resent(unsigned int count, int number)
{
	const struct mrc_transmission *write = write_among(count);

	ASSERT(write && write->packet.resend && write->packet.ack_request);
	ASSERT_EQ(write->packet.psn, PSN(number));
	return write->ev;
}

/* Sends packets 1 and 2, and has only 2 arrive. Returns the EV of 1. */
static u16 make_a_hole(void)
{
	rig_start_warm();
	rig_post(2 * MTU);
	rig_send();
	rig.now += RTT;
	rig_receive(sack_of(2, 0, 0));
	return rig.sent[0].ev;
}

KTAP_TEST(reordering_is_not_loss)
{
	make_a_hole();
	rig.now += RTT / 5;
	mrc_requester_expire(requester, rig.now);
	ASSERT_EQ(rig_send(), 0);
	rig_receive(sack_of(1, 2, 0));
	ASSERT(!rig_send() && rig.paths.active == rig.paths.count);
}

KTAP_TEST(an_overtaken_packet_is_resent_on_another_ev_which_is_then_probed)
{
	u16 ev = make_a_hole();
	u64 began = rig.now;

	ASSERT_EQ(rig_wait(), 2);
	ASSERT_LE(rig.now - began, 2 * RTT);
	ASSERT_NE(assert_resent(2, 1), ev);
	ASSERT(rig.sent[1].packet.opcode == MRC_OP_PROBE && rig.sent[1].ev == ev);
	ASSERT_EQ(rig.paths.evs[ev].losses, 1);
	ASSERT_EQ(rig.last_loss.cause, MRC_LOSS_INFERRED);
}

KTAP_TEST(a_packet_that_the_host_dropped_is_resent_and_its_ev_is_not_blamed)
{
	u16 ev = make_a_hole();

	mrc_requester_host_dropped(requester, PSN(1));
	ASSERT_EQ(rig_wait(), 1);
	assert_resent(1, 1);
	ASSERT(!rig.paths.evs[ev].losses && rig.paths.active == rig.paths.count);
}

KTAP_TEST(full_host_queues_stop_packets_and_probes_but_not_the_retry_timer)
{
	rig_start_warm();
	rig_post(MTU);
	rig_send();
	rig.paths.busy_ports = BIT(0);
	rig_post(MTU);
	ASSERT_EQ(rig_send(), 0);
	ASSERT_GT(mrc_requester_deadline(requester), rig.now + SECOND);
	ASSERT_EQ(rig_wait(), 0);
	ASSERT_EQ(requester->error, MRC_QP_CAUSE_RETRIES_EXCEEDED);
}

KTAP_TEST(held_writes_draw_probes_and_start_when_released)
{
	rig_start();
	requester->probes_only = true;
	ASSERT(!rig_send() && mrc_requester_deadline(requester) == MRC_NEVER);
	rig_post(MTU);
	ASSERT(rig_send() == 1 && !write_among(1));
	ASSERT(!write_among(rig_wait()));
	requester->probes_only = false;
	ASSERT(!write_among(rig_send())->packet.resend);
}

KTAP_TEST(a_write_that_was_never_sent_is_not_repeated)
{
	rig_start();
	requester->probes_only = true;
	rig_post(MTU);
	rig_send();
	requester->probes_only = false;
	rig.now = mrc_requester_deadline(requester);
	mrc_requester_expire(requester, rig.now);
	ASSERT(!write_among(rig_send())->packet.resend);
}

KTAP_TEST(held_writes_fail_if_the_peer_stays_silent)
{
	rig_start();
	requester->probes_only = true;
	rig_post(MTU);
	for (unsigned int count = rig_send(); count; count = rig_wait())
		ASSERT(!write_among(count));
	ASSERT_EQ(requester->error, MRC_QP_CAUSE_RETRIES_EXCEEDED);
}

KTAP_TEST(a_lost_resend_is_sent_again_only_on_a_probes_word)
{
	struct mrc_packet reply;

	make_a_hole();
	assert_resent(rig_wait(), 1);
	rig_post(1);
	rig_send();
	rig.now += RTT;
	rig_receive(sack_of(3, 0, 0));
	ASSERT(!write_among(rig_wait()));
	reply = probe_reply(&rig.sent[0], 0);
	rig.now += RTT;
	rig_receive(reply);
	assert_resent(rig_send(), 1);
}

KTAP_TEST(a_packet_found_before_its_resend_is_not_resent)
{
	make_a_hole();
	rig.now += 2 * RTT;
	mrc_requester_expire(requester, rig.now);
	ASSERT_EQ(requester->board.in_flight, 0);
	rig_receive(sack_of(1, 2, 0));
	ASSERT_EQ(rig.last_sack.spuriously_lost, requester->cc.packet_size);
	ASSERT(!write_among(rig_send()));
}

KTAP_TEST(a_lost_last_packet_costs_a_few_round_trips)
{
	u64 began;

	rig_start_warm();
	rig_post(1);
	rig_send();
	began = rig.now;
	ASSERT_EQ(rig_wait(), 1);
	rig.now += RTT;
	rig_receive(probe_reply(&rig.sent[0], 0));
	assert_resent(rig_send(), 1);
	ASSERT_LE(rig.now - began, 4 * RTT);
}

KTAP_TEST(a_lost_ack_is_drawn_again_by_the_oldest_uncompleted_packet)
{
	u64 began;

	rig_start_warm();
	rig_post(2 * MTU);
	rig_send();
	rig.now += RTT;
	began = rig.now;
	rig_receive(sack_of(2, 2, 0));
	assert_resent(rig_wait(), 1);
	ASSERT_LE(rig.now - began, 3 * RTT);
	ASSERT_EQ(requester->board.in_flight, 0);
	rig_receive(ack_of(2, MRC_SYNDROME_ACK, 2));
	ASSERT_EQ(requester->done, 2);
}

KTAP_TEST(lost_replies_put_their_ev_under_suspicion)
{
	u16 ev;

	rig_start_warm();
	rig_post(1);
	rig_send();
	ev = rig.sent[0].ev;
	rig_wait();
	rig.now += RTT;
	rig_receive(probe_reply(&rig.sent[0], 1));
	ASSERT_EQ(rig.paths.evs[ev].state, MRC_EV_SUSPECT);
	assert_resent(rig_send(), 1);
}

/* Returns the time up to the next resend or the failure, in units of 1.024 us * 2^@timeout. */
static u64 next_timeout(u8 timeout)
{
	u64 began = rig.now;

	while (!write_among(rig_wait()) && !requester->error)
		;
	ASSERT_EQ((rig.now - began) % (1024ULL << timeout), 0);
	return (rig.now - began) / (1024ULL << timeout);
}

KTAP_TEST(retries_are_linear_then_exponential_then_fatal)
{
	static const u64 waits[] = { 1, 1, 1, 2, 4, 8 };

	rig.config.retry =
		(struct mrc_retry_policy){ .timeout = 14, .linear = 2, .exponential = 3 };
	rig_start_warm();
	rig_post(1);
	rig_send();
	for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
		ASSERT(!requester->error);
		ASSERT_EQ(next_timeout(14), waits[i]);
	}
	ASSERT(requester->error == MRC_QP_CAUSE_RETRIES_EXCEEDED && requester->failed_message == 1);
	ASSERT_EQ(rig.paths.active, rig.paths.count);
}

KTAP_TEST(endless_retries_level_off_at_17_seconds)
{
	rig.config.retry = (struct mrc_retry_policy){ .timeout = 22,
						      .exponential = MRC_RETRY_FOREVER };
	rig_start();
	rig_post(1);
	rig_send();
	for (int i = 0; i < 300; i++)
		ASSERT_EQ(next_timeout(22), 1 << min(i, 2));
	ASSERT(!requester->error);
}

KTAP_TEST(a_timeout_shorter_than_the_round_trip_is_stretched)
{
	rig.config.retry.timeout = 0;
	rig_start_warm();
	rig_post(1);
	rig_send();
	ASSERT(!mrc_requester_expire(requester, rig.now + 2 * RTT));
	ASSERT(mrc_requester_expire(requester, rig.now + 7 * RTT));
}

static const struct refusal {
	const char *name;
	u8 reason;
	enum mrc_loss_cause cause;
} refusals[] = {
	{ "trimmed", MRC_NACK_TRIMMED, MRC_LOSS_TRIMMED },
	{ "trimmed at the last hop", MRC_NACK_TRIMMED_LAST_HOP, MRC_LOSS_TRIMMED },
	{ "no bitmap", MRC_NACK_NO_BITMAP, MRC_LOSS_REFUSED },
	{ "no packet buffer", MRC_NACK_NO_PACKET_BUFFER, MRC_LOSS_REFUSED },
	{ "no resource", MRC_NACK_NO_RESOURCE, MRC_LOSS_REFUSED },
	{ "out of window", MRC_NACK_OUT_OF_WINDOW, MRC_LOSS_REFUSED },
};

static void a_nack_resends_at_once_and_spends_a_retry(const struct refusal *refusal)
{
	u16 ev;

	rig.config.retry.linear = 5;
	rig_start();
	rig_post(1);
	rig_send();
	for (int i = 0; i < rig.config.retry.linear; i++) {
		ev = rig.sent[0].ev;
		rig.now += RTT;
		ASSERT_EQ(rig_receive(nack_of(0, refusal->reason, i)), MRC_ACCEPTED);
		ASSERT_EQ(rig_receive(nack_of(0, refusal->reason, i)), MRC_DROP_STALE_REPLY);
		ASSERT_EQ(rig.paths.evs[ev].skips, refusal->reason == MRC_NACK_TRIMMED);
		ASSERT_EQ(rig.last_loss.cause, refusal->cause);
		ASSERT_NE(assert_resent(rig_send(), 0), ev);
	}
	ASSERT_EQ(rig_receive(nack_of(0, refusal->reason, false)), MRC_DROP_STALE_REPLY);
	requester->config.retry.nacks_are_free = true;
	rig.now += RTT;
	rig_receive(nack_of(0, refusal->reason, true));
	assert_resent(rig_send(), 0);
	requester->config.retry.nacks_are_free = false;
	rig.now += RTT;
	rig_receive(nack_of(0, refusal->reason, true));
	ASSERT_EQ(requester->error, MRC_QP_CAUSE_RETRIES_EXCEEDED);
}
KTAP_TABLE(a_nack_resends_at_once_and_spends_a_retry, refusals)

KTAP_TEST(a_repeated_nack_does_not_multiply_resends)
{
	rig_start_warm();
	rig_post(1);
	rig_send();
	for (int i = 0; i < 2; i++) {
		rig.now += RTT;
		rig_receive(nack_of(1, MRC_NACK_TRIMMED, i));
		assert_resent(rig_send(), 1);
	}
	rig.now += RTT / 4;
	ASSERT_EQ(rig_receive(nack_of(1, MRC_NACK_TRIMMED, true)), MRC_DROP_STALE_REPLY);
}

static void the_eighth_nack_of_a_packet_is_left_to_the_timers(const struct refusal *refusal)
{
	rig.config.retry.nacks_are_free = true;
	rig_start();
	rig_post(1);
	rig_send();
	for (int i = 0; i < 8; i++) {
		rig.now += RTT;
		ASSERT_EQ(rig_receive(nack_of(0, refusal->reason, i)), MRC_ACCEPTED);
		ASSERT_EQ(rig_send(), i < 7);
	}
	ASSERT_NE(mrc_requester_deadline(requester), MRC_NEVER);
}

KTAP_TABLE(the_eighth_nack_of_a_packet_is_left_to_the_timers, refusals)

KTAP_TEST(a_nack_corrects_the_first_guess_of_the_round_trip)
{
	const u64 trip = 20ULL * MRC_RTT_UNKNOWN;

	rig_start();
	rig_post(1);
	rig_send();
	rig.now += trip;
	rig_receive(nack_of(0, MRC_NACK_TRIMMED, false));
	assert_resent(rig_send(), 0);
	ASSERT_GT(mrc_requester_deadline(requester), rig.now + trip);
}

KTAP_TEST(the_packet_that_holds_up_cack_is_resent_first)
{
	rig_start();
	rig_post(3 * MTU);
	rig_send();
	for (int number = 2; number >= 0; number--)
		rig_receive(nack_of(number, MRC_NACK_NO_PACKET_BUFFER, false));
	requester->cc.window = requester->cc.packet_size;
	assert_resent(rig_send(), 0);
}

KTAP_TEST(a_peer_that_stays_full_is_sent_nothing_more_until_cack_moves)
{
	rig_start();
	rig_post(2 * MTU);
	rig_send();
	rig_receive(nack_of(1, MRC_NACK_NO_PACKET_BUFFER, false));
	assert_resent(rig_send(), 1);
	rig_receive(nack_of(1, MRC_NACK_NO_PACKET_BUFFER, true));
	rig_post(1);
	ASSERT_EQ(rig_send(), 0);
	rig_receive(nack_of(0, MRC_NACK_TRIMMED, false));
	assert_resent(rig_send(), 0);
	rig_receive(sack_of(0, 0, 0));
	ASSERT_EQ(rig_send(), 2);
}

KTAP_TEST(a_stream_of_nacks_does_not_hide_a_lost_packet)
{
	rig.config.retry.nacks_are_free = true;
	rig_start_warm();
	rig_post(2 * MTU);
	rig_send();
	for (int i = 0; i < 4; i++) {
		rig.now += RTT;
		rig_receive(nack_of(2, MRC_NACK_TRIMMED, i));
		rig_send();
	}
	ASSERT_EQ(mrc_scoreboard_slot(&requester->board, RIG_FIRST_PSN + 1)->resends, 1);
}

KTAP_TEST(probes_for_a_resend_slow_down_until_one_outlasts_its_reply)
{
	u64 last_probe = 0, gap = 0;

	rig.config.retry.nacks_are_free = true;
	make_a_hole();
	assert_resent(rig_wait(), 1);
	rig_post(1);
	rig_send();
	for (int i = 0; i < 200; i++) {
		rig.now += RTT;
		rig_receive(nack_of(3, MRC_NACK_TRIMMED, i));
		for (unsigned int left = rig_send(); left--;) {
			if (rig.sent[left].packet.opcode != MRC_OP_PROBE ||
			    rig.paths.evs[rig.sent[left].ev].state != MRC_EV_GOOD)
				continue;
			gap = rig.now - last_probe;
			last_probe = rig.now;
		}
	}
	ASSERT(gap > 20 * RTT && gap < 200 * RTT);
}

/* Has a probe answered @delay after it was sent, and a Write in between if @writes_flow. */
static void answer_a_probe_late(u64 delay, bool writes_flow)
{
	struct mrc_transmission probe;

	rig_start_warm();
	rig_post(MTU);
	rig_send();
	ASSERT_EQ(rig_wait(), 1);
	probe = rig.sent[0];
	rig.now += delay - RTT;
	rig_post(MTU);
	rig_send();
	rig.now += RTT;
	if (writes_flow)
		rig_receive(sack_of(2, 0, 0));
	rig_receive(probe_reply(&probe, 0));
}

KTAP_TEST(a_slow_probe_raises_an_estimate_that_no_write_can_correct)
{
	answer_a_probe_late(100 * RTT, false);
	ASSERT_GE(mrc_rtt_reply_wait(&requester->rtt), 8 * RTT);
}

KTAP_TEST(one_stalled_probe_does_not_put_off_recovery)
{
	answer_a_probe_late(50000 * RTT, false);
	ASSERT_LE(mrc_rtt_reply_wait(&requester->rtt), 12 * RTT);
	ASSERT_LE(mrc_rtt_reorder_wait(&requester->rtt), 12 * RTT);
}

KTAP_TEST(slow_probes_raise_an_estimate_from_a_clock_that_stood_still)
{
	struct mrc_rtt rtt = {};

	mrc_rtt_sample(&rtt, 1, 0);
	for (int probe = 1; probe <= 20; probe++)
		mrc_rtt_raise(&rtt, RTT, probe * RTT);
	ASSERT_GE(mrc_rtt_reply_wait(&rtt), RTT);
}

KTAP_TEST(a_slow_probe_does_not_outweigh_writes)
{
	answer_a_probe_late(100 * RTT, true);
	ASSERT_LE(mrc_rtt_reply_wait(&requester->rtt), 3 * RTT);
}

KTAP_TEST(one_absurd_round_trip_does_not_put_off_recovery)
{
	u64 began;

	rig_start();
	rig_post(2 * MTU);
	rig_send();
	began = rig.now += 60 * SECOND;
	rig_receive(sack_of(0, 0, 0));
	ASSERT_LE(mrc_requester_deadline(requester) - began, 2 * SECOND);
}

/* Answers only small probes, and every @period'th time it is slow to. */
static void fail_behind_a_small_mtu(unsigned int period)
{
	struct mrc_requester *sender = &rig.requester;
	unsigned int turn = 0;

	rig.config.retry =
		(struct mrc_retry_policy){ .timeout = 16, .linear = 7, .exponential = 6 };
	rig_start();
	rig_post(2 * MTU);
	for (unsigned int count = rig_send(); !sender->error; count = rig_send() ?: rig_wait()) {
		rig.now += ++turn % period ? MS : 50 * MS;
		for (unsigned int i = 0; i < count; i++)
			if (!rig.sent[i].packet.payload_length)
				rig_receive(probe_reply(&rig.sent[i], -1));
		mrc_requester_expire(sender, rig.now);
	}
	ASSERT_EQ(sender->error, MRC_QP_CAUSE_MTU);
	mrc_requester_destroy(sender);
	mrc_paths_destroy(&rig.paths);
}

/* A longer RTT can put the next idle probe off until after the last timeout. */
KTAP_TEST(an_mtu_that_no_path_carries_is_named_although_the_rtt_varies)
{
	for (unsigned int period = 2; period < 100; period++)
		fail_behind_a_small_mtu(period);
}

int main(int argc, char **argv)
{
	return ktap_main(argc, argv);
}
