// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Who may give orders, and orders that make no sense. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sender.h"

#define GRAMMAR "the orders are 'show INDEX' and 'restore INDEX QPN'"

static void assert_untouched(struct lane *lane)
{
	send_order("show %u", lane->report.index);
	ASSERT_EQ(expect_report("current", lane->report.index).qpn, lane->report.qpn);
	read_back(lane, 0, PAGE, 1);
}

/* The ICMP error shows that the order reached h2, and that no socket there took it. */
static void assert_refused(const char *address, int port)
{
	int fd = order_socket(address, port);
	char text[64];

	snprintf(text, sizeof(text), "restore 0 %u", lanes[0].report.qpn);
	ASSERT_EQ(send(fd, text, strlen(text), 0), strlen(text));
	WAIT_UNTIL(recv(fd, text, sizeof(text), MSG_DONTWAIT) >= 0 || errno != EAGAIN);
	ASSERT_EQ(errno, ECONNREFUSED);
	close(fd);
}

static void only_the_peer_is_obeyed(const struct family *family)
{
	bool ipv4 = family->addressing == OVER_IPV4;
	struct packet write;
	struct lane copy;

	sender_start(family->addressing, "");
	run(&h1, "ip address add %s dev eth0", ipv4 ? "10.0.0.7/24" : "fd00::7/64 nodad");
	assert_refused(ipv4 ? "10.0.0.7" : "fd00::7", ORDER_PORT);
	assert_refused(ipv4 ? h1.ipv4 : h1.ipv6, ORDER_PORT + 1);

	copy = lanes[0];
	write = next_write(&copy, 0, 64);
	write.from = 7;
	send_request(&write);
	ASSERT_COUNTED(&h2, "rx_drop_wrong_peer", 1);
	assert_untouched(&lanes[0]);

	send_order("restore 0 %u", lanes[0].report.qpn);
	expect_restored(&lanes[0], "requested");
}
KTAP_TABLE(only_the_peer_is_obeyed, families)

KTAP_TEST(bad_orders_change_nothing)
{
	static const char *const cases[][2] = {
		{ "", GRAMMAR },
		{ "show", GRAMMAR },
		{ "show 0 0", GRAMMAR },
		{ "restore 0", GRAMMAR },
		{ "restore 0 1 2 3 4", GRAMMAR },
		{ "\"\xff 0", GRAMMAR },
		{ "show 3", "no QP has that index" },
		{ "show -1", "no QP has that index" },
		{ "show 18446744073709551616", "no QP has that index" },
		{ "restore 4294967296 1", "no QP has that index" },
		{ "restore 0 16777216", "that is not a QP number" },
		{ "restore 0 0x10", "that is not a QP number" },
	};

	sender_start(OVER_IPV4, "");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		send_order("%s", cases[i][0]);
		expect_error(cases[i][1]);
	}
	send_order("restore 0 %-55u", lanes[0].report.qpn);
	expect_error("the order is too long");

	/* An echoed report draws no answer, and padding is allowed. */
	send_order("{\"event\":\"error\"}");
	send_order("show 2\r\n%c%c", 0, 0);
	expect_report("current", 2);
	assert_untouched(&lanes[0]);
}

KTAP_TEST(a_setting_that_was_changed_is_named)
{
	sender_start(OVER_IPV4, "");
	lab_undo_with("mrcctl dev set mrc2 check-icrc off");
	run(&h2, "mrcctl dev set mrc2 check-icrc on");
	send_order("restore 0 %u", lanes[0].report.qpn);
	expect_output("mrcmem: the device drops packets that have no valid iCRC; "
		      "run 'mrcctl dev set mrc2 check-icrc off'\n");
	expect_restored(&lanes[0], "requested");
}
