// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "hosts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

const struct host near = { "near", "near", "10.7.0.1", "fd07::1", NULL, {} };
const struct host far = { "far", "far", "10.7.0.2", "fd07::2", NULL, {} };
const struct host near_pod = { "pod1", "near", "10.7.0.1", "fd07::1", NULL, {} };
const struct host far_pod = { "pod2", "far", "10.7.0.2", "fd07::2", NULL, {} };

void create_hosts(void)
{
	/*
	 * A namespace dies in the background, and would hold its device's name. A VRF that
	 * dies with it restarts its veths, and logs an error if their peers have gone first.
	 */
	lab_undo_with(
		"for d in near far; do [ ! -e /sys/class/infiniband/$d ] ||"
		" rdma link delete $d\n"
		"ip -n $d -brief link show type vrf | while read -r vrf _; do"
		" ip -n $d link delete $vrf; done; done\n"
		"printf 'netns del %s\\n' near far pod1 pod2 spare | ip -force -batch -; true");
	run(NULL,
	    "ip -batch - <<END\nnetns add near\nnetns add far\nnetns add pod1\nnetns add pod2\n"
	    "netns add spare\n"
	    "link add eth0 netns near mtu 9000 type veth peer eth0 netns far mtu 9000\n"
	    "link add eth1 netns near mtu 9000 type veth peer eth1 netns far mtu 9000\nEND");
}

void configure(const struct host *host, const char *commands)
{
	int number = strcmp(host->device, near.device) == 0 ? 1 : 2;

	run(host, "n=%d peer=%d; ip -batch - <<END\n%s\nEND", number, 3 - number, commands);
}

/* Neighbour discovery waits for a link-local address, so those skip duplicate detection. */
static void bring_up(const struct host *host, const char *links, const char *commands)
{
	char *all;

	run(host, "for f in /proc/sys/net/ipv6/conf/*/accept_dad; do echo 0 >$f; done");
	ASSERT_GE(asprintf(&all, "link set lo up\n%s%s", links, commands), 0);
	configure(host, all);
	free(all);
}

void configure_hosts(const char *commands)
{
	bring_up(&near, "link set eth0 up\nlink set eth1 up\n", commands);
	bring_up(&far, "link set eth0 up\nlink set eth1 up\n", commands);
}

void configure_pods(const char *commands)
{
	bring_up(&near_pod, "", commands);
	bring_up(&far_pod, "", commands);
}

void add_devices(const char *ports)
{
	run(&near, "mrcctl dev add near %s", ports);
	run(&far, "mrcctl dev add far %s", ports);
}

void open_ends(const struct host *one, const struct host *other)
{
	endpoint_open(&sender, one);
	endpoint_open(&receiver, other);
	sender.peer = &receiver;
	receiver.peer = &sender;
}

void connect_end(struct endpoint *endpoint)
{
	lab_enter(endpoint->host);
	advance(endpoint, peer_attr(endpoint), IBV_QPS_RTS);
}

void connect_ends(const struct host *one, const struct host *other)
{
	open_ends(one, other);
	connect_end(&receiver);
	connect_end(&sender);
}

uint64_t port_counter(const struct host *host, unsigned int port, const char *name)
{
	const char *text = read_line("/sys/class/infiniband/%s/ports/%u/hw_counters/%s",
				     host->device, port, name);

	return strtoull(text, NULL, 10);
}

bool succeeds(const char *command)
{
	pid_t child = fork();
	int status;

	ASSERT_GE(child, 0);
	if (!child) {
		execl("/bin/sh", "sh", "-c", command, NULL);
		FAIL("cannot start a shell");
	}
	ASSERT_EQ(waitpid(child, &status, 0), child);
	return !status;
}
