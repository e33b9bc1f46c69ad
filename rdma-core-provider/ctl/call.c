// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "call.h"

#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <infiniband/driver.h>

#include "fail.h"

#define A_DEVICE 1

static_assert(MRC_A_DEV_INDEX == A_DEVICE && MRC_A_PORT_DEV == A_DEVICE &&
		      MRC_A_FORMAT_DEV == A_DEVICE && MRC_A_EV_PROFILE_DEV == A_DEVICE &&
		      MRC_A_CC_PROFILE_DEV == A_DEVICE && MRC_A_EV_DEV == A_DEVICE &&
		      MRC_A_ENDPOINT_DEV == A_DEVICE,
	      "every request has the same attribute for its device");

bool mrc_has_net_admin(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capget, &header, sets) &&
	       sets[CAP_TO_INDEX(CAP_NET_ADMIN)].effective & CAP_TO_MASK(CAP_NET_ADMIN);
}

static int fail_to_enter(struct mrc_call *call, int err)
{
	*call = (struct mrc_call){};
	return err;
}

int mrc_call_enter_unprivileged(struct mrc_call *call, struct ibv_context *verbs)
{
	int err = mrc_nl_open(&call->nl);

	call->device = verbs_get_device(verbs->device)->sysfs->ibdev_idx;
	return err == -ENOENT ? -ENODEV : err;
}

int mrc_call_enter(struct mrc_call *call, struct mrc_context *context)
{
	if (!context)
		return fail_to_enter(call, -EINVAL);
	if (!mrc_has_net_admin())
		return fail_to_enter(call, -EPERM);
	return mrc_call_enter_unprivileged(call, context->verbs);
}

int mrc_call_enter_masked(struct mrc_call *call, struct mrc_context *context, const void *attr,
			  int mask, int known)
{
	if (mask & ~known || (mask && !attr))
		return fail_to_enter(call, -EINVAL);
	return mrc_call_enter(call, context);
}

int mrc_call_leave(struct mrc_call *call, int err)
{
	mrc_nl_close(&call->nl);
	if (!err)
		return 0;

	if (call->nl.reason[0] && secure_getenv("MRC_CTL_DEBUG"))
		fprintf(stderr, "libmrc: %s\n", call->nl.reason);
	switch (err) {
	case -ENODEV:
		return fail_minus_one(EIO);
	case -ERANGE:
		return fail_minus_one(EINVAL);
	}
	return fail_minus_one(-err);
}

void mrc_call_begin(const struct mrc_call *call, struct mrc_nl_request *request, uint8_t command)
{
	mrc_nl_begin(request, command);
	mrc_nl_put_u32(request, A_DEVICE, call->device);
}
