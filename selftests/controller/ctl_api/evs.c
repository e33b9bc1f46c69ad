// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The settings of EV profiles, and operations on their EVs. */
#include <limits.h>

#include "controller.h"

#define SETTINGS \
	(MRC_CTL_EV_PROFILE_MODE | MRC_CTL_EV_PROFILE_FMT_ID | MRC_CTL_EV_PROFILE_COUNT | \
	 MRC_CTL_EV_PROFILE_MIN_ACTIVE | MRC_CTL_EV_PROFILE_EVENT_MASK)

static const struct mrc_ctl_ev empty;

static void assert_entry(const struct mrc_ctl_ev_op_entry *entry, struct mrc_ctl_ev ev,
			 enum mrc_ctl_ev_state state)
{
	ASSERT_BYTES(&entry->ev, &ev, sizeof(ev));
	ASSERT_EQ(entry->state, state);
}

static int count_in_state(int total, enum mrc_ctl_ev_state state)
{
	const struct mrc_ctl_ev_op_entry *entries = list_evs(PROFILE, total);
	int count = 0;

	for (int i = 0; i < total; i++)
		count += entries[i].state == state;
	return count;
}

static int count_distinct(const struct mrc_ctl_ev_op_entry *entries, int count)
{
	bool seen[1 << 16] = {};
	int distinct = 0;

	for (int i = 0; i < count; i++) {
		ASSERT_EQ(entries[i].ev.port, 1);
		distinct += !seen[source_port_of(&entries[i].ev)];
		seen[source_port_of(&entries[i].ev)] = true;
	}
	return distinct;
}

KTAP_TEST(the_default_profile_is_automatic)
{
	struct mrc_ctl_ev_profile_attr attr;

	controller_start();
	SUCCEEDS(mrc_ctl_query_ev_profile(mrc, 0, &attr, SETTINGS | MRC_CTL_EV_PROFILE_STATE));
	ASSERT_EQ(attr.profile_state, ONLINE);
	ASSERT_EQ(attr.ev_mode, MRC_CTL_EV_MODE_AUTO);
	ASSERT_EQ(attr.ev_min_active, 8);
	ASSERT_EQ(count_distinct(list_evs(0, attr.ev_count), attr.ev_count), 128);
	FAILS(replace_ev(0, list_evs(0, attr.ev_count)->ev, udp_ev(1)), EINVAL);
}

KTAP_TEST(settings_add_up_and_read_back)
{
	struct mrc_ctl_ev_profile_attr got, given = {
		.ev_mode = MRC_CTL_EV_MODE_EXP,
		.ev_fmt_profile_id = UINT64_MAX - 1,
		.ev_count = 43,
		.ev_min_active = 5,
		.ev_event_mask = MRC_CTL_EV_ASSUMED_BAD,
	};

	controller_start();
	for (int bit = 1; bit <= SETTINGS; bit <<= 1)
		SUCCEEDS(mrc_ctl_modify_ev_profile(mrc, PROFILE, &given, bit & SETTINGS));
	SUCCEEDS(move(EV_KIND, PROFILE, OFFLINE));

	memset(&got, 0xff, sizeof(got));
	SUCCEEDS(mrc_ctl_query_ev_profile(mrc, PROFILE, &got,
					  SETTINGS | MRC_CTL_EV_PROFILE_VENDOR_CFG));
	ASSERT_EQ(got.ev_mode, given.ev_mode);
	ASSERT_EQ(got.ev_fmt_profile_id, given.ev_fmt_profile_id);
	ASSERT_EQ(got.ev_count, given.ev_count);
	ASSERT_EQ(got.ev_min_active, given.ev_min_active);
	ASSERT_EQ(got.ev_event_mask, given.ev_event_mask);
	ASSERT_BYTES(got.vendor_cfg, given.vendor_cfg, sizeof(got.vendor_cfg));
	ASSERT_EQ(got.ev_op.entry_count, -1);
}

KTAP_TEST(bad_settings_are_refused)
{
	controller_start();
	FAILS(create_explicit(PROFILE, 0), EINVAL);
	FAILS(create_explicit(PROFILE, MAX_EVS + 1), E2BIG);
	FAILS(create_generated(PROFILE, 4, NULL, 0), EINVAL);
	ASSERT_EQ(profile_state(EV_KIND, PROFILE), INIT);
	SUCCEEDS(create_explicit(PROFILE, 4));
	FAILS(SET_PROFILE(PROFILE, MRC_CTL_EV_PROFILE_MODE, .ev_mode = 3), EINVAL);
	FAILS(SET_PROFILE(PROFILE, MRC_CTL_EV_PROFILE_MIN_ACTIVE, .ev_min_active = 5), EINVAL);
	FAILS(SET_PROFILE(PROFILE, MRC_CTL_EV_PROFILE_EVENT_MASK,
			  .ev_event_mask = MRC_CTL_EV_DENIED),
	      EINVAL);
	FAILS(SET_PROFILE(PROFILE, MRC_CTL_EV_PROFILE_EV_OP | MRC_CTL_EV_PROFILE_EV_FIELDS_OP, 0),
	      EINVAL);
}

