/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the calls of mrc.h do for a CQ of EV events. Each int is 0 or a positive errno. */
#ifndef MRC_CTL_EVENT_CQ_H
#define MRC_CTL_EVENT_CQ_H

#include "api/objects.h"

int mrc_event_cq_arm(struct mrc_cq *cq);
/* Waits until its notifications are acked, and frees all but @cq itself. */
int mrc_event_cq_destroy(struct mrc_cq *cq);
/* Takes a notification from one of the channel's event CQs, and returns that CQ or NULL. */
struct mrc_cq *mrc_event_cq_take_notification(struct mrc_comp_channel *channel);

#endif /* MRC_CTL_EVENT_CQ_H */
