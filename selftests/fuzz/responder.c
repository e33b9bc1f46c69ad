// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The input chooses a responder's settings, then any requests at all, and how
 * its host reacts to each. A plain model of the window says what must follow.
 */
#include "rd_atomic.h"
#include "fuzz.h"

#define MAX_WINDOW (MRC_MAX_MPR * MRC_PSNS_PER_MPR)
#define MAX_REPLIES 3
#define MAX_DEPTH 8

struct entry {
	struct mrc_packet packet;
	bool held, placed, owes_delivery;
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
	/* Receives, and how much of a Send the claimed one holds. */
	unsigned int receives;
	bool claimed;
	bool not_ready; /* the latest request found none */
	u32 send_offset;
	u32 send_length;
	/* PSNs come in groups of @send_packets. Each bit of @sends makes a group a Send. */
	u8 send_packets;
	u8 sends;
	/* Likewise, each bit of @rd_atomics makes any other group Reads and atomics. */
	u8 rd_atomics;

	struct mrc_requester sender;
	struct mrc_message responses[MAX_DEPTH];
	u32 executed;
	bool next_is_executed; /* the packet after @cack */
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

	while ((entry = entry_of(model.cack + 1))->placed && !entry->owes_delivery) {
		model.cack++;
		model.early--;
		model.messages += mrc_op_ends_message(entry->packet.opcode);
		*entry = (struct entry){};
	}
	return MRC_QP_CAUSE_NONE;
}

static struct entry *admit(const struct mrc_packet *packet, u32 seq)
{
	CHECK(mrc_op_is_data(packet->opcode) && !mrc_op_is_response(packet->opcode));
	CHECK(!has_arrived(seq));
	CHECK(packet->payload_length <= model.responder.config.mtu);
	*entry_of(seq) = (struct entry){
		.packet = *packet,
		.owes_delivery = mrc_op_ends_message(packet->opcode) &&
				 (mrc_op_is_send(packet->opcode) ||
				  mrc_op_has_immediate(packet->opcode)),
	};
	model.early++;
	return entry_of(seq);
}

/* The host copies a Send to wherever its offset says, in the receive that was claimed. */
static void check_placement(const struct mrc_packet *packet)
{
	u64 end = packet->write.address + packet->payload_length;
	bool last = mrc_op_ends_message(packet->opcode);

	CHECK(mrc_op_is_rd_atomic(packet->opcode) == model.next_is_executed);
	model.next_is_executed = false;
	if (!mrc_op_is_send(packet->opcode)) {
		CHECK(!model.send_offset);
		CHECK(model.claimed ==
		      (model.responder.config.rc && mrc_op_has_immediate(packet->opcode)));
		return;
	}
	CHECK(model.claimed && !packet->bth_only && packet->write.address == model.send_offset);
	CHECK(mrc_op_starts_send(packet->opcode) == !model.send_offset);
	if (!model.send_offset)
		model.send_length = packet->write.message_length;
	CHECK(packet->write.message_length == model.send_length);
	CHECK(last ? end == model.send_length : end < model.send_length);
	model.send_offset = last ? 0 : end;
}

static enum mrc_qp_cause place(struct mrc_responder *responder, const struct mrc_packet *packet,
			       void *buffer)
{
	u32 seq = mrc_seq_from_psn(packet->psn, model.cack);

	CHECK(buffer == packet);
	CHECK(!responder->config.place_in_order || seq == model.cack + 1);
	check_placement(packet);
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
	check_placement(&entry_of(seq)->packet);
	if (host_answer())
		return model.refusal;
	entry_of(seq)->placed = true;
	return settle();
}

static enum mrc_qp_cause deliver(struct mrc_responder *responder,
				 const struct mrc_delivery *delivery)
{
	struct entry *entry = entry_of(delivery->seq);
	const struct mrc_packet *packet = &entry->packet;

	CHECK(delivery->is_send || responder->config.max_immediates);
	CHECK(delivery->seq == model.cack + 1 && entry->placed && entry->owes_delivery);
	CHECK(model.claimed == responder->config.rc);
	CHECK(delivery->is_send == mrc_op_is_send(packet->opcode));
	CHECK(delivery->has_immediate == mrc_op_has_immediate(packet->opcode));
	CHECK(delivery->immediate == packet->write.immediate);
	CHECK(delivery->message_length == packet->write.message_length);
	if (host_answer())
		return model.refusal;
	entry->owes_delivery = false;
	model.claimed = false;
	return settle();
}

static const struct mrc_packet *held_header(struct mrc_responder *responder, u32 seq)
{
	CHECK(responder->config.rc && entry_of(seq)->held);
	return &entry_of(seq)->packet;
}

