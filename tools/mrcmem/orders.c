// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The peer's orders: "show INDEX" and "restore INDEX QPN". */
#include <err.h>
#include <string.h>

#include "mrcmem.h"

#define MAX_ORDER 64
#define MAX_WORDS 3
#define BLANKS " \t\r\n"
#define GRAMMAR "the orders are 'show INDEX' and 'restore INDEX QPN'"

/* Returns the number of words, or MAX_WORDS + 1 if there are more. */
static int split(char *text, char *words[MAX_WORDS])
{
	char *rest = NULL;
	int count = 0;

	for (char *word = strtok_r(text, BLANKS, &rest); word;
	     word = strtok_r(NULL, BLANKS, &rest)) {
		if (count == MAX_WORDS)
			return MAX_WORDS + 1;
		words[count++] = word;
	}
	return count;
}

static void restore(struct server *server, unsigned int index, uint32_t qpn)
{
	/* A repeated or late order names a QP that is gone, and must not cost the new one. */
	if (qpn != server->slots[index].qp->qp_num) {
		report_to_peer(server, index, "current");
		return;
	}
	/* If a setting has been changed since the start, that is why the peer asks. */
	if (preconditions_check(server))
		warnx("%s", failure());
	restore_qp(server, index, "requested");
	if (server->slots[index].restore_failed)
		report_error(server, "the QP cannot be restored now");
}

static void obey(struct server *server, char *order)
{
	char *words[MAX_WORDS];
	int count = split(order, words);
	bool is_show = count == 2 && strcmp(words[0], "show") == 0;
	bool is_restore = count == 3 && strcmp(words[0], "restore") == 0;
	uint64_t index, qpn;

	if (!is_show && !is_restore)
		report_error(server, GRAMMAR);
	else if (!parse_number(words[1], server->options.qps - 1, &index))
		report_error(server, "no QP has that index");
	else if (is_show)
		report_to_peer(server, index, "current");
	else if (!parse_number(words[2], MAX_24_BITS, &qpn))
		report_error(server, "that is not a QP number");
	else
		restore(server, index, qpn);
}

void orders_take_one(struct server *server)
{
	char order[MAX_ORDER + 1] = {};
	ssize_t length = recv(server->socket, order, MAX_ORDER, MSG_TRUNC);

	/* If the peer echoes reports, answering them would never end. */
	if (length < 0 || order[0] == '{')
		return;
	if (length > MAX_ORDER)
		report_error(server, "the order is too long");
	else
		obey(server, order);
}
