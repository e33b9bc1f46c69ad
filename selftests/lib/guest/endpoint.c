// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "endpoint.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/mman.h>

struct setup setup = {
	.size = 64 * KIB,
	.cap = { .max_send_wr = 64, .max_recv_wr = 64, .max_send_sge = 1, .max_recv_sge = 1 },
	.access = WRITABLE,
	.mtu = IBV_MTU_4096,
	.psn = 0x123456,
	.timeout = 20,
	.retries = 7,
};

struct endpoint sender, receiver;

void *map_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	ASSERT(memory != MAP_FAILED);
	return memory;
}

/* The same on every run, and never the same twice in one. */
void fill_random(void *buffer, size_t size)
{
	static uint64_t state = 1;

	for (size_t done = 0; done < size; done += sizeof(state)) {
		state ^= state << 13;
		state ^= state >> 7;
		state ^= state << 17;
		if (size - done >= sizeof(state))
			memcpy((uint8_t *)buffer + done, &state, sizeof(state));
		else
			memcpy((uint8_t *)buffer + done, &state, size - done);
	}
}

struct ibv_mr *register_memory(struct ibv_pd *pd, void *start, size_t size, unsigned int access)
{
	struct ibv_mr *mr = ibv_reg_mr_iova2(pd, start, size, (uintptr_t)start, access);

	ASSERT(mr);
	return mr;
}

struct ibv_mr *register_in_new_pd(struct endpoint *endpoint, void *start)
{
	struct ibv_pd *pd = ibv_alloc_pd(endpoint->context);

	ASSERT(pd);
	return register_memory(pd, start, endpoint->size, WRITABLE);
}

struct ibv_context *open_device(const struct host *host)
{
	struct ibv_context *context = NULL;
	struct ibv_device **devices;

	lab_prepare();
	devices = ibv_get_device_list(NULL);
	ASSERT(devices);
	for (size_t i = 0; devices[i]; i++)
		if (strcmp(ibv_get_device_name(devices[i]), host->device) == 0)
			context = ibv_open_device(devices[i]);
	ibv_free_device_list(devices);
	if (!context)
		FAIL("cannot open %s", host->device);
	/* libibverbs probes with calls that fail; that would mislead in a report. */
	errno = 0;
	return context;
}

union ibv_gid host_gid(const struct host *host)
{
	union ibv_gid gid = { .raw = { [10] = 0xff, [11] = 0xff } };
	const char *ipv6 = setup.addressing == OVER_IPV6 ? host->ipv6 : host->link_local;

	if (setup.addressing == OVER_IPV4)
		ASSERT_EQ(inet_pton(AF_INET, host->ipv4, gid.raw + 12), 1);
	else
		ASSERT_EQ(inet_pton(AF_INET6, ipv6, gid.raw), 1);
	return gid;
}

static int find_own_gid(const struct endpoint *endpoint)
{
	union ibv_gid wanted = host_gid(endpoint->host), gid;

	for (int index = 0; ibv_query_gid(endpoint->context, 1, index, &gid) == 0; index++)
		if (memcmp(gid.raw, wanted.raw, sizeof(gid.raw)) == 0)
			return index;
	return -1;
}

static struct ibv_cq *create_cq(struct endpoint *endpoint, uint32_t queue_depth)
{
	int depth = setup.cq_depth ?: queue_depth ?: 1;
	struct ibv_cq *cq = ibv_create_cq(endpoint->context, depth, endpoint, endpoint->channel, 0);

	ASSERT(cq);
	return cq;
}

static uint8_t *map_guarded(size_t size)
{
	return (uint8_t *)memset(map_memory(size + 2 * GUARD), UNTOUCHED, size + 2 * GUARD) + GUARD;
}

