// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The QP state machine and its attributes. */
#include "counters.h"
#include "traffic.h"

KTAP_TEST(states_cannot_be_skipped)
{
	struct ibv_qp_attr attr;

	open_pair();
	attr = peer_attr(&sender);
	ASSERT_EQ(try_move(&sender, attr, IBV_QPS_RTR), EINVAL);
	ASSERT_EQ(try_move(&sender, attr, IBV_QPS_RTS), EINVAL);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_RESET);
	advance(&sender, attr, IBV_QPS_INIT);
	ASSERT_EQ(try_move(&sender, attr, IBV_QPS_RTS), EINVAL);
	advance(&sender, attr, IBV_QPS_RTS);
	ASSERT_EQ(try_move(&sender, attr, IBV_QPS_INIT), EINVAL);
	ASSERT_EQ(try_move(&sender, attr, IBV_QPS_RTR), EINVAL);
	ASSERT_EQ(try_move(&sender, attr, IBV_QPS_SQD), EOPNOTSUPP);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_RTS);
	force_state(&sender, IBV_QPS_ERR);
	ASSERT_EQ(try_move(&sender, attr, IBV_QPS_RTS), EINVAL);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_ERR);
}

KTAP_TEST(every_required_attribute_is_required)
{
	static const int masks[] = { INIT_MASK, RTR_MASK, RTS_MASK };
	struct ibv_qp_attr attr;

	open_pair();
	attr = peer_attr(&sender);
	for (size_t step = 0; step < ARRAY_SIZE(masks); step++) {
		attr.qp_state = IBV_QPS_INIT + step;
		for (int bit = IBV_QP_STATE << 1; bit <= masks[step]; bit <<= 1)
			if (masks[step] & bit)
				ASSERT_EQ(ibv_modify_qp(sender.qp, &attr, masks[step] & ~bit),
					  EINVAL);
		advance(&sender, attr, attr.qp_state);
	}
}

#define ASSERT_BAD_VALUE(state, field, value) \
	do { \
		struct ibv_qp_attr bad = peer_attr(&sender); \
\
		advance(&sender, bad, (state)-1); \
		bad.field = (value); \
		ASSERT_EQ(try_move(&sender, bad, state), EINVAL); \
		ASSERT_EQ(qp_state(&sender), (state)-1); \
	} while (0)

KTAP_TEST(bad_attribute_changes_nothing)
{
	open_pair();
	ASSERT_BAD_VALUE(IBV_QPS_INIT, port_num, 2);
	ASSERT_BAD_VALUE(IBV_QPS_INIT, pkey_index, 1);
	ASSERT_BAD_VALUE(IBV_QPS_RTR, path_mtu, 0);
	ASSERT_BAD_VALUE(IBV_QPS_RTR, path_mtu, IBV_MTU_4096 + 1);
	ASSERT_BAD_VALUE(IBV_QPS_RTR, dest_qp_num, 1 << 24);
	ASSERT_BAD_VALUE(IBV_QPS_RTR, ah_attr.is_global, 0);
	ASSERT_BAD_VALUE(IBV_QPS_RTS, rnr_retry, 8);
	ASSERT_BAD_VALUE(IBV_QPS_RTS, timeout, 32);
	ASSERT_BAD_VALUE(IBV_QPS_RTS, retry_cnt, 8);
	connect_endpoints(&sender, &receiver);
	assert_can_write(&sender);
}

KTAP_TEST(unusable_gids_fail_the_connection)
{
	struct ibv_port_attr port;
	struct ibv_qp_attr attr;

	open_pair();
	ASSERT_EQ(ibv_query_port(sender.context, 1, &port), 0);
	attr = peer_attr(&sender);
	advance(&sender, attr, IBV_QPS_INIT);

	attr.ah_attr.grh.sgid_index = port.gid_tbl_len - 1;
	ASSERT_EQ(try_move(&sender, attr, IBV_QPS_RTR), ENODATA);

	attr = peer_attr(&sender);
	attr.ah_attr.grh.dgid = (union ibv_gid){};
	ASSERT_NE(try_move(&sender, attr, IBV_QPS_RTR), 0);

	/* An IPv4 source with an IPv6 destination. */
	setup.addressing = OVER_IPV6;
	attr.ah_attr.grh.dgid = host_gid(&h2);
	ASSERT_NE(try_move(&sender, attr, IBV_QPS_RTR), 0);

	connect_endpoints(&sender, &receiver);
	assert_can_write(&sender);
}