static bool claim_receive(struct mrc_responder *responder, const struct mrc_packet *request)
{
	CHECK(request->psn == ((model.cack + 1) & MRC_PSN_MASK));
	CHECK(responder->config.rc && !responder->error && !model.claimed && !model.not_ready);
	model.claimed = model.receives;
	model.not_ready = !model.claimed;
	model.receives -= model.claimed;
	return model.claimed;
}

static enum mrc_qp_cause execute(struct mrc_responder *responder, const struct mrc_packet *request,
				 u64 *found)
{
	CHECK(responder->config.rc && mrc_op_is_rd_atomic(request->opcode) && !request->bth_only);
	CHECK(request->psn == ((model.cack + 1) & MRC_PSN_MASK) && !model.next_is_executed);
	CHECK(!request->payload_length && request->write.message_length <= MRC_MAX_MESSAGE_SIZE);
	CHECK(model.executed - model.sender.done < model.sender.config.max_messages);
	if (host_answer())
		return model.refusal;
	if (mrc_op_is_atomic(request->opcode)) {
		CHECK(request->write.address % MRC_ATOMIC_SIZE == 0);
		*found = model.executed;
	}
	model.executed++;
	model.next_is_executed = true;
	return MRC_QP_CAUSE_NONE;
}

static void send_responses(struct input *input)
{
	struct mrc_transmission out;

	for (u8 left = take(input, 1); left && mrc_requester_next(&model.sender, model.now, &out);
	     left--) {
		CHECK(out.packet.response_stream);
		if (out.packet.opcode == MRC_OP_ATOMIC_RESPONSE)
			CHECK(out.packet.write.address == out.message);
	}
	if (take_bool(input))
		mrc_requester_ack_through(&model.sender, model.sender.board.newest, model.now);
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
		} else if (mrc_syndrome_is_rnr(reply.ack.syndrome)) {
			CHECK(model.not_ready && reply.ack.msn == model.messages);
			CHECK(reply.psn == ((model.cack + 1) & MRC_PSN_MASK));
			CHECK(reply.ack.syndrome ==
			      MRC_SYNDROME_RNR + model.responder.config.rnr_timer);
			model.not_ready = false;
		} else {
			CHECK(reply.ack.msn == model.messages);
			CHECK(reply.ack.syndrome == MRC_SYNDROME_ACK ?
				      reply.psn == (model.cack & MRC_PSN_MASK) :
				      model.responder.error && model.sender.done == model.executed);
		}
	}
	CHECK(!model.not_ready);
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
	CHECK(model.sender.posted == model.executed);
	if (mrc_op_is_response(request->opcode)) {
		CHECK(verdict == MRC_DROP_BAD_OPCODE && !mrc_responder_owes_reply(responder));
		return;
	}
	CHECK(is_live == (verdict != MRC_DROP_QP_STATE));
	if (is_live && request->opcode != MRC_OP_PROBE && !arrival->trim_reason) {
		/* Half the PSN space away, a packet may be taken for old or for early. */
		CHECK(verdict != MRC_DUPLICATE || was_here);
		CHECK(verdict != MRC_DROP_OUT_OF_WINDOW || !fits);
		CHECK(!fits || has_arrived(seq) || responder->error ||
		      verdict == MRC_DROP_NO_BUFFER || verdict == MRC_DROP_NOT_READY);
	}
	CHECK(verdict != MRC_DROP_NOT_READY || (model.not_ready && seq == model.cack + 1));
	/* Only the lack of a receive keeps the next packet held, and these two ask again. */
	if (!responder->error && (verdict == MRC_DUPLICATE || request->opcode == MRC_OP_PROBE))
		CHECK(entry_of(model.cack + 1)->held == model.not_ready);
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
	if (take(input, 1) >> 5 == 4) {
		request.opcode = MRC_OP_PROBE;
		request.probe.id = take(input, 2);
	}
	return request;
}

/* If the Write's PSN belongs to a Send, makes it that part of the Send. */
static void fit_into_send(struct mrc_packet *packet)
{
	const struct mrc_responder_config *config = &model.responder.config;
	u32 number = (packet->psn - config->first_psn) & MRC_PSN_MASK;
	u32 group = number / model.send_packets, part = number % model.send_packets;
	u32 tail = config->mtu - group % 4;

	if (!mrc_op_is_data(packet->opcode) || !(model.sends >> group % 8 & 1))
		return;
	packet->write.address = (u64)part * config->mtu;
	packet->write.message_length = (model.send_packets - 1) * config->mtu + tail;
	if (part + 1 < model.send_packets) {
		packet->opcode = part ? MRC_OP_SEND_MIDDLE : MRC_OP_SEND_FIRST;
		packet->payload_length = config->mtu;
	} else {
		packet->opcode = (part ? MRC_OP_SEND_LAST : MRC_OP_SEND_ONLY) +
				 mrc_op_has_immediate(packet->opcode);
		packet->payload_length = tail;
	}
}

