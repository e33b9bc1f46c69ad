// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Accepts clients, and gives each a thread. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "receiver.h"
#include "report.h"
#include "roles.h"
#include "tcp.h"
#include "util.h"

#define MAX_CONNECTIONS (2 * MAX_CLIENTS)
#define ACCEPT_PAUSE_MS 100

/* Static, as a stranger's connection may outlive server_run(). */
static struct {
	struct options options;
	atomic_uint connections;
	_Atomic uint64_t memory;

	/* With --clients, the first that many to speak our protocol are the group. */
	atomic_uint joined;
	atomic_uint settled; /* ready, or failed before that */
	atomic_uint left;
	atomic_bool failed;
	/* Event descriptors, which stay readable once the whole group has got that far. */
	int all_settled;
	int all_left;
} server;

struct visit {
	struct session session;
	bool in_group;
	bool settled;
	uint64_t memory;
	uint64_t verified_bytes;
};

static void count_member(atomic_uint *count, int event)
{
	if (++*count == server.options.clients)
		eventfd_write(event, 1);
}

static void settle(struct visit *visit)
{
	if (visit->in_group && !visit->settled)
		count_member(&server.settled, server.all_settled);
	visit->settled = true;
}

/* Whether @event came before @fd had input. */
static bool await_event(int event, int fd)
{
	struct pollfd fds[] = { { .fd = event, .events = POLLIN }, { .fd = fd, .events = POLLIN } };

	while (poll(fds, 2, -1) < 0)
		;
	return fds[0].revents;
}

static int admit(struct visit *visit)
{
	struct session *session = &visit->session;
	uint64_t clients = server.options.clients;
	int err = oob_receive(&session->oob, OOB_PLAN, &session->plan, sizeof(session->plan));

	visit->in_group = clients && session->oob.recognised && server.joined++ < clients;
	if (err || plan_check(&session->plan))
		return -1;
	if (clients && !visit->in_group)
		return fail("all of --clients %" PRIu64 " have joined already", clients);
	visit->memory = plan_buffer_size(&session->plan);
	if (atomic_fetch_add(&server.memory, visit->memory) + visit->memory >
	    server.options.max_memory)
		return fail("a buffer of %" PRIu64 " KiB would exceed --max-memory",
			    howmany(visit->memory, 1024));
	return 0;
}

static int serve(struct visit *visit)
{
	struct session *session = &visit->session;
	struct oob *oob = &session->oob;

	if (admit(visit) || session_receive_offer(session) || session_open(session) ||
	    session_connect(session) || session_send_offer(session) ||
	    oob_receive(oob, OOB_READY, NULL, 0))
		return -1;
	settle(visit);
	if (visit->in_group && !await_event(server.all_settled, oob->fd))
		return oob_receive(oob, OOB_FINISH, NULL, 0);
	if (oob_send(oob, OOB_START, NULL, 0))
		return -1;
	return receiver_run(session, &visit->verified_bytes);
}

static void *visit_thread(void *argument)
{
	struct visit *visit = argument;
	struct session *session = &visit->session;
	struct in6_addr client = tcp_peer_address(session->oob.fd);
	int err = serve(visit);

	settle(visit);
	report_served(session, address_text(&client).text, visit->verified_bytes, err);
	if (err)
		oob_send_failure(&session->oob);
	session_close(session);
	server.memory -= visit->memory;
	server.connections--;
	if (visit->in_group) {
		if (err)
			server.failed = true;
		count_member(&server.left, server.all_left);
	}
	free(visit);
	return NULL;
}

static int start_visit(int fd)
{
	struct visit *visit = calloc(1, sizeof(*visit));
	pthread_t thread;
	int err;

	if (!visit)
		return ENOMEM;
	session_init(&visit->session, &server.options, fd);
	err = pthread_create(&thread, NULL, visit_thread, visit);
	if (err)
		free(visit);
	else
		pthread_detach(thread);
	return err;
}

static void accept_client(int listener)
{
	int fd = tcp_accept(listener);
	int err = errno;

	if (fd >= 0) {
		err = ++server.connections > MAX_CONNECTIONS ? EUSERS : start_visit(fd);
		if (!err)
			return;
		server.connections--;
		close(fd);
	}
	if (err == EAGAIN || err == ECONNABORTED)
		return;
	fprintf(stderr, "mrcperf: cannot take a client: %s\n", strerror(err));
	poll(NULL, 0, ACCEPT_PAUSE_MS);
}

static int start(void)
{
	struct device device;

	/* Each client gets its own choice of device; this is to fail now if there is none. */
	if (device_open(&device, &server.options, &in6addr_any, NULL))
		return -1;
	ibv_close_device(device.verbs);
	server.all_settled = eventfd(0, EFD_CLOEXEC);
	server.all_left = eventfd(0, EFD_CLOEXEC);
	if (server.all_settled < 0 || server.all_left < 0)
		return fail("cannot create an event descriptor: %s", strerror(errno));
	return tcp_listen(&server.options);
}

int server_run(const struct options *options)
{
	int listener;

	server.options = *options;
	listener = start();
	if (listener < 0) {
		fprintf(stderr, "mrcperf: %s\n", failure());
		return -1;
	}
	fprintf(stderr, "mrcperf: listening on port %" PRIu64 "\n", options->port);
	while (!await_event(server.all_left, listener))
		accept_client(listener);
	close(listener);
	return server.failed;
}