KTAP_TEST(query_returns_what_was_set)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr set, got;

	setup.mtu = IBV_MTU_512;
	setup.timeout = 17;
	setup.retries = 5;
	setup.rnr_retries = 3;
	setup.signal_all = true;
	open_pair();
	set = peer_attr(&sender);
	set.sq_psn = 0xabcdef;
	/* Only five bits count. */
	set.min_rnr_timer = 32 + RNR_41_MS;
	advance(&sender, set, IBV_QPS_RTS);

	ASSERT_EQ(ibv_query_qp(sender.qp, &got, INIT_MASK | RTR_MASK | RTS_MASK | IBV_QP_CAP,
			       &init),
		  0);
	ASSERT_EQ(got.qp_state, IBV_QPS_RTS);
	ASSERT_EQ(got.port_num, 1);
	ASSERT_EQ(got.qp_access_flags, set.qp_access_flags);
	ASSERT_EQ(got.path_mtu, set.path_mtu);
	ASSERT_EQ(got.dest_qp_num, set.dest_qp_num);
	ASSERT_EQ(got.rq_psn, set.rq_psn);
	ASSERT_EQ(got.sq_psn, set.sq_psn);
	ASSERT_EQ(got.timeout, set.timeout);
	ASSERT_EQ(got.retry_cnt, set.retry_cnt);
	ASSERT_EQ(got.rnr_retry, set.rnr_retry);
	ASSERT_EQ(got.min_rnr_timer, RNR_41_MS);
	ASSERT_EQ(got.ah_attr.grh.sgid_index, set.ah_attr.grh.sgid_index);
	ASSERT_EQ(got.ah_attr.grh.hop_limit, set.ah_attr.grh.hop_limit);
	ASSERT_BYTES(got.ah_attr.grh.dgid.raw, set.ah_attr.grh.dgid.raw, sizeof(union ibv_gid));
	ASSERT_BYTES(&init.cap, &sender.cap, sizeof(init.cap));
	ASSERT_EQ(init.qp_type, IBV_QPT_RC);
	ASSERT(init.sq_sig_all);
}

KTAP_TEST(sends_need_rts_and_receives_need_init)
{
	struct request request;

	open_pair();
	make_write(&request, &sender, 1, 20000, 8);
	ASSERT_EQ(try_post_receive(&sender, 1), EINVAL);
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		ASSERT_EQ(try_post(&sender, &request), EINVAL);
		advance(&sender, peer_attr(&sender), state);
		post_receives(&sender, state, 1);
	}

	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTS);
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		post_write_imm(&receiver, state, 0, 8);
		expect_receive(&sender, state, 8);
	}
	assert_can_write(&sender);
}

KTAP_TEST(qp_takes_writes_from_rtr_on)
{
	open_pair();
	advance(&sender, peer_attr(&sender), IBV_QPS_RTS);
	advance(&receiver, peer_attr(&receiver), IBV_QPS_INIT);
	counters_start();
	post_write(&sender, 1, 0, 8);
	WAIT_UNTIL(counted(&h2, "rx_drop_qp_state"));
	ASSERT_EQ(counted(&h2, "rx_data_packets"), 0);

	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTR);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	assert_target(&receiver);
}

/* Leaves sends 0 to 2, the second unsignalled, and receives 0 and 1 outstanding. */
static void post_to_silent_peer(void)
{
	open_pair();
	advance(&sender, peer_attr(&sender), IBV_QPS_RTS);
	post_receives(&sender, 0, 2);
	for (uint64_t id = 0; id < 3; id++) {
		struct request request;

		make_write(&request, &sender, id, 20000, 9000);
		if (id == 1)
			request.wr.send_flags = 0;
		post_doomed(&sender, &request);
	}
}

KTAP_TEST(error_state_flushes_old_and_new_work)
{
	post_to_silent_peer();
	force_state(&sender, IBV_QPS_ERR);
	for (uint64_t id = 0; id < 3; id++)
		expect_send(&sender, id, IBV_WC_WR_FLUSH_ERR);
	expect_flushed_receive(&sender, 0);
	expect_flushed_receive(&sender, 1);

	for (uint64_t id = 3; id < 5; id++) {
		post_write(&sender, id, 0, 8);
		expect_send(&sender, id, IBV_WC_WR_FLUSH_ERR);
		post_receives(&sender, id, 1);
		expect_flushed_receive(&sender, id);
	}
	assert_no_completion(&sender);
}

KTAP_TEST(reset_discards_work_silently)
{
	post_to_silent_peer();
	force_state(&sender, IBV_QPS_RESET);
	assert_no_completion(&sender);

	setup.psn += 5000;
	connect_endpoints(&sender, &receiver);
	assert_can_write(&sender);
	post_receives(&sender, 7, 1);
	post_write_imm(&receiver, 7, 0, 8);
	expect_receive(&sender, 7, 8);
}

KTAP_TEST(failed_qps_are_reused_after_reset)
{
	struct request request;

	open_pair();
	for (int round = 0; round < 4; round++) {
		setup.psn += 5000;
		setup.mtu = IBV_MTU_256 + round;
		setup.addressing = round % 2 ? OVER_IPV6 : OVER_IPV4;
		connect_endpoints(&sender, &receiver);
		assert_can_write(&sender);
		assert_can_write(&receiver);
		assert_can_send(&sender);

		/* A Send that is too long for its receive fails both ends. */
		post_receives(&receiver, 1, 1);
		make_send(&request, &sender, 1, 0, 9000);
		post_doomed(&sender, &request);
		expect_send(&sender, 1, IBV_WC_REM_INV_REQ_ERR);
		expect_failed_receive(&receiver, 1, IBV_WC_LOC_LEN_ERR);
		force_state(&sender, IBV_QPS_RESET);
		force_state(&receiver, IBV_QPS_RESET);
	}
}
