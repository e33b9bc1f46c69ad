// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* With dynamic debug on, the kernel's log says which attribute was refused, and why. */
#include "traffic.h"

#define DEBUG_LINES(sign) "echo module rdma_mrc " sign "p >/proc/dynamic_debug/control"

static void expect_line(const char *text)
{
	run(NULL, "dmesg | tail -n 5 | grep -qF \"mrc1: %s\"", text);
}

KTAP_TEST(refusals_name_their_attribute)
{
	struct ibv_qp_init_attr_ex init;
	struct ibv_qp_attr attr;
	struct request request;

	open_pair();
	lab_undo_with(DEBUG_LINES("-"));
	run(NULL, DEBUG_LINES("+"));

	init = qp_init_attr(&sender);
	init.cap.max_send_sge = 33;
	ASSERT_REFUSED(ibv_create_qp_ex(sender.context, &init), EINVAL);
	expect_line("cap->max_send_sge: 33 is not from 0 to 32");

	attr = peer_attr(&sender);
	advance(&sender, attr, IBV_QPS_RTR);
	attr.retry_cnt = 8;
	ASSERT_EQ(try_move(&sender, attr, IBV_QPS_RTS), EINVAL);
	expect_line("attr->retry_cnt: 8 is not from 0 to 7");

	advance(&sender, peer_attr(&sender), IBV_QPS_RTS);
	make_write(&request, &sender, 1, 0, 100);
	request.sge.lkey++;
	post_doomed(&sender, &request);
	expect_send(&sender, 1, IBV_WC_LOC_PROT_ERR);
	expect_line("send request: SGE 0 has a bad lkey, range or right");
}
