/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The generic netlink family. Documentation/netlink/specs/mrc.yaml defines it, and
 * "make netlink" generates its uAPI header and netlink_gen.[ch] from that. Each file
 * here has the handlers for one object; they parse, call the layers below, and reply.
 */
#ifndef MRC_NETLINK_FAMILY_H
#define MRC_NETLINK_FAMILY_H

#include "compat/genl_ops.h"
#include "control/ev_health.h"
#include "device.h"
#include "netlink_gen.h"

/* Every top-level attribute set starts with the device's index. */
#define MRC_A_DEVICE	1

/* Adds the attributes of one object to a message. Non-zero if they do not fit. */
typedef int mrc_nl_fill_fn(struct sk_buff *skb, struct mrc_device *device, const void *object);

/* Where a dump has got to. It lives in the callback's scratch space. */
struct mrc_nl_dump {
	u64 next;
};

static inline struct mrc_nl_dump *mrc_nl_dump_state(struct netlink_callback *cb)
{
	BUILD_BUG_ON(sizeof(struct mrc_nl_dump) > sizeof(cb->ctx));
	return (struct mrc_nl_dump *)cb->ctx;
}

/* Evaluates to -@error, having blamed @attr, which may be NULL, in the extack. */
#define mrc_nl_refuse(info, attr, error, message) ({			\
	NL_SET_ERR_MSG_ATTR((info)->extack, attr, message);		\
	-(error);							\
})

/* True, with the extack filled in, if an attribute is not in the request or in a nest. */
#define mrc_nl_lacks_nested(info, nest, attrs, type) ({		\
	struct netlink_ext_ack *extack_ = (info)->extack;		\
	bool lacks_ = NL_REQ_ATTR_CHECK(extack_, nest, attrs, type);	\
									\
	if (lacks_)							\
		NL_SET_ERR_MSG(extack_, "missing attribute " #type);	\
	lacks_;								\
})
#define mrc_nl_lacks(info, type)	({					\
	const struct genl_info *info_ = (info);				\
									\
	mrc_nl_lacks_nested(info_, NULL, info_->attrs, type);		\
})

/* family.c */
int mrc_nl_init(void);
void mrc_nl_exit(void);
struct mrc_device *mrc_nl_get_device(const struct genl_info *info);
struct mrc_device *mrc_nl_lock_device(const struct genl_info *info);
void mrc_nl_put_device(struct mrc_device *device);
void mrc_nl_unlock_device(struct mrc_device *device);
const struct nlattr *mrc_nl_next_attr(const struct genl_info *info, int type,
				      const struct nlattr *previous);
int mrc_nl_count_batch(const struct genl_info *info, int type);
int mrc_nl_check_port(const struct mrc_device *device, const struct genl_info *info,
		      const struct nlattr *number);
int mrc_nl_put_message(struct sk_buff *skb, const struct genl_info *info, int flags,
		       struct mrc_device *device, mrc_nl_fill_fn *fill, const void *object);
int mrc_nl_reply(struct genl_info *info, struct mrc_device *device, mrc_nl_fill_fn *fill,
		 const void *object, size_t size);
int mrc_nl_dump_one(struct sk_buff *skb, struct netlink_callback *cb, struct mrc_device *device,
		    mrc_nl_fill_fn *fill, const void *object);
void mrc_nl_init_event(struct genl_info *info, u8 command);
void mrc_nl_broadcast(struct mrc_device *device, struct sk_buff *event);

/* For the results of mrc_nl_get_device() and mrc_nl_lock_device(), which may be errors. */
DEFINE_FREE(mrc_nl_put, struct mrc_device *, mrc_nl_put_device(_T))
DEFINE_FREE(mrc_nl_unlock, struct mrc_device *, mrc_nl_unlock_device(_T))

/* events.c */
extern const struct mrc_event_ops mrc_nl_events;

/* For events, which describe an object as its own command does. */
mrc_nl_fill_fn mrc_nl_fill_port;		/* takes a struct mrc_port */
mrc_nl_fill_fn mrc_nl_fill_ev;			/* takes a struct mrc_ev_view */
mrc_nl_fill_fn mrc_nl_fill_locked_qp;		/* takes a struct mrc_qp */

/* ev.c */
int mrc_nl_read_ev_value(struct mrc_ev_value *value, const struct nlattr *attr,
			 const struct genl_info *info);

#endif /* MRC_NETLINK_FAMILY_H */
