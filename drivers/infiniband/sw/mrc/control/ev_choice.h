/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Chooses the EVs of a profile in mode auto or generated. */
#ifndef MRC_CONTROL_EV_CHOICE_H
#define MRC_CONTROL_EV_CHOICE_H

#include "ev_profile.h"

void mrc_evs_choose(struct mrc_control *control, struct mrc_ev_profile *profile,
		    const struct mrc_ev_settings *settings, struct mrc_ev_slot *slots);

#endif /* MRC_CONTROL_EV_CHOICE_H */
