/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One call of the controller API. Each opens its own netlink socket, so threads
 * and forked children share nothing, a waiting batch blocks no other call, and
 * the kernel checks the caller's current credentials.
 *
 * Inside ctl/, a function that can fail returns 0 or a negative errno.
 */
#ifndef MRC_CTL_CALL_H
#define MRC_CTL_CALL_H

#include <errno.h>

#include <mrc_ctl.h>

#include "api/context.h"
#include "netlink/netlink.h"

struct mrc_call {
	struct mrc_nl nl;
	uint32_t device;
};

/* The kernel requires CAP_NET_ADMIN only for changes. The API requires it for queries too. */
bool mrc_has_net_admin(void);

/* mrc_call_leave() must follow each of these three, even if it fails. */
int mrc_call_enter_unprivileged(struct mrc_call *call, struct ibv_context *verbs);
int mrc_call_enter(struct mrc_call *call, struct mrc_context *context);
/* Also checks that @mask has only @known bits, and that there is an @attr if it has any. */
int mrc_call_enter_masked(struct mrc_call *call, struct mrc_context *context, const void *attr,
			  int mask, int known);
/* Closes the socket, and converts @err to the API's 0, or -1 with errno set. */
int mrc_call_leave(struct mrc_call *call, int err);

/* Begins a request about the call's device. */
void mrc_call_begin(const struct mrc_call *call, struct mrc_nl_request *request, uint8_t command);

/* Checks an array that the caller passed. */
static inline int mrc_check_array(const void *array, int count)
{
	return count < 0 || (count && !array) ? -EINVAL : 0;
}

/* For a query: *@count is the capacity of @array on entry, and @needed on return. */
static inline int mrc_report_array_size(const void *array, int *count, int needed)
{
	int capacity = *count;

	if (mrc_check_array(array, capacity))
		return -EINVAL;
	*count = needed;
	return capacity < needed ? -E2BIG : 0;
}

#endif /* MRC_CTL_CALL_H */
