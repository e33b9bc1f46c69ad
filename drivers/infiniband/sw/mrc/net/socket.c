// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/file.h>
#include <linux/hash.h>
#include <linux/ipv6.h>
#include <linux/sizes.h>
#include <net/sch_generic.h>

#include "socket.h"

/*
 * Like TCP, a QP keeps only a millisecond or two of its traffic in the host's
 * queues, but at least a few packets. Limits count skb->truesize, which is about
 * twice a packet's length, and sending resumes at half of the limit.
 */
#define QUEUE_LIMIT_NS		(4 * NSEC_PER_MSEC)
#define QUEUE_MIN_PACKETS	5
#define QUEUE_MIN_BURSTS	2
#define QUEUE_MAX_BYTES		SZ_8M

/*
 * fq_codel, fq_pie and the choice of a transmit queue use the top 16 bits of skb->hash,
 * and fq the low 10. Tunnels make their source port from all 32, so the bits in between
 * follow the EV, and a QP is still sprayed over a tunnel's underlay.
 */
#define HASH_EV_BITS		GENMASK(15, 10)
/* SFQ's classes go up to 1024. NICs and VLANs map the low 4 bits of a priority; keep those 0. */
#define SFQ_CLASS_BITS		GENMASK(9, 4)
#define QDISC_RECHECK_JIFFIES	(HZ / 10)

/* Only its address matters. */
static long mrc_socket_tag;

static int mrc_socket_wake(wait_queue_entry_t *wait, unsigned int mode, int flags, void *key)
{
	struct mrc_sockets *sockets = wait->private;

	list_del_init(&wait->entry);
	sockets->writable(sockets);
	return 0;
}

static int mrc_socket_open(struct mrc_sockets *sockets, struct net *net, bool ipv6)
{
	struct mrc_socket *socket = &sockets->ports[sockets->count];
	struct socket *sock;
	struct file *file;
	int err;

	/* Either kind has the caller's cgroups, but a kernel socket does not hold its namespace. */
	err = __sock_create(net, ipv6 ? AF_INET6 : AF_INET, SOCK_DGRAM, IPPROTO_UDP, &sock,
			    !sockets->hold_net);
	if (err)
		return err;
	/* Firewall rules take the user from the socket's file. */
	file = sock_alloc_file(sock, 0, NULL);
	if (IS_ERR(file))
		return PTR_ERR(file);

	sock->sk->sk_user_data = &mrc_socket_tag;
	/* As for any bound UDP socket; it lets sock_wfree() take its fast path. */
	sock_set_flag(sock->sk, SOCK_RCU_FREE);
	/* An ICMP message about one path must not shut the others; see transport/path_mtu.c. */
	inet_sk(sock->sk)->pmtudisc = IP_PMTUDISC_PROBE;
	if (ipv6)
		inet6_sk(sock->sk)->pmtudisc = IPV6_PMTUDISC_PROBE;
	*socket = (struct mrc_socket){
		.sk = sock->sk,
		.qdiscs_seen_at = jiffies - QDISC_RECHECK_JIFFIES,
	};
	init_waitqueue_func_entry(&socket->wait, mrc_socket_wake);
	socket->wait.private = sockets;
	INIT_LIST_HEAD(&socket->wait.entry);
	sockets->count++;
	return 0;
}

/* The sockets belong to the calling task. On failure the caller closes them. */
int mrc_sockets_open(struct mrc_sockets *sockets, struct net *net, unsigned int count, bool ipv6)
{
	int err = 0;

	sockets->flow_hash = get_random_u32();
	while (!err && sockets->count < count)
		err = mrc_socket_open(sockets, net, ipv6);
	return err;
}

/* Lets these sockets' packets, and the NICs' receive buffers, use the emergency reserves. */
void mrc_sockets_use_reserves(struct mrc_sockets *sockets)
{
	for (unsigned int i = 0; i < sockets->count; i++)
		sk_set_memalloc(sockets->ports[i].sk);
}

/* No socket may be awaited. Packets that are still queued keep their struct sock alive. */
void mrc_sockets_close(struct mrc_sockets *sockets)
{
	for (; sockets->count; sockets->count--) {
		struct sock *sk = sockets->ports[sockets->count - 1].sk;

		if (sock_flag(sk, SOCK_MEMALLOC))
			sk_clear_memalloc(sk);
		fput(sk->sk_socket->file);
	}
}

bool mrc_socket_is_ours(const struct sock *sk)
{
	return sk->sk_user_data == &mrc_socket_tag;
}

/* The ports without room: bit N is port N. */
u16 mrc_sockets_busy_ports(struct mrc_sockets *sockets)
{
	u16 busy = 0;

	for (u8 port = 1; port <= sockets->count; port++)
		if (!sock_writeable(mrc_socket_of(sockets, port)->sk))
			busy |= BIT(port);
	return busy;
}

