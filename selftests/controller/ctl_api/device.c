// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Devices, ports, privilege, threads and processes. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "stream.h"

static struct mrc_ctl_device_attr limits(void)
{
	struct mrc_ctl_device_attr attr;

	SUCCEEDS(mrc_ctl_query_device(verbs, &attr));
	return attr;
}

KTAP_TEST(device_offers_everything_before_any_context)
{
	struct mrc_ctl_device_attr attr;

	lab_prepare();
	verbs = open_device_named(h1.device);
	become_ordinary_user();
	attr = limits();
	ASSERT_EQ(attr.mrc_ctl_protocol_version, MRC_CTL_PROTOCOL_VERSION_1);
	ASSERT_EQ(attr.opt_attr, 0x3f & ~MRC_CTL_OPT_CAP_EV_EXPLICIT_RANGE);
	ASSERT_EQ(attr.phy_port_mask, 1 << 1);
	ASSERT_EQ(attr.ev.ev_fmt_mode_mask, 7);
	ASSERT_EQ(attr.ev.ev_mode_mask, 7);
	ASSERT_EQ(attr.ev.ev_max_count_profile, MAX_EVS);
	ASSERT_EQ(attr.ev.ev_count_align, 1);
	ASSERT_EQ(attr.ev.ev_max_width, 256);
	ASSERT_EQ(attr.ev.ev_op_max_entries, 0);
	ASSERT_STRING(attr.cc.algorithms[0], NSCC);
	ASSERT(!attr.cc.algorithms[1]);
}

KTAP_TEST(extended_query_takes_either_context)
{
	struct mrc_ctl_device_attr attr;
	int supported;

	controller_start();
	for (int given = 1; given <= 3; given++) {
		supported = 0;
		SUCCEEDS(mrc_ctl_query_device_ex(given & 1 ? verbs : NULL, given & 2 ? mrc : NULL,
						 &attr, &supported));
		ASSERT_EQ(supported, 1);
		ASSERT_EQ(attr.ev.ev_free_count, limits().ev.ev_free_count);
	}
	FAILS(mrc_ctl_query_device_ex(NULL, NULL, &attr, &supported), EINVAL);
	FAILS(mrc_ctl_query_device_ex(verbs, mrc, NULL, &supported), EINVAL);
	FAILS(mrc_ctl_query_device_ex(verbs, mrc, &attr, NULL), EINVAL);
	FAILS(mrc_ctl_query_device(NULL, &attr), EINVAL);
	FAILS(mrc_ctl_query_device(verbs, NULL), EINVAL);
}

KTAP_TEST(other_devices_are_unsupported)
{
	struct mrc_ctl_device_attr attr;
	int supported = 1;

	lab_undo_with("rdma link delete other0 && ip link delete other");
	run(NULL, "ip link add other type dummy && rdma link add other0 type rxe netdev other");
	verbs = open_device_named("other0");
	SUCCEEDS(mrc_ctl_query_device_ex(verbs, NULL, &attr, &supported));
	ASSERT_EQ(supported, 0);
	FAILS(mrc_ctl_query_device(verbs, &attr), EOPNOTSUPP);
}

KTAP_TEST(profiles_take_free_evs_until_none_are_left)
{
	uint32_t left;
	uint64_t id;

	controller_start();
	replace_device_afterwards();
	left = limits().ev.ev_max_count - 128;
	for (id = 100; left >= MAX_EVS; id++, left -= MAX_EVS) {
		ASSERT_EQ(limits().ev.ev_free_count, left);
		SUCCEEDS(create_explicit(id, MAX_EVS));
	}
	FAILS(create_explicit(id, left + 1), ENOSPC);
	SUCCEEDS(create_explicit(id, left));
	ASSERT_EQ(limits().ev.ev_free_count, 0);
	SUCCEEDS(move(EV_KIND, id, INIT));
	ASSERT_EQ(limits().ev.ev_free_count, left);
}

KTAP_TEST(device_holds_as_many_profiles_as_it_says)
{
	uint32_t room[ARRAY_SIZE(kinds)];

	controller_start();
	replace_device_afterwards();
	/* Two kinds have a profile 0. */
	room[EV_KIND - kinds] = limits().ev.ev_max_profiles - 1;
	room[FORMAT_KIND - kinds] = limits().ev.ev_max_fmt_profiles;
	room[CC_KIND - kinds] = limits().cc.cc_max_profiles - 1;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		for (uint32_t made = 0; made < room[i]; made++)
			SUCCEEDS(kinds[i].create(UINT64_MAX - made));
		FAILS(kinds[i].create(1), ENOSPC);
		SUCCEEDS(move(&kinds[i], UINT64_MAX, INIT));
		SUCCEEDS(kinds[i].create(1));
	}
}

static int set_port(uint8_t port, enum mrc_ctl_port_admin_state state)
{
	return mrc_ctl_modify_port(mrc, port, &(struct mrc_ctl_port_attr){ state },
				   MRC_CTL_PORT_ADMIN_STATE);
}

