// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "message.h"
#include "responder.h"

static u8 mrc_message_write_opcode(const struct mrc_message *message, bool first, bool last)
{
	if (!last)
		return first ? MRC_OP_WRITE_FIRST : MRC_OP_WRITE_MIDDLE;
	if (first)
		return message->has_immediate ? MRC_OP_WRITE_ONLY_IMM : MRC_OP_WRITE_ONLY;
	return message->has_immediate ? MRC_OP_WRITE_LAST_IMM : MRC_OP_WRITE_LAST;
}

static u8 mrc_message_opcode(const struct mrc_message *message, bool first, bool last)
{
	switch (message->kind) {
	case MRC_WRITE:
		return mrc_message_write_opcode(message, first, last);
	case MRC_SEND:
		return mrc_message_write_opcode(message, first, last) - MRC_OP_SEND_TO_WRITE;
	case MRC_READ:
		return MRC_OP_READ;
	case MRC_COMPARE_SWAP:
		return MRC_OP_COMPARE_SWAP;
	case MRC_FETCH_ADD:
		return MRC_OP_FETCH_ADD;
	case MRC_READ_RESPONSE:
		if (first)
			return last ? MRC_OP_READ_RESPONSE_ONLY : MRC_OP_READ_RESPONSE_FIRST;
		return last ? MRC_OP_READ_RESPONSE_LAST : MRC_OP_READ_RESPONSE_MIDDLE;
	default:
		return MRC_OP_ATOMIC_RESPONSE;
	}
}

/* Describes packet @seq of message @number. The host adds the payload, or an atomic's operands. */
void mrc_message_build_packet(const struct mrc_requester *requester, u32 number, u32 seq,
			      struct mrc_transmission *out)
{
	const struct mrc_message *message = mrc_requester_message(requester, number);
	const struct mrc_requester_config *config = &requester->config;
	bool by_offset = message->kind == MRC_SEND || message->kind == MRC_READ_RESPONSE;
	u32 offset = (seq - message->first_seq) * config->mtu;
	u32 left = mrc_message_payload(message) - offset;
	bool last = left <= config->mtu;

	out->message = number;
	out->offset = offset;
	out->packet = (struct mrc_packet){
		.opcode = mrc_message_opcode(message, !offset, last),
		.solicited = last && mrc_message_takes_receive(message) && message->solicited,
		.invalidates = last && message->invalidates,
		.response_stream = config->response_stream,
		.pkey = config->pkey,
		.payload_length = last ? left : config->mtu,
		.dest_qp = config->remote_qpn,
		.psn = seq & MRC_PSN_MASK,
		.write = {
			.address = (by_offset ? 0 : message->remote_address) + offset,
			.rkey = by_offset && !(last && message->invalidates) ? 0 : message->rkey,
			.message_length = message->length,
			.immediate = message->immediate,
			.rqmsn = message->rqmsn,
			.msn = number + 1,
		},
	};
	if (mrc_message_is_rd_atomic(message))
		out->packet.write.response_cack = config->response_receiver->cack & MRC_PSN_MASK;
}
