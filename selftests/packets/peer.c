// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "peer.h"

#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "mrc_endpoint.h"

/* What a SACK counts for a packet, beyond its UDP length. */
#define NOMINAL_OVERHEAD 40

const struct family families[] = { { "IPv4", OVER_IPV4 }, { "IPv6", OVER_IPV6 } };

struct endpoint live;

static struct sockaddr_ll link_address = { .sll_family = AF_PACKET, .sll_halen = ETH_ALEN };
static uint64_t accepted_bytes;
static int packet_socket;

/* A veth delivers on the CPU that sent, so staying on one keeps packets in order. */
static void stay_on_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	ASSERT_EQ(sched_setaffinity(0, sizeof(cpus), &cpus), 0);
}

static void open_socket(void)
{
	const int buffer_size = 16 * MIB;

	lab_enter(&h1);
	link_address.sll_ifindex = if_nametoindex("eth0");
	link_address.sll_protocol = htons(setup.addressing == OVER_IPV4 ? ETH_P_IP : ETH_P_IPV6);
	memcpy(link_address.sll_addr, h2.mac, ETH_ALEN);
	packet_socket = socket(AF_PACKET, SOCK_DGRAM, 0);
	ASSERT_GE(packet_socket, 0);
	ASSERT_EQ(setsockopt(packet_socket, SOL_SOCKET, SO_RCVBUFFORCE, &buffer_size,
			     sizeof(buffer_size)),
		  0);
	/* Only a tap on all protocols sees packets before h1's own device takes them. */
	ASSERT_EQ(bind(packet_socket,
		       (struct sockaddr *)&(struct sockaddr_ll){
			       .sll_family = AF_PACKET,
			       .sll_protocol = htons(ETH_P_ALL),
			       .sll_ifindex = link_address.sll_ifindex,
		       },
		       sizeof(link_address)),
		  0);
}

static void start_script(void)
{
	static struct ibv_mr stand_in_mr = { .rkey = 0x5ec2e701 };
	static struct endpoint stand_in = { .target_mr = &stand_in_mr };

	stand_in.source = stand_in.target = map_memory(setup.size);
	fill_random(stand_in.source, setup.size);
	live.peer = &stand_in;

	counters_start();
	stay_on_this_cpu();
	open_socket();
}

void peer_connect(enum addressing addressing)
{
	setup.addressing = addressing;
	setup.mtu = IBV_MTU_256;
	setup.psn = FIRST_PSN;
	/* Longer than any test waits, so that no resend is the timer's. */
	setup.timeout = 24;
	endpoint_open(&live, &h2);
	advance(&live, connection_attr(&live, &h1, PEER_QPN), IBV_QPS_RTS);
	start_script();
}

void peer_connect_mrc(void)
{
	struct endpoint script = {
		.host = &h1,
		.mrc = { .qpn = PEER_QPN, .verbs_attr.sq_psn = FIRST_PSN },
	};

	setup.mtu = IBV_MTU_256;
	setup.psn = FIRST_PSN;
	lab_prepare();
	open_mrc_endpoint(&live, &h2);
	create_qp(&live);
	connect_to(&live, &script);
	start_script();
}

uint32_t psn_of(int number)
{
	return (setup.psn + number) & PSN_MASK;
}

struct packet make_packet(enum opcode opcode, int number)
{
	bool ipv6 = setup.addressing != OVER_IPV4;
	static uint16_t serial;

	serial++;
	return (struct packet){
		.ipv6 = ipv6,
		.tos = TOS_DATA,
		.label = ipv6 ? 0xa7000 + serial : 0,
		.ttl = 64,
		.from = 1,
		.to = 2,
		.sport = 0xc000 + serial,
		.opcode = opcode,
		.pkey = 0xffff,
		.dqp = qp_ops(&live)->qpn(&live),
		.psn = psn_of(number),
	};
}

struct packet make_data(int number, size_t offset, uint32_t length)
{
	struct packet data = make_packet(WRITE_ONLY, number);

	data.va = (uintptr_t)live.target + offset;
	data.rkey = live.target_mr->rkey;
	data.dma_len = length;
	data.body = live.peer->source + offset;
	data.pad = -length % 4;
	data.body_length = length + data.pad;
	return data;
}

struct packet make_send_data(enum opcode opcode, int number, uint32_t offset, uint32_t total)
{
	struct packet data = make_data(number, offset,
				       total - offset < PMTU ? total - offset : PMTU);

