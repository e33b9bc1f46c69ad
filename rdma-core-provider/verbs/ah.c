// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Address handles. The address stays in the kernel, and a work request gives only its id. */
#include "ah.h"

#include <stdlib.h>
#include <string.h>

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/mrc-abi.h>

#include "fail.h"

/* Moves the destination into the driver data at @dgid; struct mrc_abi_create_ah says why. */
void mrc_hide_destination(struct ibv_ah_attr *attr, uint8_t *dgid)
{
	static const union ibv_gid all_nodes = { .raw = { 0xff, 0x02, [15] = 1 } };

	memcpy(dgid, attr->grh.dgid.raw, sizeof(attr->grh.dgid.raw));
	attr->grh.dgid = all_nodes;
}

static void describe_address(struct ib_uverbs_ah_attr *to, const struct ibv_ah_attr *from)
{
	*to = (struct ib_uverbs_ah_attr){
		.is_global = from->is_global,
		.port_num = from->port_num,
		.sl = from->sl,
		.grh.sgid_index = from->grh.sgid_index,
		.grh.traffic_class = from->grh.traffic_class,
	};
	memcpy(to->grh.dgid, from->grh.dgid.raw, sizeof(to->grh.dgid));
}

/* ibv_cmd_create_ah() cannot send driver data. */
static int create_in_kernel(struct mrc_ah *ah, struct ibv_pd *pd, struct ibv_ah_attr address)
{
	DECLARE_COMMAND_BUFFER(cmd, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE, 5);
	struct ib_uverbs_create_ah core = { .user_handle = (uintptr_t)ah, .pd_handle = pd->handle };
	struct ib_uverbs_create_ah_resp core_resp = {};
	struct mrc_abi_create_ah_resp driver_resp = {};
	struct mrc_abi_create_ah driver;
	int err;

	mrc_hide_destination(&address, driver.dgid);
	describe_address(&core.attr, &address);
	fill_attr_const_in(cmd, UVERBS_ATTR_WRITE_CMD, IB_USER_VERBS_CMD_CREATE_AH);
	fill_attr_in_ptr(cmd, UVERBS_ATTR_CORE_IN, &core);
	fill_attr_in_ptr(cmd, UVERBS_ATTR_UHW_IN, &driver);
	fill_attr_out_ptr(cmd, UVERBS_ATTR_CORE_OUT, &core_resp);
	fill_attr_out_ptr(cmd, UVERBS_ATTR_UHW_OUT, &driver_resp);
	err = execute_ioctl(pd->context, cmd);
	if (err)
		return err;

	ah->ib.context = pd->context;
	ah->ib.handle = core_resp.ah_handle;
	ah->id = driver_resp.id;
	return 0;
}

struct ibv_ah *mrc_verbs_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct mrc_ah *ah = calloc(1, sizeof(*ah));
	int err;

	if (!ah)
		return NULL;

	err = create_in_kernel(ah, pd, *attr);
	if (err) {
		free(ah);
		return fail_null(err);
	}
	return &ah->ib;
}

int mrc_verbs_destroy_ah(struct ibv_ah *ibah)
{
	int err = ibv_cmd_destroy_ah(ibah);

	if (!err)
		free(to_mrc_ah(ibah));
	return err;
}
