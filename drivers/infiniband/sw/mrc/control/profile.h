/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the three types of profile share: an id, a state machine and users.
 * Everything here needs the device's control lock.
 */
#ifndef MRC_CONTROL_PROFILE_H
#define MRC_CONTROL_PROFILE_H

#include "netlink.h"

/* The attributes with which all three sets begin. */
#define MRC_A_PROFILE_ID		MRC_A_FORMAT_ID
#define MRC_A_PROFILE_STATE		MRC_A_FORMAT_STATE
#define MRC_A_PROFILE_EXPECTED_STATE	MRC_A_FORMAT_EXPECTED_STATE
#define MRC_A_PROFILE_PAD		MRC_A_FORMAT_PAD

#define MRC_PROFILE_POLICY								\
	[MRC_A_DEVICE] = { .type = NLA_U32 },						\
	[MRC_A_PROFILE_ID] = { .type = NLA_U64 },					\
	[MRC_A_PROFILE_STATE] = NLA_POLICY_MAX(NLA_U32, MRC_PROFILE_STATE_ONLINE),	\
	[MRC_A_PROFILE_EXPECTED_STATE] = NLA_POLICY_MAX(NLA_U32, MRC_PROFILE_STATE_ONLINE)

/* The first member of each type's own structure, which starts all zero. */
struct mrc_profile {
	struct list_head node;
	const struct mrc_profile_ops *ops;
	u64 id;
	enum mrc_profile_state state;
	u32 generation;		/* of its latest change, so that dumps can tell */
	u32 users;		/* of an online profile: QPs, or online EV profiles */
};

/**
 * struct mrc_profile_ops - one type of profile
 * @size: of its structure
 * @change: take a request's settings and get ready for state @to, or change nothing
 * @fill: add its own attributes to a message
 * @release: optional; free what it holds
 */
struct mrc_profile_ops {
	size_t size;
	int (*change)(struct mrc_device *device, struct mrc_profile *profile,
		      enum mrc_profile_state to, struct genl_info *info);
	int (*fill)(struct sk_buff *skb, const struct mrc_profile *profile);
	void (*release)(struct mrc_device *device, struct mrc_profile *profile);
};

extern const struct mrc_profile_ops mrc_format_ops, mrc_ev_profile_ops, mrc_cc_profile_ops;

struct mrc_profile *mrc_profile_find(struct mrc_device *device, enum mrc_profile_type type, u64 id);
struct mrc_profile *mrc_profile_find_online(struct mrc_device *device, enum mrc_profile_type type,
					    u64 id);
struct mrc_profile *mrc_profile_create(struct mrc_device *device, enum mrc_profile_type type,
				       u64 id);
void mrc_profile_touch(struct mrc_device *device, struct mrc_profile *profile);
int mrc_profile_set(struct mrc_device *device, struct genl_info *info);
void mrc_profiles_destroy(struct mrc_device *device);

static inline bool mrc_profile_stays_online(const struct mrc_profile *profile,
					    enum mrc_profile_state to)
{
	return profile->state == MRC_PROFILE_STATE_ONLINE && to == MRC_PROFILE_STATE_ONLINE;
}

static inline int mrc_profile_refuse_online(struct genl_info *info, const struct nlattr *attr)
{
	return mrc_refuse(info, attr, EINVAL, "this cannot change while the profile is online");
}

#endif /* MRC_CONTROL_PROFILE_H */
