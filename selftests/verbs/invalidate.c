// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Send with invalidate between programs. Only a kernel client has a key that it can name. */
#include "datagram.h"
#include "mrc_endpoint.h"

static void make_send_inv(struct request *request, uint32_t length, uint32_t key)
{
	make_send(request, &sender, 1, 0, length);
	request->wr.opcode = IBV_WR_SEND_WITH_INV;
	request->wr.invalidate_rkey = key;
}

static const struct bad_invalidation {
	const char *name;
	uint32_t length;
	uint32_t key_flips;
} bad_invalidations[] = {
	{ "a program's region", 100, 0 },
	{ "a program's region, after several packets", 9000, 0 },
	{ "no region", 0, 0x100 },
};

static void bad_invalidation_fails_both_qps(const struct bad_invalidation *bad)
{
	struct request request;

	connect_pair();
	post_buffer(&receiver, 1, 0, 9000);
	make_send_inv(&request, bad->length, receiver.target_mr->rkey ^ bad->key_flips);
	post(&sender, &request);
	expect_send(&sender, 1, IBV_WC_REM_ACCESS_ERR);
	expect_flushed_receive(&receiver, 1);
	expect_qp_failure(&receiver, IBV_EVENT_QP_ACCESS_ERR);

	/* The region still works. */
	replace_qp(&sender);
	replace_qp(&receiver);
	connect_endpoints(&sender, &receiver);
	assert_can_write(&sender);
}

KTAP_TABLE(bad_invalidation_fails_both_qps, bad_invalidations)

KTAP_TEST(invalidation_is_refused_on_a_ud_qp)
{
	struct request request;

	open_datagram_pair();
	make_datagram(&request, &sender, peer_ah(&sender), 1, 8);
	request.wr.opcode = IBV_WR_SEND_WITH_INV;
	ASSERT_EQ(try_post(&sender, &request), EINVAL);
}

KTAP_TEST(invalidation_is_refused_on_an_mrc_qp)
{
	struct request request;

	open_mrc_pair();
	connect_mrc_pair();
	make_send_inv(&request, 8, receiver.target_mr->rkey);
	ASSERT_EQ(try_post(&sender, &request), EINVAL);
}
