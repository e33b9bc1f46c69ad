// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* When the requester sends bursts, how long they are, and what runs look like on the wire. */
#include "burst.h"
#include "envelope.h"
#include "rig.h"

#define ASK_SPACING 256

static struct mrc_requester *const requester = &rig.requester;

/* Returns how many transmissions there were. */
static unsigned int send_as(enum mrc_bursts mode)
{
	mrc_burst_plan(requester, mode);
	return rig_send();
}

/* As if a whole window had just made a round trip. */
static void start_busy(u32 window_packets)
{
	rig.config.mpr = MRC_MAX_MPR;
	rig_start_warm();
	requester->cc.window = window_packets * requester->cc.packet_size;
	requester->burst.flight = requester->cc.window;
}

/* The packets in the burst that the transmission at @index leads. */
static unsigned int burst_length(unsigned int index, unsigned int count)
{
	unsigned int length = mrc_run_packets(&rig.sent[index].packet);

	for (unsigned int i = index + 1; i < count && rig.sent[i].joins; i++) {
		ASSERT_EQ(rig.sent[i].ev, rig.sent[index].ev);
		length += mrc_run_packets(&rig.sent[i].packet);
	}
	return length;
}

static const struct length {
	const char *name;
	u32 window;
	u64 rtt;
	unsigned int packets;
} lengths[] = {
	{ "a sixteenth of the window", 128, RTT, 8 },
	{ "what one datagram holds", 900, RTT, 15 },
	{ "a millisecond of the flow", 128, 32 * MS, 4 },
	{ "one packet of a small window", 31, RTT, 1 },
};

static void a_burst_is_at_most(const struct length *length)
{
	unsigned int count;

	start_busy(length->window);
	requester->rtt.least = length->rtt;
	rig_post(MRC_MAX_MESSAGE_SIZE);
	count = send_as(MRC_BURSTS_ALWAYS);
	ASSERT_EQ(burst_length(0, count), length->packets);
	ASSERT_EQ(rig.sent[0].leads, length->packets > 1);
	for (unsigned int i = 1; i < count; i++)
		if (!rig.sent[i].joins)
			ASSERT_NE(rig.sent[i].ev, rig.sent[i - 1].ev);
}
KTAP_TABLE(a_burst_is_at_most, lengths)

KTAP_TEST(a_second_sack_for_a_burst_does_not_shorten_the_next)
{
	start_busy(128);
	rig_post(8 * MTU);
	ASSERT_EQ(burst_length(0, send_as(MRC_BURSTS_ALWAYS)), 8);
	rig.now += RTT;
	rig_receive(sack_of(8, 8, 0));
	rig_receive(sack_of(8, 8, 0));
	rig_post(8 * MTU);
	ASSERT_EQ(burst_length(0, send_as(MRC_BURSTS_ALWAYS)), 8);
}

KTAP_TEST(a_shorter_packet_ends_a_burst_and_a_longer_one_starts_the_next)
{
	const struct mrc_message with_immediate = { .length = 2 * MTU, .has_immediate = true };

	start_busy(128);
	rig_post(MTU + 4);
	mrc_requester_post(requester, &with_immediate);
	ASSERT_EQ(send_as(MRC_BURSTS_ALWAYS), 4);
	ASSERT(rig.sent[1].joins && !rig.sent[2].joins && !rig.sent[3].joins);
}

/* Sends enough packets to make the requester ask. Returns the probe, or NULL. */
static const struct mrc_transmission *provoke_question(void)
{
	unsigned int count;

	start_busy(ASK_SPACING + 10);
	rig_post(MRC_MAX_MESSAGE_SIZE);
	count = send_as(MRC_BURSTS_AUTO);
	for (unsigned int i = 0; i < count; i++) {
		ASSERT(!rig.sent[i].leads);
		if (rig.sent[i].packet.opcode == MRC_OP_PROBE)
			return &rig.sent[i];
	}
	return NULL;
}

KTAP_TEST(an_mrc_qp_never_asks)
{
	ASSERT(!provoke_question());
}

static const struct answer {
	const char *name;
	bool takes;
} answers[] = { { "yes", true }, { "no", false } };

static void an_rc_qp_obeys_the_answer(const struct answer *answer)
{
	const struct mrc_transmission *probe;
	struct mrc_packet reply;
	unsigned int count;

	rig.config.rc = true;
	probe = provoke_question();
	ASSERT(probe && probe->packet.probe.vendor == MRC_PROBE_ASKS_BURSTS);
	reply = probe_reply(probe, ASK_SPACING);
	reply.sack.takes_bursts = answer->takes;
	rig.now += RTT;
	rig_receive(reply);

	count = send_as(MRC_BURSTS_AUTO);
	ASSERT_GT(count, 0);
	ASSERT_EQ(rig.sent[0].leads, answer->takes);
	for (unsigned int i = 0; i < count; i++)
		ASSERT_NE(rig.sent[i].packet.opcode, MRC_OP_PROBE);
}
KTAP_TABLE(an_rc_qp_obeys_the_answer, answers)

KTAP_TEST(a_run_is_encoded_as_its_packets_would_be)
{
	static u8 frames[4][MRC_RUN_HEADERS + 256 + MRC_ICRC_SIZE];
	struct mrc_transmission run = {
		.packet = { .opcode = MRC_OP_WRITE_MIDDLE,
			    .followers = 3,
			    .ack_request = true,
			    .payload_length = 256,
			    .psn = MRC_PSN_MASK - 1,
			    .write = { .address = U32_MAX - 300, .rkey = 7 } },
	};

	mrc_wire_encode_run(&run.packet, frames[0], 4);
	for (unsigned int i = 0; i < 4; i++) {
		struct mrc_packet single = run.packet;
		u8 headers[MRC_RUN_HEADERS];

		single.ack_request = i == 3;
		mrc_wire_encode(&single, headers);
		ASSERT_BYTES(frames[i], headers, sizeof(headers));
		ASSERT_EQ(mrc_wire_follows(frames[0], frames[i], i, 256), i < 3);
		ASSERT_EQ(mrc_transmission_advance(&run, 1), i < 3);
	}
	for (unsigned int bit = 0; bit < 8 * MRC_RUN_HEADERS; bit++) {
		frames[1][bit / 8] ^= BIT(bit % 8);
		ASSERT(!mrc_wire_follows(frames[0], frames[1], 1, 256));
		frames[1][bit / 8] ^= BIT(bit % 8);
	}
}

int main(int argc, char **argv)
{
	return ktap_main(argc, argv);
}
