// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "channel.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <rdma/ib_user_ioctl_cmds.h>

#include "fail.h"

int mrc_channel_watch(struct mrc_comp_channel *channel, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return epoll_ctl(channel->fd, EPOLL_CTL_ADD, fd, &event) ? errno : 0;
}

void mrc_channel_unwatch(struct mrc_comp_channel *channel, int fd)
{
	epoll_ctl(channel->fd, EPOLL_CTL_DEL, fd, NULL);
}

void mrc_channel_add_source(struct mrc_comp_channel *channel, struct mrc_channel_source *source)
{
	pthread_mutex_lock(&channel->lock);
	list_add_tail(&channel->sources, &source->entry);
	pthread_mutex_unlock(&channel->lock);
}

void mrc_channel_remove_source(struct mrc_comp_channel *channel, struct mrc_channel_source *source)
{
	pthread_mutex_lock(&channel->lock);
	list_del(&source->entry);
	pthread_mutex_unlock(&channel->lock);
}

static int open_channel(struct ibv_context *context, int *fd)
{
	DECLARE_COMMAND_BUFFER(cmd, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE, 3);
	struct ib_uverbs_create_comp_channel_resp resp = {};
	struct ib_uverbs_create_comp_channel req = {};
	int err;

	fill_attr_const_in(cmd, UVERBS_ATTR_WRITE_CMD, IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL);
	fill_attr_in_ptr(cmd, UVERBS_ATTR_CORE_IN, &req);
	fill_attr_out_ptr(cmd, UVERBS_ATTR_CORE_OUT, &resp);
	err = execute_ioctl(context, cmd);
	if (!err)
		*fd = (int)resp.fd;
	return err;
}

static void mrc_channel_close(struct mrc_comp_channel *channel)
{
	if (channel->fd >= 0)
		close(channel->fd);
	close(channel->verbs.fd);
	pthread_mutex_destroy(&channel->lock);
}

/* Takes over the kernel's channel in verbs.fd, and closes it on failure. */
static int mrc_channel_init(struct mrc_comp_channel *channel)
{
	int err;

	pthread_mutex_init(&channel->lock, NULL);
	list_head_init(&channel->sources);
	channel->fd = epoll_create1(EPOLL_CLOEXEC);
	if (channel->fd < 0 || fcntl(channel->verbs.fd, F_SETFL, O_NONBLOCK))
		err = errno;
	else
		err = mrc_channel_watch(channel, channel->verbs.fd);
	if (err)
		mrc_channel_close(channel);
	return err;
}

int mrc_create_comp_channel(struct mrc_context *mrc_ctx, struct mrc_comp_channel **channel)
{
	struct mrc_comp_channel *created;
	int err;

	if (!mrc_ctx || !channel)
		return fail_errno(EINVAL);

	created = calloc(1, sizeof(*created));
	if (!created)
		return ENOMEM;

	err = open_channel(mrc_ctx->verbs, &created->verbs.fd) ?: mrc_channel_init(created);
	if (err) {
		free(created);
		return fail_errno(err);
	}

	created->verbs.context = mrc_ctx->verbs;
	created->context = mrc_ctx;
	mrc_ctx->children++;
	*channel = created;
	return 0;
}

int mrc_get_comp_channel_fd(struct mrc_comp_channel *channel, int *fd)
{
	if (!channel || !fd)
		return fail_minus_one(EINVAL);

	*fd = channel->fd;
	return 0;
}

/* verbs_init_cq() counts a channel's CQs under the verbs context's mutex. */
static int add_channel_users(struct ibv_comp_channel *channel, int change)
{
	int users;

	pthread_mutex_lock(&channel->context->mutex);
	channel->refcnt += change;
	users = channel->refcnt;
	pthread_mutex_unlock(&channel->context->mutex);
	return users;
}

int mrc_destroy_comp_channel(struct mrc_comp_channel *channel)
{
	if (!channel)
		return fail_errno(EINVAL);
	if (add_channel_users(&channel->verbs, 0))
		return fail_errno(EBUSY);

	mrc_channel_close(channel);
	channel->context->children--;
	free(channel);
	return 0;
}

void mrc_channel_put(struct ibv_comp_channel *channel)
{
	add_channel_users(channel, -1);
}

static bool is_fault(int signal)
{
	return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
	       signal == SIGABRT;
}

/*
 * Verbs programs count on SA_RESTART, which poll() ignores. Which signal came is
 * not known, so restart only if every handler that could have run asks for it.
 */
static bool handlers_restart(void)
{
	struct sigaction action;

	for (int signal = 1; signal < NSIG; signal++)
		if (!is_fault(signal) && !sigaction(signal, NULL, &action) &&
		    action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN &&
		    !(action.sa_flags & SA_RESTART))
			return false;
	return true;
}

static int wait_until_readable(int fd)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };

	if (fcntl(fd, F_GETFL) & O_NONBLOCK)
		return EAGAIN;
	if (poll(&readable, 1, -1) >= 0)
		return 0;
	if (errno != EINTR)
		return errno;
	return handlers_restart() ? 0 : EINTR;
}

static struct ibv_cq *take_source_event(struct mrc_comp_channel *channel)
{
	struct mrc_channel_source *source;
	struct ibv_cq *cq = NULL;

	pthread_mutex_lock(&channel->lock);
	list_for_each(&channel->sources, source, entry) {
		if (source->take_event(source)) {
			cq = source->cq;
			break;
		}
	}
	pthread_mutex_unlock(&channel->lock);
	return cq;
}

int mrc_channel_read(struct mrc_comp_channel *channel, struct ibv_cq **cq)
{
	struct ib_uverbs_comp_event_desc desc;
	struct ibv_cq *notified;
	int err;

	while (!(notified = take_source_event(channel))) {
		if (read(channel->verbs.fd, &desc, sizeof(desc)) >= 0) {
			notified = (struct ibv_cq *)(uintptr_t)desc.cq_handle;
			break;
		}
		err = errno == EAGAIN ? wait_until_readable(channel->fd) : errno;
		if (err)
			return err;
	}
	*cq = notified;
	return 0;
}
