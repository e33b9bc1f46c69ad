// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "change.h"

static int read_index(const struct mrc_nl_attrs *attrs, void *index)
{
	*(uint32_t *)index = mrc_nl_uint(attrs, MRC_A_DEV_INDEX);
	return 0;
}

static int send_change(struct mrc_nl_request *request)
{
	return ask(request, NULL, NULL) ? -1 : 0;
}

int create_device(struct device *device)
{
	struct mrc_nl_request request;

	mrc_nl_begin(&request, MRC_CMD_DEV_NEW);
	mrc_nl_put_string(&request, MRC_A_DEV_NAME, device->name);
	for_each_port(port, device)
		mrc_nl_put_u32(&request, MRC_A_DEV_IFINDEX, port->ifindex);
	if (has_setting(&device->settings, MRC_A_DEV_UDP_PORT))
		mrc_nl_put_u16(&request, MRC_A_DEV_UDP_PORT,
			       device->settings.values[MRC_A_DEV_UDP_PORT]);
	return ask(&request, read_index, &device->index) ? -1 : 0;
}

int delete_device(const struct device *device)
{
	struct mrc_nl_request request;

	begin(&request, MRC_CMD_DEV_DEL, device);
	return send_change(&request);
}

int set_device(const struct device *device)
{
	struct mrc_nl_request request;

	begin(&request, MRC_CMD_DEV_SET, device);
	for_each_setting(setting, device_settings) {
		uint32_t value = device->settings.values[setting->attribute];

		if (!has_setting(&device->settings, setting->attribute))
			continue;
		if (setting->type == SETTING_BURSTS)
			mrc_nl_put_u32(&request, setting->attribute, value);
		else if (setting->most > UINT8_MAX)
			mrc_nl_put_u16(&request, setting->attribute, value);
		else
			mrc_nl_put_u8(&request, setting->attribute, value);
	}
	return send_change(&request);
}

int set_port(const struct device *device, unsigned int number, bool enabled)
{
	struct mrc_nl_request request;

	begin(&request, MRC_CMD_PORT_SET, device);
	mrc_nl_put_u8(&request, MRC_A_PORT_NUMBER, number);
	mrc_nl_put_u8(&request, MRC_A_PORT_ENABLED, enabled);
	return send_change(&request);
}

/*
 * The three kinds number these attributes alike. The expected state stops the
 * walk if another controller has moved the profile meanwhile.
 */
static void begin_move(struct mrc_nl_request *request, const struct device *device,
		       const struct profile *profile, uint32_t from, uint32_t to)
{
	static const uint8_t commands[] = {
		[FORMAT] = MRC_CMD_FORMAT_SET,
		[EV_PROFILE] = MRC_CMD_EV_PROFILE_SET,
		[CC_PROFILE] = MRC_CMD_CC_PROFILE_SET,
	};

	begin(request, commands[profile->kind], device);
	mrc_nl_put_u64(request, MRC_A_FORMAT_ID, profile->id);
	mrc_nl_put_u32(request, MRC_A_FORMAT_EXPECTED_STATE, from);
	mrc_nl_put_u32(request, MRC_A_FORMAT_STATE, to);
}

int set_state(const struct device *device, const struct profile *profile, uint32_t from,
	      uint32_t to)
{
	struct mrc_nl_request request;

	begin_move(&request, device, profile, from, to);
	return send_change(&request);
}

static void put_fields(struct mrc_nl_request *request, const struct profile *profile)
{
	size_t fields = mrc_nl_nest_begin(request, MRC_A_EV_PROFILE_FIELDS);

	for_each(field, profile->fields, profile->field_count) {
		size_t nest = mrc_nl_nest_begin(request, MRC_A_FIELDS_FIELD);

		mrc_nl_put_u32(request, MRC_A_FIELD_WIDTH, field->width);
		mrc_nl_put_u32(request, MRC_A_FIELD_INIT, field->init);
		mrc_nl_put_u32(request, MRC_A_FIELD_MIN_VALUE, field->min);
		mrc_nl_put_u32(request, MRC_A_FIELD_MAX_VALUE, field->max);
		mrc_nl_put_u32(request, MRC_A_FIELD_MASK, field->mask);
		mrc_nl_nest_end(request, nest);
	}
	mrc_nl_nest_end(request, fields);
}

