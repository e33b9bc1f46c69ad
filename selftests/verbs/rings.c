// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A process that scribbles on its mapped rings harms only its own QP. */
#include <pthread.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mrc-abi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "datagram.h"
#include "rd_atomic.h"

struct mapping {
	struct mrc_abi_ring *ring;
	size_t size;
};

static struct mapping send_queue, send_cq, recv_queue, recv_cq;

static struct mapping find_ring(uint32_t producer)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	struct mapping mapping;
	char line[512], *end;

	ASSERT(maps);
	do {
		ASSERT(fgets(line, sizeof(line), maps));
		mapping.ring = (void *)strtoul(line, &end, 16);
		mapping.size = strtoul(end + 1, NULL, 16) - (uintptr_t)mapping.ring;
	} while (!strstr(line, "/dev/infiniband/uverbs") || mapping.ring->producer != producer);
	fclose(maps);
	return mapping;
}

/* Tells the rings apart by giving each a different number of entries. */
static void connect_and_find_rings(void)
{
	setup.cap.max_send_wr = 4;
	setup.cap.max_inline_data = 32;
	connect_pair();
	post_receives(&receiver, 0, 3);
	for (uint64_t id = 0; id < 4; id++) {
		struct request request;

		make_write(&request, &sender, id, 0, 8);
		if (id == 0)
			add_immediate(&request);
		if (id < 2)
			request.wr.send_flags = 0;
		post(&sender, &request);
	}
	expect_receive(&receiver, 0, 8);
	expect_send(&sender, 2, IBV_WC_SUCCESS);
	expect_send(&sender, 3, IBV_WC_SUCCESS);

	recv_cq = find_ring(1);
	send_cq = find_ring(2);
	recv_queue = find_ring(3);
	send_queue = find_ring(4);
}

static void ring_doorbell(void)
{
	struct ib_uverbs_post_send_resp response;
	const struct ib_uverbs_post_send post_send = {
		.response = (uintptr_t)&response,
		.qp_handle = sender.qp->handle,
		.wqe_size = sizeof(struct ib_uverbs_send_wr),
	};
	struct ib_uverbs_cmd_hdr header = {
		.command = IB_USER_VERBS_CMD_POST_SEND,
		.in_words = (sizeof(header) + sizeof(post_send)) / 4,
		.out_words = sizeof(response) / 4,
	};
	uint8_t command[sizeof(header) + sizeof(post_send)];

	memcpy(command, &header, sizeof(header));
	memcpy(command + sizeof(header), &post_send, sizeof(post_send));
	ASSERT_EQ(write(sender.context->cmd_fd, command, sizeof(command)), sizeof(command));
}

static void *ring_often(void *unused)
{
	for (int i = 0; i < 20000; i++)
		ring_doorbell();
	return unused;
}

static const struct forgery {
	const char *name;
	enum ibv_wc_status status;
	uint8_t opcode;
	uint8_t flags;
	uint16_t num_sge;
	uint32_t inline_length;
} forgeries[] = {
	{ "valid", IBV_WC_SUCCESS, .num_sge = 1 },
	{ "unknown opcode", IBV_WC_LOC_QP_OP_ERR, .opcode = 0x7f, .num_sge = 1 },
	{ "unknown flag", IBV_WC_LOC_QP_OP_ERR, .flags = 0x80, .num_sge = 1 },
	{ "more SGEs than fit", IBV_WC_LOC_QP_OP_ERR, .num_sge = 16 },
	{ "65535 SGEs", IBV_WC_LOC_QP_OP_ERR, .num_sge = UINT16_MAX },
	{ "more inline data than fits", IBV_WC_LOC_LEN_ERR, .flags = MRC_ABI_SEND_INLINE,
	  .inline_length = 512 },
	{ "4 GiB inline", IBV_WC_LOC_LEN_ERR, .flags = MRC_ABI_SEND_INLINE,
	  .inline_length = UINT32_MAX },
	{ "first opcode past the last", IBV_WC_LOC_QP_OP_ERR, .opcode = MRC_ABI_SEND_LOCAL_INV + 1,
	  .num_sge = 1 },
	{ "a kernel client's registration", IBV_WC_LOC_QP_OP_ERR, .opcode = MRC_ABI_SEND_REG_MR },
	{ "a kernel client's invalidation", IBV_WC_LOC_QP_OP_ERR,
	  .opcode = MRC_ABI_SEND_LOCAL_INV },
	{ "inline Read", IBV_WC_LOC_QP_OP_ERR, .opcode = MRC_ABI_SEND_READ,
	  .flags = MRC_ABI_SEND_INLINE, .inline_length = 8 },
	{ "inline atomic", IBV_WC_LOC_QP_OP_ERR, .opcode = MRC_ABI_SEND_FETCH_ADD,
	  .flags = MRC_ABI_SEND_INLINE, .inline_length = 8 },
	{ "Read with 65535 SGEs", IBV_WC_LOC_QP_OP_ERR, .opcode = MRC_ABI_SEND_READ,
	  .num_sge = UINT16_MAX },
	{ "atomic with no SGE", IBV_WC_LOC_LEN_ERR, .opcode = MRC_ABI_SEND_COMPARE_SWAP },
};

