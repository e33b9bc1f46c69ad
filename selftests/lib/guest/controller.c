// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "controller.h"

#include <unistd.h>

struct ibv_context *verbs;
struct mrc_context *mrc;

static void forget(const struct kind *kind, uint64_t id)
{
	for (int state = profile_state(kind, id); state > INIT; state--)
		SUCCEEDS(move(kind, id, state - 1));
	SUCCEEDS(move(kind, id, INIT));
}

void controller_open(void)
{
	lab_prepare();
	verbs = open_device_named(h1.device);
	mrc = mrc_create_context(verbs, NULL);
	ASSERT(mrc);
}

void controller_start(void)
{
	controller_open();
	forget(EV_KIND, OTHER_PROFILE);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		forget(&kinds[i], kinds[i].id);
}

void replace_device_afterwards(void)
{
	lab_undo_with("rdma link delete mrc1 2>/dev/null;"
		      "ip netns exec h1 rdma link add mrc1 type mrc netdev eth0");
}

void become_ordinary_user(void)
{
	SUCCEEDS(setuid(NOBODY));
}

union ibv_gid gid_of(const struct host *host, bool ipv6)
{
	return host_gid_over(host, ipv6 ? OVER_IPV6 : OVER_IPV4);
}

static int create_format(uint64_t id, enum mrc_ctl_ev_fmt_mode mode, const uint8_t *widths)
{
	return SET_FORMAT(id,
			  MRC_CTL_EV_FMT_PROFILE_STATE | MRC_CTL_EV_FMT_PROFILE_MODE |
				  MRC_CTL_EV_FMT_PROFILE_OP,
			  .profile_state = OFFLINE, .ev_fmt_mode = mode,
			  .ev_fmt_op = { MRC_CTL_EV_FMT_OP_MODIFY_FIELDS, (void *)widths,
					 strlen((const char *)widths) });
}

static int create_udp_format(uint64_t id)
{
	return create_format(id, MRC_CTL_EV_FMT_MODE_UDP, (uint8_t[]){ 16, 0 });
}

static int create_auto(uint64_t id)
{
	return SET_PROFILE(
		id, MRC_CTL_EV_PROFILE_STATE | MRC_CTL_EV_PROFILE_MODE | MRC_CTL_EV_PROFILE_COUNT,
		.profile_state = OFFLINE, .ev_mode = MRC_CTL_EV_MODE_AUTO, .ev_count = 16);
}

static int create_nscc(uint64_t id)
{
	return SET_CC(id,
		      MRC_CTL_CC_PROFILE_STATE | MRC_CTL_CC_PROFILE_ALGORITHM |
			      MRC_CTL_CC_PROFILE_CONFIG,
		      .profile_state = OFFLINE, .algorithm = NSCC);
}

#define DEFINE_STATE_CALLS(type) \
	static int modify_##type(uint64_t id, int mask, enum mrc_ctl_profile_state next, \
				 enum mrc_ctl_profile_state current) \
	{ \
		struct mrc_ctl_##type##_attr attr = { .profile_state = next, \
						      .cur_profile_state = current }; \
\
		return mrc_ctl_modify_##type(mrc, id, &attr, mask); \
	} \
	static int query_##type(uint64_t id, int mask, enum mrc_ctl_profile_state *next, \
				enum mrc_ctl_profile_state *current) \
	{ \
		struct mrc_ctl_##type##_attr attr = { .profile_state = -1, \
						      .cur_profile_state = -2 }; \
		int result = mrc_ctl_query_##type(mrc, id, &attr, mask); \
\
		*next = attr.profile_state; \
		*current = attr.cur_profile_state; \
		return result; \
	}

DEFINE_STATE_CALLS(ev_profile)
DEFINE_STATE_CALLS(ev_fmt_profile)
DEFINE_STATE_CALLS(cc_profile)

const struct kind kinds[] = {
	{ "EV", PROFILE, create_auto, modify_ev_profile, query_ev_profile },
	{ "format", FORMAT, create_udp_format, modify_ev_fmt_profile, query_ev_fmt_profile },
	{ "CC", CC, create_nscc, modify_cc_profile, query_cc_profile },
};

int move(const struct kind *kind, uint64_t id, enum mrc_ctl_profile_state state)
{
	return kind->modify(id, MRC_CTL_EV_PROFILE_STATE, state, 0);
}

enum mrc_ctl_profile_state profile_state(const struct kind *kind, uint64_t id)
{
	enum mrc_ctl_profile_state next, current;

	SUCCEEDS(kind->query(id, MRC_CTL_EV_PROFILE_STATE, &next, &current));
	ASSERT_EQ(next, current);
	return current;
}

void make_format(enum mrc_ctl_ev_fmt_mode mode, const uint8_t *widths)
{
	SUCCEEDS(create_format(FORMAT, mode, widths));
	SUCCEEDS(move(FORMAT_KIND, FORMAT, ONLINE));
}

void make_udp_format(void)
{
	SUCCEEDS(create_udp_format(FORMAT));
	SUCCEEDS(move(FORMAT_KIND, FORMAT, ONLINE));
}

