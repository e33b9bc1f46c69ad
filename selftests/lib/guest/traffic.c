// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "traffic.h"

#include <arpa/inet.h>
#include <poll.h>
#include <string.h>

void make_write(struct request *request, const struct endpoint *from, uint64_t id, size_t offset,
		uint32_t length)
{
	*request = (struct request){
		.wr.wr_id = id,
		.wr.sg_list = &request->sge,
		.wr.num_sge = 1,
		.wr.opcode = IBV_WR_RDMA_WRITE,
		.wr.send_flags = IBV_SEND_SIGNALED,
		.wr.wr.rdma.remote_addr = (uintptr_t)from->peer->target + offset,
		.wr.wr.rdma.rkey = from->peer->target_mr->rkey,
		.sge = { (uintptr_t)from->source + offset, length, from->source_mr->lkey },
	};
}

void make_send(struct request *request, const struct endpoint *from, uint64_t id, size_t offset,
	       uint32_t length)
{
	make_write(request, from, id, offset, length);
	request->wr.opcode = IBV_WR_SEND;
}

uint32_t immediate_of(uint64_t id)
{
	return htonl(0xc0de0000 + id);
}

void set_immediate(struct request *request, uint32_t immediate)
{
	bool is_send = request->wr.opcode == IBV_WR_SEND;

	request->wr.opcode = is_send ? IBV_WR_SEND_WITH_IMM : IBV_WR_RDMA_WRITE_WITH_IMM;
	request->wr.imm_data = htonl(immediate);
}

void add_immediate(struct request *request)
{
	set_immediate(request, ntohl(immediate_of(request->wr.wr_id)));
}

int try_post(struct endpoint *from, struct request *request)
{
	struct ibv_send_wr *bad = NULL;
	int err = qp_ops(from)->post_send(from, &request->wr, &bad);

	ASSERT(!err || bad == &request->wr);
	return err;
}

void post_doomed(struct endpoint *from, struct request *request)
{
	ASSERT_EQ(try_post(from, request), 0);
}

void chain_requests(struct request *requests, size_t count)
{
	for (size_t i = 1; i < count; i++)
		requests[i - 1].wr.next = &requests[i].wr;
}

static uint8_t *model_of(const struct endpoint *endpoint, uint64_t address, size_t length)
{
	size_t offset = address - (uintptr_t)endpoint->target;

	ASSERT_LE(offset, endpoint->size);
	ASSERT_LE(offset + length, endpoint->size);
	return endpoint->model + offset;
}

static void apply_write(const struct endpoint *to, const struct ibv_send_wr *wr)
{
	uint64_t address = wr->wr.rdma.remote_addr;

	for (int i = 0; i < wr->num_sge; i++) {
		const struct ibv_sge *sge = &wr->sg_list[i];

		memcpy(model_of(to, address, sge->length), (void *)(uintptr_t)sge->addr,
		       sge->length);
		address += sge->length;
	}
}

static void scatter(const struct endpoint *to, const struct ibv_send_wr *wr, const uint8_t *bytes,
		    size_t most)
{
	for (int i = 0; i < wr->num_sge; i++) {
		const struct ibv_sge *sge = &wr->sg_list[i];
		size_t length = sge->length < most ? sge->length : most;

		memcpy(model_of(to, sge->addr, length), bytes, length);
		bytes += length;
		most -= length;
	}
}

/* A Read of the peer's target sees the requests before it, which so far are only in the model. */
static void apply_read(const struct endpoint *from, const struct ibv_send_wr *wr)
{
	const struct endpoint *peer = from->peer;
	uint64_t address = wr->wr.rdma.remote_addr;
	bool of_target = address - (uintptr_t)peer->target < peer->size;

	scatter(from, wr, of_target ? model_of(peer, address, 0) : (uint8_t *)(uintptr_t)address,
		SIZE_MAX);
}

