// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The input chooses a requester's settings, then messages, the passing of time,
 * changes by a controller, and replies and responses that may say anything. The
 * requester must keep its books straight throughout, and finish once its peer turns
 * honest. It may be a response sender.
 */
#include "cc/nscc.h"
#include "rd_atomic.h"
#include "envelope.h"
#include "fuzz.h"

#define MAX_MESSAGES 16
/* Both bound the time that one input takes. */
#define MAX_MESSAGE_PACKETS 255
#define MAX_PACKETS 4096
#define SHORTEST_RNR_WAIT 10000
#define LONGEST_RNR_WAIT 655360000

static struct model {
	struct mrc_requester requester;
	struct mrc_message messages[MAX_MESSAGES];
	struct mrc_paths paths;
	u64 now;
	u32 packets_posted;
	/* The last packet sent, and what the next new one must carry. */
	u32 newest;
	u32 message;
	u32 offset;
	/* How many messages the peer's ACKs and NAKs have vouched for. */
	u32 vouched;
	u16 last_probe_id;
	/* The RNR wait, which ends at @quiet_until or when cack moves on from @quiet_cack. */
	u64 quiet_until;
	u32 quiet_cack;

	struct mrc_responder receiver;
	struct mrc_packet held[MRC_PSNS_PER_MPR];
	/* The messages before @unanswered need no response, or have had all of it. */
	u32 unanswered;
	u32 returned; /* bytes of the next response */
} model;

static struct mrc_requester *const requester = &model.requester;
static const struct mrc_scoreboard *const board = &model.requester.board;

static u32 last_seq(u32 number)
{
	return mrc_message_last_seq(mrc_requester_message(requester, number),
				    requester->config.mtu);
}

static u32 count_unanswered(void)
{
	u32 count = 0;

	for (u32 number = model.unanswered; number != model.message; number++)
		count += mrc_message_is_rd_atomic(mrc_requester_message(requester, number));
	return count;
}

static void skip_to_unanswered(void)
{
	while (model.unanswered != model.message &&
	       !mrc_message_is_rd_atomic(mrc_requester_message(requester, model.unanswered)))
		model.unanswered++;
}

static bool must_be_quiet(void)
{
	return model.now < model.quiet_until && board->cack == model.quiet_cack;
}

static void check_scoreboard(void)
{
	u32 waiting = 0, in_flight = 0;

	for (u32 seq = board->cack + 1; !mrc_seq_after(seq, board->newest); seq++) {
		bool arrived = mrc_scoreboard_slot(board, seq)->state == MRC_SLOT_ARRIVED;

		CHECK(mrc_seq_test(&board->arrived, seq) == arrived);
		waiting += !arrived;
	}
	for (unsigned int state = 0; state < MRC_SLOT_ARRIVED; state++) {
		for (u16 i = board->lists[state].first; i != MRC_NO_INDEX;
		     i = board->links[i].next) {
			CHECK(waiting-- && board->slots[i].state == state);
			in_flight += state == MRC_SLOT_LOST ? 0 : board->slots[i].size;
		}
	}
	CHECK(!waiting && in_flight == board->in_flight);
}

static void check_paths(void)
{
	unsigned int in_state[MRC_EV_DENIED + 1] = {};
	const struct mrc_paths *paths = &model.paths;

	for (unsigned int ev = 0; ev < paths->count; ev++)
		in_state[paths->evs[ev].state]++;
	CHECK(paths->active == in_state[MRC_EV_GOOD] && paths->denied == in_state[MRC_EV_DENIED]);
	CHECK(paths->active >= min(paths->min_active + 0, paths->count - paths->denied));
}