struct ibv_qp_init_attr_ex qp_init_attr(const struct endpoint *endpoint)
{
	return (struct ibv_qp_init_attr_ex){
		.send_cq = endpoint->send_cq,
		.recv_cq = endpoint->recv_cq,
		.cap = setup.cap,
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = setup.signal_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD |
			     (setup.extended ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
		.pd = endpoint->pd,
		.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM,
	};
}

void endpoint_open(struct endpoint *endpoint, const struct host *host)
{
	struct ibv_qp_init_attr_ex attr;

	*endpoint = (struct endpoint){
		.host = host,
		.context = open_device(host),
		.size = setup.size,
		.source = map_memory(setup.size),
		.target = map_guarded(setup.size),
		.model = map_guarded(setup.size),
	};
	fill_random(endpoint->source, setup.size);
	endpoint->pd = ibv_alloc_pd(endpoint->context);
	ASSERT(endpoint->pd);
	endpoint->channel = ibv_create_comp_channel(endpoint->context);
	ASSERT(endpoint->channel);
	endpoint->source_mr = register_memory(endpoint->pd, endpoint->source, setup.size, 0);
	endpoint->target_mr = register_memory(endpoint->pd, endpoint->target, setup.size,
					      setup.access);
	endpoint->send_cq = create_cq(endpoint, setup.cap.max_send_wr);
	endpoint->recv_cq = create_cq(endpoint, setup.cap.max_recv_wr);

	attr = qp_init_attr(endpoint);
	endpoint->qp = ibv_create_qp_ex(endpoint->context, &attr);
	ASSERT(endpoint->qp);
	endpoint->cap = attr.cap;
}

void endpoint_close(struct endpoint *endpoint)
{
	ASSERT_EQ(ibv_destroy_qp(endpoint->qp), 0);
	ASSERT_EQ(ibv_destroy_cq(endpoint->send_cq), 0);
	ASSERT_EQ(ibv_destroy_cq(endpoint->recv_cq), 0);
	ASSERT_EQ(ibv_destroy_comp_channel(endpoint->channel), 0);
	ASSERT_EQ(ibv_dereg_mr(endpoint->source_mr), 0);
	ASSERT_EQ(ibv_dereg_mr(endpoint->target_mr), 0);
	ASSERT_EQ(ibv_dealloc_pd(endpoint->pd), 0);
	ASSERT_EQ(ibv_close_device(endpoint->context), 0);
}

struct ibv_qp_attr connection_attr(const struct endpoint *endpoint, const struct host *peer_host,
				   uint32_t peer_qpn)
{
	int gid_index;

	/* The RDMA core fills the table from a work queue. */
	WAIT_UNTIL((gid_index = find_own_gid(endpoint)) >= 0);
	return (struct ibv_qp_attr){
		.port_num = 1,
		.qp_access_flags = setup.access,
		.ah_attr.is_global = 1,
		.ah_attr.port_num = 1,
		.ah_attr.grh.dgid = host_gid(peer_host),
		.ah_attr.grh.sgid_index = gid_index,
		.ah_attr.grh.hop_limit = 64,
		.path_mtu = setup.mtu,
		.dest_qp_num = peer_qpn,
		.rq_psn = setup.psn,
		.sq_psn = setup.psn,
		.max_dest_rd_atomic = 1,
		.max_rd_atomic = 1,
		.min_rnr_timer = 12,
		.timeout = setup.timeout,
		.retry_cnt = setup.retries,
		.rnr_retry = 7,
	};
}

struct ibv_qp_attr peer_attr(const struct endpoint *endpoint)
{
	return connection_attr(endpoint, endpoint->peer->host, endpoint->peer->qp->qp_num);
}

int try_move(struct endpoint *endpoint, struct ibv_qp_attr attr, enum ibv_qp_state state)
{
	static const int masks[IBV_QPS_UNKNOWN] = {
		[IBV_QPS_INIT] = INIT_MASK,
		[IBV_QPS_RTR] = RTR_MASK,
		[IBV_QPS_RTS] = RTS_MASK,
	};

	attr.qp_state = state;
	return ibv_modify_qp(endpoint->qp, &attr, masks[state] | IBV_QP_STATE);
}

void advance(struct endpoint *endpoint, struct ibv_qp_attr attr, enum ibv_qp_state state)
{
	while (endpoint->qp->state < state)
		ASSERT_EQ(try_move(endpoint, attr, endpoint->qp->state + 1), 0);
}

void force_state(struct endpoint *endpoint, enum ibv_qp_state state)
{
	ASSERT_EQ(try_move(endpoint, (struct ibv_qp_attr){}, state), 0);
}

enum ibv_qp_state qp_state(const struct endpoint *endpoint)
{
	struct ibv_qp_init_attr init_attr;
	struct ibv_qp_attr attr;

	ASSERT_EQ(ibv_query_qp(endpoint->qp, &attr, IBV_QP_STATE, &init_attr), 0);
	return attr.qp_state;
}

void connect_endpoints(struct endpoint *one, struct endpoint *other)
{
	one->peer = other;
	other->peer = one;
	advance(one, peer_attr(one), IBV_QPS_RTS);
	advance(other, peer_attr(other), IBV_QPS_RTS);
}

void open_pair(void)
{
	endpoint_open(&sender, &h1);
	endpoint_open(&receiver, &h2);
	sender.peer = &receiver;
	receiver.peer = &sender;
}

void connect_pair(void)
{
	open_pair();
	connect_endpoints(&sender, &receiver);
}
