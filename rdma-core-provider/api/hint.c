// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Traffic hints. The kernel has no hint object: each QP is sent a copy of the counts. */
#include "hint.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "fail.h"

#define ALL_HINT_ATTRS \
	(MRC_QP_HINT_NUM_QPS_PER_PEER | MRC_QP_HINT_NUM_SEND_PEERS | \
	 MRC_QP_HINT_NUM_REMOTE_RECV_PEERS | MRC_QP_HINT_VENDOR_CFG)

static bool mask_valid(const struct mrc_qp_hint_attr *attr, int mask)
{
	return !(mask & ~ALL_HINT_ATTRS) && (attr || !mask);
}

static void copy_attrs(struct mrc_qp_hint_attr *to, const struct mrc_qp_hint_attr *from, int mask)
{
	if (mask & MRC_QP_HINT_NUM_QPS_PER_PEER)
		to->num_qps_per_peer = from->num_qps_per_peer;
	if (mask & MRC_QP_HINT_NUM_SEND_PEERS)
		to->num_send_peers = from->num_send_peers;
	if (mask & MRC_QP_HINT_NUM_REMOTE_RECV_PEERS)
		to->num_remote_recv_peers = from->num_remote_recv_peers;
	if (mask & MRC_QP_HINT_VENDOR_CFG)
		memcpy(to->vendor_cfg, from->vendor_cfg, sizeof(to->vendor_cfg));
}

static bool counts_valid(const struct mrc_qp_hint_attr *attr)
{
	return attr->num_qps_per_peer >= 0 && attr->num_send_peers >= 0 &&
	       attr->num_remote_recv_peers >= 0;
}

static bool reserve_hint(struct mrc_context *mrc_ctx)
{
	bool room;

	pthread_mutex_lock(&mrc_ctx->lock);
	room = mrc_ctx->hint_count < MRC_MAX_HINTS;
	if (room)
		mrc_ctx->hint_count++;
	pthread_mutex_unlock(&mrc_ctx->lock);
	return room;
}

struct mrc_qp_hint *mrc_create_qp_hint(struct mrc_context *mrc_ctx,
				       struct mrc_qp_hint_init_attr *init_attr)
{
	struct mrc_qp_hint *hint;

	if (!mrc_ctx || !init_attr || !counts_valid(&init_attr->attr))
		return fail_null(EINVAL);

	hint = calloc(1, sizeof(*hint));
	if (!hint || !reserve_hint(mrc_ctx)) {
		free(hint);
		return fail_null(ENOMEM);
	}

	hint->context = mrc_ctx;
	hint->attr = init_attr->attr;
	mrc_ctx->children++;
	return hint;
}

int mrc_destroy_qp_hint(struct mrc_qp_hint *hint)
{
	if (!hint)
		return fail_minus_one(EINVAL);
	if (hint->users)
		return fail_minus_one(EBUSY);

	pthread_mutex_lock(&hint->context->lock);
	hint->context->hint_count--;
	pthread_mutex_unlock(&hint->context->lock);
	hint->context->children--;
	free(hint);
	return 0;
}

int mrc_query_qp_hint(struct mrc_qp_hint *hint, struct mrc_qp_hint_attr *attr, int attr_mask)
{
	if (!hint || !mask_valid(attr, attr_mask))
		return fail_minus_one(EINVAL);

	pthread_mutex_lock(&hint->context->lock);
	copy_attrs(attr, &hint->attr, attr_mask);
	pthread_mutex_unlock(&hint->context->lock);
	return 0;
}

int mrc_modify_qp_hint(struct mrc_qp_hint *hint, struct mrc_qp_hint_attr *attr, int attr_mask)
{
	struct mrc_qp_hint_attr wanted = {};

	if (!hint || !mask_valid(attr, attr_mask))
		return fail_minus_one(EINVAL);

	copy_attrs(&wanted, attr, attr_mask);
	if (!counts_valid(&wanted))
		return fail_minus_one(EINVAL);

	pthread_mutex_lock(&hint->context->lock);
	copy_attrs(&hint->attr, &wanted, attr_mask);
	pthread_mutex_unlock(&hint->context->lock);
	return 0;
}

void mrc_hint_to_settings(const struct mrc_qp_hint *hint, struct mrc_abi_qp_settings *settings)
{
	struct mrc_qp_hint_attr attr = {};

	if (hint) {
		pthread_mutex_lock(&hint->context->lock);
		attr = hint->attr;
		pthread_mutex_unlock(&hint->context->lock);
	}
	settings->qps_per_peer = attr.num_qps_per_peer;
	settings->send_peers = attr.num_send_peers;
	settings->remote_recv_peers = attr.num_remote_recv_peers;
}

void mrc_hint_attach(struct mrc_qp_hint **attached, struct mrc_qp_hint *hint)
{
	if (hint)
		hint->users++;
	if (*attached)
		(*attached)->users--;
	*attached = hint;
}
