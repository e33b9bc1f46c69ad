// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "pair.h"

#define HOP (5 * US)

static struct mrc_message requests[PAIR_MESSAGES], responses[MRC_MAX_RD_ATOMIC];
static struct mrc_packet held[2][PAIR_WINDOW];
static struct mrc_paths initiator_paths, target_paths;

struct pair pair = {
	.config = {
		.cc.ops = &mrc_cc_fixed,
		.retry = { .timeout = 14, .linear = 7 },
		.paths = &initiator_paths,
		.messages = requests,
		.max_messages = PAIR_MESSAGES,
		.first_psn = RIG_FIRST_PSN,
		.least_wait = 200 * US,
		.mtu = MTU,
		.mpr = 1,
		.rc = true,
		.max_rd_atomic = 2,
		.response_receiver = &pair.receiver,
	},
	.max_dest_rd_atomic = 2,
	.target_is_rc = true,
	.now = SECOND,
};

static enum mrc_qp_cause place(struct mrc_responder *responder, const struct mrc_packet *packet,
			       void *buffer)
{
	(void)responder, (void)buffer;
	if (packet->opcode == MRC_OP_ATOMIC_RESPONSE)
		pair.found[pair.requester.oldest_unanswered % PAIR_MESSAGES] =
			packet->write.address;
	else if (mrc_op_is_read_response(packet->opcode))
		pair.bytes_read += packet->payload_length;
	else if (packet->write.rkey == PAIR_BAD_KEY)
		return MRC_QP_CAUSE_ACCESS;
	return MRC_QP_CAUSE_NONE;
}

static bool hold(struct mrc_responder *responder, const struct mrc_packet *packet, void *buffer,
		 u32 seq)
{
	(void)buffer;
	held[responder == &pair.receiver][seq % PAIR_WINDOW] = *packet;
	return true;
}

static const struct mrc_packet *held_header(struct mrc_responder *responder, u32 seq)
{
	return &held[responder == &pair.receiver][seq % PAIR_WINDOW];
}

static enum mrc_qp_cause place_held(struct mrc_responder *responder, u32 seq)
{
	return place(responder, held_header(responder, seq), NULL);
}

static enum mrc_qp_cause deliver(struct mrc_responder *responder,
				 const struct mrc_delivery *delivery)
{
	(void)responder, (void)delivery;
	return MRC_QP_CAUSE_NONE;
}

static bool claim_receive(struct mrc_responder *responder, const struct mrc_packet *request)
{
	(void)request;
	(void)responder;
	if (!pair.receives)
		return false;
	pair.receives--;
	return true;
}

static enum mrc_qp_cause execute(struct mrc_responder *responder, const struct mrc_packet *request,
				 u64 *found)
{
	(void)responder;
	if (request->write.rkey == PAIR_BAD_KEY)
		return MRC_QP_CAUSE_ACCESS;
	pair.executed++;
	if (mrc_op_is_atomic(request->opcode))
		*found = pair.word++;
	return MRC_QP_CAUSE_NONE;
}

void pair_start(void)
{
	static const struct mrc_responder_ops ops = {
		place, hold, place_held, deliver, held_header, claim_receive, execute,
	};
	struct mrc_requester_config sender = pair.config;
	struct mrc_responder_config responder = {
		.ops = &ops,
		.response_sender = pair.target_is_rc ? &pair.sender : NULL,
		.first_psn = pair.config.first_psn,
		.sack_threshold = MRC_DEFAULT_SACK_THRESHOLD,
		.mtu = MTU,
		.mpr = 1,
		.rnr_timer = 14,
		.place_in_order = pair.target_is_rc,
		.rc = pair.target_is_rc,
	};

	ASSERT_EQ(mrc_paths_init(&initiator_paths, MRC_DEFAULT_EVS, MRC_DEFAULT_MIN_ACTIVE, 1), 0);
	ASSERT_EQ(mrc_paths_init(&target_paths, MRC_DEFAULT_EVS, MRC_DEFAULT_MIN_ACTIVE, 2), 0);
	ASSERT_EQ(mrc_requester_init(&pair.requester, &pair.config, pair.now), 0);
	ASSERT_EQ(mrc_responder_init(&pair.responder, &responder), 0);

	sender.paths = &target_paths;
	sender.retry = (struct mrc_retry_policy){};
	mrc_response_sender_configure(&sender, responses, pair.max_dest_rd_atomic);
	ASSERT_EQ(mrc_requester_init(&pair.sender, &sender, pair.now), 0);
	responder.place_in_order = responder.rc = true;
	mrc_response_receiver_configure(&responder, &pair.requester);
	ASSERT_EQ(mrc_responder_init(&pair.receiver, &responder), 0);
}

void pair_post(struct mrc_message message)
{
	mrc_requester_post(&pair.requester, &message);
}

enum mrc_qp_cause pair_initiator_error(void)
{
	return pair.receiver.error ?: pair.requester.error;
}

enum mrc_qp_cause pair_target_error(void)
{
	return mrc_responder_failure(&pair.responder) ?: mrc_response_sender_failure(&pair.sender);
}

/* The requester of a stream, or NULL if its QP has failed. */
static struct mrc_requester *requester_of(bool response_stream)
{
	if (response_stream)
		return pair_target_error() ? NULL : &pair.sender;
	return pair_initiator_error() ? NULL : &pair.requester;
}

static bool survives_the_wire(const struct mrc_packet *packet)
{
	pair.now += HOP;
	pair.sent[packet->response_stream][packet->opcode]++;
	pair.last[packet->response_stream][packet->opcode] = *packet;
	return !pair.loses || !pair.loses(packet);
}

enum mrc_verdict pair_deliver(struct mrc_packet packet)
{
	struct mrc_responder *responder = packet.response_stream ? &pair.receiver : &pair.responder;
	const struct mrc_arrival arrival = { .time = pair.now };
	enum mrc_verdict verdict = mrc_responder_receive(responder, &packet, &arrival);
	struct mrc_packet reply;

	while (mrc_responder_reply(responder, &packet, &arrival, arrival.time, &reply)) {
		struct mrc_requester *requester = requester_of(reply.response_stream);

		if (survives_the_wire(&reply) && requester)
			mrc_requester_receive(requester, &reply, pair.now);
	}
	return verdict;
}

static bool send_one(bool response_stream)
{
	struct mrc_requester *requester = requester_of(response_stream);
	struct mrc_transmission next;

	if (!requester || !mrc_requester_next(requester, pair.now, &next))
		return false;
	if (pair.region_is_gone && mrc_op_is_read_response(next.packet.opcode))
		mrc_response_make_void(&next.packet);
	if (survives_the_wire(&next.packet))
		pair_deliver(next.packet);
	return true;
}

/* Requests go first, so that they get as far ahead of their responses as they may. */
void pair_exchange(void)
{
	for (unsigned int count = 0; send_one(false) || send_one(true); count++)
		ASSERT_LT(count, 10000);
}

static u64 deadline_of(bool response_stream)
{
	const struct mrc_requester *requester = requester_of(response_stream);

	return requester ? mrc_requester_deadline(requester) : MRC_NEVER;
}

void pair_wait(u64 duration)
{
	const u64 end = pair.now + duration;

	for (;;) {
		bool response_stream;

		pair_exchange();
		response_stream = deadline_of(true) < deadline_of(false);
		if (deadline_of(response_stream) > end)
			break;
		pair.now = max(pair.now, deadline_of(response_stream));
		mrc_requester_expire(requester_of(response_stream), pair.now);
	}
	pair.now = max(pair.now, end);
}
