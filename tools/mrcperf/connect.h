/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Connecting a session's QPs to the peer's. */
#ifndef MRCPERF_CONNECT_H
#define MRCPERF_CONNECT_H

#include "session.h"

/* Lowers the MTU in the local offer to what a QP can have. Call before using the offer. */
void connect_probe_mtu(struct session *session);

int connect_send_offer(struct session *session);
int connect_receive_offer(struct session *session);

/* Agrees on the settings, and takes the QPs to RTS. */
int connect_qps(struct session *session);

#endif
