// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* CQs of EV events. The kernel fills them and notifies their channel as for any CQ. */
#include "api/cq.h"
#include "call.h"
#include "fail.h"
#include "translate.h"

#define MAX_EVENTS 65536

struct mrc_cq *mrc_ctl_create_ev_event_cq(struct mrc_context *mrc_ctx, int cqe, void *cq_context,
					  struct mrc_comp_channel *channel, int comp_vector)
{
	if (!mrc_ctx || cqe > MAX_EVENTS)
		return fail_null(EINVAL);
	if (!mrc_has_net_admin())
		return fail_null(EPERM);
	return mrc_cq_create(mrc_ctx, cqe, cq_context, channel, comp_vector, MRC_ABI_CQ_EV_EVENTS);
}

static size_t event_size(const struct mrc_context *context)
{
	if (context->api_version == MRC_API_VER(1, 0, 0))
		return offsetof(struct mrc_ctl_ev_event, state);
	return sizeof(struct mrc_ctl_ev_event);
}

static void copy_event(void *to, size_t size, const struct mrc_abi_ev_event *entry)
{
	struct mrc_ctl_ev_event event = {
		.profile_id = entry->profile,
		.ev.port = entry->port,
		.drop_count = entry->drop_count,
		.state = mrc_from_kernel(&mrc_ev_states, entry->status),
	};

	static_assert(sizeof(event.ev.val) == sizeof(entry->value), "EVs pass through unchanged");
	memcpy(event.ev.val, entry->value, sizeof(entry->value));
	memcpy(to, &event, size);
}

int mrc_ctl_poll_ev_event(struct mrc_cq *cq, int num_entries, struct mrc_ctl_ev_event *events)
{
	uint32_t consumer, producer;
	struct mrc_ring *ring;
	size_t size;
	int count;

	if (!cq || !cq->holds_ev_events || mrc_check_array(events, num_entries))
		return -fail_errno(EINVAL);

	size = event_size(cq->context);
	ring = &cq->base.ring;
	pthread_spin_lock(&ring->lock);
	consumer = mrc_ring_consumer(ring);
	producer = mrc_ring_producer(ring);
	for (count = 0; count < num_entries && consumer != producer; count++)
		copy_event((char *)events + count * size, size, mrc_ring_entry(ring, consumer++));
	mrc_ring_consume(ring, consumer);
	pthread_spin_unlock(&ring->lock);
	return count;
}
