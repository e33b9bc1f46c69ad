// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Devices, profiles and endpoint batches without memory. */
#include <net/if.h>
#include <unistd.h>

#include "inject.h"
#include "netlink.h"

#define EVS 4
#define BATCH 4
/* Ample for an answer; it passes in full for each request that could not be sent. */
#define BATCH_TIMEOUT_NS (500 * NS_PER_MS)

static const struct kind *kind;
static struct mrc_nl nl;
static uint32_t netdevs[2], device_index;

static int outcome(int result)
{
	return result ? errno : 0;
}

static uint32_t free_evs(void)
{
	struct mrc_ctl_device_attr limits;

	SUCCEEDS(mrc_ctl_query_device(verbs, &limits));
	return limits.ev.ev_free_count;
}

static int create_profile(void)
{
	return outcome(kind->create(kind->id) ?: move(kind, kind->id, ONLINE));
}

static void delete_profile(void)
{
	ASSERT_EQ(profile_state(kind, kind->id), ONLINE);
	SUCCEEDS(move(kind, kind->id, OFFLINE));
	SUCCEEDS(move(kind, kind->id, INIT));
}

static void profile_without_memory(const struct kind *row)
{
	uint32_t before;

	kind = row;
	controller_start();
	before = free_evs();
	inject_only_in_module();
	fail_each_allocation(create_profile, delete_profile);
	ASSERT_EQ(free_evs(), before);
}

KTAP_TABLE(profile_without_memory, kinds)

static int create_generated_profile(void)
{
	struct mrc_ctl_ev_field field = { 16, 0, FIRST_PORT, FIRST_PORT + EVS - 1, 0xffff };

	return outcome(create_generated(PROFILE, EVS, &field, 1) ?: move(EV_KIND, PROFILE, ONLINE));
}

KTAP_TEST(generated_profile_without_memory)
{
	kind = EV_KIND;
	controller_start();
	make_udp_format();
	inject_only_in_module();
	fail_each_allocation(create_generated_profile, delete_profile);
}

static int replace_first_ev(void)
{
	return outcome(replace_ev(PROFILE, udp_ev(FIRST_PORT), udp_ev(FIRST_PORT + EVS)));
}

static void use_and_restore_ev(void)
{
	transfer(&sender);
	SUCCEEDS(replace_ev(PROFILE, udp_ev(FIRST_PORT + EVS), udp_ev(FIRST_PORT)));
}

/* If a refused replacement had half happened, the second try would find no such EV. */
KTAP_TEST(change_to_a_profile_in_use_without_memory)
{
	controller_start();
	make_udp_profile(EVS);
	open_mrc_pair();
	sender.mrc.attr.profile.ev_profile_id = PROFILE;
	sender.mrc.mask[IBV_QPS_INIT] = MRC_QP_EV_PROFILE_ID;
	connect_mrc_pair();
	inject_only_in_module();
	fail_each_allocation(replace_first_ev, use_and_restore_ev);
}

static int probe(void)
{
	struct mrc_ctl_ep_req requests[BATCH];
	struct mrc_ctl_ep_rsp responses[BATCH];
	int answered;

	for (int i = 0; i < BATCH; i++)
		requests[i] = (struct mrc_ctl_ep_req){
			.req_id = i,
			.sgid = gid_of(&h1, false),
			.dgid = gid_of(&h2, false),
			.ev_fmt_mode = MRC_CTL_EV_FMT_MODE_UDP,
			.req_ev = udp_ev(FIRST_PORT + i),
		};
	if (!mrc_ctl_ep_batch_send_wait(mrc, 0, MRC_CTL_EP_OP_EV_PROBE, requests, BATCH,
					BATCH_TIMEOUT_NS, responses, &answered))
		return 0;
	/* A request that cannot be built is as good as lost. */
	return errno == ETIMEDOUT ? 0 : errno;
}

static void probe_again(void)
{
	struct mrc_ctl_ep_req request = {
		.sgid = gid_of(&h1, false),
		.dgid = gid_of(&h2, false),
		.ev_fmt_mode = MRC_CTL_EV_FMT_MODE_UDP,
		.req_ev = udp_ev(FIRST_PORT),
	};
	struct mrc_ctl_ep_rsp response;
	int answered;

	WAIT_UNTIL(!mrc_ctl_ep_batch_send_wait(mrc, 0, MRC_CTL_EP_OP_EV_PROBE, &request, 1,
					       BATCH_TIMEOUT_NS, &response, &answered));
}

KTAP_TEST(endpoint_batch_without_memory)
{
	controller_start();
	inject_only_in_module();
	fail_each_allocation(probe, probe_again);
}

static int keep_index(const struct mrc_nl_attrs *attrs, void *unused)
{
	(void)unused;
	device_index = mrc_nl_uint(attrs, MRC_A_DEV_INDEX);
	return 0;
}

static int create_device(void)
{
	struct mrc_nl_request request;

	mrc_nl_begin(&request, MRC_CMD_DEV_NEW);
	mrc_nl_put_string(&request, MRC_A_DEV_NAME, "starved");
	for (size_t i = 0; i < ARRAY_SIZE(netdevs); i++)
		mrc_nl_put_u32(&request, MRC_A_DEV_IFINDEX, netdevs[i]);
	return -mrc_nl_do(&nl, &request, keep_index, NULL);
}

static void delete_device(void)
{
	struct mrc_nl_request request;

	mrc_nl_begin(&request, MRC_CMD_DEV_DEL);
	mrc_nl_put_u32(&request, MRC_A_DEV_INDEX, device_index);
	SUCCEEDS(mrc_nl_do(&nl, &request, NULL, NULL));
}

static void sweep_device(void)
{
	lab_undo_with("ip link delete port1");
	run(NULL, "ip link add port1 type veth peer name port2");
	netdevs[0] = if_nametoindex("port1");
	netdevs[1] = if_nametoindex("port2");
	SUCCEEDS(mrc_nl_open(&nl));
	fail_each_allocation(create_device, delete_device);
}

/* The core makes a thousand sysfs files as it registers a device, and logs each failure. */
KTAP_TEST(device_without_memory)
{
	inject_only_in_module();
	inject_never_in("ib_register_device");
	sweep_device();
}

KTAP_TEST(counters_of_a_device_without_memory)
{
	inject_only_in("rdma_alloc_hw_stats_struct");
	sweep_device();
}
