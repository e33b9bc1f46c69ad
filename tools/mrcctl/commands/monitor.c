// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <errno.h>
#include <poll.h>
#include <string.h>

#include "commands.h"

struct watch {
	struct config *known;
	/* Only this device's events are wanted. */
	bool filtered;
	uint32_t index;
	uint64_t left;
};

static const struct device *find_index(const struct config *config, uint32_t index)
{
	for_each_device(device, config)
		if (device->index == index)
			return device;
	return NULL;
}

static json_object *new_event(const char *kind)
{
	json_object *event = new_object();

	put_time_of_day(event);
	put_text(event, "event", kind);
	return event;
}

static int handle(const struct mrc_nl_attrs *attrs, void *data)
{
	static const struct names kinds = { { "ev", "port", "qp" } };
	unsigned int kind = attrs->command - MRC_CMD_EV_NTF;
	struct device gone = { .index = mrc_nl_uint(attrs, MRC_A_DEV_INDEX) };
	const struct device *device;
	struct watch *watch = data;
	json_object *event;
	struct port port;
	struct ev ev;

	if ((watch->filtered && gone.index != watch->index) ||
	    kind > MRC_CMD_QP_NTF - MRC_CMD_EV_NTF)
		return 0;
	if (!find_index(watch->known, gone.index)) {
		free_config(watch->known);
		load_devices("", watch->known);
	}
	/* A slash cannot be part of a real name. */
	snprintf(gone.name, sizeof(gone.name), "deleted/%u", gone.index);
	device = find_index(watch->known, gone.index) ?: &gone;

	event = new_event(name_of(&kinds, kind));
	put_text(event, "dev", device->name);
	if (attrs->command == MRC_CMD_EV_NTF) {
		decode_ev(attrs, &ev);
		put_number(event, "profile", mrc_nl_uint(attrs, MRC_A_EV_PROFILE));
		put_ev(event, &ev);
	} else if (attrs->command == MRC_CMD_PORT_NTF) {
		decode_port(attrs, &port);
		put_port(event, mrc_nl_uint(attrs, MRC_A_PORT_NUMBER), &port);
	} else {
		put_qp(event, device, attrs);
	}
	print_event(event);
	watch->left--;
	return 0;
}

static int follow(struct mrc_nl *events, struct watch *watch)
{
	while (watch->left && !ferror(stdout)) {
		int err = mrc_nl_read_event(events, handle, watch);

		if (err == -EAGAIN)
			poll(&(struct pollfd){ .fd = mrc_nl_fd(events), .events = POLLIN }, 1, -1);
		else if (err == -ENOBUFS)
			print_event(new_event("overrun"));
		else if (err)
			return fail("cannot read events: %s", strerror(-err));
	}
	return 0;
}

int monitor(struct call *call)
{
	static const struct names keywords = { { "count" } };
	struct watch watch = { .known = &call->config, .left = UINT64_MAX };
	struct words *words = &call->words;
	char name[DEVICE_NAME_SIZE];
	struct mrc_nl events;
	int err;

	if (take_optional_device(words, &keywords, name) ||
	    (match(words, "count") && take_u64(words, 1, UINT64_MAX, &watch.left)) ||
	    expect_end(words))
		return STATUS_USAGE;
	if (load_devices(name, &call->config) || open_events(&events))
		return -1;
	watch.filtered = *name;
	if (watch.filtered)
		watch.index = call->config.devices->index;

	fputs("mrcctl: listening\n", stderr);
	err = follow(&events, &watch);
	mrc_nl_close(&events);
	return err;
}
