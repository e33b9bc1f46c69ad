// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A peer trusts whatever comes to the MRC port from this host's address. So, as
 * with any protocol that the kernel speaks for its users, sending such a packet
 * by hand takes CAP_NET_RAW.
 */
#include <net/ip.h>
#include <net/ipv6.h>
#include <net/l3mdev.h>

#include "forgery.h"
#include "route_cache.h"
#include "socket.h"

static bool mrc_goes_to_port(const struct sk_buff *skb, u8 family, u16 udp_port)
{
	int offset = skb_network_offset(skb);
	const struct udphdr *udp;
	struct udphdr copy;
	__be16 fragment;
	u8 protocol;

	if (family == NFPROTO_IPV4) {
		protocol = ip_hdr(skb)->protocol;
		fragment = ip_hdr(skb)->frag_off & htons(IP_OFFSET);
		offset += ip_hdrlen(skb);
	} else {
		protocol = ipv6_hdr(skb)->nexthdr;
		offset = ipv6_skip_exthdr(skb, offset + sizeof(struct ipv6hdr), &protocol,
					  &fragment);
		fragment &= htons(IP6_OFFSET);
	}
	if (protocol != IPPROTO_UDP || offset < 0 || fragment)
		return false;
	udp = skb_header_pointer(skb, offset, sizeof(copy), &copy);
	return udp && ntohs(udp->dest) == udp_port;
}

static bool mrc_socket_is_privileged(struct sock *sk, const struct net *net)
{
	bool privileged;

	read_lock_bh(&sk->sk_callback_lock);
	privileged = sk->sk_socket && sk->sk_socket->file &&
		     file_ns_capable(sk->sk_socket->file, net->user_ns, CAP_NET_RAW);
	read_unlock_bh(&sk->sk_callback_lock);
	return privileged;
}

static bool mrc_has_local_source(const struct sk_buff *skb, const struct nf_hook_state *state)
{
	struct in6_addr source;

	if (state->pf == NFPROTO_IPV4)
		ipv6_addr_set_v4mapped(ip_hdr(skb)->saddr, &source);
	else
		source = ipv6_hdr(skb)->saddr;
	return mrc_address_is_local(state->net, NULL, &source) ||
	       (l3mdev_master_ifindex_rcu(state->out) &&
		mrc_address_is_local(state->net, state->out, &source));
}

/* Judges a packet at LOCAL_OUT or POST_ROUTING. */
bool mrc_is_forgery(const struct sk_buff *skb, const struct nf_hook_state *state, u16 udp_port)
{
	struct sock *sk = skb->sk && sk_fullsock(skb->sk) ? skb->sk : NULL;

	if ((sk && mrc_socket_is_ours(sk)) || !mrc_goes_to_port(skb, state->pf, udp_port))
		return false;
	/* Forwarded: NAT can give a container's packet the host's address. */
	if (skb->skb_iif)
		return mrc_has_local_source(skb, state);
	return sk && !mrc_socket_is_privileged(sk, state->net);
}
