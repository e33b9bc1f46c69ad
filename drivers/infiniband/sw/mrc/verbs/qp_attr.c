// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * RC QPs follow the verbs state table. Driver QPs require no attribute, since
 * real MRC programs leave them out or give them at other steps than the API
 * says; each is taken until the half of the QP that needs it has started.
 */
#include "qp_attr.h"

#define DEFAULT_MPR		8
/* About what an RC receiver holds before it slows the sender; each step costs 2 KiB. */
#define RC_MPR			4
#define RC_MAX_TIMEOUT		31
#define RC_MAX_RETRIES		7
#define RC_RNR_RETRY_FOREVER	7
/* RC's timeout unit is four times MRC's. */
#define RC_TIMEOUT_SHIFT	2

#define RC_UNSUPPORTED	(IB_QP_ALT_PATH | IB_QP_PATH_MIG_STATE | IB_QP_RATE_LIMIT)
#define DRIVER_ALWAYS	(IB_QP_STATE | IB_QP_CUR_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | \
			 IB_QP_ACCESS_FLAGS)
#define DRIVER_UNTIL_RTR	(IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN)
#define KNOWN_SETTINGS	(2 * MRC_ABI_SET_CAPS - 1)
#define KNOWN_CAPS	(MRC_ABI_QP_PEER_LACKS_TRIM_NACK | MRC_ABI_QP_DYNAMIC_MPR | \
			 MRC_ABI_QP_PEER_LACKS_SERVICE_TIME)

void mrc_qp_attr_reset(struct mrc_qp_attr *attr, enum ib_qp_type type)
{
	*attr = (struct mrc_qp_attr){
		.port = 1,
		.settings = {
			.max_wimm = 128,
			.max_wimm_dest = 128,
			.mpr = type == IB_QPT_RC ? RC_MPR : DEFAULT_MPR,
			.mpr_dest = DEFAULT_MPR,
			/* 67 ms at first, and 9 s in all. */
			.timeout = 16,
			.linear_retries = 7,
			.exp_retries = 6,
		},
	};
}

static bool is_receiving(enum ib_qp_state state)
{
	return state != IB_QPS_RESET && state != IB_QPS_INIT;
}

static bool is_sending(enum ib_qp_state state)
{
	return is_receiving(state) && state != IB_QPS_RTR;
}

static bool driver_move_is_ok(enum ib_qp_state from, enum ib_qp_state to)
{
	switch (to) {
	case IB_QPS_RESET:
	case IB_QPS_ERR:
		return true;
	case IB_QPS_INIT:
		return !is_receiving(from);
	case IB_QPS_RTR:
		return from == IB_QPS_INIT || from == IB_QPS_RTR;
	case IB_QPS_RTS:
		return from == IB_QPS_RTR || from == IB_QPS_RTS;
	default:
		return false;
	}
}

static int check_masks(const struct mrc_qp_change *change)
{
	const struct mrc_abi_modify_qp *driver = &change->driver;
	int allowed = DRIVER_ALWAYS;

	if ((driver->mask & ~KNOWN_SETTINGS) || driver->reserved ||
	    memchr_inv(driver->settings.reserved, 0, sizeof(driver->settings.reserved)))
		return -EOPNOTSUPP;

	if (change->type == IB_QPT_RC) {
		if (driver->mask || (change->verbs_mask & RC_UNSUPPORTED) ||
		    change->to == IB_QPS_SQD)
			return -EOPNOTSUPP;
		return ib_modify_qp_is_ok(change->from, change->to, IB_QPT_RC, change->verbs_mask) ?
		       0 : -EINVAL;
	}

	if (!is_receiving(change->from))
		allowed |= DRIVER_UNTIL_RTR;
	if (!is_sending(change->from))
		allowed |= IB_QP_SQ_PSN;
	if ((change->verbs_mask & ~allowed) || !driver_move_is_ok(change->from, change->to))
		return -EINVAL;
	return 0;
}

