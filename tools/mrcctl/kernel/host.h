/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the rest of the kernel knows of a device: its namespace, netdevs and GIDs. */
#ifndef MRCCTL_HOST_H
#define MRCCTL_HOST_H

#include <net/if.h>
#include <netinet/in.h>

#include "config/model.h"

#define SYSFS_DEVICES "/sys/class/infiniband"

struct gid_entry {
	struct in6_addr address;
	unsigned int port;
	/* It may be in another namespace. */
	char netdev[IF_NAMESIZE + 1];
};

struct gid_table {
	struct gid_entry *items;
	size_t count;
};

/* Reads the first line of a small file, without its newline. */
bool read_first_line(char *line, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Of any driver. */
bool rdma_device_exists(const char *name);
/* Whether its netdevs are in this namespace. */
bool is_local(const struct device *device);

/* -1 if there is no such netdev. */
int netdev_mtu(const char *name);
/* Whether a netdev of this namespace has that name and that address. */
bool netdev_has(const char *name, const struct in6_addr *address);

/* The entries in use on all ports of any RDMA device. The caller frees the items. */
struct gid_table load_gid_table(const char *name, unsigned int port_count);
/* Whether its netdevs are in this namespace, or one of its addresses is, as in a container. */
bool serves_this_namespace(const struct device *device);
struct text gid_text(const struct in6_addr *gid);
int take_gid(struct words *words, struct in6_addr *gid);
/* The source that routing would choose for @peer, or the unspecified address. */
struct in6_addr routed_source(const struct in6_addr *peer);

#endif
