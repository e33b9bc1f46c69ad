// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ev_ops.h"

#include <string.h>

#include "translate.h"

struct ev_array {
	struct mrc_ctl_ev_op_entry *entries;
	int capacity;
	int count;
};

static void begin(const struct mrc_profile_call *profile, struct mrc_nl_request *request,
		  uint8_t command)
{
	mrc_call_begin(&profile->call, request, command);
	mrc_nl_put_u64(request, MRC_A_EV_PROFILE, profile->id);
}

static void put_ev(struct mrc_nl_request *request, uint16_t value_type, uint16_t port_type,
		   const struct mrc_ctl_ev *ev)
{
	if (memcmp(ev, &MRC_CTL_EV_UNPOPULATED, sizeof(*ev)) != 0)
		mrc_nl_put(request, value_type, ev->val, sizeof(ev->val));
	mrc_nl_put_u8(request, port_type, ev->port);
}

static void put_change(struct mrc_nl_request *request, const struct mrc_ctl_ev_op_entry *entry,
		       bool replace)
{
	size_t nest = mrc_nl_nest_begin(request, MRC_A_EV_CHANGE);

	mrc_nl_put_u32(request, MRC_A_EV_CHANGE_OP,
		       replace ? MRC_EV_OP_REPLACE : MRC_EV_OP_SET_STATUS);
	put_ev(request, MRC_A_EV_CHANGE_VALUE, MRC_A_EV_CHANGE_PORT, &entry->ev);
	if (replace)
		put_ev(request, MRC_A_EV_CHANGE_NEW_VALUE, MRC_A_EV_CHANGE_NEW_PORT,
		       &entry->ev_new);
	/* A replacement with no state starts as GOOD. */
	if (entry->state || !replace)
		mrc_nl_put_u32(request, MRC_A_EV_CHANGE_STATUS,
			       mrc_to_kernel(&mrc_ev_states, entry->state));
	if (entry->flags & MRC_CTL_EV_OP_F_ALL_COPIES)
		mrc_nl_put_flag(request, MRC_A_EV_CHANGE_ALL_COPIES);
	mrc_nl_nest_end(request, nest);
}

int mrc_change_evs(struct mrc_profile_call *profile)
{
	const struct mrc_ctl_ev_profile_attr *attr = profile->attr;
	const struct mrc_ctl_ev_op_entry *entries = attr->ev_op.entries;
	bool replace = attr->ev_op.op == MRC_CTL_EV_OP_REPLACE_EV;
	int count = 0, next = 0, batch = MRC_MAX_BATCH;

	/* The API requires that the entries before a bad one take effect. */
	while (count < attr->ev_op.entry_count &&
	       !(entries[count].flags & ~MRC_CTL_EV_OP_F_ALL_COPIES))
		count++;

	while (next < count) {
		struct mrc_nl_request request;
		int err;

		if (batch > count - next)
			batch = count - next;
		begin(profile, &request, MRC_CMD_EV_SET);
		for (int i = 0; i < batch; i++)
			put_change(&request, &entries[next + i], replace);
		err = mrc_nl_do(&profile->call.nl, &request, NULL, NULL);
		/* The driver refuses a whole request, so narrow it down to the bad entry. */
		if (!err)
			next += batch;
		else if (batch > 1 && (err == -EINVAL || err == -ENOENT))
			batch /= 2;
		else
			return err;
	}
	return count < attr->ev_op.entry_count ? -EINVAL : 0;
}

static int read_entry(const struct mrc_nl_attrs *attrs, void *data)
{
	struct mrc_ctl_ev_op_entry *entry = data;

	mrc_read_ev(attrs, &entry->ev, &entry->state);
	return 0;
}

static int query_state(struct mrc_profile_call *profile, struct mrc_ctl_ev_op_entry *entry)
{
	struct mrc_nl_request request;

	begin(profile, &request, MRC_CMD_EV_GET);
	put_ev(&request, MRC_A_EV_VALUE, MRC_A_EV_PORT, &entry->ev);
	return mrc_nl_do(&profile->call.nl, &request, read_entry, entry);
}

static int append_entry(const struct mrc_nl_attrs *attrs, void *data)
{
	struct ev_array *array = data;
	int index = array->count++;

	return index < array->capacity ? read_entry(attrs, &array->entries[index]) : 0;
}

static int query_array(struct mrc_profile_call *profile)
{
	struct mrc_ctl_ev_profile_attr *attr = profile->attr;
	struct ev_array array = { .entries = attr->ev_op.entries,
				  .capacity = attr->ev_op.entry_count };
	struct mrc_nl_request request;
	int err;

	begin(profile, &request, MRC_CMD_EV_GET);
	/* Slots never move, so even an interrupted dump lists each exactly once. */
	err = mrc_nl_dump_best_effort(&profile->call.nl, &request, append_entry, &array);
	return err ?: mrc_report_array_size(array.entries, &attr->ev_op.entry_count, array.count);
}

int mrc_query_evs(struct mrc_profile_call *profile)
{
	struct mrc_ctl_ev_profile_attr *attr = profile->attr;
	int err = 0;

	if (attr->ev_op.op == MRC_CTL_EV_OP_QUERY_EV_ARRAY)
		return query_array(profile);
	for (int i = 0; !err && i < attr->ev_op.entry_count; i++)
		err = query_state(profile, &attr->ev_op.entries[i]);
	return err;
}
