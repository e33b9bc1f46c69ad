// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands for devices and ports. */
#include <uapi/rdma/mrc-abi.h>

#include "cc_profile.h"
#include "net/listener.h"
#include "netlink.h"

/* The DSCP attributes are in the order of enum mrc_class. */
#define DSCP_ATTR(class)	(MRC_A_DEV_DSCP_NO_TRIM + (class))
static_assert(DSCP_ATTR(MRC_CLASSES - 1) == MRC_A_DEV_DSCP_TRIMMED_LAST_HOP);

static int fill_device(struct sk_buff *skb, struct mrc_device *device, const void *unused)
{
	for (unsigned int class = 0; class < MRC_CLASSES; class++)
		if (nla_put_u8(skb, DSCP_ATTR(class), device->dscp[class]))
			return -EMSGSIZE;
	for (const struct mrc_cc_ops *const *ops = mrc_cc_algorithms; *ops; ops++)
		if (nla_put_string(skb, MRC_A_DEV_CC_ALGORITHM, (*ops)->name))
			return -EMSGSIZE;

	return nla_put_string(skb, MRC_A_DEV_NAME, device->ib.name) ||
	       nla_put_u8(skb, MRC_A_DEV_PORTS, device->ib.phys_port_cnt) ||
	       nla_put_u16(skb, MRC_A_DEV_UDP_PORT, device->udp_port) ||
	       nla_put_u8(skb, MRC_A_DEV_CHECK_ICRC, device->check_icrc) ||
	       nla_put_u32(skb, MRC_A_DEV_FREE_EVS,
			   MRC_MAX_DEVICE_EVS - device->control.used_evs) ||
	       nla_put_u32(skb, MRC_A_DEV_EVENT_SEQUENCE, device->control.event_sequence) ||
	       nla_put_u32(skb, MRC_A_DEV_ABI_VERSION, MRC_ABI_VERSION);
}

static int get_one_device(struct mrc_device *device, struct genl_info *info)
{
	return mrc_netlink_reply(info, device, fill_device, NULL, 0);
}

static int dump_devices(struct mrc_device *none, struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mrc_dump *dump = mrc_dump_state(cb);
	struct mrc_device *device;
	int err = 0;

	while (!err && (device = mrc_device_get(sock_net(skb->sk), dump->next, U32_MAX))) {
		scoped_guard(mutex, &device->control.lock)
			err = mrc_netlink_dump_one(skb, cb, device, fill_device, NULL);
		dump->next = device->ib.index + !err;
		ib_device_put(&device->ib);
	}
	return err;
}

static const struct nla_policy index_policy[] = {
	[MRC_A_DEV_INDEX] = { .type = NLA_U32 },
};

const struct mrc_command mrc_dev_get = {
	.policy = index_policy,
	.maxattr = ARRAY_SIZE(index_policy) - 1,
	.doit = get_one_device,
	.dump = dump_devices,
	.dump_without_device = true,
};

/* Holds each netdev that it counts, on failure too. */
static int hold_netdevs(struct genl_info *info, struct net_device **netdevs, unsigned int *count)
{
	const struct nlattr *attr = NULL;

	while ((attr = mrc_next_attr(info, MRC_A_DEV_IFINDEX, attr))) {
		struct net_device *netdev;

		if (*count == MRC_MAX_PORTS)
			return mrc_refuse(info, attr, E2BIG, "a device has at most 8 ports");
		netdev = dev_get_by_index(genl_info_net(info), nla_get_u32(attr));
		if (!netdev)
			return mrc_refuse(info, attr, ENODEV, "no such network interface");

		netdevs[(*count)++] = netdev;
		for (unsigned int i = 0; i < *count - 1; i++)
			if (netdevs[i] == netdev)
				return mrc_refuse(info, attr, EINVAL, "interface listed twice");
	}
	return 0;
}

