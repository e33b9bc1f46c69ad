/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the three types of profile share: an id, a state machine and users.
 * Everything here needs the control lock.
 */
#ifndef MRC_CONTROL_PROFILE_H
#define MRC_CONTROL_PROFILE_H

#include "control.h"

/* The attributes with which the netlink sets of all three types begin. */
#define MRC_A_PROFILE_ID		MRC_A_FORMAT_ID
#define MRC_A_PROFILE_STATE		MRC_A_FORMAT_STATE
#define MRC_A_PROFILE_EXPECTED_STATE	MRC_A_FORMAT_EXPECTED_STATE
#define MRC_A_PROFILE_PAD		MRC_A_FORMAT_PAD

/* The first member of each type's own structure, which starts all zero. */
struct mrc_profile {
	struct list_head node;
	const struct mrc_profile_ops *ops;
	u64 id;
	enum mrc_profile_state state;
	u32 generation;		/* of its latest change, so that dumps can notice one */
	u32 users;		/* of an online profile: QPs, or online EV profiles */
};

/* Why a change was refused. Settings are named by their MRC_A_ constants. */
struct mrc_profile_error {
	const char *reason;
	int setting;
	bool missing;
};

/* These fill in @error, and evaluate to a negative errno. */
#define mrc_profile_refuse(error, errno, setting, reason) ({			\
	*(error) = (struct mrc_profile_error){ reason, setting };		\
	-(errno);								\
})
#define mrc_profile_refuse_missing(error, setting) ({				\
	*(error) = (struct mrc_profile_error){ "missing attribute " #setting, setting, true }; \
	-EINVAL;								\
})
#define mrc_profile_refuse_online(error, setting) \
	mrc_profile_refuse(error, EINVAL, setting, "this cannot change while the profile is online")

struct mrc_profile_change {
	enum mrc_profile_type type;
	u64 id;
	bool has_state;
	bool has_expected_state;
	enum mrc_profile_state state;
	enum mrc_profile_state expected_state;
	const void *settings;	/* all of them, in the type's own structure */
};

/**
 * struct mrc_profile_ops - one type of profile
 * @size: of its structure
 * @change: take new settings and get ready for state @to, or change nothing
 * @release: optional; free what it holds
 */
struct mrc_profile_ops {
	size_t size;
	int (*change)(struct mrc_control *control, struct mrc_profile *profile,
		      enum mrc_profile_state to, const void *settings,
		      struct mrc_profile_error *error);
	void (*release)(struct mrc_control *control, struct mrc_profile *profile);
};

extern const struct mrc_profile_ops mrc_format_profile_ops, mrc_ev_profile_ops, mrc_cc_profile_ops;

struct mrc_profile *mrc_profile_find(struct mrc_control *control, enum mrc_profile_type type,
				     u64 id);
struct mrc_profile *mrc_profile_find_online(struct mrc_control *control, enum mrc_profile_type type,
					    u64 id);
struct mrc_profile *mrc_profile_create(struct mrc_control *control, enum mrc_profile_type type,
				       u64 id);
void mrc_profile_touch(struct mrc_control *control, struct mrc_profile *profile);
int mrc_profile_set(struct mrc_control *control, const struct mrc_profile_change *change,
		    struct mrc_profile_error *error);
void mrc_profiles_destroy(struct mrc_control *control);

static inline bool mrc_profile_stays_online(const struct mrc_profile *profile,
					    enum mrc_profile_state to)
{
	return profile->state == MRC_PROFILE_STATE_ONLINE && to == MRC_PROFILE_STATE_ONLINE;
}

#endif /* MRC_CONTROL_PROFILE_H */
