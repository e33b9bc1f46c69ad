// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Address handles. The address stays in the kernel, and a work request gives only its id. */
#include "ah.h"

#include <stdlib.h>

#include <rdma/mrc-abi.h>

#include "fail.h"

struct ibv_ah *mrc_verbs_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct {
		struct ib_uverbs_create_ah_resp core;
		struct mrc_abi_create_ah_resp driver;
	} resp = {};
	struct mrc_ah *ah = calloc(1, sizeof(*ah));
	int err;

	if (!ah)
		return NULL;

	err = ibv_cmd_create_ah(pd, &ah->ib, attr, &resp.core, sizeof(resp));
	if (err) {
		free(ah);
		return fail_null(err);
	}
	ah->id = resp.driver.id;
	return &ah->ib;
}

int mrc_verbs_destroy_ah(struct ibv_ah *ibah)
{
	int err = ibv_cmd_destroy_ah(ibah);

	if (!err)
		free(to_mrc_ah(ibah));
	return err;
}
