/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Values that the API and the kernel number differently. */
#ifndef MRC_CTL_TRANSLATE_H
#define MRC_CTL_TRANSLATE_H

#include <mrc_ctl.h>

#include "netlink/netlink.h"

/* The API's values, indexed by the kernel's, which start at 1. */
struct mrc_translation {
	int api[4];
};

extern const struct mrc_translation mrc_format_modes, mrc_ev_modes, mrc_ev_states;

/* For a value with no match both return 0, which is invalid on either side. */
uint32_t mrc_to_kernel(const struct mrc_translation *table, int value);
int mrc_from_kernel(const struct mrc_translation *table, uint32_t value);

/* Reads an EV and its state from a message with MRC_A_EV_* attributes. */
void mrc_read_ev(const struct mrc_nl_attrs *attrs, struct mrc_ctl_ev *ev,
		 enum mrc_ctl_ev_state *state);

#endif /* MRC_CTL_TRANSLATE_H */
