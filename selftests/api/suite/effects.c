// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What each QP attribute does to the packets, seen on a wire that loses chosen ones. */
#include "wire.h"

#define SMALL_MTU 256
#define PSNS_PER_MPR 128
#define TIMEOUT_UNIT_NS 1024ULL

static const struct amount {
	const char *name;
	unsigned int value;
} mprs[] = { { "1", 1 }, { "3", 3 } }, wimms[] = { { "1", 1 }, { "5", 5 } };

static void open_with_small_packets(void)
{
	open_wire();
	sender.mrc.verbs_attr.path_mtu = IBV_MTU_256;
	receiver.mrc.verbs_attr.path_mtu = IBV_MTU_256;
}

static void set_send_window(unsigned int mpr)
{
	sender.mrc.attr.mpr.mpr = mpr;
	sender.mrc.mask[IBV_QPS_RTS] |= MRC_QP_MPR;
}

static void set_receive_window(unsigned int mpr)
{
	receiver.mrc.attr.mpr.mpr_dest = mpr;
	receiver.mrc.mask[IBV_QPS_RTR] |= MRC_QP_MPR_DEST;
}

static void set_wimm(unsigned int in_flight, unsigned int stash)
{
	sender.mrc.attr.wimm.max_wimm = in_flight;
	sender.mrc.mask[IBV_QPS_RTS] |= MRC_QP_MAX_WIMM;
	receiver.mrc.attr.wimm.max_wimm_dest = stash;
	receiver.mrc.mask[IBV_QPS_RTR] |= MRC_QP_MAX_WIMM_DEST;
}

static void finish_write(size_t length)
{
	wire_drops = NULL;
	expect_successes(&sender, 1);
	expect_placed(0, length);
}

KTAP_TEST(placement_is_out_of_order_but_immediates_wait)
{
	const size_t size = 4 * SMALL_MTU;

	open_with_small_packets();
	connect_mrc_pair();
	post_receives(&receiver, 0, 1);
	wire_drops = drop_first_packet;
	post_write(&sender, 0, 0, size);
	post_immediate(size, size, 1);
	WAIT_UNTIL(!memcmp(receiver.target + SMALL_MTU, sender.source + SMALL_MTU,
			   2 * size - SMALL_MTU));
	await_resends();
	ASSERT(is_untouched(receiver.target, SMALL_MTU));
	assert_no_completion(&receiver);
	assert_no_completion(&sender);

	wire_drops = NULL;
	expect_immediate(&receiver, 1);
	expect_placed(0, 2 * size);
	ASSERT_EQ(expect_completion(&sender, IBV_WC_SUCCESS).wr_id, 0);
	ASSERT_EQ(expect_completion(&sender, IBV_WC_SUCCESS).wr_id, size);
}

static void mpr_bounds_the_packets_past_a_hole(const struct amount *mpr)
{
	const unsigned int window = mpr->value * PSNS_PER_MPR;

	open_with_small_packets();
	set_send_window(mpr->value);
	connect_mrc_pair();
	wire_drops = drop_first_packet;
	post_write(&sender, 0, 0, (window + 16) * SMALL_MTU);
	WAIT_UNTIL(wire_log.reach >= window);
	await_resends();
	ASSERT_EQ(wire_log.reach, window);
	finish_write((window + 16) * SMALL_MTU);
}
KTAP_TABLE(mpr_bounds_the_packets_past_a_hole, mprs)

KTAP_TEST(mpr_dest_bounds_what_is_placed_past_a_hole)
{
	const size_t window = PSNS_PER_MPR * SMALL_MTU;

	open_with_small_packets();
	set_receive_window(1);
	connect_mrc_pair();
	wire_drops = drop_first_packet;
	post_write(&sender, 0, 0, window + SMALL_MTU);
	WAIT_UNTIL(wire_log.reach > PSNS_PER_MPR && receiver.target[window - 1] != UNTOUCHED);
	await_resends();
	ASSERT(is_untouched(receiver.target + window, SMALL_MTU));
	ASSERT_GT(wire_log.sacks, 0);
	ASSERT_EQ(wire_log.sack_mpr, 0);
	finish_write(window + SMALL_MTU);
}

static bool drop_second_packet(const struct packet *packet)
{
	return packet->is_write && packet->index == 1;
}

