/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_NET_SRV6_H
#define MRC_NET_SRV6_H

#include <linux/skbuff.h>

bool mrc_srv6_unwrap(struct sk_buff *skb, u16 udp_port);

#endif /* MRC_NET_SRV6_H */
