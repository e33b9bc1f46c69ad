// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * One RC connection with random settings and messages. Each message is written or sent,
 * read back, and counted by one of the atomics.
 */
#include <stdio.h>
#include <stdlib.h>

#include "flow.h"
#include "rd_atomic.h"

#define MAX_DEPTH 16
#define MAX_MESSAGES 256
#define SLOT_SHIFT 17
#define SLOT (1U << SLOT_SHIFT)
#define WORD sizeof(uint64_t)

static uint32_t depth, lengths[MAX_DEPTH];

static size_t offset_of(uint64_t id)
{
	ASSERT(depth);
	return id % depth * SLOT;
}

static bool is_send(uint64_t id)
{
	return id % 3 == 0;
}

static bool is_swap(uint64_t id)
{
	return id % 2;
}

static void send_message(uint64_t id)
{
	uint32_t length = random() % ((SLOT - WORD) >> random() % SLOT_SHIFT);
	uint64_t count = UNTOUCHED * 0x0101010101010101ULL + id;
	struct request request;

	lengths[id % MAX_DEPTH] = length;
	fill_random(sender.source + offset_of(id), length);
	if (is_send(id))
		post_message(&sender, id, offset_of(id), length);
	else
		post_write_imm(&sender, id, offset_of(id), length);
	/* A short message often comes first, and draws an RNR NAK. */
	post_buffer(&receiver, id, offset_of(id), SLOT);

	make_read_back(&request, &sender, id, offset_of(id), length);
	post(&sender, &request);
	/* The count is after the last slot, and each result at the end of its own. */
	if (is_swap(id))
		make_compare_swap(&request, &sender, id, setup.size - WORD, count, count + 1);
	else
		make_fetch_add(&request, &sender, id, setup.size - WORD, 1);
	request.sge = target_sge(&sender, offset_of(id) + SLOT - WORD, WORD);
	post(&sender, &request);
}

/* Its whole slot is compared, so a late copy of an earlier message shows too. */
static uint32_t check_message(uint64_t id)
{
	if (is_send(id)) {
		expect_message(&receiver, id, lengths[id % MAX_DEPTH], 0);
		expect_sent(&sender, id);
	} else {
		expect_receive(&receiver, id, lengths[id % MAX_DEPTH]);
		expect_send(&sender, id, IBV_WC_SUCCESS);
	}
	ASSERT_BYTES(receiver.target + offset_of(id), receiver.model + offset_of(id), SLOT);
	expect_read(&sender, id, lengths[id % MAX_DEPTH]);
	expect_answer(&sender, id, is_swap(id) ? IBV_WC_COMP_SWAP : IBV_WC_FETCH_ADD, WORD);
	ASSERT_BYTES(sender.target + offset_of(id), sender.model + offset_of(id), SLOT);
	return lengths[id % MAX_DEPTH];
}

int main(int argc, char **argv)
{
	uint64_t count, sent = 0, checked, bytes = 0;
	bool abandon;

	flow_start(argc, argv);
	depth = 1 + random() % MAX_DEPTH;
	count = 1 + random() % MAX_MESSAGES;
	/* Some end as a killed process does, with messages on their way. */
	abandon = random() % 4 == 0;
	allow_rd_atomic();
	setup.rd_atomic = 1 + random() % MAX_DEPTH;
	setup.size = (size_t)depth * SLOT + WORD;
	setup.srq_depth = random() % 2 * MAX_DEPTH;
	setup.rnr_retries = RNR_FOR_EVER;
	setup.mtu = IBV_MTU_1024 + random() % 3;
	setup.psn = PSN_MASK - random() % 4096;

	flow_connect(argv);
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
