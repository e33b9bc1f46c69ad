// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the requester sends, and what it makes of replies. */
#include <stddef.h>

#include "cc/nscc.h"
#include "rig.h"

static struct mrc_requester *const requester = &rig.requester;

KTAP_TEST(a_message_is_cut_into_packets)
{
	static const u8 opcodes[] = { MRC_OP_WRITE_FIRST, MRC_OP_WRITE_MIDDLE,
				      MRC_OP_WRITE_LAST_IMM };
	const struct mrc_message message = { .remote_address = 0x10000,
					     .rkey = 7,
					     .length = 2 * MTU + 3,
					     .immediate = 9,
					     .has_immediate = true,
					     .solicited = true };

	rig_start();
	mrc_requester_post(requester, &message);
	rig_post(0);
	ASSERT_EQ(rig_send(), 4);
	for (int i = 0; i < 3; i++) {
		const struct mrc_packet *packet = &rig.sent[i].packet;

		ASSERT_EQ(packet->opcode, opcodes[i]);
		ASSERT_EQ(packet->psn, PSN(i));
		ASSERT_EQ(packet->payload_length, i < 2 ? MTU : 3);
		ASSERT_EQ(packet->write.address, 0x10000 + i * MTU);
		ASSERT_EQ(packet->write.message_length, message.length);
		ASSERT(packet->write.msn == 1 && packet->write.rqmsn == 1 && !packet->ack_request);
		ASSERT_EQ(packet->solicited, i == 2);
		ASSERT_NE(rig.sent[i].ev, rig.sent[i + 1].ev);
	}
	ASSERT_EQ(rig.sent[3].packet.opcode, MRC_OP_WRITE_ONLY);
	ASSERT_EQ(rig.sent[3].packet.psn, 0);
	ASSERT(rig.sent[3].packet.write.msn == 2 && rig.sent[3].packet.ack_request);
}

KTAP_TEST(the_psn_window_moves_only_with_cack)
{
	rig_start();
	requester->cc.window = U32_MAX;
	rig_post(MRC_MAX_MESSAGE_SIZE);
	ASSERT_EQ(rig_send(), 256);
	ASSERT(rig.sent[255].packet.ack_request);
	rig_receive(sack_of(9, -1, 0x7fc));
	ASSERT_EQ(rig_send(), 0);
	rig_receive(sack_of(0, 9, 0));
	ASSERT_EQ(rig_send(), 10);
}

KTAP_TEST(a_full_window_does_not_ask_after_every_packet)
{
	unsigned int requests = 0;

	rig_start();
	rig_post(MRC_MAX_MESSAGE_SIZE);
	ASSERT_EQ(rig_send(), 128);
	for (int i = 0; i < 640; i++) {
		rig_receive(sack_of(i, i, 0));
		ASSERT_EQ(rig_send(), 1);
		requests += rig.sent[0].packet.ack_request;
	}
	ASSERT_EQ(requests, 10);
}

KTAP_TEST(a_window_that_shrinks_onto_unasked_packets_still_asks)
{
	rig_start();
	rig_post(MRC_MAX_MESSAGE_SIZE);
	rig_send();
	rig_receive(sack_of(2, 2, 0));
	ASSERT(rig_send() == 3 && !rig.sent[2].packet.ack_request);
	requester->cc.window = requester->cc.packet_size;
	rig_receive(sack_of(127, 127, 0));
	ASSERT(rig_send() == 1 && rig.sent[0].packet.ack_request);
}

KTAP_TEST(the_packet_before_a_pause_asks)
{
	struct mrc_transmission last;

	rig_start();
	rig_post(MRC_MAX_MESSAGE_SIZE);
	ASSERT(mrc_requester_next(requester, rig.now, &last) && !last.packet.ack_request);
	mrc_requester_pause(requester, &last);
	ASSERT(last.packet.ack_request);
}

KTAP_TEST(only_an_ack_completes_and_frees_an_immediate)
{
	rig_start();
	for (int i = 0; i < 3; i++)
		mrc_requester_post(requester, &(struct mrc_message){ .has_immediate = true });
	ASSERT(rig_send() == 2 && rig.sent[1].packet.ack_request);
	rig_receive(sack_of(1, 1, 0));
	ASSERT(!rig_send() && !requester->done);
	rig_receive(ack_of(0, MRC_SYNDROME_ACK, 1));
	ASSERT(rig_send() == 1 && requester->done == 1);
	ASSERT_EQ(rig.sent[0].packet.write.rqmsn, 3);
	rig_receive(ack_of(2, MRC_SYNDROME_ACK, 3));
	ASSERT_EQ(requester->done, 3);
	ASSERT_EQ(mrc_requester_deadline(requester), MRC_NEVER);
}

KTAP_TEST(an_ack_within_a_message_does_not_complete_it)
{
	rig_start();
	rig_post(2 * MTU);
	rig_send();
	rig_receive(ack_of(0, MRC_SYNDROME_ACK, 1));
	ASSERT_EQ(requester->done, 0);
}