static int take_verbs(struct mrc_qp_attr *attr, const struct mrc_qp_change *change)
{
	const struct ib_qp_attr *verbs = change->verbs;
	int mask = change->verbs_mask;

	if (mask & IB_QP_PORT)
		attr->port = verbs->port_num;
	if (mask & IB_QP_ACCESS_FLAGS)
		attr->access = verbs->qp_access_flags;
	if (mask & IB_QP_PATH_MTU)
		attr->path_mtu = verbs->path_mtu;
	if (mask & IB_QP_DEST_QPN)
		attr->dest_qpn = verbs->dest_qp_num;
	if (mask & IB_QP_RQ_PSN)
		attr->rq_psn = verbs->rq_psn & MRC_PSN_MASK;
	if (mask & IB_QP_SQ_PSN)
		attr->sq_psn = verbs->sq_psn & MRC_PSN_MASK;
	if (mask & IB_QP_TIMEOUT)
		attr->timeout = verbs->timeout;
	if (mask & IB_QP_RETRY_CNT)
		attr->retry_cnt = verbs->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		attr->rnr_retry = verbs->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		attr->min_rnr_timer = verbs->min_rnr_timer;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		attr->max_rd_atomic = verbs->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		attr->max_dest_rd_atomic = verbs->max_dest_rd_atomic;

	if (((mask & IB_QP_PKEY_INDEX) && verbs->pkey_index) ||
	    ((mask & IB_QP_PATH_MTU) && ib_mtu_enum_to_int(verbs->path_mtu) < 0) ||
	    attr->dest_qpn > MRC_PSN_MASK || attr->timeout > RC_MAX_TIMEOUT ||
	    attr->retry_cnt > RC_MAX_RETRIES || attr->rnr_retry > RC_MAX_RETRIES)
		return -EINVAL;

	if (!(mask & IB_QP_AV))
		return 0;
	attr->address = verbs->ah_attr;
	attr->address.grh.sgid_attr = NULL;
	attr->has_peer = true;
	return mrc_peer_resolve(&attr->peer, change->device, &verbs->ah_attr);
}

static void take_settings(struct mrc_abi_qp_settings *to, const struct mrc_abi_modify_qp *command)
{
	const struct mrc_abi_qp_settings *from = &command->settings;

	if (command->mask & MRC_ABI_SET_MAX_WIMM)
		to->max_wimm = from->max_wimm;
	if (command->mask & MRC_ABI_SET_MAX_WIMM_DEST)
		to->max_wimm_dest = from->max_wimm_dest;
	if (command->mask & MRC_ABI_SET_MPR)
		to->mpr = from->mpr;
	if (command->mask & MRC_ABI_SET_MPR_DEST)
		to->mpr_dest = from->mpr_dest;
	if (command->mask & MRC_ABI_SET_TIMEOUT)
		to->timeout = from->timeout;
	if (command->mask & MRC_ABI_SET_EV_PROFILE)
		to->ev_profile = from->ev_profile;
	if (command->mask & MRC_ABI_SET_CC_PROFILE)
		to->cc_profile = from->cc_profile;
	if (command->mask & MRC_ABI_SET_CAPS)
		to->caps = from->caps;
	if (command->mask & MRC_ABI_SET_HINTS) {
		to->qps_per_peer = from->qps_per_peer;
		to->send_peers = from->send_peers;
		to->remote_recv_peers = from->remote_recv_peers;
	}
	if (command->mask & MRC_ABI_SET_RETRIES) {
		to->linear_retries = from->linear_retries;
		to->exp_retries = from->exp_retries;
	}
}

