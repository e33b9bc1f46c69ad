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

#include "control/connection.h"
#include "control/port_status.h"
#include "lifecycle.h"
#include "mem/key_table.h"
#include "net/containers.h"
#include "net/gids.h"
#include "verbs/verbs.h"

static DEFINE_MUTEX(mrc_devices_lock);
static LIST_HEAD(mrc_devices);
static struct workqueue_struct *mrc_removal_wq;
/*
 * The sysfs parent of all our devices. Under the NIC's PCI device, libibverbs
 * would hand them to the NIC's own provider, and udev would rename them.
 */
static struct device *mrc_sysfs_parent;

/* The device with the lowest index in the range that @net can see. Put it with ib_device_put(). */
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

static struct mrc_port *mrc_devices_find_port(const struct net_device *netdev)
{
	struct mrc_device *device;

	lockdep_assert_held(&mrc_devices_lock);

	list_for_each_entry(device, &mrc_devices, node) {
		struct mrc_port *port = mrc_nic_port_on(&device->nic, netdev);

		if (port)
			return port;
	}
	return NULL;
}

/* Follows a port's link, and tells QPs, controllers and verbs programs of a change. */
static void mrc_device_update_port(struct mrc_device *device, struct mrc_port *port)
{
	lockdep_assert_held(&mrc_devices_lock);

	if (!mrc_port_update_link(port))
		return;
	mrc_port_status_changed(&device->control);

	if (!ib_device_try_get(&device->ib))
		return;
	device->events->port_changed(device, port);
	ib_dispatch_event(&(struct ib_event){
		.device = &device->ib,
		.element.port_num = port->number,
		.event = port->active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
	});
	ib_device_put(&device->ib);
}

static void mrc_device_remove_work(struct work_struct *work)
{
	struct mrc_device *device = container_of(work, struct mrc_device, removal);

	if (ib_device_try_get(&device->ib)) {
		mrc_connections_lose_netdev(&device->control);
		ib_device_put(&device->ib);
	}
	ib_unregister_device(&device->ib);
	put_device(&device->ib.dev);
}

/* A worker removes it: unregistering takes the RTNL, which a netdev notifier holds. */
static void mrc_device_remove_if_orphaned(struct mrc_device *device)
{
	lockdep_assert_held(&mrc_devices_lock);

	if (!device->registered || !device->lost_netdev)
		return;
	device->registered = false;
	get_device(&device->ib.dev);
	queue_work(mrc_removal_wq, &device->removal);
}

/* For a netdev above a port. Only removing a device frees GIDs that are not Ethernet's. */
static void mrc_devices_release_netdev(const struct net_device *netdev)
{
	struct mrc_device *device;

	list_for_each_entry(device, &mrc_devices, node) {
		if (mrc_gids_pin_netdev(&device->nic, netdev))
			WRITE_ONCE(device->lost_netdev, true);
		mrc_device_remove_if_orphaned(device);
	}
}

static int mrc_netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct mrc_device *device;
	struct mrc_port *port;

	guard(mutex)(&mrc_devices_lock);

	/* These change what is stacked on a port, or where. Coming up retries what had failed. */
	if (event == NETDEV_CHANGEUPPER || event == NETDEV_REGISTER || event == NETDEV_UNREGISTER ||
	    event == NETDEV_UP)
		list_for_each_entry(device, &mrc_devices, node)
			mrc_containers_update(&device->nic);

	port = mrc_devices_find_port(netdev);
	if (!port && event == NETDEV_UNREGISTER)
		mrc_devices_release_netdev(netdev);
	if (!port)
		return NOTIFY_DONE;

	device = to_mrc_device(port->nic->ib);
	/* A move to another namespace is announced this way too. */
	if (event == NETDEV_UNREGISTER) {
		WRITE_ONCE(device->lost_netdev, true);
		mrc_port_release_netdev(port);
		mrc_device_remove_if_orphaned(device);
	} else if (!device->lost_netdev) {
		mrc_device_update_port(device, port);
	}
	return NOTIFY_OK;
}

static struct notifier_block mrc_netdev_notifier = {
	.notifier_call = mrc_netdev_event,
};

void mrc_device_enable_port(struct mrc_device *device, struct mrc_port *port, bool enabled)
{
	scoped_guard(mutex, &mrc_devices_lock) {
		WRITE_ONCE(port->enabled, enabled);
		mrc_device_update_port(device, port);
	}
	mrc_port_await_speed(port);
}

