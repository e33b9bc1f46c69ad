// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The UDP socket for orders and reports. It is connected, so the kernel gives it only what
 * comes from the peer's address and port.
 */
#include <errno.h>
#include <string.h>

#include "mrcmem.h"

/* A GID is an IPv6 address, with IPv4 mapped into it. */
static union ibv_gid gid_of(const union address *address)
{
	union ibv_gid gid = { .raw = { [10] = 0xff, [11] = 0xff } };

	if (address->any.sa_family == AF_INET)
		memcpy(&gid.raw[12], &address->ipv4.sin_addr, sizeof(address->ipv4.sin_addr));
	else
		memcpy(gid.raw, &address->ipv6.sin6_addr, sizeof(gid.raw));
	return gid;
}

static void set_port(union address *address, uint16_t port)
{
	if (address->any.sa_family == AF_INET)
		address->ipv4.sin_port = htons(port);
	else
		address->ipv6.sin6_port = htons(port);
}

/* Also settles both ends' GIDs. Ours is the source address of the route to the peer. */
int peer_connect(struct server *server)
{
	union address peer = server->options.peer, local = { .ipv6 = {} };
	uint16_t port = server->options.port;
	socklen_t length = sizeof(local);

	local.any.sa_family = peer.any.sa_family;
	set_port(&local, port);
	set_port(&peer, port);

	server->socket = socket(peer.any.sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (server->socket < 0 || bind(server->socket, &local.any, sizeof(local)))
		return fail("cannot take orders on UDP port %u: %s", port, strerror(errno));
	if (connect(server->socket, &peer.any, sizeof(peer)) ||
	    getsockname(server->socket, &local.any, &length))
		return fail("cannot reach %s: %s", server->options.peer_name, strerror(errno));
	/* Between bind() and connect(), anyone could have queued an order. */
	while (recv(server->socket, NULL, 0, 0) >= 0)
		;

	server->local_gid = gid_of(&local);
	server->peer_gid = gid_of(&peer);
	return 0;
}

/* A line that is not sent is as one that the network loses: the peer asks again. */
void peer_send(const struct server *server, const char *line)
{
	/* If an earlier line drew an ICMP error, the first call only reports that. */
	if (send(server->socket, line, strlen(line), 0) < 0)
		send(server->socket, line, strlen(line), 0);
}
