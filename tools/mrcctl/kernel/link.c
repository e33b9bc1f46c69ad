// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "link.h"

#include <errno.h>
#include <string.h>

static struct mrc_nl shared;

struct delivery {
	mrc_nl_handler *handler;
	void *data;
	bool failed;
};

/* Asking for the family has the kernel load the module. */
static int open_socket(struct mrc_nl *nl)
{
	int err = nl->socket ? 0 : mrc_nl_open(nl);

	if (err == -ENOENT)
		set_failure("module " MODULE_NAME " cannot be loaded; \"mrcctl doctor\" says more");
	else if (err)
		set_failure("cannot reach the module over netlink: %s", strerror(-err));
	return err;
}

int open_events(struct mrc_nl *events)
{
	int err;

	*events = (struct mrc_nl){};
	if (open_socket(events))
		return -1;
	err = mrc_nl_subscribe(events);
	if (!err)
		return 0;
	mrc_nl_close(events);
	return fail("cannot listen for events: %s", strerror(-err));
}

void begin(struct mrc_nl_request *request, uint8_t command, const struct device *device)
{
	mrc_nl_begin(request, command);
	mrc_nl_put_u32(request, MRC_A_DEV_INDEX, device->index);
}

static int deliver(const struct mrc_nl_attrs *attrs, void *data)
{
	struct delivery *delivery = data;

	delivery->failed = delivery->handler && delivery->handler(attrs, delivery->data);
	return delivery->failed ? -ECANCELED : 0;
}

static int transact(__typeof__(mrc_nl_do) *send, struct mrc_nl_request *request,
		    struct delivery *delivery)
{
	int err = open_socket(&shared);

	if (err) {
		mrc_nl_discard(request);
		return err;
	}
	err = send(&shared, request, deliver, delivery);
	if (!err || delivery->failed)
		return err;
	if (shared.reason[0])
		set_failure("%s", shared.reason);
	else
		set_failure("%s%s", strerror(-err),
			    err == -EPERM ? ": this needs root or CAP_NET_ADMIN" : "");
	return err;
}

int ask(struct mrc_nl_request *request, mrc_nl_handler *handler, void *data)
{
	return transact(mrc_nl_do, request, &(struct delivery){ handler, data, false });
}

int dump(struct mrc_nl_request *request, mrc_nl_handler *handler, void *data)
{
	return transact(mrc_nl_dump, request, &(struct delivery){ handler, data, false });
}

int unless_gone(int err)
{
	return err && err != -ENOENT && err != -ENODEV ? -1 : 0;
}
