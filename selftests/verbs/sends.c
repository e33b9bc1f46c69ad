// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sends: where their bytes go, what completes, and each way for a receive to fail. */
#include <string.h>

#include "traffic.h"

static const struct shape {
	const char *name;
	enum ibv_mtu mtu;
	enum addressing addressing;
} shapes[] = {
	{ "MTU 256, IPv4", IBV_MTU_256, OVER_IPV4 },
	{ "MTU 4096, IPv6", IBV_MTU_4096, OVER_IPV6 },
};

/* Each with and without an immediate, into a receive that fits exactly and one with room. */
static void sends_of_every_length(const struct shape *shape)
{
	const uint32_t mtu = 128 << shape->mtu;
	const uint32_t lengths[] = { 0, 1, 2, 3, 4, mtu - 1, mtu, mtu + 1, 2 * mtu, 300 * mtu + 7 };

	setup.mtu = shape->mtu;
	setup.addressing = shape->addressing;
	setup.size = 302 * mtu;
	connect_pair();
	for (uint64_t id = 0; id < 4 * ARRAY_SIZE(lengths); id++) {
		uint32_t length = lengths[id / 4];
		struct request request;

		fill_source(&sender, id + length);
		post_buffer(&receiver, id, id, length + (id & 2 ? 100 : 0));
		make_send(&request, &sender, id, id, length);
		if (id & 1)
			add_immediate(&request);
		post(&sender, &request);
		expect_message(&receiver, id, length, id & 1 ? IBV_WC_WITH_IMM : 0);
		assert_target(&receiver);
		expect_sent(&sender, id);
	}
	assert_no_completion(&sender);
	assert_no_completion(&receiver);
}

KTAP_TABLE(sends_of_every_length, shapes)

KTAP_TEST(empty_send_needs_no_buffer)
{
	struct request request;

	connect_pair();
	post_receives(&receiver, 1, 1);
	make_send(&request, &sender, 1, 0, 0);
	request.wr.num_sge = 0;
	post(&sender, &request);
	expect_message(&receiver, 1, 0, 0);
	expect_sent(&sender, 1);
}

KTAP_TEST(send_needs_no_remote_access)
{
	setup.access = IBV_ACCESS_LOCAL_WRITE;
	connect_pair();
	assert_can_send(&sender);
}

/* The two lists break at different places, and the scatter list runs backwards in memory. */
KTAP_TEST(send_fills_a_scatter_list_from_a_gather_list)
{
	static const uint32_t pieces[16] = { 1,	   0, 255, 256, 257, 3,	   0,	0,
					     1000, 7, 512, 1,	1,   2000, 900, 50 };
	struct ibv_sge gather[32], scatter[32];
	uint8_t message[32 * 300];
	struct request request;
	size_t done = 0;

	setup.mtu = IBV_MTU_256;
	setup.cap.max_send_sge = setup.cap.max_recv_sge = 32;
	connect_pair();
	make_send(&request, &sender, 1, 0, 300);
	for (size_t i = 0; i < 32; i++) {
		gather[i] = request.sge;
		gather[i].addr += 1001 * i;
		memcpy(message + 300 * i, sender.source + 1001 * i, 300);
	}
	for (size_t i = 0; i < 32; i++) {
		size_t offset = 2001 * (31 - i), left = sizeof(message) - done;
		size_t piece = pieces[i % ARRAY_SIZE(pieces)], length = piece < left ? piece : left;

		scatter[i] = target_sge(&receiver, offset, piece);
		if (i % 2)
			scatter[i].lkey = register_memory(receiver.pd, receiver.target + offset,
							  2000, IBV_ACCESS_LOCAL_WRITE)
						  ->lkey;
		memcpy(receiver.model + offset, message + done, length);
		done += length;
	}
	ASSERT_EQ(try_post_scatter(&receiver, 1, scatter, 32), 0);
	request.wr.sg_list = gather;
	request.wr.num_sge = 32;
	ASSERT_EQ(try_post(&sender, &request), 0);
	expect_message(&receiver, 1, sizeof(message), 0);
	assert_target(&receiver);
}

KTAP_TEST(scatter_list_beyond_the_granted_capacity_is_refused)
{
	struct ibv_sge list[32] = {};

	connect_pair();
	ASSERT_EQ(try_post_scatter(&receiver, 1, list, receiver.cap.max_recv_sge + 1), EINVAL);
	ASSERT_EQ(try_post_scatter(&receiver, 1, list, -1), EINVAL);
	assert_can_send(&sender);
}

/* The receive comes late, so the bytes that land were sent after the source changed. */
KTAP_TEST(inline_send_is_copied_when_posted)
{
	struct request request;

	setup.mtu = IBV_MTU_256;
	setup.cap.max_inline_data = 512;
	connect_pair();
	make_send(&request, &sender, 1, 0, 512);
	request.wr.send_flags |= IBV_SEND_INLINE;
	request.sge.lkey = 0;
	post(&sender, &request);
	fill_source(&sender, 512);
	post_buffer(&receiver, 1, 0, 512);
	expect_message(&receiver, 1, 512, 0);
	assert_target(&receiver);
}