KTAP_TEST(most_settings_are_fixed_online)
{
	struct mrc_ctl_ev_profile_attr other = {
		.ev_mode = MRC_CTL_EV_MODE_AUTO,
		.ev_fmt_profile_id = 14,
		.ev_count = 8,
		.ev_min_active = 2,
	};

	controller_start();
	make_udp_profile(4);
	for (int bit = MRC_CTL_EV_PROFILE_MODE; bit <= MRC_CTL_EV_PROFILE_MIN_ACTIVE; bit <<= 1)
		FAILS(mrc_ctl_modify_ev_profile(mrc, PROFILE, &other, bit), EINVAL);
	FAILS(replace_ev(PROFILE, udp_ev(FIRST_PORT), empty), EINVAL);
	set_event_mask(MRC_CTL_EV_GOOD | MRC_CTL_EV_ASSUMED_BAD);
	SUCCEEDS(move(EV_KIND, PROFILE, OFFLINE));
	SUCCEEDS(mrc_ctl_modify_ev_profile(mrc, PROFILE, &other, SETTINGS));
	ASSERT_EQ(count_distinct(list_evs(PROFILE, 8), 8), 8);
}

KTAP_TEST(online_needs_every_slot_and_zero_is_a_real_ev)
{
	controller_start();
	make_udp_format();
	SUCCEEDS(create_explicit(PROFILE, 2));
	SUCCEEDS(replace_ev(PROFILE, MRC_CTL_EV_UNPOPULATED, udp_ev(0)));
	assert_entry(&list_evs(PROFILE, 2)[0], udp_ev(0), MRC_CTL_EV_GOOD);
	assert_entry(&list_evs(PROFILE, 2)[1], empty, MRC_CTL_EV_UNKNOWN);
	FAILS(move(EV_KIND, PROFILE, ONLINE), EINVAL);

	SUCCEEDS(replace_ev(PROFILE, MRC_CTL_EV_UNPOPULATED, udp_ev(1)));
	FAILS(replace_ev(PROFILE, MRC_CTL_EV_UNPOPULATED, udp_ev(2)), ENOENT);
	SUCCEEDS(replace_ev(PROFILE, udp_ev(0), MRC_CTL_EV_UNPOPULATED));
	FAILS(move(EV_KIND, PROFILE, ONLINE), EINVAL);
	SUCCEEDS(replace_ev(PROFILE, MRC_CTL_EV_UNPOPULATED, udp_ev(2)));
	SUCCEEDS(move(EV_KIND, PROFILE, ONLINE));
}

/* As the examples published with the API do, host-order integers and all. */
KTAP_TEST(two_profiles_filled_with_a_call_for_each_ev)
{
	const uint64_t ids[] = { PROFILE, OTHER_PROFILE };
	const uint32_t count = 200;

	controller_start();
	make_format(MRC_CTL_EV_FMT_MODE_STEV, (uint8_t[]){ 4, 4, 8, 0 });
	for (size_t which = 0; which < ARRAY_SIZE(ids); which++) {
		const struct mrc_ctl_ev_op_entry *entries;

		SUCCEEDS(create_explicit(ids[which], count));
		for (uint32_t value = 0; value < count; value++) {
			struct mrc_ctl_ev ev = { .port = 1 };

			memcpy(ev.val, &value, sizeof(value));
			SUCCEEDS(replace_ev(ids[which], MRC_CTL_EV_UNPOPULATED, ev));
		}
		SUCCEEDS(move(EV_KIND, ids[which], ONLINE));
		entries = list_evs(ids[which], count);
		for (uint32_t value = 0; value < count; value++)
			ASSERT_BYTES(entries[value].ev.val, &value, sizeof(value));
	}
}

