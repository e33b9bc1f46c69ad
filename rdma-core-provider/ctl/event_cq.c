// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * CQs of EV events.
 *
 * Events wait in a netlink socket, and move to the ring before anything looks at
 * it. So the ring fills just as if they had been put there on arrival, and no thread
 * is needed. The kernel numbers them: a gap counts those lost in either place.
 *
 * While the CQ is armed, its channel watches the socket. The first event to move
 * then leaves a notification in an eventfd, which the channel always watches.
 *
 * Lock order: a channel's lock, then a queue's.
 */
#include <endian.h>
#include <linux/filter.h>
#include <linux/genetlink.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <ccan/array_size.h>

#include "api/cq.h"
#include "call.h"
#include "fail.h"
#include "translate.h"

#define MAX_EVENTS 65536
/* An upper bound on the socket memory that one event takes. */
#define EVENT_TRUESIZE 4096

struct mrc_event_queue {
	struct mrc_cq *cq;
	struct mrc_comp_channel *channel;
	struct mrc_channel_source source;
	int notifications;

	pthread_mutex_t lock; /* protects the fields below */
	struct mrc_nl nl;
	bool armed;
	uint32_t notifications_taken;
	uint32_t sequence; /* of the latest event to enter the ring */
	unsigned int first, count, size;
	struct mrc_ctl_ev_event ring[];
};

static void notify(struct mrc_event_queue *queue)
{
	queue->armed = false;
	eventfd_write(queue->notifications, 1);
	mrc_channel_unwatch(queue->channel, mrc_nl_fd(&queue->nl));
}

static int enqueue(const struct mrc_nl_attrs *attrs, void *data)
{
	uint32_t sequence = mrc_nl_uint(attrs, MRC_A_EV_SEQUENCE);
	struct mrc_event_queue *queue = data;
	int32_t advance = sequence - queue->sequence;
	struct mrc_ctl_ev_event *event;

	if (queue->armed)
		notify(queue);
	/* An event with an old sequence number arrived while the CQ was being created. */
	if (advance <= 0 || queue->count == queue->size)
		return 0;

	event = &queue->ring[(queue->first + queue->count++) % queue->size];
	event->profile_id = mrc_nl_uint(attrs, MRC_A_EV_PROFILE);
	event->drop_count = advance - 1;
	mrc_read_ev(attrs, &event->ev, &event->state);
	queue->sequence = sequence;
	return 0;
}

static int fill_ring(struct mrc_event_queue *queue)
{
	int err;

	do
		err = mrc_nl_read_event(&queue->nl, enqueue, queue);
	while (!err || err == -ENOBUFS);
	return err == -EAGAIN ? 0 : err;
}

/* Leaves in A the offset of the first attribute of a type, or 0. */
#define FIND_ATTRIBUTE(type) \
	BPF_STMT(BPF_LD | BPF_IMM, NLMSG_HDRLEN + GENL_HDRLEN), BPF_STMT(BPF_LDX | BPF_IMM, type), \
		BPF_STMT(BPF_LD | BPF_ABS, SKF_AD_OFF + SKF_AD_NLATTR)
#define DROP_IF(k) BPF_JUMP(BPF_JMP | BPF_JEQ, k, 0, 1), BPF_STMT(BPF_RET, 0)
#define DROP_UNLESS(k) BPF_JUMP(BPF_JMP | BPF_JEQ, k, 1, 0), BPF_STMT(BPF_RET, 0)

/* Drops the group's other notifications, which must not fill the socket or wake the channel. */
static int attach_event_filter(int socket, uint32_t device)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_B | BPF_ABS, NLMSG_HDRLEN + offsetof(struct genlmsghdr, cmd)),
		DROP_UNLESS(MRC_CMD_EV_NTF),
		FIND_ATTRIBUTE(MRC_A_EV_SEQUENCE),
		DROP_IF(0),
		FIND_ATTRIBUTE(MRC_A_EV_DEV),
		BPF_STMT(BPF_MISC | BPF_TAX, 0),
		BPF_STMT(BPF_LD | BPF_IND, NLA_HDRLEN),
		DROP_UNLESS(be32toh(device)),
		BPF_STMT(BPF_RET, UINT32_MAX),
	};
	struct sock_fprog filter = { .len = ARRAY_SIZE(code), .filter = code };

	if (setsockopt(socket, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)))
		return -errno;
	return 0;
}

static int read_sequence(const struct mrc_nl_attrs *attrs, void *data)
{
	struct mrc_event_queue *queue = data;

	queue->sequence = mrc_nl_uint(attrs, MRC_A_DEV_EVENT_SEQUENCE);
	return 0;
}

/* Subscribes before it reads the sequence number, so that no later event is missed. */
static int listen_to_device(struct mrc_event_queue *queue, struct mrc_call *call)
{
	struct mrc_nl_request request;
	int err = mrc_nl_open(&queue->nl);

	if (err)
		return err == -ENOENT ? -ENODEV : err;
	mrc_nl_set_receive_buffer(&queue->nl, queue->size * EVENT_TRUESIZE);
	err = attach_event_filter(mrc_nl_fd(&queue->nl), call->device) ?:
									 mrc_nl_subscribe(&queue->nl);
	if (err)
		return err;

	mrc_call_begin(call, &request, MRC_CMD_DEV_GET);
	return mrc_nl_do(&call->nl, &request, read_sequence, queue);
}

