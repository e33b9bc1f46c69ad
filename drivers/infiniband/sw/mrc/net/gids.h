/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A port's GIDs, which the RDMA core keeps. */
#ifndef MRC_NET_GIDS_H
#define MRC_NET_GIDS_H

#include "nic.h"

#define MRC_GID_TABLE_SIZE	128

/* Judges the netdev of a GID, under RCU. */
typedef bool mrc_gid_filter(const struct mrc_nic *nic, struct net_device *netdev, const void *data);

const struct ib_gid_attr *mrc_gid_find(const struct mrc_port *port, const void *address,
				       mrc_gid_filter *filter, const void *data);
bool mrc_gids_pin_netdev(struct mrc_nic *nic, const struct net_device *netdev);
void mrc_gids_init_port(struct mrc_port *port);
void mrc_gids_rescan(struct mrc_port *port);
int mrc_gids_init(void);
void mrc_gids_exit(void);

#endif /* MRC_NET_GIDS_H */