static void put_tuning(struct mrc_nl_request *request, const struct profile *profile, bool fields)
{
	if (profile->kind == EV_PROFILE) {
		mrc_nl_put_u32(request, MRC_A_EV_PROFILE_EVENT_MASK, profile->events);
		if (fields)
			put_fields(request, profile);
	} else if (profile->kind == CC_PROFILE && profile->algorithm == ALGORITHM_NSCC) {
		size_t nest = mrc_nl_nest_begin(request, MRC_A_CC_PROFILE_NSCC);

		for_each_setting(setting, nscc_settings)
			mrc_nl_put_u32(request, setting->attribute,
				       profile->nscc.values[setting->attribute]);
		mrc_nl_nest_end(request, nest);
	}
}

int set_up_profile(const struct device *device, const struct profile *profile)
{
	struct mrc_nl_request request;

	begin_move(&request, device, profile, MRC_PROFILE_STATE_INIT, MRC_PROFILE_STATE_OFFLINE);
	if (profile->kind == FORMAT) {
		mrc_nl_put_u32(&request, MRC_A_FORMAT_MODE, profile->mode);
		if (profile->width_count)
			mrc_nl_put(&request, MRC_A_FORMAT_WIDTHS, profile->widths,
				   profile->width_count);
	} else if (profile->kind == EV_PROFILE) {
		mrc_nl_put_u32(&request, MRC_A_EV_PROFILE_MODE, profile->mode);
		mrc_nl_put_u32(&request, MRC_A_EV_PROFILE_COUNT, profile->count);
		mrc_nl_put_u32(&request, MRC_A_EV_PROFILE_MIN_ACTIVE, profile->min_active);
		if (has_format(profile))
			mrc_nl_put_u64(&request, MRC_A_EV_PROFILE_FORMAT, profile->format);
	} else {
		mrc_nl_put_string(&request, MRC_A_CC_PROFILE_ALGORITHM,
				  name_of(&algorithms, profile->algorithm));
	}
	put_tuning(&request, profile, profile->field_count);
	return send_change(&request);
}

int tune_profile(const struct device *device, const struct profile *profile, bool fields)
{
	struct mrc_nl_request request;

	begin_move(&request, device, profile, profile->state, profile->state);
	put_tuning(&request, profile, fields);
	return send_change(&request);
}

_Static_assert(MRC_MAX_PROFILE_EVS <= MRC_MAX_BATCH, "one request can change a whole profile");

static void put_change(struct mrc_nl_request *request, const struct ev *old, const struct ev *new)
{
	size_t nest = mrc_nl_nest_begin(request, MRC_A_EV_CHANGE);

	mrc_nl_put_u32(request, MRC_A_EV_CHANGE_OP, new ? MRC_EV_OP_REPLACE : MRC_EV_OP_SET_STATUS);
	mrc_nl_put_u8(request, MRC_A_EV_CHANGE_PORT, old->port);
	if (old->port)
		mrc_nl_put(request, MRC_A_EV_CHANGE_VALUE, old->raw, MRC_EV_SIZE);
	mrc_nl_put_u32(request, MRC_A_EV_CHANGE_STATUS, (new ?: old)->status);
	if (new) {
		mrc_nl_put(request, MRC_A_EV_CHANGE_NEW_VALUE, new->raw, MRC_EV_SIZE);
		mrc_nl_put_u8(request, MRC_A_EV_CHANGE_NEW_PORT, new->port);
	} else if (!old->copies) {
		mrc_nl_put_flag(request, MRC_A_EV_CHANGE_ALL_COPIES);
	}
	mrc_nl_nest_end(request, nest);
}

/* With no @new, each of @old stays and only takes its status. */
int replace_evs(const struct device *device, const struct profile *profile,
		const struct ev_list *old, const struct ev_list *new)
{
	size_t count = (new ?: old)->count;
	static const struct ev empty_slot;
	struct mrc_nl_request request;

	if (!count)
		return 0;
	begin(&request, MRC_CMD_EV_SET, device);
	mrc_nl_put_u64(&request, MRC_A_EV_PROFILE, profile->id);
	for (size_t i = 0; i < count; i++)
		put_change(&request, i < old->count ? &old->items[i] : &empty_slot,
			   new ? &new->items[i] : NULL);
	return send_change(&request);
}

int set_statuses(const struct device *device, const struct profile *profile,
		 const struct ev_list *evs)
{
	return replace_evs(device, profile, evs, NULL);
}
