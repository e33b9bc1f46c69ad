/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Linux 6.1 has no split operations, which are what the netlink generator writes. */
#ifndef MRC_COMPAT_GENL_OPS_H
#define MRC_COMPAT_GENL_OPS_H

#include "compat.h"

#ifdef HAVE_GENL_SPLIT_OPS
static inline void compat_genl_set_ops(struct genl_family *family, const struct genl_split_ops *ops,
				       unsigned int count)
{
	family->split_ops = ops;
	family->n_split_ops = count;
}
#else
struct genl_split_ops {
	int (*pre_doit)(const struct genl_split_ops *ops, struct sk_buff *skb,
			struct genl_info *info);
	int (*doit)(struct sk_buff *skb, struct genl_info *info);
	int (*dumpit)(struct sk_buff *skb, struct netlink_callback *cb);
	const struct nla_policy *policy;
	unsigned int maxattr;
	u8 cmd;
	u8 flags;
};

struct compat_genl_tables {
	const struct genl_split_ops *split;
	struct genl_ops merged[U8_MAX];
};

static struct compat_genl_tables compat_genl_tables __maybe_unused;

static inline int compat_genl_pre_doit(const struct genl_ops *merged, struct sk_buff *skb,
				       struct genl_info *info)
{
	const struct genl_split_ops *ops = &compat_genl_tables.split[merged->internal_flags];

	return ops->pre_doit ? ops->pre_doit(ops, skb, info) : 0;
}

/* Merges each command's do entry with the dump entry after it. Both use the first's policy. */
static inline void compat_genl_set_ops(struct genl_family *family, const struct genl_split_ops *ops,
				       unsigned int count)
{
	struct genl_ops *merged = compat_genl_tables.merged;

	for (unsigned int i = 0; i < count; i++) {
		if (!i || ops[i].cmd != ops[i - 1].cmd)
			merged[family->n_ops++] = (struct genl_ops){
				.cmd = ops[i].cmd,
				.doit = ops[i].doit,
				.policy = ops[i].policy,
				.maxattr = ops[i].maxattr,
				.internal_flags = i,
			};
		merged[family->n_ops - 1].dumpit = ops[i].dumpit;
		merged[family->n_ops - 1].flags |= ops[i].flags & GENL_ADMIN_PERM;
	}
	compat_genl_tables.split = ops;
	family->ops = merged;
	family->pre_doit = compat_genl_pre_doit;
}
#endif

#endif /* MRC_COMPAT_GENL_OPS_H */
