// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Driver QPs, for the MRC API. Published MRC programs leave attributes out, give them
 * at other steps than the API says, and set no access flags. So no attribute is
 * required, and each is accepted until the half of the QP that needs it has started.
 */
#include "debug.h"
#include "qp_types.h"

#define DRIVER_ALWAYS	(IB_QP_STATE | IB_QP_CUR_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | \
			 IB_QP_ACCESS_FLAGS)
#define DRIVER_UNTIL_RTR	(IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN)

static bool mrc_driver_move_is_ok(enum ib_qp_state from, enum ib_qp_state to)
{
	switch (to) {
	case IB_QPS_RESET:
	case IB_QPS_ERR:
		return true;
	case IB_QPS_INIT:
		return !mrc_state_has_responder(from);
	case IB_QPS_RTR:
		return from == IB_QPS_INIT || from == IB_QPS_RTR;
	case IB_QPS_RTS:
		return from == IB_QPS_RTR || from == IB_QPS_RTS;
	default:
		return false;
	}
}

static int mrc_driver_check_change(const struct mrc_qp_change *change)
{
	struct ib_device *ib = &change->device->ib;
	int allowed = DRIVER_ALWAYS;

	if (!mrc_state_has_responder(change->from))
		allowed |= DRIVER_UNTIL_RTR;
	if (!mrc_state_has_requester(change->from))
		allowed |= IB_QP_SQ_PSN;

	if (change->driver.mask & MRC_ABI_SET_RECV)
		return mrc_refuse(ib, EOPNOTSUPP, "recv_flags: only an RC QP takes them");
	if (change->verbs_mask & ~allowed)
		return mrc_refuse(ib, EINVAL, "attr_mask: %#x cannot be set in state %d",
				  change->verbs_mask & ~allowed, change->from);
	if (!mrc_driver_move_is_ok(change->from, change->to))
		return mrc_refuse(ib, EINVAL, "qp_state: cannot move from state %d to %d",
				  change->from, change->to);
	return 0;
}

static struct mrc_retry_policy mrc_driver_retry_policy(const struct mrc_qp_attr *attr)
{
	return (struct mrc_retry_policy){
		.timeout = attr->settings.timeout,
		.linear = attr->settings.linear_retries,
		.exponential = attr->settings.exp_retries,
	};
}

const struct mrc_qp_type mrc_driver_qp_type = {
	.check_change = mrc_driver_check_change,
	.retry_policy = mrc_driver_retry_policy,
	.opcodes = BIT(MRC_ABI_SEND_WRITE) | BIT(MRC_ABI_SEND_WRITE_IMM),
	.lowers_mtu = true,
};
