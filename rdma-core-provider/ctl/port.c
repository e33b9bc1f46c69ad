// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Enabling and disabling ports. */
#include "call.h"

static int read_port(const struct mrc_nl_attrs *attrs, void *data)
{
	struct mrc_ctl_port_attr *attr = data;

	attr->port_admin_state = mrc_nl_uint(attrs, MRC_A_PORT_ENABLED) ?
					 MRC_CTL_PORT_ADMIN_ENABLED :
					 MRC_CTL_PORT_ADMIN_DISABLED;
	return 0;
}

static int query_port(struct mrc_call *call, uint8_t port, struct mrc_ctl_port_attr *attr, int mask)
{
	struct mrc_nl_request request;

	mrc_call_begin(call, &request, MRC_CMD_PORT_GET);
	mrc_nl_put_u8(&request, MRC_A_PORT_NUMBER, port);
	return mrc_nl_do(&call->nl, &request, mask ? read_port : NULL, attr);
}

static int modify_port(struct mrc_call *call, uint8_t port, struct mrc_ctl_port_attr *attr,
		       int mask)
{
	struct mrc_nl_request request;

	if (!mask)
		return query_port(call, port, NULL, 0);
	if (attr->port_admin_state > MRC_CTL_PORT_ADMIN_ENABLED)
		return -EINVAL;

	mrc_call_begin(call, &request, MRC_CMD_PORT_SET);
	mrc_nl_put_u8(&request, MRC_A_PORT_NUMBER, port);
	mrc_nl_put_u8(&request, MRC_A_PORT_ENABLED,
		      attr->port_admin_state == MRC_CTL_PORT_ADMIN_ENABLED);
	return mrc_nl_do(&call->nl, &request, NULL, NULL);
}

int mrc_ctl_query_port(struct mrc_context *mrc_ctx, uint8_t port_num,
		       struct mrc_ctl_port_attr *attr, int attr_mask)
{
	struct mrc_call call;
	int err = mrc_call_enter_masked(&call, mrc_ctx, attr, attr_mask, MRC_CTL_PORT_ADMIN_STATE);

	return mrc_call_leave(&call, err ?: query_port(&call, port_num, attr, attr_mask));
}

int mrc_ctl_modify_port(struct mrc_context *mrc_ctx, uint8_t port_num,
			struct mrc_ctl_port_attr *attr, int attr_mask)
{
	struct mrc_call call;
	int err = mrc_call_enter_masked(&call, mrc_ctx, attr, attr_mask, MRC_CTL_PORT_ADMIN_STATE);

	return mrc_call_leave(&call, err ?: modify_port(&call, port_num, attr, attr_mask));
}
