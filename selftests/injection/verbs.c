// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Verbs objects and connections without memory. What a refusal leaks is found
 * later: by kmemleak, and by the device's own count of objects when it goes.
 */

#include "counters.h"
#include "datagram.h"
#include "inject.h"
#include "rd_atomic.h"

#define MESSAGE_SIZE (16 * KIB)

static struct ibv_device *device;
static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_mr *mr;
static struct ibv_cq *cq;
static struct ibv_qp *qp;

static int outcome(const void *object)
{
	return object ? 0 : errno ?: ENOMSG;
}

static int open_context(void)
{
	return outcome(context = ibv_open_device(device));
}

static int create_pd(void)
{
	return outcome(pd = ibv_alloc_pd(context));
}

static void destroy_pd(void)
{
	SUCCEEDS(ibv_dealloc_pd(pd));
}

static void close_context(void)
{
	SUCCEEDS(create_pd());
	SUCCEEDS(ibv_close_device(context));
}

KTAP_TEST(context_without_memory)
{
	lab_prepare();
	device = find_device(h1.device);
	/* libibverbs has errors of its own for a device node that it cannot open. */
	inject_only_in("ib_uverbs_ioctl");
	fail_each_allocation(open_context, close_context);
}

KTAP_TEST(pd_without_memory)
{
	controller_open();
	context = verbs;
	fail_each_allocation(create_pd, destroy_pd);
}

static int create_cq(void)
{
	return outcome(cq = ibv_create_cq(context, 256, NULL, NULL, 0));
}

static void destroy_cq(void)
{
	struct ibv_wc wc;

	ASSERT_EQ(ibv_poll_cq(cq, 1, &wc), 0);
	SUCCEEDS(ibv_destroy_cq(cq));
}

KTAP_TEST(cq_without_memory)
{
	controller_open();
	context = verbs;
	fail_each_allocation(create_cq, destroy_cq);
}

static int create_mr(void)
{
	return outcome(mr = ibv_reg_mr(receiver.pd, receiver.target, MESSAGE_SIZE, WRITABLE));
}

static void destroy_mr(void)
{
	receiver.target_mr = mr;
	transfer(&sender);
	SUCCEEDS(ibv_dereg_mr(mr));
}

KTAP_TEST(mr_without_memory)
{
	size_t before;

	lab_prepare();
	open_mrc_pair();
	connect_mrc_pair();
	before = pinned_bytes();
	fail_each_allocation(create_mr, destroy_mr);
	ASSERT_EQ(pinned_bytes(), before);
}

/* Only an array that fits a page can be refused: a larger one falls back on vmalloc(). */
static const struct size {
	const char *name;
	uint32_t depth;
	uint32_t evs;
	uint8_t mpr;
} sizes[] = {
	{ "small", 4, 4, 1 },
	{ "large", 128, 512, 8 },
};

static struct ibv_qp_init_attr rc_init;

static int create_rc_qp(void)
{
	return outcome(qp = ibv_create_qp(pd, &rc_init));
}

static void destroy_rc_qp(void)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	SUCCEEDS(ibv_query_qp(qp, &attr, IBV_QP_STATE, &init));
	ASSERT_EQ(attr.qp_state, IBV_QPS_RESET);
	SUCCEEDS(ibv_destroy_qp(qp));
}

static void rc_qp_without_memory(const struct size *size)
{
	controller_open();
	context = verbs;
	SUCCEEDS(create_pd());
	SUCCEEDS(create_cq());
	rc_init = (struct ibv_qp_init_attr){
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { size->depth, size->depth, 1, 1, 0 },
		.qp_type = IBV_QPT_RC,
	};
	fail_each_allocation(create_rc_qp, destroy_rc_qp);
	destroy_cq();
	destroy_pd();
}

KTAP_TABLE(rc_qp_without_memory, sizes)

static struct ibv_srq *srq;

static int create_shared_queue(void)
{
	return outcome(srq = ibv_create_srq(pd, &(struct ibv_srq_init_attr){ .attr = { 4, 1 } }));
}