	data.opcode = opcode;
	data.va = offset;
	data.rkey = 0;
	data.dma_len = total;
	return data;
}

static void send_to(const struct sockaddr_ll *to, const uint8_t *frame, size_t size)
{
	ASSERT_EQ(sendto(packet_socket, frame, size, 0, (const struct sockaddr *)to, sizeof(*to)),
		  size);
}

void peer_send_frame(const uint8_t *frame, size_t size)
{
	send_to(&link_address, frame, size);
}

/* Returns the size of the packet, without any outer header. */
static size_t build_and_send(const struct packet *packet)
{
	struct sockaddr_ll to = link_address;
	uint8_t frame[MAX_FRAME];
	size_t size = packet_build(packet, frame);

	if (packet->outer_tos)
		to.sll_protocol = htons(ETH_P_IPV6);
	send_to(&to, frame, packet->outer_tos ? packet_wrap(packet, frame, size) : size);
	return size;
}

void peer_send(const struct packet *packet)
{
	build_and_send(packet);
}

void peer_send_new(const struct packet *data)
{
	accepted_bytes += build_and_send(data) - (data->ipv6 ? 40 : 20) + NOMINAL_OVERHEAD;
}

void mark_placed(const struct packet *data)
{
	memcpy(live.model + (data->va - (uintptr_t)live.target), data->body,
	       data->body_length - data->pad);
}

struct packet peer_receive(void)
{
	/* The result's body points into this. */
	uint8_t *frame = malloc(MAX_FRAME);
	struct sockaddr_ll from = {};
	struct packet packet;
	ssize_t size;

	ASSERT(frame);
	do {
		socklen_t from_size = sizeof(from);

		if (!is_readable(packet_socket, PATIENCE_MS))
			FAIL("no packet came");
		size = recvfrom(packet_socket, frame, MAX_FRAME, 0, (struct sockaddr *)&from,
				&from_size);
		ASSERT_GT(size, 0);
	} while (from.sll_pkttype != PACKET_HOST ||
		 from.sll_protocol != link_address.sll_protocol ||
		 !packet_parse(&packet, frame, size));

	ASSERT_EQ(packet.from, 2);
	ASSERT_EQ(packet.to, 1);
	ASSERT_EQ(packet.ttl, 64);
	return packet;
}

static struct packet reply_to(const struct packet *trigger, enum opcode opcode)
{
	return (struct packet){
		.opcode = opcode,
		.pkey = 0xffff,
		.dqp = PEER_QPN,
		.rtx = trigger->rtx,
		.entropy = trigger->label << 16 | trigger->sport,
		.spdcid = PEER_QPN,
		.dpdcid = qp_ops(&live)->qpn(&live),
	};
}

struct packet sack_for(const struct packet *trigger, int cack)
{
	struct packet sack = reply_to(trigger, SACK);

	sack.psn = sack.cack = psn_of(cack);
	sack.pr = trigger->opcode == PROBE;
	sack.ack_offset = sack.pr ? trigger->probe_id : trigger->psn - sack.cack;
	sack.bitmap = 1;
	sack.rcvd = (accepted_bytes + 255) / 256;
	return sack;
}

struct packet nack_for(const struct packet *trigger, enum nack_reason reason)
{
	struct packet nack = reply_to(trigger, NACK);

	nack.psn = nack.nack_psn = trigger->psn;
	nack.reason = reason;
	nack.cc_type = 2;
	return nack;
}

struct packet expect_reply(struct packet want)
{
	struct packet got = peer_receive();

	/* The PSN of a probe's reply means nothing. */
	if (want.pr)
		want.psn = got.psn;
	assert_headers(&got, &want);
	ASSERT_EQ(got.tos, TOS_CONTROL);
	return got;
}

void expect_ack(enum syndrome syndrome, int number, uint32_t messages)
{
	expect_reply((struct packet){
		.opcode = ACK,
		.pkey = 0xffff,
		.dqp = PEER_QPN,
		.psn = psn_of(number),
		.syndrome = syndrome,
		.msn = messages,
	});
}

void expect_silence(int cack)
{
	struct packet probe = make_packet(PROBE, 0);

	probe.probe_id = 0xbeef;
	peer_send(&probe);
	expect_reply(sack_for(&probe, cack));
}
