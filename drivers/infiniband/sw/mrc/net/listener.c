// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Most packets come through UDP tunnel sockets. Trimmed packets and trim NACKs
 * are shorter than their UDP length, so UDP would discard them; a netfilter
 * hook takes those, after the firewall has seen them. It takes bursts too, which
 * UDP would cut into packets again, and unwraps packets that are still in their
 * SRv6 header. In a VRF, where UDP would not find our sockets, it takes all packets.
 * Other hooks, on the way out, stop local users from forging packets.
 */
#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <linux/wait.h>
#include <net/netns/generic.h>
#include <net/udp_tunnel.h>
#include <net/xfrm.h>

#include "compat/compat.h"
#include "forgery.h"
#include "listener.h"
#include "srv6.h"

enum { IPV4, IPV6, FAMILIES };

static nf_hookfn mrc_listener_local_in, mrc_listener_output;

/*
 * For each family. Output is checked twice: before a route can wrap the packet in a
 * tunnel's headers, and after NAT.
 */
static const struct nf_hook_ops mrc_listener_hooks[] = {
	{ .hooknum = NF_INET_LOCAL_IN, .hook = mrc_listener_local_in },
	{ .hooknum = NF_INET_LOCAL_OUT, .hook = mrc_listener_output },
	{ .hooknum = NF_INET_POST_ROUTING, .hook = mrc_listener_output },
};

#define HOOKS	(FAMILIES * ARRAY_SIZE(mrc_listener_hooks))

struct mrc_listener {
	struct list_head node;
	struct net *net;
	unsigned int users;
	u16 udp_port;
	struct socket *sockets[FAMILIES];
	struct nf_hook_ops hooks[HOOKS];
};

/* Protects the list of listeners, and their counts of users. */
static DEFINE_MUTEX(mrc_listeners_lock);
static LIST_HEAD(listeners);
static DECLARE_WAIT_QUEUE_HEAD(mrc_listener_closed);
static unsigned int pernet_id __read_mostly;
static mrc_receive_fn *mrc_receive __read_mostly;

struct mrc_net *mrc_net(const struct net *net)
{
	return net_generic(net, pernet_id);
}

static int mrc_listener_encap_rcv(struct sock *sk, struct sk_buff *skb)
{
	mrc_receive(skb);
	return 0;
}

static bool mrc_listener_must_take(const struct mrc_listener *listener, const struct sk_buff *skb)
{
	int offset = skb_transport_offset(skb);
	const struct udphdr *udp;
	struct udphdr copy;

	udp = skb_header_pointer(skb, offset, sizeof(copy), &copy);
	if (!udp || ntohs(udp->dest) != listener->udp_port)
		return false;
	if (skb_is_gso(skb))
		return skb_shinfo(skb)->gso_type & SKB_GSO_UDP_L4;
	return ntohs(udp->len) > skb->len - offset || netif_is_l3_master(skb->dev);
}

static unsigned int mrc_listener_take(const struct mrc_listener *listener, struct sk_buff *skb,
				      u8 family)
{
	if (!mrc_listener_must_take(listener, skb))
		return NF_ACCEPT;
	/* UDP input would have made this check. */
	if (!xfrm_policy_check(NULL, XFRM_POLICY_IN, skb, family))
		return NF_DROP;

	/* A packet that NFQUEUE has held may come back in process context. */
	local_bh_disable();
	mrc_receive(skb);
	local_bh_enable();
	return NF_STOLEN;
}

static unsigned int mrc_listener_local_in(void *priv, struct sk_buff *skb,
					  const struct nf_hook_state *state)
{
	const struct mrc_listener *listener = priv;

	if (state->pf == NFPROTO_IPV4)
		return ip_hdr(skb)->protocol == IPPROTO_UDP ?
		       mrc_listener_take(listener, skb, AF_INET) : NF_ACCEPT;

	switch (ipv6_hdr(skb)->nexthdr) {
	case NEXTHDR_UDP:
		return mrc_listener_take(listener, skb, AF_INET6);
	case NEXTHDR_IPV4:
	case NEXTHDR_IPV6:
	case NEXTHDR_ROUTING:
		return mrc_srv6_unwrap(skb, listener->udp_port) ? NF_STOLEN : NF_ACCEPT;
	default:
		return NF_ACCEPT;
	}
}

