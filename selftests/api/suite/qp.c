// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating QPs, their states, and the rules for setting attributes. */
#include "mrc_endpoint.h"

#define NUMERIC_ATTRS \
	(MRC_QP_MAX_WIMM | MRC_QP_MAX_WIMM_DEST | MRC_QP_MPR | MRC_QP_MPR_DEST | MRC_QP_TIMEOUT | \
	 MRC_QP_EV_PROFILE_ID | MRC_QP_CC_PROFILE_ID | MRC_QP_RETRY_CNT | MRC_QP_CAP)
#define ALL_ATTRS (NUMERIC_ATTRS | MRC_QP_HINT | MRC_QP_VENDOR_CFG)

static const struct mrc_qp_attr defaults = {
	.mpr = { 8, 8 },
	.wimm = { 128, 128 },
	.timeout = 16,
	.retry = { 7, 6 },
};

static void expect_attrs(struct endpoint *endpoint, const struct mrc_qp_attr *want)
{
	struct mrc_qp_attr got;

	memset(&got, 0, sizeof(got));
	ASSERT_EQ(mrc_query_qp(endpoint->mrc.qp, NULL, 0, &got, ALL_ATTRS, NULL), 0);
	ASSERT_BYTES(&got, want, sizeof(got));
}

static void expect_create_fails(struct mrc_qp_init_attr init, int error)
{
	ASSERT_NULL(mrc_create_qp(sender.mrc.context, &init), error);
}

#define EXPECT_CREATE_FAILS(member, value, error) \
	do { \
		struct mrc_qp_init_attr changed = sender.mrc.init; \
\
		changed.member = (value); \
		expect_create_fails(changed, error); \
	} while (0)

KTAP_TEST(qp_refuses_bad_arguments)
{
	uint32_t qpn;

	open_mrc_pair();
	ASSERT_NULL(mrc_create_qp(NULL, &sender.mrc.init), EINVAL);
	ASSERT_NULL(mrc_create_qp(sender.mrc.context, NULL), EINVAL);
	EXPECT_CREATE_FAILS(pd, NULL, EINVAL);
	EXPECT_CREATE_FAILS(pd, receiver.pd, EINVAL);
	EXPECT_CREATE_FAILS(send_cq, NULL, EINVAL);
	EXPECT_CREATE_FAILS(recv_cq, receiver.mrc.cq, EINVAL);
	EXPECT_CREATE_FAILS(protocol_version, 2, EINVAL);
	EXPECT_CREATE_FAILS(send_ops_flags, IBV_QP_EX_WITH_RDMA_READ, EOPNOTSUPP);
	create_qp(&sender);
	ASSERT_MINUS_ONE(mrc_get_qpn(NULL, &qpn), EINVAL);
	ASSERT_MINUS_ONE(mrc_get_qpn(sender.mrc.qp, NULL), EINVAL);
	ASSERT_ERRNO(mrc_destroy_qp(NULL), EINVAL);
	ASSERT_ERRNO(mrc_query_qp(NULL, NULL, 0, NULL, 0, NULL), EINVAL);
	ASSERT_ERRNO(mrc_query_qp(sender.mrc.qp, NULL, IBV_QP_STATE, NULL, 0, NULL), EINVAL);
	ASSERT_ERRNO(mrc_query_qp(sender.mrc.qp, NULL, 0, &sender.mrc.attr, 1 << 20, NULL), EINVAL);
	ASSERT_ERRNO(mrc_modify_qp(NULL, NULL, 0, NULL, 0), EINVAL);
	ASSERT_ERRNO(mrc_modify_qp(sender.mrc.qp, NULL, 0, NULL, MRC_QP_MPR), EINVAL);
	ASSERT_ERRNO(mrc_modify_qp(sender.mrc.qp, NULL, 0, &sender.mrc.attr, 1 << 20), EINVAL);
}

KTAP_TEST(qp_sizes_stop_at_the_device_limits)
{
	struct ibv_device_attr device;

	open_mrc_pair();
	ASSERT_EQ(ibv_query_device(sender.context, &device), 0);
	EXPECT_CREATE_FAILS(cap.max_send_wr, device.max_qp_wr + 1, EINVAL);
	EXPECT_CREATE_FAILS(cap.max_recv_wr, device.max_qp_wr + 1, EINVAL);
	EXPECT_CREATE_FAILS(cap.max_send_sge, device.max_sge + 1, EINVAL);
	EXPECT_CREATE_FAILS(cap.max_inline_data, 513, EINVAL);
	sender.mrc.init.cap = (struct ibv_qp_cap){ device.max_qp_wr, device.max_qp_wr,
						   device.max_sge, device.max_sge, 512 };
	connect_mrc_pair();
	transfer(&sender);
}

