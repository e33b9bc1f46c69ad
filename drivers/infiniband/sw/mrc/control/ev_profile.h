/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_CONTROL_EV_PROFILE_H
#define MRC_CONTROL_EV_PROFILE_H

#include "format_profile.h"
#include "net/ev_table.h"

struct mrc_ev_settings {
	enum mrc_ev_mode mode;		/* 0 until it is set */
	bool has_format;
	u64 format;
	u32 count;
	u32 min_active;
	u32 event_mask;
	struct mrc_ev_fields fields;
};

struct mrc_ev_slot {
	struct mrc_ev_value value;
	u8 port;			/* 0 while the slot is empty */
	bool denied;
	bool revived;			/* QPs are to forget that it is bad */
	u8 reported;			/* the status that events last gave */
};

struct mrc_ev_profile {
	struct mrc_profile base;
	struct mrc_ev_settings settings;
	/* Once it is offline. */
	struct mrc_ev_slot *slots;
	/* While it is online. */
	struct mrc_format_profile *format;	/* NULL in mode auto */
	struct mrc_ev_table *table;
	/* For each EV, the QPs that assume it bad. They count without the control lock. */
	atomic_t *doubters;
};

#define to_mrc_ev_profile(profile) container_of_const(profile, struct mrc_ev_profile, base)

int mrc_ev_profile_add_default(struct mrc_device *device);
struct mrc_ev_table *mrc_ev_profile_alloc_table(u32 count);
void mrc_ev_profile_publish(struct mrc_device *device, struct mrc_ev_profile *profile,
			    struct mrc_ev_table *table);

#endif /* MRC_CONTROL_EV_PROFILE_H */
