// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks the attributes of a call to modify a QP, and applies them to a copy of the QP's. */
#include "qp_types.h"
#include "verbs.h"

#define RC_MAX_TIMEOUT	31
#define RC_MAX_RETRIES	7

#define KNOWN_SETTINGS	(2 * MRC_ABI_SET_RECV - 1)
#define KNOWN_CAPS	(MRC_ABI_QP_PEER_LACKS_TRIM_NACK | MRC_ABI_QP_DYNAMIC_MPR | \
			 MRC_ABI_QP_PEER_LACKS_SERVICE_TIME)

static int mrc_qp_check_driver_data(const struct mrc_qp_change *change)
{
	const struct mrc_abi_modify_qp *driver = &change->driver;

	if ((driver->mask & ~KNOWN_SETTINGS) || driver->reserved ||
	    memchr_inv(driver->settings.reserved, 0, sizeof(driver->settings.reserved)))
		return mrc_refuse(&change->device->ib, EOPNOTSUPP,
				  "driver data: an unknown mask bit or reserved field is set");
	return 0;
}

static int mrc_qp_take_verbs(struct mrc_qp_attr *attr, const struct mrc_qp_change *change)
{
	const struct ib_qp_attr *verbs = change->verbs;
	struct ib_device *ib = &change->device->ib;
	int mask = change->verbs_mask;
	int err;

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
		attr->min_rnr_timer = verbs->min_rnr_timer & MRC_MAX_RNR_TIMER;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		attr->max_rd_atomic = verbs->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		attr->max_dest_rd_atomic = verbs->max_dest_rd_atomic;
	if (mask & IB_QP_QKEY)
		attr->qkey = verbs->qkey;

	if ((mask & IB_QP_PKEY_INDEX) && verbs->pkey_index)
		return mrc_refuse(ib, EINVAL, "pkey_index: there is only index 0");
	if ((mask & IB_QP_PATH_MTU) && ib_mtu_enum_to_int(verbs->path_mtu) < 0)
		return mrc_refuse(ib, EINVAL, "path_mtu: %d is not an enum ibv_mtu",
				  verbs->path_mtu);
	err = mrc_check_range(ib, attr->dest_qpn, 0, MRC_PSN_MASK) ?:
	      mrc_check_range(ib, attr->timeout, 0, RC_MAX_TIMEOUT) ?:
	      mrc_check_range(ib, attr->retry_cnt, 0, RC_MAX_RETRIES) ?:
	      mrc_check_range(ib, attr->rnr_retry, 0, RC_MAX_RETRIES) ?:
	      mrc_check_range(ib, attr->max_rd_atomic, 0, MRC_MAX_RD_ATOMIC) ?:
	      mrc_check_range(ib, attr->max_dest_rd_atomic, 0, MRC_MAX_RD_ATOMIC);
	if (err)
		return err;
	if (attr->max_dest_rd_atomic)
		attr->max_dest_rd_atomic = roundup_pow_of_two(attr->max_dest_rd_atomic);
	if (!(mask & IB_QP_AV))
		return 0;

	attr->address = verbs->ah_attr;
	attr->has_peer = true;
	if (change->from_user)
		err = mrc_peer_resolve_user(&attr->peer, &change->device->nic, &attr->address,
					    change->driver.dgid);
	else
		err = mrc_peer_resolve(&attr->peer, &change->device->nic, &attr->address);
	attr->address.grh.sgid_attr = NULL;
	return err;
}

static void mrc_qp_take_settings(struct mrc_abi_qp_settings *to,
				 const struct mrc_abi_modify_qp *command)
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
	if (command->mask & MRC_ABI_SET_RECV) {
		to->recv_flags = from->recv_flags;
		to->pack_shift = from->pack_shift;
	}
}

static int mrc_qp_check_ranges(struct ib_device *ib, const struct mrc_abi_qp_settings *attr)
{
	if (attr->caps & ~KNOWN_CAPS)
		return mrc_refuse(ib, EINVAL, "cap: unknown bits %#x", attr->caps & ~KNOWN_CAPS);
	if (attr->recv_flags &&
	    (attr->recv_flags & ~MRC_ABI_RECV_PACKED) != MRC_ABI_RECV_BARE_IMMEDIATES)
		return mrc_refuse(ib, EINVAL, "recv_flags: %#x is not a known combination",
				  attr->recv_flags);
	return mrc_check_range(ib, attr->pack_shift, 0, MRC_MAX_PACK_SHIFT) ?:
	       mrc_check_range(ib, attr->max_wimm, 0, MRC_MAX_WIMM) ?:
	       mrc_check_range(ib, attr->max_wimm_dest, 0, MRC_MAX_WIMM) ?:
	       mrc_check_range(ib, attr->mpr, 1, MRC_MAX_MPR) ?:
	       mrc_check_range(ib, attr->mpr_dest, 1, MRC_MAX_MPR) ?:
	       mrc_check_range(ib, attr->timeout, 0, MRC_MAX_TIMEOUT) ?:
	       mrc_check_range(ib, attr->linear_retries, 0, MRC_MAX_LINEAR_RETRIES) ?:
	       mrc_check_range(ib, attr->exp_retries, 0, MRC_RETRY_FOREVER);
}

