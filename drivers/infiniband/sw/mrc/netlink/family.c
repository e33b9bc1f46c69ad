// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registers the family, finds the device that a request names, and frames messages. */
#include "family.h"
#include "lifecycle.h"

/* Included, not linked: its table of multicast groups is static, and it needs compat/. */
#include "netlink_gen.c"

/* The generated table, with our own check in place of GENL_ADMIN_PERM, which gives no reason. */
static struct genl_split_ops mrc_nl_family_ops[ARRAY_SIZE(mrc_nl_ops)] __ro_after_init;

static int mrc_nl_check_admin(const struct genl_split_ops *ops, struct sk_buff *skb,
			      struct genl_info *info)
{
	if (!netlink_capable(skb, CAP_NET_ADMIN))
		return mrc_nl_refuse(info, NULL, EPERM, "changes need CAP_NET_ADMIN");
	return 0;
}

static struct genl_family mrc_nl_family __ro_after_init = {
	.name = MRC_FAMILY_NAME,
	.version = MRC_FAMILY_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.mcgrps = mrc_nl_mcgrps,
	.n_mcgrps = ARRAY_SIZE(mrc_nl_mcgrps),
};

/* Devices outlive the family, and must not send to a group that is no longer ours. */
static bool mrc_nl_registered;

/* The caller puts it with ib_device_put(). */
struct mrc_device *mrc_nl_get_device(const struct genl_info *info)
{
	struct mrc_device *device;
	u32 index;

	if (mrc_nl_lacks(info, MRC_A_DEVICE))
		return ERR_PTR(-EINVAL);

	index = nla_get_u32(info->attrs[MRC_A_DEVICE]);
	device = mrc_device_get(genl_info_net(info), index, index);
	return device ?: ERR_PTR(mrc_nl_refuse(info, info->attrs[MRC_A_DEVICE], ENODEV,
					       "no such MRC device"));
}

/* As mrc_nl_get_device(), and takes the device's control lock. */
struct mrc_device *mrc_nl_lock_device(const struct genl_info *info)
{
	struct mrc_device *device = mrc_nl_get_device(info);

	if (!IS_ERR(device))
		mrc_control_lock(&device->control);
	return device;
}

void mrc_nl_put_device(struct mrc_device *device)
{
	if (!IS_ERR(device))
		ib_device_put(&device->ib);
}

void mrc_nl_unlock_device(struct mrc_device *device)
{
	if (!IS_ERR(device))
		mrc_control_unlock(&device->control);
	mrc_nl_put_device(device);
}

int mrc_nl_check_port(const struct mrc_device *device, const struct genl_info *info,
		      const struct nlattr *number)
{
	if (rdma_is_port_valid(&device->ib, nla_get_u8(number)))
		return 0;
	return mrc_nl_refuse(info, number, EINVAL, "the device has no such port");
}

/* Walks the request's attributes of a type that may repeat, starting from NULL. */
const struct nlattr *mrc_nl_next_attr(const struct genl_info *info, int type,
				      const struct nlattr *previous)
{
	const void *from = genlmsg_data(info->genlhdr), *end = from + genlmsg_len(info->genlhdr);

	if (previous)
		from = (const void *)previous + nla_total_size(nla_len(previous));
	return nla_find(from, end - from, type);
}

/* How many attributes of @type the request has, or an error if too many. */
int mrc_nl_count_batch(const struct genl_info *info, int type)
{
	const struct nlattr *attr = NULL;
	int count = 0;

	while ((attr = mrc_nl_next_attr(info, type, attr)))
		if (++count > MRC_MAX_BATCH)
			return mrc_nl_refuse(info, attr, E2BIG, "a batch has at most 4096 entries");
	return count;
}

int mrc_nl_put_message(struct sk_buff *skb, const struct genl_info *info, int flags,
		       struct mrc_device *device, mrc_nl_fill_fn *fill, const void *object)
{
	void *header = genlmsg_put(skb, info->snd_portid, info->snd_seq, &mrc_nl_family, flags,
				   info->genlhdr->cmd);

	if (!header)
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_DEVICE, device->ib.index) ||
	    (fill && fill(skb, device, object))) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

/* The reply has room for @size bytes beyond the default. @fill may be NULL. */
int mrc_nl_reply(struct genl_info *info, struct mrc_device *device, mrc_nl_fill_fn *fill,
		 const void *object, size_t size)
{
	struct sk_buff *skb = genlmsg_new(GENLMSG_DEFAULT_SIZE + size, GFP_KERNEL);
	int err;

	if (!skb)
		return -ENOMEM;
	err = mrc_nl_put_message(skb, info, 0, device, fill, object);
	if (err) {
		nlmsg_free(skb);
		return err;
	}
	return genlmsg_reply(skb, info);
}

/* Returns -EMSGSIZE if the object must wait for the next part of the dump. */
int mrc_nl_dump_one(struct sk_buff *skb, struct netlink_callback *cb,
		    struct mrc_device *device, mrc_nl_fill_fn *fill, const void *object)
{
	struct nlmsghdr *message = (struct nlmsghdr *)skb_tail_pointer(skb);
	int err = mrc_nl_put_message(skb, genl_info_dump(cb), NLM_F_MULTI, device, fill, object);

	if (!err)
		nl_dump_check_consistent(cb, message);
	return err;
}

/* Describes a notification to mrc_nl_put_message(). */
void mrc_nl_init_event(struct genl_info *info, u8 command)
{
	genl_info_init_ntf(info, &mrc_nl_family, command);
}

/* Sends @event to every namespace that can see the device. NULL reports that one was lost. */
void mrc_nl_broadcast(struct mrc_device *device, struct sk_buff *event)
{
	struct net *net;

	rcu_read_lock();
	for_each_net_rcu(net) {
		struct sk_buff *copy;

		if (!READ_ONCE(mrc_nl_registered) || !genl_has_listeners(&mrc_nl_family, net, 0) ||
		    !rdma_dev_access_netns(&device->ib, net))
			continue;

		copy = event ? skb_clone(event, GFP_ATOMIC) : NULL;
		if (copy)
			genlmsg_multicast_netns(&mrc_nl_family, net, copy, 0, 0, GFP_ATOMIC);
		else
			genl_set_err(&mrc_nl_family, net, 0, 0, -ENOBUFS);
	}
	rcu_read_unlock();
	consume_skb(event);
}

int mrc_nl_init(void)
{
	int err;

	for (unsigned int i = 0; i < ARRAY_SIZE(mrc_nl_ops); i++) {
		struct genl_split_ops *ops = &mrc_nl_family_ops[i];

		*ops = mrc_nl_ops[i];
		if ((ops->flags & GENL_ADMIN_PERM) && (ops->flags & GENL_CMD_CAP_DO) &&
		    !WARN_ON(ops->pre_doit)) {
			ops->flags &= ~GENL_ADMIN_PERM;
			ops->pre_doit = mrc_nl_check_admin;
		}
	}
	compat_genl_set_ops(&mrc_nl_family, mrc_nl_family_ops, ARRAY_SIZE(mrc_nl_family_ops));
	err = genl_register_family(&mrc_nl_family);
	WRITE_ONCE(mrc_nl_registered, !err);
	return err;
}

void mrc_nl_exit(void)
{
	WRITE_ONCE(mrc_nl_registered, false);
	synchronize_net();
	genl_unregister_family(&mrc_nl_family);
}
