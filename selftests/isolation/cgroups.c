// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An administrator's means of bounding a user: the rdma and memory cgroups. */
#include <stdlib.h>

#include "cgroup.h"
#include "traffic.h"

/* What the cgroup may have charged in advance, or not yet given back, on all CPUs. */
#define SLACK MIB

KTAP_TEST(rdma_cgroup_limits_contexts)
{
	struct ibv_context *only;

	cgroup_join();
	cgroup_set("rdma.max", "mrc1 hca_handle=1");
	drop_privileges(NOBODY, MIB);
	only = open_device(&h1);
	ASSERT(!ibv_open_device(only->device));
	ASSERT_EQ(ibv_close_device(only), 0);
	assert_devices_work();
}

KTAP_TEST(rdma_cgroup_limits_objects)
{
	struct ibv_qp_init_attr_ex attr;
	struct ibv_pd *last;

	/* An endpoint has a PD, two MRs, two CQs and a QP. */
	cgroup_join();
	cgroup_set("rdma.max", "mrc1 hca_object=7");
	drop_privileges(NOBODY, MIB);
	connect_pair();
	attr = qp_init_attr(&sender);
	last = ibv_alloc_pd(sender.context);
	ASSERT(last);
	ASSERT_REFUSED(ibv_alloc_pd(sender.context), EAGAIN);
	ASSERT_REFUSED(ibv_reg_mr(sender.pd, sender.source, PAGE, 0), EAGAIN);
	ASSERT_REFUSED(ibv_create_cq(sender.context, 1, NULL, NULL, 0), EAGAIN);
	ASSERT_REFUSED(ibv_create_qp_ex(sender.context, &attr), EAGAIN);
	assert_can_write(&sender);

	ASSERT_EQ(ibv_dealloc_pd(last), 0);
	ASSERT(ibv_create_qp_ex(sender.context, &attr));
}

/* As the whole machine sees it, whoever pays. */
static int64_t vmalloc_used(void)
{
	return (int64_t)read_size("/proc/meminfo", "VmallocUsed:");
}

KTAP_TEST(memory_cgroup_pays_for_the_largest_queues)
{
	int64_t charged_before, used_before;
	struct ibv_qp_init_attr_ex attr;
	struct ibv_cq *cq;
	struct ibv_qp *qp;

	cgroup_join();
	drop_privileges(NOBODY, MIB);
	endpoint_open(&sender, &h1);
	attr = qp_init_attr(&sender);
	attr.cap = (struct ibv_qp_cap){ 16384, 16384, 16, 16, 512 };
	charged_before = cgroup_memory();
	used_before = vmalloc_used();

	cq = ibv_create_cq(sender.context, 1 << 18, NULL, NULL, 0);
	qp = ibv_create_qp_ex(sender.context, &attr);
	ASSERT(cq && qp);
	ktap_note("%ld KiB charged", (cgroup_memory() - charged_before) >> 10);
	ASSERT_GT(cgroup_memory() - charged_before, 16 * MIB);
	ASSERT_GT(cgroup_memory() - charged_before + (int64_t)SLACK, vmalloc_used() - used_before);

	ASSERT_EQ(ibv_destroy_qp(qp), 0);
	ASSERT_EQ(ibv_destroy_cq(cq), 0);
	WAIT_UNTIL(cgroup_memory() < charged_before + (int64_t)SLACK);
}

KTAP_TEST(memory_cgroup_pays_for_connections)
{
	const int count = 64;
	struct ibv_qp_attr attr;
	struct ibv_qp *qps[count];
	int64_t before;

	cgroup_join();
	drop_privileges(NOBODY, MIB);
	open_pair();
	attr = peer_attr(&sender);
	for (int i = 0; i < count; i++) {
		struct ibv_qp_init_attr_ex init = qp_init_attr(&sender);

		qps[i] = ibv_create_qp_ex(sender.context, &init);
		ASSERT(qps[i]);
	}

	before = cgroup_memory();
	for (int i = 0; i < count; i++) {
		sender.qp = qps[i];
		advance(&sender, attr, IBV_QPS_RTS);
	}
	ktap_note("%ld KiB charged for each", (cgroup_memory() - before) / count >> 10);
	/* A scoreboard of 512 packets, and the state of 128 EVs. */
	ASSERT_GT(cgroup_memory() - before, 12 * KIB * count);
}

static long ipv4_routes_in_use(void)
{
	run(NULL, "sed -n 2p /proc/net/stat/rt_cache >/run/routes");
	return strtol(read_line("/run/routes"), NULL, 16);
}

/* For an address with no route the kernel makes one at each lookup, and charges nobody. */
KTAP_TEST(qp_keeps_no_route_that_nobody_pays_for)
{
	long before;

	setup.mtu = IBV_MTU_256;
	connect_pair();
	lab_undo_with(RESTORE_FABRIC);
	run(&h1, "sysctl -qw net.ipv4.conf.all.rp_filter=0 && ip route del 10.0.0.0/24");
	before = ipv4_routes_in_use();
	post_write(&sender, 1, 0, 256 * 256);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	/* It has used all of its 128 EVs. */
	WAIT_UNTIL(ipv4_routes_in_use() < before + 32);
}
