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
#include "net/listener.h"
#include "verbs/mr.h"
#include "verbs/ops.h"

static DEFINE_MUTEX(mrc_devices_lock);
static LIST_HEAD(mrc_devices);
static struct workqueue_struct *removal_queue;
/*
 * The sysfs parent of all our devices. Under the NIC's PCI device, libibverbs
 * would hand them to the NIC's own provider, and udev would rename them.
 */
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

/*
 * The port that a packet came in by. Else any in its namespace, for choice of a
 * device that listens on @udp_port. Needs RCU.
 */
struct mrc_port *mrc_device_find_ingress(const struct net_device *netdev, u16 udp_port)
{
	struct mrc_port *listening = NULL, *any = NULL;
	struct mrc_device *device;

	list_for_each_entry_rcu(device, &mrc_devices, node) {
		struct mrc_port *port;

		if (!net_eq(device->net, dev_net(netdev)))
			continue;
		port = mrc_port_find_ingress(device, netdev);
		if (port)
			return port;
		if (READ_ONCE(device->udp_port) == udp_port)
			listening = listening ?: device->ports;
		any = any ?: device->ports;
	}
	return listening ?: any;
}

/* The lowest-numbered that @net can see in the range. The caller puts it with ib_device_put(). */
struct mrc_device *mrc_device_get(const struct net *net, u32 first_index, u32 last_index)
{
	struct mrc_device *device, *found = NULL;

	guard(mutex)(&mrc_devices_lock);

	list_for_each_entry(device, &mrc_devices, node) {
		struct ib_device *ib = &device->ib;

		if (!device->registered || ib->index < first_index || ib->index > last_index ||
		    !rdma_dev_access_netns(ib, net) || !ib_device_try_get(ib))
			continue;
		if (found)
			ib_device_put(&found->ib);
		found = device;
		last_index = ib->index;
	}
	return found;
}

static struct mrc_port *find_port(const struct net_device *netdev)
{
	struct mrc_device *device;

	lockdep_assert_held(&mrc_devices_lock);

