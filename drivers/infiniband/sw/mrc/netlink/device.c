// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <uapi/rdma/mrc-abi.h>

#include "family.h"
#include "lifecycle.h"
#include "transport/cc/congestion.h"

/* The DSCP attributes are in the order of enum mrc_class. */
#define DSCP_ATTR(class)	(MRC_A_DEV_DSCP_NO_TRIM + (class))
static_assert(DSCP_ATTR(MRC_CLASSES - 1) == MRC_A_DEV_DSCP_TRIMMED_LAST_HOP);

static int mrc_nl_fill_device(struct sk_buff *skb, struct mrc_device *device, const void *unused)
{
	for (unsigned int class = 0; class < MRC_CLASSES; class++)
		if (nla_put_u8(skb, DSCP_ATTR(class), device->nic.dscp[class]))
			return -EMSGSIZE;
	for (const struct mrc_cc_ops *const *ops = mrc_cc_algorithms; *ops; ops++)
		if (nla_put_string(skb, MRC_A_DEV_CC_ALGORITHM, (*ops)->name))
			return -EMSGSIZE;

	return nla_put_string(skb, MRC_A_DEV_NAME, device->ib.name) ||
	       nla_put_u8(skb, MRC_A_DEV_PORTS, device->ib.phys_port_cnt) ||
	       nla_put_u16(skb, MRC_A_DEV_UDP_PORT, device->nic.udp_port) ||
	       nla_put_u8(skb, MRC_A_DEV_CHECK_ICRC, device->nic.check_icrc) ||
	       nla_put_u32(skb, MRC_A_DEV_BURSTS, device->nic.bursts) ||
	       nla_put_u32(skb, MRC_A_DEV_FREE_EVS,
			   MRC_MAX_DEVICE_EVS - device->control.used_evs) ||
	       nla_put_u32(skb, MRC_A_DEV_EVENT_SEQUENCE, device->control.event_sequence) ||
	       nla_put_u32(skb, MRC_A_DEV_ABI_VERSION, MRC_ABI_VERSION);
}

int mrc_nl_dev_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_device *device __free(mrc_nl_unlock) = mrc_nl_lock_device(info);

	return PTR_ERR_OR_ZERO(device) ?: mrc_nl_reply(info, device, mrc_nl_fill_device, NULL, 0);
}

int mrc_nl_dev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mrc_nl_dump *dump = mrc_nl_dump_state(cb);
	struct mrc_device *device;
	int err = 0;

	while (!err && (device = mrc_device_get(sock_net(skb->sk), dump->next, U32_MAX))) {
		scoped_guard(mrc_control, &device->control)
			err = mrc_nl_dump_one(skb, cb, device, mrc_nl_fill_device, NULL);
		dump->next = device->ib.index + !err;
		ib_device_put(&device->ib);
	}
	return compat_dump_result(skb, err);
}

/* The caller puts the first *@count of @netdevs, also after a failure. */
static int mrc_nl_hold_netdevs(struct genl_info *info, struct net_device **netdevs,
			       unsigned int *count)
{
	const struct nlattr *attr = NULL;

	while ((attr = mrc_nl_next_attr(info, MRC_A_DEV_IFINDEX, attr))) {
		struct net_device *netdev;

		if (*count == MRC_MAX_PORTS)
			return mrc_nl_refuse(info, attr, E2BIG, "a device has at most 8 ports");
		netdev = dev_get_by_index(genl_info_net(info), nla_get_u32(attr));
		if (!netdev)
			return mrc_nl_refuse(info, attr, ENODEV, "no such network interface");

		netdevs[(*count)++] = netdev;
		for (unsigned int i = 0; i < *count - 1; i++)
			if (netdevs[i] == netdev)
				return mrc_nl_refuse(info, attr, EINVAL, "interface listed twice");
	}
	return 0;
}