static const struct nak {
	const char *name;
	u8 syndrome;
	enum mrc_qp_cause error;
} naks[] = {
	{ "invalid request", 0x61, MRC_QP_CAUSE_REMOTE_INVALID_REQUEST },
	{ "access", 0x62, MRC_QP_CAUSE_REMOTE_ACCESS },
	{ "operation", 0x63, MRC_QP_CAUSE_REMOTE_OPERATION },
};

static void a_nak_completes_only_what_its_msn_covers(const struct nak *nak)
{
	rig_start();
	for (int i = 0; i < 4; i++)
		rig_post(2 * MTU);
	rig_send();
	rig_receive(ack_of(5, nak->syndrome, 1));
	ASSERT_EQ(requester->error, nak->error);
	ASSERT(requester->done == 1 && requester->failed_message == 2);
	ASSERT_EQ(rig_receive(ack_of(7, MRC_SYNDROME_ACK, 4)), MRC_DROP_QP_STATE);
	ASSERT_EQ(mrc_requester_deadline(requester), MRC_NEVER);
}
KTAP_TABLE(a_nak_completes_only_what_its_msn_covers, naks)

KTAP_TEST(an_unexpected_event_is_fatal)
{
	rig_start_warm();
	rig_post(1);
	rig_send();
	rig_receive(nack_of(1, MRC_NACK_UNEXPECTED_EVENT, false));
	ASSERT(requester->error == MRC_QP_CAUSE_REMOTE_OPERATION && requester->failed_message == 1);
}

static const struct cack_nak {
	const char *name;
	int cack;
	u32 failed;
} cack_naks[] = { { "already acknowledged", 0, 1 }, { "at the end of a message", 2, 2 } };

static void a_nak_may_carry_cack(const struct cack_nak *nak)
{
	rig_start_warm();
	for (int i = 0; i < 2; i++)
		rig_post(2 * MTU);
	rig_send();
	rig_receive(ack_of(nak->cack, MRC_SYNDROME_ACCESS, nak->failed));
	ASSERT_EQ(requester->error, MRC_QP_CAUSE_REMOTE_ACCESS);
	ASSERT(requester->done == nak->failed && requester->failed_message == nak->failed);
}
KTAP_TABLE(a_nak_may_carry_cack, cack_naks)

KTAP_TEST(a_peer_without_service_time_has_none_subtracted)
{
	struct mrc_packet sack = sack_of(0, 0, 0);

	rig.config.peer_lacks_service_time = true;
	rig_start();
	rig_post(MTU);
	rig_send();
	rig.now += RTT;
	sack.stamp.value = 100;
	rig_receive(sack);
	ASSERT_EQ(rig.last_sack.rtt, RTT);
}

/* The window is 128 packets, so the pace is 1.5 packets a millisecond. */
KTAP_TEST(pacing_makes_up_for_a_late_timer_but_not_for_idle_time)
{
	rig_start();
	requester->cc.pacing_rtt = 128 * MS;
	rig_post(MTU);
	rig_send();
	rig.now += 20 * MS;
	rig_post(MRC_MAX_MESSAGE_SIZE);
	ASSERT_EQ(rig_send(), 4);
	rig.now += 20 * MS;
	ASSERT_EQ(rig_send(), 30);
}

KTAP_TEST(stale_and_forged_replies_change_nothing)
{
	const struct mrc_packet replies[] = {
		sack_of(3, 3, 0),
		sack_of(-5000, -5000, U64_MAX),
		sack_of(3, 0, U64_MAX << 3),
		ack_of(3, MRC_SYNDROME_ACK, 2),
		ack_of(-1, MRC_SYNDROME_ACK, 2),
		ack_of(0, MRC_SYNDROME_ACCESS, 0),
		ack_of(3, MRC_SYNDROME_ACCESS, 0),
		ack_of(1, 0x60, 0),
		nack_of(0, MRC_NACK_TRIMMED, false),
		nack_of(3, MRC_NACK_TRIMMED, false),
		nack_of(1, MRC_NACK_TRIMMED, true),
		nack_of(1, 0x55, false),
		nack_of(3, MRC_NACK_UNEXPECTED_EVENT, false),
		{ .opcode = MRC_OP_SACK,
		  .sack = { .cack = PSN(0), .probe_reply = true, .probe_id = 0xffff } },
	};

	rig_start_warm();
	rig_post(2 * MTU);
	rig_send();
	for (size_t i = 0; i < ARRAY_SIZE(replies); i++) {
		rig_receive(replies[i]);
		if (requester->error || requester->done != 1 || rig_send() ||
		    requester->board.in_flight != 2 * requester->cc.packet_size)
			FAIL("reply %zu had an effect", i);
	}
}

