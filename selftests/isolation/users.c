// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What one user can do to another's memory and QPs. The intruder is a process
 * of another user on the same devices, and is told every number and key.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rd_atomic.h"

#define OWNER (NOBODY - 1)
#define MEMLOCK (8 * MIB)
#define LENGTH 100

static struct secrets {
	uint64_t source, target;
	uint32_t lkey, rkey;
	uint32_t qp_handle, mr_handle, pd_handle;
	uint32_t receiver_qpn;
} owner;

/* The sender and receiver are the owner's in this process, and the intruder's own in its. */
static void suffer(void (*intrusion)(void))
{
	pid_t intruder;
	int leak[2];

	lab_prepare();
	allow_rd_atomic();
	ASSERT_EQ(pipe(leak), 0);
	intruder = fork();
	ASSERT_GE(intruder, 0);
	if (!intruder) {
		close(leak[1]);
		drop_privileges(NOBODY, MEMLOCK);
		ASSERT_EQ(read(leak[0], &owner, sizeof(owner)), sizeof(owner));
		intrusion();
		_exit(EXIT_SUCCESS);
	}

	drop_privileges(OWNER, MEMLOCK);
	connect_pair();
	owner = (struct secrets){
		.source = (uintptr_t)sender.source,
		.target = (uintptr_t)receiver.target,
		.lkey = sender.source_mr->lkey,
		.rkey = receiver.target_mr->rkey,
		.qp_handle = sender.qp->handle,
		.mr_handle = sender.source_mr->handle,
		.pd_handle = sender.pd->handle,
		.receiver_qpn = receiver.qp->qp_num,
	};
	ASSERT_EQ(write(leak[1], &owner, sizeof(owner)), sizeof(owner));
	expect_clean_exit(intruder);
	assert_target(&receiver);
	assert_no_completion(&receiver);
	assert_can_write(&sender);
}

static void fail_to_write_the_owners_target(struct endpoint *from, enum ibv_wc_status status)
{
	struct request request;

	make_write(&request, from, 1, 0, LENGTH);
	request.wr.wr.rdma.remote_addr = owner.target;
	request.wr.wr.rdma.rkey = owner.rkey;
	post_doomed(from, &request);
	expect_send(from, 1, status);
}

static void use_the_owners_rkey_for_a_response(enum ibv_wr_opcode opcode)
{
	struct request request;

	connect_pair();
	make_rd_atomic(&request, &sender, 1, opcode);
	aim_request(&request, owner.target, owner.rkey);
	post_doomed(&sender, &request);
	expect_send(&sender, 1, IBV_WC_REM_ACCESS_ERR);
	assert_target(&sender);
}

static void read_with_the_owners_rkey(void)
{
	use_the_owners_rkey_for_a_response(IBV_WR_RDMA_READ);
}

static void add_with_the_owners_rkey(void)
{
	use_the_owners_rkey_for_a_response(IBV_WR_ATOMIC_FETCH_AND_ADD);
}

static void write_with_the_owners_rkey(void)
{
	connect_pair();
	fail_to_write_the_owners_target(&sender, IBV_WC_REM_ACCESS_ERR);
}

static void read_with_the_owners_lkey(void)
{
	struct request request;

	connect_pair();
	make_write(&request, &sender, 1, 0, LENGTH);
	request.sge = (struct ibv_sge){ owner.source, LENGTH, owner.lkey };
	post_doomed(&sender, &request);
	expect_send(&sender, 1, IBV_WC_LOC_PROT_ERR);
	assert_target(&receiver);
}

static void aim_at_the_owners_qp_from_another_address(void)
{
	setup.timeout = 10;
	open_pair();
	advance(&receiver, connection_attr(&receiver, &h2, owner.receiver_qpn), IBV_QPS_RTS);
	fail_to_write_the_owners_target(&receiver, IBV_WC_RETRY_EXC_ERR);
}

/* libibverbs needs objects to call through, so the intruder's own get the owner's handles. */
static void use_the_owners_handles(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };
	struct ibv_context *empty = open_device(&h1);
	struct ibv_pd pd = { .context = empty, .handle = owner.pd_handle };

	endpoint_open(&sender, &h1);
	sender.qp->context = sender.source_mr->context = empty;
	sender.qp->handle = owner.qp_handle;
	sender.source_mr->handle = owner.mr_handle;
	ASSERT(!ibv_reg_mr(&pd, sender.source, PAGE, WRITABLE));
	ASSERT_EQ(ibv_modify_qp(sender.qp, &attr, IBV_QP_STATE), ENOENT);
	ASSERT_EQ(ibv_destroy_qp(sender.qp), ENOENT);
	ASSERT_EQ(ibv_dereg_mr(sender.source_mr), ENOENT);
}

/* A context's first pages are its page for lending, and the four rings of an endpoint. */
static unsigned int mappable_rings(const struct ibv_context *context)
{
	unsigned int count = 0;

	for (size_t first = 0; first < 16; first++)
		for (size_t pages = 1; pages <= 4; pages++)
			count += mmap(NULL, pages * PAGE, PROT_READ, MAP_SHARED, context->cmd_fd,
				      first * PAGE) != MAP_FAILED;
	return count;
}

static void map_the_owners_rings(void)
{
	ASSERT_EQ(mappable_rings(open_device(&h1)), 1);
	endpoint_open(&sender, &h1);
	ASSERT_EQ(mappable_rings(sender.context), 1 + 4);
}

static void look_for_the_owners_keys(void)
{
	run(NULL, "regions=$(rdma -d resource show mr) && case $regions in"
		  " *key*) false;; *mrlen*) ;; *) false;; esac");
}

static const struct intrusion {
	const char *name;
	void (*run)(void);
} intrusions[] = {
	{ "write with the rkey", write_with_the_owners_rkey },
	{ "read with the rkey", read_with_the_owners_rkey },
	{ "add with the rkey", add_with_the_owners_rkey },
	{ "read with the lkey", read_with_the_owners_lkey },
	{ "reach the QP from another address", aim_at_the_owners_qp_from_another_address },
	{ "use the handles", use_the_owners_handles },
	{ "map the rings", map_the_owners_rings },
	{ "list the keys", look_for_the_owners_keys },
};

static void another_user_cannot(const struct intrusion *intrusion)
{
	suffer(intrusion->run);
}

KTAP_TABLE(another_user_cannot, intrusions)