static int mrc_device_refuse(const struct mrc_device_request *request, int err, const char *subject,
			     const char *reason)
{
	if (request->extack)
		NL_SET_ERR_MSG_FMT(request->extack, "%.24s: %.40s", subject, reason);
	else
		pr_info("%s: %s\n", subject, reason);
	return err;
}

static bool mrc_netdev_can_be_port(const struct net_device *netdev)
{
	switch (netdev->type) {
	case ARPHRD_ETHER:
	case ARPHRD_LOOPBACK:
	case ARPHRD_NONE:	/* WireGuard, tun */
	case ARPHRD_TUNNEL:
	case ARPHRD_TUNNEL6:
	case ARPHRD_SIT:
	case ARPHRD_IPGRE:
	case ARPHRD_IP6GRE:
	case ARPHRD_PPP:
	case ARPHRD_RAWIP:
		return true;
	default:
		return false;
	}
}

static int mrc_device_check_netdev(const struct mrc_device *device, struct net_device *netdev,
				   const struct mrc_device_request *request)
{
	if (netdev->reg_state != NETREG_REGISTERED || !net_eq(dev_net(netdev), device->nic.net))
		return mrc_device_refuse(request, -ENODEV, netdev->name,
					 "it has left the namespace");
	if (!mrc_netdev_can_be_port(netdev))
		return mrc_device_refuse(request, -EINVAL, netdev->name,
					 "not Ethernet, loopback or an IP tunnel");
	/* The core would give it no GIDs; it lists a VLAN's under the parent. */
	if (is_vlan_dev(netdev))
		return mrc_device_refuse(request, -EINVAL, netdev->name,
					 "a VLAN; use its parent instead");
	if (mrc_devices_find_port(netdev))
		return mrc_device_refuse(request, -EEXIST, netdev->name,
					 "already a port of an MRC device");
	return 0;
}

/* From here on the notifier knows the device, so no netdev can leave unnoticed. */
static int mrc_device_claim_netdevs(struct mrc_device *device,
				    const struct mrc_device_request *request)
{
	struct mrc_nic *nic = &device->nic;
	int err = 0;

	rtnl_lock();
	mutex_lock(&mrc_devices_lock);
	for (struct mrc_port *port = nic->ports; port < mrc_nic_ports_end(nic); port++)
		err = err ?: mrc_device_check_netdev(device, mrc_port_netdev(port), request);
	if (!err) {
		list_add_tail(&device->node, &mrc_devices);
		mrc_nic_publish(nic);
		mrc_containers_update(nic);
		for (struct mrc_port *port = nic->ports; port < mrc_nic_ports_end(nic); port++)
			mrc_device_update_port(device, port);
	}
	mutex_unlock(&mrc_devices_lock);
	rtnl_unlock();

	for (struct mrc_port *port = nic->ports; port < mrc_nic_ports_end(nic); port++)
		mrc_port_await_speed(port);
	return err;
}

/* The core calls this last of all. It also undoes any part of mrc_device_setup(). */
static void mrc_device_release(struct ib_device *ib)
{
	struct mrc_device *device = to_mrc_device(ib);

	scoped_guard(mutex, &mrc_devices_lock)
		list_del(&device->node);
	mrc_nic_unpublish(&device->nic);

	for (unsigned int kind = 0; kind < MRC_OBJECTS; kind++)
		WARN_ON(atomic_read(&device->objects[kind]));

	mrc_control_destroy(&device->control);
	flush_work(&device->event_work);
	/* A table is all zero if it could not be set up. */
	if (rcu_access_pointer(device->mrs.tbl))
		rhashtable_destroy(&device->mrs);
	if (rcu_access_pointer(device->ahs.tbl))
		rhashtable_destroy(&device->ahs);
	mrc_nic_destroy(&device->nic);
}

static const struct ib_device_ops mrc_lifecycle_ops = {
	.dealloc_driver = mrc_device_release,
};

