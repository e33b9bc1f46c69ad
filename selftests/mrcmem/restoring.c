// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* QPs that stop, and are restored. */
#include <signal.h>
#include <sys/wait.h>

#include "cgroup.h"
#include "sender.h"

#define PIECE 256
/* The tests use this much of the memory. */
#define USED (8 * PIECE)

static void start_and_fill(const char *options)
{
	sender_start(OVER_IPV4, options);
	for (unsigned int i = 0; i < QPS; i++)
		write_random(&lanes[i], i * PIECE, PIECE);
}

/* Each QP goes on from the PSN that it had reached, and the memory is as the model has it. */
static void assert_all_work(void)
{
	for (unsigned int i = 0; i < QPS; i++) {
		read_back(&lanes[i], 0, USED, 1);
		write_random(&lanes[i], i * PIECE, PIECE);
		read_back(&lanes[i], 0, USED, 1);
	}
}

static void send_doomed_write(struct lane *lane)
{
	struct packet write = next_write(lane, 0, PIECE);

	send_request(&write);
}

static void lose_a_write(struct lane *lane)
{
	next_write(lane, 0, PIECE);
	send_doomed_write(lane);
}

static void lose_a_read(struct lane *lane)
{
	read_back(lane, 0, PIECE, 1);
	next_read(lane, 0, PIECE);
	send_doomed_write(lane);
}

/* The QP does not even hold what comes next. */
static void lose_a_window(struct lane *lane)
{
	lane->next_psn += WINDOW;
	send_doomed_write(lane);
}

static void use_a_wrong_key(struct lane *lane)
{
	struct packet write = next_write(lane, 0, PIECE);

	write.rkey ^= 1;
	send_request(&write);
}

/* The QP would fail only after giving up on the unreleased response. */
static void read_past_the_end(struct lane *lane)
{
	struct packet read;

	read_back(lane, 0, PIECE, 1);
	lane->last_response--;
	read = next_read(lane, MEMORY_SIZE - 1, 2);
	send_request(&read);
}

static void read_too_deep(struct lane *lane)
{
	uint32_t released = lane->last_response;
	struct packet read;

	read_back(lane, 0, 8, READ_DEPTH);
	lane->last_response = released;
	read = next_read(lane, 0, 8);
	send_request(&read);
}

static const struct mishap {
	const char *name;
	void (*happen)(struct lane *lane);
	const char *event;
} mishaps[] = {
	/* First, as a QP fails at once only if it has no unreleased response. */
	{ "a wrong key", use_a_wrong_key, "failed" },
	{ "a lost Write", lose_a_write, "stalled" },
	{ "a lost Read", lose_a_read, "stalled" },
	{ "a lost window", lose_a_window, "stalled" },
	{ "a Read past the end", read_past_the_end, "stalled" },
	{ "too many Reads", read_too_deep, "stalled" },
};

KTAP_TEST(restored_unasked_after_each_mishap)
{
	start_and_fill("");
	for (size_t i = 0; i < ARRAY_SIZE(mishaps); i++) {
		ktap_note("%s", mishaps[i].name);
		mishaps[i].happen(&lanes[1]);
		read_back(&lanes[0], 0, USED, 1);
		expect_restored(&lanes[1], mishaps[i].event);
		assert_all_work();
	}
}

static const struct patience {
	const char *name;
} patiences[] = { { "--stall 0" }, { "--stall 3600000" } };

static void restored_on_request(const struct patience *patience)
{
	struct packet late;
	uint32_t old_qpn;

	start_and_fill(patience->name);
	old_qpn = lanes[1].report.qpn;
	late = next_write(&lanes[1], 0, PIECE);
	send_doomed_write(&lanes[1]);

	/* These show that mrcmem has twice looked at its QPs, and has left the stalled one. */
	for (int i = 0; i < 2; i++) {
		use_a_wrong_key(&lanes[2]);
		expect_restored(&lanes[2], "failed");
	}

	send_order("restore 1 %u\n", old_qpn);
	expect_restored(&lanes[1], "requested");
	send_request(&late);
	assert_all_work();

	send_order("restore 1 %u\n", old_qpn);
	ASSERT_EQ(expect_report("current", 1).qpn, lanes[1].report.qpn);
	assert_all_work();
}
KTAP_TABLE(restored_on_request, patiences)

KTAP_TEST(reordering_and_duplicates_are_no_stall)
{
	struct packet first, second;

	start_and_fill("--stall 10");
	/* However slow the guest is, mrcmem cannot see the gap while it is open. */
	ASSERT_EQ(kill(server_pid, SIGSTOP), 0);
	ASSERT_EQ(waitpid(server_pid, NULL, WUNTRACED), server_pid);
	first = next_write(&lanes[0], 4 * PIECE, PIECE);
	second = next_write(&lanes[0], 5 * PIECE, PIECE);
	send_good_write(&second);
	send_good_write(&first);
	read_back(&lanes[0], 0, USED, 1);
	send_request(&first);
	ASSERT_COUNTED(&h2, "rx_duplicates", 1);
	ASSERT_EQ(kill(server_pid, SIGCONT), 0);

	/* This stall starts later, so the first QP's turn would have come by its end. */
	lose_a_write(&lanes[1]);
	expect_restored(&lanes[1], "stalled");
	send_order("show 0");
	ASSERT_EQ(expect_report("current", 0).qpn, lanes[0].report.qpn);
	assert_all_work();
}

KTAP_TEST(a_restore_that_fails_is_tried_again)
{
	cgroup_join();
	start_and_fill("");
	cgroup_leave();

	cgroup_set("rdma.max", "mrc2 hca_object=0");
	lose_a_write(&lanes[1]);
	expect_output("mrcmem: QP 1 is not restored: cannot make a QP: "
		      "Resource temporarily unavailable\n");
	send_order("restore 1 %u", lanes[1].report.qpn);
	expect_error("the QP cannot be restored now");
	read_back(&lanes[0], 0, USED, 1);

	cgroup_set("rdma.max", "mrc2 hca_object=max");
	expect_restored(&lanes[1], "stalled");
	assert_all_work();
}
