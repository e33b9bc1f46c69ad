/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The calls that differ between the private ABIs of libibverbs. */
#ifndef MRC_VERBS_COMPAT_H
#define MRC_VERBS_COMPAT_H

#include <infiniband/driver.h>

static inline int compat_cmd_get_context(struct verbs_context *context, struct ibv_get_context *cmd,
					 size_t cmd_size, struct ib_uverbs_get_context_resp *resp,
					 size_t resp_size)
{
#if IBVERBS_PABI_VERSION >= 57
	return ibv_cmd_get_context(context, cmd, cmd_size, NULL, resp, resp_size);
#else
	return ibv_cmd_get_context(context, cmd, cmd_size, resp, resp_size);
#endif
}

#endif /* MRC_VERBS_COMPAT_H */