static void destroy_shared_queue(void)
{
	struct ibv_recv_wr *bad;

	SUCCEEDS(ibv_post_srq_recv(srq, &(struct ibv_recv_wr){}, &bad));
	SUCCEEDS(ibv_destroy_srq(srq));
}

KTAP_TEST(srq_without_memory)
{
	controller_open();
	context = verbs;
	SUCCEEDS(create_pd());
	fail_each_allocation(create_shared_queue, destroy_shared_queue);
	destroy_pd();
}

static struct ibv_ah_attr address;
static struct ibv_ah *ah;

static int create_ah(void)
{
	return outcome(ah = ibv_create_ah(sender.pd, &address));
}

static void send_and_destroy_ah(void)
{
	assert_datagram_arrives(&sender, ah);
	SUCCEEDS(ibv_destroy_ah(ah));
}

KTAP_TEST(ah_without_memory)
{
	open_datagram_pair();
	address = peer_attr(&sender).ah_attr;
	/* The RDMA core has errors of its own for an address that it cannot resolve. */
	inject_only_in("mrc_create_ah");
	fail_each_allocation(create_ah, send_and_destroy_ah);
}

static struct ibv_qp_attr ud_attr;

/* A refused step leaves the QP where it was, so a second try goes on from there. */
static int start_ud_qp(void)
{
	struct ibv_qp_init_attr_ex init = qp_init_attr(&sender);
	int error = sender.qp ? 0 : outcome(sender.qp = ibv_create_qp_ex(sender.context, &init));

	while (!error && sender.qp->state < IBV_QPS_RTS)
		error = try_move(&sender, ud_attr, sender.qp->state + 1);
	return error;
}

static void send_and_destroy_ud_qp(void)
{
	assert_datagram_arrives(&sender, ah);
	SUCCEEDS(ibv_destroy_qp(sender.qp));
	sender.qp = NULL;
}

KTAP_TEST(ud_qp_without_memory)
{
	setup.cap.max_send_wr = setup.cap.max_recv_wr = sizes[0].depth;
	open_datagram_pair();
	ud_attr = peer_attr(&sender);
	ah = peer_ah(&sender);
	send_and_destroy_ud_qp();
	inject_only_in_module();
	fail_each_allocation(start_ud_qp, send_and_destroy_ud_qp);
}

static struct ibv_qp_attr rc_attr;

static int connect_rc_sender(void)
{
	int error = 0;

	while (!error && sender.qp->state < IBV_QPS_RTS)
		error = try_move(&sender, rc_attr, sender.qp->state + 1);
	return error;
}

static void read_and_reset_qps(void)
{
	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTS);
	assert_can_read(&sender);
	assert_can_read(&receiver);
	force_state(&sender, IBV_QPS_RESET);
	force_state(&receiver, IBV_QPS_RESET);
	/* Out of reach of any packet that is still on its way. */
	setup.psn = (setup.psn + 0x4000) & PSN_MASK;
	rc_attr = peer_attr(&sender);
}

KTAP_TEST(response_stream_without_memory)
{
	allow_rd_atomic();
	open_pair();
	rc_attr = peer_attr(&sender);
	inject_only_in("mrc_modify_qp");
	fail_each_allocation(connect_rc_sender, read_and_reset_qps);
}

static int grow_cq(void)
{
	return ibv_resize_cq(receiver.recv_cq, 2 * setup.cap.max_recv_wr);
}

static int grow_srq(void)
{
	struct ibv_srq_attr attr = { .max_wr = 2 * setup.srq_depth };

	return ibv_modify_srq(receiver.srq, &attr, IBV_SRQ_MAX_WR);
}

/* Leaves an entry in the receiver's CQ, and one in its SRQ. */
static void connect_with_entries_pending(void)
{
	connect_pair();
	post_receives(&receiver, 0, 2);
	post_write_imm(&sender, 0, 0, 0);
	expect_send(&sender, 0, IBV_WC_SUCCESS);
}

