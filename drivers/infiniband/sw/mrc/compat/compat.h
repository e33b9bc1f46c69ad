/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * All that differs between kernels. The driver is written for the newest, and
 * this gives older ones the same names. features.mk defines the HAVE_ macros.
 */
#ifndef MRC_COMPAT_H
#define MRC_COMPAT_H

#include <linux/bitmap.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <net/genetlink.h>
#include <net/inet_dscp.h>
#include <net/ip6_fib.h>
#include <net/udp_tunnel.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

/* The core kernel */

#ifndef __counted_by
#define __counted_by(...)
#endif

#ifndef DEFINE_FLEX
#define DEFINE_FLEX(T, name, member, counter, n)			\
	enum { name##_count = (n) };					\
	union {								\
		u8 bytes[offsetof(T, member[name##_count])];		\
		T object;						\
	} name##_room = { .object.counter = name##_count };		\
	__auto_type name = &name##_room.object
#endif

#ifndef HAVE_FREE_BITMAP
DEFINE_FREE(bitmap, unsigned long *, bitmap_free(_T))
#endif

#ifndef HAVE_FREE_KVFREE
DEFINE_FREE(kvfree, void *, kvfree(_T))
#endif

#ifndef HAVE_GUARD_SPINLOCK_BH
DEFINE_LOCK_GUARD_1(spinlock_bh, spinlock_t, spin_lock_bh(_T->lock), spin_unlock_bh(_T->lock))
#endif

#ifndef HAVE_LIST_COUNT_NODES
static inline size_t list_count_nodes(const struct list_head *list)
{
	size_t count = 0;

	for (const struct list_head *node = list->next; node != list; node = node->next)
		count++;
	return count;
}
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags |= flags;
}
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*expired)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = expired;
}
#endif

#ifndef HAVE_DFL_WORKQUEUE
#define system_dfl_wq	system_unbound_wq
#endif

/* This too runs on the same CPU after the softirq, but with bottom halves on. */
#ifndef HAVE_BH_WORKQUEUE
#define system_bh_wq	system_highpri_wq
#endif

/* Whether crc32_le() uses the CPU's instructions, or only the crypto API does. */
#ifdef HAVE_CRC32_OPTIMIZATIONS
#define COMPAT_CRC32_IS_FAST	true
#else
#define COMPAT_CRC32_IS_FAST	false
#endif

/* Networking */

#ifndef dst_rt6_info
#define dst_rt6_info(entry)	container_of(entry, struct rt6_info, dst)
#endif

static inline unsigned int compat_dst_users(struct dst_entry *dst)
{
#ifdef HAVE_DST_RCUREF
	return rcuref_read(&dst->__rcuref);
#else
	return atomic_read(&dst->__refcnt);
#endif
}

static inline void compat_flowi4_set_dscp(struct flowi4 *flow, dscp_t dscp)
{
#ifdef HAVE_FLOWI4_DSCP
	flow->flowi4_dscp = dscp;
#else
	flow->flowi4_tos = inet_dscp_to_dsfield(dscp);
#endif
}

/* Older kernels' UDP GRO may merge packets whose ECN marks or DSCPs differ. */
static inline void compat_udp_enable_gro(struct sock *sk)
{
#ifdef HAVE_GRO_NETWORK_FLUSH
	udp_set_bit(GRO_ENABLED, sk);
#endif
}

#ifndef HAVE_DROP_QUEUE_PURGE
#define SKB_DROP_REASON_QUEUE_PURGE	SKB_DROP_REASON_NOT_SPECIFIED
#endif

#ifndef HAVE_UDP_TUNNEL_SK
#define setup_udp_tunnel_sock(net, sk, config)	setup_udp_tunnel_sock(net, (sk)->sk_socket, config)
#define udp_tunnel_sock_release(sk)		udp_tunnel_sock_release((sk)->sk_socket)
#endif

/* Netlink */

#ifndef HAVE_CONST_NLA_RANGE
#undef NLA_POLICY_FULL_RANGE
#define NLA_POLICY_FULL_RANGE(kind, limits) {				\
	.type = NLA_ENSURE_UINT_OR_BINARY_TYPE(kind),			\
	.validation_type = NLA_VALIDATE_RANGE_PTR,			\
	.range = (struct netlink_range_validation *)(limits),		\
}
#endif

#ifndef NL_SET_ERR_MSG_FMT
/*
 * The extack has no buffer, and its text is read after the handler returns.
 * Only privileged requests come here, and a slot is reused 32 refusals later.
 */
static inline void compat_extack_set(struct netlink_ext_ack *extack, const struct nlattr *attr,
				     const char *text)
{
	static char slots[32][80];
	static atomic_t turn;
	char *slot = slots[(unsigned int)atomic_inc_return(&turn) % ARRAY_SIZE(slots)];

	if (!extack)
		return;
	strscpy(slot, text, sizeof(*slots));
	extack->_msg = slot;
	extack->bad_attr = attr;
}

#define NL_SET_ERR_MSG_ATTR_FMT(extack, attr, ...) do {			\
	char text_[80];							\
									\
	snprintf(text_, sizeof(text_), __VA_ARGS__);			\
	compat_extack_set(extack, attr, text_);				\
} while (0)
#define NL_SET_ERR_MSG_FMT(extack, ...)	NL_SET_ERR_MSG_ATTR_FMT(extack, NULL, __VA_ARGS__)
#endif

#ifndef HAVE_GENL_INFO_DUMP
static inline const struct genl_info *compat_describe_dump(struct genl_info *info,
							   struct netlink_callback *cb)
{
	info->snd_seq = cb->nlh->nlmsg_seq;
	info->snd_portid = NETLINK_CB(cb->skb).portid;
	info->genlhdr = nlmsg_data(cb->nlh);
	info->attrs = genl_dumpit_info(cb)->attrs;
	info->extack = cb->extack;
	genl_info_net_set(info, sock_net(cb->skb->sk));
	return info;
}

/* The result lasts to the end of the caller's block. */
#define genl_info_dump(cb)	compat_describe_dump(&(struct genl_info){}, cb)
/* The kernel's own takes no const. */
#define genl_info_net(info)	read_pnet(&(info)->_net)

static inline void genl_info_init_ntf(struct genl_info *info, const struct genl_family *family,
				      u8 command)
{
	*info = (struct genl_info){ .genlhdr = (struct genlmsghdr *)info->user_ptr };
	info->genlhdr->cmd = command;
}
#endif

/*
 * Older kernels end a dump at -EMSGSIZE, and no header tells which. All of them
 * go on after a length.
 */
static inline int compat_dump_result(const struct sk_buff *skb, int err)
{
	return err == -EMSGSIZE && skb->len ? skb->len : err;
}

/* RDMA */

#ifndef HAVE_IB_UMEM_GET_VA
#define ib_umem_get_va	ib_umem_get
#endif

struct ib_dmah;

#endif /* MRC_COMPAT_H */
