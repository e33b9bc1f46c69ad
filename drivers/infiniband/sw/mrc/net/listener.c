// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Most packets come through UDP tunnel sockets. Trimmed packets and trim NACKs
 * are shorter than their UDP length, so UDP would discard them; a netfilter
 * hook takes those, after the firewall has seen them. It also takes packets
 * that are still in their SRv6 header.
 */
#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <linux/wait.h>
#include <net/addrconf.h>
#include <net/netns/generic.h>
#include <net/udp_tunnel.h>

#include "listener.h"
#include "receive.h"
#include "route_cache.h"

enum { IPV4, IPV6, FAMILIES };

struct mrc_listener {
	struct list_head node;
	struct net *net;
	unsigned int users;
	u16 udp_port;
	struct socket *sockets[FAMILIES];
	struct nf_hook_ops hooks[FAMILIES];
};

static DEFINE_MUTEX(listeners_lock);
static LIST_HEAD(listeners);
static DECLARE_WAIT_QUEUE_HEAD(listener_closed);
static unsigned int pernet_id __read_mostly;

static atomic_t *listener_count(const struct net *net)
{
	return net_generic(net, pernet_id);
}

static int receive_datagram(struct sock *sk, struct sk_buff *skb)
{
	mrc_receive(skb);
	return 0;
}

static bool is_cut_short(const struct mrc_listener *listener, const struct sk_buff *skb)
{
	int offset = skb_transport_offset(skb);
	const struct udphdr *udp;
	struct udphdr copy;

	udp = skb_header_pointer(skb, offset, sizeof(copy), &copy);
	return udp && ntohs(udp->dest) == listener->udp_port && ntohs(udp->len) > skb->len - offset;
}

/* Anything else in an IPv6 tunnel, MRC on its way elsewhere included, is left alone. */
static bool is_wrapped_for_us(const struct mrc_listener *listener, const struct sk_buff *skb)
{
	struct mrc_envelope envelope;
	u8 copy[MRC_MAX_ENVELOPE];
	struct in6_addr address;
	struct mrc_layout layout;
	const u8 *headers;

	headers = skb_header_pointer(skb, 0, min_t(unsigned int, skb->len, sizeof(copy)), copy);
	if (!headers ||
	    mrc_envelope_decode(&envelope, &layout, headers, skb->len) != MRC_ACCEPTED ||
	    envelope.destination_port != listener->udp_port)
		return false;

	address = mrc_address_to_in6(&envelope.destination);
	if (envelope.ipv6)
		return ipv6_chk_addr(listener->net, &address, NULL, false);
	return inet_addr_type(listener->net, address.s6_addr32[3]) == RTN_LOCAL;
}

static bool is_missed_by_udp(const struct mrc_listener *listener, const struct sk_buff *skb, u8 pf)
{
	if (pf == NFPROTO_IPV4)
		return ip_hdr(skb)->protocol == IPPROTO_UDP && is_cut_short(listener, skb);

	switch (ipv6_hdr(skb)->nexthdr) {
	case NEXTHDR_UDP:
		return is_cut_short(listener, skb);
	case NEXTHDR_IPV4:
	case NEXTHDR_IPV6:
	case NEXTHDR_ROUTING:
		return is_wrapped_for_us(listener, skb);
	default:
		return false;
	}
}

static unsigned int intercept(void *listener, struct sk_buff *skb,
			      const struct nf_hook_state *state)
{
	if (!is_missed_by_udp(listener, skb, state->pf))
		return NF_ACCEPT;
	mrc_receive(skb);
	return NF_STOLEN;
}

static int open_socket(struct mrc_listener *listener, unsigned int family)
{
	struct udp_tunnel_sock_cfg tunnel = { .encap_type = 1, .encap_rcv = receive_datagram };
	struct udp_port_cfg config = {
		.family = family == IPV4 ? AF_INET : AF_INET6,
		.local_udp_port = htons(listener->udp_port),
		.ipv6_v6only = true,
	};
	int err = udp_sock_create(listener->net, &config, &listener->sockets[family]);

	if (err) {
		listener->sockets[family] = NULL;
		/* A kernel booted with ipv6.disable=1 still serves IPv4. */
		return family == IPV6 && err == -EAFNOSUPPORT ? 0 : err;
	}
	setup_udp_tunnel_sock(listener->net, listener->sockets[family], &tunnel);
	return 0;
}

static void close_sockets(struct mrc_listener *listener)
{
	for (unsigned int family = 0; family < FAMILIES; family++)
		if (listener->sockets[family])
			udp_tunnel_sock_release(listener->sockets[family]);
}

static struct mrc_listener *create(struct net *net, u16 udp_port)
{
	struct mrc_listener *listener = kzalloc(sizeof(*listener), GFP_KERNEL);
	int err = 0;

	if (!listener)
		return ERR_PTR(-ENOMEM);

	listener->net = net;
	listener->udp_port = udp_port;
	listener->users = 1;
	for (unsigned int family = 0; family < FAMILIES; family++) {
		listener->hooks[family] = (struct nf_hook_ops){
			.hook = intercept,
			.priv = listener,
			.pf = family == IPV4 ? NFPROTO_IPV4 : NFPROTO_IPV6,
			.hooknum = NF_INET_LOCAL_IN,
			.priority = NF_IP_PRI_CONNTRACK_CONFIRM - 1,
		};
		err = err ?: open_socket(listener, family);
	}

	err = err ?: nf_register_net_hooks(net, listener->hooks, FAMILIES);
	if (err) {
		close_sockets(listener);
		/* One hook may have been live for a moment. */
		kfree_rcu_mightsleep(listener);
		return ERR_PTR(err);
	}
	list_add(&listener->node, &listeners);
	atomic_inc(listener_count(net));
	return listener;
}

/* The caller holds @net; from then on the listener delays its end. */
struct mrc_listener *mrc_listener_get(struct net *net, u16 udp_port)
{
	struct mrc_listener *listener;

	guard(mutex)(&listeners_lock);

	list_for_each_entry(listener, &listeners, node) {
		if (net_eq(listener->net, net) && listener->udp_port == udp_port) {
			listener->users++;
			return listener;
		}
	}
	return create(net, udp_port);
}

void mrc_listener_put(struct mrc_listener *listener)
{
	guard(mutex)(&listeners_lock);

	if (--listener->users)
		return;
	nf_unregister_net_hooks(listener->net, listener->hooks, FAMILIES);
	close_sockets(listener);
	synchronize_net();
	list_del(&listener->node);
	atomic_dec(listener_count(listener->net));
	wake_up_all(&listener_closed);
	kfree(listener);
}

/*
 * The namespace's netdevs have all left by now, so its devices are being
 * removed. They route in it until they are gone, and put their listener last.
 */
static void __net_exit wait_for_devices(struct net *net)
{
	wait_event(listener_closed, !atomic_read(listener_count(net)));
}

static struct pernet_operations pernet_ops = {
	.exit = wait_for_devices,
	.id = &pernet_id,
	.size = sizeof(atomic_t),
};

int mrc_listeners_init(void)
{
	return register_pernet_subsys(&pernet_ops);
}

void mrc_listeners_exit(void)
{
	unregister_pernet_subsys(&pernet_ops);
}