static void forged_send_entry(const struct forgery *forgery)
{
	struct mrc_abi_send_wqe *wqe;

	connect_and_find_rings();
	/* The queue has just wrapped, so the next entry is the first. */
	wqe = (void *)send_queue.ring->data;
	*wqe = (struct mrc_abi_send_wqe){
		.wr_id = 77,
		.remote_addr = (uintptr_t)receiver.target,
		.rkey = receiver.target_mr->rkey,
		.opcode = forgery->opcode,
		.flags = forgery->flags | MRC_ABI_SEND_SIGNALED,
		.num_sge = forgery->num_sge,
		.inline_length = forgery->inline_length,
	};
	wqe->sge[0] = (struct mrc_abi_sge){ (uintptr_t)sender.source, 100, sender.source_mr->lkey };
	__atomic_fetch_add(&send_queue.ring->producer, 1, __ATOMIC_SEQ_CST);
	ring_doorbell();

	expect_send(&sender, 77, forgery->status);
	if (forgery->status == IBV_WC_SUCCESS)
		memcpy(receiver.model, sender.source, 100);
	assert_target(&receiver);
}

KTAP_TABLE(forged_send_entry, forgeries)

static const struct receive_forgery {
	const char *name;
	uint32_t num_sge;
	bool valid;
} receive_forgeries[] = {
	{ "valid", 1, true },
	{ "more SGEs than fit", 2, false },
	{ "2^28 + 1 SGEs", (1 << 28) + 1, false },
	{ "2^32 - 1 SGEs", UINT32_MAX, false },
};

static void forged_receive_entry(const struct receive_forgery *forgery)
{
	struct mrc_abi_recv_wqe *wqe;
	struct request request;

	connect_and_find_rings();
	/* Receive 0 has been consumed, and each entry has one SGE. */
	wqe = (void *)(recv_queue.ring->data + sizeof(*wqe) + sizeof(wqe->sge[0]));
	wqe->num_sge = forgery->num_sge;
	wqe->sge[0] = (struct mrc_abi_sge){ (uintptr_t)receiver.target, 100,
					    receiver.target_mr->lkey };
	make_send(&request, &sender, 1, 0, 100);
	if (forgery->valid) {
		post(&sender, &request);
		expect_message(&receiver, 1, 100, 0);
	} else {
		post_doomed(&sender, &request);
		expect_failed_receive(&receiver, 1, IBV_WC_LOC_PROT_ERR);
		expect_flushed_receive(&receiver, 2);
		expect_send(&sender, 1, IBV_WC_REM_OP_ERR);
	}
	assert_target(&receiver);
}

KTAP_TABLE(forged_receive_entry, receive_forgeries)

static const struct datagram_forgery {
	const char *name;
	enum ibv_wc_status status;
	uint8_t opcode;
	enum {
		OWN_AH,
		DESTROYED_AH,
		AH_OF_ANOTHER_PD,
		NO_AH
	} ah;
} datagram_forgeries[] = {
	{ "valid", IBV_WC_SUCCESS, MRC_ABI_SEND_SEND, OWN_AH },
	{ "destroyed AH", IBV_WC_LOC_QP_OP_ERR, MRC_ABI_SEND_SEND, DESTROYED_AH },
	{ "AH of another PD", IBV_WC_LOC_QP_OP_ERR, MRC_ABI_SEND_SEND, AH_OF_ANOTHER_PD },
	{ "no AH", IBV_WC_LOC_QP_OP_ERR, MRC_ABI_SEND_SEND, NO_AH },
	{ "Write", IBV_WC_LOC_QP_OP_ERR, MRC_ABI_SEND_WRITE, OWN_AH },
	{ "Read", IBV_WC_LOC_QP_OP_ERR, MRC_ABI_SEND_READ, OWN_AH },
	{ "atomic", IBV_WC_LOC_QP_OP_ERR, MRC_ABI_SEND_FETCH_ADD, OWN_AH },
};

