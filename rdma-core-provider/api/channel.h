/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Completion channels. Events come from the kernel's channel and from sources in
 * this library, but the program gets one descriptor: an epoll set of them all.
 * Functions that can fail return 0 or a positive errno.
 */
#ifndef MRC_API_CHANNEL_H
#define MRC_API_CHANNEL_H

#include <infiniband/driver.h>

#include "context.h"

struct mrc_comp_channel {
	struct ibv_comp_channel verbs;
	struct mrc_context *context;
	int fd; /* the epoll set */
	pthread_mutex_t lock; /* protects @sources */
	struct list_head sources;
};

/* A CQ whose completion events do not come from the kernel's channel. */
struct mrc_channel_source {
	struct list_node entry;
	struct ibv_cq *cq;
	/* Consumes one event if there is any. Runs under the channel's lock. */
	bool (*take_event)(struct mrc_channel_source *source);
};

void mrc_channel_add_source(struct mrc_comp_channel *channel, struct mrc_channel_source *source);
void mrc_channel_remove_source(struct mrc_comp_channel *channel, struct mrc_channel_source *source);

/* Adds @fd to the epoll set, or removes it. */
int mrc_channel_watch(struct mrc_comp_channel *channel, int fd);
void mrc_channel_unwatch(struct mrc_comp_channel *channel, int fd);

/* Takes the next event. Blocks unless the channel's descriptor is O_NONBLOCK. */
int mrc_channel_read(struct mrc_comp_channel *channel, struct ibv_cq **cq);

/* Drops the reference that verbs_init_cq() took for a CQ. */
void mrc_channel_put(struct ibv_comp_channel *channel);

#endif /* MRC_API_CHANNEL_H */