KTAP_TEST(one_call_can_create_and_fill_or_fill_and_go_online)
{
	const int fill = MRC_CTL_EV_PROFILE_STATE | MRC_CTL_EV_PROFILE_CUR_STATE |
			 MRC_CTL_EV_PROFILE_EV_OP;
	struct mrc_ctl_ev_profile_attr attr = {
		.profile_state = OFFLINE,
		.cur_profile_state = INIT,
		.ev_mode = MRC_CTL_EV_MODE_EXP,
		.ev_fmt_profile_id = FORMAT,
		.ev_count = 3,
		.ev_op = { MRC_CTL_EV_OP_REPLACE_EV, udp_entries(3), 3 },
	};

	controller_start();
	make_udp_format();
	SUCCEEDS(mrc_ctl_modify_ev_profile(mrc, PROFILE, &attr, fill | SETTINGS));
	ASSERT_EQ(count_in_state(3, MRC_CTL_EV_GOOD), 3);

	/* The new count empties the slots, but not while the assertion is wrong. */
	attr.profile_state = ONLINE;
	attr.ev_count = attr.ev_op.entry_count = 2;
	FAILS(mrc_ctl_modify_ev_profile(mrc, PROFILE, &attr, fill | SETTINGS), EINVAL);
	ASSERT_EQ(count_in_state(3, MRC_CTL_EV_GOOD), 3);
	attr.cur_profile_state = OFFLINE;
	SUCCEEDS(mrc_ctl_modify_ev_profile(mrc, PROFILE, &attr, fill | SETTINGS));
	ASSERT_EQ(profile_state(EV_KIND, PROFILE), ONLINE);
	ASSERT_EQ(count_in_state(2, MRC_CTL_EV_GOOD), 2);
}

KTAP_TEST(a_full_profile_takes_a_batch_longer_than_itself)
{
	static struct mrc_ctl_ev_op_entry batch[MAX_EVS + 2];
	const struct mrc_ctl_ev_op_entry *entries;

	controller_start();
	make_udp_profile(MAX_EVS);
	for (size_t i = 0; i < ARRAY_SIZE(batch); i++) {
		batch[i].ev = udp_ev(FIRST_PORT + i % MAX_EVS);
		batch[i].state = i < MAX_EVS ? MRC_CTL_EV_DENIED : MRC_CTL_EV_GOOD;
	}
	SUCCEEDS(change_evs(PROFILE, MRC_CTL_EV_OP_MODIFY_EV_STATE, batch, ARRAY_SIZE(batch)));
	entries = list_evs(PROFILE, MAX_EVS);
	for (int i = 0; i < MAX_EVS; i++)
		assert_entry(&entries[i], udp_ev(FIRST_PORT + i),
			     i < 2 ? MRC_CTL_EV_GOOD : MRC_CTL_EV_DENIED);
}

static const struct bad_entry {
	const char *name;
	enum mrc_ctl_ev_op op;
	struct mrc_ctl_ev_op_entry entry;
	int error;
} bad_entries[] = {
#define SECOND \
	{ \
		{ FIRST_PORT >> 8, (FIRST_PORT + 1) & 0xff }, 1 \
	}
	{ "unknown EV",
	  MRC_CTL_EV_OP_MODIFY_EV_STATE,
	  { .ev.port = 1, .state = MRC_CTL_EV_GOOD },
	  ENOENT },
	{ "no state", MRC_CTL_EV_OP_MODIFY_EV_STATE, { .ev = SECOND }, EINVAL },
	{ "assumed bad",
	  MRC_CTL_EV_OP_MODIFY_EV_STATE,
	  { .ev = SECOND, .state = MRC_CTL_EV_ASSUMED_BAD },
	  EINVAL },
	{ "unknown flag",
	  MRC_CTL_EV_OP_REPLACE_EV,
	  { .ev = SECOND, .ev_new = SECOND, .flags = 2 },
	  EINVAL },
	{ "unknown state",
	  MRC_CTL_EV_OP_REPLACE_EV,
	  { .ev = SECOND, .ev_new = SECOND, .state = MRC_CTL_EV_UNKNOWN },
	  EINVAL },
	{ "no such port", MRC_CTL_EV_OP_REPLACE_EV, { .ev = SECOND, .ev_new.port = 200 }, EINVAL },
};

static void a_batch_stops_at_a_bad_entry(const struct bad_entry *bad)
{
	struct mrc_ctl_ev_op_entry batch[3];

	controller_start();
	make_udp_profile(3);
	for (int i = 0; i < 3; i++)
		batch[i] = (struct mrc_ctl_ev_op_entry){ udp_ev(FIRST_PORT + i),
							 udp_ev(FIRST_PORT + i), MRC_CTL_EV_DENIED,
							 0 };
	batch[1] = bad->entry;
	FAILS(change_evs(PROFILE, bad->op, batch, 3), bad->error);
	ASSERT_EQ(ev_state(FIRST_PORT), MRC_CTL_EV_DENIED);
	ASSERT_EQ(count_in_state(3, MRC_CTL_EV_GOOD), 2);
}
KTAP_TABLE(a_batch_stops_at_a_bad_entry, bad_entries)

