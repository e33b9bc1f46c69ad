/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Holds a burst as one UDP GSO skb: one IP and one UDP header, then the packets in pages. */
#ifndef MRC_NET_GSO_H
#define MRC_NET_GSO_H

#include <linux/skbuff.h>

void mrc_gso_exit(void);
u8 *mrc_gso_extend(struct sk_buff *skb, unsigned int size, unsigned int *count);
void mrc_gso_seal(struct sk_buff *skb, unsigned int size, u32 first_psn);

#endif /* MRC_NET_GSO_H */
