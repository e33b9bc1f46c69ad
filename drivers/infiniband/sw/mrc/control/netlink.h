/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The generic netlink family. Documentation/netlink/specs/mrc.yaml defines it. */
#ifndef MRC_CONTROL_NETLINK_H
#define MRC_CONTROL_NETLINK_H

#include <net/genetlink.h>

#include "device.h"

/* Every top-level attribute set starts with the device's index. */
#define MRC_A_DEVICE	1

/* Adds the attributes of one object to a message; non-zero if they do not fit. */
typedef int mrc_fill_fn(struct sk_buff *skb, struct mrc_device *device, const void *object);

/* Where a dump has got to. It lives in the callback's scratch space. */
struct mrc_dump {
	u64 next;
};

static inline struct mrc_dump *mrc_dump_state(struct netlink_callback *cb)
{
	BUILD_BUG_ON(sizeof(struct mrc_dump) > sizeof(cb->ctx));
	return (struct mrc_dump *)cb->ctx;
}

/* Evaluates to -@error, having blamed @attr, which may be NULL, in the extack. */
#define mrc_refuse(info, attr, error, message) ({			\
	NL_SET_ERR_MSG_ATTR((info)->extack, attr, message);		\
	-(error);							\
})

/* True, with the extack filled in, if an attribute is not in the request or in a nest. */
#define mrc_lacks_nested(info, nest, attrs, type) ({			\
	struct netlink_ext_ack *extack_ = (info)->extack;		\
	bool lacks_ = NL_REQ_ATTR_CHECK(extack_, nest, attrs, type);	\
									\
	if (lacks_)							\
		NL_SET_ERR_MSG(extack_, "missing attribute " #type);	\
	lacks_;								\
})
#define mrc_lacks(info, type)	({					\
	const struct genl_info *info_ = (info);				\
									\
	mrc_lacks_nested(info_, NULL, info_->attrs, type);		\
})

int mrc_netlink_init(void);
void mrc_netlink_exit(void);
const struct nlattr *mrc_next_attr(const struct genl_info *info, int type,
				   const struct nlattr *previous);
struct mrc_device *mrc_netlink_device(const struct genl_info *info);
int mrc_netlink_check_port(const struct mrc_device *device, const struct genl_info *info,
			   const struct nlattr *number);
int mrc_netlink_count_batch(const struct genl_info *info, int type);
int mrc_netlink_reply(struct genl_info *info, struct mrc_device *device, mrc_fill_fn *fill,
		      const void *object, size_t size);
int mrc_netlink_dump_one(struct sk_buff *skb, struct netlink_callback *cb,
			 struct mrc_device *device, mrc_fill_fn *fill, const void *object);
void mrc_netlink_notify(struct mrc_device *device, u8 command, mrc_fill_fn *fill,
			const void *object);
void mrc_netlink_notify_later(struct mrc_device *device, u8 command, mrc_fill_fn *fill,
			      const void *object);
void mrc_netlink_event_work(struct work_struct *work);

/*
 * One command. Its handlers are given the device that the request names, with
 * the control lock held unless the command is @unlocked. A dump handler returns
 * -EMSGSIZE to be called again.
 */
struct mrc_command {
	const struct nla_policy *policy;
	unsigned int maxattr;
	int (*doit)(struct mrc_device *device, struct genl_info *info);
	int (*dump)(struct mrc_device *device, struct sk_buff *skb, struct netlink_callback *cb);
	bool privileged;
	bool unlocked;
	/* Its doit, or its dump, names no device and is given NULL. */
	bool doit_without_device;
	bool dump_without_device;
};

extern const struct mrc_command mrc_dev_get, mrc_dev_new, mrc_dev_del, mrc_dev_set;
extern const struct mrc_command mrc_port_get, mrc_port_set;
extern const struct mrc_command mrc_profile_get, mrc_format_set, mrc_ev_profile_set;
extern const struct mrc_command mrc_cc_profile_set;
extern const struct mrc_command mrc_ev_get, mrc_ev_set, mrc_qp_get, mrc_qp_ev_get;
extern const struct mrc_command mrc_endpoint_send;

struct mrc_qp;

void mrc_notify_port(const struct mrc_port *port);
void mrc_notify_qp_failure(const struct mrc_qp *qp);

#endif /* MRC_CONTROL_NETLINK_H */
