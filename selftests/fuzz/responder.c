// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The input chooses a responder's settings, then any requests at all, and how
 * its host reacts to each. A plain model of the window says what must follow.
 */
#include "responder.h"
#include "fuzz.h"

#define MAX_WINDOW (MRC_MAX_MPR * MRC_PSNS_PER_MPR)
#define MAX_REPLIES 3

struct entry {
	u32 immediate;
	bool held, placed, ends_message, owes_immediate;
};

static struct model {
	struct mrc_responder responder;
	struct mrc_paths paths;
	u64 now;
	/* Everything up to @cack is placed and delivered; @entries are for those above. */
	u32 cack;
	u32 messages;
	u32 early;
	struct mrc_packet last_delayed;
	struct entry entries[MAX_WINDOW];
	/* What the host's operations answer, once @patience of them have succeeded. */
	enum mrc_qp_cause refusal;
	unsigned int patience;
	bool refused;
	bool no_room;
} model;

static bool in_window(u32 seq)
{
	return seq - model.cack - 1 < model.responder.config.mpr * MRC_PSNS_PER_MPR + 0U;
}

static struct entry *entry_of(u32 seq)
{
	CHECK(in_window(seq));
	return &model.entries[seq % MAX_WINDOW];
}

static bool has_arrived(u32 seq)
{
	return !mrc_seq_after(seq, model.cack) ||
	       (in_window(seq) && (entry_of(seq)->held || entry_of(seq)->placed));
}

static const enum mrc_qp_cause host_errors[] = {
	MRC_QP_CAUSE_NONE,	 MRC_QP_CAUSE_INVALID_REQUEST, MRC_QP_CAUSE_ACCESS,
	MRC_QP_CAUSE_NO_RECEIVE, MRC_QP_CAUSE_CQ_OVERRUN,
};

static enum mrc_qp_cause host_answer(void)
{
	CHECK(!model.refused && !model.responder.error);
	model.refused = model.refusal && !model.patience--;
	return model.refused ? model.refusal : MRC_QP_CAUSE_NONE;
}

static enum mrc_qp_cause settle(void)
{
	struct entry *entry;

	while ((entry = entry_of(model.cack + 1))->placed && !entry->owes_immediate) {
		model.cack++;
		model.early--;
		model.messages += entry->ends_message;
		*entry = (struct entry){};
	}
	return MRC_QP_CAUSE_NONE;
}

static struct entry *admit(const struct mrc_packet *packet, u32 seq)
{
	CHECK(mrc_op_is_data(packet->opcode) && !has_arrived(seq));
	CHECK(packet->payload_length <= model.responder.config.mtu);
	*entry_of(seq) = (struct entry){
		.immediate = packet->write.immediate,
		.ends_message = mrc_op_ends_message(packet->opcode),
		.owes_immediate = mrc_op_has_immediate(packet->opcode),
	};
	model.early++;
	return entry_of(seq);
}

static enum mrc_qp_cause place(struct mrc_responder *responder, const struct mrc_packet *packet,
			       void *buffer)
{
	u32 seq = mrc_seq_from_psn(packet->psn, model.cack);

	CHECK(buffer == packet);
	CHECK(!responder->config.place_in_order || seq == model.cack + 1);
	if (host_answer())
		return model.refusal;
	admit(packet, seq)->placed = true;
	return settle();
}

static bool hold(struct mrc_responder *responder, const struct mrc_packet *packet, void *buffer,
		 u32 seq)
{
	CHECK(buffer == packet && (seq & MRC_PSN_MASK) == packet->psn);
	CHECK(responder->config.place_in_order && seq != model.cack + 1);
	if (!model.no_room)
		admit(packet, seq)->held = true;
	return !model.no_room;
}

static enum mrc_qp_cause place_held(struct mrc_responder *responder, u32 seq)
{
	CHECK(responder->config.place_in_order && seq == model.cack + 1);
	CHECK(entry_of(seq)->held && !entry_of(seq)->placed);
	if (host_answer())
		return model.refusal;
	entry_of(seq)->placed = true;
	return settle();
}

