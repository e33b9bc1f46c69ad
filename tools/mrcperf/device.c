// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "device.h"

#include <errno.h>
#include <glob.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>
#include <unistd.h>

#include "tcp.h"
#include "util.h"

/* The most GIDs that are read from one device, over all its ports. */
#define MAX_GIDS 1024

/* How well a device matches, worst first. If none is usable, the best match picks the message. */
enum match {
	MATCH_ABSENT,
	MATCH_CANNOT_OPEN,
	MATCH_NOT_MRC,
	MATCH_NO_GID,
	MATCH_USABLE, /* its GID was named by the user */
	MATCH_LOCAL_ADDRESS,
	MATCH_SAME_IP_VERSION,
	MATCH_PREFERRED,
	MATCH_PREFERRED_NETDEV, /* and not an equal address of another namespace */
};

struct search {
	const struct options *options;
	const struct in6_addr *preferred;
	const struct in6_addr *peer;
	struct ifaddrs *local;
	int open_errno;
	enum match match;
	struct device best;
};

static bool same_ip_version(const struct in6_addr *a, const struct in6_addr *b)
{
	return IN6_IS_ADDR_V4MAPPED(a) == IN6_IS_ADDR_V4MAPPED(b);
}

/* Devices of other network namespaces may be visible too. An @ifindex of 0 means any. */
static bool is_local(const struct search *search, const struct in6_addr *gid, unsigned int ifindex)
{
	struct in6_addr address;

	for (const struct ifaddrs *at = search->local; at; at = at->ifa_next)
		if (address_from_socket(&address, at->ifa_addr) &&
		    IN6_ARE_ADDR_EQUAL(&address, gid) &&
		    (!ifindex || if_nametoindex(at->ifa_name) == ifindex))
			return true;
	return false;
}

/* A device lists the addresses of all containers on its ports, but each may use only its own. */
static bool may_use(struct ibv_context *verbs, const struct ibv_gid_entry *entry)
{
	struct ibv_ah_attr to_itself = {
		.is_global = 1,
		.port_num = entry->port_num,
		.grh = { .dgid = entry->gid, .sgid_index = entry->gid_index },
	};
	struct ibv_pd *pd = ibv_alloc_pd(verbs);
	struct ibv_ah *ah = pd ? ibv_create_ah(pd, &to_itself) : NULL;
	/* Any other failure says nothing of the address. */
	bool usable = ah || errno != EADDRNOTAVAIL;

	if (ah)
		ibv_destroy_ah(ah);
	if (pd)
		ibv_dealloc_pd(pd);
	return usable;
}

static enum match match_gid(const struct search *search, const struct in6_addr *gid,
			    unsigned int ifindex)
{
	if (search->peer && !same_ip_version(gid, search->peer))
		return MATCH_NO_GID;
	if (IN6_ARE_ADDR_EQUAL(gid, search->preferred))
		return is_local(search, gid, ifindex) ? MATCH_PREFERRED_NETDEV : MATCH_PREFERRED;
	if (!IN6_IS_ADDR_LINKLOCAL(gid) && is_local(search, gid, 0))
		return same_ip_version(gid, search->preferred) ? MATCH_SAME_IP_VERSION :
								 MATCH_LOCAL_ADDRESS;
	if (search->options->gid_index != ANY_GID_INDEX &&
	    (search->options->device || is_local(search, gid, 0)))
		return MATCH_USABLE;
	return MATCH_NO_GID;
}

static void search_gid(struct search *search, struct device *device,
		       const struct ibv_gid_entry *entry)
{
	uint64_t wanted = search->options->gid_index;
	enum match match;

	if ((wanted != ANY_GID_INDEX && wanted != entry->gid_index) ||
	    entry->gid_index > UINT8_MAX || entry->gid_type != IBV_GID_TYPE_ROCE_V2)
		return;
	memcpy(&device->gid, &entry->gid, sizeof(device->gid));
	match = match_gid(search, &device->gid, entry->ndev_ifindex);
	if (match < MATCH_USABLE || match <= search->match || !may_use(device->verbs, entry))
		return;
	device->port = entry->port_num;
	device->gid_index = entry->gid_index;
	search->match = match;
	search->best = *device;
}