static void apply_atomic(const struct endpoint *from, const struct ibv_send_wr *wr)
{
	uint8_t *bytes = model_of(from->peer, wr->wr.atomic.remote_addr, sizeof(uint64_t));
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	scatter(from, wr, bytes, sizeof(word));
	if (wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		word += wr->wr.atomic.compare_add;
	else if (word == wr->wr.atomic.compare_add)
		word = wr->wr.atomic.swap;
	memcpy(bytes, &word, sizeof(word));
}

void apply_to_models(struct endpoint *from, const struct ibv_send_wr *wr)
{
	switch (wr->opcode) {
	case IBV_WR_RDMA_READ:
		apply_read(from, wr);
		break;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		apply_atomic(from, wr);
		break;
	default:
		apply_write(from->peer, wr);
	}
}

void post(struct endpoint *from, struct request *request)
{
	for (const struct ibv_send_wr *wr = &request->wr; wr; wr = wr->next)
		apply_to_models(from, wr);
	ASSERT_EQ(try_post(from, request), 0);
}

void post_write(struct endpoint *from, uint64_t id, size_t offset, uint32_t length)
{
	struct request request;

	make_write(&request, from, id, offset, length);
	post(from, &request);
}

void post_write_imm(struct endpoint *from, uint64_t id, size_t offset, uint32_t length)
{
	struct request request;

	make_write(&request, from, id, offset, length);
	add_immediate(&request);
	post(from, &request);
}

void post_message(struct endpoint *from, uint64_t id, size_t offset, uint32_t length)
{
	struct request request;

	make_send(&request, from, id, offset, length);
	post(from, &request);
}

struct ibv_sge target_sge(const struct endpoint *endpoint, size_t offset, uint32_t length)
{
	return (struct ibv_sge){ (uintptr_t)endpoint->target + offset, length,
				 endpoint->target_mr->lkey };
}

int try_post_scatter(struct endpoint *endpoint, uint64_t id, struct ibv_sge *list, int count)
{
	struct ibv_recv_wr wr = { .wr_id = id, .sg_list = list, .num_sge = count }, *bad = NULL;
	int err = qp_ops(endpoint)->post_recv(endpoint, &wr, &bad);

	ASSERT(!err || bad == &wr);
	return err;
}

void post_buffer(struct endpoint *endpoint, uint64_t id, size_t offset, uint32_t length)
{
	struct ibv_sge sge = target_sge(endpoint, offset, length);

	ASSERT_EQ(try_post_scatter(endpoint, id, &sge, 1), 0);
}

int try_post_receive(struct endpoint *endpoint, uint64_t id)
{
	return try_post_scatter(endpoint, id, NULL, 0);
}

void post_receives(struct endpoint *endpoint, uint64_t first_id, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		ASSERT_EQ(try_post_receive(endpoint, first_id + i), 0);
}

struct ibv_wc next_completion(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	int polled;

	WAIT_UNTIL((polled = ibv_poll_cq(cq, 1, &wc)));
	ASSERT_EQ(polled, 1);
	return wc;
}

struct ibv_wc wait_for_completion(struct endpoint *endpoint, poll_function *poll_cq)
{
	struct ibv_wc wc;
	int polled;

	WAIT_UNTIL((polled = poll_cq(endpoint, &wc)));
	ASSERT_EQ(polled, 1);
	return wc;
}

void check_outcome(const struct endpoint *endpoint, struct ibv_wc wc, uint64_t id,
		   enum ibv_wc_status status)
{
	if (wc.wr_id != id || wc.status != status)
		FAIL("on %s request %lu ended with \"%s\"; expected %lu with \"%s\"",
		     endpoint->host->name, wc.wr_id, ibv_wc_status_str(wc.status), id,
		     ibv_wc_status_str(status));
	ASSERT_EQ(wc.qp_num, qp_ops(endpoint)->qpn(endpoint));
}

void check_send(const struct endpoint *endpoint, struct ibv_wc wc, uint64_t id,
		enum ibv_wc_status status)
{
	check_outcome(endpoint, wc, id, status);
	if (status == IBV_WC_SUCCESS)
		ASSERT_EQ(wc.opcode, IBV_WC_RDMA_WRITE);
}

void check_receive(const struct endpoint *endpoint, struct ibv_wc wc, uint64_t id, uint32_t length)
{
	check_outcome(endpoint, wc, id, IBV_WC_SUCCESS);
	ASSERT_EQ(wc.opcode, IBV_WC_RECV_RDMA_WITH_IMM);
	ASSERT_EQ(wc.wc_flags, IBV_WC_WITH_IMM);
	ASSERT_EQ(wc.imm_data, immediate_of(id));
	ASSERT_EQ(wc.byte_len, length);
}

void expect_send(struct endpoint *endpoint, uint64_t id, enum ibv_wc_status status)
{
	check_send(endpoint, wait_for_completion(endpoint, qp_ops(endpoint)->poll_send), id,
		   status);
}

void expect_receive(struct endpoint *endpoint, uint64_t id, uint32_t length)
{
	check_receive(endpoint, wait_for_completion(endpoint, qp_ops(endpoint)->poll_recv), id,
		      length);
}

void expect_failed_receive(struct endpoint *endpoint, uint64_t id, enum ibv_wc_status status)
{
	check_outcome(endpoint, wait_for_completion(endpoint, qp_ops(endpoint)->poll_recv), id,
		      status);
}

void expect_flushed_receive(struct endpoint *endpoint, uint64_t id)
{
	expect_failed_receive(endpoint, id, IBV_WC_WR_FLUSH_ERR);
}

void assert_no_completion(struct endpoint *endpoint)
{
	struct ibv_wc wc;

	ASSERT_EQ(qp_ops(endpoint)->poll_send(endpoint, &wc), 0);
	ASSERT_EQ(qp_ops(endpoint)->poll_recv(endpoint, &wc), 0);
}

void expect_sent(struct endpoint *endpoint, uint64_t id)
{
	struct ibv_wc wc = next_completion(endpoint->send_cq);

	check_outcome(endpoint, wc, id, IBV_WC_SUCCESS);
	ASSERT_EQ(wc.opcode, IBV_WC_SEND);
}

void expect_message(struct endpoint *endpoint, uint64_t id, uint32_t length, unsigned int flags)
{
	struct ibv_wc wc = next_completion(endpoint->recv_cq);

	check_outcome(endpoint, wc, id, IBV_WC_SUCCESS);
	ASSERT_EQ(wc.opcode, IBV_WC_RECV);
	ASSERT_EQ(wc.wc_flags, flags);
	ASSERT_EQ(wc.byte_len, length);
	if (flags & IBV_WC_WITH_IMM)
		ASSERT_EQ(wc.imm_data, immediate_of(id));
}

bool is_readable(int fd, int timeout_ms)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };

	return poll(&request, 1, timeout_ms) == 1;
}

