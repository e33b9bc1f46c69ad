// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * hold_qps NAME: takes that name, connects a QP on h1 to one on h2, moves known numbers
 * of bytes between them, prints "ready" and waits to be killed.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "counters.h"
#include "rd_atomic.h"

/* A QP belongs to its process, whatever becomes of the thread that made it. */
static void *connect_from_thread(void *unused)
{
	ASSERT_EQ(prctl(PR_SET_NAME, "helper"), 0);
	connect_pair();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	ASSERT_EQ(argc, 2);
	ASSERT_EQ(prctl(PR_SET_NAME, argv[1]), 0);
	allow_rd_atomic();
	ASSERT_EQ(pthread_create(&thread, NULL, connect_from_thread, NULL), 0);
	ASSERT_EQ(pthread_join(thread, NULL), 0);

	post_write(&sender, 1, 0, 60000);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	post_read(&sender, 2, 0, 20000);
	expect_read(&sender, 2, 20000);

	/* The Send finds no receive at first, so it is sent more than once. */
	counters_start();
	post_message(&sender, 3, 0, 400);
	WAIT_UNTIL(counted(&h1, "tx_resends"));
	post_buffer(&receiver, 3, 0, 400);
	expect_sent(&sender, 3);

	puts("ready");
	fflush(stdout);
	return pause();
}