/* A batch writes its entries to the ring before it publishes them, so they can be changed. */
static void forged_datagram_entry(const struct datagram_forgery *forgery)
{
	struct mrc_abi_send_wqe *wqe;
	struct ibv_qp_ex *qp;
	struct ibv_ah *ah;

	setup.extended = true;
	setup.cap.max_send_wr = 4;
	open_datagram_pair();
	ah = peer_ah(&sender);
	/* Four requests and one completion mark the send queue, and bring its first entry round again. */
	for (uint64_t id = 0; id < 4; id++) {
		struct request request;

		make_datagram(&request, &sender, ah, id, 0);
		request.wr.send_flags = id == 3 ? IBV_SEND_SIGNALED : 0;
		post_doomed(&sender, &request);
	}
	expect_sent(&sender, 3);
	wqe = (void *)find_ring(4).ring->data;

	if (forgery->ah == AH_OF_ANOTHER_PD) {
		struct ibv_ah_attr address = peer_attr(&sender).ah_attr;

		ah = ibv_create_ah(ibv_alloc_pd(sender.context), &address);
		ASSERT(ah);
		/* The provider checks this, and the kernel must not rely on that. */
		ah->pd = sender.pd;
	}
	qp = ibv_qp_to_qp_ex(sender.qp);
	ibv_wr_start(qp);
	qp->wr_id = 77;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_send(qp);
	ibv_wr_set_ud_addr(qp, ah, receiver.qp->qp_num, QKEY);
	ibv_wr_set_sge(qp, sender.target_mr->lkey, (uintptr_t)sender.target, 8);
	ASSERT_EQ(wqe->wr_id, 77);
	wqe->opcode = forgery->opcode;
	if (forgery->ah == NO_AH)
		wqe->operands.datagram.ah = 0;
	if (forgery->ah == DESTROYED_AH)
		ASSERT_EQ(ibv_destroy_ah(ah), 0);
	ASSERT_EQ(ibv_wr_complete(qp), 0);

	check_outcome(&sender, next_completion(sender.send_cq), 77, forgery->status);
	ASSERT_EQ(qp_state(&sender), forgery->status ? IBV_QPS_ERR : IBV_QPS_RTS);
}

KTAP_TABLE(forged_datagram_entry, datagram_forgeries)

/* Two at once, so that doorbells follow each other as closely as they can. */
KTAP_TEST(doorbells_for_a_queue_without_entries)
{
	pthread_t thread;

	setup.cap.max_send_wr = 0;
	setup.cq_depth = 1;
	connect_pair();
	ASSERT_EQ(pthread_create(&thread, NULL, ring_often, NULL), 0);
	ring_often(NULL);
	ASSERT_EQ(pthread_join(thread, NULL), 0);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_RTS);
}

KTAP_TEST(kernel_ignores_its_own_indices_in_the_rings)
{
	connect_and_find_rings();
	recv_queue.ring->consumer = 0x80000000;
	recv_cq.ring->producer = 0x80000000;
	post_write_imm(&sender, 1, 0, 100);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	ASSERT_EQ(recv_queue.ring->consumer, 2);
	ASSERT_EQ(recv_cq.ring->producer, 2);
	expect_receive(&receiver, 1, 100);
}

KTAP_TEST(entry_changed_after_posting_is_resent_as_it_was)
{
	struct mrc_abi_send_wqe *wqe;

	connect_and_find_rings();
	force_state(&receiver, IBV_QPS_RESET);
	force_state(&sender, IBV_QPS_RESET);
	setup.psn += 5000;
	advance(&sender, peer_attr(&sender), IBV_QPS_RTS);
	post_write(&sender, 5, 100, 100);

	wqe = (void *)send_queue.ring->data;
	ASSERT_EQ(wqe->wr_id, 5);
	memset(wqe, 0xff, sizeof(*wqe) + sizeof(wqe->sge[0]));
	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTR);
	expect_send(&sender, 5, IBV_WC_SUCCESS);
	assert_target(&receiver);
}

