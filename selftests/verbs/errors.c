// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each way for a request to fail: its status, the peer's event, and the flush. */
#include <string.h>

#include "counters.h"
#include "traffic.h"

#define LENGTH 100

/* The key of a region that is gone, though its memory has been registered again. */
static uint32_t stale_key(struct endpoint *endpoint, void *start)
{
	struct ibv_mr *mr = register_memory(endpoint->pd, start, endpoint->size, WRITABLE);
	uint32_t key = mr->rkey;

	ASSERT_EQ(ibv_dereg_mr(mr), 0);
	register_memory(endpoint->pd, start, endpoint->size, WRITABLE);
	return key;
}

static void wrong_lkey(struct request *request)
{
	request->sge.lkey ^= 1;
}

static void stale_lkey(struct request *request)
{
	request->sge.lkey = stale_key(&sender, sender.source);
}

static void lkey_of_other_pd(struct request *request)
{
	request->sge.lkey = register_in_new_pd(&sender, sender.source)->lkey;
}

static void source_before_start(struct request *request)
{
	request->sge.addr = (uintptr_t)sender.source - 1;
}

static void source_past_end(struct request *request)
{
	request->sge.addr = (uintptr_t)sender.source + sender.size - LENGTH + 1;
}

static void source_wraps(struct request *request)
{
	request->sge.addr = UINT64_MAX - 1;
}

static void too_long(struct request *request)
{
	request->sge.length = GIB + 1;
}

static void length_overflows(struct request *request)
{
	static struct ibv_sge list[2];

	list[0] = list[1] = request->sge;
	list[1].length = -LENGTH;
	request->wr.sg_list = list;
	request->wr.num_sge = ARRAY_SIZE(list);
}

static void wrong_rkey(struct request *request)
{
	request->wr.wr.rdma.rkey ^= 1;
}

static void stale_rkey(struct request *request)
{
	request->wr.wr.rdma.rkey = stale_key(&receiver, receiver.target);
}

static void rkey_of_other_pd(struct request *request)
{
	request->wr.wr.rdma.rkey = register_in_new_pd(&receiver, receiver.target)->rkey;
}

static void read_only_target(struct request *request)
{
	unsigned int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ;

	request->wr.wr.rdma.rkey =
		register_memory(receiver.pd, receiver.target, receiver.size, access)->rkey;
}

static void target_before_start(struct request *request)
{
	request->wr.wr.rdma.remote_addr = (uintptr_t)receiver.target - 1;
}

static void target_past_end(struct request *request)
{
	request->wr.wr.rdma.remote_addr = (uintptr_t)receiver.target + receiver.size - LENGTH + 1;
}

static void target_wraps(struct request *request)
{
	request->wr.wr.rdma.remote_addr = UINT64_MAX - 1;
}

static void target_4_gib_away(struct request *request)
{
	request->wr.wr.rdma.remote_addr += 4 * GIB;
}

static const struct mistake {
	const char *name;
	void (*make)(struct request *request);
	enum ibv_wc_status status;
} mistakes[] = {
	{ "wrong lkey", wrong_lkey, IBV_WC_LOC_PROT_ERR },
	{ "stale lkey", stale_lkey, IBV_WC_LOC_PROT_ERR },
	{ "lkey of another PD", lkey_of_other_pd, IBV_WC_LOC_PROT_ERR },
	{ "source starts too early", source_before_start, IBV_WC_LOC_PROT_ERR },
	{ "source ends too late", source_past_end, IBV_WC_LOC_PROT_ERR },
	{ "source wraps", source_wraps, IBV_WC_LOC_PROT_ERR },
	{ "over 1 GiB", too_long, IBV_WC_LOC_LEN_ERR },
	{ "lengths sum to 2^32", length_overflows, IBV_WC_LOC_LEN_ERR },
	{ "wrong rkey", wrong_rkey, IBV_WC_REM_ACCESS_ERR },
	{ "stale rkey", stale_rkey, IBV_WC_REM_ACCESS_ERR },
	{ "rkey of another PD", rkey_of_other_pd, IBV_WC_REM_ACCESS_ERR },
	{ "target not remotely writable", read_only_target, IBV_WC_REM_ACCESS_ERR },
	{ "target starts too early", target_before_start, IBV_WC_REM_ACCESS_ERR },
	{ "target ends too late", target_past_end, IBV_WC_REM_ACCESS_ERR },
	{ "target wraps", target_wraps, IBV_WC_REM_ACCESS_ERR },
	{ "target 4 GiB away", target_4_gib_away, IBV_WC_REM_ACCESS_ERR },
};

