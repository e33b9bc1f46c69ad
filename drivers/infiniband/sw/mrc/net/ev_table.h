/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What each EV that the transport picks looks like on the wire. */
#ifndef MRC_NET_EV_TABLE_H
#define MRC_NET_EV_TABLE_H

#include "transport/paths.h"

struct mrc_device;

struct mrc_wire_ev {
	u16 source_port;
	u8 port;
};

/* Never changed while a QP can see it. Freed with kvfree(). */
struct mrc_ev_table {
	u16 count;
	u16 min_active;
	struct mrc_wire_ev evs[] __counted_by(count);
};

struct mrc_ev_table *mrc_ev_table_create_auto(const struct mrc_device *device, u16 count);

#endif /* MRC_NET_EV_TABLE_H */
