// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Who sends bursts, and that data stays exact whatever the NICs and the network do to them. */
#include "counters.h"
#include "mrc_endpoint.h"
#include "rd_atomic.h"

#define MESSAGES 12
#define SLOT (40 * KIB)
#define ENOUGH_BURSTS 30
/* An RC QP asks its peer after 256 packets. */
#define LONG_AFTER_ASKING 2000

#define SEGMENT "tso off tx-udp-segmentation off"
#define ON(host, command) " && fabric exec " host " " command
#define ON_BOTH(command) ON("h1", command) ON("h2", command)
#define THROUGH_A_SWITCH "fabric up leaves 1 spines 0"
/* GRO takes a veth's packets only if its peer has no segmentation offload. */
#define SWITCH_AND_GRO \
	THROUGH_A_SWITCH ON("leaf1", "ethtool -K h1 " SEGMENT) \
		ON("leaf1", "ethtool -K h2 " SEGMENT) ON_BOTH("ethtool -K eth0 gro on")
/* The switch stands in for a NIC that gives all the packets of a burst one ID. */
#define CONSTANT_ID \
	ON("leaf1", "nft 'add table t; add chain t c { type filter hook forward priority 0; };" \
		    " add rule t c udp checksum != 0 ip id set 7'")

/* Writes, Sends and Reads. Some end on a full packet, and some have an immediate. */
static void exchange_once(void)
{
	struct request requests[MESSAGES];

	fill_source(&sender, sender.size);
	fill_source(&receiver, receiver.size);
	for (uint64_t id = 0; id < MESSAGES; id++) {
		static typeof(make_write) *const makers[] = { make_write, make_send, make_read };

		makers[id % 3](&requests[id], &sender, id, id * SLOT, SLOT - id / 6 * id * 997);
		if (id % 3 == 1)
			post_buffer(&receiver, id, id * SLOT, SLOT);
		if (id % 6 == 1)
			add_immediate(&requests[id]);
	}
	chain_requests(requests, MESSAGES);
	post(&sender, requests);
	for (uint64_t id = 0; id < MESSAGES; id++) {
		check_outcome(&sender, next_completion(sender.send_cq), id, IBV_WC_SUCCESS);
		if (id % 3 == 1)
			expect_message(&receiver, id, requests[id].sge.length,
				       id % 6 == 1 ? IBV_WC_WITH_IMM : 0);
	}
	assert_target(&sender);
	assert_target(&receiver);
}

static void connect_rc(const char *fabric)
{
	lab_undo_with(RESTORE_FABRIC);
	run(NULL, "%s", fabric);
	allow_rd_atomic();
	setup.mtu = IBV_MTU_1024;
	setup.psn = PSN_MASK - 1000;
	setup.size = MESSAGES * SLOT;
	setup.cap.max_send_wr = setup.cap.max_recv_wr = MESSAGES;
	connect_pair();
	counters_start();
}

static bool exchange_in_bursts(void)
{
	exchange_once();
	return counted(&h1, "tx_bursts") >= ENOUGH_BURSTS &&
	       counted(&h2, "tx_bursts") >= ENOUGH_BURSTS;
}

static const struct offload {
	const char *name;
	const char *fabric;
	enum addressing addressing;
	bool arrives_whole;
} offloads[] = {
	{ "passed whole, IPv4", "true", OVER_IPV4, true },
	{ "passed whole, IPv6", "true", OVER_IPV6, true },
	{ "cut by the stack, IPv4", "true" ON_BOTH("ethtool -K eth0 " SEGMENT), OVER_IPV4, false },
	{ "with no gather or checksum offload, IPv6",
	  "true" ON_BOTH("ethtool -K eth0 sg off tx off rx off"), OVER_IPV6, false },
	{ "joined by GRO, IPv4", SWITCH_AND_GRO, OVER_IPV4, true },
	{ "joined by GRO, IPv6", SWITCH_AND_GRO, OVER_IPV6, true },
	{ "with a constant ID", THROUGH_A_SWITCH CONSTANT_ID, OVER_IPV4, false },
	{ "with a constant ID, joined by GRO", SWITCH_AND_GRO CONSTANT_ID, OVER_IPV4, true },
};