KTAP_TEST(wr_api_posts_sends)
{
	struct ibv_qp_ex *qp;

	setup.extended = true;
	setup.cap.max_inline_data = 64;
	connect_pair();
	post_buffer(&receiver, 1, 0, 9000);
	post_buffer(&receiver, 2, 9000, 9000);
	qp = ibv_qp_to_qp_ex(sender.qp);
	ibv_wr_start(qp);
	qp->wr_id = 1;
	qp->wr_flags = 0;
	ibv_wr_send(qp);
	ibv_wr_set_sge(qp, sender.source_mr->lkey, (uintptr_t)sender.source, 9000);
	qp->wr_id = 2;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_send_imm(qp, immediate_of(2));
	ibv_wr_set_inline_data(qp, sender.source + 9000, 64);
	ASSERT_EQ(ibv_wr_complete(qp), 0);

	expect_message(&receiver, 1, 9000, 0);
	expect_message(&receiver, 2, 64, IBV_WC_WITH_IMM);
	expect_sent(&sender, 2);
	memcpy(receiver.model, sender.source, 9064);
	assert_target(&receiver);
}

KTAP_TEST(solicited_only_waits_for_a_solicited_send)
{
	struct request request;

	connect_pair();
	ASSERT_EQ(ibv_req_notify_cq(receiver.recv_cq, 1), 0);
	assert_can_send(&sender);
	ASSERT(!is_readable(receiver.channel->fd, 0));

	post_buffer(&receiver, 1, 0, 9000);
	make_send(&request, &sender, 1, 0, 9000);
	request.wr.send_flags |= IBV_SEND_SOLICITED;
	post(&sender, &request);
	ASSERT(is_readable(receiver.channel->fd, PATIENCE_MS));
	expect_message(&receiver, 1, 9000, 0);
}

#define LENGTH 10000

static void byte_too_short(struct ibv_sge *sge)
{
	sge->length--;
}

static void wrong_lkey(struct ibv_sge *sge)
{
	sge->lkey ^= 1;
}

static void stale_lkey(struct ibv_sge *sge)
{
	struct ibv_mr *mr = register_memory(receiver.pd, receiver.target, receiver.size, WRITABLE);

	sge->lkey = mr->lkey;
	ASSERT_EQ(ibv_dereg_mr(mr), 0);
}

static void lkey_of_other_pd(struct ibv_sge *sge)
{
	sge->lkey = register_in_new_pd(&receiver, receiver.target)->lkey;
}

static void read_only(struct ibv_sge *sge)
{
	sge->lkey = register_memory(receiver.pd, receiver.target, receiver.size, 0)->lkey;
}

static void before_start(struct ibv_sge *sge)
{
	sge->addr = (uintptr_t)receiver.target - 1;
}

static void past_end(struct ibv_sge *sge)
{
	sge->addr = (uintptr_t)receiver.target + receiver.size - sge->length + 1;
}

static void wraps(struct ibv_sge *sge)
{
	sge->addr = UINT64_MAX - 1;
}

static const struct mistake {
	const char *name;
	void (*make)(struct ibv_sge *sge);
	uint32_t length;
	enum ibv_wc_status status;
} mistakes[] = {
	{ "too short for one packet", byte_too_short, 100, IBV_WC_LOC_LEN_ERR },
	{ "too short for the last packet", byte_too_short, LENGTH, IBV_WC_LOC_LEN_ERR },
	{ "wrong lkey", wrong_lkey, LENGTH, IBV_WC_LOC_PROT_ERR },
	{ "stale lkey", stale_lkey, LENGTH, IBV_WC_LOC_PROT_ERR },
	{ "lkey of another PD", lkey_of_other_pd, LENGTH, IBV_WC_LOC_PROT_ERR },
	{ "not locally writable", read_only, LENGTH, IBV_WC_LOC_PROT_ERR },
	{ "starts too early", before_start, LENGTH, IBV_WC_LOC_PROT_ERR },
	{ "ends too late", past_end, 100, IBV_WC_LOC_PROT_ERR },
	{ "wraps", wraps, LENGTH, IBV_WC_LOC_PROT_ERR },
};

/* A good receive, the bad one and another good one each get a Send. */
static void bad_receive(const struct mistake *mistake)
{
	bool too_short = mistake->status == IBV_WC_LOC_LEN_ERR;
	struct request chain[3];

	connect_pair();
	for (size_t i = 0; i < ARRAY_SIZE(chain); i++) {
		struct ibv_sge sge = target_sge(&receiver, LENGTH * i, mistake->length);

		make_send(&chain[i], &sender, i, LENGTH * i, mistake->length);
		if (i)
			chain[i - 1].wr.next = &chain[i].wr;
		if (i == 1)
			mistake->make(&sge);
		ASSERT_EQ(try_post_scatter(&receiver, i, &sge, 1), 0);
	}
	post_doomed(&sender, chain);

	expect_sent(&sender, 0);
	expect_send(&sender, 1, too_short ? IBV_WC_REM_INV_REQ_ERR : IBV_WC_REM_OP_ERR);
	expect_send(&sender, 2, IBV_WC_WR_FLUSH_ERR);
	expect_message(&receiver, 0, mistake->length, 0);
	expect_failed_receive(&receiver, 1, mistake->status);
	expect_flushed_receive(&receiver, 2);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_ERR);
	ASSERT_EQ(qp_state(&receiver), IBV_QPS_ERR);
	memcpy(receiver.model, sender.source, mistake->length);
	assert_target(&receiver);
	assert_no_completion(&receiver);
}

KTAP_TABLE(bad_receive, mistakes)
