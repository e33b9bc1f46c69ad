// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A controller's batch of endpoint requests. On the wire each gets an id of our
 * own, taken in turn, so that callers cannot clash and a late response is not
 * taken for the answer to a later call.
 */
#include <rdma/ib_cache.h>

#include "endpoint.h"
#include "netlink.h"

struct batch;

struct request {
	struct batch *batch;
	struct mrc_peer peer;
	struct mrc_wire_ev ev;
	enum mrc_format_mode mode;
	u32 port_status;
	u32 wire_id;
	u16 id;
	u64 sent_at;

	/* Filled in by its response. */
	struct list_head node;
	u32 rtt;
	u8 response_port;
	bool service_time_removed;
};

/* While requests are in flight, the lock of their xarray protects this. */
struct batch {
	u8 op;
	u8 dscp;
	unsigned int count;
	unsigned int unanswered;
	struct list_head answered;
	struct completion done;
	struct request requests[] __counted_by(count);
};

static const struct nla_policy request_policy[] = {
	[MRC_A_REQUEST_ID] = { .type = NLA_U16 },
	[MRC_A_REQUEST_SOURCE] = NLA_POLICY_RANGE(NLA_BINARY, 16, 16),
	[MRC_A_REQUEST_DESTINATION] = NLA_POLICY_RANGE(NLA_BINARY, 16, 16),
	[MRC_A_REQUEST_FORMAT_MODE] =
		NLA_POLICY_RANGE(NLA_U32, MRC_FORMAT_MODE_UDP, MRC_FORMAT_MODE_SRV6),
	[MRC_A_REQUEST_WIRE_VALUE] = NLA_POLICY_MAX(NLA_BINARY, MRC_EV_SIZE),
	[MRC_A_REQUEST_PORT] = { .type = NLA_U8 },
	[MRC_A_REQUEST_PORT_STATUS] = { .type = NLA_U32 },
};

static int resolve(struct mrc_device *device, struct request *request, struct nlattr **attrs,
		   struct genl_info *info)
{
	struct rdma_ah_attr address = {};
	const struct ib_gid_attr *gid;
	union ib_gid source;
	int err;

	nla_memcpy(&source, attrs[MRC_A_REQUEST_SOURCE], sizeof(source));
	gid = rdma_find_gid(&device->ib, &source, IB_GID_TYPE_ROCE_UDP_ENCAP, NULL);
	if (IS_ERR(gid))
		return mrc_refuse(info, attrs[MRC_A_REQUEST_SOURCE], EINVAL,
				  "the source is not a GID of this device");

	address.port_num = gid->port_num;
	address.grh.sgid_attr = gid;
	nla_memcpy(&address.grh.dgid, attrs[MRC_A_REQUEST_DESTINATION], sizeof(address.grh.dgid));
	err = mrc_peer_resolve(&request->peer, device, &address);
	rdma_put_gid_attr(gid);
	if (err)
		return mrc_refuse(info, attrs[MRC_A_REQUEST_DESTINATION], EINVAL,
				  "the destination must be unicast, and of the source's family");
	if (request->mode == MRC_FORMAT_MODE_SRV6 && !request->peer.ipv6)
		return mrc_refuse(info, attrs[MRC_A_REQUEST_FORMAT_MODE], EINVAL,
				  "SRv6 needs IPv6 addresses");

	request->peer.has_dscp = true;
	request->peer.dscp = request->batch->dscp;
	return 0;
}

