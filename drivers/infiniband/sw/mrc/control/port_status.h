/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Keeps QPs off the planes that are down at either end. */
#ifndef MRC_CONTROL_PORT_STATUS_H
#define MRC_CONTROL_PORT_STATUS_H

#include "remote.h"

void mrc_port_status_heard(struct mrc_control *control, struct mrc_remote *remote, u32 ports);
void mrc_port_status_changed(struct mrc_control *control);
void mrc_port_status_work(struct work_struct *work);

#endif /* MRC_CONTROL_PORT_STATUS_H */