/* If the Write's PSN belongs to a Read or an atomic, makes it one. */
static void fit_into_rd_atomic(struct mrc_packet *packet)
{
	static const u8 opcodes[] = { MRC_OP_READ, MRC_OP_COMPARE_SWAP, MRC_OP_FETCH_ADD };
	u32 number = (packet->psn - model.responder.config.first_psn) & MRC_PSN_MASK;

	if (!mrc_op_is_write(packet->opcode) ||
	    !(model.rd_atomics >> number / model.send_packets % 8 & 1))
		return;
	packet->opcode = opcodes[number % ARRAY_SIZE(opcodes)];
	packet->write.message_length = packet->opcode == MRC_OP_READ ? 3 * packet->payload_length :
								       MRC_ATOMIC_SIZE;
	packet->payload_length = 0;
	packet->write.response_cack = (model.sender.board.newest - number % 2) & MRC_PSN_MASK;
}

static void maybe_spoil(struct input *input, struct mrc_packet *packet)
{
	if (!mrc_op_is_data(packet->opcode))
		return;
	switch (take(input, 1)) {
	case 0xf8:
		packet->write.response_cack = take_near(input, packet->write.response_cack);
		break;
	case 0xf9:
		packet->write.address ^= take_scaled(input, 63);
		break;
	case 0xfa:
		packet->write.message_length ^= take_scaled(input, 32);
		break;
	case 0xfb:
		packet->bth_only = !mrc_op_is_write(packet->opcode);
		break;
	case 0xfc:
		packet->psn = take_near(input, packet->psn);
		break;
	case 0xfd:
		packet->payload_length = take_scaled(input, 16);
		break;
	case 0xfe:
		/* Any request or response. The host gives ACKs to the requester. */
		packet->opcode = take_range(input, MRC_OP_SEND_FIRST, MRC_OP_FETCH_ADD - 1);
		packet->opcode += packet->opcode >= MRC_OP_ACK;
		break;
	}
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
		struct mrc_packet packet = request;

		fit_into_send(&packet);
		fit_into_rd_atomic(&packet);
		if (count == 1)
			maybe_spoil(input, &packet);
		receive(&packet, &arrival);
		request.psn = (request.psn + stride) & MRC_PSN_MASK;
		request.write.immediate++;
	}
}

static void step(struct input *input)
{
	switch (take_range(input, 0, 18)) {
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
	case 15:
		model.receives = take_scaled(input, 10);
		break;
	case 16 ... 17:
		send_responses(input);
		break;
	default:
		if (!model.refused) {
			model.refusal =
				host_errors[take_range(input, 0, ARRAY_SIZE(host_errors) - 1)];
			model.patience = take(input, 1);
		}
	}
}

static void start_sender(const struct mrc_responder_config *responder, u32 depth)
{
	struct mrc_requester_config config = {
		.cc.ops = &mrc_cc_fixed,
		.paths = &model.paths,
		.first_psn = responder->first_psn,
		.mtu = responder->mtu,
		.mpr = 1,
	};

	mrc_response_sender_configure(&config, model.responses, depth);
	CHECK(!mrc_requester_init(&model.sender, &config, model.now));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct mrc_responder_ops ops = {
		place, hold, place_held, deliver, held_header, claim_receive, execute,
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
	config.rc = config.place_in_order && take_bool(&input);
	config.response_sender = config.rc ? &model.sender : NULL;
	config.rnr_timer = take_range(&input, 0, MRC_MAX_RNR_TIMER);

	model = (struct model){ .cack = config.first_psn - 1 };
	model.receives = take_scaled(&input, 8);
	model.send_packets = take_range(&input, 1, 4);
	model.sends = config.rc ? take(&input, 1) : 0;
	model.rd_atomics = config.rc ? take(&input, 1) : 0;
	CHECK(!mrc_paths_init(&model.paths, 1 + take_scaled(&input, 8), 1, 0));
	start_sender(&config, MAX_DEPTH >> take_range(&input, 0, 4));
	CHECK(!mrc_responder_init(&model.responder, &config));
	while (input.left)
		step(&input);
	mrc_responder_destroy(&model.responder);
	mrc_requester_destroy(&model.sender);
	mrc_paths_destroy(&model.paths);
	return 0;
}
