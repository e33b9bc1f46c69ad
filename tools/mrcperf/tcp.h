/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* TCP connections and their addresses. */
#ifndef MRCPERF_TCP_H
#define MRCPERF_TCP_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>

#include "options.h"

/* These return a non-blocking socket, or -1. */
int tcp_listen(const struct options *options);
int tcp_connect(const struct options *options);
int tcp_accept(int listener);

/* Whether @events, or an error, came before @deadline. */
bool tcp_await(int fd, short events, uint64_t deadline);

/* Addresses are kept as GIDs are: IPv4 is mapped into IPv6. */
bool address_from_socket(struct in6_addr *address, const struct sockaddr *socket_address);
struct in6_addr tcp_local_address(int fd);
struct in6_addr tcp_peer_address(int fd);

struct address_text {
	char text[INET6_ADDRSTRLEN];
};

struct address_text address_text(const struct in6_addr *address);

#endif
