/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_CONTROL_CC_PROFILE_H
#define MRC_CONTROL_CC_PROFILE_H

#include "profile.h"
#include "transport/cc/congestion.h"
#include "transport/cc/nscc.h"

struct mrc_cc_profile {
	struct mrc_profile base;
	const struct mrc_cc_ops *algorithm;	/* NULL until it is set */
	bool has_nscc;
	struct mrc_nscc_params nscc;
};

#define to_mrc_cc_profile(profile) container_of_const(profile, struct mrc_cc_profile, base)

/* Ends with NULL. */

int mrc_cc_profile_add_default(struct mrc_device *device);

#endif /* MRC_CONTROL_CC_PROFILE_H */
