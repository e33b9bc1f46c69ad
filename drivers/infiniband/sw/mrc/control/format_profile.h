/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Format profiles: which header carries an EV, and how it is cut into fields. */
#ifndef MRC_CONTROL_FORMAT_PROFILE_H
#define MRC_CONTROL_FORMAT_PROFILE_H

#include "profile.h"
#include "transport/ev_format.h"

struct mrc_format_settings {
	enum mrc_format_mode mode;	/* 0 until it is set */
	struct mrc_ev_format format;
};

struct mrc_format_profile {
	struct mrc_profile base;
	struct mrc_format_settings settings;
};

#define to_mrc_format_profile(profile) container_of_const(profile, struct mrc_format_profile, base)

#endif /* MRC_CONTROL_FORMAT_PROFILE_H */
