/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What each EV that the transport picks looks like on the wire. */
#ifndef MRC_NET_EV_TABLE_H
#define MRC_NET_EV_TABLE_H

#include <uapi/rdma/mrc_netlink.h>

#include "compat/compat.h"
#include "transport/envelope.h"
#include "transport/ev_format.h"
#include "transport/paths.h"

/* The dynamic range of RFC 6335. */
#define MRC_FIRST_DYNAMIC_PORT	0xc000
#define MRC_DYNAMIC_PORTS	0x4000

struct mrc_wire_ev {
	u8 port;
	bool denied;
	bool changed;		/* since the previous table, so QPs forget what they knew of it */
	struct mrc_ev_value value;
};

/* Never changed while a QP can see it: a profile makes a new one instead. */
struct mrc_ev_table {
	struct rcu_head rcu;	/* datagrams use the default profile's table under RCU */
	u16 count;
	u16 min_active;
	enum mrc_format_mode mode;
	enum mrc_encapsulation encapsulation;
	struct mrc_wire_ev evs[] __counted_by(count);
};

void mrc_ev_table_steer(const struct mrc_ev_table *table, u16 ev, struct mrc_envelope *envelope);

#endif /* MRC_NET_EV_TABLE_H */
