// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "wire.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <sched.h>
#include <unistd.h>

#define MRC_UDP_PORT 4971
#define REPAIR "ip netns exec h2 nft flush ruleset"

int wire_open(void)
{
	const struct timeval patience = { .tv_sec = PATIENCE_MS / 1000 };
	int home = open("/proc/thread-self/ns/net", O_RDONLY), size = 8 * MIB, wire;

	lab_enter(&h1);
	wire = socket(AF_PACKET, SOCK_DGRAM, htons(ETH_P_ALL));
	ASSERT_GE(wire, 0);
	SUCCEEDS(setns(home, CLONE_NEWNET));
	close(home);
	SUCCEEDS(setsockopt(wire, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)));
	SUCCEEDS(setsockopt(wire, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)));
	return wire;
}

static bool read_udp(const void *header, uint8_t protocol, struct seen *seen)
{
	const struct udphdr *udp = header;

	seen->source_port = ntohs(udp->source);
	return protocol == IPPROTO_UDP && ntohs(udp->dest) == MRC_UDP_PORT;
}

static bool read_ipv4(const struct iphdr *ip, struct seen *seen)
{
	seen->dscp = ip->tos >> 2;
	return read_udp(ip + 1, ip->protocol, seen);
}

static bool read_ipv6(const struct ip6_hdr *ip, struct seen *seen)
{
	seen->dscp = ntohl(ip->ip6_flow) >> 22 & 0x3f;
	seen->flow_label = ntohl(ip->ip6_flow) & 0xfffff;
	seen->has_srh = ip->ip6_nxt == IPPROTO_ROUTING;
	seen->encapsulated = seen->has_srh || ip->ip6_nxt == IPPROTO_IPV6;
	memcpy(seen->destination, &ip->ip6_dst, sizeof(seen->destination));
	return seen->encapsulated || read_udp(ip + 1, ip->ip6_nxt, seen);
}

struct seen wire_next(int wire)
{
	for (;;) {
		struct sockaddr_ll link = {};
		socklen_t size = sizeof(link);
		uint32_t headers[16] = {};
		struct seen seen = {};

		ASSERT_GT(recvfrom(wire, headers, sizeof(headers), 0, (struct sockaddr *)&link,
				   &size),
			  0);
		if (link.sll_pkttype != PACKET_OUTGOING)
			continue;
		if ((ntohs(link.sll_protocol) == ETH_P_IP && read_ipv4((void *)headers, &seen)) ||
		    (ntohs(link.sll_protocol) == ETH_P_IPV6 && read_ipv6((void *)headers, &seen)))
			return seen;
	}
}

void wire_break(uint16_t source_port)
{
	lab_undo_with(REPAIR);
	run(&h2,
	    "nft 'table netdev broken { chain in { type filter hook ingress device eth0 priority -500;"
	    " udp sport %u drop; }; }'",
	    source_port);
}

void wire_repair(void)
{
	run(NULL, REPAIR);
}