static bool is_about_port(enum ibv_event_type type)
{
	return type == IBV_EVENT_GID_CHANGE || type == IBV_EVENT_PORT_ACTIVE ||
	       type == IBV_EVENT_PORT_ERR;
}

struct ibv_async_event expect_event(struct endpoint *endpoint, enum ibv_event_type type)
{
	struct ibv_async_event event;

	do {
		if (!is_readable(endpoint->context->async_fd, PATIENCE_MS))
			FAIL("no event \"%s\"", ibv_event_type_str(type));
		ASSERT_EQ(ibv_get_async_event(endpoint->context, &event), 0);
		ibv_ack_async_event(&event);
	} while (event.event_type != type && is_about_port(event.event_type));
	ASSERT_STRING(ibv_event_type_str(event.event_type), ibv_event_type_str(type));
	return event;
}

void assert_no_event(struct endpoint *endpoint)
{
	struct ibv_async_event event;

	while (is_readable(endpoint->context->async_fd, 0)) {
		ASSERT_EQ(ibv_get_async_event(endpoint->context, &event), 0);
		ibv_ack_async_event(&event);
		if (!is_about_port(event.event_type))
			FAIL("unexpected event \"%s\"", ibv_event_type_str(event.event_type));
	}
}

void expect_qp_failure(struct endpoint *endpoint, enum ibv_event_type type)
{
	ASSERT(expect_event(endpoint, type).element.qp == endpoint->qp);
	ASSERT_EQ(qp_state(endpoint), IBV_QPS_ERR);
}

void assert_target(const struct endpoint *endpoint)
{
	ASSERT_BYTES(endpoint->target - GUARD, endpoint->model - GUARD, GUARD);
	ASSERT_BYTES(endpoint->target, endpoint->model, endpoint->size + GUARD);
}

void assert_can_write(struct endpoint *from)
{
	const uint64_t id = 0xfedcba9876543210;
	const uint32_t length = 10001;

	fill_source(from, length);
	post_write(from, id, 0, length);
	expect_send(from, id, IBV_WC_SUCCESS);
	assert_target(from->peer);
}

void assert_can_send(struct endpoint *from)
{
	const uint64_t id = 0xfedcba9876543210;
	const uint32_t length = 10001;

	fill_source(from, length);
	post_buffer(from->peer, id, 0, length);
	post_message(from, id, 0, length);
	expect_message(from->peer, id, length, 0);
	assert_target(from->peer);
	expect_sent(from, id);
}

void assert_devices_work(void)
{
	connect_pair();
	assert_can_write(&sender);
	assert_can_write(&receiver);
}
