/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The server's side of the traffic. */
#ifndef MRCPERF_RECEIVER_H
#define MRCPERF_RECEIVER_H

#include "session.h"

/* Checks messages and replies to them until the client finishes. */
int receiver_run(struct session *session, uint64_t *verified_bytes);

#endif