static int read_request(struct mrc_device *device, struct request *request,
			const struct nlattr *nest, struct genl_info *info)
{
	struct nlattr *attrs[ARRAY_SIZE(request_policy)];
	int err;

	err = nla_parse_nested(attrs, ARRAY_SIZE(attrs) - 1, nest, request_policy, info->extack);
	if (err)
		return err;
	if (mrc_lacks_nested(info, nest, attrs, MRC_A_REQUEST_ID) ||
	    mrc_lacks_nested(info, nest, attrs, MRC_A_REQUEST_SOURCE) ||
	    mrc_lacks_nested(info, nest, attrs, MRC_A_REQUEST_DESTINATION) ||
	    mrc_lacks_nested(info, nest, attrs, MRC_A_REQUEST_FORMAT_MODE) ||
	    mrc_lacks_nested(info, nest, attrs, MRC_A_REQUEST_WIRE_VALUE) ||
	    mrc_lacks_nested(info, nest, attrs, MRC_A_REQUEST_PORT) ||
	    mrc_netlink_check_port(device, info, attrs[MRC_A_REQUEST_PORT]))
		return -EINVAL;

	if (request->batch->op == MRC_ENDPOINT_PORT_STATUS) {
		if (mrc_lacks_nested(info, nest, attrs, MRC_A_REQUEST_PORT_STATUS))
			return -EINVAL;
		request->port_status = nla_get_u32(attrs[MRC_A_REQUEST_PORT_STATUS]);
	}
	request->id = nla_get_u16(attrs[MRC_A_REQUEST_ID]);
	request->mode = nla_get_u32(attrs[MRC_A_REQUEST_FORMAT_MODE]);
	request->ev.port = nla_get_u8(attrs[MRC_A_REQUEST_PORT]);
	nla_memcpy(&request->ev.value, attrs[MRC_A_REQUEST_WIRE_VALUE], sizeof(request->ev.value));
	return resolve(device, request, attrs, info);
}

static int read_batch(struct mrc_device *device, struct batch *batch, struct genl_info *info)
{
	unsigned long *ids __free(bitmap) = bitmap_zalloc(U16_MAX + 1, GFP_KERNEL);
	const struct nlattr *dscp = info->attrs[MRC_A_ENDPOINT_DSCP];
	struct request *request = batch->requests;
	const struct nlattr *attr = NULL;

	if (!ids)
		return -ENOMEM;

	batch->op = nla_get_u32(info->attrs[MRC_A_ENDPOINT_TYPE]) == MRC_ENDPOINT_TYPE_EV_PROBE ?
		    MRC_ENDPOINT_EV_PROBE : MRC_ENDPOINT_PORT_STATUS;
	batch->dscp = dscp ? nla_get_u8(dscp) : 0;
	if (batch->op == MRC_ENDPOINT_EV_PROBE &&
	    mrc_device_trim_reason(device, batch->dscp << MRC_DSCP_SHIFT))
		return mrc_refuse(info, dscp, EINVAL, "only trimmed packets may have their DSCP");

	while ((attr = mrc_next_attr(info, MRC_A_ENDPOINT_REQUEST, attr))) {
		int err;

		request->batch = batch;
		err = read_request(device, request, attr, info);
		if (err)
			return err;
		if (__test_and_set_bit(request++->id, ids))
			return mrc_refuse(info, attr, EINVAL, "two requests have the same id");
	}
	return 0;
}

static int send_request(struct mrc_device *device, struct request *request)
{
	struct mrc_control *control = &device->control;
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
	mrc_endpoint_transmit(device, &request->peer, request->mode, &request->ev, &packet);
	cond_resched();
	return 0;
}

