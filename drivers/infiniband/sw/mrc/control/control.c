// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "cc_profile.h"
#include "ev_health.h"
#include "port_status.h"

/* All xarrays set up in one file would share a class, and only this one is used in softirq. */
static struct lock_class_key requests_class;

void mrc_control_init(struct mrc_device *device)
{
	struct mrc_control *control = &device->control;

	mutex_init(&control->lock);
	for (unsigned int type = 0; type < MRC_PROFILE_TYPES; type++)
		INIT_LIST_HEAD(&control->profiles[type]);
	xa_init_flags(&control->qps, XA_FLAGS_ACCOUNT);
	xa_init_flags(&control->requests, XA_FLAGS_ALLOC | XA_FLAGS_LOCK_BH);
	lockdep_set_class(&control->requests.xa_lock, &requests_class);
	hash_init(control->remotes);
	control->remote_seed = get_random_u32();
	INIT_WORK(&control->health_work, mrc_ev_health_work);
	skb_queue_head_init(&control->events);
	INIT_WORK(&control->event_work, mrc_netlink_event_work);
	INIT_DELAYED_WORK(&control->port_work, mrc_port_status_work);
}

int mrc_control_add_defaults(struct mrc_device *device)
{
	guard(mutex)(&device->control.lock);

	return mrc_ev_profile_add_default(device) ?: mrc_cc_profile_add_default(device);
}

/* No QP, packet, netlink request or netdev event can reach the device any more. */
void mrc_control_destroy(struct mrc_device *device)
{
	struct mrc_control *control = &device->control;

	cancel_delayed_work_sync(&control->port_work);
	cancel_work_sync(&control->health_work);
	flush_work(&control->event_work);
	mrc_profiles_destroy(device);
	xa_destroy(&control->qps);
	xa_destroy(&control->requests);
	mutex_destroy(&control->lock);
}