KTAP_TEST(changes_reach_one_copy_or_all)
{
	struct mrc_ctl_ev_op_entry entry = { .ev_new = udp_ev(7),
					     .flags = MRC_CTL_EV_OP_F_ALL_COPIES };

	controller_start();
	SUCCEEDS(create_explicit(PROFILE, 5));
	SUCCEEDS(change_evs(PROFILE, MRC_CTL_EV_OP_REPLACE_EV, &entry, 1));
	ASSERT_EQ(count_in_state(5, MRC_CTL_EV_GOOD), 5);
	SUCCEEDS(replace_ev(PROFILE, udp_ev(7), udp_ev(8)));
	SUCCEEDS(set_ev_state(7, MRC_CTL_EV_DENIED));
	ASSERT_EQ(count_in_state(5, MRC_CTL_EV_DENIED), 1);

	entry.ev = udp_ev(7);
	entry.state = MRC_CTL_EV_DENIED;
	SUCCEEDS(change_evs(PROFILE, MRC_CTL_EV_OP_MODIFY_EV_STATE, &entry, 1));
	ASSERT_EQ(count_in_state(5, MRC_CTL_EV_DENIED), 4);
	ASSERT_EQ(ev_state(8), MRC_CTL_EV_GOOD);
}

static int query_op(struct mrc_ctl_ev_profile_attr *attr)
{
	return mrc_ctl_query_ev_profile(mrc, PROFILE, attr, MRC_CTL_EV_PROFILE_EV_OP);
}

KTAP_TEST(a_short_array_is_told_the_count)
{
	struct mrc_ctl_ev_op_entry entries[3] = { [2].state = INT_MAX };
	struct mrc_ctl_ev_profile_attr attr = { .ev_op.op = MRC_CTL_EV_OP_QUERY_EV_ARRAY };

	controller_start();
	FAILS(query_op(&attr), EINVAL);
	make_udp_profile(3);
	FAILS(query_op(&attr), E2BIG);
	ASSERT_EQ(attr.ev_op.entry_count, 3);
	FAILS(query_op(&attr), EINVAL);

	attr.ev_op.entries = entries;
	attr.ev_op.entry_count = 2;
	FAILS(query_op(&attr), E2BIG);
	ASSERT_EQ(entries[2].state, INT_MAX);
	SUCCEEDS(mrc_ctl_modify_ev_profile(mrc, PROFILE, &attr, MRC_CTL_EV_PROFILE_EV_OP));
	assert_entry(&entries[2], udp_ev(FIRST_PORT + 2), MRC_CTL_EV_GOOD);
}

KTAP_TEST(a_state_query_stops_at_an_unknown_ev)
{
	struct mrc_ctl_ev_op_entry entries[3] = {};
	struct mrc_ctl_ev_profile_attr attr = { .ev_op = { MRC_CTL_EV_OP_QUERY_EV_STATE, entries,
							   3 } };

	controller_start();
	make_udp_profile(3);
	for (int i = 0; i < 3; i++)
		entries[i].ev = udp_ev(FIRST_PORT + i);
	entries[1].ev.port = 2;
	FAILS(query_op(&attr), ENOENT);
	ASSERT(entries[0].state == MRC_CTL_EV_GOOD && !entries[2].state);

	entries[0].state = MRC_CTL_EV_DENIED;
	attr.ev_op.op = MRC_CTL_EV_OP_MODIFY_EV_STATE;
	FAILS(query_op(&attr), EINVAL);
	FAILS(change_evs(PROFILE, MRC_CTL_EV_OP_QUERY_EV_ARRAY + 1, entries, 1), EINVAL);
	FAILS(change_evs(PROFILE, MRC_CTL_EV_OP_MODIFY_EV_STATE, entries, -1), EINVAL);
	ASSERT_EQ(ev_state(FIRST_PORT), MRC_CTL_EV_GOOD);
}