static bool take_notification(struct mrc_channel_source *source)
{
	struct mrc_event_queue *queue = container_of(source, struct mrc_event_queue, source);
	eventfd_t one;
	bool taken;

	pthread_mutex_lock(&queue->lock);
	/* The next poll reports an error, and until then the socket must not keep waking us. */
	if (queue->armed && fill_ring(queue) && queue->armed)
		notify(queue);
	taken = !eventfd_read(queue->notifications, &one);
	queue->notifications_taken += taken;
	pthread_mutex_unlock(&queue->lock);
	return taken;
}

static int join_channel(struct mrc_event_queue *queue, struct mrc_comp_channel *channel)
{
	int err;

	queue->notifications = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
	if (queue->notifications < 0)
		return -errno;
	err = mrc_channel_watch(channel, queue->notifications);
	if (err) {
		close(queue->notifications);
		return -err;
	}

	queue->channel = channel;
	queue->source.cq = &queue->cq->base.verbs.cq;
	queue->source.take_event = take_notification;
	mrc_channel_add_source(channel, &queue->source);
	return 0;
}

static void leave_channel(struct mrc_event_queue *queue)
{
	struct ibv_cq *ibcq = &queue->cq->base.verbs.cq;

	mrc_channel_remove_source(queue->channel, &queue->source);

	/* close() would leave them in the epoll set if a forked child also has them open. */
	if (queue->armed)
		mrc_channel_unwatch(queue->channel, mrc_nl_fd(&queue->nl));
	mrc_channel_unwatch(queue->channel, queue->notifications);
	close(queue->notifications);

	pthread_mutex_lock(&ibcq->mutex);
	while (ibcq->comp_events_completed != queue->notifications_taken)
		pthread_cond_wait(&ibcq->cond, &ibcq->mutex);
	pthread_mutex_unlock(&ibcq->mutex);
}

static void free_queue(struct mrc_event_queue *queue)
{
	mrc_nl_close(&queue->nl);
	pthread_mutex_destroy(&queue->lock);
	free(queue);
}

static int create_queue(struct mrc_cq *cq, struct mrc_call *call, unsigned int size,
			struct mrc_comp_channel *channel)
{
	struct mrc_event_queue *queue = calloc(1, sizeof(*queue) + size * sizeof(queue->ring[0]));
	int err;

	if (!queue)
		return -ENOMEM;
	queue->cq = cq;
	queue->size = size;
	pthread_mutex_init(&queue->lock, NULL);

	err = listen_to_device(queue, call);
	if (!err && channel)
		err = join_channel(queue, channel);
	if (err)
		free_queue(queue);
	else
		cq->events = queue;
	return err;
}

static int arm_event_cq(struct mrc_cq *cq)
{
	struct mrc_event_queue *queue = cq->events;
	int err;

	pthread_mutex_lock(&queue->lock);
	/* As in verbs, what is already queued does not notify. */
	err = fill_ring(queue) ? EIO : 0;
	if (!err && queue->channel && !queue->armed) {
		err = mrc_channel_watch(queue->channel, mrc_nl_fd(&queue->nl));
		queue->armed = !err;
	}
	pthread_mutex_unlock(&queue->lock);
	return err;
}

static void destroy_event_cq(struct mrc_cq *cq)
{
	if (cq->events->channel)
		leave_channel(cq->events);
	free_queue(cq->events);
}

static const struct mrc_ev_cq_ops event_cq_ops = {
	.arm = arm_event_cq,
	.destroy = destroy_event_cq,
};

struct mrc_cq *mrc_ctl_create_ev_event_cq(struct mrc_context *mrc_ctx, int cqe, void *cq_context,
					  struct mrc_comp_channel *channel, int comp_vector)
{
	struct mrc_call call;
	struct mrc_cq *cq;
	int err;

	if (!mrc_ctx || cqe < 1 || cqe > MAX_EVENTS || (channel && channel->context != mrc_ctx) ||
	    comp_vector < 0 || comp_vector >= mrc_ctx->verbs->num_comp_vectors)
		return fail_null(EINVAL);

	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return NULL;

	err = mrc_call_enter(&call, mrc_ctx) ?: create_queue(cq, &call, cqe, channel);
	if (mrc_call_leave(&call, err)) {
		free(cq);
		return NULL;
	}

	verbs_init_cq(&cq->base.verbs.cq, mrc_ctx->verbs, channel ? &channel->verbs : NULL,
		      cq_context);
	cq->context = mrc_ctx;
	cq->ev_ops = &event_cq_ops;
	mrc_ctx->children++;
	return cq;
}

static size_t event_size(const struct mrc_context *context)
{
	if (context->api_version == MRC_API_VER(1, 0, 0))
		return offsetof(struct mrc_ctl_ev_event, state);
	return sizeof(struct mrc_ctl_ev_event);
}

int mrc_ctl_poll_ev_event(struct mrc_cq *cq, int num_entries, struct mrc_ctl_ev_event *events)
{
	struct mrc_event_queue *queue = cq ? cq->events : NULL;
	int taken = 0;
	size_t size;
	int err;

	if (!queue || mrc_check_array(events, num_entries))
		return -fail_errno(EINVAL);

	size = event_size(cq->context);
	pthread_mutex_lock(&queue->lock);
	err = fill_ring(queue);
	for (; taken < num_entries && queue->count; queue->count--) {
		memcpy((char *)events + taken++ * size, &queue->ring[queue->first], size);
		queue->first = (queue->first + 1) % queue->size;
	}
	pthread_mutex_unlock(&queue->lock);
	return err && !taken ? -fail_errno(EIO) : taken;
}
