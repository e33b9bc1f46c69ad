// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The life of a device. It ends when the RDMA core unregisters it: for "rdma
 * link delete", because one of its netdevs left, or because the module does.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/rtnetlink.h>
#include <uapi/rdma/mrc-abi.h>

#include "device.h"
#include "net/ev_table.h"
#include "net/listener.h"
#include "transport/envelope.h"
#include "verbs/mr.h"
#include "verbs/ops.h"

static DEFINE_MUTEX(mrc_devices_lock);
static LIST_HEAD(mrc_devices);
static struct workqueue_struct *removal_queue;
/* The sysfs parent of devices whose netdev has no hardware behind it. */
static struct device *virtual_parent;

static const u8 default_dscp[MRC_CLASSES] = {
	[MRC_CLASS_NO_TRIM] = 24,
	[MRC_CLASS_TRIMMABLE] = 26,
	[MRC_CLASS_TRIMMABLE_RESEND] = 27,
	[MRC_CLASS_CONTROL] = 46,
	[MRC_CLASS_TRIMMED] = 47,
	[MRC_CLASS_TRIMMED_LAST_HOP] = 45,
};

int mrc_device_charge(struct mrc_device *device, enum mrc_object kind)
{
	static const int limits[MRC_OBJECTS] = {
		[MRC_OBJECT_PD] = MRC_MAX_PD,
		[MRC_OBJECT_MR] = MRC_MAX_MR,
		[MRC_OBJECT_CQ] = MRC_MAX_CQ,
		[MRC_OBJECT_QP] = MRC_MAX_QP,
	};

	return atomic_add_unless(&device->objects[kind], 1, limits[kind]) ? 0 : -ENOMEM;
}

void mrc_device_uncharge(struct mrc_device *device, enum mrc_object kind)
{
	atomic_dec(&device->objects[kind]);
}

/* The port that a packet came in by, else any in its namespace. Needs RCU. */
struct mrc_port *mrc_device_find_ingress(const struct net_device *netdev)
{
	struct mrc_port *any = NULL;
	struct mrc_device *device;

	list_for_each_entry_rcu(device, &mrc_devices, node) {
		struct mrc_port *port;

		if (!net_eq(device->net, dev_net(netdev)))
			continue;
		port = mrc_port_find_ingress(device, netdev);
		if (port)
			return port;
		any = any ?: device->ports;
	}
	return any;
}

static struct mrc_port *find_port(const struct net_device *netdev)
{
	struct mrc_device *device;

	lockdep_assert_held(&mrc_devices_lock);

	list_for_each_entry(device, &mrc_devices, node) {
		mrc_for_each_port(port, device)
			if (port->netdev == netdev)
				return port;
	}
	return NULL;
}

static void remove_device(struct work_struct *work)
{
	struct mrc_device *device = container_of(work, struct mrc_device, removal);

	ib_unregister_device(&device->ib);
	put_device(&device->ib.dev);
}

/* Unregistering needs the RTNL, which a netdev notifier holds. */
static void remove_if_doomed(struct mrc_device *device)
{
	lockdep_assert_held(&mrc_devices_lock);

	if (!device->registered || !device->lost_netdev)
		return;
	device->registered = false;
	get_device(&device->ib.dev);
	queue_work(removal_queue, &device->removal);
}

static int netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct mrc_port *port;

	guard(mutex)(&mrc_devices_lock);

	port = find_port(netdev_notifier_info_to_dev(info));
	if (!port)
		return NOTIFY_DONE;

	/* A move to another namespace is announced this way too. */
	if (event == NETDEV_UNREGISTER) {
		port->device->lost_netdev = true;
		remove_if_doomed(port->device);
	} else if (!port->device->lost_netdev) {
		mrc_port_refresh(port);
	}
	return NOTIFY_OK;
}

static struct notifier_block netdev_notifier = {
	.notifier_call = netdev_event,
};

static int check_netdev(const struct mrc_device *device, struct net_device *netdev)
{
	if (netdev->reg_state != NETREG_REGISTERED || !net_eq(dev_net(netdev), device->net))
		return -ENODEV;
	if (netdev->type != ARPHRD_ETHER) {
		pr_info("%s is not an Ethernet interface\n", netdev->name);
		return -EINVAL;
	}
	/* The core would give it no GIDs; it lists a VLAN's under the parent. */
	if (is_vlan_dev(netdev)) {
		pr_info("%s is a VLAN: add the device to its parent\n", netdev->name);
		return -EINVAL;
	}
	return find_port(netdev) ? -EEXIST : 0;
}

