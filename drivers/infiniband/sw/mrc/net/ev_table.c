// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/random.h>

#include "device.h"
#include "ev_table.h"

/* The dynamic range of RFC 6335. */
#define FIRST_DYNAMIC_PORT	0xc000
#define DYNAMIC_PORTS		0x4000

/* Distinct random source ports, dealt out evenly over the device's ports. */
struct mrc_ev_table *mrc_ev_table_create_auto(const struct mrc_device *device, u16 count)
{
	struct mrc_ev_table *table = kvzalloc(struct_size(table, evs, count), GFP_KERNEL);
	unsigned int slice = DYNAMIC_PORTS / count;

	if (!table)
		return NULL;

	table->count = count;
	table->min_active = min_t(u16, count, MRC_DEFAULT_MIN_ACTIVE);
	for (unsigned int i = 0; i < count; i++) {
		table->evs[i].source_port = FIRST_DYNAMIC_PORT + i * slice +
					    get_random_u32_below(slice);
		table->evs[i].port = 1 + i % device->ib.phys_port_cnt;
	}
	return table;
}
