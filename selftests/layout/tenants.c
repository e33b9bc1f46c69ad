// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Users, containers and VRFs that share a device are kept apart. */
#include <arpa/inet.h>
#include <linux/capability.h>
#include <net/if.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hosts.h"

#define OWNER (NOBODY - 1)
#define MRC_PORT 4971
#define SHORT_TIMEOUT 12

#define TENANT(name, id) \
	"link add " name " up type vrf table " id "\n" \
	"link add link eth0 name " name "0 up master " name " type vlan id " id \
	"\n" ADDRESSES(name "0")

static void become(uid_t user)
{
	ASSERT_EQ(seteuid(0), 0);
	ASSERT_EQ(seteuid(user), 0);
}

/* Sends to the far host. Returns 0, or the errno. */
static int send_as(uid_t user, const char *netdev, uint16_t port)
{
	struct sockaddr_in to = { .sin_family = AF_INET, .sin_port = htons(port) };
	int fd, error;

	ASSERT_EQ(inet_pton(AF_INET, far.ipv4, &to.sin_addr), 1);
	become(user);
	fd = socket(AF_INET, SOCK_DGRAM, 0);
	ASSERT_EQ(setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, netdev, strlen(netdev)), 0);
	error = sendto(fd, "x", 1, 0, (struct sockaddr *)&to, sizeof(to)) < 0 ? errno : 0;
	close(fd);
	become(0);
	return error;
}

static void assert_sockets_cannot_reach_the_port(const char *netdev, uint16_t port)
{
	ASSERT_EQ(send_as(NOBODY, netdev, port), EPERM);
	ASSERT_EQ(send_as(NOBODY, netdev, port + 1), 0);
}

/* The pods come after the devices, as they do on a real host. */
static void create_pods(void)
{
	create_hosts();
	add_devices(BOTH_PORTS);
	configure_hosts(MACVLANS_IN_A_POD);
	configure_pods(POD_ADDRESSES);
}

KTAP_TEST(container_keeps_its_address_and_its_users_apart)
{
	struct endpoint second;
	struct ibv_qp_attr attr;

	create_pods();
	open_ends(&near_pod, &far_pod);
	attr = peer_attr(&sender);
	advance(&sender, attr, IBV_QPS_INIT);
	lab_enter(&far_pod);
	ASSERT_EQ(try_move(&sender, attr, IBV_QPS_RTR), EADDRNOTAVAIL);
	ASSERT_REFUSED(ibv_create_ah(sender.pd, &attr.ah_attr), EADDRNOTAVAIL);
	connect_end(&receiver);

	lab_enter(&near_pod);
	assert_sockets_cannot_reach_the_port("net0", MRC_PORT);
	endpoint_open(&second, &near_pod);
	second.peer = &receiver;
	become(OWNER);
	advance(&sender, attr, IBV_QPS_RTS);
	become(NOBODY);
	advance(&second, attr, IBV_QPS_INIT);
	ASSERT_EQ(try_move(&second, attr, IBV_QPS_RTR), EADDRINUSE);
	assert_can_write(&sender);
}

/* As under Docker's defaults: it has CAP_NET_RAW, but cannot enter the host's namespace. */
KTAP_TEST(root_of_a_container_cannot_join_the_hosts_connection)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[2];
	struct endpoint intruder;
	struct ibv_qp_attr attr;

	create_hosts();
	configure_hosts(ADDRESSES("eth0"));
	add_devices("netdev eth0");
	connect_ends(&near, &far);
	endpoint_open(&intruder, &near);
	intruder.peer = &receiver;
	attr = peer_attr(&intruder);
	advance(&intruder, attr, IBV_QPS_INIT);

	lab_enter(&near_pod);
	ASSERT_EQ(syscall(SYS_capget, &header, caps), 0);
	caps[0].effective &= ~CAP_TO_MASK(CAP_SYS_ADMIN);
	ASSERT_EQ(syscall(SYS_capset, &header, caps), 0);
	ASSERT_EQ(try_move(&intruder, attr, IBV_QPS_RTR), EADDRINUSE);
	assert_can_write(&sender);
}