static enum ibv_port_state verbs_port_state(void)
{
	struct ibv_port_attr attr;

	SUCCEEDS(ibv_query_port(verbs, 1, &attr));
	return attr.state;
}

static void assert_port(enum mrc_ctl_port_admin_state admin, enum ibv_port_state state)
{
	struct mrc_ctl_port_attr attr = { -1 };

	SUCCEEDS(mrc_ctl_query_port(mrc, 1, &attr, MRC_CTL_PORT_ADMIN_STATE));
	ASSERT_EQ(attr.port_admin_state, admin);
	ASSERT_EQ(verbs_port_state(), state);
}

KTAP_TEST(a_disabled_port_is_down)
{
	controller_start();
	replace_device_afterwards();
	assert_port(MRC_CTL_PORT_ADMIN_ENABLED, IBV_PORT_ACTIVE);
	SUCCEEDS(set_port(1, MRC_CTL_PORT_ADMIN_DISABLED));
	assert_port(MRC_CTL_PORT_ADMIN_DISABLED, IBV_PORT_DOWN);
	SUCCEEDS(set_port(1, MRC_CTL_PORT_ADMIN_ENABLED));
	assert_port(MRC_CTL_PORT_ADMIN_ENABLED, IBV_PORT_ACTIVE);
	SUCCEEDS(stream_try_connect());
	stream_write();
}

KTAP_TEST(bad_port_calls_are_refused)
{
	struct mrc_ctl_port_attr attr = { MRC_CTL_PORT_ADMIN_DISABLED };

	controller_start();
	FAILS(set_port(0, MRC_CTL_PORT_ADMIN_DISABLED), EINVAL);
	FAILS(set_port(2, MRC_CTL_PORT_ADMIN_DISABLED), EINVAL);
	FAILS(set_port(1, 256), EINVAL);
	FAILS(mrc_ctl_modify_port(mrc, 1, &attr, 3), EINVAL);
	FAILS(mrc_ctl_modify_port(mrc, 1, NULL, MRC_CTL_PORT_ADMIN_STATE), EINVAL);
	FAILS(mrc_ctl_modify_port(NULL, 1, &attr, MRC_CTL_PORT_ADMIN_STATE), EINVAL);
	FAILS(mrc_ctl_query_port(mrc, 2, &attr, MRC_CTL_PORT_ADMIN_STATE), EINVAL);
	SUCCEEDS(mrc_ctl_modify_port(mrc, 1, &attr, 0));
	SUCCEEDS(mrc_ctl_query_port(mrc, 1, NULL, 0));
	assert_port(MRC_CTL_PORT_ADMIN_ENABLED, IBV_PORT_ACTIVE);
}

static void assert_every_call_fails(int error)
{
	struct mrc_ctl_ep_req probe = { .ev_fmt_mode = MRC_CTL_EV_FMT_MODE_UDP };
	enum mrc_ctl_profile_state next, current;
	struct mrc_ctl_port_attr port;
	struct mrc_ctl_ep_rsp response;
	int count;

	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		FAILS(kind->create(OTHER_PROFILE), error);
		FAILS(move(kind, kind->id, OFFLINE), error);
		FAILS(kind->query(kind->id, MRC_CTL_EV_PROFILE_STATE, &next, &current), error);
	}
	FAILS(set_ev_state(FIRST_PORT, MRC_CTL_EV_DENIED), error);
	FAILS(replace_ev(PROFILE, udp_ev(FIRST_PORT), udp_ev(1)), error);
	FAILS(set_port(1, MRC_CTL_PORT_ADMIN_DISABLED), error);
	FAILS(mrc_ctl_query_port(mrc, 1, &port, MRC_CTL_PORT_ADMIN_STATE), error);
	FAILS(mrc_ctl_ep_batch_send_wait(mrc, 0, MRC_CTL_EP_OP_EV_PROBE, &probe, 1, 1, &response,
					 &count),
	      error);
	ASSERT_NULL(mrc_ctl_create_ev_event_cq(mrc, 1, NULL, NULL, 0), error);
}

KTAP_TEST(an_ordinary_user_can_use_profiles_but_not_control_them)
{
	pid_t child;

	controller_start();
	make_udp_profile(4);
	make_nscc_profile(NULL);
	child = fork();
	if (!child) {
		become_ordinary_user();
		assert_every_call_fails(EPERM);
		controller_open();
		assert_every_call_fails(EPERM);
		stream_setup = (struct stream_setup){ .ev_profile = PROFILE, .cc_profile = CC };
		SUCCEEDS(stream_try_connect());
		stream_write();
		exit(EXIT_SUCCESS);
	}
	expect_clean_exit(child);
	ASSERT_EQ(ev_state(FIRST_PORT), MRC_CTL_EV_GOOD);
	ASSERT_EQ(profile_state(CC_KIND, CC), ONLINE);
	assert_port(MRC_CTL_PORT_ADMIN_ENABLED, IBV_PORT_ACTIVE);
}

