/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Congestion control profiles: an algorithm and its settings. */
#ifndef MRC_CONTROL_CC_PROFILE_H
#define MRC_CONTROL_CC_PROFILE_H

#include "profile.h"
#include "transport/cc/congestion.h"
#include "transport/cc/nscc.h"

struct mrc_cc_settings {
	const struct mrc_cc_ops *algorithm;	/* NULL until it is set */
	bool has_nscc;
	bool sets_nscc;				/* in a change: it names NSCC's settings */
	struct mrc_nscc_params nscc;
};

struct mrc_cc_profile {
	struct mrc_profile base;
	struct mrc_cc_settings settings;
};

#define to_mrc_cc_profile(profile) container_of_const(profile, struct mrc_cc_profile, base)

int mrc_cc_profile_add_default(struct mrc_control *control);
bool mrc_cc_profile_has_flow_control(const struct mrc_cc_profile *profile);
void mrc_cc_profile_configure(const struct mrc_cc_profile *profile, struct mrc_cc_config *config);

#endif /* MRC_CONTROL_CC_PROFILE_H */
