// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "host.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <limits.h>
#include <net/if.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "rdma.h"

#define IPV4_OFFSET 12
#define DISCARD_PORT 9
#define PORT_PATH SYSFS_DEVICES "/%s/ports/%u/"

bool read_first_line(char *line, size_t size, const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;
	FILE *file;
	bool read;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	file = fopen(path, "re");
	if (!file)
		return false;
	read = fgets(line, size, file);
	fclose(file);
	if (read)
		line[strcspn(line, "\n")] = '\0';
	return read;
}

bool rdma_device_exists(const char *name)
{
	char type[32];

	return read_first_line(type, sizeof(type), SYSFS_DEVICES "/%s/node_type", name);
}

bool is_local(const struct device *device)
{
	return rdma_device_is_local(device->index);
}

static bool query_netdev(const char *name, unsigned long command, struct ifreq *answer)
{
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool answered;

	if (fd < 0)
		return false;
	snprintf(answer->ifr_name, sizeof(answer->ifr_name), "%s", name);
	answered = !ioctl(fd, command, answer);
	close(fd);
	return answered;
}

int netdev_mtu(const char *name)
{
	struct ifreq answer = {};

	return query_netdev(name, SIOCGIFMTU, &answer) ? answer.ifr_mtu : -1;
}

static bool is_address(const struct sockaddr *socket, const struct in6_addr *address)
{
	if (!socket || socket->sa_family != (IN6_IS_ADDR_V4MAPPED(address) ? AF_INET : AF_INET6))
		return false;
	if (socket->sa_family == AF_INET6)
		return IN6_ARE_ADDR_EQUAL(&((const struct sockaddr_in6 *)socket)->sin6_addr,
					  address);
	return ((const struct sockaddr_in *)socket)->sin_addr.s_addr == address->s6_addr32[3];
}

bool netdev_has(const char *name, const struct in6_addr *address)
{
	/* Reading them takes long on a host with many netdevs, and mrcctl asks only briefly. */
	static struct ifaddrs *all;

	if (!all && getifaddrs(&all))
		return false;
	/* An IPv4 address may have a label such as "eth0:1". */
	for (const struct ifaddrs *at = all; at; at = at->ifa_next)
		if (is_address(at->ifa_addr, address) &&
		    strcspn(at->ifa_name, ":") == strlen(name) &&
		    !strncmp(at->ifa_name, name, strlen(name)))
			return true;
	return false;
}

struct gid_table load_gid_table(const char *name, unsigned int port_count)
{
	struct gid_table gids = {};
	struct gid_entry gid;
	char text[64];

	for (gid.port = 1; gid.port <= port_count; gid.port++)
		for (int i = 0;
		     read_first_line(text, sizeof(text), PORT_PATH "gids/%d", name, gid.port, i);
		     i++)
			if (inet_pton(AF_INET6, text, &gid.address) == 1 &&
			    !IN6_IS_ADDR_UNSPECIFIED(&gid.address) &&
			    read_first_line(gid.netdev, sizeof(gid.netdev),
					    PORT_PATH "gid_attrs/ndevs/%d", name, gid.port, i))
				*append(gids.items, gids.count) = gid;
	return gids;
}

bool serves_this_namespace(const struct device *device)
{
	struct gid_table gids = load_gid_table(device->name, device->port_count);
	bool serves = is_local(device);

	for_each(gid, gids.items, gids.count)
		serves |= netdev_has(gid->netdev, &gid->address);
	free(gids.items);
	return serves;
}

struct text gid_text(const struct in6_addr *gid)
{
	struct text text;

	if (IN6_IS_ADDR_V4MAPPED(gid))
		inet_ntop(AF_INET, gid->s6_addr + IPV4_OFFSET, text.chars, sizeof(text.chars));
	else
		inet_ntop(AF_INET6, gid, text.chars, sizeof(text.chars));
	return text;
}

int take_gid(struct words *words, struct in6_addr *gid)
{
	const char *wanted = "an IPv4 or IPv6 address";
	const char *word;

	if (take_word(words, wanted, &word))
		return -1;
	*gid = (struct in6_addr){ .s6_addr = { [10] = 0xff, 0xff } };
	if (inet_pton(AF_INET, word, gid->s6_addr + IPV4_OFFSET) != 1 &&
	    inet_pton(AF_INET6, word, gid) != 1)
		return bad_value(words, wanted);
	return 0;
}

/* Connecting a UDP socket sends nothing. */
struct in6_addr routed_source(const struct in6_addr *peer)
{
	struct sockaddr_in6 address = { AF_INET6, htons(DISCARD_PORT), 0, *peer, 0 };
	int fd = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(address);

	if (fd < 0)
		return in6addr_any;
	if (connect(fd, (struct sockaddr *)&address, size) ||
	    getsockname(fd, (struct sockaddr *)&address, &size))
		address.sin6_addr = in6addr_any;
	close(fd);
	return address.sin6_addr;
}
