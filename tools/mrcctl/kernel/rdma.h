/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Questions for the RDMA core, through its own netlink family. None needs privilege. */
#ifndef MRCCTL_RDMA_H
#define MRCCTL_RDMA_H

#include <libmnl/libmnl.h>

#include "config/model.h"

/* Of any driver. */
struct rdma_device {
	char name[DEVICE_NAME_SIZE];
	uint32_t index, port_count;
	bool is_iwarp;
};

struct rdma_device_list {
	struct rdma_device *items;
	size_t count;
};

typedef void counter_fn(const char *name, uint64_t value, void *data);

/* Gives each reply to @take, if not NULL, until the ACK or the end of the dump. */
bool ask_netlink(int bus, const struct nlmsghdr *header, mnl_cb_t take, void *data);
/* In the order in which they were added. The caller frees the items. */
struct rdma_device_list load_rdma_devices(void);
/* Whether its netdevs are in this namespace. Devices are seen from all, as a rule. */
bool rdma_device_is_local(uint32_t index);
/* These call @visit for each counter of one port, or of all. False if some could not be read. */
bool read_port_counters(const struct device *device, uint32_t port, counter_fn *visit, void *data);
bool read_counters(const struct device *device, counter_fn *visit, void *data);
/* Asks as librdmacm does, which has the kernel load rdma_ucm. */
bool rdma_cm_is_available(void);

#endif
