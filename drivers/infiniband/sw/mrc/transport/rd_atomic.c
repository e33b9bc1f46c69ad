// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rd_atomic.h"
#include "recovery.h"

/* A responder answers before it has a retry policy of its own: 67 ms at first, 9 s in all. */
static const struct mrc_retry_policy mrc_response_retry = {
	.timeout = 16,
	.linear = 7,
	.exponential = 6,
	.nacks_are_free = true,
};

/*
 * Turns a requester's settings into a response sender's. Its first PSN must be the
 * responder's. @messages has @max_dest_rd_atomic entries: 0, or a power of two.
 */
void mrc_response_sender_configure(struct mrc_requester_config *config,
				   struct mrc_message *messages, u32 max_dest_rd_atomic)
{
	config->response_stream = true;
	config->retry = mrc_response_retry;
	config->messages = messages;
	config->max_messages = max_dest_rd_atomic;
}

/* Turns a responder's settings into those of the receiver of @initiator's responses. */
void mrc_response_receiver_configure(struct mrc_responder_config *config,
				     struct mrc_requester *initiator)
{
	config->response_sender = NULL;
	config->initiator = initiator;
	config->first_psn = initiator->config.first_psn;
	config->max_immediates = 0;
}

/*
 * For a packet whose region has been deregistered. That need not be an error: the
 * Read may have completed, with only our ACK lost. Then the initiator acknowledges
 * this as a duplicate. If it still lacks the bytes, it fails and NAKs.
 */
void mrc_response_make_void(struct mrc_packet *response)
{
	response->write.rkey = MRC_SYNDROME_ACCESS;
	response->payload_length = 0;
	response->ack_request = true;
}

/* Any other NAK is about the initiator's own memory or CQ, which RC does not tell the target. */
enum mrc_qp_cause mrc_response_sender_failure(const struct mrc_requester *sender)
{
	return sender->error == MRC_QP_CAUSE_REMOTE_ACCESS ? MRC_QP_CAUSE_ACCESS :
							     MRC_QP_CAUSE_NONE;
}

/*
 * Executes a request whose turn has come, and posts its response. That happens once
 * for each PSN, and a lost result is resent from the response, so no atomic is repeated.
 */
enum mrc_qp_cause mrc_rd_atomic_execute(struct mrc_responder *responder,
					const struct mrc_packet *request)
{
	struct mrc_requester *sender = responder->config.response_sender;
	bool is_read = request->opcode == MRC_OP_READ;
	struct mrc_message response = {
		.kind = is_read ? MRC_READ_RESPONSE : MRC_ATOMIC_RESPONSE,
		.remote_address = request->write.address,
		.rkey = is_read ? request->write.rkey : 0,
		.length = request->write.message_length,
		.rqmsn = request->write.msn,
	};
	enum mrc_qp_cause error;

	if (!sender || sender->error || response.length > MRC_MAX_MESSAGE_SIZE ||
	    (!is_read && request->write.address % MRC_ATOMIC_SIZE))
		return MRC_QP_CAUSE_INVALID_REQUEST;

	/* Frees the responses that the initiator has had, even if their ACK was lost. */
	responder->wakes_sender = true;
	mrc_requester_ack_through(sender,
				  mrc_seq_from_psn(request->write.response_cack, sender->acked),
				  responder->arrived_at);
	if (sender->posted - sender->done == sender->config.max_messages)
		return MRC_QP_CAUSE_INVALID_REQUEST;

	error = responder->config.ops->execute(responder, request, &response.remote_address);
	if (!error)
		mrc_requester_post(sender, &response);
	return error;
}

/* A new response packet has arrived, in order or not. If one is due, the target is alive. */
bool mrc_rd_atomic_expects_response(struct mrc_responder *receiver)
{
	struct mrc_requester *initiator = receiver->config.initiator;

	if (!initiator->unanswered || initiator->error)
		return false;
	/* Only the retry timer restarts. Probes must still find a lost request. */
	initiator->timer_started = receiver->arrived_at;
	initiator->timeouts = 0;
	initiator->excused = 0;
	return true;
}

/* A response whose turn has come must be for the oldest unanswered request. */
enum mrc_qp_cause mrc_rd_atomic_match_response(struct mrc_responder *receiver,
					       const struct mrc_packet *response)
{
	struct mrc_requester *initiator = receiver->config.initiator;
	u32 number = initiator->oldest_unanswered;
	const struct mrc_message *request = mrc_requester_message(initiator, number);

	if (!initiator->unanswered || response->write.rqmsn != (u16)(number + 1) ||
	    response->write.message_length != request->length ||
	    (request->kind == MRC_READ ? !mrc_op_is_read_response(response->opcode) :
					 mrc_op_is_read_response(response->opcode)))
		return MRC_QP_CAUSE_BAD_RESPONSE;

	/* The target executes in order, so this acknowledges the request and all before it. */
	if (!mrc_seq_after(initiator->done, number)) {
		mrc_requester_ack_through(initiator, request->first_seq, receiver->arrived_at);
		receiver->wakes_sender = true;
	}
	return mrc_response_is_void(response) ? MRC_QP_CAUSE_REMOTE_ACCESS : MRC_QP_CAUSE_NONE;
}

/* The last packet of a response has been placed. */
void mrc_rd_atomic_answered(struct mrc_responder *receiver)
{
	struct mrc_requester *initiator = receiver->config.initiator;
	const struct mrc_message *next;

	receiver->wakes_sender = true;
	if (!--initiator->unanswered)
		return;
	do {
		next = mrc_requester_message(initiator, ++initiator->oldest_unanswered);
	} while (!mrc_message_is_rd_atomic(next));
}
