// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registration with libibverbs, and opening and querying a device. */
#include "device.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "ah.h"
#include "compat.h"
#include "cq.h"
#include "fail.h"
#include "memory.h"
#include "poll_cq.h"
#include "post.h"
#include "qp.h"
#include "srq.h"

#define PROVIDER_NAME "mrc"

const struct mrc_abi_alloc_context_resp *mrc_device_limits(struct ibv_context *context)
{
	/*
	 * Compare names, not addresses: a program may dlopen its own copy of
	 * this library after libibverbs has loaded the installed one.
	 */
	const char *provider = verbs_get_device(context->device)->ops->name;

	if (strcmp(provider, PROVIDER_NAME) != 0)
		return NULL;
	return &to_verbs_context(context)->limits;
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

static void free_context(struct ibv_context *context)
{
	struct mrc_verbs_context *ctx = to_verbs_context(context);

	if (ctx->lending)
		munmap(ctx->lending, sizeof(*ctx->lending));
	verbs_uninit_context(&ctx->verbs);
	free(ctx);
}

/* libibverbs fails every verb that is not here with EOPNOTSUPP. */
static const struct verbs_context_ops context_ops = {
	.alloc_pd = mrc_verbs_alloc_pd,
	.create_ah = mrc_verbs_create_ah,
	.create_cq = mrc_verbs_create_cq,
	.create_cq_ex = mrc_verbs_create_cq_ex,
	.create_qp = mrc_verbs_create_qp,
	.create_qp_ex = mrc_verbs_create_qp_ex,
	.create_srq = mrc_verbs_create_srq,
	.dealloc_pd = mrc_verbs_dealloc_pd,
	.dereg_mr = mrc_verbs_dereg_mr,
	.destroy_ah = mrc_verbs_destroy_ah,
	.destroy_cq = mrc_verbs_destroy_cq,
	.destroy_qp = mrc_verbs_destroy_qp,
	.destroy_srq = mrc_verbs_destroy_srq,
	.free_context = free_context,
	.modify_qp = mrc_verbs_modify_qp,
	.modify_srq = mrc_verbs_modify_srq,
	.poll_cq = mrc_verbs_poll_cq,
	.post_recv = mrc_verbs_post_recv,
	.post_send = mrc_verbs_post_send,
	.post_srq_recv = mrc_verbs_post_srq_recv,
	.query_device_ex = query_device,
	.query_port = query_port,
	.query_qp = mrc_verbs_query_qp,
	.query_srq = mrc_verbs_query_srq,
	.reg_mr = mrc_verbs_reg_mr,
	.req_notify_cq = ibv_cmd_req_notify_cq,
	.resize_cq = mrc_verbs_resize_cq,
};

static int map_lending(struct mrc_verbs_context *ctx, int cmd_fd, uint64_t offset)
{
	void *page = mmap(NULL, sizeof(*ctx->lending), PROT_READ | PROT_WRITE, MAP_SHARED, cmd_fd,
			  (off_t)offset);

	if (page == MAP_FAILED)
		return errno;
	ctx->lending = page;
	return 0;
}

static struct verbs_context *alloc_context(struct ibv_device *device, int cmd_fd,
					   void *private_data)
{
	struct {
		struct ib_uverbs_get_context_resp core;
		struct mrc_abi_alloc_context_resp driver;
	} resp = {};
	struct ibv_get_context cmd = {};
	struct mrc_verbs_context *ctx;
	int err;

	(void)private_data;
	ctx = verbs_init_and_alloc_context(device, cmd_fd, ctx, verbs, MRC_ABI_DRIVER_ID);
	if (!ctx)
		return NULL;

	err = compat_cmd_get_context(&ctx->verbs, &cmd, sizeof(cmd), &resp.core, sizeof(resp));
	if (!err)
		err = map_lending(ctx, cmd_fd, resp.driver.lending_offset);
	if (err) {
		free_context(&ctx->verbs.context);
		return fail_null(err);
	}

	ctx->limits = resp.driver;
	verbs_set_ops(&ctx->verbs, &context_ops);
	return &ctx->verbs;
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
