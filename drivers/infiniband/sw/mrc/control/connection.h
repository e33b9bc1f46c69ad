/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Ties a QP, from RTR until it is reset, to its profiles and to its peer's port
 * status. Everything here needs the device's control lock.
 */
#ifndef MRC_CONTROL_CONNECTION_H
#define MRC_CONTROL_CONNECTION_H

#include <linux/list.h>
#include <uapi/rdma/mrc-abi.h>

struct mrc_cc_config;
struct mrc_cc_profile;
struct mrc_device;
struct mrc_ev_profile;
struct mrc_qp;
struct mrc_qp_attr;
struct mrc_remote;

struct mrc_connection {
	struct mrc_ev_profile *ev_profile;
	struct mrc_cc_profile *cc_profile;
	struct mrc_remote *remote;	/* NULL if the QP has no peer */
	struct list_head remote_node;
};

int mrc_connection_check_profiles(struct mrc_device *device,
				  const struct mrc_abi_modify_qp *change);
int mrc_connection_open(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
void mrc_connection_close(struct mrc_qp *qp);
void mrc_connection_cc_config(const struct mrc_qp *qp, struct mrc_cc_config *config);
void mrc_connection_follow_ports(struct mrc_qp *qp);
void mrc_connections_follow_evs(struct mrc_device *device, const struct mrc_ev_profile *profile);
void mrc_connections_follow_cc(struct mrc_device *device, const struct mrc_cc_profile *profile);

#endif /* MRC_CONTROL_CONNECTION_H */
