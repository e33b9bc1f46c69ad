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

/* For the packets of a burst, which share one IP and one UDP header. */
u32 mrc_icrc_id(u16 id);
void mrc_icrc_seal_segment(u32 crc, u8 *bth, unsigned int size);
bool mrc_icrc_verify_segment(u32 crc, struct sk_buff *skb, unsigned int offset, const u8 *bth,
			     unsigned int size);

#endif /* MRC_NET_ICRC_H */
