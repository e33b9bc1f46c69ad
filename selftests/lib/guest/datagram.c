// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "datagram.h"

#include <string.h>

void open_datagram_pair(void)
{
	setup.qp_type = IBV_QPT_UD;
	connect_pair();
}

struct ibv_ah *peer_ah(const struct endpoint *endpoint)
{
	struct ibv_ah_attr address = source_address(endpoint);
	struct ibv_ah *ah;

	address.grh.dgid = host_gid(endpoint->peer->host);
	ah = ibv_create_ah(endpoint->pd, &address);
	ASSERT(ah);
	return ah;
}

void make_datagram(struct request *request, const struct endpoint *from, struct ibv_ah *ah,
		   uint64_t id, uint32_t length)
{
	make_send(request, from, id, id * DATAGRAM_SLOT, length);
	request->wr.wr.ud.ah = ah;
	request->wr.wr.ud.remote_qpn = from->peer->qp->qp_num;
	request->wr.wr.ud.remote_qkey = QKEY;
}

void post_datagram(struct endpoint *from, struct ibv_ah *ah, uint64_t id, uint32_t length)
{
	struct request request;

	make_datagram(&request, from, ah, id, length);
	ASSERT_EQ(try_post(from, &request), 0);
}

void post_slot(struct endpoint *endpoint, uint64_t id)
{
	post_buffer(endpoint, id, id * DATAGRAM_SLOT, DATAGRAM_SLOT);
}

struct ibv_wc expect_datagram(struct endpoint *endpoint, uint64_t id, uint32_t length,
			      unsigned int flags)
{
	struct ibv_wc wc = next_completion(endpoint->recv_cq);
	size_t slot = id * DATAGRAM_SLOT;

	check_outcome(endpoint, wc, id, IBV_WC_SUCCESS);
	ASSERT_EQ(wc.opcode, IBV_WC_RECV);
	ASSERT_EQ(wc.wc_flags, flags | IBV_WC_GRH);
	ASSERT_EQ(wc.byte_len, GRH_SIZE + length);
	ASSERT_EQ(wc.src_qp, endpoint->peer->qp->qp_num);
	if (flags & IBV_WC_WITH_IMM)
		ASSERT_EQ(wc.imm_data, immediate_of(id));
	memcpy(endpoint->model + slot, endpoint->target + slot, GRH_SIZE);
	memcpy(endpoint->model + slot + GRH_SIZE, endpoint->peer->source + slot, length);
	return wc;
}

void assert_datagram_arrives(struct endpoint *from, struct ibv_ah *ah)
{
	const uint32_t length = 1001;

	fill_source(from, length);
	post_slot(from->peer, 0);
	post_datagram(from, ah, 0, length);
	expect_sent(from, 0);
	expect_datagram(from->peer, 0, length, 0);
	assert_target(from->peer);
}
