// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tools that watch the kernel's drops, such as dropwatch and perf, see ours with a reason. */
#include "peer.h"

#define TRACING "/sys/kernel/tracing"
#define KFREE_SKB TRACING "/events/skb/kfree_skb/enable"

static const struct drop {
	const char *name;
	const char *counter;
	struct packet flips;
} drops[] = {
	{ "SKB_CSUM", "rx_drop_bad_icrc", { .no_icrc = 1 } },
	{ "UNHANDLED_PROTO", "rx_drop_bad_version", { .tver = 1 } },
	{ "NO_SOCKET", "rx_drop_no_qp", { .dqp = 0x800000 } },
	{ "SOCKET_FILTER", "rx_drop_bad_pkey", { .pkey = 0x1234 } },
	{ "SOCKET_RCVBUFF", "rx_drop_out_of_window", { .psn = 0xc00000 } },
};

KTAP_TEST(each_drop_has_a_kernel_drop_reason)
{
	peer_connect(OVER_IPV4);
	lab_undo_with("echo 0 >" KFREE_SKB);
	run(NULL, "echo >" TRACING "/trace && echo 1 >" KFREE_SKB);
	for (size_t i = 0; i < ARRAY_SIZE(drops); i++) {
		struct packet bad = make_data(0, 0, PMTU);

		packet_flip(&bad, &drops[i].flips);
		peer_send(&bad);
		ASSERT_COUNTED(&h2, drops[i].counter, 1);
		run(NULL, "grep -q 'reason: %s' " TRACING "/trace", drops[i].name);
	}
}
