// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "wire.h"

#include <fcntl.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include <linux/if_tun.h>

enum {
	SENDER_TAP = 3,
	RECEIVER_TAP = 4
};

/* The little of MRC's wire format that these tests read. Offsets are from the BTH. */
enum {
	OP_WRITE_FIRST = 0xc6,
	OP_WRITE_ONLY_IMM = 0xcb,
	OP_SACK = 0xdc,
	BTH_DEST_QP = 5,
	BTH_FLAGS = 8,
	BTH_FLAG_STAMP = 0x10,
	BTH_PSN = 9,
	SACK_MPR = 12 + 17,
	WRITE_OVERHEAD = 12 + 4 + 16 + 4, /* BTH, METH, RETH, iCRC */
	STAMP_SIZE = 4,
};

struct frame {
	struct ether_header ether;
	struct iphdr ip;
	struct udphdr udp;
	uint8_t bth[ETH_MAX_MTU];
} __attribute__((packed));

static const struct host tap1 = { .name = "h1", .device = "tap1", .ipv4 = "10.2.0.1" };
static const struct host tap2 = { .name = "h2", .device = "tap2", .ipv4 = "10.2.0.2" };

struct wire_log wire_log;
bool (*wire_drops)(const struct packet *packet);

bool drop_everything(const struct packet *packet)
{
	return packet->is_write || packet->is_reply;
}

bool drop_replies(const struct packet *packet)
{
	return packet->is_reply;
}

bool drop_first_packet(const struct packet *packet)
{
	return packet->is_write && packet->index == 0;
}

static uint32_t read24(const uint8_t *at)
{
	return at[0] << 16 | at[1] << 8 | at[2];
}

static void log_write(const struct frame *frame, uint32_t index)
{
	unsigned int payload = ntohs(frame->udp.len) - sizeof(frame->udp) - WRITE_OVERHEAD -
			       (frame->bth[BTH_FLAGS] & BTH_FLAG_STAMP ? STAMP_SIZE : 0);

	wire_log.first_packets += index == 0;
	wire_log.reach = MAX(wire_log.reach, index + 1);
	wire_log.largest_payload = MAX(wire_log.largest_payload, payload);
	wire_log.ttl = frame->ip.ttl;
}

/* Returns whether to pass the frame on. What is left of an earlier test's traffic is ignored. */
static bool inspect(const struct frame *frame, bool from_sender)
{
	const struct endpoint *to = from_sender ? &receiver : &sender;
	struct packet packet = { .is_reply = !from_sender };
	uint8_t opcode = frame->bth[0];

	if (frame->ether.ether_type != htons(ETHERTYPE_IP) || frame->ip.protocol != IPPROTO_UDP ||
	    read24(frame->bth + BTH_DEST_QP) != to->mrc.qpn)
		return false;
	if (from_sender && opcode >= OP_WRITE_FIRST && opcode <= OP_WRITE_ONLY_IMM) {
		packet.is_write = true;
		packet.index = (read24(frame->bth + BTH_PSN) - sender.mrc.verbs_attr.sq_psn) &
			       PSN_MASK;
		log_write(frame, packet.index);
	}
	if (!from_sender && opcode == OP_SACK) {
		wire_log.sacks++;
		wire_log.sack_mpr = frame->bth[SACK_MPR];
	}
	return !wire_drops || !wire_drops(&packet);
}

static void carry(int from, int to)
{
	static struct frame frame;
	ssize_t size;

	while ((size = read(from, &frame, sizeof(frame))) > 0)
		if (inspect(&frame, from == SENDER_TAP))
			ASSERT_EQ(write(to, &frame, size), size);
	ASSERT_EQ(errno, EAGAIN);
}

static void carry_packets(void)
{
	struct pollfd taps[] = { { SENDER_TAP, POLLIN, 0 }, { RECEIVER_TAP, POLLIN, 0 } };

	poll(taps, ARRAY_SIZE(taps), 1);
	carry(SENDER_TAP, RECEIVER_TAP);
	carry(RECEIVER_TAP, SENDER_TAP);
}

void wire_attach(void)
{
	for (int tap = SENDER_TAP; tap <= RECEIVER_TAP; tap++) {
		struct ifreq request = { .ifr_name = "tap0", .ifr_flags = IFF_TAP | IFF_NO_PI };

		ASSERT_EQ(ioctl(tap, TUNSETIFF, &request), 0);
		ASSERT_EQ(fcntl(tap, F_SETFL, O_NONBLOCK), 0);
	}
}

static bool is_active(struct endpoint *endpoint)
{
	struct ibv_port_attr port;

	ASSERT_EQ(ibv_query_port(endpoint->context, 1, &port), 0);
	return port.state == IBV_PORT_ACTIVE;
}

void open_wire(void)
{
	open_mrc_pair_on(&tap1, &tap2);
	while_waiting = carry_packets;
	carry_packets();
	WAIT_UNTIL(is_active(&sender) && is_active(&receiver));
	/* Much shorter, and the timer would back off while a test is still posting. */
	sender.mrc.attr.timeout = 16;
	sender.mrc.attr.retry.linear_cnt = 7;
	sender.mrc.attr.retry.exp_cnt = 25;
	sender.mrc.mask[IBV_QPS_RTS] = MRC_QP_TIMEOUT | MRC_QP_RETRY_CNT;
}

void await_resends(void)
{
	unsigned int enough = wire_log.first_packets + 2;

	WAIT_UNTIL(wire_log.first_packets >= enough);
}
