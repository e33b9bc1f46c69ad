/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_VERBS_QP_TYPES_H
#define MRC_VERBS_QP_TYPES_H

#include "qp/qp.h"

/* One call to modify a QP. */
struct mrc_qp_change {
	struct mrc_device *device;
	enum ib_qp_type qp_type;
	enum ib_qp_state from;
	enum ib_qp_state to;
	const struct ib_qp_attr *verbs;
	int verbs_mask;
	bool from_user;
	struct mrc_abi_modify_qp driver;
};

extern const struct mrc_qp_type mrc_rc_qp_type, mrc_ud_qp_type, mrc_driver_qp_type;

/* Whether the responder has been set up in this state, which fixes its attributes. */
static inline bool mrc_state_has_responder(enum ib_qp_state state)
{
	return state != IB_QPS_RESET && state != IB_QPS_INIT;
}

static inline bool mrc_state_has_requester(enum ib_qp_state state)
{
	return mrc_state_has_responder(state) && state != IB_QPS_RTR;
}

#endif /* MRC_VERBS_QP_TYPES_H */
