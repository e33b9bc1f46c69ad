// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Versions, device queries, contexts and hints. */
#include "mrc_endpoint.h"

#define ALL_HINT_ATTRS \
	(MRC_QP_HINT_NUM_QPS_PER_PEER | MRC_QP_HINT_NUM_SEND_PEERS | \
	 MRC_QP_HINT_NUM_REMOTE_RECV_PEERS | MRC_QP_HINT_VENDOR_CFG)

KTAP_TEST(version_matches_the_headers)
{
	uint32_t current = 1, oldest = 1, vendor = 1, vendor_oldest = 1;

	mrc_query_version(NULL, NULL, NULL, NULL);
	mrc_query_version(&current, &oldest, &vendor, &vendor_oldest);
	ASSERT_EQ(current, MRC_API_VER(1, 0, 1));
	ASSERT_EQ(oldest, MRC_API_LAST_SUPPORTED_VERSION);
	ASSERT_EQ(vendor, MRC_VENDOR_API_CURRENT_VERSION);
	ASSERT_EQ(vendor_oldest, MRC_VENDOR_API_LAST_SUPPORTED_VERSION);
}

KTAP_TEST(device_reports_its_limits)
{
	const struct mrc_device_attr *limits = &sender.mrc.limits;

	open_mrc_endpoint(&sender, &h1);
	ASSERT_EQ(limits->mrc_protocol_version, MRC_PROTOCOL_VERSION_1);
	ASSERT_EQ(limits->wimm_attr.max_wimm, 256);
	ASSERT_EQ(limits->wimm_attr.max_wimm_dest, 256);
	ASSERT_EQ(limits->mpr_attr.max_mpr, 32);
	ASSERT_EQ(limits->mpr_attr.mpr_resolution, 1);
	ASSERT_GT(limits->qp_attr.max_qp_hint, 0);
	ASSERT(limits->cap & MRC_DEVICE_CAP_DYNAMIC_MPR);
}

KTAP_TEST(device_query_ex_takes_either_context)
{
	open_mrc_endpoint(&sender, &h1);
	for (int given = 1; given <= 3; given++) {
		struct mrc_device_attr attr = {};
		int supported = 0;

		ASSERT_EQ(mrc_query_device_ex(given & 1 ? sender.context : NULL,
					      given & 2 ? sender.mrc.context : NULL, &attr,
					      &supported),
			  0);
		ASSERT(supported);
		ASSERT_BYTES(&attr, &sender.mrc.limits, sizeof(attr));
	}
}

KTAP_TEST(device_query_refuses_missing_arguments)
{
	struct ibv_context *verbs = open_device_named("mrc1");
	struct mrc_device_attr attr;
	int supported;

	ASSERT_MINUS_ONE(mrc_query_device(NULL, &attr, &supported), EINVAL);
	ASSERT_MINUS_ONE(mrc_query_device(verbs, NULL, &supported), EINVAL);
	ASSERT_MINUS_ONE(mrc_query_device(verbs, &attr, NULL), EINVAL);
	ASSERT_MINUS_ONE(mrc_query_device_ex(NULL, NULL, &attr, &supported), EINVAL);
}

KTAP_TEST(device_without_mrc_is_unsupported)
{
	struct ibv_context *verbs = open_device_named("rxe0");
	struct mrc_device_attr attr;
	int supported = 1, supported_ex = 1;

	ASSERT_EQ(mrc_query_device(verbs, &attr, &supported), 0);
	ASSERT_EQ(mrc_query_device_ex(verbs, NULL, &attr, &supported_ex), 0);
	ASSERT(!supported && !supported_ex);
	ASSERT_NULL(mrc_create_context(verbs, NULL), EOPNOTSUPP);
	ASSERT(ibv_alloc_pd(verbs));
}

static const struct version {
	const char *name;
	uint32_t value;
} versions[] = {
	{ "0", 0 },
	{ "1, a protocol version", MRC_PROTOCOL_VERSION_1 },
	{ "1.0.0", MRC_API_VER(1, 0, 0) },
	{ "1.0.1", MRC_API_VER(1, 0, 1) },
	{ "latest", MRC_API_VER_LATEST },
};

/* Older binaries have no vendor version, so that member may hold anything. */
static void context_accepts_version(const struct version *version)
{
	struct mrc_context_attr attr = { version->value, 0xdeadbeef };
	struct mrc_context *context = mrc_create_context(open_device_named("mrc1"), &attr);

	ASSERT(context);
	ASSERT_EQ(mrc_destroy_context(context), 0);
}
KTAP_TABLE(context_accepts_version, versions)

KTAP_TEST(context_refuses_bad_arguments)
{
	struct mrc_context_attr future = { .mrc_api_version_used = MRC_API_VER(2, 0, 0) };

	ASSERT_NULL(mrc_create_context(open_device_named("mrc1"), &future), EINVAL);
	ASSERT_NULL(mrc_create_context(NULL, NULL), EINVAL);
	ASSERT_MINUS_ONE(mrc_destroy_context(NULL), EINVAL);
}

KTAP_TEST(context_outlives_its_objects)
{
	open_mrc_pair();
	connect_mrc_pair();
	ASSERT_MINUS_ONE(mrc_destroy_context(sender.mrc.context), EBUSY);
	ASSERT_ERRNO(mrc_destroy_cq(sender.mrc.cq), EBUSY);
	transfer(&sender);
}