static void data_is_exact_in_bursts(const struct offload *offload)
{
	/* Older kernels' GRO is not used. */
	bool whole = offload->arrives_whole &&
		     !(strstr(offload->name, "GRO") && linux_is_before(6, 10));

	setup.addressing = offload->addressing;
	connect_rc(offload->fabric);
	WAIT_UNTIL(exchange_in_bursts() && (!whole || counted(&h2, "rx_bursts")));
	ASSERT_EQ(counted(&h2, "rx_bursts") > 0, whole);
	ASSERT_EQ(counted_all(&h1, "rx_drop_") + counted_all(&h2, "rx_drop_"), 0);
}
KTAP_TABLE(data_is_exact_in_bursts, offloads)

static const struct damage {
	const char *name;
	const char *link;
	const char *counter;
} damages[] = {
	{ "lost", "loss 2%", "rx_held" },
	{ "corrupted", "corrupt 2%", "rx_held" },
	{ "marked", "rate 10mbit ecn 2kb 64kb", "rx_ecn_marked" },
	{ "trimmed", "rate 10mbit limit 24kb trim", "rx_trimmed" },
};

/* The fault strikes single packets between a sender of bursts and a receiver with GRO. */
static void data_is_exact_when_bursts_are_partly(const struct damage *damage)
{
	connect_rc(SWITCH_AND_GRO);
	WAIT_UNTIL(exchange_in_bursts());
	run(NULL, "fabric link leaf1 h2 oneway %s", damage->link);
	counters_start();
	WAIT_UNTIL((exchange_once(), counted(&h2, damage->counter) && counted(&h1, "tx_bursts")));
}
KTAP_TABLE(data_is_exact_when_bursts_are_partly, damages)

/* No UDP checksum guards a burst that a veth passes whole, so the iCRCs must. */
KTAP_TEST(one_damaged_packet_of_a_whole_burst_is_dropped_alone)
{
	connect_rc("true");
	WAIT_UNTIL(exchange_in_bursts());
	/* These bytes lie in the payload of the first packet. */
	run(&h2, "nft 'add table t; add chain t c { type filter hook prerouting priority 0; };"
		 " add rule t c udp length > 3000 numgen inc mod 4 0 @th,800,32 set 0'");
	counters_start();
	WAIT_UNTIL((exchange_once(), counted(&h2, "rx_drop_bad_icrc") >= 3));
	ASSERT_LE(counted(&h2, "rx_drop_bad_icrc"), counted(&h2, "rx_bursts") / 4 + 1);
}

KTAP_TEST(no_bursts_when_they_are_off)
{
	connect_rc("mrcctl dev set mrc1 bursts off");
	WAIT_UNTIL((exchange_once(), counted(&h2, "tx_bursts") &&
					     counted(&h1, "tx_data_packets") > LONG_AFTER_ASKING));
	ASSERT_EQ(counted(&h1, "tx_bursts"), 0);
}

KTAP_TEST(no_bursts_to_a_peer_that_has_not_answered)
{
	connect_rc("true");
	lab_drop(&h2, "@th,64,8 0xde");
	WAIT_UNTIL((exchange_once(), counted(&h1, "tx_data_packets") > LONG_AFTER_ASKING));
	ASSERT_EQ(counted(&h1, "tx_bursts"), 0);
	lab_stop_dropping(&h2);
	WAIT_UNTIL(exchange_in_bursts());
}

static void write_whole_buffer(void)
{
	fill_source(&sender, BUFFER_SIZE);
	post_write(&sender, 0, 0, BUFFER_SIZE);
	expect_successes(&sender, 1);
	expect_placed(0, BUFFER_SIZE);
}

KTAP_TEST(mrc_qp_sends_bursts_only_when_told_to)
{
	lab_undo_with(RESTORE_FABRIC);
	setup.mtu = IBV_MTU_1024;
	open_mrc_pair();
	connect_mrc_pair();
	counters_start();
	WAIT_UNTIL((write_whole_buffer(), counted(&h1, "tx_data_packets") > LONG_AFTER_ASKING));
	ASSERT_EQ(counted(&h1, "tx_bursts"), 0);

	run(NULL, "mrcctl dev set mrc1 bursts always");
	WAIT_UNTIL((write_whole_buffer(), counted(&h2, "rx_bursts") >= ENOUGH_BURSTS));
	ASSERT_EQ(counted_all(&h2, "rx_drop_"), 0);
}
