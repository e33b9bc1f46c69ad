// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The RDMA device, through verbs and through netlink. */
#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

#include "mrcmem.h"

#define MAX_GIDS_PER_PORT 128

static int open_verbs(struct server *server)
{
	struct ibv_device **list = ibv_get_device_list(NULL), **device = list;
	const char *name = server->options.device;
	int err = 0;

	while (device && *device && strcmp(ibv_get_device_name(*device), name) != 0)
		device++;
	if (device && *device) {
		server->verbs = ibv_open_device(*device);
		if (!server->verbs)
			err = fail("cannot open %s: %s", name, strerror(errno));
	} else {
		err = fail("libibverbs has no device named '%s'; try 'mrcctl doctor'", name);
	}
	if (list)
		ibv_free_device_list(list);
	return err;
}

/* Each family of commands has its own attribute for the device. */
void device_begin_request(const struct server *server, struct mrc_nl_request *request,
			  uint8_t command, uint16_t device_attribute)
{
	mrc_nl_begin(request, command);
	mrc_nl_put_u32(request, device_attribute, ibv_get_device_index(server->verbs->device));
}

static int open_netlink(struct server *server)
{
	struct mrc_nl_request request;
	int err = mrc_nl_open(&server->netlink);

	if (!err) {
		device_begin_request(server, &request, MRC_CMD_DEV_GET, MRC_A_DEV_INDEX);
		err = mrc_nl_do(&server->netlink, &request, NULL, NULL);
	}
	if (err == -ENOENT || err == -ENODEV)
		return fail("%s is not a Soft-MRC device", server->options.device);
	return err ? fail("cannot query %s: %s", server->options.device, strerror(-err)) : 0;
}

/* A QP sends on every port, so the smallest MTU rules. */
static int find_path_mtu(struct server *server)
{
	struct ibv_device_attr device;
	int err = ibv_query_device(server->verbs, &device);

	server->path_mtu = IBV_MTU_4096;
	for (int number = 1; !err && number <= device.phys_port_cnt; number++) {
		struct ibv_port_attr port = {};

		err = ibv_query_port(server->verbs, number, &port);
		server->path_mtu = MIN(server->path_mtu, port.active_mtu);
	}
	return err ? fail("cannot query %s: %s", server->options.device, strerror(err)) : 0;
}

int device_open(struct server *server)
{
	if (open_verbs(server) || open_netlink(server) || find_path_mtu(server))
		return -1;

	/* Nothing is ever posted, but a QP must have a CQ. */
	server->pd = ibv_alloc_pd(server->verbs);
	server->cq = server->pd ? ibv_create_cq(server->verbs, 1, NULL, NULL, 0) : NULL;
	if (!server->cq)
		return fail("cannot make a PD and a CQ: %s", strerror(errno));
	return 0;
}

/* Finds our address among the GIDs. Its index may change if it is removed and added again. */
int device_find_gid(const struct server *server, struct ibv_gid_entry *gid)
{
	struct ibv_gid_entry table[MRC_MAX_PORTS * MAX_GIDS_PER_PORT];
	int family = server->options.peer.any.sa_family;
	const union ibv_gid *local = &server->local_gid;
	char text[INET6_ADDRSTRLEN];
	ssize_t count;

	count = ibv_query_gid_table(server->verbs, table, sizeof(table) / sizeof(table[0]), 0);
	if (count < 0)
		return fail("cannot list the GIDs: %s", strerror(-count));
	for (ssize_t i = 0; i < count; i++) {
		if (memcmp(table[i].gid.raw, local->raw, sizeof(local->raw)) == 0) {
			*gid = table[i];
			return 0;
		}
	}

	inet_ntop(family, family == AF_INET ? &local->raw[12] : local->raw, text, sizeof(text));
	return fail("the route to %s starts at %s, which is not an address of %s",
		    server->options.peer_name, text, server->options.device);
}
