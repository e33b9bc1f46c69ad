/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Two hosts, near and far, joined by two links, eth0 and eth1. Unlike the lab's they have
 * no static neighbours, and each test decides where their addresses are.
 */
#ifndef HOSTS_H
#define HOSTS_H

#include "datagram.h"

/* A pod is a container of its host, with the same addresses and device. */
extern const struct host near, far, near_pod, far_pod;

#define BOTH_PORTS "netdev eth0 netdev eth1"

/*
 * Commands for ip(8). They run on each host, where $n is 1 or 2, and $peer is the other.
 * ADDRESSES() gives a netdev the host's two.
 */
#define ADDRESSES(netdev) \
	"address add 10.7.0.$n/24 dev " netdev "\naddress add fd07::$n/64 nodad dev " netdev "\n"
#define ON_BOTH_PORTS ADDRESSES("eth0") ADDRESSES("eth1")
#define IN_ONE_VRF \
	"link add red up type vrf table 10\nlink set eth0 master red\nlink set eth1 master red\n"
#define MACVLANS_IN_A_POD \
	"link add net0 link eth0 netns pod$n type macvlan\n" \
	"link add net1 link eth1 netns pod$n type macvlan\n"
#define POD_ADDRESSES "link set net0 up\nlink set net1 up\n" ADDRESSES("net0") ADDRESSES("net1")

/* Makes the hosts, their empty pods and a namespace "spare", for this test. */
void create_hosts(void);
void configure(const struct host *host, const char *commands);
void configure_hosts(const char *commands);
void configure_pods(const char *commands);
void add_devices(const char *ports);

/* These use setup.qp_type. Each end is connected from its own namespace. */
void open_ends(const struct host *one, const struct host *other);
void connect_end(struct endpoint *endpoint);
void connect_ends(const struct host *one, const struct host *other);

uint64_t port_counter(const struct host *host, unsigned int port, const char *name);
bool succeeds(const char *command);

#endif /* HOSTS_H */
