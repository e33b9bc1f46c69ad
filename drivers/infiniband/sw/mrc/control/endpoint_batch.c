// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * On the wire each request gets an id of our own, taken in turn. So callers cannot
 * clash, and a late response is not taken for the answer to a later request.
 */
#include "endpoint_batch.h"

/* The caller fills in the requests, and frees the batch with kvfree(). */
struct mrc_endpoint_batch *mrc_endpoint_batch_alloc(enum mrc_endpoint_op op, unsigned int count)
{
	struct mrc_endpoint_batch *batch = kvzalloc(struct_size(batch, requests, count),
						    GFP_KERNEL);

	if (!batch)
		return NULL;
	batch->op = op;
	batch->count = count;
	batch->unanswered = count;
	INIT_LIST_HEAD(&batch->answered);
	init_completion(&batch->done);
	return batch;
}

static int mrc_endpoint_request_send(struct mrc_control *control,
				     struct mrc_endpoint_request *request)
{
	struct mrc_packet packet = {
		.opcode = MRC_OP_ENDPOINT_REQUEST,
		.pkey = MRC_DEFAULT_PKEY,
		.dest_qp = MRC_ENDPOINT_QPN,
		.endpoint = { .op = request->batch->op, .port_mask = request->port_status },
	};
	int err;

	request->sent_at = ktime_get_ns();
	err = xa_alloc_cyclic_bh(&control->requests, &request->wire_id, request,
				 XA_LIMIT(MRC_UNAWAITED_REQUEST + 1, U16_MAX),
				 &control->next_request, GFP_KERNEL);
	if (err < 0)
		return err == -EBUSY ? -EAGAIN : err;

	packet.psn = request->wire_id;
	mrc_endpoint_transmit(control->nic, &request->peer, request->mode, &request->ev, &packet,
			      request->batch->padding);
	cond_resched();
	return 0;
}

/* Returns whether a request was waiting for this response. Bottom halves must be off. */
bool mrc_endpoint_batch_answer(struct mrc_control *control, const struct mrc_incoming *in)
{
	struct xarray *requests = &control->requests;
	u64 service = (u64)in->packet.stamp.value << MRC_STAMP_SHIFT;
	struct mrc_endpoint_request *request;
	bool awaited;

	xa_lock(requests);
	request = xa_load(requests, (u16)in->packet.psn);
	awaited = request && !request->response_port &&
		  request->batch->op == in->packet.endpoint.op &&
		  mrc_peer_sent(&request->peer, &in->envelope, &in->ingress);
	if (awaited) {
		u64 elapsed = ktime_get_ns() - request->sent_at;

		request->service_time_removed = service && service < elapsed;
		request->rtt = min_t(u64, elapsed - (request->service_time_removed ? service : 0),
				     U32_MAX);
		request->response_port = in->port->number;
		list_add_tail(&request->node, &request->batch->answered);
		if (!--request->batch->unanswered)
			complete(&request->batch->done);
	}
	xa_unlock(requests);
	return awaited;
}

/* Sends the batch, and waits for its responses or the timeout. -EAGAIN is the rate limit. */
int mrc_endpoint_batch_run(struct mrc_control *control, struct mrc_endpoint_batch *batch,
			   u32 timeout_ns)
{
	unsigned int sent;
	int err = 0;

	if (!mrc_endpoint_rate_allows(&control->requests_spent, batch->count))
		return -EAGAIN;

	for (sent = 0; sent < batch->count; sent++) {
		batch->requests[sent].batch = batch;
		err = mrc_endpoint_request_send(control, &batch->requests[sent]);
		if (err)
			break;
	}
	/* Jiffies are coarse, so the wait is rounded up: it is never cut short. */
	if (!err && wait_for_completion_killable_timeout(&batch->done,
							 nsecs_to_jiffies(timeout_ns) + 2) < 0)
		err = -EINTR;

	/* After this no response can reach the batch. */
	while (sent--)
		xa_erase_bh(&control->requests, batch->requests[sent].wire_id);
	return err;
}