static int mrc_device_setup(struct mrc_device *device, const struct mrc_device_request *request)
{
	struct mrc_nic *nic = &device->nic;
	int err;

	err = mrc_key_table_init(&device->mrs) ?: mrc_key_table_init(&device->ahs);
	for (unsigned int i = 0; !err && i < request->count; i++)
		err = mrc_port_init(&nic->ports[i], nic, i + 1, request->netdevs[i]);
	err = err ?: mrc_control_add_defaults(&device->control);
	if (err)
		return err;

	err = mrc_nic_listen(nic, request->udp_port);
	if (err) {
		char subject[sizeof("UDP port 65535")];

		snprintf(subject, sizeof(subject), "UDP port %u", request->udp_port);
		return mrc_device_refuse(request, err, subject,
					 err == -EADDRINUSE ? "already in use" : "unusable");
	}
	return mrc_device_claim_netdevs(device, request);
}

static int mrc_device_register(struct mrc_device *device, const struct mrc_device_request *request)
{
	struct ib_device *ib = &device->ib;
	int err;

	ib->dev.parent = mrc_sysfs_parent;
	/* In the core's exclusive mode, only the netdevs' namespace may see it. */
	if (!rdma_dev_access_netns(ib, device->nic.net))
		write_pnet(&ib->coredev.rdma_net, device->nic.net);

	err = ib_register_device(ib, request->name, NULL);
	/* The core's errno for a name in use would print as "too many open files". */
	if (err == -ENFILE)
		return mrc_device_refuse(request, -EEXIST, request->name,
					 "an RDMA device has that name");
	if (err)
		return err;

	guard(mutex)(&mrc_devices_lock);

	/* An address may have come while it was being registered. It may also be gone again. */
	if (ib_device_try_get(ib)) {
		for (u8 port = 1; port <= device->nic.port_count; port++)
			mrc_gids_rescan(mrc_nic_port(&device->nic, port));
		ib_device_put(ib);
	}
	device->registered = true;
	mrc_device_remove_if_orphaned(device);
	return 0;
}

static struct mrc_device *mrc_device_create_in(struct net *net,
					       const struct mrc_device_request *request)
{
	struct mrc_device *device = ib_alloc_device(mrc_device, ib);
	int err;

	if (!device)
		return ERR_PTR(-ENOMEM);

	device->events = request->events;
	skb_queue_head_init(&device->queued_events);
	INIT_WORK(&device->event_work, device->events->send_queued);
	INIT_LIST_HEAD(&device->node);
	INIT_WORK(&device->removal, mrc_device_remove_work);
	mrc_nic_init(&device->nic, &device->ib, net, request->count);
	mrc_control_init(&device->control, &device->nic, device->events->ev_changed);
	mrc_verbs_attach(device, request->netdevs[0]);
	ib_set_device_ops(&device->ib, &mrc_lifecycle_ops);

	/* Once registered it can be deleted at any moment. */
	get_device(&device->ib.dev);
	err = mrc_device_setup(device, request) ?: mrc_device_register(device, request);
	if (!err)
		return device;

	put_device(&device->ib.dev);
	ib_dealloc_device(&device->ib);
	return ERR_PTR(err);
}

/* The caller puts the result with put_device(). Its removal may have begun already. */
struct mrc_device *mrc_device_create(const struct mrc_device_request *request)
{
	struct mrc_device *device;
	struct net *net;

	rcu_read_lock();
	net = maybe_get_net(dev_net(request->netdevs[0]));
	rcu_read_unlock();
	if (!net)
		return ERR_PTR(-ENODEV);
	device = mrc_device_create_in(net, request);
	put_net(net);
	return device;
}

int mrc_devices_init(void)
{
	int err;

	mrc_sysfs_parent = root_device_register(KBUILD_MODNAME);
	if (IS_ERR(mrc_sysfs_parent))
		return PTR_ERR(mrc_sysfs_parent);

	mrc_removal_wq = alloc_workqueue("mrc_removal", WQ_UNBOUND, 0);
	if (!mrc_removal_wq) {
		err = -ENOMEM;
		goto unregister_parent;
	}

	err = register_netdevice_notifier(&mrc_netdev_notifier);
	if (!err)
		return 0;

	destroy_workqueue(mrc_removal_wq);
unregister_parent:
	root_device_unregister(mrc_sysfs_parent);
	return err;
}

void mrc_devices_exit(void)
{
	ib_unregister_driver(MRC_ABI_DRIVER_ID);
	unregister_netdevice_notifier(&mrc_netdev_notifier);
	destroy_workqueue(mrc_removal_wq);
	root_device_unregister(mrc_sysfs_parent);
}
