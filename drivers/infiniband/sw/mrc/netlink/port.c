// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "family.h"
#include "lifecycle.h"

int mrc_nl_fill_port(struct sk_buff *skb, struct mrc_device *device, const void *object)
{
	const struct mrc_port *port = object;
	const struct net_device *netdev;
	char name[IFNAMSIZ];

	guard(rcu)();

	netdev = mrc_port_netdev(port);
	/* The netdev can be renamed at any time. */
	strscpy(name, netdev->name, sizeof(name));
	return nla_put_u8(skb, MRC_A_PORT_NUMBER, port->number) ||
	       nla_put_u8(skb, MRC_A_PORT_ENABLED, READ_ONCE(port->enabled)) ||
	       nla_put_u8(skb, MRC_A_PORT_ACTIVE, READ_ONCE(port->active)) ||
	       nla_put_u32(skb, MRC_A_PORT_IFINDEX, netdev->ifindex) ||
	       nla_put_string(skb, MRC_A_PORT_IFNAME, name);
}

static struct mrc_port *mrc_nl_find_port(struct mrc_device *device, struct genl_info *info)
{
	const struct nlattr *attr = info->attrs[MRC_A_PORT_NUMBER];

	if (mrc_nl_lacks(info, MRC_A_PORT_NUMBER) || mrc_nl_check_port(device, info, attr))
		return NULL;
	return mrc_nic_port(&device->nic, nla_get_u8(attr));
}

int mrc_nl_port_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_device *device __free(mrc_nl_unlock) = mrc_nl_lock_device(info);
	struct mrc_port *port;

	if (IS_ERR(device))
		return PTR_ERR(device);
	port = mrc_nl_find_port(device, info);
	return port ? mrc_nl_reply(info, device, mrc_nl_fill_port, port, 0) : -EINVAL;
}

int mrc_nl_port_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct genl_info *info = genl_info_dump(cb);
	struct mrc_device *device __free(mrc_nl_unlock) = mrc_nl_lock_device(info);
	struct mrc_nl_dump *dump = mrc_nl_dump_state(cb);

	if (IS_ERR(device))
		return PTR_ERR(device);
	for (; dump->next < device->nic.port_count; dump->next++)
		if (mrc_nl_dump_one(skb, cb, device, mrc_nl_fill_port,
				    &device->nic.ports[dump->next]))
			return compat_dump_result(skb, -EMSGSIZE);
	return 0;
}

/* Runs without the control lock, which the port status worker takes. */
int mrc_nl_port_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_device *device __free(mrc_nl_put) = mrc_nl_get_device(info);
	struct mrc_port *port;

	if (IS_ERR(device))
		return PTR_ERR(device);
	port = mrc_nl_find_port(device, info);
	if (!port || mrc_nl_lacks(info, MRC_A_PORT_ENABLED))
		return -EINVAL;

	mrc_device_enable_port(device, port, nla_get_u8(info->attrs[MRC_A_PORT_ENABLED]));
	/* By the time of the reply, every QP has been told. */
	flush_delayed_work(&device->control.port_work);
	return 0;
}
