// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The state machine of every kind of profile, and the settings of format and CC profiles. */
#include <math.h>

#include "controller.h"

#define STATE MRC_CTL_EV_PROFILE_STATE
#define CUR_STATE MRC_CTL_EV_PROFILE_CUR_STATE
/* Every kind gives this bit to a setting, and leaves the next to none. */
#define A_SETTING (1 << 2)
#define UNKNOWN_BIT (1 << 20)

static void moves_one_step_at_a_time(const struct kind *kind)
{
	controller_start();
	FAILS(move(kind, kind->id, OFFLINE), EINVAL);
	FAILS(move(kind, kind->id, ONLINE), EINVAL);
	ASSERT_EQ(profile_state(kind, kind->id), INIT);

	SUCCEEDS(kind->create(kind->id));
	ASSERT_EQ(profile_state(kind, kind->id), OFFLINE);
	FAILS(move(kind, kind->id, ONLINE + 1), EINVAL);
	SUCCEEDS(move(kind, kind->id, ONLINE));
	SUCCEEDS(move(kind, kind->id, ONLINE));
	FAILS(move(kind, kind->id, INIT), EINVAL);
	ASSERT_EQ(profile_state(kind, kind->id), ONLINE);

	/* OFFLINE keeps the settings, and INIT forgets them. */
	SUCCEEDS(move(kind, kind->id, OFFLINE));
	SUCCEEDS(move(kind, kind->id, ONLINE));
	SUCCEEDS(move(kind, kind->id, OFFLINE));
	SUCCEEDS(move(kind, kind->id, INIT));
	FAILS(move(kind, kind->id, OFFLINE), EINVAL);
}
KTAP_TABLE(moves_one_step_at_a_time, kinds)

static void current_state_is_asserted(const struct kind *kind)
{
	enum mrc_ctl_profile_state next, current;

	controller_start();
	SUCCEEDS(kind->create(kind->id));
	FAILS(kind->modify(kind->id, STATE | CUR_STATE, ONLINE, INIT), EINVAL);
	FAILS(kind->modify(kind->id, CUR_STATE, INIT, ONLINE), EINVAL);
	SUCCEEDS(kind->modify(kind->id, CUR_STATE, INIT, OFFLINE));
	SUCCEEDS(kind->modify(kind->id, STATE | CUR_STATE, ONLINE, OFFLINE));
	SUCCEEDS(kind->query(kind->id, CUR_STATE, &next, &current));
	ASSERT(next == ONLINE && current == ONLINE);
}
KTAP_TABLE(current_state_is_asserted, kinds)

static void masks_are_checked(const struct kind *kind)
{
	enum mrc_ctl_profile_state next, current;

	controller_start();
	FAILS(kind->query(kind->id, A_SETTING, &next, &current), EINVAL);
	SUCCEEDS(kind->create(kind->id));
	SUCCEEDS(kind->query(kind->id, A_SETTING | MRC_CTL_EV_PROFILE_VENDOR_CFG, &next, &current));
	FAILS(kind->query(kind->id, UNKNOWN_BIT, &next, &current), EINVAL);
	FAILS(kind->modify(kind->id, STATE | UNKNOWN_BIT, ONLINE, 0), EINVAL);
	SUCCEEDS(kind->modify(kind->id, 0, ONLINE, ONLINE));
	SUCCEEDS(kind->modify(kind->id, MRC_CTL_EV_PROFILE_VENDOR_CFG, ONLINE, ONLINE));
	ASSERT_EQ(profile_state(kind, kind->id), OFFLINE);
	mrc = NULL;
	FAILS(move(kind, kind->id, ONLINE), EINVAL);
}
KTAP_TABLE(masks_are_checked, kinds)

KTAP_TEST(null_attributes_need_an_empty_mask)
{
	controller_start();
	for (int mask = 0; mask <= STATE; mask++) {
		ASSERT_EQ(mrc_ctl_modify_ev_fmt_profile(mrc, FORMAT, NULL, mask), -mask);
		ASSERT_EQ(mrc_ctl_query_ev_fmt_profile(mrc, FORMAT, NULL, mask), -mask);
		ASSERT_EQ(mrc_ctl_modify_ev_profile(mrc, PROFILE, NULL, mask), -mask);
		ASSERT_EQ(mrc_ctl_query_ev_profile(mrc, PROFILE, NULL, mask), -mask);
		ASSERT_EQ(mrc_ctl_modify_cc_profile(mrc, CC, NULL, mask), -mask);
		ASSERT_EQ(mrc_ctl_query_cc_profile(mrc, CC, NULL, mask), -mask);
	}
	ASSERT_EQ(errno, EINVAL);
}

static int set_widths(struct mrc_ctl_ev_fmt_field *fields, int count)
{
	return SET_FORMAT(FORMAT, MRC_CTL_EV_FMT_PROFILE_OP,
			  .ev_fmt_op = { MRC_CTL_EV_FMT_OP_MODIFY_FIELDS, fields, count });
}

