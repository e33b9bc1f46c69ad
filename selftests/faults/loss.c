// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Data stays exact, and completions come once and in order, on a bad link. */
#include <string.h>

#include "counters.h"
#include "traffic.h"

#define MESSAGES 256
#define SLOT 10000UL

enum fault {
	LOSS = 1,
	DUPLICATION = 2,
	CORRUPTION = 4,
	REORDERING = 8,
	EVERY_FAULT = 15
};

static void impair_link(const char *options)
{
	lab_impair_link(options);
	counters_start();
}

/* Every eighth message is empty or tiny, and every third has an immediate. */
static uint32_t length_of(uint64_t id)
{
	return id % 8 ? id * 2654435761 % SLOT : id / 8;
}

static bool has_immediate(uint64_t id)
{
	return id % 3 == 0;
}

struct flow {
	struct endpoint *from;
	uint64_t posted, completed, next_receive;
	size_t verified; /* bytes of the target */
};

/* Returns whether the flow is finished. */
static bool drive(struct flow *flow)
{
	struct endpoint *from = flow->from, *to = from->peer;
	struct ibv_wc wc;

	while (flow->posted < MESSAGES && flow->posted - flow->completed < from->cap.max_send_wr) {
		uint64_t id = flow->posted++;

		if (has_immediate(id))
			post_write_imm(from, id, id * SLOT, length_of(id));
		else
			post_write(from, id, id * SLOT, length_of(id));
	}
	while (ibv_poll_cq(to->recv_cq, 1, &wc)) {
		size_t end = (flow->next_receive + 1) * SLOT;

		/* The completion vouches for all earlier Writes too. */
		check_receive(to, wc, flow->next_receive, length_of(flow->next_receive));
		ASSERT_BYTES(to->target + flow->verified, to->model + flow->verified,
			     end - flow->verified);
		flow->verified = end;
		flow->next_receive += 3;
	}
	while (ibv_poll_cq(from->send_cq, 1, &wc)) {
		size_t offset = flow->completed * SLOT;

		check_send(from, wc, flow->completed++, IBV_WC_SUCCESS);
		ASSERT_BYTES(to->target + offset, to->model + offset, SLOT);
		/* The buffer is ours again: no late copy may carry this to the peer. */
		memset(from->source + offset, 0, SLOT);
	}
	return flow->completed == MESSAGES && flow->next_receive >= MESSAGES;
}

static void assert_faults_happened(enum fault faults, const struct host *from,
				   const struct host *to)
{
	if (faults & LOSS) {
		run(from, "tc -s qdisc show dev eth0 root | grep -q 'dropped [1-9]'");
		ASSERT_GT(counted(from, "tx_resends"), 0);
	}
	/* Amid other faults, needless resends could explain the duplicates. */
	if (faults & DUPLICATION)
		ASSERT_GT(counted(to, "rx_duplicates"),
			  faults == DUPLICATION ? counted(from, "tx_resends") : 0);
	if (faults & CORRUPTION)
		ASSERT_GT(counted(to, "rx_drop_bad_icrc"), 0);
	if (faults & REORDERING)
		ASSERT_GT(counted(to, "rx_held"), 0);
}

#define ALL_OPTIONS "loss 5% duplicate 5% corrupt 5% reorder 5%"

static const struct link {
	const char *name;
	enum fault faults;
	const char *options;
	enum addressing addressing;
} links[] = {
	{ "5% loss", LOSS, "loss 5%", OVER_IPV4 },
	{ "5% duplication", DUPLICATION, "duplicate 5%", OVER_IPV4 },
	{ "5% corruption", CORRUPTION, "corrupt 5%", OVER_IPV4 },
	{ "5% reordering", REORDERING, "reorder 5% delay 5ms", OVER_IPV4 },
	{ "all four, IPv4", EVERY_FAULT, ALL_OPTIONS, OVER_IPV4 },
	{ "all four, IPv6", EVERY_FAULT, ALL_OPTIONS, OVER_IPV6 },
};