KTAP_TEST(qp_query_returns_what_create_granted)
{
	struct mrc_qp_init_attr got;

	open_mrc_pair();
	sender.mrc.init.cap = (struct ibv_qp_cap){ 100, 33, 3, 1, 50 };
	sender.mrc.init.qp_context = &sender;
	sender.mrc.init.sq_sig_all = 1;
	sender.mrc.init.protocol_version = MRC_PROTOCOL_VERSION_1;
	sender.mrc.init.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE |
					 IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
	create_qp(&sender);
	ASSERT_EQ(mrc_query_qp(sender.mrc.qp, NULL, 0, NULL, 0, &got), 0);
	ASSERT_BYTES(&got.cap, &sender.mrc.init.cap, sizeof(got.cap));
	ASSERT_EQ(got.cap.max_send_wr, 128);
	ASSERT_EQ(got.cap.max_recv_wr, 64);
	ASSERT_GE(got.cap.max_send_sge, 3);
	ASSERT_GE(got.cap.max_inline_data, 50);
	ASSERT(got.qp_context == &sender && got.pd == sender.pd && got.sq_sig_all);
	ASSERT(got.send_cq == sender.mrc.cq && got.recv_cq == sender.mrc.cq);
}

KTAP_TEST(qp_has_defaults_and_answers_in_every_state)
{
	open_mrc_pair();
	create_qp(&sender);
	create_qp(&receiver);
	aim(&sender, &receiver);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_RESET);
	expect_attrs(&sender, &defaults);
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		step(&sender, state);
		ASSERT_EQ(qp_state(&sender), state);
		expect_attrs(&sender, &defaults);
	}
	ASSERT_EQ(set_state(&sender, IBV_QPS_ERR), 0);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_ERR);
	expect_attrs(&sender, &defaults);
}

KTAP_TEST(qp_keeps_its_attributes_until_reset)
{
	static struct mrc_qp_attr chosen = {
		.mpr = { 3, 32 },
		.wimm = { 5, 256 },
		.timeout = 24,
		.retry = { 2, 25 },
		.cap = MRC_QP_CAP_TRIM_NACK_DEST_UNSUPPORTED | MRC_QP_CAP_DYNAMIC_MPR |
		       MRC_QP_CAP_SVC_TIME_DEST_UNSUPPORTED,
		.vendor_cfg = "private",
	};
	struct mrc_qp_hint_init_attr hint = {};
	union ibv_gid peer_gid = host_gid(&h2);
	struct ibv_qp_attr got;

	open_mrc_pair();
	chosen.qp_hint = mrc_create_qp_hint(sender.mrc.context, &hint);
	sender.mrc.attr = chosen;
	sender.mrc.mask[IBV_QPS_INIT] = MRC_QP_HINT | MRC_QP_EV_PROFILE_ID | MRC_QP_CC_PROFILE_ID |
					MRC_QP_VENDOR_CFG;
	sender.mrc.mask[IBV_QPS_RTR] = MRC_QP_MAX_WIMM_DEST | MRC_QP_MPR_DEST | MRC_QP_CAP;
	sender.mrc.mask[IBV_QPS_RTS] = MRC_QP_MAX_WIMM | MRC_QP_MPR | MRC_QP_RETRY_CNT |
				       MRC_QP_TIMEOUT;
	connect_mrc_pair();
	expect_attrs(&sender, &chosen);
	ASSERT_EQ(mrc_query_qp(sender.mrc.qp, &got,
			       IBV_QP_AV | IBV_QP_DEST_QPN | IBV_QP_PATH_MTU | IBV_QP_SQ_PSN |
				       IBV_QP_RQ_PSN | IBV_QP_ACCESS_FLAGS,
			       NULL, 0, NULL),
		  0);
	ASSERT_BYTES(&got.ah_attr.grh.dgid, &peer_gid, sizeof(peer_gid));
	ASSERT_EQ(got.dest_qp_num, receiver.mrc.qpn);
	ASSERT_EQ(got.path_mtu, sender.mrc.verbs_attr.path_mtu);
	ASSERT_EQ(got.sq_psn, sender.mrc.verbs_attr.sq_psn);
	ASSERT_EQ(got.rq_psn, sender.mrc.verbs_attr.rq_psn);
	ASSERT_EQ(got.qp_access_flags, IBV_ACCESS_REMOTE_WRITE);
	transfer(&sender);
	ASSERT_EQ(set_state(&sender, IBV_QPS_RESET), 0);
	expect_attrs(&sender, &defaults);
}

static const struct setting {
	const char *name;
	int mask;
	int error;
	struct mrc_qp_attr attr;
} out_of_range[] = {
	{ "mpr 0", MRC_QP_MPR, EINVAL, { .mpr.mpr = 0 } },
	{ "mpr 33", MRC_QP_MPR, EINVAL, { .mpr.mpr = 33 } },
	{ "mpr_dest 0", MRC_QP_MPR_DEST, EINVAL, { .mpr.mpr_dest = 0 } },
	{ "mpr_dest 33", MRC_QP_MPR_DEST, EINVAL, { .mpr.mpr_dest = 33 } },
	{ "max_wimm 257", MRC_QP_MAX_WIMM, EINVAL, { .wimm.max_wimm = 257 } },
	{ "max_wimm_dest 257", MRC_QP_MAX_WIMM_DEST, EINVAL, { .wimm.max_wimm_dest = 257 } },
	{ "timeout 25", MRC_QP_TIMEOUT, EINVAL, { .timeout = 25 } },
	{ "linear_cnt 8", MRC_QP_RETRY_CNT, EINVAL, { .retry.linear_cnt = 8 } },
	{ "exp_cnt 26", MRC_QP_RETRY_CNT, EINVAL, { .retry.exp_cnt = 26 } },
	{ "an unknown capability", MRC_QP_CAP, EINVAL, { .cap = 1 << 9 } },
	{ "a missing EV profile", MRC_QP_EV_PROFILE_ID, ENOENT, { .profile.ev_profile_id = 9 } },
	{ "a missing CC profile", MRC_QP_CC_PROFILE_ID, ENOENT, { .profile.cc_profile_id = 9 } },
};

