// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The calls of mrcdv.h: their refusals, profiles, and the room in queues. */
#include <string.h>
#include <sys/prctl.h>

#include "controller.h"
#include "streaming.h"

KTAP_TEST(queries_zero_what_a_newer_caller_adds)
{
	struct {
		struct mrcdv_device_attr known;
		uint64_t newer;
	} attr;
	struct mrcdv_room room;

	endpoint_open(&sender, &h1);
	memset(&attr, 0xff, sizeof(attr));
	ASSERT_EQ(mrcdv_query_device(sender.context, &attr.known, sizeof(attr)), 0);
	ASSERT_EQ(attr.known.comp_mask, 0);
	ASSERT_EQ(attr.known.recv_flags, MRCDV_RECV_BARE_IMM | MRCDV_RECV_PACKED);
	ASSERT_EQ(attr.known.max_pack_align, 4096);
	ASSERT_EQ(attr.newer, 0);
	ASSERT_EQ(mrcdv_query_device(sender.context, &attr.known, sizeof(attr.known) - 1), EINVAL);
	ASSERT_EQ(mrcdv_query_device(sender.context, NULL, sizeof(attr)), EINVAL);
	ASSERT_EQ(mrcdv_query_room(sender.qp, &room, sizeof(room) - 1), EINVAL);
}

KTAP_TEST(modify_refuses_bad_attributes_and_changes_nothing)
{
	static const struct {
		struct mrcdv_qp_attr attr;
		int error;
	} refusals[] = {
		{ { 0, 0, 0, MRCDV_RECV_PACKED, 0 }, EINVAL },
		{ { 1ULL << 40 | MRCDV_QP_RECV, 0, 0, MRCDV_RECV_PACKED, 0 }, EOPNOTSUPP },
		{ { MRCDV_QP_RECV, 0, 0, 1 << 8 | MRCDV_RECV_PACKED, 0 }, EOPNOTSUPP },
		{ { MRCDV_QP_RECV, 0, 0, MRCDV_RECV_PACKED, 24 }, EINVAL },
		{ { MRCDV_QP_RECV, 0, 0, MRCDV_RECV_PACKED, 8192 }, EINVAL },
		{ { MRCDV_QP_RECV, 0, 0, MRCDV_RECV_BARE_IMM, 8 }, EINVAL },
		{ { MRCDV_QP_RECV | MRCDV_QP_EV_PROFILE, 99, 0, MRCDV_RECV_PACKED, 0 }, ENOENT },
		{ { MRCDV_QP_RECV | MRCDV_QP_CC_PROFILE, 0, 99, MRCDV_RECV_PACKED, 0 }, ENOENT },
	};
	struct {
		struct mrcdv_qp_attr known;
		uint64_t newer;
	} longer = { .known.comp_mask = MRCDV_QP_RECV };

	open_pair();
	ASSERT_EQ(MODIFY(&receiver, MRCDV_QP_RECV, .recv_flags = MRCDV_RECV_PACKED), EINVAL);
	advance(&receiver, peer_attr(&receiver), IBV_QPS_INIT);

	ASSERT_EQ(mrcdv_modify_qp(receiver.qp, &longer.known, sizeof(longer)), 0);
	longer.newer = 1ULL << 56;
	ASSERT_EQ(mrcdv_modify_qp(receiver.qp, &longer.known, sizeof(longer)), EOPNOTSUPP);
	ASSERT_EQ(mrcdv_modify_qp(receiver.qp, &longer.known, sizeof(longer.known) - 1), EINVAL);
	ASSERT_EQ(mrcdv_modify_qp(receiver.qp, NULL, sizeof(longer)), EINVAL);
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		errno = 0;
		ASSERT_EQ(mrcdv_modify_qp(receiver.qp, &refusals[i].attr, sizeof(refusals[i].attr)),
			  refusals[i].error);
		ASSERT_EQ(errno, refusals[i].error);
	}

	connect_endpoints(&sender, &receiver);
	ASSERT_EQ(MODIFY(&receiver, MRCDV_QP_RECV, .recv_flags = MRCDV_RECV_PACKED), EINVAL);
	assert_can_send(&sender);

	setup.qp_type = IBV_QPT_UD;
	replace_qp(&receiver);
	advance(&receiver, peer_attr(&receiver), IBV_QPS_INIT);
	ASSERT_EQ(MODIFY(&receiver, MRCDV_QP_RECV, .recv_flags = MRCDV_RECV_PACKED), EOPNOTSUPP);
}