KTAP_TEST(generated_evs_cover_their_ranges_and_then_repeat)
{
	struct mrc_ctl_ev_field got[3], fields[] = {
		{ .width = 8, .init_val = 0xc0, .min_val = 2, .max_val = 4, .mask = 0x0f },
		{ .width = 0 },
		{ .width = 8, .mask = 0x81 },
	};
	struct mrc_ctl_ev_profile_attr attr = { .ev_fields_op = { MRC_CTL_EV_FIELDS_OP_QUERY_FIELDS,
								  got, 2 } };
	const struct mrc_ctl_ev_op_entry *entries;

	controller_start();
	make_format(MRC_CTL_EV_FMT_MODE_STEV, (uint8_t[]){ 8, 8, 8, 0 });
	SUCCEEDS(create_generated(PROFILE, 20, fields, 3));
	SUCCEEDS(move(EV_KIND, PROFILE, ONLINE));
	entries = list_evs(PROFILE, 20);
	ASSERT_EQ(count_distinct(entries, 20), 3 * 4);
	for (int i = 0; i < 20; i++) {
		ASSERT(entries[i].ev.val[0] >> 4 >= 2 && entries[i].ev.val[0] >> 4 <= 4);
		ASSERT_EQ(source_port_of(&entries[i].ev) & 0x3ff, 0);
	}

	FAILS(mrc_ctl_query_ev_profile(mrc, PROFILE, &attr, MRC_CTL_EV_PROFILE_EV_FIELDS_OP),
	      E2BIG);
	ASSERT_EQ(attr.ev_fields_op.field_count, 3);
	SUCCEEDS(mrc_ctl_query_ev_profile(mrc, PROFILE, &attr, MRC_CTL_EV_PROFILE_EV_FIELDS_OP));
	ASSERT_BYTES(got, fields, sizeof(fields));
	attr.ev_fields_op.op = MRC_CTL_EV_FIELDS_OP_MODIFY_FIELDS;
	FAILS(mrc_ctl_query_ev_profile(mrc, PROFILE, &attr, MRC_CTL_EV_PROFILE_EV_FIELDS_OP),
	      EINVAL);
}

KTAP_TEST(a_denial_follows_its_path_through_new_fields_and_counts)
{
	struct mrc_ctl_ev_field field = {
		.width = 16, .min_val = FIRST_PORT + 2, .max_val = FIRST_PORT + 5, .mask = 0xffff
	};

	controller_start();
	make_udp_format();
	SUCCEEDS(create_generated(PROFILE, 4, &field, 1));
	SUCCEEDS(move(EV_KIND, PROFILE, ONLINE));
	SUCCEEDS(set_ev_state(FIRST_PORT + 3, MRC_CTL_EV_DENIED));

	field.min_val = FIRST_PORT;
	field.max_val = FIRST_PORT + 3;
	SUCCEEDS(set_fields(PROFILE, &field, 1));
	ASSERT_EQ(ev_state(FIRST_PORT + 3), MRC_CTL_EV_DENIED);
	ASSERT_EQ(count_in_state(4, MRC_CTL_EV_DENIED), 1);

	/* Each EV now has two copies. */
	SUCCEEDS(move(EV_KIND, PROFILE, OFFLINE));
	SUCCEEDS(SET_PROFILE(PROFILE, MRC_CTL_EV_PROFILE_COUNT, .ev_count = 8));
	ASSERT_EQ(ev_state(FIRST_PORT + 3), MRC_CTL_EV_DENIED);
	ASSERT_EQ(count_in_state(8, MRC_CTL_EV_DENIED), 2);
}

KTAP_TEST(a_denial_does_not_pass_to_another_path_in_its_slot)
{
	struct mrc_ctl_ev_field field = { .width = 16, .init_val = 0xc000, .mask = 3 };

	controller_start();
	make_udp_format();
	SUCCEEDS(create_generated(PROFILE, 4, &field, 1));
	SUCCEEDS(move(EV_KIND, PROFILE, ONLINE));
	SUCCEEDS(set_ev_state(source_port_of(&list_evs(PROFILE, 4)[1].ev), MRC_CTL_EV_DENIED));
	field.init_val = 0xd000;
	SUCCEEDS(set_fields(PROFILE, &field, 1));
	ASSERT_EQ(count_in_state(4, MRC_CTL_EV_GOOD), 4);
}

KTAP_TEST(bad_fields_are_refused)
{
	struct mrc_ctl_ev_field many[33] = {}, bad[] = {
		{ .width = 33 },
		{ .width = 17 },
		{ .width = 4, .init_val = 16 },
		{ .width = 4, .mask = 16 },
		{ .width = 4, .mask = 5, .max_val = 4 },
		{ .width = 4, .mask = 15, .min_val = 3, .max_val = 2 },
	};

	controller_start();
	make_udp_format();
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		FAILS(create_generated(PROFILE, 4, &bad[i], 1), EINVAL);
	FAILS(create_generated(PROFILE, 4, many, 2), E2BIG);
	FAILS(create_generated(PROFILE, 4, many, 33), E2BIG);
	FAILS(create_generated(PROFILE, 4, NULL, 1), EINVAL);
	ASSERT_EQ(profile_state(EV_KIND, PROFILE), INIT);
}
