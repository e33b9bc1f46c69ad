/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_VERBS_POST_H
#define MRC_VERBS_POST_H

#include <infiniband/verbs.h>

int mrc_verbs_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr);
int mrc_verbs_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);
int mrc_verbs_post_srq_recv(struct ibv_srq *ibsrq, struct ibv_recv_wr *wr,
			    struct ibv_recv_wr **bad_wr);
void mrc_set_wr_ops(struct ibv_qp_ex *ibqp);

#endif /* MRC_VERBS_POST_H */