/* From here on the notifier knows the device, so no netdev can leave unnoticed. */
static int claim_netdevs(struct mrc_device *device)
{
	int err = 0;

	rtnl_lock();
	mutex_lock(&mrc_devices_lock);
	mrc_for_each_port(port, device)
		err = err ?: check_netdev(device, port->netdev);
	if (!err) {
		list_add_tail_rcu(&device->node, &mrc_devices);
		mrc_for_each_port(port, device)
			mrc_port_refresh(port);
	}
	mutex_unlock(&mrc_devices_lock);
	rtnl_unlock();
	return err;
}

/* The core calls this last of all; it also undoes any part of setup(). */
void mrc_device_release(struct ib_device *ib)
{
	struct mrc_device *device = to_mrc_device(ib);

	scoped_guard(mutex, &mrc_devices_lock)
		list_del_rcu(&device->node);
	/* The receive path may be counting a drop on one of its ports. */
	synchronize_net();

	mrc_mr_table_destroy(device);
	kvfree(device->default_evs);
	for (unsigned int i = 0; i < ib->phys_port_cnt; i++)
		mrc_port_destroy(&device->ports[i]);
	if (device->listener)
		mrc_listener_put(device->listener);
}

static int setup(struct mrc_device *device, struct net_device **netdevs)
{
	struct mrc_listener *listener;
	int err;

	err = mrc_mr_table_init(device);
	for (unsigned int i = 0; !err && i < device->ib.phys_port_cnt; i++)
		err = mrc_port_init(device, i + 1, netdevs[i]);
	if (err)
		return err;

	device->default_evs = mrc_ev_table_create_auto(device, MRC_DEFAULT_EVS);
	if (!device->default_evs)
		return -ENOMEM;

	listener = mrc_listener_get(device->net, device->udp_port);
	if (IS_ERR(listener))
		return PTR_ERR(listener);
	device->listener = listener;
	return claim_netdevs(device);
}

static int register_device(struct mrc_device *device, const char *name)
{
	struct ib_device *ib = &device->ib;
	int err;

	ib->dev.parent = device->ports[0].netdev->dev.parent ?: virtual_parent;
	/* In the core's exclusive mode, only the netdevs' namespace may see it. */
	if (!rdma_dev_access_netns(ib, device->net))
		write_pnet(&ib->coredev.rdma_net, device->net);

	/* Once registered it can be deleted at any moment. */
	get_device(&ib->dev);
	err = ib_register_device(ib, name, NULL);
	if (!err) {
		guard(mutex)(&mrc_devices_lock);
		device->registered = true;
		remove_if_doomed(device);
	}
	put_device(&ib->dev);

	/* The core's word for a name in use reads as "too many open files". */
	return err == -ENFILE ? -EEXIST : err;
}

static int create_in(struct net *net, const char *name, struct net_device **netdevs,
		     unsigned int count)
{
	struct mrc_device *device = ib_alloc_device(mrc_device, ib);
	int err;

	if (!device)
		return -ENOMEM;

	device->net = net;
	device->udp_port = MRC_DEFAULT_UDP_PORT;
	memcpy(device->dscp, default_dscp, sizeof(device->dscp));
	INIT_LIST_HEAD(&device->node);
	INIT_WORK(&device->removal, remove_device);
	device->ib.phys_port_cnt = count;
	mrc_verbs_attach(device, netdevs[0]);

	err = setup(device, netdevs) ?: register_device(device, name);
	if (err)
		ib_dealloc_device(&device->ib);
	return err;
}

/* The caller holds @netdevs, which are distinct and at most MRC_MAX_PORTS. */
int mrc_device_create(const char *name, struct net_device **netdevs, unsigned int count)
{
	struct net *net;
	int err;

	scoped_guard(rcu)
		net = maybe_get_net(dev_net(netdevs[0]));
	if (!net)
		return -ENODEV;
	err = create_in(net, name, netdevs, count);
	put_net(net);
	return err;
}

int mrc_devices_init(void)
{
	int err;

	virtual_parent = root_device_register(KBUILD_MODNAME);
	if (IS_ERR(virtual_parent))
		return PTR_ERR(virtual_parent);

	removal_queue = alloc_workqueue("mrc_removal", WQ_UNBOUND, 0);
	if (!removal_queue) {
		err = -ENOMEM;
		goto unregister_parent;
	}

	err = register_netdevice_notifier(&netdev_notifier);
	if (!err)
		return 0;

	destroy_workqueue(removal_queue);
unregister_parent:
	root_device_unregister(virtual_parent);
	return err;
}

void mrc_devices_exit(void)
{
	ib_unregister_driver(MRC_ABI_DRIVER_ID);
	unregister_netdevice_notifier(&netdev_notifier);
	destroy_workqueue(removal_queue);
	root_device_unregister(virtual_parent);
}