int mrc_nl_dev_new_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_device_request request = { .udp_port = MRC_DEFAULT_UDP_PORT };
	const struct nlattr *name = info->attrs[MRC_A_DEV_NAME];
	struct mrc_device *device;
	int err;

	if (mrc_nl_lacks(info, MRC_A_DEV_NAME) || mrc_nl_lacks(info, MRC_A_DEV_IFINDEX))
		return -EINVAL;
	request.name = nla_data(name);
	/* The core would take a percent sign for a format, and the name becomes a file name. */
	if (strpbrk(request.name, "%/") || !request.name[strspn(request.name, ".")])
		return mrc_nl_refuse(info, name, EINVAL, "not a valid device name");
	if (info->attrs[MRC_A_DEV_UDP_PORT])
		request.udp_port = nla_get_u16(info->attrs[MRC_A_DEV_UDP_PORT]);
	request.events = &mrc_nl_events;
	request.extack = info->extack;

	err = mrc_nl_hold_netdevs(info, request.netdevs, &request.count);
	device = err ? ERR_PTR(err) : mrc_device_create(&request);
	while (request.count--)
		dev_put(request.netdevs[request.count]);
	if (IS_ERR(device))
		return PTR_ERR(device);

	err = mrc_nl_reply(info, device, NULL, NULL, 0);
	/* A caller that is told of a failure must find nothing made. */
	if (err)
		ib_unregister_device(&device->ib);
	put_device(&device->ib.dev);
	return err;
}

int mrc_nl_dev_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_device *device = mrc_nl_get_device(info);

	if (IS_ERR(device))
		return PTR_ERR(device);
	ib_unregister_device_and_put(&device->ib);
	return 0;
}

static int mrc_nl_read_dscps(const struct mrc_device *device, struct genl_info *info, u8 *dscp)
{
	struct nlattr **attrs = &info->attrs[DSCP_ATTR(0)];

	for (unsigned int class = 0; class < MRC_CLASSES; class++)
		dscp[class] = attrs[class] ? nla_get_u8(attrs[class]) : device->nic.dscp[class];

	for (unsigned int whole = 0; whole < MRC_CLASS_TRIMMED; whole++)
		for (unsigned int trimmed = MRC_CLASS_TRIMMED; trimmed < MRC_CLASSES; trimmed++)
			if (dscp[whole] == dscp[trimmed])
				return mrc_nl_refuse(info, attrs[trimmed] ?: attrs[whole], EINVAL,
						     "only trimmed packets may have their DSCP");
	return 0;
}

static int mrc_nl_move_udp_port(struct mrc_device *device, struct genl_info *info)
{
	const struct nlattr *attr = info->attrs[MRC_A_DEV_UDP_PORT];
	int err;

	if (!attr || nla_get_u16(attr) == device->nic.udp_port)
		return 0;
	if (!xa_empty(&device->control.connections))
		return mrc_nl_refuse(info, attr, EBUSY, "the UDP port is in use by connected QPs");
	err = mrc_nic_listen(&device->nic, nla_get_u16(attr));
	return err ? mrc_nl_refuse(info, attr, -err, "cannot listen on that UDP port") : 0;
}

int mrc_nl_dev_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_device *device __free(mrc_nl_unlock) = mrc_nl_lock_device(info);
	u8 dscp[MRC_CLASSES];
	int err;

	if (IS_ERR(device))
		return PTR_ERR(device);
	err = mrc_nl_read_dscps(device, info, dscp) ?: mrc_nl_move_udp_port(device, info);
	if (err)
		return err;

	for (unsigned int class = 0; class < MRC_CLASSES; class++)
		WRITE_ONCE(device->nic.dscp[class], dscp[class]);
	if (info->attrs[MRC_A_DEV_CHECK_ICRC])
		WRITE_ONCE(device->nic.check_icrc, nla_get_u8(info->attrs[MRC_A_DEV_CHECK_ICRC]));
	if (info->attrs[MRC_A_DEV_BURSTS])
		WRITE_ONCE(device->nic.bursts, nla_get_u32(info->attrs[MRC_A_DEV_BURSTS]));
	return 0;
}
