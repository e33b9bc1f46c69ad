// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/bpf.h>
#include <linux/pkt_cls.h>
#include <bpf/bpf_helpers.h>

/* netem corrupts only a packet's linear part, so make that the whole packet. */
SEC("tc")
int linearize(struct __sk_buff *skb)
{
	bpf_skb_pull_data(skb, skb->len);
	return TC_ACT_OK;
}