/*
 * Fits the limits to the QP's rate, and to the size of its packets or of its bursts,
 * which may be 0. Until then they are those of any UDP socket.
 */
void mrc_sockets_limit(struct mrc_sockets *sockets, u32 packet_size, u32 burst_size, u32 in_flight,
		       u64 rtt)
{
	u64 limit = rtt ? div64_u64((u64)in_flight * QUEUE_LIMIT_NS, rtt * sockets->count) : 0;
	u32 least = 2 * max(QUEUE_MIN_PACKETS * packet_size, QUEUE_MIN_BURSTS * burst_size);

	limit = clamp_t(u64, limit, least, QUEUE_MAX_BYTES);
	for (u8 port = 1; port <= sockets->count; port++)
		WRITE_ONCE(mrc_socket_of(sockets, port)->sk->sk_sndbuf, limit);
}

static void mrc_socket_set_waiting(struct mrc_socket *socket, bool waiting)
{
	wait_queue_head_t *queue = sk_sleep(socket->sk);
	unsigned long flags;

	spin_lock_irqsave(&queue->lock, flags);
	list_del_init(&socket->wait.entry);
	if (waiting)
		__add_wait_queue(queue, &socket->wait);
	spin_unlock_irqrestore(&queue->lock, flags);
}

/* Asks for a call to @writable. Returns false if one of @ports has room already. */
bool mrc_sockets_await_room(struct mrc_sockets *sockets, u16 ports)
{
	for (u8 port = 1; port <= sockets->count; port++) {
		struct mrc_socket *socket = mrc_socket_of(sockets, port);

		if (!(ports & BIT(port)))
			continue;
		if (sock_writeable(socket->sk))
			return false;
		mrc_socket_set_waiting(socket, true);
		/* Pairs with sock_wfree(), which frees room and then looks for waiters. */
		smp_mb();
		if (sock_writeable(socket->sk))
			return false;
	}
	return true;
}

/* When this returns, @writable is not running and will not be called. */
void mrc_sockets_stop_waiting(struct mrc_sockets *sockets)
{
	for (unsigned int i = 0; i < sockets->count; i++)
		mrc_socket_set_waiting(&sockets->ports[i], false);
}

static void mrc_socket_note_qdisc(struct mrc_socket *socket, const struct Qdisc *qdisc)
{
	if (!strcmp(qdisc->ops->id, "cake")) {
		socket->has_cake = true;
	} else if (!strcmp(qdisc->ops->id, "sfq")) {
		socket->has_sfq = true;
		socket->sfq_handle = qdisc->handle;
	}
}

static void mrc_socket_note_qdiscs(struct mrc_socket *socket, struct net_device *netdev)
{
	const struct Qdisc *qdisc;
	unsigned int bucket;

	mrc_socket_note_qdisc(socket, rcu_dereference(netdev->qdisc));
	hash_for_each_rcu(netdev->qdisc_hash, bucket, qdisc, hash)
		mrc_socket_note_qdisc(socket, qdisc);
}

/**
 * mrc_sockets_classify - make a QP's packets one flow to the host's qdiscs
 * @sockets: the QP's
 * @port: the number of the port that @skb leaves by
 * @netdev: that port's netdev
 * @skb: has its route; needs RCU
 * @entropy: its source port and flow label
 * @control: it is a reply, which must not wait behind the QP's data
 *
 * Most qdiscs go by skb->hash. CAKE does so only if that is marked as an L4 hash,
 * a mark that would also stop a router behind a veth from spraying, so it is set
 * for CAKE alone. SFQ always hashes the headers, unless the priority names a class.
 */
void mrc_sockets_classify(struct mrc_sockets *sockets, u8 port, struct net_device *netdev,
			  struct sk_buff *skb, u32 entropy, bool control)
{
	struct mrc_socket *socket = mrc_socket_of(sockets, port);
	u32 hash = control ? ~sockets->flow_hash : sockets->flow_hash;

	if (jiffies - socket->qdiscs_seen_at >= QDISC_RECHECK_JIFFIES) {
		socket->qdiscs_seen_at = jiffies;
		socket->has_cake = false;
		socket->has_sfq = false;
		mrc_socket_note_qdiscs(socket, netdev);
		if (skb_dst(skb)->dev != netdev)
			mrc_socket_note_qdiscs(socket, skb_dst(skb)->dev);
	}

	if (!socket->has_cake)
		hash ^= hash_32(entropy, 16) & HASH_EV_BITS;
	__skb_set_sw_hash(skb, hash, socket->has_cake);
	if (socket->has_sfq && !control)
		skb->priority = TC_H_MAKE(socket->sfq_handle, (hash & SFQ_CLASS_BITS) + 16);
}
