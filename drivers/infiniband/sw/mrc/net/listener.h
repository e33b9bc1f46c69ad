/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Receives on one UDP port of one namespace, for all the devices that use that port. */
#ifndef MRC_NET_LISTENER_H
#define MRC_NET_LISTENER_H

#include <linux/skbuff.h>
#include <net/net_namespace.h>

struct mrc_listener;

/* What the devices of one network namespace share. It starts all zero. */
struct mrc_net {
	atomic_t listeners;
	/* Who has made QPs here. Devices can share an address, so this is not theirs. */
	atomic64_t first_user;	/* see qp/owner.c */
	bool several_users;	/* never cleared */
};

struct mrc_net *mrc_net(const struct net *net);

/* Consumes an skb. Called under RCU with bottom halves off. */
typedef void mrc_receive_fn(struct sk_buff *skb);

int mrc_listeners_init(mrc_receive_fn *receive);
void mrc_listeners_exit(void);
struct mrc_listener *mrc_listener_get(struct net *net, u16 udp_port);
void mrc_listener_put(struct mrc_listener *listener);

#endif /* MRC_NET_LISTENER_H */