static unsigned int mrc_listener_output(void *priv, struct sk_buff *skb,
					const struct nf_hook_state *state)
{
	const struct mrc_listener *listener = priv;

	return mrc_is_forgery(skb, state, listener->udp_port) ? NF_DROP : NF_ACCEPT;
}

static int mrc_listener_open_socket(struct mrc_listener *listener, unsigned int family)
{
	struct udp_tunnel_sock_cfg tunnel = {
		.encap_type = 1,
		.encap_rcv = mrc_listener_encap_rcv,
	};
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
	setup_udp_tunnel_sock(listener->net, listener->sockets[family]->sk, &tunnel);
	compat_udp_enable_gro(listener->sockets[family]->sk);
	return 0;
}

static void mrc_listener_close_sockets(struct mrc_listener *listener)
{
	for (unsigned int family = 0; family < FAMILIES; family++)
		if (listener->sockets[family])
			udp_tunnel_sock_release(listener->sockets[family]->sk);
}

static struct mrc_listener *mrc_listener_create(struct net *net, u16 udp_port)
{
	struct mrc_listener *listener = kzalloc(sizeof(*listener), GFP_KERNEL);
	int err = 0;

	if (!listener)
		return ERR_PTR(-ENOMEM);

	listener->net = net;
	listener->udp_port = udp_port;
	listener->users = 1;
	for (unsigned int i = 0; i < HOOKS; i++) {
		struct nf_hook_ops *hook = &listener->hooks[i];

		*hook = mrc_listener_hooks[i / FAMILIES];
		hook->pf = i % FAMILIES == IPV4 ? NFPROTO_IPV4 : NFPROTO_IPV6;
		hook->priority = NF_IP_PRI_CONNTRACK_CONFIRM - 1;
		hook->priv = listener;
	}
	for (unsigned int family = 0; family < FAMILIES; family++)
		err = err ?: mrc_listener_open_socket(listener, family);

	err = err ?: nf_register_net_hooks(net, listener->hooks, HOOKS);
	if (err) {
		mrc_listener_close_sockets(listener);
		/* Some hooks may have been live for a moment. */
		kfree_rcu_mightsleep(listener);
		return ERR_PTR(err);
	}
	list_add(&listener->node, &listeners);
	atomic_inc(&mrc_net(net)->listeners);
	return listener;
}

/* The caller holds a reference to @net. After this, @net's exit waits for the listener. */
struct mrc_listener *mrc_listener_get(struct net *net, u16 udp_port)
{
	struct mrc_listener *listener;

	guard(mutex)(&mrc_listeners_lock);

	list_for_each_entry(listener, &listeners, node) {
		if (net_eq(listener->net, net) && listener->udp_port == udp_port) {
			listener->users++;
			return listener;
		}
	}
	return mrc_listener_create(net, udp_port);
}

void mrc_listener_put(struct mrc_listener *listener)
{
	guard(mutex)(&mrc_listeners_lock);

	if (--listener->users)
		return;
	nf_unregister_net_hooks(listener->net, listener->hooks, HOOKS);
	mrc_listener_close_sockets(listener);
	synchronize_net();
	list_del(&listener->node);
	atomic_dec(&mrc_net(listener->net)->listeners);
	wake_up_all(&mrc_listener_closed);
	kfree(listener);
}

/*
 * The namespace's netdevs are gone by now, so its devices are being removed. They
 * may look up routes in it until then, and put their listener last.
 */
static void __net_exit mrc_listeners_net_exit(struct net *net)
{
	wait_event(mrc_listener_closed, !atomic_read(&mrc_net(net)->listeners));
}

static struct pernet_operations pernet_ops = {
	.exit = mrc_listeners_net_exit,
	.id = &pernet_id,
	.size = sizeof(struct mrc_net),
};

int mrc_listeners_init(mrc_receive_fn *receive)
{
	mrc_receive = receive;
	return register_pernet_subsys(&pernet_ops);
}

void mrc_listeners_exit(void)
{
	unregister_pernet_subsys(&pernet_ops);
}
