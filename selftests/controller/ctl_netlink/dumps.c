// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Dumps of many pages, and what only the family can show. */
#include <linux/genetlink.h>
#include <net/if.h>
#include <pthread.h>
#include <stdatomic.h>

#include "family.h"
#include "stream.h"

/* Small reads make small pages. */
#define PAGE_SIZE 4096
#define MANY 200

/* A dump that is read a page at a time, with none of the client's help. */
struct pager {
	struct mnl_socket *socket;
	uint16_t key_type;
	uint64_t keys[MAX_EVS];
	int count, pages;
	bool interrupted, done;
};

static struct pager pager;

static void start_dump(uint16_t key_type)
{
	pager = (struct pager){ .socket = mnl_socket_open(NETLINK_GENERIC), .key_type = key_type };
	ASSERT(pager.socket);
	request.header->nlmsg_type = nl.family;
	request.header->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	ASSERT_GT(mnl_socket_sendto(pager.socket, request.header, request.header->nlmsg_len), 0);
}

static int note_key(const struct nlattr *attr, void *unused)
{
	(void)unused;
	if (mnl_attr_get_type(attr) == pager.key_type) {
		ASSERT_LT(pager.count, MAX_EVS);
		pager.keys[pager.count++] = mnl_attr_get_payload_len(attr) == sizeof(uint64_t) ?
						    mnl_attr_get_u64(attr) :
						    mnl_attr_get_u32(attr);
	}
	return MNL_CB_OK;
}

static void read_page(void)
{
	_Alignas(struct nlmsghdr) char page[PAGE_SIZE];
	int size = mnl_socket_recvfrom(pager.socket, page, sizeof(page));

	ASSERT_GT(size, 0);
	pager.pages++;
	for (const struct nlmsghdr *message = (void *)page; mnl_nlmsg_ok(message, size);
	     message = mnl_nlmsg_next(message, &size)) {
		ASSERT(message->nlmsg_flags & NLM_F_MULTI);
		pager.interrupted |= !!(message->nlmsg_flags & NLM_F_DUMP_INTR);
		pager.done = message->nlmsg_type == NLMSG_DONE;
		if (!pager.done)
			mnl_attr_parse(message, GENL_HDRLEN, note_key, NULL);
	}
}

static void finish_dump(void)
{
	while (!pager.done)
		read_page();
}

/* Rising keys show that no page repeats an object, and the count that none is left out. */
static void assert_dump(uint16_t key_type, int count)
{
	start_dump(key_type);
	finish_dump();
	ASSERT(!pager.interrupted);
	ASSERT_GT(pager.pages, 2);
	ASSERT_EQ(pager.count, count);
	for (int i = 1; i < count; i++)
		ASSERT_LT(pager.keys[i - 1], pager.keys[i]);
}

static void begin_ev_dump(void)
{
	begin(MRC_CMD_EV_GET);
	put_u64(MRC_A_EV_PROFILE, PROFILE);
}

KTAP_TEST(evs_of_a_profile_and_of_a_qp_page)
{
	family_start();
	make_udp_profile(MAX_EVS);
	begin_ev_dump();
	assert_dump(MRC_A_EV_INDEX, MAX_EVS);

	stream_setup.ev_profile = PROFILE;
	SUCCEEDS(stream_try_connect());
	begin(MRC_CMD_QP_EV_GET);
	put_u32(MRC_A_EV_QPN, sender.mrc.qpn);
	assert_dump(MRC_A_EV_INDEX, MAX_EVS);
}

KTAP_TEST(profiles_page_by_rising_id)
{
	const uint8_t commands[] = { MRC_CMD_EV_PROFILE_GET, MRC_CMD_FORMAT_GET,
				     MRC_CMD_CC_PROFILE_GET };

	family_start();
	replace_device_afterwards();
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		/* Scattered over all 64 bits, with the highest among them. */
		for (uint64_t made = 0; made < MANY; made++)
			SUCCEEDS(kinds[i].create(UINT64_MAX - made * 0x9e3779b97f4a7c15));
		begin(commands[i]);
		assert_dump(MRC_A_EV_PROFILE_ID, MANY + (&kinds[i] != FORMAT_KIND));
	}
}

KTAP_TEST(qps_page)
{
	struct mrc_qp_init_attr init = {};

	family_start();
	init.pd = ibv_alloc_pd(verbs);
	init.send_cq = init.recv_cq = mrc_create_cq(mrc, 1, NULL, NULL, 0);
	for (int i = 0; i < MANY / 2; i++) {
		struct mrc_qp *qp = mrc_create_qp(mrc, &init);

		for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTR; state++)
			SUCCEEDS(mrc_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = state },
					       IBV_QP_STATE, NULL, 0));
	}
	begin(MRC_CMD_QP_GET);
	assert_dump(MRC_A_QP_QPN, MANY / 2);
}

KTAP_TEST(a_change_between_pages_is_flagged)
{
	family_start();
	make_udp_profile(MANY);
	begin_ev_dump();
	start_dump(MRC_A_EV_INDEX);
	read_page();
	SUCCEEDS(set_ev_state(FIRST_PORT, MRC_CTL_EV_DENIED));
	finish_dump();
	ASSERT(pager.interrupted);
}