static int set_format_mode(enum mrc_ctl_ev_fmt_mode mode)
{
	return SET_FORMAT(FORMAT, MRC_CTL_EV_FMT_PROFILE_MODE, .ev_fmt_mode = mode);
}

static const struct format_case {
	const char *name;
	enum mrc_ctl_ev_fmt_mode mode;
	uint8_t widths[33];
} formats[] = {
	{ "UDP", MRC_CTL_EV_FMT_MODE_UDP, { 10, 6 } },
	{ "16 bits of STEV", MRC_CTL_EV_FMT_MODE_STEV, { 4, 4, 8 } },
	{ "SRv6", MRC_CTL_EV_FMT_MODE_SRV6, { 32, 16, 16, 16, 16, 16, 16, 32, 16, 16, 16, 16 } },
};

static void format_reads_back(const struct format_case *format)
{
	const int mask = MRC_CTL_EV_FMT_PROFILE_MODE | MRC_CTL_EV_FMT_PROFILE_OP;
	const int count = strlen((const char *)format->widths);
	struct mrc_ctl_ev_fmt_field fields[32] = {};
	struct mrc_ctl_ev_fmt_profile_attr attr = { .ev_fmt_op.op =
							    MRC_CTL_EV_FMT_OP_QUERY_FIELDS };

	controller_start();
	make_format(format->mode, format->widths);
	FAILS(mrc_ctl_query_ev_fmt_profile(mrc, FORMAT, &attr, mask), E2BIG);
	ASSERT_EQ(attr.ev_fmt_op.fmt_field_count, count);

	attr.ev_fmt_op.fmt_fields = fields;
	attr.ev_fmt_op.fmt_field_count = ARRAY_SIZE(fields);
	SUCCEEDS(mrc_ctl_query_ev_fmt_profile(mrc, FORMAT, &attr, mask));
	ASSERT_EQ(attr.ev_fmt_mode, format->mode);
	ASSERT_EQ(attr.ev_fmt_op.fmt_field_count, count);
	ASSERT_BYTES(fields, format->widths, sizeof(fields));

	memset(fields, 0, sizeof(fields));
	SUCCEEDS(mrc_ctl_modify_ev_fmt_profile(mrc, FORMAT, &attr, MRC_CTL_EV_FMT_PROFILE_OP));
	ASSERT_BYTES(fields, format->widths, sizeof(fields));

	attr.ev_fmt_op.op = MRC_CTL_EV_FMT_OP_MODIFY_FIELDS;
	FAILS(mrc_ctl_query_ev_fmt_profile(mrc, FORMAT, &attr, mask), EINVAL);
}
KTAP_TABLE(format_reads_back, formats)

KTAP_TEST(format_settings_add_up_and_are_checked)
{
	struct mrc_ctl_ev_fmt_field bytes[33];

	controller_start();
	memset(bytes, 8, sizeof(bytes));
	FAILS(set_format_mode(0), EINVAL);
	FAILS(set_format_mode(MRC_CTL_EV_FMT_MODE_STEV | MRC_CTL_EV_FMT_MODE_SRV6), EINVAL);
	SUCCEEDS(set_format_mode(MRC_CTL_EV_FMT_MODE_UDP));
	SUCCEEDS(move(FORMAT_KIND, FORMAT, OFFLINE));
	FAILS(move(FORMAT_KIND, FORMAT, ONLINE), EINVAL);

	FAILS(set_widths(bytes, 3), EINVAL);
	FAILS(set_widths(bytes, -1), EINVAL);
	FAILS(set_widths(NULL, 1), EINVAL);
	FAILS(SET_FORMAT(FORMAT, MRC_CTL_EV_FMT_PROFILE_OP, .ev_fmt_op = { 2, bytes, 1 }), EINVAL);
	SUCCEEDS(set_format_mode(MRC_CTL_EV_FMT_MODE_SRV6));
	FAILS(set_widths(bytes, 33), E2BIG);
	SUCCEEDS(set_widths(bytes, 32));
	FAILS(set_format_mode(MRC_CTL_EV_FMT_MODE_STEV), EINVAL);
	SUCCEEDS(set_widths(bytes, 2));

	SUCCEEDS(move(FORMAT_KIND, FORMAT, ONLINE));
	FAILS(set_widths(bytes, 1), EINVAL);
	FAILS(set_format_mode(MRC_CTL_EV_FMT_MODE_UDP), EINVAL);
}

KTAP_TEST(format_is_busy_under_an_online_profile)
{
	controller_start();
	make_udp_profile(2);
	FAILS(move(FORMAT_KIND, FORMAT, OFFLINE), EBUSY);
	SUCCEEDS(move(EV_KIND, PROFILE, OFFLINE));
	SUCCEEDS(move(FORMAT_KIND, FORMAT, OFFLINE));
	FAILS(move(EV_KIND, PROFILE, ONLINE), EINVAL);
}

