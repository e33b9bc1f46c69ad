// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "channel.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "event_cq.h"

int mrc_channel_watch(struct mrc_comp_channel *channel, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return epoll_ctl(channel->fd, EPOLL_CTL_ADD, fd, &event) ? errno : 0;
}

void mrc_channel_unwatch(struct mrc_comp_channel *channel, int fd)
{
	epoll_ctl(channel->fd, EPOLL_CTL_DEL, fd, NULL);
}

int mrc_channel_init(struct mrc_comp_channel *channel)
{
	int err;

	pthread_mutex_init(&channel->lock, NULL);
	list_head_init(&channel->event_queues);
	channel->fd = epoll_create1(EPOLL_CLOEXEC);
	if (channel->fd < 0 || fcntl(channel->verbs.fd, F_SETFL, O_NONBLOCK))
		err = errno;
	else
		err = mrc_channel_watch(channel, channel->verbs.fd);
	if (err)
		mrc_channel_close(channel);
	return err;
}

void mrc_channel_close(struct mrc_comp_channel *channel)
{
	if (channel->fd >= 0)
		close(channel->fd);
	close(channel->verbs.fd);
	pthread_mutex_destroy(&channel->lock);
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

int mrc_channel_read(struct mrc_comp_channel *channel, struct mrc_cq **cq)
{
	struct ib_uverbs_comp_event_desc desc;
	struct mrc_cq *notified;
	int err;

	while (!(notified = mrc_event_cq_take_notification(channel))) {
		if (read(channel->verbs.fd, &desc, sizeof(desc)) >= 0) {
			notified = to_mrc_cq((struct ibv_cq *)(uintptr_t)desc.cq_handle);
			break;
		}
		err = errno == EAGAIN ? wait_until_readable(channel->fd) : errno;
		if (err)
			return err;
	}
	*cq = notified;
	return 0;
}
