/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The part of a device that controllers observe and steer. A connection never
 * reads a profile: each change is pushed to it through mrc_connection_ops.
 */
#ifndef MRC_CONTROL_CONTROL_H
#define MRC_CONTROL_CONTROL_H

#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/sched/mm.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "net/nic.h"

struct mrc_control;
struct mrc_ev_profile;
struct mrc_ev_view;

enum mrc_profile_type {
	MRC_FORMAT_PROFILE,
	MRC_EV_PROFILE,
	MRC_CC_PROFILE,
	MRC_PROFILE_TYPES,
};

/* An EV has a new status. @sequence is NULL unless the profile's event mask selects it. */
typedef void mrc_ev_event_fn(struct mrc_control *control, const struct mrc_ev_view *view,
			     const u32 *sequence);

struct mrc_control {
	struct mrc_nic *nic;
	mrc_ev_event_fn *ev_event;

	/* Protects the group below, all profiles and remotes, and the NIC's settings. */
	struct mutex lock;
	unsigned int noio_flags;	/* its holder's */
	struct list_head profiles[MRC_PROFILE_TYPES];	/* by rising id */
	struct xarray connections;	/* by QP number */
	DECLARE_HASHTABLE(remotes, 8);	/* also read under RCU */
	u32 remote_seed;		/* so that users cannot choose one long chain */
	u32 used_evs;
	u32 generation;			/* of the latest change to a profile; never 0 */
	u32 event_sequence;
	struct list_head ev_listeners;
	u32 usable_ports;		/* as last pushed to the QPs; bit N is port N */
	unsigned int announcements_left;
	unsigned long announced_at;

	/* The default EV profile while it is online, for datagrams. */
	struct mrc_ev_profile __rcu *datagram_evs;

	struct work_struct health_work;
	struct delayed_work port_work;

	struct xarray requests;		/* endpoint requests in flight, by wire id */
	u32 next_request;
	/* The times up to which each rate limit is used up. */
	atomic64_t requests_spent;
	atomic64_t responses_spent;
};

/* Storage clients need the lock to reconnect, so its holder must not wait for their I/O. */
static inline void mrc_control_lock(struct mrc_control *control)
{
	mutex_lock(&control->lock);
	control->noio_flags = memalloc_noio_save();
}

static inline void mrc_control_unlock(struct mrc_control *control)
{
	memalloc_noio_restore(control->noio_flags);
	mutex_unlock(&control->lock);
}

DEFINE_GUARD(mrc_control, struct mrc_control *, mrc_control_lock(_T), mrc_control_unlock(_T))

void mrc_control_init(struct mrc_control *control, struct mrc_nic *nic, mrc_ev_event_fn *ev_event);
int mrc_control_add_defaults(struct mrc_control *control);
void mrc_control_destroy(struct mrc_control *control);

#endif /* MRC_CONTROL_CONTROL_H */
