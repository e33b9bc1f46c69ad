/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_VERBS_AH_H
#define MRC_VERBS_AH_H

#include <infiniband/driver.h>

struct mrc_ah {
	struct ibv_ah ib;
	uint32_t id;
};

static inline struct mrc_ah *to_mrc_ah(struct ibv_ah *ibah)
{
	return container_of(ibah, struct mrc_ah, ib);
}

void mrc_hide_destination(struct ibv_ah_attr *attr, uint8_t *dgid);
struct ibv_ah *mrc_verbs_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr);
int mrc_verbs_destroy_ah(struct ibv_ah *ibah);

#endif /* MRC_VERBS_AH_H */
