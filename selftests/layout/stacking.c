// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Data, datagrams, probes, port status and RDMA CM, wherever the host's address is. */
#include "hosts.h"

#define VLANS \
	"link add link eth0 name eth0.7 up type vlan id 7\n" \
	"link add link eth1 name eth1.7 up type vlan id 7\n"
#define ROUTES_BY(netdev, metric) \
	"address add fe80::$n/64 nodad dev " netdev "\n" \
	"route add 10.7.0.$peer vrf red via inet6 fe80::$peer dev " netdev " metric " metric "\n" \
	"route add fd07::$peer vrf red via fe80::$peer dev " netdev " metric " metric "\n"

static void assert_data_flows(const struct host *one, const struct host *other)
{
	for (setup.addressing = OVER_IPV4; setup.addressing <= OVER_IPV6; setup.addressing++) {
		setup.qp_type = IBV_QPT_UD;
		connect_ends(one, other);
		assert_datagram_arrives(&sender, peer_ah(&sender));
		setup.qp_type = IBV_QPT_RC;
		connect_ends(one, other);
		assert_can_write(&sender);
		assert_can_send(&receiver);
	}
	setup.addressing = OVER_IPV6;
}

/* It fails unless every path answers. */
static void assert_probes_work(const struct host *one, const struct host *other)
{
	run(one, "for to in %s %s; do mrcctl probe %s $to count 1 >/dev/null || exit; done",
	    other->ipv4, other->ipv6, one->device);
}

static void assert_rdma_cm_works(const struct host *one, const struct host *other)
{
	run(other, "modprobe rdma_ucm; rping -s -a %s -C 1 >/dev/null 2>&1 &", other->ipv4);
	WAIT_UNTIL(succeeds("rdma resource show cm_id | grep -q LISTEN"));
	run(one, "timeout %d rping -c -I %s -a %s -C 1 -V", (int)(PATIENCE_MS / 1000), one->ipv4,
	    other->ipv4);
}

static bool write_arrives_by_both_planes(const uint64_t *before)
{
	assert_can_write(&sender);
	return port_counter(&far, 1, "rx_data_packets") > before[0] &&
	       port_counter(&far, 2, "rx_data_packets") > before[1];
}

static const struct layout {
	const char *name;
	const char *host;
	const char *pod;
	bool defeats_rdma_cm;
} layouts[] = {
	{ "a VRF", IN_ONE_VRF ON_BOTH_PORTS, NULL, false },
	{ "a VRF for each plane",
	  "link add red up type vrf table 10\nlink set eth0 master red\n"
	  "link add blue up type vrf table 11\nlink set eth1 master blue\n" ON_BOTH_PORTS,
	  NULL, false },
	{ "a VRF's own netdev",
	  IN_ONE_VRF ADDRESSES("red") ROUTES_BY("eth0", "1") ROUTES_BY("eth1", "2"), NULL, true },
	{ "VLANs", VLANS ADDRESSES("eth0.7") ADDRESSES("eth1.7"), NULL, false },
	{ "containers", MACVLANS_IN_A_POD, POD_ADDRESSES, false },
};

static void both_planes_work_with_the_address_in(const struct layout *layout)
{
	const struct host *one = layout->pod ? &near_pod : &near;
	const struct host *other = layout->pod ? &far_pod : &far;
	uint64_t before[2];

	create_hosts();
	configure_hosts(layout->host);
	if (layout->pod)
		configure_pods(layout->pod);
	add_devices(BOTH_PORTS);

	assert_data_flows(one, other);
	for (unsigned int i = 0; i < ARRAY_SIZE(before); i++)
		before[i] = port_counter(&far, i + 1, "rx_data_packets");
	WAIT_UNTIL(write_arrives_by_both_planes(before));
	assert_probes_work(one, other);
	if (!layout->defeats_rdma_cm)
		assert_rdma_cm_works(one, other);

	run(NULL, "mrcctl port set far/2 down");
	WAIT_UNTIL(succeeds("mrcctl qp show near brief | grep -q peer-ports-down"));
}

KTAP_TABLE(both_planes_work_with_the_address_in, layouts)

KTAP_TEST(plane_without_the_vlan_is_left_alone)
{
	create_hosts();
	configure_hosts("link add link eth0 name eth0.7 up type vlan id 7\n" ADDRESSES("eth0.7"));
	add_devices(BOTH_PORTS);
	assert_data_flows(&near, &far);
	ASSERT_EQ(port_counter(&near, 2, "tx_data_packets"), 0);
	ASSERT_EQ(port_counter(&near, 2, "tx_no_route"), 0);
}

KTAP_TEST(vrf_reaches_its_own_address)
{
	create_hosts();
	configure_hosts(IN_ONE_VRF ON_BOTH_PORTS);
	add_devices(BOTH_PORTS);
	assert_data_flows(&near, &near);
	assert_probes_work(&near, &near);
}

/* The addresses come after the device, which the RDMA core would not notice. */
KTAP_TEST(port_on_loopback)
{
	create_hosts();
	configure(&near, "link set lo up");
	run(&near, "mrcctl dev add near netdev lo");
	configure(&near, ADDRESSES("lo"));
	assert_data_flows(&near, &near);
	assert_probes_work(&near, &near);
}

static void start_wireguard(const struct host *host, const struct host *peer, int peer_number)
{
	run(host,
	    "wg set wg0 listen-port 51820 private-key /run/%s.key peer $(wg pubkey </run/%s.key)"
	    " endpoint 10.6.0.%d:51820 allowed-ips %s,%s &&"
	    " nft 'table netdev t { chain in { type filter hook ingress device eth0 priority 0;"
	    " udp dport 4971 drop; }; }'",
	    host->name, peer->name, peer_number, peer->ipv4, peer->ipv6);
}

/* The link below drops MRC in the clear. */
KTAP_TEST(port_on_wireguard)
{
	create_hosts();
	configure_hosts("address add 10.6.0.$n/24 dev eth0\n"
			"link add wg0 up mtu 8920 type wireguard\n" ADDRESSES("wg0"));
	run(NULL, "umask 077 && wg genkey >/run/near.key && wg genkey >/run/far.key");
	start_wireguard(&near, &far, 2);
	start_wireguard(&far, &near, 1);
	add_devices("netdev wg0");

	assert_data_flows(&near, &far);
	assert_probes_work(&near, &far);
	ASSERT_NE(ibv_get_device_guid(sender.context->device),
		  ibv_get_device_guid(receiver.context->device));
	run(&near, "ip link del wg0");
	WAIT_UNTIL(succeeds("[ ! -e /sys/class/infiniband/near ]"));
}

/* The far device lists the near pod's address first, but for another container. */
KTAP_TEST(mrcperf_in_a_container_picks_the_device_that_it_can_use)
{
	create_hosts();
	run(&far, "mrcctl dev add far netdev eth0");
	run(&near, "mrcctl dev add near netdev eth0");
	configure_hosts(MACVLANS_IN_A_POD);
	configure_pods("link set net0 up\n" ADDRESSES("net0"));
	configure(&far, "link add net0 link eth0 netns spare type macvlan");
	run(NULL, "ip -n spare address add 10.7.0.1/32 dev net0");
	open_ends(&near_pod, &far_pod);
	source_address(&sender);
	source_address(&receiver);

	run(&far_pod, "mrcperf server --clients 1 >/dev/null 2>&1 &");
	run(&near_pod, "mrcperf client --retry --verify -n 10 10.7.0.2");
	ASSERT_GT(port_counter(&near, 1, "tx_data_packets"), 0);
	run(&near_pod, "! mrcctl doctor | grep 'something else has UDP port'");
}
