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

#include "commands.h"
#include "connect.h"
#include "receiver.h"
#include "report.h"
#include "tcp.h"
#include "util.h"

#define MAX_CONNECTIONS (2 * MAX_CLIENTS)
#define ACCEPT_PAUSE_MS 100

/* Static, because the thread of a connection outside the group may outlive server_run(). */
static struct {
	struct options options;
	atomic_uint connections;
	_Atomic uint64_t memory;

	/* With --clients N, the group is the first N clients that send a valid header. */
	atomic_uint joined;
	atomic_uint set_up; /* ready to start, or failed during set-up */
	atomic_uint finished;
	atomic_bool failed;
	/* eventfds that become readable once the whole group is counted above. */
	int all_set_up;
	int all_finished;
} server;

struct client {
	struct session session;
	bool in_group;
	bool setup_ended;
	uint64_t memory;
	uint64_t verified_bytes;
};

static void count_member(atomic_uint *count, int event)
{
	if (++*count == server.options.clients)
		eventfd_write(event, 1);
}

static void end_setup(struct client *client)
{
	if (client->in_group && !client->setup_ended)
		count_member(&server.set_up, server.all_set_up);
	client->setup_ended = true;
}

/* Whether @event came before @fd had input. */
static bool await_event(int event, int fd)
{
	struct pollfd fds[] = { { .fd = event, .events = POLLIN }, { .fd = fd, .events = POLLIN } };

	while (poll(fds, 2, -1) < 0)
		;
	return fds[0].revents;
}

static int accept_plan(struct client *client)
{
	struct session *session = &client->session;
	uint64_t clients = server.options.clients;
	int err = oob_receive(&session->oob, OOB_PLAN, &session->plan, sizeof(session->plan));

	client->in_group = clients && session->oob.recognised && server.joined++ < clients;
	if (err || plan_check(&session->plan))
		return -1;
	if (clients && !client->in_group)
		return fail("all of --clients %" PRIu64 " have joined already", clients);
	client->memory = plan_buffer_size(&session->plan);
	if (atomic_fetch_add(&server.memory, client->memory) + client->memory >
	    server.options.max_memory)
		return fail("a buffer of %" PRIu64 " KiB would exceed --max-memory",
			    howmany(client->memory, 1024));
	return 0;
}

static int serve(struct client *client)
{
	struct session *session = &client->session;
	struct oob *oob = &session->oob;

	if (accept_plan(client) || connect_receive_offer(session) || session_open(session))
		return -1;
	connect_probe_mtu(session);
	if (connect_qps(session) || connect_send_offer(session) ||
	    oob_receive(oob, OOB_READY, NULL, 0))
		return -1;
	end_setup(client);
	if (client->in_group && !await_event(server.all_set_up, oob->fd))
		return oob_receive(oob, OOB_FINISH, NULL, 0);
	if (oob_send(oob, OOB_START, NULL, 0))
		return -1;
	return receiver_run(session, &client->verified_bytes);
}

static void *client_thread(void *argument)
{
	struct client *client = argument;
	struct session *session = &client->session;
	struct in6_addr address = tcp_peer_address(session->oob.fd);
	int err = serve(client);

	end_setup(client);
	report_client_done(session, address_text(&address).text, client->verified_bytes, err);
	if (err)
		oob_send_failure(&session->oob);
	session_close(session);
	server.memory -= client->memory;
	server.connections--;
	if (client->in_group) {
		if (err)
			server.failed = true;
		count_member(&server.finished, server.all_finished);
	}
	free(client);
	return NULL;
}

static int start_client_thread(int fd)
{
	struct client *client = calloc(1, sizeof(*client));
	pthread_t thread;
	int err;

	if (!client)
		return ENOMEM;
	session_init(&client->session, &server.options, fd);
	err = pthread_create(&thread, NULL, client_thread, client);
	if (err)
		free(client);
	else
		pthread_detach(thread);
	return err;
}

static void accept_client(int listener)
{
	int fd = tcp_accept(listener);
	int err = errno;

	if (fd >= 0) {
		err = ++server.connections > MAX_CONNECTIONS ? EUSERS : start_client_thread(fd);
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

	/* The device is chosen for each client. Open one now only to fail early if there is none. */
	if (device_open(&device, &server.options, &in6addr_any, NULL))
		return -1;
	ibv_close_device(device.verbs);
	server.all_set_up = eventfd(0, EFD_CLOEXEC);
	server.all_finished = eventfd(0, EFD_CLOEXEC);
	if (server.all_set_up < 0 || server.all_finished < 0)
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
	while (!await_event(server.all_finished, listener))
		accept_client(listener);
	close(listener);
	return server.failed;
}
