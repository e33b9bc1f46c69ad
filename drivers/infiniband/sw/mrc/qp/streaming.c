// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Receives for an RC QP that has receive flags, which a program sets through mrcdv.h.
 * A Write's immediate takes no receive. With packing, a receive stays claimed, and takes
 * one Send after another until one does not fit; a completion of its own then releases it.
 *
 * So the receive queue no longer bounds the completions, and the CQ must. Each such message
 * reserves its entry before it is accepted, or else draws an RNR NAK. Checking for room
 * would not do, since other QPs fill the same CQ while a long Send arrives.
 *
 * All of it runs under the QP's lock.
 */
#include "mem/cq.h"
#include "qp.h"

static bool mrc_streaming_packs(const struct mrc_qp *qp)
{
	return qp->attr.settings.recv_flags & MRC_ABI_RECV_PACKED;
}

/*
 * Finds the place for a Send of @length bytes, or returns false if no receive is posted. A
 * receive that is still empty is never passed over: if it is too short or malformed, filling
 * it fails as on any QP. After an RNR NAK this is called again, and finds the same place.
 */
static bool mrc_streaming_find_place(struct mrc_qp *qp, u32 length)
{
	struct mrc_recv_queue *rq = &qp->rq;

	/* Bytes have been placed, so the receive is claimed and well formed. */
	if (rq->offset) {
		u64 start = ALIGN((u64)rq->offset, BIT_ULL(qp->attr.settings.pack_shift));

		/* Offsets have 32 bits, though several SGEs can add up to more. */
		if (start + length <= min_t(u64, mrc_receive_size(&rq->receive), U32_MAX)) {
			rq->offset = start;
			return true;
		}
		rq->offset = 0;
		/* If this overruns the CQ, the next delivery fails the QP. */
		mrc_rq_complete(qp, &(struct ib_wc){
			.opcode = (enum ib_wc_opcode)MRC_ABI_WC_RELEASED,
		}, false);
	}
	return mrc_rq_claim(rq);
}

/* For the first packet of a Send, or the last of a Write with an immediate. */
bool mrc_streaming_claim(struct mrc_qp *qp, const struct mrc_packet *request)
{
	struct mrc_recv_queue *rq = &qp->rq;

	if (mrc_op_is_send(request->opcode)) {
		if (!mrc_streaming_packs(qp))
			return mrc_rq_claim(rq);
		if (!mrc_streaming_find_place(qp, request->write.message_length))
			return false;
	}
	if (!rq->has_cq_entry)
		rq->has_cq_entry = mrc_cq_reserve(to_mrc_cq(qp->ib.recv_cq));
	return rq->has_cq_entry;
}

enum mrc_qp_cause mrc_streaming_deliver(struct mrc_qp *qp, const struct mrc_delivery *delivery)
{
	struct mrc_recv_queue *rq = &qp->rq;
	struct ib_wc wc = {
		.qp = &qp->ib,
		.opcode = (enum ib_wc_opcode)MRC_ABI_WC_IMMEDIATE,
		.byte_len = delivery->message_length,
	};

	if (delivery->is_send && !mrc_streaming_packs(qp))
		return mrc_rq_deliver(qp, delivery);
	/* Only programs have receive flags, and they have no key that can be invalidated. */
	if (delivery->invalidates)
		return MRC_QP_CAUSE_ACCESS;
	if (WARN_ON_ONCE(!rq->has_cq_entry))
		return MRC_QP_CAUSE_NO_RECEIVE;

	if (delivery->is_send) {
		wc.opcode = (enum ib_wc_opcode)MRC_ABI_WC_PACKED;
		wc.wr_id = rq->receive.wr_id;
		wc.src_qp = rq->offset;
		rq->offset += delivery->message_length;
	}
	if (delivery->has_immediate) {
		wc.ex.imm_data = cpu_to_be32(delivery->immediate);
		wc.wc_flags = IB_WC_WITH_IMM;
	}
	rq->has_cq_entry = false;
	if (!mrc_cq_push_reserved(to_mrc_cq(qp->ib.recv_cq), &wc, delivery->solicited))
		return MRC_QP_CAUSE_CQ_OVERRUN;
	return MRC_QP_CAUSE_NONE;
}

/* For any QP that has failed or is being reset. The caller deals with the claimed receive. */
void mrc_streaming_stop(struct mrc_qp *qp)
{
	struct mrc_recv_queue *rq = &qp->rq;

	if (rq->has_cq_entry)
		mrc_cq_unreserve(to_mrc_cq(qp->ib.recv_cq));
	rq->has_cq_entry = false;
	rq->offset = 0;
}
