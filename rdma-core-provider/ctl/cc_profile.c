// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Congestion control profiles. */
#include "cc_profile.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "profile.h"

#define KNOWN_BITS \
	(MRC_PROFILE_STATE_BITS | MRC_CTL_CC_PROFILE_ALGORITHM | MRC_CTL_CC_PROFILE_CONFIG | \
	 MRC_CTL_CC_PROFILE_VENDOR_CFG)

#define NO_ALGORITHM "none"
#define MAX_NAME 64
/* Scale factors from the API's floats to the kernel's fixed-point values. */
#define PER_BYTE 1.0
#define PER_RATIO 65536.0

/* The result of the latest query of one profile, which cc_config points to. */
struct mrc_cc_config {
	uint64_t id;
	struct mrc_ctl_cc_nscc_cfg nscc;
};

static bool is_nscc(const char *algorithm)
{
	return strcmp(algorithm, MRC_NSCC_NAME) == 0;
}

/* Rounds to nearest, but never a positive value to 0, which selects the algorithm's default. */
static bool put_fixed(struct mrc_nl_request *request, uint16_t type, float value, double scale)
{
	double fixed = value * scale + 0.5;

	/* Written so that NaN fails. */
	if (!(value >= 0 && fixed <= UINT32_MAX))
		return false;
	mrc_nl_put_u32(request, type, (uint32_t)fixed ?: value > 0);
	return true;
}

static bool put_nscc(struct mrc_nl_request *request, const struct mrc_ctl_cc_nscc_cfg *nscc)
{
	size_t nest = mrc_nl_nest_begin(request, MRC_A_CC_PROFILE_NSCC);
	bool valid = put_fixed(request, MRC_A_NSCC_FI, nscc->fi, PER_BYTE) &&
		     put_fixed(request, MRC_A_NSCC_ETA, nscc->eta, PER_BYTE) &&
		     put_fixed(request, MRC_A_NSCC_FI_SCALE, nscc->fi_scale, PER_RATIO) &&
		     put_fixed(request, MRC_A_NSCC_GAMMA, nscc->gamma, PER_RATIO) &&
		     put_fixed(request, MRC_A_NSCC_MAX_MD_JUMP, nscc->max_md_jump, PER_RATIO);

	mrc_nl_put_u32(request, MRC_A_NSCC_BASE_RTT, nscc->base_rtt);
	mrc_nl_put_u32(request, MRC_A_NSCC_TARGET_DELAY, nscc->target_delay);
	mrc_nl_put_u32(request, MRC_A_NSCC_MAX_CWND, nscc->max_cwnd);
	mrc_nl_put_u32(request, MRC_A_NSCC_ADJUST_BYTES_THRESHOLD, nscc->adjust_bytes_threshold);
	mrc_nl_put_u32(request, MRC_A_NSCC_ADJUST_PERIOD_THRESHOLD, nscc->adjust_period_threshold);
	mrc_nl_put_u32(request, MRC_A_NSCC_QA_THRESHOLD, nscc->qa_threshold);
	mrc_nl_put_u32(request, MRC_A_NSCC_QA_GATE, nscc->qa_gate);
	mrc_nl_put_u32(request, MRC_A_NSCC_DISABLE_QA, nscc->disable_qa != 0);
	mrc_nl_nest_end(request, nest);
	return valid;
}

static void read_nscc(const struct nlattr *nest, struct mrc_ctl_cc_nscc_cfg *nscc)
{
	struct mrc_nl_attrs attrs;

	mrc_nl_parse_nest(nest, &attrs);
	nscc->fi = mrc_nl_uint(&attrs, MRC_A_NSCC_FI) / PER_BYTE;
	nscc->eta = mrc_nl_uint(&attrs, MRC_A_NSCC_ETA) / PER_BYTE;
	nscc->fi_scale = mrc_nl_uint(&attrs, MRC_A_NSCC_FI_SCALE) / PER_RATIO;
	nscc->gamma = mrc_nl_uint(&attrs, MRC_A_NSCC_GAMMA) / PER_RATIO;
	nscc->max_md_jump = mrc_nl_uint(&attrs, MRC_A_NSCC_MAX_MD_JUMP) / PER_RATIO;
	nscc->base_rtt = mrc_nl_uint(&attrs, MRC_A_NSCC_BASE_RTT);
	nscc->target_delay = mrc_nl_uint(&attrs, MRC_A_NSCC_TARGET_DELAY);
	nscc->max_cwnd = mrc_nl_uint(&attrs, MRC_A_NSCC_MAX_CWND);
	nscc->adjust_bytes_threshold = mrc_nl_uint(&attrs, MRC_A_NSCC_ADJUST_BYTES_THRESHOLD);
	nscc->adjust_period_threshold = mrc_nl_uint(&attrs, MRC_A_NSCC_ADJUST_PERIOD_THRESHOLD);
	nscc->qa_threshold = mrc_nl_uint(&attrs, MRC_A_NSCC_QA_THRESHOLD);
	nscc->qa_gate = mrc_nl_uint(&attrs, MRC_A_NSCC_QA_GATE);
	nscc->disable_qa = mrc_nl_uint(&attrs, MRC_A_NSCC_DISABLE_QA);
}