KTAP_TEST(dynamic_mpr_shrinks_the_window_to_the_receiver_s)
{
	const size_t size = 2 * PSNS_PER_MPR * SMALL_MTU;
	unsigned int sacks;

	open_with_small_packets();
	set_receive_window(1);
	sender.mrc.attr.cap = MRC_QP_CAP_DYNAMIC_MPR;
	receiver.mrc.attr.cap = MRC_QP_CAP_DYNAMIC_MPR;
	sender.mrc.mask[IBV_QPS_RTR] |= MRC_QP_CAP;
	receiver.mrc.mask[IBV_QPS_RTR] |= MRC_QP_CAP;
	connect_mrc_pair();
	post_write(&sender, 0, 0, 1);
	expect_successes(&sender, 1);
	ASSERT_EQ(wire_log.sack_mpr, 1);

	wire_drops = drop_second_packet;
	post_write(&sender, 0, 0, size);
	WAIT_UNTIL(wire_log.reach > PSNS_PER_MPR);
	/* Probes about the hole keep SACKs coming. */
	sacks = wire_log.sacks;
	WAIT_UNTIL(wire_log.sacks >= sacks + 4);
	ASSERT_EQ(wire_log.reach, 1 + PSNS_PER_MPR);
	finish_write(size);
}

static void post_immediates(unsigned int count)
{
	post_receives(&receiver, 0, count);
	for (unsigned int i = 0; i < count; i++)
		post_immediate(i, 1, i);
}

static void finish_immediates(unsigned int count)
{
	wire_drops = NULL;
	for (unsigned int i = 0; i < count; i++)
		expect_immediate(&receiver, i);
	expect_successes(&sender, count);
}

/* Fills the stash behind a hole, and posts more. */
static void expect_immediates_in_flight(unsigned int limit)
{
	sender.mrc.init.cap.max_send_wr = limit + 3;
	receiver.mrc.init.cap.max_recv_wr = limit + 3;
	set_wimm(limit, limit);
	connect_mrc_pair();
	wire_drops = drop_first_packet;
	post_immediates(limit + 3);
	WAIT_UNTIL(wire_log.reach >= limit);
	await_resends();
	ASSERT_EQ(wire_log.reach, limit);
	finish_immediates(limit + 3);
}

static void max_wimm_holds_back_immediates(const struct amount *wimm)
{
	open_wire();
	expect_immediates_in_flight(wimm->value);
}
KTAP_TABLE(max_wimm_holds_back_immediates, wimms)

KTAP_TEST(limit_on_immediates_in_flight_is_true)
{
	open_wire();
	expect_immediates_in_flight(sender.mrc.limits.wimm_attr.max_wimm);
}

KTAP_TEST(max_wimm_of_0_refuses_immediates)
{
	struct request request;

	open_wire();
	set_wimm(0, 0);
	connect_mrc_pair();
	make_write(&request, &sender, 0, 0, 8);
	set_immediate(&request, 1);
	expect_refusal(&request, EINVAL);
	post_write(&sender, 0, 0, 8);
	finish_write(8);
}

KTAP_TEST(max_wimm_dest_overflow_is_an_invalid_request)
{
	open_wire();
	set_wimm(8, 2);
	connect_mrc_pair();
	wire_drops = drop_first_packet;
	post_immediates(4);
	WAIT_UNTIL(qp_state(&sender) == IBV_QPS_ERR);
	expect_qp_event(&receiver, IBV_EVENT_QP_REQ_ERR);
	for (int i = 0; i < 4; i++) {
		struct ibv_wc wc;

		WAIT_UNTIL(mrc_poll_cq(sender.mrc.cq, 1, &wc));
		if (wc.status == IBV_WC_REM_INV_REQ_ERR)
			return;
		ASSERT_EQ(wc.status, IBV_WC_WR_FLUSH_ERR);
	}
	FAIL("no request was blamed");
}

static const struct schedule {
	const char *name;
	uint8_t timeout, linear, exponential;
	unsigned int intervals; /* until the QP gives up */
} schedules[] = {
	{ "no retry", 17, 0, 0, 1 },
	{ "linear", 15, 5, 0, 6 },
	{ "exponential", 14, 0, 3, 1 + 2 + 4 + 8 },
	{ "both", 13, 2, 4, 3 + 2 + 4 + 8 + 16 },
};

/* A stalled guest can only make it later, so the time has no upper bound. */
static void timeout_and_retry_counts_set_the_resends(const struct schedule *schedule)
{
	uint64_t start;

	open_wire();
	sender.mrc.attr.timeout = schedule->timeout;
	sender.mrc.attr.retry.linear_cnt = schedule->linear;
	sender.mrc.attr.retry.exp_cnt = schedule->exponential;
	connect_mrc_pair();
	wire_drops = drop_everything;
	start = now_ns();
	post_write(&sender, 0, 0, 8);
	expect_completion(&sender, IBV_WC_RETRY_EXC_ERR);
	ASSERT_GE(now_ns() - start, schedule->intervals * (TIMEOUT_UNIT_NS << schedule->timeout));
	while_waiting();
	ASSERT_EQ(wire_log.first_packets, 1 + schedule->linear + schedule->exponential);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_ERR);
}
KTAP_TABLE(timeout_and_retry_counts_set_the_resends, schedules)

