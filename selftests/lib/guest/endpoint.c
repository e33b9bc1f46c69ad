// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "endpoint.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/mman.h>

#define UD_OPS (IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM)
#define RC_OPS \
	(UD_OPS | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | \
	 IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | \
	 IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD | IBV_QP_EX_WITH_SEND_WITH_INV)

struct setup setup = {
	.qp_type = IBV_QPT_RC,
	.size = 64 * KIB,
	.cap = { .max_send_wr = 64, .max_recv_wr = 64, .max_send_sge = 1, .max_recv_sge = 1 },
	.access = WRITABLE,
	.rd_atomic = 1,
	.mtu = IBV_MTU_4096,
	.psn = 0x123456,
	.timeout = 20,
	.retries = 7,
	.rnr_timer = RNR_640_US,
	.rnr_retries = RNR_FOR_EVER,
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
static void fill_with_bits_set(void *buffer, size_t size, uint64_t bits)
{
	static uint64_t state = 1;

	for (size_t done = 0; done < size; done += sizeof(state)) {
		uint64_t word;

		state ^= state << 13;
		state ^= state >> 7;
		state ^= state << 17;
		word = state | bits;
		if (size - done >= sizeof(state))
			memcpy((uint8_t *)buffer + done, &word, sizeof(state));
		else
			memcpy((uint8_t *)buffer + done, &word, size - done);
	}
}

void fill_random(void *buffer, size_t size)
{
	fill_with_bits_set(buffer, size, 0);
}

void fill_source(struct endpoint *endpoint, size_t size)
{
	_Static_assert((UNTOUCHED & 2) == 0, "a source's bytes must differ from UNTOUCHED");
	fill_with_bits_set(endpoint->source, size, 0x0202020202020202);
}

bool is_untouched(const uint8_t *bytes, size_t size)
{
	return bytes[0] == UNTOUCHED && memcmp(bytes, bytes + 1, size - 1) == 0;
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

static struct ibv_device *find_in_list(struct ibv_device **devices, const char *name)
{
	ASSERT(devices);
	for (size_t i = 0; devices[i]; i++)
		if (strcmp(ibv_get_device_name(devices[i]), name) == 0)
			return devices[i];
	FAIL("there is no device %s", name);
}

static struct ibv_context *open_listed(struct ibv_device *device)
{
	struct ibv_context *context = ibv_open_device(device);

	if (!context)
		FAIL("cannot open %s", ibv_get_device_name(device));
	/* libibverbs probes with calls that fail; that would mislead in a report. */
	errno = 0;
	return context;
}

struct ibv_context *open_device(const struct host *host)
{
	struct ibv_context *context;
	struct ibv_device **devices;

	lab_prepare();
	devices = ibv_get_device_list(NULL);
	context = open_listed(find_in_list(devices, host->device));
	ibv_free_device_list(devices);
	return context;
}

struct ibv_device *find_device(const char *name)
{
	static struct ibv_device **devices;

	if (!devices)
		devices = ibv_get_device_list(NULL);
	return find_in_list(devices, name);
}

struct ibv_context *open_device_named(const char *name)
{
	return open_listed(find_device(name));
}

union ibv_gid host_gid_over(const struct host *host, enum addressing addressing)
{
	union ibv_gid gid = { .raw = { [10] = 0xff, [11] = 0xff } };
	const char *ipv6 = addressing == OVER_IPV6 ? host->ipv6 : host->link_local;

	if (addressing == OVER_IPV4)
		ASSERT_EQ(inet_pton(AF_INET, host->ipv4, gid.raw + 12), 1);
	else
		ASSERT_EQ(inet_pton(AF_INET6, ipv6, gid.raw), 1);
	return gid;
}

union ibv_gid host_gid(const struct host *host)
{
	return host_gid_over(host, setup.addressing);
}

static int find_own_gid(const struct endpoint *endpoint)
{
	union ibv_gid wanted = host_gid(endpoint->host), gid;

	for (int index = 0; ibv_query_gid(endpoint->context, 1, index, &gid) == 0; index++)
		if (memcmp(gid.raw, wanted.raw, sizeof(gid.raw)) == 0)
			return index;
	return -1;
}

struct ibv_ah_attr source_address(const struct endpoint *endpoint)
{
	int gid_index;

	/* The RDMA core fills the table from a work queue. */
	WAIT_UNTIL((gid_index = find_own_gid(endpoint)) >= 0);
	return (struct ibv_ah_attr){
		.is_global = 1,
		.port_num = 1,
		.grh.sgid_index = gid_index,
		.grh.hop_limit = 64,
	};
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

void new_source(struct endpoint *endpoint, size_t size, unsigned int access)
{
	endpoint->source = map_memory(size);
	fill_source(endpoint, size);
	endpoint->source_mr = register_memory(endpoint->pd, endpoint->source, size, access);
}

void new_target(struct endpoint *endpoint, size_t size, unsigned int access)
{
	endpoint->size = size;
	endpoint->target = map_guarded(size);
	endpoint->model = map_guarded(size);
	endpoint->target_mr = register_memory(endpoint->pd, endpoint->target, size, access);
}

struct ibv_srq *create_srq(struct ibv_pd *pd)
{
	struct ibv_srq_init_attr init = { .attr = { setup.srq_depth, setup.cap.max_recv_sge } };
	struct ibv_srq *srq = ibv_create_srq(pd, &init);

	ASSERT(srq);
	return srq;
}

struct ibv_qp_init_attr_ex qp_init_attr(const struct endpoint *endpoint)
{
	return (struct ibv_qp_init_attr_ex){
		.send_cq = endpoint->send_cq,
		.recv_cq = endpoint->recv_cq,
		.srq = endpoint->srq,
		.cap = setup.cap,
		.qp_type = setup.qp_type,
		.sq_sig_all = setup.signal_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD |
			     (setup.extended ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
		.pd = endpoint->pd,
		.send_ops_flags = setup.qp_type == IBV_QPT_UD ? UD_OPS : RC_OPS,
	};
}

static uint32_t get_qpn(const struct endpoint *endpoint)
{
	return endpoint->qp->qp_num;
}

static enum ibv_qp_state query_state(const struct endpoint *endpoint)
{
	struct ibv_qp_init_attr init_attr;
	struct ibv_qp_attr attr;

	ASSERT_EQ(ibv_query_qp(endpoint->qp, &attr, IBV_QP_STATE, &init_attr), 0);
	return attr.qp_state;
}

static int post_send(struct endpoint *endpoint, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	return ibv_post_send(endpoint->qp, wr, bad);
}

static int post_recv(struct endpoint *endpoint, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	if (endpoint->srq)
		return ibv_post_srq_recv(endpoint->srq, wr, bad);
	return ibv_post_recv(endpoint->qp, wr, bad);
}

static int poll_send(struct endpoint *endpoint, struct ibv_wc *wc)
{
	return ibv_poll_cq(endpoint->send_cq, 1, wc);
}

static int poll_recv(struct endpoint *endpoint, struct ibv_wc *wc)
{
	return ibv_poll_cq(endpoint->recv_cq, 1, wc);
}

static const struct qp_ops ops_of_verbs = {
	.qpn = get_qpn,
	.state = query_state,
	.post_send = post_send,
	.post_recv = post_recv,
	.poll_send = poll_send,
	.poll_recv = poll_recv,
};

const struct qp_ops *qp_ops(const struct endpoint *endpoint)
{
	return endpoint->ops ?: &ops_of_verbs;
}

void endpoint_init(struct endpoint *endpoint, const struct host *host, struct ibv_context *context)
{
	*endpoint = (struct endpoint){
		.host = host,
		.context = context,
		.pd = ibv_alloc_pd(context),
	};
	ASSERT(endpoint->pd);
}

void replace_qp(struct endpoint *endpoint)
{
	struct ibv_qp_init_attr_ex attr = qp_init_attr(endpoint);

	endpoint->qp = ibv_create_qp_ex(endpoint->context, &attr);
	ASSERT(endpoint->qp);
	endpoint->cap = attr.cap;
}

void endpoint_equip(struct endpoint *endpoint)
{
	endpoint->channel = ibv_create_comp_channel(endpoint->context);
	ASSERT(endpoint->channel);
	new_source(endpoint, setup.size, setup.source_access);
	new_target(endpoint, setup.size, setup.access);
	endpoint->send_cq = create_cq(endpoint, setup.cap.max_send_wr);
	endpoint->recv_cq = create_cq(endpoint, setup.cap.max_recv_wr);
	if (setup.srq_depth)
		endpoint->srq = create_srq(endpoint->pd);
}

void endpoint_open(struct endpoint *endpoint, const struct host *host)
{
	endpoint_init(endpoint, host, open_device(host));
	endpoint_equip(endpoint);
	replace_qp(endpoint);
}

void endpoint_close(struct endpoint *endpoint)
{
	ASSERT_EQ(ibv_destroy_qp(endpoint->qp), 0);
	if (endpoint->srq)
		ASSERT_EQ(ibv_destroy_srq(endpoint->srq), 0);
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
	struct ibv_ah_attr address = source_address(endpoint);

	address.grh.dgid = host_gid(peer_host);
	return (struct ibv_qp_attr){
		.port_num = 1,
		.qp_access_flags = setup.access,
		.ah_attr = address,
		.path_mtu = setup.mtu,
		.dest_qp_num = peer_qpn,
		.rq_psn = setup.psn,
		.sq_psn = setup.psn,
		.qkey = QKEY,
		.max_dest_rd_atomic = setup.rd_atomic,
		.max_rd_atomic = setup.rd_atomic,
		.min_rnr_timer = setup.rnr_timer,
		.timeout = setup.timeout,
		.retry_cnt = setup.retries,
		.rnr_retry = setup.rnr_retries,
	};
}

struct ibv_qp_attr peer_attr(const struct endpoint *endpoint)
{
	return connection_attr(endpoint, endpoint->peer->host, endpoint->peer->qp->qp_num);
}

int try_move(struct endpoint *endpoint, struct ibv_qp_attr attr, enum ibv_qp_state state)
{
	static const int rc_masks[IBV_QPS_UNKNOWN] = {
		[IBV_QPS_INIT] = INIT_MASK,
		[IBV_QPS_RTR] = RTR_MASK,
		[IBV_QPS_RTS] = RTS_MASK,
	};
	static const int ud_masks[IBV_QPS_UNKNOWN] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN,
	};
	const int *masks = endpoint->qp->qp_type == IBV_QPT_UD ? ud_masks : rc_masks;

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
	return qp_ops(endpoint)->state(endpoint);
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