static struct mrc_qp_hint *create_hint(struct endpoint *endpoint)
{
	struct mrc_qp_hint_init_attr init = { .attr = { 2, 3, 4, "private" } };
	struct mrc_qp_hint *hint = mrc_create_qp_hint(endpoint->mrc.context, &init);

	ASSERT(hint);
	return hint;
}

static void expect_hint(struct mrc_qp_hint *hint, int mask, struct mrc_qp_hint_attr want)
{
	struct mrc_qp_hint_attr got = {};

	ASSERT_EQ(mrc_query_qp_hint(hint, &got, mask), 0);
	ASSERT_BYTES(&got, &want, sizeof(got));
}

KTAP_TEST(hint_is_read_and_changed_by_mask)
{
	struct mrc_qp_hint_attr change = { 20, 30, 40, "other" };
	struct mrc_qp_hint *hint;

	open_mrc_endpoint(&sender, &h1);
	hint = create_hint(&sender);
	expect_hint(hint, ALL_HINT_ATTRS, (struct mrc_qp_hint_attr){ 2, 3, 4, "private" });
	expect_hint(hint, MRC_QP_HINT_NUM_SEND_PEERS, (struct mrc_qp_hint_attr){ 0, 3, 0, "" });
	ASSERT_EQ(mrc_modify_qp_hint(hint, &change, MRC_QP_HINT_NUM_REMOTE_RECV_PEERS), 0);
	expect_hint(hint, ALL_HINT_ATTRS, (struct mrc_qp_hint_attr){ 2, 3, 40, "private" });
	ASSERT_EQ(mrc_modify_qp_hint(hint, &change, ALL_HINT_ATTRS), 0);
	expect_hint(hint, ALL_HINT_ATTRS, change);
	ASSERT_EQ(mrc_destroy_qp_hint(hint), 0);
}

KTAP_TEST(hint_refuses_bad_arguments)
{
	struct mrc_qp_hint_init_attr bad = { .attr = { 9, -1, 9, "" } };
	struct mrc_qp_hint *hint;

	open_mrc_endpoint(&sender, &h1);
	hint = create_hint(&sender);
	ASSERT_NULL(mrc_create_qp_hint(sender.mrc.context, &bad), EINVAL);
	ASSERT_NULL(mrc_create_qp_hint(sender.mrc.context, NULL), EINVAL);
	ASSERT_MINUS_ONE(mrc_modify_qp_hint(hint, &bad.attr, ALL_HINT_ATTRS), EINVAL);
	ASSERT_MINUS_ONE(mrc_modify_qp_hint(hint, &bad.attr, 1 << 10), EINVAL);
	ASSERT_MINUS_ONE(mrc_query_qp_hint(hint, &bad.attr, 1 << 10), EINVAL);
	ASSERT_MINUS_ONE(mrc_query_qp_hint(hint, NULL, ALL_HINT_ATTRS), EINVAL);
	ASSERT_MINUS_ONE(mrc_destroy_qp_hint(NULL), EINVAL);
	expect_hint(hint, ALL_HINT_ATTRS, (struct mrc_qp_hint_attr){ 2, 3, 4, "private" });
}

KTAP_TEST(hint_is_busy_until_its_last_qp_lets_go)
{
	struct mrc_qp *first;

	open_mrc_endpoint(&sender, &h1);
	sender.mrc.attr.qp_hint = create_hint(&sender);
	sender.mrc.mask[IBV_QPS_INIT] = MRC_QP_HINT;
	create_qp(&sender);
	step(&sender, IBV_QPS_INIT);
	first = sender.mrc.qp;
	create_qp(&sender);
	step(&sender, IBV_QPS_INIT);

	ASSERT_EQ(mrc_destroy_qp(first), 0);
	ASSERT_MINUS_ONE(mrc_destroy_qp_hint(sender.mrc.attr.qp_hint), EBUSY);
	ASSERT_EQ(set_state(&sender, IBV_QPS_RESET), 0);
	ASSERT_EQ(mrc_destroy_qp_hint(sender.mrc.attr.qp_hint), 0);
}

KTAP_TEST(hint_of_another_context_is_refused)
{
	open_mrc_pair();
	create_qp(&sender);
	sender.mrc.attr.qp_hint = create_hint(&receiver);
	sender.mrc.mask[IBV_QPS_INIT] = MRC_QP_HINT;
	ASSERT_ERRNO(try_step(&sender, IBV_QPS_INIT), EINVAL);
	ASSERT_EQ(mrc_destroy_qp_hint(sender.mrc.attr.qp_hint), 0);
}

KTAP_TEST(hint_limit_is_true)
{
	struct mrc_qp_hint_init_attr init = {};
	struct mrc_qp_hint *last = NULL;

	open_mrc_endpoint(&sender, &h1);
	for (uint32_t i = 0; i < sender.mrc.limits.qp_attr.max_qp_hint; i++)
		last = create_hint(&sender);
	ASSERT_NULL(mrc_create_qp_hint(sender.mrc.context, &init), ENOMEM);
	ASSERT_EQ(mrc_destroy_qp_hint(last), 0);
	create_hint(&sender);
}
