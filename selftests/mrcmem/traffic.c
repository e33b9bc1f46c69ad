// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Writing and reading, while no request is lost. */
#include "sender.h"

static void writes_are_read_back(const struct family *family)
{
	const uint32_t lengths[] = { 1, 2, 3, 64, 1501, 4096 };

	sender_start(family->addressing, "--peer-qpn 700");
	for (unsigned int i = 0; i < QPS; i++) {
		ASSERT_EQ(lanes[i].report.peer_qpn, 700 + i);
		ASSERT_EQ(lanes[i].report.mtu, 4096);
	}

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		write_random(&lanes[i % QPS], i * PAGE + 1, lengths[i]);
		read_back(&lanes[i % QPS], i * PAGE + 1, lengths[i], 1);
	}
	write_random(&lanes[0], MEMORY_SIZE - 100, 100);
	read_back(&lanes[0], MEMORY_SIZE - PAGE, PAGE, 1);
	/* One QP sees what the others wrote, with zeros in between. */
	read_back(&lanes[1], 0, PAGE, ARRAY_SIZE(lengths) + 1);
}
KTAP_TABLE(writes_are_read_back, families)

/* Waits until the QP's retry timer has taken the last response for lost. */
static void pause_reading(const struct lane *lane)
{
	struct packet packet;

	do
		packet = peer_receive();
	while (packet.opcode != RESPONSE_ONLY || !packet.rtx || packet.psn != lane->last_response);
}

/* The sender's @last_response stays as it was, as if these responses had never come. */
static void lose_responses(struct lane *lane, unsigned int count)
{
	uint32_t before = lane->last_response;

	read_back(lane, 0, 8, count);
	lane->last_response = before;
}

/* More Reads than the QP's depth, its window for responses or its PSN window. */
KTAP_TEST(reading_goes_on_through_pauses_and_losses)
{
	const unsigned int burst = READ_DEPTH / 2;
	struct lane *lane = &lanes[0];

	sender_start(OVER_IPV4, "");
	write_random(lane, 0, PAGE);
	/* A window that had shrunk in a pause would let only some of the next responses out. */
	for (int round = 0; round < 2; round++) {
		read_back(lane, 0, PAGE, burst);
		pause_reading(lane);
	}
	for (int round = 0; round < 3; round++) {
		lose_responses(lane, burst);
		read_back(lane, 0, PAGE, 1);
	}
	while (lane->next_psn - lane->report.psn <= WINDOW)
		read_back(lane, 0, PAGE / burst, burst);
}
