// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ends.h"

#include <endian.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define TRANSFER_SIZE 10001
/* Every longer test crosses the wrap. */
#define FIRST_PSN 0xfffff0

struct end sender, receiver;

void (*while_waiting)(void) = ktap_nap;

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

struct ibv_device *find_device(const char *name)
{
	static struct ibv_device **devices;

	if (!devices)
		devices = ibv_get_device_list(NULL);
	for (struct ibv_device **device = devices; device && *device; device++)
		if (!strcmp(ibv_get_device_name(*device), name))
			return *device;
	FAIL("there is no device %s", name);
}

struct ibv_context *open_device(const char *name)
{
	struct ibv_context *verbs = ibv_open_device(find_device(name));

	ASSERT(verbs);
	return verbs;
}

static bool find_ipv4_gid(struct end *end)
{
	uint8_t *index = &end->attr.ah_attr.grh.sgid_index;

	for (*index = 0; !ibv_query_gid(end->verbs, 1, *index, &end->gid); ++*index)
		if (IN6_IS_ADDR_V4MAPPED(end->gid.raw))
			return true;
	return false;
}

void register_buffer(struct end *end, size_t size, int access)
{
	end->buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT(end->buffer != MAP_FAILED);
	end->mr = ibv_reg_mr(end->pd, end->buffer, size, access);
	ASSERT(end->mr);
}

void fill(uint8_t *data, size_t size)
{
	static uint64_t state = 1;

	for (size_t i = 0; i < size; i += sizeof(state)) {
		uint64_t word;

		state = state * 6364136223846793005ULL + 1442695040888963407ULL;
		word = (state ^ state >> 32) | 0x0101010101010101ULL;
		if (size - i >= sizeof(word))
			memcpy(data + i, &word, sizeof(word));
		else
			memcpy(data + i, &word, size - i);
	}
}

bool is_zero(const uint8_t *data, size_t size)
{
	return !data[0] && !memcmp(data, data + 1, size - 1);
}

void use_cq(struct end *end, int size, struct mrc_comp_channel *channel)
{
	end->cq = mrc_create_cq(end->context, size, end, channel, 0);
	ASSERT(end->cq);
	end->init.send_cq = end->cq;
	end->init.recv_cq = end->cq;
}

void open_end(struct end *end, const char *device)
{
	int supported;

	*end = (struct end){
		.verbs = open_device(device),
		.init.cap = { USUAL_DEPTH, USUAL_DEPTH, 1, 1, 0 },
		.attr = { .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
			  .path_mtu = IBV_MTU_4096,
			  .sq_psn = FIRST_PSN,
			  .ah_attr = { .is_global = 1, .port_num = 1, .grh.hop_limit = 64 } },
	};
	ASSERT_EQ(mrc_query_device(end->verbs, &end->limits, &supported), 0);
	ASSERT(supported);
	end->context = mrc_create_context(end->verbs, NULL);
	ASSERT(end->context);
	end->pd = ibv_alloc_pd(end->verbs);
	ASSERT(end->pd);
	end->init.pd = end->pd;
	AWAIT(find_ipv4_gid(end));
	register_buffer(end, BUFFER_SIZE, USUAL_ACCESS);
	use_cq(end, USUAL_CQ_SIZE, NULL);
}

void open_ends_on(const char *prefix)
{
	char name[IBV_SYSFS_NAME_MAX];

	snprintf(name, sizeof(name), "%s1", prefix);
	open_end(&sender, name);
	snprintf(name, sizeof(name), "%s2", prefix);
	open_end(&receiver, name);
	fill(sender.buffer, BUFFER_SIZE);
}

void open_ends(void)
{
	open_ends_on("mrc");
}

void create_qp(struct end *end)
{
	end->qp = mrc_create_qp(end->context, &end->init);
	ASSERT(end->qp);
	ASSERT_EQ(mrc_get_qpn(end->qp, &end->qpn), 0);
}

void aim(struct end *end, const struct end *peer)
{
	end->attr.ah_attr.grh.dgid = peer->gid;
	end->attr.dest_qp_num = peer->qpn;
	end->attr.rq_psn = peer->attr.sq_psn;
}

int try_advance(struct end *end, enum ibv_qp_state state)
{
	static const int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN,
	};

	end->attr.qp_state = state;
	return mrc_modify_qp(end->qp, &end->attr,
			     IBV_QP_STATE | masks[state] | end->extra_mask[state], &end->mrc,
			     end->mrc_mask[state]);
}

void advance(struct end *end, enum ibv_qp_state state)
{
	ASSERT_EQ(try_advance(end, state), 0);
}

void connect_end(struct end *end, const struct end *peer)
{
	aim(end, peer);
	advance(end, IBV_QPS_INIT);
	advance(end, IBV_QPS_RTR);
	advance(end, IBV_QPS_RTS);
}