	list_for_each_entry(device, &mrc_devices, node) {
		for (struct mrc_port *port = device->ports; port < mrc_ports_end(device); port++)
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

void mrc_device_enable_port(struct mrc_port *port, bool enabled)
{
	scoped_guard(mutex, &mrc_devices_lock) {
		WRITE_ONCE(port->enabled, enabled);
		mrc_port_refresh(port);
	}
	mrc_port_await_speed(port);
}

static int refuse(const struct mrc_device_request *request, int err, const char *subject,
		  const char *reason)
{
	if (request->extack)
		NL_SET_ERR_MSG_FMT(request->extack, "%.24s: %.40s", subject, reason);
	else
		pr_info("%s: %s\n", subject, reason);
	return err;
}

static int check_netdev(const struct mrc_device *device, struct net_device *netdev,
			const struct mrc_device_request *request)
{
	if (netdev->reg_state != NETREG_REGISTERED || !net_eq(dev_net(netdev), device->net))
		return refuse(request, -ENODEV, netdev->name, "it has left the namespace");
	if (netdev->type != ARPHRD_ETHER)
		return refuse(request, -EINVAL, netdev->name, "not an Ethernet interface");
	/* The core would give it no GIDs; it lists a VLAN's under the parent. */
	if (is_vlan_dev(netdev))
		return refuse(request, -EINVAL, netdev->name, "a VLAN; use its parent instead");
	if (find_port(netdev))
		return refuse(request, -EEXIST, netdev->name, "already a port of an MRC device");
	return 0;
}

/* From here on the notifier knows the device, so no netdev can leave unnoticed. */
static int claim_netdevs(struct mrc_device *device, const struct mrc_device_request *request)
{
	int err = 0;

	rtnl_lock();
	mutex_lock(&mrc_devices_lock);
	for (struct mrc_port *port = device->ports; port < mrc_ports_end(device); port++)
		err = err ?: check_netdev(device, port->netdev, request);
	if (!err) {
		list_add_tail_rcu(&device->node, &mrc_devices);
		for (struct mrc_port *port = device->ports; port < mrc_ports_end(device); port++)
			mrc_port_refresh(port);
	}
	mutex_unlock(&mrc_devices_lock);
	rtnl_unlock();

	for (struct mrc_port *port = device->ports; port < mrc_ports_end(device); port++)
		mrc_port_await_speed(port);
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

	for (unsigned int kind = 0; kind < MRC_OBJECTS; kind++)
		WARN_ON(atomic_read(&device->objects[kind]));

	mrc_control_destroy(device);
	mrc_mr_table_destroy(device);
	for (unsigned int i = 0; i < ib->phys_port_cnt; i++)
		mrc_port_destroy(&device->ports[i]);
	if (device->listener)
		mrc_listener_put(device->listener);
}

static int setup(struct mrc_device *device, const struct mrc_device_request *request)
{
	struct mrc_listener *listener;
	int err;

	err = mrc_mr_table_init(device);
	for (unsigned int i = 0; !err && i < request->count; i++)
		err = mrc_port_init(device, i + 1, request->netdevs[i]);
	err = err ?: mrc_control_add_defaults(device);
	if (err)
		return err;

	listener = mrc_listener_get(device->net, device->udp_port);
	if (IS_ERR(listener)) {
		char subject[sizeof("UDP port 65535")];

		snprintf(subject, sizeof(subject), "UDP port %u", device->udp_port);
		return refuse(request, PTR_ERR(listener), subject,
			      listener == ERR_PTR(-EADDRINUSE) ? "already in use" : "unusable");
	}
	device->listener = listener;
	return claim_netdevs(device, request);
}

static int register_device(struct mrc_device *device, const struct mrc_device_request *request)
{
	struct ib_device *ib = &device->ib;
	int err;

	ib->dev.parent = virtual_parent;
	/* In the core's exclusive mode, only the netdevs' namespace may see it. */
	if (!rdma_dev_access_netns(ib, device->net))
		write_pnet(&ib->coredev.rdma_net, device->net);

	err = ib_register_device(ib, request->name, NULL);
	/* The core's word for a name in use reads as "too many open files". */
	if (err == -ENFILE)
		return refuse(request, -EEXIST, request->name, "an RDMA device has that name");
	if (err)
		return err;

	guard(mutex)(&mrc_devices_lock);

	device->registered = true;
	remove_if_doomed(device);
	return 0;
}

static struct mrc_device *create_in(struct net *net, const struct mrc_device_request *request)
{
	struct mrc_device *device = ib_alloc_device(mrc_device, ib);
	int err;

	if (!device)
		return ERR_PTR(-ENOMEM);

	device->net = net;
	device->udp_port = request->udp_port;
	memcpy(device->dscp, default_dscp, sizeof(device->dscp));
	device->check_icrc = true;
	device->first_user = INVALID_UID;
	INIT_LIST_HEAD(&device->node);
	INIT_WORK(&device->removal, remove_device);
	device->ib.phys_port_cnt = request->count;
	mrc_control_init(device);
	mrc_verbs_attach(device, request->netdevs[0]);

	/* Once registered it can be deleted at any moment. */
	get_device(&device->ib.dev);
	err = setup(device, request) ?: register_device(device, request);
	if (!err)
		return device;

	put_device(&device->ib.dev);
	ib_dealloc_device(&device->ib);
	return ERR_PTR(err);
}

/* The caller puts the result with put_device(). It may already be on its way out. */
struct mrc_device *mrc_device_create(const struct mrc_device_request *request)
{
	struct mrc_device *device;
	struct net *net;

	rcu_read_lock();
	net = maybe_get_net(dev_net(request->netdevs[0]));
	rcu_read_unlock();
	if (!net)
		return ERR_PTR(-ENODEV);
	device = create_in(net, request);
	put_net(net);
	return device;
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
