/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The handlers that the three types of profile share. */
#ifndef MRC_NETLINK_PROFILE_H
#define MRC_NETLINK_PROFILE_H

#include "family.h"

/**
 * struct mrc_nl_profile_type - how one type of profile looks in netlink
 * @type: which it is
 * @read: fill @settings with those of @old, if not NULL, and then with the request's
 * @fill: add its own attributes to a message
 */
struct mrc_nl_profile_type {
	enum mrc_profile_type type;
	int (*read)(void *settings, const struct mrc_profile *old, struct genl_info *info);
	int (*fill)(struct sk_buff *skb, const struct mrc_profile *profile);
};

int mrc_nl_profile_get(const struct mrc_nl_profile_type *type, struct genl_info *info);
int mrc_nl_profile_dump(const struct mrc_nl_profile_type *type, struct sk_buff *skb,
			struct netlink_callback *cb);
int mrc_nl_profile_set(const struct mrc_nl_profile_type *type, struct genl_info *info,
		       void *settings);

#endif /* MRC_NETLINK_PROFILE_H */
