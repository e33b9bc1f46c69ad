/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The part of a device that controllers see and steer. The data path never
 * reads a profile: a change is pushed to each QP under that QP's lock.
 */
#ifndef MRC_CONTROL_CONTROL_H
#define MRC_CONTROL_CONTROL_H

#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/skbuff.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

struct mrc_device;

enum mrc_profile_type {
	MRC_FORMAT_PROFILE,
	MRC_EV_PROFILE,
	MRC_CC_PROFILE,
	MRC_PROFILE_TYPES,
};

struct mrc_control {
	/* Protects the group below, all profiles and remotes, and the device's settings. */
	struct mutex lock;
	struct list_head profiles[MRC_PROFILE_TYPES];	/* by rising id */
	struct xarray qps;		/* those that are connected, by number */
	DECLARE_HASHTABLE(remotes, 8);	/* also read under RCU */
	u32 remote_seed;		/* so that users cannot choose one long chain */
	u32 used_evs;
	u32 generation;			/* of the latest change to a profile; never 0 */
	u32 event_sequence;
	u32 usable_ports;		/* as QPs know it; bit N is port N */
	unsigned int announcements_left;
	unsigned long announced_at;

	struct work_struct health_work;
	struct delayed_work port_work;
	/* Events raised in the data path, on their way to listeners. */
	struct sk_buff_head events;
	atomic_t lost_events;
	struct work_struct event_work;

	struct xarray requests;		/* endpoint requests in flight, by wire id */
	u32 next_request;
	/* The times up to which each rate limit is used up. */
	atomic64_t requests_spent;
	atomic64_t responses_spent;
};

void mrc_control_init(struct mrc_device *device);
int mrc_control_add_defaults(struct mrc_device *device);
void mrc_control_destroy(struct mrc_device *device);

#endif /* MRC_CONTROL_CONTROL_H */