static void both_ways_across_a_psn_wrap(const struct link *link)
{
	const uint32_t packets_before_wrap = 600;
	struct flow out = { .from = &sender }, back = { .from = &receiver };

	impair_link(link->options);
	setup.addressing = link->addressing;
	setup.mtu = IBV_MTU_1024;
	setup.psn = PSN_MASK + 1 - packets_before_wrap;
	setup.size = MESSAGES * SLOT;
	setup.cap.max_recv_wr = MESSAGES;
	connect_pair();
	/* One more than is needed, for a repeated delivery to use. */
	for (uint64_t id = 0; id < MESSAGES + 3; id += 3) {
		post_receives(&sender, id, 1);
		post_receives(&receiver, id, 1);
	}

	WAIT_UNTIL(drive(&out) + drive(&back) == 2);
	for (int i = 0; i < 2; i++) {
		struct endpoint *end = i ? &receiver : &sender;

		assert_target(end);
		assert_no_completion(end);
		ASSERT_GT(counted(end->host, "rx_data_packets"), 2 * packets_before_wrap);
		assert_faults_happened(link->faults, end->host, end->peer->host);
	}
}

KTAP_TABLE(both_ways_across_a_psn_wrap, links)

#define ROUNDS 100
#define ROUND_DATA 8000

/* Returns whether the last round has landed. */
static bool check_visible_order(uint8_t *last_flag)
{
	uint8_t flag = __atomic_load_n(receiver.target, __ATOMIC_ACQUIRE);

	if (flag == UNTOUCHED)
		return false;
	ASSERT_GE(flag, *last_flag);
	for (; *last_flag < flag; ++*last_flag) {
		size_t offset = (*last_flag + 1) * ROUND_DATA;

		ASSERT_BYTES(receiver.target + offset, receiver.model + offset, ROUND_DATA);
	}
	return flag == ROUNDS;
}

/* Each round writes data and then its number, always to the same byte. */
KTAP_TEST(flag_follows_data_despite_reordering)
{
	uint8_t last_flag = 0;

	impair_link("delay 10ms jitter 10ms loss 2%");
	setup.mtu = IBV_MTU_1024;
	setup.size = (ROUNDS + 1) * ROUND_DATA;
	setup.cap.max_send_wr = 2 * ROUNDS;
	connect_pair();
	for (uint8_t round = 1; round <= ROUNDS; round++) {
		struct request flag;

		post_write(&sender, round, round * ROUND_DATA, ROUND_DATA);
		sender.source[round] = round;
		make_write(&flag, &sender, round, 0, 1);
		flag.sge.addr += round;
		post(&sender, &flag);
		check_visible_order(&last_flag);
	}
	WAIT_UNTIL(check_visible_order(&last_flag));
	assert_target(&receiver);
	ASSERT_GT(counted(&h2, "rx_held"), ROUNDS);
}

static const struct tail_loss {
	const char *name;
	const struct host *at;
	uint8_t opcode;
	uint32_t length;
} tail_losses[] = {
	{ "last packet", &h2, 0xc8, 3 * PAGE },
	{ "only packet", &h2, 0xca, 8 },
	{ "ACK", &h1, 0xd1, 8 },
};

static void tail_loss_needs_no_timeout(const struct tail_loss *loss)
{
	/* Over a minute. */
	setup.timeout = 24;
	lab_undo_with("ip netns exec h1 nft flush ruleset && ip netns exec h2 nft flush ruleset");
	connect_pair();
	run(loss->at,
	    "nft 'table netdev lossy { chain in { type filter hook ingress device eth0 priority -500;"
	    " udp dport 4971 @th,64,8 %u numgen inc mod 1000000 0 counter drop; }; }'",
	    loss->opcode);
	counters_start();

	post_write(&sender, 1, 0, loss->length);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	assert_target(&receiver);
	run(loss->at, "nft list ruleset | grep -q 'counter packets 1 '");
	ASSERT_GT(counted(&h1, "tx_resends"), 0);
	ASSERT_EQ(counted(&h1, "timeouts"), 0);
}

KTAP_TABLE(tail_loss_needs_no_timeout, tail_losses)

KTAP_TEST(many_senders_under_heavy_loss)
{
	static struct endpoint senders[16], receivers[ARRAY_SIZE(senders)];

	impair_link("loss 20%");
	setup.mtu = IBV_MTU_512;
	for (size_t i = 0; i < ARRAY_SIZE(senders); i++) {
		endpoint_open(&senders[i], &h1);
		endpoint_open(&receivers[i], &h2);
		connect_endpoints(&senders[i], &receivers[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(senders); i++)
		post_write(&senders[i], i, 0, setup.size);
	for (size_t i = 0; i < ARRAY_SIZE(senders); i++) {
		expect_send(&senders[i], i, IBV_WC_SUCCESS);
		assert_target(&receivers[i]);
	}
	assert_faults_happened(LOSS, &h1, &h2);
}