/* Sends a good request, the bad one unsignalled, and another good one, in one post. */
static void bad_request(const struct mistake *mistake)
{
	struct request chain[3];

	setup.cap.max_send_sge = 2;
	connect_pair();
	post_receives(&sender, 9, 1);
	post_receives(&receiver, 9, 1);
	for (size_t i = 0; i < ARRAY_SIZE(chain); i++) {
		make_write(&chain[i], &sender, i, 1000 * i, LENGTH);
		if (i)
			chain[i - 1].wr.next = &chain[i].wr;
	}
	chain[1].wr.send_flags = 0;
	mistake->make(&chain[1]);
	post_doomed(&sender, chain);

	expect_send(&sender, 0, IBV_WC_SUCCESS);
	expect_send(&sender, 1, mistake->status);
	expect_send(&sender, 2, IBV_WC_WR_FLUSH_ERR);
	expect_flushed_receive(&sender, 9);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_ERR);

	if (mistake->status == IBV_WC_REM_ACCESS_ERR) {
		expect_qp_failure(&receiver, IBV_EVENT_QP_ACCESS_ERR);
		expect_flushed_receive(&receiver, 9);
	} else {
		ASSERT_EQ(qp_state(&receiver), IBV_QPS_RTS);
	}
	memcpy(receiver.model, sender.source, LENGTH);
	assert_target(&receiver);
	assert_no_completion(&sender);
	assert_no_completion(&receiver);
}

KTAP_TABLE(bad_request, mistakes)

KTAP_TEST(qp_access_flags_are_enforced)
{
	struct ibv_qp_attr attr = { .qp_access_flags = IBV_ACCESS_REMOTE_READ };
	struct request request;

	connect_pair();
	assert_can_write(&sender);
	ASSERT_EQ(ibv_modify_qp(receiver.qp, &attr, IBV_QP_ACCESS_FLAGS), 0);
	make_write(&request, &sender, 1, 20000, LENGTH);
	post_doomed(&sender, &request);
	expect_send(&sender, 1, IBV_WC_REM_ACCESS_ERR);
	expect_qp_failure(&receiver, IBV_EVENT_QP_ACCESS_ERR);
	assert_target(&receiver);
}

KTAP_TEST(long_write_stops_at_the_end_of_the_region)
{
	const size_t inside = 2 * PAGE;
	struct request request;

	connect_pair();
	make_write(&request, &sender, 1, 0, 2 * inside);
	request.wr.wr.rdma.remote_addr += receiver.size - inside;
	post_doomed(&sender, &request);
	expect_send(&sender, 1, IBV_WC_REM_ACCESS_ERR);

	/* Each packet is checked by itself, so those inside the region land. */
	memcpy(receiver.model + receiver.size - inside, sender.source, inside);
	assert_target(&receiver);
}

KTAP_TEST(mismatched_path_mtu_is_an_invalid_request)
{
	struct request request;

	open_pair();
	advance(&sender, peer_attr(&sender), IBV_QPS_RTS);
	setup.mtu = IBV_MTU_1024;
	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTS);
	make_write(&request, &sender, 1, 0, 9000);
	post_doomed(&sender, &request);
	expect_send(&sender, 1, IBV_WC_REM_INV_REQ_ERR);
	expect_qp_failure(&receiver, IBV_EVENT_QP_REQ_ERR);
	assert_target(&receiver);
}

KTAP_TEST(dead_peer_uses_up_the_retries)
{
	const uint64_t timeout_ms = 16;
	uint64_t start;

	setup.timeout = 12;
	setup.retries = 3;
	connect_pair();
	ASSERT_EQ(ibv_destroy_qp(receiver.qp), 0);
	counters_start();

	start = now_ms();
	post_write(&sender, 1, 0, 9000);
	post_write(&sender, 2, 0, 9000);
	expect_send(&sender, 1, IBV_WC_RETRY_EXC_ERR);
	ASSERT_GE(now_ms() - start, (setup.retries + 1) * timeout_ms);
	expect_send(&sender, 2, IBV_WC_WR_FLUSH_ERR);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_ERR);
	ASSERT_COUNTED(&h1, "timeouts", setup.retries + 1);
	ASSERT_GT(counted(&h2, "rx_drop_no_qp"), 0);
}

KTAP_TEST(timeout_zero_never_gives_up)
{
	setup.timeout = 0;
	setup.retries = 0;
	open_pair();
	advance(&sender, peer_attr(&sender), IBV_QPS_RTS);
	counters_start();
	post_write(&sender, 1, 0, LENGTH);
	WAIT_UNTIL(counted(&h2, "rx_drop_qp_state") >= 4);
	assert_no_completion(&sender);

	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTR);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
}