static void check_state(void)
{
	CHECK(board->newest == model.newest);
	CHECK(board->cack - requester->acked <= board->newest - requester->acked);
	CHECK(board->newest - board->cack <= requester->config.mpr * MRC_PSNS_PER_MPR + 0U);
	CHECK(requester->done <= model.vouched && requester->done <= model.message);
	CHECK(mrc_requester_completed(requester) == min(requester->done, model.unanswered));
	CHECK(requester->unanswered == count_unanswered());
	CHECK(board->newest - board->cack <= mrc_scoreboard_capacity(board));
	CHECK(!requester->dormant || requester->config.response_stream);
	CHECK(requester->immediates <= requester->config.max_immediates);
	CHECK(requester->cc.window >= requester->cc.packet_size);
	if (requester->error)
		CHECK(requester->failed_message >= mrc_requester_completed(requester) &&
		      requester->failed_message < requester->posted);
	else
		CHECK((!requester->dormant &&
		       (mrc_requester_busy(requester) || requester->unanswered)) ==
		      (mrc_requester_deadline(requester) != MRC_NEVER));
	if (!requester->error && !requester->dormant && must_be_quiet())
		CHECK(mrc_requester_deadline(requester) == model.quiet_until);
	CHECK(requester->config.rc || !requester->rnr_until);
	check_scoreboard();
	check_paths();
}

static void check_data(const struct mrc_transmission *out)
{
	const struct mrc_message *message = mrc_requester_message(requester, out->message);
	const struct mrc_packet *packet = &out->packet;
	u32 seq = mrc_seq_from_psn(packet->psn, model.newest), mtu = requester->config.mtu;
	bool is_read_response = message->kind == MRC_READ_RESPONSE;
	u32 length = message->kind <= MRC_SEND || is_read_response ? message->length : 0;
	bool last = out->offset + packet->payload_length == length;
	bool is_send = message->kind == MRC_SEND;

	/* The host reads this much of the message's memory, which is its own until completion. */
	CHECK(out->message >= requester->done && out->message < requester->posted);
	CHECK(out->offset <= length);
	CHECK(packet->payload_length == min(mtu, length - out->offset));
	CHECK(out->offset == (seq - message->first_seq) * mtu);
	CHECK(packet->write.address ==
	      (is_send || is_read_response ? 0 : message->remote_address) + out->offset);
	CHECK(packet->write.message_length == message->length);
	CHECK(mrc_op_is_send(packet->opcode) == is_send);
	CHECK(mrc_op_starts_send(packet->opcode) == (is_send && !out->offset));
	CHECK(mrc_op_ends_message(packet->opcode) == last);
	CHECK(mrc_op_has_immediate(packet->opcode) == (last && message->has_immediate));
	CHECK(mrc_op_is_response(packet->opcode) == requester->config.response_stream);
	CHECK(mrc_op_is_rd_atomic(packet->opcode) == mrc_message_is_rd_atomic(message));
	if (mrc_op_is_rd_atomic(packet->opcode))
		CHECK(packet->write.response_cack == (model.receiver.cack & MRC_PSN_MASK));
	if (packet->resend) {
		CHECK(mrc_seq_within(seq, requester->acked, model.newest));
		return;
	}
	CHECK(seq == ++model.newest && seq - board->cack <= requester->psn_window);
	CHECK(out->message == model.message && out->offset == model.offset);
	CHECK(!message->fence || !count_unanswered());
	model.message += last;
	skip_to_unanswered();
	CHECK(count_unanswered() <= requester->config.max_rd_atomic);
	model.offset = last ? 0 : model.offset + mtu;
}

/* Returns whether the requester ran out of packets before @limit did. */
static bool send(unsigned int limit)
{
	struct mrc_transmission out;

	for (; limit; limit--) {
		if (!mrc_requester_next(requester, model.now, &out))
			return true;
		if (limit == 1)
			mrc_requester_pause(requester, &out);
		CHECK(!requester->error && !must_be_quiet() && out.ev < model.paths.count);
		CHECK(model.paths.evs[out.ev].state != MRC_EV_DENIED || !model.paths.active);
		CHECK(out.packet.response_stream == requester->config.response_stream);
		if (out.packet.opcode == MRC_OP_PROBE)
			model.last_probe_id = out.packet.probe.id;
		else
			check_data(&out);
	}
	return false;
}