void connect_pair(struct end *one, struct end *other)
{
	if (!one->qp)
		create_qp(one);
	if (!other->qp)
		create_qp(other);
	connect_end(one, other);
	connect_end(other, one);
}

void connect_ends(void)
{
	connect_pair(&sender, &receiver);
}

int set_state(struct end *end, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	return mrc_modify_qp(end->qp, &attr, IBV_QP_STATE, NULL, 0);
}

enum ibv_qp_state state_of(struct end *end)
{
	struct ibv_qp_attr attr;

	ASSERT_EQ(mrc_query_qp(end->qp, &attr, IBV_QP_STATE, NULL, 0, NULL), 0);
	return attr.qp_state;
}

void init_write(struct request *request, const struct end *from, const struct end *to,
		size_t offset, uint32_t length)
{
	*request = (struct request){
		.sge = { (uintptr_t)from->buffer + offset, length, from->mr->lkey },
		.wr = { .wr_id = offset,
			.sg_list = &request->sge,
			.num_sge = length > 0,
			.opcode = IBV_WR_RDMA_WRITE,
			.send_flags = IBV_SEND_SIGNALED,
			.wr.rdma = { (uintptr_t)to->buffer + offset, to->mr->rkey } },
	};
}

void add_immediate(struct request *request, uint32_t immediate)
{
	request->wr.opcode = IBV_WR_RDMA_WRITE_WITH_IMM;
	request->wr.imm_data = htobe32(immediate);
}

void post(struct end *end, struct request *request)
{
	struct ibv_send_wr *bad;

	ASSERT_EQ(mrc_post_send(end->qp, &request->wr, &bad), 0);
}

void post_write(size_t offset, uint32_t length)
{
	struct request request;

	init_write(&request, &sender, &receiver, offset, length);
	post(&sender, &request);
}

void post_immediate(size_t offset, uint32_t length, uint32_t immediate)
{
	struct request request;

	init_write(&request, &sender, &receiver, offset, length);
	add_immediate(&request, immediate);
	post(&sender, &request);
}

void expect_refusal(struct request *request, int error)
{
	struct ibv_send_wr *bad = NULL;

	ASSERT_ERRNO(mrc_post_send(sender.qp, &request->wr, &bad), error);
	ASSERT(bad == &request->wr);
}

void post_receives(struct end *end, unsigned int count)
{
	for (struct ibv_recv_wr wr = {}, *bad; wr.wr_id < count; wr.wr_id++)
		ASSERT_EQ(mrc_post_recv(end->qp, &wr, &bad), 0);
}

struct ibv_wc expect_completion(struct end *end, enum ibv_wc_status status)
{
	struct ibv_wc wc;
	int count;

	AWAIT((count = mrc_poll_cq(end->cq, 1, &wc)));
	ASSERT_EQ(count, 1);
	ASSERT_STRING(ibv_wc_status_str(wc.status), ibv_wc_status_str(status));
	return wc;
}

void expect_successes(struct end *end, unsigned int count)
{
	while (count--)
		expect_completion(end, IBV_WC_SUCCESS);
}

struct ibv_wc expect_immediate(struct end *end, uint32_t immediate)
{
	struct ibv_wc wc = expect_completion(end, IBV_WC_SUCCESS);

	ASSERT_EQ(wc.opcode, IBV_WC_RECV_RDMA_WITH_IMM);
	ASSERT(wc.wc_flags & IBV_WC_WITH_IMM);
	ASSERT_EQ(be32toh(wc.imm_data), immediate);
	return wc;
}

void expect_no_completion(struct end *end)
{
	struct ibv_wc wc;

	ASSERT_EQ(mrc_poll_cq(end->cq, 1, &wc), 0);
}

void expect_placed(size_t offset, size_t length)
{
	ASSERT_BYTES(receiver.buffer + offset, sender.buffer + offset, length);
}

void expect_qp_event(struct end *end, enum ibv_event_type type)
{
	struct mrc_async_event event;

	ASSERT_EQ(mrc_get_async_event(end->context, &event), 0);
	ASSERT_STRING(ibv_event_type_str(event.event_type), ibv_event_type_str(type));
	ASSERT(event.element.qp == end->qp);
	mrc_ack_async_event(&event);
}

void transfer(struct end *from, struct end *to)
{
	struct request request;

	fill(from->buffer, TRANSFER_SIZE);
	post_receives(to, 1);
	init_write(&request, from, to, 0, TRANSFER_SIZE);
	add_immediate(&request, 0x01020304);
	post(from, &request);
	ASSERT_EQ(expect_immediate(to, 0x01020304).byte_len, TRANSFER_SIZE);
	ASSERT_BYTES(to->buffer, from->buffer, TRANSFER_SIZE);
	expect_successes(from, 1);
}
