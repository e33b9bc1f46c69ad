/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Takes the packets for one UDP port of one namespace, for all devices that use it. */
#ifndef MRC_NET_LISTENER_H
#define MRC_NET_LISTENER_H

#include <net/net_namespace.h>

struct mrc_listener;

int mrc_listeners_init(void);
void mrc_listeners_exit(void);
struct mrc_listener *mrc_listener_get(struct net *net, u16 udp_port);
void mrc_listener_put(struct mrc_listener *listener);

#endif /* MRC_NET_LISTENER_H */