static void send_all(void)
{
	CHECK(send(2 * MAX_PACKETS + MRC_MAX_EVS));
}

/* A deadline that stayed in the past would make the host's timer spin. */
static void expire(void)
{
	mrc_requester_expire(requester, model.now);
	send_all();
	if (mrc_requester_deadline(requester) <= model.now) {
		mrc_requester_expire(requester, model.now);
		send_all();
	}
	CHECK(mrc_requester_deadline(requester) > model.now);
}

static void wait_for_deadline(void)
{
	if (mrc_requester_deadline(requester) != MRC_NEVER)
		model.now = max(model.now, mrc_requester_deadline(requester));
	expire();
}

static u8 take_kind(struct input *input)
{
	if (requester->config.response_stream)
		return take_range(input, MRC_READ_RESPONSE, MRC_ATOMIC_RESPONSE);
	return requester->config.rc ? take_range(input, MRC_WRITE, MRC_FETCH_ADD) : MRC_WRITE;
}

static void post(struct input *input)
{
	u32 packets = take_range(input, 0, MAX_MESSAGE_PACKETS - 1);
	struct mrc_message message = {
		.remote_address = (u64)requester->posted << 32,
		.length = packets * requester->config.mtu + take(input, 1),
		.kind = take_kind(input),
		.signaled = take_bool(input),
	};

	if (message.kind > MRC_READ && message.kind != MRC_READ_RESPONSE)
		message.length = MRC_ATOMIC_SIZE;
	message.fence = take_range(input, 0, 3) == 3;
	message.has_immediate = take_bool(input) && message.kind <= MRC_SEND &&
				(message.kind == MRC_SEND || requester->config.max_immediates);
	if (requester->posted - mrc_requester_completed(requester) == MAX_MESSAGES ||
	    model.packets_posted + packets >= MAX_PACKETS)
		return;
	model.packets_posted += packets + 1;
	mrc_requester_post(requester, &message);
}

static void vouch_through(u32 seq)
{
	while (model.vouched < model.message && !mrc_seq_after(last_seq(model.vouched), seq))
		model.vouched++;
}

static void receive_rnr_nak(const struct mrc_packet *nak, u32 seq)
{
	bool is_live = requester->config.rc && !requester->error &&
		       mrc_seq_within(seq, board->cack, model.newest);
	bool is_repeat = requester->rnr_until && seq == board->cack + 1;
	u32 window = requester->cc.window, active = model.paths.active;

	if (is_live)
		vouch_through(seq - 1);
	CHECK((mrc_requester_receive(requester, nak, model.now) == MRC_ACCEPTED) == is_live);
	CHECK(requester->cc.window == window);
	/* The packets that it acknowledges may show that their replies were lost. */
	CHECK(!is_repeat || model.paths.active == active);
	if (!is_live || is_repeat)
		return;
	if (requester->error) {
		CHECK(requester->config.retry.rnr != MRC_RNR_RETRY_FOREVER);
		return;
	}
	CHECK(requester->rnr_until >= model.now + SHORTEST_RNR_WAIT &&
	      requester->rnr_until <= model.now + LONGEST_RNR_WAIT);
	model.quiet_until = requester->rnr_until;
	model.quiet_cack = seq - 1;
}

static void receive_ack(u32 psn, u8 syndrome, u32 msn)
{
	struct mrc_packet reply = { .opcode = MRC_OP_ACK, .psn = psn, .ack = { msn, syndrome } };
	u32 seq = mrc_seq_from_psn(psn, requester->acked);

	if (mrc_syndrome_is_rnr(syndrome)) {
		receive_rnr_nak(&reply, seq);
		return;
	}
	if (syndrome > MRC_SYNDROME_ACK && msn <= model.message)
		model.vouched = max(model.vouched, msn);
	else if (syndrome <= MRC_SYNDROME_ACK && !mrc_seq_after(seq, model.newest))
		vouch_through(seq);
	mrc_requester_receive(requester, &reply, model.now);
}