/* Old entries may be sent again, but that changes nothing in the target. */
KTAP_TEST(wild_send_producer_does_bounded_work)
{
	connect_and_find_rings();
	send_queue.ring->producer += 0x7fffffff;
	ring_doorbell();
	force_state(&sender, IBV_QPS_ERR);
	assert_target(&receiver);
	endpoint_close(&sender);
	assert_devices_work();
}

static void scribble(const struct mapping *mapping)
{
	uint32_t random[2];

	/* Indices that are nearly right get further than random ones. */
	fill_random(random, sizeof(random));
	if (random[0] % 4)
		(random[0] & 4 ? &mapping->ring->producer :
				 &mapping->ring->consumer)[0] += random[1] % 8 - 2;
	else
		fill_random((uint8_t *)mapping->ring + random[1] % (mapping->size - 64), 64);
}

static void make_any_request(struct request *request, uint64_t id)
{
	switch (id % 5) {
	case 0:
		make_write(request, &sender, id, 0, 9000);
		add_immediate(request);
		break;
	case 1:
		make_read(request, &sender, id, 0, 9000);
		break;
	case 2:
		make_fetch_add(request, &sender, id, 0, 1);
		break;
	default:
		make_send(request, &sender, id, 0, 9000);
		add_immediate(request);
	}
}

KTAP_TEST(random_scribbles_stay_inside_the_region)
{
	const struct mapping *mappings[] = { &send_queue, &send_cq, &recv_queue, &recv_cq };

	allow_rd_atomic();
	connect_and_find_rings();
	for (int round = 0; round < 16; round++) {
		for (int i = 0; i < 40; i++) {
			struct ibv_sge buffer = target_sge(&receiver, 0, 9000);
			struct request request;

			make_any_request(&request, i);
			/* Either may fail, depending on what the rings now hold. */
			try_post_scatter(&receiver, i, &buffer, 1);
			try_post(&sender, &request);
			if (i % 2)
				scribble(mappings[round % ARRAY_SIZE(mappings)]);
			ring_doorbell();
		}
		endpoint_close(&sender);
		endpoint_close(&receiver);
		memcpy(receiver.model, receiver.target, receiver.size);
		assert_target(&receiver);
		memcpy(sender.model, sender.target, sender.size);
		assert_target(&sender);
		connect_and_find_rings();
	}
}

static atomic_bool stop_flipping;

/* Each field is right half of the time, so it may change between a check and its use. */
static void *flip_entry(void *entry)
{
	volatile struct mrc_abi_send_wqe *wqe = entry;

	for (uint32_t turn = 0; !stop_flipping; turn++) {
		wqe->num_sge = turn & 1 ? 1 : UINT16_MAX;
		wqe->sge[0].length = turn & 2 ? 100 : GIB;
	}
	return NULL;
}

/* The provider would put the entry right, so this posts it by hand. */
static enum ibv_wc_status post_first_entry(void)
{
	struct mrc_abi_ring *ring = send_queue.ring;

	/* A reset discards what is posted, which brings the first entry round again. */
	force_state(&sender, IBV_QPS_RESET);
	ring->producer += -ring->producer % sender.cap.max_send_wr;
	force_state(&sender, IBV_QPS_RESET);
	force_state(&receiver, IBV_QPS_RESET);
	setup.psn = (setup.psn + 5000) & PSN_MASK;
	connect_endpoints(&sender, &receiver);

	__atomic_fetch_add(&ring->producer, 1, __ATOMIC_SEQ_CST);
	ring_doorbell();
	return next_completion(sender.send_cq).status;
}

KTAP_TEST(entry_that_another_thread_keeps_changing)
{
	unsigned int sent = 0, refused = 0;
	struct mrc_abi_send_wqe *wqe;
	pthread_t thread;

	connect_and_find_rings();
	wqe = (void *)send_queue.ring->data;
	wqe->opcode = MRC_ABI_SEND_WRITE;
	wqe->flags = MRC_ABI_SEND_SIGNALED;
	wqe->sge[0].length = 100;
	ASSERT_EQ(pthread_create(&thread, NULL, flip_entry, wqe), 0);

	while (sent < 10 || refused < 10) {
		if (post_first_entry() == IBV_WC_SUCCESS) {
			memcpy(receiver.model, sender.source, 100);
			sent++;
		} else {
			refused++;
		}
		assert_target(&receiver);
	}
	stop_flipping = true;
	ASSERT_EQ(pthread_join(thread, NULL), 0);
}