static int set_nscc(struct mrc_ctl_cc_nscc_cfg config)
{
	return SET_CC(CC, MRC_CTL_CC_PROFILE_CONFIG, .cc_config = &config);
}

static int set_algorithm(const char *name)
{
	return SET_CC(CC, MRC_CTL_CC_PROFILE_ALGORITHM, .algorithm = name);
}

static const struct mrc_ctl_cc_nscc_cfg *nscc_of(uint64_t id)
{
	struct mrc_ctl_cc_profile_attr attr = {};

	SUCCEEDS(mrc_ctl_query_cc_profile(
		mrc, id, &attr, MRC_CTL_CC_PROFILE_ALGORITHM | MRC_CTL_CC_PROFILE_CONFIG));
	ASSERT_STRING(attr.algorithm, NSCC);
	ASSERT(attr.cc_config);
	return attr.cc_config;
}

KTAP_TEST(nscc_settings_read_back)
{
	/* Static, so that the padding is zero as the library's is. */
	static const struct mrc_ctl_cc_nscc_cfg zero, given = {
		.disable_qa = 1,
		.adjust_bytes_threshold = 32768,
		.adjust_period_threshold = 12001,
		.base_rtt = 12000,
		.eta = 614,
		.fi = 20480,
		.fi_scale = 0.25F,
		.gamma = 0.75F,
		.max_md_jump = 0.5F,
		.max_cwnd = 225000,
		.qa_gate = 3,
		.qa_threshold = UINT32_MAX,
		.target_delay = 9000,
	};
	const struct mrc_ctl_cc_nscc_cfg *kept;

	controller_start();
	make_nscc_profile(&given);
	kept = nscc_of(CC);
	ASSERT_BYTES(nscc_of(0), &zero, sizeof(zero));
	ASSERT_BYTES(kept, &given, sizeof(given));
	SUCCEEDS(SET_CC(CC, MRC_CTL_CC_PROFILE_CONFIG, .cc_config = NULL));
	ASSERT_BYTES(nscc_of(CC), &zero, sizeof(zero));
}

KTAP_TEST(floats_round_to_the_nearest_but_not_to_zero)
{
	const struct mrc_ctl_cc_nscc_cfg *got;

	controller_start();
	make_nscc_profile(&(struct mrc_ctl_cc_nscc_cfg){ .eta = 0.15F,
							 .fi = 614.6F,
							 .gamma = 0.8F,
							 .fi_scale = 1e-9F,
							 .max_md_jump = 1,
							 .disable_qa = 2 });
	got = nscc_of(CC);
	ASSERT(got->eta == 1 && got->fi == 615 && got->max_md_jump == 1);
	ASSERT(got->gamma == 52429.0F / 65536 && got->fi_scale == 1.0F / 65536);
	ASSERT_EQ(got->disable_qa, 1);
}

KTAP_TEST(bad_nscc_settings_change_nothing)
{
	const struct mrc_ctl_cc_nscc_cfg bad[] = {
		{ .eta = -0.1F },	  { .fi = NAN },	 { .fi = 5e9F },
		{ .fi_scale = INFINITY }, { .fi_scale = 65536 }, { .gamma = 1.01F },
		{ .max_md_jump = 2 },	  { .qa_gate = 32 },
	};

	controller_start();
	make_nscc_profile(&(struct mrc_ctl_cc_nscc_cfg){ .base_rtt = 5000 });
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		FAILS(set_nscc(bad[i]), EINVAL);
	ASSERT_EQ(nscc_of(CC)->base_rtt, 5000);
}

KTAP_TEST(algorithm_changes_only_offline)
{
	const int mask = MRC_CTL_CC_PROFILE_ALGORITHM | MRC_CTL_CC_PROFILE_CONFIG;
	struct mrc_ctl_cc_profile_attr attr = { .algorithm = "", .cc_config = "" };

	controller_start();
	FAILS(set_nscc((struct mrc_ctl_cc_nscc_cfg){}), EINVAL);
	FAILS(set_algorithm("reno"), EINVAL);
	SUCCEEDS(set_algorithm(NSCC));
	SUCCEEDS(move(CC_KIND, CC, OFFLINE));
	FAILS(move(CC_KIND, CC, ONLINE), EINVAL);

	SUCCEEDS(SET_CC(CC, mask | STATE, .profile_state = ONLINE, .algorithm = NULL));
	SUCCEEDS(mrc_ctl_query_cc_profile(mrc, CC, &attr, mask));
	ASSERT(!attr.algorithm && !attr.cc_config);
	FAILS(set_algorithm(NSCC), EINVAL);
}
