// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>

#include "mrcmem.h"

#define LONGEST_CHECK_INTERVAL_MS 100

static int start(struct server *server)
{
	if (device_open(server) || preconditions_check(server) || peer_connect(server) ||
	    memory_register(server))
		return -1;
	for (unsigned int i = 0; i < server->options.qps; i++)
		if (qp_replace(server, i))
			return -1;
	for (unsigned int i = 0; i < server->options.qps; i++)
		if (report_to_all(server, i, "started"))
			return -1;
	return 0;
}

/* The driver moves the data, so this only waits for orders and stalls. Returns on failure. */
static void serve(struct server *server)
{
	uint64_t interval = LONGEST_CHECK_INTERVAL_MS * NS_PER_MS;
	struct pollfd orders = { .fd = server->socket, .events = POLLIN };

	if (server->options.stall_ms)
		interval = MIN(interval, server->options.stall_ms * NS_PER_MS / 2);

	while (!restore_stalled_qps(server)) {
		uint64_t deadline = now_ns() + interval;

		while (now_ns() < deadline)
			if (poll(&orders, 1, poll_timeout(deadline)) > 0)
				orders_take_one(server);
	}
}

int main(int argc, char **argv)
{
	static struct server server;

	options_parse(&server.options, argc, argv);
	/* The memory must outlive whatever reads our output. */
	signal(SIGPIPE, SIG_IGN);
	if (!start(&server))
		serve(&server);
	errx(EXIT_FAILURE, "%s", failure());
}
