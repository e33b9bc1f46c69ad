// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Programs written for MRC NICs break the rules of the header, and must run all
 * the same. Each test is named for a program that has the habit. Habits of
 * linking are in ../callers.
 */
#include <unistd.h>

#include "wire.h"

#define RC_TIMERS (IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY)

static const struct host small1 = { .name = "h1", .device = "small1", .ipv4 = "10.1.0.1" };
static const struct host small2 = { .name = "h2", .device = "small2", .ipv4 = "10.1.0.2" };

/* OCP's benchmark: RC's attributes, some out of range, and none of MRC's. */
static void configure_as_benchmark(struct endpoint *endpoint)
{
	use_cq(endpoint, 256, NULL);
	endpoint->mrc.init.cap =
		(struct ibv_qp_cap){ .max_send_wr = 128, .max_recv_wr = 1, .max_send_sge = 1 };
	endpoint->mrc.verbs_attr.qp_access_flags = IBV_ACCESS_LOCAL_WRITE;
	endpoint->mrc.verbs_attr.port_num = 1;
	endpoint->mrc.verbs_attr.ah_attr.grh.hop_limit = 0;
	endpoint->mrc.verbs_attr.sq_psn = now_ns() & 0xffffff;
	endpoint->mrc.verbs_attr.timeout = 7;
	endpoint->mrc.verbs_attr.retry_cnt = 14;
	endpoint->mrc.verbs_attr.rnr_retry = 14;
	endpoint->mrc.verbs_mask[IBV_QPS_INIT] = IBV_QP_PORT;
	endpoint->mrc.verbs_mask[IBV_QPS_RTS] = RC_TIMERS;
}

static void open_as_benchmark(const struct host *one, const struct host *other)
{
	open_mrc_pair_on(one, other);
	configure_as_benchmark(&sender);
	configure_as_benchmark(&receiver);
}

static void post_unsignalled(size_t offset, uint32_t length)
{
	struct request request;

	make_write(&request, &sender, offset, offset, length);
	request.wr.send_flags = 0;
	post(&sender, &request);
}

KTAP_TEST(benchmark_fills_the_send_queue_and_signals_every_64th)
{
	open_as_benchmark(&h1, &h2);
	connect_mrc_pair();
	for (int i = 1; i <= 512; i++) {
		if (i > 128 && i % 64 == 1)
			ASSERT_EQ(expect_completion(&sender, IBV_WC_SUCCESS).wr_id, i - 65);
		if (i % 64)
			post_unsignalled(0, 1000);
		else
			post_write(&sender, i, i, 1000);
	}
	expect_successes(&sender, 2);
	assert_no_completion(&sender);
	expect_placed(0, 1512);
}

KTAP_TEST(benchmark_writes_64_mib_in_a_relaxed_region)
{
	const size_t size = 64 << 20;

	open_as_benchmark(&h1, &h2);
	new_source(&sender, size, WRITABLE | IBV_ACCESS_RELAXED_ORDERING);
	new_target(&receiver, 2 * size, WRITABLE | IBV_ACCESS_RELAXED_ORDERING);
	connect_mrc_pair();
	post_write(&sender, 0, 0, 1);
	post_write(&sender, 0, 0, size);
	expect_successes(&sender, 2);
	expect_placed(0, size);
}

KTAP_TEST(benchmark_gid_index_3_is_empty_and_fails_at_once)
{
	union ibv_gid gid;

	open_as_benchmark(&h1, &h2);
	create_qp(&sender);
	create_qp(&receiver);
	aim(&sender, &receiver);
	ASSERT_EQ(ibv_query_gid(sender.context, 1, 3, &gid), 0);
	ASSERT(!gid.global.subnet_prefix && !gid.global.interface_id);
	step(&sender, IBV_QPS_INIT);
	sender.mrc.verbs_attr.ah_attr.grh.sgid_index = 3;
	ASSERT_ERRNO(try_step(&sender, IBV_QPS_RTR), ENODATA);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_INIT);
}

KTAP_TEST(benchmark_asks_for_mtu_4096_on_a_smaller_link)
{
	struct ibv_port_attr port;

	open_as_benchmark(&small1, &small2);
	ASSERT_EQ(ibv_query_port(sender.context, 1, &port), 0);
	ASSERT_EQ(port.active_mtu, IBV_MTU_1024);
	connect_mrc_pair();
	transfer(&sender);
}

