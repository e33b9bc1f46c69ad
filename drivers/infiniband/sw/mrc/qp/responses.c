// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Reads and atomics. The target checks or performs one when its turn comes, and reads
 * a Read's bytes anew for each packet, so a response holds no memory of its own. The
 * initiator scatters them. All but setup runs under the QP's lock and RCU.
 */
#include "mem/sge.h"
#include "qp.h"

/* Sets up the response stream of an RC QP that is going to RTR. On failure, destroy it. */
int mrc_responses_start_sender(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	struct mrc_requester_config config = mrc_sender_config(qp, attr);
	struct mrc_responses *responses;

	if (!qp->type->rc)
		return 0;

	responses = kzalloc(sizeof(*responses), GFP_KERNEL_ACCOUNT);
	if (!responses)
		return -ENOMEM;
	qp->responses = responses;
	mrc_held_init(&responses->held);
	mrc_held_start(&responses->held, qp->is_kernel);

	responses->messages = kcalloc(attr->max_dest_rd_atomic, sizeof(*responses->messages),
				      GFP_KERNEL_ACCOUNT);
	if (!responses->messages)
		return -ENOMEM;
	config.first_psn = attr->rq_psn;
	mrc_response_sender_configure(&config, responses->messages, attr->max_dest_rd_atomic);
	return mrc_requester_init(&responses->sender, &config, ktime_get_ns());
}

/* The QP's requester must have been set up. */
int mrc_responses_start_receiver(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	struct mrc_responder_config config = mrc_receiver_config(qp, attr);

	mrc_response_receiver_configure(&config, &qp->requester);
	return mrc_responder_init(&qp->responses->receiver, &config);
}

/* The QP is in RESET or INIT. It need not have a response stream. */
void mrc_responses_destroy(struct mrc_qp *qp)
{
	struct mrc_responses *responses = qp->responses;

	if (!responses)
		return;
	qp->responses = NULL;
	mrc_held_clear(&responses->held);
	mrc_held_stop(&responses->held);
	mrc_responder_destroy(&responses->receiver);
	mrc_requester_destroy(&responses->sender);
	kfree(responses->messages);
	kfree(responses);
}

enum mrc_qp_cause mrc_responses_execute(struct mrc_qp *qp, const struct mrc_packet *request,
					u64 *found)
{
	int access = request->opcode == MRC_OP_READ ? IB_ACCESS_REMOTE_READ :
						      IB_ACCESS_REMOTE_ATOMIC;
	const struct mrc_write *header = &request->write;
	struct mrc_span span;

	if (!(qp->attr.access & access))
		return MRC_QP_CAUSE_ACCESS;
	/* An empty Read touches no memory, and needs no key. */
	if (!header->message_length)
		return MRC_QP_CAUSE_NONE;
	if (!mrc_mr_access(&span, qp->ib.pd, header->rkey, header->address, header->message_length,
			   access))
		return MRC_QP_CAUSE_ACCESS;

	if (mrc_op_is_atomic(request->opcode) &&
	    !mrc_span_atomic(span, header->swap_add,
			     request->opcode == MRC_OP_COMPARE_SWAP ? &header->compare : NULL,
			     found))
		return MRC_QP_CAUSE_ACCESS;
	return MRC_QP_CAUSE_NONE;
}

/* Builds a packet or a run of a response. */
void mrc_responses_build(struct mrc_qp *qp, struct mrc_transmission *run, struct sk_buff_head *skbs,
			 struct mrc_copies *copies)
{
	const struct mrc_message *response =
		mrc_requester_message(&qp->responses->sender, run->message);
	struct mrc_packet *packet = &run->packet;
	/* The key of a resend may soon be invalidated, which would cost the whole batch. */
	struct mrc_copies *later = packet->resend ? NULL : copies;
	struct mrc_span span = {};
	struct mrc_room room;

	if (packet->payload_length &&
	    !mrc_mr_access(&span, qp->ib.pd, response->rkey, response->remote_address + run->offset,
			   mrc_run_bytes(packet), IB_ACCESS_REMOTE_READ)) {
		/* It is now too short for its burst. Its followers are resent singly. */
		mrc_response_make_void(packet);
		packet->followers = 0;
		run->joins = false;
		run->leads = false;
	}

	do {
		struct mrc_sink sink;

		room = mrc_transmit_reserve(skbs, &qp->flow, run);
		sink = mrc_sink_of(room, packet->payload_length);
		if (room.payload && packet->payload_length &&
		    !mrc_copies_add(later, span, &sink, room.count * packet->payload_length))
			copies->failed = true;
		span.offset += room.count * packet->payload_length;
	} while (mrc_transmission_advance(run, room.count));
}

/* The transport has matched @response with the oldest unanswered request, lengths included. */
enum mrc_qp_cause mrc_responses_store(struct mrc_qp *qp, const struct mrc_packet *response,
				      struct mrc_payload payload)
{
	const struct mrc_request *request =
		mrc_sq_request_of(&qp->sq, qp->requester.oldest_unanswered);
	struct mrc_sge_range range = { request->sge, 0, MRC_ATOMIC_SIZE };

	if (response->opcode == MRC_OP_ATOMIC_RESPONSE) {
		payload = (struct mrc_payload){ .bytes = (const u8 *)&response->write.address };
	} else {
		range.offset = response->write.address;
		range.length = mrc_run_bytes(response);
	}
	return mrc_sges_scatter(range, qp->ib.pd, payload) ? MRC_QP_CAUSE_NONE :
							     MRC_QP_CAUSE_LOCAL_PROTECTION;
}
