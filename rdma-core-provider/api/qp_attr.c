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

/* One call of mrc_modify_qp(), on its way to the kernel. */
struct modification {
	struct ibv_qp_attr attr;
	int mask;
	struct mrc_abi_modify_qp mrc;
	struct mrc_qp_hint *hint; /* the one attached afterwards */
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

static bool moves_to(const struct modification *mod, enum ibv_qp_state state)
{
	return mod->mask & IBV_QP_STATE && mod->attr.qp_state == state;
}

static int submit(struct mrc_qp *qp, const struct modification *mod)
{
	int err = mrc_uqp_modify(&qp->base, &mod->attr, mod->mask, &mod->mrc, &qp->settings);

	if (!err && mod->mask & IBV_QP_PORT)
		qp->port = mod->attr.port_num;
	return err;
}

/*
 * An MRC QP uses every port; the one in the address vector only picks a GID
 * table. The RDMA core still wants the QP to have a port, and on the move to
 * RTR wants that to be the address vector's already.
 */
static int supply_port(struct mrc_qp *qp, struct modification *mod)
{
	uint8_t *av_port = &mod->attr.ah_attr.port_num;

	if (!(mod->mask & IBV_QP_AV)) {
		if (!qp->port && moves_to(mod, IBV_QPS_INIT)) {
			mod->mask |= IBV_QP_PORT;
			mod->attr.port_num = DEFAULT_PORT;
		}
		return 0;
	}

	if (!*av_port)
		*av_port = DEFAULT_PORT;
	mod->mask |= IBV_QP_PORT;
	mod->attr.port_num = *av_port;

	if (moves_to(mod, IBV_QPS_RTR) && *av_port != qp->port) {
		struct modification port_alone = {
			.attr.port_num = *av_port,
			.mask = IBV_QP_PORT,
		};

		return submit(qp, &port_alone);
	}
	return 0;
}

static void record(struct mrc_qp *qp, const struct modification *mod)
{
	if (moves_to(mod, IBV_QPS_RESET)) {
		mrc_hint_attach(&qp->hint, NULL);
		memset(qp->vendor_cfg, 0, sizeof(qp->vendor_cfg));
		qp->verbs_attrs_set = 0;
		qp->port = 0;
	} else {
		mrc_hint_attach(&qp->hint, mod->hint);
		qp->verbs_attrs_set |= mod->mask;
	}

	qp->base.forbids_immediates = !qp->settings.max_wimm;
	qp->base.lacks_destination = (qp->verbs_attrs_set & DESTINATION_ATTRS) != DESTINATION_ATTRS;
}

static int modify(struct mrc_qp *qp, struct modification *mod, const struct mrc_qp_attr *mrc_attr,
		  int mrc_mask)
{
	int err;

	mod->hint = mrc_mask & MRC_QP_HINT ? mrc_attr->qp_hint : qp->hint;
	if (mod->hint && mod->hint->context != qp->context)
		return EINVAL;

	mod->mrc.mask = mrc_mask & ~MRC_QP_VENDOR_CFG;
	attr_to_settings(&mod->mrc.settings, mrc_attr, mrc_mask);
	/* The hint takes effect now, and may have changed since it came. */
	if (mod->hint && moves_to(mod, IBV_QPS_RTS))
		mod->mrc.mask |= MRC_ABI_SET_HINTS;
	if (mod->mrc.mask & MRC_ABI_SET_HINTS)
		mrc_hint_to_settings(mod->hint, &mod->mrc.settings);

	err = supply_port(qp, mod);
	if (!err)
		err = submit(qp, mod);
	if (err)
		return err;

	if (mrc_mask & MRC_QP_VENDOR_CFG)
		memcpy(qp->vendor_cfg, mrc_attr->vendor_cfg, sizeof(qp->vendor_cfg));
	record(qp, mod);
	return 0;
}

int mrc_modify_qp(struct mrc_qp *qp, struct ibv_qp_attr *attr, int attr_mask,
		  struct mrc_qp_attr *mrc_attr, int mrc_attr_mask)
{
	struct modification mod = { .mask = attr_mask & ~IGNORED_VERBS_ATTRS };
	int err;

	if (!arguments_valid(qp, attr, attr_mask, mrc_attr, mrc_attr_mask))
		return fail_errno(EINVAL);
	if (attr_mask)
		mod.attr = *attr;

	pthread_mutex_lock(&qp->lock);
	err = modify(qp, &mod, mrc_attr, mrc_attr_mask);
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
