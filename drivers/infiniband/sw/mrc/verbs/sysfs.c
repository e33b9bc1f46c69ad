// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The sysfs files that monitoring tools expect of every RDMA device. Prometheus's
 * node_exporter reports no device at all if one lacks "board_id" or a port's "counters".
 * The core makes that directory only for devices that answer performance MADs.
 */
#include <rdma/ib_sysfs.h>

#include "net/counters.h"
#include "verbs.h"

/* InfiniBand counts data in words of this many bytes. */
#define DATA_UNIT	4

static ssize_t board_id_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "Soft-MRC\n");
}
static DEVICE_ATTR_RO(board_id);

static ssize_t hca_type_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, KBUILD_MODNAME "\n");
}
static DEVICE_ATTR_RO(hca_type);

static struct attribute *mrc_device_attrs[] = {
	&dev_attr_board_id.attr,
	&dev_attr_hca_type.attr,
	NULL,
};

const struct attribute_group mrc_device_group = {
	.attrs = mrc_device_attrs,
};

/* A standard counter: the sum of ours from @first to @last, in multiples of @unit. */
struct mrc_standard_counter {
	struct ib_port_attribute attr;
	enum mrc_counter first;
	enum mrc_counter last;
	u32 unit;
};

static ssize_t mrc_standard_counter_show(struct ib_device *ib, u32 number,
					 struct ib_port_attribute *attr, char *buf)
{
	const struct mrc_port *port = mrc_nic_port(&to_mrc_device(ib)->nic, number);
	const struct mrc_standard_counter *counter;
	u64 sum = 0;

	counter = container_of(attr, struct mrc_standard_counter, attr);
	for (enum mrc_counter i = counter->first; i <= counter->last; i++)
		sum += mrc_counter_read(port, i);
	return sysfs_emit(buf, "%llu\n", div_u64(sum, counter->unit));
}

#define STANDARD_COUNTER(name, ...)						\
	struct mrc_standard_counter mrc_##name = {				\
		__ATTR(name, 0444, mrc_standard_counter_show, NULL), __VA_ARGS__	\
	}

static STANDARD_COUNTER(port_xmit_data, MRC_TX_DATA_BYTES, MRC_TX_DATA_BYTES, DATA_UNIT);
static STANDARD_COUNTER(port_xmit_packets, MRC_TX_DATA_PACKETS, MRC_TX_DATA_PACKETS, 1);
static STANDARD_COUNTER(port_xmit_discards, MRC_TX_NO_MEMORY, MRC_TX_DROPPED, 1);
static STANDARD_COUNTER(port_rcv_data, MRC_RX_DATA_BYTES, MRC_RX_DATA_BYTES, DATA_UNIT);
static STANDARD_COUNTER(port_rcv_packets, MRC_RX_DATA_PACKETS, MRC_RX_DATA_PACKETS, 1);
static STANDARD_COUNTER(port_rcv_errors, MRC_RX_DROP_TRUNCATED, MRC_RX_DROP_BAD_LENGTH, 1);

static struct attribute *mrc_standard_counters[] = {
	&mrc_port_xmit_data.attr.attr,
	&mrc_port_xmit_packets.attr.attr,
	&mrc_port_xmit_discards.attr.attr,
	&mrc_port_rcv_data.attr.attr,
	&mrc_port_rcv_packets.attr.attr,
	&mrc_port_rcv_errors.attr.attr,
	NULL,
};

static const struct attribute_group mrc_standard_counter_group = {
	.name = "counters",
	.attrs = mrc_standard_counters,
};

const struct attribute_group *mrc_port_groups[] = {
	&mrc_standard_counter_group,
	NULL,
};
