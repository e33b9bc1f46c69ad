// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A user without CAP_NET_RAW cannot put a packet into another user's connection. */
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include "counters.h"
#include "traffic.h"

#define OWNER (NOBODY - 1)

static struct endpoint intruder;

/* Objects belong to the user who makes and connects them. */
static void become(uid_t user)
{
	ASSERT_EQ(seteuid(0), 0);
	ASSERT_EQ(seteuid(user), 0);
}

/* Returns 0, or the errno. */
static int send_datagram(uid_t user, const char *address, const char *port)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_DGRAM };
	struct addrinfo *to;
	int fd, error;

	ASSERT_EQ(getaddrinfo(address, port, &hints, &to), 0);
	become(user);
	fd = socket(to->ai_family, SOCK_DGRAM, 0);
	ASSERT_GE(fd, 0);
	error = sendto(fd, "forged", 6, 0, to->ai_addr, to->ai_addrlen) < 0 ? errno : 0;
	close(fd);
	freeaddrinfo(to);
	return error;
}

static const struct target {
	const char *name;
	const struct host *from;
	const char *address;
} targets[] = {
	{ "IPv4", &h1, "10.0.0.2" },
	{ "IPv6", &h1, "fd00::2" },
	{ "IPv4 on an IPv6 socket", &h1, "::ffff:10.0.0.2" },
	{ "own host, IPv4", &h2, "10.0.0.2" },
	{ "own host, IPv6", &h2, "fd00::2" },
};

static void only_a_privileged_socket_reaches_the_port(const struct target *target)
{
	lab_prepare();
	counters_start();
	lab_enter(target->from);
	ASSERT_EQ(send_datagram(NOBODY, target->address, "4971"), EPERM);
	ASSERT_EQ(send_datagram(NOBODY, target->address, "4972"), 0);
	ASSERT_EQ(send_datagram(0, target->address, "4971"), 0);
	ASSERT_COUNTED(&h2, "rx_drop_truncated", 1);
}

KTAP_TABLE(only_a_privileged_socket_reaches_the_port, targets)

KTAP_TEST(socket_cannot_hide_in_a_tunnel_route)
{
	lab_undo_with("ip -n h1 route del 10.0.0.2");
	run(&h1, "ip route add 10.0.0.2 encap seg6 mode encap segs fd00::2 dev eth0");
	lab_enter(&h1);
	ASSERT_EQ(send_datagram(NOBODY, "10.0.0.2", "4971"), EPERM);
	ASSERT_EQ(send_datagram(NOBODY, "10.0.0.2", "4972"), 0);
}

KTAP_TEST(container_cannot_borrow_the_hosts_address)
{
	const struct host container = { .name = "container" };

	lab_undo_with("ip netns del container; " RESTORE_FABRIC);
	run(NULL, "ip netns add container && ip -n h1 link add inside up type veth peer name eth0"
		  " netns container");
	run(&container, "ip address add 192.0.2.2/24 dev eth0 && ip link set eth0 up &&"
			" ip route add default via 192.0.2.1");
	run(&h1,
	    "ip address add 192.0.2.1/24 dev inside && sysctl -qw net.ipv4.ip_forward=1 &&"
	    " nft 'add table ip t; add chain ip t nat { type nat hook postrouting priority 100;"
	    " }; add rule ip t nat udp sport != 9 snat to 10.0.0.1'");
	run(&h2, "ip route add default via 10.0.0.1");
	counters_start();

	/* The second keeps its own address, and is too long to be counted as the first would. */
	lab_enter(&container);
	ASSERT_EQ(send_datagram(0, "10.0.0.2", "4971"), 0);
	run(&container, "python3 -ISc 'from socket import *; s = socket(type=SOCK_DGRAM);"
			" s.bind((\"\", 9)); s.sendto(bytes(64), (\"10.0.0.2\", 4971))'");
	WAIT_UNTIL(counted_all(&h2, "rx_drop_") > counted(&h2, "rx_drop_truncated"));
	ASSERT_EQ(counted(&h2, "rx_drop_truncated"), 0);
}

/* The owner has the sender and the receiver; the intruder has a QP beside the sender. */
static void open_three(void)
{
	lab_prepare();
	counters_start();
	setup.timeout = 14;
	become(OWNER);
	open_pair();
	become(NOBODY);
	endpoint_open(&intruder, &h1);
	intruder.peer = &receiver;
	become(OWNER);
}