static void take_entries_and_start_again(void)
{
	expect_receive(&receiver, 0, 0);
	post_write_imm(&sender, 1, 0, 0);
	expect_receive(&receiver, 1, 0);
	endpoint_close(&sender);
	endpoint_close(&receiver);
	connect_with_entries_pending();
}

static const struct resize {
	const char *name;
	const char *function;
	int (*grow)(void);
} resizes[] = { { "CQ", "mrc_resize_cq", grow_cq }, { "SRQ", "mrc_modify_srq", grow_srq } };

static void resize_without_memory(const struct resize *resize)
{
	setup.srq_depth = 4;
	connect_with_entries_pending();
	inject_only_in(resize->function);
	fail_each_allocation(resize->grow, take_entries_and_start_again);
}

KTAP_TABLE(resize_without_memory, resizes)

static int create_sender(void)
{
	return outcome(sender.mrc.qp = mrc_create_qp(sender.mrc.context, &sender.mrc.init));
}

static void use_and_destroy_qps(void)
{
	SUCCEEDS(mrc_get_qpn(sender.mrc.qp, &sender.mrc.qpn));
	connect_mrc_pair();
	transfer(&sender);
	SUCCEEDS(mrc_destroy_qp(sender.mrc.qp));
	SUCCEEDS(set_state(&receiver, IBV_QPS_RESET));
}

KTAP_TEST(mrc_qp_without_memory)
{
	lab_prepare();
	open_mrc_pair();
	sender.mrc.init.cap.max_send_wr = sizes[0].depth;
	fail_each_allocation(create_sender, use_and_destroy_qps);
}

/* A refused step must leave the QP where it was, so a second try goes on from there. */
static int connect_sender(void)
{
	static enum ibv_qp_state reached;
	static int error;

	/* Except that the RDMA core writes its part of the response after the change. */
	if (error == EFAULT) {
		reached = IBV_QPS_RESET;
		SUCCEEDS(set_state(&sender, reached));
	}
	for (error = 0; reached < IBV_QPS_RTS; reached++) {
		error = try_step(&sender, reached + 1);
		if (error)
			return error;
	}
	reached = IBV_QPS_RESET;
	return 0;
}

static void use_and_reset_qps(void)
{
	connect_to(&receiver, &sender);
	transfer(&sender);
	transfer(&receiver);
	SUCCEEDS(set_state(&sender, IBV_QPS_RESET));
	SUCCEEDS(set_state(&receiver, IBV_QPS_RESET));
	/* Out of reach of any packet that is still on its way. */
	sender.mrc.verbs_attr.sq_psn = receiver.mrc.verbs_attr.sq_psn =
		(sender.mrc.verbs_attr.sq_psn + 0x4000) & 0xffffff;
	aim(&sender, &receiver);
}

static void connection_without_memory(const struct size *size)
{
	controller_start();
	make_udp_profile(size->evs);
	open_mrc_pair();
	create_qp(&sender);
	create_qp(&receiver);
	aim(&sender, &receiver);
	sender.mrc.attr.profile.ev_profile_id = PROFILE;
	sender.mrc.attr.mpr.mpr = size->mpr;
	sender.mrc.mask[IBV_QPS_INIT] = MRC_QP_EV_PROFILE_ID;
	sender.mrc.mask[IBV_QPS_RTR] = MRC_QP_MPR;
	fail_each_allocation(connect_sender, use_and_reset_qps);
	/* No refusal has kept hold of the profile. */
	SUCCEEDS(move(EV_KIND, PROFILE, OFFLINE));
}

KTAP_TABLE(connection_without_memory, sizes)

KTAP_TEST(traffic_survives_a_shortage_of_packets)
{
	lab_prepare();
	open_mrc_pair();
	connect_mrc_pair();
	counters_start();
	inject_only_in_module();
	fail_at_random(10);
	for (int i = 0; i < 200; i++)
		transfer(&sender);
	fail_at_random(0);
	ASSERT_GT(counted(&h1, "tx_no_memory"), 0);
	ASSERT_GT(counted(&h2, "tx_no_memory"), 0);
}
