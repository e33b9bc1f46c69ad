// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion queues. */
#include "cq.h"

#include <stdlib.h>

#include "fail.h"
#include "verbs/poll_cq.h"

struct mrc_cq *mrc_cq_create(struct mrc_context *mrc_ctx, int cqe, void *cq_context,
			     struct mrc_comp_channel *channel, int comp_vector, uint32_t flags)
{
	struct ibv_comp_channel *ibchannel = channel ? &channel->verbs : NULL;
	struct mrc_cq *cq;
	int err;

	if (!mrc_ctx || (channel && channel->context != mrc_ctx))
		return fail_null(EINVAL);

	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return NULL;

	err = mrc_base_cq_create(&cq->base, mrc_ctx->verbs, cqe, ibchannel, comp_vector,
				 mrc_ctx->event_fd, flags);
	if (err) {
		free(cq);
		return fail_null(err);
	}

	verbs_init_cq(&cq->base.verbs.cq, mrc_ctx->verbs, ibchannel, cq_context);
	cq->context = mrc_ctx;
	cq->holds_ev_events = flags & MRC_ABI_CQ_EV_EVENTS;
	mrc_ctx->children++;
	return cq;
}

struct mrc_cq *mrc_create_cq(struct mrc_context *mrc_ctx, int cqe, void *cq_context,
			     struct mrc_comp_channel *channel, int comp_vector)
{
	return mrc_cq_create(mrc_ctx, cqe, cq_context, channel, comp_vector, 0);
}

int mrc_destroy_cq(struct mrc_cq *cq)
{
	int err = cq ? mrc_base_cq_destroy(&cq->base) : EINVAL;

	if (err)
		return fail_errno(err);

	if (cq->base.verbs.cq.channel)
		mrc_channel_put(cq->base.verbs.cq.channel);
	cq->context->children--;
	free(cq);
	return 0;
}

int mrc_poll_cq(struct mrc_cq *cq, int num_entries, struct ibv_wc *wc)
{
	if (unlikely(!cq || cq->holds_ev_events || num_entries < 0 || (num_entries && !wc)))
		return fail_minus_one(EINVAL);
	return mrc_take_completions(&cq->base.verbs.cq, num_entries, wc);
}

int mrc_req_notify_cq(struct mrc_cq *cq, int solicited_only)
{
	int err = cq ? ibv_cmd_req_notify_cq(&cq->base.verbs.cq, solicited_only) : EINVAL;

	return err ? fail_errno(err) : 0;
}
