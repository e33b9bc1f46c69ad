// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What profiles do to QPs, judged by the packets on the wire. */
#include <unistd.h>

#include "stream.h"
#include "wire.h"

/* Long enough for many turns of every EV. */
#define SAMPLE 256

/* Bit N stands for the source port FIRST_PORT + N. */
static void assert_sends_from(uint32_t ports)
{
	uint64_t deadline = now_ms() + PATIENCE_MS;
	uint32_t used = 0;
	int wire;

	stream_flush();
	wire = wire_open();
	for (int i = 0; i < SAMPLE || (used != ports && now_ms() < deadline); i++) {
		unsigned int offset = wire_next(wire).source_port - FIRST_PORT;

		ASSERT_LT(offset, 32);
		used |= 1U << offset;
		ASSERT_EQ(used & ~ports, 0);
	}
	ASSERT_EQ(used, ports);
	close(wire);
}

static void start_on_profile(void)
{
	stream_setup.ev_profile = PROFILE;
	stream_start();
}

KTAP_TEST(qps_need_online_profiles)
{
	controller_start();
	SUCCEEDS(EV_KIND->create(PROFILE));
	SUCCEEDS(CC_KIND->create(CC));
	stream_setup = (struct stream_setup){ .ev_profile = PROFILE };
	ASSERT_EQ(stream_try_connect(), ENOENT);
	stream_setup = (struct stream_setup){ .cc_profile = CC };
	ASSERT_EQ(stream_try_connect(), ENOENT);
}

KTAP_TEST(profiles_are_busy_until_their_qps_are_reset_or_destroyed)
{
	struct ibv_qp_attr reset = { .qp_state = IBV_QPS_RESET };
	struct mrc_qp *first;

	controller_start();
	make_udp_profile(4);
	make_nscc_profile(NULL);
	stream_setup = (struct stream_setup){ .ev_profile = PROFILE, .cc_profile = CC };
	SUCCEEDS(stream_try_connect());
	first = sender.mrc.qp;
	SUCCEEDS(stream_try_connect());

	SUCCEEDS(mrc_destroy_qp(first));
	FAILS(move(EV_KIND, PROFILE, OFFLINE), EBUSY);
	FAILS(move(CC_KIND, CC, OFFLINE), EBUSY);
	stream_write();
	SUCCEEDS(mrc_modify_qp(sender.mrc.qp, &reset, IBV_QP_STATE, NULL, 0));
	SUCCEEDS(move(EV_KIND, PROFILE, OFFLINE));
	SUCCEEDS(move(CC_KIND, CC, OFFLINE));
}

KTAP_TEST(evs_are_denied_allowed_and_replaced_under_traffic)
{
	controller_start();
	make_udp_profile(4);
	start_on_profile();
	assert_sends_from(0x0f);
	SUCCEEDS(set_ev_state(FIRST_PORT + 1, MRC_CTL_EV_DENIED));
	assert_sends_from(0x0d);
	SUCCEEDS(replace_ev(PROFILE, udp_ev(FIRST_PORT), udp_ev(FIRST_PORT + 7)));
	assert_sends_from(0x8c);
	SUCCEEDS(set_ev_state(FIRST_PORT + 1, MRC_CTL_EV_GOOD));
	assert_sends_from(0x8e);
	stream_stop();
}

KTAP_TEST(fields_change_under_traffic)
{
	struct mrc_ctl_ev_field field = { .width = 16, .init_val = FIRST_PORT, .mask = 0x3 };

	controller_start();
	make_udp_format();
	SUCCEEDS(create_generated(PROFILE, 4, &field, 1));
	SUCCEEDS(move(EV_KIND, PROFILE, ONLINE));
	start_on_profile();
	assert_sends_from(0x000f);
	field.mask = 0xc;
	SUCCEEDS(set_fields(PROFILE, &field, 1));
	assert_sends_from(0x1111);
	stream_stop();
}

KTAP_TEST(a_qp_sprays_over_a_full_profile)
{
	static bool used[MAX_EVS];
	uint64_t deadline;
	int wire;

	controller_start();
	make_udp_profile(MAX_EVS);
	start_on_profile();
	wire = wire_open();
	deadline = now_ms() + 2 * PATIENCE_MS;
	for (int unused = MAX_EVS; unused;) {
		unsigned int offset = wire_next(wire).source_port - FIRST_PORT;

		ASSERT_LT(offset, MAX_EVS);
		ASSERT_LT(now_ms(), deadline);
		unused -= !used[offset];
		used[offset] = true;
	}
	stream_stop();
}

KTAP_TEST(a_profile_without_congestion_control_carries_traffic)
{
	controller_start();
	SUCCEEDS(SET_CC(CC, MRC_CTL_CC_PROFILE_STATE | MRC_CTL_CC_PROFILE_ALGORITHM,
			.profile_state = OFFLINE));
	SUCCEEDS(move(CC_KIND, CC, ONLINE));
	stream_setup.cc_profile = CC;
	stream_start();
	stream_stop();
}

static void make_profile_of(struct mrc_ctl_ev ev)
{
	SUCCEEDS(create_explicit(PROFILE, 1));
	SUCCEEDS(replace_ev(PROFILE, MRC_CTL_EV_UNPOPULATED, ev));
	SUCCEEDS(move(EV_KIND, PROFILE, ONLINE));
	stream_setup.ev_profile = PROFILE;
}

static struct seen first_packet_over_ipv6(void)
{
	int wire = wire_open();

	stream_setup.ipv6 = true;
	SUCCEEDS(stream_try_connect());
	stream_write();
	return wire_next(wire);
}

KTAP_TEST(a_structured_ev_sets_flow_label_and_source_port)
{
	struct seen seen;

	controller_start();
	make_format(MRC_CTL_EV_FMT_MODE_STEV, (uint8_t[]){ 16, 16, 0 });
	make_profile_of((struct mrc_ctl_ev){ { 0x12, 0x34, 0xc5, 0x67 }, 1 });
	seen = first_packet_over_ipv6();
	ASSERT_EQ(seen.flow_label & 0xffff, 0x1234);
	ASSERT_EQ(seen.source_port, 0xc567);
}

static const struct srv6_case {
	const char *name;
	uint8_t widths[3];
	bool has_srh;
} srv6_cases[] = {
	{ "alone", { 128 }, false },
	{ "with an SRH", { 128, 128 }, true },
};

/* With no router between, the only segment is the peer itself. */
static void an_srv6_ev_is_the_outer_destination(const struct srv6_case *srv6)
{
	union ibv_gid peer = gid_of(&h2, true);
	struct mrc_ctl_ev ev = { .port = 1 };
	struct seen seen;

	controller_start();
	make_format(MRC_CTL_EV_FMT_MODE_SRV6, srv6->widths);
	memcpy(ev.val, peer.raw, sizeof(peer));
	if (srv6->has_srh)
		memcpy(ev.val + sizeof(peer), peer.raw, sizeof(peer));
	make_profile_of(ev);
	ASSERT_EQ(stream_try_connect(), EAFNOSUPPORT);

	seen = first_packet_over_ipv6();
	ASSERT(seen.encapsulated);
	ASSERT_EQ(seen.has_srh, srv6->has_srh);
	ASSERT_BYTES(seen.destination, peer.raw, sizeof(peer));
}
KTAP_TABLE(an_srv6_ev_is_the_outer_destination, srv6_cases)
