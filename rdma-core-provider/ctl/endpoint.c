// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Endpoint operations. */
#include "call.h"
#include "translate.h"
#include "fail.h"

struct batch {
	bool probes;
	uint8_t dscp;
	uint32_t timeout;
	const struct mrc_ctl_ep_req *requests;
	int count;
	struct mrc_ctl_ep_rsp *responses;
	int response_count;
};

static void put_request(struct mrc_nl_request *request, const struct mrc_ctl_ep_req *req,
			bool probe)
{
	size_t nest = mrc_nl_nest_begin(request, MRC_A_ENDPOINT_REQUEST);

	mrc_nl_put_u16(request, MRC_A_REQUEST_ID, req->req_id);
	mrc_nl_put(request, MRC_A_REQUEST_SOURCE, &req->sgid, sizeof(req->sgid));
	mrc_nl_put(request, MRC_A_REQUEST_DESTINATION, &req->dgid, sizeof(req->dgid));
	mrc_nl_put_u32(request, MRC_A_REQUEST_FORMAT_MODE,
		       mrc_to_kernel(&mrc_format_modes, req->ev_fmt_mode));
	mrc_nl_put(request, MRC_A_REQUEST_WIRE_VALUE, req->req_ev.val, sizeof(req->req_ev.val));
	mrc_nl_put_u8(request, MRC_A_REQUEST_PORT, req->req_ev.port);
	if (!probe)
		mrc_nl_put_u32(request, MRC_A_REQUEST_PORT_STATUS,
			       req->op.port_status_update.port_status);
	mrc_nl_nest_end(request, nest);
}

static int read_responses(const struct mrc_nl_attrs *attrs, void *data)
{
	struct mrc_nl_attrs response;
	struct batch *batch = data;

	mrc_nl_for_each(nest, attrs, MRC_A_ENDPOINT_RESPONSE) {
		if (batch->response_count == batch->count)
			return -EIO;
		mrc_nl_parse_nest(nest, &response);
		batch->responses[batch->response_count++] = (struct mrc_ctl_ep_rsp){
			.req_id = mrc_nl_uint(&response, MRC_A_RESPONSE_ID),
			.port = mrc_nl_uint(&response, MRC_A_RESPONSE_PORT),
			.rtt = mrc_nl_uint(&response, MRC_A_RESPONSE_RTT),
			.adj_svc_time = mrc_nl_has(&response, MRC_A_RESPONSE_SERVICE_TIME_REMOVED),
		};
	}
	return 0;
}

static int send_batch(struct mrc_call *call, struct batch *batch)
{
	struct mrc_nl_request request;
	int err;

	if (!batch->count)
		return 0;

	mrc_call_begin(call, &request, MRC_CMD_ENDPOINT_SEND);
	mrc_nl_put_u32(&request, MRC_A_ENDPOINT_TYPE,
		       batch->probes ? MRC_ENDPOINT_TYPE_EV_PROBE : MRC_ENDPOINT_TYPE_PORT_STATUS);
	if (batch->probes)
		mrc_nl_put_u8(&request, MRC_A_ENDPOINT_DSCP, batch->dscp);
	mrc_nl_put_u32(&request, MRC_A_ENDPOINT_TIMEOUT, batch->timeout);
	for (int i = 0; i < batch->count; i++)
		put_request(&request, &batch->requests[i], batch->probes);

	err = mrc_nl_do(&call->nl, &request, read_responses, batch);
	if (!err && batch->response_count < batch->count)
		return -ETIMEDOUT;
	return err;
}

int mrc_ctl_ep_batch_send_wait(struct mrc_context *mrc_ctx, uint8_t req_tc,
			       enum mrc_ctl_ep_op_type op_type, struct mrc_ctl_ep_req *req,
			       int num_req, uint32_t timeout, struct mrc_ctl_ep_rsp *rsp,
			       int *num_rsp)
{
	struct batch batch = {
		.probes = op_type == MRC_CTL_EP_OP_EV_PROBE,
		.dscp = req_tc,
		.timeout = timeout,
		.requests = req,
		.count = num_req,
		.responses = rsp,
	};
	struct mrc_call call;
	int err;

	if (!num_rsp)
		return fail_minus_one(EINVAL);
	*num_rsp = 0;
	if (mrc_check_array(req, num_req) || mrc_check_array(rsp, num_req) ||
	    num_req > MRC_MAX_BATCH)
		return fail_minus_one(EINVAL);
	if (op_type > MRC_CTL_EP_OP_PORT_STATUS_UPDATE)
		return fail_minus_one(ENOTSUP);

	err = mrc_call_enter(&call, mrc_ctx) ?: send_batch(&call, &batch);
	*num_rsp = batch.response_count;
	return mrc_call_leave(&call, err);
}