KTAP_TEST(qp_cannot_connect_to_a_qp_that_is_taken)
{
	open_three();
	connect_endpoints(&sender, &receiver);
	become(NOBODY);
	advance(&intruder, peer_attr(&intruder), IBV_QPS_INIT);
	ASSERT_EQ(try_move(&intruder, peer_attr(&intruder), IBV_QPS_RTR), EADDRINUSE);
	assert_can_write(&sender);
}

KTAP_TEST(qp_loses_a_remote_qp_that_root_takes_over)
{
	open_three();
	become(NOBODY);
	connect_endpoints(&intruder, &receiver);
	assert_can_write(&intruder);

	become(0);
	force_state(&receiver, IBV_QPS_RESET);
	connect_endpoints(&sender, &receiver);
	ASSERT_EQ(qp_state(&intruder), IBV_QPS_ERR);
	assert_can_write(&sender);
}

/* It even knows the PSN and the key. */
static void intrude_in_vain(void)
{
	struct request request;

	post_receives(&receiver, 1, 1);
	become(NOBODY);
	advance(&intruder, peer_attr(&intruder), IBV_QPS_RTS);
	make_write(&request, &intruder, 1, 0, 100);
	add_immediate(&request);
	post_doomed(&intruder, &request);
	expect_send(&intruder, 1, IBV_WC_RETRY_EXC_ERR);
	ASSERT_EQ(counted(&h1, "tx_data_packets"), 0);
	assert_no_completion(&receiver);
	assert_target(&receiver);
}

KTAP_TEST(qp_cannot_stand_in_for_one_that_is_not_connected_yet)
{
	open_three();
	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTS);
	intrude_in_vain();
}

KTAP_TEST(qp_cannot_stand_in_for_one_that_is_gone)
{
	open_three();
	connect_endpoints(&sender, &receiver);
	ASSERT_EQ(ibv_destroy_qp(sender.qp), 0);
	intrude_in_vain();
}

/* An accomplice on the receiver's host writes to the intruder, whose ACKs would go astray. */
KTAP_TEST(qp_cannot_be_made_to_acknowledge_anothers_write)
{
	struct endpoint accomplice;

	open_three();
	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTS);
	become(NOBODY);
	advance(&intruder, peer_attr(&intruder), IBV_QPS_RTS);
	become(0);
	endpoint_open(&accomplice, &h2);
	accomplice.peer = &intruder;
	advance(&accomplice, peer_attr(&accomplice), IBV_QPS_RTS);
	post_write(&accomplice, 1, 0, 0);
	expect_send(&accomplice, 1, IBV_WC_RETRY_EXC_ERR);
	ASSERT_GT(counted(&h1, "rx_drop_unconfirmed"), 0);
	ASSERT_EQ(counted(&h1, "tx_acks") + counted(&h1, "tx_sacks"), 0);
}

/* Root sends its Writes at once, as a NIC would, and the user's QP only ever receives. */
KTAP_TEST(user_of_a_shared_device_takes_writes_from_a_peer_that_never_probes)
{
	lab_undo_with("fabric exec h1 nft flush ruleset");
	run(&h1, "nft 'add table inet t; add chain inet t out { type filter hook output priority 0;"
		 " }; add rule inet t out udp dport 4971 @th,64,8 0xde drop'");
	open_pair();
	advance(&sender, peer_attr(&sender), IBV_QPS_RTS);
	become(NOBODY);
	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTR);
	assert_can_write(&sender);
}

KTAP_TEST(low_halves_of_qp_numbers_are_distinct)
{
	static bool seen[UINT16_MAX + 1];
	struct ibv_qp_init_attr_ex attr;

	setup.cap = (struct ibv_qp_cap){ 0 };
	endpoint_open(&sender, &h1);
	attr = qp_init_attr(&sender);
	/* So many random numbers would clash 999 times in 1000. */
	for (int i = 0; i < 1000; i++) {
		struct ibv_qp *qp = ibv_create_qp_ex(sender.context, &attr);

		ASSERT(qp && !seen[(uint16_t)qp->qp_num]);
		seen[(uint16_t)qp->qp_num] = true;
	}
}
