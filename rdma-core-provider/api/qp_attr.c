// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Changing and querying a QP's verbs and MRC attributes. */
#include "fail.h"
#include "qp.h"

/* The API leaves these out, yet programs ported from RC set them. */
#define IGNORED_VERBS_ATTRS \
	(IBV_QP_PORT | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | \
	 IBV_QP_MIN_RNR_TIMER | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_MAX_DEST_RD_ATOMIC)

#define DESTINATION_ATTRS (IBV_QP_AV | IBV_QP_DEST_QPN)

#define ALL_MRC_ATTRS \
	(MRC_QP_MAX_WIMM | MRC_QP_MAX_WIMM_DEST | MRC_QP_MPR | MRC_QP_MPR_DEST | MRC_QP_TIMEOUT | \
	 MRC_QP_EV_PROFILE_ID | MRC_QP_CC_PROFILE_ID | MRC_QP_HINT | MRC_QP_RETRY_CNT | \
	 MRC_QP_CAP | MRC_QP_VENDOR_CFG)

#define DEFAULT_PORT 1

#define ASSERT_SAME(api, abi) static_assert((int)(api) == (int)(abi), #api)

/* These bits pass to the kernel unchanged. */
ASSERT_SAME(MRC_QP_MAX_WIMM, MRC_ABI_SET_MAX_WIMM);
ASSERT_SAME(MRC_QP_MAX_WIMM_DEST, MRC_ABI_SET_MAX_WIMM_DEST);
ASSERT_SAME(MRC_QP_MPR, MRC_ABI_SET_MPR);
ASSERT_SAME(MRC_QP_MPR_DEST, MRC_ABI_SET_MPR_DEST);
ASSERT_SAME(MRC_QP_TIMEOUT, MRC_ABI_SET_TIMEOUT);
ASSERT_SAME(MRC_QP_EV_PROFILE_ID, MRC_ABI_SET_EV_PROFILE);
ASSERT_SAME(MRC_QP_CC_PROFILE_ID, MRC_ABI_SET_CC_PROFILE);
ASSERT_SAME(MRC_QP_HINT, MRC_ABI_SET_HINTS);
ASSERT_SAME(MRC_QP_RETRY_CNT, MRC_ABI_SET_RETRIES);
ASSERT_SAME(MRC_QP_CAP, MRC_ABI_SET_CAPS);
ASSERT_SAME(MRC_QP_CAP_TRIM_NACK_DEST_UNSUPPORTED, MRC_ABI_QP_PEER_LACKS_TRIM_NACK);
ASSERT_SAME(MRC_QP_CAP_DYNAMIC_MPR, MRC_ABI_QP_DYNAMIC_MPR);
ASSERT_SAME(MRC_QP_CAP_SVC_TIME_DEST_UNSUPPORTED, MRC_ABI_QP_PEER_LACKS_SERVICE_TIME);

/* The arguments of mrc_modify_qp(), as the kernel takes them. */
struct modify_request {
	struct ibv_qp_attr attr;
	int mask;
	struct mrc_abi_modify_qp mrc;
	struct mrc_qp_hint *hint; /* to attach if the call succeeds */
};

static bool arguments_valid(const struct mrc_qp *qp, const void *attr, int mask,
			    const void *mrc_attr, int mrc_mask)
{
	return qp && (attr || !mask) && (mrc_attr || !mrc_mask) && !(mrc_mask & ~ALL_MRC_ATTRS);
}

static void attr_to_settings(struct mrc_abi_qp_settings *settings, const struct mrc_qp_attr *attr,
			     int mask)
{
	if (mask & MRC_QP_MAX_WIMM)
		settings->max_wimm = attr->wimm.max_wimm;
	if (mask & MRC_QP_MAX_WIMM_DEST)
		settings->max_wimm_dest = attr->wimm.max_wimm_dest;
	if (mask & MRC_QP_MPR)
		settings->mpr = attr->mpr.mpr;
	if (mask & MRC_QP_MPR_DEST)
		settings->mpr_dest = attr->mpr.mpr_dest;
	if (mask & MRC_QP_TIMEOUT)
		settings->timeout = attr->timeout;
	if (mask & MRC_QP_EV_PROFILE_ID)
		settings->ev_profile = attr->profile.ev_profile_id;
	if (mask & MRC_QP_CC_PROFILE_ID)
		settings->cc_profile = attr->profile.cc_profile_id;
	if (mask & MRC_QP_RETRY_CNT) {
		settings->linear_retries = attr->retry.linear_cnt;
		settings->exp_retries = attr->retry.exp_cnt;
	}
	if (mask & MRC_QP_CAP)
		settings->caps = attr->cap;
}

static void read_mrc_attr(const struct mrc_qp *qp, struct mrc_qp_attr *attr, int mask)
{
	const struct mrc_abi_qp_settings *settings = &qp->settings;

	if (mask & MRC_QP_MAX_WIMM)
		attr->wimm.max_wimm = settings->max_wimm;
	if (mask & MRC_QP_MAX_WIMM_DEST)
		attr->wimm.max_wimm_dest = settings->max_wimm_dest;
	if (mask & MRC_QP_MPR)
		attr->mpr.mpr = settings->mpr;
	if (mask & MRC_QP_MPR_DEST)
		attr->mpr.mpr_dest = settings->mpr_dest;
	if (mask & MRC_QP_TIMEOUT)
		attr->timeout = settings->timeout;
	if (mask & MRC_QP_EV_PROFILE_ID)
		attr->profile.ev_profile_id = settings->ev_profile;
	if (mask & MRC_QP_CC_PROFILE_ID)
		attr->profile.cc_profile_id = settings->cc_profile;
	if (mask & MRC_QP_HINT)
		attr->qp_hint = qp->hint;
	if (mask & MRC_QP_RETRY_CNT) {
		attr->retry.linear_cnt = settings->linear_retries;
		attr->retry.exp_cnt = settings->exp_retries;
	}
	if (mask & MRC_QP_CAP)
		attr->cap = settings->caps;
	if (mask & MRC_QP_VENDOR_CFG)
		memcpy(attr->vendor_cfg, qp->vendor_cfg, sizeof(attr->vendor_cfg));
}

