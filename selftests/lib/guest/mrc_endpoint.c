// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mrc_endpoint.h"

#include <endian.h>

#define TRANSFER_SIZE 10001
/* Every longer test crosses the wrap. */
#define FIRST_PSN 0xfffff0

static uint32_t get_qpn(const struct endpoint *endpoint)
{
	return endpoint->mrc.qpn;
}

static enum ibv_qp_state query_state(const struct endpoint *endpoint)
{
	struct ibv_qp_attr attr;

	ASSERT_EQ(mrc_query_qp(endpoint->mrc.qp, &attr, IBV_QP_STATE, NULL, 0, NULL), 0);
	return attr.qp_state;
}

static int post_send(struct endpoint *endpoint, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	return mrc_post_send(endpoint->mrc.qp, wr, bad);
}

static int post_recv(struct endpoint *endpoint, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	return mrc_post_recv(endpoint->mrc.qp, wr, bad);
}

static int poll_cq(struct endpoint *endpoint, struct ibv_wc *wc)
{
	return mrc_poll_cq(endpoint->mrc.cq, 1, wc);
}

static const struct qp_ops ops_of_mrc = {
	.qpn = get_qpn,
	.state = query_state,
	.post_send = post_send,
	.post_recv = post_recv,
	.poll_send = poll_cq,
	.poll_recv = poll_cq,
};

void use_cq(struct endpoint *endpoint, int size, struct mrc_comp_channel *channel)
{
	endpoint->mrc.cq = mrc_create_cq(endpoint->mrc.context, size, endpoint, channel, 0);
	ASSERT(endpoint->mrc.cq);
	endpoint->mrc.init.send_cq = endpoint->mrc.cq;
	endpoint->mrc.init.recv_cq = endpoint->mrc.cq;
}

void open_mrc_endpoint(struct endpoint *endpoint, const struct host *host)
{
	struct ibv_context *context = open_device_named(host->device);
	int supported;

	endpoint_init(endpoint, host, context);
	endpoint->ops = &ops_of_mrc;
	new_source(endpoint, BUFFER_SIZE, 0);
	new_target(endpoint, BUFFER_SIZE, WRITABLE);
	ASSERT_EQ(mrc_query_device(context, &endpoint->mrc.limits, &supported), 0);
	ASSERT(supported);
	endpoint->mrc.context = mrc_create_context(context, NULL);
	ASSERT(endpoint->mrc.context);
	endpoint->mrc.init.pd = endpoint->pd;
	endpoint->mrc.init.cap = (struct ibv_qp_cap){ USUAL_DEPTH, USUAL_DEPTH, 1, 1, 0 };
	use_cq(endpoint, USUAL_CQ_SIZE, NULL);
	/* None of RC's timers or limits: an MRC program need not set them. */
	endpoint->mrc.verbs_attr = (struct ibv_qp_attr){
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = setup.mtu,
		.sq_psn = FIRST_PSN,
		.ah_attr = source_address(endpoint),
	};
}

void open_mrc_pair_on(const struct host *sender_host, const struct host *receiver_host)
{
	open_mrc_endpoint(&sender, sender_host);
	open_mrc_endpoint(&receiver, receiver_host);
	sender.peer = &receiver;
	receiver.peer = &sender;
}

void open_mrc_pair(void)
{
	open_mrc_pair_on(&h1, &h2);
}

void create_qp(struct endpoint *endpoint)
{
	endpoint->mrc.qp = mrc_create_qp(endpoint->mrc.context, &endpoint->mrc.init);
	ASSERT(endpoint->mrc.qp);
	ASSERT_EQ(mrc_get_qpn(endpoint->mrc.qp, &endpoint->mrc.qpn), 0);
}

void aim(struct endpoint *endpoint, struct endpoint *peer)
{
	struct ibv_qp_attr *attr = &endpoint->mrc.verbs_attr;

	endpoint->peer = peer;
	attr->ah_attr.grh.dgid = host_gid(peer->host);
	attr->dest_qp_num = peer->mrc.qpn;
	attr->rq_psn = peer->mrc.verbs_attr.sq_psn;
}