static void receive_sack(struct input *input)
{
	struct mrc_packet reply = { .opcode = MRC_OP_SACK, .resend = take_bool(input) };
	struct mrc_sack *sack = &reply.sack;

	reply.stamp.value = take_scaled(input, 16);
	sack->cack = take_near(input, board->cack);
	sack->probe_reply = take_bool(input);
	sack->probe_id = take_near(input, sack->probe_reply ? model.last_probe_id : 0);
	sack->bitmap_offset = (s16)take_near(input, 0);
	sack->bitmap = take(input, take_range(input, 0, 8));
	sack->received = take_near(input, requester->peer_received);
	sack->mark = take_range(input, 0, 3);
	sack->mpr = take(input, 1);
	sack->penalty = take_scaled(input, 7);
	sack->restore = take_bool(input);
	mrc_requester_receive(requester, &reply, model.now);
}

static void receive_nack(struct input *input)
{
	struct mrc_packet reply = { .opcode = MRC_OP_NACK, .resend = take_bool(input) };

	reply.nack.psn = take_near(input, board->cack + 1);
	reply.nack.reason = take_scaled(input, 8);
	mrc_requester_receive(requester, &reply, model.now);
}

/* The host scatters a response by its offset, into the oldest unanswered request's memory. */
static enum mrc_qp_cause place(struct mrc_responder *receiver, const struct mrc_packet *response,
			       void *buffer)
{
	const struct mrc_message *request = mrc_requester_message(requester, model.unanswered);

	(void)receiver, (void)buffer;
	CHECK(count_unanswered() && requester->oldest_unanswered == model.unanswered);
	CHECK(response->write.rqmsn == (u16)(model.unanswered + 1));
	if (request->kind == MRC_READ) {
		CHECK(mrc_op_is_read_response(response->opcode) && !mrc_response_is_void(response));
		CHECK(response->write.address == model.returned);
		model.returned += response->payload_length;
	} else {
		CHECK(response->opcode == MRC_OP_ATOMIC_RESPONSE);
		model.returned = MRC_ATOMIC_SIZE;
	}
	CHECK(model.returned <= request->length);
	CHECK(mrc_op_ends_message(response->opcode) == (model.returned == request->length));

	model.vouched = max(model.vouched, model.unanswered + 1);
	if (model.returned == request->length) {
		model.returned = 0;
		model.unanswered++;
		skip_to_unanswered();
	}
	return MRC_QP_CAUSE_NONE;
}

static bool hold(struct mrc_responder *receiver, const struct mrc_packet *response, void *buffer,
		 u32 seq)
{
	(void)receiver, (void)buffer;
	model.held[seq % MRC_PSNS_PER_MPR] = *response;
	return true;
}

static const struct mrc_packet *held_header(struct mrc_responder *receiver, u32 seq)
{
	(void)receiver;
	return &model.held[seq % MRC_PSNS_PER_MPR];
}

static enum mrc_qp_cause place_held(struct mrc_responder *receiver, u32 seq)
{
	return place(receiver, held_header(receiver, seq), NULL);
}

/* The packet that an honest target sends @ahead of the next one, or the last of that response. */
static struct mrc_packet honest_response(u32 ahead)
{
	const struct mrc_message *request = mrc_requester_message(requester, model.unanswered);
	u32 mtu = requester->config.mtu, left = request->length - model.returned;
	struct mrc_packet response = {
		.opcode = MRC_OP_ATOMIC_RESPONSE,
		.write = { .message_length = request->length, .rqmsn = model.unanswered + 1 },
	};

	ahead = min(ahead, left ? (left - 1) / mtu : 0);
	left -= ahead * mtu;
	response.psn = (model.receiver.cack + 1 + ahead) & MRC_PSN_MASK;
	if (request->kind != MRC_READ)
		return response;

	response.write.address = request->length - left;
	response.payload_length = min(left, mtu);
	if (response.write.address)
		response.opcode = left > mtu ? MRC_OP_READ_RESPONSE_MIDDLE :
					       MRC_OP_READ_RESPONSE_LAST;
	else
		response.opcode = left > mtu ? MRC_OP_READ_RESPONSE_FIRST :
					       MRC_OP_READ_RESPONSE_ONLY;
	return response;
}