KTAP_TEST(benchmark_sends_before_the_peer_is_ready_and_the_peer_spins_on_memory)
{
	volatile uint8_t *flag;

	open_as_benchmark(&h1, &h2);
	create_qp(&sender);
	create_qp(&receiver);
	connect_to(&sender, &receiver);
	post_unsignalled(0, 1);
	/* Longer than the verbs timeout and retry count would allow. */
	usleep(100000);
	ASSERT(is_untouched(receiver.target, 1));
	connect_to(&receiver, &sender);
	flag = receiver.target;
	WAIT_UNTIL(*flag == sender.source[0]);
}

KTAP_TEST(benchmark_never_polls_for_its_unsignalled_writes)
{
	open_as_benchmark(&h1, &h2);
	connect_mrc_pair();
	for (size_t i = 0; i < 3 * 128; i++) {
		volatile uint8_t *flag = receiver.target + i;

		post_unsignalled(i, 1);
		WAIT_UNTIL(*flag != UNTOUCHED);
	}
	assert_no_completion(&sender);
}

KTAP_TEST(benchmark_destroys_its_qp_on_the_last_immediate)
{
	open_wire();
	connect_mrc_pair();
	post_receives(&receiver, 0, 1);
	post_unsignalled(0, 50000);
	post_immediate(50000, 1, 1);
	expect_immediate(&receiver, 1);
	ASSERT_EQ(mrc_destroy_qp(receiver.mrc.qp), 0);
	expect_placed(0, 50001);
	expect_successes(&sender, 1);
}

static void tear_down(struct endpoint *endpoint, bool context_first)
{
	ASSERT_EQ(mrc_destroy_qp(endpoint->mrc.qp), 0);
	ASSERT_EQ(mrc_destroy_cq(endpoint->mrc.cq), 0);
	ASSERT_EQ(ibv_dereg_mr(endpoint->source_mr), 0);
	ASSERT_EQ(ibv_dereg_mr(endpoint->target_mr), 0);
	if (context_first)
		ASSERT_EQ(mrc_destroy_context(endpoint->mrc.context), 0);
	ASSERT_EQ(ibv_dealloc_pd(endpoint->pd), 0);
	if (!context_first)
		ASSERT_EQ(mrc_destroy_context(endpoint->mrc.context), 0);
	ASSERT_EQ(ibv_close_device(endpoint->context), 0);
}

KTAP_TEST(examples_and_benchmark_destroy_context_and_pd_in_either_order)
{
	open_mrc_pair();
	connect_mrc_pair();
	transfer(&sender);
	tear_down(&sender, true);
	tear_down(&receiver, false);
}

KTAP_TEST(examples_reach_rts_with_no_verbs_attribute_and_fail_only_to_post)
{
	struct mrc_qp_attr got, attr = { .mpr = { 8, 8 },
					 .wimm = { 128, 128 },
					 .timeout = 8,
					 .retry = { 7, 25 },
					 .cap = MRC_QP_CAP_DYNAMIC_MPR };
	const int masks[] = {
		[IBV_QPS_INIT] = MRC_QP_HINT | MRC_QP_EV_PROFILE_ID | MRC_QP_CC_PROFILE_ID,
		[IBV_QPS_RTR] = MRC_QP_MPR | MRC_QP_MAX_WIMM | MRC_QP_MPR_DEST |
				MRC_QP_MAX_WIMM_DEST | MRC_QP_CAP,
		[IBV_QPS_RTS] = MRC_QP_MPR | MRC_QP_MAX_WIMM | MRC_QP_RETRY_CNT | MRC_QP_TIMEOUT,
	};
	struct ibv_qp_attr verbs = {};
	struct request request;

	open_mrc_pair();
	use_cq(&sender, USUAL_DEPTH, NULL);
	create_qp(&sender);
	for (verbs.qp_state = IBV_QPS_INIT; verbs.qp_state <= IBV_QPS_RTS; verbs.qp_state++)
		ASSERT_EQ(mrc_modify_qp(sender.mrc.qp, &verbs, IBV_QP_STATE, &attr,
					masks[verbs.qp_state]),
			  0);
	ASSERT_EQ(mrc_query_qp(sender.mrc.qp, &verbs, IBV_QP_STATE, &got,
			       masks[IBV_QPS_INIT] | masks[IBV_QPS_RTR] | masks[IBV_QPS_RTS] |
				       MRC_QP_VENDOR_CFG,
			       &sender.mrc.init),
		  0);
	ASSERT_EQ(verbs.qp_state, IBV_QPS_RTS);
	ASSERT(got.timeout == 8 && got.retry.exp_cnt == 25 && !got.qp_hint);
	make_write(&request, &sender, 0, 0, 8);
	expect_refusal(&request, EINVAL);
}

