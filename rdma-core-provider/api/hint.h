/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_API_HINT_H
#define MRC_API_HINT_H

#include <rdma/mrc-abi.h>

#include "context.h"

#define MRC_MAX_HINTS 65536

struct mrc_qp_hint {
	struct mrc_context *context;
	struct mrc_qp_hint_attr attr;
	atomic_uint users; /* QPs that it is attached to */
};

/* Copies the hint's counts to @settings, or zeroes them if @hint is NULL. */
void mrc_hint_to_settings(const struct mrc_qp_hint *hint, struct mrc_abi_qp_settings *settings);
/* Replaces *@attached with @hint, and updates their user counts. Either may be NULL. */
void mrc_hint_attach(struct mrc_qp_hint **attached, struct mrc_qp_hint *hint);

#endif /* MRC_API_HINT_H */
