// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rdma.h"

#include <rdma/rdma_netlink.h>
#include <stdio.h>
#include <string.h>

#include "netlink/netlink.h"

#define REQUEST_SIZE 64
/* The kernel makes no larger part of a dump. */
#define REPLY_SIZE 32768

struct request {
	_Alignas(struct nlmsghdr) char buffer[REQUEST_SIZE];
};

struct counter_visitor {
	counter_fn *visit;
	void *data;
};

static struct nlmsghdr *start(struct request *request, int command, uint16_t flags)
{
	struct nlmsghdr *header;

	*request = (struct request){};
	header = mnl_nlmsg_put_header(request->buffer);
	header->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command);
	header->nlmsg_flags = NLM_F_REQUEST | flags;
	return header;
}

static struct nlmsghdr *start_for_port(struct request *request, int command, uint32_t index,
				       uint32_t port)
{
	struct nlmsghdr *header = start(request, command, NLM_F_ACK);

	mnl_attr_put_u32(header, RDMA_NLDEV_ATTR_DEV_INDEX, index);
	mnl_attr_put_u32(header, RDMA_NLDEV_ATTR_PORT_INDEX, port);
	return header;
}

bool ask_netlink(int bus, const struct nlmsghdr *header, mnl_cb_t take, void *data)
{
	struct mnl_socket *socket = mnl_socket_open2(bus, SOCK_CLOEXEC);
	_Alignas(struct nlmsghdr) char reply[REPLY_SIZE];
	int status = MNL_CB_ERROR;

	if (!socket)
		return false;
	if (mnl_socket_sendto(socket, header, header->nlmsg_len) > 0)
		status = MNL_CB_OK;
	while (status == MNL_CB_OK) {
		ssize_t size = mnl_socket_recvfrom(socket, reply, sizeof(reply));

		status = size > 0 ? mnl_cb_run(reply, size, 0, 0, take, data) : MNL_CB_ERROR;
	}
	mnl_socket_close(socket);
	return status == MNL_CB_STOP;
}

static bool ask(const struct nlmsghdr *header, mnl_cb_t take, void *data)
{
	return ask_netlink(NETLINK_RDMA, header, take, data);
}

static int take_device(const struct nlmsghdr *message, void *data)
{
	struct rdma_device_list *devices = data;
	struct rdma_device device = {};
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, 0) {
		uint16_t type = mnl_attr_get_type(attr);

		if (type == RDMA_NLDEV_ATTR_DEV_NAME)
			snprintf(device.name, sizeof(device.name), "%s", mnl_attr_get_str(attr));
		else if (type == RDMA_NLDEV_ATTR_DEV_INDEX)
			device.index = mnl_attr_get_u32(attr);
		else if (type == RDMA_NLDEV_ATTR_PORT_INDEX)
			device.port_count = mnl_attr_get_u32(attr);
		else if (type == RDMA_NLDEV_ATTR_DEV_PROTOCOL)
			device.is_iwarp = !strcmp(mnl_attr_get_str(attr), "iw");
	}
	*append(devices->items, devices->count) = device;
	return MNL_CB_OK;
}

/* The core dumps them by index, and never gives out a lower index again. */
struct rdma_device_list load_rdma_devices(void)
{
	struct rdma_device_list devices = {};
	struct request request;

	ask(start(&request, RDMA_NLDEV_CMD_GET, NLM_F_DUMP), take_device, &devices);
	return devices;
}

static int find_netdev(const struct nlmsghdr *message, void *found)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, 0)
		if (mnl_attr_get_type(attr) == RDMA_NLDEV_ATTR_NDEV_INDEX)
			*(bool *)found = true;
	return MNL_CB_OK;
}

/* The core names a port's netdev only to callers in the same namespace. */
bool rdma_device_is_local(uint32_t index)
{
	struct request request;
	bool local = false;

	ask(start_for_port(&request, RDMA_NLDEV_CMD_PORT_GET, index, 1), find_netdev, &local);
	return local;
}

static void take_counter(const struct nlattr *entry, const struct counter_visitor *visitor)
{
	const struct nlattr *attr;
	const char *name = "";
	uint64_t value = 0;

	mnl_attr_for_each_nested(attr, entry) {
		if (mnl_attr_get_type(attr) == RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME)
			name = mnl_attr_get_str(attr);
		else if (mnl_attr_get_type(attr) == RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE)
			value = mnl_attr_get_u64(attr);
	}
	visitor->visit(name, value, visitor->data);
}

static int take_counters(const struct nlmsghdr *message, void *visitor)
{
	const struct nlattr *attr, *entry;

	mnl_attr_for_each(attr, message, 0)
		if (mnl_attr_get_type(attr) == RDMA_NLDEV_ATTR_STAT_HWCOUNTERS)
			mnl_attr_for_each_nested(entry, attr)
				take_counter(entry, visitor);
	return MNL_CB_OK;
}

/* sysfs has them too, but only in the initial network namespace. */
bool read_port_counters(const struct device *device, uint32_t port, counter_fn *visit, void *data)
{
	struct counter_visitor visitor = { visit, data };
	struct request request;

	return ask(start_for_port(&request, RDMA_NLDEV_CMD_STAT_GET, device->index, port),
		   take_counters, &visitor);
}

bool read_counters(const struct device *device, counter_fn *visit, void *data)
{
	for (uint32_t port = 1; port <= device->port_count; port++)
		if (!read_port_counters(device, port, visit, data))
			return false;
	return true;
}

bool rdma_cm_is_available(void)
{
	struct request request;
	struct nlmsghdr *header = start(&request, RDMA_NLDEV_CMD_GET_CHARDEV, NLM_F_ACK);

	mnl_attr_put_strz(header, RDMA_NLDEV_ATTR_CHARDEV_TYPE, "rdma_cm");
	return ask(header, NULL, NULL);
}
