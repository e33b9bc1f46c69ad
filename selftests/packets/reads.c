// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The packets of Reads and atomics, and peers that misuse them. */
#include <string.h>

#include "cgroup.h"
#include "peer.h"
#include "rd_atomic.h"

#define TOTAL (2 * PMTU + 3)
#define MOST_READS 128

static void connect_for_reads(void)
{
	allow_rd_atomic();
	peer_connect(OVER_IPV4);
}

/* The @number-th request, for the start of the live QP's source. It has had no response. */
static struct packet make_read_request(int number, uint32_t length)
{
	struct packet read = make_packet(READ_REQUEST, number);

	read.msn = number + 1;
	read.va = (uintptr_t)live.source;
	read.rkey = live.source_mr->rkey;
	read.dma_len = length;
	read.cack = psn_of(-1);
	return read;
}

/* Passes over replies, probes and resends. */
static struct packet next_data(void)
{
	struct packet packet;

	do
		packet = peer_receive();
	while (packet.opcode == ACK || packet.opcode >= SACK || packet.rtx);
	return packet;
}

/* Whether a packet asks for an ACK is up to its sender. */
static struct packet expect_data(struct packet want)
{
	struct packet got = next_data();

	want.pkey = 0xffff;
	want.dqp = PEER_QPN;
	want.ar = got.ar;
	assert_headers(&got, &want);
	return got;
}

KTAP_TEST(read_is_answered_on_the_response_stream)
{
	struct packet read;

	connect_for_reads();
	read = make_read_request(0, TOTAL);
	peer_send(&read);
	for (int i = 0; i < 3; i++) {
		struct packet got = expect_data((struct packet){
			.opcode = RESPONSE_FIRST + i,
			.response_stream = 1,
			.psn = psn_of(i),
			.rqmsn = 1,
			.msn = 1,
			.va = (uint64_t)i * PMTU,
			.dma_len = TOTAL,
			.pad = i == 2,
			.body_length = i == 2 ? 4 : PMTU,
		});

		ASSERT_BYTES(got.body, live.source + got.va, got.body_length - got.pad);
	}
}

KTAP_TEST(duplicate_atomic_is_not_repeated)
{
	struct packet add;
	uint64_t found;

	connect_for_reads();
	found = target_word(&live, 0);
	add = make_read_request(0, 0);
	add.opcode = FETCH_ADD;
	add.va = (uintptr_t)live.target;
	add.rkey = live.target_mr->rkey;
	add.swap_add = 0x100000002;
	peer_send(&add);
	peer_send(&add);
	ASSERT_COUNTED(&h2, "rx_duplicates", 1);
	expect_data((struct packet){
		.opcode = ATOMIC_RESPONSE,
		.response_stream = 1,
		.psn = psn_of(0),
		.rqmsn = 1,
		.msn = 1,
		.va = found,
		.dma_len = 8,
	});
	ASSERT_EQ(target_word(&live, 0), found + add.swap_add);
}

/* Posts a Read of 100 bytes, and returns the right response. */
static struct packet start_read(void)
{
	struct request request;
	struct packet response;

	connect_for_reads();
	make_read_back(&request, &live, 1, 0, 100);
	post_doomed(&live, &request);
	expect_data((struct packet){
		.opcode = READ_REQUEST,
		.psn = psn_of(0),
		.msn = 1,
		.va = request.wr.wr.rdma.remote_addr,
		.rkey = request.wr.wr.rdma.rkey,
		.dma_len = 100,
		.cack = psn_of(-1),
	});
	response = make_send_data(RESPONSE_ONLY, 0, 0, 100);
	response.response_stream = 1;
	response.rqmsn = response.msn = 1;
	return response;
}

KTAP_TEST(response_completes_a_read_without_an_ack)
{
	struct packet response = start_read();

	peer_send(&response);
	expect_read(&live, 1, 100);
	memcpy(live.model, response.body, 100);
	assert_target(&live);
}

static const struct bad_response {
	const char *name;
	struct packet flips;
} bad_responses[] = {
	{ "for another request", { .rqmsn = 3 } },
	{ "longer than the Read", { .dma_len = 100 ^ 200, .body_length = 100 ^ 200 } },
	{ "longer than it says", { .body_length = 100 ^ 200 } },
	{ "at an offset", { .va = 4 } },
	{ "an atomic's",
	  { .opcode = RESPONSE_ONLY ^ ATOMIC_RESPONSE, .dma_len = 100 ^ 8, .body_length = 100 } },
};

static void bad_response_fails_the_read(const struct bad_response *bad)
{
	struct packet response = start_read();

	packet_flip(&response, &bad->flips);
	peer_send(&response);
	expect_send(&live, 1, IBV_WC_BAD_RESP_ERR);
	assert_target(&live);
}

KTAP_TABLE(bad_response_fails_the_read, bad_responses)

/* It asks for half a gibibyte and acknowledges none of it. */
KTAP_TEST(flood_of_reads_holds_bounded_memory_and_delays_no_other_qp)
{
	struct endpoint flooded;
	struct packet packet;
	int64_t idle;

	setup.size = 4 * MIB;
	connect_for_reads();
	setup.rd_atomic = MOST_READS;
	flooded = live;
	cgroup_join();
	replace_qp(&flooded);
	advance(&flooded, connection_attr(&flooded, &h1, PEER_QPN + 1), IBV_QPS_RTR);
	cgroup_leave();
	idle = cgroup_memory();

	for (int number = 0; number < 2 * MOST_READS; number++) {
		packet = make_read_request(number, setup.size);
		packet.dqp = flooded.qp->qp_num;
		peer_send(&packet);
	}
	ASSERT_COUNTED(&h2, "rx_invalid_requests", 1);
	ASSERT_COUNTED(&h2, "rx_reads", MOST_READS);

	packet = make_read_request(0, 100);
	peer_send(&packet);
	do
		packet = next_data();
	while (packet.dqp != PEER_QPN);
	ASSERT_BYTES(packet.body, live.source, 100);
	ASSERT_LE(counted(&h2, "tx_data_packets") - counted(&h2, "tx_resends"), WINDOW);
	ASSERT_LT(cgroup_memory() - idle, MIB);
}
