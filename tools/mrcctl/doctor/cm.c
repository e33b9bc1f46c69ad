// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * RDMA CM gives an address to the first device, in the order in which they were added, that has
 * it as a GID on the right netdev. An iWARP device takes every address of its netdev. See
 * cma_acquire_dev_by_src_ip() in the kernel.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor.h"
#include "kernel/host.h"
#include "kernel/rdma.h"

#define CM_FILE "/dev/infiniband/rdma_cm"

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

/* One of @ours that can be routed and that @other has too, or NULL. */
static const struct gid_entry *find_shared(const struct gid_table *ours,
					   const struct rdma_device *other)
{
	struct gid_table theirs = load_gid_table(other->name, other->port_count);
	const struct gid_entry *shared = NULL;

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
static bool check_rival(const struct check *check, const struct gid_table *ours,
			const struct rdma_device *other)
{
	const struct gid_entry *shared = find_shared(ours, other);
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
	struct gid_table ours = {};
	bool contested = false;

	for_each(each, all.items, all.count)
		if (each->index == device->index && !ours.items)
			ours = load_gid_table(each->name, each->port_count);
	for_each(other, all.items, all.count)
		if (other->index != device->index && rdma_device_is_local(other->index))
			contested |= check_rival(check, &ours, other);
	if (!contested)
		note(check, RESULT_OK, "no other RDMA device has its addresses");
	free(ours.items);
	free(all.items);
}