static enum mrc_qp_cause deliver(struct mrc_responder *responder,
				 const struct mrc_delivery *immediate)
{
	struct entry *entry = entry_of(immediate->seq);

	CHECK(responder->config.max_immediates && immediate->seq == model.cack + 1);
	CHECK(entry->placed && entry->owes_immediate && entry->immediate == immediate->immediate);
	if (host_answer())
		return model.refusal;
	entry->owes_immediate = false;
	return settle();
}

static void check_sack(const struct mrc_sack *sack, const struct mrc_packet *request)
{
	u32 base = model.cack + sack->bitmap_offset;

	CHECK(sack->cack == (model.cack & MRC_PSN_MASK) && sack->out_of_order == model.early);
	CHECK(sack->mpr <= model.responder.config.mpr);
	CHECK(!sack->mpr == !model.responder.config.dynamic_mpr);
	for (unsigned int i = 0; i < MRC_SACK_BITS; i++)
		CHECK((sack->bitmap >> i & 1) == has_arrived(base + i));

	CHECK(sack->probe_reply == (request->opcode == MRC_OP_PROBE));
	if (sack->probe_reply) {
		CHECK(sack->probe_id == request->probe.id);
	} else {
		CHECK(((model.cack + sack->trigger_offset) & MRC_PSN_MASK) == request->psn);
		CHECK(has_arrived(model.cack + sack->trigger_offset));
	}
}

static void check_replies(const struct mrc_packet *request, const struct mrc_arrival *arrival)
{
	unsigned int count = 0;
	struct mrc_packet reply;

	while (mrc_responder_reply(&model.responder, request, arrival, model.now, &reply)) {
		CHECK(++count <= MAX_REPLIES && mrc_op_is_reply(reply.opcode));
		CHECK(mrc_paths_pick_reply(&model.paths, arrival->entropy) < model.paths.count);
		if (reply.opcode == MRC_OP_SACK) {
			check_sack(&reply.sack, request);
		} else if (reply.opcode == MRC_OP_NACK) {
			CHECK(model.responder.error || reply.nack.psn == request->psn);
		} else {
			CHECK(reply.ack.msn == model.messages);
			CHECK(reply.ack.syndrome == MRC_SYNDROME_ACK ?
				      reply.psn == (model.cack & MRC_PSN_MASK) :
				      model.responder.error);
		}
	}
}

static void receive(struct mrc_packet *request, struct mrc_arrival *arrival)
{
	struct mrc_responder *responder = &model.responder;
	u32 seq = mrc_seq_from_psn(request->psn, model.cack);
	bool is_live = !responder->error, was_here = has_arrived(seq), fits = in_window(seq);
	u8 delayed_sacks = responder->delayed_sacks;
	enum mrc_verdict verdict;

	arrival->buffer = request;
	verdict = mrc_responder_receive(responder, request, arrival);
	CHECK(responder->cack == model.cack);
	CHECK(!model.refused || responder->error == model.refusal);
	CHECK(is_live == (verdict != MRC_DROP_QP_STATE));
	if (is_live && request->opcode != MRC_OP_PROBE && !arrival->trim_reason) {
		/* Half the PSN space away, a packet may be taken for old or for early. */
		CHECK(verdict != MRC_DUPLICATE || was_here);
		CHECK(verdict != MRC_DROP_OUT_OF_WINDOW || !fits);
		CHECK(!fits || has_arrived(seq) || responder->error ||
		      verdict == MRC_DROP_NO_BUFFER);
	}
	if (responder->delayed_sacks > delayed_sacks)
		model.last_delayed = *request;
	check_replies(request, arrival);
}

