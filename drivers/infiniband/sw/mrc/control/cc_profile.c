// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "connection.h"

static int mrc_cc_profile_change(struct mrc_control *control, struct mrc_profile *base,
				 enum mrc_profile_state to, const void *settings,
				 struct mrc_profile_error *error)
{
	struct mrc_cc_settings *old = &to_mrc_cc_profile(base)->settings;
	const struct mrc_cc_settings *new = settings;

	if (mrc_profile_stays_online(base, to) && new->algorithm != old->algorithm)
		return mrc_profile_refuse_online(error, MRC_A_CC_PROFILE_ALGORITHM);
	if (to != MRC_PROFILE_STATE_INIT && !new->algorithm)
		return mrc_profile_refuse_missing(error, MRC_A_CC_PROFILE_ALGORITHM);
	if (new->sets_nscc && new->algorithm && new->algorithm != &mrc_cc_nscc)
		return mrc_profile_refuse(error, EINVAL, MRC_A_CC_PROFILE_NSCC,
					  "these settings are for NSCC");
	if (to == MRC_PROFILE_STATE_ONLINE && new->algorithm == &mrc_cc_nscc && !new->has_nscc)
		return mrc_profile_refuse_missing(error, MRC_A_CC_PROFILE_NSCC);

	*old = *new;
	if (new->sets_nscc)
		mrc_connections_follow(control, base);
	return 0;
}

const struct mrc_profile_ops mrc_cc_profile_ops = {
	.size = sizeof(struct mrc_cc_profile),
	.change = mrc_cc_profile_change,
};

int mrc_cc_profile_add_default(struct mrc_control *control)
{
	struct mrc_profile *base = mrc_profile_create(control, MRC_CC_PROFILE, 0);

	if (IS_ERR(base))
		return PTR_ERR(base);
	to_mrc_cc_profile(base)->settings = (struct mrc_cc_settings){
		.algorithm = &mrc_cc_nscc,
		.has_nscc = true,
	};
	base->state = MRC_PROFILE_STATE_ONLINE;
	return 0;
}

/* Sets the part of a QP's @config that the profile decides. */
void mrc_cc_profile_configure(const struct mrc_cc_profile *profile, struct mrc_cc_config *config)
{
	config->ops = profile->settings.algorithm;
	if (config->ops == &mrc_cc_nscc)
		mrc_nscc_configure(config, &profile->settings.nscc);
}

/* Whether a QP's responder may ask its peer to slow down. */
bool mrc_cc_profile_has_flow_control(const struct mrc_cc_profile *profile)
{
	return !profile->settings.nscc.disable_flow_control;
}
