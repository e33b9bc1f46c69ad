/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Receives on one UDP port of one namespace, for all the devices that use that port. */
#ifndef MRC_NET_LISTENER_H
#define MRC_NET_LISTENER_H

#include <linux/skbuff.h>
#include <net/net_namespace.h>

struct mrc_listener;

/* Consumes an skb. Called under RCU with bottom halves off. */
typedef void mrc_receive_fn(struct sk_buff *skb);

int mrc_listeners_init(mrc_receive_fn *receive);
void mrc_listeners_exit(void);
struct mrc_listener *mrc_listener_get(struct net *net, u16 udp_port);
void mrc_listener_put(struct mrc_listener *listener);

#endif /* MRC_NET_LISTENER_H */
