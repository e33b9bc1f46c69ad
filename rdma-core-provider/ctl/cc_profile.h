/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_CTL_CC_PROFILE_H
#define MRC_CTL_CC_PROFILE_H

#define MRC_NSCC_NAME "uet-1.0-nscc"

struct mrc_context;

/* Frees what queries of CC profiles have pointed their callers at. */
void mrc_free_cc_configs(struct mrc_context *context);

#endif /* MRC_CTL_CC_PROFILE_H */