int try_step(struct endpoint *endpoint, enum ibv_qp_state state)
{
	static const int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN,
	};

	endpoint->mrc.verbs_attr.qp_state = state;
	return mrc_modify_qp(endpoint->mrc.qp, &endpoint->mrc.verbs_attr,
			     IBV_QP_STATE | masks[state] | endpoint->mrc.verbs_mask[state],
			     &endpoint->mrc.attr, endpoint->mrc.mask[state]);
}

void step(struct endpoint *endpoint, enum ibv_qp_state state)
{
	ASSERT_EQ(try_step(endpoint, state), 0);
}

int set_state(struct endpoint *endpoint, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	return mrc_modify_qp(endpoint->mrc.qp, &attr, IBV_QP_STATE, NULL, 0);
}

void connect_to(struct endpoint *endpoint, struct endpoint *peer)
{
	aim(endpoint, peer);
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		step(endpoint, state);
}

void connect_mrc_endpoints(struct endpoint *one, struct endpoint *other)
{
	if (!one->mrc.qp)
		create_qp(one);
	if (!other->mrc.qp)
		create_qp(other);
	connect_to(one, other);
	connect_to(other, one);
}

void connect_mrc_pair(void)
{
	connect_mrc_endpoints(&sender, &receiver);
}

void post_immediate(size_t offset, uint32_t length, uint32_t immediate)
{
	struct request request;

	make_write(&request, &sender, offset, offset, length);
	request.wr.num_sge = length > 0;
	set_immediate(&request, immediate);
	post(&sender, &request);
}

void expect_refusal(struct request *request, int error)
{
	struct ibv_send_wr *bad = NULL;

	ASSERT_ERRNO(mrc_post_send(sender.mrc.qp, &request->wr, &bad), error);
	ASSERT(bad == &request->wr);
}

struct ibv_wc expect_completion(struct endpoint *endpoint, enum ibv_wc_status status)
{
	struct ibv_wc wc = wait_for_completion(endpoint, poll_cq);

	ASSERT_STRING(ibv_wc_status_str(wc.status), ibv_wc_status_str(status));
	return wc;
}

void expect_successes(struct endpoint *endpoint, unsigned int count)
{
	while (count--)
		expect_completion(endpoint, IBV_WC_SUCCESS);
}

struct ibv_wc expect_immediate(struct endpoint *endpoint, uint32_t immediate)
{
	struct ibv_wc wc = expect_completion(endpoint, IBV_WC_SUCCESS);

	ASSERT_EQ(wc.opcode, IBV_WC_RECV_RDMA_WITH_IMM);
	ASSERT(wc.wc_flags & IBV_WC_WITH_IMM);
	ASSERT_EQ(be32toh(wc.imm_data), immediate);
	return wc;
}

void expect_placed(size_t offset, size_t length)
{
	ASSERT_BYTES(receiver.target + offset, sender.source + offset, length);
}

void expect_qp_event(struct endpoint *endpoint, enum ibv_event_type type)
{
	struct mrc_async_event event;

	ASSERT_EQ(mrc_get_async_event(endpoint->mrc.context, &event), 0);
	ASSERT_STRING(ibv_event_type_str(event.event_type), ibv_event_type_str(type));
	ASSERT(event.element.qp == endpoint->mrc.qp);
	mrc_ack_async_event(&event);
}

void transfer(struct endpoint *from)
{
	struct endpoint *to = from->peer;
	struct request request;

	/* After a fork(), these two stores would copy any page that is not pinned. */
	fill_source(from, TRANSFER_SIZE);
	memset(to->target, UNTOUCHED, TRANSFER_SIZE);
	post_receives(to, 0, 1);
	make_write(&request, from, 0, 0, TRANSFER_SIZE);
	set_immediate(&request, 0x01020304);
	post(from, &request);
	ASSERT_EQ(expect_immediate(to, 0x01020304).byte_len, TRANSFER_SIZE);
	ASSERT_BYTES(to->target, from->source, TRANSFER_SIZE);
	expect_successes(from, 1);
}