static void end_burst(void)
{
	struct mrc_packet reply;

	if (mrc_responder_end_burst(&model.responder, model.now, &reply)) {
		CHECK(reply.opcode == MRC_OP_SACK && model.responder.config.sack_per_burst);
		check_sack(&reply.sack, &model.last_delayed);
	}
	CHECK(!model.responder.delayed_sacks || model.responder.error);
}

/* Mostly well formed, since the first request that is not ends the connection. */
static struct mrc_packet take_request(struct input *input)
{
	u16 mtu = model.responder.config.mtu;
	struct mrc_packet request = {
		.opcode = take_range(input, MRC_OP_WRITE_FIRST, MRC_OP_WRITE_ONLY_IMM),
		.psn = take_near(input, model.cack + 1),
		.ack_request = take_bool(input),
		.resend = take_bool(input),
		.stamp = { take(input, 1), take_bool(input), take_bool(input) },
	};

	request.payload_length = mrc_op_ends_message(request.opcode) ? take_range(input, 1, 255) :
								       mtu;
	request.write.message_length = request.payload_length;
	switch (take(input, 1)) {
	case 0xfd:
		request.payload_length = take_scaled(input, 16);
		break;
	case 0xfe:
		/* A Send. */
		request.opcode = MRC_OP_WRITE_FIRST - 2;
		break;
	case 0x80 ... 0x9f:
		request.opcode = MRC_OP_PROBE;
		request.probe.id = take(input, 2);
		break;
	}
	return request;
}

static void receive_run(struct input *input, unsigned int count)
{
	struct mrc_packet request = take_request(input);
	struct mrc_arrival arrival = {
		.time = model.now,
		.entropy = take(input, 1),
		.ecn_marked = take_bool(input),
	};
	int stride = count > 1 ? (int)take_range(input, 0, 6) - 3 : 0;

	if (mrc_op_is_data(request.opcode) && take(input, 1) > 0xe0)
		arrival.trim_reason = MRC_NACK_TRIMMED;
	model.now += take_scaled(input, 32);
	for (; count; count--) {
		receive(&request, &arrival);
		request.psn = (request.psn + stride) & MRC_PSN_MASK;
		request.write.immediate++;
	}
}

static void step(struct input *input)
{
	switch (take_range(input, 0, 15)) {
	case 0 ... 7:
		receive_run(input, 1);
		break;
	case 8:
		end_burst();
		break;
	case 9 ... 11:
		receive_run(input, take_scaled(input, 8));
		break;
	case 12:
		mrc_responder_set_pressure(&model.responder, take(input, 1));
		break;
	case 13:
		model.no_room = !model.no_room;
		break;
	case 14:
		mrc_paths_deny(&model.paths, take_range(input, 0, model.paths.count - 1),
			       take_bool(input));
		break;
	default:
		if (!model.refused) {
			model.refusal =
				host_errors[take_range(input, 0, ARRAY_SIZE(host_errors) - 1)];
			model.patience = take(input, 1);
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct mrc_responder_ops ops = {
		place, hold, place_held, deliver, NULL, NULL
	};
	struct mrc_responder_config config = { .ops = &ops, .paths = &model.paths };
	struct input input = { data, size };

	config.first_psn = take_near(&input, 0);
	config.sack_threshold = take_scaled(&input, 20);
	config.mtu = 256 << take_range(&input, 0, 4);
	config.max_immediates = take(&input, 1);
	config.mpr = take_range(&input, 1, MRC_MAX_MPR);
	config.place_in_order = take_bool(&input);
	config.dynamic_mpr = take_bool(&input);
	config.nack_trims = take_bool(&input);
	config.report_service_time = take_bool(&input);
	config.sack_per_burst = take_bool(&input);

	model = (struct model){ .cack = config.first_psn - 1 };
	CHECK(!mrc_paths_init(&model.paths, 1 + take_scaled(&input, 8), 1, 0));
	CHECK(!mrc_responder_init(&model.responder, &config));
	while (input.left)
		step(&input);
	mrc_responder_destroy(&model.responder);
	mrc_paths_destroy(&model.paths);
	return 0;
}