#define CREATE_MASK \
	(MRC_CTL_EV_PROFILE_STATE | MRC_CTL_EV_PROFILE_MODE | MRC_CTL_EV_PROFILE_FMT_ID | \
	 MRC_CTL_EV_PROFILE_COUNT)

int create_explicit(uint64_t id, uint32_t count)
{
	return SET_PROFILE(id, CREATE_MASK, .profile_state = OFFLINE,
			   .ev_mode = MRC_CTL_EV_MODE_EXP, .ev_fmt_profile_id = FORMAT,
			   .ev_count = count);
}

int create_generated(uint64_t id, uint32_t count, struct mrc_ctl_ev_field *fields, int field_count)
{
	return SET_PROFILE(
		id, CREATE_MASK | MRC_CTL_EV_PROFILE_EV_FIELDS_OP, .profile_state = OFFLINE,
		.ev_mode = MRC_CTL_EV_MODE_GEN, .ev_fmt_profile_id = FORMAT, .ev_count = count,
		.ev_fields_op = { MRC_CTL_EV_FIELDS_OP_MODIFY_FIELDS, fields, field_count });
}

void make_udp_profile(uint32_t count)
{
	make_udp_format();
	SUCCEEDS(create_explicit(PROFILE, count));
	SUCCEEDS(change_evs(PROFILE, MRC_CTL_EV_OP_REPLACE_EV, udp_entries(count), count));
	SUCCEEDS(move(EV_KIND, PROFILE, ONLINE));
}

void make_nscc_profile(const struct mrc_ctl_cc_nscc_cfg *config)
{
	SUCCEEDS(create_nscc(CC));
	SUCCEEDS(SET_CC(CC, MRC_CTL_CC_PROFILE_STATE | MRC_CTL_CC_PROFILE_CONFIG,
			.profile_state = ONLINE, .cc_config = config));
}

struct mrc_ctl_ev udp_ev(uint16_t source_port)
{
	return (struct mrc_ctl_ev){ .val = { source_port >> 8, source_port & 0xff }, .port = 1 };
}

uint16_t source_port_of(const struct mrc_ctl_ev *ev)
{
	return ev->val[0] << 8 | ev->val[1];
}

struct mrc_ctl_ev_op_entry *udp_entries(uint32_t count)
{
	static struct mrc_ctl_ev_op_entry entries[MAX_EVS];

	for (uint32_t i = 0; i < count; i++)
		entries[i] = (struct mrc_ctl_ev_op_entry){ .ev_new = udp_ev(FIRST_PORT + i) };
	return entries;
}

int change_evs(uint64_t id, enum mrc_ctl_ev_op op, struct mrc_ctl_ev_op_entry *entries, int count)
{
	return SET_PROFILE(id, MRC_CTL_EV_PROFILE_EV_OP, .ev_op = { op, entries, count });
}

int replace_ev(uint64_t id, struct mrc_ctl_ev old, struct mrc_ctl_ev new)
{
	struct mrc_ctl_ev_op_entry entry = { .ev = old, .ev_new = new };

	return change_evs(id, MRC_CTL_EV_OP_REPLACE_EV, &entry, 1);
}

int set_fields(uint64_t id, struct mrc_ctl_ev_field *fields, int count)
{
	return SET_PROFILE(id, MRC_CTL_EV_PROFILE_EV_FIELDS_OP,
			   .ev_fields_op = { MRC_CTL_EV_FIELDS_OP_MODIFY_FIELDS, fields, count });
}

struct mrc_ctl_ev_op_entry *list_evs(uint64_t id, int count)
{
	static struct mrc_ctl_ev_op_entry entries[MAX_EVS];
	struct mrc_ctl_ev_profile_attr attr = { .ev_op = { MRC_CTL_EV_OP_QUERY_EV_ARRAY, entries,
							   MAX_EVS } };

	SUCCEEDS(mrc_ctl_query_ev_profile(mrc, id, &attr, MRC_CTL_EV_PROFILE_EV_OP));
	ASSERT_EQ(attr.ev_op.entry_count, count);
	return entries;
}

int set_ev_state(uint16_t source_port, enum mrc_ctl_ev_state state)
{
	struct mrc_ctl_ev_op_entry entry = { .ev = udp_ev(source_port), .state = state };

	return change_evs(PROFILE, MRC_CTL_EV_OP_MODIFY_EV_STATE, &entry, 1);
}

enum mrc_ctl_ev_state ev_state(uint16_t source_port)
{
	struct mrc_ctl_ev_op_entry entry = { .ev = udp_ev(source_port) };
	struct mrc_ctl_ev_profile_attr attr = { .ev_op = { MRC_CTL_EV_OP_QUERY_EV_STATE, &entry,
							   1 } };

	SUCCEEDS(mrc_ctl_query_ev_profile(mrc, PROFILE, &attr, MRC_CTL_EV_PROFILE_EV_OP));
	return entry.state;
}

void set_event_mask(int mask)
{
	SUCCEEDS(SET_PROFILE(PROFILE, MRC_CTL_EV_PROFILE_EVENT_MASK, .ev_event_mask = mask));
}