KTAP_TEST(rc_qp_uses_the_profiles_that_it_names)
{
	controller_start();
	make_udp_profile(1);
	make_nscc_profile(&(struct mrc_ctl_cc_nscc_cfg){ .max_cwnd = 20000 });
	open_pair();
	advance(&sender, peer_attr(&sender), IBV_QPS_INIT);
	ASSERT_EQ(MODIFY(&sender, MRCDV_QP_EV_PROFILE, .ev_profile = PROFILE), 0);
	ASSERT_EQ(MODIFY(&sender, MRCDV_QP_CC_PROFILE, .cc_profile = CC), 0);
	connect_endpoints(&sender, &receiver);
	assert_can_write(&sender);

	run(NULL,
	    "mrcctl -j qp show mrc1 qpn %u | jq -e '.[0] | .window <= 20000 and .cc_profile == %d"
	    " and .evs == 1 and .paths[0].ev == \"%d\" and .paths[0].packets >= 3' >/dev/null",
	    sender.qp->qp_num, CC, FIRST_PORT);
	FAILS(move(EV_KIND, PROFILE, OFFLINE), EBUSY);
}

KTAP_TEST(room_follows_posts_and_polls)
{
	struct request request;
	struct mrcdv_room room;

	setup.cap.max_send_wr = 4;
	setup.cap.max_recv_wr = 8;
	connect_pair();
	room = room_of(&sender);
	ASSERT(room.send_queue == 4 && room.send_cq == 4 && room.recv_queue == 8 &&
	       room.recv_cq == 8);

	/* The peer has no receive, so these stay in the queue. */
	for (uint32_t id = 0; id < 4; id++) {
		post_write_imm(&sender, id, 0, 8);
		ASSERT_EQ(room_of(&sender).send_queue, 3 - id);
	}
	make_write(&request, &sender, 4, 0, 8);
	ASSERT_EQ(try_post(&sender, &request), ENOMEM);

	post_receives(&receiver, 0, 7);
	WAIT_UNTIL(!room_of(&sender).send_cq);
	ASSERT_EQ(room_of(&sender).send_queue, 4);
	expect_send(&sender, 0, IBV_WC_SUCCESS);
	ASSERT_EQ(room_of(&sender).send_cq, 1);
	room = room_of(&receiver);
	ASSERT(room.recv_queue == 5 && room.recv_cq == 4);
}

KTAP_TEST(room_needs_no_system_call)
{
	static volatile char filter;
	struct mrcdv_room room;
	int err;

	endpoint_open(&sender, &h1);
	/* While the filter blocks, any system call kills the test with SIGSYS. */
	ASSERT_EQ(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &filter), 0);
	filter = SYSCALL_DISPATCH_FILTER_BLOCK;
	err = mrcdv_query_room(sender.qp, &room, sizeof(room));
	filter = SYSCALL_DISPATCH_FILTER_ALLOW;
	ASSERT_EQ(err, 0);
	ASSERT_EQ(room.send_queue, sender.cap.max_send_wr);
}

KTAP_TEST(calls_fail_once_the_device_is_gone)
{
	struct mrcdv_room room;

	open_pair();
	advance(&sender, peer_attr(&sender), IBV_QPS_INIT);
	replace_device_afterwards();
	run(NULL, "rdma link delete mrc1");
	ASSERT_EQ(mrcdv_query_room(sender.qp, &room, sizeof(room)), EIO);
	ASSERT_EQ(MODIFY(&sender, MRCDV_QP_RECV, .recv_flags = MRCDV_RECV_PACKED), EIO);
}

KTAP_TEST(calls_refuse_another_drivers_objects)
{
	struct mrcdv_device_attr attr;
	struct mrcdv_room room;

	lab_undo_with("ip link delete other");
	run(NULL, "ip link add other type dummy && rdma link add other0 type rxe netdev other");
	endpoint_init(&sender, &h1, open_device_named("other0"));
	endpoint_equip(&sender);
	replace_qp(&sender);
	ASSERT_EQ(mrcdv_query_device(sender.context, &attr, sizeof(attr)), EOPNOTSUPP);
	ASSERT_EQ(mrcdv_query_room(sender.qp, &room, sizeof(room)), EOPNOTSUPP);
	ASSERT_EQ(MODIFY(&sender, MRCDV_QP_RECV, .recv_flags = MRCDV_RECV_PACKED), EOPNOTSUPP);
}