static int compare_configs(const void *first, const void *second)
{
	const struct mrc_cc_config *a = first, *b = second;

	return (a->id > b->id) - (a->id < b->id);
}

static struct mrc_cc_config *find_or_add_config(struct mrc_context *context, uint64_t id)
{
	struct mrc_cc_config *config = calloc(1, sizeof(*config));
	struct mrc_cc_config **found;

	if (!config)
		return NULL;

	config->id = id;
	found = tsearch(config, &context->cc_configs, compare_configs);
	if (!found || *found != config)
		free(config);
	return found ? *found : NULL;
}

static const void *store_config(const struct mrc_profile_call *profile, const struct nlattr *nest)
{
	struct mrc_cc_config *config;

	pthread_mutex_lock(&profile->context->lock);
	config = find_or_add_config(profile->context, profile->id);
	if (config)
		read_nscc(nest, &config->nscc);
	pthread_mutex_unlock(&profile->context->lock);
	return config ? &config->nscc : NULL;
}

static int read_profile(const struct mrc_nl_attrs *attrs, void *data)
{
	const struct mrc_profile_call *profile = data;
	struct mrc_ctl_cc_profile_attr *attr = profile->attr;
	bool nscc = is_nscc(mrc_nl_string(attrs, MRC_A_CC_PROFILE_ALGORITHM));
	const struct nlattr *nest = nscc ? attrs->table[MRC_A_CC_PROFILE_NSCC] : NULL;
	int mask = profile->mask;
	int err;

	err = mrc_profile_read_states(attrs, mask, &attr->profile_state, &attr->cur_profile_state);
	if (err)
		return err;
	if (mask & MRC_CTL_CC_PROFILE_ALGORITHM)
		attr->algorithm = nscc ? MRC_NSCC_NAME : NULL;
	if (mask & MRC_CTL_CC_PROFILE_VENDOR_CFG)
		memset(attr->vendor_cfg, 0, sizeof(attr->vendor_cfg));
	if (!(mask & MRC_CTL_CC_PROFILE_CONFIG))
		return 0;

	attr->cc_config = nest ? store_config(profile, nest) : NULL;
	return nest && !attr->cc_config ? -ENOMEM : 0;
}

static int query(struct mrc_profile_call *profile)
{
	return mrc_profile_get(profile, MRC_CMD_CC_PROFILE_GET, read_profile);
}

/* @algorithm is the one that the profile will have, and so says what cc_config points to. */
static int set(struct mrc_profile_call *profile, const char *algorithm)
{
	static const struct mrc_ctl_cc_nscc_cfg defaults;
	const struct mrc_ctl_cc_profile_attr *attr = profile->attr;
	struct mrc_nl_request request;
	int mask = profile->mask;

	mrc_profile_begin(profile, &request, MRC_CMD_CC_PROFILE_SET);
	mrc_profile_put_states(&request, mask, attr->profile_state, attr->cur_profile_state);
	if (mask & MRC_CTL_CC_PROFILE_ALGORITHM)
		mrc_nl_put_string(&request, MRC_A_CC_PROFILE_ALGORITHM, algorithm);
	if (mask & MRC_CTL_CC_PROFILE_CONFIG && is_nscc(algorithm) &&
	    !put_nscc(&request, attr->cc_config ?: &defaults)) {
		mrc_nl_discard(&request);
		return -EINVAL;
	}
	return mrc_nl_do(&profile->call.nl, &request, NULL, NULL);
}

static int set_for_current_algorithm(const struct mrc_nl_attrs *attrs, void *data)
{
	if (!mrc_nl_has(attrs, MRC_A_CC_PROFILE_ALGORITHM))
		return -EINVAL;
	return set(data, mrc_nl_string(attrs, MRC_A_CC_PROFILE_ALGORITHM));
}

static int modify(struct mrc_profile_call *profile)
{
	const struct mrc_ctl_cc_profile_attr *attr = profile->attr;

	if (profile->mask & MRC_CTL_CC_PROFILE_ALGORITHM) {
		const char *algorithm = attr->algorithm ?: NO_ALGORITHM;

		return strnlen(algorithm, MAX_NAME) < MAX_NAME ? set(profile, algorithm) : -EINVAL;
	}
	if (profile->mask & MRC_CTL_CC_PROFILE_CONFIG)
		return mrc_profile_get(profile, MRC_CMD_CC_PROFILE_GET, set_for_current_algorithm);
	return set(profile, NO_ALGORITHM);
}

int mrc_ctl_modify_cc_profile(struct mrc_context *mrc_ctx, uint64_t profile_id,
			      struct mrc_ctl_cc_profile_attr *attr, int attr_mask)
{
	return mrc_profile_run(modify, mrc_ctx, profile_id, attr, attr_mask, KNOWN_BITS);
}

int mrc_ctl_query_cc_profile(struct mrc_context *mrc_ctx, uint64_t profile_id,
			     struct mrc_ctl_cc_profile_attr *attr, int attr_mask)
{
	return mrc_profile_run(query, mrc_ctx, profile_id, attr, attr_mask, KNOWN_BITS);
}
