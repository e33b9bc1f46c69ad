// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The host's firewall and routing rules see whose a QP's packets are, and of what class. */
#include "traffic.h"

#define FLUSH_RULES "for h in h1 h2; do fabric exec $h nft flush ruleset; done"

static const struct family {
	const char *name;
	enum addressing addressing;
} families[] = { { "IPv4", OVER_IPV4 }, { "IPv6", OVER_IPV6 } };

static void drop_output(const struct host *host, const char *match)
{
	run(host,
	    "nft 'add table inet t; add chain inet t out { type filter hook output priority 0; };"
	    " add rule inet t out udp dport 4971 %s drop'",
	    match);
}

/* Root's QP gets through; then that of the user whom the rules name does not. */
static void assert_only_nobody_is_stopped(void)
{
	assert_devices_work();
	drop_privileges(NOBODY, MIB);
	setup.timeout = 12;
	connect_pair();
	post_write(&sender, 1, 0, 100);
	expect_send(&sender, 1, IBV_WC_RETRY_EXC_ERR);
}

static void rule_for_a_user_stops_requests(const struct family *family)
{
	setup.addressing = family->addressing;
	lab_undo_with(FLUSH_RULES);
	drop_output(&h1, "meta skuid 65534");
	assert_only_nobody_is_stopped();
}

KTAP_TABLE(rule_for_a_user_stops_requests, families)

KTAP_TEST(rule_for_a_user_stops_replies)
{
	lab_undo_with(FLUSH_RULES);
	drop_output(&h2, "meta skuid 65534");
	assert_only_nobody_is_stopped();
}

static void routing_rule_for_a_user_applies(const struct family *family)
{
	setup.addressing = family->addressing;
	lab_undo_with(RESTORE_FABRIC);
	run(&h1, "for v in 4 6; do ip -$v route add default dev eth0 table 7 via inet6 fe80::99 &&"
		 " ip -$v rule add uidrange 65534-65534 lookup 7 || exit; done");
	assert_only_nobody_is_stopped();
}

KTAP_TABLE(routing_rule_for_a_user_applies, families)

KTAP_TEST(replies_have_the_control_priority_and_data_has_not)
{
	lab_undo_with(FLUSH_RULES);
	drop_output(&h1, "meta priority != none");
	drop_output(&h2, "meta priority != 0:7");
	connect_pair();
	assert_can_write(&sender);
}