static void receive_response(const struct mrc_packet *response)
{
	const struct mrc_arrival arrival = { .time = model.now };
	struct mrc_packet reply;

	mrc_responder_receive(&model.receiver, response, &arrival);
	while (mrc_responder_reply(&model.receiver, response, &arrival, model.now, &reply))
		CHECK(reply.response_stream);
	/* A void response places nothing, but shows that its Read was accepted. */
	if (model.receiver.error == MRC_QP_CAUSE_REMOTE_ACCESS)
		model.vouched = max(model.vouched, model.unanswered + 1);
}

static void receive_any_response(struct input *input)
{
	struct mrc_packet response = honest_response(take_scaled(input, 3));

	switch (take_range(input, 0, 15)) {
	case 9:
		response.psn = take_near(input, response.psn);
		break;
	case 10:
		response.opcode = take_range(input, MRC_OP_SEND_FIRST, MRC_OP_FETCH_ADD);
		break;
	case 11:
		response.payload_length = take_scaled(input, 16);
		break;
	case 12:
		response.write.address ^= take_scaled(input, 63);
		break;
	case 13:
		response.write.message_length ^= take_scaled(input, 32);
		break;
	case 14:
		response.write.rqmsn ^= take_scaled(input, 16);
		break;
	case 15:
		mrc_response_make_void(&response);
		break;
	}
	receive_response(&response);
}

/* Any value is said to be safe, and 0 leaves the choice to the algorithm. */
static struct mrc_cc_config take_cc(struct input *input)
{
	struct mrc_cc_config config = { .ops = take_bool(input) ? &mrc_cc_fixed : &mrc_cc_nscc };
	struct mrc_nscc_params nscc = { 0 };
	u32 *const numbers[] = {
		&config.concurrent_flows,
		&nscc.base_rtt,
		&nscc.target_delay,
		&nscc.max_cwnd,
		&nscc.fi,
		&nscc.eta,
		&nscc.fi_scale,
		&nscc.gamma,
		&nscc.max_md_jump,
		&nscc.qa_threshold,
		&nscc.adjust_bytes_threshold,
		&nscc.adjust_period_threshold,
	};

	for (unsigned int left = take_range(input, 0, ARRAY_SIZE(numbers)); left; left--) {
		u32 *number = numbers[take_range(input, 0, ARRAY_SIZE(numbers) - 1)];

		*number = take_scaled(input, 32);
	}
	config.link_rate = take_scaled(input, 52);
	nscc.qa_gate = take_scaled(input, 8);
	nscc.disable_qa = take_bool(input);
	if (config.ops == &mrc_cc_nscc)
		mrc_nscc_configure(&config, &nscc);
	return config;
}

static struct mrc_retry_policy take_retry(struct input *input)
{
	return (struct mrc_retry_policy){
		.timeout = take_range(input, 0, MRC_MAX_TIMEOUT),
		.linear = take_range(input, 0, MRC_MAX_LINEAR_RETRIES),
		.exponential = MRC_RETRY_FOREVER - take_range(input, 0, MRC_RETRY_FOREVER),
		.rnr = MRC_RNR_RETRY_FOREVER - take_range(input, 0, MRC_RNR_RETRY_FOREVER),
		.nacks_are_free = take_bool(input),
	};
}

static void control(struct input *input)
{
	u16 ev = take_range(input, 0, model.paths.count - 1);
	struct mrc_cc_config cc;

	switch (take_range(input, 0, 3)) {
	case 0:
		mrc_paths_deny(&model.paths, ev, take_bool(input));
		break;
	case 1:
		mrc_paths_reset(&model.paths, ev);
		break;
	case 2:
		requester->config.retry = take_retry(input);
		break;
	default:
		cc = take_cc(input);
		mrc_requester_reconfigure(requester, &cc, model.now);
	}
}