KTAP_TEST(examples_set_no_access_flags_and_may_be_written_to)
{
	open_mrc_pair();
	create_qp(&sender);
	create_qp(&receiver);
	connect_to(&sender, &receiver);
	aim(&receiver, &sender);
	ASSERT_EQ(set_state(&receiver, IBV_QPS_INIT), 0);
	step(&receiver, IBV_QPS_RTR);
	transfer(&sender);
}

KTAP_TEST(shim_forwards_rc_masks_with_garbage_under_mrc_mask_0)
{
	open_mrc_pair();
	memset(&sender.mrc.attr, 0xa5, sizeof(sender.mrc.attr));
	sender.mrc.verbs_attr.port_num = 1;
	sender.mrc.verbs_attr.max_rd_atomic = 16;
	sender.mrc.verbs_attr.max_dest_rd_atomic = 16;
	sender.mrc.verbs_attr.min_rnr_timer = 12;
	sender.mrc.verbs_attr.timeout = 14;
	sender.mrc.verbs_attr.retry_cnt = 7;
	sender.mrc.verbs_attr.rnr_retry = 7;
	sender.mrc.verbs_mask[IBV_QPS_INIT] = IBV_QP_PORT;
	sender.mrc.verbs_mask[IBV_QPS_RTR] = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	sender.mrc.verbs_mask[IBV_QPS_RTS] = RC_TIMERS | IBV_QP_MAX_QP_RD_ATOMIC;
	connect_mrc_pair();
	transfer(&sender);
}

KTAP_TEST(shim_makes_a_hint_for_each_init_and_keeps_them)
{
	struct mrc_qp_hint_init_attr init = {};
	struct mrc_qp_hint *hints[3];

	open_mrc_endpoint(&sender, &h1);
	create_qp(&sender);
	sender.mrc.mask[IBV_QPS_INIT] = MRC_QP_HINT;
	for (size_t i = 0; i < ARRAY_SIZE(hints); i++) {
		hints[i] = mrc_create_qp_hint(sender.mrc.context, &init);
		sender.mrc.attr.qp_hint = hints[i];
		step(&sender, IBV_QPS_INIT);
	}
	ASSERT_EQ(mrc_destroy_qp(sender.mrc.qp), 0);
	for (size_t i = 0; i < ARRAY_SIZE(hints); i++)
		ASSERT_EQ(mrc_destroy_qp_hint(hints[i]), 0);
}

static void configure_as_nccl(struct endpoint *endpoint)
{
	const int access = WRITABLE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
	struct mrc_qp_hint_init_attr hint = { .attr = { 2, 7, 7, "\xff\x01private" } };

	new_source(endpoint, BUFFER_SIZE, access);
	new_target(endpoint, BUFFER_SIZE, access);
	endpoint->mrc.init.cap = (struct ibv_qp_cap){ 128, 64, 1, 1, 64 };
	endpoint->mrc.verbs_attr.qp_access_flags = access;
	endpoint->mrc.verbs_attr.timeout = 20;
	endpoint->mrc.verbs_attr.min_rnr_timer = 12;
	endpoint->mrc.verbs_mask[IBV_QPS_RTR] = IBV_QP_MIN_RNR_TIMER;
	endpoint->mrc.verbs_mask[IBV_QPS_RTS] |= IBV_QP_TIMEOUT;
	endpoint->mrc.attr.qp_hint = mrc_create_qp_hint(endpoint->mrc.context, &hint);
	endpoint->mrc.attr.timeout = 20;
	endpoint->mrc.mask[IBV_QPS_INIT] = MRC_QP_HINT;
	endpoint->mrc.mask[IBV_QPS_RTS] = MRC_QP_TIMEOUT;
}

