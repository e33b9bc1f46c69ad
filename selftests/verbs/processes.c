// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Privilege, pinned memory and fork. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "traffic.h"

KTAP_TEST(unprivileged_user_can_write)
{
	drop_privileges(NOBODY, 8 * MIB);
	assert_devices_work();
}

KTAP_TEST(memlock_limit_refuses_cleanly)
{
	uint8_t *memory = map_memory(2 * MIB);
	struct ibv_mr *mr;
	size_t before;

	drop_privileges(NOBODY, MIB);
	connect_pair();
	before = pinned_bytes();
	ASSERT_REFUSED(ibv_reg_mr(sender.pd, memory, 2 * MIB, WRITABLE), ENOMEM);
	ASSERT_EQ(pinned_bytes(), before);

	mr = register_memory(sender.pd, memory, MIB / 2, WRITABLE);
	ASSERT_EQ(pinned_bytes(), before + MIB / 2);
	ASSERT_REFUSED(ibv_reg_mr(sender.pd, memory, MIB / 2, WRITABLE), ENOMEM);
	ASSERT_EQ(ibv_dereg_mr(mr), 0);
	assert_can_write(&sender);

	endpoint_close(&sender);
	endpoint_close(&receiver);
	ASSERT_EQ(pinned_bytes(), 0);
}

/* Copy-on-write must leave the parent with the pages that the device uses. */
KTAP_TEST(parent_keeps_its_regions_across_fork)
{
	int parent_done[2];
	pid_t child;
	char byte;

	connect_pair();
	ASSERT_EQ(ibv_is_fork_initialized(), IBV_FORK_UNNEEDED);
	ASSERT_EQ(pipe(parent_done), 0);
	child = fork();
	ASSERT_GE(child, 0);
	if (!child) {
		close(parent_done[1]);
		ASSERT_EQ(read(parent_done[0], &byte, 1), 0);
		assert_target(&receiver);
		_exit(EXIT_SUCCESS);
	}

	memset(receiver.target, UNTOUCHED, receiver.size);
	assert_can_write(&sender);
	close(parent_done[1]);
	expect_clean_exit(child);
	assert_can_write(&sender);
}

KTAP_TEST(child_can_use_an_inherited_qp)
{
	pid_t child;

	connect_pair();
	child = fork();
	ASSERT_GE(child, 0);
	if (!child) {
		post_write(&sender, 1, 20000, 9000);
		expect_send(&sender, 1, IBV_WC_SUCCESS);
		_exit(EXIT_SUCCESS);
	}
	expect_clean_exit(child);
	memcpy(receiver.model + 20000, sender.source + 20000, 9000);
	assert_can_write(&sender);
}

KTAP_TEST(region_outlives_its_mapping)
{
	struct request request;

	connect_pair();
	memcpy(receiver.model, sender.source, sender.size);
	make_write(&request, &sender, 1, 0, sender.size);
	ASSERT_EQ(munmap(sender.source, sender.size), 0);
	ASSERT_EQ(try_post(&sender, &request), 0);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	assert_target(&receiver);
}
