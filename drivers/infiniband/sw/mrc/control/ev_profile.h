/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* EV profiles: a set of EVs, and the table that QPs send by while it is online. */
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
	u8 reported;			/* the status in the last event */
};

struct mrc_ev_profile {
	struct mrc_profile base;
	struct mrc_ev_settings settings;
	/* From when it first goes offline. */
	struct mrc_ev_slot *slots;
	/* While it is online. */
	struct mrc_format_profile *format;	/* NULL in mode auto */
	struct mrc_ev_table *table;
	/* One count for each EV. QPs change them without the control lock. */
	atomic_t *qps_assuming_bad;
};

#define to_mrc_ev_profile(profile) container_of_const(profile, struct mrc_ev_profile, base)

/* Replaces, denies or allows the EV with the value and port of @old. */
struct mrc_ev_change {
	struct mrc_ev_slot old;
	struct mrc_ev_slot new;		/* its value, port and denial from now on */
	bool replace;
	bool all_copies;
};

static inline bool mrc_ev_slots_match(const struct mrc_ev_slot *a, const struct mrc_ev_slot *b)
{
	return a->port == b->port && !memcmp(&a->value, &b->value, sizeof(a->value));
}

int mrc_ev_profile_add_default(struct mrc_control *control);
int mrc_ev_profile_change_evs(struct mrc_control *control, struct mrc_ev_profile *profile,
			      const struct mrc_ev_change *changes, unsigned int count,
			      unsigned int *failed);

#endif /* MRC_CONTROL_EV_PROFILE_H */
