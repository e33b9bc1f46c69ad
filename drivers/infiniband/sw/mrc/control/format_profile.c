// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "format_profile.h"

static_assert(MRC_EV_FIELDS == MRC_MAX_FIELDS && MRC_EV_BYTES == MRC_EV_SIZE);

static int mrc_format_profile_change(struct mrc_control *control, struct mrc_profile *base,
				     enum mrc_profile_state to, const void *settings,
				     struct mrc_profile_error *error)
{
	static const unsigned int mode_bits[] = {
		[MRC_FORMAT_MODE_UDP] = 16,
		[MRC_FORMAT_MODE_STEV] = 32,
		[MRC_FORMAT_MODE_SRV6] = 256,
	};
	struct mrc_format_settings *old = &to_mrc_format_profile(base)->settings;
	const struct mrc_format_settings *new = settings;
	bool new_widths = memcmp(&new->format, &old->format, sizeof(new->format));

	if (mrc_profile_stays_online(base, to)) {
		if (new->mode != old->mode)
			return mrc_profile_refuse_online(error, MRC_A_FORMAT_MODE);
		if (new_widths)
			return mrc_profile_refuse_online(error, MRC_A_FORMAT_WIDTHS);
	}
	if (to != MRC_PROFILE_STATE_INIT && !new->mode)
		return mrc_profile_refuse_missing(error, MRC_A_FORMAT_MODE);
	if (new->mode && mrc_ev_format_width(&new->format) > mode_bits[new->mode])
		return mrc_profile_refuse(error, EINVAL,
					  new_widths ? MRC_A_FORMAT_WIDTHS : MRC_A_FORMAT_MODE,
					  "too wide: udp holds 16 bits, stev 32 and srv6 256");
	if (to == MRC_PROFILE_STATE_ONLINE && !new->format.count)
		return mrc_profile_refuse(error, EINVAL, MRC_A_FORMAT_WIDTHS,
					  "a format needs fields to go online");

	*old = *new;
	return 0;
}

const struct mrc_profile_ops mrc_format_profile_ops = {
	.size = sizeof(struct mrc_format_profile),
	.change = mrc_format_profile_change,
};