static void connect_as_nccl(void)
{
	open_mrc_pair();
	configure_as_nccl(&sender);
	configure_as_nccl(&receiver);
	connect_mrc_pair();
}

KTAP_TEST(nccl_ends_a_chain_of_9_with_an_empty_immediate)
{
	struct request chain[9];

	connect_as_nccl();
	post_receives(&receiver, 0, 64);
	for (size_t i = 0; i < 8; i++) {
		make_write(&chain[i], &sender, i * 20000, i * 20000, 20000);
		chain[i].wr.send_flags = 0;
		chain[i].wr.next = &chain[i + 1].wr;
	}
	chain[8].wr = (struct ibv_send_wr){ .wr_id = 9, .send_flags = IBV_SEND_SIGNALED };
	set_immediate(&chain[8], 160000);
	post(&sender, chain);
	ASSERT_EQ(expect_immediate(&receiver, 160000).byte_len, 0);
	expect_placed(0, 160000);
	ASSERT_EQ(expect_completion(&sender, IBV_WC_SUCCESS).wr_id, 9);
}

KTAP_TEST(nccl_moves_to_err_and_reset_and_connects_again)
{
	connect_as_nccl();
	transfer(&sender);
	post_receives(&sender, 0, 2);
	ASSERT_EQ(set_state(&sender, IBV_QPS_ERR), 0);
	post_write(&sender, 5, 5, 8);
	for (int i = 0; i < 3; i++)
		expect_completion(&sender, IBV_WC_WR_FLUSH_ERR);
	ASSERT_EQ(set_state(&sender, IBV_QPS_RESET), 0);
	ASSERT_EQ(set_state(&receiver, IBV_QPS_RESET), 0);
	connect_mrc_pair();
	transfer(&sender);
	transfer(&receiver);
}

KTAP_TEST(mscclpp_sets_only_an_ev_profile_and_has_no_receive_queue)
{
	struct request empty;

	open_mrc_pair();
	sender.mrc.init.cap.max_recv_wr = 0;
	sender.mrc.init.cap.max_recv_sge = 0;
	sender.mrc.attr.timeout = 14;
	sender.mrc.attr.profile.cc_profile_id = 0xdead;
	sender.mrc.mask[IBV_QPS_INIT] = MRC_QP_EV_PROFILE_ID;
	sender.mrc.mask[IBV_QPS_RTS] |= MRC_QP_TIMEOUT;
	connect_mrc_pair();
	make_write(&empty, &sender, 0, 0, 0);
	empty.wr.num_sge = 0;
	post(&sender, &empty);
	expect_successes(&sender, 1);
	transfer(&sender);
}

KTAP_TEST(ucx_uses_profile_0_and_finds_qps_by_number)
{
	struct request request;
	struct ibv_sge list[2];

	open_mrc_pair();
	sender.mrc.init.cap = (struct ibv_qp_cap){ 256, 0, 2, 0, 64 };
	sender.mrc.attr.mpr.mpr = 1;
	sender.mrc.attr.wimm.max_wimm = sender.mrc.limits.wimm_attr.max_wimm;
	sender.mrc.mask[IBV_QPS_INIT] = MRC_QP_EV_PROFILE_ID | MRC_QP_CC_PROFILE_ID;
	sender.mrc.mask[IBV_QPS_RTS] |= MRC_QP_MPR | MRC_QP_MAX_WIMM;
	connect_mrc_pair();
	post_receives(&receiver, 0, 1);
	list[0] = (struct ibv_sge){ (uintptr_t)sender.source, 24, 0 };
	list[1] = (struct ibv_sge){ (uintptr_t)sender.source + 24, 40, 0 };
	make_write(&request, &sender, 0, 0, 0);
	set_immediate(&request, 1);
	request.wr.sg_list = list;
	request.wr.num_sge = 2;
	request.wr.send_flags |= IBV_SEND_INLINE;
	post(&sender, &request);
	ASSERT_EQ(expect_immediate(&receiver, 1).qp_num, receiver.mrc.qpn);
	ASSERT_EQ(expect_completion(&sender, IBV_WC_SUCCESS).qp_num, sender.mrc.qpn);
	expect_placed(0, 64);
}
