// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registers the family, finds and locks the device for each request, and frames messages. */
#include "netlink.h"

/* Small, so that many fit in a listener's buffer; the largest is a QP's. */
#define EVENT_SIZE		256
#define MAX_QUEUED_EVENTS	1024

static const struct mrc_command *const commands[] = {
	[MRC_CMD_DEV_GET] = &mrc_dev_get,
	[MRC_CMD_DEV_NEW] = &mrc_dev_new,
	[MRC_CMD_DEV_DEL] = &mrc_dev_del,
	[MRC_CMD_DEV_SET] = &mrc_dev_set,
	[MRC_CMD_PORT_GET] = &mrc_port_get,
	[MRC_CMD_PORT_SET] = &mrc_port_set,
	[MRC_CMD_FORMAT_GET] = &mrc_profile_get,
	[MRC_CMD_FORMAT_SET] = &mrc_format_set,
	[MRC_CMD_EV_PROFILE_GET] = &mrc_profile_get,
	[MRC_CMD_EV_PROFILE_SET] = &mrc_ev_profile_set,
	[MRC_CMD_CC_PROFILE_GET] = &mrc_profile_get,
	[MRC_CMD_CC_PROFILE_SET] = &mrc_cc_profile_set,
	[MRC_CMD_EV_GET] = &mrc_ev_get,
	[MRC_CMD_EV_SET] = &mrc_ev_set,
	[MRC_CMD_QP_GET] = &mrc_qp_get,
	[MRC_CMD_QP_EV_GET] = &mrc_qp_ev_get,
	[MRC_CMD_ENDPOINT_SEND] = &mrc_endpoint_send,
};

/* Filled from @commands, which are numbered from 1. */
static struct genl_ops ops[ARRAY_SIZE(commands) - 1] __ro_after_init;

static const struct genl_multicast_group groups[] = {
	{ .name = MRC_MCGRP_EVENTS },
};

static struct genl_family family __ro_after_init = {
	.name = MRC_FAMILY_NAME,
	.version = MRC_FAMILY_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

/* Devices outlive the family, and must not send to a group that is no longer ours. */
static bool registered;

/* The caller puts it with ib_device_put(). */
struct mrc_device *mrc_netlink_device(const struct genl_info *info)
{
	struct mrc_device *device;
	u32 index;

	if (mrc_lacks(info, MRC_A_DEVICE))
		return ERR_PTR(-EINVAL);

	index = nla_get_u32(info->attrs[MRC_A_DEVICE]);
	device = mrc_device_get(genl_info_net(info), index, index);
	return device ?: ERR_PTR(mrc_refuse(info, info->attrs[MRC_A_DEVICE], ENODEV,
					    "no such MRC device"));
}

int mrc_netlink_check_port(const struct mrc_device *device, const struct genl_info *info,
			   const struct nlattr *number)
{
	if (rdma_is_port_valid(&device->ib, nla_get_u8(number)))
		return 0;
	return mrc_refuse(info, number, EINVAL, "the device has no such port");
}

/* Walks the request's attributes of a type that may repeat, starting from NULL. */
const struct nlattr *mrc_next_attr(const struct genl_info *info, int type,
				   const struct nlattr *previous)
{
	const void *from = genlmsg_data(info->genlhdr), *end = from + genlmsg_len(info->genlhdr);

	if (previous)
		from = (const void *)previous + nla_total_size(nla_len(previous));
	return nla_find(from, end - from, type);
}

/* How many attributes of @type the request has, or an error if too many. */
int mrc_netlink_count_batch(const struct genl_info *info, int type)
{
	const struct nlattr *attr = NULL;
	int count = 0;

	while ((attr = mrc_next_attr(info, type, attr)))
		if (++count > MRC_MAX_BATCH)
			return mrc_refuse(info, attr, E2BIG, "a batch has at most 4096 entries");
	return count;
}

static int doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct mrc_command *command = commands[info->genlhdr->cmd];
	struct mrc_device *device;
	int err;

	/* GENL_ADMIN_PERM would refuse without saying why. */
	if (command->privileged && !netlink_capable(skb, CAP_NET_ADMIN))
		return mrc_refuse(info, NULL, EPERM, "changes need CAP_NET_ADMIN");
	if (command->doit_without_device)
		return command->doit(NULL, info);

	device = mrc_netlink_device(info);
	if (IS_ERR(device))
		return PTR_ERR(device);

	if (command->unlocked) {
		err = command->doit(device, info);
	} else {
		guard(mutex)(&device->control.lock);
		err = command->doit(device, info);
	}
	ib_device_put(&device->ib);
	return err;
}

