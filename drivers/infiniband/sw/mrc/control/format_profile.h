/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_CONTROL_FORMAT_PROFILE_H
#define MRC_CONTROL_FORMAT_PROFILE_H

#include "profile.h"
#include "transport/ev_format.h"

struct mrc_format_profile {
	struct mrc_profile base;
	enum mrc_format_mode mode;	/* 0 until it is set */
	struct mrc_ev_format format;
};

#define to_mrc_format_profile(profile) container_of_const(profile, struct mrc_format_profile, base)

#endif /* MRC_CONTROL_FORMAT_PROFILE_H */