static void step(struct input *input)
{
	u32 psn, syndrome;

	switch (take_range(input, 0, 15)) {
	case 0:
		post(input);
		break;
	case 1:
		send(take(input, 1));
		break;
	case 2:
		model.now += take_scaled(input, 38);
		break;
	case 3:
		expire();
		break;
	case 4:
		for (unsigned int left = take_range(input, 1, 8); left; left--)
			wait_for_deadline();
		break;
	case 5 ... 7:
		receive_sack(input);
		break;
	case 8:
		receive_nack(input);
		break;
	case 9:
		receive_ack(take_near(input, board->cack), MRC_SYNDROME_ACK, 0);
		break;
	case 10:
		psn = take_near(input, board->cack);
		syndrome = take(input, 1);
		receive_ack(psn, syndrome, take_near(input, requester->done));
		break;
	case 11:
		psn = take_near(input, board->cack + 1);
		receive_ack(psn, MRC_SYNDROME_RNR + take_range(input, 0, MRC_MAX_RNR_TIMER), 0);
		break;
	case 12 ... 14:
		receive_any_response(input);
		break;
	default:
		control(input);
	}
}

/* With everything acknowledged and answered, the requester must never be left waiting. */
static void finish(void)
{
	while (!requester->error && !model.receiver.error &&
	       mrc_requester_completed(requester) != requester->posted) {
		send_all();
		CHECK(mrc_requester_busy(requester) || requester->unanswered);
		model.now += 1000;
		receive_ack(model.newest & MRC_PSN_MASK, MRC_SYNDROME_ACK, model.message);
		CHECK(requester->done == model.message && !board->in_flight);
		while (count_unanswered() && !model.receiver.error) {
			const struct mrc_packet response = honest_response(0);
			bool holds_forgeries = model.receiver.out_of_order;
			u32 cack = model.receiver.cack;

			receive_response(&response);
			CHECK(model.receiver.cack != cack);
			CHECK(!model.receiver.error || holds_forgeries);
		}
	}
}

static void start_receiver(void)
{
	static const struct mrc_responder_ops ops = {
		.place = place,
		.hold = hold,
		.place_held = place_held,
		.held_header = held_header,
	};
	struct mrc_responder_config config = {
		.ops = &ops,
		.mtu = requester->config.mtu,
		.mpr = 1,
		.place_in_order = true,
		.rc = true,
	};

	mrc_response_receiver_configure(&config, requester);
	CHECK(!mrc_responder_init(&model.receiver, &config));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mrc_requester_config config = {
		.paths = &model.paths,
		.messages = model.messages,
		.max_messages = MAX_MESSAGES,
		.response_receiver = &model.receiver,
	};
	struct input input = { data, size };
	u16 ev_count = 1 + take_scaled(&input, 9);

	config.cc = take_cc(&input);
	config.retry = take_retry(&input);
	config.first_psn = take_near(&input, 0);
	config.least_wait = take_scaled(&input, 24);
	config.mtu = 256 << take_range(&input, 0, 4);
	config.max_immediates = take_scaled(&input, 4);
	config.mpr = take_range(&input, 1, MRC_MAX_MPR);
	config.dynamic_mpr = take_bool(&input);
	config.rc = take_bool(&input);
	config.grows = take_bool(&input);
	config.response_stream = config.rc && take_range(&input, 0, 3) == 3;
	config.max_rd_atomic = take_range(&input, 1, MAX_MESSAGES);
	shim_nowait_failures = take_scaled(&input, 16);

	model = (struct model){ .now = 1 + take_scaled(&input, 60),
				.newest = config.first_psn - 1 };
	CHECK(!mrc_paths_init(&model.paths, ev_count, take_scaled(&input, 4), config.first_psn));
	CHECK(!mrc_requester_init(requester, &config, model.now));
	start_receiver();
	while (input.left) {
		step(&input);
		check_state();
	}
	finish();
	mrc_responder_destroy(&model.receiver);
	mrc_requester_destroy(requester);
	mrc_paths_destroy(&model.paths);
	return 0;
}