static void qp_is_unchanged_by(const struct setting *setting)
{
	open_mrc_endpoint(&sender, &h1);
	create_qp(&sender);
	sender.mrc.attr = setting->attr;
	/* A valid change beside it must not take effect either. */
	sender.mrc.mask[IBV_QPS_INIT] = setting->mask | MRC_QP_TIMEOUT;
	ASSERT_ERRNO(try_step(&sender, IBV_QPS_INIT), setting->error);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_RESET);
	expect_attrs(&sender, &defaults);
}
KTAP_TABLE(qp_is_unchanged_by, out_of_range)

static int change(int mask, struct mrc_qp_attr attr)
{
	return mrc_modify_qp(sender.mrc.qp, NULL, 0, &attr, mask);
}

KTAP_TEST(qp_settings_freeze_when_they_come_into_use)
{
	const struct mrc_qp_attr other = { .mpr = { 2, 2 }, .wimm = { 2, 2 } };

	open_mrc_pair();
	create_qp(&sender);
	create_qp(&receiver);
	aim(&sender, &receiver);
	step(&sender, IBV_QPS_INIT);
	step(&sender, IBV_QPS_RTR);
	sender.mrc.attr = other;
	sender.mrc.mask[IBV_QPS_RTS] = MRC_QP_MPR_DEST;
	ASSERT_ERRNO(try_step(&sender, IBV_QPS_RTS), EINVAL);
	sender.mrc.mask[IBV_QPS_RTS] = MRC_QP_MAX_WIMM_DEST;
	ASSERT_ERRNO(try_step(&sender, IBV_QPS_RTS), EINVAL);
	sender.mrc.mask[IBV_QPS_RTS] = 0;
	step(&sender, IBV_QPS_RTS);
	ASSERT_ERRNO(change(MRC_QP_MPR, other), EINVAL);
	ASSERT_ERRNO(change(MRC_QP_MAX_WIMM, other), EINVAL);
	ASSERT_EQ(change(NUMERIC_ATTRS, defaults), 0);
	expect_attrs(&sender, &defaults);
}

KTAP_TEST(qp_refuses_to_skip_a_state_or_go_back)
{
	open_mrc_pair();
	create_qp(&sender);
	ASSERT_ERRNO(set_state(&sender, IBV_QPS_RTR), EINVAL);
	ASSERT_ERRNO(set_state(&sender, IBV_QPS_RTS), EINVAL);
	connect_mrc_pair();
	ASSERT_ERRNO(set_state(&sender, IBV_QPS_INIT), EINVAL);
	ASSERT_ERRNO(set_state(&sender, IBV_QPS_RTR), EINVAL);
	transfer(&sender);
}

KTAP_TEST(qp_cur_state_asserts_the_state)
{
	open_mrc_endpoint(&sender, &h1);
	create_qp(&sender);
	sender.mrc.verbs_mask[IBV_QPS_INIT] = IBV_QP_CUR_STATE;
	sender.mrc.verbs_attr.cur_qp_state = IBV_QPS_INIT;
	ASSERT_ERRNO(try_step(&sender, IBV_QPS_INIT), EINVAL);
	sender.mrc.verbs_attr.cur_qp_state = IBV_QPS_RESET;
	step(&sender, IBV_QPS_INIT);
}

KTAP_TEST(qp_refuses_an_alternate_path)
{
	open_mrc_endpoint(&sender, &h1);
	create_qp(&sender);
	sender.mrc.verbs_mask[IBV_QPS_INIT] = IBV_QP_PATH_MIG_STATE;
	ASSERT_ERRNO(try_step(&sender, IBV_QPS_INIT), EINVAL);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_RESET);
}

KTAP_TEST(qp_leaves_it_to_the_region_to_allow_remote_writes)
{
	open_mrc_pair();
	new_target(&receiver, BUFFER_SIZE, IBV_ACCESS_LOCAL_WRITE);
	connect_mrc_pair();
	post_write(&sender, 0, 0, 8);
	expect_completion(&sender, IBV_WC_REM_ACCESS_ERR);
	ASSERT(is_untouched(receiver.target, BUFFER_SIZE));
}

KTAP_TEST(qp_connects_to_itself)
{
	open_mrc_pair();
	create_qp(&sender);
	connect_to(&sender, &sender);
	receiver = sender;
	post_write(&sender, 0, 0, 9000);
	expect_successes(&sender, 1);
	expect_placed(0, 9000);
}
