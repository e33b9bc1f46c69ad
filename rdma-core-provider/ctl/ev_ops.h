/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Runs the ev_op in an EV profile's attributes. The caller has checked its array. */
#ifndef MRC_CTL_EV_OPS_H
#define MRC_CTL_EV_OPS_H

#include "profile.h"

/* REPLACE_EV and MODIFY_EV_STATE. */
int mrc_change_evs(struct mrc_profile_call *profile);
/* QUERY_EV_STATE and QUERY_EV_ARRAY. */
int mrc_query_evs(struct mrc_profile_call *profile);

#endif /* MRC_CTL_EV_OPS_H */
