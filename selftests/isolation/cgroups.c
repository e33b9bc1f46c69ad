// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An administrator's means of bounding a user: the rdma and memory cgroups. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "traffic.h"

#define CGROUPS "/sys/fs/cgroup"
#define GROUP CGROUPS "/limited"
/* What the cgroup may have charged in advance, or not yet given back, on all CPUs. */
#define SLACK MIB

static void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		FAIL("cannot write \"%s\" to %s", text, path);
	close(fd);
}

static void join_group(void)
{
	/* Linux 6.12 uses a freed cgroup if that was removed with a limit set; see security.md. */
	lab_undo_with("echo mrc1 hca_handle=max hca_object=max >" GROUP
		      "/rdma.max && rmdir " GROUP);
	write_file(CGROUPS "/cgroup.subtree_control", "+rdma +memory");
	ASSERT_EQ(mkdir(GROUP, 0755), 0);
	write_file(GROUP "/cgroup.procs", "0");
}

KTAP_TEST(rdma_cgroup_limits_contexts)
{
	struct ibv_context *only;

	join_group();
	write_file(GROUP "/rdma.max", "mrc1 hca_handle=1");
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
	join_group();
	write_file(GROUP "/rdma.max", "mrc1 hca_object=7");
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

static int64_t charged(void)
{
	return strtoll(read_line(GROUP "/memory.current"), NULL, 10);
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

	join_group();
	drop_privileges(NOBODY, MIB);
	endpoint_open(&sender, &h1);
	attr = qp_init_attr(&sender);
	attr.cap = (struct ibv_qp_cap){ 16384, 16384, 16, 16, 512 };
	charged_before = charged();
	used_before = vmalloc_used();

	cq = ibv_create_cq(sender.context, 1 << 18, NULL, NULL, 0);
	qp = ibv_create_qp_ex(sender.context, &attr);
	ASSERT(cq && qp);
	ktap_note("%ld KiB charged", (charged() - charged_before) >> 10);
	ASSERT_GT(charged() - charged_before, 16 * MIB);
	ASSERT_GT(charged() - charged_before + (int64_t)SLACK, vmalloc_used() - used_before);

	ASSERT_EQ(ibv_destroy_qp(qp), 0);
	ASSERT_EQ(ibv_destroy_cq(cq), 0);
	WAIT_UNTIL(charged() < charged_before + (int64_t)SLACK);
}

KTAP_TEST(memory_cgroup_pays_for_connections)
{
	const int count = 64;
	struct ibv_qp_attr attr;
	struct ibv_qp *qps[count];
	int64_t before;

	join_group();
	drop_privileges(NOBODY, MIB);
	open_pair();
	attr = peer_attr(&sender);
	for (int i = 0; i < count; i++) {
		struct ibv_qp_init_attr_ex init = qp_init_attr(&sender);

		qps[i] = ibv_create_qp_ex(sender.context, &init);
		ASSERT(qps[i]);
	}

	before = charged();
	for (int i = 0; i < count; i++) {
		sender.qp = qps[i];
		advance(&sender, attr, IBV_QPS_RTS);
	}
	ktap_note("%ld KiB charged for each", (charged() - before) / count >> 10);
	/* A scoreboard of 512 packets, and the state of 128 EVs. */
	ASSERT_GT(charged() - before, 12 * KIB * count);
}
