/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The iCRC of an skb whose data starts at its first IP header. */
#ifndef MRC_NET_ICRC_H
#define MRC_NET_ICRC_H

#include <linux/skbuff.h>

int mrc_icrc_init(void);
void mrc_icrc_exit(void);
void mrc_icrc_seal(struct sk_buff *skb, unsigned int inner);
bool mrc_icrc_verify(struct sk_buff *skb, const u8 *headers, unsigned int inner,
		     unsigned int headers_end);

#endif /* MRC_NET_ICRC_H */
