// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * No user can keep a CPU in the kernel. Nothing here is timed: a loop that kept
 * its CPU would stop the case from ending, and the kernel would report a stall.
 */
#include <sched.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "counters.h"
#include "traffic.h"

#define DEPTH 16384
#define REGION (4 * MIB)
#define SILENT_QPS 128

/* Each CPU runs a task, and passes through the RCU grace period of a deregistration. */
static void assert_cpus_are_shared(void)
{
	for (int cpu = 0; cpu < get_nprocs(); cpu++) {
		cpu_set_t only;

		CPU_ZERO(&only);
		CPU_SET(cpu, &only);
		ASSERT_EQ(sched_setaffinity(0, sizeof(only), &only), 0);
		for (int turn = 0; turn < 3; turn++) {
			usleep(1000);
			ASSERT_EQ(ibv_dereg_mr(register_memory(sender.pd, sender.source, PAGE, 0)),
				  0);
		}
	}
}

/* 64 GiB in the smallest packets, with one call. */
static void post_endless_work(struct endpoint *from)
{
	static struct request chain[DEPTH];

	for (size_t id = 0; id < ARRAY_SIZE(chain); id++) {
		make_write(&chain[id], from, id, 0, REGION);
		chain[id].wr.send_flags = 0;
		if (id)
			chain[id - 1].wr.next = &chain[id].wr;
	}
	post_doomed(from, chain);
}

static const struct route {
	const char *name;
	const struct host *to;
} routes[] = {
	{ "to another host", &h2 },
	{ "to its own", &h1 },
};

/* Replies come back on the CPU that sent, and each of them lets it send more. */
static void endless_traffic_holds_no_cpu(const struct route *route)
{
	uint64_t before;

	setup.size = REGION;
	setup.mtu = IBV_MTU_256;
	setup.cap.max_send_wr = DEPTH;
	/* Never give up, however long the guest stalls. */
	setup.timeout = 0;
	counters_start();
	drop_privileges(NOBODY, 8 * REGION);
	endpoint_open(&sender, &h1);
	endpoint_open(&receiver, route->to);
	connect_endpoints(&sender, &receiver);
	post_endless_work(&sender);
	post_endless_work(&receiver);

	assert_cpus_are_shared();
	before = counted(&h1, "rx_data_packets");
	WAIT_UNTIL(counted(&h1, "rx_data_packets") > before);
	assert_no_completion(&sender);
	endpoint_close(&sender);
}

KTAP_TABLE(endless_traffic_holds_no_cpu, routes)

KTAP_TEST(shortest_timers_of_many_qps_hold_no_cpu)
{
	struct ibv_qp *qps[SILENT_QPS];
	struct ibv_qp_attr attr;

	/* Their peer stays in RESET. */
	setup.timeout = 1;
	setup.cq_depth = SILENT_QPS;
	drop_privileges(NOBODY, MIB);
	open_pair();
	attr = peer_attr(&sender);
	for (int i = 0; i < SILENT_QPS; i++) {
		struct ibv_qp_init_attr_ex init = qp_init_attr(&sender);

		sender.qp = qps[i] = ibv_create_qp_ex(sender.context, &init);
		ASSERT(sender.qp);
		advance(&sender, attr, IBV_QPS_RTS);
	}
	for (int i = 0; i < SILENT_QPS; i++) {
		struct request request;

		sender.qp = qps[i];
		make_write(&request, &sender, i, 0, 8);
		post_doomed(&sender, &request);
	}

	assert_cpus_are_shared();
	for (int i = 0; i < SILENT_QPS; i++)
		ASSERT_EQ(next_completion(sender.send_cq).status, IBV_WC_RETRY_EXC_ERR);
	assert_no_completion(&sender);
}