/* Returns whether a request was waiting for this response. Bottom halves must be off. */
bool mrc_endpoint_batch_answered(const struct mrc_incoming *in)
{
	struct xarray *requests = &in->port->device->control.requests;
	u64 service = (u64)in->packet.stamp.value << MRC_STAMP_SHIFT;
	struct request *request;
	bool awaited;

	xa_lock(requests);
	request = xa_load(requests, (u16)in->packet.psn);
	awaited = request && !request->response_port &&
		  request->batch->op == in->packet.endpoint.op &&
		  mrc_peer_sent(&request->peer, &in->envelope, in->skb);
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

static int run_batch(struct mrc_device *device, struct batch *batch, u32 timeout_ns)
{
	unsigned int sent;
	int err = 0;

	for (sent = 0; sent < batch->count; sent++) {
		err = send_request(device, &batch->requests[sent]);
		if (err)
			break;
	}
	/* Jiffies are coarse, so the wait is rounded up: it is never cut short. */
	if (!err && wait_for_completion_killable_timeout(&batch->done,
							 nsecs_to_jiffies(timeout_ns) + 2) < 0)
		err = -EINTR;

	/* After this no response can reach the batch. */
	while (sent--)
		xa_erase_bh(&device->control.requests, batch->requests[sent].wire_id);
	return err;
}

static int fill_responses(struct sk_buff *skb, struct mrc_device *device, const void *object)
{
	const struct batch *batch = object;
	const struct request *request;

	list_for_each_entry(request, &batch->answered, node) {
		struct nlattr *nest = nla_nest_start(skb, MRC_A_ENDPOINT_RESPONSE);

		if (!nest || nla_put_u16(skb, MRC_A_RESPONSE_ID, request->id) ||
		    nla_put_u8(skb, MRC_A_RESPONSE_PORT, request->response_port) ||
		    nla_put_u32(skb, MRC_A_RESPONSE_RTT, request->rtt) ||
		    (request->service_time_removed &&
		     nla_put_flag(skb, MRC_A_RESPONSE_SERVICE_TIME_REMOVED)))
			return -EMSGSIZE;
		nla_nest_end(skb, nest);
	}
	return 0;
}

static int send_batch(struct mrc_device *device, struct genl_info *info)
{
	const size_t response_size = 2 * nla_total_size(0) + 3 * nla_total_size(sizeof(u32));
	struct batch *batch __free(kvfree) = NULL;
	int count, err;

	if (mrc_lacks(info, MRC_A_ENDPOINT_TYPE) || mrc_lacks(info, MRC_A_ENDPOINT_TIMEOUT) ||
	    mrc_lacks(info, MRC_A_ENDPOINT_REQUEST))
		return -EINVAL;
	count = mrc_netlink_count_batch(info, MRC_A_ENDPOINT_REQUEST);
	if (count < 0)
		return count;

	batch = kvzalloc(struct_size(batch, requests, count), GFP_KERNEL);
	if (!batch)
		return -ENOMEM;
	batch->count = count;
	batch->unanswered = count;
	INIT_LIST_HEAD(&batch->answered);
	init_completion(&batch->done);

	err = read_batch(device, batch, info);
	if (err)
		return err;
	err = mrc_endpoint_rate_allows(&device->control.requests_spent, count) ?
	      run_batch(device, batch, nla_get_u32(info->attrs[MRC_A_ENDPOINT_TIMEOUT])) : -EAGAIN;
	if (err == -EAGAIN)
		return mrc_refuse(info, NULL, EAGAIN, "too many endpoint requests; try again soon");
	return err ?: mrc_netlink_reply(info, device, fill_responses, batch,
					(count - batch->unanswered) * response_size);
}

static const struct nla_policy send_policy[] = {
	[MRC_A_ENDPOINT_DEV] = { .type = NLA_U32 },
	[MRC_A_ENDPOINT_TYPE] = NLA_POLICY_MAX(NLA_U32, MRC_ENDPOINT_TYPE_PORT_STATUS),
	[MRC_A_ENDPOINT_DSCP] = NLA_POLICY_MAX(NLA_U8, MRC_MAX_DSCP),
	[MRC_A_ENDPOINT_TIMEOUT] = { .type = NLA_U32 },
	[MRC_A_ENDPOINT_REQUEST] = NLA_POLICY_NESTED(request_policy),
};

const struct mrc_command mrc_endpoint_send = {
	.policy = send_policy,
	.maxattr = ARRAY_SIZE(send_policy) - 1,
	.doit = send_batch,
	.privileged = true,
	.unlocked = true,
};
