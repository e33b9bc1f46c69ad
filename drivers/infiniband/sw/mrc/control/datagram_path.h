/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_CONTROL_DATAGRAM_PATH_H
#define MRC_CONTROL_DATAGRAM_PATH_H

#include "control.h"
#include "net/ev_table.h"

const struct mrc_ev_table *mrc_datagram_path_pick(struct mrc_control *control, u32 ports,
						  u32 other_ports, u32 *turn, u16 *ev);

#endif /* MRC_CONTROL_DATAGRAM_PATH_H */
