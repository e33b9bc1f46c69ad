// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rd_atomic.h"

#include <string.h>

#define WORD sizeof(uint64_t)

void allow_rd_atomic(void)
{
	setup.access |= REMOTE_RIGHTS;
	setup.source_access = IBV_ACCESS_REMOTE_READ;
	setup.rd_atomic = 16;
}

void aim_request(struct request *request, uint64_t address, uint32_t rkey)
{
	if (request->wr.opcode == IBV_WR_RDMA_READ || request->wr.opcode == IBV_WR_RDMA_WRITE) {
		request->wr.wr.rdma.remote_addr = address;
		request->wr.wr.rdma.rkey = rkey;
	} else {
		request->wr.wr.atomic.remote_addr = address;
		request->wr.wr.atomic.rkey = rkey;
	}
}

void make_read_back(struct request *request, const struct endpoint *from, uint64_t id,
		    size_t offset, uint32_t length)
{
	make_write(request, from, id, offset, length);
	request->wr.opcode = IBV_WR_RDMA_READ;
	request->sge = target_sge(from, offset, length);
}

void make_read(struct request *request, const struct endpoint *from, uint64_t id, size_t offset,
	       uint32_t length)
{
	make_read_back(request, from, id, offset, length);
	aim_request(request, (uintptr_t)from->peer->source + offset, from->peer->source_mr->rkey);
}

void make_fetch_add(struct request *request, const struct endpoint *from, uint64_t id,
		    size_t offset, uint64_t add)
{
	make_read_back(request, from, id, id * WORD, WORD);
	request->wr.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD;
	request->wr.wr.atomic.compare_add = add;
	aim_request(request, (uintptr_t)from->peer->target + offset, from->peer->target_mr->rkey);
}

void make_compare_swap(struct request *request, const struct endpoint *from, uint64_t id,
		       size_t offset, uint64_t compare, uint64_t swap)
{
	make_fetch_add(request, from, id, offset, compare);
	request->wr.opcode = IBV_WR_ATOMIC_CMP_AND_SWP;
	request->wr.wr.atomic.swap = swap;
}

void make_rd_atomic(struct request *request, const struct endpoint *from, uint64_t id,
		    enum ibv_wr_opcode opcode)
{
	make_compare_swap(request, from, id, 0, UNTOUCHED * 0x0101010101010101ULL, 1);
	request->wr.opcode = opcode;
	aim_request(request, (uintptr_t)from->peer->target, from->peer->target_mr->rkey);
}

void post_read(struct endpoint *from, uint64_t id, size_t offset, uint32_t length)
{
	struct request request;

	make_read(&request, from, id, offset, length);
	post(from, &request);
}

void expect_answer(struct endpoint *endpoint, uint64_t id, enum ibv_wc_opcode opcode,
		   uint32_t length)
{
	struct ibv_wc wc = next_completion(endpoint->send_cq);

	check_outcome(endpoint, wc, id, IBV_WC_SUCCESS);
	ASSERT_EQ(wc.opcode, opcode);
	ASSERT_EQ(wc.byte_len, length);
}

void expect_read(struct endpoint *endpoint, uint64_t id, uint32_t length)
{
	expect_answer(endpoint, id, IBV_WC_RDMA_READ, length);
}

uint64_t target_word(const struct endpoint *endpoint, size_t index)
{
	uint64_t word;

	memcpy(&word, endpoint->target + index * WORD, WORD);
	return word;
}

void assert_can_read(struct endpoint *from)
{
	const uint64_t id = 0xfedcba9876543210;
	const uint32_t length = 10001;

	fill_source(from->peer, length);
	post_read(from, id, 0, length);
	expect_read(from, id, length);
	assert_target(from);
}
