// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * RDMA CM gives an address to the first device, in the order in which they were added, that has
 * it as a GID on the right netdev. An iWARP device takes every address of its netdev. See
 * cma_acquire_dev_by_src_ip() in the kernel.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor.h"
#include "kernel/host.h"
#include "kernel/rdma.h"

#define CM_FILE "/dev/infiniband/rdma_cm"
#define PORT_PATH SYSFS_DEVICES "/%s/ports/%u/"

struct claim {
	struct in6_addr address;
	char netdev[IF_NAMESIZE + 1];
};

struct claim_list {
	struct claim *items;
	size_t count;
};

/* Only programs that use librdmacm need it, so these are warnings. */
void check_cm_file(json_object *findings)
{
	const struct check *check = &(struct check){ findings, "rdma-cm", NULL };
	int err;

	if (!rdma_cm_is_available()) {
		note(check, RESULT_WARNING,
		     "rdma_ucm cannot be loaded, so programs that use librdmacm fail");
		advise(check,
		       "modprobe rdma_ucm; the kernel needs CONFIG_INFINIBAND_ADDR_TRANS for it");
		return;
	}
	if (!access(CM_FILE, R_OK | W_OK)) {
		note(check, RESULT_OK, "this user may open " CM_FILE);
		return;
	}
	err = errno;
	note(check, RESULT_WARNING, CM_FILE ": %s, so programs that use librdmacm fail",
	     strerror(err));
	advise_on_device_file(check, CM_FILE, err);
}

/* The entries of its GID tables that are in use. The caller frees the items. */
static struct claim_list load_claims(const struct rdma_device *device)
{
	struct claim_list claims = {};
	struct claim claim;
	char text[64];

	for (unsigned int port = 1; port <= device->port_count; port++)
		for (int i = 0; read_first_line(text, sizeof(text), PORT_PATH "gids/%d",
						device->name, port, i);
		     i++)
			if (inet_pton(AF_INET6, text, &claim.address) == 1 &&
			    !IN6_IS_ADDR_UNSPECIFIED(&claim.address) &&
			    read_first_line(claim.netdev, sizeof(claim.netdev),
					    PORT_PATH "gid_attrs/ndevs/%d", device->name, port, i))
				*append(claims.items, claims.count) = claim;
	return claims;
}

/* One of @ours that can be routed and that @other has too, or NULL. */
static const struct claim *find_shared(const struct claim_list *ours,
				       const struct rdma_device *other)
{
	struct claim_list theirs = load_claims(other);
	const struct claim *shared = NULL;

	for_each(our, ours->items, ours->count)
		for_each(their, theirs.items, theirs.count)
			if (!shared && !IN6_IS_ADDR_LINKLOCAL(&our->address) &&
			    !strcmp(our->netdev, their->netdev) &&
			    (other->is_iwarp || IN6_ARE_ADDR_EQUAL(&our->address, &their->address)))
				shared = our;
	free(theirs.items);
	return shared;
}

/* Returns false if they share no address. */
static bool check_rival(const struct check *check, const struct claim_list *ours,
			const struct rdma_device *other)
{
	const struct claim *shared = find_shared(ours, other);
	struct text name = quoted(other->name);

	if (!shared)
		return false;
	if (other->index > check->device->index) {
		note(check, RESULT_OK, "RDMA CM picks it for %s, and not %s, which was added later",
		     gid_text(&shared->address).chars, name.chars);
		return true;
	}
	note(check, RESULT_WARNING,
	     "RDMA CM picks %s for %s, since that has the address too and was added first",
	     name.chars, gid_text(&shared->address).chars);
	advise(check,
	       "rdma link delete %s or, for a NIC, unload its RDMA driver; if added again, it comes second",
	       name.chars);
	return true;
}

/* The device must be local, or the names of its netdevs would mean nothing here. */
void check_cm_choice(json_object *findings, const struct device *device)
{
	const struct check *check = &(struct check){ findings, "rdma-cm", device };
	struct rdma_device_list all = load_rdma_devices();
	struct claim_list ours = {};
	bool contested = false;

	for_each(each, all.items, all.count)
		if (each->index == device->index && !ours.items)
			ours = load_claims(each);
	for_each(other, all.items, all.count)
		if (other->index != device->index && rdma_device_is_local(other->index))
			contested |= check_rival(check, &ours, other);
	if (!contested)
		note(check, RESULT_OK, "no other RDMA device has its addresses");
	free(ours.items);
	free(all.items);
}
