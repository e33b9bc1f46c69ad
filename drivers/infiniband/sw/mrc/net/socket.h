/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A QP sends through a UDP socket on each port. No data passes through them:
 * they make its packets an ordinary flow of its owner's to the host's firewall,
 * routing rules and queues, and tell it when those queues are full.
 */
#ifndef MRC_NET_SOCKET_H
#define MRC_NET_SOCKET_H

#include <net/sock.h>
#include <uapi/rdma/mrc_netlink.h>

struct mrc_socket {
	struct sock *sk;
	wait_queue_entry_t wait;
	/* What the port's qdiscs need in order to see one flow, as of @qdiscs_seen_at. */
	unsigned long qdiscs_seen_at;
	u32 sfq_handle;
	bool has_sfq;
	bool has_cake;
};

/* The QP's lock serialises all but opening and closing. */
struct mrc_sockets {
	/* Called in any context once a port that was awaited has room again. */
	void (*writable)(struct mrc_sockets *sockets);
	bool hold_net;		/* set before opening: they keep their namespace alive */
	u32 flow_hash;
	unsigned int count;
	struct mrc_socket ports[MRC_MAX_PORTS];
};

static inline struct mrc_socket *mrc_socket_of(struct mrc_sockets *sockets, u8 port)
{
	return &sockets->ports[port - 1];
}

/* Whether the socket would be at or past its limit after a packet of about @size. */
static inline bool mrc_socket_fills_up(const struct mrc_socket *socket, unsigned int size)
{
	return sk_wmem_alloc_get(socket->sk) + SKB_TRUESIZE(size) >= socket->sk->sk_sndbuf;
}

int mrc_sockets_open(struct mrc_sockets *sockets, struct net *net, unsigned int count, bool ipv6);
void mrc_sockets_use_reserves(struct mrc_sockets *sockets);
void mrc_sockets_close(struct mrc_sockets *sockets);
bool mrc_socket_is_ours(const struct sock *sk);
u16 mrc_sockets_busy_ports(struct mrc_sockets *sockets);
void mrc_sockets_limit(struct mrc_sockets *sockets, u32 packet_size, u32 burst_size, u32 in_flight,
		       u64 rtt);
bool mrc_sockets_await_room(struct mrc_sockets *sockets, u16 ports);
void mrc_sockets_stop_waiting(struct mrc_sockets *sockets);
void mrc_sockets_classify(struct mrc_sockets *sockets, u8 port, struct net_device *netdev,
			  struct sk_buff *skb, u32 entropy, bool control);

#endif /* MRC_NET_SOCKET_H */
