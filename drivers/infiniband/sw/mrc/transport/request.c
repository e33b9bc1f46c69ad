// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks a request twice: by itself as it arrives and, on RC, in sequence when its turn comes. */
#include "request.h"

static bool mrc_request_length_is_valid(const struct mrc_packet *request, u32 mtu)
{
	u32 length = request->payload_length;

	switch (mrc_op_as_write(request->opcode)) {
	case MRC_OP_WRITE_FIRST:
	case MRC_OP_WRITE_MIDDLE:
		return length == mtu;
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

/* The payload must lie in the message, at the part of it that the opcode names. */
static bool mrc_request_send_is_valid(const struct mrc_packet *send)
{
	u64 offset = send->write.address;
	u32 total = send->write.message_length;

	if (send->bth_only || offset > total || mrc_op_starts_send(send->opcode) != !offset)
		return false;
	return mrc_op_ends_message(send->opcode) ? send->payload_length == total - offset :
						   send->payload_length < total - offset;
}

bool mrc_request_is_valid(const struct mrc_packet *request,
			  const struct mrc_responder_config *config)
{
	if (mrc_op_is_send(request->opcode) && !(config->rc && mrc_request_send_is_valid(request)))
		return false;
	return mrc_request_length_is_valid(request, config->mtu);
}

/*
 * Prepares an RC responder to place @request, the valid packet after cack. Returns
 * false if the packet is out of sequence, which stops the responder, or if it needs
 * a receive and none is posted, which is answered with an RNR NAK.
 */
bool mrc_request_begin(struct mrc_responder *responder, const struct mrc_packet *request)
{
	bool is_send = mrc_op_is_send(request->opcode);
	u32 offset = is_send ? request->write.address : 0;

	if (offset != responder->send_offset ||
	    (offset && request->write.message_length != responder->send_length)) {
		responder->error = MRC_QP_CAUSE_INVALID_REQUEST;
		responder->error_seq = responder->cack + 1;
		return false;
	}
	if ((mrc_op_starts_send(request->opcode) || mrc_op_is_write_imm(request->opcode)) &&
	    !responder->config.ops->claim_receive(responder)) {
		responder->owes_rnr_nak = true;
		return false;
	}
	if (is_send) {
		responder->send_offset = mrc_op_ends_message(request->opcode) ?
					 0 : offset + request->payload_length;
		responder->send_length = request->write.message_length;
	}
	return true;
}
