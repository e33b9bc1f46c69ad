// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, changing and destroying shared receive queues. */
#include "srq.h"

#include <stdlib.h>

#include "fail.h"

struct ibv_srq *mrc_verbs_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct {
		struct ib_uverbs_create_srq_resp core;
		struct mrc_abi_create_srq_resp driver;
	} resp = {};
	struct mrc_srq *srq = calloc(1, sizeof(*srq));
	struct ibv_create_srq cmd = {};
	int err;

	if (!srq)
		return NULL;

	err = ibv_cmd_create_srq(pd, &srq->ib, attr, &cmd, sizeof(cmd), &resp.core, sizeof(resp));
	if (!err) {
		err = mrc_ring_map(&srq->ring, pd->context->cmd_fd, &resp.driver.ring);
		if (err)
			ibv_cmd_destroy_srq(&srq->ib);
	}
	if (err) {
		free(srq);
		return fail_null(err);
	}
	srq->max_sge = attr->attr.max_sge;
	return &srq->ib;
}

int mrc_verbs_destroy_srq(struct ibv_srq *ibsrq)
{
	struct mrc_srq *srq = to_mrc_srq(ibsrq);
	int err = ibv_cmd_destroy_srq(ibsrq);

	if (err)
		return err;

	mrc_ring_unmap(&srq->ring);
	free(srq);
	return 0;
}

int mrc_verbs_modify_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr, int mask)
{
	struct mrc_ring *ring = &to_mrc_srq(ibsrq)->ring;
	struct mrc_abi_ring_info info = {};
	struct {
		struct ibv_modify_srq core;
		struct mrc_abi_modify_srq driver;
	} cmd = { .driver.ring_info = (uintptr_t)&info };
	int err = EINVAL;

	pthread_spin_lock(&ring->lock);
	if (!(mask & IBV_SRQ_MAX_WR) ||
	    attr->max_wr >= mrc_ring_producer(ring) - mrc_ring_consumer(ring))
		err = ibv_cmd_modify_srq(ibsrq, attr, mask, &cmd.core, sizeof(cmd));
	if (!err)
		err = mrc_ring_follow(ring, ibsrq->context->cmd_fd, &info);
	pthread_spin_unlock(&ring->lock);
	return err ? fail_errno(err) : 0;
}

int mrc_verbs_query_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr)
{
	struct ibv_query_srq cmd = {};

	return ibv_cmd_query_srq(ibsrq, attr, &cmd, sizeof(cmd));
}
