// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Completion events and asynchronous events.
 *
 * An event carries the address of its ibv_cq or ibv_qp. The kernel counts the
 * events that are read, and destroying the object waits for as many acks. So
 * the address stays valid from the read to the ack.
 */
#include <unistd.h>

#include "cq.h"
#include "fail.h"
#include "qp.h"

static bool is_qp_event(enum ibv_event_type type)
{
	switch (type) {
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
	case IBV_EVENT_COMM_EST:
	case IBV_EVENT_SQ_DRAINED:
	case IBV_EVENT_PATH_MIG:
	case IBV_EVENT_PATH_MIG_ERR:
		return true;
	default:
		return false;
	}
}

static void ack_events(pthread_mutex_t *mutex, pthread_cond_t *cond, uint32_t *acked,
		       unsigned int count)
{
	pthread_mutex_lock(mutex);
	*acked += count;
	pthread_cond_signal(cond);
	pthread_mutex_unlock(mutex);
}

int mrc_get_async_event(struct mrc_context *mrc_ctx, struct mrc_async_event *event)
{
	struct ib_uverbs_async_event_desc desc;
	void *object;

	if (!mrc_ctx || !event)
		return fail_minus_one(EINVAL);
	if (read(mrc_ctx->event_fd, &desc, sizeof(desc)) < 0)
		return -1;

	object = (void *)(uintptr_t)desc.element;
	event->event_type = desc.event_type;
	if (event->event_type == IBV_EVENT_CQ_ERR)
		event->element.cq = to_mrc_cq(object);
	else if (is_qp_event(event->event_type))
		event->element.qp = to_mrc_qp(object);
	else
		event->element.port_num = (int)desc.element;
	return 0;
}

void mrc_ack_async_event(struct mrc_async_event *event)
{
	if (!event)
		return;

	if (event->event_type == IBV_EVENT_CQ_ERR) {
		struct ibv_cq *cq = &event->element.cq->base.verbs.cq;

		ack_events(&cq->mutex, &cq->cond, &cq->async_events_completed, 1);
	} else if (is_qp_event(event->event_type)) {
		struct ibv_qp *qp = &event->element.qp->base.verbs.qp;

		ack_events(&qp->mutex, &qp->cond, &qp->events_completed, 1);
	}
}

int mrc_get_cq_event(struct mrc_comp_channel *channel, struct mrc_cq **cq, void **cq_context)
{
	struct ib_uverbs_comp_event_desc desc;
	struct ibv_cq *ibcq;

	if (!channel || !cq)
		return fail_minus_one(EINVAL);
	if (read(channel->verbs.fd, &desc, sizeof(desc)) < 0)
		return -1;

	ibcq = (struct ibv_cq *)(uintptr_t)desc.cq_handle;
	*cq = to_mrc_cq(ibcq);
	if (cq_context)
		*cq_context = ibcq->cq_context;
	return 0;
}

void mrc_ack_cq_events(struct mrc_cq *cq, unsigned int nevents)
{
	struct ibv_cq *ibcq;

	if (!cq)
		return;

	ibcq = &cq->base.verbs.cq;
	ack_events(&ibcq->mutex, &ibcq->cond, &ibcq->comp_events_completed, nevents);
}