static int check_settings(const struct mrc_abi_qp_settings *new,
			  const struct mrc_abi_qp_settings *old, enum ib_qp_state state)
{
	if (new->max_wimm > MRC_MAX_WIMM || new->max_wimm_dest > MRC_MAX_WIMM ||
	    !new->mpr || new->mpr > MRC_MAX_MPR || !new->mpr_dest || new->mpr_dest > MRC_MAX_MPR ||
	    new->timeout > MRC_MAX_TIMEOUT || new->linear_retries > MRC_MAX_LINEAR_RETRIES ||
	    new->exp_retries > MRC_RETRY_FOREVER || (new->caps & ~KNOWN_CAPS))
		return -EINVAL;

	if (is_receiving(state) &&
	    (new->mpr_dest != old->mpr_dest || new->max_wimm_dest != old->max_wimm_dest ||
	     new->caps != old->caps || new->ev_profile != old->ev_profile ||
	     new->cc_profile != old->cc_profile))
		return -EINVAL;
	if (is_sending(state) && (new->mpr != old->mpr || new->max_wimm != old->max_wimm))
		return -EINVAL;
	return 0;
}

/* Any packet may take any port, so the smallest MTU rules. */
int mrc_qp_attr_settle_mtu(struct mrc_qp_attr *attr, const struct mrc_qp_change *change,
			   unsigned int outer_size)
{
	struct mrc_device *device = change->device;
	enum ib_mtu most = IB_MTU_4096;

	for (struct mrc_port *port = device->ports; port < mrc_ports_end(device); port++)
		most = min(most, mrc_port_mtu(port, outer_size));

	if (attr->path_mtu > most && change->type == IB_QPT_RC)
		return -EINVAL;
	attr->path_mtu = min_not_zero(attr->path_mtu, most);
	return 0;
}

/* On failure @attr is spoilt, so the caller passes a copy. */
int mrc_qp_attr_change(struct mrc_qp_attr *attr, const struct mrc_qp_change *change)
{
	const struct mrc_abi_qp_settings old = attr->settings;
	int err;

	err = check_masks(change) ?: take_verbs(attr, change);
	if (err)
		return err;
	take_settings(&attr->settings, &change->driver);
	err = check_settings(&attr->settings, &old, change->from);
	if (err)
		return err;

	if (change->to == IB_QPS_RESET)
		mrc_qp_attr_reset(attr, change->type);
	return 0;
}

void mrc_qp_attr_report(const struct mrc_qp_attr *attr, struct ib_qp_attr *verbs)
{
	*verbs = (struct ib_qp_attr){
		.path_mtu = attr->path_mtu,
		.rq_psn = attr->rq_psn,
		.sq_psn = attr->sq_psn,
		.dest_qp_num = attr->dest_qpn,
		.qp_access_flags = attr->access,
		.ah_attr = attr->address,
		.max_rd_atomic = attr->max_rd_atomic,
		.max_dest_rd_atomic = attr->max_dest_rd_atomic,
		.min_rnr_timer = attr->min_rnr_timer,
		.port_num = attr->port,
		.timeout = attr->timeout,
		.retry_cnt = attr->retry_cnt,
		.rnr_retry = attr->rnr_retry,
	};
}

struct mrc_retry_policy mrc_qp_attr_retry(const struct mrc_qp_attr *attr, enum ib_qp_type type)
{
	if (type != IB_QPT_RC)
		return (struct mrc_retry_policy){
			.timeout = attr->settings.timeout,
			.linear = attr->settings.linear_retries,
			.exponential = attr->settings.exp_retries,
		};

	/* RC's timeout 0 means "never". A NACK, like an RNR NAK, is a live peer's "not now". */
	return (struct mrc_retry_policy){
		.timeout = attr->timeout ? min(attr->timeout + RC_TIMEOUT_SHIFT, MRC_MAX_TIMEOUT) :
					   MRC_MAX_TIMEOUT,
		.linear = attr->retry_cnt,
		.exponential = attr->timeout ? 0 : MRC_RETRY_FOREVER,
		.nacks_are_free = attr->rnr_retry == RC_RNR_RETRY_FOREVER,
	};
}
