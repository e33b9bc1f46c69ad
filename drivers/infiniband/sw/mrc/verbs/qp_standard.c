// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RC and UD QPs, for verbs programs. They follow the verbs state table. */
#include "debug.h"
#include "qp_types.h"

/* RC's timeout unit is four times MRC's. */
#define RC_TIMEOUT_SHIFT	2

#define UNSUPPORTED	(IB_QP_ALT_PATH | IB_QP_PATH_MIG_STATE | IB_QP_RATE_LIMIT)
#define RC_SETTINGS	(MRC_ABI_SET_EV_PROFILE | MRC_ABI_SET_CC_PROFILE | MRC_ABI_SET_RECV)

static int mrc_standard_check_change(const struct mrc_qp_change *change)
{
	struct ib_device *ib = &change->device->ib;

	if (change->driver.mask & ~(change->qp_type == IB_QPT_RC ? RC_SETTINGS : 0))
		return mrc_refuse(ib, EOPNOTSUPP, "driver data: mask %#x is not for this QP type",
				  change->driver.mask);
	if (change->driver.mask && (change->from != IB_QPS_INIT || change->to != IB_QPS_INIT))
		return mrc_refuse(ib, EINVAL, "driver data: an RC QP takes it only in INIT");
	if (change->verbs_mask & UNSUPPORTED)
		return mrc_refuse(ib, EOPNOTSUPP,
				  "attr_mask: alternate paths and rate limits are not supported");
	if (change->to == IB_QPS_SQD)
		return mrc_refuse(ib, EOPNOTSUPP, "qp_state: SQD is not supported");
	if (!ib_modify_qp_is_ok(change->from, change->to, change->qp_type, change->verbs_mask))
		return mrc_refuse(ib, EINVAL,
				  "attr_mask: %#x does not fit a move from state %d to %d",
				  change->verbs_mask, change->from, change->to);
	return 0;
}

/* RC's timeout 0 means "never". A NACK, like an RNR NAK, comes from a live peer that is busy. */
static struct mrc_retry_policy mrc_rc_retry_policy(const struct mrc_qp_attr *attr)
{
	return (struct mrc_retry_policy){
		.timeout = attr->timeout ? min(attr->timeout + RC_TIMEOUT_SHIFT, MRC_MAX_TIMEOUT) :
					   MRC_MAX_TIMEOUT,
		.linear = attr->retry_cnt,
		.exponential = attr->timeout ? 0 : MRC_RETRY_FOREVER,
		.rnr = attr->rnr_retry,
		.nacks_are_free = attr->rnr_retry == MRC_RNR_RETRY_FOREVER,
	};
}

const struct mrc_qp_type mrc_rc_qp_type = {
	.check_change = mrc_standard_check_change,
	.retry_policy = mrc_rc_retry_policy,
	.opcodes = GENMASK(MRC_ABI_SEND_LOCAL_INV, 0),
	.rc = true,
};

const struct mrc_qp_type mrc_ud_qp_type = {
	.check_change = mrc_standard_check_change,
	.opcodes = BIT(MRC_ABI_SEND_SEND) | BIT(MRC_ABI_SEND_SEND_IMM),
	.datagram = true,
};