KTAP_TEST(calls_on_a_removed_device_fail)
{
	struct mrc_ctl_device_attr attr;
	struct mrc_cq *cq;

	controller_start();
	make_udp_profile(4);
	cq = mrc_ctl_create_ev_event_cq(mrc, 1, NULL, NULL, 0);
	replace_device_afterwards();
	run(&h1, "rdma link delete mrc1 && rdma link add mrc1 type mrc netdev eth0");
	assert_every_call_fails(EIO);
	FAILS(mrc_ctl_query_device(verbs, &attr), EIO);
	SUCCEEDS(mrc_destroy_cq(cq));
	SUCCEEDS(mrc_destroy_context(mrc));
}

static int device_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];
	int count = 0;

	ASSERT(maps);
	while (fgets(line, sizeof(line), maps))
		count += !!strstr(line, "/dev/infiniband/uverbs");
	fclose(maps);
	return count;
}

KTAP_TEST(objects_of_a_removed_device_can_be_destroyed)
{
	struct mrc_comp_channel *channel;
	int without_queues;

	lab_prepare();
	open_mrc_endpoint(&sender, &h1);
	SUCCEEDS(mrc_destroy_cq(sender.mrc.cq));
	without_queues = device_mappings();
	SUCCEEDS(mrc_create_comp_channel(sender.mrc.context, &channel));
	use_cq(&sender, 1, channel);
	create_qp(&sender);
	replace_device_afterwards();
	run(&h1, "rdma link delete mrc1 && rdma link add mrc1 type mrc netdev eth0");

	ASSERT_GT(device_mappings(), without_queues);
	SUCCEEDS(mrc_destroy_qp(sender.mrc.qp));
	SUCCEEDS(mrc_destroy_cq(sender.mrc.cq));
	SUCCEEDS(mrc_destroy_comp_channel(channel));
	ASSERT_EQ(device_mappings(), without_queues);
	SUCCEEDS(mrc_destroy_context(sender.mrc.context));
	SUCCEEDS(ibv_close_device(sender.context));
	ASSERT_EQ(device_mappings(), 0);
}

KTAP_TEST(profiles_outlive_their_controller)
{
	pid_t child;

	lab_prepare();
	child = fork();
	if (!child) {
		controller_start();
		make_udp_profile(4);
		make_nscc_profile(NULL);
		SUCCEEDS(set_ev_state(FIRST_PORT + 1, MRC_CTL_EV_DENIED));
		SUCCEEDS(mrc_destroy_context(mrc));
		exit(ibv_close_device(verbs));
	}
	expect_clean_exit(child);

	controller_open();
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		ASSERT_EQ(profile_state(&kinds[i], kinds[i].id), ONLINE);
	ASSERT_EQ(ev_state(FIRST_PORT + 1), MRC_CTL_EV_DENIED);
}

#define WORKERS 4

static void *toggle_own_ev(void *number)
{
	uint16_t source_port = FIRST_PORT + (uintptr_t)number;

	for (int round = 0; round < 50; round++) {
		enum mrc_ctl_ev_state state = round % 2 ? MRC_CTL_EV_DENIED : MRC_CTL_EV_GOOD;

		SUCCEEDS(set_ev_state(source_port, state));
		ASSERT_EQ(ev_state(source_port), state);
		FAILS(set_ev_state(1, state), ENOENT);
	}
	return NULL;
}

KTAP_TEST(threads_and_a_forked_child_share_a_context)
{
	pthread_t threads[WORKERS];
	pid_t child;

	controller_start();
	make_udp_profile(WORKERS + 1);
	for (uintptr_t i = 0; i < WORKERS; i++)
		SUCCEEDS(pthread_create(&threads[i], NULL, toggle_own_ev, (void *)i));
	child = fork();
	if (!child)
		_exit(toggle_own_ev((void *)WORKERS) != NULL);
	expect_clean_exit(child);
	for (int i = 0; i < WORKERS; i++)
		SUCCEEDS(pthread_join(threads[i], NULL));
	for (int i = 0; i <= WORKERS; i++)
		ASSERT_EQ(ev_state(FIRST_PORT + i), MRC_CTL_EV_DENIED);
}

static void *keep_changing(void *stop)
{
	for (int round = 0; !*(atomic_bool *)stop; round++)
		SUCCEEDS(SET_CC(CC, MRC_CTL_CC_PROFILE_CONFIG,
				.cc_config = &(struct mrc_ctl_cc_nscc_cfg){ .max_cwnd = round }));
	return NULL;
}

KTAP_TEST(a_busy_controller_does_not_starve_a_long_query)
{
	const struct mrc_ctl_ev_op_entry *entries;
	static atomic_bool stop;
	pthread_t thread;

	controller_start();
	make_udp_profile(MAX_EVS);
	make_nscc_profile(NULL);
	SUCCEEDS(pthread_create(&thread, NULL, keep_changing, &stop));
	entries = list_evs(PROFILE, MAX_EVS);
	stop = true;
	SUCCEEDS(pthread_join(thread, NULL));
	for (int i = 0; i < MAX_EVS; i++)
		ASSERT_EQ(source_port_of(&entries[i].ev), FIRST_PORT + i);
}
