// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * rc_flow FROM TO SEED: one RC connection between two hosts of the fabric, with
 * random settings and messages. Each message is written, read back, and counted by an
 * atomic. It prints how many messages and bytes it checked.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "rd_atomic.h"

#define MAX_DEPTH 16
#define MAX_MESSAGES 256
#define SLOT_SHIFT 17
#define SLOT (1U << SLOT_SHIFT)
#define WORD sizeof(uint64_t)

static uint32_t depth, lengths[MAX_DEPTH];

static const struct host *make_host(const char *number)
{
	struct host *host = calloc(1, sizeof(*host));

	ASSERT(host);
	ASSERT_GT(asprintf((char **)&host->name, "h%s", number), 0);
	ASSERT_GT(asprintf((char **)&host->device, "mrc%s", number), 0);
	ASSERT_GT(asprintf((char **)&host->ipv4, "10.0.0.%s", number), 0);
	ASSERT_GT(asprintf((char **)&host->ipv6, "fd00::%s", number), 0);
	return host;
}

static size_t offset_of(uint64_t id)
{
	ASSERT(depth);
	return id % depth * SLOT;
}

static void send_message(uint64_t id)
{
	uint32_t length = random() % ((SLOT - WORD) >> random() % SLOT_SHIFT);
	struct request request;

	lengths[id % MAX_DEPTH] = length;
	fill_random(sender.source + offset_of(id), length);
	post_receives(&receiver, id, 1);
	post_write_imm(&sender, id, offset_of(id), length);

	make_read_back(&request, &sender, id, offset_of(id), length);
	post(&sender, &request);
	/* The count is after the last slot, and each result at the end of its own. */
	make_fetch_add(&request, &sender, id, setup.size - WORD, 1);
	request.sge = target_sge(&sender, offset_of(id) + SLOT - WORD, WORD);
	post(&sender, &request);
}

/* Its whole slot is compared, so a late copy of an earlier message shows too. */
static uint32_t check_message(uint64_t id)
{
	expect_receive(&receiver, id, lengths[id % MAX_DEPTH]);
	ASSERT_BYTES(receiver.target + offset_of(id), receiver.model + offset_of(id), SLOT);
	expect_send(&sender, id, IBV_WC_SUCCESS);
	expect_read(&sender, id, lengths[id % MAX_DEPTH]);
	expect_answer(&sender, id, IBV_WC_FETCH_ADD, WORD);
	ASSERT_BYTES(sender.target + offset_of(id), sender.model + offset_of(id), SLOT);
	return lengths[id % MAX_DEPTH];
}

int main(int argc, char **argv)
{
	uint64_t count, sent = 0, checked, bytes = 0;
	bool abandon;

	if (argc != 4)
		errx(EXIT_FAILURE, "usage: rc_flow FROM TO SEED");
	setvbuf(stdout, NULL, _IOLBF, 0);
	srandom(strtoul(argv[3], NULL, 10));
	depth = 1 + random() % MAX_DEPTH;
	count = 1 + random() % MAX_MESSAGES;
	/* Some end as a killed process does, with messages on their way. */
	abandon = random() % 4 == 0;
	allow_rd_atomic();
	setup.rd_atomic = 1 + random() % MAX_DEPTH;
	setup.size = (size_t)depth * SLOT + WORD;
	setup.addressing = random() % 2 ? OVER_IPV4 : OVER_IPV6;
	setup.mtu = IBV_MTU_1024 + random() % 3;
	setup.psn = PSN_MASK - random() % 4096;

	endpoint_open(&sender, make_host(argv[1]));
	endpoint_open(&receiver, make_host(argv[2]));
	connect_endpoints(&sender, &receiver);
	for (checked = 0; checked < count; checked++) {
		while (sent < checked + depth && (abandon || sent < count))
			send_message(sent++);
		bytes += check_message(checked);
	}
	if (!abandon) {
		force_state(&sender, IBV_QPS_ERR);
		force_state(&receiver, IBV_QPS_ERR);
		assert_no_completion(&sender);
		assert_no_completion(&receiver);
		assert_target(&receiver);
	}
	printf("%lu %lu\n", checked, bytes);
	return EXIT_SUCCESS;
}
