/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A completion channel hears from the kernel's channel and from CQs of EV events,
 * yet shows its user one descriptor: an epoll set of them all.
 * Each int is 0 or a positive errno.
 */
#ifndef MRC_CTL_CHANNEL_H
#define MRC_CTL_CHANNEL_H

#include "api/objects.h"

/* Takes over the kernel's channel in verbs.fd, and closes it on failure. */
int mrc_channel_init(struct mrc_comp_channel *channel);
void mrc_channel_close(struct mrc_comp_channel *channel);

int mrc_channel_watch(struct mrc_comp_channel *channel, int fd);
void mrc_channel_unwatch(struct mrc_comp_channel *channel, int fd);

/* Takes a notification from any of its CQs, waiting as a read of the descriptor would. */
int mrc_channel_read(struct mrc_comp_channel *channel, struct mrc_cq **cq);

#endif /* MRC_CTL_CHANNEL_H */
