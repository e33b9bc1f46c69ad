// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "tcp.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util.h"

#define SOCKET_TYPE (SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)
#define RETRY_PAUSE_MS 100
/* Long, because the connection's one path may be down while MRC runs on over the others. */
#define KEEPALIVE_IDLE_S 600

static void set_option(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof(value));
}

static int resolve(const struct options *options, const char *host, struct addrinfo **list)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	char port[8];
	int err;

	snprintf(port, sizeof(port), "%u", (uint16_t)options->port);
	err = getaddrinfo(host, port, &hints, list);
	return err ? fail("cannot resolve '%s': %s", host, gai_strerror(err)) : 0;
}

static int close_keeping_errno(int fd)
{
	int err = errno;

	close(fd);
	errno = err;
	return -1;
}

static int listen_at(const struct addrinfo *address)
{
	int fd = socket(address->ai_family, SOCKET_TYPE, 0);

	if (fd < 0)
		return -1;
	set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	if (address->ai_family == AF_INET6)
		set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
	if (bind(fd, address->ai_addr, address->ai_addrlen) || listen(fd, MAX_CLIENTS))
		return close_keeping_errno(fd);
	return fd;
}

static int listen_on(const struct options *options, const char *host)
{
	struct addrinfo *list;
	int fd, err;

	if (resolve(options, host, &list))
		return -1;
	fd = listen_at(list);
	err = errno;
	freeaddrinfo(list);
	if (fd < 0)
		set_failure("cannot listen on %s port %u: %s", host, (uint16_t)options->port,
			    strerror(err));
	errno = err;
	return fd;
}

int tcp_listen(const struct options *options)
{
	int fd = listen_on(options, options->host ?: "::");

	if (fd < 0 && !options->host && errno == EAFNOSUPPORT)
		fd = listen_on(options, "0.0.0.0");
	return fd;
}

int tcp_accept(int listener)
{
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd < 0)
		return -1;
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_S);
	set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
	return fd;
}

bool tcp_await(int fd, short events, uint64_t deadline)
{
	struct pollfd wanted = { .fd = fd, .events = events };
	int ready;

	do
		ready = poll(&wanted, 1, poll_timeout(deadline));
	while (ready < 0 && errno == EINTR);
	return ready > 0;
}

static int connect_to(const struct addrinfo *address, uint64_t deadline)
{
	int fd = socket(address->ai_family, SOCKET_TYPE, 0);
	int err = ETIMEDOUT;
	socklen_t length = sizeof(err);

	if (fd < 0)
		return -1;
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	if (connect(fd, address->ai_addr, address->ai_addrlen) && errno != EINPROGRESS)
		return close_keeping_errno(fd);
	if (tcp_await(fd, POLLOUT, deadline))
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &err, &length);
	errno = err;
	return err ? close_keeping_errno(fd) : fd;
}

int tcp_connect(const struct options *options)
{
	uint64_t deadline = now_ns() + options->wait_ns;
	struct addrinfo *list;
	int fd = -1, err;

	if (resolve(options, options->host, &list))
		return -1;
	for (;;) {
		for (const struct addrinfo *at = list; at && fd < 0; at = at->ai_next)
			fd = connect_to(at, deadline);
		err = errno;
		if (fd >= 0 || !options->retry || now_ns() + RETRY_PAUSE_MS * NS_PER_MS >= deadline)
			break;
		poll(NULL, 0, RETRY_PAUSE_MS);
	}
	freeaddrinfo(list);
	if (fd < 0)
		return fail("cannot reach %s on TCP port %u: %s%s", options->host,
			    (uint16_t)options->port, strerror(err),
			    err == ECONNREFUSED ? "; is 'mrcperf server' running there?" : "");
	return fd;
}

bool address_from_socket(struct in6_addr *address, const struct sockaddr *socket_address)
{
	switch (socket_address ? socket_address->sa_family : AF_UNSPEC) {
	case AF_INET6:
		*address = ((const struct sockaddr_in6 *)socket_address)->sin6_addr;
		return true;
	case AF_INET:
		*address = in6addr_any;
		address->s6_addr16[5] = 0xffff;
		address->s6_addr32[3] =
			((const struct sockaddr_in *)socket_address)->sin_addr.s_addr;
		return true;
	default:
		return false;
	}
}

static struct in6_addr end_address(int fd, bool peer)
{
	struct sockaddr_storage storage = {};
	struct sockaddr *name = (struct sockaddr *)&storage;
	struct in6_addr address = in6addr_any;
	socklen_t length = sizeof(storage);

	if (!(peer ? getpeername(fd, name, &length) : getsockname(fd, name, &length)))
		address_from_socket(&address, name);
	return address;
}

struct in6_addr tcp_local_address(int fd)
{
	return end_address(fd, false);
}

struct in6_addr tcp_peer_address(int fd)
{
	return end_address(fd, true);
}

struct address_text address_text(const struct in6_addr *address)
{
	struct address_text result;

	if (IN6_IS_ADDR_V4MAPPED(address))
		inet_ntop(AF_INET, &address->s6_addr32[3], result.text, sizeof(result.text));
	else
		inet_ntop(AF_INET6, address, result.text, sizeof(result.text));
	return result;
}