static int new_device(struct mrc_device *none, struct genl_info *info)
{
	struct mrc_device_request request = { .udp_port = MRC_DEFAULT_UDP_PORT };
	const struct nlattr *name = info->attrs[MRC_A_DEV_NAME];
	struct mrc_device *device;
	int err;

	if (mrc_lacks(info, MRC_A_DEV_NAME) || mrc_lacks(info, MRC_A_DEV_IFINDEX))
		return -EINVAL;
	request.name = nla_data(name);
	/* The core would take a percent sign for a format, and the name is a file's. */
	if (strpbrk(request.name, "%/") || !request.name[strspn(request.name, ".")])
		return mrc_refuse(info, name, EINVAL, "not a valid device name");
	if (info->attrs[MRC_A_DEV_UDP_PORT])
		request.udp_port = nla_get_u16(info->attrs[MRC_A_DEV_UDP_PORT]);
	request.extack = info->extack;

	err = hold_netdevs(info, request.netdevs, &request.count);
	device = err ? ERR_PTR(err) : mrc_device_create(&request);
	while (request.count--)
		dev_put(request.netdevs[request.count]);
	if (IS_ERR(device))
		return PTR_ERR(device);

	err = mrc_netlink_reply(info, device, NULL, NULL, 0);
	/* A caller that is told of a failure must find nothing made. */
	if (err)
		ib_unregister_device(&device->ib);
	put_device(&device->ib.dev);
	return err;
}

static const struct nla_policy new_policy[] = {
	[MRC_A_DEV_NAME] = { .type = NLA_NUL_STRING, .len = IB_DEVICE_NAME_MAX - 1 },
	[MRC_A_DEV_IFINDEX] = { .type = NLA_U32 },
	[MRC_A_DEV_UDP_PORT] = NLA_POLICY_MIN(NLA_U16, 1),
};

const struct mrc_command mrc_dev_new = {
	.policy = new_policy,
	.maxattr = ARRAY_SIZE(new_policy) - 1,
	.doit = new_device,
	.privileged = true,
	.doit_without_device = true,
};

/* Unregistering waits for every user of the device, so this must not be one. */
static int delete_device(struct mrc_device *none, struct genl_info *info)
{
	struct mrc_device *device = mrc_netlink_device(info);

	if (IS_ERR(device))
		return PTR_ERR(device);
	ib_unregister_device_and_put(&device->ib);
	return 0;
}

const struct mrc_command mrc_dev_del = {
	.policy = index_policy,
	.maxattr = ARRAY_SIZE(index_policy) - 1,
	.doit = delete_device,
	.privileged = true,
	.doit_without_device = true,
};

static int read_dscps(const struct mrc_device *device, struct genl_info *info, u8 *dscp)
{
	struct nlattr **attrs = &info->attrs[DSCP_ATTR(0)];

	for (unsigned int class = 0; class < MRC_CLASSES; class++)
		dscp[class] = attrs[class] ? nla_get_u8(attrs[class]) : device->dscp[class];

	for (unsigned int whole = 0; whole < MRC_CLASS_TRIMMED; whole++)
		for (unsigned int trimmed = MRC_CLASS_TRIMMED; trimmed < MRC_CLASSES; trimmed++)
			if (dscp[whole] == dscp[trimmed])
				return mrc_refuse(info, attrs[trimmed] ?: attrs[whole], EINVAL,
						  "only trimmed packets may have their DSCP");
	return 0;
}

static int move_udp_port(struct mrc_device *device, struct genl_info *info)
{
	const struct nlattr *attr = info->attrs[MRC_A_DEV_UDP_PORT];
	struct mrc_listener *listener;

	if (!attr || nla_get_u16(attr) == device->udp_port)
		return 0;
	if (!xa_empty(&device->control.qps))
		return mrc_refuse(info, attr, EBUSY, "the UDP port is in use by connected QPs");

	listener = mrc_listener_get(device->net, nla_get_u16(attr));
	if (IS_ERR(listener))
		return mrc_refuse(info, attr, -PTR_ERR(listener), "cannot listen on that UDP port");
	WRITE_ONCE(device->udp_port, nla_get_u16(attr));
	swap(device->listener, listener);
	mrc_listener_put(listener);
	return 0;
}

static int set_device(struct mrc_device *device, struct genl_info *info)
{
	u8 dscp[MRC_CLASSES];
	int err;

	err = read_dscps(device, info, dscp) ?: move_udp_port(device, info);
	if (err)
		return err;

	for (unsigned int class = 0; class < MRC_CLASSES; class++)
		WRITE_ONCE(device->dscp[class], dscp[class]);
	if (info->attrs[MRC_A_DEV_CHECK_ICRC])
		WRITE_ONCE(device->check_icrc, nla_get_u8(info->attrs[MRC_A_DEV_CHECK_ICRC]));
	return 0;
}

