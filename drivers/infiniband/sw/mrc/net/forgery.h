/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_NET_FORGERY_H
#define MRC_NET_FORGERY_H

#include <linux/netfilter.h>

bool mrc_is_forgery(const struct sk_buff *skb, const struct nf_hook_state *state, u16 udp_port);

#endif /* MRC_NET_FORGERY_H */