KTAP_TEST(a_change_to_another_profile_is_not_flagged)
{
	struct mrc_ctl_ev_profile_attr events = { .ev_event_mask = MRC_CTL_EV_GOOD };

	family_start();
	make_udp_profile(MANY);
	begin_ev_dump();
	start_dump(MRC_A_EV_INDEX);
	read_page();
	SUCCEEDS(mrc_ctl_modify_ev_profile(mrc, 0, &events, MRC_CTL_EV_PROFILE_EVENT_MASK));
	finish_dump();
	ASSERT_GT(pager.pages, 1);
	ASSERT(!pager.interrupted);
}

#define FLIPPED_EVS 600

static atomic_bool flipping = true;

static void *flip_first_and_last(void *unused)
{
	struct mrc_ctl_ev_op_entry ends[] = { { .ev = udp_ev(FIRST_PORT) },
					      { .ev = udp_ev(FIRST_PORT + FLIPPED_EVS - 1) } };

	for (int round = 0; round < 200; round++) {
		ends[0].state = ends[1].state = round % 2 ? MRC_CTL_EV_GOOD : MRC_CTL_EV_DENIED;
		SUCCEEDS(change_evs(PROFILE, MRC_CTL_EV_OP_MODIFY_EV_STATE, ends, 2));
	}
	flipping = false;
	return unused;
}

static int count_denied(const struct mrc_nl_attrs *attrs, void *count)
{
	*(int *)count += mrc_nl_uint(attrs, MRC_A_EV_STATUS) == MRC_EV_STATUS_DENIED;
	return 0;
}

KTAP_TEST(the_client_never_delivers_a_torn_dump)
{
	pthread_t flipper;
	bool disturbed;

	family_start();
	make_udp_profile(FLIPPED_EVS);
	SUCCEEDS(pthread_create(&flipper, NULL, flip_first_and_last, NULL));
	do {
		int denied = 0, err;

		disturbed = flipping;
		begin_ev_dump();
		err = mrc_nl_dump(&nl, &request, count_denied, &denied);
		ASSERT(!err || (err == -EAGAIN && disturbed));
		ASSERT(denied == 0 || denied == 2);
	} while (disturbed);
}

KTAP_TEST(a_dump_ends_when_its_device_goes)
{
	family_start();
	make_udp_profile(MANY);
	begin_ev_dump();
	start_dump(MRC_A_EV_INDEX);
	replace_device_afterwards();
	begin(MRC_CMD_DEV_DEL);
	get();
	finish_dump();
	ASSERT_LT(pager.count, MANY);
}

static uint32_t window(void)
{
	begin(MRC_CMD_QP_GET);
	put_u32(MRC_A_QP_QPN, sender.mrc.qpn);
	return mrc_nl_uint(get(), MRC_A_QP_WINDOW);
}

KTAP_TEST(a_running_qp_follows_its_cc_profile)
{
	struct mrc_ctl_cc_nscc_cfg config = { .max_cwnd = 4 * KIB };

	family_start();
	make_nscc_profile(&config);
	stream_setup.cc_profile = CC;
	stream_start();
	ASSERT_LE(window(), 4 * KIB);

	config.max_cwnd = MIB;
	SUCCEEDS(SET_CC(CC, MRC_CTL_CC_PROFILE_CONFIG, .cc_config = &config));
	WAIT_UNTIL(window() > 4 * KIB);
	config.max_cwnd = 2 * KIB;
	SUCCEEDS(SET_CC(CC, MRC_CTL_CC_PROFILE_CONFIG, .cc_config = &config));
	ASSERT_LE(window(), 2 * KIB);
	stream_stop();
}

KTAP_TEST(the_api_sees_every_port_of_a_new_device)
{
	const struct mrc_ctl_ev_op_entry *entries;
	struct mrc_ctl_device_attr limits;

	SUCCEEDS(mrc_nl_open(&nl));
	lab_undo_with("rdma link delete planes0 && ip link delete plane1");
	run(NULL, "ip link add plane1 type veth peer name plane2");
	mrc_nl_begin(&request, MRC_CMD_DEV_NEW);
	mrc_nl_put_string(&request, MRC_A_DEV_NAME, "planes0");
	put_u32(MRC_A_DEV_IFINDEX, if_nametoindex("plane1"));
	put_u32(MRC_A_DEV_IFINDEX, if_nametoindex("plane2"));
	device = mrc_nl_uint(get(), MRC_A_DEV_INDEX);

	verbs = open_device_named("planes0");
	mrc = mrc_create_context(verbs, NULL);
	ASSERT_EQ(ibv_get_device_index(verbs->device), device);
	SUCCEEDS(mrc_ctl_query_device(verbs, &limits));
	ASSERT_EQ(limits.phy_port_mask, 1 << 1 | 1 << 2);
	entries = list_evs(0, 128);
	for (int i = 0; i < 128; i++)
		ASSERT_EQ(entries[i].ev.port, 1 + i % 2);

	SUCCEEDS(mrc_ctl_modify_port(mrc, 2,
				     &(struct mrc_ctl_port_attr){ MRC_CTL_PORT_ADMIN_DISABLED },
				     MRC_CTL_PORT_ADMIN_STATE));
	for (int port = 1; port <= 2; port++) {
		begin(MRC_CMD_PORT_GET);
		put_u8(MRC_A_PORT_NUMBER, port);
		ASSERT_EQ(mrc_nl_uint(get(), MRC_A_PORT_ENABLED), port == 1);
	}
}