/* A QP sends on every port. */
static int find_min_mtu(struct device *device)
{
	struct ibv_device_attr attr;
	int err = ibv_query_device(device->verbs, &attr);

	device->mtu = mtu_bytes(IBV_MTU_4096);
	for (int number = 1; !err && number <= attr.phys_port_cnt; number++) {
		struct ibv_port_attr port = {};

		err = ibv_query_port(device->verbs, number, &port);
		device->mtu = MIN(device->mtu, mtu_bytes(port.active_mtu));
	}
	return err;
}

static void search_device(struct search *search, struct ibv_device *candidate)
{
	struct device device = { .verbs = ibv_open_device(candidate) };
	struct ibv_context *previous = search->best.verbs;
	int supported = 0;

	search->match = MAX(search->match, device.verbs ? MATCH_NOT_MRC : MATCH_CANNOT_OPEN);
	if (!device.verbs) {
		search->open_errno = errno;
		return;
	}
	if (!mrc_query_device(device.verbs, &device.attr, &supported) && supported &&
	    !find_min_mtu(&device)) {
		struct ibv_gid_entry gids[MAX_GIDS];
		ssize_t count = ibv_query_gid_table(device.verbs, gids, MAX_GIDS, 0);

		search->match = MAX(search->match, MATCH_NO_GID);
		for (ssize_t i = 0; i < count; i++)
			search_gid(search, &device, &gids[i]);
	}
	if (search->best.verbs != device.verbs)
		ibv_close_device(device.verbs);
	else if (previous)
		ibv_close_device(previous);
}

static size_t count_paths(const char *pattern)
{
	glob_t found = {};
	size_t count = glob(pattern, GLOB_NOSORT, NULL, &found) ? 0 : found.gl_pathc;

	globfree(&found);
	return count;
}

static int explain_no_device(size_t listed)
{
	if (count_paths("/sys/class/infiniband/*") > listed)
		return fail(
			"no MRC device: the kernel has an RDMA device that libibverbs cannot use; %s",
			count_paths("/dev/infiniband/uverbs*") ?
				"install its provider (for Soft-MRC, libmrc and mrc.driver)" :
				"/dev/infiniband is missing, so run 'modprobe ib_uverbs'");
	return fail("no MRC device%s: add one with 'rdma link add mrc0 type mrc netdev NETDEV'",
		    access("/sys/module/rdma_mrc", F_OK) ? ", and module rdma_mrc is not loaded" :
							   "");
}

static int explain_no_match(const struct search *search, size_t listed)
{
	const struct options *options = search->options;
	const char *version = "";

	if (search->match == MATCH_CANNOT_OPEN)
		return fail("cannot open %s: %s", options->device ?: "any RDMA device",
			    strerror(search->open_errno));
	if (search->match == MATCH_ABSENT && options->device)
		return fail("no RDMA device is named '%s'; 'ibv_devices' lists them",
			    options->device);
	if (search->match == MATCH_NOT_MRC && options->device)
		return fail("%s is not an MRC device", options->device);
	if (search->match < MATCH_NO_GID)
		return explain_no_device(listed);
	if (search->peer)
		version = IN6_IS_ADDR_V4MAPPED(search->peer) ? "IPv4 " : "IPv6 ";
	if (options->gid_index != ANY_GID_INDEX)
		return fail(
			"GID index %u holds no usable %saddress; 'ibv_devinfo -v' lists the GIDs",
			(uint8_t)options->gid_index, version);
	return fail("no MRC device%s%s has an %saddress of this network namespace: "
		    "add one with 'rdma link add', or give its netdev an address",
		    options->device ? " named " : "", options->device ?: "", version);
}

int device_open(struct device *device, const struct options *options,
		const struct in6_addr *preferred, const struct in6_addr *peer)
{
	struct search search = { .options = options, .preferred = preferred, .peer = peer };
	struct ibv_device **list;
	int listed = 0;

	if (getifaddrs(&search.local))
		return fail("cannot list this host's addresses: %s", strerror(errno));
	list = ibv_get_device_list(&listed);
	for (int i = 0; list && i < listed && search.match < MATCH_PREFERRED_NETDEV; i++)
		if (!options->device || !strcmp(options->device, ibv_get_device_name(list[i])))
			search_device(&search, list[i]);
	if (list)
		ibv_free_device_list(list);
	freeifaddrs(search.local);
	*device = search.best;
	return device->verbs ? 0 : explain_no_match(&search, listed);
}
