// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sender.h"

#include <string.h>

#define ICRC_SIZE 4

struct lane lanes[QPS];

static uint8_t model[MEMORY_SIZE];

static void adopt(struct report report)
{
	lanes[report.index] = (struct lane){
		.report = report,
		.next_psn = report.psn,
		.last_response = (report.psn - 1) & PSN_MASK,
	};
}

void sender_start(enum addressing addressing, const char *options)
{
	peer_connect(addressing);
	server_start(options);
	for (unsigned int i = 0; i < QPS; i++)
		adopt(expect_report("started", i));
}

void expect_restored(struct lane *lane, const char *event)
{
	struct report report = expect_report(event, lane->report.index);

	ASSERT_NE(report.qpn, lane->report.qpn);
	ASSERT_EQ(report.rkey, lane->report.rkey);
	ASSERT_EQ(report.peer_qpn, lane->report.peer_qpn);
	adopt(report);
}

static struct packet next_request(struct lane *lane, enum opcode opcode, uint64_t address,
				  uint32_t length)
{
	struct packet request = make_packet(opcode, 0);

	request.tos = 0;
	request.dqp = lane->report.qpn;
	request.psn = lane->next_psn++ & PSN_MASK;
	request.va = address;
	request.rkey = lane->report.rkey;
	request.dma_len = length;
	return request;
}

struct packet next_write(struct lane *lane, uint64_t address, uint32_t length)
{
	struct packet write = next_request(lane, WRITE_ONLY, address, length);
	static size_t used;

	/* The scripted peer has random bytes, and no two Writes get the same ones. */
	write.body = live.peer->source + used;
	used += length;
	ASSERT_LE(used, setup.size);
	write.pad = -length % 4;
	write.body_length = length + write.pad;
	return write;
}

struct packet next_read(struct lane *lane, uint64_t address, uint32_t length)
{
	struct packet read = next_request(lane, READ_REQUEST, address, length);

	read.cack = lane->last_response;
	return read;
}

void send_request(const struct packet *request)
{
	uint8_t frame[MAX_FRAME];
	size_t size = packet_build(request, frame);

	memset(frame + size - ICRC_SIZE, 0, ICRC_SIZE);
	peer_send_frame(frame, size);
}

void send_good_write(const struct packet *write)
{
	memcpy(model + write->va, write->body, write->dma_len);
	send_request(write);
}

void write_random(struct lane *lane, uint64_t address, uint32_t length)
{
	struct packet write = next_write(lane, address, length);

	send_good_write(&write);
}

static struct packet next_response(struct lane *lane)
{
	struct packet packet;

	do
		packet = peer_receive();
	while (packet.opcode != RESPONSE_ONLY || packet.rtx);
	ASSERT_EQ(packet.dqp, lane->report.peer_qpn);
	lane->last_response = packet.psn;
	return packet;
}

void read_back(struct lane *lane, uint64_t address, uint32_t length, unsigned int count)
{
	bool answered[READ_DEPTH] = {};

	ASSERT_LE(count, READ_DEPTH);
	for (unsigned int tag = 0; tag < count; tag++) {
		struct packet read = next_read(lane, address + tag * length, length);

		read.msn = tag;
		send_request(&read);
	}
	for (unsigned int i = 0; i < count; i++) {
		struct packet response = next_response(lane);
		uint64_t tag = response.rqmsn;

		ASSERT_LT(tag, count);
		ASSERT(!answered[tag]);
		answered[tag] = true;
		ASSERT_EQ(response.va | response.rkey, 0);
		ASSERT_EQ(response.dma_len, length);
		ASSERT_EQ(response.body_length - response.pad, length);
		ASSERT_BYTES(response.body, model + address + tag * length, length);
	}
}