/* The name of a setting that has changed although it is fixed in @state, or NULL. */
static const char *mrc_qp_fixed_setting(const struct mrc_abi_qp_settings *new,
					const struct mrc_abi_qp_settings *old,
					enum ib_qp_state state)
{
	if (!mrc_state_has_responder(state))
		return NULL;
	if (new->mpr_dest != old->mpr_dest)
		return "mpr_dest";
	if (new->max_wimm_dest != old->max_wimm_dest)
		return "max_wimm_dest";
	if (new->caps != old->caps)
		return "cap";
	if (new->ev_profile != old->ev_profile)
		return "ev_profile";
	if (new->cc_profile != old->cc_profile)
		return "cc_profile";

	if (!mrc_state_has_requester(state))
		return NULL;
	if (new->mpr != old->mpr)
		return "mpr";
	return new->max_wimm != old->max_wimm ? "max_wimm" : NULL;
}

/* On failure @attr is left half changed, so the caller passes a copy. */
static int mrc_qp_take_change(struct mrc_qp_attr *attr, const struct mrc_qp_type *type,
			      const struct mrc_qp_change *change)
{
	const struct mrc_abi_qp_settings old = attr->settings;
	struct ib_device *ib = &change->device->ib;
	const char *fixed;
	int err;

	err = mrc_qp_check_driver_data(change) ?: type->check_change(change) ?:
	      mrc_qp_take_verbs(attr, change);
	if (err)
		return err;

	mrc_qp_take_settings(&attr->settings, &change->driver);
	fixed = mrc_qp_fixed_setting(&attr->settings, &old, change->from);
	if (fixed)
		return mrc_refuse(ib, EINVAL, "%s: it is fixed in state %d", fixed, change->from);
	err = mrc_qp_check_ranges(ib, &attr->settings);
	if (!err && change->to == IB_QPS_RESET)
		mrc_qp_attr_reset(attr);
	return err;
}

/* Profiles are used from RTR on, but a wrong id should fail the call that gives it. */
static int mrc_qp_check_profiles(const struct mrc_qp_change *change)
{
	const struct mrc_abi_qp_settings *settings = &change->driver.settings;
	struct mrc_control *control = &change->device->control;

	if ((change->driver.mask & MRC_ABI_SET_EV_PROFILE) &&
	    !mrc_connection_find_profile(control, MRC_EV_PROFILE, settings->ev_profile))
		return -ENOENT;
	if ((change->driver.mask & MRC_ABI_SET_CC_PROFILE) &&
	    !mrc_connection_find_profile(control, MRC_CC_PROFILE, settings->cc_profile))
		return -ENOENT;
	return 0;
}

int mrc_modify_qp(struct ib_qp *ib, struct ib_qp_attr *verbs, int mask, struct ib_udata *udata)
{
	struct mrc_qp *qp = to_mrc_qp(ib);
	struct mrc_qp_change change = {
		.device = mrc_qp_device(qp),
		.qp_type = ib->qp_type,
		.verbs = verbs,
		.verbs_mask = mask,
		.from_user = udata,
	};
	struct mrc_abi_modify_qp_resp response;
	struct mrc_qp_attr attr;
	int err;

	err = mrc_udata_read(ib->device, udata, &change.driver, sizeof(change.driver));
	if (err)
		return err;

	/* The MAD layer asks for this after a failed send, which here leaves QP1 in RTS. */
	if (qp->gsi && mask == (IB_QP_STATE | IB_QP_CUR_STATE) &&
	    verbs->cur_qp_state == IB_QPS_SQE && verbs->qp_state == IB_QPS_RTS &&
	    READ_ONCE(qp->state) == IB_QPS_RTS)
		return 0;

	guard(mutex)(&qp->modify_lock);

	scoped_guard(spinlock_bh, &qp->lock) {
		change.from = qp->state;
		attr = qp->attr;
	}
	change.to = mask & IB_QP_STATE ? verbs->qp_state : change.from;
	if ((mask & IB_QP_CUR_STATE) && verbs->cur_qp_state != change.from)
		return mrc_refuse(ib->device, EINVAL, "cur_qp_state: the QP is in state %d",
				  change.from);
	err = mrc_qp_take_change(&attr, qp->type, &change);
	if (err)
		return err;

	/* Responding first means that a bad buffer cannot fail a change that is already made. */
	response.settings = attr.settings;
	err = mrc_udata_respond(udata, &response, sizeof(response));
	if (err)
		return err;

	if (change.to == IB_QPS_RESET) {
		mrc_qp_reset(qp);
		ib->port = qp->attr.port;
		return 0;
	}

	/* A storage client's recovery starts here, and must not wait for other QPs' set-up. */
	if (change.to == IB_QPS_ERR) {
		scoped_guard(spinlock_bh, &qp->lock)
			mrc_qp_fail(qp, MRC_QP_CAUSE_REQUESTED);
		return 0;
	}

	guard(mrc_control)(&change.device->control);

	return mrc_qp_check_profiles(&change) ?: mrc_qp_move(qp, change.from, change.to, &attr);
}
