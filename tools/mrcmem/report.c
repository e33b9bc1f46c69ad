// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The lines of JSON that mrcmem prints and sends. Their strings are constants, with no escapes. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "mrcmem.h"

struct line {
	char text[256];
};

static struct line describe(const struct server *server, unsigned int index, const char *event)
{
	const struct slot *slot = &server->slots[index];
	struct line line;

	snprintf(line.text, sizeof(line.text),
		 "{\"event\":\"%s\",\"index\":%u,\"qpn\":%u,\"psn\":%u,\"peer_qpn\":%" PRIu64
		 ",\"address\":0,\"size\":%" PRIu64 ",\"rkey\":%u,\"mtu\":%u}\n",
		 event, index, slot->qp->qp_num, slot->first_psn, server->options.peer_qpn + index,
		 server->options.size, server->mr->rkey, slot->mtu);
	return line;
}

void report_to_peer(const struct server *server, unsigned int index, const char *event)
{
	struct line line = describe(server, index, event);

	peer_send(server, line.text);
}

/* To the peer, and to standard output. Only the second can fail. */
int report_to_all(const struct server *server, unsigned int index, const char *event)
{
	struct line line = describe(server, index, event);

	peer_send(server, line.text);
	if (fputs(line.text, stdout) == EOF || fflush(stdout))
		return fail("cannot write to standard output: %s", strerror(errno));
	return 0;
}

void report_error(const struct server *server, const char *message)
{
	struct line line;

	snprintf(line.text, sizeof(line.text), "{\"event\":\"error\",\"message\":\"%s\"}\n",
		 message);
	peer_send(server, line.text);
}