KTAP_TEST(retry_counts_may_change_under_traffic)
{
	struct mrc_qp_attr none = { .retry = { 0, 0 } };

	open_wire();
	connect_mrc_pair();
	wire_drops = drop_everything;
	post_write(&sender, 0, 0, 8);
	await_resends();
	assert_no_completion(&sender);
	ASSERT_EQ(mrc_modify_qp(sender.mrc.qp, NULL, 0, &none, MRC_QP_RETRY_CNT), 0);
	expect_completion(&sender, IBV_WC_RETRY_EXC_ERR);
}

KTAP_TEST(verbs_timeout_and_retry_count_do_not_shorten_retries)
{
	open_wire();
	sender.mrc.mask[IBV_QPS_RTS] = 0;
	sender.mrc.verbs_attr.timeout = 1;
	sender.mrc.verbs_attr.retry_cnt = 0;
	sender.mrc.verbs_mask[IBV_QPS_RTS] = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT;
	connect_mrc_pair();
	wire_drops = drop_everything;
	post_write(&sender, 0, 0, 8);
	await_resends();
	finish_write(8);
}

KTAP_TEST(lost_acks_repeat_no_immediate)
{
	open_wire();
	connect_mrc_pair();
	post_receives(&receiver, 0, 2);
	wire_drops = drop_replies;
	post_immediate(0, 8, 1);
	expect_immediate(&receiver, 1);
	await_resends();
	assert_no_completion(&sender);
	finish_write(8);
	assert_no_completion(&receiver);
}

static const struct amount mtus[] = {
	{ "256", IBV_MTU_256 },	  { "512", IBV_MTU_512 },   { "1024", IBV_MTU_1024 },
	{ "2048", IBV_MTU_2048 }, { "4096", IBV_MTU_4096 },
};

static void path_mtu_sets_the_payload(const struct amount *mtu)
{
	open_wire();
	sender.mrc.verbs_attr.path_mtu = mtu->value;
	receiver.mrc.verbs_attr.path_mtu = mtu->value;
	connect_mrc_pair();
	post_write(&sender, 0, 0, 8192);
	finish_write(8192);
	ASSERT_EQ(wire_log.largest_payload, 128 << mtu->value);
	ASSERT_EQ(wire_log.reach, 8192 / wire_log.largest_payload);
}
KTAP_TABLE(path_mtu_sets_the_payload, mtus)

static const struct amount hop_limits[] = { { "9", 9 }, { "0, the default", 0 } };

static void hop_limit_sets_the_ttl(const struct amount *hop_limit)
{
	open_wire();
	sender.mrc.verbs_attr.ah_attr.grh.hop_limit = hop_limit->value;
	connect_mrc_pair();
	post_write(&sender, 0, 0, 8);
	finish_write(8);
	ASSERT_EQ(wire_log.ttl, hop_limit->value ?: 64);
}
KTAP_TABLE(hop_limit_sets_the_ttl, hop_limits)

/* How many packets a new QP sends without hearing from its peer. */
static unsigned int starting_window(struct mrc_qp_hint_attr attr)
{
	struct mrc_qp_hint_init_attr init = { attr };

	sender.mrc.attr.qp_hint = mrc_create_qp_hint(sender.mrc.context, &init);
	sender.mrc.mask[IBV_QPS_INIT] = MRC_QP_HINT;
	connect_mrc_pair();
	wire_log = (struct wire_log){};
	wire_drops = drop_everything;
	post_write(&sender, 0, 0, BUFFER_SIZE);
	WAIT_UNTIL(wire_log.first_packets > 1);
	ASSERT_EQ(mrc_destroy_qp(sender.mrc.qp), 0);
	sender.mrc.qp = NULL;
	receiver.mrc.qp = NULL;
	return wire_log.reach;
}

KTAP_TEST(hints_of_sharing_shrink_the_starting_window)
{
	unsigned int alone;

	open_with_small_packets();
	alone = starting_window((struct mrc_qp_hint_attr){ 1, 1, 1, "" });
	ASSERT_LT(starting_window((struct mrc_qp_hint_attr){ 8, 1, 1, "" }), alone);
	ASSERT_LT(starting_window((struct mrc_qp_hint_attr){ 1, 1, 8, "" }), alone);
	ASSERT_LT(starting_window((struct mrc_qp_hint_attr){ 1, 8, 1, "" }), alone);
}
