// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "streaming.h"

void connect_with_flags(struct endpoint *from, struct endpoint *to, uint32_t flags, uint32_t align)
{
	to->peer = from;
	advance(to, peer_attr(to), IBV_QPS_INIT);
	ASSERT_EQ(MODIFY(to, MRCDV_QP_RECV, .recv_flags = flags, .pack_align = align), 0);
	connect_endpoints(from, to);
}

void connect_pair_with_flags(uint32_t flags, uint32_t align)
{
	open_pair();
	connect_with_flags(&sender, &receiver, flags, align);
}

void add_pair(struct endpoint *from, struct endpoint *to, uint32_t flags)
{
	*from = sender;
	*to = receiver;
	replace_qp(from);
	replace_qp(to);
	connect_with_flags(from, to, flags, 0);
}

static struct ibv_wc expect_opcode(struct endpoint *endpoint, uint64_t id,
				   enum ibv_wc_opcode opcode, uint32_t length)
{
	struct ibv_wc wc = next_completion(endpoint->recv_cq);

	check_outcome(endpoint, wc, id, IBV_WC_SUCCESS);
	ASSERT_EQ(wc.opcode, opcode);
	ASSERT_EQ(wc.byte_len, length);
	return wc;
}

void expect_packed(struct endpoint *endpoint, uint64_t id, uint32_t offset, uint32_t length)
{
	struct ibv_wc wc = expect_opcode(endpoint, id, MRCDV_WC_PACKED, length);

	ASSERT_EQ(mrcdv_wc_offset(&wc), offset);
	ASSERT_EQ(wc.wc_flags, 0);
}

void expect_released(struct endpoint *endpoint, uint64_t id)
{
	expect_opcode(endpoint, id, MRCDV_WC_RELEASED, 0);
}

void expect_bare_imm(struct endpoint *endpoint, uint64_t id, uint32_t length)
{
	struct ibv_wc wc = expect_opcode(endpoint, 0, MRCDV_WC_IMM, length);

	ASSERT_EQ(wc.wc_flags, IBV_WC_WITH_IMM);
	ASSERT_EQ(wc.imm_data, immediate_of(id));
}

void await_refusals(void)
{
	uint64_t before = counted(&h2, "tx_rnr_naks");

	WAIT_UNTIL(counted(&h2, "tx_rnr_naks") > before + 1);
}

struct mrcdv_room room_of(const struct endpoint *endpoint)
{
	struct mrcdv_room room;

	ASSERT_EQ(mrcdv_query_room(endpoint->qp, &room, sizeof(room)), 0);
	return room;
}
