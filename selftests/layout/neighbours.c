// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Next hops whose link addresses are not known. */
#include "hosts.h"

#define DROP_ON_ETH0(match) \
	"nft 'table netdev t { chain in { type filter hook ingress device eth0 priority 0; " match \
	" drop; }; }'"

/* What most programs ask for: all of its retries take about half a second. */
#define USUAL_TIMEOUT 14

static void create_two_planes(void)
{
	create_hosts();
	configure_hosts(ON_BOTH_PORTS);
	add_devices(BOTH_PORTS);
}

static void assert_rc_connects(void)
{
	for (setup.addressing = OVER_IPV4; setup.addressing <= OVER_IPV6; setup.addressing++) {
		connect_ends(&near, &far);
		assert_can_write(&sender);
	}
}

KTAP_TEST(connects_while_the_first_plane_is_down)
{
	create_two_planes();
	run(&far, DROP_ON_ETH0(""));
	run(&near, DROP_ON_ETH0(""));
	assert_rc_connects();

	/* Unlike a connection, a datagram avoids only a port that is known to be down. */
	run(NULL, "mrcctl port set near/1 down");
	setup.qp_type = IBV_QPT_UD;
	setup.addressing = OVER_IPV4;
	connect_ends(&near, &far);
	assert_datagram_arrives(&sender, peer_ah(&sender));
}

static void connect_one_plane(void)
{
	create_hosts();
	configure_hosts(ADDRESSES("eth0"));
	add_devices("netdev eth0");
	setup.timeout = USUAL_TIMEOUT;
	connect_ends(&near, &far);
}

KTAP_TEST(write_outlasts_a_lost_arp_request)
{
	connect_one_plane();
	run(&far, DROP_ON_ETH0("arp operation request numgen inc mod 1000 0"));
	assert_can_write(&sender);
}

KTAP_TEST(write_fails_if_arp_is_never_answered)
{
	struct request request;

	connect_one_plane();
	run(&far, DROP_ON_ETH0("arp operation request"));
	make_write(&request, &sender, 1, 0, 100);
	post_doomed(&sender, &request);
	expect_send(&sender, 1, IBV_WC_RETRY_EXC_ERR);
}

/* ibv_rc_pingpong asks for a hop limit of 1, and gets the route's from any RoCE device. */
KTAP_TEST(rc_takes_the_hop_limit_of_the_route)
{
	struct ibv_qp_attr attr;

	create_hosts();
	configure_hosts(ADDRESSES("eth0") "route add 10.7.0.$peer dev eth0 hoplimit 33");
	add_devices("netdev eth0");
	run(&far, DROP_ON_ETH0("udp dport 4971 ip ttl != 33"));
	open_ends(&near, &far);
	connect_end(&receiver);
	attr = peer_attr(&sender);
	attr.ah_attr.grh.hop_limit = 1;
	advance(&sender, attr, IBV_QPS_RTS);
	assert_can_write(&sender);
}
