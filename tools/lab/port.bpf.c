// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The egress queue of a switch port: a line rate, a finite buffer, ECN marking,
 * trimming and a priority class.
 *
 * No qdisc can trim, and a classifier cannot see a qdisc's backlog. So this
 * classifier is the queue: it gives each packet its departure time, which also
 * tells it the depth, and the fq qdisc below it holds the packet until then.
 * It runs under the root qdisc's lock, and each port loads its own copy.
 */
#include <stdbool.h>
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/pkt_cls.h>
#include <linux/udp.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "port.h"

#define NSEC_PER_SEC 1000000000ULL

#define DSCP_TRIMMABLE 26
#define DSCP_TRIMMABLE_RETX 27
#define DSCP_TRIMMED_LASTHOP 45
#define DSCP_CONTROL 46
#define DSCP_TRIMMED 47
#define ECN_MASK 3

/* What trimming keeps after the IP header: UDP, BTH, METH, TSETH and RETH. */
#define TRIM_KEEP (sizeof(struct udphdr) + 12 + 4 + 4 + 16)

const volatile struct port_config config;

/* When the line will have sent all that is queued. */
static __u64 idle_at;

/* The first two bytes of either IP header hold the whole traffic class. */
struct ip_start {
	__be16 word;
	bool v6;
};

static __u8 traffic_class(const struct ip_start *ip)
{
	return bpf_ntohs(ip->word) >> (ip->v6 ? 4 : 0);
}

static void replace_word(struct __sk_buff *skb, bool v6, __u32 offset, __be16 new)
{
	__be16 old = 0;

	bpf_skb_load_bytes(skb, ETH_HLEN + offset, &old, sizeof(old));
	bpf_skb_store_bytes(skb, ETH_HLEN + offset, &new, sizeof(new), 0);
	if (!v6)
		bpf_l3_csum_replace(skb, ETH_HLEN + offsetof(struct iphdr, check), old, new,
				    sizeof(new));
}

static void set_traffic_class(struct __sk_buff *skb, const struct ip_start *ip, __u8 class)
{
	int shift = ip->v6 ? 4 : 0;
	__u16 word = (bpf_ntohs(ip->word) & ~(0xff << shift)) | class << shift;

	replace_word(skb, ip->v6, 0, bpf_htons(word));
}

/* The UDP length is left alone: it tells the receiver what was lost. */
static bool trim(struct __sk_buff *skb, const struct ip_start *ip)
{
	__u8 class = traffic_class(ip);
	__u32 header = ip->v6 ? sizeof(struct ipv6hdr) : (bpf_ntohs(ip->word) >> 8 & 0xf) * 4;
	__u32 length = header + TRIM_KEEP;

	if (!config.trimmed_dscp ||
	    (class >> 2 != DSCP_TRIMMABLE && class >> 2 != DSCP_TRIMMABLE_RETX))
		return false;
	if (ETH_HLEN + length > skb->len)
		length = skb->len - ETH_HLEN;
	if (bpf_skb_change_tail(skb, ETH_HLEN + length, 0))
		return false;

	if (ip->v6)
		replace_word(skb, true, offsetof(struct ipv6hdr, payload_len),
			     bpf_htons(length - header));
	else
		replace_word(skb, false, offsetof(struct iphdr, tot_len), bpf_htons(length));
	set_traffic_class(skb, ip, config.trimmed_dscp << 2 | (class & ECN_MASK));
	return true;
}

static bool should_mark(__u64 depth)
{
	if (!config.ecn_max || depth <= config.ecn_min)
		return false;
	return depth >= config.ecn_max ||
	       bpf_get_prandom_u32() % (config.ecn_max - config.ecn_min) < depth - config.ecn_min;
}

static bool is_urgent(__u8 dscp)
{
	return dscp == DSCP_CONTROL || dscp == DSCP_TRIMMED || dscp == DSCP_TRIMMED_LASTHOP;
}

SEC("tc")
int enqueue(struct __sk_buff *skb)
{
	struct ip_start ip = { .v6 = skb->protocol == bpf_htons(ETH_P_IPV6) };
	__u64 now = bpf_ktime_get_ns();
	__u64 depth;
	__u8 class;
	bool urgent;

	if (ip.v6 || skb->protocol == bpf_htons(ETH_P_IP))
		bpf_skb_load_bytes(skb, ETH_HLEN, &ip.word, sizeof(ip.word));
	class = traffic_class(&ip);
	urgent = is_urgent(class >> 2);

	if (idle_at < now)
		idle_at = now;
	depth = (idle_at - now) * (config.bits_per_second / 8) / NSEC_PER_SEC;

	if (urgent) {
		/* The priority class has a buffer of the same size to itself. */
		if (depth + skb->len > 2 * config.queue_limit)
			return TC_ACT_SHOT;
	} else if (depth + skb->len > config.queue_limit) {
		if (depth > 2 * config.queue_limit || !trim(skb, &ip))
			return TC_ACT_SHOT;
		urgent = true;
	} else if ((class & ECN_MASK) && should_mark(depth)) {
		set_traffic_class(skb, &ip, class | ECN_MASK);
	}

	/* An urgent packet leaves at once, but still uses up line time. */
	idle_at += skb->len * 8 * NSEC_PER_SEC / config.bits_per_second;
	bpf_skb_set_tstamp(skb, urgent ? now : idle_at, BPF_SKB_TSTAMP_DELIVERY_MONO);
	return TC_ACT_OK;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