/* The RDMA core cannot tell two containers with one address apart, and would pick the first. */
KTAP_TEST(rdma_cm_request_never_reaches_another_container)
{
	create_pods();
	open_ends(&near_pod, &far_pod);
	source_address(&receiver);
	run(NULL,
	    "ip -n far link add net0 link eth0 netns spare address 02:00:00:00:00:99 type macvlan &&"
	    " ip -n spare link set net0 up && ip -n spare address add 10.7.0.2/24 dev net0 &&"
	    " ip -n pod1 link del net1 &&"
	    " ip -n pod1 neighbour replace 10.7.0.2 lladdr 02:00:00:00:00:99 dev net0");
	run(&far_pod, "modprobe rdma_ucm; timeout 20 rping -s -a 10.7.0.2 -C 1 >/dev/null 2>&1 &");
	WAIT_UNTIL(succeeds("rdma resource show cm_id | grep -q LISTEN"));
	run(&near_pod, "timeout 20 rping -c -I 10.7.0.1 -a 10.7.0.2 -C 1 >/dev/null 2>&1 &");
	WAIT_UNTIL(port_counter(&far, 1, "rx_drop_no_qp"));
	ASSERT_EQ(port_counter(&far, 1, "rx_data_packets"), 0);
}

KTAP_TEST(datagram_for_a_container_misses_the_hosts_qp)
{
	create_pods();
	setup.qp_type = IBV_QPT_UD;
	connect_ends(&near_pod, &far);
	post_slot(&receiver, 0);
	post_datagram(&sender, peer_ah(&sender), 0, 100);
	WAIT_UNTIL(port_counter(&far, 1, "rx_drop_no_qp"));
	assert_no_completion(&receiver);
}

KTAP_TEST(container_follows_the_udp_port_and_may_go_under_a_qp)
{
	create_pods();
	run(NULL, "mrcctl dev set near udp-port 5000 && mrcctl dev set far udp-port 5000");
	connect_ends(&near_pod, &far_pod);
	assert_sockets_cannot_reach_the_port("net0", 5000);
	assert_can_write(&sender);

	lab_enter(&far);
	run(NULL, "ip netns del pod1");
	assert_can_write(&sender);
	endpoint_close(&sender);
	WAIT_UNTIL(
		succeeds("! grep -qs net0 /sys/class/infiniband/near/ports/1/gid_attrs/ndevs/*"));
}

static int gid_index_on(const struct endpoint *endpoint, unsigned int ifindex)
{
	union ibv_gid wanted = host_gid(endpoint->host);
	struct ibv_gid_entry entries[64];
	ssize_t count = ibv_query_gid_table(endpoint->context, entries, ARRAY_SIZE(entries), 0);

	for (ssize_t i = 0; i < count; i++)
		if (entries[i].ndev_ifindex == ifindex &&
		    memcmp(entries[i].gid.raw, wanted.raw, sizeof(wanted.raw)) == 0)
			return entries[i].gid_index;
	return -1;
}

static void connect_by(struct endpoint *endpoint, const char *netdev)
{
	struct ibv_qp_attr attr = peer_attr(endpoint);
	int index;

	lab_enter(endpoint->host);
	WAIT_UNTIL((index = gid_index_on(endpoint, if_nametoindex(netdev))) >= 0);
	attr.ah_attr.grh.sgid_index = index;
	advance(endpoint, attr, IBV_QPS_RTS);
}

KTAP_TEST(vrfs_with_the_same_addresses_stay_apart)
{
	struct request request;

	create_hosts();
	configure_hosts(TENANT("red", "10") TENANT("blue", "11"));
	add_devices("netdev eth0");
	open_ends(&near, &far);
	connect_by(&receiver, "blue0");
	connect_by(&sender, "blue0");
	assert_can_write(&sender);
	/* A VRF does not report a drop to the socket. Only root's packet may arrive. */
	send_as(NOBODY, "blue", MRC_PORT);
	ASSERT_EQ(send_as(0, "blue", MRC_PORT), 0);
	WAIT_UNTIL(port_counter(&far, 1, "rx_drop_truncated"));
	ASSERT_EQ(port_counter(&far, 1, "rx_drop_truncated"), 1);

	setup.timeout = SHORT_TIMEOUT;
	open_ends(&near, &far);
	connect_by(&receiver, "blue0");
	connect_by(&sender, "red0");
	make_write(&request, &sender, 1, 0, 100);
	post_doomed(&sender, &request);
	expect_send(&sender, 1, IBV_WC_RETRY_EXC_ERR);
	WAIT_UNTIL(port_counter(&far, 1, "rx_drop_wrong_peer"));
	assert_target(&receiver);
}
