// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registration with libibverbs, and the verbs that need no ring. */
#include "device.h"

#include <stdio.h>
#include <stdlib.h>

#include "cq.h"
#include "fail.h"
#include "post.h"
#include "qp.h"

#define PROVIDER_NAME "mrc"

struct mrc_ucontext {
	struct verbs_context verbs;
	struct mrc_abi_alloc_context_resp limits;
};

static struct mrc_ucontext *to_ucontext(struct ibv_context *context)
{
	return container_of(context, struct mrc_ucontext, verbs.context);
}

const struct mrc_abi_alloc_context_resp *mrc_device_limits(struct ibv_context *context)
{
	/*
	 * By name, not address: a program may dlopen its own copy of this
	 * library after libibverbs has loaded the installed one.
	 */
	const char *provider = verbs_get_device(context->device)->ops->name;

	if (strcmp(provider, PROVIDER_NAME) != 0)
		return NULL;
	return &to_ucontext(context)->limits;
}

static int query_device(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
			struct ibv_device_attr_ex *attr, size_t attr_size)
{
	struct ib_uverbs_ex_query_device_resp resp = {};
	size_t resp_size = sizeof(resp);
	int err;

	err = ibv_cmd_query_device_any(context, input, attr, attr_size, &resp, &resp_size);
	if (err)
		return err;

	(void)snprintf(attr->orig_attr.fw_ver, sizeof(attr->orig_attr.fw_ver), "%u.%u.%u",
		       (uint16_t)(resp.base.fw_ver >> 32), (uint16_t)(resp.base.fw_ver >> 16),
		       (uint16_t)resp.base.fw_ver);
	return 0;
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr)
{
	struct ibv_query_port cmd = {};

	return ibv_cmd_query_port(context, port, attr, &cmd, sizeof(cmd));
}

static struct ibv_pd *alloc_pd(struct ibv_context *context)
{
	struct ibv_pd *pd = calloc(1, sizeof(*pd));
	struct ib_uverbs_alloc_pd_resp resp;
	struct ibv_alloc_pd cmd = {};
	int err;

	if (!pd)
		return NULL;

	err = ibv_cmd_alloc_pd(context, pd, &cmd, sizeof(cmd), &resp, sizeof(resp));
	if (err) {
		free(pd);
		return fail_null(err);
	}
	return pd;
}

static int dealloc_pd(struct ibv_pd *pd)
{
	int err = ibv_cmd_dealloc_pd(pd);

	if (!err)
		free(pd);
	return err;
}

static struct ibv_mr *reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			     int access)
{
	struct verbs_mr *mr = calloc(1, sizeof(*mr));
	struct ib_uverbs_reg_mr_resp resp;
	struct ibv_reg_mr cmd = {};
	int err;

	if (!mr)
		return NULL;

	err = ibv_cmd_reg_mr(pd, addr, length, iova, access, mr, &cmd, sizeof(cmd), &resp,
			     sizeof(resp));
	if (err) {
		free(mr);
		return fail_null(err);
	}
	return &mr->ibv_mr;
}

static int dereg_mr(struct verbs_mr *mr)
{
	int err = ibv_cmd_dereg_mr(mr);

	if (!err)
		free(mr);
	return err;
}

static void free_context(struct ibv_context *context)
{
	struct mrc_ucontext *ucontext = to_ucontext(context);

	verbs_uninit_context(&ucontext->verbs);
	free(ucontext);
}

/* libibverbs fails every verb that is not here with EOPNOTSUPP. */
static const struct verbs_context_ops context_ops = {
	.alloc_pd = alloc_pd,
	.create_cq = mrc_verbs_create_cq,
	.create_cq_ex = mrc_verbs_create_cq_ex,
	.create_qp = mrc_verbs_create_qp,
	.create_qp_ex = mrc_verbs_create_qp_ex,
	.dealloc_pd = dealloc_pd,
	.dereg_mr = dereg_mr,
	.destroy_cq = mrc_verbs_destroy_cq,
	.destroy_qp = mrc_verbs_destroy_qp,
	.free_context = free_context,
	.modify_qp = mrc_verbs_modify_qp,
	.poll_cq = mrc_verbs_poll_cq,
	.post_recv = mrc_verbs_post_recv,
	.post_send = mrc_verbs_post_send,
	.query_device_ex = query_device,
	.query_port = query_port,
	.query_qp = mrc_verbs_query_qp,
	.reg_mr = reg_mr,
	.req_notify_cq = ibv_cmd_req_notify_cq,
};

static struct verbs_context *alloc_context(struct ibv_device *device, int cmd_fd,
					   void *private_data)
{
	struct {
		struct ib_uverbs_get_context_resp core;
		struct mrc_abi_alloc_context_resp driver;
	} resp = {};
	struct ibv_get_context cmd = {};
	struct mrc_ucontext *ucontext;
	int err;

	(void)private_data;
	ucontext = verbs_init_and_alloc_context(device, cmd_fd, ucontext, verbs, MRC_ABI_DRIVER_ID);
	if (!ucontext)
		return NULL;

	err = ibv_cmd_get_context(&ucontext->verbs, &cmd, sizeof(cmd), &resp.core, sizeof(resp));
	if (err) {
		free_context(&ucontext->verbs.context);
		return fail_null(err);
	}

	ucontext->limits = resp.driver;
	verbs_set_ops(&ucontext->verbs, &context_ops);
	return &ucontext->verbs;
}

static struct verbs_device *alloc_device(struct verbs_sysfs_dev *sysfs_dev)
{
	(void)sysfs_dev;
	return calloc(1, sizeof(struct verbs_device));
}

static void free_device(struct verbs_device *device)
{
	free(device);
}

static const struct verbs_match_ent match_table[] = {
	VERBS_DRIVER_ID(MRC_ABI_DRIVER_ID),
	{},
};

static const struct verbs_device_ops device_ops = {
	.name = PROVIDER_NAME,
	.match_min_abi_version = MRC_ABI_VERSION,
	.match_max_abi_version = MRC_ABI_VERSION,
	.match_table = match_table,
	.alloc_context = alloc_context,
	.alloc_device = alloc_device,
	.uninit_device = free_device,
};

PROVIDER_DRIVER(mrc, device_ops);
