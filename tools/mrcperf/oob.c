// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "oob.h"

#include <endian.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "tcp.h"
#include "util.h"

#define OOB_MAGIC "MRCPERF"
#define OOB_VERSION 1

/* Its layout is fixed, so that any two versions can report a mismatch. */
struct header {
	char magic[sizeof(OOB_MAGIC)];
	uint16_t version;
	uint16_t type;
	uint32_t size;
};

static struct header make_header(enum oob_type type, size_t size)
{
	return (struct header){ OOB_MAGIC, htobe16(OOB_VERSION), htobe16(type), htobe32(size) };
}

static void swap_words(void *data, size_t size)
{
	uint64_t *words = data;

	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = htobe64(words[i]);
}

static uint64_t message_deadline(const struct oob *oob)
{
	return oob->wait_ns == NO_DEADLINE ? NO_DEADLINE : now_ns() + oob->wait_ns;
}

static int transfer(struct oob *oob, short direction, void *data, size_t size, uint64_t deadline)
{
	for (char *at = data; size;) {
		ssize_t moved;

		if (!tcp_await(oob->fd, direction, deadline))
			return fail("the %s did not answer within %g s", oob->peer,
				    (double)oob->wait_ns / NS_PER_S);
		moved = direction == POLLIN ? recv(oob->fd, at, size, 0) :
					      send(oob->fd, at, size, MSG_NOSIGNAL);
		if (moved < 0 && errno == EAGAIN)
			continue;
		if (moved < 0 && errno != ECONNRESET && errno != EPIPE)
			return fail("lost the connection to the %s: %s", oob->peer,
				    strerror(errno));
		if (moved <= 0)
			return fail("the %s closed the connection", oob->peer);
		at += moved;
		size -= moved;
	}
	return 0;
}

int oob_send(struct oob *oob, enum oob_type type, const void *words, size_t size)
{
	struct header *message = malloc(sizeof(*message) + size);
	int err;

	if (!message)
		return fail("out of memory");
	*message = make_header(type, size);
	if (size)
		memcpy(message + 1, words, size);
	swap_words(message + 1, size);
	err = transfer(oob, POLLOUT, message, sizeof(*message) + size, message_deadline(oob));
	free(message);
	return err;
}

void oob_send_failure(struct oob *oob)
{
	struct {
		struct header header;
		char text[REASON_SIZE];
	} message;
	size_t size = strlen(failure());
	uint64_t deadline = now_ns() + NS_PER_S;

	message.header = make_header(OOB_FAILURE, size);
	memcpy(message.text, failure(), size);
	send(oob->fd, &message, sizeof(message.header) + size, MSG_NOSIGNAL);

	/* Drain the input: closing with data unread resets the connection and may lose the text. */
	shutdown(oob->fd, SHUT_WR);
	while (now_ns() < deadline && tcp_await(oob->fd, POLLIN, deadline) &&
	       recv(oob->fd, &message, sizeof(message), 0) > 0)
		;
}

static int receive_failure(struct oob *oob, size_t size, uint64_t deadline)
{
	char text[REASON_SIZE] = {};

	size = MIN(size, sizeof(text) - 1);
	if (transfer(oob, POLLIN, text, size, deadline))
		return -1;
	return fail("the %s says: %s", oob->peer, text);
}

int oob_receive(struct oob *oob, enum oob_type type, void *words, size_t size)
{
	uint64_t deadline = message_deadline(oob);
	struct header header;

	if (transfer(oob, POLLIN, &header, sizeof(header), deadline))
		return -1;
	if (memcmp(header.magic, OOB_MAGIC, sizeof(header.magic)) != 0)
		return fail("the %s is not mrcperf", oob->peer);
	if (be16toh(header.version) != OOB_VERSION)
		return fail(
			"the %s speaks set-up protocol %u, not %u: use the same mrcperf on both",
			oob->peer, be16toh(header.version), OOB_VERSION);
	oob->recognised = true;
	if (be16toh(header.type) == OOB_FAILURE)
		return receive_failure(oob, be32toh(header.size), deadline);
	if (be16toh(header.type) != type || be32toh(header.size) != size)
		return fail("the %s sent an unexpected set-up message", oob->peer);
	if (transfer(oob, POLLIN, words, size, deadline))
		return -1;
	swap_words(words, size);
	return 0;
}