static bool moves_to(const struct modify_request *req, enum ibv_qp_state state)
{
	return req->mask & IBV_QP_STATE && req->attr.qp_state == state;
}

static int modify_in_kernel(struct mrc_qp *qp, const struct modify_request *req)
{
	int err = mrc_base_qp_modify(&qp->base, &req->attr, req->mask, &req->mrc, &qp->settings);

	if (!err && req->mask & IBV_QP_PORT)
		qp->port = req->attr.port_num;
	return err;
}

/*
 * An MRC QP uses every port; the one in the address vector only picks a GID
 * table. The RDMA core still requires the QP to have a port, and refuses the
 * move to RTR unless that already equals the address vector's.
 */
static int set_port(struct mrc_qp *qp, struct modify_request *req)
{
	uint8_t *av_port = &req->attr.ah_attr.port_num;

	if (!(req->mask & IBV_QP_AV)) {
		if (!qp->port && moves_to(req, IBV_QPS_INIT)) {
			req->mask |= IBV_QP_PORT;
			req->attr.port_num = DEFAULT_PORT;
		}
		return 0;
	}

	if (!*av_port)
		*av_port = DEFAULT_PORT;
	req->mask |= IBV_QP_PORT;
	req->attr.port_num = *av_port;

	if (moves_to(req, IBV_QPS_RTR) && *av_port != qp->port) {
		struct modify_request port_only = {
			.attr.port_num = *av_port,
			.mask = IBV_QP_PORT,
		};

		return modify_in_kernel(qp, &port_only);
	}
	return 0;
}

static void update_cached_attrs(struct mrc_qp *qp, const struct modify_request *req)
{
	if (moves_to(req, IBV_QPS_RESET)) {
		mrc_hint_attach(&qp->hint, NULL);
		memset(qp->vendor_cfg, 0, sizeof(qp->vendor_cfg));
		qp->verbs_attrs_set = 0;
		qp->port = 0;
	} else {
		mrc_hint_attach(&qp->hint, req->hint);
		qp->verbs_attrs_set |= req->mask;
	}

	qp->base.no_immediates = !qp->settings.max_wimm;
	qp->base.no_destination = (qp->verbs_attrs_set & DESTINATION_ATTRS) != DESTINATION_ATTRS;
}

static int modify_locked(struct mrc_qp *qp, struct modify_request *req,
			 const struct mrc_qp_attr *mrc_attr, int mrc_mask)
{
	int err;

	req->hint = mrc_mask & MRC_QP_HINT ? mrc_attr->qp_hint : qp->hint;
	if (req->hint && req->hint->context != qp->context)
		return EINVAL;

	req->mrc.mask = mrc_mask & ~MRC_QP_VENDOR_CFG;
	attr_to_settings(&req->mrc.settings, mrc_attr, mrc_mask);
	/* The hint takes effect at RTS, and may have changed since it was attached. */
	if (req->hint && moves_to(req, IBV_QPS_RTS))
		req->mrc.mask |= MRC_ABI_SET_HINTS;
	if (req->mrc.mask & MRC_ABI_SET_HINTS)
		mrc_hint_to_settings(req->hint, &req->mrc.settings);

	err = set_port(qp, req);
	if (!err)
		err = modify_in_kernel(qp, req);
	if (err)
		return err;

	if (mrc_mask & MRC_QP_VENDOR_CFG)
		memcpy(qp->vendor_cfg, mrc_attr->vendor_cfg, sizeof(qp->vendor_cfg));
	update_cached_attrs(qp, req);
	return 0;
}

int mrc_modify_qp(struct mrc_qp *qp, struct ibv_qp_attr *attr, int attr_mask,
		  struct mrc_qp_attr *mrc_attr, int mrc_attr_mask)
{
	struct modify_request req = { .mask = attr_mask & ~IGNORED_VERBS_ATTRS };
	int err;

	if (!arguments_valid(qp, attr, attr_mask, mrc_attr, mrc_attr_mask))
		return fail_errno(EINVAL);
	if (attr_mask)
		req.attr = *attr;

	pthread_mutex_lock(&qp->lock);
	err = modify_locked(qp, &req, mrc_attr, mrc_attr_mask);
	pthread_mutex_unlock(&qp->lock);
	return err ? fail_errno(err) : 0;
}

int mrc_query_qp(struct mrc_qp *qp, struct ibv_qp_attr *attr, int attr_mask,
		 struct mrc_qp_attr *mrc_attr, int mrc_attr_mask,
		 struct mrc_qp_init_attr *init_attr)
{
	struct ibv_qp_init_attr verbs_init_attr;
	int err = 0;

	if (!arguments_valid(qp, attr, attr_mask, mrc_attr, mrc_attr_mask))
		return fail_errno(EINVAL);

	pthread_mutex_lock(&qp->lock);
	if (attr)
		err = mrc_verbs_query_qp(&qp->base.verbs.qp, attr, attr_mask, &verbs_init_attr);
	if (!err)
		read_mrc_attr(qp, mrc_attr, mrc_attr_mask);
	pthread_mutex_unlock(&qp->lock);
	if (err)
		return fail_errno(err);

	if (init_attr)
		*init_attr = qp->init_attr;
	return 0;
}
