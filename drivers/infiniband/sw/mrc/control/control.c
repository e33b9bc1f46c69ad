// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "cc_profile.h"
#include "ev_health.h"
#include "port_status.h"

/* Xarrays set up in one file share a lockdep class, and only this one is used in softirq. */
static struct lock_class_key mrc_requests_class;

void mrc_control_init(struct mrc_control *control, struct mrc_nic *nic, mrc_ev_event_fn *ev_event)
{
	control->nic = nic;
	control->ev_event = ev_event;
	mutex_init(&control->lock);
	for (unsigned int type = 0; type < MRC_PROFILE_TYPES; type++)
		INIT_LIST_HEAD(&control->profiles[type]);
	INIT_LIST_HEAD(&control->ev_listeners);
	xa_init_flags(&control->connections, XA_FLAGS_ACCOUNT);
	xa_init_flags(&control->requests, XA_FLAGS_ALLOC | XA_FLAGS_LOCK_BH);
	lockdep_set_class(&control->requests.xa_lock, &mrc_requests_class);
	hash_init(control->remotes);
	control->remote_seed = get_random_u32();
	INIT_WORK(&control->health_work, mrc_ev_health_work);
	INIT_DELAYED_WORK(&control->port_work, mrc_port_status_work);
}

int mrc_control_add_defaults(struct mrc_control *control)
{
	guard(mrc_control)(control);

	return mrc_ev_profile_add_default(control) ?: mrc_cc_profile_add_default(control);
}

/* No QP, packet, netlink request or netdev event can reach the device any more. */
void mrc_control_destroy(struct mrc_control *control)
{
	cancel_delayed_work_sync(&control->port_work);
	cancel_work_sync(&control->health_work);
	mrc_profiles_destroy(control);
	xa_destroy(&control->connections);
	xa_destroy(&control->requests);
	mutex_destroy(&control->lock);
}