static const struct nla_policy set_policy[] = {
	[MRC_A_DEV_INDEX] = { .type = NLA_U32 },
	[MRC_A_DEV_UDP_PORT] = NLA_POLICY_MIN(NLA_U16, 1),
	[MRC_A_DEV_CHECK_ICRC] = NLA_POLICY_MAX(NLA_U8, 1),
	[MRC_A_DEV_DSCP_NO_TRIM ... MRC_A_DEV_DSCP_TRIMMED_LAST_HOP] =
		NLA_POLICY_MAX(NLA_U8, MRC_MAX_DSCP),
};

const struct mrc_command mrc_dev_set = {
	.policy = set_policy,
	.maxattr = ARRAY_SIZE(set_policy) - 1,
	.doit = set_device,
	.privileged = true,
};

static int fill_port(struct sk_buff *skb, struct mrc_device *device, const void *object)
{
	const struct mrc_port *port = object;
	char name[IFNAMSIZ];

	/* It can be renamed under us. */
	strscpy(name, port->netdev->name, sizeof(name));
	return nla_put_u8(skb, MRC_A_PORT_NUMBER, port->number) ||
	       nla_put_u8(skb, MRC_A_PORT_ENABLED, READ_ONCE(port->enabled)) ||
	       nla_put_u8(skb, MRC_A_PORT_ACTIVE, READ_ONCE(port->active)) ||
	       nla_put_u32(skb, MRC_A_PORT_IFINDEX, port->netdev->ifindex) ||
	       nla_put_string(skb, MRC_A_PORT_IFNAME, name);
}

void mrc_notify_port(const struct mrc_port *port)
{
	mrc_netlink_notify(port->device, MRC_CMD_PORT_NTF, fill_port, port);
}

static struct mrc_port *named_port(struct mrc_device *device, struct genl_info *info)
{
	const struct nlattr *attr = info->attrs[MRC_A_PORT_NUMBER];

	if (mrc_lacks(info, MRC_A_PORT_NUMBER) || mrc_netlink_check_port(device, info, attr))
		return NULL;
	return mrc_device_port(device, nla_get_u8(attr));
}

static int get_port(struct mrc_device *device, struct genl_info *info)
{
	struct mrc_port *port = named_port(device, info);

	return port ? mrc_netlink_reply(info, device, fill_port, port, 0) : -EINVAL;
}

static int dump_ports(struct mrc_device *device, struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mrc_dump *dump = mrc_dump_state(cb);

	for (; dump->next < device->ib.phys_port_cnt; dump->next++)
		if (mrc_netlink_dump_one(skb, cb, device, fill_port, &device->ports[dump->next]))
			return -EMSGSIZE;
	return 0;
}

static const struct nla_policy port_get_policy[] = {
	[MRC_A_PORT_DEV] = { .type = NLA_U32 },
	[MRC_A_PORT_NUMBER] = { .type = NLA_U8 },
};

const struct mrc_command mrc_port_get = {
	.policy = port_get_policy,
	.maxattr = ARRAY_SIZE(port_get_policy) - 1,
	.doit = get_port,
	.dump = dump_ports,
};

static int set_port(struct mrc_device *device, struct genl_info *info)
{
	struct mrc_port *port = named_port(device, info);

	if (!port || mrc_lacks(info, MRC_A_PORT_ENABLED))
		return -EINVAL;

	mrc_device_enable_port(port, nla_get_u8(info->attrs[MRC_A_PORT_ENABLED]));

	/* When the caller hears back, every QP has been told. */
	flush_delayed_work(&device->control.port_work);
	return 0;
}

static const struct nla_policy port_set_policy[] = {
	[MRC_A_PORT_DEV] = { .type = NLA_U32 },
	[MRC_A_PORT_NUMBER] = { .type = NLA_U8 },
	[MRC_A_PORT_ENABLED] = NLA_POLICY_MAX(NLA_U8, 1),
};

const struct mrc_command mrc_port_set = {
	.policy = port_set_policy,
	.maxattr = ARRAY_SIZE(port_set_policy) - 1,
	.doit = set_port,
	.privileged = true,
	.unlocked = true,
};
