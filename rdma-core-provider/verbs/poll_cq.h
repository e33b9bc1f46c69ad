/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_VERBS_POLL_CQ_H
#define MRC_VERBS_POLL_CQ_H

#include <infiniband/verbs.h>

/* As ibv_poll_cq(), but never makes a system call. */
int mrc_take_completions(struct ibv_cq *ibcq, int max, struct ibv_wc *wc);
int mrc_verbs_poll_cq(struct ibv_cq *ibcq, int max, struct ibv_wc *wc);
void mrc_set_poll_ops(struct ibv_cq_ex *ibcq);

#endif /* MRC_VERBS_POLL_CQ_H */