static int dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct genl_info *info = genl_info_dump(cb);
	const struct mrc_command *command = commands[info->genlhdr->cmd];
	struct mrc_device *device;
	int err;

	if (command->dump_without_device)
		return compat_dump_result(skb, command->dump(NULL, skb, cb));

	device = mrc_netlink_device(info);
	if (IS_ERR(device))
		return PTR_ERR(device);

	scoped_guard(mutex, &device->control.lock)
		err = command->dump(device, skb, cb);
	ib_device_put(&device->ib);
	return compat_dump_result(skb, err);
}

static int put_message(struct sk_buff *skb, const struct genl_info *info, int flags,
		       struct mrc_device *device, mrc_fill_fn *fill, const void *object)
{
	void *header = genlmsg_put(skb, info->snd_portid, info->snd_seq, &family, flags,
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
int mrc_netlink_reply(struct genl_info *info, struct mrc_device *device, mrc_fill_fn *fill,
		      const void *object, size_t size)
{
	struct sk_buff *skb = genlmsg_new(GENLMSG_DEFAULT_SIZE + size, GFP_KERNEL);
	int err;

	if (!skb)
		return -ENOMEM;
	err = put_message(skb, info, 0, device, fill, object);
	if (err) {
		nlmsg_free(skb);
		return err;
	}
	return genlmsg_reply(skb, info);
}

int mrc_netlink_dump_one(struct sk_buff *skb, struct netlink_callback *cb,
			 struct mrc_device *device, mrc_fill_fn *fill, const void *object)
{
	struct nlmsghdr *message = (struct nlmsghdr *)skb_tail_pointer(skb);
	int err = put_message(skb, genl_info_dump(cb), NLM_F_MULTI, device, fill, object);

	if (!err)
		nl_dump_check_consistent(cb, message);
	return err;
}

static struct sk_buff *build_event(struct mrc_device *device, u8 command, mrc_fill_fn *fill,
				   const void *object, gfp_t gfp)
{
	struct sk_buff *event = genlmsg_new(EVENT_SIZE, gfp);
	struct genl_info info;

	genl_info_init_ntf(&info, &family, command);
	if (event && WARN_ON_ONCE(put_message(event, &info, 0, device, fill, object))) {
		nlmsg_free(event);
		return NULL;
	}
	return event;
}

/* Tells every namespace that can see the device; without an @event, that one was lost. */
static void broadcast(struct mrc_device *device, struct sk_buff *event)
{
	struct net *net;

	rcu_read_lock();
	for_each_net_rcu(net) {
		struct sk_buff *copy;

		if (!READ_ONCE(registered) || !genl_has_listeners(&family, net, 0) ||
		    !rdma_dev_access_netns(&device->ib, net))
			continue;

		copy = event ? skb_clone(event, GFP_ATOMIC) : NULL;
		if (copy)
			genlmsg_multicast_netns(&family, net, copy, 0, 0, GFP_ATOMIC);
		else
			genl_set_err(&family, net, 0, 0, -ENOBUFS);
	}
	rcu_read_unlock();
	consume_skb(event);
}

void mrc_netlink_notify(struct mrc_device *device, u8 command, mrc_fill_fn *fill,
			const void *object)
{
	broadcast(device, build_event(device, command, fill, object, GFP_KERNEL));
}

/* For the data path, where a user could make the number of listeners cost too much. */
void mrc_netlink_notify_later(struct mrc_device *device, u8 command, mrc_fill_fn *fill,
			      const void *object)
{
	struct mrc_control *control = &device->control;
	struct sk_buff *event = NULL;

	if (skb_queue_len_lockless(&control->events) < MAX_QUEUED_EVENTS)
		event = build_event(device, command, fill, object, GFP_ATOMIC);
	if (event)
		skb_queue_tail(&control->events, event);
	else
		atomic_set(&control->lost_events, 1);
	queue_work(system_dfl_wq, &control->event_work);
}

void mrc_netlink_event_work(struct work_struct *work)
{
	struct mrc_device *device = container_of(work, struct mrc_device, control.event_work);
	struct sk_buff *event;

	while ((event = skb_dequeue(&device->control.events))) {
		broadcast(device, event);
		cond_resched();
	}
	if (atomic_xchg(&device->control.lost_events, 0))
		broadcast(device, NULL);
}

int mrc_netlink_init(void)
{
	int err;

	for (unsigned int i = 0; i < ARRAY_SIZE(ops); i++) {
		const struct mrc_command *command = commands[i + 1];

		ops[i] = (struct genl_ops){
			.cmd = i + 1,
			.doit = command->doit ? doit : NULL,
			.dumpit = command->dump ? dumpit : NULL,
			.policy = command->policy,
			.maxattr = command->maxattr,
		};
	}
	err = genl_register_family(&family);
	WRITE_ONCE(registered, !err);
	return err;
}

void mrc_netlink_exit(void)
{
	WRITE_ONCE(registered, false);
	synchronize_net();
	genl_unregister_family(&family);
}
