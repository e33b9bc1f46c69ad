// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rig.h"

static struct mrc_message messages[64];

static void open_window(struct mrc_cc *cc, u64 now)
{
	mrc_cc_fixed.init(cc, now);
}

static void keep_sack(struct mrc_cc *cc, const struct mrc_cc_sack *sack)
{
	(void)cc;
	rig.last_sack = *sack;
}

static void keep_loss(struct mrc_cc *cc, const struct mrc_cc_loss *loss)
{
	(void)cc;
	rig.last_loss = *loss;
}

static const struct mrc_cc_ops witness = { "witness", open_window, keep_sack, keep_loss };

struct rig rig = {
	.config = {
		.cc.ops = &witness,
		.retry = { .timeout = 20, .linear = 7 },
		.paths = &rig.paths,
		.messages = messages,
		.max_messages = ARRAY_SIZE(messages),
		.first_psn = RIG_FIRST_PSN,
		.mtu = MTU,
		.max_immediates = 2,
		.mpr = 2,
	},
	.now = SECOND,
};

void rig_start(void)
{
	ASSERT_EQ(mrc_paths_init(&rig.paths, MRC_DEFAULT_EVS, MRC_DEFAULT_MIN_ACTIVE, 1), 0);
	ASSERT_EQ(mrc_requester_init(&rig.requester, &rig.config, rig.now), 0);
}

void rig_start_warm(void)
{
	rig_start();
	rig_post(MTU);
	rig_send();
	rig.now += RTT;
	rig_receive(sack_of(0, 0, 0));
	rig_receive(ack_of(0, MRC_SYNDROME_ACK, 1));
	ASSERT_EQ(rig.requester.done, 1);
}

void rig_post(u32 length)
{
	mrc_requester_post(&rig.requester, &(struct mrc_message){ .length = length });
}

unsigned int rig_send(void)
{
	unsigned int count = 0;

	while (mrc_requester_next(&rig.requester, rig.now, &rig.sent[count]))
		ASSERT_LT(++count, ARRAY_SIZE(rig.sent));
	return count;
}

unsigned int rig_wait(void)
{
	unsigned int count = 0;

	while (!count && !rig.requester.error) {
		ASSERT_NE(mrc_requester_deadline(&rig.requester), MRC_NEVER);
		rig.now = max(rig.now, mrc_requester_deadline(&rig.requester));
		mrc_requester_expire(&rig.requester, rig.now);
		count = rig_send();
	}
	return count;
}

struct mrc_packet sack_of(int trigger, int cack, u64 bitmap)
{
	return (struct mrc_packet){
		.opcode = MRC_OP_SACK,
		.sack = { .cack = PSN(cack), .trigger_offset = trigger - cack, .bitmap = bitmap },
	};
}

struct mrc_packet probe_reply(const struct mrc_transmission *probe, int cack)
{
	struct mrc_packet reply = sack_of(cack, cack, 0);

	ASSERT_EQ(probe->packet.opcode, MRC_OP_PROBE);
	reply.sack.probe_reply = true;
	reply.sack.probe_id = probe->packet.probe.id;
	return reply;
}

struct mrc_packet nack_of(int number, u8 reason, bool resend)
{
	return (struct mrc_packet){
		.opcode = MRC_OP_NACK,
		.resend = resend,
		.nack = { .psn = PSN(number), .reason = reason },
	};
}

struct mrc_packet ack_of(int number, u8 syndrome, u32 msn)
{
	return (struct mrc_packet){ .opcode = MRC_OP_ACK,
				    .psn = PSN(number),
				    .ack = { msn, syndrome } };
}

enum mrc_verdict rig_receive(struct mrc_packet reply)
{
	return mrc_requester_receive(&rig.requester, &reply, rig.now);
}