KTAP_TEST(random_replies_never_complete_what_was_not_sent)
{
	struct sim sim;

	sim_init(&sim, 1);
	rig.config.cc.ops = &mrc_cc_nscc;
	rig.config.retry.exponential = MRC_RETRY_FOREVER;
	rig.config.dynamic_mpr = true;
	rig_start();
	for (int i = 0; i < 200000; i++) {
		int near = requester->board.cack - RIG_FIRST_PSN + sim_between(&sim, 0, 40) - 36;
		struct mrc_packet reply = sack_of(0, near, 0);

		for (size_t byte = 0; byte < offsetof(struct mrc_sack, restore); byte++)
			((u8 *)&reply.sack)[byte] = sim_random(&sim);
		reply.sack.cack = PSN(near);
		reply.sack.trigger_offset >>= sim_between(&sim, 0, 15);
		reply.sack.bitmap_offset >>= sim_between(&sim, 0, 15);
		reply.sack.mark %= 4;
		reply.sack.penalty %= 128;
		reply.sack.restore = i % 2;
		reply.sack.probe_reply = i % 5 == 0;
		reply.stamp.value = sim_random(&sim);
		rig_receive(reply);
		rig_receive(nack_of(near + 20, sim_between(&sim, 0, 12), i % 2));
		rig_receive(ack_of(near, MRC_SYNDROME_ACK, sim_random(&sim)));

		if (requester->posted - requester->done < rig.config.max_messages)
			rig_post(sim_between(&sim, 0, 3 * MTU));
		rig.now += sim_between(&sim, 0, RTT);
		mrc_requester_expire(requester, rig.now);
		rig_send();
		ASSERT_LE(requester->done, requester->sending);
		ASSERT_LE(requester->board.in_flight, requester->cc.window_limit);
		ASSERT_GE(rig.paths.active, MRC_DEFAULT_MIN_ACTIVE);
	}
	ASSERT_GT(requester->done, 1000);
}

KTAP_TEST(a_dynamic_mpr_is_adopted_when_cack_moves_and_holds_back_resends)
{
	struct mrc_packet sack = sack_of(1, -1, 0);

	rig.config.dynamic_mpr = true;
	rig_start();
	requester->cc.window = U32_MAX;
	rig_post(MRC_MAX_MESSAGE_SIZE);
	rig_send();
	sack.sack.mpr = 1;
	rig_receive(sack);
	ASSERT_EQ(requester->psn_window, 256);

	sack.sack.cack = PSN(1);
	rig_receive(sack);
	rig_receive(nack_of(200, MRC_NACK_NO_BITMAP, false));
	ASSERT_EQ(rig_send(), 0);
	rig_receive(sack_of(72, 72, 0));
	ASSERT(rig_send() == 1 && rig.sent[0].packet.psn == PSN(200));

	sack.sack.cack = PSN(73);
	sack.sack.mpr = 32;
	rig_receive(sack);
	ASSERT_EQ(requester->psn_window, 256);
}

KTAP_TEST(an_mpr_that_was_not_agreed_is_ignored)
{
	struct mrc_packet sack = sack_of(0, 0, 0);

	rig_start();
	rig_post(1);
	rig_send();
	sack.sack.mpr = 1;
	rig_receive(sack);
	ASSERT_EQ(requester->psn_window, 256);
}

KTAP_TEST(congestion_control_gets_the_rtt_without_the_service_time)
{
	struct mrc_packet sack = sack_of(0, 0, 0);

	rig_start();
	rig_post(2 * MTU);
	rig_send();
	rig.now += RTT;
	sack.stamp.value = 100;
	sack.sack.received = 17;
	sack.sack.mark = MRC_MARK_SKIP_ONCE;
	sack.sack.penalty = 5;
	rig_receive(sack);
	ASSERT_EQ(rig.last_sack.rtt, RTT - 12800);
	ASSERT_EQ(rig.last_sack.received, 17 * 256);
	ASSERT_EQ(rig.last_sack.in_flight, requester->cc.packet_size);
	ASSERT(rig.last_sack.marked && rig.last_sack.penalty == 5);
	ASSERT_EQ(rig.paths.evs[rig.sent[0].ev].marks, 1);
	ASSERT_EQ(rig.paths.evs[rig.sent[0].ev].rtt, RTT);

	sack.sack.received = 3;
	rig_receive(sack);
	ASSERT_EQ(rig.last_sack.received, 0);
}

KTAP_TEST(congestion_control_can_change_under_traffic)
{
	struct mrc_cc_config narrow = { 0 };

	mrc_nscc_configure(&narrow, &(struct mrc_nscc_params){ .max_cwnd = 5 * MTU });
	rig_start();
	rig_post(MRC_MAX_MESSAGE_SIZE);
	rig_send();
	mrc_requester_reconfigure(requester, &narrow, rig.now);
	rig_receive(sack_of(127, 127, 0));
	ASSERT_EQ(rig_send(), 4);
	mrc_requester_reconfigure(
		requester, &(struct mrc_cc_config){ .ops = &mrc_cc_fixed, .concurrent_flows = 8 },
		rig.now);
	ASSERT_EQ(rig_send(), 12);
}

int main(int argc, char **argv)
{
	return ktap_main(argc, argv);
}
