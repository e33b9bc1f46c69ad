// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks a packet twice: by itself as it arrives and, on RC, in sequence when its turn comes. */
#include <linux/log2.h>

#include "rd_atomic.h"
#include "request.h"

/* For a First or Middle packet. An RC sender may use a smaller MTU, to fit its route. */
bool mrc_request_fills_packet(const struct mrc_packet *request,
			      const struct mrc_responder_config *config)
{
	u32 length = request->payload_length;

	return length == config->mtu ||
	       (config->rc && length >= MRC_LEAST_MTU && length < config->mtu &&
		is_power_of_2(length));
}

static bool mrc_request_length_is_valid(const struct mrc_packet *request,
					const struct mrc_responder_config *config)
{
	u32 length = request->payload_length, mtu = config->mtu;

	switch (mrc_op_as_write(request->opcode)) {
	case MRC_OP_WRITE_FIRST:
	case MRC_OP_WRITE_MIDDLE:
		return mrc_request_fills_packet(request, config);
	case MRC_OP_WRITE_LAST:
	case MRC_OP_WRITE_LAST_IMM:
		return length && length <= mtu;
	case MRC_OP_WRITE_ONLY:
	case MRC_OP_WRITE_ONLY_IMM:
		return length <= mtu && length == request->write.message_length;
	default:
		return false;
	}
}

/* Whether the packet's address is its offset in the message. */
static bool mrc_request_has_offset(const struct mrc_packet *request)
{
	return mrc_op_is_send(request->opcode) || mrc_op_is_read_response(request->opcode);
}

/* The payload must lie in the message, at the part of it that the opcode names. */
static bool mrc_request_offset_is_valid(const struct mrc_packet *request)
{
	u32 total = request->write.message_length;
	u64 offset = request->write.address;

	if (offset > total || mrc_op_starts_message(request->opcode) != !offset)
		return false;
	return mrc_op_ends_message(request->opcode) ? request->payload_length == total - offset :
						      mrc_run_bytes(request) < total - offset;
}

bool mrc_request_is_valid(const struct mrc_packet *request,
			  const struct mrc_responder_config *config)
{
	if (mrc_op_is_write(request->opcode))
		return mrc_request_length_is_valid(request, config);
	if (!config->rc || request->bth_only)
		return false;
	if (mrc_op_is_rd_atomic(request->opcode) || mrc_response_is_void(request) ||
	    request->opcode == MRC_OP_ATOMIC_RESPONSE)
		return !request->payload_length;
	return mrc_request_has_offset(request) && mrc_request_offset_is_valid(request) &&
	       mrc_request_length_is_valid(request, config);
}

static enum mrc_qp_cause mrc_request_check_turn(struct mrc_responder *responder,
						const struct mrc_packet *request, u32 offset)
{
	bool in_sequence = offset == responder->offset &&
			   (!offset || request->write.message_length == responder->length);

	if (responder->config.initiator)
		return in_sequence ? mrc_rd_atomic_match_response(responder, request) :
				     MRC_QP_CAUSE_BAD_RESPONSE;
	if (!in_sequence)
		return MRC_QP_CAUSE_INVALID_REQUEST;
	return mrc_op_is_rd_atomic(request->opcode) ? mrc_rd_atomic_execute(responder, request) :
						      MRC_QP_CAUSE_NONE;
}

/*
 * Prepares an RC responder to place @request, the valid packet after cack, or executes
 * it if it is a Read or an atomic. Returns false if that stops the responder, or if
 * the packet needs a receive and none is posted, which is answered with an RNR NAK.
 */
bool mrc_request_begin(struct mrc_responder *responder, const struct mrc_packet *request)
{
	bool has_offset = mrc_request_has_offset(request);
	u32 offset = has_offset ? request->write.address : 0;

	responder->error = mrc_request_check_turn(responder, request, offset);
	if (responder->error) {
		responder->error_seq = responder->cack + 1;
		return false;
	}
	if ((mrc_op_starts_send(request->opcode) || mrc_op_is_write_imm(request->opcode)) &&
	    !responder->config.ops->claim_receive(responder, request)) {
		responder->owes_rnr_nak = true;
		return false;
	}
	if (has_offset) {
		responder->offset = mrc_op_ends_message(request->opcode) ?
				    0 : offset + mrc_run_bytes(request);
		responder->length = request->write.message_length;
	}
	return true;
}
