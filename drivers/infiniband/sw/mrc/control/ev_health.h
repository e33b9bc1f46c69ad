/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Each QP judges EVs for itself, so one dead peer condemns nothing for the
 * rest. A profile only sums that up: an EV is assumed bad while some QP says so.
 */
#ifndef MRC_CONTROL_EV_HEALTH_H
#define MRC_CONTROL_EV_HEALTH_H

#include "ev_profile.h"

/* One EV of a profile, as a netlink message describes it. */
struct mrc_ev_view {
	const struct mrc_ev_profile *profile;
	u32 index;
	enum mrc_ev_status status;
};

/* Is told of each event that its profile's event mask selects, under the control lock. */
struct mrc_ev_listener {
	struct list_head node;
	void (*notify)(struct mrc_ev_listener *listener, const struct mrc_ev_view *view);
};

enum mrc_ev_status mrc_ev_status(const struct mrc_ev_profile *profile, u32 index);
void mrc_ev_health_assume_bad(struct mrc_control *control, struct mrc_ev_profile *profile,
			      u16 index, bool bad);
void mrc_ev_health_report(struct mrc_control *control, struct mrc_ev_profile *profile);
void mrc_ev_health_work(struct work_struct *work);

#endif /* MRC_CONTROL_EV_HEALTH_H */
